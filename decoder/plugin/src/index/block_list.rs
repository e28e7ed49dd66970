//! What the operator has hidden. `apply` never sees it: the host answers reads of this table from
//! its own list, because the manifest names it.

use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{KeyHash, Txid};

use super::entries::Entry;
use super::topics::Topic;
use crate::store::{Position, Reader, Table};

pub(crate) const BLOCK_LIST: Table<Hidden, ()> = Table::new(0x7f, "block list");

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) enum Hidden {
    Transaction(Txid),
    Account(KeyHash),
}

impl Reader<'_> {
    /// Makes this reader heed the block list. It costs a read.
    #[must_use]
    pub fn heeding_block_list(self) -> Self {
        let is_empty = self.under(&BLOCK_LIST, &()).expecting(1).next().is_none();
        Self {
            has_block_list: !is_empty,
            ..self
        }
    }

    pub fn hides_account(self, account: KeyHash) -> bool {
        self.has_block_list && self.get(&BLOCK_LIST, &Hidden::Account(account)).is_some()
    }

    pub fn hides_txid(self, txid: Txid) -> bool {
        self.has_block_list && self.get(&BLOCK_LIST, &Hidden::Transaction(txid)).is_some()
    }

    pub fn hides(self, entry: &Entry) -> bool {
        self.hides_txid(entry.txid) || self.hides_account(entry.author)
    }

    /// It reads the action only if there is a block list.
    pub fn hides_at(self, position: Position) -> bool {
        self.has_block_list && self.hides(&self.entry(position))
    }

    /// As with mutes: if hidden actions both began it and had the last word in it.
    pub fn hides_topic(self, topic: &Topic) -> bool {
        self.hides_at(topic.active) && self.hides_at(topic.created)
    }

    /// `None` if it is hidden.
    pub fn shown_entry(self, position: Position) -> Option<Entry> {
        Some(self.entry(position)).filter(|it| !self.hides(it))
    }

    /// [`Self::entries`], but for the hidden ones.
    pub fn shown_entries(self, positions: impl IntoIterator<Item = Position>) -> Vec<Entry> {
        let mut entries = self.entries(positions);
        entries.retain(|it| !self.hides(it));
        entries
    }

    pub(crate) fn hidden_accounts(self) -> impl Iterator<Item = KeyHash> {
        let all = Hidden::Account(KeyHash([0; 20]))..Hidden::Account(KeyHash([u8::MAX; 20]));
        let rows = self.has_block_list.then(|| self.range(&BLOCK_LIST, all));
        rows.into_iter()
            .flatten()
            .filter_map(|(hidden, ())| match hidden {
                Hidden::Account(account) => Some(account),
                Hidden::Transaction(_) => None,
            })
    }
}
