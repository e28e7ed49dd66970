//! Subscribers that join share the frames of what is pending.

use memo_testkit::{Account, ChainBuilder, EventStream, Host, Txid};

use crate::support::{POST, serve};

#[test]
fn each_gets_its_own_part_of_a_long_mempool_through_arrivals_hiding_and_a_block() {
    let mut chain = ChainBuilder::new(1);
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    let mut pending: Vec<(Txid, u32)> = Vec::new();
    for round in 0..4 {
        // They fill several pieces.
        for number in 0..200 {
            let txid = chain.memo(&Account::new(number % 3), POST, &[b"post"]);
            chain.hold(txid);
            node.add_to_mempool(&chain.transaction(txid));
            pending.push((txid, number % 3));
        }
        host.wait_for_mempool(&node);
        match round {
            3 => {
                _ = host
                    .run(&["hide", "add", &pending.remove(5).0.to_string()])
                    .text()
            }
            2 => {
                let mut stream = EventStream::open(&host, "action=send");
                node.connect(&chain.mine_empty(1)[0]);
                stream.until_block(node.tip());
            }
            _ => {}
        }

        for author in [None, Some(1), None, Some(2)] {
            let filter = author.map(|it| format!("account={}", Account::new(it).address("bchreg")));
            let wanted = pending
                .iter()
                .filter(|it| author.is_none_or(|author| it.1 == author));
            let mut expected = Vec::from_iter(wanted.map(|it| it.0));
            let stream = EventStream::open(&host, &filter.unwrap_or_default());
            let events = Vec::from_iter(
                stream
                    .filter(|it| it.name == "pending")
                    .take(expected.len()),
            );
            let mut heard = Vec::from_iter(events.iter().filter_map(|it| it.txid()));
            heard.sort();
            expected.sort();
            assert!(heard == expected, "round {round}, author {author:?}");
            let tip = node.tip().to_string();
            assert!(
                events
                    .iter()
                    .all(|it| it.id.as_ref().unwrap().ends_with(&tip))
            );
        }
    }
}
