//! The story loads whole and plays as it was recorded.

use memo_testkit::story::Fate;
use memo_testkit::{NodeConfig, Story, Token};

#[test]
fn tip_and_mempool_match_after_every_observed_step() {
    let story = Story::load();
    let node = story.genesis_node(NodeConfig::default());
    let mut observed = 0;
    for step in story.player(&node) {
        let after = step.after.as_ref().unwrap();
        let (mut mempool, mut recorded) = (node.mempool(), after.mempool.clone());
        mempool.sort();
        recorded.sort();
        let expected = (after.tip, after.height, recorded);
        assert_eq!(
            (node.tip(), node.height(), mempool),
            expected,
            "step {}",
            step.n
        );
        observed += 1;
    }
    assert_eq!(observed, 240);
    assert_eq!(
        (node.tip(), node.height()),
        (story.expected.tip, story.expected.height)
    );
}

#[test]
fn the_player_can_stop_at_every_checkpoint() {
    let story = Story::load();
    let node = story.genesis_node(NodeConfig::default());
    let mut player = story.player(&node);
    assert_eq!(story.checkpoints.len(), 10);
    for checkpoint in &story.checkpoints {
        player.play_through(checkpoint.step);
        let after = story.steps[checkpoint.step].after.as_ref().unwrap();
        assert_eq!(
            (node.tip(), node.mempool().len()),
            (after.tip, after.mempool.len())
        );
    }
}

#[test]
fn every_transaction_meets_its_fate() {
    let story = Story::load();
    let node = story.final_node(NodeConfig::default());
    let blocks = node.blocks();
    for (txid, recorded) in &story.txs {
        let fate = if blocks
            .iter()
            .any(|block| block.txs().contains(&recorded.tx))
        {
            Fate::Confirmed
        } else if node.mempool().contains(txid) {
            Fate::Mempool
        } else {
            Fate::Gone
        };
        assert_eq!(fate, recorded.fate, "{}", recorded.label);
    }
    assert_eq!(
        story
            .txs
            .keys()
            .filter(|txid| story.is_open(**txid))
            .count(),
        7
    );
}

#[test]
fn the_recorded_token_prefix_is_written_back_as_read() {
    let story = Story::load();
    let mut spends = story.txs.values().flat_map(|tx| &tx.spends);
    let spend = spends.find(|spend| !spend.token_prefix.is_empty()).unwrap();
    let field = [&spend.token_prefix[..], &spend.script].concat();
    let (token, script) = Token::split(&field);
    assert_eq!(
        (token.unwrap().prefix(), script),
        (spend.token_prefix.clone(), &spend.script[..])
    );
}
