//! Starts the host's threads, and wires them together.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Error, Result, anyhow};
use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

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
    failures: UnboundedSender<Error>,
}

impl Threads {
    /// `on_ready` is called once the folder's index can be served, before the node is asked.
    /// Also returns the failures that are to end the host, and the indexer's thread.
    pub fn start(
        settings: &Settings,
        folder: &DataFolder,
        database: &Arc<Database>,
        on_ready: impl FnOnce(),
    ) -> Result<(Self, UnboundedReceiver<Error>, JoinHandle<()>)> {
        let engine = engine::optimising(&folder.compiled_plugins())?;
        let (active, roster) = startup::open_active(database, &engine)?;
        let ((indexer, updates), (waker, wake)) = (mpsc::channel(), mpsc::sync_channel(1));
        let (failures, failed) = unbounded_channel();
        let threads = Self {
            status: Arc::new(Status::new(active.plugin(), settings.for_plugin())),
            shutdown: Shutdown::default(),
            database: database.clone(),
            indexer,
            waker,
            failures,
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
        let socket = admin::listen(folder.path())?;
        threads.spawn("admin", move |_| admin::serve(&socket, host))?;
        on_ready();

        threads.spawn("events", |it| {
            it.status.events.run(|view| it.status.context(view))
        })?;
        threads.keep_up(settings, folder)?;
        let follower = threads.follower(settings, prefixes, threads.track_mempool(settings)?, wake);
        threads.spawn("follower", move |_| follower.run())?;
        let indexer = threads.spawn("indexer", move |_| indexer.run(&updates))?;
        Ok((threads, failed, indexer))
    }

    /// An error or a panic in `work` ends the host, which would otherwise go on without it.
    pub fn spawn(
        &self,
        name: &'static str,
        work: impl FnOnce(&Self) -> Result<()> + Send + 'static,
    ) -> Result<JoinHandle<()>> {
        let threads = self.clone();
        Ok(thread::Builder::new().name(name.into()).spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&threads)));
            let crashed = |_| {
                Err(anyhow!(
                    "the {name} thread has crashed: start the host again"
                ))
            };
            if let Err(error) = outcome.unwrap_or_else(crashed) {
                let _ = threads.failures.send(error);
            }
        })?)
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

    fn track_mempool(&self, settings: &Settings) -> Result<Hints> {
        let (hints, inbox) = mempool::hints();
        let tracker = Tracker {
            node: self.node(settings, None),
            database: self.database.clone(),
            status: self.status.clone(),
            indexer: self.indexer.clone(),
            shutdown: self.shutdown.clone(),
            limit: settings.max_pending as usize,
        };
        self.spawn("mempool", move |_| {
            tracker.run(inbox);
            Ok(())
        })?;
        if let Some(address) = settings.zmq_address() {
            let hints = hints.clone();
            self.spawn("zmq", move |it| {
                relay::run(&address, &it.status, &hints, &it.waker, &it.shutdown);
                Ok(())
            })?;
        }
        Ok(hints)
    }

    fn keep_up(&self, settings: &Settings, folder: &DataFolder) -> Result<JoinHandle<()>> {
        let backups = Schedule::new(
            folder.backups(),
            settings.db_backup_epoch,
            settings.backup_qty,
        );
        self.spawn("maintenance", move |it| {
            admin::keep_up(backups, &it.database, &it.status, &it.shutdown);
            Ok(())
        })
    }

    fn node(&self, settings: &Settings, outage: Option<Arc<Outage>>) -> Node {
        Node::new(Rpc::new(settings.node(), outage, self.shutdown.clone()))
    }
}
