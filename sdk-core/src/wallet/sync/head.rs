//! Finds the two ends of a sync: a tip that the servers agree on, and the block at which the
//! wallet's chain joins theirs. After the scan it says whether that tip was fresh or stale.
//!
//! These are steps 1 to 3 and 7 of the draft's [Syncing], with the search for a fork from [Reorgs].
//!
//! [Syncing]: zcash_omr_protocol::drafts::detector_protocol#syncing
//! [Reorgs]: zcash_omr_protocol::drafts::detector_protocol#reorgs

use std::sync::OnceLock;

use futures_util::future::join;
use zcash_omr_protocol::{
    Mark, PROTOCOL, REORG_DEPTH, STALE_SECONDS, Status, VERSION,
    lightwalletd::{BlockId, Empty, GET_LATEST_BLOCK, GET_LIGHTD_INFO, LightdInfo},
    routes,
};
use zcash_protocol::consensus::NetworkUpgrade;

use super::{Interrupt, Outcome, Phase, Session, calls::contradiction};
use crate::{
    Network, Server,
    error::error,
    http::get,
    text,
    wallet::model::{BlockHash, Coverage, Cursor, Observation},
};

/// A server this many blocks behind another may just not have heard of them yet.
const USUAL_LAG: u32 = 2;
/// A preview starts at a multiple of this, so that it does not show the wallet's exact birthday or
/// last sync.
pub(super) const ROUNDING: u32 = 1000;
/// A wallet this close to the tip is one of the many that follow it.
pub(super) const NEAR_TIP: u32 = 100;

/// The chain that a sync runs on.
pub(super) struct Chain {
    /// The last block that every server has. All requests to the detector are pinned to it.
    pub(super) tip: Mark,
    /// The detector's first block.
    pub(super) start: u32,
    /// The number of the first output in that block.
    pub(super) first_output: u64,
    /// The block to which a transaction that is built at this tip is anchored, if it is a deeper one.
    pub(super) anchor: Option<Cursor>,
    /// The fee rate that the detector's node advises.
    pub(super) marginal_fee: Option<u64>,
    /// The server that has the fewest blocks, and so sets `tip`.
    slowest: Server,
    /// How many more blocks the other server has.
    pub(super) lag: u32,
    pub(super) is_stale_by_detectors_clock: bool,
    sapling_activation: Option<u32>,
    /// The mark of the wallet's last block, once it has been asked for.
    own_mark: OnceLock<Mark>,
}

impl Chain {
    /// The multiple of 1,000 at or below `height`, or the detector's first block if that is later.
    pub(super) fn round(&self, height: u32) -> u32 {
        (height - height % ROUNDING).max(self.start)
    }

    /// Where a scan can start at the earliest. Nothing before Sapling can pay the account, and light-wallet
    /// servers do not have those blocks.
    pub(super) fn first_shielded_height(&self) -> u32 {
        self.sapling_activation.filter(|&height| height <= self.tip.height).unwrap_or(1)
    }

    /// Whether the detector has every block after `height` that could pay the account.
    pub(super) fn has_all_after(&self, height: u32) -> bool {
        self.start <= self.first_shielded_height().max(height + 1)
    }

    pub(super) fn is_near_tip(&self, height: u32) -> bool {
        self.tip.height.saturating_sub(height) <= NEAR_TIP
    }

    /// Fails unless the detector has the block at `needed`.
    pub(super) fn require_start(&self, needed: u32) -> Outcome<()> {
        if self.start <= needed {
            return Ok(());
        }
        Err(Interrupt::Failed(error!(
            BirthdayTooEarly,
            "the wallet needs blocks from height {needed}, but this detector starts at {}: use one that starts \
             at or before the wallet's birthday, or add a light-wallet server. If the birthday is wrong, give the \
             right height or date",
            self.start
        )))
    }
}

impl Session {
    /// The chain that the servers agree on, once the wallet's own is known to join it.
    pub(super) async fn find_tip(&self) -> Outcome<Chain> {
        self.enter(Phase::Checking);
        let mut chain = self.detectors_chain().await?;
        if self.block_server() == Server::Lightwalletd {
            let (ours, theirs) = (chain.tip.height, self.lightwalletd_height().await?);
            chain.lag = ours.abs_diff(theirs);
            if theirs < ours {
                chain.slowest = Server::Lightwalletd;
                if theirs + 1 < chain.start {
                    return Err(self.behind(Server::Lightwalletd, theirs, ours, "the detector"));
                }
                chain.tip = self.mark(&chain, theirs).await?;
            }
            self.block_hash(&chain, chain.tip.height).await?;
        }
        self.public().tip_height = Some(chain.tip.height);
        self.refuse_future_birthday(&chain)?;
        self.find_birthday(&chain).await?;
        self.join(&chain).await?;
        chain.anchor = self.anchor(&chain).await?;
        Ok(chain)
    }

