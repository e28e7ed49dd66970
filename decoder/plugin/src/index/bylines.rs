//! What a page shows of each author, in one small record. The actions that set it lie far apart.

use alloc::string::String;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{KeyHash, Text};

use super::entries::Entry;
use super::excerpt::excerpt;
use super::profiles::Field;
use crate::store::{Batch, Position, Table};

pub const BYLINES: Table<KeyHash, Byline> = Table::new(0x1d, "byline");

/// Each field with the position of the action that last set it.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Byline {
    /// An excerpt, as is the picture. It is empty if the field was cleared.
    pub name: Option<(Position, String)>,
    pub picture: Option<(Position, String)>,
    pub profile: Option<Position>,
}

pub fn set(batch: &mut Batch, entry: &Entry, field: Field, text: Text) {
    let shown = || Some((entry.position, excerpt(text).into_owned()));
    batch.update(&BYLINES, &entry.author, |byline| match field {
        Field::Name => byline.name = shown(),
        Field::Picture => byline.picture = shown(),
        Field::Profile => byline.profile = Some(entry.position),
    });
}
