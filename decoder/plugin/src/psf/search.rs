//! Top-level posts and people, each list cut by the same offset and limit.

use alloc::vec::Vec;
use core::cmp::Reverse;

use serde_json::{Value, json};

use super::paging::Paging;
use super::shapes::signed;
use crate::http::{self, Outcome, Query};
use crate::index::entries::Entry;
use crate::index::profiles::Description;
use crate::index::search::{Corpus, Term, candidates};
use crate::store::Position;

pub fn search(query: &Query) -> Outcome {
    let (paging, muted) = (Paging::of(query)?, query.muted(None)?);
    let term = query.get("q").and_then(Term::new);
    let found = |corpus| {
        (term.iter()).flat_map(move |term| {
            candidates(query.state, corpus, term, Position::ALL).map(move |entry| (term, entry))
        })
    };

    let posts = found(Corpus::Posts)
        .filter(|(_, post)| post.is_psf_top_level() && !muted.contains(&post.author))
        .filter_map(|(term, post)| term.is_in(post.text()).then_some((post.position, post)));
    let (posts, mut pagination) = paging.cut_sorted(posts, |run| {
        let hit =
            |post: &Entry| signed(query, post, json!({ "text": query.texts.fit(post.text()) }));
        (run.iter()
            .map(|(_, post)| ((Reverse(post.seen), post.txid), hit(post))))
        .collect()
    });

    let people = found(Corpus::People).filter_map(|(term, entry)| {
        let description = query.state.description_ending_at(&entry)?;
        description
            .holds(term)
            .then_some((entry.position, (term, description)))
    });
    let (profiles, of_people): (Vec<_>, _) = paging.cut_sorted(people, |run| {
        run.iter()
            .map(|(at, (term, found))| person(query, at.height, term, found))
            .collect()
    });

    pagination.total += of_people.total;
    pagination.has_more |= of_people.has_more;
    Ok(http::json(
        &json!({ "posts": posts, "profiles": profiles, "pagination": pagination }),
    ))
}

fn person(
    query: &Query,
    height: u32,
    term: &Term,
    found: &Description,
) -> (impl Ord + use<>, Value) {
    let (name, profile) = (found.name.as_ref(), found.profile.as_ref());
    let seen = name.iter().chain(&profile).map(|entry| entry.seen).max();
    let address = query.address(found.account);
    let record = json!({
        "addr": address,
        "name": name.map(|it| query.texts.fit(it.text())),
        "text": profile.map(|it| query.texts.fit(it.text())),
        "txid": name.or(profile).map(|entry| entry.txid),
        "seen": seen,
        "blockHeight": height,
    });
    let by_name = name.is_some_and(|name| term.is_in(name.text()));
    ((Reverse(seen), !by_name, address), record)
}
