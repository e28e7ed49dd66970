//! Every indexed action, by position. All other tables point here.

use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{Action, KeyHash, Text, Txid, decode_script};

use crate::contract::Transaction;
use crate::store::{Position, Reader, Table};

pub const ENTRIES: Table<Position, Entry> = Table::new(0x01, "action");

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Entry {
    #[borsh(skip)]
    pub position: Position,
    pub txid: Txid,
    pub author: KeyHash,
    pub verified: bool,
    pub pending: bool,
    /// Unix milliseconds.
    pub seen: u64,
    /// Only a send has one.
    pub payment: Option<Payment>,
    pub script: Vec<u8>,
}

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Payment {
    pub satoshis: u64,
    pub to_script: bool,
}

impl Entry {
    pub fn action(&self) -> Action<'_> {
        let action = decode_script(&self.script).and_then(Result::ok);
        action.expect("only scripts that decode become entries")
    }

    /// The action's free text, or nothing.
    pub fn text(&self) -> Text<'_> {
        match self.action() {
            Action::SetName { name: text }
            | Action::SetProfile { text }
            | Action::SetProfilePic { url: text }
            | Action::SetAlias { alias: text, .. }
            | Action::Post { text }
            | Action::Reply { text, .. }
            | Action::Repost { text, .. }
            | Action::TopicMessage { text, .. }
            | Action::TopicRepost { text, .. }
            | Action::PollCreate { question: text, .. }
            | Action::PollOption { text, .. }
            | Action::PollVote { text, .. }
            | Action::Send { text, .. } => text,
            _ => Text::default(),
        }
    }

    pub fn topic(&self) -> Option<Text<'_>> {
        match self.action() {
            Action::TopicMessage { topic, .. }
            | Action::TopicRepost { topic, .. }
            | Action::TopicFollow { topic }
            | Action::TopicUnfollow { topic } => Some(topic),
            _ => None,
        }
    }

    /// The txid that the action refers to, as it was written.
    pub fn reference(&self) -> Option<Txid> {
        match self.action() {
            Action::Reply { parent: txid, .. }
            | Action::Like { post: txid }
            | Action::Repost { post: txid, .. }
            | Action::TopicRepost { post: txid, .. }
            | Action::PollOption { poll: txid, .. }
            | Action::PollVote { target: txid, .. } => Some(txid),
            _ => None,
        }
    }

    pub fn parent(&self) -> Option<Txid> {
        match self.action() {
            Action::Reply { parent, .. } => Some(parent),
            _ => None,
        }
    }

    /// The account that the action is aimed at.
    pub fn addressee(&self) -> Option<KeyHash> {
        match self.action() {
            Action::Follow { address } => Some(address),
            Action::Send { address, .. } => {
                self.payment.filter(|it| !it.to_script).and(Some(address))
            }
            _ => None,
        }
    }

    /// Whom it follows or unfollows.
    pub fn followee(&self) -> Option<KeyHash> {
        match self.action() {
            Action::Follow { address } | Action::Unfollow { address } => Some(address),
            _ => None,
        }
    }

    /// Whether PSF calls it a top-level post. It knows no reposts, and keeps polls apart.
    pub fn is_psf_top_level(&self) -> bool {
        matches!(
            self.action(),
            Action::Post { .. } | Action::TopicMessage { .. }
        )
    }
}

impl Reader<'_> {
    pub fn entry(self, position: Position) -> Entry {
        located(self.get(&ENTRIES, &position), position)
    }

    /// The positions must come from this view's own tables.
    pub fn entries(self, positions: impl IntoIterator<Item = Position>) -> Vec<Entry> {
        let positions: Vec<_> = positions.into_iter().collect();
        let entries = self.get_all(&ENTRIES, positions.iter().copied());
        (entries.into_iter().zip(positions))
            .map(|(entry, position)| located(entry, position))
            .collect()
    }

    pub fn entries_of(self, transaction: &Transaction) -> impl Iterator<Item = Entry> {
        let output = |vout| transaction.position(vout);
        let rows = self.range(&ENTRIES, output(0)..output(u32::MAX));
        rows.map(|(position, entry)| Entry { position, ..entry })
            .filter(move |it| !self.hides(it))
    }
}

fn located(entry: Option<Entry>, position: Position) -> Entry {
    Entry {
        position,
        ..entry.expect("tables point only at entries")
    }
}

impl Transaction {
    pub fn position(&self, vout: u32) -> Position {
        Position {
            height: self.height,
            rank: self.rank,
            vout,
        }
    }
}
