//! What applications ask for: times, tags, rankings, waiting, old events, and what the operator hides.

mod hiding;
mod model;
mod resuming;
mod waiting;

use memo_testkit::{Account, Host};

fn address(user: u32) -> String {
    Account::new(user).address("bchreg")
}

#[track_caller]
fn assert_refused(host: &Host, url: &str, parameter: &str) {
    let reply = host.get(url);
    assert_eq!(
        (reply.status, reply.json()["parameter"].as_str()),
        (400, Some(parameter)),
        "{url}"
    );
}
