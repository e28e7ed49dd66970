//! One connection's JSON-RPC: a line for each request and each reply.

use std::io::{BufRead, BufReader, Read, Write};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use bitcoin::block::Header;
use bitcoin::consensus::encode::deserialize_hex;
use memo_primitives::BlockId;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::server::{ElectrumServer, Stream};

const LINE_BYTES: u64 = 16 << 20;
/// For a server that keeps sending other things than the reply.
const REPLY_TIME: Duration = Duration::from_secs(20);

pub struct Session {
    stream: BufReader<Box<dyn Stream>>,
    last_id: u64,
    /// Its version does not tell: ElectrumX agrees to 1.5, and knows no tokens.
    refuses_tokens: bool,
    checked: Option<BlockId>,
}

/// An error that the server has answered with. The connection is still good.
#[derive(Debug, thiserror::Error)]
#[error("it answers {0}")]
pub struct Refused(Value);

impl Session {
    pub fn open(server: &ElectrumServer) -> Result<Self> {
        let stream = BufReader::new(server.connect()?);
        let mut session = Self {
            stream,
            last_id: 0,
            refuses_tokens: false,
            checked: None,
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
        self.last_id += 1;
        let request =
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        self.stream
            .get_mut()
            .write_all(format!("{request}\n").as_bytes())?;
        self.stream.get_mut().flush()?;
        let started = Instant::now();
        loop {
            let mut line = Vec::new();
            (&mut self.stream)
                .take(LINE_BYTES)
                .read_until(b'\n', &mut line)?;
            ensure!(
                line.ends_with(b"\n"),
                "its reply is cut short, or over {} MiB",
                LINE_BYTES >> 20
            );
            let mut reply: Value = serde_json::from_slice(&line)?;
            if reply["id"] == self.last_id {
                ensure!(reply["error"].is_null(), Refused(reply["error"].take()));
                return Ok(serde_json::from_value(reply["result"].take())?);
            }
            ensure!(started.elapsed() < REPLY_TIME, "it does not reply");
        }
    }
}
