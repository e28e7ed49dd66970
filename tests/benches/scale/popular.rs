//! A few pages that everyone reads, beside nginx serving the same bytes from files.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};
use std::{fs, thread};

use memo_testkit::{Account, ChainBuilder, Language, Nginx, free_port, skip};

use super::{Loaded, MAINNET_ACTIONS, load, settled_disk_use};
use crate::sized;
use crate::table::{Table, Target};

const CONNECTIONS: usize = 16;
const SECONDS: u64 = 5;
const RUNS: usize = 3;

pub fn measure(table: &mut Table) {
    let language = Language::new(1);
    let Loaded { mut host, node } = load(sized(MAINNET_ACTIONS), &language);
    settled_disk_use(&host);
    // This node has no ZMQ.
    host.set("POLL_INTERVAL_MS", 100);
    host.restart();
    host.wait_for_mempool(&node);
    let mut chain = ChainBuilder::on_top_of(node.blocks(), 2);
    node.connect(chain.tip());
    host.wait_for_mempool(&node);

    let busiest = Account::new(0).address("bchreg");
    let urls = [
        "/v1/posts".into(),
        "/v1/posts/top?period=month".into(),
        format!("/v1/accounts/{busiest}/posts"),
        format!("/v1/topics/{}/posts", language.word(0)),
    ];
    let files = [0, 1, 2, 3].map(|it| format!("/{it}"));
    let (folder, address) = (
        tempfile::tempdir().unwrap(),
        format!("127.0.0.1:{}", free_port()),
    );
    for (url, file) in urls.iter().zip(&files) {
        let body = get(&mut connect(host.address()), url);
        println!("  {url}: {} bytes, gzipped", body.len());
        fs::write(folder.path().join(&file[1..]), body).unwrap();
    }
    let site = format!(
        "sendfile on; tcp_nopush on; open_file_cache max=9; keepalive_requests 100000000;
        server {{ listen {address}; root .; add_header Content-Encoding gzip; }}"
    );
    let workers = "user root; worker_processes auto;";
    let Some(_nginx) = Nginx::start(folder.path(), workers, &site, &address) else {
        return skip("nginx is not installed");
    };

    let mut post = || {
        let txid = chain.memo(&Account::new(0), 0x02, &[b"news"]);
        node.add_to_mempool(&chain.transaction(txid));
    };
    let runs = (0..RUNS).map(|_| {
        (
            rate(host.address(), &urls, &mut post),
            rate(&address, &files, &mut post),
        )
    });
    let (own, baseline): (Vec<_>, Vec<_>) = runs.unzip();
    (table.add("Popular pages, gzipped", "a second", own.clone()))
        .beside("nginx", baseline)
        .target(Target::RatioAtLeast(0.5));
    table
        .add("The same", "a second", own)
        .target(Target::AtLeast(15_000.0));
}

fn rate(address: &str, urls: &[String], mut each_second: impl FnMut()) -> f64 {
    let started = Instant::now();
    let client = || {
        let (mut stream, mut count) = (connect(address), 0);
        while started.elapsed().as_secs() < SECONDS {
            get(&mut stream, &urls[count % urls.len()]);
            count += 1;
        }
        count
    };
    let answered: usize = thread::scope(|scope| {
        let clients = [(); CONNECTIONS].map(|()| scope.spawn(client));
        for _ in 0..SECONDS {
            each_second();
            thread::sleep(Duration::from_secs(1));
        }
        clients.into_iter().map(|it| it.join().unwrap()).sum()
    });
    answered as f64 / started.elapsed().as_secs_f64()
}

fn connect(address: &str) -> BufReader<TcpStream> {
    BufReader::with_capacity(64 << 10, TcpStream::connect(address).unwrap())
}

/// The least that a client can do, since it shares the cores with the server.
fn get(stream: &mut BufReader<TcpStream>, url: &str) -> Vec<u8> {
    let request = format!("GET {url} HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\n\r\n");
    stream.get_mut().write_all(request.as_bytes()).unwrap();
    let mut head = String::new();
    while stream.read_line(&mut head).unwrap() > 2 {}
    head.make_ascii_lowercase();
    assert!(
        head.starts_with("http/1.1 200") && head.contains("encoding: gzip"),
        "{head}"
    );
    let length = head
        .split_once("content-length: ")
        .and_then(|it| it.1.lines().next()?.parse().ok());
    let mut body = vec![0; length.unwrap()];
    stream.read_exact(&mut body).unwrap();
    body
}
