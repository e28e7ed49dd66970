//! The costliest transactions that a block can hold stay within `apply`'s budget.
//! One that did not would stop the host short of the tip.

use memo_testkit::script::{self, wire};
use memo_testkit::{Account, ChainBuilder, Host, SimNode, Txid};

use crate::support::{POST, SET_NAME, alice, record, serve};

const LIKE: u8 = 0x04;
const SET_PROFILE: u8 = 0x05;
const TOPIC_MESSAGE: u8 = 0x0c;
const TOPIC_FOLLOW: u8 = 0x0d;

/// The consensus limit of a megabyte, less an input and change.
const OUTPUT_BYTES: usize = 999_500;
/// The plugin's search index is sliced after this many groups of texts.
const SHARD_GROUPS: usize = 2048;
const GROUP_TEXTS: u8 = 32;

/// A transaction of `first`, and then as many of `output` as fit. Returns how many did.
fn fill(
    chain: &mut ChainBuilder,
    first: &[Vec<u8>],
    output: impl Fn(u32) -> Vec<u8>,
) -> (Txid, u32) {
    let mut tx = chain.tx(&alice());
    let (mut size, mut count) = (0, 0);
    for script in first.iter().cloned().chain((0..).map(output)) {
        size += 8 + if script.len() < 253 { 1 } else { 5 } + script.len();
        if size > OUTPUT_BYTES {
            break;
        }
        tx = tx.output(u64::from(script[0] != 0x6a), &script);
        count += 1;
    }
    let txid = tx.send();
    chain.mine();
    (txid, count - first.len() as u32)
}

/// With `--nocapture` it prints the largest share of fuel, as `docs/index.md` has them.
fn indexed(node: &SimNode) -> Host {
    let host = Host::synced(node);
    let report = host.run(&["plugin", "check", "--built-in"]);
    let share = report
        .text()
        .lines()
        .find(|it| it.contains("the costliest"));
    println!("{:?}: {}", std::thread::current().name(), share.unwrap());
    host
}

fn numbered<const LENGTH: usize>(number: u32) -> [u8; LENGTH] {
    let mut bytes = [0; LENGTH];
    bytes[..4].copy_from_slice(&number.to_be_bytes());
    bytes
}

/// Text with so many different runs of bytes that it closes a search group by itself.
fn noise(seed: usize, length: usize) -> Vec<u8> {
    let states = std::iter::successors(Some(seed as u64), |state| {
        Some(
            state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1),
        )
    });
    states
        .skip(2)
        .take(length)
        .map(|state| b'!' + (state >> 58) as u8)
        .collect()
}

fn account(host: &Host) -> serde_json::Value {
    host.json(&format!("/v1/accounts/{}", alice().address("bchreg")))
}

#[test]
fn a_megabyte_of_likes_and_payees() {
    let mut chain = ChainBuilder::new(1);
    let like = |number| script::memo(LIKE, &[&numbered::<32>(number)]);
    let payee = |number| script::p2pkh(&numbered(number));
    let crowded = [8, 11_000]
        .map(|likes| fill(&mut chain, &(0..likes).map(like).collect::<Vec<_>>(), payee).0);
    let node = serve(&chain);
    let host = indexed(&node);
    for txid in crowded {
        assert!(record(&host, "like", txid).is_some());
    }
}

