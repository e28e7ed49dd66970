//! Runs a real ElectrumX beside a real node, on loopback.

use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Instant;
use std::{env, fs, thread};

use tempfile::TempDir;

use crate::host::{PATIENCE, RETRY_INTERVAL};
use crate::{RealNode, free_port, skip};

/// Dropping it kills the process and removes its folder.
pub struct RealElectrum {
    process: Child,
    port: u16,
    _folder: TempDir,
}

impl RealElectrum {
    /// If it is, or the node, says that the caller is skipped.
    pub fn is_missing() -> bool {
        let is_missing = env::var_os("ELECTRUMX").is_none_or(|path| path.is_empty());
        if is_missing {
            skip("set ELECTRUMX to the path of electrumx_server");
        }
        is_missing || RealNode::is_missing()
    }

    /// Returns once it has caught up. The node needs `-txindex`.
    pub fn beside(node: &RealNode) -> Self {
        let (folder, port) = (
            TempDir::with_prefix("memo-electrum-").expect("a temporary folder"),
            free_port(),
        );
        let cookie = fs::read_to_string(node.cookie_file()).expect("the node's cookie");
        let process = Command::new(env::var_os("ELECTRUMX").expect("ELECTRUMX should be set"))
            .envs([
                ("COIN", "BitcoinCash"),
                ("NET", "regtest"),
                ("DB_ENGINE", "leveldb"),
                ("PEER_DISCOVERY", "off"),
            ])
            .envs([
                ("ALLOW_ROOT", "1"),
                ("COST_SOFT_LIMIT", "0"),
                ("COST_HARD_LIMIT", "0"),
            ])
            .env(
                "DAEMON_URL",
                format!("http://{cookie}@127.0.0.1:{}", node.port()),
            )
            .env("SERVICES", format!("tcp://127.0.0.1:{port}"))
            .env("DB_DIRECTORY", folder.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let server = Self {
            process: process.expect("ELECTRUMX should name a program"),
            port,
            _folder: folder,
        };
        let deadline = Instant::now() + PATIENCE;
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(Instant::now() < deadline, "ElectrumX did not start");
            thread::sleep(10 * RETRY_INTERVAL);
        }
        server
    }

    /// As `ELECTRUM` takes it.
    pub fn url(&self) -> String {
        format!("tcp://127.0.0.1:{}", self.port)
    }
}

impl Drop for RealElectrum {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
