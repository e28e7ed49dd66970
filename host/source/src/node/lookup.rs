//! What a node can tell clients. Without `-txindex` it finds only the transactions in its mempool.

use std::collections::HashMap;

use bitcoin::block::Header;
use bitcoin::{BlockHash, Txid, consensus};
use serde::Deserialize;

use super::calls::{Client, required};
use super::replies::HexBytes;
use super::rpc::{Method, Timeout};
use crate::error::{CallError, SourceError};
use crate::lookup::{EachParent, Lookup};

const HEADER: Method = Method("getblockheader", Timeout::Lookup);
/// Few, since each holds one of the node's threads.
const AT_ONCE: usize = 250;

#[derive(Deserialize)]
struct Located {
    blockhash: Option<BlockHash>,
}

#[derive(Deserialize)]
struct Placed {
    height: u32,
}

impl Lookup for Client {
    fn transactions(&self, txids: &[Txid], each: EachParent) -> Result<(), SourceError> {
        self.raw_transactions(txids, |txid, raw| each(txid, &raw))
    }

    fn blocks_of(&self, txids: &[Txid]) -> Result<HashMap<Txid, Option<BlockHash>>, SourceError> {
        let (method, mut blocks) = (Method("getrawtransaction", Timeout::Blocks), HashMap::new());
        for txids in txids.chunks(AT_ONCE) {
            let params = Vec::from_iter(txids.iter().map(|&txid| (txid, 1)));
            self.rpc.batch(method, &params, &mut |&(txid, _), reply| {
                blocks.extend(reply.map(|Located { blockhash }| (txid, blockhash)));
                Ok(())
            })?;
        }
        Ok(blocks)
    }

    fn headers(&self, heights: &[u32]) -> Result<Vec<Header>, SourceError> {
        let mut headers = Vec::new();
        for heights in heights.chunks(AT_ONCE) {
            let hashes = self.block_hashes(heights.iter().copied())?;
            let params = Vec::from_iter(hashes.into_iter().map(|hash| (hash, false)));
            self.rpc.batch(HEADER, &params, &mut |&(hash, _), reply| {
                let HexBytes(raw) = required(HEADER, reply)?;
                let header = consensus::deserialize::<Header>(&raw)
                    .ok()
                    .filter(|it| it.block_hash() == hash);
                let damaged =
                    || SourceError::Inconsistent(format!("the header of block {hash} is damaged"));
                headers.push(header.ok_or_else(damaged)?);
                Ok(())
            })?;
        }
        Ok(headers)
    }
}

impl Client {
    /// On any branch.
    pub fn height_of(&self, block: BlockHash) -> Result<Option<u32>, SourceError> {
        match self.rpc.call(HEADER, &(block, true)) {
            Err(SourceError::Call { error, .. }) if error.code == CallError::NOT_FOUND => Ok(None),
            outcome => outcome.map(|Placed { height }| Some(height)),
        }
    }
}
