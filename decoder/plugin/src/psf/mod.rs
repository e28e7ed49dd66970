//! PSF's read API, at its own paths and in its own shapes. These routes read
//! pending actions as if they were mined in the next block, counts included.

mod feeds;
mod level;
mod notifications;
mod paging;
mod polls;
mod profiles;
mod relations;
mod search;
mod shapes;
mod thread;
mod topics;
pub mod utxos;

use crate::contract::Response;
use crate::http::{Outcome, Query, Refusal};

type Handler = fn(&Query) -> Outcome;

const ROUTES: [(&str, Handler); 22] = [
    ("/posts/recent", feeds::recent),
    ("/posts/by/{addr}", feeds::by_account),
    ("/posts/following/{addr}", feeds::following),
    ("/posts/notifications/{addr}", notifications::list),
    ("/posts/{txid}/thread", thread::whole),
    ("/profile/recent", profiles::recent),
    ("/profile/newest-post/{addr}", profiles::newest_post),
    ("/follow/state", relations::follow_state),
    ("/follow/following/{addr}", relations::following),
    ("/follow/followers/{addr}", relations::followers),
    ("/mute/state", relations::mute_state),
    ("/mute/muted/{addr}", relations::muted),
    ("/topics", topics::list),
    ("/topics/{room}/posts", feeds::topic),
    ("/topics/{room}/follow/state", topics::follow_state),
    ("/topics/{room}/followers", topics::followers),
    ("/polls/{txid}", polls::poll),
    ("/polls/{txid}/options", polls::options),
    ("/polls/{txid}/votes", polls::votes),
    ("/search", search::search),
    ("/level/{entity}/{key}", level::record),
    ("/level/{entity}", level::no_key),
];

pub fn answer(mut query: Query) -> Response {
    let route = ROUTES.iter().find(|(path, _)| query.matches(path));
    let outcome = match (route, &*query.request.method) {
        (None, _) => Err(Refusal::not_found("Not Found")),
        (Some((_, handler)), "GET") => handler(&query),
        (Some((path, _)), _) if path.starts_with("/level/") => Err(level::read_only()),
        (Some(_), _) => Err(Refusal::new(405, "Method Not Allowed")),
    };
    outcome.unwrap_or_else(Refusal::into_text)
}
