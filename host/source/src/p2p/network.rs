//! What tells one network from another. The figures are those of Bitcoin Cash Node 28's `chainparams.cpp`.

use std::fmt;
use std::str::FromStr;

use bitcoin::BlockHash;
use memo_primitives::BlockId;

pub struct Network {
    /// As `NETWORK` takes it.
    pub setting: &'static str,
    /// As a node and a data folder have it.
    pub name: &'static str,
    pub magic: [u8; 4],
    pub port: u16,
    pub seeds: &'static [&'static str],
    /// A few of those that the Electron Cash wallet lists.
    pub electrum_servers: &'static [&'static str],
    /// From genesis up. The splits from other chains are among them.
    checkpoints: &'static [(u32, &'static str)],
    /// `None` where the difficulty never changes.
    pub(super) retargeting: Option<Retargeting>,
    /// Of a block above the last checkpoint. Under ASERT a fork with late times is otherwise free to mine.
    pub(super) least_work: u128,
}

pub(super) struct Retargeting {
    /// The last block under the rules before cw-144.
    pub cw144_after: u32,
    pub anchor: Anchor,
    pub half_life: i64,
    /// A block may have the least difficulty if it is 20 minutes after its parent.
    pub has_easy_blocks: bool,
}

/// The last block under cw-144, from which ASERT counts.
pub(super) struct Anchor {
    pub height: u32,
    pub bits: u32,
    pub parent_time: i64,
}

const HOUR: i64 = 3600;
const TESTNET4_GENESIS: &str = "000000001dd410c49a788668ce26751718cc797474d3152a5fc073dd44fd9f7b";
const TESTNET4_MAGIC: [u8; 4] = [0xe2, 0xb7, 0xda, 0xaf];
const TESTNET4_RETARGETING: Option<Retargeting> = Some(Retargeting {
    cw144_after: 3000,
    anchor: Anchor {
        height: 16_844,
        bits: 0x1d00_ffff,
        parent_time: 1_605_451_779,
    },
    half_life: HOUR,
    has_easy_blocks: true,
});

