//! The CashTokens prefix that may open an output's script field.

use super::Txid;
use super::reader::Reader;

const PREFIX: u8 = 0xef;
const RESERVED: u8 = 0x80;
const HAS_COMMITMENT: u8 = 0x40;
const HAS_NFT: u8 = 0x20;
const HAS_AMOUNT: u8 = 0x10;
const CAPABILITY: u8 = 0x0f;
const MAX_AMOUNT: u64 = i64::MAX as u64;

/// The CashTokens on one output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// The category's id.
    pub category: Txid,
    /// The number of fungible tokens, which is zero only beside an NFT.
    pub amount: u64,
    /// The non-fungible token.
    pub nft: Option<Nft<'a>>,
}

/// A non-fungible token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nft<'a> {
    /// What its holder may do.
    pub capability: Capability,
    /// Its data, of any length: the consensus limit has changed before.
    pub commitment: &'a [u8],
}

/// What the holder of an NFT may do besides moving it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    /// Nothing.
    None,
    /// Change its commitment.
    Mutable,
    /// Make more of its category.
    Minting,
}

impl<'a> Token<'a> {
    /// Splits a script field into its token and its locking script, or returns
    /// `None` if it does not open with a validly encoded prefix.
    pub fn split(field: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let [PREFIX, rest @ ..] = field else {
            return None;
        };
        let mut reader = Reader::new(rest);
        let category = Txid::from_wire(*reader.array().ok()?);
        let [flags] = *reader.array().ok()?;
        let has = |flag| flags & flag != 0;
        if has(RESERVED) || !has(HAS_NFT | HAS_AMOUNT) {
            return None;
        }

        let mut nft = None;
        if has(HAS_NFT) {
            let capability = match flags & CAPABILITY {
                0 => Capability::None,
                1 => Capability::Mutable,
                2 => Capability::Minting,
                _ => return None,
            };
            let commitment = if has(HAS_COMMITMENT) {
                reader
                    .sized_bytes()
                    .ok()
                    .filter(|bytes| !bytes.is_empty())?
            } else {
                &[]
            };
            nft = Some(Nft {
                capability,
                commitment,
            });
        } else if has(HAS_COMMITMENT | CAPABILITY) {
            return None;
        }

        let amount = if has(HAS_AMOUNT) {
            reader
                .compact_size()
                .ok()
                .filter(|n| (1..=MAX_AMOUNT).contains(n))?
        } else {
            0
        };
        Some((
            Self {
                category,
                amount,
                nft,
            },
            reader.rest(),
        ))
    }
}
