//! From the node's ZMQ send to each of many subscribers, beside a relay that only copies bytes.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use futures_util::SinkExt;
use itertools::Itertools;
use memo_testkit::{Account, ChainBuilder, Crowd, EventStream, Host, NodeConfig, SimNode, Topic};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use crate::table::{Table, Target};

const SUBSCRIBERS: usize = 1000;
const PENDING: usize = 5000;
const RUNS: usize = 3;
const BLOCKS: usize = 21;
const PROBES: usize = 200;
/// It does not divide the host's poll interval, so that probes meet every phase of it.
const PROBE_INTERVAL: Duration = Duration::from_millis(47);
const TARGET_MS: f64 = 20.0;
const PATIENCE: Duration = Duration::from_secs(300);

/// A probe is a post of this, and then its number in `DIGITS` digits.
const MARKER: &str = "#probe";
const DIGITS: usize = 4;
/// More than follows the marker in an event.
const TAIL_BYTES: usize = 1024;

const REQUEST: &[u8] = b"GET /v1/events HTTP/1.1\r\nHost: localhost\r\n\r\n";
const SUBSCRIPTION: &str = "subscription { posts { tx_hash seen status text
    lock { address profile { name { name } pic { pic } } } likes { tx_hash } replies { tx_hash } } }";

#[derive(Clone, Copy)]
enum Way {
    Events,
    GraphQl,
}

struct Prober {
    chain: ChainBuilder,
    node: SimNode,
    pending: usize,
}

/// In milliseconds.
struct Run {
    median: f64,
    p99: f64,
    /// Until every subscriber had what was pending when it connected.
    joining: f64,
}

pub fn measure(table: &mut Table) {
    rlimit::increase_nofile_limit(4 * SUBSCRIBERS as u64).unwrap();
    println!(
        "live: {PROBES} posts a run to {SUBSCRIBERS} unfiltered subscribers, with {PENDING} \
         transactions pending; node, host and subscribers share {} cores, whose load is {}",
        thread::available_parallelism().unwrap(),
        load().unwrap_or("unknown".into())
    );
    let runs = (0..RUNS).map(|_| {
        let (hosted, pending) = host(Way::Events);
        (bare_relay(pending), hosted, host(Way::GraphQl).0)
    });
    let (relayed, hosted, by_graphql): (Vec<_>, Vec<_>, Vec<_>) = runs.collect();
    let column = |runs: &[Run], figure: fn(&Run) -> f64| runs.iter().map(figure).collect_vec();
    let (median, p99) = (|run: &Run| run.median, |run: &Run| run.p99);
    (table.add("ZMQ to subscriber, median", "ms", column(&hosted, median)))
        .beside("A bare relay", column(&relayed, median));
    (table.add("ZMQ to subscriber, p99", "ms", column(&hosted, p99)))
        .beside("A bare relay", column(&relayed, p99))
        .target(Target::AtMost(TARGET_MS));
    (table.add(
        "ZMQ to a GraphQL subscription, p99",
        "ms",
        column(&by_graphql, p99),
    ))
    .beside("The event stream", column(&hosted, p99))
    .target(Target::RatioAtMost(1.5));
    let joining = |run: &Run| run.joining / 1000.0;
    (table.add(
        "All subscribers join and get all pending",
        "s",
        column(&hosted, joining),
    ))
    .beside("A bare relay", column(&relayed, joining))
    .target(Target::RatioAtMost(1.5));
    (table.add(
        "A block to a subscriber, with all still pending",
        "ms",
        block_delays(PENDING),
    ))
    .beside("With nothing pending", block_delays(0));
}

/// Also returns what a subscriber is sent as it joins.
fn host(way: Way) -> (Run, Vec<u8>) {
    let mut prober = Prober::new(PENDING);
    let host = prober.host();
    let (address, mut pending) = (host.address().parse().unwrap(), Vec::new());
    let has_all = || matches!(way, Way::Events) || host.status()["subscribers"] == SUBSCRIBERS;
    let run = prober.run(address, way, has_all);

    let mut stream = std::net::TcpStream::connect(address).unwrap();
    stream.write_all(REQUEST).unwrap();
    for line in BufReader::new(stream).split(b'\n').map(Result::unwrap) {
        if String::from_utf8_lossy(&line).contains(MARKER) {
            break;
        }
        pending.extend(line.into_iter().chain([b'\n']));
    }
    (run, pending)
}

/// Of empty blocks, after each of which the mempool is applied anew.
fn block_delays(pending: usize) -> Vec<f64> {
    let mut prober = Prober::new(pending);
    let mut host = prober.host();
    let mut events = EventStream::open(&host, "action=send");
    let delays = prober.chain.mine_empty(BLOCKS).into_iter().map(|block| {
        thread::sleep(5 * PROBE_INTERVAL);
        let started = Instant::now();
        prober.node.connect(&block);
        events.until_block(block.hash());
        milliseconds(started.elapsed())
    });
    let delays = delays.collect();
    host.wait_for_mempool(&prober.node);
    delays
}

/// One thread that writes `pending`, and then each message, to every connection.
fn bare_relay(pending: Vec<u8>) -> Run {
    let mut prober = Prober::new(PENDING);
    let socket = zmq::Context::new().socket(zmq::SUB).unwrap();
    socket.set_subscribe(b"rawtx").unwrap();
    let port = prober.node.zmq_port().unwrap();
    socket.connect(&format!("tcp://127.0.0.1:{port}")).unwrap();
    prober.node.wait_for_subscriber(Topic::RawTx);

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = listener.local_addr().unwrap();
    let relay = thread::spawn(move || {
        let clients = listener.incoming().take(SUBSCRIBERS).map(Result::unwrap);
        let mut clients: Vec<_> = clients.collect();
        for client in &mut clients {
            client.set_nodelay(true).unwrap();
            client.write_all(&pending).unwrap();
        }
        for _ in 0..=PROBES {
            let message = socket.recv_multipart(0).unwrap();
            (clients.iter_mut()).for_each(|client| client.write_all(&message[1]).unwrap());
        }
        // Closing now, with their requests unread, would reset the connections.
        clients
    });
    let run = prober.run(address, Way::Events, || true);
    relay.join().unwrap();
    run
}