static NETWORKS: [Network; 5] = [
    Network {
        setting: "mainnet",
        name: "main",
        magic: [0xe3, 0xe1, 0xf3, 0xe8],
        port: 8333,
        seeds: &[
            "seed.flowee.cash",
            "seed-bch.bitcoinforks.org",
            "btccash-seeder.bitcoinunlimited.info",
            "seed.bchd.cash",
            "seed.bch.loping.net",
            "dnsseed.electroncash.de",
            "bchseed.c3-soft.com",
            "bch.bitjson.com",
        ],
        electrum_servers: &[
            "ssl://bch.imaginary.cash:50002",
            "ssl://blackie.c3-soft.com:50002",
            "ssl://bch.loping.net:50002",
            "ssl://electroncash.dk:50002",
            "ssl://cashnode.bch.ninja:50002",
            "ssl://fulcrum.jettscythe.xyz:50002",
        ],
        checkpoints: &[
            (
                0,
                "000000000019d6689c085ae165831e934ff763ae46a2a6c172b3f1b60a8ce26f",
            ),
            (
                478_559,
                "000000000000000000651ef99cb9fcbe0dadde1d424bd9f15ff20136191a5eec",
            ),
            (
                504_032,
                "00000000000000000343e9875012f2062554c8752929892c82a0c0743ac7dcfd",
            ),
            (
                556_767,
                "0000000000000000004626ff6e3b936941d341c5932ece4357eeccac44e6d56c",
            ),
            (
                661_648,
                "0000000000000000029e471c41818d24b8b74c911071c4ef0b4a0509f9b5a8ce",
            ),
            (
                773_784,
                "0000000000000000045cc0dbdd5cbbb86f7f63596e699ac5a11b2d41c65c6993",
            ),
            (
                873_239,
                "000000000000000000e28c75f4b398b3ac410755d18ef9314b770c3d08cb130e",
            ),
            (
                878_660,
                "000000000000000000c166d5661c13195722ae6fbee90f0ab2407ae60b71c2e6",
            ),
        ],
        retargeting: Some(Retargeting {
            cw144_after: 504_031,
            anchor: Anchor {
                height: 661_647,
                bits: 0x1804_dafe,
                parent_time: 1_605_447_844,
            },
            half_life: 48 * HOUR,
            has_easy_blocks: false,
        }),
        // A difficulty of about a billion. ASERT's anchor has 226 billion.
        least_work: 1 << 62,
    },
    Network {
        setting: "testnet3",
        name: "test",
        magic: [0xf4, 0xe5, 0xf3, 0xf4],
        port: 18333,
        seeds: &[
            "testnet-seed.bchd.cash",
            "seed.tbch.loping.net",
            "testnet-seed.bitcoinunlimited.info",
        ],
        electrum_servers: &[
            "ssl://testnet.imaginary.cash:50002",
            "ssl://blackie.c3-soft.com:60002",
            "ssl://tbch.loping.net:60002",
        ],
        checkpoints: &[
            (
                0,
                "000000000933ea01ad0ee984209779baaec3ced90fa3f408719526f8d77f4943",
            ),
            (
                1_155_876,
                "00000000000e38fef93ed9582a7df43815d5c2ba9fd37ef70c9a0ea4a285b8f5",
            ),
            (
                1_303_885,
                "00000000000000479138892ef0e4fa478ccc938fb94df862ef5bde7e8dee23d3",
            ),
            (
                1_421_482,
                "0000000023e0680a8a062b3cc289a4a341124ce7fcb6340ede207e194d73b60a",
            ),
            (
                1_630_783,
                "000000002e0058b88b1857bbf2ca3edaaade318e54bbb9226ca53b3ae5528f90",
            ),
            (
                1_636_000,
                "0000000000001af6a0fb0ec4f079858b6add6d070381f94157be80fdb4809c65",
            ),
        ],
        retargeting: Some(Retargeting {
            cw144_after: 1_188_697,
            anchor: Anchor {
                height: 1_421_481,
                bits: 0x1d00_ffff,
                parent_time: 1_605_445_400,
            },
            half_life: HOUR,
            has_easy_blocks: true,
        }),
        least_work: 0,
    },
    Network {
        setting: "testnet4",
        name: "test4",
        magic: TESTNET4_MAGIC,
        port: 28333,
        seeds: &[
            "testnet4-seed-bch.toom.im",
            "seed.tbch4.loping.net",
            "testnet4-seed.flowee.cash",
            "testnet4.bitjson.com",
        ],
        electrum_servers: &[
            "ssl://blackie.c3-soft.com:62002",
            "ssl://tbch4.loping.net:62002",
        ],
        checkpoints: &[
            (0, TESTNET4_GENESIS),
            (
                115_252,
                "00000000ae25e85d9e22cd6c8d72c2f5d4b0222289d801b7f633aeae3f8c6367",
            ),
            (
                226_116,
                "000000008416a726dd957835add86d7166ef331b74f2f2ca38928dcd56484f8e",
            ),
            (
                232_000,
                "0000000018ef632fc8a77dd4ff6a6e29ad2c7af405af63247c6f28a051b1b817",
            ),
        ],
        retargeting: TESTNET4_RETARGETING,
        least_work: 0,
    },
    Network {
        setting: "chipnet",
        name: "chip",
        magic: TESTNET4_MAGIC,
        port: 48333,
        seeds: &["chipnet.bitjson.com"],
        electrum_servers: &[
            "ssl://chipnet.imaginary.cash:50002",
            "ssl://blackie.c3-soft.com:64002",
            "ssl://chipnet.bch.ninja:50002",
        ],
        checkpoints: &[
            (0, TESTNET4_GENESIS),
            (
                115_252,
                "00000000040ba9641ba98a37b2e5ceead38e4e2930ac8f145c8094f94c708727",
            ),
            (
                228_000,
                "00000000144b00db5736b33bd572b3a3a52aa9b4c26ba59fc212aeb68a9b7a20",
            ),
            (
                232_000,
                "0000000017d92f88ed2c81885c57f999184860a042250510be06b3edd12e0dc5",
            ),
        ],
        retargeting: TESTNET4_RETARGETING,
        least_work: 0,
    },
    Network {
        setting: "regtest",
        name: "regtest",
        magic: [0xda, 0xb5, 0xbf, 0xfa],
        port: 18444,
        seeds: &[],
        electrum_servers: &[],
        checkpoints: &[(
            0,
            "0f9188f13cb7b2c71f2a335e3a4fc328bf5beb436012afca590b1a11466e2206",
        )],
        retargeting: None,
        least_work: 0,
    },
];

impl Network {
    /// By either of its names, in any case.
    pub fn named(name: &str) -> Result<&'static Self, &'static str> {
        let name = name.trim().to_ascii_lowercase();
        let name = if name == "testnet" { "test" } else { &name };
        (NETWORKS
            .iter()
            .find(|it| [it.setting, it.name].contains(&name)))
        .ok_or("write mainnet, chipnet, testnet4, testnet3 or regtest")
    }

    pub fn checkpoint(&self, height: u32) -> Option<BlockHash> {
        let &(_, hash) = self.checkpoints.iter().find(|(it, _)| *it == height)?;
        Some(BlockHash::from_str(hash).expect("a checkpoint is a hash"))
    }

    pub(super) fn last_checkpoint(&self) -> u32 {
        self.checkpoints[self.checkpoints.len() - 1].0
    }

    /// Genesis, if there is no other.
    pub(super) fn checkpoint_below(&self, height: u32) -> BlockId {
        let height = self
            .checkpoints
            .iter()
            .rfind(|(it, _)| *it < height)
            .map_or(0, |it| it.0);
        BlockId {
            height,
            hash: self.checkpoint(height).expect("genesis is a checkpoint"),
        }
    }

    /// The same rules with other checkpoints.
    #[cfg(test)]
    pub(super) fn regtest_with(blocks: &[BlockId]) -> &'static Self {
        let checkpoints = blocks
            .iter()
            .map(|it| (it.height, &*it.hash.to_string().leak()));
        let checkpoints = Vec::from_iter(checkpoints).leak();
        Box::leak(Box::new(Self {
            checkpoints,
            retargeting: None,
            ..NETWORKS[4]
        }))
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.setting)
    }
}
