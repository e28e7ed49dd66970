//! The operator's block list, as it is stored. It is no part of the archive or the state.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rocksdb::{IteratorMode, WriteBatch};

use crate::database::Database;
use crate::database::families::HIDDEN;

#[derive(Clone)]
pub struct Hidden(pub(crate) Arc<Database>);

impl Hidden {
    /// Each key, with its text for the operator.
    pub fn read(&self) -> Result<BTreeMap<Vec<u8>, String>> {
        let rows = self
            .0
            .db
            .iterator_cf(&self.0.family(HIDDEN)?, IteratorMode::Start);
        rows.map(|row| {
            let (key, text) = row?;
            Ok((key.into(), String::from_utf8(text.into())?))
        })
        .collect()
    }

    /// `None` removes the key. It is durable when this returns.
    pub fn write(&self, changes: &[(Vec<u8>, Option<String>)]) -> Result<()> {
        let (family, mut batch) = (self.0.family(HIDDEN)?, WriteBatch::default());
        for (key, text) in changes {
            match text {
                Some(text) => batch.put_cf(&family, key, text),
                None => batch.delete_cf(&family, key),
            }
        }
        self.0.write(batch)?;
        Ok(self.0.db.flush_wal(true)?)
    }
}
