//! A catch-up or a replay leaves the state in many sorted runs, full of deleted keys, and each
//! scan would visit them all.

use std::collections::HashMap;

use anyhow::Result;
use rocksdb::CompactOptions;

use super::Database;
use super::state::family_name;

/// Compacting rewrites everything, so it waits until this much lies outside the largest level...
const STRAY_BYTES: usize = 4 << 20;
/// ...and until that is this share of all.
const STRAY_SHARE: f64 = 0.05;

impl Database {
    /// Leaves the generation one sorted run, and the log empty. Returns whether that was due.
    pub fn compact_if_scattered(&self, generation: u32) -> Result<bool> {
        let name = family_name(generation);
        let mut levels = HashMap::<_, usize>::new();
        for table in self.db.live_files()? {
            if table.column_family_name == name {
                // On level 0, each table is a run of its own.
                let run = (table.level, (table.level == 0).then_some(table.name));
                *levels.entry(run).or_default() += table.size;
            }
        }
        let all: usize = levels.values().sum();
        let stray = all - levels.into_values().max().unwrap_or(0);
        if stray < STRAY_BYTES.max((all as f64 * STRAY_SHARE) as usize) {
            return Ok(false);
        }

        for name in Self::family_names(self.db.path()) {
            self.db.flush_cf(&self.family(&name)?)?;
        }
        let mut options = CompactOptions::default();
        options.set_exclusive_manual_compaction(false);
        let (family, everything) = (self.family(&name)?, None::<&[u8]>);
        (self.db).compact_range_cf_opt(&family, everything, everything, &options);
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use crate::store::{Layer, Stack, testing};

    #[test]
    fn scattered_state_is_compacted_once_and_reads_the_same() {
        let (_folder, database, generation) = testing::empty_state();
        let (mut rng, mut all) = (fastrand::Rng::with_seed(1), Layer::new());
        for is_due in [false, false, true] {
            let mut bytes = |count| (0..count).map(|_| rng.u8(..)).collect::<Vec<_>>();
            let writes: Layer = (0..3000).map(|_| (bytes(8), Some(bytes(1000)))).collect();
            database.commit(&generation, &writes).unwrap();
            let family = database.family(&super::family_name(generation.id)).unwrap();
            database.db.flush_cf(&family).unwrap();
            assert_eq!(
                database.compact_if_scattered(generation.id).unwrap(),
                is_due
            );
            all.extend(writes);
        }
        assert!(!database.compact_if_scattered(generation.id).unwrap());
        let stack = Stack::new(database.state(&generation).unwrap());
        let rows = stack.rows().map(Result::unwrap);
        assert!(rows.map(|(key, value)| (key, Some(value))).eq(all));
    }
}
