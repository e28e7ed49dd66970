//! `hide`: changes and prints the block list.

use anyhow::{Context, Result};
use memo_decoder::Network;
use memo_store::Store;
use serde::{Deserialize, Serialize};

use super::{Message, SendMessage};
use crate::block_list;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Hiding {
    Add(Vec<String>),
    Remove(Vec<String>),
    List,
}

/// It changes nothing if any entry is wrong.
pub fn run(store: &Store, hiding: &Hiding, send: SendMessage) -> Result<()> {
    let stored = store.hidden.read()?;
    let (entries, is_added) = match hiding {
        Hiding::List => {
            return send(Message::Output(
                stored.into_values().map(|it| it + "\n").collect(),
            ));
        }
        Hiding::Add(entries) => (entries, true),
        Hiding::Remove(entries) => (entries, false),
    };
    let chain = store
        .archive
        .chain()?
        .context("the data folder has no network yet: let the host reach its node first")?;
    let network: Network = chain.origin().network.parse()?;
    let (mut changes, mut remarks) = (Vec::new(), Vec::new());
    for entry in entries {
        let (key, text) = block_list::parse(entry, network)?;
        remarks.push(match (is_added, stored.contains_key(&key)) {
            (true, false) => format!("{text} is hidden"),
            (true, true) => format!("{text} was hidden already"),
            (false, true) => format!("{text} is shown again"),
            (false, false) => format!("{text} was not hidden"),
        });
        changes.push((key, is_added.then_some(text)));
    }
    store.hidden.write(&changes)?;
    send(Message::Remark(remarks.join("\n")))
}
