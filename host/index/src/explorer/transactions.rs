//! Transactions, and where they are in the chain.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use anyhow::Result;
use bitcoin::{OutPoint, Transaction, Txid, consensus};
use itertools::Itertools;
use memo_graphql::{Error, Meter};
use memo_primitives::{BlockId, SpentOutput};

use super::blocks::BLOCK_COST;
use super::{ChainReader, loaded, unavailable};

const READ_COST: usize = 60;
/// Replies are paid for, and the time is checked, after every so many.
const FETCHED_AT_ONCE: usize = 400;
const NOT_FOUND: &str =
    "a mined one that the index does not keep needs a node with txindex=1, or ELECTRUM";

type RawTransactions = HashMap<Txid, Arc<[u8]>>;

pub struct Tx {
    pub raw: Arc<[u8]>,
    /// Empty unless the view has it.
    spent: Vec<Option<SpentOutput>>,
    parsed: OnceCell<Option<Transaction>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    /// Since these Unix milliseconds.
    Pending(u64),
    Mined(u32),
}

/// When this host first told a client of a pending transaction.
#[derive(Clone, Copy)]
pub struct FirstListed {
    /// Unix milliseconds.
    pub time: u64,
    pub tip: Option<u32>,
    /// What it gave as the transaction's time.
    pub seen: u64,
}

impl Place {
    pub fn height(self) -> Option<u32> {
        match self {
            Self::Pending(_) => None,
            Self::Mined(height) => Some(height),
        }
    }
}

impl Tx {
    pub fn parsed(&self) -> Result<&Transaction, Error> {
        let parsed = self
            .parsed
            .get_or_init(|| consensus::deserialize(&self.raw).ok());
        parsed
            .as_ref()
            .ok_or_else(|| Error::new("unavailable", "the source's bytes are no transaction"))
    }
}

