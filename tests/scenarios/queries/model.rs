//! Each list against a plain model, on seeded chains whose block times go back and forth.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use fastrand::Rng;
use itertools::Itertools;
use memo_testkit::script::wire;
use memo_testkit::{Account, ChainBuilder, Host, SimNode, Txid};
use serde_json::{Value, json};

use super::{address, assert_refused};
use crate::support::{one_post, serve, text};

const USERS: u32 = 8;
const TAGS: [&str; 4] = ["tea", "straße", "日本", "a_1"];
const DAY: u64 = 86_400_000;
/// Later than any block, as a pending action's is.
const NOW: u64 = u64::MAX - 1;
/// The first mutes the second.
const MUTE: [u32; 2] = [0, 1];

#[derive(Clone, Default)]
struct Act {
    kind: &'static str,
    author: u32,
    tags: BTreeSet<usize>,
    /// Mentioned, followed or paid.
    other: Option<u32>,
    target: Option<Txid>,
    tip: u64,
}

struct Placed {
    txid: Txid,
    height: u32,
    time: u64,
    act: Act,
}

struct Model(Vec<Placed>);

fn act(chain: &mut ChainBuilder, rng: &mut Rng, acts: &mut Vec<(Txid, Act)>) -> Txid {
    let (author, other) = (rng.u32(..USERS), rng.u32(..USERS));
    let posts = Vec::from_iter(
        acts.iter()
            .rev()
            .filter(|(_, it)| it.kind == "post")
            .take(6),
    );
    let (target, post) = rng.choice(posts).cloned().unzip();
    let tags: BTreeSet<_> = (0..rng.usize(..3))
        .map(|_| rng.usize(..TAGS.len()))
        .collect();
    let words = tags
        .iter()
        .map(|&it| format!("#{}", TAGS[it].to_uppercase()))
        .join(", ");
    let words = format!("{words} https://example.com/#tea ({})", address(other));
    let (from, to) = (Account::new(author), Account::new(other));
    let mut act = Act {
        author,
        other: Some(other),
        ..Act::default()
    };
    let txid;
    (act.kind, txid) = match (rng.u8(..8), target.zip(post)) {
        (0..2, Some((target, post))) => {
            (act.target, act.other, act.tip) =
                (Some(target), Some(post.author), rng.u64(546..9000));
            let like = chain.tx(&from).memo(0x04, &[&wire(target)]);
            ("like", like.pay(&Account::new(post.author), act.tip).send())
        }
        (2, Some((target, _))) => {
            (act.target, act.tags) = (Some(target), tags);
            (
                "reply",
                chain.memo(&from, 0x03, &[&wire(target), words.as_bytes()]),
            )
        }
        (3, _) if author != other => ("follow", chain.memo(&from, 0x06, &[&to.key_hash()])),
        (4, _) => ("setName", chain.memo(&from, 0x01, &[b"#tea"])),
        _ => {
            act.tags = tags;
            ("post", chain.memo(&from, 0x02, &[words.as_bytes()]))
        }
    };
    acts.push((txid, act));
    txid
}

/// Some posts are mined a block after the reactions to them.
fn grow(chain: &mut ChainBuilder, rng: &mut Rng, acts: &mut Vec<(Txid, Act)>, blocks: u32) {
    let mut held = None;
    for _ in 0..blocks {
        let author = USERS + chain.height();
        let late = chain.memo(&Account::new(author), 0x02, &[b"late"]);
        acts.push((
            late,
            Act {
                kind: "post",
                author,
                ..Act::default()
            },
        ));
        chain.hold(late);
        held.replace(late).inspect(|&it| chain.release(it));
        (0..rng.u8(..9)).for_each(|_| _ = act(chain, rng, acts));
        chain.set_clock(1_700_000_000 + chain.height() * 20_000 + rng.u32(..70_000));
        chain.mine();
    }
    held.inspect(|&it| chain.discard(it));
}

