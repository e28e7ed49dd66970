//! The public port's limits, and stopping while clients are connected.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use memo_testkit::{EventStream, Host};

use crate::support::{digest, one_post, serve};

const REQUEST: &str = "GET /v1/posts HTTP/1.1\r\nHost: test\r\n\r\n";

fn send(host: &Host, bytes: &str) -> TcpStream {
    let mut stream = TcpStream::connect(host.address()).unwrap();
    let patience = Duration::from_secs(120);
    stream.set_read_timeout(Some(patience)).unwrap();
    stream.write_all(bytes.as_bytes()).unwrap();
    stream
}

fn status(stream: &TcpStream) -> String {
    let line = BufReader::new(stream).lines().next().unwrap().unwrap();
    line.split(' ').nth(1).unwrap().into()
}

#[test]
fn a_hundred_calls_at_once_are_all_answered() {
    let host = Host::synced(&serve(&one_post().0));
    let streams: Vec<_> = (0..100).map(|_| send(&host, REQUEST)).collect();
    assert_eq!(streams.iter().map(status).collect::<Vec<_>>(), ["200"; 100]);
}

#[test]
fn an_oversized_head_gets_a_431() {
    let host = Host::synced(&serve(&one_post().0));
    let with_cookie =
        |bytes| REQUEST.replace("Host", &format!("Cookie: {}\r\nHost", "x".repeat(bytes)));
    assert_eq!(status(&send(&host, &with_cookie(31 << 10))), "200");
    assert_eq!(status(&send(&host, &with_cookie(33 << 10))), "431");
}

#[test]
fn silent_slow_and_idle_clients_are_cut_off_while_others_are_served() {
    let node = serve(&one_post().0);
    let host = Host::synced(&node);
    let endless_body = "POST /v1/posts HTTP/1.1\r\nHost: test\r\nContent-Length: 99\r\n\r\nx";
    let streams = ["", &REQUEST[..30], REQUEST, endless_body].map(|bytes| send(&host, bytes));
    let mut trickle = send(&host, "GET / HTTP/1.1\r\nCookie: ");
    for sent in 0.. {
        assert!(sent < 600, "a client that trickles is never cut off");
        if trickle.write_all(b"x").is_err() {
            break;
        }
        assert_eq!(host.get("/health").status, 200);
        std::thread::sleep(Duration::from_millis(200));
    }
    for mut stream in streams {
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
}

#[test]
fn a_connection_past_the_limit_waits_for_one_to_close() {
    let node = serve(&one_post().0);
    let mut host = Host::new(&node);
    host.limit_open_files(200);
    host.start();
    host.wait_for_log("only 50 connections");
    let liveness = REQUEST.replace("/v1/posts", "/health/live");
    let mut held: Vec<_> = (0..50).map(|_| send(&host, &liveness)).collect();
    assert!(held.iter().all(|stream| status(stream) == "200"));

    let waiting = send(&host, &liveness);
    std::thread::sleep(Duration::from_millis(200));
    waiting.set_nonblocking(true).unwrap();
    assert_eq!(
        waiting.peek(&mut [0]).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
    waiting.set_nonblocking(false).unwrap();
    held.pop();
    assert_eq!(status(&waiting), "200");
}

#[test]
fn subscribers_and_unfinished_requests_do_not_hold_up_a_stop() {
    let node = serve(&one_post().0);
    let mut host = Host::new(&node);
    for signal in ["TERM", "INT"] {
        host.sync(&node);
        let before = digest(&host);
        let streams: Vec<_> = (0..20).map(|_| EventStream::open(&host, "")).collect();
        let _unfinished = send(&host, &REQUEST[..30]);
        host.signal(signal);
        let outcome = host.wait_for_exit();
        assert!(outcome.status.success(), "{outcome:?}");
        assert!(outcome.stderr.ends_with("stopped\n"), "{outcome:?}");
        assert_eq!(streams.into_iter().flatten().count(), 0);
        assert_eq!(digest(&host), before);
    }
}
