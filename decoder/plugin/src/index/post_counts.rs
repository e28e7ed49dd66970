//! A copy of each post's counts, in chain order. A page's posts are mostly neighbours there, and
//! never among the targets.

use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};

use super::entries::Entry;
use super::likes::TIP_TOTALS;
use super::targets::{Target, TargetId};
use crate::store::{Batch, Position, Reader, Table};

/// By the first position of the post's transaction. A post with no reaction has none.
pub const POST_COUNTS: Table<Position, PostCounts> = Table::new(0x1c, "post counts");

#[derive(Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct PostCounts {
    pub likers: u32,
    pub replies: u32,
    pub reposts: u32,
    pub tips: u64,
}

impl PostCounts {
    fn of(target: &Target, tips: u64) -> Self {
        Self {
            likers: target.likers,
            replies: target.replies,
            reposts: target.reposts,
            tips,
        }
    }
}

pub fn copy(batch: &mut Batch, target: &Target) {
    if let Some(subject) = &target.subject {
        let counts = PostCounts::of(target, subject.tips);
        if counts != PostCounts::default() {
            batch.put(&POST_COUNTS, &key(subject.position), &counts);
        }
    }
}

fn key(post: Position) -> Position {
    Position { vout: 0, ..post }
}

impl Reader<'_> {
    /// Of any post, such as one that is pending or has been retracted.
    pub(crate) fn post_counts(self, post: &Entry) -> PostCounts {
        let target = self.target(post.txid);
        let is_tippable = target.likers > 0 && !post.pending;
        let tips =
            is_tippable.then(|| self.get(&TIP_TOTALS, &(TargetId::of(post.txid), post.author)));
        PostCounts::of(&target, tips.flatten().unwrap_or(0))
    }

    /// The same for many, of which those that are mined must be in this view.
    pub(crate) fn all_post_counts(self, posts: &[Entry]) -> Vec<PostCounts> {
        let copies = self.get_all(&POST_COUNTS, posts.iter().map(|it| key(it.position)));
        let counts = posts
            .iter()
            .zip(copies)
            .map(|(post, copy)| match post.pending {
                true => self.post_counts(post),
                false => copy.unwrap_or_default(),
            });
        counts.collect()
    }
}
