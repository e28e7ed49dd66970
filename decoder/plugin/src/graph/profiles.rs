//! Profiles. One's key is its address's locking script, as a `Lock`'s is.

use alloc::vec::Vec;

use memo_decoder::{Action, KeyHash};

use super::Field;
use super::lists::{OF_PROFILE, Page, WHOLE, kinds_of_post};
use super::values::{action, actions, address, null_if_empty};
use crate::contract::GraphValue;
use crate::index::accounts::{ACCOUNTS, Account};
use crate::index::activity::ACTIVITY;
use crate::index::entries::{ENTRIES, Entry};
use crate::index::links::LINKS;
use crate::index::posts::{FEEDS, Feed};
use crate::index::profiles::Setting;
use crate::index::relations::{FOLLOW_HISTORY, TOPIC_FOLLOWS};

const FOLLOW_CODES: [u8; 2] = [0x06, 0x07];

/// `Query.profiles` and `Lock.profile`.
pub fn find(field: &Field, lock: &[u8]) -> Option<GraphValue> {
    Some(match field.name {
        "profiles" => null_if_empty(GraphValue::Objects(
            field.scripts("addresses").map(Some).collect(),
        )),
        "profile" => GraphValue::Object(lock.into()),
        _ => return None,
    })
}

pub fn resolve(field: &Field, scripts: &[Vec<u8>]) -> Option<Vec<GraphValue>> {
    let state = field.query.state;
    let accounts =
        (scripts.iter()).map(|it| KeyHash::from_p2pkh(it).filter(|&it| !state.hides_account(it)));
    let list = |size, read: &dyn Fn(&Page, KeyHash) -> Vec<Entry>| {
        let page = Page::of(field, size);
        Vec::from_iter(accounts.clone().map(|account| match (&page, account) {
            (Err(failure), _) => failure.clone(),
            (Ok(page), Some(account)) => null_if_empty(actions(read(page, account))),
            (_, None) => GraphValue::Null,
        }))
    };
    let names_no_hidden = |entry: &Entry| match entry.action() {
        Action::LinkRequest { address, .. } => !state.hides_account(address),
        _ => !entry.followee().is_some_and(|it| state.hides_account(it)),
    };
    Some(match field.name {
        "address" => scripts.iter().map(|it| address(field.query, it)).collect(),
        "lock" => scripts.iter().cloned().map(GraphValue::Object).collect(),
        "name" => settings(field, accounts.collect(), |it| it.name),
        "profile" => settings(field, accounts.collect(), |it| it.profile),
        "pic" => settings(field, accounts.collect(), |it| it.picture),
        "posts" => list(OF_PROFILE, &|page, it| {
            page.read(
                &FEEDS,
                &[Feed::PostsBy(it), Feed::RepliesBy(it)],
                kinds_of_post(field),
            )
        }),
        "following" => list(OF_PROFILE, &|page, it| {
            page.read(
                &ACTIVITY,
                &FOLLOW_CODES.map(|code| (it, code)),
                names_no_hidden,
            )
        }),
        "followers" => list(OF_PROFILE, &|page, it| {
            page.read(&FOLLOW_HISTORY, &[it], |_| true)
        }),
        "rooms" => list(WHOLE, &|page, it| {
            page.read(&TOPIC_FOLLOWS.outgoing, &[it], |_| true)
        }),
        "links" => list(WHOLE, &|page, it| page.read(&LINKS, &[it], names_no_hidden)),
        _ => return None,
    })
}

/// The action that last set one field of each account, in two calls to the host.
fn settings(
    field: &Field,
    accounts: Vec<Option<KeyHash>>,
    pick: fn(Account) -> Option<Setting>,
) -> Vec<GraphValue> {
    let state = field.query.state;
    let mut records = state
        .get_all(&ACCOUNTS, accounts.iter().flatten().copied())
        .into_iter();
    let positions = Vec::from_iter(accounts.iter().map(|account| {
        let record = account.and_then(|_| records.next()?);
        Some(pick(record?)?.position)
    }));
    let mut entries = state
        .get_all(&ENTRIES, positions.iter().flatten().copied())
        .into_iter();
    let values = positions.into_iter().map(|position| {
        let entry = position.and_then(|position| {
            Some(Entry {
                position,
                ..entries.next()??
            })
        });
        action(entry.filter(|it| !state.hides(it)))
    });
    values.collect()
}