    async fn detectors_chain(&self) -> Outcome<Chain> {
        let body = self.ask(get(routes::STATUS.into(), 0)).await?;
        let status = serde_json::from_slice::<Status>(&body).ok();
        let status = status.filter(|status| status.version == VERSION).ok_or_else(|| {
            error!(BadResponse, "the server is not a zcash-omr detector: check its URL")
        })?;
        self.require_network(
            Server::Detector,
            &status.network,
            status.network == self.keys().network().as_str(),
        )?;
        if status.protocol < PROTOCOL {
            return Err(Interrupt::Failed(error!(
                BadResponse,
                "the detector is too old for this wallet: ask its operator to upgrade it"
            )));
        }
        let tip = status.tip().map_err(contradiction)?;
        Ok(Chain {
            tip,
            start: status.start_height,
            first_output: tip.outputs() - status.records,
            anchor: None,
            marginal_fee: status.marginal_fee,
            slowest: Server::Detector,
            lag: 0,
            own_mark: OnceLock::new(),
            is_stale_by_detectors_clock: status.is_stale,
            sapling_activation: (self.keys().network())
                .activation_height(NetworkUpgrade::Sapling)
                .map(u32::from),
        })
    }

    async fn lightwalletd_height(&self) -> Outcome<u32> {
        let (info, latest) = join(
            self.unary::<LightdInfo>(
                self.block_server(),
                GET_LIGHTD_INFO,
                &Empty {},
                "its description",
            ),
            self.unary::<BlockId>(self.block_server(), GET_LATEST_BLOCK, &Empty {}, "a tip"),
        )
        .await;
        // Regtest calls itself `test`. Block hashes tell those two apart.
        let (name, is_main) = (info?.chain_name, self.keys().network() == Network::Main);
        self.require_network(Server::Lightwalletd, &name, (name == "main") == is_main)?;
        Ok(latest?.height.min(zcash_omr_protocol::MAX_HEIGHT.into()) as u32)
    }

    fn require_network(&self, server: Server, name: &str, is_ours: bool) -> Outcome<()> {
        let (theirs, ours) = (text::excerpt(name, 20), self.keys().network());
        let wrong = error!(
            WrongNetwork,
            "wrong network: the {server} is on {theirs}, and the wallet on {ours}"
        );
        if is_ours { Ok(()) } else { Err(wrong.into()) }
    }

    /// Notes that the balance is not final, because a server at `height` lacks blocks that `other` has.
    fn behind(&self, server: Server, height: u32, ahead: u32, other: &str) -> Interrupt {
        self.observe(Observation::Tip { is_reached: false });
        let error = error!(
            Stale,
            "the {server} is stale: it is at height {height}, behind {other} at {ahead}. Try again later, or use another"
        );
        if ahead - height <= USUAL_LAG {
            Interrupt::Unsettled(error)
        } else {
            Interrupt::Failed(error)
        }
    }

    /// The detector's mark for the wallet's last block. A wallet that does not scan hides which
    /// block that is, unless it is near the tip, by asking for the marks of a round thousand
    /// blocks.
    pub(super) async fn own_mark(&self, chain: &Chain, height: u32) -> Outcome<Mark> {
        if let Some(mark) = chain.own_mark.get().filter(|mark| mark.height == height) {
            return Ok(*mark);
        }
        let scans = self.options.scan > 0 && !self.keys().is_clue_only();
        let mark = if scans || chain.is_near_tip(height) {
            self.mark(chain, height).await?
        } else {
            let from = chain.round(height + 1) - 1;
            let marks = self.marks(chain, from, chain.tip.height.min(from + ROUNDING)).await?;
            marks[(height - from) as usize]
        };
        if height < chain.tip.height {
            chain.own_mark.get_or_init(|| mark);
        }
        Ok(mark)
    }

    /// The number of the first output that is unscanned, and that the detector has.
    pub(super) async fn scanned_outputs(&self, chain: &Chain) -> Outcome<u64> {
        let scanned = self.public().coverage.scanned.clone();
        let height = u32::from(scanned.height);
        Ok(match scanned.outputs() {
            _ if height < chain.start => chain.first_output,
            Some(outputs) => outputs,
            None => self.own_mark(chain, height).await?.outputs(),
        })
    }

    /// The hash of a block, on the word of every server that has it.
    async fn block_hash(&self, chain: &Chain, height: u32) -> Outcome<BlockHash> {
        if self.block_server() == Server::Detector || height < chain.first_shielded_height() {
            chain.require_start(height + 1)?;
            return Ok(self.own_mark(chain, height).await?.hash);
        }
        if height + 1 < chain.start {
            return Ok(self.tree_state(height).await?.hash);
        }
        let (mark, state) = join(self.own_mark(chain, height), self.tree_state(height)).await;
        let (mark, state) = (mark?, state?);
        // A detector may not know the time of the block before its first.
        let has_time = height >= chain.start || mark.time != 0;
        if mark.hash != state.hash || (has_time && mark.time != state.time) {
            return Err(self.mismatch(format_args!("block {height}")));
        }
        Ok(mark.hash)
    }

