//! Follows and mutes. Replies echo an address as it was given.

use alloc::string::String;
use alloc::vec::Vec;

use memo_decoder::KeyHash;
use serde_json::json;

use super::paging::{WHOLE_LIST_LIMIT, whole};
use crate::http::{self, Outcome, Query, Refusal};
use crate::index::relations::{FOLLOWS, MUTES, Relation};
use crate::store::{List, Position, Value};

pub fn follow_state(query: &Query) -> Outcome {
    let parties = [("follower", "followerAddr"), ("followee", "followeeAddr")];
    state(query, &FOLLOWS, parties, "following")
}

pub fn mute_state(query: &Query) -> Outcome {
    state(
        query,
        &MUTES,
        [("muter", "muterAddr"), ("mutee", "muteeAddr")],
        "muted",
    )
}

pub fn following(query: &Query) -> Outcome {
    let following = objects(query, &FOLLOWS)?;
    Ok(http::json(
        &json!({ "followerAddr": query.get("addr"), "following": following }),
    ))
}

pub fn muted(query: &Query) -> Outcome {
    let muted = objects(query, &MUTES)?;
    Ok(http::json(
        &json!({ "muterAddr": query.get("addr"), "muted": muted }),
    ))
}

pub fn followers(query: &Query) -> Outcome {
    let followers = subjects(query, &FOLLOWS, query.account("addr")?)?;
    Ok(http::json(
        &json!({ "followeeAddr": query.get("addr"), "followers": followers }),
    ))
}

/// Those with a link to `object`, by address.
pub fn subjects<Object: Value + Copy>(
    query: &Query,
    relation: &Relation<Object>,
    object: Object,
) -> Outcome<Vec<String>> {
    let accounts = shown(query, (&relation.incoming, object))?;
    let mut addresses: Vec<_> = accounts.into_iter().map(|id| query.address(id)).collect();
    addresses.sort_unstable();
    Ok(addresses)
}

/// Those that `addr` has a link to, by hash.
fn objects(query: &Query, relation: &Relation<KeyHash>) -> Outcome<Vec<String>> {
    let mut accounts = shown(query, (&relation.outgoing, query.account("addr")?))?;
    accounts.sort_unstable();
    Ok(accounts.into_iter().map(|id| query.address(id)).collect())
}

fn shown<S: Value + Copy>(query: &Query, (list, scope): (&List<S>, S)) -> Outcome<Vec<KeyHash>> {
    let links = query.state.list(list, scope, Position::ALL).unscoped();
    let shown = links.filter(|&(position, other)| {
        !query.state.hides_at(position) && !query.state.hides_account(other)
    });
    whole(WHOLE_LIST_LIMIT, shown.map(|(_, other)| other))
}

/// Each party is a parameter's name and its field's, by which PSF reports it missing.
fn state(
    query: &Query,
    relation: &Relation<KeyHash>,
    [from, to]: [(&'static str, &'static str); 2],
    flag: &str,
) -> Outcome {
    let given = |(name, field)| {
        query
            .get(name)
            .ok_or_else(|| Refusal::invalid(field, "is required"))
    };
    let mut reply = json!({ from.1: given(from)?, to.1: given(to)? });
    reply[flag] = json!(relation.holds(query.state, query.account(from.0)?, query.account(to.0)?));
    Ok(http::json(&reply))
}
