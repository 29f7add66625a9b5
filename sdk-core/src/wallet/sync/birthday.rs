//! From the time at which a wallet was made to its birthday.

use super::{
    Outcome, Session,
    head::{Chain, NEAR_TIP, ROUNDING},
};
use crate::{Network, Server, wallet::model::Observation};

/// How far a block's time, or the app's clock, may be off.
const MARGIN_SECONDS: u64 = 2 * 60 * 60;

impl Session {
    /// Settles the birthday of a wallet that has only a time of birth. It is a multiple of 1,000, so the
    /// servers learn that time only roughly, and it errs on the early side.
    pub(super) async fn find_birthday(&self, chain: &Chain) -> Outcome<()> {
        let Some(birth) = self.public().coverage.birth_time else { return Ok(()) };
        let lowest = match self.block_server() {
            Server::Detector => chain.first_shielded_height().max(chain.start),
            Server::Lightwalletd => chain.first_shielded_height(),
        };
        let before = birth.saturating_sub(MARGIN_SECONDS);
        // A regtest node may count its time from 2011.
        let has_own_clock =
            self.keys().network() == Network::Regtest && u64::from(chain.tip.time) < before;
        let round =
            if has_own_clock { None } else { self.last_round(chain, lowest, before).await? };
        if round.is_none() && lowest > chain.first_shielded_height() {
            // The detector's first block will do, unless the wallet is older.
            let first = self.block_time(chain, lowest.min(chain.tip.height)).await?;
            if first > birth {
                chain.require_start(lowest - 1)?;
            }
        }
        self.observe(Observation::Birthday(round.unwrap_or(lowest).into()));
        Ok(())
    }

    /// The last round height from `lowest` on whose block is no later than `time`, and safe from reorgs.
    async fn last_round(&self, chain: &Chain, lowest: u32, time: u64) -> Outcome<Option<u32>> {
        // In thousands: those before `early` are early enough, and those from `late` on are not.
        let first = lowest.div_ceil(ROUNDING);
        let (mut early, mut late) =
            (first, chain.tip.height.saturating_sub(NEAR_TIP) / ROUNDING + 1);
        let mut stride = 1;
        while early < late {
            // Most wallets are new, so the search starts at the top.
            let round = late.saturating_sub(stride).max(early.midpoint(late));
            if self.block_time(chain, round * ROUNDING).await? <= time {
                early = round + 1;
            } else {
                (late, stride) = (round, 2 * stride);
            }
        }
        Ok((early > first).then(|| (early - 1) * ROUNDING))
    }

    /// The latest time that any server gives a block. One that gave too early a time could otherwise hide
    /// payments before the birthday.
    async fn block_time(&self, chain: &Chain, height: u32) -> Outcome<u64> {
        let mut time = 0;
        if height >= chain.start || self.block_server() == Server::Detector {
            time = self.mark(chain, height).await?.time;
        }
        if self.block_server() == Server::Lightwalletd {
            time = time.max(self.tree_state(height).await?.time);
        }
        Ok(time.into())
    }
}
