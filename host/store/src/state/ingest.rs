//! Stores a large batch as a table of its own, which spares the log, the memtable and a flush.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::Result;
use memo_primitives::KEY_BYTES;
use rocksdb::{IngestExternalFileOptions, SstFileWriter};

use super::overlay::CowWrite;
use super::{Generation, State};
use crate::database::damage::explain;
use crate::database::families::family_name;

/// A table cannot be ingested in one step with a write to another family, so it holds its
/// generation's record itself, until the next ordinary batch. No plugin may write so long a key,
/// and all of theirs sort before it.
pub(super) const RECORD_KEY: &[u8] = &[u8::MAX; KEY_BYTES + 1];

/// Of a table that is being written.
const EXTENSION: &str = "incoming";

impl State {
    /// As [`State::commit`]. `writes` come in order.
    pub(super) fn ingest<'a>(
        &self,
        generation: &Generation,
        writes: impl Iterator<Item = Result<CowWrite<'a>>>,
    ) -> Result<()> {
        let (database, name) = (&*self.0, family_name(generation.id));
        let path = database.db.path().join(&name).with_extension(EXTENSION);
        let ingested = self.write_table(&path, generation, writes).and_then(|()| {
            // The archive must hold the blocks that the table was built from, after any crash.
            database.write_synced(self.revision_batch(generation)?)?;
            let mut options = IngestExternalFileOptions::default();
            options.set_move_files(true);
            let (family, _alone) = (database.family(&name)?, database.listing_tables.lock());
            (database.db)
                .ingest_external_file_cf_opts(&family, &options, vec![&path])
                .map_err(|error| database.damage.write_failed(error))
        });
        let _ = fs::remove_file(&path);
        ingested?;
        // The batch is stored even if this copy of the record is not.
        let _ = database.put(name, borsh::to_vec(generation)?);
        Ok(())
    }

    fn write_table<'a>(
        &self,
        path: &Path,
        generation: &Generation,
        writes: impl Iterator<Item = Result<CowWrite<'a>>>,
    ) -> Result<()> {
        let failed = |error| explain(error, self.0.db.path()).context("cannot write a table");
        let options = self.0.table_options(&family_name(generation.id))?;
        let mut table = SstFileWriter::create(&options);
        table.open(path).map_err(failed)?;
        for write in writes {
            let written = match write? {
                (key, Some(value)) => table.put(key, value),
                (key, None) => table.delete(key),
            };
            written.map_err(failed)?;
        }
        (table.put(RECORD_KEY, borsh::to_vec(generation)?)).map_err(failed)?;
        table.finish().map_err(failed)?;
        // RocksDB has dropped it from the system's cache, and handlers are about to read it at random.
        // This way the kernel reads it back with no copy.
        let sink = File::options().write(true).open("/dev/null");
        let _ = sink.and_then(|mut sink| io::copy(&mut File::open(path)?, &mut sink));
        Ok(())
    }
}

/// A crash may leave one, even as a second name of a table that was ingested.
pub(super) fn remove_unfinished_tables(folder: &Path) -> Result<()> {
    for file in fs::read_dir(folder)? {
        let path = file?.path();
        if path.extension().is_some_and(|it| it == EXTENSION) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
