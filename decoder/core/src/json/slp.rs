//! An SLP message. Amounts are decimal strings, since JavaScript's numbers cannot hold them all.

use alloc::string::ToString;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::Seq;
use super::scalar::Hex;
use crate::slp::{Kind, Message};

impl Serialize for Message<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = match self.kind {
            Kind::Genesis(_) => 9,
            Kind::Mint { .. } => 5,
            Kind::Send { .. } => 4,
        };
        let mut object = serializer.serialize_struct("Message", fields)?;
        object.serialize_field("tokenType", &(self.token_type as u8))?;
        object.serialize_field("kind", self.kind.name())?;
        match &self.kind {
            Kind::Genesis(it) => {
                object.serialize_field("ticker", &it.ticker)?;
                object.serialize_field("name", &it.name)?;
                object.serialize_field("documentUrl", &it.document_url)?;
                object.serialize_field(
                    "documentHash",
                    &it.document_hash.as_ref().map(|it| Hex(it)),
                )?;
                object.serialize_field("decimals", &it.decimals)?;
                object.serialize_field("batonVout", &it.baton_vout)?;
                object.serialize_field("amount", &it.amount.to_string())?;
            }
            Kind::Mint {
                token,
                baton_vout,
                amount,
            } => {
                object.serialize_field("tokenId", token)?;
                object.serialize_field("batonVout", baton_vout)?;
                object.serialize_field("amount", &amount.to_string())?;
            }
            Kind::Send { token, amounts } => {
                object.serialize_field("tokenId", token)?;
                object.serialize_field("amounts", &Seq(amounts.iter().map(ToString::to_string)))?;
            }
        }
        object.end()
    }
}
