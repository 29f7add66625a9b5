//! Tickets, which keep a request to make or erase a vault from being used again, with nothing on disk.

use std::collections::HashMap;

use omr_ring::Xof;
use zcash_omr_protocol::vault::{Ticket, VaultId};

/// At this many, the tickets of all vaults change, which costs a wallet that holds one another try.
const MAX_DELETED: usize = 1 << 16;

pub(super) struct Tickets {
    epoch: [u8; 32],
    /// How often each vault was deleted in this epoch.
    deleted: HashMap<VaultId, u64>,
}

impl Tickets {
    pub(super) fn new() -> Self {
        Self { epoch: rand::random(), deleted: HashMap::new() }
    }

    pub(super) fn ticket(&self, id: &VaultId, head: &[u8]) -> Ticket {
        let deletions = self.deleted.get(id).copied().unwrap_or(0).to_le_bytes();
        Xof::new("zcash-omr/vault/ticket", &[&self.epoch, id, &deletions, head]).array()
    }

    /// Ends every ticket that a vault has had.
    pub(super) fn revoke(&mut self, id: &VaultId) {
        if self.deleted.len() >= MAX_DELETED {
            *self = Self::new();
        }
        *self.deleted.entry(*id).or_default() += 1;
    }
}
