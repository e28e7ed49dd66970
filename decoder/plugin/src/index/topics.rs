//! Topics. A message, a repost or a follow creates one, and it never goes away.

use alloc::string::String;
use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize, io};
use memo_decoder::{KeyHash, Text};

use super::accounts::TOTALS;
use super::entries::Entry;
use super::relations::{TOPIC_FOLLOW_HISTORY, TOPIC_FOLLOWS};
use super::search::{self, Corpus, Filter};
use crate::store::{Batch, List, Position, Reader, Table};

pub const TOPICS: Table<TopicId, Topic> = Table::new(0x0f, "topic");
/// Each topic once, at its newest post or else its creation.
pub const ACTIVE_TOPICS: List<(), TopicId> = Table::new(0x10, "active topic");
pub const PSF_TOPICS: Table<PsfTopicOrder, TopicId> = Table::new(0x11, "psf topic");
/// Messages per author, so that a total can leave out the muted.
pub const PSF_TOPIC_AUTHORS: Table<(TopicId, KeyHash), u32> = Table::new(0x12, "psf topic author");

/// The longest name that nodes relay.
const SORTED_NAME_BYTES: usize = 214;

/// The hash160 of the name as JSON shows it, so every listed topic can be asked for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub struct TopicId([u8; 20]);

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Topic {
    /// The action that holds its name.
    pub created: Position,
    pub active: Position,
    pub posts: u32,
    pub followers: u32,
    pub psf_posts: u32,
    /// Of its newest message, or 0. `None` while it has only reposts, which PSF ignores.
    pub psf_height: Option<u32>,
    /// The greatest among its messages, or 0.
    pub psf_seen: u64,
}

/// Newest message first, then by name.
pub struct PsfTopicOrder(Vec<u8>);

impl TopicId {
    pub fn of(name: Text) -> Self {
        Self(KeyHash::of(name.lossy().as_bytes()).0)
    }
}

impl PsfTopicOrder {
    fn new(height: u32, name: Text, id: TopicId) -> Self {
        let name = name.lossy();
        let (start, tiebreak) = match name.as_bytes().split_at_checked(SORTED_NAME_BYTES) {
            Some((start, _)) => (start, &id.0[..]),
            None => (name.as_bytes(), &[][..]),
        };
        Self([&(!height).to_be_bytes(), start, tiebreak].concat())
    }
}

/// With no length in front, which would sort before the name.
impl BorshSerialize for PsfTopicOrder {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        writer.write_all(&self.0)
    }
}

pub fn add_post(batch: &mut Batch, entry: &Entry, name: Text) -> TopicId {
    let (id, is_psf_post) = (TopicId::of(name), entry.is_psf_top_level());
    update(batch, entry, (id, name), |topic| {
        topic.active = entry.position;
        topic.posts += 1;
        if is_psf_post {
            topic.psf_posts += 1;
            topic.psf_height = Some(entry.position.height);
            topic.psf_seen = topic.psf_seen.max(entry.seen);
        }
    });
    if is_psf_post {
        batch.update(&PSF_TOPIC_AUTHORS, &(id, entry.author), |posts| *posts += 1);
    }
    id
}

pub fn set_follow(batch: &mut Batch, entry: &Entry, name: Text, active: bool) {
    let id = TopicId::of(name);
    batch.put(&TOPIC_FOLLOW_HISTORY, &(id, entry.position), &());
    let change = TOPIC_FOLLOWS.set(batch, entry, id, active);
    if change != 0 {
        update(batch, entry, (id, name), |topic| {
            topic.followers = topic.followers.saturating_add_signed(change);
            topic.psf_height.get_or_insert(0);
        });
    }
}

/// Creates or changes a topic, and moves it in both lists to match.
fn update(
    batch: &mut Batch,
    entry: &Entry,
    (id, name): (TopicId, Text),
    change: impl FnOnce(&mut Topic),
) {
    let stored = batch.get(&TOPICS, &id);
    let was_active = stored.as_ref().map(|topic| topic.active);
    let mut topic = stored.unwrap_or_else(|| {
        search::add(batch, Corpus::Topics, entry.position, &Filter::of(name));
        Topic {
            created: entry.position,
            active: entry.position,
            ..Topic::default()
        }
    });
    let was_listed = topic.psf_height;
    change(&mut topic);
    batch.put(&TOPICS, &id, &topic);

    if was_active != Some(topic.active) {
        if let Some(position) = was_active {
            batch.delete(&ACTIVE_TOPICS, &((), position));
        }
        batch.put(&ACTIVE_TOPICS, &((), topic.active), &id);
    }
    if let Some(height) = topic
        .psf_height
        .filter(|&height| was_listed != Some(height))
    {
        match was_listed {
            Some(listed) => batch.delete(&PSF_TOPICS, &PsfTopicOrder::new(listed, name, id)),
            None => _ = batch.update(&TOTALS, &(), |totals| totals.topics += 1),
        }
        batch.put(&PSF_TOPICS, &PsfTopicOrder::new(height, name, id), &id);
    }
}

impl Reader<'_> {
    pub fn topic(self, id: TopicId) -> Option<Topic> {
        self.get(&TOPICS, &id)
    }

    pub fn topic_name(self, topic: &Topic) -> String {
        let creation = self.entry(topic.created);
        creation.topic().unwrap_or_default().lossy().into_owned()
    }
}
