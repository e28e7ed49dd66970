//! The keys that `apply` writes.

use std::collections::BTreeSet;

use borsh::BorshDeserialize;
use memo_plugin::contract::{Network, View, Write};
use memo_plugin::run::apply_run;
use memo_plugin::store::{Batch, MemoryStore};
use memo_plugin::{Memo, Plugin, index};

use crate::crowd::Crowd;

#[test]
fn each_table_has_a_tag_and_a_name_of_its_own() {
    let kinds = Memo::manifest().key_kinds;
    let tags: BTreeSet<_> = kinds.iter().map(|kind| &kind.prefix[..]).collect();
    let names: BTreeSet<_> = kinds.iter().map(|kind| &kind.name).collect();
    assert_eq!((tags.len(), names.len()), (kinds.len(), kinds.len()));
    assert!(tags.iter().all(|tag| matches!(tag, [..0x80])));

    for key in Crowd::of(40).index.store.state(View::Confirmed).keys() {
        assert!(
            tags.contains(&key[..1]),
            "the manifest lacks {:#04x}",
            key[0]
        );
    }
}

#[test]
fn the_manual_lists_every_table() {
    let manual = include_str!("../../../../docs/index.md");
    for kind in Memo::manifest().key_kinds {
        let row = format!("| `{:02x}` | {} |", kind.prefix[0], kind.name);
        assert!(manual.contains(&row), "docs/index.md lacks {row}");
    }
}

fn unpack(mut packed: &[u8]) -> Vec<Write> {
    let mut writes = Vec::new();
    while !packed.is_empty() {
        let (key, value) = BorshDeserialize::deserialize(&mut packed).unwrap();
        writes.push(Write { key, value });
    }
    writes
}

#[test]
fn any_split_into_batches_or_runs_gives_the_same_state() {
    let one_by_one = Crowd::of(40).index;
    for seed in 0..32 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut store, mut rest) = (MemoryStore::default(), &one_by_one.history[..]);
        while !rest.is_empty() {
            let longest = rest.len().min(1 << (seed % 11));
            let run = rest.split_off(..rng.usize(1..=longest)).unwrap();
            let writes = match seed % 2 {
                0 => {
                    let mut batch = Batch::new(&store);
                    run.iter().for_each(|it| index::apply(&mut batch, it));
                    batch.into_writes()
                }
                _ => unpack(&apply_run::<Memo>(&store, Network::Regtest, run)),
            };
            store.commit(&run[0], &writes);
        }
        let is_same = store.state(View::Confirmed) == one_by_one.store.state(View::Confirmed);
        assert!(is_same, "seed {seed}");
    }
}
