//! `omr-wallet`: an example wallet that receives and sends payments with clues.

mod cli;

use std::io;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

use cli::{address, inspect, qr, send, sync, terminal, vault};

/// A word this long is a seed, a key or an address, and not a mistyped option.
const LONGEST_ECHOED_WORD: usize = 40;
const USAGE_ERROR: u8 = 2;

/// An example Zcash wallet that finds its payments by Oblivious Message Retrieval.
#[derive(Parser)]
#[command(version)]
struct Cli {
    /// Print the result as one line of JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print an address with its clue key
    Address(address::Args),
    /// Print what an address or a payment URI holds, as JSON
    Inspect(inspect::Args),
    /// Show an address or a payment URI as a QR code
    Qr(qr::Args),
    /// Pay an address or a payment URI through a Zebra node, with clues
    Send(send::Args),
    /// Find this wallet's payments, and print its history and shielded balance
    Sync(sync::Args),
    /// Keep named values on a detector that learns neither them nor which is used
    #[command(subcommand)]
    Vault(vault::Command),
}

fn main() -> ExitCode {
    let Cli { json, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage(&error),
    };
    let result = match command {
        Command::Address(args) => address::run(&args, json),
        Command::Inspect(args) => inspect::run(&args),
        Command::Qr(args) => qr::run(&args, json),
        Command::Send(args) => send::run(&args, json),
        Command::Sync(args) => sync::run(&args, json),
        Command::Vault(command) => vault::run(&command, json),
    };
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    // A reader that has seen enough, such as `head`, needs no message.
    if (error.downcast_ref::<io::Error>()).is_none_or(|e| e.kind() != io::ErrorKind::BrokenPipe) {
        terminal::note(&format!("error: {error:#}"));
    }
    ExitCode::FAILURE
}

/// Prints help as it is, and a mistake as one line that leaves out anything like a secret.
fn usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let message = error.to_string();
    let cause = message.split("\n\n").next().unwrap_or_default();
    let shorten = |word| match str::len(word) {
        ..=LONGEST_ECHOED_WORD => word,
        _ if word.starts_with('<') => word, // One of our own groups of options.
        _ => "'…'",
    };
    let words: Vec<&str> = cause.split_whitespace().map(shorten).collect();
    terminal::note(&format!("{} (see --help)", words.join(" ")));
    ExitCode::from(USAGE_ERROR)
}
