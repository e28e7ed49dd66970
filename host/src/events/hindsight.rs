//! What retractions are told from. An action's tags may rest on others that
//! went with it, such as the replies above it, so those can still be found.

use std::sync::Arc;

use anyhow::Result;
use bitcoin::Txid;

use super::Mark;
use crate::index::{PendingLayer, View};
use crate::sandbox::{Source, StateView, Transaction};
use crate::store::{Chain, Stack};

pub struct Hindsight {
    view: Arc<View>,
    former_chain: Chain,
    former_pending: PendingLayer,
}

impl Hindsight {
    pub fn between(former: &View, view: Arc<View>) -> Self {
        Self {
            view,
            former_chain: former.chain.clone(),
            former_pending: former.pending.clone(),
        }
    }

    /// For a client that resumes.
    pub fn since(mark: Option<Mark>, view: Arc<View>) -> Result<Self> {
        let former_chain = match mark {
            Some(Mark { block, .. }) if view.chain.has_archived(block)? => {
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

impl Source for Hindsight {
    fn stack(&self, view: StateView) -> &Stack {
        self.view.stack(view)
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
