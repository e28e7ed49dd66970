//! `/v1/proofs`

use memo_testkit::{
    Account, ChainBuilder, Fault, Forgery, Host, NodeConfig, RealElectrum, RealNode, SimElectrum,
    SimNode, SimPeer, TxIndex, Txid, check_proof,
};
use serde_json::{Value, json};

use crate::posting::assert_problem;
use crate::support::{POST, alice, serve, txids};

fn author() -> Account {
    Account::signing(1)
}

/// A post whose parent is an ordinary transaction of an earlier block. It is left pending.
fn post_from_a_payment(chain: &mut ChainBuilder) -> Txid {
    let payment = chain.tx(&alice()).pay(&author(), 50_000).send();
    let coin = chain.coin(payment, 0);
    chain.mine();
    chain
        .tx(&author())
        .spend(coin)
        .memo(POST, &[b"hello"])
        .send()
}

/// Posts whose parents are an earlier payment, a payment in the same block, and a post.
fn three_posts(chain: &mut ChainBuilder) -> [Txid; 3] {
    let first = post_from_a_payment(chain);
    let payment = chain.tx(&alice()).pay(&author(), 40_000).send();
    let (coin, change) = (chain.coin(payment, 0), chain.coin(first, 1));
    let [second, third] =
        [coin, change].map(|it| chain.tx(&author()).spend(it).memo(POST, &[b"more"]).send());
    [first, second, third]
}

#[track_caller]
fn assert_proven(host: &Host, txid: Txid, block: Option<String>) {
    let proof = host.json(&format!("/v1/proofs/{txid}"));
    assert_eq!(
        check_proof(&proof),
        (Some(author().address("bchreg")), block)
    );
    assert_eq!(proof["parents"].as_array().unwrap().len(), 1);
}

fn tip(chain: &ChainBuilder) -> Option<String> {
    Some(chain.tip().hash().to_string())
}

fn ask(host: &Host, txids: &[Txid]) -> Value {
    let reply = host.post("/v1/proofs", json!({ "txids": txids }));
    assert_eq!(reply.status, 200, "{}", reply.body);
    reply.json()
}

#[test]
fn pending_and_mined_posts_are_proven_from_any_source() {
    for source in ["txindex", "no txindex", "peers"] {
        let mut chain = ChainBuilder::new(1);
        let posts = three_posts(&mut chain);
        let txindex = if source == "no txindex" {
            TxIndex::Off
        } else {
            TxIndex::On
        };
        let node = SimNode::start(
            NodeConfig {
                txindex,
                ..NodeConfig::default()
            },
            chain.blocks(),
        );
        chain
            .pending()
            .iter()
            .for_each(|it| node.add_to_mempool(it));
        let mut host = match source {
            "peers" => Host::of_peers(
                &[SimPeer::of(&node).address()],
                &SimElectrum::of(&node).url(),
            ),
            _ => Host::new(&node),
        };
        host.sync(&node);
        host.wait_for_mempool(&node);
        posts.iter().for_each(|&it| assert_proven(&host, it, None));

        node.mine(&mut chain);
        host.wait_for_tip(&node);
        posts
            .iter()
            .for_each(|&it| assert_proven(&host, it, tip(&chain)));
        // With nothing cached.
        host.restart();
        host.wait_for_health("ok");
        posts
            .iter()
            .for_each(|&it| assert_proven(&host, it, tip(&chain)));
    }
}

#[test]
fn so_they_are_from_a_real_node_without_txindex_and_from_its_p2p_port() {
    if RealElectrum::is_missing() {
        return;
    }
    let mut chain = ChainBuilder::with_mined_money(1);
    let posts = three_posts(&mut chain);
    chain.mine();
    let (plain, indexed) = (
        RealNode::holding(&chain, &[]),
        RealNode::holding(&chain, &["-txindex"]),
    );
    let server = RealElectrum::beside(&indexed);
    for mut host in [
        plain.host(),
        Host::of_peers(&[indexed.peer_address()], &server.url()),
    ] {
        host.sync(&serve(&chain));
        posts
            .iter()
            .for_each(|&it| assert_proven(&host, it, tip(&chain)));
    }
}

#[test]
fn a_reorg_moves_a_cached_proof() {
    let mut chain = ChainBuilder::new(1);
    let post = post_from_a_payment(&mut chain);
    let mut rival = chain.fork();
    chain.mine();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    assert_proven(&host, post, tip(&chain));

    rival.mine_empty(1);
    rival.mine();
    node.reorg(1, &rival.blocks()[chain.height() as usize..]);
    host.wait_for_tip(&node);
    assert_proven(&host, post, tip(&rival));
}

