//! `Index`, the crate's public handle, and the channels between its workers.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;
use bitcoin::Txid;
use memo_health::Shutdown;
use memo_sandbox::{Context, Filter, GraphField, GraphSession, Request, Response, Sandbox};
use memo_source::{CoinSource, Source};
use memo_store::{DataFolder, DiskUse, Store};
use parking_lot::Mutex;

use crate::block_list::BlockList;
use crate::commands::{Command, CommandRunner, OpenFolder, SendMessage};
use crate::events::{CatchUp, Counted, EventId, Hub, Resume, Subscription};
use crate::explorer::Explorer;
use crate::follower::{Backfill, Follower, FollowerHandle, FollowerSettings};
use crate::generations::{GenerationManager, startup};
use crate::indexer::{Indexer, Publisher};
use crate::listener;
use crate::maintenance::{self, Schedule};
use crate::mempool::{Tracker, TrackerHandle};
use crate::posting::Posting;
use crate::proofs::Proofs;
use crate::status::{Monitor, Report};
use crate::update::Update;
use crate::view::{LatestView, View};

pub struct IndexSettings {
    /// The first block of a new folder. `None` picks it by the network.
    pub start_height: Option<u32>,
    /// Whether a new folder serves its newest blocks first, and then fills in the rest.
    pub backfill: bool,
    pub poll_interval: Duration,
    pub broadcast: bool,
    pub proofs: bool,
    pub graphql: bool,
    pub max_pending: usize,
    /// Blocks between automatic backups, and 0 for none.
    pub backup_epoch: u32,
    /// 0 keeps all.
    pub backups_kept: usize,
    /// Names and values for the plugin's routes.
    pub plugin: Vec<(String, String)>,
    /// The features of the plugin to turn on, in order.
    pub features: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Depth {
    Pending,
    Confirmed,
    Final,
}

/// All that a plugin's reply depends on, besides its request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Version {
    view: u64,
    /// A change to it acts before the next view.
    block_list: u64,
    source_height: Option<u32>,
}

/// The work of one thread. An error means that the index cannot go on.
pub type Worker = Box<dyn FnOnce() -> Result<()> + Send>;

pub struct Workers {
    pub listener: Worker,
    pub follower: Worker,
    pub backfill: Worker,
    pub tracker: Worker,
    /// It writes the state, so it is to be waited for after [`Index::stop`].
    pub indexer: Worker,
    pub events: Worker,
    pub maintenance: Worker,
    pub priority: Worker,
}

#[derive(Clone)]
pub struct Index {
    posting: Arc<Posting>,
    proofs: Option<Arc<Proofs>>,
    explorer: Option<Arc<Explorer>>,
    served: LatestView,
    events: Arc<Hub>,
    follower: FollowerHandle,
    monitor: Arc<Monitor>,
    commands: Arc<CommandRunner>,
    plugin_settings: Arc<[(String, String)]>,
}

