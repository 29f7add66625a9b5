//! What a data folder is: `manifest.json`, written once.

use std::path::Path;

use rand::Rng;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use subtle::ConstantTimeEq;
use zcash_omr::Network;
use zcash_omr_net::files::read_within;
use zcash_omr_protocol::MAX_HEIGHT;
use zeroize::Zeroizing;

use crate::{
    error::{At, Error, Result},
    files,
    source::TreeState,
    text::MAX_BYTES,
};

const NAME: &str = "manifest.json";

/// The block before the first, as one version of the folder's layout stores it.
pub(crate) trait Base: DeserializeOwned {
    /// That version.
    const FORMAT: u32;

    fn height(&self) -> u32;
}

impl Base for TreeState {
    const FORMAT: u32 = 2;

    fn height(&self) -> u32 {
        self.height
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest<B = TreeState> {
    format: u32,
    network: String,
    pub(crate) base: B,
    /// Private: see `omr::screen`.
    #[serde(with = "hex")]
    pub(crate) decoy_seed: [u8; 32],
}

pub(crate) fn is_in(folder: &Path) -> bool {
    folder.join(NAME).exists()
}

/// The fields that every format has.
#[derive(Deserialize)]
struct Header {
    format: u32,
    #[serde(default)]
    network: String,
}

fn header(folder: &Path) -> Option<Header> {
    serde_json::from_slice(&read_within(&folder.join(NAME), MAX_BYTES).ok()?).ok()
}

/// The network that the folder's manifest names, if it can be read.
pub(crate) fn network_of(folder: &Path) -> Option<Network> {
    header(folder)?.network.parse().ok()
}

/// The format that it names, if it can be read.
pub(crate) fn format_of(folder: &Path) -> Option<u32> {
    Some(header(folder)?.format)
}

impl<B: Base> Manifest<B> {
    /// The folder's manifest, or `None` if it is new.
    pub(crate) fn read(folder: &Path, network: Network) -> Result<Option<Self>> {
        let path = folder.join(NAME);
        if !path.exists() {
            return Ok(None);
        }
        let bytes = read_within(&path, MAX_BYTES).at(&path)?;
        let refuse = |cause: String| Error::Config(format!("{}: {cause}", path.display()));
        // serde_json's own messages can quote the seed.
        let damaged = |cause: serde_json::Error| {
            refuse(format!("the manifest is damaged at line {}", cause.line()))
        };
        let Header { format, .. } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if format != B::FORMAT {
            return Err(refuse(format!(
                "the data folder has format {format}, and this release reads formats up to {}",
                TreeState::FORMAT
            )));
        }
        let manifest: Self = serde_json::from_slice(&bytes).map_err(damaged)?;
        if manifest.network != network.as_str() {
            return Err(refuse(format!(
                "wrong network: the data folder is for {:?}, not {network}",
                manifest.network
            )));
        }
        if manifest.base.height() >= MAX_HEIGHT {
            return Err(refuse("the manifest's starting height is damaged".into()));
        }
        Ok(Some(manifest))
    }

    /// Fails if the operator asks for another start or seed than the folder was made with.
    pub(crate) fn require_settings(
        &self,
        start_height: Option<u32>,
        decoy_seed: Option<&[u8; 32]>,
    ) -> Result<()> {
        if decoy_seed.is_some_and(|seed| seed.ct_ne(&self.decoy_seed).into()) {
            return Err(Error::Config(
                "the data folder has another decoy seed: use a new one for this seed".into(),
            ));
        }
        let start = self.base.height() + 1;
        if start_height.is_some_and(|wanted| wanted.max(1) != start) {
            return Err(Error::Config(format!(
                "the data folder starts at height {start}: use a new one for another start height"
            )));
        }
        Ok(())
    }
}

impl Manifest {
    /// Writes a new manifest, atomically and readable only by its owner.
    pub(crate) fn create(
        folder: &Path,
        network: Network,
        base: TreeState,
        decoy_seed: Option<&[u8; 32]>,
    ) -> Result<Self> {
        let mut manifest = Self {
            format: TreeState::FORMAT,
            network: network.to_string(),
            base,
            decoy_seed: [0; 32],
        };
        match decoy_seed {
            Some(seed) => manifest.decoy_seed = *seed,
            None => rand::rng().fill_bytes(&mut manifest.decoy_seed),
        }
        let json = Zeroizing::new(serde_json::to_vec_pretty(&manifest).expect("plain data"));
        files::replace(&folder.join(NAME), &json)?;
        Ok(manifest)
    }
}

impl<B> Drop for Manifest<B> {
    fn drop(&mut self) {
        zeroize::Zeroize::zeroize(&mut self.decoy_seed);
    }
}
