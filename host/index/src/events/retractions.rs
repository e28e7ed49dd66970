//! What the plugin reads when it renders a retraction: the new view, plus the transactions that
//! have just gone. An action's tags may depend on those, such as the replies above it.

use std::sync::Arc;

use anyhow::Result;
use bitcoin::Txid;
use memo_primitives::KeyRange;
use memo_sandbox::{EachRow, StateReader, StateView, Transaction};
use memo_store::Chain;

use super::id::EventId;
use crate::view::{PendingLayer, View};

pub struct RetractionSource {
    view: Arc<View>,
    former_chain: Chain,
    former_pending: PendingLayer,
}

impl RetractionSource {
    pub fn between(former: &View, view: Arc<View>) -> Self {
        Self {
            view,
            former_chain: former.chain.clone(),
            former_pending: former.pending.clone(),
        }
    }

    /// For a client that resumes.
    pub fn since(last_id: Option<EventId>, view: Arc<View>) -> Result<Self> {
        let former_chain = match last_id {
            Some(EventId { block, .. }) if view.chain.has_archived(block)? => {
                view.chain.ending_at(Some(block))?
            }
            _ => view.chain.clone(),
        };
        Ok(Self {
            view,
            former_chain,
            former_pending: PendingLayer::default(),
        })
    }

    pub fn view(&self) -> &Arc<View> {
        &self.view
    }
}

impl StateReader for RetractionSource {
    fn get(&self, view: StateView, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.view.get(view, key)
    }

    fn get_many(&self, view: StateView, keys: &[Vec<u8>]) -> Result<Vec<Option<Vec<u8>>>> {
        self.view.get_many(view, keys)
    }

    fn scan(&self, view: StateView, range: &KeyRange, each: EachRow) -> Result<()> {
        self.view.scan(view, range, each)
    }

    fn find(&self, txid: Txid) -> Result<Option<Transaction>> {
        if let Some(shown) = self.former_pending.get(txid) {
            return Ok(Some(shown.transaction.clone()));
        }
        let Some((block, transaction)) = self.former_chain.find(txid)? else {
            return self.view.find(txid);
        };
        let header = self.former_chain.header(block)?;
        Ok(Some(Transaction::mined(transaction, block.height, &header)))
    }
}
