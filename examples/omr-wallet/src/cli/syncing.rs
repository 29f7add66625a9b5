//! The options and the steps of a sync, which `sync` and `send` share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use zcash_omr::{Digest, Keys, Save, SyncOptions, Wallet};
use zcash_omr_net::{Cancel, Servers, Snapshot, StateFile, Storage, Traffic, Update};

use super::{input::Connection, progress, terminal};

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
    #[arg(long, value_name = "FILE")]
    state_file: PathBuf,
    /// The first block to look at. Needed until the state file exists
    #[arg(long, value_name = "HEIGHT")]
    birthday: Option<u32>,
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
    pub wallet: Wallet,
    pub state: StateFile,
    pub traffic: Traffic,
}

impl Syncing {
    /// Opens the wallet and syncs it.
    pub fn run(&self, keys: Keys) -> Result<Synced> {
        self.run_with(keys, drop)
    }

    /// Whether a scan follows the preview of an ordinary account.
    pub fn scans(&self) -> bool {
        self.scan != Some(Some(0))
    }

    /// Like [`Self::run`], and calls `on_preview`, which may print, when a preview has ended.
    pub fn run_with(&self, keys: Keys, on_preview: impl FnMut(Snapshot)) -> Result<Synced> {
        let mut options = self.connection.options()?;
        options.lightwalletd = self.lightwalletd.clone();
        options.trust_detector = self.trust_detector;
        options.threads = self.threads;
        let servers = Servers::open(keys.network(), &self.connection.detector, &options)?;

        let mut state = StateFile::open(&self.state_file)?;
        let saved = state.load()?;
        let mut wallet = self.open_wallet(keys, saved.as_deref())?;
        if let Some(height) = self.rescan {
            wallet.rescan(height)?;
        }
        let outcome = self.sync(&servers, &mut wallet, &mut state, on_preview);
        // A rescan from a height that the servers do not have must not leave the wallet stuck there.
        let is_rescan_refused =
            outcome.is_err() && self.rescan.is_some() && wallet.detected_through().is_none();
        if let Some(bytes) = saved.filter(|_| is_rescan_refused) {
            state.write(&Save { keep: 0, bytes })?;
        }
        Ok(Synced { wallet, state, traffic: outcome? })
    }

    fn open_wallet(&self, keys: Keys, saved: Option<&[u8]>) -> Result<Wallet> {
        let Some(saved) = saved else {
            return Ok(Wallet::new(keys, self.birthday.context("a first sync needs --birthday")?));
        };
        let wallet = Wallet::restore(keys.clone(), saved)
            .with_context(|| format!("cannot open {}", self.state_file.display()))?;
        // The genesis block has no outputs, so birthdays 0 and 1 are the same.
        let birthday = wallet.birthday().max(1);
        let Some(wanted) = self.birthday.filter(|wanted| *wanted.max(&1) != birthday) else {
            return Ok(wallet);
        };
        ensure!(
            wallet.is_blank(),
            "the state file's birthday is {birthday}: drop --birthday, and use --rescan for an earlier one"
        );
        // Nothing is lost, and this is how a birthday that the detector refused is put right.
        Ok(Wallet::new(keys, wanted))
    }

    fn sync(
        &self,
        servers: &Servers,
        wallet: &mut Wallet,
        state: &mut StateFile,
        mut on_preview: impl FnMut(Snapshot),
    ) -> Result<Traffic> {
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

        let spinner = terminal::spinner("checking");
        let on_update = |update| match update {
            Update::Progress(progress) => spinner.set_message(progress::line(&progress)),
            Update::Previewed(snapshot) => spinner.suspend(|| on_preview(snapshot)),
            Update::Changed(snapshot) => {
                spinner.set_prefix(format!("(payments so far: {})", snapshot.payments.len()));
            }
            _ => {}
        };
        Ok(servers.sync_with(wallet, options, state, &Cancel::new(), on_update)?)
    }
}
