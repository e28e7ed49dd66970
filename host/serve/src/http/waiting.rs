//! `/v1/transactions/{txid}?wait=`. The host does the waiting, so that it holds no sandbox slot.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use anyhow::Context;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::Response;
use memo_index::{Depth, Txid};
use tokio::sync::{OnceCell, Semaphore};
use tokio::time::timeout;

use super::finished::Reply;
use super::parameters::{choice, parameter};
use super::refusal::{Problem, plugin_failure};
use super::{Api, plugin};

const LONGEST_WAIT_SECONDS: f64 = 30.0;
/// It leaves connections for other requests.
const WAITING_REQUESTS: usize = 3000;
const DEPTHS: [(&str, Depth); 3] = [
    ("pending", Depth::Pending),
    ("confirmed", Depth::Confirmed),
    ("final", Depth::Final),
];

type Shared = OnceCell<Reply>;

pub struct Waiting {
    places: Semaphore,
    /// Those who wait for the same share one call of the plugin.
    replies: Mutex<HashMap<(Txid, Depth), Weak<Shared>>>,
}

impl Waiting {
    pub fn new() -> Self {
        Self {
            places: Semaphore::new(WAITING_REQUESTS),
            replies: Mutex::default(),
        }
    }

    fn reply_for(&self, wanted: (Txid, Depth)) -> Arc<Shared> {
        let mut replies = self.replies.lock().expect("nothing panics under this lock");
        if replies.len() > 2 * WAITING_REQUESTS {
            replies.retain(|_, it| it.strong_count() > 0);
        }
        let open = replies
            .get(&wanted)
            .and_then(Weak::upgrade)
            .filter(|it| !it.initialized());
        let reply = open.unwrap_or_default();
        replies.insert(wanted, Arc::downgrade(&reply));
        reply
    }
}

pub async fn transaction(
    State(api): State<Arc<Api>>,
    Path(txid): Path<String>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let limits = "a number of seconds from 0 to 30";
    let (seconds, depth) = (
        parameter::<f64>(&uri, "wait", limits)?.unwrap_or(0.0),
        choice(&uri, "status", DEPTHS)?,
    );
    if !(0.0..=LONGEST_WAIT_SECONDS).contains(&seconds) {
        return Err(Problem::invalid("wait", format!("wait must be {limits}")));
    }
    let waits =
        (seconds > 0.0 || depth != Depth::Pending) && matches!(method, Method::GET | Method::HEAD);
    let (true, Ok(txid), Ok(request)) = (
        waits,
        txid.trim().parse(),
        plugin::request_for(&method, &uri),
    ) else {
        return Ok(plugin::answer(State(api), method, uri, headers).await);
    };

    let crowded = format!("{WAITING_REQUESTS} requests are waiting already");
    let _place = (api.waiting.places.try_acquire())
        .map_err(|_| Problem::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", crowded))?;
    let shared = api.waiting.reply_for((txid, depth));
    let late = "no Memo transaction with this txid has reached that status";
    (timeout(
        Duration::from_secs_f64(seconds),
        api.index.wait_for(txid, depth),
    )
    .await)
        .map_err(|_| Problem::new(StatusCode::NOT_FOUND, "notFound", late))?;
    let ask = || {
        api.in_slot(move |api| {
            let view = api.index.view().context("nothing is indexed")?;
            Reply::new(api, api.index.query(&view, &request)?, false)
        })
    };
    Ok(match shared.get_or_try_init(ask).await {
        Ok(reply) => reply.respond(None),
        Err(error) => plugin_failure(&uri, &error),
    })
}
