//! The calls that tell what is in the node's mempool, and what it spends.

use bitcoin::{BlockHash, OutPoint, Txid};
use serde::de::IgnoredAny;

use super::replies::{Coin, VerboseTransaction};
use super::rpc::{Method, Patience};
use super::{CallError, NO_PARAMS, Node, NodeError, unless_refused};
use crate::wire::SpentOutput;

impl Node {
    /// The mempool and the tip that it rests on, or `None` if the tip moved meanwhile.
    pub fn mempool(&self) -> Result<Option<(BlockHash, Vec<Txid>)>, NodeError> {
        let tip = || (self.0).call(Method("getbestblockhash", Patience::Lookup), &NO_PARAMS);
        let before: BlockHash = tip()?;
        let txids = (self.0).call(Method("getrawmempool", Patience::Blocks), &NO_PARAMS)?;
        Ok((tip()? == before).then_some((before, txids)))
    }

    /// For each txid, whether the mempool has it.
    pub fn in_mempool(&self, txids: &[Txid]) -> Result<Vec<bool>, NodeError> {
        let method = Method("getmempoolentry", Patience::Lookup);
        let params: Vec<_> = txids.iter().map(|&txid| [txid]).collect();
        let mut answers = Vec::with_capacity(params.len());
        self.0.batch(method, &params, &mut |_, entry| {
            answers.push(match entry {
                Ok(IgnoredAny) => true,
                Err(error) if error.code == CallError::NOT_FOUND => false,
                Err(error) => {
                    return Err(NodeError::Call {
                        method: method.0,
                        error,
                    });
                }
            });
            Ok(())
        })?;
        Ok(answers)
    }

    /// Those of `outpoints` that are mined and that no block has spent.
    pub fn coins(&self, outpoints: &[OutPoint]) -> Result<Vec<Option<SpentOutput>>, NodeError> {
        let method = Method("gettxout", Patience::Lookup);
        let params: Vec<_> = outpoints
            .iter()
            .map(|it| (it.txid, it.vout, false))
            .collect();
        let mut coins = Vec::with_capacity(params.len());
        self.0
            .batch(method, &params, &mut |_, coin: Result<Option<Coin>, _>| {
                coins.push(coin.ok().flatten().and_then(Coin::into_output));
                Ok(())
            })?;
        Ok(coins)
    }

    /// What a transaction in the mempool spends, if the node tells.
    pub fn spent_by_pending(&self, txid: Txid) -> Result<Option<Vec<SpentOutput>>, NodeError> {
        let method = Method("getrawtransaction", Patience::Blocks);
        let reply: Option<VerboseTransaction> = unless_refused(self.0.call(method, &(txid, 2)))?;
        Ok(reply.and_then(VerboseTransaction::spent_outputs))
    }
}
