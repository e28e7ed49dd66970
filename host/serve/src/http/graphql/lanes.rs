//! Gives an operation its turn. It first runs without the source, among the other requests. If it
//! needs the source after all, it starts over in one of a few slots of its own, so that a slow node
//! or Electrum server holds up no query that the index can answer.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::http::StatusCode;
use memo_graphql::{Meter, Operation, Params};
use memo_index::{NeedsSource, View};
use memo_sandbox::Busy;
use tokio::time::timeout;

use super::refusal::Refusal;
use super::resolver::ViewResolver;
use crate::http::{Api, run_in};

/// For an operation that the index can answer, and for one that asks the source.
const ALLOWED_COST: (u64, u64) = (3_000_000, 12_000_000);
const TURN_WAIT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub enum Lane {
    Request,
    /// Subscriptions have slots of their own, and wait for them as long as it takes.
    Feed,
}

/// Runs `work` on `view`, or else on the newest one.
pub async fn run<T: Send + 'static>(
    api: &Arc<Api>,
    lane: Lane,
    view: Option<Arc<View>>,
    params: Arc<Params>,
    work: impl Fn(&Operation, &mut ViewResolver, &mut Meter) -> Result<T> + Send + Sync + 'static,
) -> Result<T, Refusal> {
    let shared = api.clone();
    let attempt = Arc::new(move |may_ask| {
        let (api, unindexed) = (
            &*shared,
            "nothing is indexed yet: the node has not answered",
        );
        // Only now, so that a request that waits holds no old view.
        let view = view
            .clone()
            .or_else(|| api.index.view())
            .ok_or_else(|| Refusal::unavailable(unindexed))?;
        let operation = Operation::new(api.graphql.schema_of(&view)?, &params, view.network())
            .map_err(|errors| Refusal::of(StatusCode::UNPROCESSABLE_ENTITY, errors))?;

        let mut memory = api.graphql.results.charge(0);
        let mut ask_for_memory = |bytes| {
            ensure!(api.graphql.results.has_room(), Busy("other large queries"));
            memory.add(bytes);
            Ok(())
        };
        let allowed = if may_ask {
            ALLOWED_COST.1
        } else {
            ALLOWED_COST.0
        };
        let reader = api
            .index
            .explorer()
            .context("GraphQL is off")?
            .reader(&view, may_ask);
        let mut resolver = ViewResolver::new(&api.index, &view, reader);
        work(
            &operation,
            &mut resolver,
            &mut Meter::new(allowed, &mut ask_for_memory),
        )
    });

    let first = attempt.clone();
    let outcome = match lane {
        Lane::Request => api.in_slot(move |_| first(false)).await,
        Lane::Feed => {
            let slot = api.renewal_slots.clone().acquire_owned().await;
            run_in(slot.map_err(anyhow::Error::from)?, move || first(false)).await
        }
    };
    if !outcome.as_ref().is_err_and(|it| it.is::<NeedsSource>()) {
        return Ok(outcome?);
    }
    let busy = "other queries that need the source";
    let slot = match lane {
        Lane::Request => {
            let _waiting = api
                .graphql
                .waiting_lookups
                .try_acquire()
                .map_err(|_| Busy(busy))?;
            take_turn(api.graphql.lookup_slots.clone().acquire_owned(), busy).await?
        }
        Lane::Feed => (api.graphql.feed_lookup_slots.clone().acquire_owned().await)
            .map_err(anyhow::Error::from)?,
    };
    Ok(run_in(slot, move || attempt(true)).await?)
}

/// Waits a while for a permit.
pub async fn take_turn<T, E>(
    permit: impl Future<Output = Result<T, E>>,
    others: &'static str,
) -> Result<T, Busy> {
    timeout(TURN_WAIT, permit)
        .await
        .ok()
        .and_then(Result::ok)
        .ok_or(Busy(others))
}
