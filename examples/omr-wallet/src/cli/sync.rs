//! `omr-wallet sync`

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use omr_wallet::{detector::Detector, state_file::StateFile};
use serde::Serialize;
use zcash_omr::{Digest, EventKind, Gap, Network, Payment, SyncOptions, Wallet};

use super::{input::KeySource, terminal};

#[derive(Clone, Copy, clap::ValueEnum)]
enum DigestName {
    Linear,
    Constant,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: KeySource,
    /// main, test or regtest [default: the viewing key's, else main]
    #[arg(long)]
    network: Option<Network>,
    /// The detector's URL
    #[arg(long, value_name = "URL")]
    detector: String,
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
    /// Also fill the first gap. The detector sees this, so use it only with one that you trust
    #[arg(long)]
    recover: bool,
    /// How long to wait for each response
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// How often to send a failed request again, with growing pauses
    #[arg(long, value_name = "COUNT", default_value_t = 5)]
    retries: u32,
}

#[derive(Serialize)]
struct Report {
    /// All that the wallet has found, in this sync or before.
    payments: Vec<PaymentReport>,
    detected_through: Option<u32>,
    gaps: Vec<GapReport>,
    /// What has happened since the last report.
    events: Vec<EventReport>,
    requests: u64,
    upload_bytes: u64,
    download_bytes: u64,
    cpu_s: f64,
    elapsed_s: f64,
}

#[derive(PartialEq, Serialize)]
struct PaymentReport {
    pool: &'static str,
    height: u32,
    txid: String,
    index: u32,
    position: u64,
    address_index: u128,
    amount: u64,
    memo: Option<String>,
}

#[derive(Serialize)]
struct GapReport {
    from_height: u32,
    to_height: u32,
    pending_rows: Option<usize>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum EventReport {
    Payment { payment: PaymentReport },
    Reorg { height: u32, dropped: Vec<PaymentReport> },
    Overflow { gap: GapReport },
    Damage { gap: GapReport },
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (started, cpu) = (Instant::now(), ProcessTime::now());
    let keys = args.source.keys(args.network)?;
    let timeout = Duration::from_secs(args.timeout.into());
    let detector = Detector::new(&args.detector, timeout, args.retries)?;
    let state = StateFile::lock(&args.state_file)?;
    let mut wallet = match state.load()? {
        Some(saved) => Wallet::restore(keys, &saved)
            .with_context(|| format!("cannot open {}", args.state_file.display()))?,
        None => Wallet::new(keys, args.birthday.context("a first sync needs --birthday")?),
    };
    // The genesis block has no outputs, so birthdays 0 and 1 are the same.
    let birthday = wallet.birthday().max(1);
    if let Some(wanted) = args.birthday.filter(|wanted| *wanted.max(&1) != birthday) {
        ensure!(
            wallet.detected_through().is_none(),
            "the state file's birthday is {birthday}: drop --birthday, or use a new state file"
        );
        // Nothing is lost, and this is how a birthday that the detector refused is put right.
        wallet = Wallet::new(args.source.keys(args.network)?, wanted);
    }

    let mut options = SyncOptions::default();
    options.download_threshold = args.download_threshold;
    options.batch = args.batch;
    options.recover = args.recover;
    options.digest = match args.digest {
        DigestName::Linear => Digest::Linear,
        DigestName::Constant => Digest::Constant { capacity: args.capacity },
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

    let events = wallet.events();
    let report = Report {
        payments: wallet.payments().iter().map(Into::into).collect(),
        detected_through: wallet.detected_through(),
        gaps: wallet.gaps().iter().map(Into::into).collect(),
        events: events.iter().filter_map(|event| EventReport::of(&event.kind)).collect(),
        requests: traffic.requests,
        upload_bytes: traffic.upload_bytes,
        download_bytes: traffic.download_bytes,
        cpu_s: cpu.elapsed().as_secs_f64(),
        elapsed_s: started.elapsed().as_secs_f64(),
    };
    if json {
        terminal::json(&report)?;
    } else {
        report.lines().into_iter().try_for_each(terminal::line)?;
    }
    // Only once they are shown, so that a crash repeats events and never loses them.
    if let Some(last) = events.last() {
        wallet.acknowledge(last.id);
        state.save(&wallet.save())?;
    }
    Ok(())
}

impl Report {
    fn lines(&self) -> Vec<String> {
        let (mut lines, mut new) = (Vec::new(), Vec::new());
        for event in &self.events {
            match event {
                EventReport::Payment { payment } => new.push(payment),
                EventReport::Reorg { height, dropped } => {
                    lines.push(format!("The chain reorganised above height {height}."));
                    lines.extend(dropped.iter().map(|payment| payment.line("dropped")));
                }
                // These are told below, for as long as their gaps last.
                EventReport::Overflow { .. } | EventReport::Damage { .. } => {}
            }
        }
        for payment in &self.payments {
            lines.push(payment.line(if new.contains(&payment) { "new" } else { "" }));
        }
        if self.payments.is_empty() {
            lines.push("No payments.".into());
        }
        for gap in &self.gaps {
            let cause = match gap.pending_rows {
                Some(rows) => format!("matching rows did not fit the batch ({rows} pending)"),
                None => "the digest overflowed its capacity, or was damaged".into(),
            };
            lines.push(format!(
                "Heights {} to {} may hold more payments: {cause}. --recover gets them, which the \
                 detector can see.",
                gap.from_height, gap.to_height
            ));
        }
        lines.push(match self.detected_through {
            Some(height) => format!(
                "Payments with clues are detected through height {height}. Those without need a scan."
            ),
            None => "Nothing is detected yet: the detector has not reached the birthday.".into(),
        });
        lines.push(format!(
            "Sent {:.1} kB and received {:.1} kB in {:.2} s, with {:.2} s of CPU time.",
            self.upload_bytes as f64 / 1e3,
            self.download_bytes as f64 / 1e3,
            self.elapsed_s,
            self.cpu_s
        ));
        lines
    }
}

impl PaymentReport {
    fn line(&self, mark: &str) -> String {
        let amount = terminal::zec(self.amount);
        let mut line =
            format!("{mark:7} height {}  {amount}  {}  {}", self.height, self.pool, self.txid);
        if let Some(memo) = self.memo.as_ref().filter(|memo| !memo.is_empty()) {
            line += &format!("\n        memo: {}", terminal::escape(memo));
        }
        line
    }
}

impl From<&Payment> for PaymentReport {
    fn from(payment: &Payment) -> Self {
        Self {
            pool: payment.pool().as_str(),
            height: payment.height(),
            txid: payment.txid(),
            index: payment.index(),
            position: payment.position(),
            address_index: payment.address_index(),
            amount: payment.amount(),
            memo: payment.memo().text().map(str::to_owned),
        }
    }
}

impl From<&Gap> for GapReport {
    fn from(gap: &Gap) -> Self {
        Self {
            from_height: gap.from_height,
            to_height: gap.to_height,
            pending_rows: gap.pending_rows,
        }
    }
}

impl EventReport {
    fn of(kind: &EventKind) -> Option<Self> {
        Some(match kind {
            EventKind::Payment(payment) => Self::Payment { payment: payment.into() },
            EventKind::Reorg { height, dropped } => {
                Self::Reorg { height: *height, dropped: dropped.iter().map(Into::into).collect() }
            }
            EventKind::Overflow(gap) => Self::Overflow { gap: gap.into() },
            EventKind::Damage(gap) => Self::Damage { gap: gap.into() },
            _ => return None,
        })
    }
}
