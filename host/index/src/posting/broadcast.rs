//! Sends a client's transaction, and tells when this host shows it.

use std::time::Duration;

use bitcoin::Txid;
use memo_primitives::txid;
use memo_source::{SourceError, Verdict};
use tokio::time::timeout;

use super::Posting;
use crate::mempool::Observation;
use crate::view::View;

/// How long a reply waits for this host to show the transaction.
const VISIBILITY_WAIT: Duration = Duration::from_secs(2);

/// What the source has said of a transaction. [`Posting::settle`] makes the answer of it.
pub struct Sent {
    txid: Txid,
    /// Whether the plugin keeps it, so that a view will show it.
    is_kept: bool,
    verdict: Verdict,
}

pub enum Broadcast {
    Accepted {
        txid: Txid,
        is_visible: bool,
    },
    /// With the node's reason.
    Rejected(String),
}

impl Posting {
    /// Blocks for one call to the source. `raw` must be a whole transaction.
    pub fn send(&self, raw: Vec<u8>) -> Result<Sent, SourceError> {
        let (txid, view) = (txid(&raw), self.view()?);
        let is_kept = view.keeps_after(&raw, |parent| view.pending.raw(parent));
        let is_kept = is_kept.map_err(|error| SourceError::Unavailable(format!("{error:#}")))?;
        // The source could not tell such a repeat from a double spend.
        if is_mined_in(&view, txid) {
            return Ok(Sent {
                txid,
                is_kept,
                verdict: Verdict::Mined,
            });
        }
        let verdict = self.source.send(&raw)?;
        match verdict {
            Verdict::Pending => {
                self.recent.lock().add(txid, &raw);
                // So that it shows at once, also without announcements.
                self.tracker
                    .observed(Observation::of(raw, &view.chain.origin().prefixes));
            }
            Verdict::Mined | Verdict::MissingInputs { .. } => self.follower.wake(),
            Verdict::Rejected(_) => {}
        }
        Ok(Sent {
            txid,
            is_kept,
            verdict,
        })
    }

    pub async fn settle(
        &self,
        Sent {
            txid,
            is_kept,
            verdict,
        }: Sent,
    ) -> Result<Broadcast, SourceError> {
        let is_shown = |view: &View| view.pending.get(txid).is_some() || is_mined_in(view, txid);
        match verdict {
            Verdict::Pending | Verdict::Mined => {
                let is_visible = is_kept && self.wait_for(is_shown).await;
                Ok(Broadcast::Accepted { txid, is_visible })
            }
            // It may be in a block that the source has and the index has not yet.
            Verdict::MissingInputs { reason, tip } if is_kept => {
                let is_settled = |view: &View| {
                    view.tip().is_some_and(|it| it.hash == tip) || is_mined_in(view, txid)
                };
                if !self.wait_for(is_settled).await {
                    let reason =
                        "the index is behind its node, and cannot tell if this is mined already";
                    return Err(SourceError::Unavailable(reason.into()));
                }
                Ok(match is_mined_in(&*self.view()?, txid) {
                    true => Broadcast::Accepted {
                        txid,
                        is_visible: true,
                    },
                    false => Broadcast::Rejected(reason),
                })
            }
            Verdict::MissingInputs { reason, .. } | Verdict::Rejected(reason) => {
                Ok(Broadcast::Rejected(reason))
            }
        }
    }

    async fn wait_for(&self, wanted: impl Fn(&View) -> bool) -> bool {
        timeout(VISIBILITY_WAIT, self.served.wait_for(wanted))
            .await
            .is_ok()
    }
}

fn is_mined_in(view: &View, txid: Txid) -> bool {
    matches!(view.chain.find(txid), Ok(Some(_)))
}
