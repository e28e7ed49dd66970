//! The key, the indexes and the views. What is as it should be is left alone, so that it keeps its
//! grants and no reader waits.

use std::collections::HashSet;

use anyhow::{Context, Result};
use itertools::Itertools;
use memo_index::protocol::Definitions;
use memo_index::{Message, SendMessage};
use postgres::Transaction;
use postgres::error::SqlState;
use postgres::types::Json;
use postgres_protocol::escape::escape_identifier;

use crate::schema::Schema;

const KEY: &str = "actions_pkey";
const OWN_INDEXES: [(&str, &str); 3] = [
    ("actions_by_height", "(height, position)"),
    ("actions_by_author", "(author, height)"),
    ("actions_by_time", "(time)"),
];

type Definition = (String, String);

/// Returns whether it has built an index.
pub fn ensure(
    transaction: &mut Transaction,
    schema: &Schema,
    plugins: &Definitions,
    show: SendMessage,
) -> Result<bool> {
    let own = OWN_INDEXES.map(|(name, how)| (name.into(), how.into()));
    let wanted = Definitions {
        views: plugins.views.clone(),
        indexes: [&own[..], &plugins.indexes].concat(),
    };
    let names = "SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1";
    let present: HashSet<String> = transaction
        .query(names, &[&schema.name])?
        .iter()
        .map(|it| it.get(0))
        .collect();
    let stored = transaction.query_one(&format!("SELECT definitions FROM {schema}.cursor"), &[])?;
    let Json(mut made) = stored
        .try_get::<_, Option<_>>(0)?
        .unwrap_or(Json(Definitions::default()));
    made.views.retain(|it| present.contains(&it.0));
    made.indexes.retain(|it| present.contains(&it.0));
    if made == wanted && present.contains(KEY) {
        return Ok(false);
    }

    // The plugin's SQL does not know the schema.
    transaction.execute(
        "SELECT set_config('search_path', $1, true)",
        &[&schema.to_string()],
    )?;
    for (name, _) in made
        .indexes
        .iter()
        .filter(|it| !wanted.indexes.contains(it))
    {
        transaction.execute(&format!("DROP INDEX {}", schema.item(name)), &[])?;
    }
    let lacking = Vec::from_iter(
        wanted
            .indexes
            .iter()
            .filter(|it| !made.indexes.contains(it)),
    );
    if !lacking.is_empty() {
        show(Message::Remark(format!(
            "building {} indexes",
            lacking.len()
        )))?;
    }
    // Each is prepared, so that it cannot be several statements.
    for (name, how) in &lacking {
        let sql = format!(
            "CREATE INDEX {} ON {schema}.actions {how}",
            escape_identifier(name)
        );
        transaction
            .execute(&sql, &[])
            .with_context(|| format!("cannot make the index {name}"))?;
    }
    // After those, since readers wait for this one.
    if !present.contains(KEY) {
        transaction.execute(
            &format!("ALTER TABLE {schema}.actions ADD CONSTRAINT {KEY} PRIMARY KEY (txid, vout)"),
            &[],
        )?;
    }

    let mut attempt = transaction.transaction()?;
    match replace_views(&mut attempt, schema, &made.views, &wanted.views) {
        Ok(()) => attempt.commit()?,
        // A view can be replaced only by one that begins with the same columns.
        Err(error)
            if error.downcast_ref().and_then(postgres::Error::code)
                == Some(&SqlState::INVALID_TABLE_DEFINITION) =>
        {
            attempt.rollback()?;
            replace_views(transaction, schema, &made.views, &[])?;
            replace_views(transaction, schema, &[], &wanted.views)?;
        }
        Err(error) => return Err(error),
    }
    transaction.execute(
        &format!("UPDATE {schema}.cursor SET definitions = $1"),
        &[&Json(&wanted)],
    )?;
    Ok(!lacking.is_empty())
}

fn replace_views(
    transaction: &mut Transaction,
    schema: &Schema,
    made: &[Definition],
    wanted: &[Definition],
) -> Result<()> {
    let has = |views: &[Definition], name: &str| views.iter().any(|it| it.0 == name);
    for (name, query) in wanted.iter().filter(|it| !made.contains(it)) {
        // A view of the operator's own with this name is never replaced.
        let verb = if has(made, name) {
            "CREATE OR REPLACE"
        } else {
            "CREATE"
        };
        let sql = format!("{verb} VIEW {} AS {query}", schema.item(name));
        transaction
            .execute(&sql, &[])
            .with_context(|| format!("cannot make the view {name}"))?;
    }
    let gone = made
        .iter()
        .filter(|it| !has(wanted, &it.0))
        .map(|it| schema.item(&it.0))
        .join(", ");
    if !gone.is_empty() {
        transaction.execute(&format!("DROP VIEW {gone}"), &[])?;
    }
    Ok(())
}