impl Model {
    fn of(node: &SimNode, acts: &[(Txid, Act)]) -> Self {
        let mut places: HashMap<_, _> = node
            .mempool()
            .into_iter()
            .map(|it| (it, (u32::MAX, NOW)))
            .collect();
        for height in 0..=node.height() {
            let block = node.block_at(height).unwrap();
            let time = u64::from(block.header().time) * 1000;
            places.extend(block.txs().iter().map(|it| (it.txid(), (height, time))));
        }
        let placed = acts.iter().cloned().filter_map(|(txid, act)| {
            places.get(&txid).map(|&(height, time)| Placed {
                txid,
                height,
                time,
                act,
            })
        });
        Self(placed.collect())
    }

    fn find(&self, txid: Option<Txid>) -> Option<&Placed> {
        self.0.iter().find(|it| Some(it.txid) == txid)
    }

    fn mined(&self) -> impl Iterator<Item = &Placed> {
        self.0.iter().filter(|it| it.time != NOW)
    }

    /// Who got each, when it counted, and how much.
    fn tips(&self) -> impl Iterator<Item = (u32, u64, u64)> {
        self.mined()
            .filter(|it| it.act.kind == "like")
            .filter_map(|like| {
                let post = self
                    .find(like.act.target)
                    .filter(|it| it.time != NOW && it.act.author != like.act.author)?;
                let later = if post.height > like.height {
                    post
                } else {
                    like
                };
                Some((post.act.author, later.time, like.act.tip))
            })
    }

    fn check_lists(&self, host: &Host, times: &Range<u64>, viewer: Option<u32>) {
        let until = if times.end == u64::MAX {
            String::new()
        } else {
            times.end.to_string()
        };
        let query = format!(
            "since={}&until={until}&viewer={}",
            times.start,
            viewer.map(address).unwrap_or_default()
        );
        let shown = || {
            (self.0.iter()).filter(|it| {
                times.contains(&it.time) && (viewer.is_none() || it.act.author != MUTE[1])
            })
        };
        let check = |url: String, wanted: &dyn Fn(&Act) -> bool| {
            let found = all(host, &format!("{url}{query}"));
            let found = Vec::from_iter(
                found
                    .iter()
                    .map(|it| text(&it["txid"]).parse::<Txid>().unwrap()),
            );
            let expected = shown().filter(|it| wanted(&it.act)).map(|it| it.txid);
            assert_eq!(
                found.iter().copied().sorted().collect_vec(),
                expected.sorted().collect_vec(),
                "{url}{query}"
            );
            let is_sorted = found
                .iter()
                .rev()
                .is_sorted_by_key(|&it| self.find(Some(it)).unwrap().height);
            assert!(is_sorted || url.contains("type=like"), "{url}{query}");
        };
        let is_text = |it: &Act| matches!(it.kind, "post" | "reply");
        check("/v1/posts?".into(), &|it| it.kind == "post");
        check("/v1/search/posts?q=example&".into(), &|it| {
            is_text(it) && it.other.is_some()
        });
        for (index, tag) in TAGS.iter().enumerate() {
            let tag = String::from_iter(form_urlencoded::byte_serialize(tag.as_bytes()));
            check(format!("/v1/tags/{tag}/posts?"), &|it| {
                it.tags.contains(&index)
            });
        }
        let late_authors = self
            .0
            .iter()
            .map(|it| it.act.author)
            .filter(|&it| it >= USERS);
        for user in (2..USERS).chain(late_authors.step_by(4)) {
            let account = format!("/v1/accounts/{}", address(user));
            check(format!("{account}/actions?"), &|it| it.author == user);
            check(format!("{account}/actions?action=like,setName&"), &|it| {
                it.author == user && matches!(it.kind, "like" | "setName")
            });
            check(format!("{account}/posts?replies=include&"), &|it| {
                it.author == user && is_text(it)
            });
            check(format!("{account}/notifications?type=mention&"), &|it| {
                is_text(it) && it.other == Some(user) && it.author != user
            });
            check(format!("{account}/notifications?type=like,reply&"), &|it| {
                it.author != user
                    && self
                        .find(it.target)
                        .is_some_and(|post| post.act.author == user)
            });
        }

        let tags = shown()
            .filter(|it| it.time != NOW)
            .flat_map(|it| &it.act.tags)
            .counts();
        let tags = tags
            .into_iter()
            .map(|(&tag, posts)| (TAGS[tag].replace('ß', "ss"), posts));
        let tags = tags.sorted_by_key(|(name, posts)| (!posts, name.clone()));
        let expected =
            tags.map(|(name, posts)| json!({ "name": name, "counts": { "posts": posts } }));
        assert_eq!(
            all(host, &format!("/v1/tags/top?{query}")),
            expected.collect_vec(),
            "{query}"
        );
    }

