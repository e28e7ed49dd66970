//! `export`, to standard output or to PostgreSQL.

use std::path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use memo_index::protocol::{ChangesRequest, Cursor};
use memo_index::{ReadCommand, Selection, SendMessage, execute_offline};
use memo_postgres::{Export, NoHost, Schema, Server};
use memo_serve::admin::{self, HostStopped};

use super::console;
use crate::built_in::BUILT_IN;
use crate::settings::Settings;

const URL: &str = "postgres://USER@HOST/DATABASE";

#[derive(Args)]
pub struct Arguments {
    /// The first height [default: the start of the index]
    #[arg(long, value_name = "HEIGHT", alias = "from-height")]
    from: Option<u32>,

    /// The last height [default: the tip], or a database as postgres://USER@HOST/DATABASE
    // Not parsed by clap, whose errors would repeat a password.
    #[arg(long, value_name = "HEIGHT|URL")]
    to: Option<String>,

    #[arg(long, hide = true)]
    to_height: Option<u32>,

    /// Only these kinds of action, such as post,reply
    #[arg(long, value_delimiter = ',', alias = "action")]
    kind: Vec<String>,

    /// What to print [default: jsonl]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    /// Keep the database up with the running host
    #[arg(long)]
    follow: bool,

    /// The database's schema [default: memo]
    #[arg(long, value_name = "NAME")]
    schema: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A JSON object on each line
    #[value(alias = "json")]
    Jsonl,
    /// For spreadsheets
    Csv,
}

pub fn run(arguments: Arguments, settings: &Settings) -> Result<()> {
    let Arguments {
        from,
        to,
        to_height,
        kind,
        format,
        follow,
        schema,
    } = arguments;
    let to = to.as_deref().map(str::trim);
    if let Some(url) = to.filter(|it| Server::is_url(it)) {
        ensure!(
            from.or(to_height).is_none() && kind.is_empty() && format.is_none(),
            "a database gets every action, so leave out --from, --to-height, --kind and --format, and select with SQL"
        );
        let export = Export {
            server: Server::parse(url, settings.pgpassword.as_deref())?,
            schema: Schema::new(schema.as_deref().unwrap_or("memo"))?,
            follow,
        };
        return to_database(&export, settings);
    }
    let to = to.map(str::parse).transpose().ok();
    let to = to.with_context(|| format!("--to is neither a height nor a URL such as {URL}"))?;
    ensure!(
        !follow && schema.is_none(),
        "--follow and --schema are for a database: add --to {URL}"
    );
    let selection = Selection {
        from,
        to: to.or(to_height),
        kind,
    };
    let command = match format {
        None | Some(Format::Jsonl) => ReadCommand::Export(selection),
        Some(Format::Csv) => ReadCommand::ExportCsv(selection),
    };
    console::run(settings, command.into())
}

fn to_database(export: &Export, settings: &Settings) -> Result<()> {
    let (folder, follow) = (path::absolute(&settings.data_dir)?, export.follow);
    ensure!(
        folder.is_dir(),
        "{} holds no index: name the host's folder with --data-dir",
        folder.display()
    );
    // A host that was running may start again, and must then find its folder free.
    let may_open = AtomicBool::new(!follow);
    let ask = |cursor: Option<Cursor>, send: SendMessage| {
        let command = ReadCommand::Changes(ChangesRequest { cursor, follow });
        let no_host = || NoHost(folder.clone());
        let Some(stream) = admin::connect(&folder)? else {
            ensure!(may_open.load(Ordering::Relaxed), no_host());
            return execute_offline(&folder, BUILT_IN, command, send);
        };
        may_open.store(false, Ordering::Relaxed);
        match admin::ask(&stream, &command.into(), send) {
            Err(error) if error.is::<HostStopped>() => bail!(no_host()),
            outcome => outcome,
        }
    };
    console::showing(|show| export.run(&ask, show))
}
