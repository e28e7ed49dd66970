//! Whatever happens, the host ends as a fresh index would, and so does a client of its stream.

use std::collections::BTreeMap;

use memo_testkit::{Account, ChainBuilder, Crowd, Host, Timeline, Txid};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use super::stage::{Stage, address};
use crate::support::POST;

const DEEPEST_REORG: usize = 30;
const ACCOUNTS: u32 = 8;

#[derive(Clone, Debug)]
enum Step {
    Arrive(usize),
    /// A pending post gives way to a rival, in the mempool or in a block.
    Conflict {
        mined: bool,
    },
    Mine,
    /// `length` may be less than `depth`. The first new block may repeat the first orphan's actions.
    Reorg {
        depth: usize,
        length: usize,
        repeats: bool,
    },
    /// The host is down until after the next step.
    Stop {
        killed: bool,
    },
    RestartNode,
    LoseZmq(f64),
    /// Lets the host and the client see the present state. The client may break off early.
    Read {
        at_most: usize,
    },
    Reconnect,
}

fn step() -> impl Strategy<Value = Step> {
    let depth = prop_oneof![1..=3_usize, 1..=DEEPEST_REORG];
    let reorg =
        (depth, 0..4_usize, any::<bool>()).prop_map(|(depth, extra, repeats)| Step::Reorg {
            depth,
            length: (depth + extra).saturating_sub(2),
            repeats,
        });
    prop_oneof![
        6 => (1..8_usize).prop_map(Step::Arrive),
        2 => any::<bool>().prop_map(|mined| Step::Conflict { mined }),
        3 => Just(Step::Mine),
        3 => reorg,
        1 => any::<bool>().prop_map(|killed| Step::Stop { killed }),
        1 => Just(Step::RestartNode),
        1 => prop_oneof![Just(0.0), Just(0.5), Just(1.0)].prop_map(Step::LoseZmq),
        4 => prop_oneof![1..20_usize, Just(usize::MAX)].prop_map(|at_most| Step::Read { at_most }),
        3 => Just(Step::Reconnect),
    ]
}

struct History {
    stage: Stage,
    crowd: Crowd,
    /// By height: the chain just before, and just after, that block was mined.
    past: BTreeMap<u32, [ChainBuilder; 2]>,
    memos: Vec<Txid>,
    client: Timeline,
}

impl History {
    fn new(seed: u64) -> Self {
        let stage = Stage::new();
        let mut history = Self {
            crowd: Crowd::new(seed, ACCOUNTS),
            past: [(1, [stage.chain.clone(), stage.chain.clone()])].into(),
            memos: Vec::new(),
            client: Timeline::new("", Some(stage.tip_id())),
            stage,
        };
        history.client.connect(&history.stage.host);
        for _ in 0..=DEEPEST_REORG {
            history.act(2);
            history.mine();
        }
        history
    }

    fn act(&mut self, count: usize) {
        let actions = (0..count).map(|_| self.crowd.act(&mut self.stage.chain));
        self.memos.extend(actions);
    }

    /// The node refuses what conflicts with a transaction that a reorg gave back to it.
    fn broadcast(&self) {
        for tx in self.stage.chain.pending() {
            let _ = self.stage.node.try_add_to_mempool(tx);
        }
    }

    fn extend(&mut self, mine: impl FnOnce(&mut ChainBuilder)) {
        let chain = &mut self.stage.chain;
        let before = chain.clone();
        mine(chain);
        self.past.insert(chain.height(), [before, chain.clone()]);
    }

    fn mine(&mut self) {
        self.extend(|chain| _ = chain.mine());
        self.stage.node.connect(self.stage.chain.tip());
    }

    fn conflict(&mut self, mined: bool) {
        let author = Account::new(self.memos.len() as u32 % ACCOUNTS);
        let victim = self.stage.chain.memo(&author, POST, &[b"victim"]);
        self.broadcast();
        if self.stage.host.is_running() {
            self.stage.settle();
        }
        let rival = self.stage.chain.double_spend(&author, victim);
        self.memos
            .extend([victim, rival.memo(POST, &[b"rival"]).send()]);
        if mined {
            self.mine();
        } else {
            self.stage.node.remove_from_mempool(victim);
            self.broadcast();
        }
    }