impl ChainReader<'_> {
    pub fn hides(&self, txid: Txid) -> Result<bool> {
        Ok(!self.view.block_list.is_empty() && self.view.is_hidden(txid)?)
    }

    pub fn load_transactions(
        &mut self,
        txids: impl Iterator<Item = Txid>,
        meter: &mut Meter,
    ) -> Result<()> {
        let txids = Vec::from_iter(
            txids
                .filter(|it| !self.transactions.contains_key(it))
                .unique(),
        );
        meter.spend(txids.len() * READ_COST)?;
        let mut lacking = Vec::new();
        for txid in txids {
            match self.view.find_any(txid)? {
                Some(kept) if self.view.block_list.hides(&kept) => self.miss(txid, None),
                Some(kept) => {
                    let place = if kept.pending {
                        Place::Pending(kept.seen)
                    } else {
                        Place::Mined(kept.height)
                    };
                    self.places.entry(txid).or_insert(Ok(place));
                    let spent = kept.spent.into_iter().map(|it| {
                        it.map(|it| SpentOutput {
                            satoshis: it.satoshis,
                            script: it.script,
                        })
                    });
                    self.keep(txid, kept.raw.into(), spent.collect(), meter)?;
                }
                None if self.view.block_list.has_txid(txid) => self.miss(txid, None),
                None => lacking.push(txid),
            }
        }
        for txids in lacking.chunks(FETCHED_AT_ONCE) {
            let (mut found, mut failure) = self.fetch(txids)?;
            failure = self.fetch_by_block(txids, &mut found, meter)?.or(failure);
            for &txid in txids {
                match found.remove(&txid) {
                    Some(raw) => self.keep(txid, raw, Vec::new(), meter)?,
                    None => self.miss(txid, failure.clone()),
                }
            }
        }
        Ok(())
    }

    pub fn transaction(&self, txid: Txid) -> Result<&Tx, Error> {
        loaded(&self.transactions, &txid)
    }

    /// What an input of a loaded transaction spends, unless that is nothing or hidden.
    pub fn follow_input(&mut self, txid: Txid, index: usize) -> Result<Option<OutPoint>> {
        let Ok(tx) = self.transaction(txid) else {
            return Ok(None);
        };
        let outpoint = tx
            .parsed()
            .ok()
            .and_then(|it| Some(it.input.get(index)?.previous_output));
        let Some(outpoint) = outpoint.filter(|it| !it.is_null()) else {
            return Ok(None);
        };
        if self.hides(outpoint.txid)? {
            return Ok(None);
        }
        let spent = tx.spent.get(index).cloned().flatten();
        self.spent_outputs.extend(spent.map(|it| (outpoint, it)));
        self.spent_by
            .insert(outpoint.txid, (outpoint, self.known_height(txid)));
        Ok(Some(outpoint))
    }

    /// One that [`Self::follow_input`] has come upon, which needs no load.
    pub fn spent_output(&self, outpoint: OutPoint) -> Option<&SpentOutput> {
        self.spent_outputs.get(&outpoint)
    }

    pub fn load_places(
        &mut self,
        txids: impl Iterator<Item = Txid>,
        meter: &mut Meter,
    ) -> Result<()> {
        let mut txids = Vec::from_iter(txids.filter(|it| !self.places.contains_key(it)).unique());
        self.load_transactions(txids.iter().copied(), meter)?;
        txids.retain(|it| !self.places.contains_key(it));
        let mut heights = HashMap::new();
        for txids in txids.chunks(FETCHED_AT_ONCE) {
            self.ask()?;
            meter.spend(txids.len() * READ_COST)?;
            let (mut blocks, mut failure) = (HashMap::new(), None);
            for lookup in self.explorer.lookups() {
                let lacking =
                    Vec::from_iter(txids.iter().copied().filter(|it| !blocks.contains_key(it)));
                match lookup.blocks_of(&lacking) {
                    Ok(found) => blocks.extend(found),
                    Err(error) => failure = Some(unavailable(error)),
                }
            }
            for &txid in txids {
                let height = match blocks.get(&txid) {
                    Some(&Some(hash)) => match heights.get(&hash) {
                        Some(known) => Result::clone(known),
                        None => heights
                            .entry(hash)
                            .or_insert(self.height_of(hash, meter)?)
                            .clone(),
                    },
                    Some(None) => Ok(None),
                    None => Err(failure.clone().unwrap_or_else(|| {
                        Error::new(
                            "notFound",
                            format!("the source does not tell where {txid} is; {NOT_FOUND}"),
                        )
                    })),
                };
                let place = height.map(|it| self.place_at(txid, it));
                self.places.insert(txid, place);
            }
        }
        Ok(())
    }

    pub fn place(&self, txid: Txid) -> Result<Place, Error> {
        loaded(&self.places, &txid).copied()
    }

    /// For a caller that knows it from an earlier query.
    pub fn assume_place(&mut self, txid: Txid, place: Place) {
        self.places.insert(txid, Ok(place));
    }

    /// In Unix milliseconds. A block's header must have been loaded.
    pub fn time_of(&self, place: Place) -> Result<u64, Error> {
        match place {
            Place::Pending(seen) => Ok(seen),
            Place::Mined(height) => Ok(u64::from(self.header(height)?.time) * 1000),
        }
    }

    /// Of a transaction that another server has at `height`. A block that the view lacks does not count yet.
    pub(super) fn place_at(&self, txid: Txid, height: Option<u32>) -> Place {
        let shown = self.view.pending.get(txid).map(|it| it.transaction.seen);
        if let Some(height) = height.filter(|&it| Some(it) <= self.tip_height() && shown.is_none())
        {
            return Place::Mined(height);
        }
        let mut listed = self.explorer.first_listed.lock();
        let mut first = listed.get(&txid).copied().unwrap_or_else(|| {
            let time = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
            FirstListed {
                time,
                tip: self.tip_height(),
                seen: time,
            }
        });
        first.seen = shown.unwrap_or(first.seen);
        listed.insert(txid, first);
        Place::Pending(first.seen)
    }

    pub(super) fn known_height(&self, txid: Txid) -> Option<u32> {
        self.places.get(&txid)?.as_ref().ok()?.height()
    }

    /// Those that the cache or the source has, and why any may be missing.
    pub(super) fn fetch(&self, txids: &[Txid]) -> Result<(RawTransactions, Option<Error>)> {
        let cache = &self.explorer.transactions;
        let cached = txids
            .iter()
            .filter_map(|it| Some((*it, cache.lock().get(it)?.clone())));
        let (mut found, mut failure) = (HashMap::from_iter(cached), None);
        for lookup in self.explorer.lookups() {
            let lacking =
                Vec::from_iter(txids.iter().copied().filter(|it| !found.contains_key(it)));
            if !lacking.is_empty() {
                self.ask()?;
                let fetched = lookup.transactions(&lacking, &mut |txid, raw| {
                    cache
                        .lock()
                        .insert(txid, found.entry(txid).or_insert(raw.into()).clone());
                });
                failure = fetched.err().map(unavailable).or(failure);
            }
        }
        Ok((found, failure))
    }

    /// Without `-txindex`, a node finds a transaction only by its own block or by the one that spends from it.
    fn fetch_by_block(
        &mut self,
        txids: &[Txid],
        found: &mut RawTransactions,
        meter: &mut Meter,
    ) -> Result<Option<Error>> {
        let lacking =
            HashSet::<_>::from_iter(txids.iter().copied().filter(|it| !found.contains_key(it)));
        let own = Vec::from_iter(
            lacking
                .iter()
                .filter_map(|&it| self.known_height(it))
                .unique(),
        );
        let spent = lacking.iter().filter_map(|it| self.spent_by.get(it));
        let spent = spent
            .map(|&(outpoint, height)| (height, outpoint))
            .into_group_map();
        self.load_headers(own.iter().chain(spent.keys().flatten()).copied(), meter)?;

        let mut failure = None;
        let mut offer = |txid, raw: &[u8]| {
            if lacking.contains(&txid) {
                let raw = found.entry(txid).or_insert_with(|| raw.into());
                self.explorer.transactions.lock().insert(txid, raw.clone());
            }
        };
        for height in own {
            let fetched = self.fetch_block(height, meter, |block| {
                (block.txids.iter().zip(&block.transactions))
                    .for_each(|(&txid, raw)| offer(txid, raw));
            })?;
            failure = fetched.err().or(failure);
        }
        for (height, outputs) in spent {
            self.ask()?;
            // The node reads that whole block, with all that it spends.
            meter.spend(BLOCK_COST.0 * 10)?;
            let block = height.and_then(|height| {
                Some(BlockId {
                    height,
                    hash: self.header(height).ok()?.block_hash(),
                })
            });
            let fetched = self.explorer.source.parents(&outputs, block, &mut offer);
            failure = fetched.err().map(unavailable).or(failure);
        }
        Ok(failure)
    }

    fn keep(
        &mut self,
        txid: Txid,
        raw: Arc<[u8]>,
        spent: Vec<Option<SpentOutput>>,
        meter: &mut Meter,
    ) -> Result<()> {
        meter.spend(raw.len() / 32)?;
        // Parsing takes up to twice as much again.
        meter.hold(3 * raw.len() + size_of::<Tx>())?;
        self.transactions.insert(
            txid,
            Ok(Tx {
                raw,
                spent,
                parsed: OnceCell::new(),
            }),
        );
        Ok(())
    }

    /// A hidden one is told as an unknown one is.
    fn miss(&mut self, txid: Txid, failure: Option<Error>) {
        let error = failure.unwrap_or_else(|| match self.explorer.addresses() {
            Ok(_) => Error::new("notFound", format!("tx not found: {txid}")),
            Err(_) => Error::new("notFound", format!("tx not found: {txid}; {NOT_FOUND}")),
        });
        self.places.entry(txid).or_insert(Err(error.clone()));
        self.transactions.insert(txid, Err(error));
    }
}
