//! Loads that are within each request's limits, and whose sum would take all memory. Under each,
//! blocks are still indexed, and whoever is refused is told when to come back.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use memo_testkit::plugins::hostile;
use memo_testkit::script::wire;
use memo_testkit::{Account, ChainBuilder, EventStream, Host, SimNode, Txid, skip};

use crate::support::{POST, alice, mine_post, one_post, serve, swap};

const REPLY: u8 = 0x03;
const FOLLOW: u8 = 0x06;
const MEMORY_BYTES: u64 = 600_000_000;
const PATIENCE: Duration = Duration::from_secs(120);

/// It reads nothing until it is asked for its reply's head, and never the body.
struct Client(TcpStream);

impl Client {
    fn ask(host: &Host, url: &str) -> Self {
        let mut stream = TcpStream::connect(host.address()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        write!(stream, "GET {url} HTTP/1.1\r\nHost: test\r\n\r\n").unwrap();
        Self(stream)
    }

    /// Any reply but a success must be a 503 with `Retry-After`.
    #[track_caller]
    fn is_refused(&self) -> bool {
        let lines = BufReader::new(&self.0).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let is_refused = head[0].contains(" 503 ") && head.contains(&"retry-after: 5".into());
        assert!(is_refused || head[0].contains(" 200 "), "{head:?}");
        is_refused
    }
}

fn crowd(host: &Host, size: usize, url: &str) -> Vec<Client> {
    (0..size).map(|_| Client::ask(host, url)).collect()
}

/// Each has a URL of its own, since equal requests to the plugin would share one reply.
fn varied_crowd(host: &Host, size: usize, url: &str) -> Vec<Client> {
    let joint = if url.contains('?') { '&' } else { '?' };
    (0..size)
        .map(|it| Client::ask(host, &format!("{url}{joint}client={it}")))
        .collect()
}

#[track_caller]
fn assert_some_are_refused(crowd: &[Client]) {
    let refused = crowd.iter().filter(|client| client.is_refused()).count();
    assert!((1..crowd.len()).contains(&refused), "{refused} refused");
}

#[track_caller]
fn assert_copes(host: &mut Host, chain: &mut ChainBuilder, node: &SimNode) {
    mine_post(chain, "under the load");
    node.connect(chain.tip());
    host.wait_for_tip(node);
    let Some(peak) = host.peak_memory() else {
        return skip("only Linux tells a process's peak memory");
    };
    println!("peak memory: {} MB", peak / 1_000_000);
    assert!(peak < MEMORY_BYTES, "{peak}");
}

/// Pending replies to the last post of a thread that is 200 deep.
fn reply_deep_down(chain: &mut ChainBuilder, mut post: Txid, count: u32) {
    for _ in 0..200 {
        post = chain.memo(&alice(), REPLY, &[&wire(post), b"deeper"]);
    }
    for number in 0..count {
        chain.memo(&Account::new(number % 16), REPLY, &[&wire(post), b"me too"]);
    }
}

#[test]
fn a_block_of_deep_replies() {
    let (mut chain, root) = one_post();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    let mut stream = EventStream::open(&host, "");
    let _stalled = crowd(&host, 200, "/v1/events");
    reply_deep_down(&mut chain, root, 25_000);
    node.connect(&chain.mine());

    let events = stream
        .by_ref()
        .take_while(|event| event.name == "confirmed");
    assert_eq!(events.count(), 25_200);
    assert_copes(&mut host, &mut chain, &node);
}

#[test]
fn streams_that_resume_at_once() {
    let (mut chain, _) = one_post();
    let since = format!("{}-{}", chain.height(), chain.tip().hash());
    for _ in 0..100 {
        chain.memo(&alice(), POST, &[&[b'x'; 30_000]]);
        chain.memo(&alice(), POST, &[b"short"]);
    }
    chain.mine();
    let tip = format!("{}-{}", chain.height(), chain.tip().hash());
    let node = serve(&chain);
    let mut host = Host::synced(&node);

    let resumers = crowd(&host, 300, &format!("/v1/events?lastEventId={since}"));
    assert_some_are_refused(&resumers);
    assert_copes(&mut host, &mut chain, &node);
    // One that has missed little is let in beside them.
    EventStream::resume(&host, "", Some(&tip)).until_block(node.tip());
}

#[test]
fn filters_of_a_hundred_thousand_follows() {
    let (mut chain, _) = one_post();
    for first in (0..100_000_u128).step_by(25_000) {
        let follows = (first..first + 25_000).fold(chain.tx(&alice()), |tx, number| {
            tx.memo(FOLLOW, &[&[&number.to_be_bytes()[..], &[0; 4]].concat()])
        });
        follows.send();
        chain.mine();
    }
    let node = serve(&chain);
    let mut host = Host::new(&node);
    host.start();
    host.wait_for_mempool(&node);

    let filter = |account: Account| format!("following={}", account.address("bchreg"));
    let url = format!("/v1/events?{}", filter(alice()));
    // One by one, so that each has the sandbox to itself.
    let subscribers = std::iter::repeat_with(|| Client::ask(&host, &url)).take(100);
    let admitted: Vec<_> = subscribers.take_while(|it| !it.is_refused()).collect();
    assert!((10..100).contains(&admitted.len()), "{}", admitted.len());
    let _small = EventStream::open(&host, &filter(Account::new(1)));
    assert_copes(&mut host, &mut chain, &node);

    drop(admitted);
    host.wait_for("room for another", |host| {
        (!Client::ask(host, &url).is_refused()).then_some(())
    });
}

#[test]
fn requests_that_find_no_slot() {
    let (mut chain, _) = one_post();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    swap(&host, &hostile(""));

    let _spinning = varied_crowd(&host, 32, "/loop");
    let refused = host.wait_for("a refusal", |host| {
        Some(host.get(&format!("/stored?{}", fastrand::u64(..))))
            .filter(|reply| reply.status != 200)
    });
    assert_eq!(
        (refused.status, refused.header("retry-after")),
        (503, Some("5"))
    );
    assert!(
        refused.body.contains("busy with other requests"),
        "{refused:?}"
    );
    assert_copes(&mut host, &mut chain, &node);
}

#[test]
fn deep_offsets() {
    let (mut chain, _) = one_post();
    for _ in 0..100 {
        (0..10).for_each(|_| _ = chain.memo(&alice(), POST, &[&[b'x'; 50_000]]));
        chain.mine();
    }
    let node = serve(&chain);
    let mut host = Host::synced(&node);

    let url = "/search?q=x&offset=999999999";
    let readers = varied_crowd(&host, 100, url);
    assert!(readers.iter().filter(|it| it.is_refused()).count() > 0);
    assert_copes(&mut host, &mut chain, &node);
    let page = host.wait_for("a page", |host| {
        Some(host.get(url)).filter(|it| it.status == 200)
    });
    assert_eq!(page.json()["pagination"]["total"], 1000);
}

#[test]
fn large_replies_that_nobody_reads() {
    let (mut chain, post) = one_post();
    for _ in 0..4 {
        // JSON writes each of these bytes as six.
        chain.memo(&alice(), POST, &[&vec![1; 999_000]]);
        chain.mine();
    }
    let node = serve(&chain);
    let mut host = Host::synced(&node);

    let readers = std::iter::repeat_with(|| Client::ask(&host, "/v1/posts")).take(40);
    let admitted: Vec<_> = readers.take_while(|it| !it.is_refused()).collect();
    assert!((1..40).contains(&admitted.len()), "{}", admitted.len());
    assert_eq!(host.json(&format!("/v1/posts/{post}"))["text"], "hello");
    assert_copes(&mut host, &mut chain, &node);
}

#[test]
fn connections_that_come_faster_than_they_are_accepted() {
    let allowed = fs::read_to_string("/proc/sys/net/core/somaxconn").unwrap_or_default();
    if allowed.trim().parse().unwrap_or(0) < 300 {
        return skip("the system allows no backlog of 300");
    }
    let host = Host::synced(&serve(&one_post().0));
    let address = host.address().parse().unwrap();
    host.signal("STOP");
    let connect = |_| TcpStream::connect_timeout(&address, Duration::from_secs(20));
    let streams: Result<Vec<_>, _> = (0..300).map(connect).collect();
    host.signal("CONT");
    assert_eq!(streams.unwrap().len(), 300);
}
