//! Errors, with the codes that JavaScript sees.

use std::fmt::Display;

use memo_decoder::{AddressError, EncodeError, ParseError, Reason};
use serde::Serialize;
use wasm_bindgen::JsValue;

/// The wrapper makes a `MemoError` of it.
#[derive(Serialize)]
pub struct Failure {
    code: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

impl Failure {
    pub fn new(code: &'static str, message: &dyn Display) -> Self {
        Self {
            code,
            message: message.to_string(),
            offset: None,
            field: None,
        }
    }

    /// Blames `field`, in the message too.
    pub fn at(mut self, field: &str) -> Self {
        self.message = format!("{field}: {}", self.message);
        self.field = Some(field.into());
        self
    }

    /// The bytes are not the `expected` kind of thing.
    pub fn unparsed(expected: &str, error: ParseError) -> Self {
        let (code, offset) = match error {
            ParseError::Truncated { offset } => ("truncated", Some(offset)),
            ParseError::NonMinimalSize { offset } => ("nonMinimalSize", Some(offset)),
            ParseError::TrailingBytes { offset, .. } => ("trailingBytes", Some(offset)),
            _ => ("invalidInput", None),
        };
        Self {
            offset: offset.map(|offset| offset as u32),
            ..Self::new(code, &format_args!("this is not a {expected}: {error}"))
        }
    }
}

impl From<AddressError> for Failure {
    fn from(error: AddressError) -> Self {
        Self::new("invalidAddress", &error)
    }
}

impl From<EncodeError> for Failure {
    fn from(error: EncodeError) -> Self {
        let (code, field) = match error {
            EncodeError::TextTooLong { .. } => ("textTooLong", None),
            EncodeError::ScriptTooLong { .. } => ("scriptTooLong", None),
            EncodeError::Invalid(Reason::EmptyText { field }) => ("emptyText", Some(field)),
            EncodeError::Invalid(Reason::NotASignature { .. }) | EncodeError::Ambiguous => {
                ("invalidField", Some("signatures"))
            }
            _ => ("invalidField", None),
        };
        Self {
            field: field.map(String::from),
            ..Self::new(code, &error)
        }
    }
}

impl From<Failure> for JsValue {
    fn from(failure: Failure) -> Self {
        crate::to_js(&failure)
    }
}
