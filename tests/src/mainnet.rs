//! Real mainnet blocks, which live beside the checkout.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;

use crate::{Block, NodeConfig, SimNode, shared};

pub struct MainnetBlock {
    pub height: u32,
    pub block: Block,
}

impl MainnetBlock {
    /// By height, or `None` where the test is to be skipped: see [`shared`].
    pub fn all() -> Option<Vec<Self>> {
        let files = shared("vectors/blocks")?.read_dir().unwrap();
        let mut blocks: Vec<_> = files
            .map(|file| Self::read(&file.unwrap().path()))
            .collect();
        blocks.sort_by_key(|found| (found.height, found.block.hash()));
        Some(blocks)
    }

    /// A node that has this block and no other, and so cannot tell what it spends.
    pub fn serve_alone(&self) -> SimNode {
        let config = NodeConfig {
            chain: "main".into(),
            first_height: self.height,
            knows_spent_outputs: false,
            ..NodeConfig::default()
        };
        SimNode::start(config, std::slice::from_ref(&self.block))
    }

    /// From `HEIGHT-HASH.bin.gz`.
    fn read(path: &Path) -> Self {
        let name = path.file_name().unwrap().to_str().unwrap();
        let (height, hash) = name.trim_end_matches(".bin.gz").split_once('-').unwrap();
        let mut bytes = Vec::new();
        let mut file = GzDecoder::new(File::open(path).unwrap());
        file.read_to_end(&mut bytes).unwrap();
        let block = Block::from_bytes(&bytes).unwrap();
        assert_eq!(block.hash().to_string(), hash);
        assert!(block.bytes() == bytes, "{name} changed on parsing");
        Self {
            height: height.parse().unwrap(),
            block,
        }
    }
}
