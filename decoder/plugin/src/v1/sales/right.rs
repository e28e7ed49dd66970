//! What shows that a listing's author may sell its coins.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use memo_decoder::proof::SalePair;
use memo_decoder::{Action, Address};

use super::listing::Listing;
use crate::index::entries::Entry;
use crate::index::targets::TargetId;
use crate::index::tokens::coins::Owner;
use crate::index::tokens::sales::{LISTINGS, SIGNATURES};
use crate::store::Position;

/// Checking a signature is costly, so only this many of the newest in a list are tried.
const TRIED: usize = 2;
const SIGNATURE_COST: usize = 25;

/// A published signature by the key that holds the coin.
pub struct Signed {
    pub entry: Entry,
    pub signature: Vec<u8>,
    pub key: Vec<u8>,
    pub payee: Address,
}

impl Listing<'_> {
    pub fn is_by_holder(&self) -> bool {
        self.entry.verified
            && self
                .held()
                .all(|it| it.owner == Owner::Key(self.entry.author))
    }

    pub fn signed(&self) -> Option<&Signed> {
        self.signed.get_or_init(|| self.find_signature()).as_ref()
    }

    /// The signature that its right to sell rests on, if its author holds no coin.
    pub fn proof(&self) -> Option<&Signed> {
        let signed = (!self.is_by_holder()).then(|| self.signed())?;
        signed.filter(|it| !self.is_copy(it))
    }

    /// Anyone can publish a signature again. One that pays the author of an earlier listing of the
    /// coin was made for that one.
    fn is_copy(&self, signed: &Signed) -> bool {
        let (txid, vout, _) = self.coins[0];
        let payee = signed
            .payee
            .key_hash()
            .filter(|&it| it != self.entry.author);
        payee.is_some_and(|payee| {
            let scope = ((TargetId::of(txid), vout), Some(payee));
            let earlier =
                self.query
                    .state
                    .list(&LISTINGS, scope, Position::START..self.entry.position);
            earlier.expecting(1).values().next().is_some()
        })
    }

    /// MIP-9 signs one coin and one payment.
    fn find_signature(&self) -> Option<Signed> {
        let (&[(txid, vout, Some(coin))], &[(payee, price)], 0) =
            (&self.coins[..], &self.payments[..], self.kept)
        else {
            return None;
        };
        let (holder, state) = (coin.owner.key_hash()?, self.query.state);
        let lists = [Some(self.entry.author), Some(holder), None];
        let newest = |list| {
            let rows = state.list(
                &SIGNATURES,
                (TargetId::of(self.entry.txid), list),
                Position::ALL,
            );
            rows.descending().expecting(TRIED).unscoped().take(TRIED)
        };
        let mut tried = BTreeSet::new();
        let mut published = lists
            .into_iter()
            .flat_map(newest)
            .filter(|&(position, _)| tried.insert(position));
        published.find_map(|(position, _)| {
            let entry = state.shown_entry(position)?;
            let Action::TokenSignature { signatures, .. } = entry.action() else {
                return None;
            };
            // MIP-9 means the signature's author by "the signer", and clients mean the listing's.
            let payees =
                BTreeSet::from([self.entry.author, entry.author].map(|it| self.address(payee, it)));
            let signed = signatures.first()?;
            let (key, payee) = payees.into_iter().find_map(|payee| {
                let pair = SalePair {
                    txid,
                    vout: vout.into(),
                    satoshis: coin.satoshis,
                    holder,
                    price,
                    payee,
                };
                self.charge(SIGNATURE_COST);
                Some((pair.signing_key(signed)?, payee))
            })?;
            Some(Signed {
                signature: signed.signature.into(),
                key,
                payee,
                entry: entry.clone(),
            })
        })
    }
}
