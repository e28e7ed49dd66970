//! `digest`: SHA-256 of the confirmed view's keys and values, each behind its length.

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::{Message, SendMessage};
use crate::view::View;

pub fn run(view: &View, send: SendMessage) -> Result<()> {
    let mut hasher = Sha256::new();
    for row in view.confirmed.rows() {
        let (key, value) = row?;
        for part in [key, value] {
            hasher.update((part.len() as u32).to_be_bytes());
            hasher.update(part);
        }
    }
    if let Some(tip) = view.chain.tip() {
        send(Message::Remark(format!(
            "at height {}, block {}",
            tip.height, tip.hash
        )))?;
    }
    send(Message::Output(const_hex::encode(hasher.finalize()) + "\n"))
}
