//! Waits for a host to reach some state.

use std::thread;
use std::time::Instant;

use super::{Host, Outcome, PATIENCE, RETRY_INTERVAL, Reply, finish};
use crate::SimNode;

impl Host {
    /// Polls `probe` until it gives a value. Panics if the host exits first.
    #[track_caller]
    pub fn wait_for<T>(&mut self, goal: &str, mut probe: impl FnMut(&Self) -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let was_running = self.is_running();
            if let Some(value) = probe(self) {
                return value;
            }
            assert!(was_running, "the host exited during the wait for {goal}");
            assert!(Instant::now() < deadline, "gave up waiting for {goal}");
            thread::sleep(RETRY_INTERVAL);
        }
    }

    /// Until the node's present tip is both known to the host and served by it.
    #[track_caller]
    pub fn wait_for_tip(&mut self, node: &SimNode) {
        let (hash, height) = (node.tip().to_string(), node.height());
        self.wait_for(&format!("block {height}, {hash}"), |host| {
            let status = host.status();
            (status["hash"] == hash && status["nodeHeight"] == height).then_some(())
        });
    }

    /// Until the node's tip is served with exactly those of its mempool that the host keeps.
    #[track_caller]
    pub fn wait_for_mempool(&mut self, node: &SimNode) {
        self.wait_for_tip(node);
        let memos = node.mempool_kept(self.status()["plugin"]["features"][0] == "tokens");
        self.wait_for(&format!("{} pending transactions", memos.len()), |host| {
            let is_pending =
                |txid| host.get(&format!("/v1/transactions/{txid}")).json()["status"] == "pending";
            let mempool = &host.status()["mempool"];
            let is_whole = mempool["state"] == "live" && mempool["pending"] == memos.len();
            (is_whole && memos.iter().all(is_pending)).then_some(())
        });
    }

    /// Until `/health` has this `status`.
    #[track_caller]
    pub fn wait_for_health(&mut self, status: &str) -> Reply {
        self.wait_for(&format!("the health {status:?}"), |host| {
            Some(host.get("/health")).filter(|reply| reply.json()["status"] == status)
        })
    }

    /// Returns the first line that has `text`.
    #[track_caller]
    pub fn wait_for_log(&mut self, text: &str) -> String {
        self.wait_for(&format!("{text:?} in the log"), |host| {
            let log = host.log();
            let mut lines = log.split_inclusive('\n');
            let line = lines.find(|line| line.contains(text) && line.ends_with('\n'))?;
            Some(line.trim_end().to_owned())
        })
    }

    /// The log is the outcome's `stderr`.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> Outcome {
        let process = self.process.take().expect("the host is not running");
        Outcome {
            status: finish(process).expect("the host should have exited"),
            stdout: String::new(),
            stderr: self.log(),
        }
    }
}
