//! Runs a real PostgreSQL on loopback, and exporters that write to it.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::Instant;
use std::{env, thread};

use postgres::{Client, NoTls, SimpleQueryMessage};
use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::{NamedTempFile, TempDir};

use crate::host::{PATIENCE, RETRY_INTERVAL};
use crate::{Host, SimNode, free_port, skip};

/// The server refuses to run as root.
const NOBODY: u32 = 65534;

/// Dropping it ends the server and removes its folder.
pub struct Postgres {
    programs: PathBuf,
    folder: TempDir,
    port: u16,
    process: Option<Child>,
}

/// A `memo-host export` in the background. Dropping it kills the process.
pub struct Exporter {
    process: Child,
    log: NamedTempFile,
}

impl Postgres {
    /// Of the superuser `memo`.
    pub const PASSWORD: &str = "hunter2";

    /// `None` after saying that the caller is skipped. `scripts/with-postgres` sets what it needs.
    pub fn start() -> Option<Self> {
        let Some(programs) = env::var_os("POSTGRES_BIN") else {
            skip("run it under scripts/with-postgres");
            return None;
        };
        let folder = TempDir::with_prefix("memo-postgres-").expect("a temporary folder");
        let mut server = Self {
            programs: programs.into(),
            folder,
            port: 0,
            process: None,
        };
        hand_over(server.folder.path());
        let password = server.write("password", Self::PASSWORD);
        let flags = "--no-sync --username memo --auth scram-sha-256 --encoding UTF8 --locale C --pgdata data --pwfile";
        let made = server
            .command("initdb")
            .args(flags.split(' '))
            .arg(password)
            .output();
        let made = made.expect("POSTGRES_BIN should have initdb");
        assert!(made.status.success(), "{made:?}");
        // Another test may take the port before the server does.
        for _ in 0..5 {
            server.port = free_port();
            if server.try_resume() {
                return Some(server);
            }
        }
        panic!("PostgreSQL does not start");
    }

    /// With the superuser and its password.
    pub fn url(&self) -> String {
        self.url_of(&format!("memo:{}", Self::PASSWORD), "postgres")
    }

    pub fn url_of(&self, credentials: &str, database: &str) -> String {
        format!(
            "postgres://{credentials}@127.0.0.1:{}/{database}",
            self.port
        )
    }

    pub fn connect(&self) -> Client {
        self.try_connect().expect("the server should answer")
    }

    pub fn try_connect(&self) -> Option<Client> {
        Client::connect(&self.url(), NoTls).ok()
    }

    /// Runs statements, and gives each row as its values with `|` between them.
    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        self.try_rows(sql)
            .unwrap_or_else(|error| panic!("{sql}: {error:?}"))
    }

    pub fn try_rows(&self, sql: &str) -> Result<Vec<String>, postgres::Error> {
        let messages = Client::connect(&self.url(), NoTls)?.simple_query(sql)?;
        let rows = messages.iter().filter_map(|message| match message {
            SimpleQueryMessage::Row(row) => Some(
                Vec::from_iter((0..row.len()).map(|it| row.get(it).unwrap_or("NULL"))).join("|"),
            ),
            _ => None,
        });
        Ok(rows.collect())
    }

    /// Until the schema `memo` is at the node's tip.
    #[track_caller]
    pub fn wait_for_tip(&self, node: &SimNode) {
        self.wait_for(
            "SELECT block_hash FROM memo.cursor",
            &node.tip().to_string(),
        );
    }

    /// Until a query gives this one row.
    #[track_caller]
    pub fn wait_for(&self, sql: &str, row: &str) {
        let deadline = Instant::now() + PATIENCE;
        while let found = self.try_rows(sql)
            && !found.as_ref().is_ok_and(|it| *it == [row])
        {
            assert!(
                Instant::now() < deadline,
                "{sql} gives {found:?}, and never {row}"
            );
            thread::sleep(4 * RETRY_INTERVAL);
        }
    }

    /// Ends every process at once, with no checkpoint, so that the next start recovers as from a kill.
    pub fn crash(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = kill_process(Pid::from_child(&process), Signal::QUIT);
            let _ = process.wait();
        }
    }

    pub fn resume(&mut self) {
        assert!(self.try_resume(), "PostgreSQL does not start again");
    }

    /// A file that only the server can read.
    pub fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, content).expect("a file");
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).expect("a mode");
        hand_over(&path);
        path
    }

    /// One of PostgreSQL's programs, in the server's folder and as its user.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.current_dir(self.folder.path()).env_clear();
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn try_resume(&mut self) -> bool {
        let log = File::options()
            .create(true)
            .append(true)
            .open(self.folder.path().join("log"));
        let flags = format!(
            "-D data -h 127.0.0.1 -p {} -c unix_socket_directories=",
            self.port
        );
        let process = self
            .command("postgres")
            .args(flags.split(' '))
            .stderr(log.expect("a log"))
            .spawn();
        self.process = Some(process.expect("POSTGRES_BIN should have postgres"));
        let (deadline, own) = (
            Instant::now() + PATIENCE,
            self.folder
                .path()
                .file_name()
                .expect("a name")
                .to_string_lossy(),
        );
        while !self
            .try_rows("SHOW data_directory")
            .is_ok_and(|it| it[0].contains(&*own))
        {
            if self
                .process
                .take_if(|it| it.try_wait().is_ok_and(|it| it.is_some()))
                .is_some()
            {
                return false;
            }
            assert!(Instant::now() < deadline, "PostgreSQL does not answer");
            thread::sleep(4 * RETRY_INTERVAL);
        }
        true
    }
}

fn hand_over(path: &Path) {
    if geteuid().is_root() {
        chown(path, Some(NOBODY), Some(NOBODY)).expect("a new owner");
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
        if thread::panicking() {
            let log = fs::read(self.folder.path().join("log")).unwrap_or_default();
            eprintln!(
                "--- PostgreSQL's log ---\n{}",
                String::from_utf8_lossy(&log[log.len().saturating_sub(3000)..])
            );
        }
    }
}

impl Exporter {
    pub fn start(host: &Host, url: &str, flags: &[&str]) -> Self {
        let log = NamedTempFile::new().expect("a log");
        let mut command = host.command(&[&["export", "--to", url], flags].concat());
        let process = command.stderr(log.reopen().expect("a log")).spawn();
        Self {
            process: process.expect("memo-host should start"),
            log,
        }
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// `None` while it runs.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().expect("a child")
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap_or_default()
    }

    #[track_caller]
    pub fn wait_for_log(&self, text: &str) {
        let deadline = Instant::now() + PATIENCE;
        while !self.log().contains(text) {
            assert!(
                Instant::now() < deadline,
                "the exporter never says {text:?}"
            );
            thread::sleep(RETRY_INTERVAL);
        }
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if thread::panicking() {
            eprintln!("--- the exporter's log ---\n{}", self.log());
        }
    }
}
