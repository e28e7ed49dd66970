//! What an account follows, mutes or has an alias for. The latest action wins.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::KeyHash;

use super::entries::Entry;
use super::topics::TopicId;
use crate::contract::KeyKind;
use crate::store::{Batch, List, Position, Reader, Table, Value};

pub const FOLLOWS: Relation<KeyHash> = Relation {
    links: Table::new(0x20, "follow"),
    outgoing: Table::new(0x21, "followee"),
    incoming: Table::new(0x22, "follower"),
};
pub const MUTES: Relation<KeyHash> = Relation {
    links: Table::new(0x23, "mute"),
    outgoing: Table::new(0x24, "mutee"),
    incoming: Table::new(0x25, "muter"),
};
pub const ALIASES: Relation<KeyHash> = Relation {
    links: Table::new(0x26, "alias"),
    outgoing: Table::new(0x27, "alias given"),
    incoming: Table::new(0x28, "alias received"),
};
pub const TOPIC_FOLLOWS: Relation<TopicId> = Relation {
    links: Table::new(0x29, "topic follow"),
    outgoing: Table::new(0x2a, "followed topic"),
    incoming: Table::new(0x2b, "topic follower"),
};

/// Every follow and unfollow of an account, and of a topic, also those that changed nothing.
pub(crate) const FOLLOW_HISTORY: List<KeyHash, ()> = Table::new(0x2c, "follow history");
pub(crate) const TOPIC_FOLLOW_HISTORY: List<TopicId, ()> = Table::new(0x2d, "topic follow history");

/// The two lists hold only the links that are active.
pub struct Relation<Object> {
    pub links: Table<(KeyHash, Object), Link>,
    pub outgoing: List<KeyHash, Object>,
    pub incoming: List<Object>,
}

/// An account's objects are read whole up to this many.
const FEW_OBJECTS: usize = 48;

/// What one account is linked to. A question costs the same however many that are.
pub enum Objects<'a, Object: 'static> {
    Few(BTreeSet<Object>),
    Many(&'static Relation<Object>, Reader<'a>, KeyHash),
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Link {
    pub position: Position,
    pub active: bool,
}

impl<Object: Value + Copy + Ord> Relation<Object> {
    /// Returns the change in the number of active links.
    pub fn set(&self, batch: &mut Batch, entry: &Entry, object: Object, active: bool) -> i32 {
        let (account, position) = (entry.author, entry.position);
        let replaced = batch
            .get(&self.links, &(account, object))
            .filter(|link| link.active);
        if let Some(replaced) = &replaced {
            batch.delete(&self.outgoing, &(account, replaced.position));
            batch.delete(&self.incoming, &(object, replaced.position));
        }
        if active {
            batch.put(&self.outgoing, &(account, position), &object);
            batch.put(&self.incoming, &(object, position), &account);
        }
        batch.put(&self.links, &(account, object), &Link { position, active });
        i32::from(active) - i32::from(replaced.is_some())
    }

    pub fn holds(&self, state: Reader, account: KeyHash, object: Object) -> bool {
        (state.get(&self.links, &(account, object))).is_some_and(|link| link.active)
    }

    pub fn objects_of(&self, state: Reader, account: KeyHash) -> BTreeSet<Object> {
        (state.list(&self.outgoing, account, Position::ALL).values()).collect()
    }

    pub fn objects<'a>(&'static self, state: Reader<'a>, account: KeyHash) -> Objects<'a, Object> {
        let rows = state.list(&self.outgoing, account, Position::ALL);
        let first = rows.expecting(FEW_OBJECTS + 1).values();
        let first: Vec<_> = first.take(FEW_OBJECTS + 1).collect();
        match first.len() {
            ..=FEW_OBJECTS => Objects::Few(first.into_iter().collect()),
            _ => Objects::Many(self, state, account),
        }
    }

    pub fn key_kinds(&self) -> [KeyKind; 3] {
        [
            self.links.kind(),
            self.outgoing.kind(),
            self.incoming.kind(),
        ]
    }
}

impl<Object: Value + Copy + Ord> Objects<'_, Object> {
    pub fn contains(&self, object: Object) -> bool {
        match self {
            Self::Few(objects) => objects.contains(&object),
            &Self::Many(relation, state, account) => relation.holds(state, account, object),
        }
    }
}
