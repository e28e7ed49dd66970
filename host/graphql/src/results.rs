//! What resolvers are asked, and what they have answered.
//!
//! An object that several parents share is resolved once, and counted as often as the reply will
//! have it. So a cyclic query passes the limit on replies long before it has done that much work.

use std::ops::Range;

use anyhow::Result;
use apollo_compiler::Name;
use apollo_compiler::ast::Type;
use apollo_compiler::executable::Field;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Map;

use crate::cost::Meter;
use crate::error::Error;
use crate::schema::Schema;

/// An object, in whatever form the resolver of its type understands.
pub type Key = Vec<u8>;

#[derive(Clone)]
pub enum Value {
    Null,
    /// A scalar or an enum's value, as JSON.
    Json(String),
    Object(Key),
    List(Vec<Value>),
    Error(Box<Error>),
}

/// Objects of one type, and the fields that are wanted of each.
pub struct Batch {
    pub type_name: Name,
    /// No two are equal. At the top there is one, which is empty.
    pub objects: Vec<Key>,
    pub calls: Vec<Call>,
    /// How often the reply has each object.
    pub(crate) repeats: Vec<u64>,
}

#[derive(Clone)]
pub struct Call {
    pub name: Name,
    pub arguments: Map<String, serde_json::Value>,
    /// Else the plugin's schema has the field.
    pub is_hosts: bool,
    pub(crate) column: usize,
}

pub struct Results<'a, 'm> {
    pub meter: &'a mut Meter<'m>,
    /// For what a client should know, and need not discard the reply for.
    pub warnings: Vec<String>,
    pub(crate) groups: Vec<Group<'a>>,
    pub(crate) columns: Vec<Column<'a>>,
    pub(crate) items: Vec<Cell>,
    pub(crate) json: String,
    pub(crate) errors: Vec<Error>,
}

/// The objects under one field of the query.
pub(crate) struct Group<'a> {
    /// The fields of the query that share its key.
    pub fields: Vec<&'a Field>,
    pub objects: IndexMap<Key, u64, RandomState>,
    pub columns: Range<usize>,
}

/// One field's value for each object of a group.
pub(crate) struct Column<'a> {
    pub field: &'a Field,
    pub cells: Vec<Cell>,
    /// `None` for a scalar.
    pub group: Option<usize>,
}

/// The numbers are places in the lists of [`Results`], and in a group.
#[derive(Clone, Copy)]
pub(crate) enum Cell {
    Null,
    Json { start: u32, end: u32 },
    Object(u32),
    List { start: u32, end: u32 },
    Error(u32),
}

impl Value {
    pub fn of(scalar: impl Serialize) -> Self {
        Self::Json(serde_json::to_string(&scalar).expect("a scalar is JSON"))
    }

    pub fn hex(bytes: &[u8]) -> Self {
        Self::Json(["\"", &const_hex::encode(bytes), "\""].concat())
    }

    pub fn objects(keys: impl IntoIterator<Item = Key>) -> Self {
        Self::List(keys.into_iter().map(Self::Object).collect())
    }
}

impl From<Error> for Value {
    fn from(error: Error) -> Self {
        Self::Error(error.into())
    }
}

impl Call {
    pub(crate) fn new(
        type_name: &str,
        field: &Field,
        arguments: Map<String, serde_json::Value>,
        column: usize,
    ) -> Self {
        Self {
            is_hosts: Schema::is_hosts(type_name, &field.name),
            name: field.name.clone(),
            arguments,
            column,
        }
    }
}

impl<'a, 'm> Results<'a, 'm> {
    pub(crate) fn new(meter: &'a mut Meter<'m>) -> Self {
        Self {
            meter,
            warnings: Vec::new(),
            groups: Vec::new(),
            columns: Vec::new(),
            items: Vec::new(),
            json: String::new(),
            errors: Vec::new(),
        }
    }

    /// Answers a call for the batch's object with this number. It fails once the query costs too much.
    pub fn put(&mut self, batch: &Batch, call: &Call, object: usize, value: Value) -> Result<()> {
        self.set(call.column, object, batch.repeats[object], value)
    }

    pub(crate) fn set(
        &mut self,
        column: usize,
        object: usize,
        repeats: u64,
        value: Value,
    ) -> Result<()> {
        let Column { field, group, .. } = self.columns[column];
        self.columns[column].cells[object] = self.store(value, field.ty(), group, repeats)?;
        Ok(())
    }

    fn store(
        &mut self,
        value: Value,
        ty: &Type,
        group: Option<usize>,
        repeats: u64,
    ) -> Result<Cell> {
        let (cell, reply_bytes, held_bytes) = match (value, ty.is_list(), group) {
            (Value::Null, ..) => (Cell::Null, "null".len(), 0),
            (Value::Json(json), _, None) => {
                let start = self.json.len() as u32;
                self.json.push_str(&json);
                let end = self.json.len() as u32;
                (Cell::Json { start, end }, json.len(), json.len())
            }
            (Value::Object(key), false, Some(group)) => {
                let bytes = key.len() + size_of::<(Key, u64, usize)>();
                let entry = self.groups[group].objects.entry(key);
                let (number, total) = (entry.index(), entry.or_default());
                let held_bytes = if *total == 0 { bytes } else { 0 };
                *total += repeats;
                (Cell::Object(number as u32), "{}".len(), held_bytes)
            }
            (Value::List(values), true, _) => {
                let (start, count) = (self.items.len(), values.len());
                self.meter.spend(count)?;
                self.items.resize(start + count, Cell::Null);
                for (place, value) in (start..).zip(values) {
                    self.items[place] = self.store(value, ty.item_type(), group, repeats)?;
                }
                let (start, end) = (start as u32, (start + count) as u32);
                (
                    Cell::List { start, end },
                    count + 2,
                    count * size_of::<Cell>(),
                )
            }
            (Value::Error(error), ..) => {
                let is_new = self
                    .errors
                    .last()
                    .is_none_or(|it| it.message != error.message);
                let held_bytes = usize::from(is_new) * (size_of::<Error>() + error.message.len());
                self.errors.extend(is_new.then_some(*error));
                (
                    Cell::Error(self.errors.len() as u32 - 1),
                    "null".len(),
                    held_bytes,
                )
            }
            _ => {
                let error = Error::new("internal", format!("the resolver's value is no {ty}"));
                return self.store(error.into(), ty, group, repeats);
            }
        };
        self.meter.add_to_reply(reply_bytes, repeats)?;
        self.meter.hold(held_bytes)?;
        Ok(cell)
    }
}
