//! What an Electrum server works out from blocks and a mempool: each script's history.

use std::collections::{HashMap, HashSet};

use bitcoin::hashes::{Hash, sha256};
use bitcoin::{OutPoint, Txid};

use crate::{Block, Token, Tx};

#[derive(Default)]
pub struct Histories {
    /// By script hash. A pending transaction has the height 0.
    pub entries: HashMap<String, Vec<(Txid, u32)>>,
    pub spent: HashSet<OutPoint>,
}

impl Histories {
    pub fn of(blocks: &[Block], mempool: &[Tx]) -> Self {
        let mined = (blocks.iter().zip(0..))
            .flat_map(|(it, height)| it.txs().iter().map(move |tx| (tx, height)));
        let all = Vec::from_iter(mined.chain(mempool.iter().map(|tx| (tx, 0))));
        let scripts = HashMap::<_, _>::from_iter(all.iter().map(|(tx, _)| {
            let outputs = tx.decode().output.into_iter();
            (
                tx.txid(),
                Vec::from_iter(outputs.map(|it| script_hash(it.script_pubkey.as_bytes()))),
            )
        }));
        let mut histories = Self::default();
        for (tx, height) in all {
            histories.spent.extend(tx.spends());
            let spent = tx
                .spends()
                .filter_map(|it| scripts.get(&it.txid)?.get(it.vout as usize));
            for hash in HashSet::<_>::from_iter(spent.chain(&scripts[&tx.txid()])) {
                histories
                    .entries
                    .entry(hash.clone())
                    .or_default()
                    .push((tx.txid(), height));
            }
        }
        histories
    }

    pub fn of_script(&self, hash: &str) -> &[(Txid, u32)] {
        self.entries.get(hash).map_or(&[], |it| it)
    }
}

/// Of an output's script field, without its token prefix.
pub fn script_hash(field: &[u8]) -> String {
    let mut hash = sha256::Hash::hash(Token::split(field).1).to_byte_array();
    hash.reverse();
    const_hex::encode(hash)
}
