//! Checks a raw block and picks out the transactions to keep. Only those are copied.

use std::collections::HashMap;
use std::ops::ControlFlow;

use bitcoin::block::Header;
use bitcoin::hashes::Hash;
use bitcoin::{BlockHash, Txid, consensus, merkle_tree};
use bitcoin_slices::{Visit, Visitor, bsl};
use foldhash::fast::RandomState;
use memo_primitives::{BlockId, KeptBlock, KeptTransaction, Prefixes, Unresolved, ranks};
use memo_source::SourceError;

pub struct ScannedBlock {
    /// Spent outputs are filled in only where the parent is in the same block.
    pub block: KeptBlock,
    pub size: usize,
    pub transaction_count: usize,
}

pub fn scan(
    height: u32,
    hash: BlockHash,
    raw: &[u8],
    prefixes: &Prefixes,
) -> Result<ScannedBlock, SourceError> {
    let damaged =
        |how: &str| SourceError::Inconsistent(format!("block {height} from the node {how}"));
    let (header, _) =
        consensus::deserialize_partial::<Header>(raw).map_err(|_| damaged("has no header"))?;
    if header.block_hash() != hash {
        return Err(damaged("does not match its hash"));
    }
    let mut walk = Walk {
        prefixes,
        lengths: Vec::new(),
        kept: Vec::new(),
    };
    if !bsl::Block::visit(raw, &mut walk).is_ok_and(|parsed| parsed.remaining().is_empty()) {
        return Err(damaged("does not parse as a Bitcoin Cash block"));
    }

    let mut rest = &raw[raw.len() - walk.lengths.iter().sum::<usize>()..];
    let transactions: Vec<&[u8]> = (walk.lengths.iter())
        .filter_map(|&length| rest.split_off(..length))
        .collect();
    let txids: Vec<Txid> = transactions
        .iter()
        .map(|raw| memo_primitives::txid(raw))
        .collect();
    let root = merkle_tree::calculate_root(txids.iter().map(|txid| txid.to_raw_hash()));
    if root != Some(header.merkle_root.to_raw_hash()) {
        return Err(damaged("does not match its merkle root"));
    }
    // Two other lists give a true block's root. The tree repeats the last hash of an odd level, so
    // one is the block with its last transactions repeated...
    if (txids.split_last()).is_some_and(|(last, others)| others.contains(last)) {
        return Err(damaged("repeats its last transactions"));
    }
    // ...and the other is an inner level, whose pairs of hashes may parse as transactions.
    if !matches!(memo_primitives::outpoints(transactions[0])[..], [only] if only.is_null()) {
        return Err(damaged("does not start with a coinbase"));
    }

    Ok(ScannedBlock {
        block: KeptBlock {
            id: BlockId { height, hash },
            header,
            transactions: keep(&walk.kept, &transactions, &txids),
        },
        size: raw.len(),
        transaction_count: transactions.len(),
    })
}

fn keep(kept: &[usize], transactions: &[&[u8]], txids: &[Txid]) -> Vec<KeptTransaction> {
    if kept.is_empty() {
        return Vec::new();
    }
    let positions: HashMap<Txid, u32, RandomState> = txids.iter().copied().zip(0..).collect();
    let mut spends = Vec::new();
    for (raw, child) in transactions.iter().zip(0..) {
        memo_primitives::for_each_outpoint(raw, |outpoint| {
            spends.extend(positions.get(&outpoint.txid).map(|&parent| (parent, child)));
        });
    }
    let ranks = ranks(transactions.len(), spends);

    let mut kept: Vec<_> = (kept.iter())
        .map(|&position| KeptTransaction {
            txid: txids[position].to_byte_array(),
            rank: ranks[position],
            raw: transactions[position].to_vec(),
            spent: vec![None; memo_primitives::outpoints(transactions[position]).len()],
        })
        .collect();
    kept.sort_unstable_by_key(|transaction| transaction.rank);

    let mut unresolved = Unresolved::of(&mut kept);
    for parent in unresolved.parents() {
        if let Some(&position) = positions.get(&parent) {
            unresolved.fill(parent, transactions[position as usize]);
        }
    }
    kept
}

struct Walk<'a> {
    prefixes: &'a Prefixes,
    lengths: Vec<usize>,
    kept: Vec<usize>,
}

impl Visitor for Walk<'_> {
    fn visit_tx_out(&mut self, _: usize, output: &bsl::TxOut) -> ControlFlow<()> {
        let position = self.lengths.len();
        if self.prefixes.match_output(output) && self.kept.last() != Some(&position) {
            self.kept.push(position);
        }
        ControlFlow::Continue(())
    }

    fn visit_transaction(&mut self, transaction: &bsl::Transaction) -> ControlFlow<()> {
        self.lengths.push(transaction.as_ref().len());
        ControlFlow::Continue(())
    }
}
