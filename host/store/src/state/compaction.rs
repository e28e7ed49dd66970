//! While a generation is filled, it may lie in many sorted runs, which spares most rewriting.
//! Each scan visits them all, and their deleted keys, so at the tip they are merged.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rocksdb::{CompactOptions, Env};

use super::State;
use crate::database::Database;
use crate::database::families::family_name;

/// Each start and each backup leaves a small run.
const AT_THE_TIP: [(&str, &str); 2] = [
    ("level0_file_num_compaction_trigger", "4"),
    ("compaction_options_universal", "{min_merge_width=2}"),
];

/// For the tables that stay. They take 4% less room, and are read as LZ4 is.
const LASTING_TABLES: [(&str, &str); 2] = [
    ("bottommost_compression", "kLZ4HCCompression"),
    ("bottommost_compression_opts", "{level=3;enabled=true}"),
];

/// Compacting rewrites everything, so it waits until this much lies outside the largest level...
const STRAY_BYTES: usize = 4 << 20;
/// ...and until that is this share of all.
const STRAY_SHARE: f64 = 0.05;

/// Compacts whichever generation serves.
pub struct Compactor {
    database: Arc<Database>,
    /// The generation that has the options for the tip.
    tuned: Option<u32>,
}

impl Compactor {
    pub fn new(State(database): State) -> Self {
        Self {
            database,
            tuned: None,
        }
    }

    /// Returns whether that was due. After a failure, the next call does all that is left.
    pub fn compact(&mut self, generation: u32) -> Result<bool> {
        // This lasts for the process, so it is not done earlier: during a catch-up, compaction at a
        // low priority falls behind and stalls writes.
        Env::new()?.lower_thread_pool_cpu_priority();
        let compacted = self.compact_if_needed(generation)?;
        // Afterwards, or RocksDB would begin to merge the same runs by itself.
        if self.tuned != Some(generation) {
            self.keep_runs_few(generation)?;
            self.tuned = Some(generation);
        }
        Ok(compacted)
    }

    /// Until the database is closed.
    fn keep_runs_few(&self, generation: u32) -> Result<()> {
        let family = self.database.family(&family_name(generation))?;
        Ok(self.database.db.set_options_cf(&family, &AT_THE_TIP)?)
    }

    /// Leaves the generation one sorted run, and the log empty. Returns whether that was due.
    fn compact_if_needed(&self, generation: u32) -> Result<bool> {
        let name = family_name(generation);
        if !self.needs_compaction(&name)? {
            return Ok(false);
        }
        for name in Database::family_names(self.database.db.path()) {
            self.database.db.flush_cf(&self.database.family(&name)?)?;
        }
        let mut options = CompactOptions::default();
        options.set_exclusive_manual_compaction(false);
        let (family, everything) = (self.database.family(&name)?, None::<&[u8]>);
        self.database.db.set_options_cf(&family, &LASTING_TABLES)?;
        (self.database.db).compact_range_cf_opt(&family, everything, everything, &options);
        // RocksDB's C interface drops the outcome.
        ensure!(!self.needs_compaction(&name)?, "the runs were not merged");
        Ok(true)
    }

    fn needs_compaction(&self, family: &str) -> Result<bool> {
        let mut levels = HashMap::<_, usize>::new();
        for table in self.database.db.live_files()? {
            if table.column_family_name == family {
                // On level 0, each table is a run of its own.
                let run = (table.level, (table.level == 0).then_some(table.name));
                *levels.entry(run).or_default() += table.size;
            }
        }
        let all: usize = levels.values().sum();
        let stray = all - levels.into_values().max().unwrap_or(0);
        Ok(stray >= STRAY_BYTES.max((all as f64 * STRAY_SHARE) as usize))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::fs;
    use std::os::unix::fs::symlink;
    use std::thread::sleep;
    use std::time::Duration;

    use rocksdb::WaitForCompactOptions;

    use super::Compactor;
    use crate::database::Database;
    use crate::state::{Stack, testing};

    /// Those of the state, once RocksDB has merged what it will.
    fn tables(database: &Database) -> usize {
        let options = WaitForCompactOptions::default();
        database.db.wait_for_compact(&options).unwrap();
        let files = database.db.live_files().unwrap().into_iter();
        files
            .filter(|it| it.column_family_name != "default")
            .count()
    }

    #[test]
    fn small_runs_pile_up_only_until_the_tip() {
        let (_folder, state, generation) = testing::empty_state();
        let database = &*state.0;
        let family = database.family(&super::family_name(generation.id)).unwrap();
        for value in 0..8 {
            let writes = [(&b"key"[..], Some(&[value][..]))];
            state.commit(&generation, writes).unwrap();
            database.db.flush_cf(&family).unwrap();
        }
        assert_eq!(tables(database), 8);
        Compactor::new(state.clone())
            .keep_runs_few(generation.id)
            .unwrap();
        assert!(tables(database) < 4);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_compaction_that_fails_says_so_and_is_made_up_for() {
        let (_folder, state, generation) = testing::empty_state();
        let database = &*state.0;
        let family = database.family(&super::family_name(generation.id)).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut add_run = |key: u8, bytes: usize| {
            let value: Vec<_> = (0..bytes).map(|_| rng.u8(..)).collect();
            let writes = [(&[key][..], Some(&*value)), (&[99], None)];
            state.commit(&generation, writes).unwrap();
            database.db.flush_cf(&family).unwrap();
        };
        (0..3).for_each(|key| add_run(key, 3 << 20));
        database.db.flush().unwrap();

        // The tables that it would write next are on a full disk.
        let names = (0..200).map(|number| database.db.path().join(format!("{number:06}.sst")));
        let links: Vec<_> = names
            .filter(|name| symlink("/dev/full", name).is_ok())
            .collect();
        let mut compactor = Compactor::new(state.clone());
        assert!(compactor.compact(generation.id).is_err());
        links.iter().for_each(|link| _ = fs::remove_file(link));

        // RocksDB looks for room every few seconds.
        let recovered = (0..600).find_map(|_| {
            sleep(Duration::from_millis(100));
            compactor.compact(generation.id).ok()
        });
        assert!(recovered.is_some() && database.damage.failure().is_none());
        (3..11).for_each(|key| add_run(key, 1));
        assert!(tables(database) < 5);
        let stack = Stack::new(state.snapshot(&generation).unwrap());
        assert!(stack.rows().map(|row| row.unwrap().0[0]).eq(0..11));
    }

    #[test]
    fn scattered_state_is_compacted_once_and_reads_the_same() {
        let (_folder, state, generation) = testing::empty_state();
        let database = &*state.0;
        let (mut rng, mut all) = (fastrand::Rng::with_seed(1), BTreeMap::new());
        for is_due in [false, false, true] {
            let mut bytes = |count| (0..count).map(|_| rng.u8(..)).collect::<Vec<_>>();
            let rows: Vec<_> = (0..3000).map(|_| (bytes(8), bytes(1000))).collect();
            let writes = rows.iter().map(|(key, value)| (&**key, Some(&**value)));
            state.commit(&generation, writes).unwrap();
            let family = database.family(&super::family_name(generation.id)).unwrap();
            database.db.flush_cf(&family).unwrap();
            assert_eq!(
                Compactor::new(state.clone())
                    .compact_if_needed(generation.id)
                    .unwrap(),
                is_due
            );
            all.extend(rows);
        }
        assert!(
            !Compactor::new(state.clone())
                .compact_if_needed(generation.id)
                .unwrap()
        );
        let stack = Stack::new(state.snapshot(&generation).unwrap());
        assert!(stack.rows().map(Result::unwrap).eq(all));
    }
}
