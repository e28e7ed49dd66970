//! Pays each address once, when a wallet first asks for its coins.

use std::collections::HashSet;

use memo_testkit::{Coin, Signer, SimNode};

pub const SATOSHIS: u64 = 1_000_000;
const FEE: u64 = 400;

/// It lives on the reward of this block, which the story must leave unspent.
pub fn open(node: &SimNode, height: u32) {
    let block = node.block_at(height).expect("the node has that block");
    let (mut coin, mut paid) = (Coin::of(&block.txs()[0], 0), HashSet::new());
    // Not the reward's key, but the node checks signatures only of what clients send.
    let faucet = Signer::new(0);
    node.on_scan(move |script| {
        let change = coin.sats.checked_sub(SATOSHIS + FEE)?;
        paid.insert(script.to_vec()).then(|| {
            let tx = faucet.spend(
                coin,
                &[(SATOSHIS, script.into()), (change, faucet.script())],
            );
            coin = Coin::of(&tx, 1);
            tx
        })
    });
}
