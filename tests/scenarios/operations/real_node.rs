//! The story on a real Bitcoin Cash Node, beside the simulated one. `BITCOIND` names the binary.

use std::collections::BTreeSet;
use std::fs;

use memo_testkit::bitcoin::consensus::encode::serialize_hex;
use memo_testkit::story::{Op, Step};
use memo_testkit::{EventStream, Host, NodeConfig, RealNode, SimNode, Story, Txid};
use serde_json::{Value, json};

use crate::story::{assert_state, final_chain};
use crate::support::digest;

/// The host starts after this step, so it catches up on actions of every common kind.
const LAST_STEP_UNSEEN: usize = 152;
/// The node restarts after this one, with transactions in its mempool.
const RESTART_STEP: usize = 218;

/// Steps up to one that has an `after`, which are a single move.
pub fn play(node: &RealNode, story: &Story, steps: &[Step]) {
    match steps.last().unwrap().op {
        Op::Mempool { txid } => {
            _ = node.call("sendrawtransaction", json!([story.txs[&txid].tx.hex()]))
        }
        Op::Disconnect { hash, .. } => _ = node.call("invalidateblock", json!([hash])),
        Op::Connect { hash, .. } | Op::SideBlock { hash, .. } => node.submit(story.block(hash)),
    }
}

fn assert_nodes_agree(real: &RealNode, simulated: &SimNode, step: usize) {
    let tip = real.call("getbestblockhash", json!([]));
    assert_eq!(tip, simulated.tip().to_string(), "step {step}");
    let mempool = real.call("getrawmempool", json!([]));
    let mempool: BTreeSet<Txid> = serde_json::from_value(mempool).unwrap();
    assert_eq!(
        mempool,
        simulated.mempool().into_iter().collect(),
        "step {step}"
    );
}

fn wait_for_zmq(host: &mut Host) {
    host.wait_for("ZMQ", |host| {
        (host.status()["zmq"]["state"] == "connected").then_some(())
    });
}

fn restart(node: &mut RealNode, host: &mut Host) {
    let cookie = fs::read(node.cookie_file()).unwrap();
    node.stop();
    host.wait_for("ZMQ to drop", |host| {
        (host.status()["zmq"]["state"] == "disconnected").then_some(())
    });
    node.resume();
    assert_ne!(fs::read(node.cookie_file()).unwrap(), cookie);
    host.wait_for("the node's mempool", |_| {
        (node.call("getmempoolinfo", json!([]))["loaded"] == true).then_some(())
    });
    wait_for_zmq(host);
}

fn follow_the_story(txindex: bool) {
    if RealNode::is_missing() {
        return;
    }
    let mut real = RealNode::start(&[&format!("-txindex={}", u8::from(txindex))]);
    let story = Story::load();
    let simulated = story.genesis_node(NodeConfig::default());
    let mut player = story.player(&simulated);
    // Without polls, only ZMQ can bring news.
    let mut host = real.host().with("POLL_INTERVAL_MS", 3_600_000);
    let mut stream = None::<EventStream>;

    for steps in story.steps.split_inclusive(|step| step.after.is_some()) {
        let step = player.next().unwrap();
        play(&real, &story, steps);
        assert_nodes_agree(&real, &simulated, step.n);
        match step.n {
            ..LAST_STEP_UNSEEN => continue,
            LAST_STEP_UNSEEN => {
                host.start();
                wait_for_zmq(&mut host);
            }
            RESTART_STEP => restart(&mut real, &mut host),
            _ => {}
        }
        host.wait_for_mempool(&simulated);
        let stream = stream.get_or_insert_with(|| EventStream::open(&host, ""));
        if let Op::Mempool { txid } = step.op
            && host.get(&format!("/v1/posts/{txid}")).status == 200
        {
            let event = stream.until_action("pending", txid).pop().unwrap();
            assert_eq!(event.data["verified"], true, "step {}", step.n);
        }
    }

    assert_eq!(host.wait_for_health("ok").status, 200);
    assert_eq!(host.log().contains("txindex=1"), !txindex);
    assert!(!host.log().contains("lacks ZMQ"));
    let mut twin = Host::synced(&simulated);
    twin.wait_for_mempool(&simulated);
    assert_eq!(digest(&host), digest(&twin));
    let ids = |host: &Host| crate::support::txids(&host.json("/v1/posts?limit=100")["items"]);
    assert_eq!(
        BTreeSet::from_iter(ids(&host)),
        BTreeSet::from_iter(ids(&twin))
    );

    // Without its mempool, the node has just the state that the story expects as confirmed.
    real.stop();
    fs::remove_file(real.cookie_file().with_file_name("mempool.dat")).unwrap();
    real.resume();
    let mut fresh = real.host();
    fresh.start();
    fresh.wait_for_tip(&simulated);
    assert_eq!(
        real.call("getrawmempool", json!([])),
        Value::Array(Vec::new())
    );
    assert_state(&fresh, &story, &story.expected.confirmed);
    assert_eq!(digest(&fresh), digest(&twin));
}

#[test]
fn with_txindex() {
    follow_the_story(true);
}

#[test]
fn without_txindex() {
    follow_the_story(false);
}

#[test]
fn a_reindex_and_a_restore_drop_nothing_and_a_disconnect_retracts() {
    if RealNode::is_missing() {
        return;
    }
    let story = Story::load();
    let simulated = final_chain(&story, NodeConfig::default());
    let blocks: Vec<_> = (1..).map_while(|at| simulated.block_at(at)).collect();
    let (mut real, tip) = (RealNode::start(&["-txindex"]), simulated.height());
    blocks.iter().for_each(|block| real.submit(block));
    let mut host = real.host().with("POLL_INTERVAL_MS", 5);
    host.sync(&simulated);
    let before = digest(&host);

    for flags in [&["-reindex"][..], &["-reindex-chainstate"]] {
        real.stop();
        host.wait_for_health("nodeUnreachable");
        real.resume_with(flags);
        host.wait_for("the node's tip", |host| {
            let status = host.status();
            assert_eq!(status["height"], tip, "{flags:?}");
            (status["status"] == "ok" && status["nodeHeight"] == tip).then_some(())
        });
    }

    // A node from an older copy of its folder gets headers first, and then blocks.
    real.stop();
    let folder = real.cookie_file().with_file_name("");
    fs::remove_dir_all(folder).unwrap();
    // Left to itself, it at once takes back a parked branch that has no rival.
    real.resume_with(&["-automaticunparking=0"]);
    let (old, new) = blocks.split_at(blocks.len() - 20);
    old.iter().for_each(|block| real.submit(block));
    host.wait_for_log("waiting for the node");
    for block in new {
        real.call("submitheader", json!([serialize_hex(block.header())]));
    }
    for block in new {
        assert_eq!(host.wait_for_health("catchingUp").json()["height"], tip);
        real.submit(block);
    }
    host.wait_for_health("ok");
    assert_eq!(digest(&host), before);
    assert!(!host.log().contains("reorg"));

    let block = json!([new[17].hash()]);
    for (undo, redo) in [
        ("invalidateblock", "reconsiderblock"),
        ("parkblock", "unparkblock"),
    ] {
        for (call, height) in [(undo, tip - 3), (redo, tip)] {
            real.call(call, block.clone());
            host.wait_for(call, |host| {
                (host.status()["height"] == height).then_some(())
            });
        }
    }
    assert_eq!(digest(&host), before);
}
