//! Server-sent events as bytes, with what decides who gets them.

use bytes::Bytes;
use memo_sandbox::{Event, Filter, Tags};

use super::id::EventId;

const END: &str = "\n\n";
pub const RETRACTED: &str = "retracted";
pub const FINAL: &str = "final";
/// Frames are made and sent in pieces of about this size, since a write costs more than a copy.
pub const PIECE_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct Frames {
    frames: Vec<Frame>,
    bytes: usize,
    /// All of them in one buffer, once they are shared.
    joined: Option<Bytes>,
    /// Something happened whose tags are not known, so no filter can be trusted.
    pub(super) invalidates_filters: bool,
    /// The frames are a `reset`, which makes those before it pointless.
    pub(super) is_reset: bool,
}

struct Frame {
    /// `None` for the host's own events, which everyone gets.
    tags: Option<Tags>,
    is_retraction: bool,
    is_final: bool,
    data_start: u16,
    bytes: Bytes,
}

impl Frames {
    pub(super) fn is_empty(&self) -> bool {
        self.frames.is_empty() && !self.invalidates_filters
    }

    /// What they take in memory.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn invalidate(&self, filter: &Filter) -> bool {
        let mut tags = self.frames.iter().filter_map(|frame| frame.tags.as_ref());
        self.invalidates_filters || tags.any(|tags| filter.is_invalidated_by(tags))
    }

    /// The frames from number `first` on that pass, each with its number. A retraction
    /// also passes if `former`, the filter before this change, had let its action through.
    pub fn passing(
        &self,
        first: usize,
        filter: &Filter,
        former: Option<&Filter>,
    ) -> impl Iterator<Item = (usize, &Bytes)> {
        let passes = move |(_, frame): &(_, &Frame)| {
            frame.tags.as_ref().is_none_or(|tags| {
                let was_wanted = || former.is_some_and(|former| former.wants(tags));
                (filter.wants(tags) || frame.is_retraction && was_wanted())
                    && !filter.excludes(tags)
            })
        };
        let frames = (first..).zip(&self.frames[first..]).filter(passes);
        frames.map(|(number, frame)| (number, &frame.bytes))
    }

    /// All of them as one buffer, if they are shared and all pass.
    pub fn whole(&self, filter: &Filter) -> Option<Bytes> {
        (self.joined.clone()).filter(|_| self.passing(0, filter, None).count() == self.frames.len())
    }

    pub(super) fn join(&mut self) {
        let joined = Bytes::from(Vec::from_iter(self.frames.iter().map(|it| &*it.bytes)).concat());
        let mut rest = joined.clone();
        (self.frames.iter_mut()).for_each(|it| it.bytes = rest.split_to(it.bytes.len()));
        self.joined = Some(joined);
    }

    /// The data of the actions that pass, as they arrive, are mined or are retracted.
    pub fn actions(&self, filter: &Filter) -> Vec<Bytes> {
        let passes =
            |it: &&Frame| !it.is_final && it.tags.as_ref().is_some_and(|tags| filter.passes(tags));
        let frames = self.frames.iter().filter(passes);
        frames
            .map(|it| {
                it.bytes
                    .slice(it.data_start.into()..it.bytes.len() - END.len())
            })
            .collect()
    }

    pub(super) fn append(&mut self, later: Self) {
        if later.is_reset {
            *self = later;
        } else {
            self.frames.extend(later.frames);
            self.bytes += later.bytes;
            self.invalidates_filters |= later.invalidates_filters;
        }
    }

    pub(super) fn push_notice(
        &mut self,
        name: &str,
        id: Option<EventId>,
        data: &serde_json::Value,
    ) {
        self.push(name, id, &data.to_string(), None);
    }

    pub(super) fn push_action(&mut self, name: &str, id: Option<EventId>, event: &Event) {
        self.push(name, id, &event.data, Some(event.tags.clone()));
    }

    fn push(&mut self, name: &str, id: Option<EventId>, data: &str, tags: Option<Tags>) {
        let id = id.map(|id| format!("id: {id}\n")).unwrap_or_default();
        // In JSON a line break is only ever white space, and here it would end the field.
        let data = match data.contains('\n') || data.contains('\r') {
            true => &data.replace(['\r', '\n'], " "),
            false => data,
        };
        let bytes = Bytes::from(["event: ", name, "\n", &id, "data: ", data, END].concat());
        self.bytes += size_of::<Frame>() + bytes.len() + tags.as_ref().map_or(0, Tags::bytes);
        self.frames.push(Frame {
            tags,
            is_retraction: name == RETRACTED,
            is_final: name == FINAL,
            data_start: (bytes.len() - data.len() - END.len()) as u16,
            bytes,
        });
    }
}
