//! What makes each kind of subscription send a message. All of them follow the event stream's steps.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use axum::body::Bytes;
use itertools::Itertools;
use memo_graphql::{Call, Error, Key, Meter, Operation, TooCostly, Value};
use memo_index::{Change, Place, Step, Subscription, Txid, View};
use memo_sandbox::{Filter, GraphBatch};
use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast};
use tokio::time::sleep;

use super::chain::keys;
use super::feeds::{Feed, hold};
use super::lanes::{self, Lane};
use super::refusal::Refusal;
use super::resolver::{ViewResolver, field_of, value_of};
use crate::http::budget::Charge;

const EVENTS_AT_ONCE: usize = 256;
const MOST_ADDRESSES: usize = 1000;
/// Of a host that is catching up, only the newest so many blocks of a step are sent.
const BLOCKS_AT_ONCE: usize = 1000;
/// The first and the longest pause before the source is asked again.
const RETRY_PAUSES: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(15));

/// The transactions of each address that are not final, as they were last sent.
type Recent = HashMap<Key, (Option<u32>, HashSet<(Txid, Option<u32>)>)>;

/// Returns when the subscription is over.
pub async fn follow(feed: &Arc<Feed>) -> Result<(), Refusal> {
    let stream =
        (feed.api.index.join()).ok_or_else(|| Refusal::unavailable("nothing is indexed yet"))?;
    let Subscription { view, steps } = stream;
    let mut steps = Steps(steps);
    let call = run(feed, &view, |operation, _, meter| {
        let call = operation.root_calls(meter)?.map_err(Refusal::from)?.pop();
        Ok(call.ok_or_else(|| Refusal::from(Error::new("malformed", "it subscribes to nothing")))?)
    });
    let call = Arc::new(call.await?);
    match call.name.as_str() {
        _ if !call.is_hosts => events(feed, call, view, &mut steps).await,
        "blocks" => blocks(feed, view, &mut steps).await,
        "tx" => {
            transaction(
                feed,
                keys::txids(&call).next().context("it has no hash")?,
                view,
                &mut steps,
            )
            .await
        }
        _ => {
            addresses(
                feed,
                keys::scripts(&call).unique().collect(),
                view,
                &mut steps,
            )
            .await
        }
    }
}

struct Steps(broadcast::Receiver<Arc<Step>>);

impl Steps {
    async fn next(&mut self) -> Result<Arc<Change>, Refusal> {
        let change = self.0.recv().await.ok().and_then(|it| it.change());
        change.ok_or_else(|| Refusal::unavailable("the subscription has fallen behind"))
    }
}

async fn run<T: Send + 'static>(
    feed: &Feed,
    view: &Arc<View>,
    work: impl Fn(&Operation, &mut ViewResolver, &mut Meter) -> anyhow::Result<T>
    + Send
    + Sync
    + 'static,
) -> Result<T, Refusal> {
    lanes::run(
        &feed.api,
        Lane::Feed,
        Some(view.clone()),
        feed.params.clone(),
        work,
    )
    .await
}

/// The plugin's fields.
async fn events(
    feed: &Feed,
    call: Arc<Call>,
    view: Arc<View>,
    steps: &mut Steps,
) -> Result<(), Refusal> {
    let mut filter = filter_of(feed, &call, &view).await?;
    drop(view);
    loop {
        let change = steps.next().await?;
        if change.frames.invalidate(&filter.0) {
            filter = filter_of(feed, &call, &change.view).await?;
        }
        let mut keys = Vec::new();
        for events in change.frames.actions(&filter.0).chunks(EVENTS_AT_ONCE) {
            keys.extend(objects_for(feed, &call, &change.view, events).await?);
        }
        for key in keys.into_iter().unique() {
            feed.send_object(&change.view, key, None).await?;
        }
    }
}

async fn filter_of(
    feed: &Feed,
    call: &Call,
    view: &Arc<View>,
) -> Result<(Filter, Charge), Refusal> {
    let field = field_of(call);
    let filter = run(feed, view, move |operation, resolver, meter| {
        resolver
            .index
            .watch(resolver.view, &field, &operation.selected(meter)?)
    });
    let filter = filter.await?.map_err(|why| Error::new("malformed", why))?;
    let charge = hold(&feed.api, filter.bytes())?;
    Ok((filter, charge))
}

async fn objects_for(
    feed: &Feed,
    call: &Call,
    view: &Arc<View>,
    events: &[Bytes],
) -> Result<Vec<Key>, Refusal> {
    let level = [GraphBatch {
        type_name: "Subscription".into(),
        objects: events.iter().map(|it| it.to_vec()).collect(),
        fields: vec![field_of(call)],
    }];
    let values = run(feed, view, move |_, resolver, _| {
        resolver.ask_plugin(&level, &[])
    })
    .await?;
    let mut keys = Vec::new();
    let mut values = Vec::from_iter(values.into_iter().rev().map(value_of));
    while let Some(value) = values.pop() {
        match value {
            Value::List(items) => values.extend(items.into_iter().rev()),
            Value::Object(key) => keys.push(key),
            Value::Error(error) => return Err((*error).into()),
            Value::Null | Value::Json(_) => {}
        }
    }
    Ok(keys)
}

