//! Subscriptions. Equal ones share a feed, which makes each message once for all of them.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::ensure;
use memo_graphql::{Key, Params, Reply, Value};
use memo_index::{Counted, Place, View};
use memo_sandbox::Busy;
use parking_lot::Mutex;
use serde_json::json;
use tokio::task::AbortHandle;

use super::chain::keys;
use super::lanes::{self, Lane};
use super::outbox::{Content, Outbox, Payload};
use super::refusal::Refusal;
use super::triggers;
use crate::http::Api;
use crate::http::budget::Charge;

/// What a feed takes in memory besides its request, and what one of its members takes.
const OVERHEAD_BYTES: (usize, usize) = (4 << 10, 1 << 10);

#[derive(Default)]
pub struct Feeds(Mutex<State>);

#[derive(Default)]
struct State {
    running: HashMap<Arc<Params>, (Arc<Feed>, AbortHandle)>,
    last_member: u64,
}

pub struct Feed {
    pub api: Arc<Api>,
    pub params: Arc<Params>,
    members: Mutex<Members>,
}

#[derive(Default)]
struct Members {
    outboxes: HashMap<u64, Outbox>,
    /// The feed itself counts as one subscriber. These are the others.
    counted: Vec<Counted>,
}

/// The subscription lasts until this is dropped.
pub struct Membership {
    feed: Arc<Feed>,
    number: u64,
    _charge: Charge,
}

impl Feeds {
    pub fn join(
        &self,
        api: &Arc<Api>,
        params: Arc<Params>,
        outbox: Outbox,
    ) -> Result<Membership, Refusal> {
        let charge = hold(api, OVERHEAD_BYTES.1)?;
        let state = &mut *self.0.lock();
        let feed = match state.running.get(&params) {
            Some((feed, _)) => feed.clone(),
            None => {
                // Parsed, its variables take several times their text.
                let variables = 8 * json!([&params.variables, &params.extensions])
                    .to_string()
                    .len();
                let charge = hold(
                    api,
                    OVERHEAD_BYTES.0 + params.query.as_ref().map_or(0, String::len) + variables,
                )?;
                let feed = Arc::new(Feed {
                    api: api.clone(),
                    params: params.clone(),
                    members: Mutex::default(),
                });
                let task = tokio::spawn(feed.clone().run(charge));
                state
                    .running
                    .insert(params, (feed.clone(), task.abort_handle()));
                feed
            }
        };
        state.last_member += 1;
        let number = state.last_member;
        feed.change_members(|it| _ = it.insert(number, outbox));
        Ok(Membership {
            feed,
            number,
            _charge: charge,
        })
    }
}

impl State {
    /// A newer feed may have taken its place.
    fn remove(&mut self, feed: &Arc<Feed>) -> Option<AbortHandle> {
        self.running
            .get(&feed.params)
            .filter(|it| Arc::ptr_eq(&it.0, feed))?;
        self.running.remove(&feed.params).map(|it| it.1)
    }
}

impl Feed {
    async fn run(self: Arc<Self>, _charge: Charge) {
        let ending = triggers::follow(&self)
            .await
            .map_or_else(Content::from, |()| Content::Complete);
        self.api.graphql.feeds.0.lock().remove(&self);
        self.send(&ending);
    }

    /// Sends the subscription's fields of one object. `place` is where a transaction is, if that is known.
    pub async fn send_object(
        &self,
        view: &Arc<View>,
        key: Key,
        place: Option<Place>,
    ) -> Result<(), Refusal> {
        self.api.pieces.wait_for_room().await;
        let reply = lanes::run(
            &self.api,
            Lane::Feed,
            Some(view.clone()),
            self.params.clone(),
            move |operation, resolver, meter| {
                place.inspect(|&it| resolver.reader.assume_place(keys::txid(&key), it));
                operation.execute(Some(&[Value::Object(key.clone())]), resolver, meter)
            },
        );
        let reply = match reply.await {
            Ok(reply) if reply.errors.is_empty() => reply,
            // Memo's desktop app stores a message in spite of its errors, and would take a token coin for a plain one.
            Ok(reply) => Reply::failure(reply.errors),
            Err(refusal) if refusal.errors[0].code() == "tooCostly" => {
                Reply::failure(refusal.errors)
            }
            Err(refusal) => return Err(refusal),
        };
        self.send(&Content::Next(Payload::of(&self.api, reply)));
        Ok(())
    }

    /// For a subscription that ends after one message: whoever comes now must get a feed of their own.
    pub fn close_to_new_members(self: &Arc<Self>) {
        self.api.graphql.feeds.0.lock().remove(self);
    }

    fn send(&self, content: &Content) {
        self.members
            .lock()
            .outboxes
            .values()
            .for_each(|it| it.send(content.clone()));
    }

    /// Returns how many are left.
    fn change_members(&self, change: impl FnOnce(&mut HashMap<u64, Outbox>)) -> usize {
        let Members { outboxes, counted } = &mut *self.members.lock();
        change(outboxes);
        counted.resize_with(outboxes.len().saturating_sub(1), || {
            self.api.index.count_subscriber()
        });
        outboxes.len()
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        let mut state = self.feed.api.graphql.feeds.0.lock();
        if self.feed.change_members(|it| _ = it.remove(&self.number)) == 0 {
            state.remove(&self.feed).inspect(AbortHandle::abort);
        }
    }
}

impl From<Refusal> for Content {
    fn from(refusal: Refusal) -> Self {
        match refusal.is_transient() {
            true => Self::Interrupted(refusal.to_string().into()),
            false => Self::Failed(json!(refusal.errors).to_string().into()),
        }
    }
}

/// Memory that lasts as long as a subscription or a socket.
pub fn hold(api: &Api, bytes: usize) -> anyhow::Result<Charge> {
    ensure!(
        api.graphql.subscriptions.has_room(),
        Busy("other subscriptions")
    );
    Ok(api.graphql.subscriptions.charge(bytes))
}
