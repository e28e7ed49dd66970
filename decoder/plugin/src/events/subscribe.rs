//! Turns a subscriber's filters into tags. An event must pass every filter,
//! and passes a repeated one by matching any of its values.

use alloc::format;
use alloc::vec::Vec;

use memo_decoder::{Action, KeyHash};

use super::{Tag, encode, hashtag};
use crate::contract::Subscription;
use crate::http::{Outcome, Query, Refusal};
use crate::index::relations::{FOLLOWS, MUTES};
use crate::index::targets::TargetId;
use crate::index::topics::TopicId;
use crate::v1::filters::{
    ACCOUNT, ACTION, FILTERS, FOLLOWING, LAST_EVENT_ID, NOTIFICATIONS, THREAD, TOPIC,
};
use crate::v1::parameters::{Parameter, VIEWER};
use crate::v1::tags::{self, TAG};

/// `more_actions` are the names that a plugin adds to Memo's.
pub fn subscribe(query: &Query, more_actions: &[&'static str]) -> Outcome<Subscription> {
    // A misspelt filter would otherwise let everything through.
    let known = FILTERS.map(|filter| filter.name);
    if let Some(unknown) = query.names().find(|name| !known.contains(name)) {
        let detail = format!("{unknown} is not a filter; these are: {}", known.join(", "));
        return Err(Refusal::new(400, detail));
    }
    // So would an empty one.
    let is_empty = |name: &&str| *name != LAST_EVENT_ID.name && query.get(name).is_none();
    if let Some(empty) = query.names().find(is_empty) {
        return Err(Refusal::new(400, format!("{empty} has no value")));
    }
    let accounts = |filter: &Parameter| -> Outcome<Vec<KeyHash>> {
        query
            .all(filter.name)
            .map(|text| query.parse_account(filter.name, text))
            .collect()
    };
    let (readers, notified) = (accounts(&FOLLOWING)?, accounts(&NOTIFICATIONS)?);
    let muters = [&accounts(&VIEWER)?[..], &readers, &notified].concat();
    let threads = query
        .all(THREAD.name)
        .map(|text| Query::parse_txid(THREAD.name, text));
    let threads: Vec<_> = threads.collect::<Outcome<_>>()?;
    let followees = readers.iter().flat_map(|&reader| {
        FOLLOWS
            .objects_of(query.state, reader)
            .into_iter()
            .filter(move |&it| it != reader)
    });

    let actions = ACTION.some_of(query, &[Action::NAMES, more_actions].concat())?;
    let hashtags = query.all(TAG.name).map(|it| tags::parse(it).map(hashtag));

    let groups = [
        (TAG, hashtags.collect::<Outcome<_>>()?),
        (ACTION, encode(actions.into_iter().map(Tag::Action))),
        (
            ACCOUNT,
            encode(accounts(&ACCOUNT)?.into_iter().map(Tag::Author)),
        ),
        (
            TOPIC,
            encode(
                query
                    .all(TOPIC.name)
                    .map(|name| Tag::Topic(TopicId::of(name.into()))),
            ),
        ),
        (
            THREAD,
            encode(
                threads
                    .into_iter()
                    .map(|post| Tag::Thread(TargetId::of(post))),
            ),
        ),
        (FOLLOWING, encode(followees.map(Tag::Author))),
        (
            NOTIFICATIONS,
            encode(notified.into_iter().map(Tag::Notifies)),
        ),
    ];
    let given = groups
        .into_iter()
        .filter(|(filter, _)| query.get(filter.name).is_some());
    let muted = muters
        .iter()
        .flat_map(|&muter| MUTES.objects_of(query.state, muter));
    let changes = (muters.iter().copied().map(Tag::ChangesMutes))
        .chain(readers.iter().copied().map(Tag::ChangesFollows));
    Ok(Subscription {
        require: given.map(|(_, tags)| tags).collect(),
        exclude: encode(muted.map(Tag::Author)),
        renew_on: encode(changes),
    })
}
