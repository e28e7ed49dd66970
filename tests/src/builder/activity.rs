//! Many blocks of Memo transactions among ordinary ones.

use std::collections::HashSet;
use std::mem;

use bitcoin::{OutPoint, Txid};
use fastrand::Rng;

use super::{Account, ChainBuilder, Coin, Crowd};

const FIRST_TRADER: u32 = 1 << 31;
const MAX_TRADERS: usize = 1000;
const PAYMENT_SATS: u64 = 200_000;
const PAYEES_PER_GRANT: usize = 20;

/// The size and mix of [`ChainBuilder::random_activity`].
#[derive(Clone, Copy, Debug)]
pub struct Activity {
    /// Coinbases and the faucet's payments come on top: about 1%, and more if nearly all is Memo.
    pub transactions: usize,
    pub per_block: usize,
    /// From 0 to 1.
    pub memo_share: f64,
    /// Authors are the accounts from 0 up to this.
    pub accounts: u32,
}

impl Default for Activity {
    fn default() -> Self {
        Self {
            transactions: 1000,
            per_block: 100,
            memo_share: 0.1,
            accounts: 50,
        }
    }
}

/// A Memo transaction, planned a block ahead so that its coin can be confirmed by then.
struct Turn {
    author: Account,
    /// Whether it spends an ordinary output, rather than the author's last Memo transaction.
    needs_coin: bool,
    coin: Option<Coin>,
}

pub(super) struct Generator<'a> {
    pub chain: &'a mut ChainBuilder,
    rng: Rng,
    crowd: Crowd,
    authors: HashSet<u32>,
    traders: Vec<Account>,
    /// Payments that traders have received and not yet spent.
    receipts: Vec<(Account, Coin)>,
    /// The next block's actions, and how many ordinary transactions it has.
    planned: (Vec<Turn>, usize),
}

impl ChainBuilder {
    /// Mines a block of funding, and then the activity. Returns the Memo transactions, oldest first.
    ///
    /// About half of those spend an earlier Memo transaction, and the others an ordinary output of
    /// an earlier block. Ordinary transactions have one or two inputs and two outputs.
    pub fn random_activity(&mut self, activity: Activity) -> Vec<Txid> {
        self.random_activity_with(activity, |_| {})
    }

    /// `add` makes further transactions for each block.
    pub fn random_activity_with(
        &mut self,
        activity: Activity,
        mut add: impl FnMut(&mut Self),
    ) -> Vec<Txid> {
        let Activity {
            transactions,
            per_block,
            memo_share,
            accounts,
        } = activity;
        let mut generator = Generator::new(self, |seed| Crowd::new(seed, accounts), transactions);
        let memos_among = |count: usize| (count as f64 * memo_share).round() as usize;
        let mut memos = Vec::new();
        for start in (0..transactions).step_by(per_block) {
            let end = transactions.min(start + per_block);
            let planned = memos_among(end) - memos_among(start);
            add(generator.chain);
            memos.extend(generator.block(planned, end - start - planned));
        }
        memos.extend(generator.block(0, 0));
        memos
    }
}

impl<'a> Generator<'a> {
    pub(super) fn new(
        chain: &'a mut ChainBuilder,
        crowd: impl FnOnce(u64) -> Crowd,
        transactions: usize,
    ) -> Self {
        let traders = (transactions / 200).clamp(1, MAX_TRADERS) as u32;
        Self {
            rng: chain.rng.fork(),
            crowd: crowd(chain.rng.u64(..)),
            authors: HashSet::new(),
            traders: (0..traders)
                .map(|index| Account::new(FIRST_TRADER + index))
                .collect(),
            receipts: Vec::new(),
            planned: (Vec::new(), 0),
            chain,
        }
    }

    /// Plans a block, and mines the one that was planned before. Returns that one's actions.
    pub(super) fn block(&mut self, memos: usize, ordinary: usize) -> Vec<Txid> {
        let mut next_turns = self.plan(memos);
        let (turns, planned_ordinary) = mem::take(&mut self.planned);
        let mined = self.mine(turns, planned_ordinary, &mut next_turns);
        self.planned = (next_turns, ordinary);
        mined
    }

    fn plan(&mut self, count: usize) -> Vec<Turn> {
        let turn = |_| {
            let author = self.crowd.someone();
            let is_first = self.authors.insert(author.index());
            Turn {
                author,
                needs_coin: is_first || self.rng.bool(),
                coin: None,
            }
        };
        (0..count).map(turn).collect()
    }

    /// Mines one block, whose payments provide the coins for `next_turns`.
    fn mine(&mut self, turns: Vec<Turn>, ordinary: usize, next_turns: &mut [Turn]) -> Vec<Txid> {
        let memos = turns.into_iter().map(|turn| self.take_turn(turn)).collect();
        let mut unfunded: Vec<_> = next_turns
            .iter_mut()
            .filter(|turn| turn.needs_coin)
            .collect();
        for _ in 0..ordinary {
            if let Some(turn) = unfunded.pop() {
                turn.coin = Some(self.trade(&turn.author));
            } else {
                let payee = self.trader();
                let coin = self.trade(&payee);
                self.receipts.push((payee, coin));
            }
        }
        for turns in unfunded.chunks_mut(PAYEES_PER_GRANT) {
            self.grant(turns);
        }
        self.chain.mine();
        memos
    }

    fn take_turn(&mut self, Turn { author, coin, .. }: Turn) -> Txid {
        if coin.is_some() {
            self.chain.wallet(&author).change = coin;
        }
        self.crowd.act_as(self.chain, &author)
    }

    fn trade(&mut self, payee: &Account) -> Coin {
        let sats = PAYMENT_SATS + self.rng.u64(..PAYMENT_SATS);
        let receipt = if self.rng.u8(..3) == 0 {
            self.receipts.pop()
        } else {
            None
        };
        let payer = receipt.map_or_else(|| self.trader(), |(owner, _)| owner);
        let change = self
            .chain
            .wallet(&payer)
            .change
            .filter(|coin| coin.sats > 2 * PAYMENT_SATS);
        let mut tx = self.chain.tx(&payer).pay(payee, sats);
        if let (Some(change), Some((_, receipt))) = (change, receipt) {
            tx = tx.spend(change).spend(receipt);
        }
        Coin {
            outpoint: OutPoint::new(tx.send(), 0),
            sats,
        }
    }

    fn grant(&mut self, turns: &mut [&mut Turn]) {
        let faucet = self.chain.faucet;
        let empty = self.chain.tx(&faucet);
        let txid = turns
            .iter()
            .fold(empty, |tx, turn| tx.pay(&turn.author, PAYMENT_SATS))
            .send();
        for (vout, turn) in (0..).zip(turns) {
            turn.coin = Some(Coin {
                outpoint: OutPoint::new(txid, vout),
                sats: PAYMENT_SATS,
            });
        }
    }

    fn trader(&mut self) -> Account {
        self.traders[self.rng.usize(..self.traders.len())]
    }
}
