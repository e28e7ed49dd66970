//! Methods that describe the node.

use super::json::Json;
use crate::node::ledger::Ledger;
use crate::{Topic, TxIndex};

const MAX_MEMPOOL_BYTES: u64 = 320_000_000;

pub fn blockchain_info(Ledger { chain, config, .. }: &Ledger, json: &mut Json) {
    let tip = chain.tip();
    json.object(|json| {
        json.key("chain").text(&config.chain);
        json.key("blocks").literal(tip.height);
        json.key("headers")
            .literal(tip.height.max(config.best_header.unwrap_or(0)));
        json.key("bestblockhash").text(tip.block.hash());
        json.key("mediantime").literal(chain.median_time(tip));
        json.key("verificationprogress").literal(1);
        json.key("initialblockdownload")
            .literal(config.initial_block_download);
        json.key("pruned").literal(config.prune_height.is_some());
        if let Some(height) = config.prune_height {
            json.key("pruneheight").literal(height);
            json.key("automatic_pruning").literal(false);
        }
    });
}

pub fn index_info(Ledger { chain, config, .. }: &Ledger, json: &mut Json) {
    let synced = config.txindex == TxIndex::On;
    json.object(|json| {
        if config.txindex != TxIndex::Off {
            json.key("txindex").object(|json| {
                json.key("synced").literal(synced);
                json.key("best_block_height")
                    .literal(if synced { chain.tip().height } else { 0 });
            });
        }
    });
}

pub fn mempool_info(ledger: &Ledger, json: &mut Json) {
    let entries = ledger.mempool.in_arrival_order();
    let bytes: usize = entries.iter().map(|entry| entry.tx.bytes().len()).sum();
    json.object(|json| {
        json.key("loaded").literal(true);
        json.key("size").literal(entries.len());
        json.key("bytes").literal(bytes);
        json.key("maxmempool").literal(MAX_MEMPOOL_BYTES);
        json.key("mempoolminfee").amount(ledger.config.relay_fee);
        json.key("minrelaytxfee").amount(ledger.config.relay_fee);
    });
}

pub fn zmq_notifications(Ledger { config, .. }: &Ledger, json: &mut Json) {
    let topics = Topic::ALL
        .into_iter()
        .filter(|topic| config.zmq_topics.contains(topic));
    json.array(topics, |json, topic| {
        json.object(|json| {
            json.key("type").text(format_args!("pub{}", topic.name()));
            json.key("address")
                .text(format_args!("tcp://127.0.0.1:{}", config.zmq_port));
        });
    });
}
