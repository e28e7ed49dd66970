//! Which fields a selection set asks for, once its fragments and directives are applied.

use std::collections::HashSet;

use anyhow::Result;
use apollo_compiler::executable::{DirectiveList, Field, Selection, SelectionSet, Value};
use indexmap::IndexMap;

use crate::cost::Meter;
use crate::operation::Operation;

const SELECTION_COST: usize = 20;

/// By the key that they have in the reply. Every type is an object's, so every fragment applies.
pub fn collect<'a>(
    sets: impl IntoIterator<Item = &'a SelectionSet>,
    operation: &'a Operation,
    meter: &mut Meter,
) -> Result<IndexMap<&'a str, Vec<&'a Field>>> {
    let (mut fields, mut spread) = (IndexMap::<_, Vec<_>>::new(), HashSet::new());
    for set in sets {
        let mut open = vec![set.selections.iter()];
        while let Some(rest) = open.last_mut() {
            let Some(selection) = rest.next() else {
                open.pop();
                continue;
            };
            meter.spend(SELECTION_COST)?;
            match selection {
                _ if is_left_out(selection.directives(), operation) => {}
                Selection::Field(field) => {
                    (fields.entry(field.response_key().as_str()).or_default()).push(&**field);
                }
                Selection::InlineFragment(it) => open.push(it.selection_set.selections.iter()),
                Selection::FragmentSpread(it) if spread.insert(&it.fragment_name) => {
                    let fragment = it.fragment_def(operation.document());
                    open.extend(fragment.map(|it| it.selection_set.selections.iter()));
                }
                Selection::FragmentSpread(_) => {}
            }
        }
    }
    Ok(fields)
}

fn is_left_out(directives: &DirectiveList, operation: &Operation) -> bool {
    let condition = |name| match &**directives.get(name)?.specified_argument_by_name("if")? {
        Value::Variable(name) => operation.variables.get(name.as_str())?.as_bool(),
        literal => literal.to_bool(),
    };
    condition("skip") == Some(true) || condition("include") == Some(false)
}
