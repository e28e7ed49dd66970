//! Writes results as JSON. A null where the schema allows none makes its parent null.

use anyhow::Result;
use apollo_compiler::ast::Type;
use serde_json::json;

use crate::error::Error;
use crate::operation::Operation;
use crate::results::{Cell, Column, Results};

/// The first so many are listed.
const ERRORS: usize = 100;

pub struct Reply {
    /// The JSON up to the end of `data`, or `None` if nothing was run.
    start: Option<String>,
    pub errors: Vec<Error>,
    warnings: Vec<String>,
}

enum Segment<'a> {
    Key(&'a str),
    Index(usize),
}

struct Writer<'a, 'r, 'm> {
    results: &'a Results<'r, 'm>,
    operation: &'a Operation,
    out: String,
    path: Vec<Segment<'a>>,
    errors: Vec<Error>,
}

const START: &str = r#"{"data":"#;

impl Reply {
    /// For a request that could not be run.
    pub fn refusal(errors: Vec<Error>) -> Self {
        Self {
            start: None,
            errors,
            warnings: Vec::new(),
        }
    }

    /// For one that was begun and given up.
    pub fn failure(errors: Vec<Error>) -> Self {
        Self {
            start: Some(format!("{START}null")),
            ..Self::refusal(errors)
        }
    }

    pub(crate) fn of(results: Results, operation: &Operation) -> Result<Self> {
        let bytes = results.meter.reply_bytes() + 64;
        results.meter.hold(bytes)?;
        let mut writer = Writer {
            results: &results,
            operation,
            out: String::with_capacity(bytes),
            path: Vec::new(),
            errors: Vec::new(),
        };
        writer.out.push_str(START);
        let is_whole = writer.object(0, 0);
        let Writer { out, errors, .. } = writer;
        Ok(match is_whole {
            false => Self::failure(errors),
            true => Self {
                start: Some(out),
                errors,
                warnings: results.warnings,
            },
        })
    }

    pub fn into_json(self) -> String {
        let Some(mut out) = self.start else {
            return json!({ "errors": self.errors }).to_string();
        };
        if !self.errors.is_empty() {
            out += &format!(r#","errors":{}"#, json!(self.errors));
        }
        if !self.warnings.is_empty() {
            out += &format!(r#","extensions":{}"#, json!({ "warnings": self.warnings }));
        }
        out + "}"
    }
}

/// The methods that write return false if the parent must be null instead.
impl<'a> Writer<'a, '_, '_> {
    fn object(&mut self, group: usize, object: usize) -> bool {
        let results = self.results;
        self.out.push('{');
        for (number, column) in results.columns[results.groups[group].columns.clone()]
            .iter()
            .enumerate()
        {
            let key = column.field.response_key();
            self.out
                .extend([if number == 0 { "\"" } else { ",\"" }, key, "\":"]);
            if !self.value(
                Segment::Key(key),
                column.cells[object],
                column.field.ty(),
                column,
            ) {
                return false;
            }
        }
        self.out.push('}');
        true
    }

    fn list(&mut self, items: &[Cell], ty: &Type, column: &Column) -> bool {
        self.out.push('[');
        for (number, &item) in items.iter().enumerate() {
            self.out.extend((number > 0).then_some(','));
            if !self.value(Segment::Index(number), item, ty, column) {
                return false;
            }
        }
        self.out.push(']');
        true
    }

    fn value(&mut self, at: Segment<'a>, cell: Cell, ty: &Type, column: &Column) -> bool {
        let (results, before) = (self.results, self.out.len());
        self.path.push(at);
        let is_written = match cell {
            Cell::Json { start, end } => {
                self.out
                    .push_str(&results.json[start as usize..end as usize]);
                true
            }
            Cell::Object(object) => column
                .group
                .is_some_and(|it| self.object(it, object as usize)),
            Cell::List { start, end } => self.list(
                &results.items[start as usize..end as usize],
                ty.item_type(),
                column,
            ),
            Cell::Error(number) => self.fail(column, || results.errors[number as usize].clone()),
            Cell::Null if ty.is_non_null() => self.fail(column, || {
                Error::new("notFound", format!("there is no {}", column.field.name))
            }),
            Cell::Null => false,
        };
        self.path.pop();
        if !is_written {
            self.out.truncate(before);
            self.out.push_str("null");
        }
        is_written || !ty.is_non_null()
    }

    fn fail(&mut self, column: &Column, error: impl FnOnce() -> Error) -> bool {
        if self.errors.len() < ERRORS {
            let mut error = error();
            let place = column.field.response_key().location();
            let sources = &self.operation.document().sources;
            error.locations = Vec::from_iter(place.and_then(|it| it.line_column(sources)));
            error.path = Vec::from_iter(self.path.iter().map(|segment| match *segment {
                Segment::Key(key) => key.into(),
                Segment::Index(index) => index.into(),
            }));
            self.errors.push(error);
        }
        false
    }
}
