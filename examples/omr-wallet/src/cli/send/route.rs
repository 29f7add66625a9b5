//! The options that `send` and `send-pczt` share: whose wallet it is, and where its transaction goes.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use zcash_omr::{Keys, Network};
use zcash_omr_net::{Node, Options, secrets};

use crate::cli::input::KeySource;
use crate::cli::syncing::{Synced, Syncing};

#[derive(clap::Args)]
pub struct Route {
    #[command(flatten)]
    pub source: KeySource,
    /// main, test or regtest [default: the node's, else the viewing key's, else the recipient's]
    #[arg(long)]
    network: Option<Network>,
    /// Broadcast through this node's JSON-RPC, instead of the light-wallet server or the detector
    #[arg(long, value_name = "URL")]
    rpc_url: Option<String>,
    /// The node's `.cookie` file, if it asks for one
    #[arg(long, value_name = "FILE", requires = "rpc_url", value_parser = crate::cli::input::path())]
    rpc_cookie_file: Option<PathBuf>,
    /// A file with a header for the node, such as `X-Api-Key: KEY` for a hosted one
    #[arg(long, value_name = "FILE", requires = "rpc_url", value_parser = crate::cli::input::path())]
    rpc_header_file: Option<PathBuf>,
    #[command(flatten, next_help_heading = "The sync that comes first")]
    syncing: Syncing,
}

impl Route {
    /// Opens the wallet and syncs it, if `check` takes its keys. A seed is for `likely_network` unless
    /// something else names one.
    pub fn open(
        &self,
        seed: Option<&[u8]>,
        likely_network: Option<Network>,
        check: impl FnOnce(&Keys) -> Result<()>,
    ) -> Result<Synced> {
        let options = self.syncing.options()?;
        let node = self.node(&options)?;
        let of_node = node.as_ref().map(Node::network).transpose()?;
        if let (Some(of_node), Some(wanted)) = (of_node, self.network) {
            ensure!(of_node == wanted, "wrong network: the node is on {of_node}, not {wanted}");
        }
        let network = of_node.or(self.network).or(seed.and(likely_network));
        let keys = self.source.keys_of(seed, network)?;
        check(&keys)?;
        let mut synced = self.syncing.run(keys, &options, drop)?;
        if let Some(node) = node {
            synced.wallet = synced.wallet.broadcasting_through(node);
        }
        Ok(synced)
    }

    fn node(&self, options: &Options) -> Result<Option<Node>> {
        let Some(url) = &self.rpc_url else { return Ok(None) };
        let mut options = options.clone();
        options.rpc_header =
            self.rpc_header_file.as_deref().map(secrets::read_header).transpose()?;
        Ok(Some(Node::with_options(url, self.rpc_cookie_file.clone(), &options)?))
    }
}
