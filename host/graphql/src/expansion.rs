//! How large a query is with its fragments written out. Validation takes time and memory by that
//! size, and comes before any cost is counted.

use std::collections::HashMap;

use apollo_compiler::Name;
use apollo_compiler::ast::{Definition, Document, Selection};

/// Memo's desktop app sends about 6,000.
pub const SELECTIONS: usize = 250_000;
/// Of fields and spreads together.
const DEPTH: usize = 500;

struct Walk<'a> {
    fragments: HashMap<&'a Name, &'a [Selection]>,
    /// Those that are being written out.
    open: Vec<&'a Name>,
    left: usize,
}

pub fn is_small(document: &Document) -> bool {
    let fragments = document
        .definitions
        .iter()
        .filter_map(Definition::as_fragment_definition);
    let fragments = fragments
        .map(|it| (&it.name, &it.selection_set[..]))
        .collect();
    let mut walk = Walk {
        fragments,
        open: Vec::new(),
        left: SELECTIONS,
    };
    let mut operations = document
        .definitions
        .iter()
        .filter_map(Definition::as_operation_definition);
    operations.all(|it| walk.fits(&it.selection_set, 0))
}

impl<'a> Walk<'a> {
    fn fits(&mut self, selections: &'a [Selection], depth: usize) -> bool {
        if depth > DEPTH || selections.len() > self.left {
            return false;
        }
        self.left -= selections.len();
        selections.iter().all(|selection| match selection {
            Selection::Field(it) => self.fits(&it.selection_set, depth + 1),
            Selection::InlineFragment(it) => self.fits(&it.selection_set, depth + 1),
            Selection::FragmentSpread(it) => match self.fragments.get(&it.fragment_name) {
                Some(&inner) if !self.open.contains(&&it.fragment_name) => {
                    self.open.push(&it.fragment_name);
                    let fits = self.fits(inner, depth + 1);
                    self.open.pop();
                    fits
                }
                // Validation names a fragment that is unknown, or that spreads itself.
                _ => true,
            },
        })
    }
}
