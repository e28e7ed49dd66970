//! The transactions that peers announce. Peers are not believed, so one that would be shown is
//! listed only while an Electrum server has it too.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use bitcoin::{OutPoint, Txid};
use bitcoin_slices::{Visit, Visitor, bsl};
use memo_primitives::{Prefixes, for_each_outpoint, outpoints, txid};
use parking_lot::{Condvar, Mutex};

use super::peer::PeerId;

/// Ordinary transactions matter only for the order of the others, so the oldest make room.
const ORDINARY_BYTES: usize = 16 << 20;
const KEPT_BYTES: usize = 48 << 20;
/// Of those that one peer has sent and no server has yet.
const UNCHECKED_BYTES: usize = 8 << 20;
const BYTES_PER_ENTRY: usize = 200;
/// A server may hear of a transaction later than we do.
const UNCHECKED_TIME: Duration = Duration::from_secs(60);
const SOONEST_RETRY: Duration = Duration::from_millis(100);
/// A listed one is asked about again after a quarter of its age, within these bounds, to learn of an eviction.
const RECHECK: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(60));
const RECHECK_PER_ENTRY: Duration = Duration::from_millis(10);
/// One that is mined stays until its block comes, unless that was passed over long ago.
const LONG_MINED: u32 = 100;
const CHECKED_AT_ONCE: usize = 400;

#[derive(Default)]
pub struct Pool {
    inner: Mutex<Inner>,
    added: Condvar,
}

#[derive(Default)]
struct Inner {
    /// `None` until the mempool is first asked for, and so long nothing is fetched.
    prefixes: Option<Prefixes>,
    entries: HashMap<Txid, Entry>,
    /// By arrival.
    ordinary: BTreeMap<u64, Txid>,
    kept: BTreeMap<u64, Txid>,
    ordinary_bytes: usize,
    kept_bytes: usize,
    unchecked_bytes: HashMap<PeerId, usize>,
    arrivals: u64,
}

struct Entry {
    raw: Vec<u8>,
    arrival: u64,
    since: Instant,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Ordinary,
    Unchecked { from: PeerId, due: Instant },
    Checked { due: Instant },
}

/// What a round of checks has changed.
#[derive(Default)]
pub struct Outcome {
    /// Those that are new to the list, in order of arrival.
    pub listed: Vec<Vec<u8>>,
    /// Whether one has left, or has been listed out of its turn.
    pub needs_listing: bool,
}

impl Pool {
    pub fn is_followed(&self) -> bool {
        self.inner.lock().prefixes.is_some()
    }

    pub fn wants(&self, txid: Txid) -> bool {
        let inner = self.inner.lock();
        inner.prefixes.is_some() && !inner.entries.contains_key(&txid)
    }

    /// Returns whether it is new, and listed at once.
    pub fn add_from_peer(&self, from: PeerId, raw: &[u8]) -> bool {
        let now = Instant::now();
        let state = self
            .inner
            .lock()
            .add(raw, now, State::Unchecked { from, due: now });
        if matches!(state, Some(State::Unchecked { .. })) {
            self.added.notify_one();
        }
        matches!(state, Some(State::Ordinary))
    }

    /// For one that a server has just accepted.
    pub fn add_checked(&self, raw: &[u8]) {
        let (mut inner, now) = (self.inner.lock(), Instant::now());
        inner.remove(txid(raw));
        inner.add(
            raw,
            now,
            State::Checked {
                due: now + RECHECK.0,
            },
        );
    }

    /// `prefixes` say which transactions would be shown.
    pub fn list(&self, prefixes: &Prefixes) -> Vec<Txid> {
        let mut inner = self.inner.lock();
        if inner.prefixes.as_ref() != Some(prefixes) {
            inner.prefixes = Some(prefixes.clone());
            for txid in inner.ordinary.clone().into_values() {
                let (entry, due) = (inner.remove(txid).expect("it is listed"), Instant::now());
                inner.add(
                    &entry.raw,
                    due,
                    State::Unchecked {
                        from: PeerId::MAX,
                        due,
                    },
                );
            }
        }
        let mut listed = Vec::from_iter(inner.entries.iter().filter(|(_, it)| it.is_listed()));
        listed.sort_unstable_by_key(|(_, it)| it.arrival);
        listed.into_iter().map(|(&txid, _)| txid).collect()
    }

    /// Whether a server has it. One that was taken for ordinary is asked about from now on.
    pub fn is_checked(&self, txid: Txid) -> bool {
        let (mut inner, due) = (self.inner.lock(), Instant::now());
        let state = inner.entries.get(&txid).map(|it| it.state);
        if let Some(State::Ordinary) = state {
            let entry = inner.remove(txid).expect("it is there");
            inner.admit(
                &entry.raw,
                due,
                State::Unchecked {
                    from: PeerId::MAX,
                    due,
                },
            );
            self.added.notify_one();
        }
        matches!(state, Some(State::Checked { .. }))
    }

    pub fn listed(&self, txid: Txid) -> Option<Vec<u8>> {
        self.inner
            .lock()
            .entries
            .get(&txid)
            .filter(|it| it.is_listed())
            .map(|it| it.raw.clone())
    }

