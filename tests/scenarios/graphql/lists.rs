//! The social graph's orders, pages and nulls.

use itertools::Itertools;
use memo_testkit::script::{displayed, wire};
use memo_testkit::{ChainBuilder, Forgery, Txid};
use serde_json::{Value, json};

use super::{Scene, address, assert_error, date, hashes, items, newcomer, people, send};
use crate::support::{POST, alice, text};

#[test]
fn pages_of_posts_miss_nothing_though_block_times_fall() {
    let mut chain = ChainBuilder::new(1);
    let start = chain.tip().header().time;
    let mut posts: Vec<(Txid, u32)> = Vec::new();
    for offset in [1000, 3000, 2000, 4000] {
        chain.set_clock(start + offset);
        let root = chain.memo(&alice(), POST, &[b"post"]);
        let reply = chain.memo(&alice(), 0x03, &[&wire(root), b"reply"]);
        chain.memo(&alice(), 0x0b, &[&wire(root)]);
        let message = chain.memo(&alice(), 0x0c, &[b"room", b"message"]);
        let time = chain.mine().header().time;
        posts.extend([root, reply, message].map(|it| (it, time)));
    }
    let scene = Scene::of(chain, |host| host);
    let newest = |arguments: &str| {
        scene.ask(&format!(
            "{{ posts_newest({arguments}) {{ tx_hash seen }} }}"
        ))["posts_newest"]
            .take()
    };
    let own = |arguments: &str| {
        let query = format!(
            r#"{{ profiles(addresses: "{}") {{ posts({arguments}) {{ tx_hash }} }} }}"#,
            address(alice())
        );
        hashes(&scene.ask(&query)["profiles"][0]["posts"])
    };
    let those = |keeps: &dyn Fn(u32) -> bool| {
        posts
            .iter()
            .filter(|it| keeps(it.1))
            .map(|it| it.0)
            .collect_vec()
    };
    let reversed = |list: Vec<Txid>| list.into_iter().rev().collect_vec();

    let (mut paged, mut page) = (Vec::new(), newest("limit: 5"));
    while let Some(last) = items(&page).last() {
        paged.extend(hashes(&page));
        page = newest(&format!(
            "limit: 5, start: {}, tx: {}",
            last["seen"], last["tx_hash"]
        ));
    }
    assert_eq!((paged, page), (reversed(those(&|_| true)), Value::Null));
    assert_eq!(items(&newest("all: true")).len(), 16);
    assert_eq!(own("newest: false"), those(&|_| true));
    assert_eq!(
        own(&format!(r#"tx: "{}", limit: 2"#, posts[3].0)),
        [posts[4].0, posts[5].0]
    );
    assert!(posts[6].1 < posts[3].1);
    for &(_, time) in &posts {
        let start = format!(r#"start: "{}""#, date(time));
        assert_eq!(hashes(&newest(&start)), reversed(those(&|it| it < time)));
        assert_eq!(own(&start), those(&|it| it >= time));
        assert_eq!(
            own(&format!("{start}, newest: true")),
            reversed(those(&|it| it <= time))
        );
    }
    let room = scene.ask(r#"{ room(name: "room") { a: posts(start: 3) { tx_hash } b: posts(newest: true, limit: 1) { tx_hash } } }"#);
    assert_eq!(
        [hashes(&room["room"]["a"]), hashes(&room["room"]["b"])],
        [[posts[11].0]; 2]
    );
    let unknown = format!(
        r#"{{ posts_newest(tx: "{}") {{ text }} }}"#,
        "ab".repeat(32)
    );
    assert_error(
        &send(&scene.host, &unknown, json!({})),
        "notFound",
        "give start too",
    );
}

#[test]
fn lists_have_their_usual_and_their_greatest_lengths() {
    let mut chain = ChainBuilder::new(1);
    (0..1010).for_each(|_| _ = chain.memo(&alice(), POST, &[b"post"]));
    chain.mine();
    let found = Scene::of(chain, |host| host).ask(&format!(
        r#"{{ a: posts_newest {{ text }} b: posts_newest(limit: 9999) {{ text }}
            profiles(addresses: ["{}"]) {{ c: posts {{ text }} d: posts(limit: 9999) {{ text }} }} }}"#,
        address(alice())
    ));
    let lists = [
        &found["a"],
        &found["b"],
        &found["profiles"][0]["c"],
        &found["profiles"][0]["d"],
    ];
    assert_eq!(lists.map(|it| items(it).len()), [100, 1000, 1000, 1010]);
}

#[test]
fn what_is_empty_is_null_where_go_has_it_so() {
    let (nobody, unknown) = (address(newcomer()), "ab".repeat(32));
    let found = Scene::new().ask(&format!(
        r#"{{ posts_newest {{ text }} posts(txHashes: ["{unknown}"]) {{ text }} none: profiles {{ address }}
            room(name: "x") {{ name posts {{ text }} followers {{ name }} }}
            profiles(addresses: ["{nobody}"]) {{ address name {{ name }} posts {{ text }} followers {{ unfollow }}
                links {{ message }} lock {{ txs {{ hash }} }} }} }}"#
    ));
    let profile = json!({ "address": nobody, "name": null, "posts": null, "followers": null, "links": null, "lock": { "txs": [] } });
    let room = json!({ "name": "x", "posts": [], "followers": [] });
    assert_eq!(
        found,
        json!({ "posts_newest": null, "posts": [null], "none": null, "room": room, "profiles": [profile] })
    );
}

