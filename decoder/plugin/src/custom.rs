//! For a plugin that adds an action: the outputs whose code the decoder does not know.

use alloc::vec::Vec;

use memo_decoder::{Code, KeyHash, Txid};

use crate::contract::Transaction;
use crate::index::rejections::{REJECTIONS, Rejection};
use crate::store::{Batch, Position};

pub struct CustomAction<'a> {
    pub txid: Txid,
    pub position: Position,
    pub author: KeyHash,
    pub verified: bool,
    /// Those after the code.
    pub pushes: Vec<&'a [u8]>,
}

/// Hands `handler` each output of `transaction` that has `code` and an author.
///
/// Call it after [`index::apply`](crate::index::apply), which has rejected those outputs as
/// unknown: the handler's verdict replaces that.
pub fn handle(
    batch: &mut Batch,
    transaction: &Transaction,
    code: Code,
    mut handler: impl FnMut(&mut Batch, &CustomAction) -> Result<(), Rejection>,
) {
    let Ok(parsed) = memo_decoder::Transaction::parse(&transaction.raw) else {
        return;
    };
    let mut signer = None;
    for (vout, decoded) in parsed.memo_outputs() {
        let unknown = decoded
            .err()
            .filter(|rejection| rejection.code() == Some(code));
        let Some(pushes) = unknown.and_then(|rejection| rejection.pushes()) else {
            continue;
        };
        let signer = signer.get_or_insert_with(|| parsed.signer(&transaction.spent_scripts()));
        let verdict = signer.ok_or_else(Rejection::no_author).and_then(|signer| {
            let action = CustomAction {
                txid: transaction.id(),
                position: transaction.position(vout),
                author: signer.key_hash,
                verified: signer.verified,
                pushes: pushes.collect(),
            };
            handler(batch, &action)
        });
        let key = (transaction.id(), vout.to_be_bytes());
        match verdict {
            Ok(()) => batch.delete(&REJECTIONS, &key),
            Err(rejection) => batch.put(&REJECTIONS, &key, &rejection),
        }
    }
}
