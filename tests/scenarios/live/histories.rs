//! Whatever happens, the host ends as a fresh index would, and so does a client of its stream.

use std::collections::BTreeMap;
use std::time::Duration;

use memo_testkit::plugins::{example, hostile};
use memo_testkit::{Account, ChainBuilder, Crowd, Host, Timeline, Txid};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use super::stage::{Stage, address, with_zmq};
use crate::support::{POST, bookmark, digest, save, sha256, swap, wait_for_replay_to_end};

const DEEPEST_REORG: usize = 30;
const ACCOUNTS: u32 = 8;
/// The host starts at this height, so that a rescan has blocks to fetch. No reorg goes below it.
const START: u32 = 20;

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
    /// With a delay, the host is killed that many milliseconds after the command has started.
    Operate(Operation, Option<u64>),
}

#[derive(Clone, Copy, Debug)]
enum Operation {
    /// To the example plugin, or to the built-in one.
    Swap {
        example: bool,
    },
    Rollback,
    /// From a start height that is this much lower.
    Rescan(u32),
    /// For a further prefix.
    Widen,
}

fn step() -> impl Strategy<Value = Step> {
    let depth = prop_oneof![1..=3_usize, 1..=DEEPEST_REORG];
    let reorg =
        (depth, 0..4_usize, any::<bool>()).prop_map(|(depth, extra, repeats)| Step::Reorg {
            depth,
            length: (depth + extra).saturating_sub(2),
            repeats,
        });
    let operation = prop_oneof![
        3 => any::<bool>().prop_map(|example| Operation::Swap { example }),
        2 => Just(Operation::Rollback),
        2 => (1..8_u32).prop_map(Operation::Rescan),
        1 => Just(Operation::Widen),
    ];
    let kill = proptest::option::of(0..80_u64);
    prop_oneof![
        4 => (operation, kill).prop_map(|(operation, kill)| Step::Operate(operation, kill)),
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
        let (mut chain, mut crowd) = (ChainBuilder::new(1), Crowd::new(seed, ACCOUNTS));
        while chain.height() < START {
            let post = chain.memo(&Account::new(0), POST, &[b"before the start"]);
            bookmark(&mut chain, post);
            crowd.act(&mut chain);
            chain.mine();
        }
        let stage = Stage::on(chain, with_zmq(), |host| {
            host.with("START_BLOCK_HEIGHT", START)
        });
        let mut history = Self {
            crowd,
            past: [(START, [stage.chain.clone(), stage.chain.clone()])].into(),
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
        let fork = height.saturating_sub(depth as u32).max(START);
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

    /// A command that is cut short may have had its effect or not, or goes on at the next start.
    fn operate(&mut self, operation: Operation, kill_after: Option<u64>) {
        let host = &mut self.stage.host;
        let start = host.status()["startHeight"].as_u64().unwrap() as u32;
        let line = match operation {
            Operation::Swap { example: true } => format!("plugin swap {}", save(host, example())),
            Operation::Swap { example: false } => "plugin swap --built-in".into(),
            Operation::Rollback => "plugin rollback".into(),
            Operation::Rescan(by) => {
                format!("rescan --start-block-height {}", start.saturating_sub(by))
            }
            Operation::Widen => format!("rescan {}", save(host, &hostile("prefix=NEW"))),
        };
        let arguments: Vec<_> = line.split(' ').collect();
        if let Some(delay) = kill_after {
            let mut command = host.spawn(&arguments);
            std::thread::sleep(Duration::from_millis(delay));
            host.kill();
            command.wait().unwrap();
            return;
        }
        let outcome = host.run(&arguments);
        let is_excused = |excuse| outcome.stderr.contains(excuse);
        assert!(
            outcome.status.success() || is_excused("is under way") || is_excused("no previous"),
            "{outcome:?}"
        );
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
            Step::Operate(operation, kill_after) => self.operate(operation, kill_after),
            Step::Reconnect => self.client.connect(&self.stage.host),
        }
        if was_down {
            self.stage.host.start();
            self.client.connect(&self.stage.host);
        }
    }

    fn assert_equals_fresh_index(&mut self) {
        self.play(&Step::Arrive(3));
        // It waits for one that a kill has interrupted.
        self.stage.host.run(&["rescan"]).text();
        self.stage.settle();
        digest(&self.stage.host);
        wait_for_replay_to_end(&mut self.stage.host);
        // Pending events may follow the block that they are served with.
        self.read(usize::MAX);
        self.read(usize::MAX);
        self.stage.settle();
        let Stage { node, host, .. } = &self.stage;
        let status = host.status();
        let mut fresh = Host::new(node).with("START_BLOCK_HEIGHT", &status["startHeight"]);
        fresh.sync(node);
        if status["plugin"]["sha256"] == sha256(example()) {
            swap(&fresh, example());
        }
        fresh.wait_for_mempool(node);
        assert_eq!(digest(host), digest(&fresh));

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
        // What was mined before the client came is told to it when it becomes final.
        let mut told = self.client.heights();
        told.retain(|_, height| height.is_none_or(|height| height > START.into()));
        assert_eq!(told, heights);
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
        cases: std::env::var("PROPTEST_CASES").map_or(12, |_| given.cases),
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
