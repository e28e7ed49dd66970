//! Actions to keys, a file per feature. `docs/index.md` describes the tables.
//!
//! A handler does constant work and reads only small records, whatever came
//! before it: one that could run out of fuel would stop every host for good.

pub mod accounts;
pub(crate) mod activity;
pub mod admission;
pub mod block_list;
pub(crate) mod bylines;
pub(crate) mod days;
pub mod entries;
pub(crate) mod excerpt;
pub mod likes;
pub(crate) mod links;
pub(crate) mod mentions;
pub mod notices;
pub mod polls;
pub(crate) mod post_counts;
pub mod posts;
pub mod profiles;
pub mod ranking;
pub mod rejections;
pub mod relations;
pub mod search;
pub mod sends;
pub(crate) mod standings;
pub(crate) mod tags;
pub mod targets;
pub mod tokens;
pub mod topics;

use alloc::vec::Vec;

use memo_decoder::Action;

use self::admission::Admitted;
use self::entries::{ENTRIES, Entry};
use self::likes::Tipping;
use self::profiles::Field;
use self::relations::{ALIASES, FOLLOWS, MUTES, TOPIC_FOLLOWS};
use crate::contract::{KeyKind, Transaction};
use crate::store::Batch;

/// Goes up with every change to what [`apply`] writes.
pub const STATE_VERSION: u32 = 5;

pub fn apply(batch: &mut Batch, transaction: &Transaction) {
    let Admitted {
        entries,
        rejections,
        subject,
    } = admission::admit(transaction);
    rejections::record(batch, transaction, &rejections);
    days::count(batch, &entries, subject);
    let mut tipping = Tipping::new(&transaction.raw);
    for entry in &entries {
        let is_subject = subject == Some(entry.position.vout);
        handle(batch, entry, is_subject, &mut tipping);
        batch.put(&ENTRIES, &entry.position, entry);
        activity::add(batch, entry);
        if is_subject {
            targets::publish(batch, entry);
        }
    }
    profiles::make_findable(batch, &entries);
    days::count_author(batch, &entries);
    if batch.has_feature(tokens::FEATURE) {
        tokens::apply(batch, transaction, &entries);
    }
}

fn handle(batch: &mut Batch, entry: &Entry, is_subject: bool, tipping: &mut Tipping) {
    match entry.action() {
        Action::SetName { name } => profiles::set(batch, entry, Field::Name, name),
        Action::SetProfile { text } => profiles::set(batch, entry, Field::Profile, text),
        Action::SetProfilePic { url } => profiles::set(batch, entry, Field::Picture, url),
        Action::Post { .. }
        | Action::Reply { .. }
        | Action::Repost { .. }
        | Action::TopicMessage { .. }
        | Action::TopicRepost { .. } => posts::add(batch, entry),
        Action::PollCreate { .. } if is_subject => posts::add(batch, entry),
        // Its txid names another post, so it is found as a poll and not in feeds.
        Action::PollCreate { .. } => {}
        Action::PollOption { poll, .. } => polls::add_option(batch, entry, poll),
        Action::PollVote { target, .. } => polls::vote(batch, entry, target),
        Action::Like { post } => likes::add(batch, entry, post, tipping),
        Action::Follow { address } => accounts::set_follow(batch, entry, address, true),
        Action::Unfollow { address } => accounts::set_follow(batch, entry, address, false),
        Action::Mute { address } => _ = MUTES.set(batch, entry, address, true),
        Action::Unmute { address } => _ = MUTES.set(batch, entry, address, false),
        Action::SetAlias { address, alias } => {
            ALIASES.set(batch, entry, address, !alias.0.is_empty());
        }
        Action::TopicFollow { topic } => topics::set_follow(batch, entry, topic, true),
        Action::TopicUnfollow { topic } => topics::set_follow(batch, entry, topic, false),
        Action::Send { address, .. } => sends::add(batch, entry, address),
        Action::LinkRequest { address, .. } => links::request(batch, entry, address),
        Action::LinkAccept { request, .. } => links::accept(batch, entry, request),
        Action::LinkRevoke { accept, .. } => links::revoke(batch, entry, accept),
        _ => {}
    }
}

/// With every feature off.
pub fn key_kinds() -> Vec<KeyKind> {
    let tables = [
        ENTRIES.kind(),
        rejections::REJECTIONS.kind(),
        accounts::ACCOUNTS.kind(),
        accounts::TOTALS.kind(),
        profiles::RECENT_PROFILES.kind(),
        targets::TARGETS.kind(),
        targets::REACTIONS.kind(),
        notices::NOTICES.kind(),
        posts::FEEDS.kind(),
        posts::PSF_FEEDS.kind(),
        posts::REPLIES.kind(),
        post_counts::POST_COUNTS.kind(),
        bylines::BYLINES.kind(),
        likes::LIKERS.kind(),
        likes::TIPS.kind(),
        likes::TIP_TOTALS.kind(),
        likes::SHARED_TIPS.kind(),
        likes::SHARED_TIP_COUNTS.kind(),
        likes::TAKEN_TIPS.kind(),
        ranking::RANKING.kind(),
        topics::TOPICS.kind(),
        topics::ACTIVE_TOPICS.kind(),
        topics::PSF_TOPICS.kind(),
        topics::PSF_TOPIC_AUTHORS.kind(),
        polls::OPTIONS.kind(),
        polls::OPTIONS_BY_AUTHOR.kind(),
        polls::VOTERS.kind(),
        polls::BALLOTS.kind(),
        sends::SENDS.kind(),
        days::TIMES.kind(),
        days::CURRENT.kind(),
        days::DAYS.kind(),
        days::ACTORS.kind(),
        activity::ACTIVITY.kind(),
        standings::STANDINGS.kind(),
        tags::TAGGED.kind(),
        tags::TAG_USES.kind(),
        mentions::MENTIONS.kind(),
        notices::FIRST_REACTIONS.kind(),
        notices::LATE_POSTS.kind(),
        links::LINKS.kind(),
        links::REQUESTS.kind(),
        links::ACCEPTS.kind(),
        links::REVOKES.kind(),
        relations::FOLLOW_HISTORY.kind(),
        relations::TOPIC_FOLLOW_HISTORY.kind(),
        block_list::BLOCK_LIST.kind(),
    ];
    (tables.into_iter().chain(search::key_kinds()))
        .chain(
            [FOLLOWS, MUTES, ALIASES]
                .iter()
                .flat_map(|relation| relation.key_kinds()),
        )
        .chain(TOPIC_FOLLOWS.key_kinds())
        .collect()
}
