//! Who made a transaction's actions. No field says, and an unlocking script alone can lie.

use crate::chain::signature::{is_public_key, is_signature, signs_all_outputs};
use crate::{Input, KeyHash, Pushes, Transaction};

/// The author of a transaction's actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signer {
    /// The account.
    pub key_hash: KeyHash,
    /// Whether the spent outputs settle it. If not, the author is inferred and may be forged.
    pub verified: bool,
}

impl Transaction<'_> {
    /// The owner of the first input that spends P2PKH and signs all outputs.
    ///
    /// `spent[i]` is the locking script that input `i` spends, without its token
    /// prefix, or `None` or absent if unknown. The signature itself is not checked,
    /// so `verified` holds only for a transaction that a node has accepted.
    pub fn signer(&self, spent: &[Option<&[u8]>]) -> Option<Signer> {
        let mut verified = true;
        for (index, input) in self.inputs().enumerate() {
            let Some(spend) = Spend::signing_all_outputs(&input) else {
                continue;
            };
            match spent.get(index).copied().flatten() {
                Some(script) => {
                    if let Some(key_hash) = KeyHash::from_p2pkh(script) {
                        return Some(Signer { key_hash, verified });
                    }
                }
                // Consensus requires these encodings, so this coin is not P2PKH.
                None if !is_signature(spend.signature) || !is_public_key(spend.key) => {}
                // Too odd to believe, yet it may be P2PKH and outrank a later input.
                None if spend.extra_pushes => verified = false,
                None => {
                    return Some(Signer {
                        key_hash: KeyHash::of(spend.key),
                        verified: false,
                    });
                }
            }
        }
        None
    }
}

/// An unlocking script as a P2PKH output would see it.
struct Spend<'a> {
    signature: &'a [u8],
    key: &'a [u8],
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
