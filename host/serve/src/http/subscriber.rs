//! One open stream of `/v1/events`: what the client has missed, and then each change.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use async_stream::try_stream;
use axum::body::Bytes;
use memo_index::{CatchUp, EventId, Frames, PIECE_BYTES, Step, Subscription, View};
use memo_sandbox::{Busy, Filter, Request, Response};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, MissedTickBehavior, interval_at};
use tokio_stream::Stream;

use super::budget::Charge;
use super::{Api, run_in};

/// Well within the 60 s after which nginx closes a quiet connection.
const HEARTBEAT: Duration = Duration::from_secs(15);
/// A filter up to this size, some 500 follows, is never refused.
const SMALL_FILTER_BYTES: usize = 4 << 10;

pub const UNREAD_MEMPOOL: &str =
    "the mempool is not read yet, and may hold what this filter depends on";

pub struct Subscriber {
    pub api: Arc<Api>,
    pub request: Request,
    pub filter: HeldFilter,
    pub _slot: OwnedSemaphorePermit,
}

pub struct HeldFilter {
    filter: Filter,
    _charge: Option<Charge>,
}

/// What a client has missed.
pub struct AdmittedCatchUp {
    pub events: CatchUp,
    /// A long one counts among those that may run at once.
    pub _permit: Option<OwnedSemaphorePermit>,
}

impl HeldFilter {
    /// Calls the plugin, which may refuse with a response.
    pub fn make(api: &Api, view: &Arc<View>, request: &Request) -> Result<Result<Self, Response>> {
        let filter = match api.index.filter(view, request)? {
            Ok(filter) => filter,
            Err(refused) => return Ok(Err(refused)),
        };
        let (budget, is_large) = (&api.filters, filter.bytes() > SMALL_FILTER_BYTES);
        ensure!(
            !is_large || budget.has_room(),
            Busy("other subscribers' long lists of follows and mutes")
        );
        Ok(Ok(Self {
            _charge: is_large.then(|| budget.charge(filter.bytes())),
            filter,
        }))
    }

    pub fn can_be_trusted_on(&self, view: &View) -> bool {
        view.has_mempool() || !self.filter.depends_on_state()
    }
}

impl Subscriber {
    pub fn stream(
        mut self,
        subscription: Subscription,
        last_id: Option<EventId>,
        mut catch_up: AdmittedCatchUp,
    ) -> impl Stream<Item = Result<Bytes>> {
        // An id with no data is no event, but gives even a quiet stream a place to resume from.
        let start = last_id.or(subscription.view.tip().map(EventId::from));
        let start = start.map(|id| format!("id: {id}\n")).unwrap_or_default();
        let mut steps = subscription.steps;
        try_stream! {
            yield format!("retry: 1000\n{start}\n").into();

            while !catch_up.events.is_done() {
                let piece;
                match catch_up.events.shared_frames() {
                    Some(frames) => piece = self.shared_piece(&frames).await,
                    None => (self, catch_up, piece) = self.catch_up_a_piece(catch_up).await?,
                }
                if !piece.is_empty() {
                    yield piece;
                }
            }
            drop(catch_up);

            let mut heartbeat = interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
            heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
            loop {
                let step = tokio::select! {
                    biased;
                    _ = heartbeat.tick() => None,
                    step = steps.recv() => Some(step),
                };
                let Some(step) = step else {
                    yield Bytes::from_static(b": heartbeat\n\n");
                    continue;
                };
                let step = step?;
                let (former, mut next) = (self.renew_for(&step).await?, 0);
                while let Some(piece) = self.next_piece(&step, &mut next, former.as_ref())? {
                    yield piece;
                }
            }
        }
    }

    async fn catch_up_a_piece(
        self,
        mut catch_up: AdmittedCatchUp,
    ) -> Result<(Self, AdmittedCatchUp, Bytes)> {
        let slot = self.api.catch_up_slots.clone().acquire_owned().await?;
        // Waiting while holding the slot bounds the overdraft to one piece for each slot.
        self.api.catch_ups.wait_for_room().await;
        run_in(slot, move || {
            let piece = self.copy_passing(&catch_up.events.next_frames());
            Ok((self, catch_up, piece))
        })
        .await
    }

    async fn shared_piece(&self, frames: &Frames) -> Bytes {
        // A filter that passes nothing would otherwise keep this thread for the whole mempool.
        tokio::task::consume_budget().await;
        if let Some(whole) = frames.whole(&self.filter.filter) {
            return whole;
        }
        self.api.catch_ups.wait_for_room().await;
        self.copy_passing(frames)
    }

    fn copy_passing(&self, frames: &Frames) -> Bytes {
        let passing = frames.passing(0, &self.filter.filter, None);
        let parts: Vec<_> = passing.map(|(_, frame)| &**frame).collect();
        self.api.catch_ups.hold(parts.concat())
    }

    /// Joins small frames while the budget lasts. A frame by itself is shared, and not copied.
    fn next_piece(
        &self,
        step: &Step,
        next: &mut usize,
        former: Option<&HeldFilter>,
    ) -> Result<Option<Bytes>> {
        let change = step.change().context("it reads too slowly")?;
        let room = usize::from(self.api.pieces.has_room()) * PIECE_BYTES;
        let (mut parts, mut bytes) = (Vec::new(), 0);
        let former = former.map(|held| &held.filter);
        for (number, frame) in change.frames.passing(*next, &self.filter.filter, former) {
            bytes += frame.len();
            if bytes > room && !parts.is_empty() {
                break;
            }
            parts.push(frame.clone());
            *next = number + 1;
        }
        Ok(match parts.len() {
            0 | 1 => parts.pop(),
            _ => Some(self.api.pieces.hold(parts.concat())),
        })
    }

    /// Returns the old filter if the step has outdated it. After a failure nothing more is sent,
    /// since the filter may lack a mute.
    async fn renew_for(&mut self, step: &Step) -> Result<Option<HeldFilter>> {
        let view = match step.change() {
            Some(change) if change.frames.invalidate(&self.filter.filter) => change.view.clone(),
            _ => return Ok(None),
        };
        let slot = self.api.renewal_slots.clone().acquire_owned().await?;
        let (api, request) = (self.api.clone(), self.request.clone());
        let renewed = run_in(slot, move || {
            let renewed = HeldFilter::make(&api, &view, &request)?;
            let renewed = renewed.map_err(|it| anyhow!("the plugin answered {}", it.status))?;
            ensure!(renewed.can_be_trusted_on(&view), UNREAD_MEMPOOL);
            Ok(renewed)
        });
        Ok(Some(std::mem::replace(&mut self.filter, renewed.await?)))
    }
}
