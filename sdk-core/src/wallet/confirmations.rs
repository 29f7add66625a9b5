//! How many confirmations a note needs before it is spent, as
//! [ZIP 315](https://zips.z.cash/zip-0315) advises.
//!
//! The number for change also sets the depth of the anchor, which the draft gives under [Sending].
//!
//! [Sending]: zcash_omr_protocol::drafts::detector_protocol#sending

use zip32::Scope;

use crate::{Network, Result, error::error};

/// Beyond this, a spend's anchor would be older than the block hashes that a wallet keeps.
const MAX: u32 = zcash_omr_protocol::REORG_DEPTH;

/// The confirmations that a note needs before it can be spent. A note in the last block has 1. A
/// wallet uses [`Self::standard`] unless the app calls
/// [`Wallet::set_confirmations`](crate::Wallet::set_confirmations).
///
/// A transaction's **anchor** is the block as of which it proves that its notes exist. The anchor
/// is as deep as change must be. That depth is public, so any number for change but the standard
/// one makes the wallet's transactions stand out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Confirmations {
    change: u32,
    others: u32,
}

impl Confirmations {
    pub(super) const ONE: Self = Self { change: 1, others: 1 };

    /// Requires `change` confirmations of the account's own change, and `others` of payments.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorCode::InvalidArgument) unless both are from 1 to 1,000, and
    /// `change` is at most `others`.
    pub fn new(change: u32, others: u32) -> Result<Self> {
        if 1 <= change && change <= others && others <= MAX {
            return Ok(Self { change, others });
        }
        Err(error!(
            InvalidArgument,
            "confirmations must be from 1 to {MAX}, and no more for change than for other notes, not {change} and {others}"
        ))
    }

    /// 3 for change and 10 for other notes, as [ZIP 315](https://zips.z.cash/zip-0315) advises and
    /// `zcash_client_backend` does. On regtest both are 1.
    pub fn standard(network: Network) -> Self {
        if network == Network::Regtest { Self::ONE } else { Self { change: 3, others: 10 } }
    }

    /// The confirmations that the account's own change needs.
    pub fn change(self) -> u32 {
        self.change
    }

    /// The confirmations that a payment needs.
    pub fn others(self) -> u32 {
        self.others
    }

    pub(super) fn needed_by(self, scope: Scope) -> u32 {
        if scope == Scope::Internal { self.change } else { self.others }
    }

    /// The block to which a transaction is anchored, if it is built when the chain ends at `tip`.
    pub(super) fn anchor_height(self, tip: u32) -> u32 {
        (tip + 1).saturating_sub(self.change)
    }
}
