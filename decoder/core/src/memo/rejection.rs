//! Why a script that starts as Memo holds no action.

use core::fmt;

use super::Code;
use crate::{PushError, Pushes};

/// A Memo output that holds no action. It affects no other output.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Rejection<'a> {
    /// No layout is known for `code`. Its `pushes` are well formed.
    Unknown { code: Code, pushes: Pushes<'a> },
    /// The script is wrong for `reason`. `code` is `None` if it ends before one.
    Invalid { code: Option<Code>, reason: Reason },
}

impl<'a> Rejection<'a> {
    /// The stable name: `unknownAction`, or the reason's [name](Reason::name).
    pub fn name(&self) -> &'static str {
        match self {
            Self::Unknown { .. } => "unknownAction",
            Self::Invalid { reason, .. } => reason.name(),
        }
    }

    /// The action code, unless the script ends before it.
    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Unknown { code, .. } => Some(*code),
            Self::Invalid { code, .. } => *code,
        }
    }

    /// The pushes after an unknown code.
    pub fn pushes(&self) -> Option<Pushes<'a>> {
        match self {
            Self::Unknown { pushes, .. } => Some(pushes.clone()),
            Self::Invalid { .. } => None,
        }
    }
}

impl fmt::Display for Rejection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown { code, .. } => write!(f, "unknown action code {code}"),
            Self::Invalid {
                code: Some(code),
                reason,
            } => write!(f, "action {code}: {reason}"),
            Self::Invalid { code: None, .. } => {
                f.write_str("the script ends before its action code")
            }
        }
    }
}

impl core::error::Error for Rejection<'_> {}

/// What is wrong with an action's pushes. `field` is a name as in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Reason {
    /// The script is not all pushes.
    #[error(transparent)]
    Script(#[from] PushError),
    /// `found` pushes follow the code, and the layout needs `least`.
    #[error("too few pushes after the code: found {found}, needs {least}")]
    TooFewPushes { found: usize, least: usize },
    /// `found` pushes follow the code, and the layout has room for `most`.
    #[error("too many pushes after the code: found {found}, takes {most}")]
    TooManyPushes { found: usize, most: usize },
    /// The pushes end before `field` of a MIP-9 item.
    #[error("the pushes end before `{field}`")]
    MissingField { field: &'static str },
    /// `field` has `found` bytes rather than `expected`.
    #[error("`{field}` has {found} byte(s) and must have {expected}")]
    FieldLength {
        field: &'static str,
        found: usize,
        expected: usize,
    },
    /// A MIP-9 item opens with the type `found`, whose length is unknown.
    #[error("item type {found} is not one of 1 to 7")]
    ItemType { found: u8 },
    /// A push of `found` bytes stands where a MIP-9 signature belongs.
    #[error("a push of {found} byte(s) is neither a signature nor the key after one")]
    NotASignature { found: usize },
    /// `field` is a text that means nothing when empty.
    #[error("`{field}` must not be empty")]
    EmptyText { field: &'static str },
}

impl Reason {
    /// The stable name: `malformedScript`, `pushCount`, `fieldLength` or `emptyText`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Script(_) => "malformedScript",
            Self::TooFewPushes { .. } | Self::TooManyPushes { .. } | Self::MissingField { .. } => {
                "pushCount"
            }
            Self::FieldLength { .. } | Self::ItemType { .. } | Self::NotASignature { .. } => {
                "fieldLength"
            }
            Self::EmptyText { .. } => "emptyText",
        }
    }
}
