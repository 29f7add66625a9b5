//! `demo-chain`: serves a chain in memory, and drives one that is being served.

use std::fs;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::{Args, Parser, Subcommand};
use demo_chain::{
    Client, DEFAULT_MAX_DATACARRIER_BYTES, DemoChain, REGTEST, baseline, faucet::CarrierName,
};
use orchard::keys::{FullViewingKey, Scope, SpendingKey};
use serde_json::{Value, json};
use zcash_protocol::consensus::NetworkConstants;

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
        /// Leave transactions in the mempool until `mine` or demo_resumeMining
        #[arg(long)]
        hold_mining: bool,
        /// How long a transaction waits in the mempool
        #[arg(long, value_name = "MS", default_value_t = 0)]
        mine_after_ms: u32,
    },
    /// Mine a block that gives an address a note out of nothing, and print its height
    Fund {
        #[command(flatten)]
        chain: Connection,
        /// A regtest address of any kind
        address: String,
        /// The note's value
        zatoshis: u64,
    },
    /// Pay an address from the faucet, through the mempool, and print the transaction's id
    Pay {
        #[command(flatten)]
        chain: Connection,
        /// A regtest address of any kind. If it has a clue key, the payment has a clue
        address: String,
        /// The amount
        zatoshis: u64,
        /// Text for the recipient
        #[arg(long, value_name = "TEXT")]
        memo: Option<String>,
        /// Where the clue goes
        #[arg(long, value_enum, default_value = "shielded")]
        carrier: CarrierName,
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
    fn node(&self) -> Result<Client> {
        Client::open(&self.rpc_url)
    }
}

fn run(command: Command) -> Result<()> {
    let result: Value = match command {
        Command::Serve { listen, max_datacarrier_bytes, hold_mining, mine_after_ms } => {
            let chain = DemoChain::new();
            chain.set_max_datacarrier_bytes(max_datacarrier_bytes);
            chain.set_mining_delay(Duration::from_millis(mine_after_ms.into()));
            if !hold_mining {
                chain.resume_mining();
            }
            let server =
                (chain.serve(listen)).with_context(|| format!("cannot listen on {listen}"))?;
            writeln!(io::stdout(), "listening on {}", server.url())?;
            loop {
                std::thread::park();
            }
        }
        Command::Fund { chain, address, zatoshis } => {
            chain.node()?.call("demo_fund", json!([address.trim(), zatoshis]))?
        }
        Command::Pay { chain, address, zatoshis, memo, carrier } => {
            let address = address.trim();
            let payment =
                json!({"address": address, "amount": zatoshis, "memo": memo, "carrier": carrier});
            let paid: Value = chain.node()?.call("demo_pay", json!([payment]))?;
            let txid = paid["txid"].as_str().context("the chain's answer has no txid")?;
            return Ok(writeln!(io::stdout(), "{txid}")?);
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
            let seed = fs::read_to_string(seed_file).context("cannot read the seed file")?;
            let seed = hex::decode(seed.trim()).map_err(|_| anyhow!("the seed must be in hex"))?;
            let key = (account.try_into().ok())
                .and_then(|account| {
                    SpendingKey::from_zip32_seed(&seed, REGTEST.coin_type(), account).ok()
                })
                .context("this seed gives no key for that account")?;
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
