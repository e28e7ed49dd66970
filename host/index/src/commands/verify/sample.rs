//! Compares blocks of the archive with a source's, in full.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use itertools::{EitherOrBoth, Itertools};
use memo_primitives::{BlockId, KeptBlock};
use memo_store::Chain;

use super::archive::contradict;
use super::{Sample, report};
use crate::commands::{SendMessage, progress};
use crate::follower::Prefetch;
use crate::generations::LAYERED_BLOCKS;

/// `filled` has the heights of the blocks with kept transactions, in order.
pub fn check(
    chain: &Chain,
    Sample { source, blocks }: &Sample,
    filled: &[u32],
    send: SendMessage,
) -> Result<()> {
    let (tip, origin) = (source.tip()?, chain.origin());
    ensure!(
        tip.network == origin.network,
        "it holds \"{}\", and the source is on \"{}\"",
        origin.network,
        tip.network
    );
    let first = origin.start_height.max(tip.lowest_height);
    let mut end = chain.next_height().min(tip.height + 1);
    // Headers link, so one shared block vouches for all below. The newest may have been orphaned since.
    while end > first && chain.at(end - 1)?.map(|it| it.hash) != source.block_hash(end - 1)? {
        end -= 1;
        ensure!(
            end + LAYERED_BLOCKS >= chain.next_height(),
            "its block {end} is not in the source's chain"
        );
    }
    ensure!(
        end > first,
        "the source has none of its blocks: it is pruned, behind, or on another chain"
    );

    // At random, so that whoever made the folder cannot know. A quarter are said to hold nothing.
    let (some, none): (Vec<_>, Vec<_>) =
        (first..end).partition(|it| filled.binary_search(it).is_ok());
    let mut heights = BTreeSet::from_iter(fastrand::choose_multiple(
        some,
        blocks - none.len().min(blocks / 4),
    ));
    heights.extend(fastrand::choose_multiple(none, blocks - heights.len()));
    let mut untold = 0;
    for &height in &heights {
        let mut fetched =
            Prefetch::new(source.clone(), origin.prefixes.clone(), height..height + 1);
        let mut real = Vec::from_iter(
            fetched
                .next_batch(chain)?
                .context("no block came")?
                .into_iter()
                .map(|it| it.block),
        );
        source.fill_mined(&mut real)?;
        untold += real[0]
            .transactions
            .iter()
            .filter(|it| it.has_gap())
            .count();
        compare(chain, &real[0])?;
        send(progress("comparing", chain, Some(height)))?;
    }
    let all = chain.next_height() - origin.start_height;
    let mut finding = format!(
        "{} of {all} equal the source's, which shares heights {first} to {}",
        heights.len(),
        end - 1
    );
    if untold > 0 {
        finding += &format!("; it could not tell what {untold} transactions spend");
    }
    report("blocks", &finding, send)
}

fn compare(chain: &Chain, real: &KeptBlock) -> Result<()> {
    let BlockId { height, .. } = real.id;
    ensure!(
        chain.contains(real.id)?,
        "the source's chain changed at height {height}: try again"
    );
    // A rescan that was given up leaves others, which nothing reads.
    let (held, _) = chain.split(&chain.origin().prefixes, chain.block(real.id)?.transactions)?;
    for pair in held
        .iter()
        .merge_join_by(&real.transactions, |a, b| a.rank.cmp(&b.rank))
    {
        match pair {
            EitherOrBoth::Right(real) => {
                bail!("it lacks transaction {} of block {height}", real.txid())
            }
            EitherOrBoth::Both(held, real) if held.txid == real.txid => ensure!(
                !contradict(held, real),
                "it has a wrong spent output for transaction {} of block {height}",
                held.txid()
            ),
            EitherOrBoth::Left(held) | EitherOrBoth::Both(held, _) => bail!(
                "its transaction {} is not at that place in block {height}",
                held.txid()
            ),
        }
    }
    Ok(())
}
