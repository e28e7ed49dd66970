//! The stored rows that handlers have read lately, such as accounts, kept current from one batch
//! to the next.

use std::mem;

use parking_lot::Mutex;

use super::Layer;
use super::overlay::Value;

/// Of each half.
const HALF_BYTES: usize = 6 << 20;
const LONGEST_VALUE_BYTES: usize = 1000;

/// When the newer half is full it replaces the older, so a row stays while it is read.
#[derive(Default)]
pub struct RecentRows(Mutex<[Layer; 2]>);

impl RecentRows {
    pub fn get(&self, key: &[u8]) -> Option<Value> {
        let halves = &mut *self.0.lock();
        let [newer, older] = &*halves;
        if let Some(value) = newer.get(key) {
            return Some(value.map(Vec::from));
        }
        let value = older.get(key)?.map(Vec::from);
        keep(halves, key, value.as_deref());
        Some(value)
    }

    pub fn keep(&self, key: &[u8], value: &[u8]) {
        if value.len() <= LONGEST_VALUE_BYTES {
            keep(&mut self.0.lock(), key, Some(value));
        }
    }

    /// For a batch that has been stored.
    pub fn update(&self, batch: &Layer) {
        for half in &mut *self.0.lock() {
            half.update_from(batch);
            // A plugin's values may have grown without bound.
            if half.size() > 2 * HALF_BYTES {
                *half = Layer::default();
            }
        }
    }
}

fn keep([newer, older]: &mut [Layer; 2], key: &[u8], value: Option<&[u8]>) {
    if newer.size() >= HALF_BYTES {
        mem::swap(newer, older);
        newer.clear();
    }
    newer.insert(key, value);
}
