//! Runs the real `memo-host` binary as an operator would.

mod client;
mod outcome;
mod waiting;

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{Seek, Write};
use std::net::{SocketAddr, TcpListener};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;
use ureq::Agent;

pub use self::client::Reply;
pub use self::outcome::Outcome;
use crate::SimNode;

/// Ends a test that would hang. It is no measure of speed.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);
pub(crate) const RETRY_INTERVAL: Duration = Duration::from_millis(5);

/// A temporary working folder, settings, and at most one `memo-host run` at a time.
///
/// Dropping it kills the process and removes the folder. A failing test gets the log.
pub struct Host {
    binary: PathBuf,
    folder: TempDir,
    environment: BTreeMap<String, String>,
    preparation: Option<String>,
    process: Option<Child>,
    url: Option<String>,
    agent: Agent,
}

/// Setting up.
impl Host {
    /// Not started, and without a node: for commands that need none.
    pub fn offline() -> Self {
        let agent = Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .max_redirects(0)
            .timeout_global(Some(PATIENCE));
        Self {
            binary: binary(),
            folder: TempDir::with_prefix("memo-host-").expect("a temporary folder"),
            // Or the default would reach for a port that is not the test's own.
            environment: [("ZMQ_PORT".into(), "0".into())].into(),
            preparation: None,
            process: None,
            url: None,
            agent: agent.build().into(),
        }
    }

    /// Only a client, of something that serves as a host does, such as a proxy.
    pub fn at(url: &str) -> Self {
        let mut client = Self::offline();
        client.url = Some(url.into());
        client
    }

    /// Not started. It will follow `node` closely, and serve on a free port.
    pub fn new(node: &SimNode) -> Self {
        let mut host = Self::offline().with("PORT", 0).with("POLL_INTERVAL_MS", 20);
        host.point_at(node);
        host
    }

    /// Not started. It will follow these regtest peers, and knows no node's RPC.
    pub fn of_peers(peers: &[SocketAddr], electrum: &str) -> Self {
        let mut host = Self::offline().with("PORT", 0).with("POLL_INTERVAL_MS", 20);
        host.point_at_peers(peers, electrum);
        host
    }

    /// Started, and at the node's tip.
    #[track_caller]
    pub fn synced(node: &SimNode) -> Self {
        let mut host = Self::new(node);
        host.sync(node);
        host
    }

    #[must_use]
    pub fn with(mut self, variable: &str, value: impl ToString) -> Self {
        self.set(variable, value);
        self
    }

    /// For the next start and later commands, which inherit no other variable.
    /// Runs this `memo-host`, such as an earlier release.
    pub fn with_binary(mut self, path: impl Into<PathBuf>) -> Self {
        self.binary = path.into();
        self
    }

    pub fn set(&mut self, variable: &str, value: impl ToString) {
        self.environment.insert(variable.into(), value.to_string());
    }

    pub fn unset(&mut self, variable: &str) {
        self.environment.remove(variable);
    }

    /// For the next start, as `ulimit -n` does.
    pub fn limit_open_files(&mut self, files: u32) {
        self.prepare_with(&format!("ulimit -n {files}"));
    }

    /// Shell commands, such as `ulimit`, to run before the next start and later commands.
    pub fn prepare_with(&mut self, script: &str) {
        self.preparation = Some(script.into());
    }

    pub fn point_at(&mut self, node: &SimNode) {
        let config = node.config();
        self.set("RPC_IP", "127.0.0.1");
        self.set("RPC_PORT", node.port());
        self.set("ZMQ_PORT", node.zmq_port().unwrap_or(0));
        self.set("RPC_USER", config.user);
        self.set("RPC_PASS", config.password);
    }

    pub fn point_at_peers(&mut self, peers: &[SocketAddr], electrum: &str) {
        self.set(
            "PEER",
            Vec::from_iter(peers.iter().map(SocketAddr::to_string)).join(","),
        );
        self.set("NETWORK", "regtest");
        self.set("ELECTRUM", electrum);
    }

    /// The working folder, where `.env` goes.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The default data folder.
    pub fn data_dir(&self) -> PathBuf {
        self.folder().join("memo-data")
    }
}

/// The process.
impl Host {
    /// Returns once the port is open, whether or not the node answers.
    #[track_caller]
    pub fn start(&mut self) {
        self.start_with(&[]);
    }

    /// Like [`start`](Self::start), with flags after `run`.
    #[track_caller]
    pub fn start_with(&mut self, flags: &[&str]) {
        self.launch(flags);
        self.url = Some(self.wait_for("the port to open", Self::logged_url));
    }

    /// Like [`start`](Self::start), but returns false if the host exits first.
    pub fn try_start(&mut self) -> bool {
        self.launch(&[]);
        while self.is_running() && self.logged_url().is_none() {
            thread::sleep(RETRY_INTERVAL);
        }
        self.url = self.logged_url();
        self.url.is_some()
    }

    #[track_caller]
    fn launch(&mut self, flags: &[&str]) {
        assert!(self.process.is_none(), "the host is running");
        self.prepare_data_dir();
        let log = File::create(self.log_path()).expect("a log file");
        let mut command = self.command(&[&["run"], flags].concat());
        let command = command.stdout(log.try_clone().unwrap()).stderr(log);
        self.process = Some(command.spawn().expect("memo-host should start"));
    }

