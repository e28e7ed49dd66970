//! Stores each transaction's height under its txid, and misbehaves as told.
//!
//! It is built once. A test picks its behaviour by overwriting the dots of `SCRIPT` in the file
//! with words such as `apply=loop state=2`. `apply` and `announce` fail only on a
//! transaction that holds `boom`; `query` misbehaves as its path says.

#![no_std]

extern crate alloc;

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering};

use memo_plugin::contract::{
    Context, Event, Manifest, Network, Range, Request, Response, Row, Subscription, Transaction,
    VERSION, View, Write,
};
use memo_plugin::decoder::{MEMO_PREFIX, Txid};
use memo_plugin::http::{json, reply};
use memo_plugin::store::Store;
use memo_plugin::{Plugin, export_plugin};

static SCRIPT: &str = "SCRIPT:................................................................";
static CALLS: AtomicU32 = AtomicU32::new(0);
const MIB: usize = 1 << 20;

pub struct Hostile;

export_plugin!(Hostile);

impl Plugin for Hostile {
    fn manifest() -> Manifest {
        misbehave(word("describe"));
        let number = |name| word(name).and_then(|text| text.parse().ok());
        let extra =
            word("prefix").map(|text| [&[0x6a, text.len() as u8], text.as_bytes()].concat());
        Manifest {
            contract_version: number("contract").unwrap_or(VERSION),
            name: word("name").unwrap_or("hostile").into(),
            version: "1".into(),
            state_version: number("state").unwrap_or(1),
            prefixes: [MEMO_PREFIX.into()].into_iter().chain(extra).collect(),
            key_kinds: Vec::new(),
        }
    }

    fn apply(store: &dyn Store, _: Network, transaction: &Transaction) -> Vec<Write> {
        let write = |key: Vec<u8>, value: Vec<u8>| Write {
            key,
            value: Some(value),
        };
        if word("apply") == Some("slow") {
            (0..10_000_000).for_each(|step| _ = black_box(step));
        }
        let number = match word("apply") {
            Some("count") => CALLS.fetch_add(1, Ordering::SeqCst),
            Some("scan") => txids(store).len() as u32,
            _ => transaction.height,
        };
        match word("apply").filter(|_| has_boom(transaction)) {
            Some("key") => return vec![write(vec![0; MIB], Vec::new())],
            Some("value") => return vec![write(Vec::new(), vec![0; 5 * MIB])],
            Some("keys") => {
                return (0..200_000_u32)
                    .map(|n| write(n.to_be_bytes().into(), Vec::new()))
                    .collect();
            }
            Some("reads") => _ = store.get_many(View::Confirmed, &vec![Vec::new(); 200_000]),
            Some("archive") => _ = store.find(transaction.id()),
            Some("skip") => return Vec::new(),
            how => misbehave(how),
        }
        vec![write(transaction.txid.clone(), number.to_be_bytes().into())]
    }

    fn takes_runs() -> bool {
        word("runs").is_some()
    }

    fn announce(_: &dyn Store, _: &Context, transaction: &Transaction) -> Vec<Event> {
        let event = |data| Event {
            output: 0,
            tags: vec![b"any".into()],
            data,
        };
        match word("announce").filter(|_| has_boom(transaction)) {
            Some("flood") => return vec![event(" ".repeat(2 * MIB))],
            how => misbehave(how),
        }
        vec![event(format!("{{\"txid\":\r\n\"{}\"}}", transaction.id()))]
    }

    /// With `subscribe=...` it misbehaves once anything is stored.
    fn subscribe(store: &dyn Store, _: &Context, _: &Request) -> Result<Subscription, Response> {
        misbehave(word("subscribe").filter(|_| !txids(store).is_empty()));
        Ok(Subscription {
            require: Vec::new(),
            exclude: Vec::new(),
            renew_on: vec![b"any".into()],
        })
    }

    fn query(store: &dyn Store, _: &Context, request: &Request) -> Response {
        let mut response = json(&txids(store));
        match &request.path[1..] {
            "huge" => response = reply(200, "text/plain", vec![b'x'; 65 * MIB]),
            "cookie" => response
                .headers
                .push(("set-cookie".into(), "stolen=1".into())),
            "status" => response.status = 1,
            "values" => {
                let first: Txid = txids(store)[0].parse().expect("it was a txid");
                let keys = [b"absent".into(), first.to_wire().into()];
                let singly = (keys.each_ref()).map(|key: &Vec<u8>| store.get(View::Confirmed, key));
                response = json(&(singly, store.get_many(View::Confirmed, &keys)));
            }
            "numbers" => {
                let values = rows(store).into_iter().map(|row| row.value.try_into());
                response = json(&Vec::from_iter(values.flatten().map(u32::from_be_bytes)));
            }
            "calls" => response = json(&CALLS.fetch_add(1, Ordering::SeqCst)),
            how => misbehave(Some(how)),
        }
        response
    }

    fn decode(_: Network, _: &[u8]) -> Result<String, String> {
        Err("it decodes nothing".into())
    }
}

fn word(name: &str) -> Option<&'static str> {
    let mut words = black_box(SCRIPT)["SCRIPT:".len()..]
        .trim_end_matches('.')
        .split(' ');
    words.find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
}

fn has_boom(transaction: &Transaction) -> bool {
    transaction.raw.windows(4).any(|bytes| bytes == b"boom")
}

fn rows(store: &dyn Store) -> Vec<Row> {
    let all = Range {
        start: Vec::new(),
        end: None,
        reverse: false,
        limit: 10_000,
    };
    store.scan(View::WithPending, &all)
}

fn txids(store: &dyn Store) -> Vec<String> {
    let rows = rows(store).into_iter();
    rows.filter_map(|row| Some(Txid::from_wire(row.key.try_into().ok()?).to_string()))
        .collect()
}

fn misbehave(how: Option<&str>) {
    match how {
        Some("trap") => panic!("as told"),
        Some("loop") => loop {
            black_box(());
        },
        Some("memory") => loop {
            core::mem::forget(black_box(Vec::<u8>::with_capacity(64 * MIB)));
        },
        // One instruction, whatever its length.
        Some("fill") => {
            let mut bytes = vec![0_u8; 64 * MIB];
            loop {
                black_box(&mut bytes).fill(1);
            }
        }
        Some("stack") => _ = descend(0),
        _ => {}
    }
}

#[inline(never)]
fn descend(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX {
        0
    } else {
        black_box(descend(depth + 1)) + 1
    }
}
