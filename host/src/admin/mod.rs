//! The operator's commands. They reach a running host through a Unix socket in
//! its data folder, and never through the public port.

mod check;
mod digest;
mod export;
mod offline;
mod rescan;
mod running;
mod schedule;
mod socket;
mod swap;
mod upkeep;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use wasmtime::Engine;

pub use self::export::Selection;
pub use self::running::Running;
pub use self::schedule::Schedule;
pub use self::socket::{listen, serve};
pub use self::upkeep::keep_up;
use crate::index::View;
use crate::sandbox::{DEFAULT_PLUGIN, Plugin};
use crate::store::{Chain, Database};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Command {
    Status,
    Swap(PluginFile),
    Rollback,
    Cancel,
    Rescan {
        plugin: Option<PluginFile>,
        start_height: Option<u32>,
    },
    Read(Reading),
}

/// The commands that also work on a folder that no host has open.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reading {
    Check(PluginFile),
    Digest,
    Export(Selection),
    Backup(PathBuf),
}

/// Sent whole, since the host's user may not be able to read the operator's file.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PluginFile {
    BuiltIn,
    Given { name: String, hex: String },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Message {
    /// For standard output.
    Output(String),
    /// For standard error.
    Remark(String),
    Progress {
        doing: String,
        first: u32,
        height: u32,
        last: u32,
    },
}

/// Fails once the operator has gone.
pub type Tell<'a> = &'a mut dyn FnMut(Message) -> Result<()>;

/// A data folder that is open, with or without a host around it.
pub struct Store {
    pub database: Arc<Database>,
    pub engine: Engine,
    /// For temporary files, which can be as large as the state.
    pub scratch: PathBuf,
}

/// Runs `command` in the host that has `folder` open, or on the folder itself if it can.
pub fn execute(folder: &Path, command: Command, tell: Tell) -> Result<()> {
    match (socket::connect(folder)?, command) {
        (Some(stream), command) => socket::ask(&stream, &command, tell),
        (None, Command::Read(reading)) => offline::execute(folder, reading, tell),
        (None, _) => bail!(
            "no memo-host is running on the data folder {}: start it with `memo-host run`, or name \
             its folder with --data-dir",
            folder.display()
        ),
    }
}

impl From<Reading> for Command {
    fn from(reading: Reading) -> Self {
        Self::Read(reading)
    }
}

impl Store {
    /// `view` waits for the archive's tip, or says why it will not be reached.
    fn read(
        &self,
        reading: Reading,
        view: impl FnOnce(Tell) -> Result<Arc<View>>,
        tell: Tell,
    ) -> Result<()> {
        match reading {
            Reading::Backup(destination) => {
                self.database.back_up(&destination)?;
                tell(Message::Remark(format!(
                    "backed up to {}",
                    destination.display()
                )))
            }
            Reading::Check(file) => {
                let candidate = self.load(&file)?;
                check::run(self, candidate, view, tell)
            }
            Reading::Digest => digest::run(&*view(tell)?, tell),
            Reading::Export(selection) => export::run(&view(tell)?, &selection, tell),
        }
    }

    fn load(&self, file: &PluginFile) -> Result<Arc<Plugin>> {
        let plugin = match file {
            PluginFile::BuiltIn => Plugin::load(&self.engine, DEFAULT_PLUGIN)?,
            PluginFile::Given { name, hex } => Plugin::load(&self.engine, &const_hex::decode(hex)?)
                .map_err(|error| error.context(format!("{name} is refused")))?,
        };
        Ok(Arc::new(plugin))
    }
}

fn progress(doing: &str, chain: &Chain, height: Option<u32>) -> Message {
    let first = chain.origin().start_height;
    Message::Progress {
        doing: doing.into(),
        first,
        height: height.unwrap_or(first),
        last: chain.tip().map_or(first, |tip| tip.height),
    }
}
