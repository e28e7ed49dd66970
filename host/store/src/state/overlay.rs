//! Writes in memory that lie on the state, and scans through both.

use std::ops::Bound;

use anyhow::Result;
use memo_primitives::KeyRange;

use super::snapshot::StateSnapshot;

/// A layer that grows while readers hold earlier versions of it.
pub type SharedLayer = imbl::OrdMap<Vec<u8>, Option<Vec<u8>>>;

/// A key and its value. `None` hides the key below.
pub type Write<'a> = (&'a [u8], Option<&'a [u8]>);
pub(super) type Writes<'a> = Box<dyn DoubleEndedIterator<Item = Write<'a>> + 'a>;
pub(super) type Bounds<'a> = (Bound<&'a [u8]>, Bound<&'a [u8]>);

/// An ordered map of writes.
pub trait Overlay: Send + Sync {
    fn lookup(&self, key: &[u8]) -> Option<Option<&[u8]>>;
    fn within<'a>(&'a self, bounds: Bounds<'a>) -> Writes<'a>;
}

impl Overlay for SharedLayer {
    fn lookup(&self, key: &[u8]) -> Option<Option<&[u8]>> {
        self.get(key).map(Option::as_deref)
    }

    fn within<'a>(&'a self, bounds: Bounds<'a>) -> Writes<'a> {
        let writes = self.range::<_, [u8]>(bounds);
        Box::new(writes.map(|(key, value)| (&**key, value.as_deref())))
    }
}

/// Hands `each` the rows of `range`.
pub(super) fn merge<'a>(
    newest_first: impl Iterator<Item = &'a dyn Overlay>,
    state: &StateSnapshot,
    range: &KeyRange<'a>,
    mut each: impl FnMut(&[u8], &[u8]) -> Result<()>,
) -> Result<()> {
    let mut layers: Vec<_> = newest_first
        .map(|layer| layer.within(range.bounds()))
        .map(|writes| match range.reverse {
            true => Box::new(writes.rev()),
            false => writes,
        })
        .filter_map(|writes| {
            let mut writes = writes.peekable();
            writes.peek().is_some().then_some(writes)
        })
        .collect();
    let order = |a: &[u8], b: &[u8]| if range.reverse { b.cmp(a) } else { a.cmp(b) };
    let (mut stored, mut rows) = (state.seek(range), 0);

    loop {
        let row = stored.item();
        if row.is_none() {
            state.check_read(stored.status())?;
        }
        let heads = layers.iter_mut().filter_map(|it| it.peek().copied());
        // Of equal keys `min_by` takes the first, which is the newest.
        let write = (heads.min_by(|(a, _), (b, _)| order(a, b)))
            .filter(|(key, _)| row.is_none_or(|(stored, _)| order(key, stored).is_le()));
        let Some((key, value)) = write.or(row.map(|(key, value)| (key, Some(value)))) else {
            return Ok(());
        };
        if let Some(value) = value {
            each(key, value)?;
            rows += 1;
            if rows == range.limit {
                return Ok(());
            }
        }
        for writes in &mut layers {
            writes.next_if(|(written, _)| *written == key);
        }
        match (row.is_some_and(|(stored, _)| stored == key), range.reverse) {
            (true, true) => stored.prev(),
            (true, false) => stored.next(),
            (false, _) => {}
        }
    }
}
