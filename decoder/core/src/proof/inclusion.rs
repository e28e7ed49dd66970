//! Ties a transaction to a header, and the header to its work.

use super::ProofError;
use crate::chain::sha256d;
use crate::{BlockHash, Network, Transaction, Txid};

/// The size of a merkle node's two children.
const PAIR_BYTES: usize = 64;

/// A transaction's place in a block.
#[derive(Clone, Copy, Debug)]
pub struct Inclusion<'a> {
    /// The block's header.
    pub header: &'a [u8; 80],
    /// The transaction's position in the block, from 0.
    pub index: u32,
    /// The siblings on the way to the merkle root, leaf first.
    pub branch: &'a [Txid],
}

/// A header that has its work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mined {
    /// The block's hash.
    pub hash: BlockHash,
    /// The miner's timestamp, in Unix seconds.
    pub time: u32,
    /// As a node reports it: 1 takes about 2^32 hashes.
    pub difficulty: f64,
}

/// The least difficulty to believe. Mainnet's own limit is 1, which anyone can mine in seconds, so
/// its floor is about a tenth of the lowest since Memo began. A test chain's work proves nothing.
pub const fn least_difficulty(network: Network) -> f64 {
    match network {
        Network::Mainnet => 1e10,
        Network::Testnet => 1.0,
        Network::Regtest => 0.0,
    }
}

impl Inclusion<'_> {
    /// `floor` is [`least_difficulty`], or more.
    pub fn verify(&self, transaction: &Transaction, floor: f64) -> Result<Mined, ProofError> {
        if self.root(transaction)? != self.header[36..68] {
            return Err(ProofError::WrongRoot);
        }
        let (words, _) = self.header.as_chunks();
        let hash = BlockHash::from_wire(sha256d(self.header));
        let difficulty = difficulty(words[18], hash).ok_or(ProofError::MissingWork)?;
        let time = u32::from_le_bytes(words[17]);
        (difficulty >= floor)
            .then_some(Mined {
                hash,
                time,
                difficulty,
            })
            .ok_or(ProofError::TooEasy)
    }

    fn root(&self, transaction: &Transaction) -> Result<[u8; 32], ProofError> {
        if transaction.as_bytes().len() == PAIR_BYTES {
            return Err(ProofError::AmbiguousLeaf);
        }
        let (mut node, mut index) = (transaction.txid().to_wire(), self.index);
        for sibling in self.branch.iter().map(|it| it.to_wire()) {
            // The last node of an odd level is its own right sibling, and never its own left one.
            let pair = match index % 2 {
                0 => [node, sibling],
                _ if sibling == node => return Err(ProofError::RepeatedTail),
                _ => [sibling, node],
            };
            if could_be_mined(pair.as_flattened()) {
                return Err(ProofError::AmbiguousNode);
            }
            (node, index) = (sha256d(pair.as_flattened()), index / 2);
        }
        (index == 0)
            .then_some(node)
            .ok_or(ProofError::IndexOutOfRange)
    }
}

/// Blocks before November 2018 could hold such a transaction, and so a leaf below their real ones.
fn could_be_mined(bytes: &[u8]) -> bool {
    Transaction::parse(bytes)
        .is_ok_and(|it| it.inputs().next().is_some() && it.outputs().next().is_some())
}

/// `None` unless `bits` is a target that `hash` meets.
fn difficulty(bits: [u8; 4], hash: BlockHash) -> Option<f64> {
    let [low, middle, high @ ..0x80, size @ 3..=32] = bits else {
        return None;
    };
    let mut target = [0; 32];
    target[32 - usize::from(size)..][..3].copy_from_slice(&[high, middle, low]);
    let mantissa = u32::from_le_bytes([low, middle, high, 0]);
    // Difficulty 1 is the target `1d00ffff`.
    let at_size_32 = 65535.0 / f64::from(mantissa) / f64::from(1 << 24);
    (mantissa > 0 && hash.to_display() <= target)
        .then(|| (size..32).fold(at_size_32, |it, _| it * 256.0))
}