    fn logged_url(&self) -> Option<String> {
        let log = self.log();
        let (url, _) = log.split_once("serving ")?.1.split_once(' ')?;
        Some(url.to_owned())
    }

    /// Starts, and waits for the node's tip.
    #[track_caller]
    pub fn sync(&mut self, node: &SimNode) {
        self.start();
        self.wait_for_tip(node);
    }

    /// Sends SIGTERM, and requires a clean exit.
    #[track_caller]
    pub fn stop(&mut self) {
        self.signal("TERM");
        let status = self.wait_for_exit().status;
        assert!(status.success(), "the host stopped with {status}");
    }

    /// Sends SIGKILL.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    #[track_caller]
    pub fn restart(&mut self) {
        self.stop();
        self.start();
    }

    /// Sends a signal by its name, such as `INT`.
    #[track_caller]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.pid());
        let status = Command::new("sh").args(["-c", &kill]).status();
        assert!(status.is_ok_and(|status| status.success()), "{kill} failed");
    }

    #[track_caller]
    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("the host is not running").id()
    }

    /// The most bytes that the process has held. Only Linux tells.
    pub fn peak_memory(&self) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).ok()?;
        let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
        Some(kibibytes.parse::<u64>().ok()? * 1024)
    }

    pub fn is_running(&mut self) -> bool {
        (self.process.as_mut()).is_some_and(|process| matches!(process.try_wait(), Ok(None)))
    }

    /// All output since the last start.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log_path()).unwrap_or_default()).into()
    }

    /// Runs a command to its end, in the working folder and with the same settings.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_with_input(arguments, b"")
    }

    #[track_caller]
    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> Outcome {
        // Files, unlike pipes, cannot fill up while nobody reads.
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        stdin.write_all(input).and(stdin.rewind()).unwrap();
        let process = (self.command(arguments).stdin(stdin))
            .stdout(stdout.try_clone().unwrap())
            .stderr(stderr.try_clone().unwrap())
            .spawn();
        let status = finish(process.expect("memo-host should start"));
        let [stdout, stderr] = [stdout, stderr].map(|mut file| {
            file.rewind().unwrap();
            std::io::read_to_string(file).expect("output should be UTF-8")
        });
        let Some(status) = status else {
            panic!("memo-host {arguments:?} did not end:\n{stderr}");
        };
        Outcome {
            status,
            stdout,
            stderr,
        }
    }

    /// Starts a command whose output is not wanted.
    pub fn spawn(&self, arguments: &[&str]) -> Child {
        let mut command = self.command(arguments);
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        process.expect("memo-host should start")
    }

    /// In the working folder and with the same settings, for the caller to start.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        if let Some(preparation) = &self.preparation {
            command = Command::new("/bin/sh");
            let script = format!(r#"{preparation} && exec "$0" "$@""#);
            command.args(["-c", &script]).arg(&self.binary);
        }
        command.args(arguments).current_dir(self.folder());
        command.env_clear().envs(&self.environment);
        command.stdin(Stdio::null());
        command
    }

    fn prepare_data_dir(&self) {
        let is_default =
            !self.environment.contains_key("DATA_DIR") && !self.folder().join(".env").exists();
        if is_default && !self.data_dir().exists() {
            self.share_compiled_plugins();
        }
    }

    /// Compiling a plugin to swap in would otherwise be most of a test's time. A start does this by
    /// itself for a new default data folder.
    pub fn share_compiled_plugins(&self) {
        let shared = binary().with_file_name("compiled-plugins");
        let mut folders = DirBuilder::new();
        folders.recursive(true).mode(0o700);
        if folders.create(&shared).is_ok() && folders.create(self.data_dir()).is_ok() {
            symlink(shared, self.data_dir().join("compiled")).expect("a link in a new folder");
        }
    }

    fn log_path(&self) -> PathBuf {
        self.folder().join("host.log")
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            eprintln!("--- the host's log ---\n{}", self.log());
        }
    }
}

/// A loopback port that was free a moment ago, for a program that cannot pick its own.
pub fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr());
    listener.expect("a free port").port()
}

/// Says so past the test runner, which hides what a passing test prints.
pub fn skip(reason: &str) {
    let test = thread::current();
    let name = test.name().unwrap_or("a test");
    let _ = writeln!(std::io::stderr(), "SKIPPED {name}: {reason}");
}

/// Waits for a process to exit, or kills it and returns `None`.
pub(crate) fn finish(mut process: Child) -> Option<ExitStatus> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(status) = process.try_wait().expect("a child can be waited for") {
            return Some(status);
        }
        thread::sleep(RETRY_INTERVAL);
    }
    let _ = process.kill();
    let _ = process.wait();
    None
}

/// Cargo names it to tests and benchmarks; other programs are built into the same folder.
/// `MEMO_HOST` names another, such as an earlier release.
fn binary() -> PathBuf {
    let named = env::var_os("MEMO_HOST").or_else(|| env::var_os("CARGO_BIN_EXE_memo-host"));
    named.map_or_else(
        || env::current_exe().unwrap().with_file_name("memo-host"),
        PathBuf::from,
    )
}
