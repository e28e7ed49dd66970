//! Large queries pass, and those without end are refused.

use itertools::Itertools;
use memo_testkit::script::wire;
use memo_testkit::{Account, ChainBuilder, ElectrumFault};
use serde_json::json;

use super::{Scene, address, assert_error, hashes, items, people, send};
use crate::support::POST;

/// Twenty accounts that all follow each other, and have each liked one post.
fn crowd() -> Scene {
    let (mut chain, crowd) = (ChainBuilder::new(1), people::<20>());
    let post = chain.memo(&crowd[0], POST, &[&[b'x'; 90_000]]);
    for (one, other) in crowd.iter().cartesian_product(&crowd) {
        chain.memo(one, 0x06, &[&other.key_hash()]);
    }
    crowd
        .iter()
        .for_each(|it| _ = chain.memo(it, 0x04, &[&wire(post)]));
    chain.mine();
    Scene::of(chain, |host| host)
}

fn aliases(count: usize, field: &str) -> String {
    (0..count).map(|it| format!("a{it}: {field}")).join(" ")
}

#[test]
fn queries_without_end_are_refused_in_bounded_memory() {
    let scene = crowd();
    let before = scene.host.peak_memory().unwrap_or(0);
    let nested = |part: &str, times| {
        format!(
            "{}address{}",
            part.repeat(times),
            " }".repeat(times * part.matches('{').count())
        )
    };
    let doubling = (0..40).map(|it| format!("fragment F{it} on Lock {{ a: profile {{ lock {{ ...F{0} }} }} b: profile {{ lock {{ ...F{0} }} }} }}", it + 1));
    let likes = "posts_newest { likes { ...F } }";
    for query in [
        format!("{{ posts_newest {{ {} }} }}", nested("likes { post { ", 12)),
        format!(
            "{{ posts_newest {{ {} }} }}",
            nested("lock { profile { followers { ", 8)
        ),
        format!("{{ posts_newest {{ {} }} }}", aliases(3000, "text")),
        format!(
            "{{ unknown {} }} fragment F on Block {{ {} }}",
            aliases(3000, "block_newest{...F}"),
            aliases(8000, "hash")
        ),
        format!(
            "{{ __schema {{ types {{ fields {{ type {{ fields {{ {}: name }} }} }} }} }} }}",
            "a".repeat(900_000)
        ),
        format!("{{ posts_newest {{ tx {{ {} }} }} }}", aliases(3000, "raw")),
        format!(
            "{{ {} }} fragment F on Like {{ {} }}",
            aliases(400, likes),
            aliases(3000, "address")
        ),
        format!(
            "{{ posts_newest {{ lock {{ ...F0 }} }} }} {} fragment F40 on Lock {{ address }}",
            doubling.format(" ")
        ),
        format!(
            "{{ {} }}",
            aliases(2000, "__schema { types { fields { name } } }")
        ),
        format!(
            "{{ {} }}",
            aliases(
                2000,
                &format!(
                    r#"profiles(addresses: "{}") {{ ...P }}"#,
                    address(Account::new(0))
                )
            )
        ) + &format!(
            "fragment P on Profile {{ {} }}",
            aliases(100, "followers { index }")
        ),
    ] {
        let reply = send(&scene.host, &query, json!({}));
        assert_error(&reply, "tooCostly", "ask for fewer");
        assert!(reply["data"].is_null());
    }
    for (query, words) in [
        (
            format!("{{ posts_newest {{ {} }} }}", nested("parent { ", 5000)),
            "levels",
        ),
        (format!("{{ {} }}", "__typename ".repeat(60_000)), "tokens"),
        (
            (0..100)
                .map(|it| format!("query Q{it} {{ __typename }}"))
                .join(""),
            "operations",
        ),
    ] {
        assert_error(&send(&scene.host, &query, json!({})), "tooLarge", words);
    }
    let grown = scene.host.peak_memory().unwrap_or(0) - before;
    assert!(grown < 300 << 20, "{grown} bytes");
    assert_eq!(
        scene.ask("{ posts_newest { like_count } }")["posts_newest"][0]["like_count"],
        20
    );
}

#[test]
fn sixty_deep_histories_in_a_quarter_of_a_megabyte_pass_with_few_requests() {
    let scene = crowd();
    let outputs = "outputs { index amount script lock { address } slp { genesis { name } } slp_baton { token_hash }";
    let tx = |more: &str| {
        format!(
            "hash seen raw inputs {{ prev_hash }} blocks {{ block {{ hash }} }} {outputs} {more} }}"
        )
    };
    let selection = format!(
        "{{ txs {{ {} }} }}{}",
        tx(&format!("spends {{ tx {{ {} }} }}", tx(""))),
        " ".repeat(4000)
    );
    let parts = (0..60).map(|it| {
        format!(
            r#"a{it}: address(address: "{}") {selection}"#,
            address(Account::new(it))
        )
    });
    let query = format!("{{ {} }}", parts.format("\n"));
    assert!(query.len() > 250_000);

    let found = scene.ask(&query);
    assert!(hashes(&found["a19"]["txs"]).len() > 20 && items(&found["a59"]["txs"]).is_empty());
    assert!(
        scene.electrum.requests() < 20,
        "{}",
        scene.electrum.requests()
    );
}

#[test]
fn a_server_that_hangs_holds_up_no_query_that_the_index_can_answer() {
    let scene = crowd();
    scene.electrum.set_fault(Some(ElectrumFault::Trickles));
    let history = format!(
        r#"{{ address(address: "{}") {{ txs {{ hash }} }} }}"#,
        address(Account::new(0))
    );
    std::thread::scope(|scope| {
        let waiting =
            Vec::from_iter((0..40).map(|_| scope.spawn(|| send(&scene.host, &history, json!({})))));
        while scene.electrum.requests() < 2 {
            std::thread::yield_now();
        }
        for _ in 0..50 {
            assert_eq!(
                items(&scene.ask("{ posts_newest { tx { seen } } }")["posts_newest"]).len(),
                1
            );
        }
        assert!(waiting.iter().any(|it| !it.is_finished()));
        scene.electrum.set_fault(None);
    });
}
