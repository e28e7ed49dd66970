//! The command line.

mod console;
mod decode;
mod export;
mod logging;
mod scaffold;
mod status;
mod verify;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use indicatif::MultiProgress;
use memo_index::{self as index, Hiding, PluginFile, ReadCommand};
use memo_store::Backups;
use tracing::{info, warn};

use self::console::plugin_file;
use crate::daemon;
use crate::settings::{self, LogFormat, Settings, paths};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Follow the node and serve the API
    Run,
    /// Show how the running host is doing
    Status(status::Arguments),
    /// Print a raw transaction's signer and actions as JSON
    Decode(decode::Arguments),
    /// Try out or change the handlers, without stopping the host
    #[command(subcommand)]
    Plugin(PluginCommand),
    /// Fetch what the archive lacks for a plugin, or for a lower --start-block-height
    Rescan {
        /// The plugin whose prefixes are wanted [default: the one that was last refused]
        #[arg(value_parser = paths::parser())]
        file: Option<PathBuf>,
    },
    /// Stop showing transactions or addresses, on every route and stream
    #[command(subcommand)]
    Hide(HideCommand),
    /// Print a hash of the confirmed state, which is equal on hosts that agree
    Digest,
    /// Print confirmed actions as JSON Lines or CSV, or keep them in PostgreSQL
    Export(export::Arguments),
    /// Make a backup in a new folder, while the host serves or is stopped
    Backup {
        #[arg(value_parser = paths::absolute_parser())]
        destination: PathBuf,
    },
    /// Recheck a data folder or a backup from someone else, without changing it
    Verify(verify::Arguments),
    /// Check a backup's checksums, and fill a new --data-dir from it
    Restore {
        #[arg(value_parser = paths::parser())]
        source: PathBuf,
    },
}

#[derive(Subcommand)]
enum HideCommand {
    /// Hide these
    Add(Entries),
    /// Show these again
    Remove(Entries),
    /// Print what is hidden, one on each line
    List,
}

#[derive(Args)]
struct Entries {
    /// Txids and addresses
    #[arg(required = true, value_delimiter = ',')]
    entries: Vec<String>,
}

#[derive(Subcommand)]
enum PluginCommand {
    /// Make a crate that adds an action and a route to the Memo plugin
    New(scaffold::Arguments),
    /// Run a plugin over the archive and report what it would change
    Check(Candidate),
    /// Replay the archive with a plugin and switch to it; Ctrl-C cancels
    Swap(Candidate),
    /// Turn features of the plugin on, by a swap; Ctrl-C cancels
    Enable(Features),
    /// Turn features of the plugin off, by a swap
    Disable(Features),
    /// Return to the previous plugin, or its previous features
    Rollback,
    /// End a swap that is under way
    Cancel,
}

#[derive(Args)]
struct Features {
    /// As `plugin check --built-in` lists them
    #[arg(required = true, value_delimiter = ',', value_parser = settings::feature)]
    names: Vec<String>,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Candidate {
    /// A WASM component
    #[arg(value_parser = paths::parser())]
    file: Option<PathBuf>,
    /// The plugin that came with this binary
    #[arg(long)]
    built_in: bool,
}

pub fn main() -> ExitCode {
    // A reader that has had enough, such as `head`, is no error.
    let is_closed_pipe = |error: &io::Error| error.kind() == ErrorKind::BrokenPipe;
    let mut log_format = LogFormat::Plain;
    let outcome = settings::parse().and_then(|(Cli { command, settings }, remarks)| {
        let bars = MultiProgress::new();
        log_format = settings.log_format;
        logging::start(&settings, bars.clone());
        (remarks.warnings.iter()).for_each(|warning| warn!("{warning}"));
        if matches!(command, Command::Run) && !remarks.obsolete.is_empty() {
            let names = remarks.obsolete.join(", ");
            info!("these variables of PSF's mean nothing here: {names}");
        }
        dispatch(command, &settings, &bars)
    });
    match outcome {
        Err(error) if !error.downcast_ref().is_some_and(is_closed_pipe) => {
            match log_format {
                LogFormat::Plain => eprintln!("error: {error:#}"),
                LogFormat::Json => tracing::error!("{error:#}"),
            }
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn dispatch(command: Command, settings: &Settings, bars: &MultiProgress) -> Result<()> {
    let with_features = |file| match settings.features() {
        Some(features) => PluginFile::With(Box::new(file), features),
        None => file,
    };
    let command = match command {
        Command::Run => return daemon::run(settings, bars),
        Command::Status(arguments) => return status::run(&arguments, settings),
        Command::Decode(arguments) => return decode::run(&arguments),
        Command::Verify(arguments) => return verify::run(arguments, settings),
        Command::Restore { source } => {
            Backups::restore(&source, &settings.data_dir)?;
            eprintln!("restored into {}", settings.data_dir.display());
            return Ok(());
        }
        Command::Plugin(PluginCommand::Check(candidate)) => {
            ReadCommand::Check(with_features(candidate.read()?)).into()
        }
        Command::Plugin(PluginCommand::Swap(candidate)) => {
            index::Command::Swap(with_features(candidate.read()?))
        }
        Command::Plugin(PluginCommand::Enable(it)) => index::Command::Enable(it.names),
        Command::Plugin(PluginCommand::Disable(it)) => index::Command::Disable(it.names),
        Command::Plugin(PluginCommand::Rollback) => index::Command::Rollback,
        Command::Plugin(PluginCommand::Cancel) => index::Command::Cancel,
        Command::Rescan { file } => index::Command::Rescan {
            plugin: file
                .as_deref()
                .map(plugin_file)
                .transpose()?
                .map(with_features),
            start_height: settings.start_block_height,
        },
        Command::Plugin(PluginCommand::New(arguments)) => return scaffold::run(&arguments),
        Command::Hide(command) => ReadCommand::Hide(match command {
            HideCommand::Add(it) => Hiding::Add(it.entries),
            HideCommand::Remove(it) => Hiding::Remove(it.entries),
            HideCommand::List => Hiding::List,
        })
        .into(),
        Command::Digest => ReadCommand::Digest.into(),
        Command::Export(arguments) => return export::run(arguments, settings),
        Command::Backup { destination } => ReadCommand::Backup(destination).into(),
    };
    console::run(settings, command)
}

impl Candidate {
    fn read(self) -> Result<PluginFile> {
        self.file
            .as_deref()
            .map_or(Ok(PluginFile::BuiltIn), plugin_file)
    }
}

fn print(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{text}")?)
}
