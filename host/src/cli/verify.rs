//! `memo-host verify`: copies the folder, and connects to a source if one is named.

use std::path::{self, Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use memo_health::Shutdown;
use memo_index::{OpenFolder, ReadCommand, Sample, SendMessage, verify};
use memo_sandbox::Sandbox;
use memo_serve::admin;
use memo_store::{Backups, DamagedArchive, DataFolder, Store};

use super::{console, print};
use crate::built_in::BUILT_IN;
use crate::daemon::sources;
use crate::settings::{Settings, paths};

const COPY: &str = "copy";
const DEFAULT_SAMPLE: usize = 100;
/// A source is given up once it has failed for this long.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Arguments {
    /// A data folder or a backup [default: the --data-dir]
    #[arg(value_parser = paths::parser())]
    folder: Option<PathBuf>,

    /// How many blocks to compare with the node or the peers [default: 100 if settings name one, else 0]
    #[arg(long, value_name = "BLOCKS")]
    sample: Option<u32>,
}

pub fn run(Arguments { folder, sample }: Arguments, settings: &Settings) -> Result<()> {
    let original = path::absolute(folder.as_ref().unwrap_or(&settings.data_dir))?;
    let has_source = settings.names_a_node() || settings.network.uses_peers();
    let blocks = sample.map_or(if has_source { DEFAULT_SAMPLE } else { 0 }, |it| {
        it as usize
    });
    let temporary = tempfile::tempdir().context("cannot make a folder for a copy: set TMPDIR")?;
    let outcome = console::showing(|show| {
        let folder = copy(&original, temporary.path())?;
        print(match Backups::has_checksums(&original) {
            true => "files    match their checksums",
            false => "files    have no SHA256SUMS to be held to",
        })?;
        check(&folder, blocks, settings, show)
    });
    // The operator knows nothing of the copy, and has no backup of another's folder.
    let about_original = |error: anyhow::Error| {
        let text = (error.downcast_ref())
            .map_or(format!("{error:#}"), |DamagedArchive { cause, .. }| {
                format!("its archive is damaged ({cause})")
            });
        let [copy, original] =
            [&temporary.path().join(COPY), &original].map(|it| it.display().to_string());
        anyhow!(
            "{original} is not verified: {}",
            text.replace(&copy, &original)
        )
    };
    outcome.map_err(about_original)?;
    print(match blocks {
        0 => "no fault was found, but no block was compared",
        _ => "no fault was found",
    })
}

fn copy(original: &Path, temporary: &Path) -> Result<DataFolder> {
    let (backup, copy) = (temporary.join("backup"), temporary.join(COPY));
    match admin::connect(original)? {
        Some(host) => {
            admin::ask(
                &host,
                &ReadCommand::Backup(backup.clone()).into(),
                &mut |_| Ok(()),
            )?;
            Backups::copy(&backup, &copy)?;
        }
        None => Backups::copy(original, &copy)?,
    }
    DataFolder::claim(&copy)
}

fn check(folder: &DataFolder, blocks: usize, settings: &Settings, show: SendMessage) -> Result<()> {
    let open = OpenFolder {
        store: Store::open(&folder.database())?,
        sandbox: Sandbox::new(BUILT_IN, &folder.compiled_plugins())?,
        scratch: folder.scratch(),
    };
    if blocks == 0 {
        return verify(&open, None, show);
    }
    let shutdown = Shutdown::default();
    let (source, _) = sources::build(settings, (folder, &open.store), &shutdown)?;
    thread::scope(|scope| {
        if source.peers().is_some() {
            scope.spawn(|| source.listen(&mut drop));
        }
        let watch = scope.spawn(|| {
            while shutdown.sleep(PATIENCE / 10) {
                if let Some(reason) = source.failing_for(PATIENCE) {
                    shutdown.request();
                    return Some(reason);
                }
            }
            None
        });
        let outcome = verify(
            &open,
            Some(Sample {
                source: source.clone(),
                blocks,
            }),
            show,
        );
        shutdown.request();
        match watch.join().ok().flatten() {
            Some(reason)
                if outcome
                    .as_ref()
                    .is_err_and(|it| it.is::<memo_source::SourceError>()) =>
            {
                Err(anyhow!("{reason}; --sample 0 checks without a source"))
            }
            _ => outcome,
        }
    })
}
