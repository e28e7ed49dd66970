//! Mutations. The only one is `broadcast`: a plugin writes nothing outside `apply`.

use std::sync::Arc;

use anyhow::ensure;
use memo_graphql::{Call, Error, Params, Reply, TooCostly, Value};

use super::chain::keys;
use super::lanes::{self, Lane};
use super::refusal::Refusal;
use crate::http::Api;

const MOST_MUTATIONS: usize = 25;

/// One after another, up to the first that fails: a later transaction may depend on it.
pub async fn run(api: &Arc<Api>, params: Arc<Params>) -> Result<Reply, Refusal> {
    let calls = lanes::run(
        api,
        Lane::Request,
        None,
        params.clone(),
        |operation, _, meter| {
            let calls = operation.root_calls(meter)?.map_err(Refusal::from)?;
            ensure!(
                calls.len() <= MOST_MUTATIONS,
                TooCostly(format!("it has over {MOST_MUTATIONS} mutations"))
            );
            Ok(calls)
        },
    );
    let mut values = Vec::new();
    for call in calls.await? {
        let outcome = send(api, &call).await;
        values.push(
            outcome
                .clone()
                .map_or_else(Value::from, |()| Value::of(true)),
        );
        if outcome.is_err() {
            break;
        }
    }
    // A request that has had its effect must not be refused for want of a slot.
    lanes::run(
        api,
        Lane::Feed,
        None,
        params,
        move |operation, resolver, meter| operation.execute(Some(&values), resolver, meter),
    )
    .await
}

async fn send(api: &Api, call: &Call) -> Result<(), Error> {
    let Some(hex) = keys::texts(call, "raw").next().filter(|_| call.is_hosts) else {
        return Err(Error::new(
            "disabled",
            "the host runs no mutation but broadcast",
        ));
    };
    api.wallets
        .broadcast("raw", async { Ok(hex.into()) })
        .await?;
    Ok(())
}
