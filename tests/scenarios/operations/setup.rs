//! PSF's settings, the node's cookie, and what the host advises about the node.

use std::fs;

use memo_testkit::{Host, NodeConfig, SimNode, Topic, TxIndex, free_port};

use crate::support::{assert_mentions, mine_post, one_post, post_text, serve};

const OBSOLETE: &str = "\
PSF_MEMO_DB_URL=http://localhost:5021
TX_REST_API_IP=localhost
TX_REST_API_PORT=5455
TX_INDEXER_HANDOFF_RETRY_MS=10000
TX_INDEXER_HANDOFF_TIMEOUT_MS=10000
FILTER_CONCURRENCY=20
MEMO_TX_CONCURRENCY=20
SEEN_TX_MAX=100000
TX_CACHE_MAX=100000
ZMQ_TX_QUEUE_MAX=50000
ZMQ_BLOCK_QUEUE_MAX=1000
SVC_ENV=prod
RESTURL=http://localhost/v5/
";

fn node_with(zmq_topics: &[Topic], txindex: TxIndex) -> SimNode {
    let config = NodeConfig {
        zmq_topics: zmq_topics.into(),
        txindex,
        ..NodeConfig::default()
    };
    SimNode::start(config, one_post().0.blocks())
}

fn warnings(host: &Host) -> Vec<String> {
    let log = host.log();
    let lines = log.lines().filter(|line| line.contains("WARN"));
    lines.map(String::from).collect()
}

#[test]
fn a_whole_psf_dotenv_works_and_what_is_obsolete_is_named_once() {
    let node = node_with(&[Topic::RawTx, Topic::RawBlock], TxIndex::On);
    let dotenv = format!(
        "\u{feff}# The node\nexport RPC_IP=127.0.0.1\nRPC_PORT={}\nZMQ_PORT='{}'\nRPC_USER=memo\n\
         RPC_PASS=\"{}\"\n\nSTART_BLOCK_HEIGHT=1 # not 525000\nDB_BACKUP_EPOCH=1000\n\
         EXIT_ON_MISSING_BACKUP=false\nDEBUG_LEVEL=0\nPORT=0\nNOTIFICATION_BLOCK_WINDOW=25000\n\
         BACKUP_QTY=3\n{OBSOLETE}",
        node.port(),
        node.zmq_port().unwrap(),
        node.config().password,
    );
    let mut host = Host::offline();
    host.unset("ZMQ_PORT");
    host.share_compiled_plugins();
    fs::write(host.folder().join(".env"), dotenv.replace('\n', "\r\n")).unwrap();
    host.sync(&node);
    node.wait_for_subscriber(Topic::RawTx);

    assert_eq!(host.status()["startHeight"], 1);
    assert_eq!(warnings(&host), [""; 0]);
    for line in OBSOLETE.lines() {
        let (name, _) = line.split_once('=').unwrap();
        assert_eq!(host.log().matches(name).count(), 1, "{name}");
    }
    assert_eq!(host.run(&["status"]).stderr, "");
}

#[test]
fn the_cookie_is_read_again_after_the_node_restarts() {
    let (mut chain, _) = one_post();
    let node = serve(&chain);
    let mut host = Host::new(&node).with("RPC_COOKIE_FILE", "node.cookie");
    let cookie = host.folder().join("node.cookie");
    let issue = |secret: &str| {
        node.configure(|it| (it.user, it.password) = ("__cookie__".into(), secret.into()));
        fs::write(&cookie, format!("__cookie__:{secret}")).unwrap();
    };
    issue("first");
    host.sync(&node);

    node.stop();
    fs::remove_file(&cookie).unwrap();
    host.wait_for("the missing cookie", |host| {
        (host.get("/health").body.contains("RPC_COOKIE_FILE")).then_some(())
    });
    let post = mine_post(&mut chain, "after the restart");
    node.connect(chain.tip());
    issue("second");
    node.resume();
    host.wait_for_tip(&node);
    assert_eq!(post_text(&host, post).unwrap(), "after the restart");

    node.configure(|config| config.password = "another node's".into());
    let outcome = host.wait_for_exit();
    assert_mentions(outcome.error(), &["refused the cookie", "RPC_COOKIE_FILE"]);
    assert!(!outcome.stderr.contains("second"));
}

#[test]
fn what_the_node_lacks_is_said_once_with_the_lines_to_add() {
    let advice = |node: &SimNode, port: u16| {
        let mut host = Host::new(node).with("ZMQ_PORT", port);
        host.sync(node);
        host.wait_for_mempool(node);
        let mut lines = warnings(&host);
        lines.retain(|line| line.contains("bitcoin.conf"));
        lines
    };
    let line = |topic, port| format!("zmqpub{topic}=tcp://127.0.0.1:{port}");

    let (bare, unused) = (node_with(&[], TxIndex::Off), free_port());
    let [txindex, zmq] = advice(&bare, unused).try_into().unwrap();
    assert_mentions(&txindex, &["txindex=1"]);
    assert_mentions(&zmq, &[&line("rawtx", unused), &line("hashblock", unused)]);
    assert_eq!(advice(&bare, 0).len(), 1);

    let half = node_with(&[Topic::RawBlock], TxIndex::On);
    let port = half.zmq_port().unwrap();
    let [zmq] = advice(&half, port).try_into().unwrap();
    assert_mentions(&zmq, &[&line("rawtx", port)]);
    assert!(!zmq.contains("hashblock"), "{zmq}");
    let [zmq] = advice(&half, unused).try_into().unwrap();
    assert_mentions(&zmq, &["set ZMQ_PORT", &format!(":{port}")]);
}
