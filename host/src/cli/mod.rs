//! The command line.

mod decode;
mod logging;
mod progress;
mod run;
mod settings;
mod status;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use settings::Settings;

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
}

pub fn main() -> ExitCode {
    match dispatch() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch() -> Result<()> {
    let Cli { command, settings } = settings::parse()?;
    match command {
        Command::Run => run::run(&settings),
        Command::Status(arguments) => status::run(&arguments, &settings),
        Command::Decode(arguments) => decode::run(&arguments),
    }
}

/// A reader that has had enough, such as `head`, is no error.
fn print(text: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
