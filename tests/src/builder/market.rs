//! Seeded SLP transactions, right and wrong, with a plain model of their outcome.

use std::collections::HashMap;

use bitcoin::{OutPoint, Txid};
use fastrand::Rng;

use super::{Account, ChainBuilder, Coin};
use crate::script;
use crate::slp::{self, FUNGIBLE, GROUP, NFT, OPENINGS};

const FIRST_HOLDER: u32 = 1 << 30;
const DUST: u64 = 546;

/// Clone it when its chain is forked.
#[derive(Clone)]
pub struct Market {
    holders: u32,
    coins: Vec<TokenCoin>,
    /// How much of each token was ever made.
    pub minted: HashMap<Txid, u128>,
    /// Whether each transaction's message is valid. `None` if it has none.
    pub verdicts: Vec<(Txid, Option<bool>)>,
}

#[derive(Clone, Copy)]
struct TokenCoin {
    outpoint: OutPoint,
    owner: Account,
    token: Txid,
    token_type: u8,
    /// `None` for a baton.
    amount: Option<u64>,
}

/// A transaction's first output, and what it is meant to do.
struct Plan {
    script: Vec<u8>,
    verdict: Option<bool>,
    token_type: u8,
    /// `None` for a genesis.
    token: Option<Txid>,
    minted: u64,
    /// What the outputs from 1 on get, as in [`TokenCoin`].
    amounts: Vec<Option<u64>>,
}

impl Market {
    pub fn new(holders: u32) -> Self {
        Self {
            holders,
            coins: Vec::new(),
            minted: HashMap::new(),
            verdicts: Vec::new(),
        }
    }

    pub fn holders(&self) -> impl Iterator<Item = Account> {
        (0..self.holders).map(|it| Account::new(FIRST_HOLDER + it))
    }

    /// By token and holder. None is 0.
    pub fn balances(&self) -> HashMap<(Txid, Account), u128> {
        let mut balances = HashMap::new();
        for coin in &self.coins {
            coin.amount.inspect(|&it| {
                *balances.entry((coin.token, coin.owner)).or_default() += u128::from(it)
            });
        }
        balances
    }

    pub fn baton(&self, token: Txid) -> Option<OutPoint> {
        let mut batons = self
            .coins
            .iter()
            .filter(|it| it.token == token && it.amount.is_none());
        batons.next().map(|it| it.outpoint)
    }

    /// Makes one transaction pending.
    pub fn act(&mut self, chain: &mut ChainBuilder) -> Txid {
        let mut rng = chain.rng.fork();
        let inputs = self.take_coins(&mut rng);
        let mut plan = plan(&inputs, &mut rng);
        if plan.verdict.is_some() {
            plan.script.splice(
                ..OPENINGS[0].len(),
                OPENINGS[rng.usize(..16).saturating_sub(12)].iter().copied(),
            );
        }
        let mut someone = || Account::new(FIRST_HOLDER + rng.u32(..self.holders));
        let (payer, mut payees) = (
            someone(),
            Vec::from_iter(plan.amounts.iter().map(|_| someone())),
        );

        let mut tx = chain.tx(&payer).funded().output(0, &plan.script);
        if payees.len() > 1 && rng.u8(..20) == 0 {
            payees.pop();
            tx = tx.no_change();
        }
        for input in &inputs {
            tx = tx.spend_as(
                Coin {
                    outpoint: input.outpoint,
                    sats: DUST,
                },
                &input.owner,
            );
        }
        let txid = payees
            .iter()
            .fold(tx, |tx, payee| tx.pay(payee, DUST))
            .send();

        self.verdicts.push((txid, plan.verdict));
        if plan.verdict == Some(true) {
            let (token, token_type) = (plan.token.unwrap_or(txid), plan.token_type);
            *self.minted.entry(token).or_default() += u128::from(plan.minted);
            let outputs = (1..)
                .zip(payees)
                .zip(plan.amounts)
                .filter(|(_, amount)| *amount != Some(0));
            self.coins
                .extend(outputs.map(|((vout, owner), amount)| TokenCoin {
                    outpoint: OutPoint::new(txid, vout),
                    owner,
                    token,
                    token_type,
                    amount,
                }));
        }
        txid
    }

