//! What a data folder is: `manifest.json`, written once.

use std::{fs, path::Path};

use rand::Rng;
use serde::{Deserialize, Serialize};
use zcash_omr::Network;
use zeroize::Zeroizing;

use crate::{
    error::{At, Error, Result},
    files,
    source::TreeState,
};

const NAME: &str = "manifest.json";
/// The version of the folder's layout.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u32,
    network: String,
    /// The block before the first.
    pub(crate) base: TreeState,
    /// Private: see `omr::screen`.
    #[serde(with = "hex")]
    pub(crate) decoy_seed: [u8; 32],
}

impl Manifest {
    pub(crate) fn is_in(folder: &Path) -> bool {
        folder.join(NAME).exists()
    }

    /// The network that the folder's manifest names, if it can be read.
    pub(crate) fn network(folder: &Path) -> Option<Network> {
        let bytes = Zeroizing::new(fs::read(folder.join(NAME)).ok()?);
        serde_json::from_slice::<Self>(&bytes).ok()?.network.parse().ok()
    }

    /// The folder's manifest, or `None` if it is new.
    pub(crate) fn read(folder: &Path, network: Network) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let path = folder.join(NAME);
        if !path.exists() {
            return Ok(None);
        }
        let bytes = Zeroizing::new(fs::read(&path).at(&path)?);
        let refuse = |cause: String| Error::Config(format!("{}: {cause}", path.display()));
        // serde_json's own messages can quote the seed.
        let damaged = |cause: serde_json::Error| {
            refuse(format!("the manifest is damaged at line {}", cause.line()))
        };
        let Header { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if format != FORMAT {
            return Err(refuse(format!(
                "the data folder has format {format}, and this release reads format {FORMAT}"
            )));
        }
        let manifest: Self = serde_json::from_slice(&bytes).map_err(damaged)?;
        if manifest.network != network.as_str() {
            return Err(refuse(format!(
                "wrong network: the data folder is for {:?}, not {network}",
                manifest.network
            )));
        }
        if !manifest.base.is_sound() {
            return Err(refuse("the manifest's starting trees are damaged".into()));
        }
        Ok(Some(manifest))
    }

    /// Writes a new manifest, atomically and readable only by its owner.
    pub(crate) fn create(
        folder: &Path,
        network: Network,
        base: TreeState,
        decoy_seed: Option<&[u8; 32]>,
    ) -> Result<Self> {
        let mut manifest =
            Self { format: FORMAT, network: network.to_string(), base, decoy_seed: [0; 32] };
        match decoy_seed {
            Some(seed) => manifest.decoy_seed = *seed,
            None => rand::rng().fill_bytes(&mut manifest.decoy_seed),
        }
        let json = Zeroizing::new(serde_json::to_vec_pretty(&manifest).expect("plain data"));
        files::replace(&folder.join(NAME), &json)?;
        Ok(manifest)
    }
}

impl Drop for Manifest {
    fn drop(&mut self) {
        zeroize::Zeroize::zeroize(&mut self.decoy_seed);
    }
}
