//! The story's whole expected state, on both APIs.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::told::{Told, each, escaped, shown_text, sorted};
use crate::support::{record, text, txids};

#[test]
fn the_confirmed_state_holds() {
    assert_whole_state(&Told::confirmed());
}

#[test]
fn the_state_with_the_mempool_holds_and_moves_no_v1_number() {
    assert_whole_state(&Told::with_mempool());
}

/// Lists hold `told.state`, and `/v1`'s numbers the confirmed state.
fn assert_whole_state(told: &Told) {
    assert_profiles(told);
    assert_links(told);
    assert_posts(told);
    assert_likes(told);
    assert_polls(told);
    assert_sends(told);
}

fn psf_height(told: &Told, height: Option<u32>) -> u32 {
    height.unwrap_or(told.node.height() + 1)
}

fn assert_profiles(told: &Told) {
    let (state, mined) = (&told.state, &told.story.expected.confirmed);
    for user in told.story.users.keys() {
        let account = told
            .host
            .json(&format!("/v1/accounts/{}", told.address(user)));
        for (field, entity, psf_field, expected) in [
            ("name", "name", "name", &state.names),
            ("profile", "profile", "text", &state.profiles),
            ("picture", "profilepic", "url", &state.pics),
        ] {
            let stored = json!(record(&told.host, entity, told.address(user)));
            assert_eq!(
                account[field],
                json!(expected.get(user)),
                "{field} of {user}"
            );
            assert_eq!(stored[psf_field], account[field], "{field} of {user}");
        }
        let own = || mined.posts.values().filter(|post| post.author == *user);
        assert_eq!(
            account["tips"],
            own().map(|post| post.tips).sum::<u64>(),
            "{user}"
        );
        let counts = &account["counts"];
        assert_eq!(
            counts["replies"],
            own().filter(|post| post.parent.is_some()).count()
        );
        assert_eq!(
            counts["following"],
            mined.follows.get(user).map_or(0, Vec::len)
        );
        assert_eq!(
            counts["followers"],
            mined
                .follows
                .values()
                .filter(|it| it.contains(user))
                .count()
        );
    }
}

fn assert_links(told: &Told) {
    let state = &told.state;
    let objects =
        |links: &BTreeMap<String, Vec<String>>, user| links.get(user).cloned().unwrap_or_default();
    let subjects = |links: &BTreeMap<String, Vec<String>>, object: &String| {
        let users = links.iter().filter(|(_, objects)| objects.contains(object));
        sorted(users.map(|(user, _)| told.address(user)))
    };
    for user in told.story.users.keys() {
        let address = told.address(user);
        for (links, route, [from, to, flag], v1) in [
            (
                &state.follows,
                "follow",
                ["follower", "followee", "following"],
                "following",
            ),
            (&state.mutes, "mute", ["muter", "mutee", "muted"], "mutes"),
        ] {
            let mut others = objects(links, user);
            others.sort_by_key(|other| told.hash(other));
            let others: Vec<_> = others.iter().map(|other| told.address(other)).collect();
            let (from_field, to_field) = (&format!("{from}Addr"), &format!("{to}Addr"));
            let whole = told.host.json(&format!("/{route}/{flag}/{address}"));
            assert_eq!(whole, json!({ from_field: address, flag: others }));
            for other in told.story.users.values().map(|other| &*other.address) {
                let found = told
                    .host
                    .json(&format!("/{route}/state?{from}={address}&{to}={other}"));
                assert_eq!(
                    found,
                    json!({ from_field: address, to_field: other, flag: others.contains(&other) })
                );
            }
            let paged = told.all(format!("/v1/accounts/{address}/{v1}"));
            assert_eq!(sorted(each(&paged, "/account/address")), sorted(others));
        }
        let followers = subjects(&state.follows, user);
        let whole = told.host.json(&format!("/follow/followers/{address}"));
        assert_eq!(
            whole,
            json!({ "followeeAddr": address, "followers": followers })
        );
        let paged = told.all(format!("/v1/accounts/{address}/followers"));
        assert_eq!(sorted(each(&paged, "/account/address")), followers);

        let topics = objects(&state.topic_follows, user);
        assert_eq!(
            sorted(each(
                &told.all(format!("/v1/accounts/{address}/topics")),
                "/name"
            )),
            topics
        );
        let found = told
            .host
            .json(&format!("/topics/gardening/follow/state?addr={address}"));
        let following = topics.contains(&"gardening".into());
        assert_eq!(
            found,
            json!({ "room": "gardening", "addr": address, "following": following })
        );
    }
    for topic in state.posts.values().filter_map(|post| post.topic.as_ref()) {
        let (followers, path) = (subjects(&state.topic_follows, topic), escaped(topic));
        let whole = told.host.json(&format!("/topics/{path}/followers"));
        assert_eq!(whole, json!({ "room": topic, "followers": followers }));
        let paged = told.all(format!("/v1/topics/{path}/followers"));
        assert_eq!(sorted(each(&paged, "/account/address")), followers);
    }
}

