//! A full node as a source: JSON-RPC for the facts, and ZMQ for announcements.

mod advice;
mod batch_reply;
mod calls;
mod coins;
mod credentials;
mod lookup;
mod mempool;
mod parents;
mod payments;
mod replies;
mod rpc;
mod spent;
mod zmq;

use std::net::IpAddr;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bitcoin::{BlockHash, OutPoint, Txid};
use memo_health::{Outage, Shutdown};
use memo_primitives::{BlockId, KeptBlock, KeptTransaction, Prefixes};
use parking_lot::Mutex;
use tracing::warn;

use self::calls::{Client, TxIndex};
pub use self::coins::NodeCoins;
pub use self::credentials::Credentials;
use self::rpc::{Connections, Rpc};
use self::zmq::ZmqLink;
use crate::coins::Coin;
use crate::error::SourceError;
use crate::lookup::{EachParent, Lookup};
use crate::source::{Announcement, EachBlock, Source, Tip, Verdict, ZmqReport};

/// REST takes a request for each block, so smaller ones come sooner in batches of RPC.
const REST_BLOCK_BYTES: usize = 16 << 10;

pub struct NodeSettings {
    /// A name or an IP address, as a URL has it.
    pub host: String,
    pub rpc_port: u16,
    pub credentials: Credentials,
    /// 0 for none.
    pub zmq_port: u16,
}

pub struct Node {
    settings: NodeSettings,
    /// It retries, and reports to `outage`.
    chain: Client,
    /// It fails at once, so that the tracker can start over and a client is told.
    mempool: Client,
    outage: Arc<Outage>,
    zmq: ZmqLink,
    tx_index: Mutex<Option<TxIndex>>,
    /// The node may have restarted with other settings, so these two are reset in each round.
    knows_tx_index: AtomicBool,
    rest_works: AtomicBool,
    shutdown: Shutdown,
}

impl Node {
    pub fn new(settings: NodeSettings, shutdown: Shutdown) -> Self {
        let address = format!("{}:{}", settings.host, settings.rpc_port);
        let connections = Arc::<Connections>::default();
        let client = |outage| {
            let credentials = settings.credentials.clone();
            Client::new(Rpc::new(
                &address,
                credentials,
                connections.clone(),
                outage,
                shutdown.clone(),
            ))
        };
        let outage = Arc::<Outage>::default();
        Self {
            chain: client(Some(outage.clone())),
            mempool: client(None),
            outage,
            zmq: ZmqLink::default(),
            tx_index: Mutex::default(),
            knows_tx_index: false.into(),
            rest_works: true.into(),
            settings,
            shutdown,
        }
    }

    /// The name of its network, if it prunes its blocks. It is asked once, with no retry.
    pub fn network_if_pruned(&self) -> Result<Option<String>, SourceError> {
        let info = self.mempool.chain_info()?;
        Ok(info.pruned.then(|| Tip::from(info).network))
    }

    fn tx_index(&self) -> Result<TxIndex, SourceError> {
        let mut known = self.tx_index.lock();
        if let Some(known) = known.filter(|_| self.knows_tx_index.load(Ordering::Relaxed)) {
            return Ok(known);
        }
        let tx_index = self.chain.tx_index()?;
        if known.replace(tx_index) != Some(tx_index) {
            advice::on_tx_index(tx_index);
        }
        self.knows_tx_index.store(true, Ordering::Relaxed);
        Ok(tx_index)
    }

    fn is_local(&self) -> bool {
        let host = &self.settings.host;
        let address = host.trim_matches(['[', ']']).parse();
        address.map_or(host == "localhost", |address: IpAddr| address.is_loopback())
    }
}

impl Source for Node {
    fn tip(&self) -> Result<Tip, SourceError> {
        self.knows_tx_index.store(false, Ordering::Relaxed);
        self.rest_works.store(true, Ordering::Relaxed);
        self.chain.chain_info().map(Tip::from)
    }

    fn block_hash(&self, height: u32) -> Result<Option<BlockHash>, SourceError> {
        self.chain.block_hash(height)
    }

