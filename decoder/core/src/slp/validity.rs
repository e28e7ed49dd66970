//! Whether a message's inputs allow it, and what its outputs then hold.

use core::slice;

use super::{Genesis, Kind, Message, TokenType};
use crate::Txid;

/// What one output of a valid transaction carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "borsh",
    derive(borsh::BorshSerialize, borsh::BorshDeserialize)
)]
pub struct Holding {
    /// The txid of the token's genesis.
    pub token: Txid,
    /// Its type.
    pub token_type: TokenType,
    /// How much of it.
    pub quantity: Quantity,
}

/// An output has tokens or the baton, and never both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "borsh",
    derive(borsh::BorshSerialize, borsh::BorshDeserialize)
)]
pub enum Quantity {
    /// In base units, and above 0.
    Amount(u64),
    /// The right to mint.
    Baton,
}

/// Why a well-formed message is invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(
    feature = "borsh",
    derive(borsh::BorshSerialize, borsh::BorshDeserialize)
)]
#[non_exhaustive]
pub enum Fault {
    /// Of a send.
    #[error("it sends more of the token than its inputs hold")]
    InsufficientInputs,
    /// Of a mint.
    #[error("it mints without spending the token's baton")]
    NoBaton,
    /// Of an NFT's genesis.
    #[error("it makes an NFT, and its first input holds no token of a group")]
    NoGroupToken,
}

impl Quantity {
    /// 0 for the baton.
    pub fn amount(self) -> u64 {
        match self {
            Self::Amount(amount) => amount,
            Self::Baton => 0,
        }
    }
}

impl Fault {
    /// A stable name for programs.
    pub fn name(self) -> &'static str {
        match self {
            Self::InsufficientInputs => "insufficientInputs",
            Self::NoBaton => "noBaton",
            Self::NoGroupToken => "noGroupToken",
        }
    }
}

impl Message<'_> {
    /// `inputs` has what each input of the transaction spends, in order.
    pub fn validate(&self, inputs: &[Option<Holding>]) -> Result<(), Fault> {
        let spent = |token| {
            let inputs = inputs.iter().flatten();
            let ours =
                inputs.filter(move |it| (it.token, it.token_type) == (token, self.token_type));
            ours.map(|it| it.quantity)
        };
        let (is_valid, fault) = match self.kind {
            Kind::Genesis(_) => {
                let first = inputs.first().copied().flatten();
                let has_group = first.is_some_and(|it| {
                    it.token_type == TokenType::Group && it.quantity.amount() > 0
                });
                (
                    has_group || self.token_type != TokenType::Nft,
                    Fault::NoGroupToken,
                )
            }
            Kind::Mint { token, .. } => {
                (spent(token).any(|it| it == Quantity::Baton), Fault::NoBaton)
            }
            Kind::Send { token, .. } => {
                let held: u128 = spent(token).map(|it| u128::from(it.amount())).sum();
                (self.total() <= held, Fault::InsufficientInputs)
            }
        };
        is_valid.then_some(()).ok_or(fault)
    }

    /// What it gives to each output if it is valid. What goes to one that does not exist is burned.
    pub fn outputs(&self) -> impl Iterator<Item = (u32, Quantity)> {
        let (amounts, baton_vout) = match &self.kind {
            Kind::Genesis(Genesis {
                amount, baton_vout, ..
            })
            | Kind::Mint {
                amount, baton_vout, ..
            } => (slice::from_ref(amount), *baton_vout),
            Kind::Send { amounts, .. } => (&amounts[..], None),
        };
        let amounts = (1..).zip(amounts).filter(|&(_, &amount)| amount > 0);
        (amounts.map(|(vout, &amount)| (vout, Quantity::Amount(amount))))
            .chain(baton_vout.map(|vout| (vout.into(), Quantity::Baton)))
    }

    /// The sum of its amounts.
    pub fn total(&self) -> u128 {
        self.outputs().map(|(_, it)| u128::from(it.amount())).sum()
    }
}
