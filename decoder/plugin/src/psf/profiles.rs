//! Accounts by their newest mined post.

use alloc::vec::Vec;

use memo_decoder::KeyHash;
use serde_json::{Value, json};

use super::paging::Paging;
use super::shapes::stamped;
use crate::http::{self, Outcome, Query};
use crate::index::entries::Entry;
use crate::index::profiles::RECENT_PROFILES;

pub fn recent(query: &Query) -> Outcome {
    let paging = Paging::of(query)?;
    let listed = query
        .state
        .under(&RECENT_PROFILES, &())
        .expecting(paging.end())
        .values();
    let (page, pagination) = paging.cut(listed, query.state.totals().profiles.into());
    let profiles: Vec<_> = page
        .into_iter()
        .filter_map(|id| profile(query, id))
        .collect();
    Ok(http::json(
        &json!({ "profiles": profiles, "pagination": pagination }),
    ))
}

pub fn newest_post(query: &Query) -> Outcome {
    let record = recency(query, query.account("addr")?);
    Ok(http::json(&record.unwrap_or_else(|| json!({}))))
}

pub fn recency(query: &Query, id: KeyHash) -> Option<Value> {
    let post = query
        .state
        .shown_entry(query.state.account(id).newest_mined_psf_post?)?;
    Some(stamped(&post, json!({ "addr": query.address(id) })))
}

fn profile(query: &Query, id: KeyHash) -> Option<Value> {
    let (state, account) = (query.state, query.state.account(id));
    let profile = state.setting(account.profile)?;
    let fit = |entry: &Entry| query.texts.fit(entry.text()).into_owned();
    let record = json!({
        "addr": query.address(id),
        "text": fit(&profile),
        "txid": profile.txid,
        "name": state.filled_setting(account.name).as_ref().map(fit),
        "profilePicUrl": state.filled_setting(account.picture).as_ref().map(fit),
    });
    Some(stamped(
        &state.entry(account.newest_mined_psf_post?),
        record,
    ))
}
