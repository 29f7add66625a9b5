//! Turns the time at which a wallet was made into the height at which it starts, as the draft's
//! [Birthdays] describes.
//!
//! It also refuses a birthday that the chain cannot have reached, such as a date that was given as
//! a height.
//!
//! [Birthdays]: zcash_omr_protocol::drafts::detector_protocol#birthdays

use zcash_omr_protocol::STALE_SECONDS;

use super::{
    Outcome, Session,
    head::{Chain, NEAR_TIP, ROUNDING},
};
use crate::{
    Error, ErrorCode, Network, Server,
    error::error,
    wallet::model::{BirthdayStatus, Observation},
};

/// How far a block's time, or the app's clock, may be off.
const MARGIN_SECONDS: u64 = 2 * 60 * 60;
/// How far ahead today's date can be, if it was read in another time zone.
const DAY_SECONDS: u64 = 24 * 60 * 60;
/// The shortest time between blocks that any upgrade has aimed at.
const BLOCK_SECONDS: u64 = 25;

impl Session {
    /// Fails if the chain cannot have reached the birthday, however far the servers lag. A birthday that is
    /// only ahead of them makes them stale.
    pub(super) fn refuse_future_birthday(&self, chain: &Chain) -> Outcome<()> {
        let (birthday, birth_time, is_blank, is_lowered) = {
            let coverage = &self.public().coverage;
            let is_lowered = coverage.birthday_status == BirthdayStatus::Lowered;
            (u32::from(coverage.birthday), coverage.birth_time, coverage.is_blank(), is_lowered)
        };
        // A regtest chain keeps no pace.
        let is_paced = self.keys().network() != Network::Regtest;
        let tip_time = u64::from(chain.tip.time);
        let is_fresh = is_paced && !chain.is_stale_by_detectors_clock;
        // With no clock, it is at most the last time that a block can have.
        let latest = if is_fresh { tip_time + STALE_SECONDS } else { u32::MAX.into() };
        let now = self.options.now.unwrap_or(latest);

        if birth_time.is_some_and(|time| time <= now.saturating_add(DAY_SECONDS)) {
            return Ok(());
        }
        // A rescan's height takes the place of a time that is too late.
        if let Some(time) = birth_time.filter(|_| !is_lowered) {
            let future = error!(
                BirthdayTooLate,
                "the birthday, {time} seconds after 1970, is in the future: give an earlier time, in seconds \
                 and not milliseconds, or check the clock"
            );
            return Err(future.into());
        }
        let age = if is_paced { now.saturating_sub(tip_time) } else { 0 };
        let unheard = age.max(STALE_SECONDS).saturating_add(MARGIN_SECONDS) / BLOCK_SECONDS;
        let tip = u64::from(chain.tip.height) + u64::from(chain.lag);
        if !is_blank || u64::from(birthday) <= tip + unheard {
            return Ok(());
        }
        let unreached = error!(
            BirthdayTooLate,
            "the birthday, height {birthday}, is far past the chain's last block, {tip}: give the height of a \
             block from before the first payment, or give a date as a date"
        );
        Err(unreached.into())
    }

    /// Records that the birthday was too late, if that is why a first sync failed.
    pub(super) fn note_refused_birthday(&self, error: &Error) {
        let is_blank = self.public().coverage.is_blank();
        if is_blank && error.code() == ErrorCode::BirthdayTooLate {
            self.observe(Observation::BirthdayTooLate);
        }
    }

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

    /// The last multiple of 1,000, from `lowest` on, whose block is no later than `time` and is not
    /// near the tip.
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