    fn check_rankings(&self, host: &Host) {
        let of_kind = |kind| {
            self.mined()
                .filter(move |it| it.act.kind == kind)
                .map(|it| &it.act)
        };
        let follows = of_kind("follow")
            .map(|it| (it.other.unwrap(), it.author))
            .unique();
        for (by, field, scores) in [
            (
                "followers",
                "/counts/followers",
                follows.map(|(it, _)| (it, 1)).collect_vec(),
            ),
            (
                "posts",
                "/counts/posts",
                of_kind("post").map(|it| (it.author, 1)).collect(),
            ),
            (
                "tips",
                "/tips",
                self.tips().map(|(payee, _, tip)| (payee, tip)).collect(),
            ),
        ] {
            let scores = scores
                .into_iter()
                .filter(|(user, _)| *user != MUTE[1])
                .into_grouping_map()
                .sum();
            let found = all(
                host,
                &format!("/v1/accounts/top?by={by}&viewer={}", address(MUTE[0])),
            );
            let found = Vec::from_iter(found.iter().map(|it| {
                (
                    text(&it["address"]).to_owned(),
                    it.pointer(field).unwrap().as_u64().unwrap(),
                )
            }));
            assert!(
                found.iter().rev().is_sorted_by_key(|(_, score)| score),
                "{by}"
            );
            let expected = scores
                .into_iter()
                .map(|(user, score)| (address(user), score));
            assert_eq!(
                found.into_iter().sorted().collect_vec(),
                expected.sorted().collect_vec(),
                "{by}"
            );
        }
    }

    fn check_stats(&self, host: &Host) {
        let mut expected = BTreeMap::<(u64, String), u64>::new();
        let mut add = |time: u64, name: &str, amount| {
            *expected.entry((time / DAY * DAY, name.into())).or_default() += amount
        };
        for it in self.mined() {
            add(it.time, "actions", 1);
            let names = [
                ("post", "posts"),
                ("reply", "replies"),
                ("like", "likes"),
                ("follow", "follows"),
            ];
            (names.iter().filter(|(kind, _)| *kind == it.act.kind))
                .for_each(|(_, name)| add(it.time, name, 1));
        }
        for first in self
            .mined()
            .sorted_by_key(|it| it.height)
            .unique_by(|it| it.act.author)
        {
            add(first.time, "accounts", 1);
        }
        self.tips()
            .for_each(|(_, time, tip)| add(time, "tips", tip));

        let (stats, mut found) = (host.json("/v1/stats"), BTreeMap::new());
        for (name, total) in stats["totals"].as_object().unwrap() {
            let days = stats["days"].as_array().unwrap().iter();
            let days = Vec::from_iter(days.map(|day| {
                (
                    (day["time"].as_u64().unwrap(), name.clone()),
                    day[name].as_u64().unwrap(),
                )
            }));
            assert_eq!(*total, days.iter().map(|(_, it)| it).sum::<u64>());
            found.extend(days.into_iter().filter(|(_, it)| *it > 0));
        }
        assert_eq!(found, expected);
    }
}

