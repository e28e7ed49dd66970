//! Runs a [`Plugin`] natively, with no host and no node, for its unit tests.

use alloc::vec;
use alloc::vec::Vec;
use core::marker::PhantomData;

use memo_decoder::{KeyHash, Txid};
use serde_json::Value;

use crate::Plugin;
use crate::contract::{Block, Context, Network, Request, SpentOutput, Transaction};
use crate::store::MemoryStore;

/// A mainnet-like chain with a block per transaction.
pub struct Rehearsal<P> {
    pub store: MemoryStore,
    height: u32,
    plugin: PhantomData<P>,
}

impl<P> Default for Rehearsal<P> {
    fn default() -> Self {
        Self {
            store: MemoryStore::default(),
            height: 0,
            plugin: PhantomData,
        }
    }
}

impl<P: Plugin> Rehearsal<P> {
    /// Mines and applies a transaction by `author` with this one output script.
    pub fn mine(&mut self, author: KeyHash, script: &[u8]) -> Txid {
        self.height += 1;
        let raw = raw_transaction(self.height, script);
        let txid = memo_decoder::Transaction::parse(&raw)
            .expect("it was just made")
            .txid();
        let spent = SpentOutput {
            satoshis: 1000,
            script: [&[0x76, 0xa9, 20][..], &author.0, &[0x88, 0xac]].concat(),
        };
        let transaction = Transaction {
            txid: txid.to_wire().into(),
            raw,
            spent: vec![Some(spent)],
            height: self.height,
            rank: 1,
            seen: u64::from(self.time()) * 1000,
            pending: false,
        };
        let writes = P::apply(&self.store, Network::Mainnet, &transaction);
        self.store.commit(&transaction, &writes);
        txid
    }

    /// The status and the body of a GET. A body that is not JSON is null.
    pub fn get(&self, url: &str) -> (u16, Value) {
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let request = Request {
            method: "GET".into(),
            path: path.into(),
            query: query.into(),
        };
        let context = Context {
            network: Network::Mainnet,
            start_height: 0,
            tip: Some(Block {
                height: self.height,
                hash: vec![0; 32],
                time: self.time(),
            }),
            final_height: None,
            node_height: Some(self.height),
            settings: Vec::new(),
        };
        let response = P::query(&self.store, &context, &request);
        (
            response.status,
            serde_json::from_slice(&response.body).unwrap_or_default(),
        )
    }

    fn time(&self) -> u32 {
        1_600_000_000 + 600 * self.height
    }
}

/// One input, which claims to sign all outputs, and one output. Nothing checks the signature.
fn raw_transaction(unique: u32, script: &[u8]) -> Vec<u8> {
    let unlocking = [&[65][..], &[1; 64], &[0x41, 33, 2], &[1; 32]].concat();
    let length = |script: &[u8]| match u16::try_from(script.len()).expect("a script under 64 KiB") {
        short @ ..0xfd => vec![short as u8],
        long => [&[0xfd][..], &long.to_le_bytes()].concat(),
    };
    let input = [
        &[1; 32][..],
        &unique.to_le_bytes(),
        &length(&unlocking),
        &unlocking,
        &[0xff; 4],
    ];
    let output = [&[0; 8][..], &length(script), script];
    [
        &[2, 0, 0, 0, 1][..],
        &input.concat(),
        &[1],
        &output.concat(),
        &[0; 4],
    ]
    .concat()
}
