//! Stops a sync from another thread, or from its listener.

use tokio::sync::watch;

/// A switch that stops the syncs that were given it. Clones share it, and it stays on.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    switch: watch::Sender<bool>,
    pub(crate) is_after_preview: bool,
}

impl Cancel {
    /// One that is off.
    pub fn new() -> Self {
        Self::default()
    }

    /// One that is off, and also stops each sync as its preview ends, before the scan's first request. A
    /// listener that calls [`Self::cancel`] stops it some moments later. A sync with no preview runs on.
    pub fn after_preview() -> Self {
        Self { is_after_preview: true, ..Self::default() }
    }

    /// Has the sync drop its requests, save what it has scanned, and return
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn cancel(&self) {
        self.switch.send_replace(true);
    }

    /// Whether [`Self::cancel`] has been called.
    pub fn is_cancelled(&self) -> bool {
        *self.switch.borrow()
    }

    pub(crate) async fn cancelled(&self) {
        // This fails only when there is no sender, and `self` is one.
        let _ = self.switch.subscribe().wait_for(|&is_cancelled| is_cancelled).await;
    }
}
