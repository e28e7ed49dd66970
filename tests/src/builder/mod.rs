//! Seeded chains of any size and shape.

mod account;
mod activity;
mod crowd;
mod forgery;
mod history;
mod language;
mod market;
mod mining;
mod tx_builder;
mod wallet;

use std::collections::{HashMap, HashSet};
use std::mem;

use bitcoin::{OutPoint, Txid};
use fastrand::Rng;

pub use self::account::Account;
pub use self::activity::Activity;
pub use self::crowd::Crowd;
pub use self::forgery::Forgery;
pub use self::language::Language;
pub use self::market::Market;
pub use self::tx_builder::TxBuilder;

use self::wallet::Wallet;
use crate::Coin;
use crate::{Block, Tx};

const BCH: u64 = 100_000_000;
const FAUCET: u32 = u32::MAX;
const FAUCET_SATS: u64 = 20_000_000 * BCH;
const PREFUNDED_ACCOUNTS: u32 = 16;
const PREFUNDED_COINS: usize = 4;
const FIRST_BLOCK_TIME: u32 = 1_600_000_000;
const BLOCK_INTERVAL: u32 = 600;
/// Regtest's.
const HALVING_BLOCKS: u32 = 150;
const COINBASE_MATURITY: usize = 100;

/// Builds a regtest chain; the same seed and calls give the same bytes.
///
/// New transactions are pending until [`mine`](Self::mine) takes them. Links, merkle roots, work,
/// order and inputs are valid. Signatures, the first reward and coinbase maturity are not.
///
/// Accounts 0 to 15 own four confirmed coins each from the start. Any other need is met by a
/// pending payment from a faucet, which must reach a mempool before the transaction that it funds.
#[derive(Clone)]
pub struct ChainBuilder {
    rng: Rng,
    blocks: Vec<Block>,
    pending: Vec<Tx>,
    held: HashSet<Txid>,
    wallets: HashMap<Account, Wallet>,
    faucet: Account,
    /// The time of the next block.
    clock: u32,
}

impl ChainBuilder {
    /// A chain of height 1: regtest's genesis, and a block that creates all the money.
    pub fn new(seed: u64) -> Self {
        Self::starting(vec![mining::genesis()], FIRST_BLOCK_TIME, seed)
    }

    /// Any regtest chain from genesis on, and then a block that creates the builder's money.
    pub fn on_top_of(blocks: Vec<Block>, seed: u64) -> Self {
        let tip = blocks.last().expect("a chain has a block").header().time;
        Self::starting(blocks, tip + BLOCK_INTERVAL, seed)
    }

    /// A chain whose faucet has only matured block rewards, about 11,000 BCH, and that has no
    /// prefunded accounts. Nothing but its signatures is invalid.
    pub fn with_mined_money(seed: u64) -> Self {
        let mut chain = Self::penniless(vec![mining::genesis()], FIRST_BLOCK_TIME, seed);
        let rewards = chain.mine_empty(2 * HALVING_BLOCKS as usize);
        chain.mine_empty(COINBASE_MATURITY);
        let (faucet, coins) = (chain.faucet, rewards.iter());
        let coins = coins.map(|block| Coin::of(&block.txs()[0], 0));
        coins.fold(chain.tx(&faucet), TxBuilder::spend).send();
        chain
    }

