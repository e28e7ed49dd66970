//! Follows the published views, and broadcasts what changed between them.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use memo_health::Stage;
use memo_sandbox::Context;
use parking_lot::{Condvar, Mutex};
use tokio::sync::broadcast;

use super::frames::Frames;
use super::pending_pieces::PendingPieces;
use super::plan;
use super::renderer::EventRenderer;
use super::retractions::RetractionSource;
use crate::view::View;

/// All subscribers share this buffer, and one that falls out of it is cut off.
const BUFFERED_STEPS: usize = 4096;
/// The limit on changes that subscribers have not read. The oldest are dropped, and a single change
/// above it becomes a `reset`.
const HELD_BYTES: usize = 128 << 20;
/// A subscriber this far behind is cut off, since what waits for it pins old views.
const LONGEST_LAG: Duration = Duration::from_secs(120);

/// A whole change, so that a filter is renewed before any of it is sent.
pub struct Change {
    pub frames: Frames,
    /// What filters are renewed against.
    pub view: Arc<View>,
}

/// A change that the hub can take back from subscribers who are slow to read it.
pub struct Step {
    change: Mutex<Option<Arc<Change>>>,
    sent: Instant,
}

pub struct Hub {
    state: Mutex<State>,
    published: Condvar,
    sharing: Arc<()>,
    pub(super) pending_pieces: Arc<PendingPieces>,
}

/// While it lives, it counts as a subscriber: one that shares another's [`Subscription`].
pub struct Counted {
    _share: Arc<()>,
}

struct State {
    /// Subscribers have been sent every change up to this view.
    sent: Option<Arc<View>>,
    /// Views that come faster than they can be rendered are skipped.
    newest: Option<Arc<View>>,
    steps: broadcast::Sender<Arc<Step>>,
}

/// A subscriber's start: a view, and all that happens after it.
pub struct Subscription {
    pub view: Arc<View>,
    pub steps: broadcast::Receiver<Arc<Step>>,
}

/// The steps that a subscriber may still need, oldest first, each with its size.
#[derive(Default)]
struct RetainedSteps {
    steps: VecDeque<(Weak<Step>, usize)>,
    bytes: usize,
}

impl Step {
    /// `None` once it is too late. It is not to be kept while waiting for a client.
    pub fn change(&self) -> Option<Arc<Change>> {
        let change = self.change.lock().clone();
        change.filter(|_| self.sent.elapsed() < LONGEST_LAG)
    }
}

impl RetainedSteps {
    fn add(&mut self, change: Change) -> Arc<Step> {
        let bytes = change.frames.bytes();
        let step = Arc::new(Step {
            change: Mutex::new(Some(Arc::new(change))),
            sent: Instant::now(),
        });
        self.steps.push_back((Arc::downgrade(&step), bytes));
        self.bytes += bytes;
        step
    }

    fn make_room(&mut self, bytes: usize) {
        while let Some((oldest, size)) = (self.steps)
            .pop_front_if(|(step, _)| step.strong_count() == 0 || self.bytes + bytes > HELD_BYTES)
        {
            oldest.upgrade().inspect(|step| *step.change.lock() = None);
            self.bytes -= size;
        }
    }
}

impl Default for Hub {
    fn default() -> Self {
        Self {
            state: Mutex::new(State {
                sent: None,
                newest: None,
                steps: broadcast::Sender::new(BUFFERED_STEPS),
            }),
            published: Condvar::new(),
            sharing: Arc::default(),
            pending_pieces: Arc::default(),
        }
    }
}

impl Hub {
    pub fn publish(&self, view: Arc<View>) {
        self.pending_pieces.follow(&view);
        let mut state = self.state.lock();
        let is_heard = state.steps.receiver_count() > 0;
        if !is_heard && state.newest.is_none() {
            state.sent = Some(view);
        } else {
            state.newest = Some(view);
            self.published.notify_one();
        }
    }

    pub fn subscribers(&self) -> usize {
        self.state.lock().steps.receiver_count() + Arc::strong_count(&self.sharing) - 1
    }

    pub fn count_subscriber(&self) -> Counted {
        Counted {
            _share: self.sharing.clone(),
        }
    }

    /// `None` while nothing is indexed.
    pub fn join(&self) -> Option<Subscription> {
        let state = self.state.lock();
        Some(Subscription {
            view: state.sent.clone()?,
            steps: state.steps.subscribe(),
        })
    }

    pub fn run(&self, context: impl Fn(&View) -> Context) -> ! {
        let mut held = RetainedSteps::default();
        loop {
            let mut state = self.state.lock();
            self.published
                .wait_while(&mut state, |state| state.newest.is_none());
            let (Some(view), sent) = (state.newest.clone(), state.sent.clone()) else {
                continue;
            };
            drop(state);

            let frames = sent.map(|sent| {
                let retractions = RetractionSource::between(&sent, view.clone());
                let renderer = EventRenderer::new(retractions, context(&view));
                Stage::Announce.run((view.serial - sent.serial) as usize, || {
                    render(&sent, &renderer, &mut held)
                })
            });
            // Under one lock, so that whoever joins gets all of the change or none of it.
            let mut state = self.state.lock();
            if let Some(frames) = frames.filter(|frames| !frames.is_empty()) {
                let view = view.clone();
                let _ = state.steps.send(held.add(Change { frames, view }));
            }
            state.newest.take_if(|newest| Arc::ptr_eq(newest, &view));
            state.sent = Some(view);
        }
    }
}

fn render(sent: &View, renderer: &EventRenderer, held: &mut RetainedSteps) -> Frames {
    let reset = |reason: &str| plan::reset(reason, &renderer.view);
    let mut plan =
        plan::between(sent, &renderer.view).unwrap_or_else(|error| reset(&format!("{error:#}")));
    let mut all = Frames::default();
    while !plan.is_empty() {
        all.append(renderer.render(&mut plan));
        held.make_room(all.bytes());
        // After a reset comes only what is pending, which has its own limit.
        if all.bytes() > HELD_BYTES && !all.is_reset {
            plan = reset("too much has changed at once");
        }
    }
    all
}
