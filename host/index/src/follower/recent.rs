//! Unspent outputs of the newest kept transactions. Most kept transactions spend one, and the
//! archive takes far longer to find it. A txid fixes its outputs, so no reorg outdates them.

use bitcoin::OutPoint;
use bitcoin::opcodes::all::OP_RETURN;
use foldhash::fast::RandomState;
use memo_primitives::{KeptTransaction, SpentOutput};
use quick_cache::UnitWeighter;
use quick_cache::unsync::{Cache, DefaultLifecycle};

/// With the limit on scripts, about 6 MB.
const OUTPUTS: u64 = 40_000;
const SCRIPT_BYTES: usize = 40;

pub struct RecentOutputs(Cache<OutPoint, SpentOutput, UnitWeighter, RandomState>);

impl Default for RecentOutputs {
    fn default() -> Self {
        let (hasher, lifecycle) = (RandomState::default(), DefaultLifecycle::default());
        Self(Cache::with(OUTPUTS, UnitWeighter, hasher, lifecycle))
    }
}

impl RecentOutputs {
    /// Fills in what it knows of the outputs that `transaction` spends, and remembers its own.
    pub fn pass(&mut self, transaction: &mut KeptTransaction) {
        let mut slots = transaction.spent.iter_mut();
        memo_primitives::for_each_outpoint(&transaction.raw, |outpoint| {
            if let (Some(slot), Some((_, output))) = (slots.next(), self.0.remove(&outpoint)) {
                *slot = Some(output);
            }
        });
        memo_primitives::for_each_output(&transaction.raw, |vout, output| {
            let script = memo_primitives::locking_script(output.script_pubkey());
            if script.len() <= SCRIPT_BYTES && script.first() != Some(&OP_RETURN.to_u8()) {
                let outpoint = OutPoint::new(transaction.txid(), vout);
                self.0.insert(outpoint, SpentOutput::of(output));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use bitcoin::hashes::Hash;
    use memo_testkit::{Account, ChainBuilder, Coin, script};

    use super::*;

    #[test]
    fn each_input_gets_its_own_output_or_none() {
        let (mut chain, [alice, bob]) = (ChainBuilder::new(1), [0, 1].map(Account::new));
        let parent = chain.tx(&alice).pay(&bob, 5000).pay(&bob, 7000).send();
        let unseen = chain.tx(&alice).pay(&bob, 9000).send();
        let [first, second, third] = [(parent, 1), (unseen, 0), (parent, 0)]
            .map(|(txid, vout)| Coin::of(&chain.transaction(txid), vout));
        let child = chain.tx(&bob).spend(first).spend(second).spend(third);
        let child = child.send();

        let mut recent = RecentOutputs::default();
        let [_, spent] = [parent, child].map(|txid| {
            let raw = chain.transaction(txid).bytes().to_vec();
            let mut transaction = KeptTransaction {
                txid: txid.to_byte_array(),
                rank: 1,
                spent: vec![None; memo_primitives::outpoints(&raw).len()],
                raw,
            };
            recent.pass(&mut transaction);
            transaction.spent
        });
        let script = script::p2pkh(&bob.key_hash());
        let output = |satoshis| {
            let script = script.clone();
            Some(SpentOutput { satoshis, script })
        };
        assert_eq!(spent, [output(7000), None, output(5000)]);
    }
}
