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

pub fn encode(tags: impl IntoIterator<Item = Tag>) -> Vec<Vec<u8>> {
    let tags = tags.into_iter().map(|tag| borsh::to_vec(&tag));
    tags.map(|tag| tag.expect("a Vec takes any write"))
        .collect()
}

/// As a variant of [`Tag`] would be, with a first byte that none of them has.
fn hashtag(TagId(id): TagId) -> Vec<u8> {
    [&[u8::MAX][..], &id].concat()
}
