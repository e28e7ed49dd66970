//! Every record of PSF's raw store.

use serde_json::{Value, json};

use super::told::{Told, escaped};
use crate::support::{record, text};

/// Each entity with a key that it has, one that it lacks, and the first key's record.
fn records(told: &Told) -> Vec<(&'static str, String, String, Value)> {
    let [alice, bob, dave, erin, grace] =
        ["alice", "bob", "dave", "erin", "grace"].map(|it| told.address(it));
    let [alice_hash, frank_hash, grace_hash] = ["alice", "frank", "grace"].map(|it| told.hash(it));
    let by = |user, label| told.tx_by(user, label);
    let (post, reply, like) = (
        by("alice", "post"),
        by("bob", "reply"),
        by("carol", "like with tip"),
    );
    let (message, follow) = (by("alice", "topic post"), by("bob", "follow"));
    let (unfollow, unmute, left) = (
        by("dave", "unfollow"),
        by("alice", "unmute"),
        by("erin", "unfollow topic"),
    );
    let (poll, option, vote) = (
        told.tx("poll, single"),
        told.state.polls[&told.tx("poll, single")]
            .options
            .iter()
            .find(|it| it.1.text == "Tea")
            .unwrap()
            .0,
        by("alice", "vote with comment"),
    );
    let at = |txid| format!("{:012}", told.height(txid));
    let unkeyed = |txid, record| {
        let mut record = told.signed(txid, record);
        record.as_object_mut().unwrap().remove("txid");
        record
    };
    let parent =
        json!({ "parentTxid": post, "childTxid": reply, "blockHeight": told.height(reply) });
    let followed = |txid, follower, unfollow| {
        let record = json!({ "followerAddr": follower, "followeePkHash": alice_hash, "unfollow": unfollow, "txid": txid });
        told.stamped(txid, record)
    };
    let muted =
        json!({ "muterAddr": alice, "muteePkHash": frank_hash, "unmute": true, "txid": unmute });
    let summary = json!({
        "room": "gardening", "postCount": 1, "followerCount": 1,
        "lastHeight": told.height(message), "lastSeen": told.seen(message),
    });
    let countdown = 999_999_999_999 - u64::from(told.height(message));
    let status =
        json!({ "startBlockHeight": -1, "syncedBlockHeight": 121, "chainBlockHeight": 121 });

    macro_rules! rows {
        ($($entity:literal $key:literal $missing:literal $record:expr;)*) => {
            vec![$(($entity, format!($key), format!($missing), $record)),*]
        };
    }
    let (post_at, reply_at, follow_at) = (at(post), at(reply), at(follow));
    rows! {
        "name" "{alice}" "nobody" told.signed(by("alice", "set name"), json!({ "name": "Alice" }));
        "profile" "{alice}" "{bob}" told.signed(by("alice", "set profile"), json!({ "text": told.state.profiles["alice"] }));
        "profilepic" "{alice}" "{bob}" told.signed(by("alice", "set picture"), json!({ "url": told.state.pics["alice"] }));
        "profilerecency" "{alice}" "{grace}" told.stamped(told.tx("post, mined again by the rival"), json!({ "addr": alice }));
        "post" "{reply}" "{poll}" unkeyed(reply, json!({ "text": "Hello, Alice." }));
        "postheight" "{post_at}:{post}" "{reply_at}:{post}" json!({ "txid": post, "blockHeight": told.height(post) });
        "addrpostheight" "{bob}:{reply_at}:{reply}" "{alice}:{reply_at}:{reply}" json!({ "txid": reply, "addr": bob, "blockHeight": told.height(reply) });
        "postparent" "{reply}" "{post}" parent.clone();
        "postchild" "{post}:{reply}" "{message}:{reply}" parent;
        "like" "{like}" "{post}" unkeyed(like, json!({ "postTxid": post, "tip": 5000 }));
        "postlike" "{post}:{like}" "{reply}:{like}" json!({ "postTxid": post, "txid": like });
        "follow" "{dave}:{alice_hash}" "{dave}:{grace_hash}" followed(unfollow, dave, true);
        "followeeheight" "{alice_hash}:{follow_at}:{bob}" "{alice_hash}:1:{bob}" followed(follow, bob, false);
        "mute" "{alice}:{frank_hash}" "{bob}:{frank_hash}" told.stamped(unmute, muted);
        "room" "gardening:{message}" "garden:{message}" told.stamped(message, json!({ "room": "gardening", "txid": message, "type": "post" }));
        "room" "gardening:{erin}" "gardening:{dave}" told.signed(left, json!({ "room": "gardening", "unfollow": true, "type": "follow" }));
        "topicsummary" "gardening" "Gardening" summary;
        "topicrecency" "{countdown}:gardening" "1:gardening" json!({ "room": "gardening", "blockHeight": told.height(message) });
        "poll" "{poll}" "{post}" unkeyed(poll, json!({ "pollType": 1, "optionCount": 2, "question": "Tea or coffee?" }));
        "polloption" "{option}" "{poll}" unkeyed(*option, json!({ "pollTxid": poll, "option": "Tea" }));
        "pollvote" "{vote}" "{option}" unkeyed(vote, json!({ "pollTxid": poll, "optionTxid": option, "comment": "Green, please" }));
        "ptx" "{like}" "{alice_hash}" json!({ "processedAt": told.seen(like), "blockHeight": told.height(like) });
        "status" "status" "other" status;
    }
}