    fn penniless(blocks: Vec<Block>, clock: u32, seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            blocks,
            pending: Vec::new(),
            held: HashSet::new(),
            wallets: HashMap::new(),
            faucet: Account::new(FAUCET),
            clock,
        }
    }

    fn starting(blocks: Vec<Block>, clock: u32, seed: u64) -> Self {
        let mut chain = Self::penniless(blocks, clock, seed);
        let accounts = (0..PREFUNDED_ACCOUNTS).map(Account::new);
        let mut grants = vec![(chain.faucet, FAUCET_SATS)];
        grants.extend(accounts.flat_map(|account| [(account, BCH); PREFUNDED_COINS]));
        let txid = chain.mine_with(&grants, Vec::new()).txs()[0].txid();
        for (vout, (account, sats)) in (0..).zip(grants) {
            chain.wallet(&account).spare.push(Coin {
                outpoint: OutPoint::new(txid, vout),
                sats,
            });
        }
        chain
    }

    /// A copy, pending transactions included, whose further blocks differ from this chain's and
    /// from any other fork's. A plain clone would repeat them.
    ///
    /// Transactions of two branches conflict if they have the same payer, the faucet included.
    pub fn fork(&mut self) -> Self {
        Self {
            rng: self.rng.fork(),
            ..self.clone()
        }
    }

    /// Indexed by height.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn tip(&self) -> &Block {
        &self.blocks[self.blocks.len() - 1]
    }

    pub fn height(&self) -> u32 {
        self.blocks.len() as u32 - 1
    }

    /// Unmined transactions, held ones included, parents first.
    pub fn pending(&self) -> &[Tx] {
        &self.pending
    }

    /// A pending or mined transaction, searched for from the newest.
    #[track_caller]
    pub fn transaction(&self, txid: Txid) -> Tx {
        let mined = self.blocks.iter().rev().flat_map(Block::txs);
        match self
            .pending
            .iter()
            .rev()
            .chain(mined)
            .find(|tx| tx.txid() == txid)
        {
            Some(tx) => tx.clone(),
            None => panic!("{txid} is not on this chain"),
        }
    }

    /// Output `vout` of a pending or mined transaction.
    pub fn coin(&self, txid: Txid, vout: u32) -> Coin {
        Coin::of(&self.transaction(txid), vout)
    }

    /// One action. It spends the author's change, so an author's actions have a definite order.
    pub fn memo(&mut self, author: &Account, code: u8, fields: &[&[u8]]) -> Txid {
        self.tx(author).memo(code, fields).send()
    }

    /// Starts a transaction of any shape, which `payer` funds and takes the change of.
    pub fn tx(&mut self, payer: &Account) -> TxBuilder<'_> {
        TxBuilder::new(self, *payer)
    }

    /// Drops a pending transaction of `payer` with its descendants, and starts a rival that spends
    /// its first input.
    pub fn double_spend(&mut self, payer: &Account, victim: Txid) -> TxBuilder<'_> {
        let contested = self
            .transaction(victim)
            .spends()
            .next()
            .expect("it is no coinbase");
        let coin = self.coin(contested.txid, contested.vout);
        self.discard(victim);
        self.tx(payer).spend(coin)
    }

    /// Keeps a pending transaction out of blocks, and with it all that spend from it, such as its
    /// author's later actions.
    pub fn hold(&mut self, txid: Txid) {
        self.assert_pending(txid);
        self.held.insert(txid);
    }

    /// Lets the next block have a held transaction.
    pub fn release(&mut self, txid: Txid) {
        assert!(self.held.remove(&txid), "{txid} is not held");
    }

    /// Forgets a pending transaction and its descendants. What they spent is not used again, so
    /// discarding a payment from the faucet drains it.
    pub fn discard(&mut self, txid: Txid) {
        self.assert_pending(txid);
        let doomed = self.with_descendants(HashSet::from([txid]));
        self.pending.retain(|tx| !doomed.contains(&tx.txid()));
        self.held.retain(|txid| !doomed.contains(txid));
        for wallet in self.wallets.values_mut() {
            wallet.forget(|outpoint| doomed.contains(&outpoint.txid));
        }
    }

    /// Makes a transaction from another branch pending. Its inputs must be unspent on this one.
    pub fn include(&mut self, tx: &Tx) {
        let spent: Vec<OutPoint> = tx.spends().collect();
        let last_output = tx.decode().output.into_iter().zip(0..).last();
        for (account, wallet) in &mut self.wallets {
            wallet.forget(|outpoint| spent.contains(outpoint));
            if let Some((output, vout)) = &last_output
                && wallet.change.is_none()
                && output.script_pubkey.as_bytes() == account.script()
            {
                wallet.change = Some(Coin::of(tx, *vout));
            }
        }
        self.pending.push(tx.clone());
    }

    /// Gives the next block this Unix time.
    pub fn set_clock(&mut self, time: u32) {
        self.clock = time;
    }

    /// Mines all that is pending and not held back.
    pub fn mine(&mut self) -> Block {
        let waiting = self.with_descendants(self.held.clone());
        let is_waiting = |tx: &Tx| waiting.contains(&tx.txid());
        let (later, now) = mem::take(&mut self.pending)
            .into_iter()
            .partition(is_waiting);
        self.pending = later;
        self.mine_with(&[self.reward()], now)
    }

    /// Mines blocks with only a coinbase. What is pending stays so.
    pub fn mine_empty(&mut self, count: usize) -> Vec<Block> {
        (0..count)
            .map(|_| self.mine_with(&[self.reward()], Vec::new()))
            .collect()
    }

    fn reward(&self) -> (Account, u64) {
        let halvings = (self.height() + 1) / HALVING_BLOCKS;
        (self.faucet, (50 * BCH).unbounded_shr(halvings))
    }

    fn mine_with(&mut self, rewards: &[(Account, u64)], txs: Vec<Tx>) -> Block {
        let outputs = rewards
            .iter()
            .map(|(account, sats)| mining::output(*sats, account.script()));
        let coinbase = mining::coinbase(self.height() + 1, self.rng.u64(..), outputs.collect());
        let block = mining::block(self.tip(), self.clock, coinbase, txs);
        self.clock += BLOCK_INTERVAL;
        self.blocks.push(block.clone());
        block
    }

    /// A coin of at least `sats` that descends from none of the account's transactions.
    fn fresh_coin(&mut self, account: &Account, sats: u64) -> Coin {
        if let Some(coin) = self.wallet(account).spare.pop_if(|coin| coin.sats >= sats) {
            return coin;
        }
        assert!(*account != self.faucet, "the faucet has run dry");
        self.grant(sats.max(BCH), account.script())
    }

    /// A pending payment from the faucet.
    fn grant(&mut self, sats: u64, script: Vec<u8>) -> Coin {
        let faucet = self.faucet;
        let txid = self.tx(&faucet).output(sats, &script).send();
        Coin {
            outpoint: OutPoint::new(txid, 0),
            sats,
        }
    }

    fn wallet(&mut self, account: &Account) -> &mut Wallet {
        self.wallets.entry(*account).or_default()
    }

    fn with_descendants(&self, mut family: HashSet<Txid>) -> HashSet<Txid> {
        if !family.is_empty() {
            for tx in &self.pending {
                if tx.spends().any(|outpoint| family.contains(&outpoint.txid)) {
                    family.insert(tx.txid());
                }
            }
        }
        family
    }

    fn assert_pending(&self, txid: Txid) {
        assert!(
            self.pending.iter().rev().any(|tx| tx.txid() == txid),
            "{txid} is not pending"
        );
    }
}