impl Prober {
    fn new(pending: usize) -> Self {
        let mut chain = ChainBuilder::new(1);
        let config = NodeConfig {
            zmq_topics: vec![Topic::RawTx, Topic::HashBlock],
            ..NodeConfig::default()
        };
        let node = SimNode::start(config, chain.blocks());
        let mut crowd = Crowd::new(1, 200);
        (0..pending).for_each(|_| _ = crowd.act(&mut chain));
        (chain.pending().iter()).for_each(|tx| node.add_to_mempool(tx));
        Self {
            chain,
            node,
            pending,
        }
    }

    fn host(&self) -> Host {
        let mut host = Host::new(&self.node);
        host.unset("POLL_INTERVAL_MS");
        host.start();
        host.wait_for_health("ok");
        host.wait_for("the mempool", |host| {
            (host.status()["mempool"]["pending"] == self.pending).then_some(())
        });
        self.node.wait_for_subscriber(Topic::RawTx);
        host
    }

    /// Probes go out on schedule, whether or not the one before has arrived. The first waits for `is_heard`.
    fn run(&mut self, server: SocketAddr, way: Way, is_heard: impl Fn() -> bool) -> Run {
        let started = Instant::now();
        let ready = Arc::new(AtomicUsize::new(0));
        let listening = thread::spawn({
            let ready = ready.clone();
            move || subscribe_all(server, way, &ready)
        });
        while !is_heard() {
            thread::sleep(PROBE_INTERVAL);
        }
        self.send(0);
        while ready.load(Ordering::SeqCst) < SUBSCRIBERS {
            assert!(!listening.is_finished(), "the subscribers have failed");
            thread::sleep(PROBE_INTERVAL);
        }
        let joining = milliseconds(started.elapsed());
        let sent: Vec<_> = (1..=PROBES)
            .map(|number| {
                thread::sleep(PROBE_INTERVAL);
                self.send(number)
            })
            .collect();

        let arrivals = listening.join().unwrap();
        let delays = arrivals.iter().flat_map(|arrivals| {
            (arrivals[1..].iter().zip(&sent)).map(|(&arrived, &sent)| milliseconds(arrived - sent))
        });
        let mut delays: Vec<_> = delays.collect();
        delays.sort_by(f64::total_cmp);
        Run {
            median: delays[delays.len() / 2],
            p99: delays[delays.len() * 99 / 100],
            joining,
        }
    }

    fn send(&mut self, number: usize) -> Instant {
        let text = format!("{MARKER}{number:0DIGITS$}");
        let txid = self.chain.memo(&Account::new(0), 0x02, &[text.as_bytes()]);
        let transaction = self.chain.transaction(txid);
        let sent = Instant::now();
        self.node.add_to_mempool(&transaction);
        sent
    }
}

/// When each subscriber had each probe.
fn subscribe_all(server: SocketAddr, way: Way, ready: &Arc<AtomicUsize>) -> Vec<Vec<Instant>> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(async {
        let mut subscribers = JoinSet::new();
        for _ in 0..SUBSCRIBERS {
            let stream = TcpStream::connect(server).await.unwrap();
            subscribers.spawn(subscribe(stream, way, ready.clone()));
        }
        let all = tokio::time::timeout(PATIENCE, subscribers.join_all());
        all.await.expect("every probe should arrive")
    })
}

/// Looks only at the end of what has come, since probes arrive in order.
async fn subscribe(mut stream: TcpStream, way: Way, ready: Arc<AtomicUsize>) -> Vec<Instant> {
    match way {
        Way::Events => stream.write_all(REQUEST).await.unwrap(),
        Way::GraphQl => stream = subscribe_by_graphql(stream).await,
    }
    let (mut arrivals, mut received) = (Vec::new(), Vec::with_capacity(64 << 10));
    while arrivals.len() <= PROBES {
        let length = stream.read_buf(&mut received).await.unwrap();
        assert!(length > 0, "a subscriber was cut off");
        received.drain(..received.len().saturating_sub(TAIL_BYTES));
        let mut windows = received.windows(MARKER.len() + DIGITS).rev();
        if let Some(digits) = windows.find_map(|window| window.strip_prefix(MARKER.as_bytes()))
            && let Ok(number) = String::from_utf8_lossy(digits).parse::<usize>()
        {
            ready.fetch_add(arrivals.is_empty().into(), Ordering::SeqCst);
            arrivals.resize(number + 1, Instant::now());
        }
    }
    arrivals
}

/// Its frames are then read as bytes, as the event stream's are.
async fn subscribe_by_graphql(stream: TcpStream) -> TcpStream {
    let mut socket = tokio_tungstenite::client_async("ws://localhost/graphql", stream)
        .await
        .unwrap()
        .0;
    let start = json!({ "type": "start", "id": "1", "payload": { "query": SUBSCRIPTION } });
    for message in [json!({ "type": "connection_init" }), start] {
        socket.send(message.to_string().into()).await.unwrap();
    }
    socket.into_inner()
}

fn load() -> Option<String> {
    let averages = fs::read_to_string("/proc/loadavg").ok()?;
    Some(averages.split(' ').next()?.into())
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}
