//! `kill -9` at seeded moments, each followed by the digest of a run that was never killed.
//!
//! `KILLS=200` runs longer, and `KILL_SEED` picks other chains and moments.

use std::process::Child;
use std::thread::sleep;
use std::time::Duration;
use std::{env, fs};

use fastrand::Rng;
use memo_testkit::plugins::{example, hostile};
use memo_testkit::{Activity, Block, ChainBuilder, Host, SimNode};

use super::restored;
use crate::support::{
    POST, alice, bookmark, busy_chain, digest, serve, swap, text, wait_for_replay_to_end,
};

const GLANCE: Duration = Duration::from_micros(100);

#[derive(Clone, Copy, Debug)]
enum Phase {
    CatchUp,
    Following,
    ShallowReorg,
    DeepReorg,
    Swap,
    Backup,
}

const PHASES: [Phase; 6] = [
    Phase::CatchUp,
    Phase::Following,
    Phase::ShallowReorg,
    Phase::DeepReorg,
    Phase::Swap,
    Phase::Backup,
];

struct Trial {
    rng: Rng,
    chain: ChainBuilder,
    victim: Host,
    /// The victim's alone, so that its calls tell when the work begins.
    node: SimNode,
    /// A host per plugin that is never killed, with the arguments that swap to its plugin. With
    /// three, a swap never finds the generation that it left.
    references: [(Host, &'static str); 3],
    reference_node: SimNode,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let (chain, _) = busy_chain();
        let (node, reference_node) = (serve(&chain), serve(&chain));
        let victim = Host::synced(&node);
        let references = ["--built-in", "example.wasm", "hostile.wasm"]
            .map(|argument| (Host::synced(&reference_node), argument));
        for ((host, file), wasm) in references[1..].iter().zip([example(), &hostile("")]) {
            fs::write(victim.folder().join(file), wasm).unwrap();
            swap(host, wasm);
        }
        Self {
            rng: Rng::with_seed(seed),
            chain,
            victim,
            node,
            references,
            reference_node,
        }
    }

    /// Kills the victim `delay` into the phase's work, and returns whether that was unfinished.
    fn kill_during(&mut self, phase: Phase, delay: Duration) -> bool {
        match phase {
            Phase::CatchUp => {
                self.victim.stop();
                let blocks = grow(&mut self.chain, 110, 3);
                self.switch(0, &blocks);
                self.node.reset_counts();
                assert!(self.victim.try_start());
                self.kill_while_fetching(delay)
            }
            Phase::Following => {
                let blocks = grow(&mut self.chain, 1, 200);
                self.node.reset_counts();
                self.switch(0, &blocks);
                self.kill_while_fetching(delay)
            }
            Phase::ShallowReorg => self.kill_during_reorg(1..8, delay),
            Phase::DeepReorg => self.kill_during_reorg(12..20, delay),
            Phase::Swap => self.kill_during_swap(delay),
            Phase::Backup => self.kill_during_backup(delay),
        }
    }

    fn switch(&self, depth: usize, blocks: &[Block]) {
        self.reference_node.reorg(depth as u32, blocks);
        self.node.reorg(depth as u32, blocks);
    }

    fn kill_while_fetching(&mut self, delay: Duration) -> bool {
        while self.node.calls("getblock") == 0 {
            assert!(self.victim.is_running());
            sleep(GLANCE);
        }
        sleep(delay);
        let is_unfinished = self.victim.status()["hash"] != self.node.tip().to_string();
        self.victim.kill();
        is_unfinished
    }

    fn kill_during_reorg(&mut self, depths: std::ops::Range<usize>, delay: Duration) -> bool {
        let orphans = grow(&mut self.chain.fork(), self.rng.usize(depths), 10);
        self.switch(0, &orphans);
        self.victim.wait_for_tip(&self.node);
        let blocks = grow(&mut self.chain, orphans.len() + 1, 10);
        self.node.reset_counts();
        self.switch(orphans.len(), &blocks);
        self.kill_while_fetching(delay)
    }

    fn kill_during_swap(&mut self, delay: Duration) -> bool {
        let next = self.references[(self.reference() + 1) % self.references.len()].1;
        let command = self.victim.spawn(&["plugin", "swap", next]);
        self.kill_command(command, delay, |host| !host.status()["replay"].is_null())
    }

    fn kill_during_backup(&mut self, delay: Duration) -> bool {
        let saved = self.victim.folder().join("saved");
        let command = self.victim.spawn(&["backup", "saved"]);
        let was_cut = self.kill_command(command, delay, |host| {
            host.folder().join(".saved.partial").exists()
        });
        self.victim.sync(&self.node);
        // It is whole or absent, and what is left of it does not hinder the next.
        if !saved.exists() {
            self.victim.run(&["backup", "saved"]).text();
        }
        assert_eq!(digest(&restored(&saved)), digest(&self.victim));
        fs::remove_dir_all(saved).unwrap();
        was_cut
    }

    fn kill_command(
        &mut self,
        mut command: Child,
        delay: Duration,
        has_begun: fn(&Host) -> bool,
    ) -> bool {
        while !has_begun(&self.victim) && command.try_wait().unwrap().is_none() {
            sleep(GLANCE);
        }
        sleep(delay);
        let early = command.try_wait().unwrap();
        assert!(
            early.is_none_or(|status| status.success()),
            "it was refused"
        );
        self.victim.kill();
        !command.wait().unwrap().success()
    }

    /// The one with the plugin that the victim serves.
    fn reference(&self) -> usize {
        let plugin = |host: &Host| text(&host.status()["plugin"]["sha256"]).to_owned();
        let serving = plugin(&self.victim);
        let mut hosts = self.references.iter();
        hosts.position(|(host, _)| plugin(host) == serving).unwrap()
    }

    /// Holds both what serves at once and what a resumed swap ends in.
    fn assert_recovers(&mut self, kill: &str) {
        if !self.victim.is_running() {
            self.victim.sync(&self.node);
        }
        loop {
            let is_settled = self.victim.status()["replay"].is_null();
            let (before, found, after) = (self.reference(), digest(&self.victim), self.reference());
            let expected = [before, after].map(|index| {
                let (host, _) = &mut self.references[index];
                host.wait_for_tip(&self.reference_node);
                digest(host)
            });
            assert!(expected.contains(&found), "{kill}: {found}, {expected:?}");
            if is_settled {
                break;
            }
            wait_for_replay_to_end(&mut self.victim);
        }
        assert!(!self.victim.log().contains("damage"), "{kill}");
    }
}

/// Mines about `blocks` blocks, on which each of the plugins has its own digest.
fn grow(chain: &mut ChainBuilder, blocks: usize, per_block: usize) -> Vec<Block> {
    let known = chain.blocks().len();
    let post = chain.memo(&alice(), POST, &[b"to be bookmarked"]);
    bookmark(chain, post);
    chain.random_activity(Activity {
        transactions: blocks * per_block,
        per_block,
        memo_share: 0.5,
        accounts: 16,
    });
    chain.blocks()[known..].into()
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

#[test]
fn every_kill_ends_in_the_digest_of_an_unbroken_run() {
    let mut trial = Trial::new(setting("KILL_SEED", 1));
    // Each phase's span follows how long its work takes here, so that most kills fall inside it.
    let mut spans = [Duration::from_millis(20); PHASES.len()];
    let mut tallies = [(0, 0); PHASES.len()];
    for number in 0..setting("KILLS", 12) as usize {
        let index = number % PHASES.len();
        let (phase, delay) = (PHASES[index], spans[index].mul_f64(trial.rng.f64()));
        let was_unfinished = trial.kill_during(phase, delay);
        trial.assert_recovers(&format!("kill {number}, {delay:?} into {phase:?}"));
        spans[index] = spans[index].mul_f64(if was_unfinished { 1.7 } else { 0.4 });
        tallies[index].0 += u32::from(was_unfinished);
        tallies[index].1 += 1;
    }
    for (phase, (unfinished, kills)) in PHASES.iter().zip(tallies) {
        println!("{phase:?}: {unfinished} of {kills} kills cut its work short");
    }
}
