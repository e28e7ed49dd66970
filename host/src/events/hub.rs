//! Follows the published views, and broadcasts what changed between them.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use tokio::sync::broadcast;

use super::{Frames, Move, Narrator, plan};
use crate::index::View;
use crate::sandbox::Context;

/// All subscribers share this buffer, and one that falls out of it is cut off.
const BUFFERED_STEPS: usize = 4096;
/// A change is held whole, so a larger one becomes a `reset`.
const CHANGE_BYTES: usize = 128 << 20;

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

            let narrator = Narrator {
                context: context(&view),
                view: view.clone(),
            };
            let all = told.map(|told| tell(&told, &narrator)).unwrap_or_default();
            // Under one lock, so that whoever joins gets all of the change or none of it.
            let mut state = self.state.lock();
            for frames in all {
                let (view, sent) = (view.clone(), Instant::now());
                let _ = state.steps.send(Arc::new(Step { frames, view, sent }));
            }
            state.newest.take_if(|newest| Arc::ptr_eq(newest, &view));
            state.told = Some(view);
        }
    }
}

fn tell(told: &View, narrator: &Narrator) -> Vec<Frames> {
    let (mut all, mut bytes) = (Vec::new(), 0);
    let start_afresh = |reason: Frames| {
        let pending = plan::catch_up(None, &narrator.view).unwrap_or_default();
        [reason]
            .into_iter()
            .chain(pending.iter().map(|it| narrator.tell(it)))
            .collect()
    };
    let reset = |reason: String| start_afresh(narrator.tell(&Move::Reset(reason)));
    let moves = match plan::between(told, &narrator.view) {
        Ok(moves) => moves,
        Err(error) => return reset(format!("{error:#}")),
    };
    for frames in moves.iter().map(|change| narrator.tell(change)) {
        bytes += frames.bytes();
        if frames.is_reset {
            return start_afresh(frames);
        } else if bytes > CHANGE_BYTES {
            return reset("too much has changed at once".into());
        } else if !frames.is_empty() {
            all.push(frames);
        }
    }
    all
}
