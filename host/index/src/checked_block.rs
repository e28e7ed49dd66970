//! A raw block that has been held to its hash, and split into its transactions without a copy.

use std::ops::ControlFlow;

use bitcoin::block::Header;
use bitcoin::{Txid, consensus, merkle_tree};
use bitcoin_slices::{Visit, Visitor, bsl};
use memo_primitives::{BlockId, Prefixes};
use memo_source::SourceError;

pub struct CheckedBlock<'a> {
    pub header: Header,
    pub transactions: Vec<&'a [u8]>,
    pub txids: Vec<Txid>,
    /// The positions of the transactions that match the prefixes.
    pub matches: Vec<usize>,
}

impl<'a> CheckedBlock<'a> {
    pub fn new(
        BlockId { height, hash }: BlockId,
        raw: &'a [u8],
        prefixes: &Prefixes,
    ) -> Result<Self, SourceError> {
        let damaged = |how: &str| SourceError::Inconsistent(format!("block {height} {how}"));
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

        Ok(Self {
            header,
            transactions,
            txids,
            matches: walk.kept,
        })
    }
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
