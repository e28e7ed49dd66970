//! All that an account has done.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use memo_decoder::{DecodedScript, Text};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::accounts::recipient_address;
use super::filters::ACTION;
use super::paging::{self, Page};
use super::parameters::ADDRESS;
use super::present::{Presenter, Stamp, satoshis};
use crate::http::{Outcome, Query, texts};
use crate::index::activity;
use crate::index::entries::Entry;
use crate::store::Merge;

/// As an event has it, but for `item`.
#[derive(Serialize, JsonSchema)]
pub struct Action {
    /// `action`, `code` and the action's own fields.
    #[serde(flatten)]
    fields: Map<String, Value>,
    #[serde(flatten)]
    stamp: Stamp,
    /// The txid that it refers to, with a reversed one corrected.
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<String>,
    /// What a mined like tipped, or a mined send paid.
    #[serde(skip_serializing_if = "Option::is_none")]
    satoshis: Option<u64>,
}

pub fn list(query: &Query) -> Outcome<Page<Action>> {
    let (presenter, account) = (Presenter::new(query)?, query.account(ADDRESS.name)?);
    let names = ACTION.some(query)?;
    let layouts = memo_decoder::Action::LAYOUTS
        .iter()
        .filter(|it| names.contains(&it.name) && presenter.shows(account));
    let codes = Vec::from_iter(layouts.map(|it| it.code));
    let page = paging::by_position(query, |span| {
        let mut actions = Merge::default();
        for &code in &codes {
            actions.add(
                span.end,
                activity::of(query.state, account, code, span.clone()).map(|it| (it, Some(it))),
            );
        }
        actions
    })?;
    Ok(presenter
        .load(page)
        .map(|entry| describe(&presenter, &entry)))
}

pub fn describe(presenter: &Presenter, entry: &Entry) -> Action {
    let query = presenter.query;
    Action {
        fields: fields(query, entry),
        stamp: presenter.stamp(entry),
        reference: query
            .state
            .resolved_reference(entry)
            .map(|it| it.to_string()),
        satoshis: satoshis(query, entry),
    }
}

fn fields(query: &Query, entry: &Entry) -> Map<String, Value> {
    let decoded = serde_json::to_value(DecodedScript::new(&entry.script, query.network()));
    let Ok(Value::Object(mut fields)) = decoded.map(|mut it| it["actions"][0].take()) else {
        return Map::new();
    };
    fields.remove("vout");
    if entry.payment.is_some() {
        fields.insert("address".into(), recipient_address(query, entry).into());
    }
    if query.texts.whole(Text(&entry.script)).is_none() {
        fields.retain(|name, value| !name.ends_with("Hex") && !value.is_array());
        for value in fields.values_mut() {
            if let Value::String(text) = value {
                *text = texts::excerpt(text.as_str().into()).into_owned();
            }
        }
        fields.insert("truncated".into(), true.into());
    }
    fields
}
