//! JSON-RPC over HTTP. A call is retried until the node gives a real answer,
//! or fails, so no caller can take an outage for "nothing there".

use std::io::BufReader;
use std::sync::Arc;
use std::time::Duration;

use memo_health::{Backoff, METRICS, Outage, Shutdown};
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::StatusCode;
use ureq::{Agent, Body};

use super::batch_reply::{self, Parse, Reply, read_whole};
use super::credentials::Credentials;
use crate::error::{CallError, SourceError};

/// A batch with a longer reply is asked for again in parts, and only one
/// single reply that is longer is held at a time.
const REPLY_LIMIT: u64 = 16 << 20;
/// Room for a reply is reserved whole, up to this, since growing would copy it.
const RESERVED_LIMIT: u64 = 1 << 30;
const ERROR_BODY_LIMIT: u64 = 64 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const BODY_TIMEOUT: Duration = Duration::from_secs(600);

/// How many seconds the node may take before its reply starts.
#[derive(Clone, Copy)]
pub enum Timeout {
    Lookup = 15,
    Blocks = 60,
    /// The node builds hundreds of megabytes of JSON, or reads all coins, before it sends anything.
    Longest = 600,
}

#[derive(Clone, Copy)]
pub struct Method(pub &'static str, pub Timeout);

pub struct Rpc {
    connections: Arc<Connections>,
    address: String,
    url: String,
    credentials: Credentials,
    large_reply: Mutex<()>,
    /// `None` if failures are the caller's to retry.
    outage: Option<Arc<Outage>>,
    shutdown: Shutdown,
}

#[derive(Serialize)]
struct Request<'a, P> {
    jsonrpc: &'static str,
    id: usize,
    method: &'static str,
    params: &'a P,
}

impl<'a, P> Request<'a, P> {
    fn new(id: usize, Method(method, _): Method, params: &'a P) -> Self {
        Self {
            jsonrpc: "1.0",
            id,
            method,
            params,
        }
    }
}

enum Failure {
    Transient(String),
    Permanent(SourceError),
}

enum Batch {
    Done,
    TooLong { bytes: u64 },
}

/// The pool of connections to one node.
pub struct Connections(Mutex<Agent>);

impl Default for Connections {
    fn default() -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            // The password goes to the node and nowhere else.
            .proxy(None)
            .max_redirects(0)
            .max_idle_connections_per_host(8)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_recv_body(Some(BODY_TIMEOUT))
            .build();
        Self(Mutex::new(config.into()))
    }
}

impl Connections {
    fn agent(&self) -> Agent {
        self.0.lock().clone()
    }

    /// A node that is stopping waits up to 30 s for idle connections to close.
    fn close_idle(&self) {
        *self.0.lock() = Self::default().0.into_inner();
    }
}

impl Rpc {
    pub fn new(
        address: &str,
        credentials: Credentials,
        connections: Arc<Connections>,
        outage: Option<Arc<Outage>>,
        shutdown: Shutdown,
    ) -> Self {
        Self {
            connections,
            address: address.into(),
            url: format!("http://{address}/"),
            credentials,
            large_reply: Mutex::new(()),
            outage,
            shutdown,
        }
    }

