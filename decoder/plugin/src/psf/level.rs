//! PSF's raw store, read-only. Each record is derived from the index on reading.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use memo_decoder::{Action, KeyHash, Txid};
use serde_json::{Value, json};

use super::shapes::{find_post, signed, stamped};
use super::{polls, profiles, topics};
use crate::http::{self, Outcome, Query, Refusal};
use crate::index::entries::Entry;
use crate::index::relations::{FOLLOWS, MUTES, Relation, TOPIC_FOLLOWS};
use crate::index::topics::{Topic, TopicId};

/// `topicrecency` keys count down from this.
const RECENCY_BASE: u64 = 999_999_999_999;

pub fn read_only() -> Refusal {
    Refusal::new(
        405,
        "The store is read-only: memo-host indexes the chain by itself.",
    )
}

/// Only writes have no key.
pub fn no_key(_: &Query) -> Outcome {
    Err(read_only())
}

pub fn record(query: &Query) -> Outcome {
    let (level, key) = (Level { query }, query.required("key")?);
    let account = || level.account(key).map(|id| query.state.account(id));
    let setting = |field: &str, entry: Option<Entry>| {
        entry.map(|entry| signed(query, &entry, json!({ field: entry.text() })))
    };
    let record = match &*query.required("entity")?.to_ascii_lowercase() {
        "name" => setting(
            "name",
            account().and_then(|it| query.state.setting(it.name)),
        ),
        "profile" => setting(
            "text",
            account().and_then(|it| query.state.setting(it.profile)),
        ),
        "profilepic" => setting(
            "url",
            account().and_then(|it| query.state.filled_setting(it.picture)),
        ),
        "profilerecency" => level
            .account(key)
            .and_then(|id| profiles::recency(query, id)),
        "post" => level.post(key),
        "postheight" => level.post_height(key),
        "addrpostheight" => level.account_post_height(key),
        "postparent" => level.parent(key),
        "postchild" => level.child(key),
        "like" => level.like(key),
        "postlike" => level.post_like(key),
        "follow" => level.link(&FOLLOWS, key, FOLLOW_FIELDS),
        "followeeheight" => level.followee_height(key),
        "mute" => level.link(&MUTES, key, ["muterAddr", "muteePkHash", "unmute"]),
        "room" => level.room_post(key).or_else(|| level.room_follow(key)),
        "topicsummary" => level.topic_summary(key),
        "topicrecency" => level.topic_recency(key),
        "poll" => txid(key)
            .and_then(|txid| polls::find(query, txid))
            .map(without_txid),
        "polloption" => level.option(key).map(without_txid),
        "pollvote" => level.vote(key).map(without_txid),
        "processerror" => level.rejection(key),
        "ptx" => level.processed(key),
        "status" => (key == "status").then(|| level.status()),
        _ => return Err(Refusal::not_found("Not Found")),
    };
    let missing = || Refusal::not_found(format!("Key not found in database [{key}]"));
    Ok(http::json(&record.ok_or_else(missing)?))
}

const FOLLOW_FIELDS: [&str; 3] = ["followerAddr", "followeePkHash", "unfollow"];

struct Level<'a> {
    query: &'a Query<'a>,
}

