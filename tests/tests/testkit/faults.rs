//! The node fails when told to, and only then.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use crate::client::{self, agent, call, json_of, post, request, send};
use memo_testkit::bitcoin::{self, consensus::encode::deserialize_hex};
use memo_testkit::{ChainBuilder, Fault, NodeConfig, SimNode};
use serde_json::json;

fn node() -> SimNode {
    SimNode::start(NodeConfig::default(), ChainBuilder::new(1).blocks())
}

fn block_count(node: &SimNode) -> Result<client::Reply, ureq::Error> {
    send(&agent(), post(node, &request("getblockcount", json!([]))))
}

fn wait_for_calls(node: &SimNode, count: u64) {
    while node.calls("getblockcount") < count {
        thread::yield_now();
    }
}

#[test]
fn a_fault_lasts_for_its_count_or_until_cleared() {
    let node = node();
    let code = || {
        call(&node, "getblockcount", json!([]))
            .err()
            .map(|(code, _)| code)
    };
    node.inject(Fault::WarmingUp.times(2));
    node.inject(Fault::Expired);
    assert_eq!(
        [code(), code(), code(), code()],
        [-28, -28, -100, -100].map(Some)
    );
    node.clear_fault(&Fault::Expired);
    assert_eq!(code(), None);
}

#[test]
fn a_fault_for_one_call_spares_the_rest_of_a_batch() {
    let node = node();
    node.inject(
        Fault::RpcError {
            code: -1,
            message: "\"disk\"".into(),
        }
        .only("getblock 3"),
    );
    let batch = json!([
        request("getblock", json!([node.tip(), 0])),
        request("getblock", json!([node.tip(), 3])),
        request("getblockcount", json!([])),
    ]);
    let replies = json_of(&send(&agent(), post(&node, &batch)).unwrap());
    let errors: Vec<_> = (0..3).map(|index| &replies[index]["error"]).collect();
    assert_eq!(
        json!(errors),
        json!([null, {"code": -1, "message": "\"disk\""}, null])
    );
    let counts = ["getblock", "getblock 3", "getblockcount"].map(|label| node.calls(label));
    assert_eq!((counts, node.requests()), ([2, 1, 1], 1));
}

#[test]
fn a_cut_reply_is_an_error_of_transport() {
    let node = node();
    node.inject(Fault::CutReply.times(1));
    assert!(matches!(block_count(&node), Err(ureq::Error::Io(_))));
    assert_eq!(block_count(&node).unwrap().status(), 200);
}

#[test]
fn a_corrupt_block_has_the_right_hash_and_the_wrong_merkle_root() {
    let node = node();
    node.inject(Fault::CorruptBlock.times(1));
    call(&node, "getblockcount", json!([])).unwrap();
    for is_whole in [false, true] {
        let hex = call(&node, "getblock", json!([node.tip(), 0])).unwrap();
        let block: bitcoin::Block = deserialize_hex(hex.as_str().unwrap()).unwrap();
        assert_eq!(
            (block.block_hash(), block.check_merkle_root()),
            (node.tip(), is_whole)
        );
    }
}

#[test]
fn hanging_calls_fill_the_queue_and_are_answered_once_cleared() {
    let node = node();
    node.configure(|config| config.work_queue = 2);
    node.inject(Fault::Hang);
    thread::scope(|scope| {
        let hanging = [(); 2].map(|()| scope.spawn(|| block_count(&node)));
        wait_for_calls(&node, 2);
        let refused = block_count(&node);
        node.clear_faults();
        assert_eq!(refused.unwrap().body(), b"Work queue depth exceeded");
        for call in hanging {
            assert_eq!(call.join().unwrap().unwrap().status(), 200);
        }
    });
}

#[test]
fn stopping_breaks_calls_in_progress_and_resuming_reopens_the_port() {
    let node = node();
    node.inject(Fault::Hang.times(1));
    thread::scope(|scope| {
        let hanging = scope.spawn(|| block_count(&node));
        wait_for_calls(&node, 1);
        node.stop();
        assert!(hanging.join().unwrap().is_err());
    });
    assert!(block_count(&node).is_err());
    node.resume();
    assert_eq!(call(&node, "getblockcount", json!([])), Ok(json!(1)));
}

#[test]
fn one_connection_serves_sized_and_chunked_requests() {
    let node = node();
    let NodeConfig { user, password, .. } = node.config();
    let head = format!(
        "POST / HTTP/1.1\r\nAuthorization: {}",
        client::authorization(&user, &password)
    );
    let body = request("getblockcount", json!([])).to_string();
    let length = body.len();
    let mut stream = TcpStream::connect(("127.0.0.1", node.port())).unwrap();
    write!(
        stream,
        "{head}\r\nTransfer-Encoding: chunked\r\n\r\n{length:x}\r\n{body}\r\n0\r\n\r\n\
         {head}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
    )
    .unwrap();
    let mut replies = String::new();
    stream.read_to_string(&mut replies).unwrap();
    assert_eq!(
        replies
            .matches(r#"{"result":1,"error":null,"id":1}"#)
            .count(),
        2
    );
}
