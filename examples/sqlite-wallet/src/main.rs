//! `sqlite-wallet`: a stock librustzcash wallet that has adopted the SDK.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Parser, Subcommand, ValueEnum};
use sqlite_wallet::merge::{Standing, merge};
use sqlite_wallet::store::Store;
use zcash_omr::{AttachOptions, Birthday, Carrier, Keys, PaymentRequest, SyncOptions, Wallet};
use zcash_omr_net::{Node, Options, Servers, StateFile, files, secrets};

fn path() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().try_map(files::expand_path)
}

/// A stock zcash_client_sqlite wallet, with zcash-omr beside it.
#[derive(Parser)]
#[command(version)]
struct Cli {
    /// A file that holds the seed in hex
    #[arg(long, value_name = "FILE", value_parser = path())]
    seed_file: PathBuf,
    /// Where the database and the SDK's state are kept
    #[arg(long, value_name = "FOLDER", value_parser = path())]
    data_dir: PathBuf,
    /// The first block of a new wallet
    #[arg(long, value_name = "HEIGHT")]
    birthday: u32,
    /// The node's JSON-RPC URL
    #[arg(long, value_name = "URL")]
    rpc_url: String,
    /// The node's `.cookie` file, if it asks for one
    #[arg(long, value_name = "FILE", value_parser = path())]
    rpc_cookie_file: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the payments as soon as a detector has found them, and again after the wallet's own scan
    Sync {
        /// The detector's URL
        #[arg(long, value_name = "URL")]
        detector: String,
    },
    /// Scan, and then pay a ZIP 321 URI
    Send {
        /// The URI, with its amounts
        uri: String,
        /// Where the clues go
        #[arg(long, value_enum, default_value_t = CarrierName::Shielded)]
        carrier: CarrierName,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum CarrierName {
    Shielded,
    OpReturn,
    None,
}

fn list(title: &str, detected: &Wallet, store: &Store) -> Result<()> {
    let mut out = io::stdout();
    writeln!(out, "{title}")?;
    for payment in merge(detected, store)? {
        let standing = if payment.standing == Standing::Scanned { "scanned" } else { "detected" };
        let memo = match &payment.memo {
            // A memo is a stranger's text, and `Debug` escapes it.
            Some(memo) => memo.text().map(|text| format!("  {text:?}")).unwrap_or_default(),
            None => "  (memo unknown)".into(),
        };
        writeln!(
            out,
            "  {standing:8} height {}  {} zatoshis  {}{memo}",
            payment.height, payment.amount, payment.id.0
        )?;
    }
    Ok(writeln!(
        out,
        "  The balance, by the scan through height {}: {} zatoshis",
        store.scanned_through()?,
        store.balance()?
    )?)
}

fn run(cli: Cli) -> Result<()> {
    let (seed, node) =
        (secrets::read_seed(&cli.seed_file)?, Node::new(&cli.rpc_url, cli.rpc_cookie_file)?);
    let mut state = StateFile::open(cli.data_dir.join("omr.state"))?;
    let mut store = Store::open(&cli.data_dir.join("wallet.sqlite"), &seed, cli.birthday, &node)?;
    match cli.command {
        Command::Sync { detector } => {
            let keys = Keys::from_seed(&seed, store.consensus.network(), 0)?;
            // A later birthday than the database's corrects one that the detector has refused.
            let birthday = Birthday::Height(cli.birthday.max(store.birthday()?));
            let mut detected = Wallet::open(keys, state.load()?.as_deref(), birthday)?;
            // The database owns the balance, and its scan overrules the detector. So the SDK needs neither
            // a scan of its own nor a second operator.
            let (mut connection, mut options) = (Options::default(), SyncOptions::default());
            connection.trust_detector = true;
            options.scan = 0;
            detected.acknowledge(u64::MAX);
            let servers = Servers::open(store.consensus.network(), &detector, &connection)?;
            servers.sync(&mut detected, options, &mut state)?;
            list("Through the detector:", &detected, &store)?;
            store.scan(&node)?;
            list("After the scan:", &detected, &store)
        }
        Command::Send { uri, carrier } => {
            let request = &PaymentRequest::parse(&uri)?;
            store.scan(&node)?;
            let pczt = match carrier {
                CarrierName::Shielded => {
                    store.pczt_with_clues(request, AttachOptions::new(Carrier::Shielded))
                }
                CarrierName::OpReturn => {
                    store.pczt_with_clues(request, AttachOptions::new(Carrier::OpReturn))
                }
                CarrierName::None => store.pczt_without_clues(request),
            }?;
            let transaction = store.complete(pczt, &seed)?;
            let (txid, mut raw) = (transaction.txid(), Vec::new());
            transaction.write(&mut raw)?;
            node.broadcast(&raw).with_context(|| {
                format!("the node did not take {txid}, whose notes stay reserved until it expires")
            })?;
            Ok(writeln!(
                io::stdout(),
                "Sent {txid}, for a fee of {} zatoshis.",
                store.fee_paid(txid)?
            )?)
        }
    }
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", format!("{error:#}").replace(char::is_control, " "));
            ExitCode::FAILURE
        }
    }
}
