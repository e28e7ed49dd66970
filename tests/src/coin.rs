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
