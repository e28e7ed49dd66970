//! Posts and their authors, with all that a screen needs.

use alloc::borrow::Cow;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cell::RefCell;
use core::ops::Not;

use memo_decoder::{Action, KeyHash, Txid};
use schemars::JsonSchema;
use serde::Serialize;

use super::paging::{self, Page};
use super::polls::{self, Poll};
use crate::http::{Outcome, Query, Refusal, texts};
use crate::index::bylines::{BYLINES, Byline};
use crate::index::entries::Entry;
use crate::index::likes::LIKERS;
use crate::index::post_counts;
use crate::index::relations::{MUTES, Objects};
use crate::index::targets::TargetId;
use crate::store::{List, Position, Value};

/// `pending` is in the mempool, and `final` has ten blocks on top of its own.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Pending,
    Confirmed,
    Final,
}

#[derive(Serialize, JsonSchema)]
pub struct Timing {
    status: Status,
    /// Null while pending.
    height: Option<u32>,
    /// Unix milliseconds: the block's time, or when this host first saw it while pending.
    time: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Stamp {
    txid: String,
    /// With `txid`, this identifies the action, pending or mined.
    vout: u32,
    author: Author,
    /// False if the node could not show the spent outputs, so the author is only inferred.
    verified: bool,
    #[serde(flatten)]
    timing: Timing,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Author {
    address: String,
    name: Option<String>,
    /// As its owner wrote it: it may have any scheme, or be no URL at all.
    picture: Option<String>,
    /// Which of the account's `name`, `picture` and `profile` a pending action has set.
    pending: Vec<&'static str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Post {
    #[serde(flatten)]
    stamp: Stamp,
    /// `post`, `reply`, `topicMessage`, `repost`, `topicRepost` or `pollCreate`.
    action: &'static str,
    /// A poll's question, or a repost's comment. Bad UTF-8 shows as U+FFFD.
    text: String,
    /// The bytes of a text that is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    text_hex: Option<String>,
    /// Set if the reply had no room for all of `text`. Ask for the post alone.
    #[serde(skip_serializing_if = "Not::not")]
    truncated: bool,
    topic: Option<String>,
    /// What a reply answers.
    parent: Option<Reference>,
    repost_of: Option<Reference>,
    poll: Option<Poll>,
    counts: PostCounts,
    /// Satoshis that mined likes paid the author. 0 until the post is mined too.
    tips: u64,
    /// Whether the viewer has liked it, pending likes included. Null without a viewer.
    liked: Option<bool>,
}

/// Mined actions only.
#[derive(Serialize, JsonSchema)]
struct PostCounts {
    /// Each account once.
    likes: u32,
    /// Direct ones.
    replies: u32,
    reposts: u32,
}

/// Another post in brief. `author` and `text` are null if it is unknown or muted, and in events.
#[derive(Serialize, JsonSchema)]
pub struct Reference {
    txid: String,
    author: Option<Author>,
    text: Option<String>,
    muted: bool,
}

pub struct Presenter<'a> {
    pub query: &'a Query<'a>,
    pub viewer: Option<KeyHash>,
    muted: Vec<Objects<'a, KeyHash>>,
    quotes: bool,
    authors: RefCell<BTreeMap<KeyHash, Author>>,
}

impl<'a> Presenter<'a> {
    pub fn new(query: &'a Query) -> Outcome<Self> {
        Self::for_owner(query, None)
    }

    /// For a list that is `owner`'s own, so its mutes apply with no `viewer`.
    pub fn for_owner(query: &'a Query, owner: Option<KeyHash>) -> Outcome<Self> {
        let muted_by = |muter| MUTES.objects(query.state, muter);
        Ok(Self {
            viewer: query.viewer()?.or(owner),
            muted: query.muters(owner)?.into_iter().map(muted_by).collect(),
            quotes: true,
            ..Self::for_everyone(query)
        })
    }

    /// Quotes nobody, since any reader may have muted them.
    pub fn for_everyone(query: &'a Query) -> Self {
        Self {
            query,
            viewer: None,
            muted: Vec::new(),
            quotes: false,
            authors: RefCell::default(),
        }
    }

    pub fn shows(&self, author: KeyHash) -> bool {
        !self.muted.iter().any(|muted| muted.contains(author))
            && !self.query.state.hides_account(author)
    }

    /// For what was asked for by its txid. `kind` names it in a refusal.
    pub fn found(&self, entry: Option<Entry>, kind: &str) -> Outcome<Entry> {
        let detail = match entry {
            Some(entry) if self.shows(entry.author) => return Ok(entry),
            Some(_) => format!("the viewer has muted the author of this {kind}"),
            None => format!("no {kind} has this txid"),
        };
        Err(Refusal::not_found(detail))
    }

    /// A page of a list's actions, but for those by muted accounts.
    pub fn page<S: Value + Copy>(&self, list: (&List<S>, S)) -> Outcome<Page<Entry>> {
        let unmuted = |position, author| self.shows(author).then_some(position);
        Ok(self.load(paging::of_list(self.query, list, unmuted)?))
    }

    pub fn load(&self, page: Page<Position>) -> Page<Entry> {
        let items = self.query.state.shown_entries(page.items);
        self.read_authors(&items);
        Page {
            items,
            next: page.next,
        }
    }

