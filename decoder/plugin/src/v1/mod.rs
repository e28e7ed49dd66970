//! The API for new clients. Lists show pending actions, labelled; every count,
//! tally and amount is read from the confirmed view.

mod accounts;
mod activity;
mod atom;
mod docs;
mod feeds;
pub mod filters;
mod links;
mod notifications;
mod paging;
pub mod parameters;
mod polls;
mod posts;
pub mod present;
mod routes;
mod sales;
mod search;
mod stats;
pub mod tags;
mod thread;
pub mod times;
pub mod tokens;
mod topics;
pub mod transactions;

use self::routes::ROUTES;
use crate::contract::Response;
use crate::http::{Query, Refusal};

pub fn answer(mut query: Query) -> Response {
    let route = ROUTES.iter().map(|route| (route.path, route.answer));
    let route = route
        .chain(docs::PAGES)
        .find(|(path, _)| query.matches(path));
    let outcome = match (route, &*query.request.method) {
        (None, _) => Err(Refusal::not_found(
            "there is no such route; /v1/docs lists them",
        )),
        (Some((_, answer)), "GET") => answer(&query),
        (Some(_), _) => Err(Refusal::new(405, "this API is read-only")),
    };
    outcome.unwrap_or_else(Refusal::into_problem)
}
