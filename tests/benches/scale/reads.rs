//! Pages and searches over HTTP.

use std::time::{Duration, Instant};
use std::{fs, thread};

use memo_testkit::{Account, Host, Language};
use serde_json::Value;

use crate::table::{Table, Target};

const PAGE: usize = 50;
/// Each route is asked for up to this many different pages.
const PAGES: usize = 100;
/// Further ones cost their offset.
const PSF_PAGES: usize = 10;
const REQUESTS: usize = 1000;
/// Of each kind. Each is searched for once.
const TERMS: usize = 200;
const CLIENTS: usize = 4;
const THROUGHPUT_TIME: Duration = Duration::from_secs(2);

pub struct Searches {
    pub p99_by_kind: [(&'static str, f64); 3],
    pub absent_term: String,
}

struct Route {
    name: &'static str,
    /// Each with the time of its first reading.
    pages: Vec<(String, f64)>,
}

pub fn pages(table: &mut Table, whole: &Host, tenth: &Host, language: &Language, actions: usize) {
    let smaller = routes(tenth, language, actions / 10);
    let (mut first_times, mut tails, mut rates) = (Vec::new(), Vec::new(), Vec::new());
    let mut medians = Vec::new();
    for (Route { name, pages }, smaller) in routes(whole, language, actions).zip(smaller) {
        let (urls, times): (Vec<_>, Vec<_>) = pages.into_iter().unzip();
        let (smaller_urls, baseline): (Vec<_>, Vec<_>) = smaller.pages.into_iter().unzip();
        (table.add(format!("New page, {name}"), "ms", [quantile(&times, 0.5)]))
            .beside("On a tenth", [quantile(&baseline, 0.5)])
            .target(Target::RatioAtMost(1.3));
        first_times.extend(times);

        let pairs = urls.iter().cycle().zip(smaller_urls.iter().cycle());
        let (again, baseline): (Vec<_>, Vec<_>) = (pairs.take(REQUESTS))
            .map(|(url, smaller)| (time(whole, url), time(tenth, smaller)))
            .unzip();
        medians.push((quantile(&again, 0.5), quantile(&baseline, 0.5), name));
        tails.push((p99(&again), name));
        rates.push((throughput(whole, &urls), name));
    }
    (table.add("New pages, p99", "ms", [p99(&first_times)])).target(Target::AtMost(5.0));
    let (median, baseline, name) = (medians.into_iter())
        .max_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)))
        .unwrap();
    (table.add(
        format!("Repeated page, worst ratio ({name})"),
        "ms",
        [median],
    ))
    .beside("On a tenth", [baseline])
    .target(Target::RatioAtMost(1.3));
    let order = |a: &(f64, _), b: &(f64, _)| a.0.total_cmp(&b.0);
    let (tail, name) = tails.into_iter().max_by(order).unwrap();
    (table.add(format!("Repeated pages, worst p99 ({name})"), "ms", [tail]))
        .target(Target::AtMost(5.0));
    rates.sort_by(order);
    for (which, (rate, name)) in [("most", rates[rates.len() - 1]), ("fewest", rates[0])] {
        (table.add(
            format!("Repeated pages, {which} ({name})"),
            "a second",
            [rate],
        ))
        .target(Target::AtLeast(2000.0));
    }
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
        // The cache of replies has not seen this URL.
        times.push(time(
            host,
            &format!("/v1/posts?unseen={}", fastrand::u64(..)),
        ));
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
        (
            "PSF's recent",
            psf.map(|url| (url.clone(), time(host, &url))).collect(),
        ),
    ];
    feeds.chain(others).map(|(name, pages)| {
        assert!(!pages.is_empty(), "{name} has no full page");
        Route { name, pages }
    })
}

/// Puts the database in the system's cache, so that reads time the host and not the disk. A
/// virtual machine may take back what has been idle for seconds.
pub fn page_in(host: &Host) {
    for file in fs::read_dir(host.data_dir().join("db")).unwrap() {
        fs::read(file.unwrap().path()).unwrap();
    }
}

fn full_pages(host: &Host, first: &str) -> Vec<(String, f64)> {
    let (mut pages, mut url) = (Vec::new(), first.to_owned());
    loop {
        let (took, page) = (time(host, &url), host.json(&url));
        if page["items"].as_array().unwrap().len() == PAGE {
            pages.push((url, took));
        }
        if pages.len() == PAGES || page["next"].is_null() {
            return pages;
        }
        url = format!("{first}cursor={}", text(&page["next"]));
    }
}

fn throughput(host: &Host, urls: &[String]) -> f64 {
    let started = Instant::now();
    let client = || {
        let urls = urls
            .iter()
            .cycle()
            .take_while(|_| started.elapsed() < THROUGHPUT_TIME);
        urls.map(|url| time(host, url)).collect::<Vec<_>>().len()
    };
    let answered: usize = thread::scope(|scope| {
        let clients = [(); CLIENTS].map(|()| scope.spawn(client));
        clients
            .into_iter()
            .map(|client| client.join().unwrap())
            .sum()
    });
    answered as f64 / started.elapsed().as_secs_f64()
}

/// In milliseconds.
pub fn time(host: &Host, url: &str) -> f64 {
    let started = Instant::now();
    let reply = host.get(url);
    assert_eq!(reply.status, 200, "{url}: {}", reply.body);
    started.elapsed().as_secs_f64() * 1000.0
}

pub fn quantile(times: &[f64], share: f64) -> f64 {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
