//! Actions to scripts.

use alloc::vec::Vec;

use super::field::Value;
use super::{Action, MEMO_PREFIX, Reason, Rejection, decode_script};

/// The most bytes of `OP_RETURN` script that nodes relay in one transaction.
const RELAY_LIMIT: usize = 223;

/// An action cannot be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum EncodeError {
    /// The action's texts together are `over` bytes longer than `limit`.
    #[error("the text is {over} over the limit of {limit} bytes: shorten it")]
    TextTooLong { over: usize, limit: usize },
    /// A MIP-9 list makes the script `over` bytes longer than nodes relay.
    #[error("the script is {over} byte(s) over the {RELAY_LIMIT} that nodes relay")]
    ScriptTooLong { over: usize },
    /// Readers would reject the script.
    #[error(transparent)]
    Invalid(Reason),
    /// Readers would take a MIP-9 signature for a key, or the reverse.
    #[error("a signature and a public key cannot be told apart")]
    Ambiguous,
}

impl Action<'_> {
    /// The locking script for an output of zero satoshis, within the limits that
    /// bind writers. It always decodes to `self`.
    pub fn encode(&self) -> Result<Vec<u8>, EncodeError> {
        if let (Some(limit), Some(left @ ..0)) = (self.text_limit(), self.text_left()) {
            return Err(EncodeError::TextTooLong {
                over: left.unsigned_abs(),
                limit,
            });
        }

        let mut script = Vec::with_capacity(RELAY_LIMIT);
        script.extend_from_slice(&MEMO_PREFIX);
        script.push(self.code().0);
        self.write(&mut script);
        if script.len() > RELAY_LIMIT {
            return Err(EncodeError::ScriptTooLong {
                over: script.len() - RELAY_LIMIT,
            });
        }

        // Reading it back leaves the rules of validity in one place.
        match decode_script(&script) {
            Some(Ok(action)) if action == *self => {}
            Some(Err(Rejection::Invalid { reason, .. })) => {
                return Err(EncodeError::Invalid(reason));
            }
            _ => return Err(EncodeError::Ambiguous),
        }
        Ok(script)
    }

    /// How many more bytes of text fit: negative when over the limit, and `None`
    /// for an action without text.
    pub fn text_left(&self) -> Option<isize> {
        let mut left = self.text_limit()?.cast_signed();
        self.each_field(&mut |field| {
            if let Value::Text(text) = field.value {
                left = left.saturating_sub_unsigned(text.0.len());
            }
        });
        Some(left)
    }
}
