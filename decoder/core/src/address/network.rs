//! The networks that addresses tell apart.

use core::{fmt, str::FromStr};

/// A Bitcoin Cash network, as far as an address can tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Network {
    /// The main network.
    #[default]
    Mainnet,
    /// Testnet3, testnet4, scalenet and chipnet, which share a prefix.
    Testnet,
    /// A private test chain.
    Regtest,
}

/// A string names no network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown network: expected mainnet, testnet or regtest")]
#[non_exhaustive]
pub struct ParseNetworkError;

impl Network {
    /// Every network.
    pub const ALL: [Self; 3] = [Self::Mainnet, Self::Testnet, Self::Regtest];

    /// The CashAddr prefix, without its colon.
    pub const fn prefix(self) -> &'static str {
        match self {
            Self::Mainnet => "bitcoincash",
            Self::Testnet => "bchtest",
            Self::Regtest => "bchreg",
        }
    }

    /// The prefix by which a wallet shows that it keeps SLP tokens safe.
    pub const fn token_prefix(self) -> &'static str {
        match self {
            Self::Mainnet => "simpleledger",
            Self::Testnet => "slptest",
            Self::Regtest => "slpreg",
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mainnet => "mainnet",
            Self::Testnet => "testnet",
            Self::Regtest => "regtest",
        })
    }
}

/// Takes the printed names, and those that a node gives as its `chain`.
impl FromStr for Network {
    type Err = ParseNetworkError;

    fn from_str(name: &str) -> Result<Self, ParseNetworkError> {
        match name {
            "mainnet" | "main" => Ok(Self::Mainnet),
            "testnet" | "test" | "testnet3" | "testnet4" | "test4" | "scalenet" | "scale"
            | "chipnet" | "chip" => Ok(Self::Testnet),
            "regtest" => Ok(Self::Regtest),
            _ => Err(ParseNetworkError),
        }
    }
}
