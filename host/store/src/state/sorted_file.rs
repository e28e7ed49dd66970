//! Writes that are too many for memory, in a file that has no name and ends with the process.

use std::borrow::Cow;
use std::fs::File;
use std::io::Write as _;
use std::ops::RangeBounds;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result};
use borsh::{BorshDeserialize, BorshSerialize};
use itertools::{Either, Itertools};
use memo_primitives::KeyRange;

use super::layer::hash;
use super::overlay::{CowWrite, Overlay, Value, Writes};
use crate::bloom::BloomFilter;

/// A read takes a whole page.
const PAGE_BYTES: usize = 8 << 10;

pub struct SortedFile {
    file: File,
    pages: Vec<Page>,
    filter: BloomFilter,
    pub(super) keys: usize,
}

struct Page {
    first_key: Box<[u8]>,
    start: u64,
    length: usize,
}

impl SortedFile {
    /// `writes` come in order, and are `keys` at most.
    pub(super) fn write<'a>(
        folder: &Path,
        keys: usize,
        mut writes: impl Iterator<Item = Result<CowWrite<'a>>>,
    ) -> Result<Self> {
        let failed = || format!("cannot write a temporary file in {}", folder.display());
        let mut file = tempfile::tempfile_in(folder).with_context(failed)?;
        let (mut pages, filter) = (Vec::new(), BloomFilter::for_keys(keys));
        let (mut bytes, mut start) = (Vec::new(), 0);
        loop {
            let mut first_key = None;
            while bytes.len() < PAGE_BYTES
                && let Some(write) = writes.next().transpose()?
            {
                first_key.get_or_insert_with(|| Box::from(&*write.0));
                filter.add([hash(&write.0)].into_iter());
                write.serialize(&mut bytes)?;
            }
            let Some(first_key) = first_key else {
                return Ok(Self {
                    file,
                    pages,
                    filter,
                    keys,
                });
            };
            file.write_all(&bytes).with_context(failed)?;
            pages.push(Page {
                first_key,
                start,
                length: bytes.len(),
            });
            start += bytes.len() as u64;
            bytes.clear();
        }
    }

    fn read(&self, page: &Page) -> Result<Vec<(Vec<u8>, Value)>> {
        let mut bytes = vec![0; page.length];
        (self.file.read_exact_at(&mut bytes, page.start))
            .context("cannot read a temporary file")?;
        let (mut rest, mut writes) = (&*bytes, Vec::new());
        while !rest.is_empty() {
            writes.push(BorshDeserialize::deserialize(&mut rest)?);
        }
        Ok(writes)
    }

    /// The page on which `key` would be.
    fn page_of(&self, key: &[u8]) -> usize {
        (self.pages.partition_point(|it| *it.first_key <= *key)).saturating_sub(1)
    }
}

impl Overlay for SortedFile {
    fn lookup(&self, key: &[u8]) -> Result<Option<Value>> {
        if !self.filter.may_hold(hash(key)) {
            return Ok(None);
        }
        let mut writes = self.read(&self.pages[self.page_of(key)])?.into_iter();
        Ok(writes.find(|(it, _)| it == key).map(|(_, value)| value))
    }

    fn within<'a>(&'a self, range: &KeyRange<'a>) -> Writes<'a> {
        let (bounds, reverse) = (range.bounds(), range.reverse);
        let is_before_end = |it: &Page| range.end.is_none_or(|end| *it.first_key < *end);
        let pages = &self.pages[self.page_of(range.start)..];
        let pages = pages[..pages.partition_point(is_before_end)].iter();
        let pages = match reverse {
            true => Either::Left(pages.rev()),
            false => Either::Right(pages),
        };
        let writes = pages.map(move |page| {
            let mut writes = self.read(page)?;
            writes.retain(|(key, _)| RangeBounds::<[u8]>::contains(&bounds, &key[..]));
            if reverse {
                writes.reverse();
            }
            Ok(writes)
        });
        Box::new((writes.flatten_ok()).map_ok(|(key, value)| (key.into(), value.map(Cow::from))))
    }
}
