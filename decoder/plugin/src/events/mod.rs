//! The event stream's content. The host carries it, and matches events to
//! subscribers by comparing tags.

mod ancestry;
mod announce;
mod subscribe;

use alloc::vec::Vec;

use borsh::BorshSerialize;
use memo_decoder::KeyHash;

pub use self::announce::announce;
pub use self::subscribe::subscribe;
use crate::index::tags::TagId;
use crate::index::targets::TargetId;
use crate::index::topics::TopicId;
pub use crate::v1::filters::FILTERS;

/// What filters look for. An event without its `Author` would get past every mute.
#[derive(BorshSerialize)]
pub enum Tag {
    Action(&'static str),
    Author(KeyHash),
    Topic(TopicId),
    /// The action is, refers to, or lies under this post.
    Thread(TargetId),
    Notifies(KeyHash),
    ChangesFollows(KeyHash),
    ChangesMutes(KeyHash),
}

/// What an action changes, for GraphQL's subscriptions.
#[derive(Clone, Copy, BorshSerialize)]
pub(crate) enum Change {
    Name(KeyHash),
    Profile(KeyHash),
    Picture(KeyHash),
    Following(KeyHash),
    Followers(KeyHash),
    /// A post's likes or direct replies.
    Reactions(TargetId),
}

impl Change {
    /// With a first byte that no other tag has.
    pub(crate) fn encode(changes: impl IntoIterator<Item = Self>) -> Vec<Vec<u8>> {
        serialize(changes.into_iter().map(|change| (u8::MAX - 1, change)))
    }
}

pub fn encode(tags: impl IntoIterator<Item = Tag>) -> Vec<Vec<u8>> {
    serialize(tags)
}

fn serialize(tags: impl IntoIterator<Item = impl BorshSerialize>) -> Vec<Vec<u8>> {
    let tags = tags.into_iter().map(|tag| borsh::to_vec(&tag));
    tags.map(|tag| tag.expect("a Vec takes any write"))
        .collect()
}

/// As a variant of [`Tag`] would be, with a first byte that none of them has.
fn hashtag(TagId(id): TagId) -> Vec<u8> {
    [&[u8::MAX][..], &id].concat()
}