impl Level<'_> {
    fn account(&self, text: &str) -> Option<KeyHash> {
        self.query.parse_account("key", text).ok()
    }

    fn entries(&self, key: &str) -> Vec<Entry> {
        let transaction = txid(key).and_then(|txid| self.query.transaction(txid));
        transaction
            .iter()
            .flat_map(|found| self.query.state.entries_of(found))
            .collect()
    }

    fn post(&self, key: &str) -> Option<Value> {
        let post = find_post(self.query, txid(key)?)?;
        Some(without_txid(signed(
            self.query,
            &post,
            json!({ "text": post.text() }),
        )))
    }

    /// From `HEIGHT:txid`. PSF files polls here too.
    fn post_at_height(&self, height: &str, post: &str) -> Option<Entry> {
        let post = self.query.state.post(txid(post)?)?;
        let is_repost = post.reference() != post.parent();
        (!is_repost && height.parse() == Ok(post.position.height)).then_some(post)
    }

    fn post_height(&self, key: &str) -> Option<Value> {
        let (height, post) = key.split_once(':')?;
        let post = self.post_at_height(height, post)?;
        Some(json!({ "txid": post.txid, "blockHeight": post.position.height }))
    }

    fn account_post_height(&self, key: &str) -> Option<Value> {
        let (rest, post) = key.rsplit_once(':')?;
        let (author, height) = rest.rsplit_once(':')?;
        let post = self.post_at_height(height, post)?;
        let addr = self.query.address(post.author);
        (self.account(author)? == post.author).then(
            || json!({ "txid": post.txid, "addr": addr, "blockHeight": post.position.height }),
        )
    }

    fn parent(&self, key: &str) -> Option<Value> {
        let reply = self
            .query
            .state
            .post(txid(key)?)
            .filter(|post| post.parent().is_some())?;
        Some(json!({
            "parentTxid": self.query.state.resolved_reference(&reply),
            "childTxid": reply.txid,
            "blockHeight": reply.position.height,
        }))
    }

    fn child(&self, key: &str) -> Option<Value> {
        let (parent, child) = key.split_once(':')?;
        let parent = txid(parent)?.to_string();
        self.parent(child)
            .filter(|record| record["parentTxid"] == parent)
    }

    fn likes(&self, key: &str) -> impl Iterator<Item = (Entry, Txid)> {
        self.entries(key).into_iter().filter_map(|entry| {
            let is_like = matches!(entry.action(), Action::Like { .. });
            let post = is_like.then(|| self.query.state.resolved_reference(&entry))??;
            Some((entry, post))
        })
    }

    fn like(&self, key: &str) -> Option<Value> {
        let (like, post) = self.likes(key).next()?;
        let record = json!({ "postTxid": post, "tip": self.query.state.tip(&like) });
        Some(without_txid(signed(self.query, &like, record)))
    }

    fn post_like(&self, key: &str) -> Option<Value> {
        let (wanted, like) = key.split_once(':')?;
        let (like, post) = self
            .likes(like)
            .find(|&(_, post)| Some(post) == txid(wanted))?;
        Some(json!({ "postTxid": post, "txid": like.txid }))
    }

    /// From `address:pkh`.
    fn link(&self, relation: &Relation<KeyHash>, key: &str, fields: [&str; 3]) -> Option<Value> {
        let (account, object) = key.rsplit_once(':')?;
        let (account, object) = (
            self.account(account)?,
            const_hex::decode_to_array(object).ok()?,
        );
        let link = self
            .query
            .state
            .get(&relation.links, &(account, KeyHash(object)))?;
        let entry = self.query.state.shown_entry(link.position)?;
        let [account_field, object_field, undone_field] = fields;
        let record = json!({
            account_field: self.query.address(account),
            object_field: const_hex::encode(object),
            undone_field: !link.active,
            "txid": entry.txid,
        });
        Some(stamped(&entry, record))
    }

    /// From `pkh:HEIGHT:address`, for a follower's latest action only.
    fn followee_height(&self, key: &str) -> Option<Value> {
        let (followee, rest) = key.split_once(':')?;
        let (height, follower) = rest.split_once(':')?;
        let height: u32 = height.parse().ok()?;
        (self.link(&FOLLOWS, &format!("{follower}:{followee}"), FOLLOW_FIELDS))
            .filter(|record| record["blockHeight"] == height)
    }

    fn room_post(&self, key: &str) -> Option<Value> {
        let (room, post) = key.rsplit_once(':')?;
        let post = find_post(self.query, txid(post)?)?;
        (post.topic()?.lossy() == room).then(|| {
            stamped(
                &post,
                json!({ "room": room, "txid": post.txid, "type": "post" }),
            )
        })
    }

    /// A room's name and an address may both hold colons, so the last two are tried.
    fn room_follow(&self, key: &str) -> Option<Value> {
        let mut splits = key.rmatch_indices(':').take(2).collect::<Vec<_>>();
        splits.reverse();
        splits.into_iter().find_map(|(colon, _)| {
            let (room, account) = (&key[..colon], self.account(&key[colon + 1..])?);
            let key = (account, TopicId::of(room.into()));
            let link = self.query.state.get(&TOPIC_FOLLOWS.links, &key)?;
            let record = json!({ "room": room, "unfollow": !link.active, "type": "follow" });
            Some(signed(
                self.query,
                &self.query.state.shown_entry(link.position)?,
                record,
            ))
        })
    }

    fn topic(&self, room: &str) -> Option<Topic> {
        let state = self.query.state;
        (state.topic(TopicId::of(room.into()))).filter(|it| !state.hides_topic(it))
    }

    fn topic_summary(&self, room: &str) -> Option<Value> {
        let topic = self.topic(room)?;
        let mut summary = topics::summary(self.query, &topic);
        summary["lastHeight"] = json!(topic.psf_height?);
        Some(summary)
    }

    fn topic_recency(&self, key: &str) -> Option<Value> {
        let (countdown, room) = key.split_once(':')?;
        let height = self.topic(room)?.psf_height?;
        (countdown.parse() == Ok(RECENCY_BASE - u64::from(height)))
            .then(|| json!({ "room": room, "blockHeight": height }))
    }

    fn option_entry(&self, key: &str) -> Option<(Entry, Txid)> {
        let mut entries = self.entries(key).into_iter();
        let option = entries.find(|entry| matches!(entry.action(), Action::PollOption { .. }))?;
        let poll = self.query.state.resolved_reference(&option)?;
        Some((option, poll))
    }

    fn option(&self, key: &str) -> Option<Value> {
        let (option, poll) = self.option_entry(key)?;
        Some(polls::option_record(self.query, &option, poll))
    }

    fn vote(&self, key: &str) -> Option<Value> {
        let mut entries = self.entries(key).into_iter();
        let vote = entries.find(|entry| matches!(entry.action(), Action::PollVote { .. }))?;
        let named = self.query.state.resolved_reference(&vote)?;
        Some(match self.option_entry(&named.to_string()) {
            Some((_, poll)) => polls::vote_record(self.query, &vote, poll, Some(named)),
            None => polls::vote_record(self.query, &vote, named, None),
        })
    }

    /// `error` is the first output's. `rejections` is not PSF's, and has them all.
    fn rejection(&self, key: &str) -> Option<Value> {
        let transaction = self.query.transaction(txid(key)?)?;
        let rejections: Vec<_> = self.query.state.rejections(transaction.id()).collect();
        let (_, first) = rejections.first()?;
        let all: Vec<_> = (rejections.iter())
            .map(|(vout, it)| json!({ "vout": vout, "error": it.error, "message": it.message }))
            .collect();
        let error = format!("{}: {}", first.error, first.message);
        let mut record = json!({ "error": error, "ts": transaction.seen, "rejections": all });
        if !first.is_no_author() {
            record["blockHeight"] = json!(transaction.height);
        }
        Some(record)
    }

    fn processed(&self, key: &str) -> Option<Value> {
        let transaction = self.query.transaction(txid(key)?)?;
        Some(json!({ "processedAt": transaction.seen, "blockHeight": transaction.height }))
    }

    fn status(&self) -> Value {
        let context = self.query.context;
        let synced = i64::from(self.query.pending_height()) - 1;
        json!({
            "startBlockHeight": i64::from(context.start_height) - 1,
            "syncedBlockHeight": synced,
            "chainBlockHeight": context.node_height.map_or(synced, i64::from),
        })
    }
}

fn txid(text: &str) -> Option<Txid> {
    text.trim().parse().ok()
}

/// A record that is keyed by its txid does not repeat it.
fn without_txid(mut record: Value) -> Value {
    record.as_object_mut().map(|fields| fields.remove("txid"));
    record
}