    /// In one call to the host, ahead of [`Self::author`].
    pub fn read_authors(&self, entries: &[Entry]) {
        let mut authors = self.authors.borrow_mut();
        let ids = entries.iter().map(|it| it.author);
        let ids = BTreeSet::from_iter(ids.filter(|id| !authors.contains_key(id)));
        let bylines = self.query.state.get_all(&BYLINES, ids.iter().copied());
        authors.extend((ids.into_iter().zip(bylines)).map(|(id, it)| (id, self.describe(id, it))));
    }

    pub fn author(&self, id: KeyHash) -> Author {
        let mut authors = self.authors.borrow_mut();
        authors
            .entry(id)
            .or_insert_with(|| self.describe(id, self.query.state.get(&BYLINES, &id)))
            .clone()
    }

    pub fn stamp(&self, entry: &Entry) -> Stamp {
        Stamp {
            txid: entry.txid.to_string(),
            vout: entry.position.vout,
            author: self.author(entry.author),
            verified: entry.verified,
            timing: timing(self.query, entry.position.height, entry.seen, entry.pending),
        }
    }

    pub fn post(&self, entry: &Entry) -> Post {
        let liked = (self.viewer).map(|it| self.query.state.get(&LIKERS, &like_of(it, entry)));
        let counts = self.query.confirmed.post_counts(entry);
        self.post_with(entry, &counts, liked.map(|it| it.is_some()))
    }

    /// As [`Self::post`] for each, but their parts are read together.
    pub fn posts(&self, page: Page<Entry>) -> Page<Post> {
        let (
            Query {
                state, confirmed, ..
            },
            entries,
        ) = (self.query, &page.items);
        self.read_authors(entries);
        let mut counts = confirmed.all_post_counts(entries).into_iter();
        let likes = |viewer| state.get_all(&LIKERS, entries.iter().map(|it| like_of(viewer, it)));
        let mut likes = self.viewer.map(likes).into_iter().flatten();
        page.map(|entry| {
            let liked = likes.next().map(|it| it.is_some());
            self.post_with(&entry, &counts.next().unwrap_or_default(), liked)
        })
    }

    fn post_with(
        &self,
        entry: &Entry,
        counts: &post_counts::PostCounts,
        liked: Option<bool>,
    ) -> Post {
        let (action, text) = (entry.action(), entry.text());
        let whole = self.query.texts.whole(text);
        let reference = entry.reference().map(|txid| self.reference(txid));
        let (parent, repost_of) = match action {
            Action::Reply { .. } => (reference, None),
            _ => (None, reference),
        };
        Post {
            stamp: self.stamp(entry),
            action: action.name(),
            text_hex: matches!(whole, Some(Cow::Owned(_))).then(|| const_hex::encode(text.0)),
            truncated: whole.is_none(),
            text: whole.map_or_else(|| excerpt(entry), Cow::into_owned),
            topic: entry
                .topic()
                .map(|topic| self.query.texts.fit(topic).into_owned()),
            parent,
            repost_of,
            poll: polls::describe(self.query, entry),
            counts: PostCounts {
                likes: counts.likers,
                replies: counts.replies,
                reposts: counts.reposts,
            },
            tips: counts.tips,
            liked,
        }
    }

    pub fn reference(&self, written: Txid) -> Reference {
        let target = self.query.state.target(written);
        let subject = target
            .subject
            .filter(|it| !self.query.state.hides_at(it.position));
        let muted = subject.is_some_and(|subject| !self.shows(subject.author));
        let quoted = subject.filter(|_| self.quotes && !muted);
        Reference {
            txid: target.resolve(written).to_string(),
            author: quoted.map(|subject| self.author(subject.author)),
            text: quoted.map(|subject| excerpt(&self.query.state.entry(subject.position))),
            muted,
        }
    }

    fn describe(&self, id: KeyHash, byline: Option<Byline>) -> Author {
        let Byline {
            name,
            picture,
            profile,
        } = byline.unwrap_or_default();
        let fields = [
            ("name", name.as_ref().map(|it| it.0)),
            ("picture", picture.as_ref().map(|it| it.0)),
            ("profile", profile),
        ];
        let is_pending = |at: Position| at.height >= self.query.pending_height();
        let pending = fields
            .into_iter()
            .filter(|(_, at)| at.is_some_and(is_pending));
        let shown = |(at, text): (Position, String)| {
            (!text.is_empty() && !self.query.state.hides_at(at)).then_some(text)
        };
        Author {
            address: self.query.address(id),
            name: name.and_then(shown),
            picture: picture.and_then(shown),
            pending: pending.map(|(name, _)| name).collect(),
        }
    }
}

fn like_of(viewer: KeyHash, post: &Entry) -> (TargetId, KeyHash) {
    (TargetId::of(post.txid), viewer)
}

pub fn timing(query: &Query, height: u32, time: u64, pending: bool) -> Timing {
    let is_final = query
        .context
        .final_height
        .is_some_and(|newest| height <= newest);
    Timing {
        status: match (pending, is_final) {
            (true, _) => Status::Pending,
            (false, false) => Status::Confirmed,
            (false, true) => Status::Final,
        },
        height: (!pending).then_some(height),
        time,
    }
}

/// What a like tipped or a send paid. Nothing is told until it is mined.
pub fn satoshis(query: &Query, entry: &Entry) -> Option<u64> {
    match entry.action() {
        _ if entry.pending => None,
        Action::Like { .. } => Some(query.confirmed.tip(entry)),
        _ => entry.payment.map(|payment| payment.satoshis),
    }
}

/// For a text that is repeated beside other items.
pub fn excerpt(entry: &Entry) -> String {
    texts::excerpt(entry.text()).into_owned()
}
