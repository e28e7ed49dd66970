//! Sends a command, and shows what comes back.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{self, Path};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use memo_index::{Command, Message, PluginFile, SendMessage, execute_offline};
use memo_sandbox::limits::FILE_BYTES;
use memo_serve::admin;

use crate::built_in::BUILT_IN;
use crate::settings::Settings;

/// Off a terminal, progress is a line this often.
const LINE_INTERVAL: Duration = Duration::from_secs(3);

pub fn run(settings: &Settings, command: Command) -> Result<()> {
    showing(|show| execute(&path::absolute(&settings.data_dir)?, command, show))
}

pub fn showing(work: impl FnOnce(SendMessage) -> Result<()>) -> Result<()> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {eta} left")?;
    let (mut bar, mut last_line) = (None::<ProgressBar>, None::<Instant>);
    let mut show = |message| {
        if !matches!(message, Message::Progress { .. }) {
            bar.take().inspect(|bar| bar.finish_and_clear());
        }
        match message {
            Message::Output(text) => io::stdout().write_all(text.as_bytes())?,
            Message::Remark(text) => eprintln!("{text}"),
            Message::Change(_) => bail!("the host has sent rows that nobody asked for"),
            Message::Progress {
                doing,
                first,
                height,
                last,
            } => {
                let line = format!("{doing}: height {height} of {last}");
                let bar =
                    bar.get_or_insert_with(|| ProgressBar::no_length().with_style(style.clone()));
                if bar.is_hidden() && last_line.is_none_or(|at| at.elapsed() >= LINE_INTERVAL) {
                    eprintln!("{line}");
                    last_line = Some(Instant::now());
                }
                bar.set_length(last.saturating_sub(first).into());
                bar.set_position(height.saturating_sub(first).into());
                bar.set_message(line);
            }
        }
        Ok(())
    };
    let outcome = work(&mut show);
    bar.inspect(ProgressBar::finish_and_clear);
    outcome
}

/// Runs `command` in the host that has `folder` open, or on the folder itself if it can.
pub fn execute(folder: &Path, command: Command, send: SendMessage) -> Result<()> {
    match (admin::connect(folder)?, command) {
        (Some(stream), command) => admin::ask(&stream, &command, send),
        (None, Command::Read(reading)) => execute_offline(folder, BUILT_IN, reading, send),
        (None, _) => bail!(
            "no memo-host is running on the data folder {}: start it with `memo-host run`, or name \
             its folder with --data-dir",
            folder.display()
        ),
    }
}

pub fn plugin_file(path: &Path) -> Result<PluginFile> {
    let (name, mut wasm) = (path.display().to_string(), Vec::new());
    (File::open(path).and_then(|file| file.take(FILE_BYTES as u64 + 1).read_to_end(&mut wasm)))
        .with_context(|| format!("cannot read {name}"))?;
    ensure!(
        wasm.len() <= FILE_BYTES,
        "{name} is refused: it is over the limit of {} MiB",
        FILE_BYTES >> 20
    );
    let hex = const_hex::encode(wasm);
    Ok(PluginFile::Given { name, hex })
}
