//! Pages and searches over HTTP.

use std::time::{Duration, Instant};
use std::{fs, io, thread};

use memo_testkit::{Account, Host, Language};
use serde_json::Value;

use crate::table::{Table, Target};

const PAGE: usize = 50;
/// Each route is asked for up to this many different pages.
const PAGES: usize = 100;
/// Further ones cost their offset.
const PSF_PAGES: usize = 10;
/// Of each kind. Each is searched for once.
const TERMS: usize = 200;

pub struct Searches {
    pub p99_by_kind: [(&'static str, f64); 3],
    pub absent_term: String,
}

struct Route {
    name: &'static str,
    /// Of each page's first reading.
    times: Vec<f64>,
}

pub fn pages(table: &mut Table, whole: &Host, tenth: &Host, language: &Language, actions: usize) {
    let (smaller, mut all) = (routes(tenth, language, actions / 10), Vec::new());
    for (Route { name, times }, smaller) in routes(whole, language, actions).zip(smaller) {
        (table.add(format!("New page, {name}"), "ms", [quantile(&times, 0.5)]))
            .beside("On a tenth", [quantile(&smaller.times, 0.5)])
            .target(Target::RatioAtMost(1.3));
        all.extend(times);
    }
    (table.add("New pages, p99", "ms", [p99(&all)])).target(Target::AtMost(2.5));
}

pub fn search(host: &Host, language: &Language) -> Searches {
    let url = |term: &str| {
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair("q", term)
            .finish();
        format!("/v1/search?{query}")
    };
    let long_words = |from| {
        (from..)
            .map(|rank| language.word(rank))
            .filter(|word| word.len() >= 6)
    };
    // Made of common syllables, which filters can tell least about.
    let mut unspoken = long_words(100)
        .zip(long_words(300))
        .map(|(a, b)| format!("{a}{b}"));
    let kinds: [(_, Vec<String>); 3] = [
        (
            "common",
            (0..TERMS).map(|rank| language.word(rank).into()).collect(),
        ),
        (
            "rare",
            long_words(29_000).take(TERMS).map(String::from).collect(),
        ),
        ("absent", unspoken.by_ref().take(TERMS).collect()),
    ];
    Searches {
        p99_by_kind: kinds.map(|(kind, terms)| {
            page_in(host);
            let times: Vec<_> = terms.iter().map(|term| time(host, &url(term))).collect();
            (kind, p99(&times))
        }),
        absent_term: unspoken.next().unwrap(),
    }
}

pub fn latencies_until(host: &Host, mut is_over: impl FnMut() -> bool) -> Vec<f64> {
    let mut times = Vec::new();
    while !is_over() {
        times.push(time_uncached(host, "/v1/posts"));
        thread::sleep(Duration::from_millis(2));
    }
    times
}

pub fn p99(times: &[f64]) -> f64 {
    quantile(times, 0.99)
}

/// Full pages only, so that both hosts do the same work. A feed is read when it is asked for, so
/// that a slow minute of the machine falls on both.
fn routes(host: &Host, language: &Language, actions: usize) -> impl Iterator<Item = Route> {
    // The second follows about a hundred others at any size.
    let [busiest, regular] =
        [0, actions as u32 / 30_000].map(|rank| Account::new(rank).address("bchreg"));
    let feeds = [
        ("recent", "/v1/posts?".into()),
        ("by account", format!("/v1/accounts/{busiest}/posts?")),
        ("following many", format!("/v1/accounts/{busiest}/feed?")),
        ("following some", format!("/v1/accounts/{regular}/feed?")),
        ("topic", format!("/v1/topics/{}/posts?", language.word(0))),
        ("polls", "/v1/polls?".into()),
        ("top", "/v1/posts/top?period=month&".into()),
        (
            "notifications",
            format!("/v1/accounts/{busiest}/notifications?"),
        ),
    ];
    let feeds = (feeds.into_iter()).map(|(name, first): (_, String)| {
        page_in(host);
        (name, full_pages(host, &first))
    });
    page_in(host);
    let arguments = host.json("/v1/search/posts?q=I+am+right.");
    let threads = (arguments["items"].as_array().unwrap().iter())
        .flat_map(|post| full_pages(host, &format!("/v1/posts/{}/thread?", text(&post["txid"]))));
    let psf = (0..PSF_PAGES).map(|n| format!("/posts/recent?limit={PAGE}&offset={}", n * PAGE));
    let others = [
        ("thread", threads.take(PAGES).collect()),
        ("PSF's recent", psf.map(|url| time(host, &url)).collect()),
    ];
    feeds.chain(others).map(|(name, times)| {
        assert!(!times.is_empty(), "{name} has no full page");
        Route { name, times }
    })
}

/// Puts the database in the system's cache, so that reads time the host and not the disk. A
/// virtual machine may take back what has been idle for seconds.
pub fn page_in(host: &Host) {
    for file in fs::read_dir(host.data_dir().join("db")).unwrap() {
        if let Err(error) = fs::read(file.unwrap().path()) {
            // A compaction may have removed it since it was listed.
            assert_eq!(error.kind(), io::ErrorKind::NotFound, "{error}");
        }
    }
}

fn full_pages(host: &Host, first: &str) -> Vec<f64> {
    let (mut times, mut url) = (Vec::new(), first.to_owned());
    loop {
        let (took, page) = (time(host, &url), host.json(&url));
        if page["items"].as_array().unwrap().len() == PAGE {
            times.push(took);
        }
        if times.len() == PAGES || page["next"].is_null() {
            return times;
        }
        url = format!("{first}cursor={}", text(&page["next"]));
    }
}

/// In milliseconds.
pub fn time(host: &Host, url: &str) -> f64 {
    let started = Instant::now();
    let reply = host.get(url);
    assert_eq!(reply.status, 200, "{url}: {}", reply.body);
    started.elapsed().as_secs_f64() * 1000.0
}

/// As [`time`], with a parameter that keeps the cache of replies from having it.
pub fn time_uncached(host: &Host, url: &str) -> f64 {
    let joint = if url.contains('?') { '&' } else { '?' };
    time(host, &format!("{url}{joint}unseen={}", fastrand::u64(..)))
}

pub fn quantile(times: &[f64], share: f64) -> f64 {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
