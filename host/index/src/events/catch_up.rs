//! The events that a client has missed, made as it reads them.

use std::sync::Arc;

use anyhow::Result;
use memo_sandbox::Context;

use super::frames::Frames;
use super::hub::Hub;
use super::id::Resume;
use super::pending_pieces::{PendingPieces, Piece};
use super::plan::{self, Plan, PlanItem};
use super::renderer::EventRenderer;
use super::retractions::RetractionSource;
use crate::view::View;

const PIECES_AHEAD: usize = 32;

pub struct CatchUp {
    plan: Plan,
    renderer: EventRenderer,
    shared: Arc<PendingPieces>,
}

impl CatchUp {
    pub(crate) fn new(
        resume: Resume,
        view: Arc<View>,
        context: Context,
        hub: &Hub,
    ) -> Result<Self> {
        Ok(Self {
            shared: hub.pending_pieces.clone(),
            plan: plan::catch_up(resume, &view)?,
            renderer: EventRenderer::new(RetractionSource::since(resume.from, view)?, context),
        })
    }

    /// Whether it takes more than a moment. After a restart of the host it does not.
    pub fn is_long(&self) -> Result<bool> {
        plan::is_long(&self.plan, &self.renderer.view.chain)
    }

    pub fn is_done(&self) -> bool {
        self.plan.is_empty()
    }

    /// The next frames, if another subscriber has made them already.
    pub fn shared_frames(&mut self) -> Option<Arc<Frames>> {
        let Some(PlanItem::Pend(pending)) = self.plan.front_mut() else {
            return None;
        };
        let piece = self.shared.starting_at(pending.next, &self.renderer.view)?;
        pending.next = piece.end;
        Some(piece.frames)
    }

    /// Renders about `PIECE_BYTES` of the missed events, by calling the plugin.
    pub fn next_frames(&mut self) -> Arc<Frames> {
        if let Some(frames) = self.shared_frames() {
            return frames;
        }
        let render = |plan: &mut Plan| render_and_share(&self.renderer, &self.shared, plan);
        let (frames, is_shared) = render(&mut self.plan);
        // Otherwise a crowd would move in step, and each of it would wait its turn for each piece.
        if is_shared && let Some(PlanItem::Pend(pending)) = self.plan.front() {
            let mut ahead = Plan::from([PlanItem::Pend(pending.clone())]);
            for _ in 0..PIECES_AHEAD {
                if !render(&mut ahead).1 {
                    break;
                }
            }
        }
        frames
    }
}

/// Also returns whether they were kept for other subscribers.
fn render_and_share(
    renderer: &EventRenderer,
    shared: &PendingPieces,
    plan: &mut Plan,
) -> (Arc<Frames>, bool) {
    let view = &renderer.view;
    let (first, block_list_version) = (next_pending(plan), view.block_list.version());
    let mut frames = renderer.render(plan);
    // The last piece is not shared, since it grows.
    let Some((first, end)) = first.zip(next_pending(plan)) else {
        return (Arc::new(frames), false);
    };
    frames.join();
    let frames = Arc::new(frames);
    let piece = Piece {
        first,
        end,
        frames: frames.clone(),
    };
    (frames, shared.keep(piece, view, block_list_version))
}

fn next_pending(plan: &Plan) -> Option<usize> {
    match plan.front()? {
        PlanItem::Pend(pending) => Some(pending.next),
        _ => None,
    }
}
