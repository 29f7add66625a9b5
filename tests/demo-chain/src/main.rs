//! `demo-chain`: serves a chain in memory, and drives one that is being served.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};
use demo_chain::{DEFAULT_MAX_DATACARRIER_BYTES, DemoChain, baseline};
use orchard::keys::{FullViewingKey, Scope};
use serde_json::{Value, json};
use zcash_omr_send::{node::Node, secrets};

/// A Zcash chain in memory that answers like a Zebra node on regtest.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve JSON-RPC until stopped, and print the URL
    Serve {
        /// A loopback address; port 0 picks a free one
        #[arg(long, default_value = "127.0.0.1:18232")]
        listen: SocketAddr,
        /// The longest OP_RETURN script to accept, like Zebra's setting of this name
        #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_MAX_DATACARRIER_BYTES)]
        max_datacarrier_bytes: usize,
    },
    /// Mine a block that gives an address a note out of nothing, and print its height
    Fund {
        #[command(flatten)]
        chain: Connection,
        /// A regtest Unified Address with an Orchard receiver
        address: String,
        /// The note's value
        zatoshis: u64,
    },
    /// Mine the mempool into a block, and print the new height
    Mine {
        #[command(flatten)]
        chain: Connection,
        /// Mine this many synthetic rows instead, 330 to a block
        #[arg(long, value_name = "ROWS")]
        synthetic: Option<u64>,
    },
    /// Measure trial decryption of the chain's Ironwood actions, as a light wallet does it
    TrialDecrypt {
        #[command(flatten)]
        chain: Connection,
        /// A file that holds the seed in hex
        #[arg(long, value_name = "FILE")]
        seed_file: PathBuf,
        /// The ZIP 32 account
        #[arg(long, default_value_t = 0)]
        account: u32,
        /// The first block to read
        #[arg(long, value_name = "HEIGHT", default_value_t = 1)]
        birthday: u32,
    },
}

#[derive(Args)]
struct Connection {
    /// The URL that `serve` printed
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:18232")]
    rpc_url: String,
}

impl Connection {
    fn node(&self) -> Result<Node> {
        Node::new(&self.rpc_url, None)
    }
}

fn run(command: Command) -> Result<()> {
    let result: Value = match command {
        Command::Serve { listen, max_datacarrier_bytes } => {
            let chain = DemoChain::new();
            chain.set_max_datacarrier_bytes(max_datacarrier_bytes);
            let server =
                (chain.serve(listen)).with_context(|| format!("cannot listen on {listen}"))?;
            writeln!(io::stdout(), "listening on {}", server.url())?;
            loop {
                std::thread::park();
            }
        }
        Command::Fund { chain, address, zatoshis } => {
            (chain.node()?).call("demo_fund", json!([address.trim(), zatoshis]))?
        }
        Command::Mine { chain, synthetic } => {
            let node = chain.node()?;
            match synthetic {
                Some(rows) => node.call::<Value>("demo_mineSynthetic", json!([rows]))?,
                None => node.call("generate", json!([1]))?,
            };
            node.tip_height()?.into()
        }
        Command::TrialDecrypt { chain, seed_file, account, birthday } => {
            let node = chain.node()?;
            let seed = secrets::read_seed(&seed_file)?;
            let key = secrets::SpendingKeys::new(&seed, node.consensus()?, account)?.orchard;
            let ivk = FullViewingKey::from(&key).to_ivk(Scope::External);
            let heights = birthday.max(1)..=node.tip_height()?;
            json!(baseline::trial_decrypt(&node, &ivk, heights)?)
        }
    };
    Ok(writeln!(io::stdout(), "{result}")?)
}

fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
