//! The lists in MIP-9's token sales.

use alloc::vec::Vec;

use super::field::{Byte, Format, Value, Vout, WireTxid, fixed};
use super::{FieldKind, Reason};
use crate::chain::script::{push, push_number};
use crate::chain::signature::{is_public_key, is_signature};
use crate::{KeyHash, Pushes, Txid};

/// One input or output of the transaction that a sale or offer proposes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum SaleItem {
    /// Spends output `vout` of `txid`.
    Input { txid: Txid, vout: u16 },
    /// Pays `amount` of `asset` to `payee`.
    Output {
        asset: Asset,
        payee: Payee,
        amount: u64,
    },
}

/// What a [`SaleItem`] pays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asset {
    /// SLP tokens, in base units.
    Tokens,
    /// Satoshis.
    Satoshis,
}

/// Whom a [`SaleItem`] pays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payee {
    /// Whoever signed the sale or offer.
    Signer,
    /// A P2PKH address.
    Key(KeyHash),
    /// A P2SH20 address.
    Script([u8; 20]),
}

impl SaleItem {
    /// The number, 1 to 7, that opens the item on the wire.
    pub fn item_type(&self) -> u8 {
        let Self::Output { asset, payee, .. } = self else {
            return 1;
        };
        let tokens = match payee {
            Payee::Signer => 2,
            Payee::Key(_) => 4,
            Payee::Script(_) => 6,
        };
        tokens + u8::from(*asset == Asset::Satoshis)
    }

    fn read(pushes: &mut Pushes<'_>) -> Result<Self, Reason> {
        let item_type = Byte::read(pushes, "type")?;
        let payee = match item_type {
            1 => {
                let txid = WireTxid::read(pushes, "txid")?;
                return Ok(Self::Input {
                    txid,
                    vout: Vout::read(pushes, "vout")?,
                });
            }
            2 | 3 => Payee::Signer,
            4 | 5 => Payee::Key(KeyHash(fixed(pushes, "address")?)),
            6 | 7 => Payee::Script(fixed(pushes, "address")?),
            found => return Err(Reason::ItemType { found }),
        };
        let asset = if item_type % 2 == 0 {
            Asset::Tokens
        } else {
            Asset::Satoshis
        };
        let amount = u64::from_be_bytes(fixed(pushes, "amount")?);
        Ok(Self::Output {
            asset,
            payee,
            amount,
        })
    }

    fn write(&self, script: &mut Vec<u8>) {
        push_number(script, self.item_type());
        match self {
            Self::Input { txid, vout } => {
                WireTxid::write(txid, script);
                Vout::write(vout, script);
            }
            Self::Output { payee, amount, .. } => {
                if let Payee::Key(KeyHash(hash)) | Payee::Script(hash) = payee {
                    push(script, hash);
                }
                push(script, &amount.to_be_bytes());
            }
        }
    }
}

/// All remaining pushes, as at least one item.
pub(super) struct Items;

impl<'a> Format<'a> for Items {
    type Type = Vec<SaleItem>;
    const KIND: FieldKind = FieldKind::Items;
    const MOST: usize = usize::MAX;

    fn read(pushes: &mut Pushes<'a>, _: &'static str) -> Result<Self::Type, Reason> {
        let mut items = Vec::new();
        while pushes.len() > 0 {
            items.push(SaleItem::read(pushes)?);
        }
        Ok(items)
    }

    fn write(items: &Self::Type, script: &mut Vec<u8>) {
        for item in items {
            item.write(script);
        }
    }

    fn show<'s>(items: &'s Self::Type) -> Value<'s>
    where
        'a: 's,
    {
        Value::Items(items)
    }

    fn take(value: Value<'a>) -> Option<Self::Type> {
        match value {
            Value::Items(items) => Some(items.to_vec()),
            _ => None,
        }
    }
}

/// A signature for one input of a sale or offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SaleSignature<'a> {
    /// The signature with its type byte.
    pub signature: &'a [u8],
    /// The public key, which real clients may leave out.
    pub pubkey: Option<&'a [u8]>,
}

/// All remaining pushes, as at least one signature. Only its shape tells a key
/// from the next signature.
pub(super) struct Signatures;

impl<'a> Format<'a> for Signatures {
    type Type = Vec<SaleSignature<'a>>;
    const KIND: FieldKind = FieldKind::Signatures;
    const MOST: usize = usize::MAX;

    fn read(pushes: &mut Pushes<'a>, _: &'static str) -> Result<Self::Type, Reason> {
        let mut pushes = pushes.peekable();
        let mut signatures = Vec::new();
        while let Some(signature) = pushes.next() {
            if !is_signature(signature) {
                return Err(Reason::NotASignature {
                    found: signature.len(),
                });
            }
            let pubkey = pushes.next_if(|data| is_public_key(data));
            signatures.push(SaleSignature { signature, pubkey });
        }
        Ok(signatures)
    }

    fn write(signatures: &Self::Type, script: &mut Vec<u8>) {
        for SaleSignature { signature, pubkey } in signatures {
            push(script, signature);
            if let Some(pubkey) = pubkey {
                push(script, pubkey);
            }
        }
    }

    fn show<'s>(signatures: &'s Self::Type) -> Value<'s>
    where
        'a: 's,
    {
        Value::Signatures(signatures)
    }

    fn take(value: Value<'a>) -> Option<Self::Type> {
        match value {
            Value::Signatures(signatures) => Some(signatures.to_vec()),
            _ => None,
        }
    }
}
