//! Reads the properties of a caller's object, and names the one that is wrong.

use std::fmt::Display;

use js_sys::{Array, Object, Reflect};
use memo_decoder::{Address, Network, Text, Txid};
use wasm_bindgen::prelude::*;

use crate::Failure;

pub struct Fields {
    object: JsValue,
    /// What stands before a property's name in a message, such as `items[2].`.
    path: String,
}

impl Fields {
    pub fn new(object: JsValue) -> Self {
        Self {
            object,
            path: String::new(),
        }
    }

    pub fn blame(&self, name: &str, failure: Failure) -> Failure {
        failure.at(&format!("{}{name}", self.path))
    }

    pub fn invalid(&self, name: &str, problem: &dyn Display) -> Failure {
        self.blame(name, Failure::new("invalidField", problem))
    }

    pub fn missing(&self, name: &str) -> Failure {
        self.invalid(name, &"this field is missing")
    }

    fn get(&self, name: &str) -> Option<JsValue> {
        let value = Reflect::get(&self.object, &name.into()).ok()?;
        (!value.is_null_or_undefined()).then_some(value)
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        let names = Object::keys(self.object.unchecked_ref::<Object>());
        (0..names.length()).filter_map(move |index| names.get(index).as_string())
    }

    fn optional_string(&self, name: &str) -> Result<Option<String>, Failure> {
        let string = |value: JsValue| {
            (value.as_string()).ok_or_else(|| self.invalid(name, &"expected a string"))
        };
        self.get(name).map(string).transpose()
    }

    pub fn string(&self, name: &str) -> Result<String, Failure> {
        (self.optional_string(name)?).ok_or_else(|| self.missing(name))
    }

    pub fn hex(&self, name: &str) -> Result<Option<Vec<u8>>, Failure> {
        let decode = |hex: String| {
            const_hex::decode(hex).map_err(|_| self.invalid(name, &"expected pairs of hex digits"))
        };
        self.optional_string(name)?.map(decode).transpose()
    }

    /// A text's bytes. Those in its `Hex` twin are taken if it has one, so that what
    /// was decoded can be encoded again.
    pub fn text(&self, name: &str) -> Result<Option<Vec<u8>>, Failure> {
        let hex_name = format!("{name}Hex");
        match (self.optional_string(name)?, self.hex(&hex_name)?) {
            (Some(text), Some(bytes)) if text != Text(&bytes).lossy() => {
                Err(self.invalid(&hex_name, &format_args!("these bytes are not `{name}`")))
            }
            (text, bytes) => Ok(bytes.or(text.map(String::into_bytes))),
        }
    }

    pub fn txid(&self, name: &str) -> Result<Txid, Failure> {
        (self.string(name)?.trim().parse()).map_err(|error| self.invalid(name, &error))
    }

    pub fn address(&self, name: &str, network: Network) -> Result<Address, Failure> {
        Address::parse(&self.string(name)?, network).map_err(|error| self.blame(name, error.into()))
    }

    pub fn number(&self, name: &str, least: u16, most: u16) -> Result<u16, Failure> {
        let number = self.get(name).and_then(|value| value.as_f64());
        match number.map(|number| (number, number as u16)) {
            Some((number, whole)) if number == whole.into() && (least..=most).contains(&whole) => {
                Ok(whole)
            }
            _ => Err(self.invalid(
                name,
                &format_args!("expected a whole number from {least} to {most}"),
            )),
        }
    }

    /// Reads each object of a list.
    pub fn list<T>(
        &self,
        name: &str,
        read: impl Fn(&Self) -> Result<T, Failure>,
    ) -> Result<Vec<T>, Failure> {
        let list = (self.get(name))
            .and_then(|value| value.dyn_into::<Array>().ok())
            .filter(|list| list.length() > 0)
            .ok_or_else(|| self.invalid(name, &"expected an array that is not empty"))?;
        let entry = |index| {
            read(&Self {
                object: list.get(index),
                path: format!("{name}[{index}]."),
            })
        };
        (0..list.length()).map(entry).collect()
    }
}
