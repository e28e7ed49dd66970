//! What is read from the node, and in which order it is applied.

use memo_testkit::{Account, Activity, ChainBuilder, Fault, Host, NodeConfig, SimNode, script};
use serde_json::json;

use crate::support::{
    POST, SET_NAME, alice, assert_mentions, busy_chain, digest, mine_post, post_text, record,
    serve, text, txids,
};

#[test]
fn every_block_is_fetched_once_and_no_ordinary_transaction_costs_a_call() {
    let (chain, memos) = busy_chain();
    let node = serve(&chain);
    let host = Host::synced(&node);

    assert_eq!(node.calls("getblock"), chain.blocks().len() as u64);
    assert!(node.calls("getrawtransaction") < memos.len() as u64);
    let transactions: usize = chain.blocks().iter().map(|block| block.txs().len()).sum();
    assert_eq!(host.status()["transactionsScanned"], transactions);
}

#[test]
fn large_blocks_come_by_rest_where_it_is_on_and_by_rpc_where_that_fails() {
    let mut chain = ChainBuilder::new(1);
    chain.random_activity(Activity {
        transactions: 40_000,
        per_block: 200,
        ..Activity::default()
    });
    let expected = digest(&Host::synced(&serve(&chain)));

    let node = serve(&chain);
    node.configure(|config| config.rest = true);
    assert_eq!(digest(&Host::synced(&node)), expected);
    let blocks = chain.blocks().len() as u64;
    assert_eq!(node.calls("rest") + node.calls("getblock"), blocks);
    assert!(node.calls("rest") > blocks / 2);

    for fault in [Fault::CutReply, Fault::FullQueue, Fault::CorruptBlock] {
        node.clear_faults();
        node.reset_counts();
        node.inject(fault.only("rest"));
        let host = Host::synced(&node);
        assert_eq!(digest(&host), expected);
        assert!(!host.log().contains("WARN"));
        // At most once for each batch that was under way.
        assert!((1..=3).contains(&node.calls("rest")));
    }
}

#[test]
fn only_blocks_ten_deep_are_final() {
    let mut chain = ChainBuilder::new(1);
    chain.mine_empty(8);
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    assert_eq!(host.status()["finalHeight"], json!(null));

    node.reorg(0, &chain.mine_empty(6));
    host.wait_for_tip(&node);
    let status = host.status();
    assert_eq!(
        (&status["height"], &status["finalHeight"]),
        (&json!(15), &json!(5))
    );
}

#[test]
fn the_last_of_a_chain_of_renames_wins_whatever_its_position() {
    let mut chain = ChainBuilder::new(1);
    let mut last = None;
    for round in 0..20 {
        last = Some(chain.memo(&alice(), SET_NAME, &[format!("name {round}").as_bytes()]));
        // The order has to hold through transactions that are not kept, too.
        chain.tx(&alice()).pay(&Account::new(1), 1000).send();
    }
    let block = chain.mine();
    assert_ne!(block.txs().last().map(|tx| tx.txid()), last);

    let node = serve(&chain);
    let host = Host::synced(&node);
    assert_eq!(
        record(&host, "name", alice().address("bchreg")).unwrap()["name"],
        "name 19"
    );
}

#[test]
fn a_malformed_output_is_recorded_and_spoils_nothing_else() {
    let mut chain = ChainBuilder::new(1);
    let cut_short = [&script::memo(POST, &[])[..], &[40], b"cut short"].concat();
    let broken = chain.tx(&alice()).output(0, &cut_short).send();
    let mixed = (chain.tx(&alice()).memo(0x04, &[&[7; 31]]))
        .memo(POST, &[b"beside it"])
        .send();
    let later = mine_post(&mut chain, "after it");

    let node = serve(&chain);
    let host = Host::synced(&node);
    assert_eq!(post_text(&host, broken), None);
    let rejection = record(&host, "processerror", broken).unwrap();
    assert_mentions(text(&rejection["error"]), &["push"]);
    assert_eq!(post_text(&host, mixed).unwrap(), "beside it");
    assert_eq!(post_text(&host, later).unwrap(), "after it");
}

#[test]
fn nothing_below_the_start_height_is_read() {
    let mut chain = ChainBuilder::new(1);
    mine_post(&mut chain, "too early");
    let first = mine_post(&mut chain, "in time");
    let node = serve(&chain);
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", 3);
    host.sync(&node);

    assert_eq!(node.calls("getblock"), 1);
    assert_eq!(txids(&host.json("/posts/recent")["posts"]), [first]);
    assert_eq!(
        host.json("/level/status/status"),
        json!({"startBlockHeight": 2, "syncedBlockHeight": 3, "chainBlockHeight": 3})
    );
}

#[test]
fn mainnet_starts_at_525000_by_default() {
    let mut chain = ChainBuilder::new(1);
    let early = mine_post(&mut chain, "in block 524999");
    let first = mine_post(&mut chain, "in block 525000");
    let config = NodeConfig {
        chain: "main".into(),
        first_height: 524_997,
        ..NodeConfig::default()
    };
    let node = SimNode::start(config, chain.blocks());
    let host = Host::synced(&node);

    assert_eq!(host.status()["startHeight"], 525_000);
    assert_eq!(record(&host, "post", early), None);
    assert_eq!(
        record(&host, "post", first).unwrap()["addr"],
        alice().address("bitcoincash")
    );
}

#[test]
fn a_start_height_above_the_tip_is_waited_for() {
    let mut chain = ChainBuilder::new(1);
    let node = serve(&chain);
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", 2);
    host.start();
    host.wait_for_log("waiting for the node, at height 1, to reach 2");
    assert_eq!(host.get("/health").status, 503);

    let post = mine_post(&mut chain, "at last");
    node.connect(chain.tip());
    host.wait_for_tip(&node);
    assert_eq!(post_text(&host, post).unwrap(), "at last");
}

#[test]
fn large_blocks_after_small_ones_are_asked_for_in_parts() {
    let mut chain = ChainBuilder::new(1);
    chain.mine_empty(200);
    let posts: Vec<_> = (0..24)
        .map(|_| {
            chain
                .tx(&Account::new(1))
                .output(0, &[0x6a; 900_000])
                .send();
            mine_post(&mut chain, "among large ones")
        })
        .collect();
    let node = serve(&chain);
    let host = Host::synced(&node);

    assert!(node.calls("getblock") > chain.blocks().len() as u64);
    assert!(
        txids(&host.json("/posts/recent")["posts"])
            .iter()
            .eq(posts.iter().rev())
    );
}
