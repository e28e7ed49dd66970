//! A row for each action. It holds nothing that a later block could change: the views work that out.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::ops::Not;

use memo_decoder::{Action, Address, DecodedAction, KeyHash, Txid};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::contract::{ActionRow, Context, Event, Network, Transaction};
use crate::index::admission::{Admitted, admit};
use crate::index::likes::Tipping;
use crate::index::targets::TargetId;

const OP_RETURN: u8 = 0x6a;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    #[serde(flatten)]
    action: DecodedAction<'a>,
    verified: bool,
    /// Of the action that its txid names. A reference in either byte order has it as `reference_key`.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<Txid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reference_key: Option<Txid>,
    /// What a send pays.
    #[serde(skip_serializing_if = "Option::is_none")]
    satoshis: Option<u64>,
    /// What a like pays to whom. The payment to its post's author is its tip.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    payments: BTreeMap<String, u64>,
    /// Whether other likes of the transaction have the same payments.
    #[serde(skip_serializing_if = "Not::not")]
    shares_payments: bool,
}

/// `announce` is asked only about a transaction that may have other actions than Memo's.
pub fn rows(
    network: Network,
    transaction: &Transaction,
    announce: impl FnOnce(&Context) -> Vec<Event>,
) -> Vec<ActionRow> {
    let mut rows = of_memo(network.into(), transaction);
    let outputs = memo_decoder::Transaction::parse(&transaction.raw)
        .into_iter()
        .flat_map(|it| it.outputs());
    let data_outputs = outputs.filter(|it| it.script.first() == Some(&OP_RETURN));
    if rows.is_empty() || data_outputs.count() > rows.len() {
        let context = Context {
            network,
            start_height: 0,
            tip: None,
            final_height: None,
            node_height: None,
            settings: Vec::new(),
        };
        rows.extend(announce(&context).into_iter().filter_map(of_event));
        // The sort is stable, so Memo's own row is the one that stays.
        rows.sort_by_key(|it| it.output);
        rows.dedup_by_key(|it| it.output);
    }
    rows
}

fn of_memo(network: memo_decoder::Network, transaction: &Transaction) -> Vec<ActionRow> {
    let Admitted {
        entries, subject, ..
    } = admit(transaction);
    let mut tipping = Tipping::new(&transaction.raw);
    let key_of = |txid| TargetId::of(txid).txid();
    let rows = entries.iter().map(|entry| {
        let (action, output) = (entry.action(), entry.position.vout);
        let recipient = |hash: KeyHash| match entry.payment.is_some_and(|it| it.to_script) {
            true => Address::from_script_hash(hash.0, network),
            false => hash.address(network),
        };
        let is_like = matches!(action, Action::Like { .. });
        let paid = is_like
            .then(|| tipping.for_next_like(entry.author))
            .flatten();
        let paid = paid.filter(|it| !it.by_payee.is_empty());
        let payments = paid.iter().flat_map(|it| &it.by_payee);
        let name = action.name();
        let data = Data {
            action: DecodedAction::resolving(output, action, network, recipient),
            verified: entry.verified,
            key: (subject == Some(output)).then(|| key_of(entry.txid)),
            reference_key: entry.reference().map(key_of),
            satoshis: entry.payment.map(|it| it.satoshis),
            payments: payments
                .map(|(payee, &satoshis)| (payee.address(network).to_string(), satoshis))
                .collect(),
            shares_payments: paid.is_some_and(|it| it.are_shared),
        };
        ActionRow {
            output,
            action: name.into(),
            author: Some(entry.author.address(network).to_string()),
            data: serde_json::to_string(&data).expect("rows are plain data"),
        }
    });
    rows.collect()
}

fn of_event(event: Event) -> Option<ActionRow> {
    let mut data: Map<String, Value> = serde_json::from_str(&event.data).ok()?;
    let author = data.remove("author").unwrap_or_default();
    data.retain(|name, _| !["txid", "height", "time", "status"].contains(&&**name));
    Some(ActionRow {
        output: event.output,
        action: data
            .get("action")
            .and_then(Value::as_str)
            .unwrap_or_default()
            .into(),
        author: author["address"].as_str().map(String::from),
        data: Value::from(data).to_string(),
    })
}
