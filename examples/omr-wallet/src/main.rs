//! `omr-wallet`: an example wallet that receives and sends payments with clues.

mod cli;

use std::io;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{Parser, Subcommand};

use cli::{address, inspect, new, qr, send, sync, terminal, vault, viewing_key};

/// A word this long is a seed, a key or an address, and not a mistyped option.
const LONGEST_ECHOED_WORD: usize = 40;
const USAGE_ERROR: u8 = 2;
const NOT_BROADCAST: u8 = 3;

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
    /// Make a recovery phrase for a new wallet
    New(new::Args),
    /// Show an address or a payment URI as a QR code
    Qr(qr::Args),
    /// Pay an address or a payment URI, with clues
    Send(send::Args),
    /// Prove and send a PCZT from `send --export-pczt`, once it is signed
    SendPczt(send::pczt::Args),
    /// Find this wallet's payments, and print its history and shielded balance
    Sync(sync::Args),
    /// Keep named values on a detector that learns neither them nor which is used
    #[command(subcommand)]
    Vault(vault::Command),
    /// Print a key that shows the account's payments, and cannot spend
    ViewingKey(viewing_key::Args),
}

fn main() -> ExitCode {
    let Cli { json, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage(&error),
    };
    let result = match command {
        Command::Address(args) => address::run(&args, json),
        Command::Inspect(args) => inspect::run(&args),
        Command::New(args) => new::run(&args, json),
        Command::Qr(args) => qr::run(&args, json),
        Command::Send(args) => send::run(&args, json),
        Command::SendPczt(args) => send::pczt::run(&args, json),
        Command::Sync(args) => sync::run(&args, json),
        Command::Vault(command) => vault::run(&command, json),
        Command::ViewingKey(args) => viewing_key::run(&args, json),
    };
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    // A reader that has seen enough, such as `head`, needs no message.
    if (error.downcast_ref::<io::Error>()).is_none_or(|e| e.kind() != io::ErrorKind::BrokenPipe) {
        let code = code_of(&error).filter(|_| json).map(|code| format!(" [{}]", code.as_str()));
        terminal::note(&format!("error: {error:#}{}", code.unwrap_or_default()));
    }
    if error.is::<send::NotBroadcast>() { ExitCode::from(NOT_BROADCAST) } else { ExitCode::FAILURE }
}

/// The code that the failure would have in JavaScript.
fn code_of(error: &anyhow::Error) -> Option<zcash_omr::ErrorCode> {
    let of_core = error.downcast_ref().map(zcash_omr::Error::code);
    of_core.or_else(|| error.downcast_ref().and_then(zcash_omr_net::Error::code))
}

/// Prints help as it is, and a mistake as one line that leaves out anything like a secret.
fn usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let message = error.to_string();
    let cause = message.split("\n\n").next().unwrap_or_default();
    // A phrase that is given in a file's place comes as one argument of many words, or as many of one.
    let stray = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let is_stray_text = error.kind() == ErrorKind::UnknownArgument && !stray.starts_with('-');
    let cause =
        if is_stray_text { cause.replace(&format!("'{stray}'"), "'…'") } else { cause.into() };
    let shorten = |word| match str::len(word) {
        ..=LONGEST_ECHOED_WORD => word,
        _ if word.starts_with('<') => word, // One of our own groups of options.
        _ => "'…'",
    };
    let words: Vec<&str> = cause.split_whitespace().map(shorten).collect();
    terminal::note(&format!("{} (see --help)", words.join(" ")));
    ExitCode::from(USAGE_ERROR)
}
