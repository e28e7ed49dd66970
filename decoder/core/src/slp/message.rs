//! The three messages. Parsing is strict, since a flaw anywhere voids the whole.

use alloc::vec::Vec;

use super::{PREFIXES, SlpError};
use crate::chain::script::split_push;
use crate::{Text, Txid};

const LAST_PUSH_OPCODE: u8 = 0x4e;
const MOST_AMOUNTS: usize = 19;
const MOST_DECIMALS: u8 = 9;

/// What the script of a transaction's output 0 says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    /// Tokens of different types never mix.
    pub token_type: TokenType,
    /// What it does.
    pub kind: Kind<'a>,
}

/// The token types whose rules are known. `as u8` gives the number on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "borsh",
    derive(borsh::BorshSerialize, borsh::BorshDeserialize),
    borsh(use_discriminant = true)
)]
pub enum TokenType {
    /// Type 1.
    Fungible = 0x01,
    /// A child in NFT1.
    Nft = 0x41,
    /// A group in NFT1, whose tokens are burned to make children.
    Group = 0x81,
}

/// Amounts are in base units.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Kind<'a> {
    /// Makes a token, whose id is the txid.
    Genesis(Genesis<'a>),
    /// Puts a new `amount` of `token` on output 1, and passes the baton on to `baton_vout`.
    Mint {
        token: Txid,
        baton_vout: Option<u8>,
        amount: u64,
    },
    /// Puts `amounts` of `token` on the outputs from 1 on.
    Send { token: Txid, amounts: Vec<u64> },
}

/// A new token. Anyone can reuse any of its texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Genesis<'a> {
    /// Its symbol.
    pub ticker: Text<'a>,
    /// Its name.
    pub name: Text<'a>,
    /// It may have any scheme, or be no URL at all.
    pub document_url: Text<'a>,
    /// A hash of that document.
    pub document_hash: Option<[u8; 32]>,
    /// One token is 10 to this power in base units.
    pub decimals: u8,
    /// The output that may mint more.
    pub baton_vout: Option<u8>,
    /// What output 1 gets.
    pub amount: u64,
}

impl<'a> Message<'a> {
    /// `script` is a locking script, without any CashTokens prefix.
    pub fn parse(script: &'a [u8]) -> Result<Self, SlpError> {
        let rest = PREFIXES.iter().find_map(|&it| script.strip_prefix(it));
        let mut fields = Fields(rest.ok_or(SlpError::NotSlp)?);
        let token_type = fields.token_type()?;
        let kind = match fields.bytes("kind")? {
            b"GENESIS" => Kind::Genesis(fields.genesis()?),
            b"MINT" => Kind::Mint {
                token: fields.token()?,
                baton_vout: fields.baton_vout()?,
                amount: fields.amount("amount")?,
            },
            b"SEND" => Kind::Send {
                token: fields.token()?,
                amounts: fields.amounts()?,
            },
            _ => return Err(SlpError::WrongValue("kind")),
        };
        if !fields.0.is_empty() {
            return Err(fields.bytes("").err().unwrap_or(SlpError::ExtraField));
        }
        let suits_an_nft = matches!(
            kind,
            Kind::Send { .. }
                | Kind::Genesis(Genesis {
                    decimals: 0,
                    baton_vout: None,
                    amount: 1,
                    ..
                })
        );
        if token_type == TokenType::Nft && !suits_an_nft {
            return Err(SlpError::BadNft);
        }
        Ok(Self { token_type, kind })
    }

    /// The token's id, given the id of the message's own transaction.
    pub fn token(&self, txid: Txid) -> Txid {
        match self.kind {
            Kind::Genesis(_) => txid,
            Kind::Mint { token, .. } | Kind::Send { token, .. } => token,
        }
    }
}

impl Kind<'_> {
    /// As on the wire.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Genesis(_) => "GENESIS",
            Self::Mint { .. } => "MINT",
            Self::Send { .. } => "SEND",
        }
    }
}

/// The pushes that are left.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn bytes(&mut self, name: &'static str) -> Result<&'a [u8], SlpError> {
        let opcode = *self.0.first().ok_or(SlpError::MissingField(name))?;
        if !(1..=LAST_PUSH_OPCODE).contains(&opcode) {
            return Err(SlpError::ForbiddenOpcode(opcode));
        }
        let data;
        (data, self.0) = split_push(self.0).map_err(|_| SlpError::Truncated)?;
        Ok(data)
    }

    /// `None` for an empty push.
    fn optional<const N: usize>(
        &mut self,
        name: &'static str,
    ) -> Result<Option<[u8; N]>, SlpError> {
        let bytes = Some(self.bytes(name)?).filter(|it| !it.is_empty());
        bytes
            .map(|it| it.try_into().map_err(|_| SlpError::WrongSize(name)))
            .transpose()
    }

    fn fixed<const N: usize>(&mut self, name: &'static str) -> Result<[u8; N], SlpError> {
        self.optional(name)?.ok_or(SlpError::WrongSize(name))
    }

    fn token_type(&mut self) -> Result<TokenType, SlpError> {
        let number = match *self.bytes("tokenType")? {
            [low] => low.into(),
            [high, low] => u16::from_be_bytes([high, low]),
            _ => return Err(SlpError::WrongSize("tokenType")),
        };
        let mut known = [TokenType::Fungible, TokenType::Nft, TokenType::Group].into_iter();
        known
            .find(|&it| it as u16 == number)
            .ok_or(SlpError::UnknownTokenType(number))
    }

    fn genesis(&mut self) -> Result<Genesis<'a>, SlpError> {
        Ok(Genesis {
            ticker: Text(self.bytes("ticker")?),
            name: Text(self.bytes("name")?),
            document_url: Text(self.bytes("documentUrl")?),
            document_hash: self.optional("documentHash")?,
            decimals: match self.fixed("decimals")? {
                [decimals @ ..=MOST_DECIMALS] => decimals,
                _ => return Err(SlpError::WrongValue("decimals")),
            },
            baton_vout: self.baton_vout()?,
            amount: self.amount("amount")?,
        })
    }

    fn token(&mut self) -> Result<Txid, SlpError> {
        self.fixed("tokenId").map(Txid::from_display)
    }

    fn baton_vout(&mut self) -> Result<Option<u8>, SlpError> {
        match self.optional("batonVout")? {
            Some([0 | 1]) => Err(SlpError::WrongValue("batonVout")),
            vout => Ok(vout.map(|[vout]| vout)),
        }
    }

    fn amount(&mut self, name: &'static str) -> Result<u64, SlpError> {
        self.fixed(name).map(u64::from_be_bytes)
    }

    fn amounts(&mut self) -> Result<Vec<u64>, SlpError> {
        let mut amounts = Vec::new();
        while amounts.is_empty() || !self.0.is_empty() && amounts.len() < MOST_AMOUNTS {
            amounts.push(self.amount("amounts")?);
        }
        Ok(amounts)
    }
}
