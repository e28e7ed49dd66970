//! A chain with mainnet's shape, at any size.

use fastrand::Rng;

use super::activity::Generator;
use super::{Account, ChainBuilder, Crowd, Language};
use crate::script::wire;

/// Mainnet has about 3 million actions, by 30,000 accounts, in 400,000 blocks.
const ACTIONS_PER_ACCOUNT: usize = 100;
const MEAN_BLOCK_ACTIONS: f64 = 7.0;
/// Ordinary transactions are thinned to this many for each action, from about 50.
const ORDINARY_PER_ACTION: usize = 1;
/// About 32 MB of them.
const FULL_BLOCK_TRANSACTIONS: usize = 112_000;
const FULL_BLOCKS: usize = 3;
const BLOCKS_PER_SPAM_BURST: usize = 5000;
const BLOCKS_PER_ARGUMENT: usize = 1000;

impl ChainBuilder {
    /// Mines `actions` Memo actions: mostly in small blocks, with a few full ones, bursts of spam
    /// and deep threads.
    pub fn mainnet_history(&mut self, actions: usize, language: &Language) {
        let mut rng = self.rng.fork();
        let accounts = (actions / ACTIONS_PER_ACCOUNT).max(16) as u32;
        let crowd = |seed| Crowd::new(seed, accounts).speaking(language.clone());
        let mut generator = Generator::new(self, crowd, actions);
        let (mut made, mut full_blocks) = (0, 0);
        while made < actions {
            let left = actions - made;
            let [one, other] = [(); 2].map(|()| Account::new(accounts + rng.u32(..100)));
            made += if rng.usize(..BLOCKS_PER_SPAM_BURST) == 0 {
                spam(
                    generator.chain,
                    &one,
                    rng.usize(500..5000).min(left),
                    &mut rng,
                )
            } else if rng.usize(..BLOCKS_PER_ARGUMENT) == 0 {
                argue(
                    generator.chain,
                    [&one, &other],
                    rng.usize(20..200).min(left),
                )
            } else {
                let memos = ((-rng.f64().ln() * MEAN_BLOCK_ACTIONS) as usize).min(left);
                let is_full = made * (FULL_BLOCKS + 1) > actions * (full_blocks + 1);
                full_blocks += usize::from(is_full);
                let ordinary = if is_full {
                    FULL_BLOCK_TRANSACTIONS
                } else {
                    memos * ORDINARY_PER_ACTION
                };
                generator.block(memos, ordinary);
                memos
            };
        }
        generator.block(0, 0);
    }
}

fn spam(chain: &mut ChainBuilder, spammer: &Account, count: usize, rng: &mut Rng) -> usize {
    let offer = rng.u32(..);
    for number in 0..count {
        let text = format!("Win {number} coins today at https://example.com/{offer}");
        chain.memo(spammer, 0x02, &[text.as_bytes()]);
    }
    count
}

fn argue(chain: &mut ChainBuilder, sides: [&Account; 2], count: usize) -> usize {
    let mut last = chain.memo(sides[0], 0x02, &[b"I am right."]);
    for turn in 1..count {
        let text = format!("No, for the {turn}th time.");
        last = chain.memo(sides[turn % 2], 0x03, &[&wire(last), text.as_bytes()]);
    }
    count
}
