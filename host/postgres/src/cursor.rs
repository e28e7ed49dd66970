//! The table `cursor`, whose one row says what `actions` holds.

use anyhow::{Context, Result, ensure};
use memo_index::BlockId;
use memo_index::protocol::{Basis, Cursor};
use postgres::{GenericClient, Transaction};

use crate::schema::Schema;

/// Of the two tables.
const FORMAT: i32 = 1;

/// `None` if there is no such table. With `locks`, nothing else can move it until the transaction ends.
pub fn read(
    client: &mut impl GenericClient,
    schema: &Schema,
    locks: bool,
) -> Result<Option<Cursor>> {
    let exists = "SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'cursor'";
    if client.query_opt(exists, &[&schema.name])?.is_none() {
        return Ok(None);
    }
    let lock = if locks { "FOR UPDATE" } else { "" };
    let rows = client.query(&format!("SELECT * FROM {schema}.cursor {lock}"), &[])?;
    let foreign = || {
        format!(
            "{schema}.cursor is not as an export left it: name another schema with --schema, or drop this one"
        )
    };
    let row = rows.first().with_context(foreign)?;
    let format: i32 = row.try_get("format").ok().with_context(foreign)?;
    ensure!(
        format == FORMAT,
        "the schema {schema} has format {format}, of a newer memo-host: upgrade this one"
    );
    parse(row).ok().with_context(foreign).map(Some)
}

fn parse(row: &postgres::Row) -> Result<Cursor> {
    let number = |name| anyhow::Ok(u32::try_from(row.try_get::<_, i32>(name)?)?);
    let block = match row.try_get::<_, Option<&str>>("block_hash")? {
        Some(hash) => Some(BlockId {
            height: number("height")?,
            hash: hash.parse()?,
        }),
        None => None,
    };
    let basis = Basis {
        network: row.try_get("network")?,
        start_height: number("start_height")?,
        plugin: row.try_get("plugin")?,
        plugin_sha256: row.try_get("plugin_sha256")?,
        revision: number("revision")?,
    };
    Ok(Cursor { basis, block })
}

pub fn write(
    transaction: &mut Transaction,
    schema: &Schema,
    Cursor { basis, block }: &Cursor,
) -> Result<()> {
    let (height, hash) = block
        .map(|it| (it.height as i32, it.hash.to_string()))
        .unzip();
    transaction.execute(
        &format!(
            "INSERT INTO {schema}.cursor (height, block_hash, network, start_height, plugin, plugin_sha256, revision, format)
            VALUES ($1, $2, $3, $4, $5, $6, $7, {FORMAT})
            ON CONFLICT (format) DO UPDATE SET
                height = $1, block_hash = $2, network = $3, start_height = $4, plugin = $5, plugin_sha256 = $6, revision = $7"
        ),
        &[&height, &hash, &basis.network, &(basis.start_height as i32), &basis.plugin, &basis.plugin_sha256, &(basis.revision as i32)],
    )?;
    Ok(())
}
