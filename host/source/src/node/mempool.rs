//! The calls that tell what is in the node's mempool, and what it spends.

use std::collections::HashSet;

use bitcoin::{BlockHash, OutPoint, Txid};
use memo_primitives::SpentOutput;
use serde::de::IgnoredAny;

use super::calls::{Client, NO_PARAMS, required};
use super::replies::{Coin, VerboseTransaction};
use super::rpc::{Method, Timeout};
use crate::error::{CallError, SourceError};

impl Client {
    /// The mempool and the tip that it rests on, or `None` if the tip moved meanwhile.
    pub fn mempool(&self) -> Result<Option<(BlockHash, Vec<Txid>)>, SourceError> {
        let before = self.tip_hash()?;
        let txids = self.mempool_txids()?;
        Ok((self.tip_hash()? == before).then_some((before, txids)))
    }

    pub fn tip_hash(&self) -> Result<BlockHash, SourceError> {
        let method = Method("getbestblockhash", Timeout::Lookup);
        match self.optional(self.rpc.call(method, &NO_PARAMS))? {
            Some(hash) => Ok(hash),
            None => Ok(self.chain_info()?.hash),
        }
    }

    pub fn mempool_txids(&self) -> Result<Vec<Txid>, SourceError> {
        self.rpc
            .call(Method("getrawmempool", Timeout::Blocks), &NO_PARAMS)
    }

    /// For each txid, whether the mempool has it.
    pub fn in_mempool(&self, txids: &[Txid]) -> Result<Vec<bool>, SourceError> {
        let method = Method("getmempoolentry", Timeout::Lookup);
        let params: Vec<_> = txids.iter().map(|&txid| [txid]).collect();
        let mut answers = Vec::with_capacity(params.len());
        let asked = self.rpc.batch(method, &params, &mut |_, entry| {
            answers.push(match entry {
                Err(error) if error.code == CallError::NOT_FOUND => false,
                entry => required(method, entry).map(|IgnoredAny| true)?,
            });
            Ok(())
        });
        if self.optional(asked)?.is_some() {
            return Ok(answers);
        }
        let listed = HashSet::<_>::from_iter(self.mempool_txids()?);
        Ok(txids.iter().map(|txid| listed.contains(txid)).collect())
    }

    /// Those of `outpoints` that are mined and that no block has spent.
    pub fn coins(&self, outpoints: &[OutPoint]) -> Result<Vec<Option<SpentOutput>>, SourceError> {
        let method = Method("gettxout", Timeout::Lookup);
        let params: Vec<_> = outpoints
            .iter()
            .map(|it| (it.txid, it.vout, false))
            .collect();
        let mut coins = Vec::with_capacity(params.len());
        let asked = self
            .rpc
            .batch(method, &params, &mut |_, coin: Result<Option<Coin>, _>| {
                coins.push(coin.ok().flatten().and_then(Coin::into_output));
                Ok(())
            });
        self.optional(asked)?;
        coins.resize(outpoints.len(), None);
        Ok(coins)
    }

    /// What a transaction in the mempool spends, if the node tells.
    pub fn spent_by_pending(&self, txid: Txid) -> Result<Option<Vec<SpentOutput>>, SourceError> {
        let method = Method("getrawtransaction", Timeout::Blocks);
        let reply: Option<VerboseTransaction> = self.optional(self.rpc.call(method, &(txid, 2)))?;
        Ok(reply.and_then(VerboseTransaction::spent_outputs))
    }
}
