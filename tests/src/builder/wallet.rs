//! The coins that the builder may spend on an account's behalf.

use bitcoin::OutPoint;

use crate::Coin;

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
