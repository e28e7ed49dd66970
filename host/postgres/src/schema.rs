//! The schema's name, and its two tables.

use std::fmt;

use anyhow::{Result, ensure};
use postgres::Transaction;
use postgres::types::Type;
use postgres_protocol::escape::escape_identifier;

/// PostgreSQL cuts a longer name short in silence.
const NAME_BYTES: usize = 63;

/// Those of `actions`. An operator may add others.
pub const COLUMNS: &str = "txid, vout, height, position, block_hash, time, action, author, data";
pub const TYPES: [Type; 9] = [
    Type::TEXT,
    Type::INT4,
    Type::INT4,
    Type::INT4,
    Type::TEXT,
    Type::TIMESTAMPTZ,
    Type::TEXT,
    Type::TEXT,
    Type::JSONB,
];

/// It is displayed quoted, as SQL takes it.
pub struct Schema {
    pub(crate) name: String,
}

impl Schema {
    pub fn new(name: &str) -> Result<Self> {
        let name = name.trim();
        ensure!(
            (1..=NAME_BYTES).contains(&name.len()),
            "--schema must have 1 to {NAME_BYTES} bytes"
        );
        ensure!(
            name != "$user" && !name.starts_with("pg_"),
            "PostgreSQL reserves the name {name}: give --schema another"
        );
        Ok(Self { name: name.into() })
    }

    /// The key and the indexes come later, since a load is quicker without them.
    pub(crate) fn create(&self, transaction: &mut Transaction) -> Result<()> {
        // IF NOT EXISTS would need the right to create even where an administrator has made the schema.
        let exists = "SELECT FROM pg_namespace WHERE nspname = $1";
        if transaction.query_opt(exists, &[&self.name])?.is_none() {
            transaction.batch_execute(&format!("CREATE SCHEMA {self}"))?;
        }
        // The collation "C" is the quickest, and does not change with the system's libraries.
        Ok(transaction.batch_execute(&format!(
            r#"CREATE TABLE {self}.actions (
                txid text COLLATE "C" NOT NULL,
                vout integer NOT NULL,
                height integer NOT NULL,
                position integer NOT NULL,
                block_hash text COLLATE "C" NOT NULL,
                time timestamptz NOT NULL,
                action text COLLATE "C" NOT NULL,
                author text COLLATE "C",
                data jsonb NOT NULL
            );
            CREATE TABLE {self}.cursor (
                height integer,
                block_hash text,
                network text NOT NULL,
                start_height integer NOT NULL,
                plugin text NOT NULL,
                plugin_sha256 text NOT NULL,
                revision integer NOT NULL,
                definitions jsonb,
                format integer PRIMARY KEY
            )"#
        ))?)
    }

    /// Something in it, quoted.
    pub(crate) fn item(&self, name: &str) -> String {
        format!("{self}.{}", escape_identifier(name))
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&escape_identifier(&self.name))
    }
}
