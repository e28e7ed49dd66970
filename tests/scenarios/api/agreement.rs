//! The plugin in the host's sandbox, applied a block at a time, answers as the
//! native build does, applied a transaction at a time.

use std::collections::{HashMap, HashSet};

use memo_plugin::contract::{self, Context, Network, Request, SpentOutput, Transaction};
use memo_plugin::store::MemoryStore;
use memo_plugin::{Memo, Plugin};
use memo_testkit::script::wire;
use memo_testkit::{Account, Activity, Block, ChainBuilder, Host, NodeConfig, SimNode, Tx, Txid};
use serde_json::Value;

const ACCOUNTS: u32 = 8;

fn random_chain(seed: u64) -> (ChainBuilder, Vec<Txid>) {
    let mut chain = ChainBuilder::new(seed);
    let memos = chain.random_activity(Activity {
        transactions: 800,
        per_block: 40,
        memo_share: 0.6,
        accounts: ACCOUNTS,
    });
    (chain, memos)
}

/// Always the earliest transaction whose parents have had their turn.
fn in_dependency_order(block: &Block) -> Vec<&Tx> {
    let (mut waiting, mut ordered): (Vec<_>, _) = (block.txs().iter().collect(), Vec::new());
    while !waiting.is_empty() {
        let is_waiting = |txid| waiting.iter().any(|tx| tx.txid() == txid);
        let ready = waiting
            .iter()
            .position(|tx| !tx.spends().any(|it| is_waiting(it.txid)));
        ordered.push(waiting.remove(ready.unwrap()));
    }
    ordered
}

fn native_index(chain: &ChainBuilder, memos: &[Txid]) -> (MemoryStore, Context) {
    let (mut store, mut outputs) = (MemoryStore::default(), HashMap::new());
    let memos: HashSet<_> = memos.iter().collect();
    for (height, block) in (0..).zip(chain.blocks()) {
        for (rank, tx) in (0..).zip(in_dependency_order(block)) {
            outputs.insert(tx.txid(), tx.decode().output);
            if !memos.contains(&tx.txid()) {
                continue;
            }
            let spent = tx
                .spends()
                .map(|it| &outputs[&it.txid][it.vout as usize])
                .map(|output| {
                    Some(SpentOutput {
                        satoshis: output.value.to_sat(),
                        script: output.script_pubkey.to_bytes(),
                    })
                });
            let transaction = Transaction {
                txid: wire(tx.txid()).into(),
                raw: tx.bytes().into(),
                spent: spent.collect(),
                height,
                rank,
                seen: u64::from(block.header().time) * 1000,
                pending: false,
            };
            let writes = Memo::apply(&store, Network::Regtest, &transaction);
            store.commit(&transaction, &writes);
        }
    }
    let (height, tip) = (chain.height(), chain.tip());
    let context = Context {
        network: Network::Regtest,
        start_height: 0,
        tip: Some(contract::Block {
            height,
            hash: tip.hash()[..].into(),
            time: tip.header().time,
        }),
        final_height: height.checked_sub(10),
        node_height: Some(height),
        settings: Vec::new(),
    };
    (store, context)
}

fn urls(memos: &[Txid]) -> Vec<String> {
    let mut urls: Vec<String> = [
        "/posts/recent?offset=30",
        "/profile/recent",
        "/topics",
        "/topics/bch/posts",
        "/search?q=CAF%C3%89",
        "/v1/posts?limit=7",
        "/v1/posts/top",
        "/v1/posts/top?by=tips",
        "/v1/topics",
        "/v1/polls",
        "/v1/search?q=%E4%B8%96&limit=9",
        "/v1/openapi.json",
    ]
    .map(Into::into)
    .into();
    for address in (0..ACCOUNTS).map(|index| Account::new(index).address("bchreg")) {
        let v1 = [
            "",
            "/feed",
            "/notifications",
            "/followers",
            "/mutes",
            "/aliases",
            "/topics",
            "/sends",
        ];
        urls.extend(v1.map(|list| format!("/v1/accounts/{address}{list}")));
        urls.extend(["following", "notifications"].map(|list| format!("/posts/{list}/{address}")));
        urls.push(format!("/v1/posts?viewer={address}"));
    }
    for txid in memos {
        let routes = [
            "/v1/posts/{}",
            "/v1/transactions/{}",
            "/posts/{}/thread",
            "/polls/{}",
            "/level/like/{}",
        ];
        urls.extend(routes.map(|route| route.replace("{}", &txid.to_string())));
    }
    urls
}

#[test]
fn routes_agree_on_random_chains() {
    for seed in 0..3 {
        let (chain, memos) = random_chain(seed);
        let (store, context) = native_index(&chain, &memos);
        let node = SimNode::start(NodeConfig::default(), chain.blocks());
        let host = Host::synced(&node);
        assert_eq!(
            host.json("/v1/posts")["items"].as_array().unwrap().len(),
            50
        );
        for url in urls(&memos) {
            let (path, query) = url.split_once('?').unwrap_or((&url, ""));
            let request = Request {
                method: "GET".into(),
                path: path.into(),
                query: query.into(),
            };
            let (native, sandboxed) = (Memo::query(&store, &context, &request), host.get(&url));
            assert_eq!(sandboxed.status, native.status, "seed {seed}: {url}");
            assert_eq!(
                sandboxed.body,
                String::from_utf8(native.body).unwrap(),
                "seed {seed}: {url}"
            );
        }
    }
}

#[test]
fn decoding_agrees_on_every_kind_of_action_and_error() {
    let (chain, memos) = random_chain(3);
    let (host, mut kinds) = (Host::offline(), HashSet::new());
    for txid in memos {
        let tx = chain.transaction(txid);
        let native: Value =
            serde_json::from_str(&Memo::decode(Network::Mainnet, tx.bytes()).unwrap()).unwrap();
        if kinds.insert(format!(
            "{} {}",
            native["actions"][0]["action"], native["errors"][0]["error"]
        )) {
            assert_eq!(host.run(&["decode", &tx.hex()]).json(), native);
        }
    }
    assert!(kinds.len() >= 20, "{kinds:?}");
}
