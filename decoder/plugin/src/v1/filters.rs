//! The parameters of `/v1/events`.

use memo_decoder::Action;

use super::parameters::{Kind, Parameter, VIEWER};
use super::tags::TAG;

pub const ACTION: Parameter =
    Parameter::new("action", "Kinds of action.", Kind::SomeOf(Action::NAMES));
pub const ACCOUNT: Parameter = Parameter::new("account", "Actions by this address.", Kind::Text);
pub const TOPIC: Parameter = Parameter::new("topic", "Actions that name this topic.", Kind::Text);
pub const THREAD: Parameter = Parameter::new(
    "thread",
    "This post, and the replies, likes, reposts and votes up to 200 levels under it.",
    Kind::Txid,
);
pub const FOLLOWING: Parameter = Parameter::new(
    "following",
    "Actions by those whom this address follows and has not muted.",
    Kind::Text,
);
pub const NOTIFICATIONS: Parameter = Parameter::new(
    "notifications",
    "What this address is notified of.",
    Kind::Text,
);
/// The host reads these three.
pub const LAST_EVENT_ID: Parameter = Parameter::new(
    "lastEventId",
    "Where to resume, for a client that cannot send the `Last-Event-ID` header.",
    Kind::Text,
);
pub const FROM_HEIGHT: Parameter = Parameter::new(
    "fromHeight",
    "Without an id, start with this block's actions, however old it is.",
    Kind::Number,
);
pub const CATCH_UP: Parameter = Parameter::new(
    "catchUp",
    "`all` resumes from an id of any age, and refuses an unknown one. Otherwise one that is over 1,000 blocks old gets a `reset`.",
    Kind::OneOf(&["recent", "all"]),
);

pub const FILTERS: [Parameter; 11] = [
    ACTION,
    ACCOUNT,
    TOPIC,
    TAG,
    THREAD,
    FOLLOWING,
    NOTIFICATIONS,
    VIEWER,
    LAST_EVENT_ID,
    FROM_HEIGHT,
    CATCH_UP,
];
