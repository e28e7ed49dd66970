//! Which events a subscription wants, and what it is sent for each.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use memo_decoder::{Address, KeyHash, Txid};
use serde_json::Value;

use super::Field;
use super::values::{actions, script_of};
use crate::contract::{GraphValue, Subscription};
use crate::events::{Change, Tag, encode};
use crate::index::relations::FOLLOWS;
use crate::index::targets::TargetId;
use crate::index::topics::TopicId;
use crate::store::Position;

type ChangeOf = fn(KeyHash) -> Change;

/// The change to a profile that each of its own fields shows.
const SETTINGS: [(&str, ChangeOf); 3] = [
    ("name", Change::Name),
    ("profile", Change::Profile),
    ("pic", Change::Picture),
];

pub fn watch(field: &Field, selected: &[String]) -> Result<Subscription, String> {
    let kinds = |usual: &[&'static str], others: &[&'static str]| {
        let others = others.iter().filter(|_| field.flag("all"));
        encode(usual.iter().chain(others).copied().map(Tag::Action))
    };
    let posts = field
        .txids("hashes")
        .map(|it| Change::Reactions(TargetId::of(it)));
    let require = match (field.name, Change::encode(posts)) {
        ("profiles", _) => return Ok(of_profiles(field, selected)),
        ("posts", reactions) if !reactions.is_empty() => Vec::from([reactions]),
        ("posts", _) => Vec::from([kinds(
            &["post", "reply", "topicMessage"],
            &["repost", "topicRepost", "pollCreate"],
        )]),
        ("rooms", _) => Vec::from([
            encode(
                field
                    .texts("names")
                    .map(|it| Tag::Topic(TopicId::of(it.into()))),
            ),
            kinds(&["topicMessage"], &["topicRepost"]),
        ]),
        ("room_follows", _) => Vec::from([
            encode(field.accounts("addresses").map(Tag::Author)),
            kinds(&["topicFollow", "topicUnfollow"], &[]),
        ]),
        (name, _) => return Err(format!("the plugin cannot watch {name}")),
    };
    Ok(Subscription {
        require,
        exclude: Vec::new(),
        renew_on: Vec::new(),
    })
}

fn of_profiles(field: &Field, selected: &[String]) -> Subscription {
    let state = field.query.state;
    let selects = |path: &str| selected.iter().any(|it| it == path);
    let (mut changes, mut renew_on) = (Vec::new(), Vec::new());
    for account in field.accounts("addresses") {
        changes.extend(
            SETTINGS
                .iter()
                .filter(|it| selects(it.0))
                .map(|it| it.1(account)),
        );
        for (list, lock, change, others) in [
            (
                "following",
                "follow_lock",
                Change::Following(account),
                &FOLLOWS.outgoing,
            ),
            (
                "followers",
                "lock",
                Change::Followers(account),
                &FOLLOWS.incoming,
            ),
        ] {
            changes.extend(selects(list).then_some(change));
            let shown = SETTINGS
                .iter()
                .filter(|it| selects(&format!("{list}.{lock}.profile.{}", it.0)));
            let shown = Vec::from_iter(shown);
            if !shown.is_empty() {
                renew_on.push(change);
                for other in state.list(others, account, Position::ALL).values() {
                    changes.extend(shown.iter().map(|it| it.1(other)));
                }
            }
        }
    }
    Subscription {
        require: Vec::from([Change::encode(changes)]),
        exclude: Vec::new(),
        renew_on: Change::encode(renew_on),
    }
}

/// The objects to send for an event that has passed the filter. Its action may have been retracted.
pub fn resolve(field: &Field, event: &[u8]) -> Option<GraphValue> {
    let (query, event) = (field.query, serde_json::from_slice::<Value>(event).ok()?);
    let txid = |name: &str| event[name].as_str()?.parse::<Txid>().ok();
    let account = |it: &Value| {
        Address::parse(it.as_str()?, query.network())
            .ok()?
            .key_hash()
    };
    Some(match field.name {
        "posts" if field.txids("hashes").next().is_some() => {
            actions(query.state.post(txid("reference")?))
        }
        "posts" | "rooms" => actions(query.state.post(txid("txid")?)),
        "room_follows" => {
            let found = query.transaction(txid("txid")?);
            let entries = found.iter().flat_map(|it| query.state.entries_of(it));
            actions(entries.filter(|it| event["vout"] == it.position.vout))
        }
        "profiles" => {
            let (author, followee) = (
                account(&event["author"]["address"]),
                account(&event["address"]),
            );
            let is_watched = |it: &KeyHash| {
                followee.is_none() || field.accounts("addresses").any(|own| own == *it)
            };
            let changed = author.into_iter().chain(followee).filter(is_watched);
            GraphValue::Objects(changed.map(|it| Some(script_of(it))).collect())
        }
        _ => return None,
    })
}
