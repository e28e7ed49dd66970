//! Follows the published views, and broadcasts what changed between them.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use tokio::sync::broadcast;

use super::{Frames, Hindsight, Move, Narrator, plan};
use crate::index::View;
use crate::sandbox::Context;

/// All subscribers share this buffer, and one that falls out of it is cut off.
const BUFFERED_STEPS: usize = 4096;
/// A change is held whole, so a larger one becomes a `reset`.
const CHANGE_BYTES: usize = 128 << 20;

/// A whole change, so that a filter is renewed before any of it is sent.
pub struct Step {
    pub frames: Frames,
    /// What filters are renewed against.
    pub view: Arc<View>,
    pub sent: Instant,
}

pub struct Hub {
    state: Mutex<State>,
    published: Condvar,
}

struct State {
    /// Subscribers have been sent all up to this.
    told: Option<Arc<View>>,
    /// Views that come faster than they can be told are skipped.
    newest: Option<Arc<View>>,
    steps: broadcast::Sender<Arc<Step>>,
}

/// A subscriber's start: a view, and all that happens after it.
pub struct Joined {
    pub view: Arc<View>,
    pub steps: broadcast::Receiver<Arc<Step>>,
}

impl Default for Hub {
    fn default() -> Self {
        Self {
            state: Mutex::new(State {
                told: None,
                newest: None,
                steps: broadcast::Sender::new(BUFFERED_STEPS),
            }),
            published: Condvar::new(),
        }
    }
}

impl Hub {
    pub fn publish(&self, view: Arc<View>) {
        let mut state = self.state.lock();
        let is_heard = state.steps.receiver_count() > 0;
        if !is_heard && state.newest.is_none() {
            state.told = Some(view);
        } else {
            state.newest = Some(view);
            self.published.notify_one();
        }
    }

    pub fn subscribers(&self) -> usize {
        self.state.lock().steps.receiver_count()
    }

    /// `None` while nothing is indexed.
    pub fn join(&self) -> Option<Joined> {
        let state = self.state.lock();
        Some(Joined {
            view: state.told.clone()?,
            steps: state.steps.subscribe(),
        })
    }

    /// Never returns.
    pub fn run(&self, context: impl Fn(&View) -> Context) {
        loop {
            let mut state = self.state.lock();
            self.published
                .wait_while(&mut state, |state| state.newest.is_none());
            let (Some(view), told) = (state.newest.clone(), state.told.clone()) else {
                continue;
            };
            drop(state);

            let frames = told.map(|told| {
                let hindsight = Hindsight::between(&told, view.clone());
                tell(&told, &Narrator::new(hindsight, context(&view)))
            });
            // Under one lock, so that whoever joins gets all of the change or none of it.
            let mut state = self.state.lock();
            if let Some(frames) = frames.filter(|frames| !frames.is_empty()) {
                let (view, sent) = (view.clone(), Instant::now());
                let _ = state.steps.send(Arc::new(Step { frames, view, sent }));
            }
            state.newest.take_if(|newest| Arc::ptr_eq(newest, &view));
            state.told = Some(view);
        }
    }
}

fn tell(told: &View, narrator: &Narrator) -> Frames {
    let start_afresh = |mut reset: Frames| {
        for pending in plan::all_pending(&narrator.view) {
            reset.append(narrator.tell(&pending));
        }
        reset
    };
    let reset = |reason: String| start_afresh(narrator.tell(&Move::Reset(reason)));
    let moves = match plan::between(told, &narrator.view) {
        Ok(moves) => moves,
        Err(error) => return reset(format!("{error:#}")),
    };
    let mut all = Frames::default();
    for frames in moves.iter().map(|change| narrator.tell(change)) {
        if frames.is_reset {
            return start_afresh(frames);
        }
        all.append(frames);
        if all.bytes() > CHANGE_BYTES {
            return reset("too much has changed at once".into());
        }
    }
    all
}
