//! One connection's JSON-RPC: a line for each request and each reply.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use bitcoin::block::Header;
use bitcoin::consensus::encode::deserialize_hex;
use memo_primitives::BlockId;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::server::{ElectrumServer, Stream};

const SUBSCRIBE: &str = "blockchain.scripthash.subscribe";
const LINE_BYTES: u64 = 16 << 20;
/// For a server that sends slowly, or other things than the reply. A long reply may take longer, at 100 KB a second.
const REPLY_TIME: Duration = Duration::from_secs(10);
const TIME_PER_BYTE: Duration = Duration::from_micros(10);

pub struct Session {
    stream: BufReader<Box<dyn Stream>>,
    last_id: u64,
    /// Its version does not tell: ElectrumX agrees to 1.5, and knows no tokens.
    refuses_tokens: bool,
    checked: Option<BlockId>,
    /// The script hashes of notifications. `None` until it has subscribed.
    notified: Option<HashSet<String>>,
}

/// An error that the server has answered with. The connection is still good.
#[derive(Debug, thiserror::Error)]
#[error("it answers {0}")]
pub struct Refused(Value);

/// A whole batch was refused, or its reply was too large. A smaller one may pass.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BatchRefused(String);

impl Refused {
    /// ElectrumX's two codes and Fulcrum's for a client that asks too much.
    fn is_overload(&self) -> bool {
        matches!(self.0["code"].as_i64(), Some(-101 | -102 | 4))
    }

    /// The node's reason for refusing a transaction, unless the failure is the server's own.
    pub fn verdict(&self) -> Option<String> {
        const INTERNAL_ERROR: i64 = -32603;
        let message = self.0["message"].as_str().or(self.0.as_str())?;
        let reason = match message.split_once("rejected by network rules.") {
            Some((_, reason)) => reason,
            None if self.is_overload() || self.0["code"] == INTERNAL_ERROR => return None,
            // Its node is out of reach.
            None if message.starts_with("daemon error") => return None,
            None => message,
        };
        // The transaction's hex may follow on a line of its own.
        reason.trim().lines().next().map(String::from)
    }
}

impl Session {
    pub fn open(server: &ElectrumServer) -> Result<Self> {
        let stream = BufReader::new(server.connect()?);
        let mut session = Self {
            stream,
            last_id: 0,
            refuses_tokens: false,
            checked: None,
            notified: None,
        };
        session.call::<Value>("server.version", json!(["memo-host", ["1.4", "1.5.3"]]))?;
        Ok(session)
    }

    /// A server of another chain, or one that is far behind, would give wrong coins in silence.
    pub fn check_chain(&mut self, anchor: Option<BlockId>) -> Result<()> {
        if let Some(BlockId { height, hash }) = anchor.filter(|_| anchor != self.checked) {
            let header: String = (self.call("blockchain.block.header", json!([height])))
                .map_err(|error| anyhow!("it does not give block {height}: {error:#}"))?;
            let found = deserialize_hex::<Header>(&header)?.block_hash();
            ensure!(
                found == hash,
                "it is on another chain: its block {height} is {found}"
            );
            self.checked = anchor;
        }
        Ok(())
    }

    /// With CashTokens, if the server knows them.
    pub fn list_unspent<T: DeserializeOwned>(&mut self, script_hash: &str) -> Result<T> {
        const METHOD: &str = "blockchain.scripthash.listunspent";
        if !self.refuses_tokens {
            match self.call(METHOD, json!([script_hash, "include_tokens"])) {
                Err(error) if error.is::<Refused>() => {}
                outcome => return outcome,
            }
        }
        let unspent = self.call(METHOD, json!([script_hash]))?;
        self.refuses_tokens = true;
        Ok(unspent)
    }

    pub fn call<T: DeserializeOwned>(&mut self, method: &str, params: Value) -> Result<T> {
        let (request, id) = (self.request(method, &params), self.last_id);
        let mut reply = self.exchange(&request, |it| it["id"] == id)?;
        ensure!(reply["error"].is_null(), Refused(reply["error"].take()));
        Ok(serde_json::from_value(reply["result"].take())?)
    }

    /// Whether the server has agreed, for each script hash.
    pub fn subscribe(&mut self, hashes: &[String]) -> Result<Vec<bool>> {
        self.notified.get_or_insert_default();
        let params = Vec::from_iter(hashes.iter().map(|it| json!([it])));
        Ok(self
            .results_of(SUBSCRIBE, &params)?
            .iter()
            .map(Option::is_some)
            .collect())
    }

    /// The script hashes whose notifications have come with the replies so far.
    pub fn take_notified(&mut self) -> HashSet<String> {
        self.notified
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default()
    }

    /// A result for each of `params`, and `None` where that call is refused or has none.
    pub fn call_batch(&mut self, method: &str, params: &[Value]) -> Result<Vec<Option<Value>>> {
        let results = self.results_of(method, params)?.into_iter();
        Ok(results
            .map(|result| result.filter(|it| !it.is_null()))
            .collect())
    }

    fn results_of(&mut self, method: &str, params: &[Value]) -> Result<Vec<Option<Value>>> {
        let first = self.last_id + 1;
        let replies = match &*Vec::from_iter(params.iter().map(|it| self.request(method, it))) {
            [only] => vec![self.exchange(only, |it| it["id"] == first)?],
            all => {
                match self.exchange(&all.into(), |it| it.is_array() || !it["error"].is_null())? {
                    Value::Array(replies) => replies,
                    reply => bail!(BatchRefused(format!(
                        "it answers a batch with {}",
                        reply["error"]
                    ))),
                }
            }
        };
        let mut results = vec![None; params.len()];
        for mut reply in replies {
            let refusal = Refused(reply["error"].take());
            ensure!(!refusal.is_overload(), refusal);
            let place = reply["id"].as_u64().and_then(|id| id.checked_sub(first));
            if let Some(slot) = place.and_then(|it| results.get_mut(it as usize)) {
                *slot = refusal.0.is_null().then(|| reply["result"].take());
            }
        }
        Ok(results)
    }

    fn request(&mut self, method: &str, params: &Value) -> Value {
        self.last_id += 1;
        json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params })
    }

    fn exchange(&mut self, request: &Value, is_reply: impl Fn(&Value) -> bool) -> Result<Value> {
        self.stream
            .get_mut()
            .write_all(format!("{request}\n").as_bytes())?;
        self.stream.get_mut().flush()?;
        let mut deadline = Instant::now() + REPLY_TIME;
        loop {
            let mut line = Vec::new();
            while !line.ends_with(b"\n") && line.len() < LINE_BYTES as usize {
                ensure!(Instant::now() < deadline, "it does not reply in time");
                let ready = self.stream.fill_buf()?.len() as u64;
                let read = (&mut self.stream)
                    .take(ready)
                    .read_until(b'\n', &mut line)?;
                if read == 0 {
                    break;
                }
                deadline += TIME_PER_BYTE * read as u32;
            }
            ensure!(
                line.len() < LINE_BYTES as usize,
                BatchRefused(format!("its reply is over {} MiB", LINE_BYTES >> 20))
            );
            ensure!(line.ends_with(b"\n"), "it has closed the connection");
            let reply: Value = serde_json::from_slice(&line)?;
            if is_reply(&reply) {
                return Ok(reply);
            }
            if let Some(notified) = self
                .notified
                .as_mut()
                .filter(|_| reply["method"] == SUBSCRIBE)
            {
                notified.extend(reply["params"][0].as_str().map(String::from));
            }
            deadline -= TIME_PER_BYTE * line.len() as u32;
        }
    }
}
