//! Stops a call from another thread, or from its listener.

use std::pin::Pin;

use tokio::sync::watch;

use crate::{Error, Result};

/// Stops a call that is under way, from another thread or from the call's own listener.
///
/// Give it to the call, and keep a clone: clones share one switch. Once cancelled it stays so, and the next
/// call needs a new one.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    switch: watch::Sender<bool>,
    parent: Option<Box<Cancel>>,
    pub(crate) is_after_preview: bool,
}

impl Cancel {
    /// Makes one that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes one that also stops each sync as soon as its preview ends, before the scan's first request.
    /// The sync then returns [`Error::Cancelled`]. A sync that needs no preview runs to its end.
    ///
    /// A listener could call [`Self::cancel`] when it hears of the preview, but that stops the sync some
    /// moments later.
    pub fn after_preview() -> Self {
        Self { is_after_preview: true, ..Self::default() }
    }

    /// Stops the calls that were given this. A sync drops its requests, saves what it has scanned, and
    /// returns [`Error::Cancelled`].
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
