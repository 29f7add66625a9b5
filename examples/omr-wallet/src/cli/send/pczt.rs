//! `omr-wallet send-pczt`, and the files in which a PCZT leaves and comes back.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use zcash_omr_net::{Cancel, files};
use zeroize::Zeroizing;

use super::{report::Report, route::Route};
use crate::cli::terminal;

/// Far more than the PCZT of a transaction that fills a block.
const MAX_FILE_BYTES: usize = 32 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The signed PCZT
    #[arg(value_name = "FILE", value_parser = crate::cli::input::path())]
    signed: PathBuf,
    /// The file that `send --export-pczt` wrote, if the signer strips fields from what it signs
    #[arg(long, value_name = "FILE", value_parser = crate::cli::input::path())]
    exported: Option<PathBuf>,
    #[command(flatten)]
    route: Route,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (signed, exported) = (read(&args.signed)?, args.exported.as_deref().map(read).transpose()?);
    let seed = args.route.source.seed()?;
    let wallet = args.route.open(seed.as_deref().map(Vec::as_slice), None, |_| Ok(()))?.wallet;
    drop(seed);

    let (before, spinner) = (wallet.snapshot(), terminal::spinner("checking"));
    let exported = exported.as_deref().map(Vec::as_slice);
    let sent = wallet
        .send_pczt(&signed, exported, &Cancel::new(), |step| spinner.set_message(step.as_str()))?;
    drop(spinner);
    let is_repeat = before.history.iter().any(|entry| entry.txid.as_ref() == Some(&sent.txid));
    Report::of_saved(&wallet.snapshot(), &sent, is_repeat)?.print(json)?;
    super::require_broadcast(sent)
}

fn read(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    files::read_within(path, MAX_FILE_BYTES)
        .with_context(|| format!("cannot read {} as a PCZT", path.display()))
}

/// A PCZT holds a viewing key, so only its owner can read the file. It replaces no other.
pub fn write(path: &Path, pczt: &[u8]) -> Result<()> {
    files::write_new(path, pczt).with_context(|| format!("cannot make {}", path.display()))
}
