//! One entry of `actions`.

use alloc::string::{String, ToString};

use serde::Serialize;
use serde::ser::{SerializeStruct, Serializer};

use super::{Seq, scalar::Hex};
use crate::memo::field::{Field, Value};
use crate::{Action, Address, KeyHash, Network, Payee, SaleItem, Transaction, Txid};

/// Serializes as `{vout, code, action}` and the action's fields, and can be
/// flattened. A text that is not UTF-8 has its bytes beside it, as in `textHex`.
#[derive(Clone, Debug)]
pub struct DecodedAction<'a> {
    vout: u32,
    action: Action<'a>,
    network: Network,
    /// Whom a `send` pays, which only the other outputs tell.
    recipient: Option<Address>,
}

impl<'a> DecodedAction<'a> {
    /// Describes the action in output `vout` of `transaction`.
    pub fn new(
        transaction: &Transaction<'_>,
        vout: u32,
        action: &Action<'a>,
        network: Network,
    ) -> Self {
        Self::resolving(vout, action.clone(), network, |hash| {
            transaction.recipient(hash, network).0
        })
    }

    /// As [`Self::new`], where the caller knows whom a `send` to a hash pays.
    pub fn resolving(
        vout: u32,
        action: Action<'a>,
        network: Network,
        resolve: impl FnOnce(KeyHash) -> Address,
    ) -> Self {
        let recipient = match action {
            Action::Send { address, .. } => Some(resolve(address)),
            _ => None,
        };
        Self {
            vout,
            action,
            network,
            recipient,
        }
    }

    fn write_field<S: SerializeStruct>(
        &self,
        object: &mut S,
        field: &Field,
    ) -> Result<(), S::Error> {
        let name = field.name;
        match field.value {
            Value::Text(text) => match text.as_str() {
                Some(text) => object.serialize_field(name, text),
                None => {
                    object.serialize_field(name, &text)?;
                    object.serialize_field(field.hex_name, &Hex(text.0))
                }
            },
            Value::Txid(txid) => object.serialize_field(name, &txid),
            Value::Account(hash) => {
                object.serialize_field(name, &self.recipient.unwrap_or(hash.address(self.network)))
            }
            Value::Number(number) => object.serialize_field(name, &number),
            Value::Items(items) => {
                let items = items.iter().map(|item| Item::new(item, self.network));
                object.serialize_field(name, &Seq(items))
            }
            Value::Signatures(signatures) => {
                let signatures = signatures.iter().map(|entry| Signature {
                    signature: Hex(entry.signature),
                    pubkey: entry.pubkey.map(Hex),
                });
                object.serialize_field(name, &Seq(signatures))
            }
        }
    }
}

impl Serialize for DecodedAction<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut len = 3;
        self.action.each_field(&mut |field| match field.value {
            Value::Text(text) if text.as_str().is_none() => len += 2,
            _ => len += 1,
        });
        let mut object = serializer.serialize_struct("DecodedAction", len)?;
        object.serialize_field("vout", &self.vout)?;
        object.serialize_field("code", &self.action.code())?;
        object.serialize_field("action", self.action.name())?;
        let mut written = Ok(());
        self.action.each_field(&mut |field| {
            if written.is_ok() {
                written = self.write_field(&mut object, &field);
            }
        });
        written?;
        object.end()
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Item {
    Input {
        r#type: u8,
        txid: Txid,
        vout: u16,
    },
    Output {
        r#type: u8,
        #[serde(skip_serializing_if = "Option::is_none")]
        address: Option<Address>,
        /// In decimal, because a JavaScript number holds only 53 bits.
        amount: String,
    },
}

impl Item {
    fn new(item: &SaleItem, network: Network) -> Self {
        let r#type = item.item_type();
        match *item {
            SaleItem::Input { txid, vout } => Self::Input { r#type, txid, vout },
            SaleItem::Output { payee, amount, .. } => {
                let address = match payee {
                    Payee::Signer => None,
                    Payee::Key(hash) => Some(hash.address(network)),
                    Payee::Script(hash) => Some(Address::from_script_hash(hash, network)),
                };
                Self::Output {
                    r#type,
                    address,
                    amount: amount.to_string(),
                }
            }
        }
    }
}

#[derive(Serialize)]
struct Signature<'a> {
    signature: Hex<'a>,
    pubkey: Option<Hex<'a>>,
}