impl Index {
    /// Publishes a view of what the folder holds, without asking the source.
    pub fn open(
        (folder, store): (&DataFolder, Store),
        sandbox: Sandbox,
        (source, coins): (Arc<dyn Source>, Option<Arc<dyn CoinSource>>),
        settings: IndexSettings,
        shutdown: Shutdown,
    ) -> Result<(Self, Workers)> {
        let (served, events) = (LatestView::default(), Arc::<Hub>::default());
        let (updates, inbox) = mpsc::channel();
        let (follower_handle, wake) = FollowerHandle::new(served.clone());
        let (tracker_handle, tracker_inbox) = TrackerHandle::new();

        let (active, registry) = startup::open_active(&store, &sandbox, Some(&settings.features))?;
        let plugin = active.plugin().clone();
        let successor = startup::successor(&store, &sandbox, &registry);
        let wanted_prefixes = successor
            .iter()
            .flatten()
            .map(|it| it.prefixes.clone())
            .next();
        let replayed = updates.clone();
        let on_replayed = move || _ = replayed.send(Update::Replayed);
        let mut generations = GenerationManager::new(
            (active, registry),
            (store.clone(), Arc::new(follower_handle.clone())),
            settings.features,
            on_replayed,
        );
        generations.resume(successor)?;

        let replays = generations.health.clone();
        let block_list = Arc::<BlockList>::default();
        block_list.load(&store.hidden)?;
        let publisher = Publisher::new(
            served.clone(),
            events.clone(),
            follower_handle.clone(),
            block_list.clone(),
        );
        let backups = Schedule::new(
            folder.backups(),
            settings.backup_epoch,
            settings.backups_kept,
        );
        let listen = {
            let (source, served) = (source.clone(), served.clone());
            let (follower, tracker) = (follower_handle.clone(), tracker_handle.clone());
            move |_: &Self| listener::run(&*source, &follower, &tracker, &served)
        };
        let handles = (follower_handle.clone(), tracker_handle.clone());
        let explorer =
            (settings.graphql).then(|| Arc::new(Explorer::new(source.clone(), coins.clone())));
        let posting = Posting::new(
            settings.broadcast,
            (source.clone(), coins),
            served.clone(),
            handles,
        );
        let proofs = (settings.proofs).then(|| Arc::new(Proofs::new(source.clone())));
        let mut capabilities = posting.capabilities();
        capabilities.extend(settings.proofs.then(|| "proofs".into()));
        let monitor = Arc::new(Monitor {
            capabilities,
            allows_graphql: settings.graphql,
            archive: store.archive.clone(),
            served: served.clone(),
            source: source.clone(),
            follower: follower_handle.clone(),
            tracker: tracker_handle.clone(),
            indexer: publisher.health.clone(),
            replays: replays.clone(),
            events: events.clone(),
            backups: backups.health.clone(),
            first_plugin: plugin.report(),
        });
        let indexer = Indexer::open(store.clone(), generations, publisher)?;
        let tracker = Tracker {
            source: source.clone(),
            archive: store.archive.clone(),
            indexer: updates.clone(),
            shutdown: shutdown.clone(),
            limit: settings.max_pending,
        };
        let follower = Follower {
            settings: FollowerSettings {
                start_height: settings.start_height,
                backfill: settings.backfill,
                prefixes: plugin.prefixes.clone(),
                poll_interval: settings.poll_interval,
            },
            source: source.clone(),
            store: store.clone(),
            handle: follower_handle.clone(),
            indexer: updates.clone(),
            mempool: tracker_handle,
            wake,
            shutdown: shutdown.clone(),
        };
        let backfill = Backfill {
            source: source.clone(),
            store: store.clone(),
            follower: follower_handle.clone(),
            shutdown: shutdown.clone(),
        };
        let commands = CommandRunner {
            folder: OpenFolder {
                store: store.clone(),
                sandbox,
                scratch: folder.scratch(),
            },
            block_list,
            monitor: monitor.clone(),
            served: served.clone(),
            source,
            replays,
            follower: follower_handle.clone(),
            indexer: updates,
            wanted_prefixes: Mutex::new(wanted_prefixes.unwrap_or_default()),
            start_height: settings.start_height,
            swapping: Mutex::default(),
        };
        let index = Self {
            posting: Arc::new(posting),
            proofs,
            explorer,
            served,
            events,
            follower: follower_handle,
            monitor,
            commands: Arc::new(commands),
            plugin_settings: settings.plugin.into(),
        };

        let workers = Workers {
            listener: index.worker(listen),
            follower: Box::new(move || follower.run()),
            backfill: index.worker(move |_| backfill.run()),
            tracker: index.worker(move |_| tracker.run(tracker_inbox)),
            indexer: Box::new(move || indexer.run(&inbox)),
            events: index.worker(|index| index.events.run(|view| index.context(view))),
            priority: index.worker({
                let shutdown = shutdown.clone();
                move |_| crate::priority::spare_a_core_for_requests(&shutdown)
            }),
            maintenance: index
                .worker(move |index| maintenance::run(backups, &store, &index.monitor, &shutdown)),
        };
        Ok((index, workers))
    }

    /// The newest view. `None` until a new folder has learnt its network from the source.
    pub fn view(&self) -> Option<Arc<View>> {
        self.served.get()
    }

    /// Of the newest view.
    pub fn version(&self) -> Option<Version> {
        self.view().map(|view| Version {
            view: view.serial,
            block_list: view.block_list.version(),
            source_height: self.follower.source_tip().map(|tip| tip.height),
        })
    }