fn all(host: &Host, url: &str) -> Vec<Value> {
    let (mut items, mut cursor) = (Vec::new(), json!(""));
    while let Some(from) = cursor.as_str() {
        let mut page = host.json(&format!("{url}&limit=3&cursor={from}"));
        items.append(page["items"].as_array_mut().unwrap());
        cursor = page["next"].take();
    }
    items
}

#[test]
fn each_list_agrees_with_a_plain_model_through_reorgs() {
    for seed in 0..2 {
        let (mut chain, mut rng) = (ChainBuilder::new(seed), Rng::with_seed(seed));
        let mute = chain.memo(
            &Account::new(MUTE[0]),
            0x16,
            &[&Account::new(MUTE[1]).key_hash()],
        );
        let mut acts = vec![(
            mute,
            Act {
                kind: "mute",
                ..Act::default()
            },
        )];
        grow(&mut chain, &mut rng, &mut acts, 15);
        let node = serve(&chain);
        let mut host = Host::synced(&node);
        for depth in [2, 13] {
            let (mut orphaned, common) = (chain.fork(), chain.blocks().len());
            grow(&mut orphaned, &mut rng, &mut acts, depth);
            node.reorg(0, &orphaned.blocks()[common..]);
            host.wait_for_tip(&node);
            grow(&mut chain, &mut rng, &mut acts, depth + 1);
            node.reorg(depth, &chain.blocks()[common..]);
            node.mempool()
                .into_iter()
                .for_each(|it| node.remove_from_mempool(it));
            for _ in 0..6 {
                let txid = act(&mut chain, &mut rng, &mut acts);
                // One that spends what the faucet has yet to pay cannot be pending.
                let _ = node.try_add_to_mempool(&chain.transaction(txid));
            }
            host.wait_for_mempool(&node);

            let model = Model::of(&node, &acts);
            assert!(model.0.iter().any(|it| it.time == NOW));
            assert!(
                !model
                    .mined()
                    .sorted_by_key(|it| it.height)
                    .is_sorted_by_key(|it| it.time)
            );
            let times = model.mined().map(|it| it.time).collect_vec();
            for round in 0..6 {
                let [a, b] = [(); 2].map(|()| times[rng.usize(..times.len())] + rng.u64(..2));
                let range = [0..a, a..u64::MAX]
                    .get(round)
                    .cloned()
                    .unwrap_or(a.min(b)..a.max(b));
                model.check_lists(&host, &range, (round % 2 == 0).then_some(MUTE[0]));
            }
            model.check_rankings(&host);
            model.check_stats(&host);
            node.mempool()
                .into_iter()
                .for_each(|it| node.remove_from_mempool(it));
        }
    }
}

#[test]
fn a_bad_date_tag_or_choice_is_named() {
    let (chain, post) = one_post();
    let node = serve(&chain);
    let (host, account) = (Host::synced(&node), format!("/v1/accounts/{}", address(0)));
    for (url, parameter) in [
        ("/v1/posts?since=last+March", "since"),
        ("/v1/posts?until=2024-02-30", "until"),
        ("/v1/posts?until=2024-03-01T12:00:00", "until"),
        ("/v1/posts?since=1700000000", "since"),
        ("/v1/posts?since=-1", "since"),
        ("/v1/posts?since=2024-03-02&until=2024-03-01", "since"),
        (&format!("/v1/posts/{post}/thread?since=x"), "since"),
        ("/v1/stats?until=x", "until"),
        ("/v1/tags/two%20words/posts", "tag"),
        ("/v1/tags/123/posts", "tag"),
        ("/v1/events?tag=a-b", "tag"),
        ("/v1/tags/top?period=year", "period"),
        ("/v1/accounts/top?by=likes", "by"),
        (&format!("{account}/actions?action=shout"), "action"),
        (&format!("{account}/posts?linked=maybe"), "linked"),
        ("/v1/posts?format=rss", "format"),
    ] {
        assert_refused(&host, url, parameter);
    }
}
