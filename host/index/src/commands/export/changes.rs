//! Takes a database's table from its cursor to the host's tip, as changes of whole blocks.

use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use memo_primitives::BlockId;
use memo_sandbox::{Plugin, Transaction};
use memo_store::{Archive, Chain};

use super::protocol::{Basis, ChangeEnd, ChangePart, Cursor, Definitions, Removal};
use super::rows::RowMaker;
use crate::commands::{Message, SendMessage, progress};
use crate::priority;
use crate::view::{LatestView, View};

/// A change ends after the block that brings its transactions to this size, unless it is a reload.
const CHANGE_BYTES: usize = 32 << 20;
/// Blocks further below the tip get no notification of their own.
const NOTIFIED_BLOCKS: u32 = 1000;
const WATCH_INTERVAL: Duration = Duration::from_millis(10);
const IDLE_INTERVAL: Duration = Duration::from_millis(500);

/// What is needed of a view. A database that stalls thus pins no state and no mempool.
struct Source {
    chain: Chain,
    plugin: Arc<Plugin>,
}

pub fn run(view: Arc<View>, cursor: Option<Cursor>, send: SendMessage) -> Result<()> {
    let source = Source::of(view);
    match source.removal(cursor.as_ref())? {
        Some(removal) => source.send_changes(cursor.and_then(|it| it.block), removal, true, send),
        None => bail!("{}: let the host catch up", source.lag(cursor.as_ref())),
    }
}

/// It ends only with an error, as when the exporter has left.
pub fn follow(
    served: &LatestView,
    archive: &Archive,
    mut cursor: Option<Cursor>,
    send: SendMessage,
) -> Result<()> {
    let (mut looked_at, mut is_first, mut has_remarked, mut last_idle) =
        (None, true, false, Instant::now());
    loop {
        let source = served.get().map(Source::of);
        if let Some(source) = source.filter(|it| looked_at != Some(it.cursor_at(it.chain.tip()))) {
            looked_at = Some(source.cursor_at(source.chain.tip()));
            let block = cursor.as_ref().and_then(|it| it.block);
            // After a restart, the index may not have reached a block that the archive still has.
            let is_indexing = match block.zip(archive.chain()?) {
                Some((block, archived)) => {
                    !source.chain.contains(block)? && archived.contains(block)?
                }
                None => false,
            };
            match source.removal(cursor.as_ref())? {
                Some(removal) if !is_indexing => {
                    source.send_changes(block, removal, is_first, send)?;
                    (cursor, is_first) = (looked_at.clone(), false);
                }
                _ if has_remarked => {}
                _ => {
                    send(Message::Remark(format!(
                        "{}: waiting for the host",
                        source.lag(cursor.as_ref())
                    )))?;
                    has_remarked = true;
                }
            }
        }
        if last_idle.elapsed() >= IDLE_INTERVAL {
            send(Message::Change(ChangePart::Idle))?;
            last_idle = Instant::now();
        }
        sleep(WATCH_INTERVAL);
    }
}

impl Source {
    fn of(view: Arc<View>) -> Self {
        Self {
            chain: view.chain.clone(),
            plugin: view.plugin.clone(),
        }
    }

    fn cursor_at(&self, block: Option<BlockId>) -> Cursor {
        let basis = Basis {
            network: self.chain.origin().network.clone(),
            start_height: self.chain.origin().start_height,
            plugin: super::nul::readable(&self.plugin.to_string()),
            plugin_sha256: self.plugin.sha256.clone(),
            revision: self.chain.revision(),
        };
        Cursor { basis, block }
    }

