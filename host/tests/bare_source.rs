//! The index on a source that has only headers, blocks and announcements.

#[path = "../src/built_in.rs"]
mod built_in;

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use bitcoin::BlockHash;
use memo_health::Shutdown;
use memo_index::{Health, Index, IndexSettings};
use memo_sandbox::{Request, Sandbox};
use memo_source::{Announcement, EachBlock, Source, SourceError, Tip};
use memo_store::{DataFolder, Store};
use memo_testkit::{Account, Block, ChainBuilder};
use serde_json::Value;

struct Bare {
    blocks: Mutex<Vec<Block>>,
    new_tips: Mutex<Receiver<()>>,
}

impl Source for Bare {
    fn tip(&self) -> Result<Tip, SourceError> {
        let blocks = self.blocks.lock().unwrap();
        let height = blocks.len() as u32 - 1;
        Ok(Tip {
            network: "regtest".into(),
            height,
            hash: blocks[height as usize].hash(),
            header_height: height,
            is_syncing: false,
            lowest_height: 0,
        })
    }

    fn block_hash(&self, height: u32) -> Result<Option<BlockHash>, SourceError> {
        Ok(self
            .blocks
            .lock()
            .unwrap()
            .get(height as usize)
            .map(Block::hash))
    }

    fn knows(&self, block: BlockHash) -> Result<bool, SourceError> {
        Ok(self
            .blocks
            .lock()
            .unwrap()
            .iter()
            .any(|it| it.hash() == block))
    }

    fn failing_for(&self, _: Duration) -> Option<String> {
        None
    }

    fn blocks(
        &self,
        _: u32,
        hashes: &[BlockHash],
        _: usize,
        each: EachBlock,
    ) -> Result<(), SourceError> {
        let blocks = self.blocks.lock().unwrap();
        (hashes.iter().enumerate()).try_for_each(|(place, &hash)| {
            each(
                place,
                blocks.iter().find(|it| it.hash() == hash).unwrap().bytes(),
            )
        })
    }

    fn listen(&self, announce: &mut dyn FnMut(Announcement)) {
        (self.new_tips.lock().unwrap().iter()).for_each(|()| announce(Announcement::NewTip));
    }
}

fn posts_at(index: &Index, tip: &Block) -> Vec<Value> {
    let is_there = |_| {
        thread::sleep(Duration::from_millis(10));
        let status = index.status();
        status.status == Health::Ok && status.hash == Some(tip.hash())
    };
    assert!((0..6000).any(is_there), "{:?}", index.status().reason);
    let request = Request {
        method: "GET".into(),
        path: "/v1/posts".into(),
        query: String::new(),
    };
    let reply = index.query(&index.view().unwrap(), &request).unwrap();
    let page: Value = serde_json::from_slice(&reply.body).unwrap();
    let items = page["items"].as_array().unwrap().iter();
    items.map(|post| post["text"].clone()).collect()
}

#[test]
fn it_is_followed_through_a_reorg_by_its_announcements() {
    let (mut chain, alice) = (ChainBuilder::new(1), Account::new(0));
    let mine = |chain: &mut ChainBuilder, text: &str| {
        chain.memo(&alice, 0x02, &[text.as_bytes()]);
        chain.mine();
    };
    mine(&mut chain, "first");
    let mut rival = chain.fork();
    mine(&mut chain, "orphaned");
    mine(&mut rival, "second");
    mine(&mut rival, "third");

    let (announce, new_tips) = mpsc::channel();
    let source = Arc::new(Bare {
        blocks: Mutex::new(chain.blocks().into()),
        new_tips: Mutex::new(new_tips),
    });
    let temporary = tempfile::tempdir().unwrap();
    let folder = DataFolder::claim(temporary.path()).unwrap();
    let store = Store::open(&folder.database()).unwrap();
    let sandbox = Sandbox::new(built_in::BUILT_IN, &folder.compiled_plugins()).unwrap();
    let settings = IndexSettings {
        start_height: None,
        poll_interval: Duration::from_secs(3600),
        backfill: false,
        broadcast: false,
        proofs: false,
        graphql: false,
        max_pending: 1,
        backup_epoch: 0,
        backups_kept: 0,
        plugin: Vec::new(),
        features: Vec::new(),
    };
    let shutdown = Shutdown::default();
    let (index, workers) = Index::open(
        (&folder, store.clone()),
        sandbox,
        (source.clone(), None),
        settings,
        shutdown.clone(),
    )
    .unwrap();
    let indexer = thread::spawn(workers.indexer);
    for worker in [workers.listener, workers.follower, workers.tracker] {
        thread::spawn(worker);
    }

    assert_eq!(posts_at(&index, chain.tip()), ["orphaned", "first"]);
    *source.blocks.lock().unwrap() = rival.blocks().into();
    announce.send(()).unwrap();
    assert_eq!(posts_at(&index, rival.tip()), ["third", "second", "first"]);

    shutdown.request();
    index.stop();
    indexer.join().unwrap().unwrap();
    store.close().unwrap();
}
