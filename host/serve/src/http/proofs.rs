//! `/v1/proofs`: one proof by GET, and those of a page by POST.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use headers::{HeaderMapExt, IfNoneMatch};
use memo_index::{Draft, Lookup, PARENTS_BYTES, Proof, ProofFailure, Proofs, Txid, consensus};
use memo_sandbox::{self as sandbox, Busy};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Api;
use super::body::read_json;
use super::finished::Reply;
use super::gate::busy;
use super::refusal::Problem;

/// A page of 100 posts, and those that they quote.
const MOST_TXIDS: usize = 300;
/// A request starts no call to the source after this long.
const FETCH_TIME: Duration = Duration::from_secs(15);

type Outcome = Result<Arc<Proof>, Problem>;

#[derive(Deserialize)]
struct Wanted {
    txids: Vec<String>,
}

pub async fn one(
    State(api): State<Arc<Api>>,
    Path(txid): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let txid = parse(&txid)?;
    let proof = gather(&api, vec![txid])
        .await?
        .remove(&txid)
        .unwrap_or_else(|| Err(busy()))?;
    reply(&api, &present(&proof), headers.typed_get())
}

pub async fn many(State(api): State<Arc<Api>>, body: Body) -> Result<Response, Problem> {
    let _admitted = api.proof_calls.admit()?;
    let Wanted { txids } = read_json(body, r#"{"txids": ["…"]}"#).await?;
    if txids.len() > MOST_TXIDS {
        let detail = format!("a request may have {MOST_TXIDS} txids at most");
        return Err(Problem::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "tooLarge",
            detail,
        ));
    }
    let txids = txids
        .iter()
        .map(|it| parse(it))
        .collect::<Result<Vec<_>, _>>()?;
    let mut outcomes = gather(&api, txids.clone()).await?;
    let (mut items, mut problems) = (Vec::new(), Vec::new());
    for txid in txids {
        match outcomes.remove(&txid) {
            Some(Ok(proof)) => items.push(present(&proof)),
            Some(Err(Problem { code, detail, .. })) => {
                problems.push(json!({ "txid": txid, "code": code, "detail": detail }))
            }
            // A repeat.
            None => {}
        }
    }
    reply(&api, &json!({ "items": items, "problems": problems }), None)
}

/// What is at hand comes at once. The rest takes a turn at the source for each block.
async fn gather(api: &Arc<Api>, txids: Vec<Txid>) -> Result<HashMap<Txid, Outcome>, Problem> {
    let detail = "this host serves no proofs: its operator has set PROOFS=false";
    let proofs = api
        .index
        .proofs()
        .ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "disabled", detail))?;
    let (started, at_hand) = (Instant::now(), proofs.clone());
    let mut found =
        (api.in_slot(move |api| look_up(api, &at_hand, txids)).await).map_err(unavailable)?;
    let mut charges = vec![api.large_replies.charge(found.bytes)];
    let _admitted = (!found.drafts.is_empty())
        .then(|| api.proof_calls.admit())
        .transpose()?;

    for drafts in found.drafts.into_values() {
        let (txids, proofs) = (
            Vec::from_iter(drafts.iter().map(|it| it.txid)),
            proofs.clone(),
        );
        let completed = match started.elapsed() < FETCH_TIME && found.bytes < 2 * PARENTS_BYTES {
            true => {
                api.proof_calls
                    .call(move || Ok(proofs.complete(drafts)))
                    .await
            }
            false => Err(busy()),
        };
        for (place, txid) in txids.into_iter().enumerate() {
            let outcome = completed
                .as_ref()
                .map_err(Problem::clone)
                .and_then(|all| Ok(all[place].clone()?));
            let bytes = outcome.as_ref().map_or(0, |it| it.bytes());
            found.bytes += bytes;
            charges.push(api.large_replies.charge(bytes));
            found.outcomes.insert(txid, outcome);
        }
    }
    Ok(found.outcomes)
}

#[derive(Default)]
struct Found {
    outcomes: HashMap<Txid, Outcome>,
    /// By height, and `None` for the mempool.
    drafts: HashMap<Option<u32>, Vec<Draft>>,
    bytes: usize,
}

fn look_up(api: &Api, proofs: &Proofs, mut txids: Vec<Txid>) -> anyhow::Result<Found> {
    ensure!(
        api.large_replies.has_room(),
        Busy("replies that are still unread")
    );
    let (view, mut found) = (
        api.index.view().context("nothing is indexed yet")?,
        Found::default(),
    );
    txids.sort_unstable();
    txids.dedup();
    for txid in txids {
        if found.bytes > PARENTS_BYTES {
            let detail = "the reply is full: ask for this proof again";
            found.outcomes.insert(
                txid,
                Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, "busy", detail)),
            );
            continue;
        }
        match proofs.look_up(&view, txid)? {
            Lookup::Found(proof) => {
                found.bytes += proof.bytes();
                found.outcomes.insert(txid, Ok(proof));
            }
            Lookup::Lacking(draft) => {
                found.bytes += draft.bytes();
                found
                    .drafts
                    .entry(draft.block().map(|it| it.height))
                    .or_default()
                    .push(*draft);
            }
            missing @ (Lookup::Unknown | Lookup::Withheld) => {
                let detail = match missing {
                    Lookup::Unknown => "this host keeps no such transaction",
                    _ => "its proof holds a transaction that the operator has hidden",
                };
                found.outcomes.insert(
                    txid,
                    Err(Problem::new(StatusCode::NOT_FOUND, "notFound", detail)),
                );
            }
        }
    }
    Ok(found)
}

fn present(proof: &Proof) -> Value {
    let block = proof.block.as_ref().map(|it| {
        json!({
            "height": it.id.height,
            "hash": it.id.hash,
            "header": const_hex::encode(consensus::serialize(&it.header)),
            "index": it.index,
            "branch": it.branch,
        })
    });
    json!({
        "txid": proof.txid,
        "transaction": const_hex::encode(&proof.transaction),
        "parents": Vec::from_iter(proof.parents.iter().map(const_hex::encode)),
        "block": block,
    })
}

fn reply(api: &Api, body: &Value, cached: Option<IfNoneMatch>) -> Result<Response, Problem> {
    let reply = sandbox::Response {
        status: 200,
        headers: vec![(
            "content-type".into(),
            "application/json; charset=utf-8".into(),
        )],
        body: body.to_string().into(),
    };
    Ok(Reply::new(api, reply, false)
        .map_err(unavailable)?
        .respond(cached))
}

fn parse(txid: &str) -> Result<Txid, Problem> {
    txid.trim()
        .parse()
        .map_err(|_| Problem::malformed("a txid must be 64 hex digits"))
}

fn unavailable(error: impl ToString) -> Problem {
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", error)
}

impl From<ProofFailure> for Problem {
    fn from(failure: ProofFailure) -> Self {
        match failure {
            ProofFailure::TooLarge => {
                Self::new(StatusCode::UNPROCESSABLE_ENTITY, "tooLarge", failure)
            }
            ProofFailure::Unavailable(_) => unavailable(failure),
        }
    }
}
