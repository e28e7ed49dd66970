//! Finds the input that spends an output. Electrum has no such call, so this searches the history of the output's script.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use bitcoin::{OutPoint, Txid};
use itertools::Itertools;
use memo_graphql::{Error, Meter};
use memo_primitives::{locking_script, outpoints};
use memo_source::HistoryEntry;

use super::histories::REFUSED;
use super::{ChainReader, loaded};

/// How many transactions one query may read in this search, besides those that it has loaded.
const MOST_SEARCHED: usize = 10_000;
/// Of the transactions after an output's own, so many are tried first, and then four times as many in each round.
const FIRST_ROUND: usize = 4;
const OP_RETURN: u8 = 0x6a;

pub enum Spend {
    /// By this transaction's input.
    By(Txid, u32),
    /// The search was given up, in a query that lists addresses' own histories. Those have the spends that matter to it.
    Unknown,
    Failed(Error),
}

/// The search in one script's history.
struct Search {
    script: Vec<u8>,
    /// By height, with pending ones last.
    history: Vec<HistoryEntry>,
    /// Each with the place in `history` from which to go on.
    wanted: HashMap<OutPoint, usize>,
    tried: HashSet<Txid>,
}

type Spends = HashMap<OutPoint, Spend>;

impl ChainReader<'_> {
    /// The outputs' transactions must have been loaded. An output that is not in the result is unspent.
    pub fn find_spends(&mut self, outputs: &[OutPoint], meter: &mut Meter) -> Result<Spends> {
        let script_of = |&outpoint: &OutPoint| {
            let parsed = self.transaction(outpoint.txid).ok()?.parsed().ok()?;
            let script = locking_script(
                parsed
                    .output
                    .get(outpoint.vout as usize)?
                    .script_pubkey
                    .as_bytes(),
            );
            (script.first() != Some(&OP_RETURN)).then(|| (script.to_vec(), outpoint))
        };
        let by_script = outputs.iter().filter_map(script_of).into_group_map();
        self.load_histories(by_script.keys().map(|it| &it[..]), meter)?;

        let (mut spends, mut searches) = (Spends::new(), Vec::new());
        for (script, outputs) in by_script {
            match loaded(&self.histories, &script) {
                Ok(history) => {
                    meter.spend(4 * history.len())?;
                    searches.push(Search::new(script, history, outputs));
                }
                Err(error) if error.code() == REFUSED => {
                    spends.extend(outputs.into_iter().map(|it| (it, self.given_up())))
                }
                Err(error) => spends.extend(
                    outputs
                        .into_iter()
                        .map(|it| (it, Spend::Failed(error.clone()))),
                ),
            }
        }
        // Most spends are among the query's own transactions.
        for search in &mut searches {
            for entry in search.history.clone() {
                if let Some(Ok(tx)) = self.transactions.get(&entry.0) {
                    let raw = tx.raw.clone();
                    meter.spend(raw.len() / 32)?;
                    self.settle(search, entry, &raw, &mut spends)?;
                }
            }
        }
        for round in 0.. {
            searches.retain(|it| !it.wanted.is_empty());
            if searches.is_empty() {
                break;
            }
            if round == 1 {
                self.drop_unspent(&mut searches, meter)?;
            }
            self.search_round(
                &mut searches,
                FIRST_ROUND << (2 * round.min(6)),
                &mut spends,
                meter,
            )?;
        }
        Ok(spends)
    }

    /// Spares reading all that comes after an output that nothing spends.
    fn drop_unspent(&self, searches: &mut [Search], meter: &mut Meter) -> Result<()> {
        for searches in searches.chunks_mut(50) {
            self.ask()?;
            let scripts = Vec::from_iter(searches.iter().map(|it| &it.script[..]));
            let lists = self
                .explorer
                .addresses()
                .ok()
                .and_then(|it| it.unspent(&scripts).ok());
            for (search, coins) in searches.iter_mut().zip(lists.into_iter().flatten()) {
                meter.spend(4 * coins.as_ref().map_or(0, Vec::len))?;
                coins
                    .iter()
                    .flatten()
                    .for_each(|it| _ = search.wanted.remove(it));
            }
        }
        Ok(())
    }

    fn search_round(
        &mut self,
        searches: &mut [Search],
        step: usize,
        spends: &mut Spends,
        meter: &mut Meter,
    ) -> Result<()> {
        let mut next = Vec::new();
        for (number, search) in searches.iter_mut().enumerate() {
            meter.spend(search.wanted.len() * step.min(search.history.len()) / 8)?;
            let entries = search.advance(step);
            if self.searched + entries.len() > MOST_SEARCHED {
                spends.extend(search.wanted.drain().map(|(it, _)| (it, self.given_up())));
                continue;
            }
            self.searched += entries.len();
            next.extend(entries.into_iter().map(|it| (number, it)));
        }
        for next in next.chunks(400) {
            let mut lacking = Vec::new();
            for &(number, entry) in next {
                match self.view.find_any(entry.0)? {
                    Some(kept) => self.settle(&mut searches[number], entry, &kept.raw, spends)?,
                    None => lacking.push((number, entry)),
                }
            }
            lacking.retain(|&(number, _)| !searches[number].wanted.is_empty());
            let (found, failure) =
                self.fetch(&Vec::from_iter(lacking.iter().map(|it| it.1.0).unique()))?;
            meter.spend(found.values().map(|it| it.len() / 32).sum())?;
            for (number, entry) in lacking {
                let search = &mut searches[number];
                match (found.get(&entry.0), &failure) {
                    (Some(raw), _) => self.settle(search, entry, raw, spends)?,
                    // It has left the mempool since it was listed.
                    (None, None) if entry.1.is_none() => {}
                    (None, _) => {
                        let withheld = || {
                            Error::new(
                                "unavailable",
                                format!("the source does not give {}", entry.0),
                            )
                        };
                        let error = failure.clone().unwrap_or_else(withheld);
                        spends.extend(
                            search
                                .wanted
                                .drain()
                                .map(|(it, _)| (it, Spend::Failed(error.clone()))),
                        );
                    }
                }
            }
        }
        for Search {
            wanted, history, ..
        } in searches
        {
            wanted.retain(|_, &mut next| next < history.len());
        }
        Ok(())
    }

    /// Takes what one transaction of the history spends out of the search.
    fn settle(
        &mut self,
        search: &mut Search,
        entry: HistoryEntry,
        raw: &[u8],
        spends: &mut Spends,
    ) -> Result<()> {
        search.tried.insert(entry.0);
        for (index, outpoint) in (0..).zip(outpoints(raw)) {
            if search.wanted.remove(&outpoint).is_some() && !self.hides(entry.0)? {
                let place = self.place_of_entry(entry)?;
                self.places.entry(entry.0).or_insert(Ok(place));
                spends.insert(outpoint, Spend::By(entry.0, index));
            }
        }
        Ok(())
    }

    fn given_up(&self) -> Spend {
        let why =
            "its address has too many transactions to find what spends it: read that address's txs";
        match self.has_listed_history {
            true => Spend::Unknown,
            false => Spend::Failed(Error::new(REFUSED, why)),
        }
    }
}

impl Search {
    fn new(script: Vec<u8>, history: &[HistoryEntry], outputs: Vec<OutPoint>) -> Self {
        let order = |height: Option<u32>| height.unwrap_or(u32::MAX);
        let history = Vec::from_iter(history.iter().copied().sorted_by_key(|it| order(it.1)));
        let heights = HashMap::<_, _>::from_iter(history.iter().copied());
        // A block is not in the order of spending, so the search begins with all of the output's own.
        let first = |outpoint: OutPoint| {
            let own = order(heights.get(&outpoint.txid).copied().flatten());
            (outpoint, history.partition_point(|it| order(it.1) < own))
        };
        Self {
            wanted: outputs.into_iter().map(first).collect(),
            tried: HashSet::new(),
            script,
            history,
        }
    }

    /// Those of the next so many after each wanted output that have not been tried.
    fn advance(&mut self, step: usize) -> Vec<HistoryEntry> {
        let mut entries = Vec::new();
        for next in self.wanted.values_mut() {
            let end = self.history.len().min(*next + step);
            entries.extend(
                self.history[*next..end]
                    .iter()
                    .filter(|it| self.tried.insert(it.0)),
            );
            *next = end;
        }
        entries
    }
}
