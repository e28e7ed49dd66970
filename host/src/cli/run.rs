//! `memo-host run`: starts the threads, and stops them on a signal or a fatal error.

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::MultiProgress;
use parking_lot::Mutex;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::spawn_blocking;
use tracing::{info, warn};

use super::{Settings, logging, progress};
use crate::admin::{Running, Schedule, Store};
use crate::chain::{Follower, FollowerSettings, relay};
use crate::index::{Indexer, Succession, Update, startup};
use crate::mempool::{self, Tracker};
use crate::node::{Node, Rpc};
use crate::sandbox::engine;
use crate::shutdown::Shutdown;
use crate::status::Status;
use crate::store::{DataFolder, Database, Origin};
use crate::{admin, http};

pub fn run(settings: &Settings) -> Result<()> {
    let bars = MultiProgress::new();
    logging::start(bars.clone());
    let refuse_empty = |is_empty: bool| {
        ensure!(
            !(is_empty && settings.exit_on_missing_backup),
            "the data folder {} holds no blocks and EXIT_ON_MISSING_BACKUP is set: fill it with \
             `memo-host restore`, or unset that to index from the start",
            settings.data_dir.display()
        );
        Ok(())
    };
    refuse_empty(!DataFolder::has_database(&settings.data_dir))?;
    let folder = DataFolder::claim(&settings.data_dir)?;
    let listener = listen(SocketAddr::new(settings.bind, settings.port))?;
    let database = Database::open(&folder.database())?;
    refuse_empty(database.chain()?.is_none_or(|chain| chain.tip().is_none()))?;

    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(serve(settings, &folder, listener, &database, &bars));
    // The follower may be waiting for a node that hangs, and has nothing to save.
    runtime.shutdown_background();
    let _ = bars.clear();
    outcome.and(database.close())
}

async fn serve(
    settings: &Settings,
    folder: &DataFolder,
    listener: TcpListener,
    database: &Arc<Database>,
    bars: &MultiProgress,
) -> Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let engine = engine::optimising(&folder.compiled_plugins())?;
    let (active, roster) = startup::open_active(database, &engine)?;
    let prefixes = active.plugin().prefixes.clone();
    if let Some(chain) = database.chain()?.filter(|chain| chain.tip().is_some()) {
        check_start_height(chain.origin(), settings);
    }
    let status = Arc::new(Status::new(active.plugin(), settings.for_plugin()));
    let (updates, inbox) = mpsc::channel();
    let successor = startup::successor(database, &engine, &roster);
    let mut succession = Succession::new(
        (active, roster),
        database.clone(),
        status.clone(),
        updates.clone(),
    );
    succession.resume(successor)?;
    let indexer = Indexer::open(database.clone(), succession, status.clone())?;

    let (waker, wake) = mpsc::sync_channel(1);
    let host = Running {
        store: Store {
            database: database.clone(),
            engine,
            scratch: folder.scratch(),
        },
        status: status.clone(),
        indexer: updates.clone(),
        follower: waker.clone(),
        start_height: settings.start_block_height,
        swapping: Mutex::default(),
    };
    admin::serve(folder.path(), host)?;
    announce(listener.local_addr()?, folder);

    let shutdown = Shutdown::default();
    let node = |outage| Node(Rpc::new(&settings.node(), outage, shutdown.clone()));
    let (hints, hinted) = mempool::hints();
    let tracker = Tracker {
        node: node(None),
        database: database.clone(),
        status: status.clone(),
        indexer: updates.clone(),
        shutdown: shutdown.clone(),
        limit: settings.max_pending as usize,
    };
    thread::spawn(move || tracker.run(hinted));
    if let Some(address) = settings.zmq_address() {
        let (status, shutdown) = (status.clone(), shutdown.clone());
        let (hints, waker) = (hints.clone(), waker.clone());
        thread::spawn(move || relay::run(&address, &status, &hints, &waker, &shutdown));
    }
    thread::spawn({
        let status = status.clone();
        move || status.events.run(|view| status.context(view))
    });
    if settings.db_backup_epoch > 0 {
        let schedule = Schedule {
            folder: folder.backups(),
            epoch: settings.db_backup_epoch,
            kept: settings.backup_qty,
        };
        let (database, status, shutdown) = (database.clone(), status.clone(), shutdown.clone());
        thread::spawn(move || schedule.run(&database, &status, &shutdown));
    }
    let follower = Follower {
        settings: FollowerSettings {
            start_height: settings.start_block_height,
            prefixes,
            poll_interval: Duration::from_millis(settings.poll_interval_ms),
        },
        node: Arc::new(node(Some(status.node_link.clone()))),
        database: database.clone(),
        status: status.clone(),
        indexer: updates.clone(),
        mempool: hints,
        wake,
        shutdown: shutdown.clone(),
    };
    let follower = spawn_blocking(move || follower.run());
    let mut indexer = spawn_blocking(move || indexer.run(&inbox));
    thread::spawn({
        let (status, bars, shutdown) = (status.clone(), bars.clone(), shutdown.clone());
        move || progress::show(&status, &bars, &shutdown)
    });
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let server = http::serve(listener, status, settings.max_subscribers as usize);

    let outcome = tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        outcome = follower => outcome.context("the follower crashed").flatten(),
        outcome = server => outcome.context("the HTTP server failed"),
        outcome = &mut indexer => return outcome.context("the indexer crashed"),
    };
    shutdown.request();
    let _ = updates.send(Update::Stop);
    indexer.await?;
    outcome.inspect(|()| info!("stopped"))
}

fn listen(address: SocketAddr) -> Result<TcpListener> {
    let listener = TcpListener::bind(address).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "port {} is already in use: stop the program that has it, or choose another PORT",
            address.port()
        ),
        _ => anyhow!("cannot listen on {address} ({error}): check BIND and PORT"),
    })?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

fn announce(address: SocketAddr, folder: &DataFolder) {
    let reach = match address.ip().is_loopback() {
        true => " (this machine only; BIND=0.0.0.0 opens it to others)",
        false => "",
    };
    info!(
        "serving http://{address}{reach} from {}",
        folder.path().display()
    );
}

fn check_start_height(origin: &Origin, settings: &Settings) {
    let recorded = origin.start_height;
    let Some(wanted) = settings
        .start_block_height
        .filter(|&wanted| wanted != recorded)
    else {
        return;
    };
    let remedy = if wanted < recorded {
        "run `memo-host rescan`"
    } else {
        "use a new --data-dir"
    };
    warn!(
        "START_BLOCK_HEIGHT is {wanted}, but this data folder starts at {recorded} and goes on \
         from there: set START_BLOCK_HEIGHT={recorded}, or {remedy} to start at {wanted}"
    );
}
