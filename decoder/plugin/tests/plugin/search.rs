//! Search finds what a scan of every text finds.

use fastrand::Rng;
use memo_plugin::contract::View;
use memo_plugin::{Memo, Plugin};
use memo_testkit::Txid;
use serde_json::Value;

use crate::harness::*;

/// Lower-casing these is folding them, so the scan needs no table of the plugin's.
const SCRIPTS: [&str; 5] = [
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLM .",
    "абвгдежзиклмнопАБВГДЕЖЗ ",
    "世界日本語東京猫犬花こんにちは",
    "🌿🍅😀😎🚀🎉ab ",
    "éÉñÑüÜaeiouST ",
];

fn random_text(rng: &mut Rng, longest: usize) -> String {
    let letters: Vec<char> = SCRIPTS[rng.usize(..SCRIPTS.len())].chars().collect();
    (0..rng.usize(1..=longest))
        .map(|_| letters[rng.usize(..letters.len())])
        .collect()
}

fn random_part(rng: &mut Rng, text: &str) -> String {
    let start = rng.usize(..text.chars().count());
    let part: String = text.chars().skip(start).take(rng.usize(1..12)).collect();
    if rng.bool() {
        part.to_uppercase()
    } else {
        part
    }
}

fn closed_shards(index: &Index) -> usize {
    let kinds = Memo::manifest().key_kinds;
    let slices = &kinds
        .iter()
        .find(|kind| kind.name == "search slice")
        .unwrap()
        .prefix;
    let keys = index.store.state(View::Confirmed).keys();
    let mut shards: Vec<_> = keys
        .filter(|key| key.starts_with(slices))
        .map(|key| &key[4..])
        .collect();
    shards.sort();
    shards.dedup();
    shards.len()
}

fn search(index: &Index, what: &str, term: &str, limit: usize) -> Vec<Value> {
    index.all(format!("/v1/search/{what}?q={}", escaped(term)), limit)
}

#[test]
fn posts_are_found_across_shards_pages_and_the_mempool() {
    let (mut rng, mut index) = (Rng::with_seed(1), Index::default());
    let mut posts: Vec<(Txid, String)> = Vec::new();
    for number in 0..30_000 {
        match number {
            29_800 => index.open_mempool(),
            ..29_800 if number % 50 == 0 => index.next_block(),
            _ => {}
        }
        let text = random_text(&mut rng, 160);
        posts.push((index.post(number % 7, &text), text.to_lowercase()));
    }
    assert_eq!(closed_shards(&index), 5);

    for round in 0..120 {
        let source = if round % 10 == 0 {
            posts.len() - 1 - round
        } else {
            rng.usize(..posts.len())
        };
        let term = random_part(&mut rng, &posts[source].1);
        let folded = term.trim().to_lowercase();
        if folded.is_empty() {
            continue;
        }
        let holding = posts
            .iter()
            .rev()
            .filter(|(_, text)| text.contains(&folded));
        let mut expected: Vec<_> = holding.map(|&(txid, _)| txid).collect();
        let limit = (expected.len() / 5).clamp(1, 100);
        assert!(
            txids(&search(&index, "posts", &term, limit)) == expected,
            "{term:?}"
        );

        if expected.len() < 700 {
            let mut found =
                txids(&index.all_psf(format!("/search?q={}", escaped(&term)), "posts", 100));
            found.sort();
            expected.sort();
            assert!(found == expected, "{term:?}");
        }
    }

    index.store.take_reads();
    assert!(search(&index, "posts", "no such words", 100).is_empty());
    assert!(index.store.take_reads() < posts.len() / 10);
}

