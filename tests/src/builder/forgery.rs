//! Transactions that look as if someone else had written them.

use bitcoin::Txid;

use super::account::{SIGHASH_ALL, der_signature};
use super::{Account, ChainBuilder};
use crate::script;

/// `OP_2DROP OP_1`
const ACCEPT_ANY_TWO: [u8; 2] = [0x6d, 0x51];
/// `SIGHASH_SINGLE | SIGHASH_ANYONECANPAY | SIGHASH_FORKID`
const SIGHASH_OFFER: u8 = 0xc3;
const STAKE_SATS: u64 = 20_000;

/// The ways to put a victim's key in an unlocking script without the victim's consent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forgery {
    /// A P2SH redeem script drops a signature and the key. The third push gives it away.
    DiscardingScript,
    /// The key is the P2SH redeem script. Only the spent output gives it away.
    KeyAsScript,
    /// A bare script accepts anything. Only the spent output gives it away.
    AnyoneCanSpend,
    /// The victim's own coin, signed to cover one output only. The signature's type gives it away.
    ReusedOffer,
}

impl Forgery {
    pub const ALL: [Self; 4] = [
        Self::DiscardingScript,
        Self::KeyAsScript,
        Self::AnyoneCanSpend,
        Self::ReusedOffer,
    ];
}

impl ChainBuilder {
    /// An action in `victim`'s name whose only input is the forged one, so that it has no author.
    /// The payment that sets up its coin becomes pending too.
    pub fn forge(&mut self, how: Forgery, victim: &Account, code: u8, fields: &[&[u8]]) -> Txid {
        let key = victim.public_key();
        let sighash = if how == Forgery::ReusedOffer {
            SIGHASH_OFFER
        } else {
            SIGHASH_ALL
        };
        let mut unlocking = script::pushes(&[&der_signature(&mut self.rng, sighash), &key]);
        let locking = match how {
            Forgery::DiscardingScript => {
                unlocking.extend(script::pushes(&[&ACCEPT_ANY_TWO]));
                script::p2sh(&ACCEPT_ANY_TWO)
            }
            Forgery::KeyAsScript => script::p2sh(&key),
            Forgery::AnyoneCanSpend => ACCEPT_ANY_TWO.to_vec(),
            Forgery::ReusedOffer => victim.script(),
        };
        let coin = self.grant(STAKE_SATS, locking);
        let forger = self.faucet;
        let mut tx = self.tx(&forger).spend_with(coin, &unlocking);
        if how == Forgery::ReusedOffer {
            tx = tx.pay(victim, STAKE_SATS / 2);
        }
        tx.memo(code, fields).send()
    }
}
