//! Runs a real nginx.

use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command};
use std::thread;
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process};

use crate::host::{PATIENCE, RETRY_INTERVAL};

/// Dropping it ends the server.
pub struct Nginx(Child);

impl Nginx {
    /// `main` and `http` are directives for those two contexts. Returns once it listens at `address`,
    /// or `None` if nginx is not installed.
    pub fn start(folder: &Path, main: &str, http: &str, address: &str) -> Option<Self> {
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .concat();
        let configuration = format!(
            "daemon off; pid nginx.pid; {main} events {{}}\n\
             http {{ access_log off; {temporary}\n{http}\n}}"
        );
        fs::write(folder.join("nginx.conf"), configuration).expect("a file");
        let spawn = |program| {
            let mut command = Command::new(program);
            command.args(["-e", "error.log", "-c", "nginx.conf", "-p"]);
            command.arg(folder).spawn().ok()
        };
        let mut nginx = Self(spawn("nginx").or_else(|| spawn("/usr/sbin/nginx"))?);
        let deadline = Instant::now() + PATIENCE;
        loop {
            assert_eq!(nginx.0.try_wait().expect("its status"), None);
            if TcpStream::connect(address).is_ok() {
                return Some(nginx);
            }
            assert!(Instant::now() < deadline, "nginx does not listen");
            thread::sleep(RETRY_INTERVAL);
        }
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            // A kill would leave its workers running.
            let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
            let _ = self.0.wait();
        }
    }
}
