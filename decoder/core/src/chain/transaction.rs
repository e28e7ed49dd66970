//! Transactions, checked once and then read in place.

use super::reader::{ParseError, Reader};
use super::{Token, Txid, sha256d};

/// A well-formed transaction. Its scripts and amounts are not validated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transaction<'a> {
    bytes: &'a [u8],
    inputs: &'a [u8],
    pub(super) outputs: &'a [u8],
}

impl<'a> Transaction<'a> {
    /// Parses exactly one transaction, without allocating or hashing.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ParseError> {
        let mut reader = Reader::new(bytes);
        let transaction = Self::read(&mut reader)?;
        reader.finish()?;
        Ok(transaction)
    }

    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self, ParseError> {
        let start = *reader;
        let _version = reader.u32()?;
        let inputs = reader.list(Input::read)?;
        let outputs = reader.list(Output::read_raw)?;
        let _lock_time = reader.u32()?;
        Ok(Self {
            bytes: reader.since(start),
            inputs,
            outputs,
        })
    }

    /// The whole transaction as it was parsed.
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The transaction's id, hashed anew on each call.
    pub fn txid(&self) -> Txid {
        Txid::from_wire(sha256d(self.bytes))
    }

    /// The inputs, in order.
    pub fn inputs(&self) -> impl Iterator<Item = Input<'a>> + Clone + use<'a> {
        Reader::new(self.inputs).items(Input::read)
    }

    /// The outputs, in order.
    pub fn outputs(&self) -> impl Iterator<Item = Output<'a>> + Clone + use<'a> {
        Reader::new(self.outputs)
            .items(Output::read_raw)
            .map(|(satoshis, field)| Output::new(satoshis, field))
    }

    /// The outputs, each with its bytes.
    #[cfg(feature = "verify")]
    pub(crate) fn encoded_outputs(&self) -> impl Iterator<Item = (Output<'a>, &'a [u8])> + use<'a> {
        Reader::new(self.outputs).items(|reader| {
            let start = *reader;
            let (satoshis, field) = Output::read_raw(reader)?;
            Ok((Output::new(satoshis, field), reader.since(start)))
        })
    }
}

/// One input of a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input<'a> {
    txid: &'a [u8; 32],
    /// The index of the output spent.
    pub vout: u32,
    /// The unlocking script.
    pub script: &'a [u8],
    /// The sequence number.
    pub sequence: u32,
}

impl<'a> Input<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ParseError> {
        Ok(Self {
            txid: reader.array()?,
            vout: reader.u32()?,
            script: reader.sized_bytes()?,
            sequence: reader.u32()?,
        })
    }

    /// The transaction whose output is spent.
    pub fn txid(&self) -> Txid {
        Txid::from_wire(*self.txid)
    }

    /// Whether this spends nothing, in which case its script is never run.
    pub fn is_coinbase(&self) -> bool {
        self.vout == u32::MAX && *self.txid == [0; 32]
    }
}

/// One output of a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output<'a> {
    /// The amount.
    pub satoshis: u64,
    /// The locking script, without the token prefix.
    pub script: &'a [u8],
    /// The CashTokens that the output carries.
    pub token: Option<Token<'a>>,
}

impl<'a> Output<'a> {
    /// Splits a script field as it is on the wire. A token prefix that does not
    /// parse, as older blocks may hold, stays part of the script.
    pub fn new(satoshis: u64, field: &'a [u8]) -> Self {
        let (token, script) = match Token::split(field) {
            Some((token, script)) => (Some(token), script),
            None => (None, field),
        };
        Self {
            satoshis,
            script,
            token,
        }
    }

    fn read_raw(reader: &mut Reader<'a>) -> Result<(u64, &'a [u8]), ParseError> {
        Ok((reader.u64()?, reader.sized_bytes()?))
    }
}
