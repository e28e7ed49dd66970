//! What the store's unit tests share.

use memo_primitives::Prefixes;
use tempfile::TempDir;

use super::{Generation, State, StateIdentity};
use crate::database::Database;

pub fn empty_state() -> (TempDir, State, Generation) {
    let folder = tempfile::tempdir().unwrap();
    let state = State(Database::open(&folder.path().join("db")).unwrap());
    let identity = StateIdentity {
        plugin_name: "test".into(),
        state_version: 1,
        prefixes: Prefixes::default(),
    };
    let generation = state.create_generation(identity).unwrap();
    (folder, state, generation)
}
