//! `omr-wallet sync`

mod report;
mod text;

use std::time::Instant;

use anyhow::Result;
use cpu_time::ProcessTime;
use zcash_omr::Network;

use super::syncing::{Synced, Syncing};
use super::{input::KeySource, terminal};
use report::{EventReport, PreviewReport, Report};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: KeySource,
    /// main, test or regtest [default: the viewing key's, else main]
    #[arg(long)]
    network: Option<Network>,
    #[command(flatten)]
    syncing: Syncing,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (started, cpu) = (Instant::now(), ProcessTime::now());
    let keys = args.source.keys(args.network)?;
    let (is_clue_only, mut preview) = (keys.is_clue_only(), None);
    let options = args.syncing.options()?;
    let Synced { wallet, traffic, .. } = args.syncing.run(keys, &options, |snapshot| {
        // A long scan renews the preview now and then.
        if !json && preview.is_none() && !is_clue_only && args.syncing.scans() {
            // If this cannot be printed, neither can the report, which is where that is an error.
            let _ = terminal::line(text::preview(&snapshot));
        }
        preview.get_or_insert_with(|| PreviewReport::new(&snapshot, started, cpu));
    })?;
    let shown = wallet.snapshot();
    let report = Report {
        birthday: shown.birthday,
        payments: shown.payments.iter().map(Into::into).collect(),
        balance: shown.balance.map(Into::into),
        history: shown.history.iter().map(Into::into).collect(),
        detected_through: shown.detected_through,
        scanned_through: shown.scanned_through,
        gaps: shown.gaps.iter().map(Into::into).collect(),
        events: shown.events.iter().filter_map(EventReport::of).collect(),
        preview,
        requests: traffic.requests,
        upload_bytes: traffic.upload_bytes,
        download_bytes: traffic.download_bytes,
        cpu_s: cpu.elapsed().as_secs_f64(),
        elapsed_s: started.elapsed().as_secs_f64(),
        is_clue_only,
    };
    if json {
        terminal::json(&report)?;
    } else {
        report.lines().into_iter().try_for_each(terminal::line)?;
    }
    // Only once they are shown, so that a crash repeats events and never loses them.
    if let Some(last) = shown.events.last() {
        wallet.acknowledge(last.id)?;
    }
    Ok(())
}
