//! Runs an operation, a level at a time.

use std::mem;

use anyhow::{Result, ensure};
use apollo_compiler::executable::{Field, SelectionSet};

use crate::cost::{Meter, TooCostly};
use crate::introspection::Introspection;
use crate::operation::Operation;
use crate::reply::Reply;
use crate::results::{Batch, Call, Cell, Column, Group, Key, Results, Value};
use crate::{arguments, selections};

/// Fragments can make a query deeper than its brackets.
const LEVELS: usize = 100;

pub trait Resolver {
    /// Gives `results` a value for each call and object of each batch. An error ends the query.
    fn resolve(&mut self, level: &[Batch], results: &mut Results) -> Result<()>;
}

impl Operation {
    /// `roots` are the values of [`Self::root_calls`], if the caller has resolved those.
    pub fn execute(
        &self,
        roots: Option<&[Value]>,
        resolver: &mut dyn Resolver,
        meter: &mut Meter,
    ) -> Result<Reply> {
        let mut results = Results::new(meter);
        let mut top = Group::under(Vec::new());
        top.objects.insert(Key::new(), 1);
        results.groups.push(top);

        let (mut level, mut depth) = (0..1, 0);
        while !level.is_empty() {
            ensure!(
                depth <= LEVELS,
                TooCostly(format!("it has over {LEVELS} levels"))
            );
            let mut batches = Vec::new();
            for group in level.clone() {
                batches.extend(self.batch_of(group, &mut results)?);
            }
            match roots.filter(|_| depth == 0) {
                None => resolver.resolve(&batches, &mut results)?,
                Some(roots) => {
                    for (call, value) in batches[0].calls.iter().zip(roots) {
                        results.put(&batches[0], call, 0, value.clone())?;
                    }
                }
            }
            (level, depth) = (level.end..results.groups.len(), depth + 1);
        }
        Reply::of(results, self)
    }

    /// Adds the group's columns, pays for them, and fills in those that need no resolver.
    fn batch_of<'a>(
        &'a self,
        group: usize,
        results: &mut Results<'a, '_>,
    ) -> Result<Option<Batch>> {
        let Group {
            fields, objects, ..
        } = &mut results.groups[group];
        if objects.is_empty() {
            return Ok(None);
        }
        let sets: Vec<&SelectionSet> = match group {
            0 => vec![&self.definition.selection_set],
            _ => fields.iter().map(|it| &it.selection_set).collect(),
        };
        let (objects, repeats): (Vec<_>, Vec<_>) = mem::take(objects).into_iter().unzip();
        let (total, type_name) = (repeats.iter().sum(), sets[0].ty.clone());
        let (first, mut calls) = (results.columns.len(), Vec::new());
        let mut introspection = Introspection::default();

        for (key, fields) in selections::collect(sets, self, results.meter)? {
            results.meter.spend(objects.len())?;
            results
                .meter
                .add_to_reply(key.len() + r#""":,"#.len(), total)?;
            results
                .meter
                .hold(size_of::<Column>() + objects.len() * size_of::<Cell>())?;
            let (field, column) = (fields[0], results.columns.len());
            let known = match field.name.as_str() {
                "__typename" => Some(Value::of(&type_name)),
                "__schema" | "__type" if group == 0 => {
                    Some(introspection.take(key, self, results.meter)?)
                }
                _ => None,
            };
            let has_objects = known.is_none() && !field.selection_set.selections.is_empty();
            results.columns.push(Column {
                field,
                cells: vec![Cell::Null; objects.len()],
                group: has_objects.then_some(results.groups.len()),
            });
            results
                .groups
                .extend(has_objects.then(|| Group::under(fields)));
            let value = match known {
                Some(value) => value,
                None => match arguments::of(field, self, results.meter)? {
                    Ok(arguments) => {
                        calls.push(Call::new(&type_name, field, arguments, column));
                        continue;
                    }
                    Err(error) => error.into(),
                },
            };
            for (object, &repeats) in repeats.iter().enumerate() {
                results.set(column, object, repeats, value.clone())?;
            }
        }
        results.groups[group].columns = first..results.columns.len();
        Ok(Some(Batch {
            type_name,
            objects,
            calls,
            repeats,
        }))
    }
}

impl<'a> Group<'a> {
    fn under(fields: Vec<&'a Field>) -> Self {
        Self {
            fields,
            objects: Default::default(),
            columns: 0..0,
        }
    }
}
