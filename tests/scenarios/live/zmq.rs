//! What ZMQ alone makes the host notice, and what it must not make it believe.

use memo_testkit::{NodeConfig, Topic};

use super::stage::{Stage, actions, people, with_zmq};
use crate::support::{POST, alice, assert_mentions};

fn publishing(topics: &[Topic]) -> NodeConfig {
    NodeConfig {
        zmq_topics: topics.into(),
        ..NodeConfig::default()
    }
}

#[test]
fn either_topic_alone_announces_blocks() {
    for topic in [Topic::RawBlock, Topic::HashBlock] {
        let mut stage = Stage::unpolled(publishing(&[topic]));
        for text in ["one", "two", "three"] {
            let post = stage.post(&alice(), text);
            stage.mine();
            assert_eq!(stage.status_of(post).unwrap(), "confirmed");
        }
        assert_eq!(stage.host.status()["zmq"]["messages"], 3);
    }
}

#[test]
fn a_disconnected_block_is_noticed_by_its_coinbase() {
    let mut stage = Stage::unpolled(with_zmq());
    let post = stage.post(&alice(), "hello");
    stage.mine();
    let mut stream = stage.listen("");

    stage.node.disconnect();
    let events = stream.until_action("pending", post);
    assert_eq!(
        actions(&events).last_chunk(),
        Some(&[("retracted", post), ("pending", post)])
    );
    assert_eq!(stage.host.status()["height"], 1);
}

#[test]
fn a_gap_in_the_sequence_brings_what_was_lost() {
    let [alice, bob] = people();
    let mut stage = Stage::unpolled(with_zmq());
    let evicted = stage.post(&bob, "evicted");
    stage.settle();

    stage.node.drop_zmq_messages(1.0, 0);
    stage.evict(evicted);
    let mined = stage.post(&alice, "mined unannounced");
    stage.node.connect(&stage.chain.mine());
    let lost = stage.post(&alice, "lost");
    stage.node.drop_zmq_messages(0.0, 0);
    stage.post(&bob, "heard");

    stage.settle();
    assert_eq!(stage.status_of(evicted), None);
    assert_eq!(stage.status_of(mined).unwrap(), "confirmed");
    assert_eq!(stage.status_of(lost).unwrap(), "pending");
    assert_eq!(stage.host.status()["zmq"]["gaps"], 1);
}

#[test]
fn a_restarted_node_is_reconciled_and_may_publish_other_topics() {
    let mut stage = Stage::unpolled(publishing(&[Topic::HashBlock]));
    stage.mine();

    stage.node.stop();
    stage.wait_for_status("/zmq/state", "disconnected");
    stage.node.connect(&stage.chain.mine());
    let post = stage.post(&alice(), "while it was down");
    (stage.node).configure(|config| config.zmq_topics = vec![Topic::RawBlock]);
    stage.node.resume();
    stage.settle();
    assert_eq!(stage.status_of(post).unwrap(), "pending");

    stage.wait_for_zmq();
    stage.mine();
    assert_eq!(stage.status_of(post).unwrap(), "confirmed");
}

#[test]
fn garbled_and_oversized_messages_are_logged_and_dropped() {
    let mut stage = Stage::unpolled(with_zmq());
    let huge = (stage.chain.tx(&alice()).memo(POST, &[&[b'x'; 1_000_000]])).send();
    let huge_tx = stage.chain.transaction(huge);
    stage.chain.discard(huge);
    let (huge_tx, sequence) = (huge_tx.bytes(), &[0; 4][..]);
    let messages: [(&[&[u8]], &str); 7] = [
        (&[b"rawtx"], "three frames"),
        (&[b"rawtx", b"", sequence, b""], "three frames"),
        (&[b"rawtx", b"", b"1"], "four bytes"),
        (&[b"rawtx", &huge_tx[..100], sequence], "does not parse"),
        (&[b"rawtx", huge_tx, sequence], "over 1 MB"),
        (&[b"hashblock", b"short", sequence], "not 32 bytes"),
        (&[b"rawtxs", b"", sequence], "topic is unknown"),
    ];
    for (count, (frames, reason)) in (1..).zip(messages) {
        stage.node.send_zmq_frames(frames);
        let line = stage.host.wait_for_log(&format!("({count} so far)"));
        assert_mentions(&line, &["dropped a ZMQ message", reason]);
    }

    let mut stream = stage.listen("");
    let post = stage.post(&alice(), "still listening");
    assert_eq!(stream.until_action("pending", post).len(), 1);
    assert_eq!(stage.host.status()["zmq"]["garbled"], messages.len());
}

#[test]
fn an_announced_transaction_that_is_not_in_the_mempool_is_never_shown() {
    let [alice, bob] = people();
    let mut stage = Stage::unpolled(with_zmq());
    stage.post_until_unlisted(&alice);
    let mut stream = stage.listen("");
    let earlier = stage.node.mempool();
    stream.until_action("pending", earlier[earlier.len() - 1]);
    stage.node.reset_counts();

    let phantom = stage.chain.memo(&bob, POST, &[b"phantom"]);
    let raw = stage.chain.transaction(phantom);
    stage.chain.discard(phantom);
    // In sequence, so that it is taken for an arrival and not for a gap.
    let sequence = (earlier.len() as u32).to_le_bytes();
    (stage.node).send_zmq_frames(&[b"rawtx", raw.bytes(), &sequence]);
    let node = &stage.node;
    stage.host.wait_for("the host to ask the node", |_| {
        (node.calls("getmempoolentry") > 0).then_some(())
    });
    let second = stage.post(&alice, "second");

    let events = stream.until_block(stage.fence());
    assert_eq!(actions(&events), [("pending", second)]);
    assert_eq!(stage.status_of(phantom), None);
}
