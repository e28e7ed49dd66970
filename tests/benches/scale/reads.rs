//! Pages and searches over HTTP.

use std::thread;
use std::time::{Duration, Instant};

use memo_testkit::{Account, Host, Language};
use serde_json::Value;

use crate::table::{Table, Target};

const PAGE: usize = 50;
/// Each route is asked for this many different pages, in turn.
const PAGES: usize = 10;
const UNREAD_PAGES: usize = 150;
const REQUESTS: usize = 1000;
const SEARCHES: usize = 100;
const CLIENTS: usize = 4;
const THROUGHPUT_TIME: Duration = Duration::from_secs(2);

pub struct Searches {
    pub p99_by_kind: [(&'static str, f64); 3],
    pub absent_term: String,
}

pub fn pages(table: &mut Table, whole: &Host, tenth: &Host, language: &Language) {
    let [unread, baseline] = [whole, tenth].map(walk_back);
    (table.add("Page, recent, read for the first time", "ms", [unread]))
        .beside("On a tenth", [baseline])
        .target(Target::RatioAtMost(1.3));

    let routes = [whole, tenth].map(|host| routes(host, language));
    let (mut tails, mut rates) = (Vec::new(), Vec::new());
    for ((name, urls), (_, smaller)) in routes[0].iter().zip(&routes[1]) {
        // In turn, so that both meet the same noise.
        let pairs = (urls.iter().cycle().zip(smaller.iter().cycle()))
            .map(|(url, smaller)| (time(whole, url), time(tenth, smaller)));
        let (times, baseline): (Vec<_>, Vec<_>) = pairs.take(REQUESTS).unzip();
        let (tail, rate) = (p99(&times), throughput(whole, urls));
        println!("  {name}: p99 {tail:.2} ms, {rate:.0} pages a second");
        (table.add(format!("Page, {name}"), "ms", [quantile(&times, 0.5)]))
            .beside("On a tenth", [quantile(&baseline, 0.5)])
            .target(Target::RatioAtMost(1.3));
        tails.push((tail, name));
        rates.push((rate, name));
    }
    let order = |a: &(f64, _), b: &(f64, _)| a.0.total_cmp(&b.0);
    let (tail, name) = tails.into_iter().max_by(order).unwrap();
    (table.add(format!("Page p99, the worst ({name})"), "ms", [tail])).target(Target::AtMost(5.0));
    let (rate, name) = rates.into_iter().min_by(order).unwrap();
    (table.add(format!("Pages, the fewest ({name})"), "a second", [rate]))
        .target(Target::AtLeast(2000.0));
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
            (0..PAGES).map(|rank| language.word(rank).into()).collect(),
        ),
        (
            "rare",
            long_words(29_000).take(PAGES).map(String::from).collect(),
        ),
        ("absent", unspoken.by_ref().take(PAGES).collect()),
    ];
    Searches {
        p99_by_kind: kinds.map(|(kind, terms)| {
            let terms = terms.iter().cycle().take(SEARCHES);
            let times: Vec<_> = terms.map(|term| time(host, &url(term))).collect();
            (kind, p99(&times))
        }),
        absent_term: unspoken.next().unwrap(),
    }
}

pub fn latencies_until(host: &Host, mut is_over: impl FnMut() -> bool) -> Vec<f64> {
    let mut times = Vec::new();
    while !is_over() {
        times.push(time(host, "/v1/posts"));
        thread::sleep(Duration::from_millis(2));
    }
    times
}

pub fn p99(times: &[f64]) -> f64 {
    quantile(times, 0.99)
}

/// The median time of pages whose posts are in none of the host's caches.
fn walk_back(host: &Host) -> f64 {
    let mut url = "/v1/posts".to_owned();
    let times = [(); UNREAD_PAGES].map(|()| {
        let took = time(host, &url);
        url = format!("/v1/posts?cursor={}", text(&host.json(&url)["next"]));
        took
    });
    quantile(&times, 0.5)
}

/// Full pages only, so that both hosts do the same work.
fn routes(host: &Host, language: &Language) -> Vec<(&'static str, Vec<String>)> {
    let busiest = Account::new(0).address("bchreg");
    let argument = &host.json("/v1/search/posts?q=I+am+right.")["items"];
    let threads = argument
        .as_array()
        .unwrap()
        .iter()
        .map(|post| format!("/v1/posts/{}/thread?", text(&post["txid"])));
    let threads = threads
        .flat_map(|thread| full_pages(host, &thread))
        .take(PAGES)
        .collect();
    let feeds = [
        ("recent", "/v1/posts?".into()),
        ("by account", format!("/v1/accounts/{busiest}/posts?")),
        ("following", format!("/v1/accounts/{busiest}/feed?")),
        ("topic", format!("/v1/topics/{}/posts?", language.word(0))),
        ("top", "/v1/posts/top?period=month&".into()),
        (
            "notifications",
            format!("/v1/accounts/{busiest}/notifications?"),
        ),
    ];
    let mut routes: Vec<_> = feeds
        .map(|(name, first): (_, String)| (name, full_pages(host, &first)))
        .into();
    routes.push(("thread", threads));
    routes.push((
        "PSF's recent",
        (0..PAGES)
            .map(|n| format!("/posts/recent?limit={PAGE}&offset={}", n * PAGE))
            .collect(),
    ));
    assert!(
        routes.iter().all(|(_, urls)| !urls.is_empty()),
        "{routes:?}"
    );
    routes
}

fn full_pages(host: &Host, first: &str) -> Vec<String> {
    let (mut urls, mut url) = (Vec::new(), first.to_owned());
    loop {
        let page = host.json(&url);
        if page["items"].as_array().unwrap().len() == PAGE {
            urls.push(url);
        }
        if urls.len() == PAGES || page["next"].is_null() {
            return urls;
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
fn time(host: &Host, url: &str) -> f64 {
    let started = Instant::now();
    let reply = host.get(url);
    assert_eq!(reply.status, 200, "{url}: {}", reply.body);
    started.elapsed().as_secs_f64() * 1000.0
}

fn quantile(times: &[f64], share: f64) -> f64 {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
