//! Reactions to an account's posts. Follows and sends have lists of their own,
//! which readers merge in.

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::KeyHash;

use super::entries::Entry;
use super::targets::{Reaction, Subject, Target, TargetId};
use crate::store::{Batch, List, Table};

pub const NOTICES: List<(KeyHash, Reaction), Notice> = Table::new(0x08, "notice");

/// The height of the first reaction to a post that had not been seen.
pub(crate) const FIRST_REACTIONS: Table<TargetId, u32> = Table::new(0x49, "first early reaction");
/// The notices that point to reactions of earlier blocks, which a range of times must not pass over.
pub(crate) const LATE_POSTS: List<(KeyHash, Reaction), Notice> = Table::new(0x4a, "late post");

pub const NOTIFYING: [Reaction; 4] = [
    Reaction::Like,
    Reaction::Reply,
    Reaction::Repost,
    Reaction::Vote,
];

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub enum Notice {
    /// The action at this position, by this account.
    By(KeyHash),
    /// The post at this position found reactions waiting: those before it in `REACTIONS`.
    Waiting(TargetId, Reaction),
}

pub fn notify(batch: &mut Batch, subject: &Subject, entry: &Entry, reaction: Reaction) {
    if subject.author != entry.author {
        let key = ((subject.author, reaction), entry.position);
        batch.put(&NOTICES, &key, &Notice::By(entry.author));
    }
}

pub fn point_to_waiting(batch: &mut Batch, id: TargetId, target: &Target, subject: &Subject) {
    for reaction in NOTIFYING
        .into_iter()
        .filter(|&reaction| target.has(reaction))
    {
        let key = ((subject.author, reaction), subject.position);
        batch.put(&NOTICES, &key, &Notice::Waiting(id, reaction));
        if batch.get(&FIRST_REACTIONS, &id) < Some(subject.position.height) {
            batch.put(&LATE_POSTS, &key, &Notice::Waiting(id, reaction));
        }
    }
}
