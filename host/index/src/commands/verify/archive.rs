//! What the archive shows by itself: its headers' work, and that its transactions agree with each other.

use anyhow::{Result, anyhow, ensure};
use indicatif::HumanCount;
use memo_primitives::{KeptBlock, KeptTransaction, Unresolved, is_transaction, outpoints};
use memo_source::HeaderRun;
use memo_store::Chain;

use super::report;
use crate::commands::{SendMessage, progress};

const BLOCKS_PER_REPORT: u32 = 1000;

/// Returns the heights of the blocks that have kept transactions.
pub fn check(chain: &Chain, send: SendMessage) -> Result<Vec<u32>> {
    let (network, first) = (&chain.origin().network, chain.origin().start_height);
    let (mut headers, mut last) = (HeaderRun::new(network, first), None);
    let (mut filled, mut transactions, mut gaps) = (Vec::new(), 0, 0);
    for block in chain.blocks_from(first) {
        let block = block?;
        let height = block.id.height;
        (headers.push(&block.header, block.id))
            .map_err(|fault| anyhow!("header {height} {fault}"))?;
        check_transactions(&block, chain)?;
        filled.extend(block.transactions.first().map(|_| height));
        transactions += block.transactions.len() as u64;
        gaps += block.transactions.iter().filter(|it| it.has_gap()).count() as u64;
        last = Some(block.id);
        if height % BLOCKS_PER_REPORT == 0 {
            send(progress("reading", chain, Some(height)))?;
        }
    }
    let tip = last.filter(|_| last == chain.tip());
    let tip = tip.ok_or_else(|| anyhow!("its headers end before its tip"))?;
    let finding = format!(
        "{first} to {} of \"{network}\" link and have their work; the last is {}",
        tip.height, tip.hash
    );
    report("headers", &finding, send)?;
    let finding = format!(
        "{} transactions agree with each other; {} lack a spent output",
        HumanCount(transactions),
        HumanCount(gaps)
    );
    report("archive", &finding, send)?;
    Ok(filled)
}

fn check_transactions(block: &KeptBlock, chain: &Chain) -> Result<()> {
    let height = block.id.height;
    let mut again = block.transactions.clone();
    for transaction in &mut again {
        let (txid, raw) = (transaction.txid(), &transaction.raw);
        ensure!(
            is_transaction(raw) && outpoints(raw).len() == transaction.spent.len(),
            "a transaction of block {height} is malformed"
        );
        let listed = chain.find(txid)?.map(|(block, it)| (block, it.rank));
        ensure!(
            listed == Some((block.id, transaction.rank)),
            "transaction {txid} of block {height} was altered, added or repeated"
        );
        transaction.spent.fill(None);
    }
    chain.fill(&mut Unresolved::of(&mut again))?;
    for (held, found) in block.transactions.iter().zip(&again) {
        ensure!(
            !contradict(held, found),
            "transaction {} of block {height} has a spent output that its parent lacks",
            held.txid()
        );
    }
    Ok(())
}

/// Whether they differ in a spent output that both know.
pub fn contradict(one: &KeptTransaction, other: &KeptTransaction) -> bool {
    (one.spent.iter().zip(&other.spent)).any(|pair| matches!(pair, (Some(a), Some(b)) if a != b))
}
