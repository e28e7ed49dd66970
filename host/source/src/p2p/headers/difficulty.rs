//! The difficulty that a block must have, as compact `bits`.

use num_bigint::BigUint;

use super::chain::Entry;
use crate::p2p::network::{Anchor, Network, Retargeting};

const SPACING: i64 = 600;
const EASIEST: u32 = 0x1d00_ffff;
const REGTEST: u32 = 0x207f_ffff;
const WINDOW: u32 = 144;

/// `None` under the rules before cw-144, and where `ancestor` lacks a block that the rule needs.
/// A checkpoint covers both.
pub fn required_bits(
    network: &Network,
    height: u32,
    time: u32,
    ancestor: impl Fn(u32) -> Option<Entry>,
) -> Option<u32> {
    let Some(Retargeting {
        cw144_after,
        anchor,
        half_life,
        has_easy_blocks,
    }) = &network.retargeting
    else {
        return Some(REGTEST);
    };
    let parent = ancestor(height.checked_sub(1)?).filter(|_| height > *cw144_after)?;
    if *has_easy_blocks && i64::from(time) > i64::from(parent.time) + 2 * SPACING {
        return Some(EASIEST);
    }
    match (height - 1).checked_sub(anchor.height) {
        Some(blocks) => Some(asert(anchor, *half_life, blocks.into(), parent.time.into())),
        None => cw144(height - 1, ancestor),
    }
}

/// The hashes that a block with these bits takes on average: 2^256 / (target + 1).
pub fn work(bits: u32) -> u128 {
    let (size, mantissa) = (bits >> 24, u128::from(bits & 0x7f_ffff));
    match 280_u32.checked_sub(8 * size) {
        Some(exponent @ ..128) if mantissa > 0 => ((1 << exponent) - 1) / mantissa,
        // No hash has ever been as low as such a target.
        _ => 0,
    }
}

/// aserti3-2d, for the child of a block that is `blocks` above the anchor and has this `time`.
fn asert(anchor: &Anchor, half_life: i64, blocks: i64, time: i64) -> u32 {
    let lateness = time - anchor.parent_time - SPACING * (blocks + 1);
    let exponent = (lateness << 16) / half_life;
    let fraction = u128::from(exponent as u16);
    // The specification's cubic for 2^fraction, in 16 bits.
    let cubic =
        195_766_423_245_049 * fraction + 971_821_376 * fraction.pow(2) + 5127 * fraction.pow(3);
    let scaled = target(anchor.bits) * (65536 + ((cubic + (1 << 47)) >> 48));
    let next = match ((exponent >> 16) - 16).clamp(-512, 256) {
        shift @ 0.. => scaled << shift,
        shift => scaled >> -shift,
    };
    compact(&next.max(1_u8.into()))
}

fn cw144(parent: u32, ancestor: impl Fn(u32) -> Option<Entry>) -> Option<u32> {
    let (first, start) = median_of_three(parent.checked_sub(WINDOW)?, &ancestor)?;
    let (last, end) = median_of_three(parent, &ancestor)?;
    let done: Option<u128> = (first + 1..=last)
        .map(|it| Some(work(ancestor(it)?.bits)))
        .sum();
    let took = (i64::from(end) - i64::from(start)).clamp(72 * SPACING, 288 * SPACING);
    let per_block = BigUint::from(done? * SPACING as u128 / took as u128);
    Some(compact(
        &(((BigUint::from(1_u8) << 256) - &per_block) / per_block),
    ))
}

/// The height and time. Of equal times, the node's three swaps decide which block it is.
fn median_of_three(last: u32, ancestor: impl Fn(u32) -> Option<Entry>) -> Option<(u32, u32)> {
    let at = |height| Some((height, ancestor(height)?.time));
    let mut blocks = [at(last.checked_sub(2)?)?, at(last - 1)?, at(last)?];
    for (a, b) in [(0, 2), (0, 1), (1, 2)] {
        if blocks[a].1 > blocks[b].1 {
            blocks.swap(a, b);
        }
    }
    Some(blocks[1])
}

fn target(bits: u32) -> BigUint {
    BigUint::from(bits & 0x7f_ffff) << (8 * (bits >> 24)) >> 24
}

/// No easier than the limit. The mantissa's top bit is a sign, and stays clear.
fn compact(target: &BigUint) -> u32 {
    let size = target.bits() / 8 + 1;
    let mantissa = u32::try_from((target << 24_u8) >> (8 * size)).expect("three bytes");
    if target.bits() > 224 {
        EASIEST
    } else {
        (size as u32) << 24 | mantissa
    }
}

#[cfg(test)]
mod tests;
