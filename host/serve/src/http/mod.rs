//! The public port. The plugin answers all but a few routes, and only a broadcast is not a read.

mod body;
mod budget;
mod cors;
mod events;
mod finished;
mod gate;
mod gauges;
mod graphql;
mod monitoring;
mod page;
mod parameters;
mod plugin;
mod proofs;
mod refusal;
mod reply_cache;
mod resume;
mod server;
mod subscriber;
mod waiting;
mod wallet;

use std::net::TcpListener;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::http::{StatusCode, Uri};
use axum::response::Response;
use axum::routing::{any, get, post};
use axum::{Router, middleware};
use headers::ETag;
use memo_health::Stage;
use memo_index::Index;
use memo_sandbox::Busy;
use memo_sandbox::limits::{CONCURRENT_CATCH_UPS, CONCURRENT_RENEWALS, CONCURRENT_REQUESTS};
use sha2::{Digest, Sha256};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tracing::warn;

use self::budget::Budget;
use self::gate::Gate;
use self::graphql::GraphQl;
use self::reply_cache::ReplyCache;
pub use self::server::listen;
use self::waiting::Waiting;
use self::wallet::Wallets;

/// Connections that subscribers cannot take.
const REQUEST_CONNECTIONS: usize = 4096;
/// Open files that connections cannot take: RocksDB's, and those to the node.
const RESERVED_FILES: usize = 768;
/// A request that has had no sandbox slot for this long is refused.
const SLOT_WAIT: Duration = Duration::from_secs(2);
/// Streams that have much to catch up on. A further one is refused.
const LONG_CATCH_UPS: usize = 128;
/// For each [`Budget`].
const BUDGET_BYTES: usize = 48 << 20;

struct Api {
    index: Index,
    reply_cache: ReplyCache,
    sandbox_slots: Arc<Semaphore>,
    /// Streams have slots of their own, so that a crowd that reconnects holds up no request.
    catch_up_slots: Arc<Semaphore>,
    renewal_slots: Arc<Semaphore>,
    long_catch_ups: Arc<Semaphore>,
    subscriber_slots: Arc<Semaphore>,
    max_subscribers: usize,
    /// Replies that clients have yet to read. Large ones are apart, so that they crowd out no page.
    replies: Arc<Budget>,
    large_replies: Arc<Budget>,
    filters: Arc<Budget>,
    /// Events that subscribers have yet to read: those that they had missed, and copies of new ones.
    catch_ups: Arc<Budget>,
    pieces: Arc<Budget>,
    proof_calls: Gate,
    waiting: Waiting,
    wallets: Arc<Wallets>,
    graphql: GraphQl,
}

pub async fn serve(listener: TcpListener, index: Index, max_subscribers: usize) -> Result<()> {
    let (connections, max_subscribers) = fit_open_files(max_subscribers)?;
    let slots = |count| Arc::new(Semaphore::new(count));
    let api = Api {
        wallets: Wallets::new(index.clone()),
        graphql: GraphQl::new(),
        index,
        reply_cache: ReplyCache::default(),
        sandbox_slots: slots(CONCURRENT_REQUESTS),
        catch_up_slots: slots(CONCURRENT_CATCH_UPS),
        renewal_slots: slots(CONCURRENT_RENEWALS),
        long_catch_ups: slots(LONG_CATCH_UPS),
        subscriber_slots: slots(max_subscribers),
        max_subscribers,
        replies: Budget::of(BUDGET_BYTES),
        large_replies: Budget::of(BUDGET_BYTES),
        filters: Budget::of(BUDGET_BYTES),
        catch_ups: Budget::of(BUDGET_BYTES),
        pieces: Budget::of(BUDGET_BYTES),
        proof_calls: Gate::charging_time(),
        waiting: Waiting::new(),
    };
    let router = Router::new()
        .route("/health", get(monitoring::health))
        .route("/health/", get(monitoring::health))
        .route("/health/live", get(monitoring::liveness))
        .route("/metrics", get(monitoring::metrics))
        .route("/v1/status", get(monitoring::status))
        .route("/v1/status/", get(monitoring::status))
        .route("/v1/events", get(events::subscribe))
        .route("/v1/transactions/{txid}", any(waiting::transaction))
        .route("/v1/transactions/{txid}/", any(waiting::transaction))
        .route("/v1/proofs", post(proofs::many))
        .route("/v1/proofs/{txid}", get(proofs::one))
        .route("/graphql", any(graphql::answer))
        .route("/graphql/", any(graphql::answer))
        .merge(wallet::routes(api.wallets.clone()))
        .merge(page::routes())
        .method_not_allowed_fallback(read_only)
        .fallback(plugin::answer)
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
        .layer(middleware::from_fn(cors::allow_any_origin))
        .layer(middleware::from_fn(monitoring::time))
        .with_state(Arc::new(api));
    let listener = tokio::net::TcpListener::from_std(listener)?;
    Ok(server::serve(listener, router, connections).await?)
}

/// How many connections, and how many subscribers among them, the system allows.
fn fit_open_files(subscribers: usize) -> Result<(usize, usize)> {
    let wanted = subscribers + REQUEST_CONNECTIONS;
    let files = rlimit::increase_nofile_limit((wanted + RESERVED_FILES) as u64)? as usize;
    let connections = wanted.min(files.saturating_sub(RESERVED_FILES).max(files / 4));
    if connections == wanted {
        return Ok((connections, subscribers));
    }
    warn!(
        "the limit of {files} open files allows only {connections} connections: raise it with ulimit -n or LimitNOFILE"
    );
    Ok((connections, subscribers.min(connections / 2)))
}

impl Api {
    /// Runs a request's `work` once a sandbox slot is free.
    async fn in_slot<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (_queued, asked) = (Stage::Query.queue(1), Instant::now());
        let slot = timeout(SLOT_WAIT, self.sandbox_slots.clone().acquire_owned()).await;
        Stage::Query.count_wait(asked.elapsed());
        let (slot, api) = (slot.map_err(|_| Busy("other requests"))??, self.clone());
        run_in(slot, move || Stage::Query.time(|| work(&api))).await
    }
}

/// Runs `work`, which calls the plugin, off the server's threads.
async fn run_in<T: Send + 'static>(
    slot: OwnedSemaphorePermit,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let work = tokio::task::spawn_blocking(move || {
        let _slot = slot;
        work()
    });
    work.await?
}

/// Of the body alone, so replicas agree; weak, because compression changes the bytes.
fn entity_tag(body: &[u8]) -> ETag {
    let hash = const_hex::encode(&Sha256::digest(body)[..16]);
    let tag = format!("W/\"{hash}\"").parse();
    tag.expect("hex in quotes is a tag")
}

async fn read_only(uri: Uri) -> Response {
    refusal::refusal(
        &uri,
        StatusCode::METHOD_NOT_ALLOWED,
        "Method Not Allowed".into(),
    )
}