    /// `None` if the table is ahead, on blocks that this host has never had.
    fn removal(&self, cursor: Option<&Cursor>) -> Result<Option<Removal>> {
        let Some(Cursor { basis, block }) = cursor else {
            return Ok(Some(Removal::Nothing));
        };
        let (chain, own) = (&self.chain, self.cursor_at(None).basis);
        let remedy = "name another schema with --schema, or drop this one";
        ensure!(
            basis.network == own.network,
            "the schema is of the network {}, and this index of {}: {remedy}",
            basis.network,
            own.network
        );
        ensure!(
            basis.start_height == own.start_height
                || chain.former_start_heights()?.contains(&basis.start_height),
            "the schema has the start height {}, and this index {}: {remedy}",
            basis.start_height,
            own.start_height
        );
        Ok(match *block {
            // Without the block, the host cannot tell where its branch parts from this one.
            Some(block) if !chain.has_archived(block)? => {
                (block.height < chain.next_height()).then_some(Removal::All)
            }
            _ if *basis != own => Some(Removal::All),
            Some(block) if !chain.contains(block)? => {
                Some(Removal::From(chain.heights_after(Some(block))?.start))
            }
            _ => Some(Removal::Nothing),
        })
    }

    fn lag(&self, cursor: Option<&Cursor>) -> String {
        let height = |block: Option<BlockId>| {
            block.map_or("no block".into(), |it| format!("height {}", it.height))
        };
        format!(
            "the schema has {}, and this index only {}",
            height(cursor.and_then(|it| it.block)),
            height(self.chain.tip())
        )
    }

    /// At least one, so that a table is made even for an empty chain.
    fn send_changes(
        &self,
        after: Option<BlockId>,
        mut removal: Removal,
        is_first: bool,
        send: SendMessage,
    ) -> Result<()> {
        let chain = &self.chain;
        let first = match (removal, after) {
            (Removal::From(height), _) => height,
            (Removal::Nothing, Some(block)) => block.height + 1,
            _ => chain.origin().start_height,
        };
        if is_first {
            priority::lower();
        }
        let is_near_tip = |height: u32| height + NOTIFIED_BLOCKS >= chain.next_height();
        let shows_progress = is_first || !is_near_tip(first);
        let layout = self.plugin.layout()?;
        let mut maker = RowMaker::new(&self.plugin, chain.origin().into(), layout.is_some());
        let mut flush = |maker: &mut RowMaker, height: Option<u32>, next: Vec<ChangePart>| {
            if shows_progress {
                send(progress("exporting", chain, height))?;
            }
            let rows = Some(maker.take()?)
                .filter(|it| !it.is_empty())
                .map(ChangePart::Rows);
            rows.into_iter()
                .chain(next)
                .try_for_each(|it| send(Message::Change(it)))
        };

        flush(
            &mut maker,
            Some(first.min(chain.next_height().saturating_sub(1))),
            vec![ChangePart::Begin(removal)],
        )?;
        let (mut bytes, mut blocks) = (0, Vec::new());
        for block in chain.blocks_from(first) {
            let block = block?;
            let height = block.id.height;
            for transaction in block.transactions {
                bytes += transaction.raw.len();
                maker.add(
                    block.id,
                    Transaction::mined(transaction, height, &block.header),
                );
                if maker.is_full() {
                    flush(&mut maker, Some(height), Vec::new())?;
                }
            }
            let ends =
                bytes >= CHANGE_BYTES && removal != Removal::All && Some(block.id) != chain.tip();
            if ends || is_near_tip(height) {
                blocks.push(block.id);
            }
            if ends {
                let end = ChangeEnd {
                    cursor: self.cursor_at(Some(block.id)),
                    blocks,
                    definitions: None,
                };
                (bytes, blocks, removal) = (0, Vec::new(), Removal::Nothing);
                flush(
                    &mut maker,
                    Some(height),
                    vec![ChangePart::End(end), ChangePart::Begin(removal)],
                )?;
            }
        }
        let definitions = layout.map(|it| Definitions {
            views: it.views,
            indexes: it.indexes,
        });
        let end = ChangeEnd {
            cursor: self.cursor_at(chain.tip()),
            blocks,
            definitions: Some(definitions.unwrap_or_default()),
        };
        flush(
            &mut maker,
            chain.tip().map(|it| it.height),
            vec![ChangePart::End(end)],
        )
    }
}
