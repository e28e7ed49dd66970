//! Typed tables over the host's ordered bytes.

mod batch;
mod host;
mod memory;
mod merge;
mod position;
mod reader;
mod table;

use alloc::vec::Vec;

use memo_decoder::Txid;

pub use self::batch::Batch;
pub(crate) use self::batch::compare;
pub use self::memory::MemoryStore;
pub use self::merge::Merge;
pub use self::position::{Position, Span};
pub use self::reader::{Reader, Rows};
pub use self::table::{Key, List, Table, Value};
use crate::contract::{Range, Row, Transaction, View};

/// The contract's imports: the host in the sandbox, or a [`MemoryStore`] in a test.
pub trait Store {
    fn get(&self, view: View, key: &[u8]) -> Option<Vec<u8>>;

    fn get_many(&self, view: View, keys: &[Vec<u8>]) -> Vec<Option<Vec<u8>>> {
        keys.iter().map(|key| self.get(view, key)).collect()
    }

    fn scan(&self, view: View, range: &Range) -> Vec<Row>;

    fn find(&self, txid: Txid) -> Option<Transaction>;

    /// Whether the operator has turned it on.
    fn has_feature(&self, _name: &str) -> bool {
        false
    }
}
