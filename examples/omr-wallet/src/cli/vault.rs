//! `omr-wallet vault`.

use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rand::rngs::ThreadRng;
use serde_json::json;
use zcash_omr::Network;
use zcash_omr::vault::{Vault, VaultOptions, VaultPhase};
use zcash_omr_net::Detector;
use zeroize::Zeroizing;

use super::input::{Connection, read_seed};
use super::terminal;

/// One byte over any vault's limit, so that the SDK's error is the one seen.
const MAX_INPUT_BYTES: usize = (1 << 16) + 1;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a name's value to standard output
    Get {
        name: String,
        #[command(flatten)]
        place: Place,
    },
    /// Set a name's value to standard input. The first time, this makes the vault
    Put {
        name: String,
        /// The most names in a new vault
        #[arg(long, default_value_t = VaultOptions::default().capacity)]
        capacity: usize,
        /// The longest value in a new vault
        #[arg(long, value_name = "BYTES", default_value_t = VaultOptions::default().max_value_bytes)]
        max_value_bytes: usize,
        #[command(flatten)]
        place: Place,
    },
    /// Remove a name
    Delete {
        name: String,
        #[command(flatten)]
        place: Place,
    },
    /// Print the names
    List(Place),
    /// Say whether there is a vault, and after how long without use the detector deletes one
    Status(Place),
    /// Erase the whole vault from the detector. This cannot be undone
    Erase {
        /// Confirm that every value is to be lost
        #[arg(long, required = true)]
        yes: bool,
        #[command(flatten)]
        place: Place,
    },
}

#[derive(clap::Args)]
pub struct Place {
    /// A file that holds the recovery phrase, or the seed in hex
    #[arg(long, value_name = "FILE", value_parser = crate::cli::input::path())]
    seed_file: PathBuf,
    /// A file that holds the phrase's BIP 39 passphrase, if it has one
    #[arg(long, value_name = "FILE", value_parser = crate::cli::input::path())]
    passphrase_file: Option<PathBuf>,
    /// The seed's ZIP 32 account
    #[arg(long, default_value_t = 0)]
    account: u32,
    /// main, test or regtest. Each has a vault of its own
    #[arg(long)]
    network: Network,
    /// The URL that the detector had when the vault was made, if it has moved since
    #[arg(long, value_name = "URL")]
    original_url: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Place {
    fn run(
        &self,
        mut options: VaultOptions,
        start: impl FnOnce(&mut Vault, &mut ThreadRng) -> zcash_omr::Result<()>,
    ) -> Result<Vault> {
        let seed = read_seed(&self.seed_file, self.passphrase_file.as_deref())?;
        options.original_url.clone_from(&self.original_url);
        let mut vault = Vault::new(&seed, self.network, self.account, options)?;
        start(&mut vault, &mut rand::rng())?;
        let detector = Detector::open(&self.connection.detector, &self.connection.options()?)?;
        let (bar, mut is_new) = (terminal::progress_bar("opening"), false);
        detector.run_vault(&mut vault, |progress| {
            is_new |= progress.phase == VaultPhase::Creating;
            bar.set_message(progress.phase.as_str());
            bar.set_length(progress.total as u64);
            bar.set_position(progress.done as u64);
        })?;
        drop(bar);
        if is_new {
            terminal::note(
                "made a new vault: if this detector had one for you at another URL, give --original-url",
            );
            expiry(&vault).iter().for_each(|expiry| terminal::note(expiry));
        }
        Ok(vault)
    }
}

const NO_VAULT: &str = "this detector has no vault for the account: if there was one, it has expired or was erased, or it was made at another URL, which --original-url takes";

fn missing(vault: &Vault) -> String {
    if vault.exists() {
        "the vault has no such name".into()
    } else {
        format!("no such name, as {NO_VAULT}")
    }
}

/// What a user must know to keep the vault.
fn expiry(vault: &Vault) -> Option<String> {
    let days = vault.expiry()?.as_secs_f64() / 86_400.0;
    Some(format!("this detector deletes a vault that is not used for {days} days"))
}

pub fn run(command: &Command, json: bool) -> Result<()> {
    let mut options = VaultOptions::default();
    let report = match command {
        Command::Get { name, place } => {
            let vault = place.run(options, |vault, rng| vault.start_get(name, rng))?;
            let value = vault.value().with_context(|| missing(&vault))?;
            if !json {
                return print(value);
            }
            json!({ "value": str::from_utf8(value).ok(), "value_hex": hex::encode(value) })
        }
        Command::Put { name, capacity, max_value_bytes, place } => {
            let mut value = Zeroizing::new(Vec::with_capacity(MAX_INPUT_BYTES + 1));
            (io::stdin().take(MAX_INPUT_BYTES as u64).read_to_end(&mut value))
                .context("cannot read standard input")?;
            (options.capacity, options.max_value_bytes) = (*capacity, *max_value_bytes);
            let vault = place.run(options, |vault, rng| vault.start_put(name, &value, rng))?;
            json!({ "existed": vault.existed() })
        }
        Command::Delete { name, place } => {
            let vault = place.run(options, |vault, rng| vault.start_delete(name, rng))?;
            ensure!(vault.existed(), missing(&vault));
            json!({ "existed": true })
        }
        Command::List(place) => {
            let vault = place.run(options, Vault::start_list)?;
            let names = vault.names();
            if !json && !vault.exists() {
                terminal::note(NO_VAULT);
            } else if !json {
                names.iter().try_for_each(|name| terminal::line(terminal::escape(name)))?;
            }
            json!({ "names": names })
        }
        Command::Status(place) => {
            let vault = place.run(options, Vault::start_list)?;
            if !json {
                terminal::line(if vault.exists() {
                    "this detector has the vault"
                } else {
                    NO_VAULT
                })?;
                terminal::line(expiry(&vault).as_deref().unwrap_or("its vaults do not expire"))?;
            }
            let seconds = vault.expiry().map(|expiry| expiry.as_secs());
            json!({ "exists": vault.exists(), "expiry_seconds": seconds })
        }
        Command::Erase { place, .. } => {
            let vault = place.run(options, |vault, _| {
                vault.start_erase();
                Ok(())
            })?;
            if !json {
                terminal::line(if vault.existed() { "the vault is erased" } else { NO_VAULT })?;
            }
            json!({ "existed": vault.existed() })
        }
    };
    if json {
        terminal::json(&report)?;
    }
    Ok(())
}

/// Writes a value as it is, or for a terminal as harmless lines.
fn print(value: &[u8]) -> Result<()> {
    let mut output = io::stdout();
    if !output.is_terminal() {
        return Ok(output.write_all(value).and_then(|()| output.flush())?);
    }
    Ok(String::from_utf8_lossy(value)
        .lines()
        .try_for_each(|line| terminal::line(terminal::escape(line)))?)
}
