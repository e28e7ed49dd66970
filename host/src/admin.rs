//! The Unix socket through which commands reach the running host: one line of
//! JSON each way. It lives in the data folder, and only its owner may use it.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::status::Status;

/// Both ends move into the data folder and use this bare name, because a
/// socket's whole path may be only about 100 bytes long.
const SOCKET: &str = "admin.sock";

#[derive(Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "camelCase")]
pub enum Command {
    Status,
}

/// The caller must have claimed `folder`.
pub fn serve(folder: &Path, status: Arc<Status>) -> Result<()> {
    let listener = listen(folder)
        .with_context(|| format!("cannot create {}", folder.join(SOCKET).display()))?;
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let status = status.clone();
            thread::spawn(move || answer(&stream, &status));
        }
    });
    Ok(())
}

fn listen(folder: &Path) -> io::Result<UnixListener> {
    env::set_current_dir(folder)?;
    // Left by an earlier host, if it is there at all.
    let _ = fs::remove_file(SOCKET);
    let listener = UnixListener::bind(SOCKET)?;
    fs::set_permissions(SOCKET, fs::Permissions::from_mode(0o600))?;
    Ok(listener)
}

fn answer(stream: &UnixStream, status: &Status) -> Result<()> {
    match receive(stream)? {
        Command::Status => send(stream, &status.report()),
    }
}

pub fn ask<T: DeserializeOwned>(folder: &Path, command: &Command) -> Result<T> {
    let stream = match env::set_current_dir(folder).and_then(|()| UnixStream::connect(SOCKET)) {
        Ok(stream) => stream,
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused => bail!(
                "no memo-host is running on the data folder {}: start it with `memo-host run`, \
                 or name its folder with --data-dir",
                folder.display()
            ),
            _ => bail!(
                "cannot reach the host of {} ({error}): run this as the user that runs it",
                folder.display()
            ),
        },
    };
    send(&stream, command)?;
    receive(&stream).context("the host gave no answer")
}

fn send(mut stream: &UnixStream, message: &impl Serialize) -> Result<()> {
    Ok(writeln!(stream, "{}", serde_json::to_string(message)?)?)
}

fn receive<T: DeserializeOwned>(stream: &UnixStream) -> Result<T> {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