fn assert_posts(told: &Told) {
    let state = &told.state;
    for (txid, tx) in told.story.txs.iter().filter(|(_, tx)| tx.open.is_none()) {
        let (url, label) = (format!("/v1/posts/{txid}"), &tx.label);
        let Some(post) = state.posts.get(txid) else {
            let status = if state.polls.contains_key(txid) {
                200
            } else {
                404
            };
            assert_eq!(told.host.get(&url).status, status, "{label}");
            assert_eq!(record(&told.host, "post", txid), None, "{label}");
            continue;
        };
        let shown = told.host.json(&url);
        let mined = told.story.expected.confirmed.posts.get(txid);
        let expected = [
            ("/author/address", json!(told.address(&post.author))),
            ("/author/name", json!(state.names.get(&post.author))),
            ("/author/picture", json!(state.pics.get(&post.author))),
            ("/verified", json!(true)),
            ("/height", json!(post.height)),
            ("/text", json!(shown_text(post))),
            ("/textHex", json!(post.text_hex)),
            ("/topic", json!(post.topic)),
            ("/parent/txid", json!(post.parent)),
            (
                "/counts/likes",
                json!(mined.map_or(0, |post| post.likers.len())),
            ),
            (
                "/counts/replies",
                json!(mined.map_or(0, |post| post.replies.len())),
            ),
            ("/tips", json!(mined.map_or(0, |post| post.tips))),
        ];
        for (pointer, value) in expected {
            assert_eq!(
                shown.pointer(pointer).unwrap_or(&Value::Null),
                &value,
                "{pointer} of {label}"
            );
        }
        let status = match post.height {
            None => "pending",
            Some(height) if height + 10 > told.node.height() => "confirmed",
            Some(_) => "final",
        };
        assert_eq!(shown["status"], status, "{label}");

        let thread = &told.host.json(&format!("/posts/{txid}/thread"))["post"];
        assert_eq!(
            thread["blockHeight"],
            psf_height(told, post.height),
            "{label}"
        );
        assert_eq!(thread["likeCount"], post.like_txs, "{label}");
        assert_eq!(
            sorted(txids(&thread["replies"])),
            sorted(post.replies.clone()),
            "{label}"
        );

        let likes = || state.likes.iter().filter(|(_, like)| like.target == *txid);
        let tips = likes().filter(|(_, like)| like.height.is_some() && like.tip > Some(0));
        assert_eq!(
            sorted(txids(&told.all(format!("{url}/likes")))),
            sorted(likes().map(|it| *it.0))
        );
        assert_eq!(
            sorted(txids(&told.all(format!("{url}/tips")))),
            sorted(tips.map(|it| *it.0))
        );
    }
}

