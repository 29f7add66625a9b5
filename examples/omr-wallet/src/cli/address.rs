//! `omr-wallet address`

use anyhow::Result;
use serde::Serialize;
use zcash_omr::{Address, Network};

use super::{input::KeySource, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: KeySource,
    /// Add the clue key to this Unified Address of the account, instead of making one
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = ["index", "all_receivers", "no_clue_key"])]
    extend: Option<String>,
    /// The diversifier index. Each gives an address that cannot be linked to the others
    #[arg(long, default_value_t = 0)]
    index: u128,
    /// Take the first address from that index on that has every receiver. About half of the others have no
    /// Sapling one
    #[arg(long)]
    all_receivers: bool,
    /// main, test or regtest [default: the address's or the viewing key's, else main]
    #[arg(long)]
    network: Option<Network>,
    /// Leave out the clue key, which is an experimental item. Only the scan then finds payments to the
    /// address
    #[arg(long, conflicts_with = "clue_only")]
    no_clue_key: bool,
}

#[derive(Serialize)]
struct Report {
    address: String,
    network: &'static str,
    /// The one that `--all-receivers` found.
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<u128>,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (index, mut address) = match &args.extend {
        Some(text) => {
            let address: Address = text.parse()?;
            let network = args.network.unwrap_or(address.network());
            (None, args.source.keys(Some(network))?.add_clue_key(&address)?)
        }
        None if args.all_receivers => {
            let (index, address) = args.source.keys(args.network)?.find_address(args.index)?;
            (Some(index), address)
        }
        None => (None, args.source.keys(args.network)?.address(args.index)?),
    };
    if args.no_clue_key {
        address = address.without_clue_key();
    }
    if json {
        let network = address.network().as_str();
        terminal::json(&Report { address: address.to_string(), network, index })?;
    } else {
        terminal::line(address)?;
    }
    Ok(())
}
