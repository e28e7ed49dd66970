//! In whatever order actions arrive, and however blocks divide them, the routes agree with a recount.

use std::collections::BTreeSet;

use fastrand::Rng;
use memo_plugin::contract::Transaction;
use memo_testkit::Txid;
use memo_testkit::script::{displayed, wire};
use serde_json::json;

use crate::harness::*;

const USERS: u32 = 5;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Post,
    Reply,
    Repost,
    Like { payee: User, satoshis: u64 },
    Poll { several: bool },
    Option,
    Vote,
}

struct Deed {
    kind: Kind,
    author: User,
    txid: Txid,
    /// The txid and its author.
    target: Option<(Txid, User)>,
    transaction: Transaction,
}

impl Deed {
    fn is_post(&self) -> bool {
        matches!(
            self.kind,
            Kind::Post | Kind::Reply | Kind::Repost | Kind::Poll { .. }
        )
    }

    fn is_like(&self) -> bool {
        matches!(self.kind, Kind::Like { .. })
    }

    fn refers_to(&self, other: &Self) -> bool {
        self.target.is_some_and(|(txid, _)| txid == other.txid)
    }

    fn tip(&self) -> u64 {
        match (self.kind, self.target) {
            (Kind::Like { payee, satoshis }, Some((_, author)))
                if payee == author && payee != self.author =>
            {
                satoshis
            }
            _ => 0,
        }
    }
}

fn draw(rng: &mut Rng, index: &mut Index, earlier: &[Deed]) -> Option<Deed> {
    let kind = match if earlier.len() < 4 {
        earlier.len() % 2
    } else {
        rng.usize(..24)
    } {
        0 => Kind::Post,
        1 => Kind::Poll {
            several: rng.bool(),
        },
        2..=3 => Kind::Reply,
        4 => Kind::Repost,
        5..=11 => Kind::Like {
            payee: rng.u32(..USERS),
            satoshis: rng.u64(..3) * 600,
        },
        12..=14 => Kind::Option,
        _ => Kind::Vote,
    };
    let fits = |deed: &&Deed| match kind {
        Kind::Option => matches!(deed.kind, Kind::Poll { .. }),
        Kind::Vote => matches!(deed.kind, Kind::Option | Kind::Poll { several: true }),
        _ => deed.is_post(),
    };
    let target = match kind {
        Kind::Post | Kind::Poll { .. } => None,
        _ => Some(rng.choice(earlier.iter().filter(fits).take(6).collect::<Vec<_>>())?),
    };
    let author = match target {
        Some(poll) if kind == Kind::Option && rng.u8(..4) > 0 => poll.author,
        _ => rng.u32(..USERS),
    };
    let order = if rng.u8(..4) == 0 { displayed } else { wire };
    let reference = &target.map_or([0; 32], |target| order(target.txid));
    let outputs = match kind {
        Kind::Post => vec![memo(POST, &[b"text"])],
        Kind::Reply => vec![memo(REPLY, &[reference, b"text"])],
        Kind::Repost => vec![memo(REPOST, &[reference])],
        Kind::Like { payee, satoshis } => vec![memo(LIKE, &[reference]), pay(payee, satoshis)],
        Kind::Poll { several } => vec![memo(POLL, &[&[1 + u8::from(several)], &[2], b"text"])],
        Kind::Option => vec![memo(OPTION, &[reference, b"text"])],
        Kind::Vote => vec![memo(VOTE, &[reference])],
    };
    let transaction = index.sign(author, &outputs);
    let target = target.map(|target| (target.txid, target.author));
    Some(Deed {
        kind,
        author,
        txid: id(&transaction),
        target,
        transaction,
    })
}

/// Calls `check` with each seed's deeds, in their order of arrival.
fn in_any_order(check: impl Fn(&Index, &[Deed])) {
    for seed in 0..150 {
        println!("seed {seed}");
        let (mut rng, mut index, mut deeds) = (Rng::with_seed(seed), Index::default(), Vec::new());
        while deeds.len() < 80 {
            deeds.extend(draw(&mut rng, &mut index, &deeds));
        }
        rng.shuffle(&mut deeds);
        for deed in &deeds {
            if rng.u64(..100) < seed % 40 {
                index.next_block();
            }
            index.add(&deed.transaction);
        }
        check(&index, &deeds);
    }
}

fn those(deeds: &[Deed], keep: impl Fn(&Deed) -> bool) -> Vec<&Deed> {
    deeds.iter().filter(|deed| keep(deed)).collect()
}

fn ids(deeds: &[&Deed]) -> Vec<Txid> {
    deeds.iter().map(|deed| deed.txid).collect()
}

fn authors(deeds: &[&Deed]) -> usize {
    deeds
        .iter()
        .map(|deed| deed.author)
        .collect::<BTreeSet<_>>()
        .len()
}

fn sorted(mut txids: Vec<Txid>) -> Vec<Txid> {
    txids.sort();
    txids
}

