//! Topics, which PSF also calls rooms.

use alloc::vec::Vec;

use serde_json::{Value, json};

use super::paging::Paging;
use super::relations::subjects;
use crate::http::{self, Outcome, Query};
use crate::index::relations::TOPIC_FOLLOWS;
use crate::index::topics::{PSF_TOPICS, TOPICS, Topic, TopicId};

pub fn list(query: &Query) -> Outcome {
    let paging = Paging::of(query)?;
    let listed = query
        .state
        .under(&PSF_TOPICS, &())
        .expecting(paging.end())
        .values();
    let (page, pagination) = paging.cut(listed, query.state.totals().topics.into());
    let topics = query
        .state
        .get_all(&TOPICS, page)
        .into_iter()
        .flatten()
        .filter(|it| !query.state.hides_topic(it));
    let topics: Vec<_> = topics.map(|topic| summary(query, &topic)).collect();
    Ok(http::json(
        &json!({ "topics": topics, "pagination": pagination }),
    ))
}

pub fn follow_state(query: &Query) -> Outcome {
    let (room, account) = (query.required("room")?, query.account("addr")?);
    let following = TOPIC_FOLLOWS.holds(query.state, account, TopicId::of(room.into()));
    Ok(http::json(
        &json!({ "room": room, "addr": query.get("addr"), "following": following }),
    ))
}

pub fn followers(query: &Query) -> Outcome {
    let room = query.required("room")?;
    let followers = subjects(query, &TOPIC_FOLLOWS, TopicId::of(room.into()))?;
    Ok(http::json(&json!({ "room": room, "followers": followers })))
}

pub fn summary(query: &Query, topic: &Topic) -> Value {
    json!({
        "room": query.texts.fit(query.state.topic_name(topic).as_str().into()),
        "postCount": topic.psf_posts,
        "lastSeen": topic.psf_seen,
        "followerCount": topic.followers,
    })
}
