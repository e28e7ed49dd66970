//! A block's merkle tree, from which any branch is read off.

use std::iter;

use bitcoin::Txid;
use bitcoin::hashes::Hash;

/// Its levels, from the txids up to the one below the root.
pub struct Tree(Vec<Vec<Txid>>);

impl Tree {
    pub fn of(txids: Vec<Txid>) -> Self {
        let parent = |pair: &[Txid]| {
            let children = [pair[0], pair[pair.len() - 1]].map(Txid::to_byte_array);
            memo_primitives::txid(children.as_flattened())
        };
        let above =
            |level: &Vec<_>| (level.len() > 2).then(|| level.chunks(2).map(parent).collect());
        Self(iter::successors(Some(txids), above).collect())
    }

    /// The transaction's index, and its siblings from the leaf up.
    pub fn branch(&self, txid: Txid) -> Option<(u32, Vec<Txid>)> {
        let index = self.0[0].iter().position(|&it| it == txid)?;
        let levels = self.0.iter().filter(|level| level.len() > 1).enumerate();
        let siblings =
            levels.map(|(depth, level)| level[((index >> depth) ^ 1).min(level.len() - 1)]);
        Some((index as u32, siblings.collect()))
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|level| size_of_val(&**level)).sum()
    }
}

#[cfg(test)]
mod tests {
    use bitcoin::merkle_tree;

    use super::*;

    #[test]
    fn every_branch_of_every_small_tree_leads_to_its_root() {
        for count in 1..=33_u8 {
            let txids = Vec::from_iter((0..count).map(|it| memo_primitives::txid(&[it])));
            let (tree, root) = (
                Tree::of(txids.clone()),
                merkle_tree::calculate_root(txids.iter().copied()),
            );
            for txid in txids {
                let (index, branch) = tree.branch(txid).unwrap();
                let top = branch
                    .into_iter()
                    .enumerate()
                    .fold(txid, |node, (depth, sibling)| {
                        let mut pair = [node, sibling].map(Txid::to_byte_array);
                        pair.rotate_left((index >> depth) as usize % 2);
                        memo_primitives::txid(pair.as_flattened())
                    });
                assert_eq!(Some(top), root, "{index} of {count}");
            }
        }
    }
}
