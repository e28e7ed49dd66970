//! The JSON form of transactions and outputs.

use bitcoin::hashes::{Hash, hash160};
use bitcoin::{Script, Transaction, TxIn, TxOut};

use super::json::Json;
use crate::cashaddr::{self, Kind};
use crate::node::ledger::Prevout;
use crate::{NodeConfig, Token, Tx};

/// Where an input shows the output that it spends.
#[derive(Clone, Copy)]
pub enum PrevoutStyle {
    /// `getblock HASH 2`
    FeeOnly,
    /// `getblock HASH 3`
    Nested,
    /// `getrawtransaction TXID 2`
    Inline,
}

/// `spent` has one item per input, or none.
pub fn members(
    config: &NodeConfig,
    tx: &Tx,
    spent: &[Prevout],
    style: PrevoutStyle,
    json: &mut Json,
) {
    let transaction = tx.decode();
    json.key("txid").text(tx.txid());
    json.key("hash").text(tx.txid());
    json.key("version").literal(transaction.version.0);
    json.key("size").literal(tx.bytes().len());
    json.key("locktime")
        .literal(transaction.lock_time.to_consensus_u32());
    json.key("vin").array(
        transaction.input.iter().enumerate(),
        |json, (index, input)| {
            json.object(|json| {
                input_members(input, json);
                if let Some(prevout) = spent.get(index) {
                    prevout_members(config, prevout, style, json);
                }
            });
        },
    );
    json.key("vout").array(
        transaction.output.iter().enumerate(),
        |json, (index, output)| {
            json.object(|json| {
                json.key("n").literal(index);
                output_members(config, output, json);
            });
        },
    );
    if !spent.is_empty() {
        json.key("fee").amount(fee(spent, &transaction));
    }
    json.key("hex").hex(tx.bytes());
}

pub fn fee(spent: &[Prevout], transaction: &Transaction) -> u64 {
    let paid_in: u64 = spent
        .iter()
        .map(|prevout| prevout.output.value.to_sat())
        .sum();
    paid_in.saturating_sub(
        transaction
            .output
            .iter()
            .map(|output| output.value.to_sat())
            .sum(),
    )
}

pub fn output_members(config: &NodeConfig, output: &TxOut, json: &mut Json) {
    coin_members(config, output, json, |json, address| {
        json.key("reqSigs").literal(1);
        json.key("addresses").array([address], Json::text);
    });
}

fn input_members(input: &TxIn, json: &mut Json) {
    if input.previous_output.is_null() {
        json.key("coinbase").hex(input.script_sig.as_bytes());
    } else {
        json.key("txid").text(input.previous_output.txid);
        json.key("vout").literal(input.previous_output.vout);
        json.key("scriptSig")
            .object(|json| json.key("hex").hex(input.script_sig.as_bytes()));
    }
    json.key("sequence").literal(input.sequence.0);
}

fn prevout_members(config: &NodeConfig, prevout: &Prevout, style: PrevoutStyle, json: &mut Json) {
    let coin = |json: &mut Json| {
        coin_members(config, &prevout.output, json, |json, address| {
            json.key("address").text(address);
        });
    };
    match style {
        PrevoutStyle::FeeOnly => {}
        PrevoutStyle::Inline => coin(json),
        PrevoutStyle::Nested => json.key("prevout").object(|json| {
            json.key("generated").literal(prevout.from_coinbase);
            json.key("height")
                .literal(prevout.height.unwrap_or_default());
            coin(json);
        }),
    }
}

/// The real node spells an address in one way for outputs and in another for spent ones.
fn coin_members(
    config: &NodeConfig,
    output: &TxOut,
    json: &mut Json,
    address_members: impl FnOnce(&mut Json, String),
) {
    let (token, script) = Token::split(output.script_pubkey.as_bytes());
    let (script_type, address) = classify(script, config.address_prefix());
    json.key("value").amount(output.value.to_sat());
    json.key("scriptPubKey").object(|json| {
        json.key("hex").hex(script);
        json.key("type").text(script_type);
        if let Some(address) = address {
            address_members(json, address);
        }
    });
    if let Some(token) = token {
        json.key("tokenData")
            .object(|json| token_members(&token, json));
    }
}

fn token_members(token: &Token, json: &mut Json) {
    json.key("category").text(token.category);
    json.key("amount").text(token.amount);
    if let Some((capability, commitment)) = &token.nft {
        json.key("nft").object(|json| {
            json.key("capability")
                .text(["none", "mutable", "minting"][*capability as usize]);
            json.key("commitment").hex(commitment);
        });
    }
}

fn classify(script: &[u8], prefix: &str) -> (&'static str, Option<String>) {
    let address = |kind, hash: &[u8]| Some(cashaddr::encode(prefix, kind, hash));
    match script {
        [0x76, 0xa9, 20, hash @ .., 0x88, 0xac] if hash.len() == 20 => {
            ("pubkeyhash", address(Kind::KeyHash, hash))
        }
        [0xa9, 20, hash @ .., 0x87] if hash.len() == 20 => {
            ("scripthash", address(Kind::ScriptHash20, hash))
        }
        [0xaa, 32, hash @ .., 0x87] if hash.len() == 32 => {
            ("scripthash", address(Kind::ScriptHash32, hash))
        }
        [length @ (33 | 65), key @ .., 0xac] if key.len() == usize::from(*length) => (
            "pubkey",
            address(Kind::KeyHash, hash160::Hash::hash(key).as_byte_array()),
        ),
        [0x6a, data @ ..] if Script::from_bytes(data).is_push_only() => ("nulldata", None),
        _ if Script::from_bytes(script).is_multisig() => ("multisig", None),
        _ => ("nonstandard", None),
    }
}