#[test]
fn counts_and_tips_are_those_of_a_recount() {
    in_any_order(|index, deeds| {
        for post in those(deeds, Deed::is_post) {
            let count = |kind| those(deeds, |it| it.kind == kind && it.refers_to(post)).len();
            let mut likes = those(deeds, |it| it.is_like() && it.refers_to(post));
            let url = format!("/v1/posts/{}", post.txid);
            let shown = index.json(&url);
            let counts = json!({
                "likes": authors(&likes), "replies": count(Kind::Reply), "reposts": count(Kind::Repost),
            });
            assert_eq!(shown["counts"], counts);
            assert_eq!(
                shown["tips"],
                likes.iter().map(|like| like.tip()).sum::<u64>()
            );
            // Lists read their own copy of the counts.
            let feed = format!(
                "/v1/accounts/{}/posts?replies=include",
                address(post.author)
            );
            let listed = index
                .all(feed, 100)
                .into_iter()
                .find(|it| it["txid"] == shown["txid"]);
            let listed = listed.unwrap();
            assert_eq!(
                [&listed["counts"], &listed["tips"]],
                [&counts, &shown["tips"]]
            );
            let field = if post.kind == Kind::Reply {
                "parent"
            } else {
                "repostOf"
            };
            assert_eq!(
                shown[field]["txid"],
                json!(post.target.map(|(txid, _)| txid))
            );
            if matches!(post.kind, Kind::Post | Kind::Reply) {
                let thread = &index.json(format!("/posts/{}/thread", post.txid))["post"];
                assert_eq!(thread["likeCount"], likes.len());
                assert_eq!(list(&thread["replies"]).len(), count(Kind::Reply));
            }
            for like in &likes {
                let record = index.json(format!("/level/like/{}", like.txid));
                assert_eq!(
                    (&record["postTxid"], &record["tip"]),
                    (&json!(post.txid), &json!(like.tip()))
                );
            }
            likes.reverse();
            assert_eq!(txids(&index.all(format!("{url}/likes"), 3)), ids(&likes));
            likes.retain(|like| like.tip() > 0);
            assert_eq!(txids(&index.all(format!("{url}/tips"), 3)), ids(&likes));
        }
        for user in 0..USERS {
            let received = those(deeds, |it| {
                it.target.is_some_and(|(_, author)| author == user)
            });
            let tips: u64 = received.iter().map(|deed| deed.tip()).sum();
            assert_eq!(
                index.json(format!("/v1/accounts/{}", address(user)))["tips"],
                tips
            );
        }
    });
}

#[test]
fn tallies_are_those_of_a_recount() {
    in_any_order(|index, deeds| {
        for poll in deeds {
            let Kind::Poll { several } = poll.kind else {
                continue;
            };
            let votes_for = |targets: &[&Deed]| {
                those(deeds, |it| {
                    it.kind == Kind::Vote && targets.iter().any(|target| it.refers_to(target))
                })
            };
            let mut options = those(deeds, |it| it.kind == Kind::Option && it.refers_to(poll));
            let psf = index.json(format!("/polls/{}", poll.txid));
            let every_vote = votes_for(&[&options[..], &[poll]].concat());
            assert_eq!(sorted(txids(list(&psf["options"]))), sorted(ids(&options)));
            assert_eq!(sorted(txids(list(&psf["votes"]))), sorted(ids(&every_vote)));

            options.retain(|option| option.author == poll.author);
            let (mut counted, mut voters) = (votes_for(&options), BTreeSet::new());
            counted.retain(|vote| voters.insert((vote.author, vote.target.filter(|_| several))));
            let shown = &index.json(format!("/v1/polls/{}", poll.txid))["poll"];
            assert_eq!(txids(list(&shown["options"])), ids(&options));
            for (shown, option) in list(&shown["options"]).iter().zip(options) {
                assert_eq!(
                    shown["votes"],
                    counted.iter().filter(|vote| vote.refers_to(option)).count()
                );
            }
            assert_eq!(shown["unassignedVotes"], authors(&votes_for(&[poll])));
        }
    });
}

#[test]
fn each_reaction_notifies_its_targets_author_once() {
    in_any_order(|index, deeds| {
        for user in 0..USERS {
            let mut expected = those(deeds, |it| {
                let is_to_user = it.target.is_some_and(|(_, author)| author == user);
                is_to_user && it.author != user && it.kind != Kind::Option
            });
            let found = index.all(format!("/v1/accounts/{}/notifications", address(user)), 2);
            assert_eq!(sorted(txids(&found)), sorted(ids(&expected)));

            expected.retain(|it| it.is_like() || it.kind == Kind::Reply);
            let found = index.all_psf(
                format!("/posts/notifications/{}", address(user)),
                "notifications",
                3,
            );
            assert_eq!(sorted(txids(&found)), sorted(ids(&expected)));
            assert!(
                found
                    .iter()
                    .rev()
                    .is_sorted_by_key(|notice| notice["blockHeight"].as_u64())
            );
        }
    });
}

#[test]
fn the_top_posts_are_those_of_a_recount() {
    in_any_order(|index, deeds| {
        type Score = fn(&[&Deed]) -> u64;
        let measures: [(_, Score); 2] = [
            ("likes", |likes| authors(likes) as u64),
            ("tips", |likes| likes.iter().map(|like| like.tip()).sum()),
        ];
        for (by, score) in measures {
            let score = |post: &Deed| score(&those(deeds, |it| it.is_like() && it.refers_to(post)));
            let mut expected = those(deeds, |post| post.is_post() && score(post) > 0);
            expected.sort_by_key(|post| score(post));
            expected.reverse();
            let found = index.all(format!("/v1/posts/top?by={by}&period=month"), 2);
            assert_eq!(txids(&found), ids(&expected));
        }
    });
}

#[test]
fn a_reversed_reference_stays_as_written_until_its_target_is_known() {
    let mut index = Index::default();
    let post = index.sign(0, &[memo(POST, &[b"late"])]);
    let reply = index.act(1, REPLY, &[&displayed(id(&post)), b"early"]);
    let parent =
        |index: &Index| index.json(format!("/level/postparent/{reply}"))["parentTxid"].clone();
    let reversed = const_hex::encode(wire(id(&post)));
    assert_eq!(parent(&index), reversed);

    index.add(&post);
    assert_eq!(parent(&index), id(&post).to_string());
    assert_eq!(index.get(format!("/v1/posts/{reversed}")).0, 404);
}
