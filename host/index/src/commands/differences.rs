//! How two states differ, by kind of key.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::{EitherOrBoth, Itertools};
use memo_sandbox::Plugin;
use memo_store::Stack;

const EXAMPLES: usize = 3;
const EXAMPLE_BYTES: usize = 120;
pub const CHANGES: [&str; 3] = ["added", "removed", "altered"];

/// By kind of key, and then as in `CHANGES`.
pub type Differences<'a> = BTreeMap<&'a str, [Tally; 3]>;

#[derive(Default)]
pub struct Tally {
    pub count: u64,
    pub examples: Vec<String>,
}

pub fn compare<'a>(old: &Stack, new: &Stack, plugins: [&'a Plugin; 2]) -> Result<Differences<'a>> {
    let mut differences = Differences::new();
    let mut note = |change: usize, key: &[u8], value: &[u8]| {
        let kind = plugins
            .iter()
            .find_map(|plugin| plugin.kind_of(key))
            .unwrap_or("(unnamed)");
        let tally = &mut differences.entry(kind).or_default()[change];
        tally.count += 1;
        if tally.examples.len() < EXAMPLES {
            let value = value[..value.len().min(EXAMPLE_BYTES)].iter();
            let text: String = value
                .map(|&byte| {
                    if matches!(byte, b' '..=b'~') {
                        byte.into()
                    } else {
                        '.'
                    }
                })
                .collect();
            tally
                .examples
                .push(format!("{}  {text}", const_hex::encode(key)));
        }
    };
    old.rows().process_results(|old| {
        new.rows().process_results(|new| {
            for pair in old.merge_join_by(new, |(old, _), (new, _)| old.cmp(new)) {
                match pair {
                    EitherOrBoth::Right((key, value)) => note(0, &key, &value),
                    EitherOrBoth::Left((key, value)) => note(1, &key, &value),
                    EitherOrBoth::Both((_, old), (key, new)) if old != new => note(2, &key, &new),
                    EitherOrBoth::Both(..) => {}
                }
            }
        })
    })??;
    Ok(differences)
}
