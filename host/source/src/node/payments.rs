//! The calls that serve wallets: sending a transaction, and finding and checking coins.

use std::collections::HashMap;

use bitcoin::{Amount, BlockHash, OutPoint, Txid};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::calls::{Client, NO_PARAMS, required};
use super::replies::HexBytes;
use super::rpc::{Method, Timeout};
use crate::coins::{Coin, Token};
use crate::error::{CallError, SourceError};
use crate::source::Verdict;

const COINBASE_MATURITY: u32 = 100;
/// The answers are asked for again if a block comes between them.
const TRIES: usize = 3;

#[derive(Deserialize)]
struct TxOut {
    bestblock: BlockHash,
    confirmations: u32,
    #[serde(with = "bitcoin::amount::serde::as_btc")]
    value: Amount,
    #[serde(rename = "tokenData")]
    token: Option<Token>,
    coinbase: bool,
}

#[derive(Deserialize)]
struct MempoolInfo {
    /// The relay minimum, or more while the mempool is full.
    #[serde(with = "bitcoin::amount::serde::as_btc")]
    mempoolminfee: Amount,
}

#[derive(Deserialize)]
struct Scan {
    success: bool,
    unspents: Vec<Scanned>,
}

#[derive(Deserialize)]
pub struct Scanned {
    pub txid: Txid,
    pub vout: u32,
    #[serde(rename = "scriptPubKey")]
    pub script: HexBytes,
}

impl Client {
    pub fn send(&self, raw: &[u8]) -> Result<Verdict, SourceError> {
        let method = Method("sendrawtransaction", Timeout::Lookup);
        let error = match self.rpc.call(method, &[const_hex::encode(raw)]) {
            Ok(IgnoredAny) => return Ok(Verdict::Pending),
            Err(SourceError::Call { error, .. }) => error,
            Err(error) => return Err(error),
        };
        Ok(match error.code {
            CallError::ALREADY_MINED => Verdict::Mined,
            // The node says this too of a mined transaction whose outputs are all spent.
            CallError::NOT_ACCEPTED if error.message.contains("Missing inputs") => {
                match self.transaction(memo_primitives::txid(raw), None)? {
                    Some(_) => Verdict::Mined,
                    None => Verdict::MissingInputs {
                        reason: error.message,
                        tip: self.tip_hash()?,
                    },
                }
            }
            CallError::NOT_ACCEPTED | CallError::REJECTED | CallError::UNDECODABLE => {
                Verdict::Rejected(error.message)
            }
            _ => return required(method, Err(error)),
        })
    }

    pub fn relay_fee(&self) -> Result<Option<u64>, SourceError> {
        let method = Method("getmempoolinfo", Timeout::Lookup);
        let info: Option<MempoolInfo> = self.optional(self.rpc.call(method, &NO_PARAMS))?;
        Ok(info.map(|it| it.mempoolminfee.to_sat()))
    }

    /// Without `-txindex`, the node finds a mined transaction only by its block.
    pub fn transaction(
        &self,
        txid: Txid,
        block: Option<BlockHash>,
    ) -> Result<Option<Vec<u8>>, SourceError> {
        let method = Method("getrawtransaction", Timeout::Blocks);
        let raw = match block {
            Some(block) => self.rpc.call(method, &(txid, 0, block)),
            None => self.rpc.call(method, &(txid, 0)),
        };
        Ok(self.optional(raw)?.map(|HexBytes(raw)| raw))
    }

    pub fn unspent(
        &self,
        outpoints: &[OutPoint],
    ) -> Result<Option<Vec<Option<Coin>>>, SourceError> {
        self.look_up_coins(outpoints, true)
    }

    /// Of those that are mined and that no block has spent.
    pub fn heights_of_coins(
        &self,
        outpoints: &[OutPoint],
    ) -> Result<HashMap<Txid, u32>, SourceError> {
        let coins = self.look_up_coins(outpoints, false)?.unwrap_or_default();
        Ok((outpoints.iter().zip(coins))
            .filter_map(|(it, coin)| Some((it.txid, coin?.height?)))
            .collect())
    }

    fn look_up_coins(
        &self,
        outpoints: &[OutPoint],
        with_mempool: bool,
    ) -> Result<Option<Vec<Option<Coin>>>, SourceError> {
        let method = Method("gettxout", Timeout::Lookup);
        let params: Vec<_> = outpoints
            .iter()
            .map(|it| (it.txid, it.vout, with_mempool))
            .collect();
        for _ in 0..TRIES {
            let (tip, mut outputs) = (self.chain_info()?, Vec::<Option<TxOut>>::new());
            let asked = self.rpc.batch(method, &params, &mut |_, output| {
                required(method, output).map(|output| outputs.push(output))
            });
            if self.optional(asked)?.is_none() {
                return Ok(None);
            }
            if outputs.iter().flatten().all(|it| it.bestblock == tip.hash) {
                let coins = outputs
                    .into_iter()
                    .map(|it| it?.spendable_after(tip.height));
                return Ok(Some(coins.collect()));
            }
        }
        Err(SourceError::Unavailable(
            "the node's chain keeps changing".into(),
        ))
    }

    /// The mined coins of these scripts. It reads the node's whole set of coins, which takes about
    /// as long for many scripts as for one.
    pub fn scan(&self, scripts: &[Vec<u8>]) -> Result<Vec<Scanned>, SourceError> {
        let describe = |script| format!("raw({})", const_hex::encode(script));
        let descriptors: Vec<_> = scripts.iter().map(describe).collect();
        let scan: Scan = self.rpc.call(
            Method("scantxoutset", Timeout::Longest),
            &("start", descriptors),
        )?;
        match scan.success {
            true => Ok(scan.unspents),
            false => Err(SourceError::Unavailable(
                "the node's scan was aborted".into(),
            )),
        }
    }
}

impl TxOut {
    fn spendable_after(self, tip_height: u32) -> Option<Coin> {
        (!self.coinbase || self.confirmations >= COINBASE_MATURITY).then(|| Coin {
            satoshis: self.value.to_sat(),
            height: (self.confirmations > 0).then(|| tip_height + 1 - self.confirmations),
            token: self.token,
        })
    }
}
