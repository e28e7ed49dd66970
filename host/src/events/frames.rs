//! Server-sent events as bytes, with what decides who gets them.

use std::iter;

use axum::body::Bytes;

use super::{Filter, Mark};
use crate::sandbox::Event;

pub const RETRACTED: &str = "retracted";
/// Frames are sent in pieces of about this size, since a write costs more than a copy.
const PIECE_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct Frames {
    frames: Vec<Frame>,
    bytes: usize,
    /// Something happened whose tags are not known, so no filter can be trusted.
    pub outdates_filters: bool,
    /// The frames are a `reset`, which makes the rest of the chain's moves pointless.
    pub is_reset: bool,
}

struct Frame {
    /// `None` for the host's own events, which everyone gets.
    tags: Option<Vec<Vec<u8>>>,
    is_retraction: bool,
    bytes: Bytes,
}

impl Frames {
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty() && !self.outdates_filters
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn outdate(&self, filter: &Filter) -> bool {
        let mut tags = self.frames.iter().filter_map(|frame| frame.tags.as_deref());
        self.outdates_filters || tags.any(|tags| filter.is_outdated_by(tags))
    }

    /// What `former`, the filter until now, let through must still be taken back.
    pub fn passing(&self, filter: &Filter, former: Option<&Filter>) -> impl Iterator<Item = Bytes> {
        let passes = move |frame: &&Frame| {
            frame.tags.as_deref().is_none_or(|tags| {
                let was_wanted = || former.is_some_and(|former| former.wants(tags));
                (filter.wants(tags) || frame.is_retraction && was_wanted())
                    && !filter.excludes(tags)
            })
        };
        let mut frames = self.frames.iter().filter(passes).peekable();
        iter::from_fn(move || {
            let first = &frames.next()?.bytes;
            if frames.peek().is_none() || first.len() >= PIECE_BYTES {
                return Some(first.clone());
            }
            let mut piece = Vec::with_capacity(PIECE_BYTES.min(self.bytes));
            piece.extend_from_slice(first);
            while let Some(frame) = frames.next_if(|it| piece.len() + it.bytes.len() <= PIECE_BYTES)
            {
                piece.extend_from_slice(&frame.bytes);
            }
            Some(piece.into())
        })
    }

    pub fn append(&mut self, later: Self) {
        self.frames.extend(later.frames);
        self.bytes += later.bytes;
        self.outdates_filters |= later.outdates_filters;
    }

    pub fn push_notice(&mut self, name: &str, id: Option<Mark>, data: &serde_json::Value) {
        self.push(name, id, &data.to_string(), None);
    }

    pub fn push_action(&mut self, name: &str, id: Option<Mark>, event: &Event) {
        self.push(name, id, &event.data, Some(event.tags.clone()));
    }

    fn push(&mut self, name: &str, id: Option<Mark>, data: &str, tags: Option<Vec<Vec<u8>>>) {
        let id = id.map(|id| format!("id: {id}\n")).unwrap_or_default();
        // In JSON a line break is only ever white space, and here it would end the field.
        let data = match data.contains('\n') || data.contains('\r') {
            true => &data.replace(['\r', '\n'], " "),
            false => data,
        };
        let bytes = Bytes::from(["event: ", name, "\n", &id, "data: ", data, "\n\n"].concat());
        self.bytes += bytes.len();
        self.frames.push(Frame {
            tags,
            is_retraction: name == RETRACTED,
            bytes,
        });
    }
}
