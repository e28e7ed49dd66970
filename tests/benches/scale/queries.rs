//! The lists by time, tag and account, and what their keys cost beside the first release's.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use memo_sandbox::Sandbox;
use memo_testkit::plugins::{example, first_release};
use memo_testkit::{Account, ChainBuilder, EventStream, Host, Language, NodeConfig, SimNode};

use super::reads::{p99, page_in, quantile, time, time_uncached};
use super::{MAINNET_ACTIONS, MEGABYTE, settled_disk_use, time_replay};
use crate::built_in::BUILT_IN;
use crate::sized;
use crate::table::{Table, Target};

const DATES: u64 = 300;
const WAITING: usize = 1000;

pub fn measure(table: &mut Table) {
    let (mut chain, language) = (ChainBuilder::new(1), Language::new(1).with_tags());
    chain.mainnet_history(sized(MAINNET_ACTIONS), &language);
    let node = SimNode::start(NodeConfig::default(), &chain.blocks()[..1]);
    let former = first_release();
    let [mut host, mut before] = [(); 2].map(|()| Host::new(&node).with("DB_BACKUP_EPOCH", 0));
    before.sync(&node);
    fs::write(before.folder().join("former.wasm"), &former).unwrap();
    before.run(&["plugin", "swap", "former.wasm"]).text();
    before.stop();
    node.reorg(0, &chain.blocks()[1..]);

    let disk_after_sync = |host: &mut Host| {
        host.start();
        while host.status()["height"] != node.height() {
            thread::sleep(Duration::from_millis(100));
        }
        settled_disk_use(host) / MEGABYTE
    };
    let disk_before = disk_after_sync(&mut before);
    drop(before);
    let disk = disk_after_sync(&mut host);
    (table
        .add("Disk", "MB", [disk])
        .beside("The first release's keys", [disk_before]))
    .target(Target::RatioAtMost(1.2));

    lists(table, &host, &language);
    let waits = [(); 3].map(|()| wait(&host, &node, &mut chain));
    (table.add(
        "The last of 1,000 waiting requests, after the event",
        "ms",
        waits,
    ))
    .target(Target::AtMost(50.0));

    // Or the built-in plugin would find its old generation, and have nothing to replay.
    time_replay(&host, example());
    let sandbox = Sandbox::new(BUILT_IN, &host.folder().join("compiled")).unwrap();
    let [before, replay] = [&former, sandbox.built_in_wasm()].map(|wasm| {
        settled_disk_use(&host);
        time_replay(&host, wasm).as_secs_f64()
    });
    (table
        .add("Replay", "s", [replay])
        .beside("The first release's keys", [before]))
    .target(Target::RatioAtMost(1.2));
}

/// Each page is new, and is timed next to a new page of the recent feed.
fn lists(table: &mut Table, host: &Host, language: &Language) {
    let days = host.json("/v1/stats")["days"].take();
    let [first, last] =
        [0, days.as_array().unwrap().len() - 1].map(|it| days[it]["time"].as_u64().unwrap());
    let account = format!("/v1/accounts/{}", Account::new(0).address("bchreg"));
    let tag = &language.word(Language::FIRST_TAG)[1..];
    let mut cursor = String::new();
    for (name, url) in [
        ("recent", "/v1/posts?".into()),
        (
            "tag",
            format!(
                "/v1/tags/{}/posts?",
                String::from_iter(form_urlencoded::byte_serialize(tag.as_bytes()))
            ),
        ),
        ("actions", format!("{account}/actions?")),
        ("mentions", format!("{account}/notifications?type=mention&")),
        ("linked", format!("{account}/posts?linked=true&")),
        ("Atom", "/v1/posts?format=atom&since=1&".into()),
    ] {
        page_in(host);
        let offset = name.len() as u64 * 86_400_000;
        let (times, baseline): (Vec<_>, Vec<_>) = (1..=DATES)
            .map(|step| {
                let recent = format!("/v1/posts?cursor={cursor}");
                let baseline = time(host, &recent);
                cursor = host.json(&recent)["next"]
                    .as_str()
                    .unwrap_or_default()
                    .into();
                (
                    time(
                        host,
                        &format!(
                            "{url}until={}",
                            first + offset + (last - first) / DATES * step
                        ),
                    ),
                    baseline,
                )
            })
            .unzip();
        (table.add(
            format!("A page at any date, {name}"),
            "ms",
            [quantile(&times, 0.5)],
        ))
        .beside("The recent feed", [quantile(&baseline, 0.5)])
        .target(Target::RatioAtMost(1.5));
        (table
            .add("The same, p99", "ms", [p99(&times)])
            .beside("The recent feed", [p99(&baseline)]))
        .target(Target::AtMost(5.0));
    }
    for url in [
        "accounts/top?by=followers",
        "accounts/top?by=tips",
        "accounts/top?by=posts",
        "tags/top?period=month",
        "stats",
    ] {
        let times = Vec::from_iter((0..200).map(|_| time_uncached(host, &format!("/v1/{url}"))));
        (table.add(format!("`/v1/{url}`, p99"), "ms", [p99(&times)])).target(Target::AtMost(20.0));
    }
}

/// Milliseconds from a subscriber's event until the last waiting request has its reply.
fn wait(host: &Host, node: &SimNode, chain: &mut ChainBuilder) -> f64 {
    let txid = chain.memo(&Account::new(0), 0x02, &[b"awaited"]);
    let request =
        format!("GET /v1/transactions/{txid}?wait=30 HTTP/1.1\r\nhost: localhost\r\n\r\n");
    let mut sockets =
        Vec::from_iter((0..WAITING).map(|_| TcpStream::connect(host.address()).unwrap()));
    sockets
        .iter_mut()
        .for_each(|it| it.write_all(request.as_bytes()).unwrap());
    let mut events = EventStream::open(host, "");
    thread::sleep(Duration::from_secs(1));
    node.add_to_mempool(&chain.transaction(txid));
    events.until_action("pending", txid);
    let arrived = Instant::now();
    for socket in &mut sockets {
        let mut status = [0; 12];
        socket.read_exact(&mut status).unwrap();
        assert_eq!(&status, b"HTTP/1.1 200");
    }
    arrived.elapsed().as_secs_f64() * 1000.0
}
