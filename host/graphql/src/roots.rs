//! What an operation asks for at its top, for mutations and subscriptions.

use anyhow::Result;

use crate::cost::Meter;
use crate::error::Error;
use crate::operation::Operation;
use crate::results::Call;
use crate::{arguments, selections};

/// How far [`Operation::selected`] looks.
const SELECTED_LEVELS: usize = 4;

impl Operation {
    /// The fields at the top, in order, for a caller that resolves those itself.
    pub fn root_calls(&self, meter: &mut Meter) -> Result<Result<Vec<Call>, Error>> {
        let (root, mut calls) = (&self.definition.selection_set, Vec::new());
        for fields in selections::collect([root], self, meter)?.values() {
            if !fields[0].name.starts_with("__") {
                match arguments::of(fields[0], self, meter)? {
                    Ok(arguments) => calls.push(Call::new(&root.ty, fields[0], arguments, 0)),
                    Err(error) => return Ok(Err(error)),
                }
            }
        }
        Ok(Ok(calls))
    }

    /// The fields under those at the top, as paths such as `lock.profile`, four levels down.
    pub fn selected(&self, meter: &mut Meter) -> Result<Vec<String>> {
        let mut level = vec![(None, vec![&self.definition.selection_set])];
        let mut paths = Vec::new();
        for _ in 0..=SELECTED_LEVELS {
            for (above, sets) in std::mem::take(&mut level) {
                for fields in selections::collect(sets, self, meter)?.values() {
                    let path: Option<String> =
                        above.as_ref().map(|it| format!("{it}{}", fields[0].name));
                    let sets = fields.iter().map(|it| &it.selection_set).collect();
                    level.push((
                        Some(
                            path.as_ref()
                                .map_or_else(String::new, |it| format!("{it}.")),
                        ),
                        sets,
                    ));
                    paths.extend(path);
                }
            }
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }
}
