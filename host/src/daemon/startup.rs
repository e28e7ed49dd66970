//! Claims the folder and the port, and says what is wrong with either.

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener};

use anyhow::{Result, anyhow, ensure};
use memo_serve::http;
use memo_store::{DataFolder, Store};
use tracing::{info, warn};

use crate::settings::{Settings, paths};

pub fn claim_folder(settings: &Settings) -> Result<DataFolder> {
    if paths::is_unexpanded(&settings.data_dir) {
        warn!(
            "the data folder is ./{}, which an earlier version made: stop the host and move it \
             under the home folder",
            settings.data_dir.display()
        );
    }
    check_not_empty(DataFolder::has_database(&settings.data_dir), settings)?;
    DataFolder::claim(&settings.data_dir)
}

pub fn open_store(folder: &DataFolder, settings: &Settings) -> Result<Store> {
    let store = Store::open(&folder.database())?;
    let chain = store.archive.chain()?.filter(|chain| chain.tip().is_some());
    check_not_empty(chain.is_some(), settings)?;
    let filling = store.archive.rescan()?.map(|it| it.origin);
    chain.inspect(|chain| {
        check_start_height(
            filling.as_ref().unwrap_or(chain.origin()).start_height,
            settings,
        )
    });
    Ok(store)
}

pub fn listen(address: SocketAddr) -> Result<TcpListener> {
    http::listen(address).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "port {} is already in use: stop the program that has it, or choose another PORT",
            address.port()
        ),
        _ => anyhow!("cannot listen on {address} ({error}): check BIND and PORT"),
    })
}

pub fn announce(address: SocketAddr, folder: &DataFolder) {
    let reach = match address.ip().is_loopback() {
        true => " (this machine only; BIND=0.0.0.0 opens it to others)",
        false => "",
    };
    info!(
        "serving http://{address}{reach} from {}",
        folder.path().display()
    );
}

fn check_start_height(recorded: u32, settings: &Settings) {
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

fn check_not_empty(has_blocks: bool, settings: &Settings) -> Result<()> {
    ensure!(
        has_blocks || !settings.exit_on_missing_backup,
        "the data folder {} holds no blocks and EXIT_ON_MISSING_BACKUP is set: fill it with \
         `memo-host restore`, or unset that to index from the start",
        settings.data_dir.display()
    );
    Ok(())
}