    /// One call. Its reply is parsed as it arrives, and never held whole.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        params: &impl Serialize,
    ) -> Result<T, SourceError> {
        self.retry(|| {
            let body = self.post(method, &Request::new(0, method, params))?;
            let reply: Reply<T> = serde_json::from_reader(BufReader::new(body.into_reader()))
                .map_err(|error| self.unreadable(error))?;
            if let Some(error) = reply.error {
                return Err(self.classify(method, error));
            }
            reply.result.ok_or_else(|| self.unreadable("no result"))
        })
    }

    /// Calls `method` once per entry of `params`, and hands each answer to
    /// `each` in order, so that the caller can drop what it does not need.
    pub fn batch<P: Serialize, T: DeserializeOwned>(
        &self,
        method: Method,
        params: &[P],
        each: &mut impl FnMut(&P, Result<T, CallError>) -> Result<(), SourceError>,
    ) -> Result<(), SourceError> {
        self.batch_with(method, params, batch_reply::json, each)
    }

    pub fn batch_with<P: Serialize, T: DeserializeOwned>(
        &self,
        method: Method,
        params: &[P],
        parse: Parse<T>,
        each: &mut impl FnMut(&P, Result<T, CallError>) -> Result<(), SourceError>,
    ) -> Result<(), SourceError> {
        if params.is_empty() {
            return Ok(());
        }
        match self.retry(|| self.try_batch(method, params, parse, each))? {
            Batch::Done => Ok(()),
            Batch::TooLong { bytes } => {
                let parts = 2 * bytes.div_ceil(REPLY_LIMIT) as usize;
                params
                    .chunks(params.len().div_ceil(parts))
                    .try_for_each(|part| self.batch_with(method, part, parse, each))
            }
        }
    }

    /// Hands `each` a file of the node's REST interface, which shares the port. `None` after
    /// any failure: REST is off by default, and RPC can say what else is wrong.
    pub fn rest<T>(&self, path: &str, each: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let timer = METRICS
            .rpc_seconds
            .with_label_values(&["rest"])
            .start_timer();
        let request = (self
            .connections
            .agent()
            .get(format!("{}rest/{path}", self.url))
            .config())
        .timeout_recv_response(Some(Duration::from_secs(Timeout::Lookup as u64)))
        .build();
        let response = request.call().ok();
        drop(timer);
        let body = response.filter(|it| it.status().is_success())?.into_body();
        let _lock = self.lock_if_large(&body);
        let reserved = bytes_to_reserve(&body);
        Some(each(&read_whole(&mut body.into_reader(), reserved).ok()?))
    }

    fn lock_if_large(&self, body: &Body) -> Option<MutexGuard<'_, ()>> {
        (body.content_length() > Some(REPLY_LIMIT)).then(|| self.large_reply.lock())
    }

    fn try_batch<P: Serialize, T: DeserializeOwned>(
        &self,
        method: Method,
        params: &[P],
        parse: Parse<T>,
        each: &mut impl FnMut(&P, Result<T, CallError>) -> Result<(), SourceError>,
    ) -> Result<Batch, Failure> {
        let requests: Vec<_> = (params.iter().enumerate())
            .map(|(id, params)| Request::new(id, method, params))
            .collect();
        let body = self.post(method, &requests)?;
        let bytes = body.content_length().unwrap_or(0);
        if bytes > REPLY_LIMIT && params.len() > 1 {
            return Ok(Batch::TooLong { bytes });
        }
        let _lock = self.lock_if_large(&body);

        let reserved = bytes_to_reserve(&body);
        let mut replies = parse(&mut body.into_reader(), reserved, params.len())
            .map_err(|error| self.unreadable(error))?;

        replies.sort_by_key(|reply| reply.id);
        if !(replies.iter().map(|reply| reply.id)).eq((0..params.len()).map(Some)) {
            return Err(self.unreadable("the answers do not match the calls"));
        }
        // All answers are checked first, since a retry must not repeat any.
        let answers = replies.into_iter().map(|reply| match reply.error {
            Some(error) => match self.classify(method, error) {
                Failure::Permanent(SourceError::Call { error, .. }) => Ok(Err(error)),
                failure => Err(failure),
            },
            // Null is an answer where `T` allows it.
            None => (reply
                .result
                .or_else(|| serde_json::from_str("null").ok())
                .map(Ok))
            .ok_or_else(|| self.unreadable("no result")),
        });
        for (params, answer) in params.iter().zip(answers.collect::<Result<Vec<_>, _>>()?) {
            each(params, answer).map_err(Failure::Permanent)?;
        }
        Ok(Batch::Done)
    }

    fn retry<T>(&self, mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T, SourceError> {
        let mut backoff = Backoff::default();
        let outcome = loop {
            match attempt() {
                Ok(value) => break Ok(value),
                Err(Failure::Permanent(error)) if error.is_fatal() => return Err(error),
                Err(Failure::Permanent(error)) => break Err(error),
                Err(Failure::Transient(reason)) => {
                    self.connections.close_idle();
                    match &self.outage {
                        Some(outage) => outage.failed(reason),
                        None => return Err(SourceError::Unavailable(reason)),
                    }
                }
            }
            if !self.shutdown.sleep(backoff.next_pause()) {
                return Err(SourceError::Stopping);
            }
        };
        if let Some(outage) = &self.outage {
            outage.recovered("the node answers again");
        }
        outcome
    }

    fn post(&self, method: Method, request: &impl Serialize) -> Result<Body, Failure> {
        let address = &self.address;
        let Method(name, timeout) = method;
        let authorization = self.credentials.header().map_err(Failure::Transient)?;
        let _timer = METRICS.rpc_seconds.with_label_values(&[name]).start_timer();
        let response = (self.connections.agent().post(&self.url).config())
            .timeout_recv_response(Some(Duration::from_secs(timeout as u64)))
            .build()
            .header("authorization", &authorization)
            .content_type("application/json")
            .send(serde_json::to_vec(request).expect("parameters are plain data"))
            .map_err(|error| {
                Failure::Transient(format!(
                    "cannot reach the node at {address} ({error}): check that it runs, and \
                     RPC_IP and RPC_PORT"
                ))
            })?;
        let status = response.status();
        let body = response.into_body();
        match status {
            StatusCode::OK => Ok(body),
            StatusCode::UNAUTHORIZED if self.credentials.header() != Ok(authorization) => Err(
                Failure::Transient(format!("the node at {address} has restarted")),
            ),
            StatusCode::UNAUTHORIZED => Err(Failure::Permanent(match self.credentials {
                Credentials::Password { .. } => SourceError::Credentials(address.clone()),
                Credentials::CookieFile(_) => SourceError::Cookie(address.clone()),
            })),
            StatusCode::FORBIDDEN => Err(Failure::Permanent(SourceError::Forbidden {
                address: address.clone(),
                method: name,
            })),
            _ => Err(self.refusal(method, status, body)),
        }
    }

    /// A failed call and a full queue both have status 500; only one is JSON.
    fn refusal(&self, method: Method, status: StatusCode, body: Body) -> Failure {
        let address = &self.address;
        let text = body.into_with_config().limit(ERROR_BODY_LIMIT);
        let text = text.read_to_vec().unwrap_or_default();
        let reply = serde_json::from_slice::<Reply<serde::de::IgnoredAny>>(&text);
        match reply.ok().and_then(|reply| reply.error) {
            Some(error) => self.classify(method, error),
            None if text.starts_with(b"Work queue depth exceeded") => Failure::Transient(format!(
                "the work queue of the node at {address} is full: raise its rpcworkqueue if this \
                 lasts"
            )),
            None if status == StatusCode::SERVICE_UNAVAILABLE => Failure::Transient(format!(
                "the node at {address} is stopping or overloaded (HTTP 503)"
            )),
            None => self.unreadable(format_args!("HTTP {status}")),
        }
    }

    fn classify(&self, Method(method, _): Method, error: CallError) -> Failure {
        let address = &self.address;
        match error.code {
            CallError::WARMING_UP => Failure::Transient(format!(
                "the node at {address} is warming up: {}",
                error.message
            )),
            CallError::EXPIRED => Failure::Permanent(SourceError::Expired(address.clone())),
            _ => Failure::Permanent(SourceError::Call { method, error }),
        }
    }

    fn unreadable(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::Transient(format!(
            "the reply from {} is not a node's JSON-RPC ({cause}): check RPC_PORT if this lasts",
            self.address
        ))
    }
}

fn bytes_to_reserve(body: &Body) -> usize {
    body.content_length().unwrap_or(0).min(RESERVED_LIMIT) as usize
}
