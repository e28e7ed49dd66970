//! One WebSocket, in either dialect: `graphql-transport-ws`, or the older `graphql-ws`.

use std::collections::HashMap;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use futures_util::SinkExt;
use memo_graphql::{Error, Params};
use memo_sandbox::Busy;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::AbortHandle;
use tokio::time::{Instant, MissedTickBehavior, interval_at, timeout};

use super::feeds::hold;
use super::outbox::{Content, Outbox, Outgoing, Payload};
use super::refusal::Refusal;
use super::{Outcome, mutation};
use crate::http::Api;
use crate::http::budget::Charge;

const NEWER: &str = "graphql-transport-ws";
const OLDER: &str = "graphql-ws";
const MESSAGE_BYTES: usize = 256 << 10;
/// A socket's buffers stay as large as its largest message was. Above this size they are paid for.
const SMALL_MESSAGE_BYTES: usize = 16 << 10;
const ID_BYTES: usize = 256;
const OPERATIONS: usize = 100;
/// Also the time to say `connection_init`. Memo's desktop app drops a socket that is silent for 60 s.
const KEEP_ALIVE: Duration = Duration::from_secs(10);
/// A client this far behind is cut off, since others wait for the memory of its messages.
const LONGEST_LAG: Duration = Duration::from_secs(30);
const CLOSING_TIME: Duration = Duration::from_secs(2);
const TRY_AGAIN: u16 = 1013;
const BAD_MESSAGE: u16 = 4400;

struct Socket {
    api: Arc<Api>,
    stream: WebSocket,
    is_older: bool,
    is_acknowledged: bool,
    outbox: Outbox,
    /// By their serial numbers.
    operations: HashMap<u64, Running>,
    last_serial: u64,
    /// With the size of the largest message so far.
    buffers: (usize, Option<Charge>),
}

struct Running {
    /// As JSON.
    id: String,
    task: AbortHandle,
}

#[derive(Deserialize)]
struct Incoming {
    #[serde(rename = "type")]
    kind: String,
    id: Option<Value>,
    payload: Option<Value>,
}

/// Why a socket ends: the code and reason to close it with, or none if it is gone.
struct End(Option<(u16, String)>);

pub fn accept(api: Arc<Api>, upgrade: WebSocketUpgrade) -> Result<Response, Refusal> {
    let slot = api
        .subscriber_slots
        .clone()
        .try_acquire_owned()
        .map_err(|_| {
            Refusal::unavailable(format!(
                "this host has its maximum of {} subscribers",
                api.max_subscribers
            ))
        })?;
    let upgrade = (upgrade.protocols([NEWER, OLDER]))
        .max_message_size(MESSAGE_BYTES)
        .max_frame_size(MESSAGE_BYTES)
        .read_buffer_size(2 << 10)
        .write_buffer_size(SMALL_MESSAGE_BYTES);
    Ok(upgrade.on_upgrade(async move |stream| {
        let _slot = slot;
        serve(api, stream).await;
    }))
}

async fn serve(api: Arc<Api>, stream: WebSocket) {
    let (outbox, mut queue, overflowed) = Outbox::new();
    let mut socket = Socket {
        // Memo's desktop app names no protocol.
        is_older: stream.protocol().is_none_or(|it| it != NEWER),
        api,
        stream,
        is_acknowledged: false,
        outbox,
        operations: HashMap::new(),
        last_serial: 0,
        buffers: (SMALL_MESSAGE_BYTES, None),
    };
    let mut ticks = interval_at(Instant::now() + KEEP_ALIVE, KEEP_ALIVE);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut outgoing = Vec::new();
    let End(closing) = loop {
        let step = tokio::select! {
            _ = queue.recv_many(&mut outgoing, 64) => socket.deliver(&mut outgoing).await,
            message = socket.stream.recv() => socket.receive(message).await,
            _ = ticks.tick() => socket.keep_alive().await,
            () = overflowed.notified() => Err(End::too_slow()),
        };
        if let Err(end) = step {
            break end;
        }
    };
    socket.operations.clear();
    drop((queue, outgoing));
    if let Some((code, mut reason)) = closing {
        // The protocol allows no more.
        reason.truncate(reason.floor_char_boundary(123));
        let close = Message::Close(Some(CloseFrame {
            code,
            reason: reason.into(),
        }));
        let _ = timeout(CLOSING_TIME, socket.stream.send(close)).await;
    }
    // This also sends the answer to a client's own closing.
    let _ = timeout(CLOSING_TIME, socket.stream.close()).await;
}

