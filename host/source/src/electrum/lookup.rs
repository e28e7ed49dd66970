//! What Electrum servers can tell clients: any transaction, old headers, and addresses' histories.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use bitcoin::block::Header;
use bitcoin::consensus::encode::deserialize_hex;
use bitcoin::{BlockHash, OutPoint, Txid};
use memo_primitives::BlockId;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::link::Link;
use super::{Electrum, Unspent, script_hash};
use crate::error::SourceError;
use crate::lookup::{AddressSource, EachParent, HistoryEntry, Lookup, OnChange};

#[derive(Deserialize)]
struct Listed {
    tx_hash: Txid,
    /// 0 or less in the mempool.
    height: i64,
}

impl Electrum {
    /// A result for each of `params`, and `None` where the server refuses.
    fn call_for_each<T: DeserializeOwned>(
        &self,
        method: &str,
        params: &[Value],
        anchor: Option<BlockId>,
    ) -> Result<Vec<Option<T>>, SourceError> {
        let ask = |link: &Link| -> anyhow::Result<_> {
            link.run(|session| session.check_chain(anchor))?;
            let mut results: Vec<Option<T>> = Vec::new();
            while results.len() < params.len() {
                let batch = link.call_batch(method, &params[results.len()..])?;
                let is_alone = batch.len() == 1;
                for mut result in batch {
                    // ElectrumX refuses the rest of a batch whose reply has grown too large.
                    if result.is_none() && !is_alone {
                        result = link
                            .call_batch(method, &params[results.len()..][..1])?
                            .remove(0);
                    }
                    results.push(result.map(serde_json::from_value).transpose()?);
                }
            }
            Ok(results)
        };
        self.with_link(ask)
    }

    fn call_for_scripts<T: DeserializeOwned>(
        &self,
        method: &str,
        scripts: &[&[u8]],
        anchor: Option<BlockId>,
    ) -> Result<impl Iterator<Item = Option<Vec<T>>>, SourceError> {
        let params = Vec::from_iter(scripts.iter().map(|it| json!([script_hash(it)])));
        Ok(self.call_for_each(method, &params, anchor)?.into_iter())
    }

    pub(super) fn current_link(&self, failures: usize) -> &Link {
        &self.links[(self.current.load(Ordering::Relaxed) + failures) % self.links.len()]
    }
}

impl Lookup for Electrum {
    fn transactions(&self, txids: &[Txid], each: EachParent) -> Result<(), SourceError> {
        Electrum::transactions(self, txids, each)
    }

    fn blocks_of(&self, txids: &[Txid]) -> Result<HashMap<Txid, Option<BlockHash>>, SourceError> {
        let read = |_, found: Value| {
            serde_json::from_value(found.as_object()?.get("blockhash").cloned().into()).ok()
        };
        let mut blocks = HashMap::new();
        self.gather(txids, true, &read, &mut |txid, block| {
            _ = blocks.insert(txid, block)
        })?;
        Ok(blocks)
    }

    fn headers(&self, heights: &[u32]) -> Result<Vec<Header>, SourceError> {
        let params = Vec::from_iter(heights.iter().map(|it| json!([it])));
        let found = self.call_for_each::<String>("blockchain.block.header", &params, None)?;
        let headers = found.into_iter().zip(heights).map(|(hex, height)| {
            let lacking = || {
                SourceError::Unavailable(format!(
                    "the Electrum server does not give block {height}"
                ))
            };
            hex.and_then(|it| deserialize_hex(&it).ok())
                .ok_or_else(lacking)
        });
        headers.collect()
    }
}

impl AddressSource for Electrum {
    fn histories(
        &self,
        scripts: &[&[u8]],
        anchor: Option<BlockId>,
    ) -> Result<Vec<Option<Vec<HistoryEntry>>>, SourceError> {
        let entry = |it: Listed| {
            (
                it.tx_hash,
                u32::try_from(it.height).ok().filter(|&it| it > 0),
            )
        };
        let lists = self.call_for_scripts("blockchain.scripthash.get_history", scripts, anchor)?;
        Ok(lists
            .map(|list| Some(list?.into_iter().map(entry).collect()))
            .collect())
    }

    fn unspent(&self, scripts: &[&[u8]]) -> Result<Vec<Option<Vec<OutPoint>>>, SourceError> {
        let outpoint = |it: Unspent| OutPoint::new(it.tx_hash, it.tx_pos);
        let lists = self.call_for_scripts("blockchain.scripthash.listunspent", scripts, None)?;
        Ok(lists
            .map(|list| Some(list?.into_iter().map(outpoint).collect()))
            .collect())
    }

    fn watch(
        &self,
        scripts: &[Vec<u8>],
        on_change: OnChange,
    ) -> Result<Box<dyn Send + Sync>, SourceError> {
        Ok(Box::new(self.watches.add(scripts, on_change)?))
    }
}
