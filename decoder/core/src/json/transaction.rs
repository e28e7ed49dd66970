//! A whole transaction, or one script.

use core::cell::LazyCell;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::{DecodedAction, DecodedRejection, Seq};
use crate::{Action, KeyHash, Network, Output, Rejection, Signer, Transaction, decode_script};

/// Serializes as `{txid, signer, verified, actions, errors}`. Without a signer,
/// `signer` is null and `verified` is false.
#[derive(Clone, Debug)]
pub struct DecodedTransaction<'a> {
    transaction: Transaction<'a>,
    signer: Option<Signer>,
    network: Network,
}

impl<'a> DecodedTransaction<'a> {
    /// Describes `transaction`. `spent` is as for [`Transaction::signer`].
    pub fn new(transaction: &Transaction<'a>, spent: &[Option<&[u8]>], network: Network) -> Self {
        Self {
            transaction: *transaction,
            signer: transaction.signer(spent),
            network,
        }
    }
}

impl Serialize for DecodedTransaction<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self {
            transaction,
            signer,
            network,
        } = *self;
        // Shared, or a transaction full of sends would take quadratic time.
        let payments = LazyCell::new(|| transaction.payments());
        let actions = transaction.memo_outputs().filter_map(|(vout, decoded)| {
            let resolve = |hash| payments.recipient(hash, network).0;
            Some(DecodedAction::resolving(
                vout,
                decoded.ok()?,
                network,
                resolve,
            ))
        });
        let errors = transaction
            .memo_outputs()
            .filter_map(|(vout, decoded)| Some(DecodedRejection::new(vout, &decoded.err()?)));

        let mut object = serializer.serialize_struct("DecodedTransaction", 5)?;
        object.serialize_field("txid", &transaction.txid())?;
        object.serialize_field(
            "signer",
            &signer.map(|signer| signer.key_hash.address(network)),
        )?;
        object.serialize_field("verified", &signer.is_some_and(|signer| signer.verified))?;
        object.serialize_field("actions", &Seq(actions))?;
        object.serialize_field("errors", &Seq(errors))?;
        object.end()
    }
}

/// Serializes as `{actions, errors}`, with the script as output 0. Both are empty
/// if it is not Memo.
#[derive(Clone, Debug)]
pub struct DecodedScript<'a> {
    decoded: Option<Result<Action<'a>, Rejection<'a>>>,
    network: Network,
}

impl<'a> DecodedScript<'a> {
    /// Describes a locking script, with or without a token prefix.
    pub fn new(script: &'a [u8], network: Network) -> Self {
        Self {
            decoded: decode_script(Output::new(0, script).script),
            network,
        }
    }
}

impl Serialize for DecodedScript<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let network = self.network;
        let (action, error) = match &self.decoded {
            Some(Ok(action)) => {
                let resolve = |hash: KeyHash| hash.address(network);
                (
                    Some(DecodedAction::resolving(
                        0,
                        action.clone(),
                        network,
                        resolve,
                    )),
                    None,
                )
            }
            Some(Err(rejection)) => (None, Some(DecodedRejection::new(0, rejection))),
            None => (None, None),
        };
        let mut object = serializer.serialize_struct("DecodedScript", 2)?;
        object.serialize_field("actions", action.as_slice())?;
        object.serialize_field("errors", error.as_slice())?;
        object.end()
    }
}
