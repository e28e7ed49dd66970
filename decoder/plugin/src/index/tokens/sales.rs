//! Listings, offers and signatures (MIP-9), and pins. Each is filed under what it names, seen or
//! not, and a sale's state is worked out on reading, so their order never matters.

use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{Action, KeyHash, SaleItem, Txid};

use crate::index::entries::Entry;
use crate::index::targets::TargetId;
use crate::store::{Batch, List, Position, Table};

/// A transaction's first listing is the sale that its txid names.
pub const SALES: Table<TargetId, Position> = Table::new(0x68, "sale");
/// Everyone's, and each seller's.
pub const SALE_LISTS: List<Option<KeyHash>> = Table::new(0x69, "sale list");
/// The listings of a coin: everyone's, and each author's, which no stranger can crowd out.
pub const LISTINGS: List<(NamedCoin, Option<KeyHash>)> = Table::new(0x6a, "listing of coin");
pub const OFFERS: List<TargetId> = Table::new(0x6b, "offer");
/// By the sale or offer, and as in [`LISTINGS`].
pub const SIGNATURES: List<(TargetId, Option<KeyHash>)> = Table::new(0x6c, "sale signature");
pub const PINS: List<PinList> = Table::new(0x6d, "pin");

/// More than fit in a listing that nodes relay.
pub const MOST_COINS: usize = 8;

/// An outpoint in either byte order, since MIP-9's is not settled.
pub type NamedCoin = (TargetId, u16);

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub enum PinList {
    Post(TargetId),
    Coin(NamedCoin),
}

pub(super) fn add(batch: &mut Batch, entry: &Entry) {
    let (position, author) = (entry.position, &entry.author);
    let lists = [None, Some(entry.author)];
    match entry.action() {
        Action::TokenSell { items }
            if batch.put_new(&SALES, &TargetId::of(entry.txid), &position) =>
        {
            for list in lists {
                batch.put(&SALE_LISTS, &(list, position), author);
                for (txid, vout) in inputs(&items).into_iter().take(MOST_COINS) {
                    batch.put(
                        &LISTINGS,
                        &(((TargetId::of(txid), vout), list), position),
                        author,
                    );
                }
            }
        }
        Action::TokenOffer { sale, .. } => {
            batch.put(&OFFERS, &(TargetId::of(sale), position), author)
        }
        Action::TokenSignature { target, .. } => {
            for list in lists {
                batch.put(
                    &SIGNATURES,
                    &((TargetId::of(target), list), position),
                    author,
                );
            }
        }
        Action::TokenPin {
            post,
            token_txid,
            token_vout,
        } => {
            let coin = (TargetId::of(token_txid), token_vout);
            for list in [PinList::Post(TargetId::of(post)), PinList::Coin(coin)] {
                batch.put(&PINS, &(list, position), author);
            }
        }
        _ => {}
    }
}

/// The coins that a listing names, as they were written.
pub fn inputs(items: &[SaleItem]) -> Vec<(Txid, u16)> {
    let inputs = items.iter().filter_map(|item| match *item {
        SaleItem::Input { txid, vout } => Some((txid, vout)),
        SaleItem::Output { .. } => None,
    });
    inputs.collect()
}
