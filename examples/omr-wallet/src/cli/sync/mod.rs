//! `omr-wallet sync`

mod report;
mod text;

use std::time::Instant;

use anyhow::Result;
use cpu_time::ProcessTime;
use zcash_omr::Network;
use zcash_omr_net::Storage;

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
    let Synced { mut wallet, mut state, traffic } = args.syncing.run_with(keys, |snapshot| {
        if !json && !is_clue_only && args.syncing.scans() {
            // If this cannot be printed, neither can the report, which is where that is an error.
            let _ = terminal::line(text::preview(&snapshot));
        }
        preview.get_or_insert_with(|| PreviewReport::new(&snapshot, started, cpu));
    })?;
    let events = wallet.events();
    let report = Report {
        payments: wallet.payments().iter().map(Into::into).collect(),
        balance: wallet.balance().map(Into::into),
        history: wallet.history().into_iter().map(Into::into).collect(),
        detected_through: wallet.detected_through(),
        scanned_through: wallet.scanned_through(),
        gaps: wallet.gaps().iter().map(Into::into).collect(),
        events: events.iter().filter_map(|event| EventReport::of(&event.kind)).collect(),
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
    if let Some(last) = events.last() {
        wallet.acknowledge(last.id);
        state.save_changes(&mut wallet)?;
    }
    Ok(())
}
