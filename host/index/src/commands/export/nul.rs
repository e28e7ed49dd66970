//! The chain's texts may have NULs, which neither PostgreSQL nor a spreadsheet takes.

use std::mem;

use anyhow::Result;
use serde_json::Value;

/// Makes each NUL U+FFFD. A field that had one gets its bytes beside it, as the decoder gives those of
/// bad UTF-8: `text` gets `textHex`.
pub fn replace(value: &mut Value) {
    match value {
        Value::String(text) if text.contains('\0') => *text = readable(text),
        Value::Array(items) => items.iter_mut().for_each(replace),
        Value::Object(fields) => {
            for (name, mut value) in mem::take(fields) {
                let name = readable(&name);
                if let Some(text) = value.as_str().filter(|it| it.contains('\0')) {
                    // The decoder's own, which has the bytes before any replacement, wins.
                    fields
                        .entry(format!("{name}Hex"))
                        .or_insert(const_hex::encode(text).into());
                }
                replace(&mut value);
                fields.insert(name, value);
            }
        }
        _ => {}
    }
}

/// As [`replace`], and quick where there are none.
pub fn replace_in_json(json: String) -> Result<String> {
    if !json.contains(r"\u0000") {
        return Ok(json);
    }
    let mut value = serde_json::from_str(&json)?;
    replace(&mut value);
    Ok(value.to_string())
}

pub fn readable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}
