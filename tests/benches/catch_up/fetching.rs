//! The baseline: reads every block on one connection, and throws it away unparsed.

use std::io::{self, BufReader, Read};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

const BUFFER_BYTES: usize = 1 << 16;
const HASHES_AT_ONCE: u32 = 1000;

pub struct Fetcher {
    agent: ureq::Agent,
    url: String,
    authorization: String,
}

#[derive(Clone, Copy, Debug)]
pub enum Way {
    /// With so many blocks a request.
    Rpc(usize),
    Rest,
}

#[derive(Deserialize)]
struct Hash {
    result: String,
}

impl Fetcher {
    /// `credentials` are `user:password`.
    pub fn new(port: u16, credentials: &str) -> Self {
        Self {
            agent: ureq::Agent::config_builder().proxy(None).build().into(),
            url: format!("http://127.0.0.1:{port}"),
            authorization: format!("Basic {}", BASE64_STANDARD.encode(credentials)),
        }
    }

    /// The first `blocks`, which have `bytes` in all.
    pub fn time(&self, way: Way, blocks: u32, bytes: usize) -> Duration {
        let (started, mut received) = (Instant::now(), 0);
        let mut discard = |mut body| received += io::copy(&mut body, &mut io::sink()).unwrap();
        for first in (0..blocks).step_by(HASHES_AT_ONCE as usize) {
            let heights = (first..blocks.min(first + HASHES_AT_ONCE)).map(|height| json!([height]));
            let hashes: Vec<Hash> =
                serde_json::from_reader(self.batch("getblockhash", heights)).unwrap();
            match way {
                Way::Rpc(at_once) => hashes.chunks(at_once).for_each(|hashes| {
                    let params = hashes.iter().map(|hash| json!([hash.result, 0]));
                    discard(self.batch("getblock", params));
                }),
                Way::Rest => hashes.iter().for_each(|hash| {
                    let url = format!("{}/rest/block/{}.bin", self.url, hash.result);
                    discard(body(self.agent.get(url).call()));
                }),
            }
        }
        match way {
            Way::Rpc(_) => assert!(received > 2 * bytes as u64),
            Way::Rest => assert_eq!(received, bytes as u64),
        }
        started.elapsed()
    }

    fn batch(&self, method: &str, params: impl Iterator<Item = Value>) -> Box<dyn Read> {
        let calls = params.map(|params| json!({"id": 0, "method": method, "params": params}));
        let request = (self.agent.post(&self.url)).header("authorization", &self.authorization);
        body(request.send(calls.collect::<Value>().to_string()))
    }
}

fn body(response: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Box<dyn Read> {
    let reader = response.unwrap().into_body().into_reader();
    Box::new(BufReader::with_capacity(BUFFER_BYTES, reader))
}
