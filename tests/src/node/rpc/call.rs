//! One call, its parameters, and the errors that it can end in.

use std::str::FromStr;

use serde_json::Value;

pub const MISCELLANEOUS: i32 = -1;
pub const NOT_FOUND: i32 = -5;
pub const INVALID_PARAMETER: i32 = -8;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const PARSE_ERROR: i32 = -32700;

#[derive(Clone)]
pub struct RpcError {
    pub code: i32,
    pub message: String,
}

impl RpcError {
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
        }
    }

    fn expected(kind: &str) -> Self {
        Self::new(
            MISCELLANEOUS,
            format!("JSON value is not {kind} as expected"),
        )
    }
}

pub struct Call {
    pub method: String,
    params: Vec<Value>,
}

impl Call {
    pub fn parse(request: Value) -> Result<Self, RpcError> {
        let invalid = |message| Err(RpcError::new(INVALID_REQUEST, message));
        let Value::Object(mut request) = request else {
            return invalid("Invalid Request object");
        };
        let method = match request.remove("method").unwrap_or_default() {
            Value::String(method) => method,
            Value::Null => return invalid("Missing method"),
            _ => return invalid("Method must be a string"),
        };
        let params = match request.remove("params").unwrap_or_default() {
            Value::Array(params) => params,
            Value::Null => Vec::new(),
            Value::Object(_) => return invalid("Named params are not simulated"),
            _ => return invalid("Params must be an array or object"),
        };
        Ok(Self { method, params })
    }

    /// The method, followed by those parameters that change its cost.
    pub fn label(&self) -> String {
        let method = &self.method;
        match (method.as_str(), self.verbosity()) {
            ("getrawtransaction", Ok(level)) if self.has(2) => format!("{method} {level} in block"),
            ("getblock" | "getrawmempool" | "getrawtransaction", Ok(level)) => {
                format!("{method} {level}")
            }
            _ => method.clone(),
        }
    }

    pub fn verbosity(&self) -> Result<i64, RpcError> {
        let index = usize::from(self.method != "getrawmempool");
        match self.param(index) {
            Value::Null => Ok(i64::from(self.method == "getblock")),
            Value::Bool(verbose) => Ok(i64::from(*verbose)),
            _ => self.integer(index),
        }
    }

    pub fn has(&self, index: usize) -> bool {
        !self.param(index).is_null()
    }

    pub fn integer(&self, index: usize) -> Result<i64, RpcError> {
        self.param(index)
            .as_i64()
            .ok_or_else(|| RpcError::expected("an integer"))
    }

    /// Unlike a verbosity, a flag cannot be given as a number.
    pub fn flag(&self, index: usize, default: bool) -> Result<bool, RpcError> {
        match self.param(index) {
            Value::Null => Ok(default),
            given => given
                .as_bool()
                .ok_or_else(|| RpcError::expected("a boolean")),
        }
    }

    pub fn text(&self, index: usize) -> Result<&str, RpcError> {
        (self.param(index).as_str()).ok_or_else(|| RpcError::expected("a string"))
    }

    pub fn texts(&self, index: usize) -> Option<Vec<&str>> {
        self.param(index)
            .as_array()?
            .iter()
            .map(Value::as_str)
            .collect()
    }

    pub fn hash<H: FromStr>(&self, index: usize, name: &str) -> Result<H, RpcError> {
        let text = self.text(index)?;
        text.parse().map_err(|_| {
            let message = match text.len() {
                64 => format!("{name} must be hexadecimal string (not '{text}')"),
                length => format!("{name} must be of length 64 (not {length}, for '{text}')"),
            };
            RpcError::new(INVALID_PARAMETER, message)
        })
    }

    fn param(&self, index: usize) -> &Value {
        self.params.get(index).unwrap_or(&Value::Null)
    }
}
