//! Each parameter's one definition, which both parses it and documents it.

use alloc::vec::Vec;

use crate::http::{Outcome, Query, Refusal};
use crate::index::topics::TopicId;

pub const DEFAULT_LIMIT: usize = 50;
pub const LARGEST_LIMIT: usize = 100;
pub const LONGEST_TERM: usize = 200;

pub struct Parameter {
    pub name: &'static str,
    pub about: &'static str,
    pub kind: Kind,
}

pub enum Kind {
    Text,
    Term,
    Txid,
    Limit,
    /// A whole number from 0.
    Number,
    /// The first is the default.
    OneOf(&'static [&'static str]),
    /// Repeated, or separated by commas. The default is all.
    SomeOf(&'static [&'static str]),
}

pub const ADDRESS: Parameter = Parameter::new(
    "address",
    "An account: CashAddr in either case, with or without its prefix, or legacy Base58.",
    Kind::Text,
);
pub const TXID: Parameter = Parameter::new("txid", "In display order.", Kind::Txid);
pub const TOPIC: Parameter = Parameter::new("topic", "Its name, case-sensitive.", Kind::Text);
pub const TOPIC_NAME: Parameter = Parameter::new(
    "name",
    "Stands in for `topic`, which may then be `-`. A path cannot hold the names `.` and `..`.",
    Kind::Text,
);
pub const VIEWER: Parameter = Parameter::new(
    "viewer",
    "The address of the account that is reading. Those it mutes are left out.",
    Kind::Text,
);
pub const LIMIT: Parameter = Parameter::new("limit", "The most items to return.", Kind::Limit);
pub const CURSOR: Parameter = Parameter::new("cursor", "The previous page's `next`.", Kind::Text);
pub const SINCE: Parameter = Parameter::new(
    "since",
    "The earliest `time`: Unix milliseconds, RFC 3339, or a date in UTC.",
    Kind::Text,
);
pub const UNTIL: Parameter = Parameter::new(
    "until",
    "The first `time` that is left out, written as `since`.",
    Kind::Text,
);
pub const FORMAT: Parameter = Parameter::new(
    "format",
    "`atom` gives the page as an Atom feed.",
    Kind::OneOf(&["json", "atom"]),
);
pub const TERM: Parameter = Parameter::new(
    "q",
    "Any part of a text, in any case and script.",
    Kind::Term,
);

impl Parameter {
    pub const fn new(name: &'static str, about: &'static str, kind: Kind) -> Self {
        Self { name, about, kind }
    }

    pub fn one(&self, query: &Query) -> Outcome<&'static str> {
        let choices = self.choices();
        (query.get(self.name)).map_or(Ok(choices[0]), |given| self.choice(given, choices))
    }

    pub fn some(&self, query: &Query) -> Outcome<Vec<&'static str>> {
        self.some_of(query, self.choices())
    }

    pub fn some_of(&self, query: &Query, choices: &[&'static str]) -> Outcome<Vec<&'static str>> {
        let given = query.all(self.name).flat_map(|list| list.split(','));
        let chosen: Vec<_> = given
            .map(|given| self.choice(given, choices))
            .collect::<Outcome<_>>()?;
        let wanted = |choice: &&str| chosen.is_empty() || chosen.contains(choice);
        Ok(choices.iter().copied().filter(wanted).collect())
    }

    fn choices(&self) -> &'static [&'static str] {
        match self.kind {
            Kind::OneOf(choices) | Kind::SomeOf(choices) => choices,
            _ => &[],
        }
    }

    fn choice(&self, given: &str, choices: &[&'static str]) -> Outcome<&'static str> {
        let found = choices
            .iter()
            .find(|choice| choice.eq_ignore_ascii_case(given.trim()));
        found.copied().ok_or_else(|| {
            Refusal::invalid(
                self.name,
                format_args!("must be one of: {}", choices.join(", ")),
            )
        })
    }
}

pub fn topic(query: &Query) -> Outcome<TopicId> {
    let name = (query.get(TOPIC_NAME.name)).map_or_else(|| query.required(TOPIC.name), Ok)?;
    Ok(TopicId::of(name.into()))
}

pub fn limit(query: &Query) -> Outcome<usize> {
    let limit = query
        .get(LIMIT.name)
        .map_or(Some(DEFAULT_LIMIT), |text| text.trim().parse().ok());
    limit
        .filter(|limit| (1..=LARGEST_LIMIT).contains(limit))
        .ok_or_else(|| {
            Refusal::invalid(
                LIMIT.name,
                format_args!("must be a whole number from 1 to {LARGEST_LIMIT}"),
            )
        })
}
