//! Many transactions at once, spread over the servers, and the sending of one.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::thread;

use bitcoin::{Amount, BlockHash, Txid};
use memo_primitives::txid;
use serde_json::{Value, json};

use super::Electrum;
use super::link::{BATCH, Link};
use super::session::{Refused, Session};
use crate::error::SourceError;
use crate::source::Verdict;

const GET: &str = "blockchain.transaction.get";
/// How many servers must refuse a transaction.
const OPINIONS: usize = 3;
const BATCHES_AT_ONCE: usize = 4;

/// Makes what is wanted of a result, or `None` if the server is not to be believed.
type Read<'a, T> = &'a (dyn Fn(Txid, Value) -> Option<T> + Sync);

impl Electrum {
    /// Hands over those that a server has, each checked against its txid. It fails if none answers.
    pub(crate) fn transactions(
        &self,
        txids: &[Txid],
        each: &mut dyn FnMut(Txid, &[u8]),
    ) -> Result<(), SourceError> {
        let read = |wanted, hex: Value| {
            const_hex::decode(hex.as_str()?)
                .ok()
                .filter(|raw| txid(raw) == wanted)
        };
        self.gather(txids, false, &read, &mut |txid, raw| each(txid, &raw))
    }

    /// For those that a server has, the blocks that they are under: 0 in its mempool.
    pub(crate) fn confirmations(&self, txids: &[Txid]) -> Result<HashMap<Txid, u32>, SourceError> {
        let read = |_, found: Value| Some(found["confirmations"].as_u64().unwrap_or(0) as u32);
        let mut found = HashMap::new();
        self.gather(txids, true, &read, &mut |txid, depth| {
            _ = found.insert(txid, depth)
        })?;
        // Not every server has the verbose form.
        let rest = Vec::from_iter(txids.iter().copied().filter(|it| !found.contains_key(it)));
        self.transactions(&rest, &mut |txid, _| _ = found.insert(txid, 0))?;
        Ok(found)
    }

    /// `tip` is the one that the caller knows, for a verdict that needs it.
    pub(crate) fn broadcast(&self, raw: &[u8], tip: BlockHash) -> Result<Verdict, SourceError> {
        let (mut refusals, mut failures) = (Vec::new(), Vec::new());
        // One whose node lags refuses what the network would take.
        for (place, link) in self.links_from(self.current.load(Ordering::Relaxed)) {
            if refusals.len() == OPINIONS || !refusals.is_empty() && link.is_resting() {
                break;
            }
            match link.run(|session| offer(session, raw)) {
                Ok(None) => {
                    self.current.store(place, Ordering::Relaxed);
                    return self.conclude(Some(Verdict::Pending), &[]);
                }
                Ok(Some(reason)) => refusals.push(reason),
                Err(error) => failures.push(format!("{}: {error:#}", link.server)),
            }
        }
        let best = refusals
            .into_iter()
            .min_by_key(|it| !it.to_ascii_lowercase().contains("already"));
        let reason = self.conclude(best, &failures)?;
        let words = reason.to_ascii_lowercase().replace('-', " ");
        if !words.contains("already") && !words.contains("missing") {
            return Ok(Verdict::Rejected(reason));
        }
        Ok(
            match self.confirmations(&[txid(raw)])?.into_values().next() {
                Some(1..) => Verdict::Mined,
                _ if words.contains("block chain") => Verdict::Mined,
                _ if words.contains("missing") => Verdict::MissingInputs { reason, tip },
                _ => Verdict::Pending,
            },
        )
    }

    /// In satoshis for 1,000 bytes.
    pub(crate) fn relay_fee(&self) -> Result<Option<u64>, SourceError> {
        self.with_session(
            |session| match session.call::<f64>("blockchain.relayfee", json!([])) {
                Err(error) if error.is::<Refused>() => Ok(None),
                coins => Ok(Amount::from_btc(coins?).ok().map(Amount::to_sat)),
            },
        )
    }

    pub(super) fn gather<T: Send>(
        &self,
        txids: &[Txid],
        is_verbose: bool,
        read: Read<T>,
        each: &mut dyn FnMut(Txid, T),
    ) -> Result<(), SourceError> {
        let fetch = |txids| self.fetch(txids, is_verbose, read);
        for txids in txids.chunks(BATCH * self.links.len().min(BATCHES_AT_ONCE)) {
            let (own, others) = txids.split_at(txids.len().min(BATCH));
            let outcomes = thread::scope(|scope| {
                let others = Vec::from_iter(
                    others
                        .chunks(BATCH)
                        .map(|txids| scope.spawn(move || fetch(txids))),
                );
                let others = others
                    .into_iter()
                    .map(|it| it.join().expect("a batch should not panic"));
                Vec::from_iter([fetch(own)].into_iter().chain(others))
            });
            let mut failure = None;
            for (found, outcome) in outcomes {
                found.into_iter().for_each(|(txid, it)| each(txid, it));
                failure = failure.or(outcome.err());
            }
            failure.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// Starts with the server whose turn it is, and asks the next for what that one lacks.
    fn fetch<T>(
        &self,
        txids: &[Txid],
        is_verbose: bool,
        read: Read<T>,
    ) -> (HashMap<Txid, T>, Result<(), SourceError>) {
        let (mut found, mut failures, mut has_answer) = (HashMap::new(), Vec::new(), false);
        for (_, link) in self.links_from(self.turn.fetch_add(1, Ordering::Relaxed)) {
            // A server that hangs must not hold up every question whose answer is no.
            if found.len() == txids.len() || has_answer && link.is_resting() {
                break;
            }
            match fetch_from(link, txids, is_verbose, read, &mut found) {
                Ok(()) => has_answer = true,
                Err(error) => failures.push(format!("{}: {error:#}", link.server)),
            }
        }
        (found, self.conclude(has_answer.then_some(()), &failures))
    }
}

/// The node's reason, if it refuses.
fn offer(session: &mut Session, raw: &[u8]) -> anyhow::Result<Option<String>> {
    match session.call::<Value>(
        "blockchain.transaction.broadcast",
        json!([const_hex::encode(raw)]),
    ) {
        Ok(_) => Ok(None),
        Err(error) => (error.downcast_ref().and_then(Refused::verdict))
            .map(Some)
            .ok_or(error),
    }
}

/// It goes on while that helps, since ElectrumX refuses the rest of a batch whose reply has grown too large.
fn fetch_from<T>(
    link: &Link,
    txids: &[Txid],
    is_verbose: bool,
    read: Read<T>,
    found: &mut HashMap<Txid, T>,
) -> anyhow::Result<()> {
    loop {
        let (had, lacking) = (
            found.len(),
            Vec::from_iter(txids.iter().copied().filter(|it| !found.contains_key(it))),
        );
        let params = Vec::from_iter(lacking.iter().map(|txid| json!([txid, is_verbose])));
        let mut done = 0;
        while done < lacking.len() {
            for result in link.call_batch(GET, &params[done..])? {
                let txid = lacking[done];
                found.extend(result.and_then(|it| read(txid, it)).map(|it| (txid, it)));
                done += 1;
            }
        }
        if found.len() == had {
            return Ok(());
        }
    }
}
