//! Which transactions, of which chain, are kept.

use bitcoin_slices::bsl;
use borsh::{BorshDeserialize, BorshSerialize};

use crate::token::locking_script;
use crate::transaction::for_each_output;

/// What the archive was scanned for.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Origin {
    /// The node's name for its network.
    pub network: String,
    pub start_height: u32,
    pub prefixes: Prefixes,
}

impl Origin {
    pub fn covers(&self, other: &Self) -> bool {
        self.start_height <= other.start_height && self.prefixes.cover(&other.prefixes)
    }
}

/// The starts of output scripts that make a transaction worth keeping.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Prefixes(pub Vec<Vec<u8>>);

impl Prefixes {
    pub fn match_output(&self, output: &bsl::TxOut) -> bool {
        self.match_script(locking_script(output.script_pubkey()))
    }

    pub fn match_transaction(&self, raw: &[u8]) -> bool {
        let mut matched = false;
        for_each_output(raw, |_, output| matched |= self.match_output(output));
        matched
    }

    /// Whether whatever `other` keeps is kept by these too.
    pub fn cover(&self, other: &Self) -> bool {
        other.0.iter().all(|prefix| self.match_script(prefix))
    }

    /// These, and those of `other` that they do not cover.
    pub fn with(&self, other: &Self) -> Self {
        let new = other.0.iter().filter(|prefix| !self.match_script(prefix));
        Self(self.0.iter().chain(new).cloned().collect())
    }

    pub fn to_hex(&self) -> Vec<String> {
        self.0.iter().map(const_hex::encode).collect()
    }

    fn match_script(&self, script: &[u8]) -> bool {
        self.0.iter().any(|prefix| script.starts_with(prefix))
    }
}