    /// Returns once the transaction has come this far.
    pub async fn wait_for(&self, txid: Txid, depth: Depth) {
        let mut looked = None;
        let wanted = |view: &View| {
            // The archive is read again only at a new tip.
            if looked.is_none_or(|(tip, _)| tip != view.tip()) {
                looked = Some((
                    view.tip(),
                    view.chain
                        .find(txid)
                        .ok()
                        .flatten()
                        .map(|(block, _)| block.height),
                ));
            }
            match (looked.and_then(|(_, height)| height), depth) {
                (None, Depth::Pending) => view.pending.get(txid).is_some(),
                (height, Depth::Final) => height.is_some() && height <= view.final_height,
                (height, _) => height.is_some(),
            }
        };
        self.served.wait_for(wanted).await;
    }

    pub fn status(&self) -> Report {
        self.monitor.report()
    }

    pub fn posting(&self) -> &Posting {
        &self.posting
    }

    /// `None` if they are off.
    pub fn proofs(&self) -> Option<&Arc<Proofs>> {
        self.proofs.as_ref()
    }

    /// `None` if GraphQL is off.
    pub fn explorer(&self) -> Option<&Explorer> {
        self.explorer.as_deref()
    }

    pub fn disk_use(&self) -> Result<DiskUse> {
        self.commands.folder.store.disk_use()
    }

    /// The plugin's reply to a request.
    pub fn query(&self, view: &Arc<View>, request: &Request) -> Result<Response> {
        view.plugin
            .query(view.clone(), &self.context(view), request)
    }

    /// The host's reply to a request for coins with what the plugin adds, if it adds anything.
    pub fn amend(&self, request: &Request, body: &str) -> Result<Option<String>> {
        let Some(view) = self.view() else {
            return Ok(None);
        };
        // What a coin carries must be told even if its transaction is hidden, or it would be burned.
        let state = Arc::new(view.unfiltered());
        view.plugin
            .amend(state, (&self.context(&view), request), body)
    }

    /// The plugin's filter for a request for events, or its refusal.
    pub fn filter(&self, view: &Arc<View>, request: &Request) -> Result<Result<Filter, Response>> {
        view.plugin
            .subscribe(view.clone(), &self.context(view), request)
    }

    /// The plugin's resolver, for one GraphQL query.
    pub fn graph_session(&self, view: &Arc<View>) -> Result<GraphSession> {
        view.plugin.graph_session(view.clone(), self.context(view))
    }

    /// The plugin's filter for a GraphQL subscription, or its reason for having none.
    pub fn watch(
        &self,
        view: &Arc<View>,
        field: &GraphField,
        selected: &[String],
    ) -> Result<Result<Filter, String>> {
        view.plugin
            .watch(view.clone(), &self.context(view), (field, selected))
    }

    pub fn count_subscriber(&self) -> Counted {
        self.events.count_subscriber()
    }

    /// A view and every change after it. `None` while nothing is indexed.
    pub fn join(&self) -> Option<Subscription> {
        self.events.join()
    }

    /// What takes a client from its last event to `view`.
    pub fn catch_up(&self, resume: Resume, view: Arc<View>) -> Result<CatchUp> {
        let context = self.context(&view);
        CatchUp::new(resume, view, context, &self.events)
    }

    /// Whether `id`, which may be another replica's, names a block that `view` may yet get.
    pub fn is_ahead(&self, EventId { block, .. }: EventId, view: &View) -> bool {
        let is_unknown = view.tip().is_none_or(|tip| block.height >= tip.height)
            && !view.chain.has_archived(block).unwrap_or(true);
        // An archived block that is not served yet would be taken for an orphan.
        let is_moving = self.follower.source_tip() != view.tip();
        is_unknown || is_moving && !view.chain.contains(block).unwrap_or(true)
    }

    /// Blocks until the command is done.
    pub fn execute(&self, command: Command, send: SendMessage) -> Result<()> {
        self.commands.execute(command, send)
    }

    /// Ends the indexer after the step that it is in. `Shutdown` ends the other workers.
    pub fn stop(&self) {
        let _ = self.commands.indexer.send(Update::Stop);
    }

    fn context(&self, view: &View) -> Context {
        let source_height = self.follower.source_tip().map(|tip| tip.height);
        view.context(source_height, &self.plugin_settings)
    }

    fn worker(&self, work: impl FnOnce(&Self) + Send + 'static) -> Worker {
        let index = self.clone();
        Box::new(move || {
            work(&index);
            Ok(())
        })
    }
}