#[test]
fn a_megabyte_of_each_repeatable_action() {
    let mut chain = ChainBuilder::new(1);
    // Each name is searched together with this, and bad UTF-8 is three times as long when shown.
    let profile = script::memo(SET_PROFILE, &[&[0xff; 1024]]);
    fill(&mut chain, &[profile], |_| script::memo(SET_NAME, &[b""]));
    let [follows, ..] = [0x06, 0x16].map(|code| {
        fill(&mut chain, &[], |it| {
            script::memo(code, &[&numbered::<20>(it)])
        })
        .1
    });
    for code in [0x24, 0x26] {
        fill(&mut chain, &[], |it| {
            script::memo(code, &[&numbered::<20>(it), b"x"])
        });
    }
    fill(&mut chain, &[], |it| {
        script::memo(0x14, &[&numbered::<32>(it)])
    });
    let name = |number: u32| [number / 10_000, number / 100 % 100, number % 100].map(|it| it as u8);
    let (_, topics) = fill(&mut chain, &[], |it| {
        script::memo(TOPIC_FOLLOW, &[&name(it)])
    });
    let (rejected, rejections) = fill(&mut chain, &[], |_| vec![0x6a, 0x02, 0x6d]);
    let node = serve(&chain);
    let host = indexed(&node);

    assert_eq!(account(&host)["counts"]["following"], follows);
    assert_eq!(host.json("/topics")["pagination"]["total"], topics);
    let stored = record(&host, "processerror", rejected).unwrap();
    assert_eq!(
        stored["rejections"].as_array().unwrap().len(),
        rejections as usize
    );
}

#[test]
fn a_megabyte_of_text_burdens_no_later_transaction() {
    let mut chain = ChainBuilder::new(1);
    let huge = vec![0xff; OUTPUT_BYTES];
    let post = chain.memo(&alice(), POST, &[&huge]);
    chain.memo(&alice(), SET_PROFILE, &[&huge]);
    chain.memo(&alice(), TOPIC_MESSAGE, &[&huge, b"text"]);
    chain.memo(&alice(), SET_NAME, &[b"Alice"]);
    chain.memo(&Account::new(1), LIKE, &[&wire(post)]);
    chain.mine();
    let node = serve(&chain);
    let host = indexed(&node);

    assert_eq!(account(&host)["name"], "Alice");
    let shown = host.json(&format!("/v1/posts/{post}"));
    assert_eq!(shown["textHex"], const_hex::encode(huge));
    assert_eq!(shown["counts"]["likes"], 1);
}

#[test]
fn a_megabyte_of_the_texts_that_are_hardest_to_fold() {
    let mut chain = ChainBuilder::new(1);
    // The first becomes 18 letters, and the others are accents that have to be sorted.
    for unit in ["\u{fdfa}", "\u{301}\u{323}\u{344}"] {
        let text = |bytes: usize| unit.repeat(bytes / unit.len());
        chain.memo(&alice(), POST, &[text(OUTPUT_BYTES).as_bytes()]);
        for code in [SET_PROFILE, SET_NAME, SET_PROFILE] {
            chain.memo(&alice(), code, &[text(1024).as_bytes()]);
        }
        chain.memo(&alice(), SET_NAME, &[b"Alice"]);
        chain.mine();
    }
    let host = indexed(&serve(&chain));
    assert_eq!(account(&host)["counts"]["posts"], 2);
}

#[test]
fn one_small_transaction_can_close_a_search_shard_of_every_corpus() {
    let mut chain = ChainBuilder::new(1);
    // So long a profile passes every search, which closes a group with each name.
    chain.memo(&alice(), SET_PROFILE, &[&noise(0, 2000)]);
    for group in 0..SHARD_GROUPS - 1 {
        let (topic, text) = (noise(group, 500), noise(SHARD_GROUPS + group, 500));
        let tx = chain.tx(&alice()).memo(TOPIC_MESSAGE, &[&topic, &text]);
        match group {
            0 => tx.send(),
            _ => tx.memo(SET_NAME, &[b"Alice"]).send(),
        };
    }
    for topic in 1..GROUP_TEXTS {
        chain.memo(&alice(), TOPIC_MESSAGE, &[&[topic], b"x"]);
    }
    let smallest = chain.tx(&alice()).memo(TOPIC_MESSAGE, &[b"x", b"x"]);
    smallest.memo(SET_NAME, &[b""]).no_change().send();
    chain.mine();
    let node = serve(&chain);
    let host = indexed(&node);

    for (what, seed) in [("topics", 7), ("posts", SHARD_GROUPS + 7), ("people", 0)] {
        let term = super::told::escaped(str::from_utf8(&noise(seed, 20)).unwrap());
        let found = host.json(&format!("/v1/search/{what}?q={term}"));
        assert_eq!(found["items"].as_array().unwrap().len(), 1, "{what}");
    }
}
