//! A field's arguments as a resolver gets them: with variables and defaults filled in, and scalars read.

use anyhow::Result;
use apollo_compiler::ast::{self, InputValueDefinition, Type};
use apollo_compiler::executable::Field;
use apollo_compiler::schema::ExtendedType;
use serde_json::{Map, Value};

use crate::cost::Meter;
use crate::error::Error;
use crate::operation::Operation;
use crate::scalars;

/// For each value, since one variable may be used many times.
const VALUE_COST: usize = 20;

/// Those that are null are left out. The inner error is the client's.
pub fn of(
    field: &Field,
    operation: &Operation,
    meter: &mut Meter,
) -> Result<Result<Map<String, Value>, Error>> {
    let mut arguments = Map::new();
    for definition in &field.definition.arguments {
        let given = field.specified_argument_by_name(&definition.name);
        let given = given.and_then(|it| substitute(it, operation));
        if let Some(given) = &given {
            charge(given, meter)?;
        }
        match read_input(given, definition, operation) {
            Ok(Value::Null) => {}
            Ok(value) => _ = arguments.insert(definition.name.to_string(), value),
            Err(why) => {
                let message = format!("{} {why}", definition.name);
                return Ok(Err(Error::new("malformed", message)));
            }
        }
    }
    Ok(Ok(arguments))
}

/// A variable's value is not copied until it has been paid for.
enum Given<'a> {
    Variable(&'a Value),
    Literal(Value),
    List(Vec<Self>),
    Object(Vec<(&'a str, Self)>),
}

/// `None` for a variable that was not given.
fn substitute<'a>(value: &'a ast::Value, operation: &'a Operation) -> Option<Given<'a>> {
    let number = |text: &str| Given::Literal(text.parse().unwrap_or_default());
    Some(match value {
        ast::Value::Variable(name) => Given::Variable(operation.variables.get(name.as_str())?),
        ast::Value::Null => Given::Literal(Value::Null),
        ast::Value::Enum(name) => Given::Literal(name.as_str().into()),
        ast::Value::String(text) => Given::Literal(text.as_str().into()),
        ast::Value::Boolean(flag) => Given::Literal((*flag).into()),
        ast::Value::Int(text) => number(text.as_str()),
        ast::Value::Float(text) => number(text.as_str()),
        ast::Value::List(items) => {
            let item = |it| substitute(it, operation).unwrap_or(Given::Literal(Value::Null));
            Given::List(items.iter().map(|it| item(it)).collect())
        }
        ast::Value::Object(fields) => Given::Object(
            (fields.iter())
                .filter_map(|(name, it)| Some((name.as_str(), substitute(it, operation)?)))
                .collect(),
        ),
    })
}

impl Given<'_> {
    fn into_value(self) -> Value {
        match self {
            Self::Variable(value) => value.clone(),
            Self::Literal(value) => value,
            Self::List(items) => items.into_iter().map(Self::into_value).collect(),
            Self::Object(fields) => (fields.into_iter())
                .map(|(name, it)| (name, it.into_value()))
                .collect(),
        }
    }
}

fn charge(given: &Given, meter: &mut Meter) -> Result<()> {
    match given {
        Given::Variable(value) => charge_value(value, meter),
        Given::Literal(value) => charge_value(value, meter),
        Given::List(items) => items.iter().try_for_each(|it| charge(it, meter)),
        Given::Object(fields) => fields.iter().try_for_each(|(_, it)| charge(it, meter)),
    }
}

fn charge_value(value: &Value, meter: &mut Meter) -> Result<()> {
    let bytes = value.as_str().map_or(0, str::len);
    meter.spend(VALUE_COST + bytes / 16)?;
    meter.hold(size_of::<Value>() + bytes)?;
    match value {
        Value::Array(items) => items.iter().try_for_each(|it| charge_value(it, meter)),
        Value::Object(fields) => fields.iter().try_for_each(|(name, it)| {
            meter.spend(name.len() / 16)?;
            charge_value(it, meter)
        }),
        _ => Ok(()),
    }
}

fn read_input(
    given: Option<Given>,
    definition: &InputValueDefinition,
    operation: &Operation,
) -> Result<Value, String> {
    let given = given.or_else(|| substitute(definition.default_value.as_ref()?, operation));
    let value = given.map_or(Value::Null, Given::into_value);
    read(value, &definition.ty, operation)
}

fn read(value: Value, wanted: &Type, operation: &Operation) -> Result<Value, String> {
    let name = wanted.inner_named_type();
    match (value, operation.schema.types.types.get(name)) {
        (Value::Null, _) if wanted.is_non_null() => Err("must not be null".into()),
        (Value::Null, _) => Ok(Value::Null),
        // How Memo's desktop app says that it has no cursor yet.
        (Value::String(text), _)
            if text.is_empty()
                && matches!(wanted, Type::Named(it) if it == "Hash" || it == "Date") =>
        {
            Ok(Value::Null)
        }
        (Value::Array(items), _) if wanted.is_list() => (items.into_iter().zip(1..))
            .map(|(item, number)| {
                read(item, wanted.item_type(), operation)
                    .map_err(|why| format!("has an item, number {number}, that {why}"))
            })
            .collect(),
        (only, _) if wanted.is_list() => read(vec![only].into(), wanted, operation),
        (Value::Object(mut given), Some(ExtendedType::InputObject(input))) => (input.fields.iter())
            .map(|(name, field)| {
                let given = given.remove(name.as_str()).map(Given::Literal);
                Ok((name.as_str(), read_input(given, field, operation)?))
            })
            .collect(),
        (value, _) => scalars::read(name, value, operation.network),
    }
}
