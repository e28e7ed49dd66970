//! The Unix socket: a command as one line of JSON, and lines of messages back.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;
use std::{env, fs, thread};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use socket2::{Domain, SockAddr, Socket, Type};

use super::{Command, Message, Running, Tell};

/// Both ends move into the data folder and use this bare name, because a
/// socket's whole path may be only about 100 bytes long.
const SOCKET: &str = "admin.sock";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Line {
    Message(Message),
    End(Result<(), String>),
}

/// The caller must have claimed `folder`.
pub fn listen(folder: &Path) -> Result<UnixListener> {
    bind(folder).with_context(|| format!("cannot create {}", folder.join(SOCKET).display()))
}

pub fn serve(listener: &UnixListener, host: Running) -> Result<()> {
    let host = Arc::new(host);
    for stream in listener.incoming().flatten() {
        let (host, thread) = (host.clone(), thread::Builder::new().name("command".into()));
        // Without a thread, the operator sees the connection close.
        let _ = thread.spawn(move || answer(&stream, &host));
    }
    Ok(())
}

fn bind(folder: &Path) -> io::Result<UnixListener> {
    env::set_current_dir(folder)?;
    // Left by an earlier host, if it is there at all.
    let _ = fs::remove_file(SOCKET);
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    socket.bind(&SockAddr::unix(SOCKET)?)?;
    // Before it listens, so that nobody else can ever have connected.
    fs::set_permissions(SOCKET, fs::Permissions::from_mode(0o600))?;
    socket.listen(16)?;
    Ok(socket.into())
}

fn answer(stream: &UnixStream, host: &Running) -> Result<()> {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line)?;
    let command = serde_json::from_str(&line)
        .context("the running host does not know this command; is it another version?");
    let outcome = command.and_then(|command| {
        host.execute(command, &mut |message| {
            send(stream, &Line::Message(message))
        })
    });
    send(
        stream,
        &Line::End(outcome.map_err(|error| format!("{error:#}"))),
    )
}

/// `None` if no host has the folder open.
pub fn connect(folder: &Path) -> Result<Option<UnixStream>> {
    match env::set_current_dir(folder).and_then(|()| UnixStream::connect(SOCKET)) {
        Ok(stream) => Ok(Some(stream)),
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

pub fn ask(stream: &UnixStream, command: &Command, tell: Tell) -> Result<()> {
    send(stream, command).map_err(|error| anyhow!("the host did not take the command: {error}"))?;
    for line in BufReader::new(stream).lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            Ok(Line::Message(message)) => tell(message)?,
            Ok(Line::End(outcome)) => return outcome.map_err(|reason| anyhow!(reason)),
            Err(_) => break,
        }
    }
    bail!("the host stopped before this was done; a swap or rescan goes on when it starts again")
}

fn send(mut stream: &UnixStream, message: &impl Serialize) -> Result<()> {
    Ok(stream.write_all((serde_json::to_string(message)? + "\n").as_bytes())?)
}
