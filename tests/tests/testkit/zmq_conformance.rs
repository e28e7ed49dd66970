//! The simulated node publishes what the real one did, and loses it as the real one can.

use crate::client::{Message, Subscriber};
use memo_testkit::{Account, ChainBuilder, NodeConfig, SimNode, Story, Topic};
use serde::Deserialize;

/// Double-spend proofs are not simulated.
const TOPIC_LEFT_OUT: &str = "hashds";

/// Several transactions return to the mempool at these steps: `(step, how many)`. The real node
/// announces them last, in the order of a salted hash table, so their order is not compared.
const RETURNS: [(usize, usize); 2] = [(212, 2), (227, 8)];

#[derive(Deserialize)]
struct Row {
    step: usize,
    topic: String,
    seq: u32,
    body: String,
}

fn publishing(topics: &[Topic]) -> NodeConfig {
    NodeConfig {
        zmq_topics: topics.to_vec(),
        ..NodeConfig::default()
    }
}

fn sort_last_bodies(messages: &mut [Message], count: usize) {
    let tail = messages.len() - count..;
    let mut bodies: Vec<_> = messages[tail.clone()]
        .iter()
        .map(|m| m.body.clone())
        .collect();
    bodies.sort();
    for (message, body) in messages[tail].iter_mut().zip(bodies) {
        message.body = body;
    }
}

fn seqs(messages: &[Message]) -> Vec<u32> {
    messages.iter().map(|message| message.seq).collect()
}

#[test]
fn every_recorded_message_is_reproduced() {
    let lines = include_str!("../../data/story/zmq.jsonl").lines();
    let rows = lines.map(|line| serde_json::from_str::<Row>(line).unwrap());
    let (left_out, mut rows): (Vec<_>, Vec<_>) = rows.partition(|row| row.topic == TOPIC_LEFT_OUT);
    assert_eq!(left_out.len(), 1);

    let story = Story::load();
    let node = story.genesis_node(publishing(&[
        Topic::HashBlock,
        Topic::RawBlock,
        Topic::RawTx,
    ]));
    let subscriber = Subscriber::connect(&node);
    for step in story.player(&node) {
        let mut published = subscriber.drain(&node);
        let mut recorded: Vec<_> = rows
            .extract_if(.., |row| row.step == step.n)
            .map(
                |Row {
                     topic, body, seq, ..
                 }| Message { topic, body, seq },
            )
            .collect();
        if let Some((_, count)) = RETURNS.iter().find(|(n, _)| *n == step.n) {
            sort_last_bodies(&mut published, *count);
            sort_last_bodies(&mut recorded, *count);
        }
        assert_eq!(published, recorded, "step {}: {}", step.n, step.label);
    }
    assert!(rows.is_empty());
}

#[test]
fn only_chosen_topics_are_published() {
    let mut chain = ChainBuilder::new(1);
    let node = SimNode::start(publishing(&[Topic::HashTx]), chain.blocks());
    let subscriber = Subscriber::connect(&node);
    let block = chain.mine();
    node.connect(&block);
    let body = block.txs()[0].txid().to_string();
    assert_eq!(
        subscriber.drain(&node),
        [Message {
            topic: "hashtx".into(),
            body,
            seq: 0
        }]
    );
}

#[test]
fn a_restart_resets_seq_and_loses_what_came_between() {
    let mut chain = ChainBuilder::new(1);
    let node = SimNode::start(publishing(&[Topic::HashBlock]), chain.blocks());
    let subscriber = Subscriber::connect(&node);
    node.connect(&chain.mine());
    node.connect(&chain.mine());
    assert_eq!(seqs(&subscriber.drain(&node)), [0, 1]);

    node.stop();
    node.connect(&chain.mine());
    node.resume();
    subscriber.resubscribe(&node);
    node.connect(&chain.mine());
    let body = node.tip().to_string();
    assert_eq!(
        subscriber.drain(&node),
        [Message {
            topic: "hashblock".into(),
            body,
            seq: 0
        }]
    );
}

#[test]
fn dropped_messages_leave_the_same_gaps_for_the_same_seed() {
    let heard = |seed| {
        let mut chain = ChainBuilder::new(1);
        let node = SimNode::start(publishing(&[Topic::RawTx]), chain.blocks());
        let subscriber = Subscriber::connect(&node);
        node.drop_zmq_messages(0.5, seed);
        for _ in 0..200 {
            let txid = chain.memo(&Account::new(0), 0x02, &[b"again"]);
            node.add_to_mempool(&chain.transaction(txid));
        }
        seqs(&subscriber.drain(&node))
    };
    let seqs = heard(5);
    assert!(
        (70..130).contains(&seqs.len()),
        "{} of 200 arrived",
        seqs.len()
    );
    assert!(seqs[seqs.len() - 1] > 190);
    assert_eq!(seqs, heard(5));
    assert_ne!(seqs, heard(6));
}
