//! Payments with a note, listed for both parties.

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::KeyHash;

use super::entries::Entry;
use crate::store::{Batch, List, Table};

pub const SENDS: List<(KeyHash, Direction)> = Table::new(0x13, "send");

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub enum Direction {
    Sent,
    Received,
}

pub fn add(batch: &mut Batch, entry: &Entry, recipient: KeyHash) {
    let (sender, position) = (entry.author, entry.position);
    batch.put(&SENDS, &((sender, Direction::Sent), position), &sender);
    if entry.payment.is_some_and(|payment| !payment.to_script) {
        batch.put(
            &SENDS,
            &((recipient, Direction::Received), position),
            &sender,
        );
    }
}