async fn blocks(feed: &Feed, view: Arc<View>, steps: &mut Steps) -> Result<(), Refusal> {
    let mut tip = view.tip();
    drop(view);
    loop {
        let view = steps.next().await?.view.clone();
        let former = mem::replace(&mut tip, view.tip());
        if former != tip {
            let heights = run(feed, &view, move |_, resolver, _| {
                resolver.view.heights_after(former)
            })
            .await?;
            for height in heights
                .clone()
                .skip(heights.len().saturating_sub(BLOCKS_AT_ONCE))
            {
                feed.send_object(&view, keys::of_block(height), None)
                    .await?;
            }
        }
    }
}

/// One that the index keeps is sent at once. For any other, the source is asked now and then.
async fn transaction(
    feed: &Arc<Feed>,
    txid: Txid,
    mut view: Arc<View>,
    steps: &mut Steps,
) -> Result<(), Refusal> {
    let mut pause = RETRY_PAUSES.0;
    loop {
        let is_known = run(feed, &view, move |_, resolver, meter| {
            resolver
                .reader
                .load_transactions([txid].into_iter(), meter)?;
            Ok(resolver.reader.transaction(txid).is_ok())
        });
        if is_known.await? {
            feed.close_to_new_members();
            return feed.send_object(&view, keys::of_tx(txid), None).await;
        }
        let (tip, retry) = (view.tip(), sleep(pause));
        drop(view);
        pause = RETRY_PAUSES.1.min(2 * pause);
        tokio::pin!(retry);
        view = loop {
            tokio::select! {
                () = &mut retry => break feed.api.index.view().context("nothing is indexed")?,
                change = steps.next() => {
                    let view = change?.view.clone();
                    if view.tip() != tip || view.is_pending(txid) {
                        break view;
                    }
                }
            }
        };
    }
}

async fn addresses(
    feed: &Feed,
    scripts: Vec<Key>,
    view: Arc<View>,
    steps: &mut Steps,
) -> Result<(), Refusal> {
    let check = || {
        ensure!(
            scripts.len() <= MOST_ADDRESSES,
            TooCostly(format!("it has over {MOST_ADDRESSES} addresses"))
        );
        hold(&feed.api, 512 * scripts.len())
    };
    let _charge = check()?;
    let changed = Arc::<(Mutex<HashSet<Key>>, Notify)>::default();
    let on_change = {
        let changed = changed.clone();
        move |script: &[u8]| {
            changed.0.lock().insert(script.into());
            changed.1.notify_one();
        }
    };
    let _watch = (feed.api.index.explorer().context("GraphQL is off")?)
        .watch(&scripts, Arc::new(on_change))?;
    let mut recent = Recent::new();
    news_of(feed, &view, scripts, &mut recent).await?;
    let mut tip = view.tip();
    drop(view);
    loop {
        tokio::select! {
            () = changed.1.notified() => {}
            change = steps.next() => {
                // What the server has told of a block counts once the view has that block.
                if mem::replace(&mut tip, change?.view.tip()) != tip {
                    let waiting = recent.iter().filter(|(_, (_, known))| known.iter().any(|it| it.1.is_none()));
                    changed.0.lock().extend(waiting.map(|(script, _)| script.clone()));
                }
            }
        }
        let scripts = Vec::from_iter(changed.0.lock().drain());
        if !scripts.is_empty() {
            let view = feed.api.index.view().context("nothing is indexed")?;
            for (txid, place) in news_of(feed, &view, scripts, &mut recent).await? {
                feed.send_object(&view, keys::of_tx(txid), Some(place))
                    .await?;
            }
        }
    }
}

/// Brings `recent` up to date for these addresses, and returns what has arrived or been mined.
async fn news_of(
    feed: &Feed,
    view: &Arc<View>,
    scripts: Vec<Key>,
    recent: &mut Recent,
) -> Result<Vec<(Txid, Place)>, Refusal> {
    let floors = Vec::from_iter(
        scripts
            .into_iter()
            .map(|it| (recent.get(&it).map_or(view.final_height(), |it| it.0), it)),
    );
    let histories = run(feed, view, move |_, resolver, meter| {
        let reader = &mut resolver.reader;
        reader.load_histories(floors.iter().map(|it| &it.1[..]), meter)?;
        let mut histories = Vec::new();
        for (floor, script) in &floors {
            let mut shown = Vec::new();
            for (txid, place) in reader.history(script, meter)?.map_err(Refusal::from)? {
                if is_above(place.height(), *floor) && !reader.hides(txid)? {
                    shown.push((txid, place));
                }
            }
            histories.push((script.clone(), shown));
        }
        Ok(histories)
    });
    let (mut news, floor) = (Vec::new(), view.final_height());
    for (script, history) in histories.await? {
        let now = history.iter().map(|&(txid, place)| (txid, place.height()));
        let known = recent.insert(
            script,
            (floor, now.filter(|it| is_above(it.1, floor)).collect()),
        );
        let known = known.map(|it| it.1).unwrap_or_default();
        news.extend(
            history
                .into_iter()
                .filter(|&(txid, place)| !known.contains(&(txid, place.height()))),
        );
    }
    news.sort_by_key(|(_, place)| place.height().unwrap_or(u32::MAX));
    Ok(news.into_iter().unique().collect())
}

fn is_above(height: Option<u32>, floor: Option<u32>) -> bool {
    height.is_none() || height > floor
}
