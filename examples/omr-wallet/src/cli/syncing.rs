//! The options and the steps of a sync, which `sync` and `send` share.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use omr_wallet::detector::Traffic;
use omr_wallet::state_file::StateFile;
use zcash_omr::{Digest, Keys, SyncOptions, Wallet};

use super::{input::Connection, terminal};

#[derive(Clone, Copy, clap::ValueEnum)]
enum DigestName {
    Linear,
    Constant,
}

#[derive(clap::Args)]
pub struct Syncing {
    #[command(flatten)]
    connection: Connection,
    /// Where the wallet's encrypted state is kept between syncs
    #[arg(long, value_name = "FILE")]
    state_file: PathBuf,
    /// The first block to look at. Needed until the state file exists
    #[arg(long, value_name = "HEIGHT")]
    birthday: Option<u32>,
    /// Download a range of at most this many records whole; 0 always uses digest and private fetch
    #[arg(long, value_name = "RECORDS", default_value_t = SyncOptions::default().download_threshold)]
    download_threshold: u64,
    /// The rows to fetch from each page. The detector can tell this setting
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
    /// The rounds of look-ups for spends and change; 0 only finds payments
    #[arg(long, value_name = "COUNT", default_value_t = SyncOptions::default().spend_rounds)]
    spend_rounds: usize,
    /// The notes to check in each round
    #[arg(long, value_name = "NOTES", default_value_t = SyncOptions::default().spend_batch)]
    spend_batch: usize,
    /// Run the rounds even after a download, for notes that are pending. The detector sees this
    #[arg(long)]
    look_up: bool,
    /// Also trial-decrypt from where the last scan stopped, for payments without clues [default: to the tip]
    #[arg(long, value_name = "RECORDS", require_equals = true)]
    scan: Option<Option<u64>>,
}

impl Syncing {
    /// Opens the wallet and syncs it. Its state file stays locked while the result lives.
    pub fn run(&self, keys: Keys) -> Result<(Wallet, StateFile, Traffic)> {
        let detector = self.connection.open()?;
        let state = StateFile::lock(&self.state_file)?;
        let mut wallet = match state.load()? {
            Some(saved) => Wallet::restore(keys.clone(), &saved)
                .with_context(|| format!("cannot open {}", self.state_file.display()))?,
            None => {
                Wallet::new(keys.clone(), self.birthday.context("a first sync needs --birthday")?)
            }
        };
        // The genesis block has no outputs, so birthdays 0 and 1 are the same.
        let birthday = wallet.birthday().max(1);
        if let Some(wanted) = self.birthday.filter(|wanted| *wanted.max(&1) != birthday) {
            ensure!(
                wallet.detected_through().is_none(),
                "the state file's birthday is {birthday}: drop --birthday, or use a new state file"
            );
            // Nothing is lost, and this is how a birthday that the detector refused is put right.
            wallet = Wallet::new(keys, wanted);
        }

        let mut options = SyncOptions::default();
        options.download_threshold = self.download_threshold;
        options.batch = self.batch;
        options.recover = self.recover;
        options.spend_rounds = self.spend_rounds;
        options.spend_batch = self.spend_batch;
        options.unsubscribe = self.unsubscribe;
        options.look_up = self.look_up;
        options.scan = self.scan.map_or(0, |records| records.unwrap_or(u64::MAX));
        options.digest = match self.digest {
            DigestName::Linear => Digest::Linear,
            DigestName::Constant => Digest::Constant { capacity: self.capacity },
        };
        let first = wallet.detected_through().unwrap_or(wallet.birthday().saturating_sub(1));
        let bar = terminal::progress_bar("checking");
        let traffic = detector.sync(&mut wallet, options, &state, |progress| {
            bar.set_message(match progress.key_bytes_left {
                0 => progress.phase.as_str().to_owned(),
                left => format!("uploading the key, {} MB left", left.div_ceil(1_000_000)),
            });
            bar.set_length(progress.tip_height.unwrap_or(first).saturating_sub(first).into());
            bar.set_position(progress.height.saturating_sub(first).into());
        })?;
        drop(bar);

        Ok((wallet, state, traffic))
    }
}
