//! Substring search with no key per n-gram.
//!
//! Consecutive texts share a [`Filter`] until it is crowded: a group. Once a
//! shard's worth of groups has closed, their filters are transposed
//! into one slice per bit, so a term reads only the slices of its own bits.

mod filter;
mod fold;

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;
use core::{iter, mem};

use borsh::{BorshDeserialize, BorshSerialize};

pub use self::filter::{Filter, Term};
pub(crate) use self::fold::fold;
use super::entries::Entry;
use crate::contract::KeyKind;
use crate::store::{Batch, Position, Reader, Span, Table};

const OPEN_GROUPS: Table<Corpus, OpenGroup> = Table::new(0x30, "search open group");
const GROUPS: Table<(Corpus, [u8; 4]), Vec<Position>> = Table::new(0x31, "search group");
/// Of the newest shard's groups, by their place in it. The next shard overwrites them.
const FILTERS: Table<(Corpus, [u8; 4]), Filter> = Table::new(0x32, "search filter");
/// By pack and shard, so that one scan reads a bit of many shards. One that would be all zeros is
/// left out.
const SLICES: Table<(Pack, [u8; 4]), [Slice; PACK_SLICES]> = Table::new(0x33, "search slice");
/// A part of every slice of the newest shard, made early to spread the work.
const BANDS: Table<(Corpus, u32), Vec<u8>> = Table::new(0x34, "search band");

const GROUP_TEXTS: usize = 32;
const BAND_GROUPS: u32 = u64::BITS;
const SHARD_GROUPS: u32 = 2048;
/// Neighbouring slices share a key, since the number of keys is what slicing costs.
const PACK_SLICES: usize = 4;
/// A term's slices are read until so many in a row have ruled nothing out, or it has had its share.
const VAIN_SLICES: usize = 3;
const SLICES_PER_TERM: usize = 32;
/// Shards are read four times as many at a time, up to this, since a common term needs only the first.
const SHARDS_AT_ONCE: u32 = 256;

const SLICE_WORDS: usize = SHARD_GROUPS as usize / 64;

/// A corpus, and the number of some neighbouring bits.
type Pack = (Corpus, [u8; 2]);
type Slice = [u8; SLICE_WORDS * 8];

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub enum Corpus {
    Posts,
    People,
    Topics,
}

#[derive(Default, BorshSerialize, BorshDeserialize)]
struct OpenGroup {
    number: u32,
    members: Vec<Position>,
    filter: Filter,
}

pub fn key_kinds() -> [KeyKind; 5] {
    [
        OPEN_GROUPS.kind(),
        GROUPS.kind(),
        FILTERS.kind(),
        SLICES.kind(),
        BANDS.kind(),
    ]
}

pub fn add(batch: &mut Batch, corpus: Corpus, position: Position, filter: &Filter) {
    let mut group = batch.get(&OPEN_GROUPS, &corpus).unwrap_or_default();
    group.members.push(position);
    group.filter.include(filter);
    if group.filter.is_crowded() || group.members.len() == GROUP_TEXTS {
        let (shard, place) = (group.number / SHARD_GROUPS, group.number % SHARD_GROUPS);
        batch.put(
            &GROUPS,
            &(corpus, group.number.to_be_bytes()),
            &group.members,
        );
        batch.put(&FILTERS, &(corpus, place.to_be_bytes()), &group.filter);
        if (place + 1) % BAND_GROUPS == 0 {
            transpose_band(batch, corpus, place / BAND_GROUPS);
        }
        if place + 1 == SHARD_GROUPS {
            slice_shard(batch, corpus, shard);
        }
        group = OpenGroup {
            number: group.number + 1,
            ..OpenGroup::default()
        };
    }
    batch.put(&OPEN_GROUPS, &corpus, &group);
}

fn transpose_band(batch: &mut Batch, corpus: Corpus, band: u32) {
    let mut squares = [[0; 64]; filter::BITS / 64];
    for row in 0..BAND_GROUPS {
        let place = band * BAND_GROUPS + row;
        let filter = batch.get(&FILTERS, &(corpus, place.to_be_bytes()));
        for (square, word) in squares.iter_mut().zip(filter.unwrap_or_default().words()) {
            square[row as usize] = word;
        }
    }
    squares.iter_mut().for_each(transpose);
    let words = squares.as_flattened().iter().map(|word| word.to_le_bytes());
    batch.put(
        &BANDS,
        &(corpus, band),
        &words.collect::<Vec<_>>().into_flattened(),
    );
}

/// The largest step that `apply` takes. One small transaction can take it in every corpus.
fn slice_shard(batch: &mut Batch, corpus: Corpus, shard: u32) {
    let mut slices: Vec<Slice> = vec![[0; _]; filter::BITS];
    for band in 0..SHARD_GROUPS / BAND_GROUPS {
        let words = batch.get(&BANDS, &(corpus, band)).unwrap_or_default();
        for (slice, word) in slices.iter_mut().zip(words.as_chunks::<8>().0) {
            slice.as_chunks_mut().0[band as usize] = *word;
        }
    }
    for (number, pack) in (0_u16..).zip(slices.as_chunks().0) {
        if !pack.iter().all(is_empty) {
            batch.put(
                &SLICES,
                &((corpus, number.to_be_bytes()), shard.to_be_bytes()),
                pack,
            );
        }
    }
}

