//! Stops a call from another thread, or from its listener.

use std::pin::Pin;

use tokio::sync::watch;

use crate::{Error, Result};

/// A switch that stops the calls that were given it. Clones share it, and it stays on.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    switch: watch::Sender<bool>,
    parent: Option<Box<Cancel>>,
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

    /// Has a sync drop its requests, save what it has scanned, and return [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.switch.send_replace(true);
    }

    /// Whether [`Self::cancel`] has been called.
    pub fn is_cancelled(&self) -> bool {
        *self.switch.borrow() || self.parent.as_ref().is_some_and(|parent| parent.is_cancelled())
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// One that is on when this is, and can also be switched on by itself.
    pub(crate) fn child(&self) -> Self {
        let parent = Some(Box::new(self.clone()));
        Self { parent, is_after_preview: self.is_after_preview, ..Self::default() }
    }

    pub(crate) fn cancelled(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        Box::pin(async {
            let mut switch = self.switch.subscribe();
            // This fails only when there is no sender, and `self` is one.
            let own = async { _ = switch.wait_for(|&is_cancelled| is_cancelled).await };
            let Some(parent) = &self.parent else { return own.await };
            tokio::select! {
                () = own => {}
                () = parent.cancelled() => {}
            }
        })
    }
}
