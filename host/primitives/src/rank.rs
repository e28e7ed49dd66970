//! Dependency order within a block, which is itself sorted by txid.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The rank of each of `count` positions, given `(parent, child)` pairs of
/// positions. The next rank always goes to the earliest transaction whose
/// parents all have theirs.
pub fn ranks(count: usize, mut spends: Vec<(u32, u32)>) -> Vec<u32> {
    spends.sort_unstable();
    let mut unranked_parents = vec![0_u32; count];
    for &(_, child) in &spends {
        unranked_parents[child as usize] += 1;
    }
    let mut ready: BinaryHeap<_> = (0..count as u32)
        .filter(|&position| unranked_parents[position as usize] == 0)
        .map(Reverse)
        .collect();

    let mut ranks = vec![0; count];
    let mut next_rank = 0;
    while let Some(Reverse(position)) = ready.pop() {
        ranks[position as usize] = next_rank;
        next_rank += 1;
        let first = spends.partition_point(|&(parent, _)| parent < position);
        let spends = spends[first..].iter();
        for &(_, child) in spends.take_while(|&&(parent, _)| parent == position) {
            unranked_parents[child as usize] -= 1;
            if unranked_parents[child as usize] == 0 {
                ready.push(Reverse(child));
            }
        }
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::ranks;

    #[test]
    fn unrelated_transactions_keep_their_positions() {
        assert_eq!(ranks(3, vec![]), [0, 1, 2]);
    }

    #[test]
    fn a_child_waits_for_its_parents_and_no_longer() {
        assert_eq!(ranks(5, vec![(3, 1), (2, 1), (3, 1)]), [0, 3, 1, 2, 4]);
    }

    #[test]
    fn a_long_chain_in_reverse_is_turned_round() {
        let count = 100_000;
        let spends = (1..count).map(|parent| (parent, parent - 1)).collect();
        let expected: Vec<u32> = (0..count).rev().collect();
        assert_eq!(ranks(count as usize, spends), expected);
    }
}
