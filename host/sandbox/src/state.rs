//! What a plugin's calls read and write, as the sandbox's caller provides it.

use std::any::Any;

use anyhow::Result;
use bitcoin::Txid;
use memo_primitives::{KeyRange, Write};

use crate::contract::state::View;
use crate::contract::types::Transaction;

/// Takes a key and its value. An error ends the scan.
pub type EachRow<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> Result<()>;

/// An error from these methods is the host's, and is never held against the plugin.
pub trait StateReader: Send + Sync {
    fn get(&self, view: View, key: &[u8]) -> Result<Option<Vec<u8>>>;
    fn get_many(&self, view: View, keys: &[Vec<u8>]) -> Result<Vec<Option<Vec<u8>>>>;
    fn scan(&self, view: View, range: &KeyRange, each: EachRow) -> Result<()>;

    /// A kept transaction, mined or pending.
    fn find(&self, _txid: Txid) -> Result<Option<Transaction>> {
        Ok(None)
    }
}

/// For `apply`. Later reads must see what was written.
pub trait StateWriter: StateReader + Any {
    /// A later write to a key wins.
    fn write(&mut self, writes: &[Write]) -> Result<()>;
}
