//! An address's transactions, in pages by their time and txid.
//!
//! A mined one's time is its block's, so it is the same on every host. But block times may fall, and
//! a pending one's time falls when it is mined, so one can turn up before a cursor that a client
//! already holds. The last page after a cursor therefore also has all that may have come since.

use anyhow::Result;
use bitcoin::Txid;
use itertools::Itertools;
use memo_graphql::{Error, Meter};
use memo_source::HistoryEntry;

use super::{ChainReader, Place, loaded, unavailable};

/// The code of a history that the server will never give.
pub const REFUSED: &str = "tooLong";
const HISTORY_COST: usize = 500;
/// Replies are paid for, and the time is checked, after every so many.
const HISTORIES_AT_ONCE: usize = 50;
/// How far a block's time may be taken to lie behind the clock or an earlier block's.
const TIME_SLACK_MS: u64 = 4 * 3600 * 1000;
/// A history that reaches further above the view's tip is not served.
const LEAD_BLOCKS: u32 = 6;

type TimedHistory = Vec<(u64, Txid, Place)>;

pub struct HistoryPage {
    /// Unix milliseconds.
    pub start: Option<u64>,
    pub tx: Option<Txid>,
    pub limit: usize,
}

/// How much of the chain and the mempool a client had when it got its cursor.
#[derive(Default)]
struct Known {
    height: Option<u32>,
    /// Pending transactions that were first listed up to this time.
    listed: Option<u64>,
}

