//! Writes one change in one transaction: what it removes, its rows, the cursor and its notifications.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use memo_index::protocol::{ChangeEnd, ChangePart, Cursor, Removal};
use memo_index::{Message, SendMessage};
use postgres::binary_copy::BinaryCopyInWriter;
use postgres::types::Json;
use postgres::{Client, Transaction};
use serde_json::json;
use serde_json::value::RawValue;

use crate::failure::CursorMoved;
use crate::schema::{COLUMNS, Schema, TYPES};
use crate::{cursor, definitions};

/// It exists only inside a reload's transaction.
const RELOADED: &str = "actions_reloaded";

/// Gives the host's next part, and shows what comes between.
pub type NextPart<'a> = &'a mut dyn FnMut(SendMessage) -> Result<Option<ChangePart>>;

/// Rows.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub added: u64,
    pub changed: u64,
    pub removed: u64,
}

/// `cursor` is what the change was made for. `counts` grow once it is committed.
pub fn write(
    (client, schema): (&mut Client, &Schema),
    (cursor, removal): (Option<&Cursor>, Removal),
    (next, show): (NextPart, SendMessage),
    counts: &mut Counts,
) -> Result<ChangeEnd> {
    let (mut transaction, mut total) = (client.transaction()?, *counts);
    ensure!(
        cursor::read(&mut transaction, schema, true)?.as_ref() == cursor,
        CursorMoved
    );
    if cursor.is_none() {
        schema.create(&mut transaction)?;
    }
    let mut notices = Vec::new();
    match removal {
        Removal::Nothing => {}
        Removal::From(height) => {
            let sql = format!("DELETE FROM {schema}.actions WHERE height >= $1");
            total.removed += transaction.execute(&sql, &[&(height as i32)])?;
            notices.push(json!({ "event": "reorg", "from": height }));
        }
        Removal::All => {
            show(Message::Remark(
                "the index is not the one that made these rows: reloading beside them".into(),
            ))?;
            transaction.batch_execute(&format!(
                "CREATE UNLOGGED TABLE {schema}.{RELOADED} AS SELECT {COLUMNS} FROM {schema}.actions WITH NO DATA"
            ))?;
            notices.push(json!({ "event": "reload" }));
        }
    }
    let is_reload = removal == Removal::All;
    let table = schema.item(if is_reload { RELOADED } else { "actions" });
    let (copied, end) = copy(&mut transaction, &table, next, show)?;
    match is_reload {
        true => switch(&mut transaction, schema, &mut total)?,
        false => total.added += copied,
    }
    cursor::write(&mut transaction, schema, &end.cursor)?;
    let has_indexed = match &end.definitions {
        Some(wanted) => definitions::ensure(&mut transaction, schema, wanted, show)?,
        None => false,
    };
    if has_indexed || is_reload {
        transaction.batch_execute(&format!("ANALYZE {schema}.actions"))?;
    }
    notices.extend(
        end.blocks
            .iter()
            .map(|it| json!({ "event": "block", "height": it.height, "hash": it.hash })),
    );
    let notices = Vec::from_iter(notices.iter().map(ToString::to_string));
    transaction.execute(
        "SELECT pg_notify($1, notice) FROM unnest($2::text[]) notice",
        &[&schema.name, &notices],
    )?;
    transaction.commit()?;
    *counts = total;
    Ok(end)
}

/// Up to the change's end. Returns the number of rows.
fn copy(
    transaction: &mut Transaction,
    table: &str,
    next: NextPart,
    show: SendMessage,
) -> Result<(u64, ChangeEnd)> {
    let sink = transaction.copy_in(&format!(
        "COPY {table} ({COLUMNS}) FROM STDIN (FORMAT binary)"
    ))?;
    let mut writer = BinaryCopyInWriter::new(sink, &TYPES);
    loop {
        let blocks = match next(show)? {
            Some(ChangePart::Rows(blocks)) => blocks,
            Some(ChangePart::End(end)) => return Ok((writer.finish()?, end)),
            _ => bail!("the host broke off a change"),
        };
        for it in blocks {
            let (height, hash) = (it.block.height as i32, it.block.hash.to_string());
            let time = UNIX_EPOCH + Duration::from_secs(it.time.into());
            for row in it.rows {
                let data: &RawValue = serde_json::from_str(&row.data)
                    .with_context(|| format!("the plugin's row for {} is not JSON", row.txid))?;
                let (txid, vout, position) =
                    (row.txid.to_string(), row.vout as i32, row.position as i32);
                writer.write(&[
                    &txid,
                    &vout,
                    &height,
                    &position,
                    &hash,
                    &time,
                    &row.action,
                    &row.author,
                    &Json(data),
                ])?;
            }
        }
    }
}

/// Makes `actions` equal to the reloaded rows. Renaming the tables would be quicker, but would make readers
/// wait, and lose the operator's views, grants, indexes and sharding.
fn switch(transaction: &mut Transaction, schema: &Schema, counts: &mut Counts) -> Result<()> {
    let (actions, reloaded) = (schema.item("actions"), schema.item(RELOADED));
    let same_key = "a.txid = r.txid AND a.vout = r.vout";
    let values = || COLUMNS.split(", ").skip(2);
    let [olds, news] =
        ["a", "r"].map(|table| values().map(|it| format!("{table}.{it}")).join(", "));
    let updates = values().map(|it| format!("{it} = r.{it}")).join(", ");
    // Citus joins a distributed table with a local one only through a subquery that it cannot inline.
    let (old_keys, new_keys) = [&actions, &reloaded]
        .map(|it| format!("(SELECT txid, vout FROM {it} OFFSET 0)"))
        .into();
    let mut run = |sql: String| transaction.execute(&sql, &[]);
    run(format!("ANALYZE {reloaded}"))?;
    counts.removed += run(format!(
        "DELETE FROM {actions} a WHERE NOT EXISTS (SELECT FROM {new_keys} r WHERE {same_key})"
    ))?;
    counts.changed += run(format!(
        "UPDATE {actions} a SET {updates} FROM {reloaded} r WHERE {same_key} AND ({olds}) IS DISTINCT FROM ({news})"
    ))?;
    counts.added += run(format!(
        "INSERT INTO {actions} ({COLUMNS}) SELECT * FROM {reloaded} r
        WHERE NOT EXISTS (SELECT FROM {old_keys} a WHERE {same_key}) ORDER BY height, position"
    ))?;
    run(format!("DROP TABLE {reloaded}"))?;
    Ok(())
}
