//! Transactions and blocks, from the archive and from each kind of source.

use itertools::Itertools;
use memo_testkit::bitcoin::consensus::encode::serialize_hex;
use memo_testkit::{
    Block, ChainBuilder, Coin, Host, NodeConfig, OutPoint, Signer, SimElectrum, SimNode, SimPeer,
    Token, Tx, TxIndex, Txid,
};
use serde_json::{Value, json};

use super::{Scene, address, ask, assert_error, date, items, people, send};
use crate::support::{POST, serve};

const TX: &str = "hash raw version locktime seen blocks { index block_hash tx_hash block { height } }
    inputs { index hash script sequence prev_hash prev_index output { amount script } } outputs { index hash amount script }";

/// With ordinary and Memo transactions in every block.
pub fn mixed(mut chain: ChainBuilder) -> ChainBuilder {
    let [alice, bob] = people();
    for _ in 0..4 {
        chain.tx(&alice).pay(&bob, 1000).send();
        chain.memo(&bob, POST, &[b"hello"]);
        chain.mine();
    }
    chain
}

fn expected_tx(chain: &ChainBuilder, height: usize, index: usize) -> Value {
    let block = &chain.blocks()[height];
    let (tx, hash) = (block.txs()[index].decode(), block.txs()[index].txid());
    let spent = |txid: Txid, vout: u32| {
        let parent = chain
            .blocks()
            .iter()
            .flat_map(Block::txs)
            .find(|it| it.txid() == txid)?;
        let output = parent.decode().output.remove(vout as usize);
        Some(json!({ "amount": output.value.to_sat(), "script": output.script_pubkey }))
    };
    let inputs = tx.input.iter().enumerate().map(|(index, it)| {
        let from = it.previous_output;
        json!({
            "index": index, "hash": hash, "script": it.script_sig, "sequence": it.sequence.0,
            "prev_hash": from.txid, "prev_index": from.vout, "output": spent(from.txid, from.vout),
        })
    });
    let outputs = tx.output.iter().enumerate();
    let outputs = outputs.map(|(index, it)| json!({ "index": index, "hash": hash, "amount": it.value.to_sat(), "script": it.script_pubkey }));
    json!({
        "hash": hash, "raw": serialize_hex(&tx), "version": tx.version.0, "locktime": tx.lock_time.to_consensus_u32(),
        "seen": date(block.header().time), "inputs": inputs.collect_vec(), "outputs": outputs.collect_vec(),
        "blocks": [{ "index": index, "block_hash": block.hash(), "tx_hash": hash, "block": { "height": height } }],
    })
}

/// The newest four, by height and by hash.
pub fn assert_blocks(host: &Host, chain: &ChainBuilder) {
    let fields =
        format!("{{ hash raw timestamp height size tx_count txs {{ index tx {{ {TX} }} }} }}");
    for (height, block) in chain.blocks().iter().enumerate().tail(4) {
        let txs = (0..block.txs().len())
            .map(|index| json!({ "index": index, "tx": expected_tx(chain, height, index) }));
        let expected = json!({
            "hash": block.hash(), "raw": serialize_hex(block.header()), "timestamp": date(block.header().time),
            "height": height, "size": block.bytes().len(), "tx_count": block.txs().len(), "txs": txs.collect_vec(),
        });
        let query = format!(
            r#"{{ a: block_by_height(height: {height}) {fields} b: block(hash: "{}") {fields} }}"#,
            block.hash()
        );
        assert_eq!(ask(host, &query), json!({ "a": expected, "b": expected }));
    }
}

pub fn assert_transactions(host: &Host, chain: &ChainBuilder) {
    let blocks = chain.blocks().iter().enumerate().tail(4);
    let all = blocks
        .flat_map(|(height, it)| {
            (0..it.txs().len()).map(move |index| expected_tx(chain, height, index))
        })
        .collect_vec();
    let query = format!(
        "{{ txs(hashes: {}) {{ {TX} }} }}",
        Value::from_iter(all.iter().map(|it| it["hash"].clone()))
    );
    assert_eq!(ask(host, &query)["txs"], json!(all));
}

#[test]
fn a_node_gives_what_the_archive_lacks_also_below_the_start_height() {
    let chain = mixed(ChainBuilder::new(1));
    let node = serve(&chain);
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", chain.height() - 1);
    host.sync(&node);
    assert_transactions(&host, &chain);
    assert_blocks(&host, &chain);
}

#[test]
fn so_do_peers_and_an_electrum_server() {
    let chain = mixed(ChainBuilder::new(1));
    let node = serve(&chain);
    let (peer, electrum) = (SimPeer::of(&node), SimElectrum::of(&node));
    let mut host = Host::of_peers(&[peer.address()], &electrum.url());
    host.sync(&node);
    assert_transactions(&host, &chain);
    assert_blocks(&host, &chain);
}

