//! A request that has been checked against a schema, and is ready to run.

use std::sync::Arc;

use anyhow::Result;
use apollo_compiler::executable::{self, OperationType};
use apollo_compiler::request::coerce_variable_values;
use apollo_compiler::response::JsonMap;
use apollo_compiler::{ExecutableDocument, Node};
use memo_decoder::Network;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::arguments;
use crate::cost::Meter;
use crate::error::Error;
use crate::results::Call;
use crate::schema::{Document, Schema};
use crate::selections;

/// How far [`Operation::selected`] looks.
const SELECTED_LEVELS: usize = 4;

/// A request as clients send it.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub query: Option<String>,
    pub operation_name: Option<String>,
    pub variables: Option<Map<String, Value>>,
    pub extensions: Option<Map<String, Value>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Query,
    Mutation,
    Subscription,
}

pub struct Operation {
    pub(crate) schema: Arc<Schema>,
    document: Arc<Document>,
    pub(crate) definition: Node<executable::Operation>,
    /// With their defaults.
    pub(crate) variables: Map<String, Value>,
    pub(crate) network: Network,
}

impl Operation {
    pub fn new(schema: Arc<Schema>, params: &Params, network: Network) -> Result<Self, Vec<Error>> {
        let document = schema.document(params.text().map_err(|it| vec![it])?)?;
        let executable = &document.executable;
        let refused = |it: apollo_compiler::request::RequestError| {
            vec![Error::of(
                "malformed",
                it.to_graphql_error(&executable.sources),
            )]
        };
        let name = params.operation_name.as_deref().filter(|it| !it.is_empty());
        let definition = executable.operations.get(name).map_err(refused)?.clone();
        let given = for_apollo(params.variables.iter().flatten());
        let coerced =
            coerce_variable_values(&schema.types, &definition, &given).map_err(refused)?;
        let variables = serde_json::to_value(&*coerced).and_then(serde_json::from_value);
        Ok(Self {
            variables: variables.expect("variables are a JSON object"),
            schema,
            document,
            definition,
            network,
        })
    }

    pub fn kind(&self) -> Kind {
        match self.definition.operation_type {
            OperationType::Query => Kind::Query,
            OperationType::Mutation => Kind::Mutation,
            OperationType::Subscription => Kind::Subscription,
        }
    }

    /// The fields at the top, in order, for a caller that resolves those itself.
    pub fn root_calls(&self, meter: &mut Meter) -> Result<Result<Vec<Call>, Error>> {
        let (root, mut calls) = (&self.definition.selection_set, Vec::new());
        for fields in selections::collect([root], self, meter)?.values() {
            if !fields[0].name.starts_with("__") {
                match arguments::of(fields[0], self, meter)? {
                    Ok(arguments) => calls.push(Call::new(&root.ty, fields[0], arguments, 0)),
                    Err(error) => return Ok(Err(error)),
                }
            }
        }
        Ok(Ok(calls))
    }

    /// The fields under those at the top, as paths such as `lock.profile`, four levels down.
    pub fn selected(&self, meter: &mut Meter) -> Result<Vec<String>> {
        let mut level = vec![(None, vec![&self.definition.selection_set])];
        let mut paths = Vec::new();
        for _ in 0..=SELECTED_LEVELS {
            for (above, sets) in std::mem::take(&mut level) {
                for fields in selections::collect(sets, self, meter)?.values() {
                    let path: Option<String> =
                        above.as_ref().map(|it| format!("{it}{}", fields[0].name));
                    let sets = fields.iter().map(|it| &it.selection_set).collect();
                    level.push((
                        Some(
                            path.as_ref()
                                .map_or_else(String::new, |it| format!("{it}.")),
                        ),
                        sets,
                    ));
                    paths.extend(path);
                }
            }
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    pub(crate) fn document(&self) -> &apollo_compiler::validation::Valid<ExecutableDocument> {
        &self.document.executable
    }
}

pub(crate) fn for_apollo<'a>(variables: impl Iterator<Item = (&'a String, &'a Value)>) -> JsonMap {
    variables
        .map(|(name, it)| (name.as_str().into(), it.clone().into()))
        .collect()
}

impl Params {
    fn text(&self) -> Result<&str, Error> {
        let is_persisted =
            (self.extensions.as_ref()).is_some_and(|it| it.contains_key("persistedQuery"));
        match self.query.as_deref().filter(|it| !it.trim().is_empty()) {
            Some(text) => Ok(text),
            // On these words, Apollo's clients send the query in full.
            None if is_persisted => Err(Error::new(
                "PERSISTED_QUERY_NOT_SUPPORTED",
                "PersistedQueryNotSupported",
            )),
            None => Err(Error::new("malformed", "the request has no query")),
        }
    }
}
