//! Turns transactions into a regtest block.

use bitcoin::absolute::LockTime;
use bitcoin::block::{Header, Version};
use bitcoin::consensus::serialize;
use bitcoin::{Amount, Network, ScriptBuf, Transaction, TxIn, TxOut, merkle_tree, transaction};

use crate::{Block, Tx, script};

pub fn genesis() -> Block {
    let genesis = bitcoin::constants::genesis_block(Network::Regtest);
    Block::from_bytes(&serialize(&genesis)).expect("genesis is a block")
}

pub fn output(sats: u64, script: Vec<u8>) -> TxOut {
    TxOut {
        value: Amount::from_sat(sats),
        script_pubkey: ScriptBuf::from(script),
    }
}

pub fn transaction(input: Vec<TxIn>, output: Vec<TxOut>) -> Transaction {
    Transaction {
        version: transaction::Version::TWO,
        lock_time: LockTime::ZERO,
        input,
        output,
    }
}

/// The height makes it unique in its chain, and `extra_nonce` among rival branches.
pub fn coinbase(height: u32, extra_nonce: u64, outputs: Vec<TxOut>) -> Tx {
    let script = ScriptBuf::builder()
        .push_int(height.into())
        .push_slice(extra_nonce.to_le_bytes());
    let input = TxIn {
        script_sig: script.into_script(),
        ..TxIn::default()
    };
    Tx::from(&transaction(vec![input], outputs))
}

pub fn block(parent: &Block, time: u32, coinbase: Tx, mut txs: Vec<Tx>) -> Block {
    txs.sort_by_cached_key(|tx| script::displayed(tx.txid()));
    txs.insert(0, coinbase);
    let root = merkle_tree::calculate_root(txs.iter().map(|tx| tx.txid().to_raw_hash()));
    let mut header = Header {
        version: Version::NO_SOFT_FORK_SIGNALLING,
        prev_blockhash: parent.hash(),
        merkle_root: root.expect("there is a coinbase").into(),
        time,
        bits: parent.header().bits,
        nonce: 0,
    };
    while !header.target().is_met_by(header.block_hash()) {
        header.nonce += 1;
    }
    Block::new(header, &txs)
}
