//! The host's schema for the chain with a plugin's on top, and the documents that were checked against it.

use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow, bail};
use apollo_compiler::collections::HashMap;
use apollo_compiler::parser::Parser;
use apollo_compiler::schema::{ExtendedType, Implementers};
use apollo_compiler::validation::{DiagnosticList, Valid};
use apollo_compiler::{ExecutableDocument, Name};
use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::unsync::Cache;

use crate::cost::TooCostly;
use crate::error::Error;
use crate::expansion::{self, SELECTIONS};

const CHAIN: &str = include_str!("chain.graphql");
/// Runs of white space count too.
const TOKENS: usize = 100_000;
/// Of brackets.
const NESTING: usize = 100;
/// Each operation is checked against every fragment that it reaches.
const OPERATIONS: usize = 64;
const CACHED_BYTES: u64 = 16 << 20;
const REPORTED_ERRORS: usize = 20;

static HOSTS: LazyLock<apollo_compiler::Schema> = LazyLock::new(|| {
    apollo_compiler::Schema::parse(CHAIN, "chain.graphql").expect("the host's schema parses")
});

pub struct Schema {
    pub(crate) types: Valid<apollo_compiler::Schema>,
    pub(crate) implementers: HashMap<Name, Implementers>,
    documents: Mutex<Cache<String, Arc<Document>, Size>>,
}

pub struct Document {
    pub executable: Valid<ExecutableDocument>,
    /// About what it takes in memory.
    bytes: usize,
}

#[derive(Clone)]
struct Size;

impl Weighter<String, Arc<Document>> for Size {
    fn weight(&self, _: &String, document: &Arc<Document>) -> u64 {
        document.bytes as u64
    }
}

impl Schema {
    /// `plugins` has the plugin's types, and extends the host's.
    pub fn new(plugins: &str) -> Result<Self> {
        let invalid = |errors: DiagnosticList| {
            let first = errors.iter().next().map(|it| it.error.to_string());
            anyhow!(
                "its GraphQL schema is not valid: {}",
                first.unwrap_or_default()
            )
        };
        let built = apollo_compiler::Schema::builder()
            .parse(CHAIN, "chain.graphql")
            .parse(plugins, "plugin.graphql")
            .build()
            .map_err(|it| invalid(it.errors))?;
        let types = built.validate().map_err(|it| invalid(it.errors))?;
        // A resolver's objects do not say what type they have.
        let is_abstract = |it: &&ExtendedType| it.is_interface() || it.is_union();
        if let Some(found) = types.types.values().find(is_abstract) {
            bail!(
                "its GraphQL schema has the interface or union {}, and the host runs neither",
                found.name()
            );
        }
        Ok(Self {
            implementers: types.implementers_map(),
            types,
            documents: Cache::with_weighter(CACHED_BYTES, Size).into(),
        })
    }

    pub(crate) fn is_hosts(type_name: &str, field: &str) -> bool {
        (HOSTS.get_object(type_name)).is_some_and(|it| it.fields.contains_key(field))
    }

    pub(crate) fn document(&self, text: &str) -> Result<Arc<Document>, Vec<Error>> {
        if let Some(cached) = self.documents.lock().get(text) {
            return Ok(cached.clone());
        }
        let mut parser = Parser::new().token_limit(TOKENS).recursion_limit(NESTING);
        let parsed = parser.parse_ast(text, "query");
        let over = |what: String| vec![Error::new("tooLarge", format!("a query may have {what}"))];
        if parser.tokens_reached() > TOKENS {
            return Err(over(format!("{TOKENS} tokens at most")));
        }
        if parser.recursion_reached() > NESTING {
            return Err(over(format!("{NESTING} levels at most")));
        }
        let parsed = parsed.map_err(|it| errors("GRAPHQL_PARSE_FAILED", &it.errors))?;
        let definitions = parsed.definitions.iter();
        if definitions
            .filter_map(|it| it.as_operation_definition())
            .count()
            > OPERATIONS
        {
            return Err(over(format!("{OPERATIONS} operations at most")));
        }
        if !expansion::is_small(&parsed) {
            let why = format!("its fragments nest too deep, or come to over {SELECTIONS} fields");
            return Err(vec![Error::new("tooCostly", TooCostly(why))]);
        }
        let document = Arc::new(Document {
            executable: (parsed.to_executable_validate(&self.types))
                .map_err(|it| errors("GRAPHQL_VALIDATION_FAILED", &it.errors))?,
            bytes: 1024 + 2 * text.len() + 100 * parser.tokens_reached(),
        });
        self.documents.lock().insert(text.into(), document.clone());
        Ok(document)
    }
}

fn errors(code: &'static str, found: &DiagnosticList) -> Vec<Error> {
    // The validator drops a field that is unknown, and then finds its parent empty. That is no cause.
    let (empty, causes): (Vec<_>, Vec<_>) = (found.iter())
        .partition(|it| it.error.unstable_error_name() == Some("MissingSubselection"));
    let reported = if causes.is_empty() { empty } else { causes };
    let first = reported.iter().take(REPORTED_ERRORS);
    first.map(|it| Error::of(code, it.to_json())).collect()
}
