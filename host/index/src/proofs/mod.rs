//! Proofs of kept transactions. The archive has neither merkle branches nor ordinary parents, so
//! those come from the source when they are asked for, and are cached.

mod draft;
mod tree;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use bitcoin::{BlockHash, Txid};
use memo_primitives::{BlockId, Prefixes};
use memo_sandbox::StateReader;
use memo_source::{Source, SourceError};
use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::unsync::Cache;

pub use self::draft::{Draft, Inclusion, PARENTS_BYTES, Proof};
use self::tree::Tree;
use crate::checked_block::CheckedBlock;
use crate::view::View;

const PROOFS_BYTES: u64 = 16 << 20;
/// A tree takes 64 bytes for each transaction: 8 MB for a block of 32 MB.
const TREES_BYTES: u64 = 16 << 20;

pub struct Proofs {
    source: Arc<dyn Source>,
    proofs: Mutex<Cache<Txid, Arc<Proof>, Size>>,
    trees: Mutex<Cache<BlockHash, Arc<Tree>, Size>>,
}

pub enum Lookup {
    Found(Arc<Proof>),
    /// It needs [`Proofs::complete`].
    Lacking(Box<Draft>),
    Unknown,
    /// The proof would show a parent that is on the block list.
    Withheld,
}

#[derive(Clone, thiserror::Error, Debug)]
pub enum ProofFailure {
    #[error("its parents have over {} MiB together", PARENTS_BYTES >> 20)]
    TooLarge,
    #[error("the host's source cannot supply {0}")]
    Unavailable(String),
}

#[derive(Clone)]
struct Size;

impl Weighter<Txid, Arc<Proof>> for Size {
    fn weight(&self, _: &Txid, proof: &Arc<Proof>) -> u64 {
        proof.bytes() as u64
    }
}

impl Weighter<BlockHash, Arc<Tree>> for Size {
    fn weight(&self, _: &BlockHash, tree: &Arc<Tree>) -> u64 {
        (tree.bytes() + 256) as u64
    }
}

impl Proofs {
    pub(crate) fn new(source: Arc<dyn Source>) -> Self {
        Self {
            source,
            proofs: Cache::with_weighter(PROOFS_BYTES, Size).into(),
            trees: Cache::with_weighter(TREES_BYTES, Size).into(),
        }
    }

    /// From the view and the caches. It never asks the source.
    pub fn look_up(&self, view: &View, txid: Txid) -> Result<Lookup> {
        let Some(kept) = view.find(txid)? else {
            return Ok(Lookup::Unknown);
        };
        let block = view.chain.at(kept.height)?.filter(|_| !kept.pending);
        let spent = Vec::from_iter(kept.spent.iter().map(|it| Some(&*it.as_ref()?.script)));
        if !view.block_list.is_empty() {
            for parent in Draft::new(txid, &kept.raw, &spent, None).lacking_parents() {
                if view.is_hidden(parent.txid)? {
                    return Ok(Lookup::Withheld);
                }
            }
        }
        let cached = self.proofs.lock().get(&txid).cloned();
        if let Some(proof) = cached
            .clone()
            .filter(|it| it.block.as_ref().map(|it| it.id) == block)
        {
            return Ok(Lookup::Found(proof));
        }

        let header = block.map(|it| view.chain.header(it)).transpose()?;
        let mut draft = Draft::new(txid, &kept.raw, &spent, block.zip(header));
        // Its parents are the same in any block.
        for raw in cached.iter().flat_map(|it| &it.parents) {
            draft.offer_parent(memo_primitives::txid(raw), raw);
        }
        for output in draft.lacking_parents() {
            view.find(output.txid)?
                .inspect(|it| draft.offer_parent(output.txid, &it.raw));
        }
        block
            .and_then(|it| self.cached_tree(it))
            .inspect(|tree| draft.offer_tree(tree));
        Ok(match draft.is_whole() {
            true => Lookup::Found(self.keep(draft)),
            false => Lookup::Lacking(draft.into()),
        })
    }

    /// For drafts of one block, or of the mempool. It blocks while it asks the source.
    pub fn complete(&self, mut drafts: Vec<Draft>) -> Vec<Result<Arc<Proof>, ProofFailure>> {
        let block = drafts.first().and_then(Draft::block);
        let fetched = match block {
            Some(block) => (self.add_branches(block, &mut drafts))
                .map_err(|error| format!("block {}: {error}", block.height)),
            None => Ok(()),
        };
        let fetched = fetched.and_then(|()| {
            (self.add_parents(block, &mut drafts))
                .map_err(|error| format!("a parent transaction: {error}"))
        });
        let finish = |draft: Draft| match (&fetched, draft.lacking_parents().first()) {
            _ if draft.is_whole() => Ok(self.keep(draft)),
            _ if draft.is_too_large() => Err(ProofFailure::TooLarge),
            (Err(cause), _) => Err(ProofFailure::Unavailable(cause.clone())),
            (_, Some(parent)) => Err(ProofFailure::Unavailable(format!(
                "the parent {}, whose block may be pruned",
                parent.txid
            ))),
            _ => Err(ProofFailure::Unavailable(
                "a block with this transaction: the archive is wrong".into(),
            )),
        };
        drafts.into_iter().map(finish).collect()
    }

    fn add_branches(&self, block: BlockId, drafts: &mut [Draft]) -> Result<(), SourceError> {
        let mut tree = self.cached_tree(block);
        if tree.is_none() && drafts.iter().any(Draft::lacks_branch) {
            self.source.block(block, &mut |_, raw| {
                let checked = CheckedBlock::new(block, raw, &Prefixes::default())?;
                let mates: HashMap<_, _> =
                    checked.txids.iter().zip(&checked.transactions).collect();
                for draft in &mut *drafts {
                    for output in draft.lacking_parents() {
                        mates
                            .get(&output.txid)
                            .inspect(|raw| draft.offer_parent(output.txid, raw));
                    }
                }
                let made = tree.insert(Tree::of(checked.txids).into());
                self.trees.lock().insert(block.hash, made.clone());
                Ok(())
            })?;
        }
        tree.inspect(|tree| drafts.iter_mut().for_each(|it| it.offer_tree(tree)));
        Ok(())
    }

    fn add_parents(&self, block: Option<BlockId>, drafts: &mut [Draft]) -> Result<(), SourceError> {
        let outputs = Vec::from_iter(drafts.iter().flat_map(Draft::lacking_parents));
        if outputs.is_empty() {
            return Ok(());
        }
        let mut held = 0;
        self.source.parents(&outputs, block, &mut |txid, raw| {
            // Many drafts may each take a copy of one large parent.
            for draft in drafts.iter_mut() {
                let before = draft.bytes();
                (held <= 2 * PARENTS_BYTES).then(|| draft.offer_parent(txid, raw));
                held += draft.bytes() - before;
            }
        })
    }

    fn cached_tree(&self, block: BlockId) -> Option<Arc<Tree>> {
        self.trees.lock().get(&block.hash).cloned()
    }

    fn keep(&self, draft: Draft) -> Arc<Proof> {
        let proof = Arc::new(draft.finish());
        self.proofs.lock().insert(proof.txid, proof.clone());
        proof
    }
}
