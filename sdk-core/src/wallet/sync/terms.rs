//! Gets a transaction's **terms**, which are what it needs from the chain beside its notes: an
//! anchor some blocks below the tip, and the fee rate.
//!
//! Every wallet asks in every sync, so that asking does not announce a send. The draft's [Sending]
//! requires that.
//!
//! [Sending]: zcash_omr_protocol::drafts::detector_protocol#sending

use futures_util::future::join;

use super::{Outcome, Session, head::Chain};
use crate::{
    Pool, Server,
    wallet::{
        model::{Cursor, Observation, Terms},
        verify,
    },
};

/// Whether the trees of two blocks agree on the peaks that both have. It is the only check on the
/// peaks of an anchor that a lone server gives.
fn could_grow_into(anchor: &Cursor, tip: &Cursor) -> bool {
    let (Some(earlier), Some(later)) = (&anchor.trees, &tip.trees) else { return true };
    Pool::ALL.into_iter().all(|pool| {
        earlier[pool].each_peak().all(|(address, node)| {
            later[pool].each_peak().all(|peak| peak.0 != address || peak.1 == node)
        })
    })
}

impl Session {
    /// The trees at the anchor's depth. There are none if that is the tip, whose trees the sync gets anyway,
    /// or if the chain is too short.
    pub(super) async fn anchor(&self, chain: &Chain) -> Outcome<Option<Cursor>> {
        let height = self.confirmations.anchor_height(chain.tip.height);
        if height == chain.tip.height || height < chain.first_shielded_height().max(chain.start - 1)
        {
            return Ok(None);
        }
        let known = self.public().coverage.terms.clone().and_then(|terms| terms.anchor);
        if let Some(anchor) = known.filter(|anchor| anchor.height == height.into()) {
            return Ok(Some(anchor));
        }
        let (mark, state) = join(self.mark(chain, height), self.tree_state(height)).await;
        let (mark, state) = (mark?, state?);
        // The trees of another block would be a valid anchor, and mark the wallet's transactions.
        if (mark.hash, mark.trees) != (state.hash, verify::sizes(&state.trees)) {
            return Err(self.mismatch(format_args!("the trees of block {height}")));
        }
        // With a false peak a server could make the notes below it unspendable, and see whether the
        // wallet still sends.
        if self.block_server() != Server::Detector {
            let second = self.tree_state_from(Server::Detector, height).await?;
            if (second.hash, &second.trees) != (state.hash, &state.trees) {
                return Err(self.mismatch(format_args!("the trees of block {height}")));
            }
        }
        Ok(Some(Cursor { height: height.into(), hash: Some(state.hash), trees: Some(state.trees) }))
    }

    /// Gives the ledger the terms of the chain's tip, if the scan or the preview has come so far.
    pub(super) fn observe_terms(&self, chain: &Chain) {
        let tip = self.public().coverage.cursor().clone();
        if tip.height == chain.tip.height.into() {
            let anchor = chain.anchor.clone().filter(|anchor| could_grow_into(anchor, &tip));
            let terms = Terms { tip: tip.height, anchor, marginal_fee: chain.marginal_fee };
            self.observe(Observation::Terms(Box::new(terms)));
        }
    }
}
