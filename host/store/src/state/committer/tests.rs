use std::collections::BTreeMap;
use std::fs;

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;

use super::*;
use crate::Backups;
use crate::database::Database;
use crate::database::families::family_name;
use crate::state::ingest::RECORD_KEY;
use crate::state::{Draft, testing};

fn block(height: u32) -> BlockId {
    let hash = BlockHash::all_zeros();
    BlockId { height, hash }
}

/// One block with enough to be ingested.
fn ingest(committer: &mut Committer, height: u32) {
    let mut layer = Layer::default();
    layer.insert(&[u8::MAX; 1024], Some(&vec![height as u8; INGESTED_BYTES]));
    (committer.add(block(height), Arc::new(BlockWrites::Memory(layer)))).unwrap();
    committer.finish().unwrap();
}

#[test]
fn handlers_and_views_read_what_was_written_through_every_kind_of_batch() {
    let (_folder, state, generation) = testing::empty_state();
    let mut committer = Committer::open(state.clone(), generation.clone()).unwrap();
    let (mut rng, mut model) = (fastrand::Rng::with_seed(1), BTreeMap::new());
    let (mut on_disk, mut known) = (0, 0);
    for height in 0..300 {
        let mut key = || [&[rng.u8(..3)][..], &rng.u16(..3000).to_be_bytes()].concat();
        let keys = Vec::from_iter((0..100).map(|_| key()));
        let (stack, top) = (committer.stack_for_handlers(), Layer::default());
        let expected = Vec::from_iter(keys.iter().map(|it| model.get(it).cloned()));
        assert!(
            stack.get_many(&top, &keys[..50]).unwrap() == expected[..50],
            "{height}"
        );
        for (key, value) in keys.iter().zip(&expected) {
            assert!(stack.get(&top, key).unwrap() == *value, "{height}");
        }
        known += keys
            .iter()
            .filter(|it| !committer.cache.keys.may_hold(it))
            .count();

        let mut draft = Draft::with_limit(stack, if height % 16 == 5 { 500 } else { usize::MAX });
        for key in &keys[..40] {
            let length = if rng.u16(..400) == 0 {
                2 << 20
            } else {
                rng.usize(..20)
            };
            let value = (rng.u8(..4) > 0).then(|| vec![rng.u8(..); length]);
            draft.write(&[(key, value.as_deref())]).unwrap();
            match value {
                Some(value) => model.insert(key.clone(), value),
                None => model.remove(key),
            };
        }
        let writes = draft.finish().unwrap();
        on_disk += usize::from(matches!(writes, BlockWrites::Disk(_)));
        committer.add(block(height), Arc::new(writes)).unwrap();
        if height % 23 == 22 {
            committer.finish().unwrap();
        }
        // As a replay that is resumed.
        if height == 150 {
            committer.finish().unwrap();
            let stored = state.generation(generation.id).unwrap().unwrap();
            assert_eq!(stored.cursor, Some(block(height)));
            (committer, known) = (Committer::open(state.clone(), stored).unwrap(), 0);
        }
    }
    committer.finish().unwrap();
    assert!(committer.stack().rows().map(Result::unwrap).eq(model));
    assert!(on_disk > 10 && known > 1000, "{on_disk} {known}");
}

#[test]
fn a_crash_after_an_ingestion_loses_no_cursor_and_leaves_no_file() {
    let (folder, state, generation) = testing::empty_state();
    let (id, path) = (generation.id, folder.path().join("db"));
    let mut committer = Committer::open(state.clone(), generation.clone()).unwrap();
    ingest(&mut committer, 7);
    // As if neither of the steps after it had been taken.
    (state
        .0
        .put(family_name(id), borsh::to_vec(&generation).unwrap()))
    .unwrap();
    fs::write(path.join("state-1.incoming"), "table").unwrap();
    drop((committer, state));

    let state = State::open(Database::open(&path).unwrap()).unwrap();
    let stored = state.generation(id).unwrap().unwrap();
    assert_eq!(stored.cursor, Some(block(7)));
    assert!(!path.join("state-1.incoming").exists());

    let mut committer = Committer::open(state.clone(), stored).unwrap();
    let stack = committer.stack();
    assert!(stack.rows().map(|it| it.unwrap().0.len()).eq([1024]));
    assert_eq!(stack.get(&Layer::default(), RECORD_KEY).unwrap(), None);
    let empty = BlockWrites::Memory(Layer::default());
    committer.add(block(8), Arc::new(empty)).unwrap();
    committer.finish().unwrap();
    assert_eq!(
        state.generation(id).unwrap().unwrap().cursor,
        Some(block(8))
    );
}

#[test]
fn the_cursor_of_a_binary_that_ingests_nothing_is_taken_up() {
    let (_folder, state, generation) = testing::empty_state();
    ingest(
        &mut Committer::open(state.clone(), generation.clone()).unwrap(),
        7,
    );
    let (id, cursor) = (generation.id, Some(block(9)));
    let record = borsh::to_vec(&Generation {
        cursor,
        ..generation
    })
    .unwrap();
    state.0.put(family_name(id), record).unwrap();
    assert_eq!(state.generation(id).unwrap().unwrap().cursor, cursor);
}

#[test]
#[cfg(target_os = "linux")]
fn a_table_that_finds_the_disk_full_is_forgotten_and_can_be_written_later() {
    let (folder, state, generation) = testing::empty_state();
    let mut committer = Committer::open(state.clone(), generation).unwrap();
    ingest(&mut committer, 1);
    std::os::unix::fs::symlink("/dev/full", folder.path().join("db/state-1.incoming")).unwrap();
    let mut layer = Layer::default();
    layer.insert(b"lost", Some(&vec![0; INGESTED_BYTES]));
    (committer.add(block(2), Arc::new(BlockWrites::Memory(layer)))).unwrap();
    let error = format!("{:#}", committer.finish().unwrap_err());
    assert!(error.contains("is full"), "{error}");
    assert_eq!(committer.generation.cursor, Some(block(1)));

    ingest(&mut committer, 2);
    assert!(committer.stack().rows().map(|it| it.unwrap().1[0]).eq([2]));
    assert_eq!(state.0.damage.failure(), None);
}

#[test]
fn a_backup_beside_ingestions_has_the_rows_of_its_cursor() {
    let (folder, state, generation) = testing::empty_state();
    let mut committer = Committer::open(state.clone(), generation.clone()).unwrap();
    ingest(&mut committer, 0);
    let ingesting = thread::spawn(move || (1..40).for_each(|it| ingest(&mut committer, it)));
    let mut backups = Vec::new();
    while backups.is_empty() || !ingesting.is_finished() {
        let path = folder.path().join(format!("backup-{}", backups.len()));
        Backups(state.0.clone()).make(&path).unwrap();
        backups.push(path);
    }
    ingesting.join().unwrap();

    for path in backups {
        let state = State::open(Database::open(&path.join("db")).unwrap()).unwrap();
        let stored = state.generation(generation.id).unwrap().unwrap();
        let height = stored.cursor.unwrap().height;
        let stack = Committer::open(state, stored).unwrap().stack();
        assert!(stack.rows().map(|it| it.unwrap().1[0]).eq([height as u8]));
    }
}
