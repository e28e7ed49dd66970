//! Objects to scripts.

use memo_decoder::{
    Action, Address, Asset, FieldKind, FieldLayout, FieldValue, KeyHash, Layout, Network, Payee,
    SaleItem, SaleSignature, Text,
};
use wasm_bindgen::prelude::*;

use crate::Failure;
use crate::fields::Fields;

/// A field's value, with the bytes that an [`Action`] borrows.
enum Owned {
    Plain(FieldValue<'static>),
    Text(Vec<u8>),
    Items(Vec<SaleItem>),
    Signatures(Vec<(Vec<u8>, Option<Vec<u8>>)>),
}

#[wasm_bindgen(js_name = encodeAction)]
pub fn encode_action(action: JsValue, network: Option<String>) -> Result<Vec<u8>, Failure> {
    let network = crate::network(network)?;
    let fields = Fields::new(action);
    let layout = layout_of(&fields)?;
    refuse_strangers(&fields, layout)?;

    let mut owned = Vec::new();
    for field in layout.fields {
        owned.push(read(&fields, layout, field, network)?);
    }
    // A list is always the last field.
    let signatures: Vec<_> = match owned.last() {
        Some(Owned::Signatures(entries)) => (entries.iter())
            .map(|(signature, pubkey)| SaleSignature {
                signature,
                pubkey: pubkey.as_deref(),
            })
            .collect(),
        _ => Vec::new(),
    };
    let values = owned.iter().map(|value| match value {
        Owned::Plain(value) => *value,
        Owned::Text(bytes) => FieldValue::Text(Text(bytes)),
        Owned::Items(items) => FieldValue::Items(items),
        Owned::Signatures(_) => FieldValue::Signatures(&signatures),
    });
    let action = Action::from_fields(layout.code, &values.collect::<Vec<_>>()).unwrap_throw();
    Ok(action.encode()?)
}

/// Reads the texts alone, so that it serves a form that is half filled in.
#[wasm_bindgen(js_name = textBytesLeft)]
pub fn text_bytes_left(action: JsValue) -> Result<Option<i32>, Failure> {
    let fields = Fields::new(action);
    let layout = layout_of(&fields)?;
    let mut used = 0;
    for field in layout.fields.iter().filter(|field| field.kind.is_text()) {
        used += fields.text(field.name)?.map_or(0, |text| text.len()) as i32;
    }
    Ok(layout.text_limit.map(|limit| limit as i32 - used))
}

fn layout_of(fields: &Fields) -> Result<&'static Layout, Failure> {
    let name = fields.string("action")?;
    let found = Action::LAYOUTS.iter().find(|layout| layout.name == name);
    found.ok_or_else(|| {
        let message = format_args!("`{name}` is not an action; actionLayouts() lists them");
        Failure::new("unknownAction", &message).at("action")
    })
}

/// A misspelt optional field would otherwise be dropped from what is published for ever.
fn refuse_strangers(fields: &Fields, layout: &Layout) -> Result<(), Failure> {
    let is_known = |name: &str| {
        let is_named = |field: &FieldLayout| match name.strip_prefix(field.name) {
            Some("Hex") => field.kind.is_text(),
            rest => rest == Some(""),
        };
        matches!(name, "action" | "code" | "vout") || layout.fields.iter().any(is_named)
    };
    match fields.names().find(|name| !is_known(name)) {
        Some(name) => {
            Err(fields.invalid(&name, &format_args!("{} has no such field", layout.name)))
        }
        None => Ok(()),
    }
}

fn read(
    fields: &Fields,
    layout: &Layout,
    &FieldLayout { name, kind }: &FieldLayout,
    network: Network,
) -> Result<Owned, Failure> {
    let number = |most| fields.number(name, 0, most).map(FieldValue::Number);
    Ok(match kind {
        FieldKind::NonEmptyText | FieldKind::Text | FieldKind::OptionalText => {
            // An empty name or alias clears one, which must be meant.
            let is_comment = kind == FieldKind::OptionalText || layout.name == "send";
            let text = fields.text(name)?.or(is_comment.then(Vec::new));
            Owned::Text(text.ok_or_else(|| fields.missing(name))?)
        }
        FieldKind::WireTxid | FieldKind::DisplayTxid => {
            Owned::Plain(FieldValue::Txid(fields.txid(name)?))
        }
        FieldKind::Address => {
            let address = fields.address(name, network)?;
            // Only a payment can be to a script.
            let hash = match layout.name {
                "send" => hash160(fields, name, address).map(KeyHash)?,
                _ => key_hash(fields, name, address)?,
            };
            Owned::Plain(FieldValue::Account(hash))
        }
        FieldKind::Byte => Owned::Plain(number(u8::MAX.into())?),
        FieldKind::Vout => Owned::Plain(number(u16::MAX)?),
        FieldKind::Items => Owned::Items(fields.list(name, |item| sale_item(item, network))?),
        FieldKind::Signatures => Owned::Signatures(fields.list(name, |entry| {
            let signature = entry.hex("signature")?;
            let missing = || entry.missing("signature");
            Ok((signature.ok_or_else(missing)?, entry.hex("pubkey")?))
        })?),
    })
}

fn sale_item(item: &Fields, network: Network) -> Result<SaleItem, Failure> {
    let item_type = item.number("type", 1, 7)?;
    let payee = match item_type {
        1 => {
            return Ok(SaleItem::Input {
                txid: item.txid("txid")?,
                vout: item.number("vout", 0, u16::MAX)?,
            });
        }
        2 | 3 => Payee::Signer,
        4 | 5 => Payee::Key(key_hash(
            item,
            "address",
            item.address("address", network)?,
        )?),
        _ => match item.address("address", network)? {
            address if address.key_hash().is_some() => {
                return Err(wrong_address(item, "address", "P2SH"));
            }
            address => Payee::Script(hash160(item, "address", address)?),
        },
    };
    let amount = item.string("amount")?.parse();
    Ok(SaleItem::Output {
        asset: match item_type % 2 {
            0 => Asset::Tokens,
            _ => Asset::Satoshis,
        },
        payee,
        amount: amount.map_err(|_| item.invalid("amount", &"expected a decimal below 2^64"))?,
    })
}

fn key_hash(fields: &Fields, name: &str, address: Address) -> Result<KeyHash, Failure> {
    (address.key_hash()).ok_or_else(|| wrong_address(fields, name, "P2PKH"))
}

fn hash160(fields: &Fields, name: &str, address: Address) -> Result<[u8; 20], Failure> {
    (address.hash().try_into()).map_err(|_| wrong_address(fields, name, "20-byte"))
}

fn wrong_address(fields: &Fields, name: &str, expected: &str) -> Failure {
    let message = format_args!("expected a {expected} address");
    fields.blame(name, Failure::new("invalidAddress", &message))
}
