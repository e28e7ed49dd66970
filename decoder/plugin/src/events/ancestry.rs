//! What lies above an action. The state has lost whatever was retracted with
//! it, so that is looked for in the archive, where the host keeps it for the call.

use alloc::collections::BTreeMap;

use memo_decoder::{Action, KeyHash, Txid};

use crate::http::Query;
use crate::index::admission::admit;
use crate::index::entries::Entry;

/// For one transaction's actions together, since each may load a megabyte.
const ARCHIVE_READS: usize = 200;

#[derive(Clone, Copy)]
struct Link {
    author: KeyHash,
    parent: Option<Txid>,
}

pub struct Ancestry<'a> {
    query: &'a Query<'a>,
    archived: BTreeMap<Txid, Option<Link>>,
}

impl<'a> Ancestry<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self {
            query,
            archived: BTreeMap::new(),
        }
    }

    /// What `entry` refers to, and then up through replies, and from an option to its poll.
    pub fn above(&mut self, entry: &Entry) -> impl Iterator<Item = Txid> {
        core::iter::successors(entry.reference(), |&txid| self.link(txid)?.parent)
    }

    pub fn author_of(&mut self, reference: Txid) -> Option<KeyHash> {
        Some(self.link(reference)?.author)
    }

    fn link(&mut self, reference: Txid) -> Option<Link> {
        let query = self.query;
        if let Some(subject) = query.state.target(reference).subject {
            return Some(Link::of(&query.state.entry(subject.position)));
        }
        if self.archived.len() < ARCHIVE_READS {
            let find = || read_archive(query, reference);
            self.archived.entry(reference).or_insert_with(find);
        }
        *self.archived.get(&reference)?
    }
}

impl Link {
    fn of(entry: &Entry) -> Self {
        Self {
            author: entry.author,
            parent: match entry.action() {
                Action::Reply { parent, .. } | Action::PollOption { poll: parent, .. } => {
                    Some(parent)
                }
                _ => None,
            },
        }
    }
}

fn read_archive(query: &Query, reference: Txid) -> Option<Link> {
    let found = (query.transaction(reference)).or_else(|| query.transaction(reference.reversed()));
    let admitted = admit(&found?);
    let is_subject = |entry: &&Entry| Some(entry.position.vout) == admitted.subject;
    admitted.entries.iter().find(is_subject).map(Link::of)
}
