//! Substring search, newest first.

use schemars::JsonSchema;
use serde::Serialize;

use super::accounts::{self, Account};
use super::paging::{self, Page};
use super::parameters::{CURSOR, LONGEST_TERM, TERM};
use super::present::{Post, Presenter};
use super::topics::{self, Topic};
use crate::http::{Outcome, Query, Refusal};
use crate::index::entries::Entry;
use crate::index::search::{Corpus, Term, candidates};
use crate::index::topics::TopicId;

/// The first page of each search. A `next` goes on at that search's own route.
#[derive(Serialize, JsonSchema)]
pub struct SearchResults {
    posts: Page<Post>,
    people: Page<Account>,
    topics: Page<Topic>,
}

pub fn everything(query: &Query) -> Outcome<SearchResults> {
    if query.get(CURSOR.name).is_some() {
        let remedy = "belongs on /v1/search/posts, /v1/search/people or /v1/search/topics";
        return Err(Refusal::invalid(CURSOR.name, remedy));
    }
    Ok(SearchResults {
        posts: posts(query)?,
        people: people(query)?,
        topics: topics(query)?,
    })
}

pub fn posts(query: &Query) -> Outcome<Page<Post>> {
    let presenter = Presenter::new(query)?;
    let found = page(query, Corpus::Posts, |term, post| {
        (presenter.shows(post.author) && term.is_in(post.text())).then_some(post)
    })?;
    Ok(presenter.posts(found))
}

pub fn people(query: &Query) -> Outcome<Page<Account>> {
    let presenter = Presenter::new(query)?;
    let found = page(query, Corpus::People, |term, entry| {
        let holds = query.state.description_ending_at(&entry)?.holds(term);
        (holds && presenter.shows(entry.author)).then_some(entry.author)
    })?;
    Ok(found.map(|account| accounts::describe(&presenter, account)))
}

pub fn topics(query: &Query) -> Outcome<Page<Topic>> {
    let presenter = Presenter::new(query)?;
    page(query, Corpus::Topics, |term, creation| {
        let name = creation.topic().filter(|&name| term.is_in(name))?;
        topics::describe(&presenter, TopicId::of(name))
    })
}

fn page<T>(
    query: &Query,
    corpus: Corpus,
    keep: impl Fn(&Term, Entry) -> Option<T>,
) -> Outcome<Page<T>> {
    let typed = query.required(TERM.name)?;
    if typed.chars().count() > LONGEST_TERM {
        let fault = format_args!("may have {LONGEST_TERM} characters at most");
        return Err(Refusal::invalid(TERM.name, fault));
    }
    let term = Term::new(typed).ok_or_else(|| Refusal::invalid(TERM.name, "is blank"))?;
    paging::by_position(query, |span| {
        candidates(query.state, corpus, &term, span)
            .map(|entry| (entry.position, keep(&term, entry)))
    })
}
