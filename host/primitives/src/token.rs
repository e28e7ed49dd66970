//! Skips a CashTokens prefix by the node's own rules, so that a script is the
//! same whether it came from raw bytes or from the node's JSON.

use bitcoin::VarInt;
use bitcoin::consensus::Decodable;

const MARKER: u8 = 0xef;
const CATEGORY_LENGTH: usize = 32;
const HAS_COMMITMENT: u8 = 0x40;
const HAS_AMOUNT: u8 = 0x10;

/// An output's script field without its token prefix. A prefix that does not
/// parse is part of the script.
pub fn locking_script(field: &[u8]) -> &[u8] {
    after_prefix(field).unwrap_or(field)
}

fn after_prefix(field: &[u8]) -> Option<&[u8]> {
    let after_category = field.strip_prefix(&[MARKER])?.get(CATEGORY_LENGTH..)?;
    let (&flags, mut rest) = after_category.split_first()?;
    // Fungible tokens alone, or an NFT (bit 5) with a capability of 0 to 2.
    if !matches!((flags >> 4, flags & 0x0f), (1, 0) | (2 | 3 | 6 | 7, 0..=2)) {
        return None;
    }
    if flags & HAS_COMMITMENT != 0 {
        let length = positive_number(&mut rest)?;
        rest = rest.get(usize::try_from(length).ok()?..)?;
    }
    if flags & HAS_AMOUNT != 0 {
        positive_number(&mut rest)?;
    }
    Some(rest)
}

fn positive_number(bytes: &mut &[u8]) -> Option<i64> {
    let VarInt(number) = VarInt::consensus_decode(bytes).ok()?;
    i64::try_from(number).ok().filter(|&number| number > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_exactly_the_prefixes_that_the_specification_accepts() {
        let Some(path) = memo_testkit::shared("vectors/cashtokens.jsonl") else {
            return;
        };
        let mut checked = 0;
        for line in std::fs::read_to_string(path).unwrap().lines() {
            let row: serde_json::Value = serde_json::from_str(line).unwrap();
            if row["kind"] == "prefix" {
                let prefix = const_hex::decode(row["hex"].as_str().unwrap()).unwrap();
                let valid = row["expect"]["token"].is_object();
                let expected: &[u8] = if valid { &[] } else { &prefix };
                assert_eq!(locking_script(&prefix), expected, "{}", row["id"]);
                checked += 1;
            }
        }
        assert_eq!(checked, 117);
    }
}
