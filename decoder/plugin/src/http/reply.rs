use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt::Display;

use schemars::JsonSchema;
use serde::Serialize;

use crate::contract::Response;

pub type Outcome<T = Response> = Result<T, Refusal>;

/// Why a request gets no answer. Each API writes it in its own way.
pub struct Refusal {
    pub status: u16,
    pub detail: String,
    pub parameter: Option<&'static str>,
}

/// An error, as in RFC 9457.
#[derive(Serialize, JsonSchema)]
pub struct Problem {
    title: &'static str,
    status: u16,
    detail: String,
    /// The parameter that is at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    parameter: Option<&'static str>,
    /// For programs, on the routes for wallets.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'static str>,
}

impl Refusal {
    pub fn new(status: u16, detail: impl Into<String>) -> Self {
        Self {
            status,
            detail: detail.into(),
            parameter: None,
        }
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::new(404, detail)
    }

    /// `fault` continues a sentence that starts with the parameter's name.
    pub fn invalid(parameter: &'static str, fault: impl Display) -> Self {
        Self {
            parameter: Some(parameter),
            ..Self::new(400, format!("{parameter} {fault}"))
        }
    }

    pub fn into_problem(self) -> Response {
        let problem = Problem {
            title: match self.status {
                400 => "Bad Request",
                404 => "Not Found",
                405 => "Method Not Allowed",
                _ => "Error",
            },
            status: self.status,
            detail: self.detail,
            code: None,
            parameter: self.parameter,
        };
        reply(self.status, "application/problem+json", json(&problem).body)
    }

    pub fn into_text(self) -> Response {
        reply(self.status, "text/plain; charset=utf-8", self.detail.into())
    }
}

pub fn json(body: &impl Serialize) -> Response {
    let body = serde_json::to_vec(body).expect("replies are plain data");
    reply(200, "application/json; charset=utf-8", body)
}

pub fn reply(status: u16, content_type: &str, body: Vec<u8>) -> Response {
    let mut headers = vec![("content-type".into(), content_type.into())];
    if status == 405 {
        headers.push(("allow".into(), "GET, HEAD".into()));
    }
    Response {
        status,
        headers,
        body,
    }
}