impl Socket {
    async fn receive(&mut self, message: Option<Result<Message, axum::Error>>) -> Result<(), End> {
        let bytes = match message {
            Some(Ok(message @ (Message::Text(_) | Message::Binary(_)))) => message.into_data(),
            Some(Ok(Message::Ping(_) | Message::Pong(_))) => return Ok(()),
            Some(Ok(Message::Close(_))) | None => return Err(End(None)),
            Some(Err(error)) => {
                return Err(End::with(
                    BAD_MESSAGE,
                    format!("a message may have 256 KiB at most: {error}"),
                ));
            }
        };
        self.pay_for(bytes.len())?;
        let Incoming { kind, id, payload } = serde_json::from_slice(&bytes)
            .map_err(|error| End::with(BAD_MESSAGE, format!("a message is malformed: {error}")))?;
        let id = id
            .map(|it| it.to_string())
            .filter(|it| it.len() <= ID_BYTES);
        match (&*kind, id, self.is_acknowledged) {
            ("connection_init", _, false) => {
                self.is_acknowledged = true;
                self.write(r#"{"type":"connection_ack"}"#.into()).await?;
                if self.is_older {
                    self.keep_alive().await?;
                }
            }
            ("connection_init", _, true) => {
                return Err(End::with(4429, "Too many initialisation requests"));
            }
            ("connection_terminate", ..) => return Err(End::with(1000, "")),
            ("ping", ..) => self.write(r#"{"type":"pong"}"#.into()).await?,
            ("pong", ..) => {}
            ("start" | "subscribe", _, false) => {
                return Err(End::with(4401, "Unauthorized: send connection_init first"));
            }
            ("start" | "subscribe", Some(id), true) => {
                self.start(id, payload.unwrap_or_default()).await?
            }
            ("stop" | "complete", Some(id), _) => {
                if self.stop(&id) && self.is_older {
                    self.write(message_for(&id, "complete", None)).await?;
                }
            }
            _ => {
                return Err(End::with(
                    BAD_MESSAGE,
                    format!("a message has an unknown type or lacks its id: {kind}"),
                ));
            }
        }
        Ok(self.stream.flush().await?)
    }

    async fn start(&mut self, id: String, payload: Value) -> Result<(), End> {
        // In the older dialect, the new one takes the other's place.
        if self.stop(&id) && !self.is_older {
            return Err(End::with(
                4409,
                format!("Subscriber for {id} already exists"),
            ));
        }
        let params = match serde_json::from_value(payload) {
            _ if self.operations.len() == OPERATIONS => Err(Error::new(
                "tooLarge",
                format!("a socket may have {OPERATIONS} operations at once"),
            )),
            params => params.map_err(|error| {
                Error::new("malformed", format!("the payload is malformed: {error}"))
            }),
        };
        match params {
            Ok(params) => {
                self.last_serial += 1;
                let outbox = self.outbox.for_operation(self.last_serial);
                let api = self.api.clone();
                let task = tokio::spawn(async move {
                    let outcome = operate(&api, Arc::new(params), &outbox).await;
                    outbox.send(outcome.map_or_else(Content::from, |()| Content::Complete));
                });
                self.operations.insert(
                    self.last_serial,
                    Running {
                        id,
                        task: task.abort_handle(),
                    },
                );
                Ok(())
            }
            Err(error) => {
                self.write(message_for(&id, "error", Some(&json!([error]).to_string())))
                    .await
            }
        }
    }

    /// Whether there was such an operation.
    fn stop(&mut self, id: &str) -> bool {
        self.operations.extract_if(|_, it| it.id == id).count() > 0
    }

    async fn deliver(&mut self, outgoing: &mut Vec<Outgoing>) -> Result<(), End> {
        for Outgoing {
            serial,
            content,
            queued,
        } in outgoing.drain(..)
        {
            let Some(Running { id, .. }) = self.operations.get(&serial) else {
                continue;
            };
            let message = match &content {
                Content::Next(payload) => message_for(
                    id,
                    if self.is_older { "data" } else { "next" },
                    Some(&payload.json),
                ),
                Content::Complete => message_for(id, "complete", None),
                Content::Failed(errors) => message_for(id, "error", Some(errors)),
                Content::Interrupted(why) => return Err(End::with(TRY_AGAIN, why)),
            };
            if !matches!(content, Content::Next(_)) {
                self.operations.remove(&serial);
            }
            let patience = LONGEST_LAG
                .checked_sub(queued.elapsed())
                .ok_or_else(End::too_slow)?;
            timeout(patience, self.write(message))
                .await
                .map_err(|_| End::too_slow())??;
        }
        Ok(timeout(LONGEST_LAG, self.stream.flush())
            .await
            .map_err(|_| End::too_slow())??)
    }

    async fn keep_alive(&mut self) -> Result<(), End> {
        let message = match (self.is_acknowledged, self.is_older) {
            (false, _) => return Err(End::with(4408, "Connection initialisation timeout")),
            (true, true) => Message::text(r#"{"type":"ka"}"#),
            (true, false) => Message::Ping(Default::default()),
        };
        Ok(self.stream.send(message).await?)
    }

    async fn write(&mut self, message: String) -> Result<(), End> {
        self.pay_for(message.len())?;
        Ok(self.stream.feed(Message::text(message)).await?)
    }

    fn pay_for(&mut self, bytes: usize) -> Result<(), End> {
        if bytes > self.buffers.0 {
            self.buffers.1 = None;
            let charge = hold(&self.api, 2 * bytes).map_err(|busy| End::with(TRY_AGAIN, busy))?;
            self.buffers = (bytes, Some(charge));
        }
        Ok(())
    }
}

fn message_for(id: &str, kind: &str, payload: Option<&str>) -> String {
    let (key, payload) = payload.map_or(("", ""), |it| (r#","payload":"#, it));
    [
        r#"{"id":"#,
        id,
        r#","type":""#,
        kind,
        "\"",
        key,
        payload,
        "}",
    ]
    .concat()
}

/// Returns when the operation is complete. A subscription's feed tells of its own end.
async fn operate(api: &Arc<Api>, params: Arc<Params>, outbox: &Outbox) -> Result<(), Refusal> {
    let reply = match super::run(api, params.clone()).await? {
        Outcome::Reply(reply) => reply,
        Outcome::Mutation => mutation::run(api, params).await?,
        Outcome::Subscription => {
            let _membership = api.graphql.feeds.join(api, params, outbox.clone())?;
            return pending().await;
        }
    };
    if !api.pieces.has_room() {
        return Err(Busy("replies that are still unread").into());
    }
    outbox.send(Content::Next(Payload::of(api, reply)));
    Ok(())
}

impl Drop for Running {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl End {
    fn with(code: u16, reason: impl ToString) -> Self {
        Self(Some((code, reason.to_string())))
    }

    fn too_slow() -> Self {
        Self::with(TRY_AGAIN, "the client reads too slowly")
    }
}

impl From<axum::Error> for End {
    fn from(_: axum::Error) -> Self {
        Self(None)
    }
}