    /// What REST does not deliver intact is asked for by RPC, which can say what is wrong.
    fn blocks(
        &self,
        _: u32,
        hashes: &[BlockHash],
        usual_bytes: usize,
        each: EachBlock,
    ) -> Result<(), SourceError> {
        let mut done = 0;
        if usual_bytes >= REST_BLOCK_BYTES && self.rest_works.load(Ordering::Relaxed) {
            while let Some(&hash) = hashes.get(done)
                && let Some(Ok(())) = self.chain.rest_block(hash, |raw| each(done, raw))
            {
                done += 1;
            }
            (self.rest_works).fetch_and(done == hashes.len(), Ordering::Relaxed);
        }
        self.chain
            .raw_blocks(&hashes[done..], |raw| each(done, raw).map(|()| done += 1))
    }

    fn listen(&self, announce: &mut dyn FnMut(Announcement)) {
        let NodeSettings { host, zmq_port, .. } = &self.settings;
        if *zmq_port != 0
            && let Err(error) = zmq::listen(
                &format!("{host}:{zmq_port}"),
                &self.zmq,
                &self.shutdown,
                announce,
            )
        {
            warn!("going on without ZMQ: {error:#}");
        }
    }

    fn block_hashes(&self, heights: Range<u32>) -> Result<Vec<BlockHash>, SourceError> {
        self.chain.block_hashes(heights)
    }

    fn knows(&self, block: BlockHash) -> Result<bool, SourceError> {
        self.chain.knows(block)
    }

    fn is_behind(
        &self,
        tip: &Tip,
        indexed: BlockId,
        is_ancestor: bool,
    ) -> Result<bool, SourceError> {
        if !tip.expects_blocks() && !is_ancestor {
            return Ok(false);
        }
        if !self.chain.knows(indexed.hash)? {
            return Ok(true);
        }
        // It may have got that header only since `tip` was read.
        let now = self.chain.chain_info()?;
        // Invalidating a block lowers `headers`, and parking one does not.
        Ok(now.hash != tip.hash
            || now.headers > now.height
                && (now.syncing || !self.chain.has_rejected_branch_at(indexed.height)?))
    }

    fn fill_mined(&self, blocks: &mut [KeptBlock]) -> Result<(), SourceError> {
        spent::fill_mined(blocks, &self.chain, self.tx_index()?)
    }

    fn mempool(&self, _: &Prefixes) -> Result<Option<(BlockHash, Vec<Txid>)>, SourceError> {
        self.mempool.mempool()
    }

    fn in_mempool(&self, txids: &[Txid]) -> Result<Vec<bool>, SourceError> {
        self.mempool.in_mempool(txids)
    }

    fn pending_transactions(
        &self,
        txids: &[Txid],
        each: &mut dyn FnMut(Vec<u8>),
    ) -> Result<(), SourceError> {
        self.mempool.raw_transactions(txids, |_, raw| each(raw))
    }

    fn fill_pending(&self, transactions: &mut [KeptTransaction]) -> Result<(), SourceError> {
        spent::fill_pending(transactions, &self.mempool)
    }

    fn block(&self, block: BlockId, each: EachBlock) -> Result<(), SourceError> {
        self.mempool.raw_blocks(&[block.hash], |raw| each(0, raw))
    }

    fn parents(
        &self,
        outputs: &[OutPoint],
        block: Option<BlockId>,
        each: EachParent,
    ) -> Result<(), SourceError> {
        self.mempool.parents(outputs, block, each)
    }

    fn send(&self, raw: &[u8]) -> Result<Verdict, SourceError> {
        self.mempool.send(raw)
    }

    fn unspent(&self, outpoints: &[OutPoint]) -> Result<Option<Vec<Option<Coin>>>, SourceError> {
        self.mempool.unspent(outpoints)
    }

    fn lookups(&self) -> Vec<&dyn Lookup> {
        vec![&self.mempool]
    }

    fn height_of(&self, block: BlockHash) -> Result<Option<u32>, SourceError> {
        self.mempool.height_of(block)
    }

    fn relay_fee(&self) -> Result<Option<u64>, SourceError> {
        self.mempool.relay_fee()
    }

    fn advise(&self) -> Result<(), SourceError> {
        self.tx_index()?;
        advice::on_zmq(&self.chain, self.settings.zmq_port, self.is_local())
    }

    fn failing_for(&self, duration: Duration) -> Option<String> {
        self.outage.lasting(duration)
    }

    fn zmq(&self) -> ZmqReport {
        self.zmq.report()
    }
}