/// Mirrors a square of bits by swapping ever smaller corners. Unlike a walk over
/// the set bits, it costs the same for texts that set them all.
fn transpose(square: &mut [u64; 64]) {
    let mut low_half = u64::MAX;
    for width in [32, 16, 8, 4, 2, 1] {
        low_half ^= low_half << width;
        for rows in square.chunks_exact_mut(2 * width) {
            let (upper, lower) = rows.split_at_mut(width);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let swapped = (*upper >> width ^ *lower) & low_half;
                *upper ^= swapped << width;
                *lower ^= swapped;
            }
        }
    }
}

fn is_empty(slice: &Slice) -> bool {
    let (words, _) = slice.as_chunks();
    words.iter().all(|&word| u64::from_ne_bytes(word) == 0)
}

/// The entries in `span` that may hold `term`, newest first. The caller checks each.
pub fn candidates<'a>(
    state: Reader<'a>,
    corpus: Corpus,
    term: &Term,
    span: Span,
) -> impl Iterator<Item = Entry> + use<'a> {
    let bits = term.bits();
    let open = state.get(&OPEN_GROUPS, &corpus).unwrap_or_default();
    let end = groups_before(state, corpus, open.number, span.end);
    let sliced = open.number - open.number % SHARD_GROUPS;

    let newest = bits
        .iter()
        .all(|&bit| open.filter.has(bit))
        .then_some(open.members);
    let place = |number: u32| (corpus, number.saturating_sub(sliced).to_be_bytes());
    let unsliced = state
        .range(&FILTERS, place(sliced)..place(end))
        .descending()
        .unscoped();
    let unsliced = unsliced.filter_map({
        let bits = bits.clone();
        move |(place, filter)| {
            (bits.iter().all(|&bit| filter.has(bit))).then(|| sliced + u32::from_be_bytes(place))
        }
    });
    let (mut unread, mut count) = (end.min(sliced).div_ceil(SHARD_GROUPS), 1);
    let older = iter::from_fn(move || {
        let shards = unread.saturating_sub(count)..unread;
        (unread, count) = (shards.start, SHARDS_AT_ONCE.min(4 * count));
        (!shards.is_empty()).then(|| passing_groups(state, corpus, shards, &bits))
    });
    let older = older.flatten();
    let closed = (unsliced.chain(older).filter(move |&number| number < end))
        // One at a time: reading eight at once gains little, and slows common terms.
        .filter_map(move |number| state.get(&GROUPS, &(corpus, number.to_be_bytes())));

    let Span { start, end } = span;
    (newest.into_iter().chain(closed))
        .take_while(move |members| members.last().is_none_or(|&last| last >= start))
        .flat_map(move |members| {
            state.shown_entries(
                members
                    .into_iter()
                    .rev()
                    .filter(|at| (start..end).contains(at)),
            )
        })
}

/// How many of the `closed` groups start before `position`.
fn groups_before(state: Reader, corpus: Corpus, closed: u32, position: Position) -> u32 {
    let (mut low, mut high) = (0, closed);
    while low < high && position < Position::END {
        let middle = low.midpoint(high);
        let members = state
            .get(&GROUPS, &(corpus, middle.to_be_bytes()))
            .unwrap_or_default();
        match members.first().is_some_and(|&first| first < position) {
            true => low = middle + 1,
            false => high = middle,
        }
    }
    high
}

/// Newest first.
fn passing_groups(
    state: Reader,
    corpus: Corpus,
    shards: Range<u32>,
    bits: &[u16],
) -> impl Iterator<Item = u32> + use<> {
    let mut passing = vec![[u64::MAX; SLICE_WORDS]; shards.len()];
    let (mut count, mut vain) = (u32::MAX, 0);
    for &bit in bits.iter().take(SLICES_PER_TERM) {
        let key = |shard: u32| {
            (
                (corpus, (bit / PACK_SLICES as u16).to_be_bytes()),
                shard.to_be_bytes(),
            )
        };
        let packs = state.range(&SLICES, key(shards.start)..key(shards.end));
        let mut packs = packs.expecting(shards.len() + 1).unscoped().peekable();
        for (shard, passing) in shards.clone().zip(&mut passing) {
            let pack = packs.next_if(|(it, _)| u32::from_be_bytes(*it) == shard);
            let slice = pack.map_or([0; _], |(_, pack)| pack[usize::from(bit) % PACK_SLICES]);
            for (kept, &word) in passing.iter_mut().zip(slice.as_chunks().0) {
                *kept &= u64::from_le_bytes(word);
            }
        }
        let left = passing
            .as_flattened()
            .iter()
            .map(|it| it.count_ones())
            .sum();
        vain = if mem::replace(&mut count, left) == left {
            vain + 1
        } else {
            0
        };
        // A few groups cost less to check than slices that would not rule them out.
        if count == 0 || vain >= VAIN_SLICES && count as usize <= 4 * shards.len() {
            break;
        }
    }
    let words = passing.into_flattened().into_iter().enumerate().rev();
    words
        .filter(|&(_, word)| word != 0)
        .flat_map(move |(at, word)| {
            let first = shards.start * SHARD_GROUPS + at as u32 * u64::BITS;
            (0..u64::BITS)
                .rev()
                .filter(move |bit| word >> bit & 1 == 1)
                .map(move |bit| first + bit)
        })
}