#[test]
fn a_room_has_every_follow_and_a_profile_those_in_force() {
    let mut scene = Scene::new();
    for (code, room) in [(0x0d, "left"), (0x0d, "kept"), (0x0e, "left")] {
        scene.chain.memo(&alice(), code, &[room.as_bytes()]);
    }
    scene.relay();
    let found = scene.ask(r#"{ room(name: "left") { followers { name unfollow lock { profile { rooms { name room { name } } } } } } }"#);
    let lock = json!({ "profile": { "rooms": [{ "name": "kept", "room": { "name": "kept" } }] } });
    let follows = [false, true].map(|it| json!({ "name": "left", "unfollow": it, "lock": lock }));
    assert_eq!(found["room"]["followers"], json!(follows));
}

#[test]
fn a_link_has_only_the_steps_of_its_own_two_accounts() {
    let (mut scene, [child, parent, stranger]) = (Scene::new(), people());
    let request = scene
        .chain
        .memo(&child, 0x20, &[&parent.key_hash(), b"may I"]);
    let accept = scene
        .chain
        .memo(&parent, 0x21, &[&displayed(request), b"yes"]);
    scene.chain.memo(&stranger, 0x21, &[&displayed(request)]);
    scene.chain.memo(&stranger, 0x22, &[&displayed(accept)]);
    let revoke = scene.chain.memo(&child, 0x22, &[&wire(accept)]);
    scene.mine();
    let found = scene.ask(&format!(
        "{{ profiles(addresses: {}) {{ links {{ tx_hash address parent_address parent_lock {{ address }} message
            accepts {{ tx_hash request_tx_hash request {{ message }} message
                revokes {{ tx_hash accept_tx_hash accept {{ message }} message }} }} }} }} }}",
        json!([child, parent, stranger].map(address))
    ));
    let links = json!({ "links": [{
        "tx_hash": request, "address": address(child), "parent_address": address(parent),
        "parent_lock": { "address": address(parent) }, "message": "may I",
        "accepts": [{
            "tx_hash": accept, "request_tx_hash": request, "request": { "message": "may I" }, "message": "yes",
            "revokes": [{ "tx_hash": revoke, "accept_tx_hash": accept, "accept": { "message": "yes" }, "message": "" }],
        }],
    }] });
    assert_eq!(found["profiles"], json!([links, links, { "links": null }]));
}

#[test]
fn forgeries_are_left_out_and_long_texts_arrive_whole() {
    let (mut scene, [victim]) = (Scene::new(), people());
    for forgery in Forgery::ALL {
        scene.chain.forge(forgery, &victim, POST, &[b"forged"]);
    }
    let long = "\"\\\0é".repeat(20_000);
    scene.chain.memo(&victim, POST, &[long.as_bytes()]);
    scene.mine();
    let found = scene.ask(&format!(
        r#"{{ profiles(addresses: ["{}"]) {{ posts {{ text }} }} }}"#,
        address(victim)
    ));
    assert!(
        items(&found["profiles"][0]["posts"])
            .iter()
            .map(|it| text(&it["text"]))
            .eq([&*long])
    );
}