#[test]
fn without_txindex_a_transaction_is_found_by_its_block_or_the_error_says_what_is_needed() {
    // A node finds a transaction with an unspent output by itself.
    let (mut chain, [alice]) = (ChainBuilder::new(1), people());
    let spent = chain.tx(&alice).send();
    chain.mine();
    let chain = mixed(chain);
    let node = SimNode::start(
        NodeConfig {
            txindex: TxIndex::Off,
            ..NodeConfig::default()
        },
        chain.blocks(),
    );
    let host = Host::synced(&node);
    let query = format!(r#"{{ tx(hash: "{spent}") {{ hash }} block_newest {{ height }} }}"#);
    let reply = send(&host, &query, json!({}));
    assert_error(&reply, "notFound", "txindex=1, or ELECTRUM");
    assert_eq!(
        reply["data"],
        json!({ "tx": null, "block_newest": { "height": chain.height() } })
    );
    assert_blocks(&host, &chain);
}

#[test]
fn what_the_index_has_needs_no_node() {
    let chain = mixed(ChainBuilder::new(1));
    let node = serve(&chain);
    let host = Host::synced(&node);
    node.stop();
    let query = "{ posts_newest { tx { raw seen blocks { block { hash } } inputs { output { amount lock { address } } } } } block_newest { size } }";
    let reply = send(&host, query, json!({}));
    assert_error(&reply, "unavailable", "");
    assert_eq!(
        items(&reply["errors"])
            .iter()
            .map(|it| &it["path"])
            .collect_vec(),
        [&json!(["block_newest", "size"])]
    );
    assert_eq!(
        reply["data"]["posts_newest"][3]["tx"]["inputs"][0]["output"]["lock"]["address"],
        address(people::<2>()[1])
    );
}

#[test]
fn blocks_are_paged_as_in_go_and_an_orphan_is_gone() {
    let mut chain = ChainBuilder::new(1);
    chain.mine_empty(39);
    let mut rival = chain.fork();
    let orphan = chain.mine().hash();
    let mut scene = Scene::of(chain, |host| host);
    scene.node.reorg(1, &rival.mine_empty(2));
    scene.settle();
    let heights = |arguments| {
        let found = scene.ask(&format!("{{ blocks({arguments}) {{ height }} }}"));
        items(&found["blocks"])
            .iter()
            .map(|it| it["height"].as_u64().unwrap())
            .collect_vec()
    };
    assert_eq!(heights("newest: false"), (0..25).collect_vec());
    assert_eq!(heights("start: 40"), [40, 41, 42]);
    assert_eq!(heights("newest: true"), (18..=42).rev().collect_vec());
    assert_eq!(heights("newest: true, start: 30, limit: 2"), [29, 28]);
    let query = format!(
        r#"{{ block(hash: "{orphan}") {{ height }} a: block_by_height(height: 43) {{ hash }} b: block_by_height(height: -1) {{ hash }}
            c: block_by_height(height: 32) {{ status }} d: block_by_height(height: 33) {{ status }} }}"#
    );
    assert_eq!(
        scene.ask(&query),
        json!({ "block": null, "a": null, "b": null, "c": { "status": "FINAL" }, "d": { "status": "CONFIRMED" } })
    );
}

#[test]
fn a_cash_tokens_coin_has_an_address_only_for_a_client_that_knows_them() {
    let (mut scene, [alice]) = (Scene::new(), people());
    let category = scene.chain.tip().txs()[0].txid();
    let token = Token {
        category,
        amount: i64::MAX as u64,
        nft: Some((2, vec![0xab])),
    };
    let txid = scene
        .chain
        .tx(&alice)
        .token_output(1000, &token, &alice.script())
        .send();
    scene.relay();
    let found = scene.ask(&format!(
        r#"{{ tx(hash: "{txid}") {{ status blocks {{ index }} plain: outputs {{ lock {{ address }} }}
            outputs {{ lock {{ address }} cash_token {{ category amount nft capability commitment index }} }} }} }}"#
    ));
    let lock = json!({ "address": address(alice) });
    let token = json!({ "category": category, "amount": i64::MAX, "nft": true, "capability": "MINTING", "commitment": "ab", "index": 0 });
    let expected = json!({
        "status": "PENDING", "blocks": null, "plain": [{ "lock": null }, { "lock": lock }],
        "outputs": [{ "lock": lock, "cash_token": token }, { "lock": lock, "cash_token": null }],
    });
    assert_eq!(found["tx"], expected);
}

#[test]
fn broadcast_sends_in_order_and_a_refusal_has_the_reason() {
    let mut scene = Scene::of(ChainBuilder::new(1), |host| host.with("BROADCAST", true));
    let (signer, [payer]) = (Signer::new(1), people());
    let funding = scene.chain.tx(&payer).output(9000, &signer.script()).send();
    scene.mine();
    let mut coin = scene.chain.coin(funding, 0);
    let [parent, child, _, orphan] = ["one", "two", "three", "four"].map(|text| {
        let post = signer.post(coin, text);
        coin = Coin {
            outpoint: OutPoint::new(post.txid(), 1),
            sats: coin.sats - 500,
        };
        post
    });
    let broadcast = |host: &Host, a: &Tx, b: &Tx| {
        let query =
            "mutation ($a: String!, $b: String!) { a: broadcast(raw: $a) b: broadcast(raw: $b) }";
        send(host, query, json!({ "a": a.hex(), "b": b.hex() }))
    };
    assert_eq!(
        broadcast(&scene.host, &parent, &child),
        json!({ "data": { "a": true, "b": true } })
    );
    assert_eq!(
        scene.ask("{ posts_newest { text } }")["posts_newest"],
        json!([{ "text": "two" }, { "text": "one" }])
    );
    let refused = broadcast(&scene.host, &parent, &orphan);
    assert_error(&refused, "rejected", "Missing inputs");
    assert_eq!(
        (&refused["data"], &refused["errors"][0]["path"]),
        (&Value::Null, &json!(["b"]))
    );
    assert_error(
        &send(
            &scene.host,
            r#"mutation { broadcast(raw: "xy") }"#,
            json!({}),
        ),
        "malformed",
        "raw is not hex",
    );
    assert_error(
        &broadcast(&Host::synced(&scene.node), &parent, &child),
        "disabled",
        "BROADCAST=true",
    );
}
