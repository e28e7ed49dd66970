//! The frames of what is pending, made once for all the subscribers that join.

use std::sync::Arc;

use parking_lot::Mutex;

use super::frames::Frames;
use crate::view::{PendingBuild, View};

/// Each subscriber makes the frames past this for itself.
const KEPT_BYTES: usize = 16 << 20;

/// Of the newest view. Later ones share them for as long as they only append transactions.
#[derive(Default)]
pub struct PendingPieces(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    build: PendingBuild,
    block_list_version: u64,
    /// Each starts where the one before ends.
    pieces: Vec<Piece>,
    bytes: usize,
}

#[derive(Clone)]
pub struct Piece {
    /// Places in the list of pending transactions.
    pub first: usize,
    pub end: usize,
    pub frames: Arc<Frames>,
}

impl Kept {
    /// A view hides by the list as it is now, and not as it was when the view was published.
    fn fits(&self, view: &View) -> bool {
        self.build == view.pending.build && self.block_list_version == view.block_list.version()
    }
}

impl PendingPieces {
    pub fn follow(&self, newest: &View) {
        let mut kept = self.0.lock();
        if !kept.fits(newest) {
            *kept = Kept {
                build: newest.pending.build.clone(),
                block_list_version: newest.block_list.version(),
                ..Kept::default()
            };
        }
    }

    pub fn starting_at(&self, first: usize, view: &View) -> Option<Piece> {
        let kept = self.0.lock();
        let place = kept.pieces.binary_search_by_key(&first, |it| it.first);
        let piece = &kept.pieces[place.ok().filter(|_| kept.fits(view))?];
        (piece.end <= view.pending.shown.len()).then(|| piece.clone())
    }

    /// `block_list_version` is from before the piece was made. Returns whether it is kept.
    pub fn keep(&self, piece: Piece, view: &View, block_list_version: u64) -> bool {
        let mut kept = self.0.lock();
        let is_next = kept.fits(view)
            && kept.block_list_version == block_list_version
            && kept.pieces.last().map_or(0, |it| it.end) == piece.first
            && kept.bytes < KEPT_BYTES;
        if is_next {
            kept.bytes += piece.frames.bytes();
            kept.pieces.push(piece);
        }
        is_next
    }
}
