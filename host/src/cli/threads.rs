//! Starts the host's threads, and wires them together.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::task::{JoinHandle, spawn_blocking};

use super::Settings;
use crate::admin::{self, Running, Schedule, Store};
use crate::chain::{Follower, FollowerSettings, relay};
use crate::index::{Indexer, Succession, Update, startup};
use crate::mempool::{self, Hints, Tracker};
use crate::node::{Node, Outage, Rpc};
use crate::sandbox::engine;
use crate::shutdown::Shutdown;
use crate::status::Status;
use crate::store::{DataFolder, Database};
use crate::wire::Prefixes;

/// What the threads share.
#[derive(Clone)]
pub struct Threads {
    pub status: Arc<Status>,
    pub shutdown: Shutdown,
    database: Arc<Database>,
    indexer: Sender<Update>,
    waker: SyncSender<()>,
}

/// The two whose end is the host's.
pub struct Essential {
    pub follower: JoinHandle<Result<()>>,
    pub indexer: JoinHandle<()>,
}

impl Threads {
    /// `on_ready` is called once the folder's index can be served, before the node is asked.
    pub fn start(
        settings: &Settings,
        folder: &DataFolder,
        database: &Arc<Database>,
        on_ready: impl FnOnce(),
    ) -> Result<(Self, Essential)> {
        let engine = engine::optimising(&folder.compiled_plugins())?;
        let (active, roster) = startup::open_active(database, &engine)?;
        let ((indexer, updates), (waker, wake)) = (mpsc::channel(), mpsc::sync_channel(1));
        let threads = Self {
            status: Arc::new(Status::new(active.plugin(), settings.for_plugin())),
            shutdown: Shutdown::default(),
            database: database.clone(),
            indexer,
            waker,
        };
        let (status, prefixes) = (&threads.status, active.plugin().prefixes.clone());
        let successor = startup::successor(database, &engine, &roster);
        let mut succession = Succession::new(
            (active, roster),
            database.clone(),
            status.clone(),
            threads.indexer.clone(),
        );
        succession.resume(successor)?;
        let indexer = Indexer::open(database.clone(), succession, status.clone())?;

        let host = Running {
            store: Store {
                database: database.clone(),
                engine,
                scratch: folder.scratch(),
            },
            status: status.clone(),
            indexer: threads.indexer.clone(),
            follower: threads.waker.clone(),
            start_height: settings.start_block_height,
            swapping: Mutex::default(),
        };
        admin::serve(folder.path(), host)?;
        on_ready();

        threads.spawn(|it| it.status.events.run(|view| it.status.context(view)));
        threads.keep_up(settings, folder);
        let follower = threads.follower(settings, prefixes, threads.track_mempool(settings), wake);
        let essential = Essential {
            follower: spawn_blocking(move || follower.run()),
            indexer: spawn_blocking(move || indexer.run(&updates)),
        };
        Ok((threads, essential))
    }

    pub fn spawn(&self, work: impl FnOnce(&Self) + Send + 'static) {
        let threads = self.clone();
        thread::spawn(move || work(&threads));
    }

    /// The indexer ends after the step that it is in.
    pub fn stop(&self) {
        self.shutdown.request();
        let _ = self.indexer.send(Update::Stop);
    }

    fn follower(
        &self,
        settings: &Settings,
        prefixes: Prefixes,
        mempool: Hints,
        wake: Receiver<()>,
    ) -> Follower {
        Follower {
            settings: FollowerSettings {
                start_height: settings.start_block_height,
                prefixes,
                poll_interval: Duration::from_millis(settings.poll_interval_ms),
                zmq_port: settings.zmq_port,
                is_local: settings.node_is_local(),
            },
            node: Arc::new(self.node(settings, Some(self.status.node_link.clone()))),
            database: self.database.clone(),
            status: self.status.clone(),
            indexer: self.indexer.clone(),
            mempool,
            wake,
            shutdown: self.shutdown.clone(),
        }
    }

    fn track_mempool(&self, settings: &Settings) -> Hints {
        let (hints, inbox) = mempool::hints();
        let tracker = Tracker {
            node: self.node(settings, None),
            database: self.database.clone(),
            status: self.status.clone(),
            indexer: self.indexer.clone(),
            shutdown: self.shutdown.clone(),
            limit: settings.max_pending as usize,
        };
        thread::spawn(move || tracker.run(inbox));
        if let Some(address) = settings.zmq_address() {
            let hints = hints.clone();
            self.spawn(move |it| relay::run(&address, &it.status, &hints, &it.waker, &it.shutdown));
        }
        hints
    }

    fn keep_up(&self, settings: &Settings, folder: &DataFolder) {
        let backups = Schedule::new(
            folder.backups(),
            settings.db_backup_epoch,
            settings.backup_qty,
        );
        self.spawn(move |it| admin::keep_up(backups, &it.database, &it.status, &it.shutdown));
    }

    fn node(&self, settings: &Settings, outage: Option<Arc<Outage>>) -> Node {
        Node(Rpc::new(settings.node(), outage, self.shutdown.clone()))
    }
}
