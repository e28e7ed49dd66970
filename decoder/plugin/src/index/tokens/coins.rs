//! The outputs that carry tokens, and who holds them.

use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::slp::Holding;
use memo_decoder::{Address, KeyHash, Network, Txid};

use crate::store::{Position, Reader, Table};

/// One stays when it is spent, so that a sale can tell what became of it.
pub const COINS: Table<Outpoint, Coin> = Table::new(0x60, "token coin");

/// No message can name an output above 255.
pub type Outpoint = (Txid, u8);

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Coin {
    pub holding: Holding,
    pub owner: Owner,
    pub satoshis: u64,
    pub spent: Option<Spend>,
}

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Spend {
    pub txid: Txid,
    pub position: Position,
}

/// A locking script.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub enum Owner {
    Key(KeyHash),
    Script20([u8; 20]),
    Script32([u8; 32]),
    /// The hash160 of a script that has no address.
    Other([u8; 20]),
}

impl Owner {
    pub fn of(script: &[u8]) -> Self {
        let address = Address::from_script(script, Network::Mainnet);
        address.map_or_else(|| Self::Other(KeyHash::of(script).0), Self::from)
    }

    pub fn address(self, network: Network) -> Option<Address> {
        match self {
            Self::Key(hash) => Some(hash.address(network)),
            Self::Script20(hash) => Some(Address::from_script_hash(hash, network)),
            Self::Script32(hash) => {
                // OP_HASH256, the push, and OP_EQUAL.
                let script: Vec<u8> = [&[0xaa, 32], &hash[..], &[0x87]].concat();
                Address::from_script(&script, network)
            }
            Self::Other(_) => None,
        }
    }

    pub fn key_hash(self) -> Option<KeyHash> {
        match self {
            Self::Key(hash) => Some(hash),
            _ => None,
        }
    }
}

impl From<Address> for Owner {
    fn from(address: Address) -> Self {
        match (address.key_hash(), address.hash().try_into()) {
            (Some(hash), _) => Self::Key(hash),
            (None, Ok(hash)) => Self::Script20(hash),
            (None, Err(_)) => {
                Self::Script32(address.hash().try_into().expect("it has 20 or 32 bytes"))
            }
        }
    }
}

impl Reader<'_> {
    /// Spent or not.
    pub fn token_coin(self, txid: Txid, vout: u32) -> Option<Coin> {
        self.get(&COINS, &(txid, vout.try_into().ok()?))
    }

    /// Those that a transaction has made, by output.
    pub fn token_coins(self, txid: Txid) -> impl Iterator<Item = (u8, Coin)> {
        self.under(&COINS, &txid).unscoped()
    }
}
