//! The real host behind a simulated node, for tests in other languages.
//!
//! It prints `{"url": ..}`, then answers each line of JSON on standard input with a line of JSON,
//! once the host serves the result. It ends with its input. `--read-only` leaves broadcasting off,
//! and `--tokens` turns tokens on.

use std::env;
use std::io::stdin;

use anyhow::{Context, Result};
use memo_testkit::{Account, ChainBuilder, Fault, Host, NodeConfig, SimNode, Topic, Tx, Txid};
use serde::Deserialize;
use serde_json::{Value, json};

const ADDRESS_PREFIX: &str = "bchreg";
const PAYER: u32 = 15;

/// People are numbered from 0.
#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "camelCase", deny_unknown_fields)]
enum Command {
    Address {
        person: u32,
    },
    /// Sends a Memo action, whose fields are in hex, to the mempool.
    Act {
        author: u32,
        code: u8,
        fields: Vec<String>,
        payment: Option<Payment>,
    },
    /// Sends a transaction whose outputs have these script fields, and then change.
    Pay {
        outputs: Vec<Output>,
        /// Outputs to spend, each a txid and an index.
        #[serde(default)]
        inputs: Vec<(Txid, u32)>,
    },
    /// The mempool's transactions, in hex and in order of arrival.
    Mempool,
    /// In satoshis for 1,000 bytes.
    SetRelayFee {
        satoshis: u64,
    },
    StopNode,
    StartNode,
    Evict {
        txid: Txid,
    },
    Mine {
        blocks: u32,
    },
    /// Replaces the newest blocks with one more empty ones. Their transactions are lost.
    Reorg {
        depth: u32,
    },
    /// Until `Release`, the host hears of new blocks and cannot fetch them.
    WithholdBlocks,
    Release,
    StopHost,
    /// On the port that it had.
    StartHost,
}

#[derive(Deserialize)]
struct Payment {
    payee: u32,
    satoshis: u64,
}

#[derive(Deserialize)]
struct Output {
    satoshis: u64,
    script: String,
}

struct Stage {
    chain: ChainBuilder,
    node: SimNode,
    host: Host,
    /// Whether the host is kept from catching up.
    is_withholding: bool,
}

fn main() -> Result<()> {
    let mut stage = Stage::start()?;
    println!("{}", json!({ "url": stage.host.url() }));
    for line in stdin().lines() {
        let line = line?;
        let command = serde_json::from_str(&line).with_context(|| format!("in {line}"))?;
        let answer = stage.obey(command)?;
        stage.settle();
        println!("{answer}");
    }
    Ok(())
}

impl Stage {
    fn start() -> Result<Self> {
        let chain = ChainBuilder::new(1);
        let config = NodeConfig {
            zmq_topics: Topic::ALL.into(),
            ..NodeConfig::default()
        };
        let node = SimNode::start(config, chain.blocks());
        let is_read_only = env::args().any(|it| it == "--read-only");
        let mut host = Host::new(&node).with("BROADCAST", !is_read_only);
        if env::args().any(|it| it == "--tokens") {
            host.set("PLUGIN_FEATURES", "tokens");
        }
        host.sync(&node);
        let (_, port) = host.url().rsplit_once(':').context("the URL has no port")?;
        host.set("PORT", port.parse::<u16>()?);
        Ok(Self {
            chain,
            node,
            host,
            is_withholding: false,
        })
    }

    fn obey(&mut self, command: Command) -> Result<Value> {
        match command {
            Command::Address { person } => {
                return Ok(Account::new(person).address(ADDRESS_PREFIX).into());
            }
            Command::Act {
                author,
                code,
                fields,
                payment,
            } => return Ok(json!(self.act(author, code, &fields, payment)?)),
            Command::Pay { outputs, inputs } => return Ok(json!(self.pay(&outputs, &inputs)?)),
            Command::Mempool => {
                return Ok(self
                    .node
                    .mempool_transactions()
                    .iter()
                    .map(Tx::hex)
                    .collect());
            }
            Command::SetRelayFee { satoshis } => self.node.configure(|it| it.relay_fee = satoshis),
            Command::StopNode => {
                self.node.stop();
                self.is_withholding = true;
            }
            Command::StartNode => {
                self.node.resume();
                self.is_withholding = false;
            }
            Command::Evict { txid } => {
                if self.chain.pending().iter().any(|tx| tx.txid() == txid) {
                    self.chain.discard(txid);
                }
                self.node.remove_from_mempool(txid);
            }
            Command::Mine { blocks } => {
                (0..blocks).for_each(|_| _ = self.node.mine(&mut self.chain));
            }
            Command::Reorg { depth } => self.reorg(depth),
            Command::WithholdBlocks => {
                self.node.inject(Fault::Hang.only("getblock"));
                self.is_withholding = true;
            }
            Command::Release => {
                self.node.clear_faults();
                self.is_withholding = false;
            }
            Command::StopHost => self.host.stop(),
            Command::StartHost => self.host.start(),
        }
        Ok(Value::Null)
    }

    fn act(
        &mut self,
        author: u32,
        code: u8,
        fields: &[String],
        payment: Option<Payment>,
    ) -> Result<Txid> {
        let fields: Result<Vec<_>, _> = fields.iter().map(const_hex::decode).collect();
        let fields = fields?;
        let fields: Vec<_> = fields.iter().map(Vec::as_slice).collect();
        let mut transaction = self.chain.tx(&Account::new(author)).memo(code, &fields);
        if let Some(Payment { payee, satoshis }) = payment {
            transaction = transaction.pay(&Account::new(payee), satoshis);
        }
        let txid = transaction.send();
        self.announce_pending();
        Ok(txid)
    }

    fn pay(&mut self, outputs: &[Output], inputs: &[(Txid, u32)]) -> Result<Txid> {
        let coins = Vec::from_iter(
            inputs
                .iter()
                .map(|&(txid, vout)| self.chain.coin(txid, vout)),
        );
        let empty = self.chain.tx(&Account::new(PAYER)).funded();
        let mut transaction = coins.into_iter().fold(empty, |tx, coin| tx.spend(coin));
        for Output { satoshis, script } in outputs {
            transaction = transaction.output(*satoshis, &const_hex::decode(script)?);
        }
        let txid = transaction.send();
        self.announce_pending();
        Ok(txid)
    }

    fn announce_pending(&self) {
        (self.chain.pending().iter()).for_each(|tx| self.node.add_to_mempool(tx));
    }

    fn reorg(&mut self, depth: u32) {
        let kept = self.chain.blocks().len() - depth as usize;
        let seed = self.chain.height().into();
        self.chain = ChainBuilder::on_top_of(self.chain.blocks()[..kept].to_vec(), seed);
        self.chain.mine_empty(depth as usize);
        self.node.reorg(depth, &self.chain.blocks()[kept..]);
        for txid in self.node.mempool() {
            self.node.remove_from_mempool(txid);
        }
    }

    fn settle(&mut self) {
        if self.host.is_running() && !self.is_withholding {
            self.host.wait_for_mempool(&self.node);
        }
    }
}
