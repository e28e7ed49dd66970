//! Who made a transaction's actions. No field says, and an unlocking script alone can lie.

use alloc::vec::Vec;

use crate::chain::signature::{is_public_key, is_signature, signs_all_outputs, signs_all_spent};
use crate::{Input, KeyHash, Pushes, Transaction};

/// The author of a transaction's actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signer {
    /// The account.
    pub key_hash: KeyHash,
    /// Whether the spent outputs settle it. If not, the author is inferred and may be forged.
    pub verified: bool,
}

impl<'a> Transaction<'a> {
    /// The owner of the first input that spends P2PKH and signs all outputs.
    ///
    /// `spent[i]` is the locking script that input `i` spends, without its token
    /// prefix, or `None` or absent if unknown. The signature itself is not checked,
    /// so `verified` holds only for a transaction that a node has accepted.
    pub fn signer(&self, spent: &[Option<&[u8]>]) -> Option<Signer> {
        let found = self.find_signer(|index, _| spent.get(index).copied().flatten());
        found.map(|(signer, ..)| signer)
    }

    /// The inputs whose spent outputs a proof of the author needs, with `spent` as for
    /// [`Self::signer`]. Where one of those is unknown, it has each that may be needed.
    pub fn deciding_inputs(&self, spent: &[Option<&[u8]>]) -> Vec<usize> {
        let (mut inputs, mut needs_all) = (Vec::new(), false);
        self.find_signer(|index, spend| {
            let script = spent.get(index).copied().flatten();
            inputs.push(index);
            needs_all |= signs_all_spent(spend.signature)
                && script.is_none_or(|it| KeyHash::from_p2pkh(it).is_some());
            Some(script.unwrap_or_default())
        });
        match needs_all {
            true => (0..self.inputs().count()).collect(),
            false => inputs,
        }
    }

    /// With the index of its input. `spent` is asked only about the inputs that decide.
    pub(crate) fn find_signer<'s>(
        &self,
        mut spent: impl FnMut(usize, &Spend) -> Option<&'s [u8]>,
    ) -> Option<(Signer, usize, Spend<'a>)> {
        let mut verified = true;
        for (index, input) in self.inputs().enumerate() {
            let Some(spend) = Spend::signing_all_outputs(&input) else {
                continue;
            };
            match spent(index, &spend) {
                Some(script) => {
                    if let Some(key_hash) = KeyHash::from_p2pkh(script) {
                        return Some((Signer { key_hash, verified }, index, spend));
                    }
                }
                // Consensus requires these encodings, so this coin is not P2PKH.
                None if !is_signature(spend.signature) || !is_public_key(spend.key) => {}
                // Too odd to believe, yet it may be P2PKH and outrank a later input.
                None if spend.extra_pushes => verified = false,
                None => {
                    let (key_hash, verified) = (KeyHash::of(spend.key), false);
                    return Some((Signer { key_hash, verified }, index, spend));
                }
            }
        }
        None
    }
}

/// An unlocking script as a P2PKH output would see it.
pub(crate) struct Spend<'a> {
    pub signature: &'a [u8],
    pub key: &'a [u8],
    extra_pushes: bool,
}

impl<'a> Spend<'a> {
    fn signing_all_outputs(input: &Input<'a>) -> Option<Self> {
        if input.is_coinbase() {
            return None;
        }
        // Until November 2018 anyone could add to an unlocking script. P2PKH checks
        // the last two pushes, so earlier ones may be decoys; and once another opcode
        // has moved the stack, the pushes no longer show which signature was checked.
        let mut pushes = Pushes::parse(input.script).ok()?;
        let extra = pushes.len().checked_sub(2)?;
        let (signature, key) = (pushes.nth(extra)?, pushes.next()?);
        signs_all_outputs(signature).then_some(Self {
            signature,
            key,
            extra_pushes: extra > 0,
        })
    }
}
