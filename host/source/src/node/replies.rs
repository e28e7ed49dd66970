//! The fields that the host reads of the node's replies.

use std::fmt;

use bitcoin::{Amount, BlockHash, Txid};
use memo_primitives::SpentOutput;
use serde::{Deserialize, Deserializer, de};

use crate::source::Tip;

#[derive(Deserialize)]
pub struct ChainInfo {
    pub chain: String,
    #[serde(rename = "blocks")]
    pub height: u32,
    #[serde(rename = "bestblockhash")]
    pub hash: BlockHash,
    #[serde(default)]
    pub headers: u32,
    #[serde(rename = "initialblockdownload", default)]
    pub syncing: bool,
    #[serde(default)]
    pub pruned: bool,
    #[serde(rename = "pruneheight", default)]
    pub prune_height: u32,
}

impl From<ChainInfo> for Tip {
    fn from(info: ChainInfo) -> Self {
        Self {
            network: info.chain,
            height: info.height,
            hash: info.hash,
            header_height: info.headers,
            is_syncing: info.syncing,
            lowest_height: info.prune_height,
        }
    }
}

/// An entry of `getchaintips`.
#[derive(Deserialize)]
pub struct ChainTip {
    pub height: u32,
    /// The blocks between it and the active chain.
    #[serde(rename = "branchlen")]
    pub length: u32,
    pub status: String,
}

#[derive(Deserialize)]
pub struct IndexInfo {
    pub txindex: Option<IndexState>,
}

#[derive(Deserialize)]
pub struct IndexState {
    pub synced: bool,
}

#[derive(Deserialize)]
pub struct Notification {
    #[serde(rename = "type")]
    pub topic: String,
    pub address: String,
}

/// `getrawtransaction` at verbosity 2.
#[derive(Deserialize)]
pub struct VerboseTransaction {
    pub vin: Vec<Coin>,
}

/// `getblock` at verbosity 3.
#[derive(Deserialize)]
pub struct VerboseBlock {
    /// Negative off the active chain.
    pub confirmations: i64,
    pub tx: Vec<BlockTransaction>,
}

#[derive(Deserialize)]
pub struct BlockTransaction {
    pub txid: Txid,
    pub vin: Vec<BlockInput>,
}

#[derive(Deserialize)]
pub struct BlockInput {
    /// A coinbase has none.
    pub txid: Option<Txid>,
    pub prevout: Option<Coin>,
}

/// An output as the node's JSON shows it, with any token prefix stripped.
#[derive(Deserialize)]
pub struct Coin {
    #[serde(default, with = "bitcoin::amount::serde::as_btc::opt")]
    value: Option<Amount>,
    #[serde(rename = "scriptPubKey")]
    script: Option<Script>,
    pub height: Option<u32>,
}

#[derive(Deserialize)]
struct Script {
    hex: HexBytes,
}

impl VerboseTransaction {
    pub fn spent_outputs(self) -> Option<Vec<SpentOutput>> {
        self.vin.into_iter().map(Coin::into_output).collect()
    }
}

impl Coin {
    pub fn into_output(self) -> Option<SpentOutput> {
        Some(SpentOutput {
            satoshis: self.value?.to_sat(),
            script: self.script?.hex.0,
        })
    }
}

/// Decoded straight from the reply, with no string in between.
pub struct HexBytes(pub Vec<u8>);

impl<'de> Deserialize<'de> for HexBytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Hex;
        impl de::Visitor<'_> for Hex {
            type Value = HexBytes;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("hex digits")
            }

            fn visit_str<E: de::Error>(self, hex: &str) -> Result<HexBytes, E> {
                const_hex::decode(hex).map(HexBytes).map_err(E::custom)
            }
        }
        deserializer.deserialize_str(Hex)
    }
}
