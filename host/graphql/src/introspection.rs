//! `__schema` and `__type`. `apollo-compiler` answers them in one go, so they are bounded beforehand.

use anyhow::{Result, ensure};
use apollo_compiler::introspection::{check_max_depth, partial_execute};
use apollo_compiler::response::JsonMap;
use apollo_compiler::validation::Valid;

use crate::cost::{Meter, TooCostly};
use crate::error::Error;
use crate::operation::{Operation, for_apollo};
use crate::results::Value;
use crate::selections;

/// With fragments written out. The query that tools send has under 300.
const FIELDS: usize = 600;
/// A key comes once for each type or field of the schema, so a longer one counts as several.
const KEY_BYTES: usize = 32;

/// The answers for one operation, once it has asked for any.
#[derive(Default)]
pub struct Introspection(Option<Result<JsonMap, Error>>);

impl Introspection {
    /// The value at this key of the reply.
    pub fn take(&mut self, key: &str, operation: &Operation, meter: &mut Meter) -> Result<Value> {
        let answers = match &mut self.0 {
            Some(answers) => answers,
            none => none.insert(run(operation, meter)?),
        };
        Ok(match answers {
            Ok(answers) => Value::of(answers.remove(key)),
            Err(error) => error.clone().into(),
        })
    }
}

fn run(operation: &Operation, meter: &mut Meter) -> Result<Result<JsonMap, Error>> {
    let (document, definition) = (operation.document(), &operation.definition);
    let mut open = selections::collect([&definition.selection_set], operation, meter)?;
    open.retain(|_, fields| fields[0].name.starts_with("__"));
    let (mut open, mut count) = (Vec::from_iter(open.into_values()), 0);
    while let Some(fields) = open.pop() {
        count += 1 + fields[0].response_key().len() / KEY_BYTES;
        ensure!(
            count <= FIELDS,
            TooCostly(format!("it introspects over {FIELDS} fields"))
        );
        let sets = fields.iter().map(|it| &it.selection_set);
        open.extend(selections::collect(sets, operation, meter)?.into_values());
    }
    ensure!(
        check_max_depth(document, definition).is_ok(),
        TooCostly("its introspection nests too many lists".into())
    );

    let schema = &operation.schema;
    let variables = Valid::assume_valid(for_apollo(operation.variables.iter()));
    let reply = partial_execute(
        &schema.types,
        &schema.implementers,
        document,
        definition,
        &variables,
    );
    Ok(match reply {
        Ok(mut reply) if !reply.errors.is_empty() => {
            Err(Error::of("malformed", reply.errors.remove(0)))
        }
        Ok(reply) => Ok(reply.data.unwrap_or_default()),
        Err(error) => Err(Error::new("malformed", error.message())),
    })
}
