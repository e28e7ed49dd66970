//! What has gone wrong, its remedy, and whether to try again.

use std::error::Error as _;
use std::io;
use std::path::PathBuf;

use itertools::Itertools;

use crate::server::{Server, Silent};

/// No host answers in this data folder.
#[derive(Debug, thiserror::Error)]
#[error("no memo-host is running on the data folder {}", .0.display())]
pub struct NoHost(pub PathBuf);

#[derive(Debug, thiserror::Error)]
#[error("another exporter is writing to the schema {0}: stop it, or name another with --schema")]
pub struct Taken(pub String);

#[derive(Debug, thiserror::Error)]
#[error("something else has moved the cursor")]
pub struct CursorMoved;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The database is not there, for now.
    Unreachable,
    /// It may pass by itself.
    Passing,
    /// The host is not there, for now.
    NoHost,
    /// It passes once the operator has acted, with no change to this command.
    Waiting,
    /// Another session has the lock, which may be one that this exporter has lost.
    Taken,
    Final,
}

pub struct Failure {
    pub kind: Kind,
    /// One line.
    pub message: String,
}

const UNREACHABLE: &str = "check that it runs, and the URL's host and port";
const PASSWORD: &str = "check the user, and put the password in PGPASSWORD or the URL";

impl Failure {
    pub fn of(error: &anyhow::Error, server: &Server) -> Self {
        let Some(cause) = error.downcast_ref::<postgres::Error>() else {
            let (kind, remedy) = match error {
                _ if error.is::<NoHost>() => (
                    Kind::NoHost,
                    ": start it with `memo-host run`, and the export goes on from its cursor",
                ),
                _ if error.is::<Silent>() => (
                    Kind::Unreachable,
                    "; check that it is not frozen, and the URL's host and port",
                ),
                _ if error.is::<Taken>() => (Kind::Taken, ""),
                _ if error.is::<CursorMoved>() => (Kind::Passing, ""),
                _ => (Kind::Final, ""),
            };
            return Self {
                kind,
                message: format!("{error:#}{remedy}"),
            };
        };
        let (what, (kind, remedy)) = match cause.as_db_error() {
            Some(it) => (
                [it.message()].into_iter().chain(it.detail()).join(": "),
                of_state(it.code().code()),
            ),
            None => (
                cause
                    .source()
                    .map_or(cause.to_string(), ToString::to_string),
                of_client(cause),
            ),
        };
        let doing = error
            .chain()
            .take_while(|it| !it.is::<postgres::Error>())
            .map(|it| format!("{it}: "));
        let what = what.split_whitespace().join(" ");
        let message = format!(
            "{}PostgreSQL at {server}: {}; {remedy}",
            String::from_iter(doing),
            what.trim_end_matches('.')
        );
        Self { kind, message }
    }
}

/// By the server's SQLSTATE.
fn of_state(code: &str) -> (Kind, &'static str) {
    match (code, &code[..code.len().min(2)]) {
        ("28P01", _) => (Kind::Final, PASSWORD),
        (_, "28") => (
            Kind::Final,
            "check the URL's user and sslmode, and that pg_hba.conf admits them",
        ),
        ("3D000", _) => (Kind::Final, "make it with `createdb`, or correct the URL"),
        ("42501", _) => (
            Kind::Final,
            "connect as the schema's owner, or for a new one GRANT CREATE ON DATABASE to this user",
        ),
        ("42P07" | "42710", _) => (
            Kind::Final,
            "rename that, or name another schema with --schema",
        ),
        ("42P01" | "42703", _) => (
            Kind::Final,
            "if its tables were changed by hand, drop the schema and export again",
        ),
        ("2BP01", _) => (
            Kind::Waiting,
            "the plugin has changed its views: drop what depends on them",
        ),
        ("23503", _) => (
            Kind::Waiting,
            "a reorg deletes rows, so give that foreign key ON DELETE CASCADE",
        ),
        ("25006", _) => (
            Kind::Waiting,
            "export to the primary, and not to a standby or as a read-only user",
        ),
        ("53100", _) => (
            Kind::Waiting,
            "free space on the database's disk, and the export goes on from its cursor",
        ),
        ("53300", _) => (
            Kind::Unreachable,
            "close some connections, or raise max_connections",
        ),
        // On a full disk, a login fails with an internal error.
        (_, "53" | "58" | "XX") => (
            Kind::Waiting,
            "check the server's free space and memory, and its log",
        ),
        ("57P03", _) | (_, "40" | "55") => (Kind::Passing, "try again later"),
        (_, "08" | "57") => (Kind::Unreachable, UNREACHABLE),
        _ => (Kind::Final, "the server's log has the statement"),
    }
}

/// The client library tells its own errors apart only in words.
fn of_client(error: &postgres::Error) -> (Kind, &'static str) {
    let io = error.source().and_then(|it| it.downcast_ref::<io::Error>());
    let is_refused_by_tls = io
        .and_then(io::Error::get_ref)
        .is_some_and(|it| it.is::<rustls::Error>());
    let words = error.to_string();
    match io {
        _ if is_refused_by_tls => (
            Kind::Final,
            "check the URL's host, and name the certificate's authority with sslrootcert=FILE",
        ),
        Some(_) => (Kind::Unreachable, UNREACHABLE),
        None if error.is_closed() || words.contains("timeout") => (Kind::Unreachable, UNREACHABLE),
        None if words.contains("TLS") => (
            Kind::Final,
            "turn on ssl in postgresql.conf, or lower the URL's sslmode",
        ),
        None if error
            .source()
            .is_some_and(|it| it.to_string().contains("password"))
            || words.contains("authentication") =>
        {
            (Kind::Final, PASSWORD)
        }
        None => (
            Kind::Final,
            "check the URL, and that it names a PostgreSQL server",
        ),
    }
}
