//! Catching up with tokens on, beside the same chain with them off.

use std::env;

use memo_testkit::{Host, Market, NodeConfig, SimNode};

use super::{BLOCK_TRANSACTIONS, Course};
use crate::table::{Table, Target};

const RUNS: usize = 5;
/// 3% of a block.
const SLP_PER_BLOCK: usize = 12;

pub fn measure(table: &mut Table) {
    let mut market = Market::new(1000);
    let course = Course::with(1_000_000, BLOCK_TRANSACTIONS, 0.02, |chain| {
        (0..SLP_PER_BLOCK).for_each(|_| _ = market.act(chain));
    });
    let node = SimNode::start(NodeConfig::default(), course.chain.blocks());
    let rate = |mut host| course.transactions as f64 / course.catch_up(&mut host).as_secs_f64();
    let (mut on, mut off, mut former) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..RUNS {
        on.push(rate(Host::new(&node).with("PLUGIN_FEATURES", "tokens")));
        off.push(rate(Host::new(&node)));
        former.extend(env::var_os("FORMER_HOST").map(|it| rate(Host::new(&node).with_binary(it))));
    }
    (table.add("Catch-up, 3% SLP and 2% Memo", "tx/s", on))
        .beside("Tokens off", off.clone())
        .target(Target::RatioAtLeast(0.6));
    if !former.is_empty() {
        (table.add("Catch-up, tokens off", "tx/s", off))
            .beside("`FORMER_HOST`", former)
            .target(Target::RatioAtLeast(1.0));
    }
}
