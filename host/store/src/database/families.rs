//! The column families.

/// Small records under names: the origin, the tip and the generations.
pub const META: &str = "default";
/// Height to hash, along the active chain.
pub const CHAIN: &str = "chain";
/// Headers and kept transactions, orphaned ones too.
pub const BLOCKS: &str = "blocks";
/// Where a txid has been mined.
pub const TXIDS: &str = "txids";
pub const TXID_PREFIX_LENGTH: usize = 8;
/// The keys in `BLOCKS` of transactions that lack a spent output.
pub const GAPS: &str = "gaps";
/// Small records about what the archive has gained since: filled gaps, and earlier blocks.
pub const REPAIRS: &str = "repairs";

/// What the operator has hidden.
pub const HIDDEN: &str = "hidden";
/// Which features each plugin of the registry has on.
pub const FEATURES: &str = "features";

/// Those that every folder has.
pub const FAMILIES: [&str; 8] = [META, CHAIN, BLOCKS, TXIDS, GAPS, REPAIRS, HIDDEN, FEATURES];

const STATE_PREFIX: &str = "state-";

/// Names both a generation's column family and its record.
pub fn family_name(id: u32) -> String {
    format!("{STATE_PREFIX}{id}")
}

pub fn generation_id(family: &str) -> Option<u32> {
    family.strip_prefix(STATE_PREFIX)?.parse().ok()
}
