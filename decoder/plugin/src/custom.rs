//! For a plugin that adds an action: the outputs whose code the decoder does not know.

use alloc::string::ToString;
use alloc::vec::Vec;

use memo_decoder::{Code, KeyHash, Txid};
use serde_json::{Value, json};

use crate::contract::{Context, Event, Transaction};
use crate::events::{Tag, encode};
use crate::index::rejections::{REJECTIONS, Rejection};
use crate::store::{Batch, Position};

pub struct CustomAction<'a> {
    pub transaction: &'a Transaction,
    pub position: Position,
    pub author: KeyHash,
    pub verified: bool,
    /// Those after the code.
    pub pushes: Vec<&'a [u8]>,
}

impl CustomAction<'_> {
    /// `fields`, which is an object, with what every event has. It is tagged so that mutes
    /// and the filters `action`, `account` and `following` apply.
    pub fn event(&self, context: &Context, name: &'static str, mut fields: Value) -> Event {
        let Transaction {
            height,
            seen,
            pending,
            ..
        } = *self.transaction;
        fields["txid"] = json!(self.transaction.id());
        fields["vout"] = json!(self.position.vout);
        fields["action"] = json!(name);
        fields["author"] = json!({ "address": self.author.address(context.network.into()) });
        fields["verified"] = json!(self.verified);
        fields["height"] = json!((!pending).then_some(height));
        fields["time"] = json!(seen);
        Event {
            output: self.position.vout,
            tags: encode([Tag::Action(name), Tag::Author(self.author)]),
            data: fields.to_string(),
        }
    }
}

/// The outputs of `transaction` that have `code`, if it has an author.
pub fn actions(transaction: &Transaction, code: Code) -> impl Iterator<Item = CustomAction<'_>> {
    outputs(transaction, code).filter_map(|(_, action)| action)
}

/// Hands `handler` each of those [`actions`].
///
/// Call it after [`index::apply`](crate::index::apply), which has rejected those outputs as
/// unknown: the handler's verdict replaces that.
pub fn handle(
    batch: &mut Batch,
    transaction: &Transaction,
    code: Code,
    mut handler: impl FnMut(&mut Batch, &CustomAction) -> Result<(), Rejection>,
) {
    for (vout, action) in outputs(transaction, code) {
        let key: (Txid, _) = (transaction.id(), vout.to_be_bytes());
        match action
            .ok_or_else(Rejection::no_author)
            .and_then(|it| handler(batch, &it))
        {
            Ok(()) => batch.delete(&REJECTIONS, &key),
            Err(rejection) => batch.put(&REJECTIONS, &key, &rejection),
        }
    }
}

fn outputs(
    transaction: &Transaction,
    code: Code,
) -> impl Iterator<Item = (u32, Option<CustomAction<'_>>)> {
    let parsed = memo_decoder::Transaction::parse(&transaction.raw).ok();
    let mut signer = None;
    (parsed.into_iter().flat_map(|parsed| parsed.memo_outputs())).filter_map(
        move |(vout, decoded)| {
            let pushes = decoded
                .err()
                .filter(|rejection| rejection.code() == Some(code))?
                .pushes()?;
            let signer = signer.get_or_insert_with(|| parsed?.signer(&transaction.spent_scripts()));
            let action = signer.map(|signer| CustomAction {
                transaction,
                position: transaction.position(vout),
                author: signer.key_hash,
                verified: signer.verified,
                pushes: pushes.collect(),
            });
            Some((vout, action))
        },
    )
}