    /// Those to ask a server about, new ones first. If there are none, it waits for one up to `patience`.
    pub fn due(&self, patience: Duration) -> Vec<Txid> {
        let (mut inner, now) = (self.inner.lock(), Instant::now());
        let mut due =
            Vec::from_iter(inner.kept.values().filter_map(
                |txid| match inner.entries[txid].state {
                    State::Unchecked { due, .. } if due <= now => Some((false, due, *txid)),
                    State::Checked { due } if due <= now => Some((true, due, *txid)),
                    _ => None,
                },
            ));
        if due.is_empty() {
            self.added.wait_for(&mut inner, patience);
        }
        due.sort_unstable();
        due.into_iter()
            .take(CHECKED_AT_ONCE)
            .map(|(_, _, txid)| txid)
            .collect()
    }

    /// `found` has the confirmations of those among `asked` that a server has.
    pub fn checked(&self, asked: &[Txid], found: &HashMap<Txid, u32>) -> Outcome {
        let (mut inner, mut outcome, now) = (self.inner.lock(), Outcome::default(), Instant::now());
        let crowding = RECHECK_PER_ENTRY * inner.kept.len() as u32;
        for &txid in asked {
            let Some(mut entry) = inner.remove(txid) else {
                continue;
            };
            let age = now - entry.since;
            let recheck = State::Checked {
                due: now + (age / 4).clamp(RECHECK.0, RECHECK.1) + crowding,
            };
            entry.state = match (entry.state, found.get(&txid)) {
                (State::Unchecked { due, .. }, Some(0)) => {
                    outcome.needs_listing |= due != entry.since;
                    outcome.listed.push(entry.raw.clone());
                    recheck
                }
                (State::Unchecked { from, .. }, _) if age < UNCHECKED_TIME => State::Unchecked {
                    from,
                    due: now + age.max(SOONEST_RETRY),
                },
                (State::Checked { .. }, Some(..LONG_MINED)) => recheck,
                _ => {
                    outcome.needs_listing |= entry.is_listed();
                    continue;
                }
            };
            inner.insert(txid, entry);
        }
        outcome
    }

    /// Removes a block's transactions, their rivals, and all that descends from those.
    pub fn remove_mined(&self, block: &[u8]) {
        if self.inner.lock().entries.is_empty() {
            return;
        }
        let mut mined = Mined::default();
        let _ = bsl::Block::visit(block, &mut mined);
        let mut inner = self.inner.lock();
        mined
            .txids
            .into_iter()
            .for_each(|txid| _ = inner.remove(txid));
        let (mut children, mut lost) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (&txid, entry) in &inner.entries {
            for outpoint in outpoints(&entry.raw) {
                children.entry(outpoint.txid).or_default().push(txid);
                lost.extend(mined.spent.contains(&outpoint).then_some(txid));
            }
        }
        while let Some(txid) = lost.pop() {
            inner.remove(txid);
            lost.extend(children.remove(&txid).unwrap_or_default());
        }
    }
}

impl Inner {
    /// `state` is for one that would be shown. Returns the state that it got, if it is new and fits.
    fn add(&mut self, raw: &[u8], since: Instant, state: State) -> Option<State> {
        let is_match = self.prefixes.as_ref()?.match_transaction(raw);
        self.admit(raw, since, if is_match { state } else { State::Ordinary })
    }

    fn admit(&mut self, raw: &[u8], since: Instant, state: State) -> Option<State> {
        let txid = txid(raw);
        let fits = match state {
            State::Ordinary => true,
            State::Unchecked { from, .. }
                if self.unchecked_bytes.get(&from) > Some(&UNCHECKED_BYTES) =>
            {
                false
            }
            _ => self.kept_bytes < KEPT_BYTES,
        };
        if !fits || self.entries.contains_key(&txid) {
            return None;
        }
        self.arrivals += 1;
        self.insert(
            txid,
            Entry {
                raw: raw.into(),
                arrival: self.arrivals,
                since,
                state,
            },
        );
        while self.ordinary_bytes > ORDINARY_BYTES
            && let Some((_, &oldest)) = self.ordinary.first_key_value()
        {
            self.remove(oldest);
        }
        Some(state)
    }

    fn insert(&mut self, txid: Txid, entry: Entry) {
        self.count(&entry, 1).insert(entry.arrival, txid);
        self.entries.insert(txid, entry);
    }

    fn remove(&mut self, txid: Txid) -> Option<Entry> {
        let entry = self.entries.remove(&txid)?;
        self.count(&entry, -1).remove(&entry.arrival);
        Some(entry)
    }

    /// Returns the list that the entry belongs in.
    fn count(&mut self, entry: &Entry, sign: isize) -> &mut BTreeMap<u64, Txid> {
        let add = |total: &mut usize| {
            *total = total.strict_add_signed(sign * (entry.raw.len() + BYTES_PER_ENTRY) as isize)
        };
        if let State::Unchecked { from, .. } = entry.state {
            add(self.unchecked_bytes.entry(from).or_default());
            self.unchecked_bytes.retain(|_, bytes| *bytes > 0);
        }
        let (bytes, list) = match entry.state {
            State::Ordinary => (&mut self.ordinary_bytes, &mut self.ordinary),
            _ => (&mut self.kept_bytes, &mut self.kept),
        };
        add(bytes);
        list
    }
}

impl Entry {
    fn is_listed(&self) -> bool {
        !matches!(self.state, State::Unchecked { .. })
    }
}

#[derive(Default)]
struct Mined {
    txids: Vec<Txid>,
    spent: HashSet<OutPoint>,
}

impl Visitor for Mined {
    fn visit_transaction(&mut self, transaction: &bsl::Transaction) -> ControlFlow<()> {
        self.txids.push(txid(transaction.as_ref()));
        for_each_outpoint(transaction.as_ref(), |it| _ = self.spent.insert(it));
        ControlFlow::Continue(())
    }
}
