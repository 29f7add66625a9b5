//! Options that several commands share.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::ArgGroup;
use clap::builder::{OsStringValueParser, TypedValueParser};
use zcash_omr::{Keys, Network, PaymentRequest};
use zcash_omr_net::{Options, files, secrets};
use zeroize::Zeroizing;

/// Well over the SDK's own limit on text, even in UTF-16, so that the SDK's error is the one seen.
const MAX_STDIN_BYTES: u64 = 1 << 20;

/// The parser of every path.
pub fn path() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().try_map(files::expand_path)
}

/// Where a wallet's keys come from.
#[derive(clap::Args)]
#[command(group(ArgGroup::new("key").required(true).args(["seed_file", "viewing_key_file"])))]
pub struct KeySource {
    /// A file that holds the recovery phrase, or the seed in hex
    #[arg(long, value_name = "FILE", value_parser = path())]
    seed_file: Option<PathBuf>,
    /// A file that holds the phrase's BIP 39 passphrase, if it has one
    #[arg(long, value_name = "FILE", conflicts_with = "viewing_key_file", value_parser = path())]
    passphrase_file: Option<PathBuf>,
    /// The seed's ZIP 32 account
    #[arg(long, default_value_t = 0, conflicts_with = "viewing_key_file")]
    pub account: u32,
    /// A file that holds a unified full or incoming viewing key
    #[arg(long, value_name = "FILE", value_parser = path())]
    viewing_key_file: Option<PathBuf>,
    /// The account gives out only addresses that need a clue, so it skips long scans. Use a dedicated
    /// account: payments to its ordinary addresses can be missed
    #[arg(long)]
    clue_only: bool,
}

impl KeySource {
    /// Reads the keys. With no `network`, a seed is for mainnet and a viewing key names its own.
    pub fn keys(&self, network: Option<Network>) -> Result<Keys> {
        self.keys_of(self.seed()?.as_deref().map(Vec::as_slice), network)
    }

    /// Reads the seed, unless the keys come from a viewing key.
    pub fn seed(&self) -> Result<Option<Zeroizing<Vec<u8>>>> {
        let read = |path| read_seed(path, self.passphrase_file.as_deref());
        self.seed_file.as_deref().map(read).transpose()
    }

    /// Like [`Self::keys`], with what [`Self::seed`] gave. A pipe can be read only once.
    pub fn keys_of(&self, seed: Option<&[u8]>, network: Option<Network>) -> Result<Keys> {
        let keys = match seed {
            Some(seed) => Keys::from_seed(seed, network.unwrap_or(Network::Main), self.account)?,
            None => self.read_viewing_key(network)?,
        };
        Ok(if self.clue_only { keys.clue_only()? } else { keys })
    }

    fn read_viewing_key(&self, network: Option<Network>) -> Result<Keys> {
        let path = self.viewing_key_file.as_ref().context("no key file")?;
        let keys = Keys::from_viewing_key(&secrets::read_viewing_key(path)?)?;
        let wanted = network.unwrap_or(keys.network());
        ensure!(
            keys.network() == wanted,
            "wrong network: the viewing key is for {}, not {wanted}",
            keys.network()
        );
        Ok(keys)
    }
}

pub fn read_seed(seed_file: &Path, passphrase_file: Option<&Path>) -> Result<Zeroizing<Vec<u8>>> {
    let passphrase = passphrase_file.map(secrets::read_passphrase).transpose()?.unwrap_or_default();
    Ok(secrets::read_seed_with_passphrase(seed_file, &passphrase)?)
}

/// How to reach a detector.
#[derive(clap::Args)]
pub struct Connection {
    /// The detector's URL
    #[arg(long, value_name = "URL")]
    pub detector: String,
    /// A file with the token that the detector asks for before it gives the constant digest or a vault
    #[arg(long, value_name = "FILE", value_parser = path())]
    token_file: Option<PathBuf>,
    /// How long to wait for each response
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// How often to send a failed request again, with growing pauses
    #[arg(long, value_name = "COUNT", default_value_t = 5)]
    retries: u32,
}

impl Connection {
    pub fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        options.token = self.token_file.as_deref().map(secrets::read_token).transpose()?;
        options.timeout = Duration::from_secs(self.timeout.into());
        options.retries = self.retries;
        Ok(options)
    }
}

/// An address or a payment URI.
#[derive(clap::Args)]
pub struct RequestText {
    /// An address or a ZIP 321 URI; `-` reads it from standard input
    text: String,
}

impl RequestText {
    /// The text as given.
    pub fn read(&self) -> Result<String> {
        if self.text != "-" {
            return Ok(self.text.clone());
        }
        let mut bytes = Vec::new();
        (io::stdin().take(MAX_STDIN_BYTES).read_to_end(&mut bytes))
            .context("cannot read standard input")?;
        ensure!((bytes.len() as u64) < MAX_STDIN_BYTES, "the text is over 64 kB");
        let text = secrets::decode_text(&bytes).context("cannot read standard input")?;
        Ok(text.to_string())
    }

    /// The payments that the text asks for.
    pub fn parse(&self) -> Result<PaymentRequest> {
        Ok(PaymentRequest::parse(&self.read()?)?)
    }
}