#[test]
fn a_page_costs_the_node_each_block_once_and_then_nothing() {
    let (mut chain, mut posts) = (ChainBuilder::new(1), Vec::new());
    for _ in 0..4 {
        posts.extend(three_posts(&mut chain));
        chain.mine();
    }
    let node = serve(&chain);
    let host = Host::synced(&node);
    let unknown = "ab".repeat(32).parse().unwrap();
    for fetches in [4, 0] {
        node.reset_counts();
        let reply = ask(&host, &[&posts[..], &[unknown, posts[0]]].concat());
        assert_eq!(txids(&reply["items"]), posts);
        assert!((reply["items"].as_array().unwrap().iter()).all(|it| check_proof(it).1.is_some()));
        assert_eq!(
            (txids(&reply["problems"]), &reply["problems"][0]["code"]),
            (vec![unknown], &json!("notFound"))
        );
        assert_eq!(
            [node.calls("getblock 0"), node.calls("getrawtransaction 0")],
            [fetches; 2]
        );
    }
}

#[test]
fn a_source_that_cannot_help_gives_503_and_is_asked_again() {
    let mut chain = ChainBuilder::new(1);
    let post = post_from_a_payment(&mut chain);
    chain.mine();
    let node = serve(&chain);
    let (host, path) = (Host::synced(&node), format!("/v1/proofs/{post}"));
    node.stop();
    assert_problem(
        &host.get(&path),
        503,
        "unavailable",
        "cannot supply block 3",
    );
    assert_eq!(ask(&host, &[post])["problems"][0]["code"], "unavailable");
    node.resume();
    node.inject(Fault::Forbidden.only("getrawtransaction"));
    assert_problem(
        &host.get(&path),
        503,
        "unavailable",
        "cannot supply the parent",
    );
    node.clear_faults();
    assert_proven(&host, post, tip(&chain));
    node.stop();
    assert_proven(&host, post, tip(&chain));
}

#[test]
fn a_forgery_names_nobody_and_has_only_the_parents_that_decide() {
    let mut chain = ChainBuilder::new(1);
    let forged = Forgery::ALL.map(|how| chain.forge(how, &author(), POST, &[b"forged"]));
    let payments = [0, 1, 2].map(|_| chain.tx(&alice()).pay(&author(), 9000).send());
    let coins = payments.map(|it| chain.coin(it, 0));
    let three_inputs = |chain: &mut ChainBuilder| {
        coins
            .into_iter()
            .fold(chain.tx(&author()), |tx, it| tx.spend(it))
            .memo(POST, &[b"rich"])
            .send()
    };
    let rich = three_inputs(&mut chain);
    chain.mine();
    let node = serve(&chain);
    let host = Host::synced(&node);
    for (txid, parents) in forged.into_iter().zip([0, 1, 1, 0]) {
        let proof = host.json(&format!("/v1/proofs/{txid}"));
        assert_eq!(check_proof(&proof), (None, tip(&chain)));
        assert_eq!(proof["parents"].as_array().unwrap().len(), parents);
    }
    assert_proven(&host, rich, tip(&chain));
}

#[test]
fn requests_past_a_limit_are_refused() {
    let mut chain = ChainBuilder::new(1);
    let coins = [0; 5].map(|_| {
        let payment = chain
            .tx(&alice())
            .pay(&alice(), 9000)
            .output(0, &[0x6a; 900_000])
            .send();
        chain.coin(payment, 0)
    });
    let tx = coins
        .into_iter()
        .fold(chain.tx(&alice()), |tx, it| tx.spend(it));
    let huge = tx.memo(POST, &[b"signs every coin"]).sighash(0x61).send();
    chain.mine();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    assert_problem(
        &host.get(&format!("/v1/proofs/{huge}")),
        422,
        "tooLarge",
        "4 MiB",
    );
    assert_problem(
        &host.get("/v1/proofs/abc"),
        400,
        "malformed",
        "64 hex digits",
    );
    assert_problem(
        &host.get(&format!("/v1/proofs/{}", "ab".repeat(32))),
        404,
        "notFound",
        "no such",
    );
    assert_problem(&host.post("/v1/proofs", "[]"), 400, "malformed", "txids");
    assert_problem(
        &host.post("/v1/proofs", json!({ "txids": vec![huge; 301] })),
        413,
        "tooLarge",
        "300",
    );

    host.set("PROOFS", false);
    host.restart();
    assert_problem(
        &host.get(&format!("/v1/proofs/{huge}")),
        404,
        "disabled",
        "PROOFS",
    );
    assert_eq!(host.status()["capabilities"], json!(["graphql"]));
}