fn assert_likes(told: &Told) {
    for (txid, tx) in &told.story.txs {
        let stored = record(&told.host, "like", txid);
        let Some(like) = told.state.likes.get(txid) else {
            assert_eq!(stored, None, "{}", tx.label);
            continue;
        };
        let stored = stored.unwrap_or_else(|| panic!("missing: {}", tx.label));
        assert_eq!(
            json!([
                stored["addr"],
                stored["postTxid"],
                stored["tip"],
                stored["blockHeight"]
            ]),
            json!([
                told.address(&like.author),
                like.target,
                like.tip.unwrap_or(0),
                psf_height(told, like.height)
            ]),
            "{}",
            tx.label
        );
        if like.tip.is_some() {
            let likes = told.all(format!("/v1/posts/{}/likes", like.target));
            let shown = likes
                .as_array()
                .unwrap()
                .iter()
                .find(|it| text(&it["txid"]) == txid.to_string());
            assert_eq!(
                shown.unwrap()["satoshis"],
                json!(like.height.and(like.tip)),
                "{}",
                tx.label
            );
        }
    }
}

fn assert_polls(told: &Told) {
    assert_eq!(
        sorted(txids(&told.all("/v1/polls"))),
        sorted(told.state.polls.keys().copied())
    );
    for (&txid, poll) in &told.state.polls {
        let (mut options, mut votes) = (Vec::new(), Vec::new());
        let shown = told.host.json(&format!("/v1/polls/{txid}"));
        let tally = &shown["poll"]["options"];
        assert_eq!(shown["text"], poll.text);
        assert_eq!(sorted(txids(tally)), sorted(poll.options.keys().copied()));
        for (index, id) in txids(tally).into_iter().enumerate() {
            let option = &poll.options[&id];
            assert_eq!(tally[index]["text"], option.text);
            assert_eq!(tally[index]["votes"], option.votes.len());
            options.push(told.signed(id, json!({ "pollTxid": txid, "option": option.text })));
            votes.extend(option.votes.iter().map(|(&vote, cast)| {
                told.signed(
                    vote,
                    json!({ "pollTxid": txid, "optionTxid": id, "comment": cast.text }),
                )
            }));
        }
        for list in [&mut options, &mut votes] {
            list.sort_by_key(|item| item["txid"].to_string());
        }
        let expected = json!({
            "pollType": poll.poll_type, "optionCount": poll.option_count, "question": poll.text,
            "options": options, "votes": votes,
        });
        assert_eq!(
            told.host.json(&format!("/polls/{txid}")),
            told.signed(txid, expected)
        );
        assert_eq!(
            told.host.json(&format!("/polls/{txid}/options")),
            json!({ "options": options })
        );
        assert_eq!(
            told.host.json(&format!("/polls/{txid}/votes")),
            json!({ "votes": votes })
        );

        let paged = told.all(format!("/v1/polls/{txid}/votes"));
        let described = |list: &Value, option, comment| {
            sorted(
                each(list, "/txid")
                    .into_iter()
                    .zip(each(list, option))
                    .zip(each(list, comment))
                    .map(|it| format!("{it:?}")),
            )
        };
        assert_eq!(
            described(&paged, "/option", "/text"),
            described(&json!(votes), "/optionTxid", "/comment")
        );
    }
}

fn assert_sends(told: &Told) {
    for user in told.story.users.keys() {
        for (direction, sent, received) in [
            ("both", true, true),
            ("sent", true, false),
            ("received", false, true),
        ] {
            let sends = told.state.sends.iter();
            let expected = sends
                .filter(|(_, send)| sent && send.author == *user || received && send.to == *user)
                .map(|(txid, send)| {
                    json!([
                        txid,
                        told.address(&send.author),
                        told.address(&send.to),
                        send.text,
                        send.sats
                    ])
                });
            let found = told.all(format!(
                "/v1/accounts/{}/sends?direction={direction}",
                told.address(user)
            ));
            let found = found.as_array().unwrap().iter().map(|send| {
                json!([
                    send["txid"],
                    send["author"]["address"],
                    send["recipient"]["address"],
                    send["text"],
                    send["satoshis"]
                ])
            });
            assert_eq!(
                found.collect::<Value>(),
                expected.collect::<Value>(),
                "{direction} of {user}"
            );
        }
    }
}