#[test]
fn every_entity_can_be_read_and_none_written() {
    let told = &Told::confirmed();
    for (entity, key, missing, expected) in records(told) {
        assert_eq!(
            record(&told.host, entity, escaped(&key)),
            Some(expected),
            "{entity}"
        );
        let reply = told.host.get(&format!("/level/{entity}/{missing}"));
        assert_eq!(
            (reply.status, reply.body),
            (404, format!("Key not found in database [{missing}]"))
        );

        for (method, key) in [("POST", ""), ("PUT", &key), ("DELETE", &key)] {
            let reply = told
                .host
                .request(method, &format!("/level/{entity}/{key}"), &[]);
            assert_eq!(
                (reply.status, reply.header("allow")),
                (405, Some("GET, HEAD"))
            );
            assert!(reply.body.contains("read-only"), "{method} {entity}");
        }
    }
    for command in ["backup", "restore"] {
        assert_eq!(
            told.host
                .request("POST", &format!("/level/{command}"), &[])
                .status,
            405
        );
    }
}

#[test]
fn processerror_says_why_an_output_was_not_indexed() {
    let told = &Told::confirmed();
    let rejected = [
        ("no action: prefix with no payload", "pushCount"),
        ("no action: like with a 31-byte", "fieldLength"),
        ("no action: reply with no text", "pushCount"),
        ("no action: reply with a 33-byte", "fieldLength"),
        ("no action: follow with a 19-byte", "fieldLength"),
        ("no action: topic post with no text", "pushCount"),
        ("no action: unknown action", "unknownAction"),
        ("no action: push runs past", "malformedScript"),
        ("no action: OP_PUSHDATA2", "malformedScript"),
        ("no action: OP_PUSHDATA4", "malformedScript"),
        ("a malformed Memo output, then", "fieldLength"),
        ("post with empty text", "emptyText"),
        ("post with a surplus push", "pushCount"),
        ("two posts in one", "duplicate"),
        ("post whose only input is P2PK", "noAuthor"),
        ("forgery, relayed: P2SH spent", "noAuthor"),
        ("forgery, relayed: P2SH whose", "noAuthor"),
        ("forgery, mined only", "noAuthor"),
    ]
    .map(|(label, error)| (told.tx(label), error));
    for (&txid, tx) in &told.story.txs {
        let stored = record(&told.host, "processerror", txid);
        let Some(&(_, error)) = rejected.iter().find(|&&(other, _)| other == txid) else {
            assert_eq!(stored, None, "{}", tx.label);
            continue;
        };
        let stored = stored.unwrap_or_else(|| panic!("missing: {}", tx.label));
        let first = &stored["rejections"][0];
        assert_eq!(
            stored["error"],
            format!("{error}: {}", text(&first["message"])),
            "{}",
            tx.label
        );
        assert_eq!(stored["ts"], told.seen(txid));
        assert_eq!(
            stored["blockHeight"],
            json!((error != "noAuthor").then(|| told.height(txid)))
        );
        assert_eq!(
            told.host.json(&format!("/v1/transactions/{txid}"))["rejections"],
            stored["rejections"]
        );
    }
}
