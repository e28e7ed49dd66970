//! An account, and its links to others.

use alloc::string::{String, ToString};

use memo_decoder::{Action, Address, KeyHash};
use schemars::JsonSchema;
use serde::Serialize;

use super::paging::{self, Page};
use super::parameters::{ADDRESS, Kind, Parameter};
use super::present::{Author, Presenter, Stamp, Timing, satoshis, timing};
use crate::http::{Outcome, Query};
use crate::index::entries::Entry;
use crate::index::relations::{ALIASES, FOLLOWS, MUTES};
use crate::index::sends::{Direction, SENDS};
use crate::index::standings::{self, Measure};
use crate::store::{List, Merge, Value};

pub const DIRECTION: Parameter = Parameter::new(
    "direction",
    "Which of the account's sends are listed.",
    Kind::OneOf(&["both", "sent", "received"]),
);

pub const BY: Parameter = Parameter::new(
    "by",
    "What to rank by.",
    Kind::OneOf(&["followers", "tips", "posts"]),
);

#[derive(Serialize, JsonSchema)]
pub struct Account {
    #[serde(flatten)]
    summary: Author,
    profile: Option<String>,
    counts: AccountCounts,
    /// Satoshis that mined likes of its posts paid it.
    tips: u64,
    /// Null without a viewer.
    viewer: Option<Relationship>,
}

/// Mined actions only.
#[derive(Serialize, JsonSchema)]
struct AccountCounts {
    /// All but replies.
    posts: u32,
    replies: u32,
    followers: u32,
    following: u32,
}

/// What the viewer has done to an account, pending actions included.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Relationship {
    follows: bool,
    followed_by: bool,
    mutes: bool,
    alias: Option<String>,
}

/// A follow, mute or alias that is in force.
#[derive(Serialize, JsonSchema)]
pub struct Link {
    /// The other account.
    account: Author,
    #[serde(skip_serializing_if = "Option::is_none")]
    alias: Option<String>,
    txid: String,
    #[serde(flatten)]
    timing: Timing,
}

#[derive(Serialize, JsonSchema)]
pub struct Send {
    #[serde(flatten)]
    stamp: Stamp,
    /// The address that it names, which may be a script's.
    address: String,
    /// Null for a script.
    recipient: Option<Author>,
    text: String,
    /// Null while pending.
    satoshis: Option<u64>,
}

pub fn account(query: &Query) -> Outcome<Account> {
    Ok(describe(
        &Presenter::new(query)?,
        query.account(ADDRESS.name)?,
    ))
}

pub fn top(query: &Query) -> Outcome<Page<Account>> {
    let presenter = Presenter::new(query)?;
    let measure = match BY.one(query)? {
        "followers" => Measure::Followers,
        "tips" => Measure::Tips,
        _ => Measure::Posts,
    };
    let below = paging::read_cursor(query)?.unwrap_or(standings::TOP);
    let ranked = standings::top(query.confirmed, measure, below)
        .map(|it| (it, presenter.shows(it.1).then_some(it.1)));
    Ok(paging::fill(query, ranked, |standing, _| standing)?.map(|id| describe(&presenter, id)))
}

pub fn followers(query: &Query) -> Outcome<Page<Link>> {
    links(
        &Presenter::new(query)?,
        (&FOLLOWS.incoming, query.account(ADDRESS.name)?),
    )
}

pub fn following(query: &Query) -> Outcome<Page<Link>> {
    links(
        &Presenter::new(query)?,
        (&FOLLOWS.outgoing, query.account(ADDRESS.name)?),
    )
}

/// It takes no viewer, whose own list would always be empty.
pub fn mutes(query: &Query) -> Outcome<Page<Link>> {
    links(
        &Presenter::for_everyone(query),
        (&MUTES.outgoing, query.account(ADDRESS.name)?),
    )
}

pub fn aliases(query: &Query) -> Outcome<Page<Link>> {
    links(
        &Presenter::new(query)?,
        (&ALIASES.outgoing, query.account(ADDRESS.name)?),
    )
}

pub fn sends(query: &Query) -> Outcome<Page<Send>> {
    let (presenter, account) = (Presenter::new(query)?, query.account(ADDRESS.name)?);
    let directions: &[_] = match DIRECTION.one(query)? {
        "sent" => &[Direction::Sent],
        "received" => &[Direction::Received],
        _ => &[Direction::Sent, Direction::Received],
    };
    let page = paging::by_position(query, |span| {
        let mut sends = Merge::default();
        for &direction in directions {
            let rows = query.state.list(&SENDS, (account, direction), span.clone());
            // A send to oneself is in both lists.
            let is_repeat = directions.len() > 1 && matches!(direction, Direction::Received);
            let rows = rows.descending().unscoped();
            sends.add(
                span.end,
                rows.filter(move |&(_, sender)| !is_repeat || sender != account),
            );
        }
        sends.map(|(position, sender)| (position, presenter.shows(sender).then_some(position)))
    })?;
    Ok(presenter.load(page).map(|entry| send(&presenter, &entry)))
}

pub fn describe(presenter: &Presenter, id: KeyHash) -> Account {
    let Query {
        state, confirmed, ..
    } = *presenter.query;
    let (text, counted) = (
        |entry: Entry| presenter.query.texts.fit(entry.text()).into_owned(),
        if state.hides_account(id) {
            Default::default()
        } else {
            confirmed.account(id)
        },
    );
    Account {
        summary: presenter.author(id),
        profile: state.filled_setting(state.account(id).profile).map(text),
        counts: AccountCounts {
            posts: counted.posts,
            replies: counted.replies,
            followers: counted.followers,
            following: counted.following,
        },
        tips: counted.tips,
        viewer: presenter.viewer.map(|viewer| Relationship {
            follows: FOLLOWS.holds(state, viewer, id),
            followed_by: FOLLOWS.holds(state, id, viewer),
            mutes: MUTES.holds(state, viewer, id),
            alias: (state
                .get(&ALIASES.links, &(viewer, id))
                .filter(|link| link.active))
            .and_then(|link| state.shown_entry(link.position))
            .map(text),
        }),
    }
}

pub fn links<S: Value + Copy>(presenter: &Presenter, list: (&List<S>, S)) -> Outcome<Page<Link>> {
    let query = presenter.query;
    let unmuted = |position, other| presenter.shows(other).then_some((position, other));
    Ok(paging::of_list(query, list, unmuted)?
        .map(|(position, other)| {
            let entry = query.state.shown_entry(position)?;
            Some(Link {
                account: presenter.author(other),
                alias: Some(presenter.query.texts.fit(entry.text()).into_owned())
                    .filter(|alias| !alias.is_empty()),
                txid: entry.txid.to_string(),
                timing: timing(query, position.height, entry.seen, entry.pending),
            })
        })
        .flatten())
}

/// The address that a send names, which may be a script's.
pub fn recipient_address(query: &Query, entry: &Entry) -> String {
    let address = match (entry.addressee(), entry.action()) {
        (None, Action::Send { address, .. }) => {
            Some(Address::from_script_hash(address.0, query.network()))
        }
        (account, _) => account.map(|account| account.address(query.network())),
    };
    address.map(|it| it.to_string()).unwrap_or_default()
}

fn send(presenter: &Presenter, entry: &Entry) -> Send {
    Send {
        stamp: presenter.stamp(entry),
        address: recipient_address(presenter.query, entry),
        recipient: entry.addressee().map(|account| presenter.author(account)),
        text: presenter.query.texts.fit(entry.text()).into_owned(),
        satoshis: satoshis(presenter.query, entry),
    }
}
