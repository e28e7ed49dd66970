//! The outputs that may be unspent, for each script that has been asked about.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::time::Instant;

use bitcoin::OutPoint;
use bitcoin_slices::{Visit, Visitor, bsl};
use memo_primitives::{for_each_outpoint, for_each_output, locking_script, txid};

/// Past either limit, the scripts that were asked about longest ago are forgotten.
const SCRIPTS: usize = 50_000;
const OUTPUTS: usize = 500_000;

#[derive(Default)]
pub struct Watched {
    scripts: HashMap<Vec<u8>, Script>,
    owners: HashMap<OutPoint, Vec<u8>>,
}

pub struct Script {
    /// Until its scan is done, these are only the outputs of blocks since it was first asked about.
    pub outputs: BTreeSet<OutPoint>,
    pub added: Instant,
    pub is_scanned: bool,
    asked: Instant,
}

impl Watched {
    pub fn get(&mut self, script: &[u8]) -> Option<&mut Script> {
        let script = self.scripts.get_mut(script)?;
        script.asked = Instant::now();
        Some(script)
    }

    pub fn add(&mut self, script: &[u8]) {
        while (self.scripts.len() >= SCRIPTS || self.owners.len() > OUTPUTS)
            && let Some((oldest, _)) = self.scripts.iter().min_by_key(|(_, it)| it.asked)
            && let Some(oldest) = self.scripts.remove(&oldest.clone())
        {
            (oldest.outputs.iter()).for_each(|output| _ = self.owners.remove(output));
        }
        let (now, outputs) = (Instant::now(), BTreeSet::new());
        self.scripts.insert(
            script.into(),
            Script {
                outputs,
                added: now,
                is_scanned: false,
                asked: now,
            },
        );
    }

    pub fn unscanned(&self) -> impl Iterator<Item = &Vec<u8>> {
        (self.scripts.iter().filter(|(_, it)| !it.is_scanned)).map(|(script, _)| script)
    }

    pub fn insert(&mut self, script: &[u8], output: OutPoint) {
        if let Some(watched) = self.scripts.get_mut(script) {
            watched.outputs.insert(output);
            self.owners.insert(output, script.into());
        }
    }

    /// Returns false if it does not parse.
    pub fn connect(&mut self, block: &[u8]) -> bool {
        let mut walk = Walk {
            watched: self,
            spent: Vec::new(),
        };
        let is_parsed = bsl::Block::visit(block, &mut walk).is_ok();
        // Afterwards, since a block is sorted by txid and a child may precede its parent.
        for output in walk.spent {
            if let Some(script) = self
                .owners
                .remove(&output)
                .and_then(|it| self.scripts.get_mut(&it))
            {
                script.outputs.remove(&output);
            }
        }
        is_parsed
    }
}

struct Walk<'a> {
    watched: &'a mut Watched,
    spent: Vec<OutPoint>,
}

impl Visitor for Walk<'_> {
    fn visit_transaction(&mut self, transaction: &bsl::Transaction) -> ControlFlow<()> {
        let (raw, mut id) = (transaction.as_ref(), None);
        for_each_outpoint(raw, |outpoint| self.spent.push(outpoint));
        for_each_output(raw, |vout, output| {
            let script = locking_script(output.script_pubkey());
            if self.watched.scripts.contains_key(script) {
                let id = *id.get_or_insert_with(|| txid(raw));
                self.watched.insert(script, OutPoint::new(id, vout));
            }
        });
        ControlFlow::Continue(())
    }
}
