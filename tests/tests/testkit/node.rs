//! States of the node that the recordings do not cover.

use crate::client::call;
use memo_testkit::{
    Account, ChainBuilder, MainnetBlock, NodeConfig, Refusal, SimNode, TxIndex, Txid,
};
use serde_json::json;

/// A chain whose tip, at height 3, has a post that spends all of its parent at height 2.
fn post_with_parent() -> (ChainBuilder, Txid, Txid) {
    let mut chain = ChainBuilder::new(1);
    let parent = chain.memo(&Account::new(0), 0x02, &[b"first"]);
    chain.mine();
    let post = chain.memo(&Account::new(0), 0x02, &[b"second"]);
    chain.mine();
    (chain, parent, post)
}

#[test]
fn an_unfinished_index_finds_nothing_and_keeps_undo_data_from_getrawtransaction() {
    let (chain, parent, post) = post_with_parent();
    let config = NodeConfig {
        txindex: TxIndex::Building,
        ..NodeConfig::default()
    };
    let node = SimNode::start(config, chain.blocks());
    assert_eq!(
        call(&node, "getindexinfo", json!([])).unwrap()["txindex"]["synced"],
        false
    );
    for params in [json!([parent, 0]), json!([post, 2, node.tip()])] {
        let (code, message) = call(&node, "getrawtransaction", params).unwrap_err();
        assert!(
            code == -5 && message.contains("still in the process"),
            "{message}"
        );
    }
    let block = call(&node, "getblock", json!([node.tip(), 3])).unwrap();
    assert_eq!(block["tx"][1]["vin"][0]["prevout"]["height"], 2);

    node.configure(|config| config.txindex = TxIndex::On);
    let hex = call(&node, "getrawtransaction", json!([parent, 0])).unwrap();
    assert_eq!(hex, chain.transaction(parent).hex());
}

#[test]
fn a_node_that_cannot_tell_gives_no_spent_output_by_any_call() {
    let (chain, parent, post) = post_with_parent();
    for txindex in [TxIndex::On, TxIndex::Off] {
        let config = NodeConfig {
            txindex,
            knows_spent_outputs: false,
            ..NodeConfig::default()
        };
        let node = SimNode::start(config, chain.blocks());
        let block = call(&node, "getblock", json!([node.tip(), 3])).unwrap();
        assert_eq!(block["tx"][1]["vin"][0]["txid"], json!(parent));
        assert_eq!(block["tx"][1]["vin"][0].get("prevout"), None);
        for params in [json!([parent, 0]), json!([post, 2, node.tip()])] {
            assert_eq!(call(&node, "getrawtransaction", params).unwrap_err().0, -5);
        }
    }
}

#[test]
fn a_pruned_node_keeps_headers_and_undo_data() {
    let (chain, _, post) = post_with_parent();
    let config = NodeConfig {
        txindex: TxIndex::Off,
        prune_height: Some(3),
        ..NodeConfig::default()
    };
    let node = SimNode::start(config, chain.blocks());
    let info = call(&node, "getblockchaininfo", json!([])).unwrap();
    assert_eq!(
        (&info["pruned"], &info["pruneheight"]),
        (&json!(true), &json!(3))
    );
    let pruned = chain.blocks()[2].hash();
    assert_eq!(
        call(&node, "getblock", json!([pruned, 0])).unwrap_err().0,
        -1
    );
    assert_eq!(
        call(&node, "getblockheader", json!([pruned])).unwrap()["height"],
        2
    );
    assert_eq!(
        call(&node, "getblockheader", json!([2])).unwrap()["hash"],
        json!(pruned)
    );
    let tx = call(&node, "getrawtransaction", json!([post, 2, node.tip()])).unwrap();
    assert_eq!(
        tx["vin"][0]["scriptPubKey"]["address"],
        Account::new(0).address("bchreg")
    );
}

#[test]
fn a_chain_can_start_at_any_height() {
    let (chain, ..) = post_with_parent();
    let config = NodeConfig {
        first_height: 600_000,
        ..NodeConfig::default()
    };
    let node = SimNode::start(config, &chain.blocks()[3..]);
    assert_eq!(
        call(&node, "getblockhash", json!([600_000])),
        Ok(json!(chain.tip().hash()))
    );
    assert_eq!(
        call(&node, "getblockhash", json!([599_999])).unwrap_err().0,
        -8
    );
    let block = call(&node, "getblock", json!([node.tip(), 3])).unwrap();
    assert_eq!(block["previousblockhash"], json!(chain.blocks()[2].hash()));
    assert_eq!(block["tx"][1]["vin"][0].get("prevout"), None);
}

#[test]
fn each_mainnet_block_is_served_alone() {
    for mainnet in MainnetBlock::all().unwrap_or_default() {
        let (node, hash) = (mainnet.serve_alone(), mainnet.block.hash());
        assert_eq!(
            call(&node, "getblock", json!([hash, 0])).unwrap(),
            const_hex::encode(mainnet.block.bytes())
        );
        let block = call(&node, "getblock", json!([hash, 3])).unwrap();
        assert_eq!(block["height"], mainnet.height);
    }
}

#[test]
fn the_mempool_refuses_orphans_rivals_and_mined_transactions() {
    let alice = Account::new(0);
    let mut chain = ChainBuilder::new(1);
    let node = SimNode::start(NodeConfig::default(), chain.blocks());
    let [parent, child] = [b"a", b"b"].map(|text| {
        let txid = chain.memo(&alice, 0x02, &[text]);
        chain.transaction(txid)
    });
    let missing = child.spends().next().unwrap();
    assert_eq!(
        node.try_add_to_mempool(&child),
        Err(Refusal::MissingInput(missing))
    );
    node.add_to_mempool(&parent);
    node.add_to_mempool(&child);
    let entries = call(&node, "getrawmempool", json!([true])).unwrap();
    assert_eq!(
        entries[child.txid().to_string()]["depends"],
        json!([parent.txid()])
    );
    assert_eq!(
        entries[parent.txid().to_string()]["spentby"],
        json!([child.txid()])
    );

    let rival = chain.double_spend(&alice, parent.txid()).send();
    let rival = chain.transaction(rival);
    assert_eq!(
        node.try_add_to_mempool(&rival),
        Err(Refusal::Conflict(parent.txid()))
    );
    node.remove_from_mempool(parent.txid());
    assert_eq!(node.mempool(), []);
    node.connect(&chain.mine());
    assert_eq!(node.try_add_to_mempool(&rival), Err(Refusal::AlreadyMined));
}

#[test]
fn a_reorg_keeps_parents_first_and_drops_what_spent_a_lost_coinbase() {
    let (mut chain, parent, post) = post_with_parent();
    let node = SimNode::start(NodeConfig::default(), chain.blocks());
    let child = chain.memo(&Account::new(0), 0x02, &[b"third"]);
    let reward = chain.coin(chain.tip().txs()[0].txid(), 0);
    chain.tx(&Account::new(1)).spend_with(reward, &[]).send();
    chain
        .pending()
        .iter()
        .for_each(|tx| node.add_to_mempool(tx));
    node.reorg(2, &[]);
    assert_eq!(node.mempool(), [parent, post, child]);
}
