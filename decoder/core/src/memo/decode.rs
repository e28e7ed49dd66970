//! Scripts to actions.

use super::{Action, Code, MEMO_PREFIX, Rejection};
use crate::{PushError, Pushes, Transaction};

/// Decodes a locking script that has no token prefix. `None` means that it is not Memo.
///
/// No length limit applies: what was mined is read.
pub fn decode_script(script: &[u8]) -> Option<Result<Action<'_>, Rejection<'_>>> {
    Some(match script.strip_prefix(&MEMO_PREFIX)? {
        [code, fields @ ..] => decode_fields(Code(*code), fields),
        [] => Err(Rejection::Invalid {
            code: None,
            reason: PushError::Truncated.into(),
        }),
    })
}

fn decode_fields(code: Code, fields: &[u8]) -> Result<Action<'_>, Rejection<'_>> {
    let invalid = |reason| Rejection::Invalid {
        code: Some(code),
        reason,
    };
    let mut pushes = Pushes::parse(fields).map_err(|error| invalid(error.into()))?;
    Action::read(code, &mut pushes)
        .map_err(invalid)?
        .ok_or(Rejection::Unknown { code, pushes })
}

impl<'a> Transaction<'a> {
    /// Each Memo output's index, with its action or why it has none.
    pub fn memo_outputs(
        &self,
    ) -> impl Iterator<Item = (u32, Result<Action<'a>, Rejection<'a>>)> + Clone + use<'a> {
        (0..)
            .zip(self.outputs())
            .filter_map(|(vout, output)| Some((vout, decode_script(output.script)?)))
    }
}
