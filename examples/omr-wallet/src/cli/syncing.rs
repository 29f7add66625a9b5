//! The options and the steps of a sync, which `sync` and the commands that send share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use zcash_omr::{Confirmations, Digest, Keys, Save, SyncOptions, Wallet};
use zcash_omr_net::{
    Cancel, OpenWallet, Options, Servers, Snapshot, StateFile, Storage, Traffic, Update,
};

use super::{birthday::Birthday, input::Connection, progress, terminal};

#[derive(Clone, Copy, clap::ValueEnum)]
enum DigestName {
    Linear,
    Constant,
}

#[derive(clap::Args)]
pub struct Syncing {
    #[command(flatten)]
    connection: Connection,
    /// The gRPC URL of another operator's light-wallet server. Blocks count only if both servers agree
    #[arg(long, value_name = "URL")]
    lightwalletd: Option<String>,
    /// On mainnet, rely on a remote detector alone, which can then invent and hide payments
    #[arg(long)]
    trust_detector: bool,
    /// Where the wallet's encrypted state is kept between syncs
    #[arg(long, value_name = "FILE", value_parser = crate::cli::input::path())]
    state_file: PathBuf,
    /// Where to start: a height, a date such as 2026-12-31, or `now` for a wallet that has never been paid.
    /// Needed until the state file exists
    #[arg(long, value_name = "WHEN")]
    birthday: Option<Birthday>,
    /// The confirmations that a note needs before it is spent: N, or CHANGE/OTHERS. Giving this also reports
    /// each payment that reaches them [default: 3/10, and 1 on regtest]
    #[arg(long, value_name = "COUNT", value_parser = parse_confirmations)]
    confirmations: Option<Confirmations>,
    /// First forget the chain from this block on. Memos are kept, and no payment is new again
    #[arg(long, value_name = "HEIGHT")]
    rescan: Option<u32>,
    /// Download the memos of at most this many new outputs whole; 0 always previews, and fetches privately
    #[arg(long, value_name = "OUTPUTS", default_value_t = SyncOptions::default().download_threshold)]
    download_threshold: u64,
    /// The payments to fetch from each page of a preview, and the least batch of memos. The detector can tell this setting
    #[arg(long, value_name = "ROWS", default_value_t = SyncOptions::default().batch)]
    batch: usize,
    /// The constant digest uploads a 35 MB key once, by which the detector can link your syncs
    #[arg(long, value_enum, default_value_t = DigestName::Linear)]
    digest: DigestName,
    /// The most matches that a constant digest holds
    #[arg(long, value_name = "ROWS", default_value_t = 50)]
    capacity: usize,
    /// First have the detector delete the constant digest's key
    #[arg(long)]
    unsubscribe: bool,
    /// Also fill the first gap. The detector sees this, so use it only with one that you trust
    #[arg(long)]
    recover: bool,
    /// Scan only about this many outputs, and leave the rest to the preview [default: no limit]
    #[arg(long, value_name = "OUTPUTS", require_equals = true)]
    scan: Option<Option<u64>>,
    /// The threads that scan [default: one for each core]
    #[arg(long, value_name = "COUNT")]
    threads: Option<NonZeroUsize>,
}

/// A wallet after its sync. Its state file stays locked while this lives.
pub struct Synced {
    pub wallet: OpenWallet<StateFile>,
    /// Where the state file really is.
    pub state_path: PathBuf,
    pub traffic: Traffic,
}

impl Syncing {
    /// Whether a scan follows the preview of an ordinary account.
    pub fn scans(&self) -> bool {
        self.scan != Some(Some(0))
    }

    /// How to reach the servers.
    pub fn options(&self) -> Result<Options> {
        let mut options = self.connection.options()?;
        options.lightwalletd = self.lightwalletd.clone();
        options.trust_detector = self.trust_detector;
        options.threads = self.threads;
        Ok(options)
    }

    /// Opens the wallet and syncs it. `on_preview`, which may print, is called when a preview has ended.
    pub fn run(
        &self,
        keys: Keys,
        options: &Options,
        on_preview: impl FnMut(Snapshot),
    ) -> Result<Synced> {
        let servers = Servers::open(keys.network(), &self.connection.detector, options)?;
        let state = StateFile::open(&self.state_file)?;
        let (saved, state_path) = (state.load()?, state.path().to_owned());
        let mut wallet = self.open_wallet(keys, saved.as_deref())?;
        if let Some(confirmations) = self.confirmations {
            wallet.set_confirmations(confirmations);
        }
        if let Some(height) = self.rescan {
            wallet.rescan(height)?;
        }
        let wallet = OpenWallet::new(wallet, state, servers, self.sync_options());
        let error = match self.sync(&wallet, on_preview) {
            Ok(traffic) => return Ok(Synced { wallet, state_path, traffic }),
            Err(error) => error,
        };
        // A rescan from a height that the servers do not have must not leave the wallet stuck there.
        let (wallet, mut state) = wallet.close();
        let is_rescan_refused = self.rescan.is_some() && wallet.detected_through().is_none();
        if let Some(bytes) = saved.filter(|_| is_rescan_refused) {
            state.write(&Save { keep: 0, bytes })?;
        }
        Err(error)
    }

    fn open_wallet(&self, keys: Keys, saved: Option<&[u8]>) -> Result<Wallet> {
        let wallet = match (self.birthday, saved) {
            (Some(birthday), _) => birthday.open(keys, saved),
            (None, Some(saved)) => Wallet::restore(keys, saved).map_err(Into::into),
            (None, None) => {
                bail!("a first sync needs --birthday: a height, a date, or `now` for a new wallet")
            }
        };
        wallet.with_context(|| format!("cannot open {}", self.state_file.display()))
    }

    fn sync_options(&self) -> SyncOptions {
        let mut options = SyncOptions::default();
        options.download_threshold = self.download_threshold;
        options.batch = self.batch;
        options.recover = self.recover;
        options.unsubscribe = self.unsubscribe;
        options.scan = self.scan.flatten().unwrap_or(options.scan);
        options.digest = match self.digest {
            DigestName::Linear => Digest::Linear,
            DigestName::Constant => Digest::Constant { capacity: self.capacity },
        };
        options
    }

    fn sync(
        &self,
        wallet: &OpenWallet<StateFile>,
        mut on_preview: impl FnMut(Snapshot),
    ) -> Result<Traffic> {
        let spinner = terminal::spinner("checking");
        let on_update = |update| match update {
            Update::Progress(progress) => spinner.set_message(progress::line(&progress)),
            Update::Previewed(snapshot) => spinner.suspend(|| on_preview(snapshot)),
            Update::Changed(snapshot) => {
                spinner.set_prefix(format!("(payments so far: {})", snapshot.payments.len()));
            }
            _ => {}
        };
        Ok(wallet.sync_with(self.sync_options(), &Cancel::new(), on_update)?)
    }
}

fn parse_confirmations(text: &str) -> Result<Confirmations> {
    let (change, others) = text.split_once('/').unwrap_or((text, text));
    let count = |text: &str| text.trim().parse().context("write one number, or two as in 3/10");
    Ok(Confirmations::new(count(change)?, count(others)?)?)
}
