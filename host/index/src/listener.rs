//! Passes the source's announcements on to the follower and the mempool tracker.

use memo_source::{Announcement, Source};

use crate::follower::FollowerHandle;
use crate::mempool::{Observation, TrackerHandle};
use crate::view::LatestView;

/// Returns on shutdown, or at once if the source announces nothing.
pub fn run(
    source: &dyn Source,
    follower: &FollowerHandle,
    mempool: &TrackerHandle,
    served: &LatestView,
) {
    source.listen(&mut |announcement| match announcement {
        Announcement::NewTip => follower.wake(),
        Announcement::Missed => {
            mempool.missed();
            follower.wake();
        }
        Announcement::Transaction(raw) => {
            let Some(view) = served.get() else { return };
            let observation = Observation::of(raw, &view.chain.origin().prefixes);
            // A node announces a disconnected block only by its transactions.
            match observation.is_coinbase() {
                true => follower.wake(),
                false => mempool.observed(observation),
            }
        }
    });
}
