//! `omr-wallet new`

use std::path::PathBuf;

use anyhow::Result;
use zcash_omr_net::secrets;

use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Write the phrase to this new file, which only you can read, instead of printing it
    #[arg(long, value_name = "FILE", value_parser = crate::cli::input::path())]
    seed_file: Option<PathBuf>,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let phrase = zcash_omr::new_phrase(&mut rand::rng());
    match (&args.seed_file, json) {
        (Some(path), _) => {
            secrets::write_phrase(path, &phrase)?;
            if json {
                terminal::json(&serde_json::json!({"seed_file": path.to_string_lossy()}))?;
            }
        }
        // Letters and spaces need no escaping, which would leave copies in memory.
        (None, true) => terminal::line(format_args!(r#"{{"phrase":"{}"}}"#, *phrase))?,
        (None, false) => terminal::line(&*phrase)?,
    }
    if !json {
        terminal::note(
            "Write down the 24 words, and today's date as the birthday. Whoever has the words can spend \
             the funds.",
        );
    }
    Ok(())
}
