//! Which transactions, of which chain, are kept.

use std::fmt;
use std::io::{self, Read, Write};

use bitcoin_slices::bsl;
use borsh::{BorshDeserialize, BorshSerialize};

use crate::token::locking_script;
use crate::transaction::for_each_output;

/// What the archive was scanned for.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Origin {
    /// The node's name for its network.
    pub network: String,
    pub start_height: u32,
    pub prefixes: Prefixes,
}

impl Origin {
    pub fn covers(&self, other: &Self) -> bool {
        self.start_height <= other.start_height && self.prefixes.cover(&other.prefixes)
    }
}

/// The starts of output scripts that make a transaction worth keeping.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prefixes {
    pub kept: Vec<Vec<u8>>,
    /// Some of `kept`. Whatever spends from a transaction that matches these is kept too.
    pub followed: Vec<Vec<u8>>,
}

/// Set in the stored count of `kept` when `followed` comes after it. A host that knows nothing of
/// following then refuses the record, where it would otherwise archive blocks without the spends.
const HAS_FOLLOWED: u32 = 1 << 31;

impl Prefixes {
    pub fn match_output(&self, output: &bsl::TxOut) -> bool {
        starts_with_any(locking_script(output.script_pubkey()), &self.kept)
    }

    pub fn match_transaction(&self, raw: &[u8]) -> bool {
        has_output(raw, &self.kept)
    }

    pub fn follow_spends(&self) -> bool {
        !self.followed.is_empty()
    }

    /// Whether the spends of this transaction are kept.
    pub fn follow(&self, raw: &[u8]) -> bool {
        self.follow_spends() && has_output(raw, &self.followed)
    }

    /// Whether whatever `other` keeps is kept by these too.
    pub fn cover(&self, other: &Self) -> bool {
        self.with(other) == *self
    }

    /// These, and those of `other` that they do not cover.
    #[must_use]
    pub fn with(&self, other: &Self) -> Self {
        let union = |old: &[Vec<u8>], new: &[Vec<u8>]| {
            let new = new.iter().filter(|prefix| !starts_with_any(prefix, old));
            old.iter().chain(new).cloned().collect()
        };
        Self {
            kept: union(&self.kept, &other.kept),
            followed: union(&self.followed, &other.followed),
        }
    }

    pub fn to_hex(&self) -> Vec<String> {
        self.kept.iter().map(const_hex::encode).collect()
    }

    pub fn followed_to_hex(&self) -> Vec<String> {
        self.followed.iter().map(const_hex::encode).collect()
    }
}

impl fmt::Display for Prefixes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.to_hex().join(", "))?;
        if self.follow_spends() {
            write!(
                out,
                " (with the spends of {})",
                self.followed_to_hex().join(", ")
            )?;
        }
        Ok(())
    }
}

impl BorshSerialize for Prefixes {
    fn serialize<W: Write>(&self, out: &mut W) -> io::Result<()> {
        if !self.follow_spends() {
            return self.kept.serialize(out);
        }
        (self.kept.len() as u32 | HAS_FOLLOWED).serialize(out)?;
        self.kept.iter().try_for_each(|it| it.serialize(out))?;
        self.followed.serialize(out)
    }
}

impl BorshDeserialize for Prefixes {
    fn deserialize_reader<R: Read>(input: &mut R) -> io::Result<Self> {
        let count = u32::deserialize_reader(input)?;
        let kept = (0..count & !HAS_FOLLOWED).map(|_| Vec::deserialize_reader(input));
        Ok(Self {
            kept: kept.collect::<Result<_, _>>()?,
            followed: match count & HAS_FOLLOWED {
                0 => Vec::new(),
                _ => Vec::deserialize_reader(input)?,
            },
        })
    }
}

fn has_output(raw: &[u8], prefixes: &[Vec<u8>]) -> bool {
    let mut matched = false;
    for_each_output(raw, |_, output| {
        matched |= starts_with_any(locking_script(output.script_pubkey()), prefixes);
    });
    matched
}

fn starts_with_any(script: &[u8], prefixes: &[Vec<u8>]) -> bool {
    prefixes.iter().any(|prefix| script.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_are_stored_as_a_plain_list_unless_spends_are_followed() {
        let (kept, followed) = (vec![vec![1, 2], vec![3]], vec![vec![3]]);
        let plain = Prefixes {
            kept: kept.clone(),
            followed: Vec::new(),
        };
        assert_eq!(
            borsh::to_vec(&plain).unwrap(),
            borsh::to_vec(&kept).unwrap()
        );

        let following = Prefixes { kept, followed };
        let stored = borsh::to_vec(&following).unwrap();
        assert_eq!(borsh::from_slice::<Prefixes>(&stored).unwrap(), following);
        assert!(borsh::from_slice::<Vec<Vec<u8>>>(&stored).is_err());
        assert!(following.cover(&plain) && !plain.cover(&following));
    }
}
