//! The operator's way to a running host: a Unix socket in its data folder, and never the public
//! port. A command is one line of JSON, and lines of messages come back.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::thread;

use anyhow::{Context, Result, anyhow, bail};
use memo_index::{Command, Index, Message, SendMessage};
use serde::{Deserialize, Serialize};
use socket2::{Domain, SockAddr, Socket, Type};

const SOCKET: &str = "admin.sock";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Line {
    Message(Message),
    End(Result<(), String>),
}

/// The error of a command whose host has gone before its end.
#[derive(Debug, thiserror::Error)]
#[error("the host stopped before this was done; a swap or rescan goes on when it starts again")]
pub struct HostStopped;

/// The caller must have claimed `folder`.
pub fn listen(folder: &Path) -> Result<UnixListener> {
    bind(folder).with_context(|| format!("cannot create {}", folder.join(SOCKET).display()))
}

pub fn serve(listener: &UnixListener, index: &Index) -> Result<()> {
    for stream in listener.incoming().flatten() {
        let (index, thread) = (index.clone(), thread::Builder::new().name("command".into()));
        // Without a thread, the operator sees the connection close.
        let _ = thread.spawn(move || answer(&stream, &index));
    }
    Ok(())
}

/// A socket's address holds only about 100 bytes, so a folder with a long path is reached through a
/// short link: Linux has one for each open file, and elsewhere one is made for this call.
fn with_address<T>(folder: &Path, call: impl FnOnce(&SockAddr) -> io::Result<T>) -> io::Result<T> {
    if let Ok(address) = SockAddr::unix(folder.join(SOCKET)) {
        return call(&address);
    }
    if cfg!(target_os = "linux") {
        let folder = File::open(folder)?;
        return call(&SockAddr::unix(format!(
            "/proc/self/fd/{}/{SOCKET}",
            folder.as_raw_fd()
        ))?);
    }
    let temporary =
        tempfile::tempdir().map_err(|error| io::Error::other(format!("TMPDIR: {error}")))?;
    let link = temporary.path().join("data");
    symlink(folder.canonicalize()?, &link)?;
    call(&SockAddr::unix(link.join(SOCKET))?)
}

fn bind(folder: &Path) -> io::Result<UnixListener> {
    let path = folder.join(SOCKET);
    // An earlier host may have left one.
    let _ = fs::remove_file(&path);
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    with_address(folder, |address| socket.bind(address))?;
    // Before it listens, so that nobody else can ever have connected.
    fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
    socket.listen(16)?;
    Ok(socket.into())
}

fn answer(stream: &UnixStream, index: &Index) -> Result<()> {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line)?;
    let command = serde_json::from_str(&line)
        .context("the running host does not know this command; is it another version?");
    let outcome = command.and_then(|command| {
        index.execute(command, &mut |message| {
            write_line(stream, &Line::Message(message))
        })
    });
    write_line(
        stream,
        &Line::End(outcome.map_err(|error| format!("{error:#}"))),
    )
}

/// `None` if no host has the folder open.
pub fn connect(folder: &Path) -> Result<Option<UnixStream>> {
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    match with_address(folder, |address| socket.connect(address)) {
        Ok(()) => Ok(Some(socket.into())),
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::NotFound | ErrorKind::ConnectionRefused
            ) =>
        {
            Ok(None)
        }
        Err(error) => bail!(
            "cannot reach the host of {} ({error}): run this as the user that runs it",
            folder.display()
        ),
    }
}

pub fn ask(stream: &UnixStream, command: &Command, send: SendMessage) -> Result<()> {
    write_line(stream, command).map_err(|_| HostStopped)?;
    for line in BufReader::new(stream).lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            Ok(Line::Message(message)) => send(message)?,
            Ok(Line::End(outcome)) => return outcome.map_err(|reason| anyhow!(reason)),
            Err(_) => break,
        }
    }
    bail!(HostStopped)
}

fn write_line(mut stream: &UnixStream, message: &impl Serialize) -> Result<()> {
    Ok(stream.write_all((serde_json::to_string(message)? + "\n").as_bytes())?)
}
