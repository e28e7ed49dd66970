//! Writes that lie on the state, and scans through both.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::mem;

use anyhow::Result;
use memo_primitives::KeyRange;
pub use memo_primitives::Write;

use super::snapshot::StateSnapshot;

/// A layer that grows while readers hold earlier versions of it.
pub type SharedLayer = imbl::OrdMap<Vec<u8>, Option<Vec<u8>>>;

/// A [`Write`] that may have been read from a file.
pub(super) type CowWrite<'a> = (Cow<'a, [u8]>, Option<Cow<'a, [u8]>>);
pub(super) type Writes<'a> = Box<dyn Iterator<Item = Result<CowWrite<'a>>> + 'a>;
pub(super) type Value = Option<Vec<u8>>;

pub(super) const EVERYTHING: KeyRange = KeyRange {
    start: &[],
    end: None,
    reverse: false,
    limit: u32::MAX,
};

/// An ordered map of writes.
pub trait Overlay: Send + Sync {
    /// `None` if it has no write to the key.
    fn lookup(&self, key: &[u8]) -> Result<Option<Value>>;
    /// In the range's direction, whatever its limit.
    fn within<'a>(&'a self, range: &KeyRange<'a>) -> Writes<'a>;
}

impl Overlay for SharedLayer {
    fn lookup(&self, key: &[u8]) -> Result<Option<Value>> {
        Ok(self.get(key).cloned())
    }

    fn within<'a>(&'a self, range: &KeyRange<'a>) -> Writes<'a> {
        let writes = self.range::<_, [u8]>(range.bounds());
        directed(writes.map(|(key, value)| (&**key, value.as_deref())), range)
    }
}

pub(super) fn borrowed((key, value): Write) -> Result<CowWrite> {
    Ok((key.into(), value.map(Cow::from)))
}

pub(super) fn directed<'a>(
    ascending: impl DoubleEndedIterator<Item = Write<'a>> + 'a,
    range: &KeyRange,
) -> Writes<'a> {
    match range.reverse {
        true => Box::new(ascending.rev().map(borrowed)),
        false => Box::new(ascending.map(borrowed)),
    }
}

/// The newest write to each key that some overlays have in a range.
pub(super) struct Newest<'a> {
    /// Newest first, each with its next write.
    overlays: Vec<(CowWrite<'a>, Writes<'a>)>,
    reverse: bool,
}

impl<'a> Newest<'a> {
    pub fn of(
        newest_first: impl Iterator<Item = &'a dyn Overlay>,
        range: &KeyRange<'a>,
    ) -> Result<Self> {
        let mut overlays = Vec::new();
        for mut writes in newest_first.map(|it| it.within(range)) {
            overlays.extend(writes.next().transpose()?.map(|first| (first, writes)));
        }
        let reverse = range.reverse;
        Ok(Self { overlays, reverse })
    }

    pub fn take_next(&mut self) -> Result<Option<CowWrite<'a>>> {
        let key = |place: &usize| &*self.overlays[*place].0.0;
        // Of equal keys `min_by` takes the first, which is the newest.
        let first = (0..self.overlays.len()).min_by(|a, b| self.order(key(a), key(b)));
        let Some(first) = first else {
            return Ok(None);
        };
        for older in (first + 1..self.overlays.len()).rev() {
            if self.overlays[older].0.0 == self.overlays[first].0.0 {
                self.advance(older)?;
            }
        }
        self.advance(first).map(Some)
    }

    fn advance(&mut self, place: usize) -> Result<CowWrite<'a>> {
        Ok(match self.overlays[place].1.next().transpose()? {
            Some(next) => mem::replace(&mut self.overlays[place].0, next),
            None => self.overlays.remove(place).0,
        })
    }

    fn order(&self, a: &[u8], b: &[u8]) -> Ordering {
        if self.reverse { b.cmp(a) } else { a.cmp(b) }
    }
}

/// Hands `each` the rows of `range`.
pub(super) fn merge<'a>(
    newest_first: impl Iterator<Item = &'a dyn Overlay>,
    state: &StateSnapshot,
    range: &KeyRange<'a>,
    mut each: impl FnMut(&[u8], &[u8]) -> Result<()>,
) -> Result<()> {
    let mut writes = Newest::of(newest_first, range)?;
    let (mut write, mut stored, mut rows) = (writes.take_next()?, state.seek(range), 0);
    loop {
        let row = stored.item();
        let order = match (&write, row) {
            (Some((written, _)), Some((stored, _))) => writes.order(written, stored),
            (None, Some(_)) => Ordering::Greater,
            (_, None) => {
                state.check_read(stored.status())?;
                Ordering::Less
            }
        };
        let (key, value) = match (&write, row) {
            (Some((key, value)), _) if order.is_le() => (&**key, value.as_deref()),
            (_, Some((key, value))) => (key, Some(value)),
            _ => return Ok(()),
        };
        if let Some(value) = value {
            each(key, value)?;
            rows += 1;
            if rows == range.limit {
                return Ok(());
            }
        }
        if order.is_le() {
            write = writes.take_next()?;
        }
        match (order.is_ge(), range.reverse) {
            (true, true) => stored.prev(),
            (true, false) => stored.next(),
            (false, _) => {}
        }
    }
}