    /// None, for a genesis. Else mostly of one token, and often of this very block.
    fn take_coins(&mut self, rng: &mut Rng) -> Vec<TokenCoin> {
        let count = match rng.u8(..20) {
            _ if self.coins.len() < 8 => 0,
            0 => 0,
            1..16 => 1,
            _ => 2,
        };
        let mut take = |_| {
            let oldest = if rng.bool() { 0 } else { self.coins.len() - 4 };
            self.coins.swap_remove(rng.usize(oldest..self.coins.len()))
        };
        (0..count).map(&mut take).collect()
    }
}

fn plan(inputs: &[TokenCoin], rng: &mut Rng) -> Plan {
    let amount = if rng.u8(..4) == 0 {
        u64::MAX - rng.u64(..9)
    } else {
        rng.u64(..100_000)
    };
    let Some(&TokenCoin {
        token,
        token_type,
        amount: first,
        ..
    }) = inputs.first()
    else {
        return genesis([FUNGIBLE, FUNGIBLE, GROUP][rng.usize(..3)], amount, true);
    };
    let ours = || {
        inputs
            .iter()
            .filter(|it| it.token == token)
            .map(|it| it.amount)
    };
    let held: u128 = ours().flatten().map(u128::from).sum();
    let plan = |script, verdict, amounts| Plan {
        script,
        verdict,
        token_type,
        token: Some(token),
        minted: 0,
        amounts,
    };
    let send = |total: u128, rng: &mut Rng| {
        let amounts = split(total, rng);
        plan(
            slp::send(token_type, token, &amounts),
            Some(total <= held),
            amounts.into_iter().map(Some).collect(),
        )
    };
    match rng.u8(..50) {
        0 => plan(
            script::memo(0x02, &[b"I paid with a token"]),
            None,
            Vec::new(),
        ),
        1 => plan(b"\x6a\x05other".into(), None, vec![Some(1)]),
        2 => plan(slp::send(2, token, &[1]), Some(false), vec![Some(1)]),
        3 => plan(
            [slp::send(token_type, token, &[1]), vec![0x51]].concat(),
            Some(false),
            vec![Some(1)],
        ),
        4 | 5 => send(held + 1, rng),
        6 | 7 => send(held / 2, rng),
        roll if roll == 8 || token_type == GROUP && roll < 16 => {
            genesis(NFT, 1, token_type == GROUP && first.is_some())
        }
        roll if roll == 16 || first.is_none() => {
            let (script, has_baton) = (
                slp::mint(token_type, token, Some(2), amount),
                ours().any(|it| it.is_none()),
            );
            Plan {
                minted: amount,
                ..plan(script, Some(has_baton), vec![Some(amount), None])
            }
        }
        _ => send(held, rng),
    }
}

fn genesis(token_type: u8, amount: u64, is_valid: bool) -> Plan {
    let baton_vout = (token_type != NFT).then_some(2);
    Plan {
        script: slp::genesis(token_type, &format!("T{}", amount % 7), baton_vout, amount),
        verdict: Some(is_valid),
        token_type,
        token: None,
        minted: amount,
        amounts: [Some(amount)]
            .into_iter()
            .chain(baton_vout.map(|_| None))
            .collect(),
    }
}

/// Two or more amounts that add up to `total`.
fn split(mut total: u128, rng: &mut Rng) -> Vec<u64> {
    let mut amounts = Vec::new();
    while amounts.len() < 2 || total > 0 {
        let most = total.min(u64::MAX.into()) as u64;
        let amount = if amounts.is_empty() {
            rng.u64(..=most)
        } else {
            most
        };
        amounts.push(amount);
        total -= u128::from(amount);
    }
    amounts
}
