//! Polls with their tallies, and the votes behind them.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use memo_decoder::Action;
use schemars::JsonSchema;
use serde::Serialize;

use super::paging::{self, Page};
use super::parameters::TXID;
use super::present::{Post, Presenter, Stamp, Timing, excerpt, timing};
use crate::http::{Outcome, Query};
use crate::index::entries::Entry;
use crate::index::targets::{REACTIONS, Reaction, TargetId};
use crate::store::Merge;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Poll {
    /// 2 and 3 count an account's vote for each option; any other, only its first vote.
    poll_type: u8,
    /// As the poll declares it.
    option_count: u8,
    /// Those that the poll's own author added, oldest first.
    options: Vec<PollOption>,
    /// Accounts with a mined vote that names the poll and no option, as PSF's client writes them.
    unassigned_votes: u32,
}

#[derive(Serialize, JsonSchema)]
struct PollOption {
    /// What a vote for it names.
    txid: String,
    text: String,
    /// Mined votes only.
    votes: u32,
    #[serde(flatten)]
    timing: Timing,
}

#[derive(Serialize, JsonSchema)]
pub struct Vote {
    #[serde(flatten)]
    stamp: Stamp,
    /// The option's txid, or null if the vote names the poll itself.
    option: Option<String>,
    text: String,
}

pub fn poll(query: &Query) -> Outcome<Post> {
    let presenter = Presenter::new(query)?;
    Ok(presenter.post(&find(&presenter)?))
}

pub fn votes(query: &Query) -> Outcome<Page<Vote>> {
    let presenter = Presenter::new(query)?;
    let poll = find(&presenter)?;
    let options = query.state.own_options(&poll);
    let page = paging::by_position(query, |span| {
        let mut votes = Merge::default();
        for option in options.iter().map(|option| Some(option.txid)).chain([None]) {
            let scope = (TargetId::of(option.unwrap_or(poll.txid)), Reaction::Vote);
            let rows = query
                .state
                .list(&REACTIONS, scope, span.clone())
                .descending()
                .expecting(8);
            votes.add(
                span.end,
                rows.unscoped()
                    .map(move |(at, voter)| (at, (voter, option))),
            );
        }
        votes.map(|(at, (voter, option))| (at, presenter.shows(voter).then_some((at, option))))
    })?;
    Ok(page
        .map(|(position, option)| {
            let vote = query.state.shown_entry(position)?;
            Some(Vote {
                stamp: presenter.stamp(&vote),
                option: option.map(|txid| txid.to_string()),
                text: presenter.query.texts.fit(vote.text()).into_owned(),
            })
        })
        .flatten())
}

/// `None` if `entry` is no poll.
pub fn describe(query: &Query, entry: &Entry) -> Option<Poll> {
    let Action::PollCreate {
        poll_type,
        option_count,
        ..
    } = entry.action()
    else {
        return None;
    };
    let options = query.state.own_options(entry);
    let tally = query.confirmed.tally(entry, &options);
    let options = options.iter().zip(tally).map(|(option, votes)| PollOption {
        txid: option.txid.to_string(),
        text: excerpt(option),
        votes,
        timing: timing(query, option.position.height, option.seen, option.pending),
    });
    Some(Poll {
        poll_type,
        option_count,
        options: options.collect(),
        unassigned_votes: query.confirmed.target(entry.txid).voters,
    })
}

fn find(presenter: &Presenter) -> Outcome<Entry> {
    let query = presenter.query;
    let transaction = query.transaction(query.txid(TXID.name)?);
    presenter.found(
        transaction.and_then(|found| query.state.poll_in(&found)),
        "poll",
    )
}