impl ChainReader<'_> {
    pub fn load_histories<'s>(
        &mut self,
        scripts: impl Iterator<Item = &'s [u8]>,
        meter: &mut Meter,
    ) -> Result<()> {
        let scripts = Vec::from_iter(
            scripts
                .filter(|it| !self.histories.contains_key(*it))
                .unique(),
        );
        meter.spend(scripts.len() * HISTORY_COST)?;
        let anchor = self
            .view
            .final_height
            .map(|it| self.view.chain.at(it))
            .transpose()?
            .flatten();
        let (mut server, too_long) = (
            self.explorer.addresses(),
            "the Electrum server refuses this address's history, which may be too long for it",
        );
        for scripts in scripts.chunks(HISTORIES_AT_ONCE) {
            server.iter().try_for_each(|_| self.ask())?;
            let found = server
                .clone()
                .and_then(|it| it.histories(scripts, anchor).map_err(unavailable));
            let mut found = match found {
                Ok(found) => found.into_iter(),
                Err(error) => {
                    server = Err(error);
                    Vec::new().into_iter()
                }
            };
            for script in scripts {
                let history = server.clone().and_then(|_| {
                    found
                        .next()
                        .flatten()
                        .ok_or_else(|| Error::new(REFUSED, too_long))
                });
                let count = history.as_ref().map_or(0, Vec::len);
                meter.spend(4 * count)?;
                meter.hold(count * size_of::<HistoryEntry>())?;
                self.histories
                    .insert(script.to_vec(), history.map(Into::into));
            }
        }
        Ok(())
    }

    /// All of a loaded history, hidden transactions too, in no order.
    pub fn history(
        &self,
        script: &[u8],
        meter: &mut Meter,
    ) -> Result<Result<Vec<(Txid, Place)>, Error>> {
        let entries = match loaded(&self.histories, script) {
            Ok(entries) => entries,
            Err(error) => return Ok(Err(error)),
        };
        if entries
            .iter()
            .any(|it| it.1 > Some(self.view.chain.next_height() + LEAD_BLOCKS))
        {
            return Ok(Err(Error::new(
                "unavailable",
                "the host is still catching up with the chain",
            )));
        }
        meter.spend(2 * entries.len())?;
        let placed = entries
            .iter()
            .map(|&(txid, height)| Ok((txid, self.place_of_entry((txid, height))?)));
        Ok(Ok(placed.collect::<Result<_>>()?))
    }

    /// The server may not have the view's newest block yet.
    pub(super) fn place_of_entry(&self, (txid, mut height): HistoryEntry) -> Result<Place> {
        if height.is_none() {
            height = self.view.chain.find(txid)?.map(|(block, _)| block.height);
        }
        Ok(self.place_at(txid, height))
    }

    /// From `start` and `tx` on, which are included.
    pub fn history_page(
        &mut self,
        script: &[u8],
        page: &HistoryPage,
        meter: &mut Meter,
    ) -> Result<Result<Vec<Txid>, Error>> {
        self.has_listed_history = true;
        let all = match self.timed_history(script, meter)? {
            Ok(all) => all,
            Err(error) => return Ok(Err(error)),
        };
        let own = all.iter().find(|it| Some(it.1) == page.tx);
        let start = page.start.or(own.map(|it| it.0)).unwrap_or(0);
        let (before, after) =
            all.split_at(all.partition_point(|it| (it.0, Some(it.1)) < (start, page.tx)));
        let after = self.shown(after.iter(), page.limit)?;

        let known = page
            .tx
            .map(|txid| self.known_with(txid, own.map(|it| (it.0, it.2)), start));
        let is_new = |&&(time, txid, place): &&(u64, Txid, Place)| match (&known, place) {
            (None, _) => false,
            (Some(known), Place::Mined(height)) => match known.height {
                Some(known) => height > known,
                None => time + TIME_SLACK_MS >= start,
            },
            (Some(known), Place::Pending(_)) => {
                let listed = self
                    .explorer
                    .first_listed
                    .lock()
                    .get(&txid)
                    .map(|it| it.time);
                listed.is_none_or(|it| Some(it) > known.listed)
            }
        };
        // The page stays short, or the client would ask for it again and again.
        let room = (page.limit - after.len()).saturating_sub(1);
        let mut listed = self.shown(before.iter().rev().filter(is_new), room)?;
        listed.reverse();
        listed.extend(after);
        self.places
            .extend(listed.iter().map(|&(txid, place)| (txid, Ok(place))));
        Ok(Ok(listed.into_iter().map(|it| it.0).collect()))
    }

    /// Equal times are in the order of the txids' bytes on the wire, which is how Memo's desktop app picks its cursor.
    fn timed_history(
        &mut self,
        script: &[u8],
        meter: &mut Meter,
    ) -> Result<Result<TimedHistory, Error>> {
        let history = match self.history(script, meter)? {
            Ok(history) => history,
            Err(error) => return Ok(Err(error)),
        };
        self.load_headers(history.iter().filter_map(|it| it.1.height()), meter)?;
        let timed = history
            .into_iter()
            .map(|(txid, place)| Ok((self.time_of(place)?, txid, place)));
        Ok(timed.try_collect().map(|mut all: Vec<_>| {
            all.sort_unstable_by_key(|it| (it.0, it.1));
            all
        }))
    }

    /// `now` is the cursor's transaction as the history has it, and `start` the time that the client has for it.
    fn known_with(&self, txid: Txid, now: Option<(u64, Place)>, start: u64) -> Known {
        match (now, self.explorer.first_listed.lock().get(&txid)) {
            (Some((time, Place::Mined(height))), _) if time == start => Known {
                height: Some(height),
                listed: None,
            },
            (_, Some(first)) if first.seen == start => Known {
                height: first.tip,
                listed: Some(first.time),
            },
            _ => Known::default(),
        }
    }

    fn shown<'e>(
        &self,
        entries: impl Iterator<Item = &'e (u64, Txid, Place)>,
        limit: usize,
    ) -> Result<Vec<(Txid, Place)>> {
        let shown = entries.filter_map(|&(_, txid, place)| match self.hides(txid) {
            Ok(true) => None,
            checked => Some(checked.map(|_| (txid, place))),
        });
        shown.take(limit).collect()
    }
}
