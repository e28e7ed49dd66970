//! `Last-Event-ID`: nothing confirmed is lost or repeated, or else the client is told to start over.

use memo_testkit::{Event, EventStream, Host};

use super::stage::{Stage, actions, people};
use crate::support::{POST, alice};

fn names_and_txids(events: &[Event]) -> Vec<(String, String)> {
    let subject = |event: &Event| format!("{}{}", event.data["txid"], event.data["hash"]);
    (events.iter())
        .map(|event| (event.name.clone(), subject(event)))
        .collect()
}

#[test]
fn a_stream_resumes_after_any_event_on_any_replica_and_across_a_restart() {
    let [alice, bob] = people();
    let mut stage = Stage::new();
    let mut stream = stage.listen("");
    let mut told = Vec::new();
    for _ in 0..2 {
        stage.chain.memo(&alice, POST, &[b"first"]);
        stage.chain.memo(&bob, POST, &[b"second"]);
        let two_actions = stage.chain.tx(&alice).memo(POST, &[b"third"]);
        two_actions.memo(0x01, &[b"Alice"]).send();
        told.extend(stream.until_block(stage.mine()));
    }
    assert_eq!(told.len(), 10);
    let tip = stage.node.tip();

    stage.host.kill();
    stage.host.sync(&stage.node);
    for host in [&stage.host, &Host::synced(&stage.node)] {
        for (index, event) in told.iter().enumerate().take(told.len() - 1) {
            let rest = EventStream::resume(host, "", event.id.as_deref()).until_block(tip);
            assert_eq!(names_and_txids(&rest), names_and_txids(&told[index + 1..]));
        }
    }
}

#[test]
fn a_client_that_has_had_no_event_can_resume_too() {
    let mut stage = Stage::new();
    let mut stream = stage.listen("");
    stream.paragraph();
    let id = stream.last_id.expect("the stream opens with an id");

    let mined = stage.post(&alice(), "mined while it was away");
    stage.mine();
    let pending = stage.post(&alice(), "pending");
    stage.settle();
    let by_header = EventStream::resume(&stage.host, "lastEventId=1-ignored", Some(&id));
    let by_parameter = stage.listen(&format!("lastEventId={id}"));
    for mut stream in [by_header, by_parameter] {
        assert_eq!(
            actions(&stream.until_action("pending", pending)),
            [("confirmed", mined), ("pending", pending)]
        );
    }
}

#[test]
fn an_orphaned_branch_is_retracted_as_far_as_the_client_had_it() {
    let [alice, bob] = people();
    let mut stage = Stage::new();
    let mut rival = stage.chain.fork();
    let mut stream = stage.listen("");
    let returned = stage.chain.memo(&bob, POST, &[b"returns to the mempool"]);
    stage.mine();
    let [had, never_had] = [(); 2].map(|()| stage.chain.memo(&alice, POST, &[b"displaced"]));
    stage.mine();
    let id = stream.until_action("confirmed", had).pop().unwrap().id;

    stage.host.stop();
    let won = rival.memo(&alice, POST, &[b"won"]);
    rival.mine();
    rival.mine_empty(2);
    stage.switch_to(rival);
    stage.host.start();
    stage.settle();

    let mut resumed = EventStream::resume(&stage.host, "", id.as_deref());
    let events = resumed.until_action("pending", returned);
    let expected = [
        ("retracted", had),
        ("retracted", returned),
        ("confirmed", won),
        ("pending", returned),
    ];
    assert_eq!(actions(&events), expected);
    assert_eq!(events[0].data["text"], "displaced");
    assert_eq!(stage.status_of(never_had), None);

    // Cut off again, between the two retractions.
    let mut resumed = EventStream::resume(&stage.host, "", events[0].id.as_deref());
    let rest = resumed.until_action("pending", returned);
    assert_eq!(actions(&rest), expected[1..]);

    // A replica that never saw the branch cannot tell what was on it.
    let replica = Host::synced(&stage.node);
    let first = EventStream::resume(&replica, "", id.as_deref()).next();
    assert_eq!(first.unwrap().name, "reset");
}

#[test]
fn a_gap_of_over_a_thousand_blocks_or_an_unknown_block_gets_a_reset() {
    let mut stage = Stage::new();
    let too_old = stage.tip_id();
    stage.mine_empty(1);
    let oldest = stage.tip_id();
    let mined = stage.chain.memo(&alice(), POST, &[b"long ago"]);
    stage.mine();
    stage.mine_empty(999);
    let pending = stage.post(&alice(), "pending");
    stage.settle();
    let resume =
        |id: &str| EventStream::resume(&stage.host, "", Some(id)).until_action("pending", pending);

    assert_eq!(
        actions(&resume(&oldest)),
        [("confirmed", mined), ("final", mined), ("pending", pending)]
    );
    let unknown = format!("5-{}", "ab".repeat(32));
    for (id, reason) in [(too_old, "over 1000 blocks"), (unknown, "never saw")] {
        let events = resume(&id);
        assert_eq!((events.len(), events[0].name.as_str()), (2, "reset"));
        assert!(events[0].data["reason"].as_str().unwrap().contains(reason));
        assert_eq!(events[0].id, Some(stage.tip_id()));
    }
}
