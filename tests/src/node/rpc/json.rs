//! Writes JSON straight into a reply.
//!
//! `serde_json` would copy the hex of a block twice, and print 0.00000563 as 5.63e-6.

use std::fmt::Display;
use std::io::Write;

const SATS_PER_BCH: u64 = 100_000_000;

#[derive(Default)]
pub struct Json(Vec<u8>);

impl Json {
    pub fn object(&mut self, members: impl FnOnce(&mut Self)) {
        self.0.push(b'{');
        members(self);
        self.0.push(b'}');
    }

    /// Starts a member of the open object; one value must follow.
    pub fn key(&mut self, name: impl Display) -> &mut Self {
        self.separate();
        self.text(name);
        self.0.push(b':');
        self
    }

    pub fn array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.0.push(b'[');
        for item in items {
            self.separate();
            write(self, item);
        }
        self.0.push(b']');
    }

    /// A number, a boolean, or anything else that displays as JSON.
    pub fn literal(&mut self, value: impl Display) {
        write!(self.0, "{value}").expect("a vector takes any write");
    }

    pub fn null(&mut self) {
        self.literal("null");
    }

    /// A string that needs no escapes.
    pub fn text(&mut self, value: impl Display) {
        self.literal(format_args!("\"{value}\""));
    }

    pub fn hex(&mut self, bytes: &[u8]) {
        // With room for the end of the reply, a block's hex is never moved.
        self.0.reserve(2 * bytes.len() + 128);
        let start = self.0.len() + 1;
        let end = start + 2 * bytes.len();
        self.0.resize(end + 1, b'"');
        const_hex::encode_to_slice(bytes, &mut self.0[start..end]).expect("two digits a byte");
    }

    /// Satoshis as decimal BCH.
    pub fn amount(&mut self, sats: u64) {
        self.literal(format_args!(
            "{}.{:08}",
            sats / SATS_PER_BCH,
            sats % SATS_PER_BCH
        ));
    }

    /// Leaves `null` in place of whatever `write` wrote before it failed.
    pub fn or_null<E>(&mut self, write: impl FnOnce(&mut Self) -> Result<(), E>) -> Result<(), E> {
        let start = self.0.len();
        write(self).inspect_err(|_| {
            self.0.truncate(start);
            self.null();
        })
    }

    pub fn into_line(mut self) -> Vec<u8> {
        self.0.push(b'\n');
        self.0
    }

    fn separate(&mut self) {
        if !matches!(self.0.last(), Some(b'{' | b'[')) {
            self.0.push(b',');
        }
    }
}
