//! Events as lines for a spreadsheet, in the plugin's columns.

use anyhow::{Context, Result};
use chrono::DateTime;
use csv::{Terminator, WriterBuilder};
use memo_sandbox::{Plugin, Sandbox};
use serde_json::Value;

use super::nul;

/// Without it, Excel does not read a file as UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";
/// A cell that opens with one of these may be run as a formula. The last four are the wide forms.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
const TIME: &str = "/time";

/// Headings, each with its JSON pointers.
pub struct Csv(Vec<(String, Vec<String>)>);

impl Csv {
    /// A plugin without a layout gets the built-in one's.
    pub fn of(plugin: &Plugin, sandbox: &Sandbox) -> Result<Self> {
        let layout = match plugin.layout()? {
            Some(layout) => layout,
            None => sandbox
                .load_built_in()?
                .layout()?
                .context("no plugin has columns")?,
        };
        Ok(Self(layout.columns))
    }

    pub fn header(&self) -> Result<String> {
        Ok(BYTE_ORDER_MARK.to_owned() + &line_of(self.0.iter().map(|it| as_text(&it.0)))?)
    }

    pub fn line(&self, event: &str) -> Result<String> {
        let mut event: Value = serde_json::from_str(event).context("an event is not JSON")?;
        nul::replace(&mut event);
        line_of(self.0.iter().map(|(_, pointers)| {
            let cell = |pointer: &String| match event.pointer(pointer)? {
                Value::Null => None,
                Value::String(text) => Some(as_text(text)),
                Value::Number(time) if pointer == TIME => Some(
                    DateTime::from_timestamp_millis(time.as_i64()?)?
                        .naive_utc()
                        .to_string(),
                ),
                other => Some(other.to_string()),
            };
            pointers.iter().find_map(cell).unwrap_or_default()
        }))
    }
}

/// A text's own leading apostrophe gets one too, so that a reader can always take off the first.
fn as_text(text: &str) -> String {
    let is_marked =
        text.starts_with(['\'', '\t', '\r']) || text.trim_start().starts_with(FORMULA_STARTS);
    [if is_marked { "'" } else { "" }, text].concat()
}

fn line_of(cells: impl Iterator<Item = String>) -> Result<String> {
    let mut writer = WriterBuilder::new()
        .terminator(Terminator::CRLF)
        .buffer_capacity(512)
        .from_writer(Vec::new());
    writer.write_record(cells)?;
    Ok(String::from_utf8(writer.into_inner()?)?)
}
