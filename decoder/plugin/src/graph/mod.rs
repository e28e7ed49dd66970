//! Memo's part of the GraphQL schema, and its resolvers. The host runs the query, and asks for one
//! field of many objects at a time. The example plugin shows how to add a field.

mod actions;
mod links;
mod lists;
mod posts;
mod profiles;
mod subscriptions;
mod tokens;
pub mod values;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use memo_decoder::{KeyHash, Txid};
use serde_json::{Map, Value};

pub use self::subscriptions::watch;
use self::values::failure;
use crate::Plugin;
use crate::contract::{Context, GraphBatch, GraphField, GraphValue, Request, Subscription};
use crate::http::Query;
use crate::store::Store;

/// What every type of action has.
const ACTION_FIELDS: &str = r#"tx_hash: Hash!
  tx: Tx!
  "Its output."
  index: Uint32!
  "Its author's."
  address: Address!
  lock: Lock!
  "False if the source could not show the spent outputs, so the author is only inferred."
  verified: Boolean!
  status: Status!
  "As `tx { seen }`, and quicker."
  seen: Date!"#;

/// One field that is wanted of many objects.
pub struct Field<'a> {
    pub query: &'a Query<'a>,
    pub type_name: &'a str,
    pub name: &'a str,
    /// As `plugin.wit` describes them.
    pub arguments: Map<String, Value>,
    transactions: &'a BTreeMap<&'a [u8], &'a [u8]>,
}

pub fn schema() -> String {
    include_str!("schema.graphql").replace("#ACTION", ACTION_FIELDS)
}

/// A value for each of `objects`.
pub fn resolve(field: &Field, objects: &[Vec<u8>]) -> Vec<GraphValue> {
    let each = |resolve: fn(&Field, &[u8]) -> Option<GraphValue>| {
        objects.iter().map(|it| resolve(field, it)).collect()
    };
    let values = match (field.type_name, field.name) {
        ("Subscription", _) => each(subscriptions::resolve),
        ("Query", "profiles") | ("Lock", _) => each(profiles::find),
        ("Query", _) => each(posts::find),
        ("Profile", _) => profiles::resolve(field, objects),
        ("Room", _) => each(posts::of_room),
        ("Tx" | "TxOutput" | "TxSlp" | "SlpOutput" | "SlpBaton" | "SlpGenesis", _) => {
            tokens::resolve(field, objects)
        }
        ("Post", "likes" | "replies") => posts::reactions(field, objects),
        _ => each(|field, object| {
            let entry = values::read_action(field.query.state, object)?;
            (actions::resolve(field, &entry))
                .or_else(|| posts::resolve(field, &entry, object))
                .or_else(|| links::resolve(field, &entry))
        }),
    };
    values.unwrap_or_else(|| {
        let Field {
            type_name, name, ..
        } = field;
        let message = format!("the plugin has no resolver for {type_name}.{name}");
        alloc::vec![failure("internal", &message); objects.len()]
    })
}

/// The export `resolve`.
pub fn resolve_level<P: Plugin>(
    store: &dyn Store,
    context: &Context,
    level: &[GraphBatch],
    transactions: &[(Vec<u8>, Vec<u8>)],
) -> Vec<GraphValue> {
    let query = Query::new(store, context, &NO_REQUEST);
    let transactions = transactions
        .iter()
        .map(|(txid, raw)| (&txid[..], &raw[..]))
        .collect();
    let mut values = Vec::new();
    for batch in level {
        for field in &batch.fields {
            let field = Field {
                transactions: &transactions,
                ..Field::new(&query, &batch.type_name, field)
            };
            values.extend(P::resolve(&field, &batch.objects));
        }
    }
    values
}

/// The export `watch`.
pub fn watch_field<P: Plugin>(
    store: &dyn Store,
    context: &Context,
    field: &GraphField,
    selected: &[String],
) -> Result<Subscription, String> {
    let query = Query::new(store, context, &NO_REQUEST);
    P::watch(&Field::new(&query, "Subscription", field), selected)
}

static NO_REQUEST: Request = Request {
    method: String::new(),
    path: String::new(),
    query: String::new(),
};

impl<'a> Field<'a> {
    fn new(query: &'a Query<'a>, type_name: &'a str, field: &'a GraphField) -> Self {
        Self {
            query,
            type_name,
            name: &field.name,
            arguments: serde_json::from_str(&field.arguments).unwrap_or_default(),
            transactions: const { &BTreeMap::new() },
        }
    }

    pub fn flag(&self, argument: &str) -> bool {
        self.arguments.get(argument).is_some_and(|it| *it == true)
    }

    pub fn number(&self, argument: &str) -> Option<u64> {
        self.arguments.get(argument)?.as_u64()
    }

    /// The argument's text, or those of its list.
    pub fn texts(&self, argument: &str) -> impl Iterator<Item = &str> {
        let given = self.arguments.get(argument).into_iter();
        let items = given.flat_map(|it| it.as_array().map_or(core::slice::from_ref(it), |it| it));
        items.filter_map(Value::as_str)
    }

    pub fn txids(&self, argument: &str) -> impl Iterator<Item = Txid> {
        self.texts(argument).filter_map(|it| it.parse().ok())
    }

    /// The locking scripts of an argument's addresses.
    pub fn scripts(&self, argument: &str) -> impl Iterator<Item = Vec<u8>> {
        self.texts(argument)
            .filter_map(|it| const_hex::decode(it).ok())
    }

    /// Those of an argument's addresses that can sign.
    pub fn accounts(&self, argument: &str) -> impl Iterator<Item = KeyHash> {
        self.scripts(argument)
            .filter_map(|it| KeyHash::from_p2pkh(&it))
    }

    /// The bytes of a `Tx`, or of a `TxOutput`'s transaction, which need not be a kept one.
    pub fn raw_transaction(&self, object: &[u8]) -> Option<&'a [u8]> {
        self.transactions.get(object.get(..32)?).copied()
    }
}
