//! `memo-host run`: starts the threads, and stops them on a signal or a fatal error.

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::MultiProgress;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;
use tracing::{info, warn};

use super::keys::Keys;
use super::threads::Threads;
use super::{Settings, paths, progress};
use crate::http;
use crate::store::{DataFolder, Database, Origin};

pub fn run(settings: &Settings, bars: &MultiProgress) -> Result<()> {
    if paths::is_unexpanded(&settings.data_dir) {
        warn!(
            "the data folder is ./{}, which an earlier version made: stop the host and move it \
             under the home folder",
            settings.data_dir.display()
        );
    }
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
    let outcome = runtime.block_on(serve(settings, &folder, listener, &database, bars));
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
    let (quit, quitting) = oneshot::channel();
    let _keys = Keys::watch(|| _ = quit.send(()));
    if let Some(chain) = database.chain()?.filter(|chain| chain.tip().is_some()) {
        check_start_height(chain.origin(), settings);
    }

    let address = listener.local_addr()?;
    let (threads, mut failures, indexer) =
        Threads::start(settings, folder, database, || announce(address, folder))?;
    let bars = bars.clone();
    threads.spawn("progress", move |it| {
        progress::show(&it.status, &bars, &it.shutdown);
        Ok(())
    })?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let subscribers = settings.max_subscribers as usize;
    let server = http::serve(
        listener,
        threads.status.clone(),
        database.clone(),
        subscribers,
    );

    let outcome = tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        Ok(()) = quitting => Ok(()),
        Some(failure) = failures.recv() => Err(failure),
        outcome = server => outcome.context("the HTTP server failed"),
    };
    threads.stop();
    // A panic in it is among the failures.
    let _ = indexer.join();
    let outcome = outcome.and(failures.try_recv().map_or(Ok(()), Err));
    outcome.inspect(|()| info!("stopped"))
}

fn listen(address: SocketAddr) -> Result<TcpListener> {
    http::listen(address).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "port {} is already in use: stop the program that has it, or choose another PORT",
            address.port()
        ),
        _ => anyhow!("cannot listen on {address} ({error}): check BIND and PORT"),
    })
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
