//! What every part of the host uses to retry, to report how it is doing, and to stop. Each part
//! owns its own [`Outage`]s: this crate holds no state but the metrics, and uses no other of ours.

mod backoff;
mod metrics;
mod outage;
mod shutdown;
mod stage;

pub use self::backoff::Backoff;
pub use self::metrics::{GaugeValue, METRICS, METRICS_CONTENT_TYPE};
pub use self::outage::Outage;
pub use self::shutdown::Shutdown;
pub use self::stage::Stage;
