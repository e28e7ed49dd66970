//! A connection that alone may write to a schema.

use anyhow::{Result, ensure};
use postgres::Client;
use postgres::error::SqlState;

use crate::failure::Taken;
use crate::schema::Schema;
use crate::server::Server;

/// A server passes over those that it does not know.
const SETTINGS: [(&str, &str); 10] = [
    // A role's usual limits would end a load.
    ("statement_timeout", "0"),
    ("transaction_timeout", "0"),
    ("idle_in_transaction_session_timeout", "0"),
    // The server is to notice soon that an exporter has gone, and free its lock.
    ("client_connection_check_interval", "500"),
    ("tcp_keepalives_idle", "20"),
    ("tcp_keepalives_interval", "5"),
    ("tcp_keepalives_count", "4"),
    // Compiling costs more than any statement here gains by it.
    ("jit", "off"),
    // A reload hands all its rows to the shards.
    ("citus.max_intermediate_result_size", "-1"),
    // Otherwise a view cannot change in a transaction that has written to them.
    ("citus.multi_shard_modify_mode", "sequential"),
];
/// For the session of an exporter that was just killed to end.
const LOCK_WAIT: &str = "3s";

pub fn open(server: &Server, schema: &Schema) -> Result<Client> {
    let mut client = server.connect()?;
    let encoding: String = client.query_one("SHOW server_encoding", &[])?.try_get(0)?;
    ensure!(
        ["UTF8", "SQL_ASCII"].contains(&&*encoding),
        "the database's encoding is {encoding}, which cannot hold every text: use one made with `createdb --encoding UTF8 --template template0`"
    );
    let (names, values): (Vec<_>, Vec<_>) = SETTINGS.into_iter().unzip();
    client.execute(
        "SELECT set_config(name, value, false) FROM unnest($1::text[], $2::text[]) wanted (name, value)
        WHERE current_setting(name, true) IS NOT NULL",
        &[&names, &values],
    )?;

    // The lock is the session's, and outlasts this transaction.
    let mut transaction = client.transaction()?;
    transaction.batch_execute(&format!("SET LOCAL lock_timeout = '{LOCK_WAIT}'"))?;
    match transaction.execute(
        "SELECT pg_advisory_lock(hashtextextended('memo-host ' || $1, 0))",
        &[&schema.name],
    ) {
        Err(error) if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) => {
            Err(Taken(schema.to_string()))?
        }
        outcome => outcome?,
    };
    transaction.commit()?;
    Ok(client)
}
