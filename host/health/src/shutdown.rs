//! One flag that asks every thread to stop.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

#[derive(Clone, Default)]
pub struct Shutdown(Arc<(Mutex<bool>, Condvar)>);

impl Shutdown {
    pub fn request(&self) {
        let (requested, changed) = &*self.0;
        *requested.lock() = true;
        changed.notify_all();
    }

    pub fn is_requested(&self) -> bool {
        *self.0.0.lock()
    }

    /// Returns false, early, once shutdown is requested.
    #[must_use]
    pub fn sleep(&self, duration: Duration) -> bool {
        let (requested, changed) = &*self.0;
        let mut requested = requested.lock();
        changed.wait_while_for(&mut requested, |requested| !*requested, duration);
        !*requested
    }
}
