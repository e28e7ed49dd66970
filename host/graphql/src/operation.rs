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

use crate::error::Error;
use crate::schema::{Document, Schema};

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
