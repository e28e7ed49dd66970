//! The chain and the mempool, kept consistent with each other.

use std::collections::{HashMap, HashSet};
use std::time::UNIX_EPOCH;
use std::{fmt, mem};

use bitcoin::{OutPoint, Script, TxOut, Txid};

use super::NodeConfig;
use super::chain::{Chain, StoredBlock};
use super::mempool::Mempool;
use super::publisher::Notice;
use crate::{Block, Token, Tx};

/// Why a transaction cannot enter the mempool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    AlreadyMined,
    /// This output is spent on the chain, or its transaction is neither mined nor in the mempool.
    MissingInput(OutPoint),
    /// This transaction in the mempool spends the same output.
    Conflict(Txid),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AlreadyMined => write!(f, "it is already mined"),
            Self::MissingInput(outpoint) => write!(f, "its input {outpoint} is spent or unknown"),
            Self::Conflict(rival) => write!(f, "it conflicts with {rival} in the mempool"),
        }
    }
}

impl std::error::Error for Refusal {}

/// An output as an input sees it.
pub struct Prevout {
    pub output: TxOut,
    /// `None` in the mempool.
    pub height: Option<u32>,
    pub from_coinbase: bool,
}

impl Prevout {
    pub fn new(tx: &Tx, vout: u32, block: Option<&StoredBlock>) -> Option<Self> {
        let transaction = tx.decode();
        Some(Self {
            from_coinbase: transaction.is_coinbase(),
            output: transaction.output.into_iter().nth(vout as usize)?,
            height: block.map(|stored| stored.height),
        })
    }
}

/// A transaction with its block, unless it is in the mempool.
pub type Found<'a> = (&'a Tx, Option<&'a StoredBlock>);

pub struct Ledger {
    pub config: NodeConfig,
    pub chain: Chain,
    pub mempool: Mempool,
}

impl Ledger {
    pub fn new(config: NodeConfig, blocks: &[Block]) -> Self {
        let chain = Chain::new(config.first_height, blocks);
        Self {
            config,
            chain,
            mempool: Mempool::default(),
        }
    }

    /// Gives no notice if the transaction is in the mempool already.
    pub fn accept(&mut self, tx: &Tx) -> Result<Option<Notice>, Refusal> {
        if self.mempool.get(&tx.txid()).is_some() {
            return Ok(None);
        }
        self.check(tx)?;
        self.mempool.insert(tx, self.now());
        Ok(Some(Notice::Accepted(tx.clone())))
    }

    pub fn reorg(&mut self, depth: u32, blocks: &[Block]) -> Vec<Notice> {
        let orphaned: Vec<Block> = (0..depth).map(|_| self.chain.disconnect()).collect();
        for block in blocks {
            self.chain.connect(block);
            for tx in block.txs() {
                self.mempool.confirm(tx);
            }
        }
        let mut notices: Vec<Notice> = orphaned.iter().cloned().map(Notice::Moved).collect();
        // The real node's notices of returned transactions overtake those of connected blocks.
        if depth > 0 {
            notices.extend(
                self.refill_mempool(&orphaned)
                    .into_iter()
                    .map(Notice::Accepted),
            );
        }
        notices.extend(blocks.iter().cloned().map(Notice::Moved));
        if !self.config.initial_block_download {
            notices.extend(blocks.last().cloned().map(Notice::NewTip));
        }
        notices
    }

    /// Rebuilds the mempool with what is still valid, and lists what came back from `orphaned`.
    fn refill_mempool(&mut self, orphaned: &[Block]) -> Vec<Tx> {
        let before = mem::take(&mut self.mempool);
        let unmined = orphaned
            .iter()
            .rev()
            .flat_map(|block| block.txs().iter().skip(1));
        let waiting = before.in_arrival_order().into_iter().map(|entry| &entry.tx);
        let mut lost = HashSet::new();
        let mut returned = Vec::new();
        for tx in parents_first(unmined.chain(waiting).collect()) {
            let verdict = self.check(tx);
            if verdict == Err(Refusal::AlreadyMined) {
                continue;
            }
            if verdict.is_err() || tx.spends().any(|outpoint| lost.contains(&outpoint.txid)) {
                lost.insert(tx.txid());
            } else if let Some(entry) = before.get(&tx.txid()) {
                self.mempool.insert(tx, entry.time);
            } else {
                self.mempool.insert(tx, self.now());
                returned.push(tx.clone());
            }
        }
        returned
    }

    pub fn pending(&self, txid: Txid) -> Option<Found<'_>> {
        self.mempool.get(&txid).map(|entry| (&entry.tx, None))
    }

    pub fn mined(&self, txid: Txid) -> Option<Found<'_>> {
        let found = (self.chain.find_active(&txid)).filter(|_| self.config.knows_spent_outputs);
        found.map(|(tx, stored)| (tx, Some(stored)))
    }

    pub fn unspent(&self, outpoint: OutPoint, with_mempool: bool) -> Option<Prevout> {
        let spent_in_mempool = with_mempool && self.mempool.spender(&outpoint).is_some();
        if spent_in_mempool || self.chain.is_spent(&outpoint) {
            return None;
        }
        let pending = self.pending(outpoint.txid).filter(|_| with_mempool);
        let (tx, block) = pending.or(self.mined(outpoint.txid))?;
        Prevout::new(tx, outpoint.vout, block).filter(|coin| !is_data(&coin.output))
    }

    /// On the chain, whatever the mempool spends.
    pub fn has_unspent_output(&self, tx: &Tx) -> bool {
        let mut vouts = 0..tx.decode().output.len() as u32;
        vouts.any(|vout| {
            self.unspent(OutPoint::new(tx.txid(), vout), false)
                .is_some()
        })
    }

    pub fn check(&self, tx: &Tx) -> Result<(), Refusal> {
        if self.chain.find_active(&tx.txid()).is_some() {
            return Err(Refusal::AlreadyMined);
        }
        for outpoint in tx.spends() {
            if let Some(rival) = self.mempool.spender(&outpoint) {
                return Err(Refusal::Conflict(rival));
            }
            if self.chain.is_spent(&outpoint) || !self.may_exist(&outpoint.txid) {
                return Err(Refusal::MissingInput(outpoint));
            }
        }
        Ok(())
    }

    /// A chain without its beginning has to take unknown parents on trust.
    fn may_exist(&self, txid: &Txid) -> bool {
        self.mempool.get(txid).is_some()
            || match self.chain.find(txid) {
                Some((_, stored)) => self.chain.is_active(stored),
                None => !self.chain.starts_at_genesis(),
            }
    }

    fn now(&self) -> u64 {
        let clock = || UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs());
        self.config.mock_time.unwrap_or_else(clock)
    }
}

fn parents_first(txs: Vec<&Tx>) -> Vec<&Tx> {
    let mut unvisited: HashMap<Txid, &Tx> = txs.iter().map(|&tx| (tx.txid(), tx)).collect();
    let mut ordered = Vec::with_capacity(txs.len());
    for tx in txs {
        let mut path = Vec::from_iter(unvisited.remove(&tx.txid()));
        while let Some(last) = path.last() {
            match last
                .spends()
                .find_map(|outpoint| unvisited.remove(&outpoint.txid))
            {
                Some(parent) => path.push(parent),
                None => ordered.extend(path.pop()),
            }
        }
    }
    ordered
}

pub fn is_data(output: &TxOut) -> bool {
    Script::from_bytes(Token::split(output.script_pubkey.as_bytes()).1).is_op_return()
}
