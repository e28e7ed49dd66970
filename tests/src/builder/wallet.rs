//! The coins that the builder may spend on an account's behalf.

use bitcoin::OutPoint;

use crate::Tx;

/// An output with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coin {
    pub outpoint: OutPoint,
    pub sats: u64,
}

impl Coin {
    /// Output `vout` of `tx`.
    pub fn of(tx: &Tx, vout: u32) -> Self {
        let sats = tx.decode().output[vout as usize].value.to_sat();
        Self {
            outpoint: OutPoint::new(tx.txid(), vout),
            sats,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Wallet {
    /// What the account's latest transaction left over, and its next one spends.
    pub change: Option<Coin>,
    /// Coins that descend from none of the account's transactions.
    pub spare: Vec<Coin>,
}

impl Wallet {
    pub fn forget(&mut self, is_gone: impl Fn(&OutPoint) -> bool) {
        self.change.take_if(|coin| is_gone(&coin.outpoint));
        self.spare.retain(|coin| !is_gone(&coin.outpoint));
    }
}
