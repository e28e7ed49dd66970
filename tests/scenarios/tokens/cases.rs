//! simpleledger's transaction cases, rebuilt so that a chain can hold them.

use std::collections::{HashMap, HashSet};
use std::{fs, iter};

use memo_plugin::decoder::slp::{Kind, Message, TokenType};
use memo_plugin::decoder::{Transaction, Txid as CaseTxid};
use memo_testkit::slp::{self, GROUP, NFT};
use memo_testkit::{ChainBuilder, Txid, script, shared};
use serde_json::Value;

use super::{DUST, Scene, transfer};
use crate::support::{alice, text};

type Outpoint = (Txid, u32);

struct Rebuilder<'a> {
    chain: &'a mut ChainBuilder,
    /// The real transaction or token for each of the case's.
    real: HashMap<CaseTxid, Txid>,
    /// Some cases spend one plain output twice.
    spent: HashSet<Outpoint>,
    /// For each made-up token: its unspent coins, and its baton.
    stock: HashMap<CaseTxid, (Vec<Outpoint>, Option<Outpoint>)>,
}

impl Rebuilder<'_> {
    /// A parent that is only assumed to be valid gets the inputs that make it so.
    fn add(&mut self, raw: &[u8], must_be_valid: bool) -> Txid {
        let transaction = Transaction::parse(raw).unwrap();
        let mut scripts = Vec::from_iter(transaction.outputs().map(|it| it.script.to_vec()));
        let mut inputs = Vec::new();
        if let Ok(message) = Message::parse(transaction.outputs().next().unwrap().script) {
            let has_parent = transaction
                .inputs()
                .any(|it| self.real.contains_key(&it.txid()));
            let token = message.token(transaction.txid());
            if must_be_valid && !has_parent {
                inputs = self.backing(&message, token);
                self.spent.extend(&inputs);
            }
            let place = scripts[0]
                .windows(32)
                .position(|it| it == token.to_display());
            if let Some((place, &real)) = place.zip(self.real.get(&token)) {
                scripts[0][place..][..32].copy_from_slice(&script::displayed(real));
            }
        }
        for input in transaction.inputs() {
            inputs.push(match self.real.get(&input.txid()) {
                Some(&parent) if self.spent.insert((parent, input.vout)) => (parent, input.vout),
                _ => (self.pay(b"\x6a", &[]), 1),
            });
        }

        let coins = Vec::from_iter(
            inputs
                .into_iter()
                .map(|(txid, vout)| self.chain.coin(txid, vout)),
        );
        let tx = self.chain.tx(&alice()).funded().no_change();
        let tx = coins.into_iter().fold(tx, |tx, coin| tx.spend(coin));
        let txid = scripts
            .iter()
            .fold(tx, |tx, script| tx.output(DUST, script))
            .send();
        self.real.insert(transaction.txid(), txid);
        txid
    }

    fn backing(&mut self, message: &Message, token: CaseTxid) -> Vec<Outpoint> {
        match message.kind {
            Kind::Genesis(_) if message.token_type == TokenType::Nft => vec![self.group_coin()],
            Kind::Genesis(_) => Vec::new(),
            _ => {
                if !self.real.contains_key(&token) {
                    self.make_up(token, message.token_type as u8);
                }
                let (coins, baton) = self.stock.entry(token).or_default();
                let is_mint = matches!(message.kind, Kind::Mint { .. });
                Vec::from_iter(if is_mint { baton.take() } else { coins.pop() })
            }
        }
    }

    fn make_up(&mut self, token: CaseTxid, token_type: u8) {
        let (id, stock) = if token_type == NFT {
            let group = self.group_coin();
            let id = self.pay(&slp::genesis(NFT, "T", None, 1), &[group]);
            (id, (vec![(id, 1)], None))
        } else {
            let id = self.pay(&slp::genesis(token_type, "T", Some(2), u64::MAX), &[]);
            let mint = self.pay(&slp::mint(token_type, id, Some(2), u64::MAX), &[(id, 2)]);
            (id, (vec![(id, 1), (mint, 1)], Some((mint, 2))))
        };
        self.real.insert(token, id);
        self.stock.insert(token, stock);
    }

    fn group_coin(&mut self) -> Outpoint {
        (self.pay(&slp::genesis(GROUP, "G", None, 1), &[]), 1)
    }

    fn pay(&mut self, script: &[u8], coins: &[Outpoint]) -> Txid {
        self.spent.extend(coins);
        transfer(self.chain, script, coins, &[alice(); 2])
    }
}

/// Each transaction, and whether it is valid.
fn parents_first(steps: &Value) -> Vec<(Vec<u8>, bool)> {
    let steps = steps.as_array().unwrap().iter();
    let mut left = Vec::from_iter(steps.map(|it| {
        (
            const_hex::decode(text(&it["tx"])).unwrap(),
            it["valid"] == true,
        )
    }));
    let next = || {
        let parsed = Vec::from_iter(left.iter().map(|(raw, _)| Transaction::parse(raw).unwrap()));
        let is_left = |txid| parsed.iter().any(|it| it.txid() == txid);
        let place = parsed
            .iter()
            .position(|it| !it.inputs().any(|input| is_left(input.txid())))?;
        Some(left.remove(place))
    };
    iter::from_fn(next).collect()
}

#[test]
fn the_cases_that_a_real_genesis_can_back_get_their_verdicts() {
    let Some(file) = shared("vectors/slp/tx_input_tests.json") else {
        return;
    };
    let cases: Vec<Value> = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let (mut it, mut rebuilt) = (Scene::new(), 0);
    for case in &cases {
        let mut rebuilder = Rebuilder {
            chain: &mut it.chain,
            real: HashMap::new(),
            spent: HashSet::new(),
            stock: HashMap::new(),
        };
        let [when, should] = ["when", "should"].map(|part| {
            let steps = parents_first(&case[part]).into_iter();
            Vec::from_iter(
                steps.map(|(raw, valid)| (rebuilder.add(&raw, valid && part == "when"), valid)),
            )
        });
        it.mine();
        let verdict = |txid| {
            it.host.get(&format!("/v1/transactions/{txid}")).json()["slp"]["valid"].as_bool()
        };
        // One case calls a plain payment valid.
        if when
            .iter()
            .all(|&(txid, valid)| verdict(txid).is_none_or(|it| it == valid))
        {
            for (txid, valid) in should {
                assert_eq!(
                    verdict(txid) == Some(true),
                    valid,
                    "{}",
                    case["description"]
                );
            }
            rebuilt += 1;
        } else {
            println!("no chain can hold: {}", case["description"]);
        }
    }
    assert!(rebuilt >= 45, "{rebuilt}");
}