    /// Checks the wallet's last block against the chain, and finds the fork if it is gone.
    async fn join(&self, chain: &Chain) -> Outcome<()> {
        let (coverage, tip) = (self.public().coverage.clone(), chain.tip.height);
        if self.options.scan == 0 {
            chain.require_start(
                chain.first_shielded_height().max(u32::from(coverage.cursor().height) + 1),
            )?;
        } else if self.block_server() == Server::Detector {
            chain.require_start(
                chain.first_shielded_height().max(u32::from(coverage.scanned.height) + 1),
            )?;
        }

        let known = coverage.hashes.iter().map(|(height, hash)| (u32::from(*height), *hash));
        let known: Vec<_> = known.filter(|(height, _)| *height <= tip).collect();
        let top = u32::from(coverage.top());
        if let Some(&(height, hash)) = known.last()
            && self.block_hash(chain, height).await? != hash
        {
            let fork = self.find_fork(chain, &known).await?;
            self.observe(Observation::Fork(fork.into()));
        } else if tip < top {
            let is_new = coverage.is_blank();
            let (ahead, other) =
                if is_new { (top + 1, "the wallet's birthday") } else { (top, "the wallet") };
            return Err(self.behind(chain.slowest, tip, ahead, other));
        } else {
            self.join_preview(chain, &coverage).await?;
        }
        if u32::from(coverage.scanned.height) < tip {
            self.observe(Observation::Tip { is_reached: false });
        }
        Ok(())
    }

    /// Checks the tip of a preview that is ahead of the scan. The wallet has no hashes just below that one,
    /// so if it is gone the preview goes back as far as any reorg can.
    async fn join_preview(&self, chain: &Chain, coverage: &Coverage) -> Outcome<()> {
        let Cursor { height, hash, .. } = *coverage.cursor();
        if let Some(below) = coverage.below_unchecked_preview()
            && Some(self.block_hash(chain, height.into()).await?) != hash
        {
            self.observe(Observation::PreviewFork(below));
        }
        Ok(())
    }

    /// The highest of the `known` blocks that is on the chain, given that the last is not.
    async fn find_fork(&self, chain: &Chain, known: &[(u32, BlockHash)]) -> Outcome<u32> {
        // Those before `shared` are on the chain, and those from `gone` on are not.
        let (mut shared, mut gone) = (0, known.len() - 1);
        let mut stride = 1;
        while shared < gone {
            // Nearly every reorg is of one block, so the search starts at the top.
            let place = gone.saturating_sub(stride).max(shared.midpoint(gone));
            let (height, hash) = known[place];
            if self.block_hash(chain, height).await? == hash {
                shared = place + 1;
            } else {
                (gone, stride) = (place, 2 * stride);
            }
        }
        let fork = shared.checked_sub(1).map(|place| known[place].0);
        fork.ok_or_else(|| {
            Interrupt::Failed(error!(
                DifferentChain,
                "the servers' chain shares none of the wallet's last {REORG_DEPTH} blocks, not even block {}: \
                 check the servers, or rescan to leave the wallet's chain",
                known[0].0
            ))
        })
    }

    /// Says whether the scan has reached a fresh tip, and fails if the tip is stale.
    pub(super) fn conclude(&self, chain: &Chain) -> Outcome<()> {
        let freshness = self.require_fresh(chain);
        let is_scanned = u32::from(self.public().coverage.scanned.height) == chain.tip.height;
        self.observe_terms(chain);
        self.observe(Observation::Tip { is_reached: is_scanned && freshness.is_ok() });
        freshness
    }

    pub(super) fn require_fresh(&self, chain: &Chain) -> Outcome<()> {
        let tip = &chain.tip;
        let is_old = match self.options.now {
            _ if self.keys().network() == Network::Regtest => false,
            Some(now) => now.saturating_sub(tip.time.into()) > STALE_SECONDS,
            None => chain.is_stale_by_detectors_clock,
        };
        if is_old {
            return Err(Interrupt::Failed(error!(
                Stale,
                "the {} is stale: its last block, {}, is over {} minutes old. Its node may still be syncing, or \
                 the clock is wrong",
                chain.slowest,
                tip.height,
                STALE_SECONDS / 60
            )));
        }
        if chain.lag > USUAL_LAG {
            return Err(Interrupt::Unsettled(error!(
                Stale,
                "the {} is stale: it is at height {}, {} blocks behind the other server. Try again later, or use another",
                chain.slowest,
                tip.height,
                chain.lag
            )));
        }
        Ok(())
    }
}
