//! What a test or a demo can change about the chain's node.

use std::time::{Duration, SystemTime};

/// The longest OP_RETURN script that a default node relays: 80 bytes of data and three of opcodes.
pub const DEFAULT_MAX_DATACARRIER_BYTES: usize = 83;
/// ZIP 317's marginal fee, as librustzcash has it.
pub(crate) const STANDARD_FEE: u64 = 5_000;
const TARGET_SPACING_SECONDS: u32 = 25;

/// Each is documented at its setter in [`DemoChain`](crate::DemoChain).
pub(crate) struct Settings {
    pub max_datacarrier_bytes: usize,
    pub checks_proofs: bool,
    pub standard_fee: Option<u64>,
    pub is_held: bool,
    pub mining_delay: Duration,
    pub next_time: Option<u32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_datacarrier_bytes: DEFAULT_MAX_DATACARRIER_BYTES,
            checks_proofs: true,
            standard_fee: Some(STANDARD_FEE),
            is_held: true,
            mining_delay: Duration::ZERO,
            next_time: None,
        }
    }
}

impl Settings {
    /// The time for a new block.
    pub fn take_time(&mut self) -> u32 {
        let Some(time) = self.next_time else {
            return SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as u32;
        };
        self.next_time = Some(time.saturating_add(TARGET_SPACING_SECONDS));
        time
    }
}
