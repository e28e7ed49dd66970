//! Where a wallet's coins are found. The index has no part in it: it keeps only some transactions.

use std::collections::BTreeMap;

use bitcoin::{OutPoint, Txid};
use memo_primitives::BlockId;
use serde::{Deserialize, Serialize};

use crate::error::SourceError;
use crate::lookup::AddressSource;

/// Outputs that may be unspent, with what is known of each. [`Source::unspent`] settles them.
///
/// [`Source::unspent`]: crate::Source::unspent
pub type Candidates = BTreeMap<OutPoint, Option<Coin>>;

pub trait CoinSource: Send + Sync {
    /// `anchor` is a block that its chain must have.
    fn candidates(&self, script: &[u8], anchor: Option<BlockId>)
    -> Result<Candidates, SourceError>;

    /// `height` is where it was mined, if the caller knows. The caller checks the bytes.
    fn transaction(&self, txid: Txid, height: Option<u32>) -> Result<Option<Vec<u8>>, SourceError>;

    /// `None` unless it knows addresses' histories too.
    fn addresses(&self) -> Option<&dyn AddressSource> {
        None
    }

    /// Runs on a thread of its own until shutdown, if it has work to do between calls.
    fn run(&self) {}
}

#[derive(Clone, Serialize)]
pub struct Coin {
    pub satoshis: u64,
    /// `None` while it is pending.
    pub height: Option<u32>,
    pub token: Option<Token>,
}

/// CashTokens, in the shape that both the node and Electrum servers give.
#[derive(Clone, Serialize, Deserialize)]
pub struct Token {
    category: String,
    /// Decimal, since it may exceed what JavaScript's numbers hold.
    amount: String,
    nft: Option<Nft>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Nft {
    capability: String,
    commitment: String,
}
