//! Gathers what a transaction builder needs from the wallet, apart from the spending key: the
//! notes, their anchor and the fee rate.
//!
//! The anchor and the rate follow the draft's [Sending].
//!
//! [Sending]: zcash_omr_protocol::drafts::detector_protocol#sending

use std::sync::Arc;

use zcash_omr_protocol::PerPool;
use zeroize::Zeroizing;

use super::{
    Balance, SpendableNote, fees,
    model::{Anchor, Ledger},
    saved,
};
use crate::{Keys, Pool, Result, error::error};

/// What an account can spend now, with the anchor and the fee rate that a transaction needs.
/// [`Wallet::funds`](crate::Wallet::funds) gives it, and `zcash-omr-send` builds from it.
#[derive(Clone)]
pub struct Funds {
    /// The account's keys.
    pub keys: Keys,
    /// The block after the tip, for which a transaction is built.
    pub target_height: u32,
    /// The height of the anchor: the block to whose trees the notes' Merkle paths lead.
    pub anchor_height: u32,
    /// The fee for each ZIP 317 action, in zatoshis.
    ///
    /// It is the rate that the detector's node advises, if that is 1,000 or 5,000. Otherwise it is
    /// 1,000 on testnet and from height 3,590,000 on mainnet, and 5,000 elsewhere.
    pub marginal_fee: u64,
    /// The notes that [`Balance::spendable`] counts, in the order in which to spend them.
    ///
    /// The notes of any send that was refused or has expired come first. A second try then spends
    /// the same notes, so the two cannot both be mined. The others follow, oldest first.
    pub notes: Vec<SpendableNote>,
    /// The whole balance, which can say why the notes are too few.
    pub balance: Balance,
    pub(super) anchors: PerPool<Arc<Anchor>>,
}

impl Funds {
    /// The root of a pool's tree at [`Self::anchor_height`]. A transaction needs it even for a pool
    /// in which it only makes outputs.
    pub fn anchor(&self, pool: Pool) -> [u8; 32] {
        self.anchors[pool].root()
    }

    /// Encodes the funds for another thread or WebAssembly module of the same release. The bytes
    /// hold the full viewing key unencrypted, and their format may change, so do not store them.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        saved::transfer::encode_funds(self)
    }

    /// Reads what [`Self::to_bytes`] gave.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorCode::InvalidArgument) if the bytes cannot be read.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        saved::transfer::decode_funds(bytes)
            .ok_or_else(|| error!(InvalidArgument, "these are not the bytes of a wallet's funds"))
    }
}

impl Ledger {
    pub(super) fn funds(&self, keys: &Keys) -> Result<Funds> {
        if !keys.are_full() {
            return Err(error!(
                InvalidKey,
                "an incoming viewing key cannot send: open the wallet with a seed or a full viewing key"
            ));
        }
        let tip = self.coverage.top();
        let anchor_height = self.confirmations.anchor_height(tip.into());
        let terms = self.coverage.terms.as_ref().filter(|terms| terms.tip == tip);
        let anchors =
            self.anchors().filter(|anchors| anchors[Pool::Ironwood].height == anchor_height.into());
        let Some((terms, anchors)) = terms.zip(anchors) else {
            return Err(error!(
                NotSynced,
                "the wallet has not caught up with the chain: sync first"
            ));
        };
        let (sends, target_height) = (self.sends(), u32::from(tip) + 1);
        let mut notes = self.spendable_notes();
        notes.sort_by_key(|note| !sends.failed_to_spend(note.payment().pool(), &note.nullifier));
        Ok(Funds {
            keys: keys.clone(),
            target_height,
            anchor_height,
            marginal_fee: fees::marginal_fee(keys.network(), target_height, terms.marginal_fee),
            notes,
            balance: self.balance(),
            anchors,
        })
    }
}
