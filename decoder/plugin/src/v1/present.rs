//! Posts and their authors, with all that a screen needs.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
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
use crate::index::entries::Entry;
use crate::index::likes::{LIKERS, TIP_TOTALS};
use crate::index::profiles::Setting;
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
        Page {
            items: self.query.state.shown_entries(page.items),
            next: page.next,
        }
    }

    pub fn author(&self, id: KeyHash) -> Author {
        let mut authors = self.authors.borrow_mut();
        authors
            .entry(id)
            .or_insert_with(|| self.read_author(id))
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
        let (
            Query {
                state, confirmed, ..
            },
            id,
        ) = (self.query, TargetId::of(entry.txid));
        let (action, text) = (entry.action(), entry.text());
        let whole = self.query.texts.whole(text);
        let target = confirmed.target(entry.txid);
        let is_tippable = target.likers > 0 && !entry.pending;
        let tips = is_tippable.then(|| confirmed.get(&TIP_TOTALS, &(id, entry.author)));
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
                likes: target.likers,
                replies: target.replies,
                reposts: target.reposts,
            },
            tips: tips.flatten().unwrap_or(0),
            liked: self
                .viewer
                .map(|viewer| state.get(&LIKERS, &(id, viewer)).is_some()),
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

    fn read_author(&self, id: KeyHash) -> Author {
        let (state, account) = (self.query.state, self.query.state.account(id));
        let is_pending = |setting: Setting| setting.position.height >= self.query.pending_height();
        let fields = [
            ("name", account.name),
            ("picture", account.picture),
            ("profile", account.profile),
        ];
        let pending = fields
            .into_iter()
            .filter(|(_, setting)| setting.is_some_and(is_pending));
        Author {
            address: self.query.address(id),
            name: state.filled_setting(account.name).as_ref().map(excerpt),
            picture: state.filled_setting(account.picture).as_ref().map(excerpt),
            pending: pending.map(|(name, _)| name).collect(),
        }
    }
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
