//! Why a script is no SLP message.

/// A script is not a well-formed SLP message of a known token type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SlpError {
    /// It does not start with `OP_RETURN` and the Lokad id.
    #[error("the script does not start with OP_RETURN and SLP's id")]
    NotSlp,
    /// A push claims more bytes than are left.
    #[error("a push runs past the end of the script")]
    Truncated,
    /// SLP allows only the opcodes `01` to `4e`.
    #[error("SLP allows only pushes with a length, and not opcode {0:02x}")]
    ForbiddenOpcode(u8),
    /// Its rules are not known, so the tokens that it spends count as burned.
    #[error("token type {0} is not known: only 1, 65 and 129 are")]
    UnknownTokenType(u16),
    /// The script ends before this field.
    #[error("the message ends before its {0}")]
    MissingField(&'static str),
    /// This field has the wrong number of bytes.
    #[error("the message's {0} has the wrong size")]
    WrongSize(&'static str),
    /// This field has a value that the rules exclude.
    #[error("the message's {0} has a value that is not allowed")]
    WrongValue(&'static str),
    /// Something follows the last field, or a send has over 19 amounts.
    #[error("the message has too many fields")]
    ExtraField,
    /// An NFT is minted, or made with decimals, a baton or an amount other than 1.
    #[error("an NFT is made once, with an amount of 1, no decimals and no baton")]
    BadNft,
}

impl SlpError {
    /// A stable name for programs.
    pub fn name(self) -> &'static str {
        match self {
            Self::NotSlp => "notSlp",
            Self::Truncated => "truncated",
            Self::ForbiddenOpcode(_) => "forbiddenOpcode",
            Self::UnknownTokenType(_) => "unknownTokenType",
            Self::MissingField(_) => "missingField",
            Self::WrongSize(_) => "wrongSize",
            Self::WrongValue(_) => "wrongValue",
            Self::ExtraField => "extraField",
            Self::BadNft => "badNft",
        }
    }

    /// The field at fault, as JSON names it.
    pub fn field(self) -> Option<&'static str> {
        match self {
            Self::MissingField(it) | Self::WrongSize(it) | Self::WrongValue(it) => Some(it),
            _ => None,
        }
    }
}
