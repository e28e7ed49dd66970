//! An entry of a reply's `errors`.

use std::borrow::Cow;

use apollo_compiler::parser::LineColumn;
use apollo_compiler::response::GraphQLError;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Error {
    pub message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) locations: Vec<LineColumn>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) path: Vec<serde_json::Value>,
    extensions: Extensions,
}

#[derive(Clone, Debug, Serialize)]
struct Extensions {
    code: Cow<'static, str>,
}

impl Error {
    /// `code` is for programs. It is stable, unlike the message.
    pub fn new(code: impl Into<Cow<'static, str>>, message: impl ToString) -> Self {
        Self {
            message: message.to_string(),
            locations: Vec::new(),
            path: Vec::new(),
            extensions: Extensions { code: code.into() },
        }
    }

    pub fn code(&self) -> &str {
        &self.extensions.code
    }

    pub(crate) fn of(code: &'static str, error: GraphQLError) -> Self {
        Self {
            locations: error.locations,
            ..Self::new(code, error.message)
        }
    }
}