    fn reorg(&mut self, depth: usize, length: usize, repeats: bool) {
        let height = self.stage.chain.height();
        let fork = height.saturating_sub(depth as u32).max(1);
        self.stage.chain = match repeats && fork < height {
            true => self.past.get_mut(&(fork + 1)).unwrap()[0].fork(),
            false => self.past.get_mut(&fork).unwrap()[1].fork(),
        };
        for _ in 0..length {
            self.act(1);
            self.extend(|chain| _ = chain.mine());
        }
        let branch = &self.stage.chain.blocks()[fork as usize + 1..];
        self.stage.node.reorg(height - fork, branch);
    }

    /// A new block marks the end of what there is to read.
    fn read(&mut self, at_most: usize) {
        self.stage.settle();
        self.extend(|chain| _ = chain.mine_empty(1));
        self.stage.node.connect(self.stage.chain.tip());
        let (tip, mut count) = (self.stage.node.tip(), 0);
        self.client.read_until(|event| {
            count += 1;
            event.is_block(tip) || count == at_most
        });
    }

    fn play(&mut self, step: &Step) {
        let was_down = !self.stage.host.is_running();
        match *step {
            Step::Arrive(count) => {
                self.act(count);
                self.broadcast();
            }
            Step::Conflict { mined } => self.conflict(mined),
            Step::Mine => self.mine(),
            Step::Reorg {
                depth,
                length,
                repeats,
            } => self.reorg(depth, length, repeats),
            Step::RestartNode => {
                self.stage.node.stop();
                self.stage.node.resume();
            }
            Step::LoseZmq(share) => self.stage.node.drop_zmq_messages(share, 1),
            _ if was_down => {}
            Step::Stop { killed: true } => self.stage.host.kill(),
            Step::Stop { killed: false } => self.stage.host.stop(),
            Step::Read { at_most } => self.read(at_most),
            Step::Reconnect => self.client.connect(&self.stage.host),
        }
        if was_down {
            self.stage.host.start();
            self.client.connect(&self.stage.host);
        }
    }

    fn assert_equals_fresh_index(&mut self) {
        self.play(&Step::Arrive(3));
        // Pending events may follow the block that they are served with.
        self.read(usize::MAX);
        self.read(usize::MAX);
        self.stage.settle();
        let Stage { node, host, .. } = &self.stage;
        let mut fresh = Host::synced(node);
        fresh.wait_for_mempool(node);

        let mut heights = BTreeMap::new();
        for &txid in &self.memos {
            let found = assert_same(host, &fresh, &format!("/v1/transactions/{txid}"));
            if found["actions"][0].is_object() {
                heights.insert(txid, found["height"].as_u64());
                assert_same(host, &fresh, &format!("/v1/posts/{txid}"));
            }
        }
        for account in (0..ACCOUNTS).map(Account::new) {
            assert_same(host, &fresh, &format!("/v1/accounts/{}", address(&account)));
        }
        assert!(heights.len() > 10, "there is nothing to compare");
        assert_eq!(self.client.heights(), heights);
        assert_eq!(self.client.resets, 0);
    }
}

#[track_caller]
fn assert_same(host: &Host, fresh: &Host, path: &str) -> Value {
    let [found, expected] = [host, fresh].map(|host| {
        let mut body = host.get(path).json();
        forget_local_times(&mut body);
        body
    });
    assert_eq!(found, expected, "{path}");
    found
}

/// When a host first saw a pending transaction, or how deep it once was, is its own affair.
fn forget_local_times(value: &mut Value) {
    if value["status"] == "pending" {
        value["time"].take();
    } else if value["status"] == "final" {
        value["status"] = "confirmed".into();
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(forget_local_times),
        Value::Object(fields) => fields.values_mut().for_each(forget_local_times),
        _ => {}
    }
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` try more.
fn config() -> Config {
    let given = Config::default();
    Config {
        cases: std::env::var("PROPTEST_CASES").map_or(5, |_| given.cases),
        rng_seed: match given.rng_seed {
            RngSeed::Random => RngSeed::Fixed(1),
            fixed => fixed,
        },
        // Timing has a part in any failure, so a shorter history proves little.
        max_shrink_iters: 0,
        failure_persistence: None,
        ..given
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_history_ends_in_the_state_of_a_fresh_index(seed: u64, steps in vec(step(), 40)) {
        let mut history = History::new(seed);
        steps.iter().for_each(|step| history.play(step));
        history.assert_equals_fresh_index();
    }
}
