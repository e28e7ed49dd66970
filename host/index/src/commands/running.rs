//! Commands inside a running host.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use memo_primitives::Prefixes;
use memo_source::Source;
use memo_store::Chain;
use parking_lot::Mutex;

use super::export::changes;
use super::{
    Command, Hiding, Message, OpenFolder, ReadCommand, SendMessage, hide, progress, rescan, swap,
};
use crate::block_list::{BlockList, UNHEEDED};
use crate::follower::FollowerHandle;
use crate::generations::ReplayHealth;
use crate::status::Monitor;
use crate::update::Update;
use crate::view::{LatestView, View};

const WATCH_INTERVAL: Duration = Duration::from_millis(25);

pub struct CommandRunner {
    pub folder: OpenFolder,
    pub block_list: Arc<BlockList>,
    pub monitor: Arc<Monitor>,
    pub served: LatestView,
    pub source: Arc<dyn Source>,
    pub replays: Arc<ReplayHealth>,
    pub follower: FollowerHandle,
    pub indexer: Sender<Update>,
    /// The prefixes that `rescan` fetches when it is given no file: the last refused plugin's.
    pub wanted_prefixes: Mutex<Prefixes>,
    /// What the host's own settings ask for.
    pub start_height: Option<u32>,
    /// Held by the command that is swapping, from before its plugin is compiled.
    pub swapping: Mutex<()>,
}

impl CommandRunner {
    pub fn execute(&self, command: Command, send: SendMessage) -> Result<()> {
        match command {
            Command::Status => send(Message::Output(serde_json::to_string(
                &self.monitor.report(),
            )?)),
            Command::Swap(file) => swap::swap(self, |send| self.folder.load(&file, send), send),
            Command::Rollback => swap::swap(self, |_| swap::previous(&self.folder), send),
            Command::Enable(names) => swap::swap(self, |_| swap::turned(self, &names, true), send),
            Command::Disable(names) => {
                swap::swap(self, |_| swap::turned(self, &names, false), send)
            }
            Command::Cancel => swap::cancel(self, send),
            Command::Rescan {
                plugin,
                start_height,
            } => {
                let plugin = plugin
                    .map(|file| self.folder.load(&file, send))
                    .transpose()?;
                rescan::run(self, plugin.as_deref(), start_height, send)
            }
            Command::Read(ReadCommand::Hide(hiding)) if !matches!(hiding, Hiding::List) => {
                self.hide(&hiding, send)
            }
            Command::Read(ReadCommand::Changes(request)) if request.follow => changes::follow(
                &self.served,
                &self.folder.store.archive,
                request.cursor,
                send,
            ),
            Command::Read(reading) => {
                self.folder
                    .read(reading, |send| self.view_at_tip(send), send)
            }
        }
    }

    fn hide(&self, hiding: &Hiding, send: SendMessage) -> Result<()> {
        let mut said = Vec::new();
        hide::run(&self.folder.store, hiding, &mut |it| {
            said.push(it);
            Ok(())
        })?;
        self.block_list.load(&self.folder.store.hidden)?;
        let _ = self.indexer.send(Update::BlockList);
        if self
            .served
            .get()
            .is_some_and(|it| it.plugin.block_list_prefix().is_none())
        {
            said.push(Message::Remark(format!("warning: {UNHEEDED}")));
        }
        said.into_iter().try_for_each(send)
    }

    pub(super) fn chain(&self) -> Result<Chain> {
        self.folder
            .store
            .archive
            .chain()?
            .context("nothing is indexed yet: the node has not answered")
    }

    /// Waits until the view is as far as the archive is now.
    pub(super) fn view_at_tip(&self, send: SendMessage) -> Result<Arc<View>> {
        let wanted = self.chain()?.next_height();
        watch(|| {
            let (archive, Some(view)) = (self.chain()?, self.served.get()) else {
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
            if let Some(reason) = self.monitor.stuck_indexing() {
                bail!("the index is stuck below the tip: {reason}");
            }
            let height = self
                .replays
                .current()
                .and_then(|replay| replay.report().height);
            send(progress(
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
