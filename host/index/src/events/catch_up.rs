//! The events that a client has missed, made as it reads them.

use std::sync::Arc;

use anyhow::Result;
use memo_sandbox::Context;

use super::frames::Frames;
use super::id::Resume;
use super::plan::{self, Plan};
use super::renderer::EventRenderer;
use super::retractions::RetractionSource;
use crate::view::View;

pub struct CatchUp {
    plan: Plan,
    renderer: EventRenderer,
}

impl CatchUp {
    pub(crate) fn new(resume: Resume, view: Arc<View>, context: Context) -> Result<Self> {
        Ok(Self {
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

    /// Renders about `PIECE_BYTES` of the missed events, by calling the plugin.
    pub fn next_frames(&mut self) -> Frames {
        self.renderer.render(&mut self.plan)
    }
}