#[test]
fn people_are_found_by_their_present_name_or_profile() {
    let (mut rng, mut index) = (Rng::with_seed(2), Index::default());
    // The latest change comes last.
    let mut people: Vec<(User, [String; 2])> = Vec::new();
    let mut texts = Vec::new();
    for _ in 0..1500 {
        let user = rng.u32(..200);
        let known = people.iter().position(|&(other, _)| other == user);
        let mut fields = known.map(|at| people.remove(at).1).unwrap_or_default();
        let outputs: Vec<_> = (0..rng.usize(1..4))
            .map(|_| {
                let (field, longest) = (rng.usize(..2), if rng.u8(..20) == 0 { 1500 } else { 30 });
                texts.push(random_text(&mut rng, longest));
                fields[field] = texts[texts.len() - 1].clone();
                memo([NAME, PROFILE][field], &[fields[field].as_bytes()])
            })
            .collect();
        index.send(user, &outputs);
        people.push((user, fields));
    }
    for text in texts.iter().rev().step_by(7) {
        let term = random_part(&mut rng, text);
        let folded = term.trim().to_lowercase();
        if folded.is_empty() {
            continue;
        }
        let holds = |fields: &[String]| fields.iter().any(|it| it.to_lowercase().contains(&folded));
        let expected = people.iter().rev().filter(|(_, fields)| holds(fields));
        let expected: Vec<_> = expected.map(|&(user, _)| address(user)).collect();
        let found = search(&index, "people", &term, 20);
        let found: Vec<_> = found
            .iter()
            .map(|person| person["address"].as_str().unwrap())
            .collect();
        assert_eq!(found, expected, "{term:?}");
    }
}

#[test]
fn case_is_folded_and_not_merely_lowered() {
    let mut index = Index::default();
    for (text, term) in [
        ("Straße", "STRASSE"),
        ("ΟΔΟΣ", "οδος"),
        ("ΟΔΟΣΤΡΩΜΑ", "οδοςτ"),
        ("5 \u{212a}", "5 k"),
    ] {
        let post = index.post(0, text);
        index.act(0, TOPIC_FOLLOW, &[text.as_bytes()]);
        assert_eq!(txids(&search(&index, "posts", term, 9)), [post], "{term}");
        assert_eq!(search(&index, "topics", term, 9)[0]["name"], text);
    }
}

#[test]
fn spellings_that_look_alike_find_each_other() {
    let spellings: [&[&str]; 10] = [
        &["İstanbul", "istanbul", "I\u{307}STANBUL", "ıstanbul"],
        &["café", "cafe\u{301}", "CAFE\u{301}"],
        &["don't", "don’t", "donʼt", "don´t"],
        &["❤", "❤\u{fe0f}", "❤\u{fe0e}"],
        &["\"so\"", "“so”", "„so“"],
        &["e-mail", "e‑mail", "e–mail"],
        &["한글", "\u{1112}\u{1161}\u{11ab}\u{1100}\u{1173}\u{11af}"],
        &["ガス", "ｶﾞｽ", "カ\u{3099}ス"],
        &[
            "fine day",
            "ﬁne\u{a0}day",
            "ＦＩＮＥ\u{3000}𝐃𝐀𝐘",
            "fi\u{ad}ne d\u{200b}ay",
        ],
        &["việt", "vie\u{302}\u{323}t", "VIẸ\u{302}T"],
    ];
    let mut index = Index::default();
    for texts in spellings {
        let mut posts: Vec<_> =
            (texts.iter().map(|text| index.post(0, &format!("<{text}>")))).collect();
        posts.reverse();
        for term in texts {
            assert_eq!(txids(&search(&index, "posts", term, 9)), posts, "{term}");
        }
    }
    for other_word in ["cafe", "カス", "viet"] {
        assert_eq!(search(&index, "posts", other_word, 9), [""; 0]);
    }
}

#[test]
fn psf_search_cuts_each_list_by_the_same_offset() {
    let mut index = Index::default();
    for user in 0..5 {
        index.act(user, NAME, &[b"word"]);
    }
    let post = index.post(0, "word");
    index.act(1, REPLY, &[&memo_testkit::script::wire(post), b"word"]);
    for (offset, lengths, has_more) in [(0, [1, 2], true), (2, [0, 2], true), (4, [0, 1], false)] {
        let page = index.json(format!("/search?q=word&limit=2&offset={offset}"));
        assert_eq!(
            ["posts", "profiles"].map(|field| list(&page[field]).len()),
            lengths
        );
        assert_eq!(page["pagination"]["hasMore"], has_more);
        assert_eq!(page["pagination"]["total"], 6);
    }
}
