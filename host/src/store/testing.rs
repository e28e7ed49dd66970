//! What the store's unit tests share.

use std::sync::Arc;

use tempfile::TempDir;

use super::{Database, Generation, StateIdentity};
use crate::wire::Prefixes;

pub fn empty_state() -> (TempDir, Arc<Database>, Generation) {
    let folder = tempfile::tempdir().unwrap();
    let database = Database::open(&folder.path().join("db")).unwrap();
    let identity = StateIdentity {
        plugin_name: "test".into(),
        state_version: 1,
        prefixes: Prefixes::default(),
    };
    let generation = database.create_generation(identity).unwrap();
    (folder, database, generation)
}
