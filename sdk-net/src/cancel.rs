//! Stops a sync from another thread, or from its listener.

use tokio::sync::watch;

/// A switch that stops the syncs that were given it. Clones share it, and it stays on.
#[derive(Clone, Debug, Default)]
pub struct Cancel(watch::Sender<bool>);

impl Cancel {
    /// One that is off.
    pub fn new() -> Self {
        Self::default()
    }

    /// Has the sync drop its requests, save what it has scanned, and return
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn cancel(&self) {
        self.0.send_replace(true);
    }

    /// Whether [`Self::cancel`] has been called.
    pub fn is_cancelled(&self) -> bool {
        *self.0.borrow()
    }

    pub(crate) async fn cancelled(&self) {
        // This fails only when there is no sender, and `self` is one.
        let _ = self.0.subscribe().wait_for(|&is_cancelled| is_cancelled).await;
    }
}
