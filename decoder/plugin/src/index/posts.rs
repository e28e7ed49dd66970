//! Posts, replies, topic messages, reposts and polls, and the feeds that list them.

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{Action, KeyHash};

use super::accounts::{ACCOUNTS, TOTALS};
use super::entries::Entry;
use super::search::{self, Corpus, Filter};
use super::standings::{self, Measure};
use super::targets::{self, Reaction, TargetId};
use super::topics::{self, TopicId};
use super::{mentions, profiles, tags};
use crate::store::{Batch, List, Position, Table};

pub const FEEDS: List<Feed> = Table::new(0x09, "feed");
pub(crate) const REPLIES: List<(), ()> = Table::new(0x1b, "reply");
/// PSF orders a block by txid. Sorting on reading would cost the whole block.
pub const PSF_FEEDS: Table<(Feed, PsfOrder), KeyHash> = Table::new(0x0a, "psf feed");

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub enum Feed {
    /// All but replies.
    Recent,
    PostsBy(KeyHash),
    RepliesBy(KeyHash),
    Topic(TopicId),
    Polls,
}

/// A position that sorts by height and then by the start of the txid.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub struct PsfOrder {
    height: [u8; 4],
    txid: [u8; 8],
    rank: u32,
    vout: u32,
}

impl PsfOrder {
    fn of(entry: &Entry, feed: Feed) -> Self {
        let txid: [u8; 8] = *entry.txid.to_display().first_chunk().expect("32 is over 8");
        Self {
            height: entry.position.height.to_be_bytes(),
            // Within a block, a topic runs the other way.
            txid: match feed {
                Feed::Topic(_) => txid.map(|byte| !byte),
                _ => txid,
            },
            rank: entry.position.rank,
            vout: entry.position.vout,
        }
    }

    /// Above every post of a block.
    pub fn after_block(height: u32) -> Self {
        Self {
            height: height.to_be_bytes(),
            txid: [u8::MAX; 8],
            rank: u32::MAX,
            vout: u32::MAX,
        }
    }

    pub fn position(self) -> Position {
        Position {
            height: u32::from_be_bytes(self.height),
            rank: self.rank,
            vout: self.vout,
        }
    }
}

pub fn add(batch: &mut Batch, entry: &Entry) {
    let (author, position) = (entry.author, entry.position);
    let text = entry.text();
    search::add(batch, Corpus::Posts, position, &Filter::of(text));
    tags::add(batch, entry, text);
    mentions::add(batch, entry, text);
    if let Some(parent) = entry.parent() {
        let reply = (TargetId::of(parent), Reaction::Reply);
        targets::react(batch, entry, reply, |target| {
            target.replies += 1;
            target.first_reply.get_or_insert(position);
        });
        batch.put(&FEEDS, &(Feed::RepliesBy(author), position), &author);
        batch.put(&REPLIES, &((), position), &());
        batch.update(&ACCOUNTS, &author, |account| account.replies += 1);
        return;
    }
    if let Some(original) = entry.reference() {
        let repost = (TargetId::of(original), Reaction::Repost);
        targets::react(batch, entry, repost, |target| target.reposts += 1);
    }

    let is_psf_post = entry.is_psf_top_level();
    let topic = entry
        .topic()
        .map(|name| topics::add_post(batch, entry, name));
    for feed in [Feed::Recent, Feed::PostsBy(author)]
        .into_iter()
        .chain(topic.map(Feed::Topic))
    {
        batch.put(&FEEDS, &(feed, position), &author);
        if is_psf_post {
            batch.put(&PSF_FEEDS, &(feed, PsfOrder::of(entry, feed)), &author);
        }
    }
    if matches!(entry.action(), Action::PollCreate { .. }) {
        batch.put(&FEEDS, &(Feed::Polls, position), &author);
    }
    let mut before = 0;
    profiles::update_account(batch, author, |account| {
        before = account.posts.into();
        account.newest_post = Some(position);
        account.posts += 1;
        account.psf_posts += u32::from(is_psf_post);
        if is_psf_post && !entry.pending {
            account.newest_mined_psf_post = Some(position);
        }
    });
    standings::change(batch, Measure::Posts, author, before, before + 1);
    if is_psf_post {
        batch.update(&TOTALS, &(), |totals| totals.posts += 1);
    }
}
