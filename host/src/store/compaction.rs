//! While a generation is filled, it may lie in many sorted runs, which spares most rewriting.
//! Each scan visits them all, and their deleted keys, so at the tip they are merged.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use rocksdb::{CompactOptions, Env};

use super::Database;
use super::state::family_name;

/// Runs merge four or more at a time, once there are twelve. That may get only spare processor
/// time, so writes wait for it only when it is far behind. Nothing is rewritten for its age, which
/// would unshare it from backups.
pub(super) const WHILE_FILLING: &str = "compaction_style=kCompactionStyleUniversal;\
    ttl=0;periodic_compaction_seconds=0;\
    level0_file_num_compaction_trigger=12;\
    level0_slowdown_writes_trigger=100;\
    level0_stop_writes_trigger=150;\
    compaction_options_universal=\
        {size_ratio=30;min_merge_width=4;max_size_amplification_percent=100000}";
/// Each start and each backup leaves a small run.
const AT_THE_TIP: [(&str, &str); 2] = [
    ("level0_file_num_compaction_trigger", "4"),
    ("compaction_options_universal", "{min_merge_width=2}"),
];

/// Compacting rewrites everything, so it waits until this much lies outside the largest level...
const STRAY_BYTES: usize = 4 << 20;
/// ...and until that is this share of all.
const STRAY_SHARE: f64 = 0.05;

/// Compacts whichever generation serves.
#[derive(Default)]
pub struct Compactor {
    /// The generation that has the options for the tip.
    settled: Option<u32>,
}

impl Compactor {
    /// Returns whether that was due. After a failure, the next call does all that is left.
    pub fn compact(&mut self, database: &Database, generation: u32) -> Result<bool> {
        // For good, in this process. A catch-up that keeps the machine busy would starve it.
        Env::new()?.lower_thread_pool_cpu_priority();
        let compacted = database.compact_if_scattered(generation)?;
        // Afterwards, or RocksDB would begin to merge the same runs by itself.
        if self.settled != Some(generation) {
            database.keep_runs_few(generation)?;
            self.settled = Some(generation);
        }
        Ok(compacted)
    }
}

impl Database {
    /// Until the database is closed.
    fn keep_runs_few(&self, generation: u32) -> Result<()> {
        let family = self.family(&family_name(generation))?;
        Ok(self.db.set_options_cf(&family, &AT_THE_TIP)?)
    }

    /// Leaves the generation one sorted run, and the log empty. Returns whether that was due.
    pub fn compact_if_scattered(&self, generation: u32) -> Result<bool> {
        let name = family_name(generation);
        if !self.is_scattered(&name)? {
            return Ok(false);
        }
        for name in Self::family_names(self.db.path()) {
            self.db.flush_cf(&self.family(&name)?)?;
        }
        let mut options = CompactOptions::default();
        options.set_exclusive_manual_compaction(false);
        let (family, everything) = (self.family(&name)?, None::<&[u8]>);
        (self.db).compact_range_cf_opt(&family, everything, everything, &options);
        // RocksDB's C interface drops the outcome.
        ensure!(!self.is_scattered(&name)?, "the runs were not merged");
        Ok(true)
    }

    fn is_scattered(&self, family: &str) -> Result<bool> {
        let mut levels = HashMap::<_, usize>::new();
        for table in self.db.live_files()? {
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
    use crate::store::{Database, Stack, testing};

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
        let (_folder, database, generation) = testing::empty_state();
        let family = database.family(&super::family_name(generation.id)).unwrap();
        for value in 0..8 {
            let writes = [(&b"key"[..], Some(&[value][..]))];
            database.commit(&generation, writes).unwrap();
            database.db.flush_cf(&family).unwrap();
        }
        assert_eq!(tables(&database), 8);
        database.keep_runs_few(generation.id).unwrap();
        assert!(tables(&database) < 4);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_compaction_that_fails_says_so_and_is_made_up_for() {
        let (_folder, database, generation) = testing::empty_state();
        let family = database.family(&super::family_name(generation.id)).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut add_run = |key: u8, bytes: usize| {
            let value: Vec<_> = (0..bytes).map(|_| rng.u8(..)).collect();
            let writes = [(&[key][..], Some(&*value)), (&[99], None)];
            database.commit(&generation, writes).unwrap();
            database.db.flush_cf(&family).unwrap();
        };
        (0..3).for_each(|key| add_run(key, 3 << 20));
        database.db.flush().unwrap();

        // The tables that it would write next are on a full disk.
        let names = (0..200).map(|number| database.db.path().join(format!("{number:06}.sst")));
        let links: Vec<_> = names
            .filter(|name| symlink("/dev/full", name).is_ok())
            .collect();
        let mut compactor = Compactor::default();
        assert!(compactor.compact(&database, generation.id).is_err());
        links.iter().for_each(|link| _ = fs::remove_file(link));

        // RocksDB looks for room every few seconds.
        let recovered = (0..600).find_map(|_| {
            sleep(Duration::from_millis(100));
            compactor.compact(&database, generation.id).ok()
        });
        assert!(recovered.is_some() && database.failure().is_none());
        (3..11).for_each(|key| add_run(key, 1));
        assert!(tables(&database) < 5);
        let stack = Stack::new(database.state(&generation).unwrap());
        assert!(stack.rows().map(|row| row.unwrap().0[0]).eq(0..11));
    }

    #[test]
    fn scattered_state_is_compacted_once_and_reads_the_same() {
        let (_folder, database, generation) = testing::empty_state();
        let (mut rng, mut all) = (fastrand::Rng::with_seed(1), BTreeMap::new());
        for is_due in [false, false, true] {
            let mut bytes = |count| (0..count).map(|_| rng.u8(..)).collect::<Vec<_>>();
            let rows: Vec<_> = (0..3000).map(|_| (bytes(8), bytes(1000))).collect();
            let writes = rows.iter().map(|(key, value)| (&**key, Some(&**value)));
            database.commit(&generation, writes).unwrap();
            let family = database.family(&super::family_name(generation.id)).unwrap();
            database.db.flush_cf(&family).unwrap();
            assert_eq!(
                database.compact_if_scattered(generation.id).unwrap(),
                is_due
            );
            all.extend(rows);
        }
        assert!(!database.compact_if_scattered(generation.id).unwrap());
        let stack = Stack::new(database.state(&generation).unwrap());
        assert!(stack.rows().map(Result::unwrap).eq(all));
    }
}
