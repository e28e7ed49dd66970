//! Events and filters as the host holds them. It only compares tags, so it keeps their hashes: a
//! reply deep in a thread has hundreds of tags, and a filter may have a hundred thousand.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use crate::contract::types::{self, Subscription};

/// Its key is secret, so nobody can make two tags collide.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// The hashes, sorted.
#[derive(Clone)]
pub struct Tags(Arc<[u64]>);

/// An event of the contract.
pub struct Event {
    pub output: u32,
    pub tags: Tags,
    pub data: String,
}

/// A subscription of the contract.
pub struct Filter {
    require: Vec<Tags>,
    exclude: Tags,
    renew_on: Tags,
}

impl Tags {
    fn of(tags: &[Vec<u8>]) -> Self {
        let mut hashes: Vec<_> = tags.iter().map(|tag| HASHER.hash_one(tag)).collect();
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes.into())
    }

    /// What they take in memory.
    pub fn bytes(&self) -> usize {
        2 * size_of::<Self>() + size_of_val(&*self.0)
    }

    fn overlap(&self, other: &Self) -> bool {
        let (few, many) = match self.0.len() <= other.0.len() {
            true => (&self.0, &other.0),
            false => (&other.0, &self.0),
        };
        few.iter().any(|tag| many.binary_search(tag).is_ok())
    }
}

impl From<types::Event> for Event {
    fn from(event: types::Event) -> Self {
        Self {
            output: event.output,
            tags: Tags::of(&event.tags),
            data: event.data,
        }
    }
}

impl From<Subscription> for Filter {
    fn from(subscription: Subscription) -> Self {
        let groups = subscription.require.iter();
        Self {
            require: groups.map(|group| Tags::of(group)).collect(),
            exclude: Tags::of(&subscription.exclude),
            renew_on: Tags::of(&subscription.renew_on),
        }
    }
}

impl Filter {
    /// What it takes in memory.
    pub fn bytes(&self) -> usize {
        let groups = self.require.iter().chain([&self.exclude, &self.renew_on]);
        groups.map(Tags::bytes).sum()
    }

    /// Whether actions, such as a mute, can change it.
    pub fn depends_on_state(&self) -> bool {
        !self.renew_on.0.is_empty()
    }

    pub fn passes(&self, tags: &Tags) -> bool {
        self.wants(tags) && !self.excludes(tags)
    }

    pub fn wants(&self, tags: &Tags) -> bool {
        self.require.iter().all(|group| group.overlap(tags))
    }

    pub fn excludes(&self, tags: &Tags) -> bool {
        self.exclude.overlap(tags)
    }

    pub fn is_invalidated_by(&self, tags: &Tags) -> bool {
        self.renew_on.overlap(tags)
    }
}
