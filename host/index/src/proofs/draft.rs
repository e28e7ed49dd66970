//! A proof, and one that still lacks parts.

use bitcoin::block::Header;
use bitcoin::{OutPoint, Txid};
use memo_decoder::Transaction;
use memo_primitives::BlockId;

use super::tree::Tree;

/// Of one proof's parents together.
pub const PARENTS_BYTES: usize = 4 << 20;

pub struct Proof {
    pub txid: Txid,
    pub transaction: Vec<u8>,
    /// Those that decide the author, each once and in the order of the inputs.
    pub parents: Vec<Vec<u8>>,
    /// `None` while it is pending.
    pub block: Option<Inclusion>,
}

pub struct Inclusion {
    pub id: BlockId,
    pub header: Header,
    pub index: u32,
    /// Leaf first.
    pub branch: Vec<Txid>,
}

pub struct Draft {
    pub txid: Txid,
    transaction: Vec<u8>,
    parents: Vec<(OutPoint, Option<Vec<u8>>)>,
    /// Of all the parents that were offered.
    parents_bytes: usize,
    block: Option<(BlockId, Header)>,
    place: Option<(u32, Vec<Txid>)>,
}

impl Proof {
    pub fn bytes(&self) -> usize {
        let branch = self.block.as_ref().map_or(0, |it| size_of_val(&*it.branch));
        size_of::<Self>()
            + self.transaction.len()
            + self.parents.iter().map(Vec::len).sum::<usize>()
            + branch
    }
}

impl Draft {
    /// `spent` has the script that each input spends, where it is known.
    pub(super) fn new(
        txid: Txid,
        raw: &[u8],
        spent: &[Option<&[u8]>],
        block: Option<(BlockId, Header)>,
    ) -> Self {
        let deciding = Transaction::parse(raw).map(|it| it.deciding_inputs(spent));
        let (outputs, mut parents) = (memo_primitives::outpoints(raw), Vec::<(OutPoint, _)>::new());
        for output in deciding.into_iter().flatten().map(|index| outputs[index]) {
            if parents.iter().all(|(it, _)| it.txid != output.txid) {
                parents.push((output, None));
            }
        }
        Self {
            txid,
            transaction: raw.into(),
            parents,
            parents_bytes: 0,
            block,
            place: None,
        }
    }

    /// Drafts that share it are best completed together.
    pub fn block(&self) -> Option<BlockId> {
        self.block.map(|(id, _)| id)
    }

    pub fn bytes(&self) -> usize {
        self.transaction.len() + self.parents_bytes
    }

    pub(super) fn lacking_parents(&self) -> Vec<OutPoint> {
        let lacking = self
            .parents
            .iter()
            .filter(|(_, raw)| raw.is_none() && !self.is_too_large());
        lacking.map(|(output, _)| *output).collect()
    }

    pub(super) fn is_too_large(&self) -> bool {
        self.parents_bytes > PARENTS_BYTES
    }

    pub(super) fn lacks_branch(&self) -> bool {
        self.block.is_some() && self.place.is_none()
    }

    pub(super) fn offer_parent(&mut self, txid: Txid, raw: &[u8]) {
        if let Some((_, slot @ None)) = self.parents.iter_mut().find(|(it, _)| it.txid == txid) {
            self.parents_bytes += raw.len();
            *slot = (self.parents_bytes <= PARENTS_BYTES).then(|| raw.into());
        }
    }

    pub(super) fn offer_tree(&mut self, tree: &Tree) {
        self.place = tree.branch(self.txid);
    }

    pub(super) fn is_whole(&self) -> bool {
        !self.lacks_branch() && self.parents.iter().all(|(_, raw)| raw.is_some())
    }

    pub(super) fn finish(self) -> Proof {
        let block = self.block.zip(self.place);
        Proof {
            txid: self.txid,
            transaction: self.transaction,
            parents: self
                .parents
                .into_iter()
                .filter_map(|(_, raw)| raw)
                .collect(),
            block: block.map(|((id, header), (index, branch))| Inclusion {
                id,
                header,
                index,
                branch,
            }),
        }
    }
}
