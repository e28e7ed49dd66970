//! Matches tags, which mean nothing to the host.

use std::collections::HashSet;

use crate::sandbox::Subscription;

type Tags = HashSet<Vec<u8>>;

pub struct Filter {
    require: Vec<Tags>,
    exclude: Tags,
    renew_on: Tags,
}

impl From<Subscription> for Filter {
    fn from(subscription: Subscription) -> Self {
        Self {
            require: subscription
                .require
                .into_iter()
                .map(Tags::from_iter)
                .collect(),
            exclude: Tags::from_iter(subscription.exclude),
            renew_on: Tags::from_iter(subscription.renew_on),
        }
    }
}

impl Filter {
    /// Whether actions, such as a mute, can change it.
    pub fn depends_on_state(&self) -> bool {
        !self.renew_on.is_empty()
    }

    pub fn passes(&self, tags: &[Vec<u8>]) -> bool {
        self.wants(tags) && !self.excludes(tags)
    }

    pub fn wants(&self, tags: &[Vec<u8>]) -> bool {
        self.require.iter().all(|group| has_any(group, tags))
    }

    pub fn excludes(&self, tags: &[Vec<u8>]) -> bool {
        has_any(&self.exclude, tags)
    }

    pub fn is_outdated_by(&self, tags: &[Vec<u8>]) -> bool {
        has_any(&self.renew_on, tags)
    }
}

fn has_any(set: &Tags, tags: &[Vec<u8>]) -> bool {
    tags.iter().any(|tag| set.contains(tag))
}
