//! Commands inside a running host.

use std::sync::Arc;
use std::sync::mpsc::{Sender, SyncSender};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;

use super::{Command, Message, Store, Tell, progress, rescan, swap};
use crate::index::{Update, View};
use crate::status::Status;
use crate::store::Chain;

const WATCH_INTERVAL: Duration = Duration::from_millis(25);

pub struct Running {
    pub store: Store,
    pub status: Arc<Status>,
    pub indexer: Sender<Update>,
    pub follower: SyncSender<()>,
    /// What the host's own settings ask for.
    pub start_height: Option<u32>,
    /// Held by the command that is swapping, from before its plugin is compiled.
    pub swapping: Mutex<()>,
}

impl Running {
    pub(super) fn execute(&self, command: Command, tell: Tell) -> Result<()> {
        match command {
            Command::Status => tell(Message::Output(serde_json::to_string(
                &self.status.report(),
            )?)),
            Command::Swap(file) => swap::swap(self, || self.store.load(&file), tell),
            Command::Rollback => swap::swap(self, || swap::previous(&self.store), tell),
            Command::Cancel => swap::cancel(self, tell),
            Command::Rescan {
                plugin,
                start_height,
            } => {
                let plugin = plugin.map(|file| self.store.load(&file)).transpose()?;
                rescan::run(self, plugin.as_deref(), start_height, tell)
            }
            Command::Read(reading) => self
                .store
                .read(reading, |tell| self.view_at_tip(tell), tell),
        }
    }

    pub(super) fn chain(&self) -> Result<Chain> {
        self.store
            .database
            .chain()?
            .context("nothing is indexed yet: the node has not answered")
    }

    /// Once it is as far as the archive is now.
    pub(super) fn view_at_tip(&self, tell: Tell) -> Result<Arc<View>> {
        let wanted = self.chain()?.next_height();
        watch(|| {
            let (archive, Some(view)) = (self.chain()?, self.status.view()) else {
                return Ok(None);
            };
            let tip = view.chain.tip();
            if view.chain.origin().start_height == archive.origin().start_height
                && view.chain.revision() == archive.revision()
                && view.chain.next_height() >= wanted.min(archive.next_height())
                && tip.map_or(Ok(true), |tip| archive.contains(tip))?
            {
                return Ok(Some(view));
            }
            if let Some(reason) = self.status.stuck_indexing() {
                bail!("the index is stuck below the tip: {reason}");
            }
            let height = self
                .status
                .replay()
                .and_then(|replay| replay.report().height);
            tell(progress(
                "indexing",
                &archive,
                height.or(tip.map(|tip| tip.height)),
            ))?;
            Ok(None)
        })
    }
}

pub(super) fn watch<T>(mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    loop {
        match look()? {
            Some(found) => return Ok(found),
            None => sleep(WATCH_INTERVAL),
        }
    }
}
