//! The store inside the sandbox, where each read is a call to the host.

use alloc::vec::Vec;

use memo_decoder::Txid;

use super::Store;
use crate::contract::bindings::memo::plugin::{archive, features, state};
use crate::contract::{Host, Range, Row, Transaction, View};

impl Store for Host {
    fn get(&self, view: View, key: &[u8]) -> Option<Vec<u8>> {
        state::get(view, key)
    }

    fn get_many(&self, view: View, keys: &[Vec<u8>]) -> Vec<Option<Vec<u8>>> {
        state::get_many(view, keys)
    }

    fn scan(&self, view: View, range: &Range) -> Vec<Row> {
        state::scan(view, range)
    }

    fn find(&self, txid: Txid) -> Option<Transaction> {
        archive::find(&txid.to_wire())
    }

    fn has_feature(&self, name: &str) -> bool {
        features::is_on(name)
    }
}
