//! The CashTokens prefix of an output's script field.

use bitcoin::consensus::{Decodable, serialize};
use bitcoin::{Txid, VarInt};

const PREFIX: u8 = 0xef;
const HAS_COMMITMENT: u8 = 0x40;
const HAS_NFT: u8 = 0x20;
const HAS_AMOUNT: u8 = 0x10;
const CAPABILITY: u8 = 0x0f;

/// The tokens that an output carries.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub category: Txid,
    /// Fungible tokens; may be 0 beside an NFT.
    pub amount: u64,
    /// An NFT's capability (0 to 2) and commitment.
    pub nft: Option<(u8, Vec<u8>)>,
}

impl Token {
    /// The bytes that go before the locking script.
    pub fn prefix(&self) -> Vec<u8> {
        let mut flags = 0;
        let mut fields = Vec::new();
        if let Some((capability, commitment)) = &self.nft {
            flags |= HAS_NFT | capability;
            if !commitment.is_empty() {
                flags |= HAS_COMMITMENT;
                fields.extend(serialize(commitment));
            }
        }
        if self.amount > 0 {
            flags |= HAS_AMOUNT;
            fields.extend(serialize(&VarInt(self.amount)));
        }
        [serialize(&(PREFIX, self.category, flags)), fields].concat()
    }

    /// Splits a script field into tokens and locking script. A bad prefix stays in the script.
    pub fn split(field: &[u8]) -> (Option<Self>, &[u8]) {
        let mut rest = field;
        Self::read(&mut rest).map_or((None, field), |token| (Some(token), rest))
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        *bytes = bytes.strip_prefix(&[PREFIX])?;
        let (category, flags) = <(Txid, u8)>::consensus_decode(bytes).ok()?;
        let has = |flag: u8| flags & flag != 0;
        let commitment = if has(HAS_COMMITMENT) {
            Vec::consensus_decode(bytes).ok()?
        } else {
            Vec::new()
        };
        let amount = if has(HAS_AMOUNT) {
            VarInt::consensus_decode(bytes).ok()?.0
        } else {
            0
        };
        let nft = has(HAS_NFT).then_some((flags & CAPABILITY, commitment));
        let token = Self {
            category,
            amount,
            nft,
        };
        let holds_something = amount > 0 || token.nft.is_some();
        (holds_something && flags & CAPABILITY <= 2).then_some(token)
    }
}
