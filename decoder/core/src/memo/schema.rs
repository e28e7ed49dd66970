//! The table of actions as data, for forms and bindings that treat all actions alike.

use super::Code;

/// What one action consists of. See [`Action::LAYOUTS`](super::Action::LAYOUTS).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The action's name, as in JSON.
    pub name: &'static str,
    /// Its code.
    pub code: Code,
    /// Its fields, in wire order.
    pub fields: &'static [FieldLayout],
    /// How many bytes writers allow its texts together, if it has any.
    pub text_limit: Option<usize>,
}

/// One field of a [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldLayout {
    /// The field's name, as in JSON.
    pub name: &'static str,
    /// What it holds.
    pub kind: FieldKind,
}

/// What a field holds. Each kind but the two lists is one push.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize),
    serde(rename_all = "camelCase")
)]
pub enum FieldKind {
    /// Text of at least one byte.
    NonEmptyText,
    /// Text that must be pushed, but may be empty.
    Text,
    /// Text whose push may be empty or left out.
    OptionalText,
    /// A txid as the hash function emits it.
    WireTxid,
    /// A txid as explorers print it.
    DisplayTxid,
    /// A 20-byte hash.
    Address,
    /// A one-byte number.
    Byte,
    /// A two-byte output index.
    Vout,
    /// MIP-9's inputs and outputs.
    Items,
    /// MIP-9's signatures.
    Signatures,
}

impl FieldKind {
    /// Whether the field counts towards [`Layout::text_limit`].
    pub fn is_text(self) -> bool {
        matches!(self, Self::NonEmptyText | Self::Text | Self::OptionalText)
    }
}
