//! Runs a real Bitcoin Cash Node on regtest, on loopback. It connects to no peer.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Instant;
use std::{env, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use bitcoin::consensus::encode::serialize_hex;
use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::Agent;

use crate::host::{PATIENCE, RETRY_INTERVAL, finish};
use crate::{Block, ChainBuilder, Host, free_port, skip};

const FLAGS: [&str; 10] = [
    "-regtest",
    "-expire=0",
    "-listen=1",
    "-connect=0",
    "-dnsseed=0",
    "-discover=0",
    "-listenonion=0",
    "-rpcbind=127.0.0.1",
    "-rpcallowip=127.0.0.1",
    // A node whose tip is old takes itself to be syncing, and announces no blocks.
    "-maxtipage=2000000000",
];

/// A node skips the scripts of an assumed-valid block only under two weeks of headers.
const BURYING_HEADERS: usize = 2017;

/// It has no password, only its cookie. Dropping it kills the process and removes its folder.
pub struct RealNode {
    binary: PathBuf,
    folder: TempDir,
    flags: Vec<String>,
    port: u16,
    zmq_port: u16,
    peer_port: u16,
    process: Option<Child>,
    agent: Agent,
}

impl RealNode {
    /// If it is, says that the caller is skipped.
    pub fn is_missing() -> bool {
        let is_missing = env::var_os("BITCOIND").is_none_or(|path| path.is_empty());
        if is_missing {
            skip("set BITCOIND to the path of Bitcoin Cash Node's bitcoind");
        }
        is_missing
    }

    /// With further flags, such as `-txindex`.
    pub fn start(flags: &[&str]) -> Self {
        let binary = env::var_os("BITCOIND").expect("BITCOIND should be set");
        let agent = Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(PATIENCE));
        let mut node = Self {
            binary: binary.into(),
            folder: TempDir::with_prefix("memo-node-").expect("a temporary folder"),
            flags: flags.iter().map(|&flag| flag.into()).collect(),
            port: free_port(),
            zmq_port: free_port(),
            peer_port: free_port(),
            process: None,
            agent: agent.build().into(),
        };
        node.resume();
        node
    }

    /// With the blocks of a [`ChainBuilder::with_mined_money`], whose signatures it takes on trust.
    pub fn holding(chain: &ChainBuilder, flags: &[&str]) -> Self {
        let trust = format!("-assumevalid={}", chain.tip().hash());
        // Regtest would check its whole block index after each block.
        let node = Self::start(&[flags, &[&trust, "-checkblockindex=0"]].concat());
        let (blocks, burying) = (
            &chain.blocks()[1..],
            chain.clone().mine_empty(BURYING_HEADERS),
        );
        for block in blocks.iter().chain(&burying) {
            node.call("submitheader", json!([serialize_hex(block.header())]));
        }
        blocks.iter().for_each(|block| node.submit(block));
        node.call("invalidateblock", json!([burying[0].hash()]));
        node.call("syncwithvalidationinterfacequeue", json!([]));
        node
    }

    /// Not started. It will follow this node, and serve on a free port.
    pub fn host(&self) -> Host {
        Host::offline()
            .with("PORT", 0)
            .with("RPC_IP", "127.0.0.1")
            .with("RPC_PORT", self.port)
            .with("ZMQ_PORT", self.zmq_port)
            .with("RPC_COOKIE_FILE", self.cookie_file().display())
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("the node is stopped").id()
    }

    pub fn peer_address(&self) -> SocketAddr {
        ([127, 0, 0, 1], self.peer_port).into()
    }

    pub fn cookie_file(&self) -> PathBuf {
        self.folder.path().join("regtest/.cookie")
    }

    #[track_caller]
    pub fn stop(&mut self) {
        self.call("stop", json!([]));
        finish(self.process.take().expect("the node is stopped")).expect("the node should exit");
    }

    /// Starts on the same folder and ports, and returns once the node answers.
    #[track_caller]
    pub fn resume(&mut self) {
        self.resume_with(&[]);
    }

    /// With further flags, for this once.
    #[track_caller]
    pub fn resume_with(&mut self, flags: &[&str]) {
        assert!(self.process.is_none(), "the node is running");
        let log = File::create(self.log_path()).expect("a log file");
        let zmq = |topic| format!("-zmqpub{topic}=tcp://127.0.0.1:{}", self.zmq_port);
        let process = Command::new(&self.binary)
            .args(FLAGS)
            .arg(format!("-datadir={}", self.folder.path().display()))
            .arg(format!("-rpcport={}", self.port))
            .arg(format!("-bind={}", self.peer_address()))
            .args(["rawtx", "hashblock"].map(zmq))
            .args(&self.flags)
            .args(flags)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log)
            .spawn();
        self.process = Some(process.expect("BITCOIND should name a program"));
        let deadline = Instant::now() + PATIENCE;
        while let Err(error) = self.try_call("getblockcount", json!([])) {
            let is_running =
                (self.process.as_mut()).is_some_and(|it| it.try_wait().unwrap().is_none());
            assert!(
                is_running && Instant::now() < deadline,
                "the node did not start ({error}): {}",
                fs::read_to_string(self.log_path()).unwrap_or_default()
            );
            thread::sleep(10 * RETRY_INTERVAL);
        }
    }

    /// The node must find it valid, on whichever branch.
    #[track_caller]
    pub fn submit(&self, block: &Block) {
        let verdict = self.call("submitblock", json!([const_hex::encode(block.bytes())]));
        assert!(
            matches!(verdict.as_str(), None | Some("inconclusive" | "duplicate")),
            "the node refuses {block:?}: {verdict}"
        );
    }

    /// The result of a call, which must succeed.
    #[track_caller]
    pub fn call(&self, method: &str, params: Value) -> Value {
        match self.try_call(method, params) {
            Ok(result) => result,
            Err(error) => panic!("{method}: {error}"),
        }
    }

    pub fn try_call(&self, method: &str, params: Value) -> anyhow::Result<Value> {
        let cookie = BASE64_STANDARD.encode(fs::read(self.cookie_file())?);
        let response = (self.agent.post(format!("http://127.0.0.1:{}/", self.port)))
            .header("authorization", format!("Basic {cookie}"))
            .send(json!({ "method": method, "params": params }).to_string())?;
        let body = std::io::read_to_string(response.into_body().into_reader())?;
        let mut reply: Value = serde_json::from_str(&body)?;
        anyhow::ensure!(reply["error"].is_null(), "{}", reply["error"]);
        Ok(reply["result"].take())
    }

    fn log_path(&self) -> PathBuf {
        self.folder.path().join("errors.log")
    }
}

impl Drop for RealNode {
    fn drop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}
