//! The operator's commands. They run in a host, or on a folder that no host has open.

mod check;
mod differences;
mod digest;
mod export;
mod hide;
mod offline;
mod rescan;
mod running;
mod swap;
mod verify;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use memo_sandbox::{Plugin, Sandbox};
use memo_store::{Chain, Store};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

pub use self::export::lines::Selection;
pub use self::export::protocol;
use self::export::protocol::{ChangePart, ChangesRequest};
pub use self::hide::Hiding;
pub use self::offline::execute_offline;
pub use self::running::CommandRunner;
pub use self::verify::{Sample, verify};
use crate::generations::{ConfirmedState, identity};
use crate::view::View;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Command {
    Status,
    Swap(PluginFile),
    Rollback,
    Cancel,
    Enable(Vec<String>),
    Disable(Vec<String>),
    Rescan {
        plugin: Option<PluginFile>,
        start_height: Option<u32>,
    },
    Read(ReadCommand),
}

/// The commands that also work on a folder that no host has open.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ReadCommand {
    Check(PluginFile),
    Digest,
    Export(Selection),
    ExportCsv(Selection),
    Changes(ChangesRequest),
    Backup(PathBuf),
    Hide(Hiding),
}

/// Sent whole, since the host's user may not be able to read the operator's file.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PluginFile {
    BuiltIn,
    Given {
        name: String,
        hex: String,
    },
    /// With these features, in place of those that are on.
    With(Box<PluginFile>, Vec<String>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Message {
    /// For standard output.
    Output(String),
    /// For standard error.
    Remark(String),
    /// For a database's exporter.
    Change(ChangePart),
    Progress {
        doing: String,
        first: u32,
        height: u32,
        last: u32,
    },
}

/// Sends a message to the operator. It fails once they have disconnected, which ends the command.
pub type SendMessage<'a> = &'a mut dyn FnMut(Message) -> Result<()>;

/// A data folder that is open, with or without a host around it.
pub struct OpenFolder {
    pub store: Store,
    pub sandbox: Sandbox,
    /// For temporary files, which can be as large as the state.
    pub scratch: PathBuf,
}

impl From<ReadCommand> for Command {
    fn from(reading: ReadCommand) -> Self {
        Self::Read(reading)
    }
}

impl OpenFolder {
    /// `view` waits for the archive's tip, or says why it will not be reached.
    fn read(
        &self,
        reading: ReadCommand,
        view: impl FnOnce(SendMessage) -> Result<Arc<View>>,
        send: SendMessage,
    ) -> Result<()> {
        match reading {
            ReadCommand::Backup(destination) => {
                self.store.backups.make(&destination)?;
                send(Message::Remark(format!(
                    "backed up to {}",
                    destination.display()
                )))
            }
            ReadCommand::Check(file) => {
                let candidate = self.load(&file, send)?;
                check::run(self, candidate, view, send)
            }
            ReadCommand::Hide(hiding) => hide::run(&self.store, &hiding, send),
            ReadCommand::Digest => digest::run(&*view(send)?, send),
            ReadCommand::Export(selection) => {
                export::lines::run(&view(send)?.unfiltered().into(), &selection, None, send)
            }
            ReadCommand::ExportCsv(selection) => {
                let view = view(send)?.unfiltered();
                let csv = export::Csv::of(&view.plugin, &self.sandbox)?;
                export::lines::run(&view.into(), &selection, Some(csv), send)
            }
            ReadCommand::Changes(request) => {
                export::changes::run(view(send)?, request.cursor, send)
            }
        }
    }

    /// Into a scratch database, which lasts as long as its folder.
    fn replay(
        &self,
        plugin: &Arc<Plugin>,
        chain: &Chain,
        is_checking: bool,
        send: SendMessage,
    ) -> Result<(TempDir, View)> {
        let folder = tempfile::tempdir_in(&self.scratch)?;
        let store = Store::open(folder.path())?;
        let generation = store.state.create_generation(identity(plugin))?;
        let mut replayed =
            ConfirmedState::open(store, plugin.clone(), generation)?.checking(is_checking);
        let doing = if is_checking { "checking" } else { "replaying" };
        replayed.advance_to_tip(chain, |height| send(progress(doing, chain, height)))?;
        Ok((folder, replayed.view(chain)?))
    }

    fn load(&self, file: &PluginFile, send: SendMessage) -> Result<Arc<Plugin>> {
        let active = self.store.plugins.registry()?.map(|it| it.active.features);
        self.load_with(file, &active.unwrap_or_default(), send)
    }

    fn load_with(
        &self,
        file: &PluginFile,
        features: &[String],
        send: SendMessage,
    ) -> Result<Arc<Plugin>> {
        let plugin = match file {
            PluginFile::BuiltIn => self.sandbox.load_built_in()?,
            PluginFile::Given { name, hex } => self
                .sandbox
                .load(&const_hex::decode(hex)?)
                .map_err(|error| error.context(format!("{name} is refused")))?,
            PluginFile::With(file, features) => return self.load_with(file, features, send),
        };
        for feature in features.iter().filter(|it| !plugin.offered.contains(it)) {
            send(Message::Remark(format!(
                "warning: {plugin} has no feature {feature:?}, so that is off"
            )))?;
        }
        let plugin = plugin.with_offered(features)?;
        if let Some(schema) = &plugin.schema {
            memo_graphql::Schema::new(schema).with_context(|| format!("{plugin} is refused"))?;
        }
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
