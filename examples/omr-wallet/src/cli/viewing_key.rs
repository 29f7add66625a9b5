//! `omr-wallet viewing-key`

use anyhow::Result;
use zcash_omr::{Network, ViewingKeyKind};

use super::{input::KeySource, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: KeySource,
    /// How much the key shows
    #[arg(long, value_enum, default_value_t = Kind::Incoming)]
    kind: Kind,
    /// main, test or regtest [default: the viewing key's, else main]
    #[arg(long)]
    network: Option<Network>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// The payments to the account
    Incoming,
    /// Also its spends, its recipients and its balance
    Full,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let keys = args.source.keys(args.network)?;
    let (kind, name) = match args.kind {
        Kind::Incoming => (ViewingKeyKind::Incoming, "incoming"),
        Kind::Full => (ViewingKeyKind::Full, "full"),
    };
    let (key, network) = (keys.viewing_key(kind)?, keys.network());
    if !json {
        return Ok(terminal::line(&*key)?);
    }
    // Bech32 needs no escaping, which would leave copies in memory.
    let key = key.as_str();
    Ok(terminal::line(format_args!(
        r#"{{"viewing_key":"{key}","kind":"{name}","network":"{network}"}}"#
    ))?)
}
