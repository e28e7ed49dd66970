//! Polls with every option and vote, whoever made them and however often.

use alloc::vec::Vec;

use memo_decoder::{Action, Txid};
use serde_json::{Value, json};

use super::paging::{POLL_LIST_LIMIT, whole};
use super::shapes::signed;
use crate::http::{self, Outcome, Query, Refusal};
use crate::index::entries::Entry;
use crate::index::targets::{REACTIONS, Reaction, TargetId};
use crate::store::Position;

pub fn poll(query: &Query) -> Outcome {
    let poll = query.txid("txid").ok().and_then(|txid| find(query, txid));
    let mut poll = poll.ok_or_else(|| Refusal::not_found("poll not found"))?;
    poll["options"] = option_list(query)?.into();
    poll["votes"] = vote_list(query)?.into();
    Ok(http::json(&poll))
}

pub fn options(query: &Query) -> Outcome {
    Ok(http::json(&json!({ "options": option_list(query)? })))
}

pub fn votes(query: &Query) -> Outcome {
    Ok(http::json(&json!({ "votes": vote_list(query)? })))
}

pub fn find(query: &Query, txid: Txid) -> Option<Value> {
    let poll = query.state.poll_in(&query.transaction(txid)?)?;
    let Action::PollCreate {
        poll_type,
        option_count,
        question,
    } = poll.action()
    else {
        return None;
    };
    let record =
        json!({ "pollType": poll_type, "optionCount": option_count, "question": question });
    Some(signed(query, &poll, record))
}

pub fn option_record(query: &Query, option: &Entry, poll: Txid) -> Value {
    signed(
        query,
        option,
        json!({ "pollTxid": poll, "option": query.texts.fit(option.text()) }),
    )
}

/// A vote that names an option also has `optionTxid`.
pub fn vote_record(query: &Query, vote: &Entry, poll: Txid, option: Option<Txid>) -> Value {
    let mut record = json!({ "pollTxid": poll, "comment": query.texts.fit(vote.text()) });
    if let Some(option) = option {
        record["optionTxid"] = json!(option);
    }
    signed(query, vote, record)
}

fn option_list(query: &Query) -> Outcome<Vec<Value>> {
    let Some(poll) = known_poll(query) else {
        return Ok(Vec::new());
    };
    let options = option_entries(query, poll)?;
    Ok(options
        .iter()
        .map(|option| option_record(query, option, poll))
        .collect())
}

fn vote_list(query: &Query) -> Outcome<Vec<Value>> {
    let Some(poll) = known_poll(query) else {
        return Ok(Vec::new());
    };
    let options = option_entries(query, poll)?;
    let named = options.iter().map(|option| Some(option.txid)).chain([None]);
    let found = whole(
        POLL_LIST_LIMIT,
        named.flat_map(|option| {
            let votes = reactions(query, option.unwrap_or(poll), Reaction::Vote);
            votes.map(move |position| (position, option))
        }),
    )?;
    let entries = query
        .state
        .entries(found.iter().map(|&(position, _)| position));
    let mut votes: Vec<_> = entries
        .iter()
        .zip(found)
        .filter(|(it, _)| !query.state.hides(it))
        .collect();
    votes.sort_unstable_by_key(|(vote, _)| (vote.txid, vote.position));
    let records = votes
        .iter()
        .map(|&(vote, (_, option))| vote_record(query, vote, poll, option));
    Ok(records.collect())
}

fn known_poll(query: &Query) -> Option<Txid> {
    query
        .txid("txid")
        .ok()
        .filter(|&txid| find(query, txid).is_some())
}

fn option_entries(query: &Query, poll: Txid) -> Outcome<Vec<Entry>> {
    let mut options = query.state.shown_entries(whole(
        POLL_LIST_LIMIT,
        reactions(query, poll, Reaction::PollOption),
    )?);
    options.sort_unstable_by_key(|option| option.txid);
    Ok(options)
}

fn reactions(query: &Query, target: Txid, reaction: Reaction) -> impl Iterator<Item = Position> {
    let rows = query
        .state
        .list(&REACTIONS, (TargetId::of(target), reaction), Position::ALL);
    rows.unscoped().map(|(position, _)| position)
}
