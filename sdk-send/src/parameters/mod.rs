//! Sapling's proving parameters. Ironwood and Orchard need none.

use std::fmt;
use std::sync::{Arc, LazyLock};

use sapling::circuit::{OutputParameters, OutputVerifyingKey, SpendParameters, SpendVerifyingKey};
use zcash_omr::Result;

/// The BLAKE2b-512 hashes of the files, as `zcash_proofs` has them.
const SPEND_HASH: &str = "8270785a1a0d0bc77196f000ee6d221c9c9894f55307bd9357c3f0105d31ca63991ab91324160d8f53e2bbd3c2633a6eb8bdf5205d822e7f3f73edac51b2b70c";
const OUTPUT_HASH: &str = "657e3d38dbb5cb5e7dd2970e8b03d69b4787dd907285b5a7f0790dcc8072f60bf593b32cc2d1c030e00ff5ae64bf84c5c3beb84ddc841d48264b4a171744d028";

/// Each file starts with its verifying key. With these, checking a transaction needs neither file.
const SPEND_KEY: &[u8] = include_bytes!("spend.vk");
const OUTPUT_KEY: &[u8] = include_bytes!("output.vk");

/// Parameters that verify, and cannot prove.
static SPEND_KEY_ONLY: LazyLock<SpendParameters> =
    LazyLock::new(|| read_spend(&key_only(SPEND_KEY)));
static OUTPUT_KEY_ONLY: LazyLock<OutputParameters> =
    LazyLock::new(|| read_output(&key_only(OUTPUT_KEY)));

/// Which of Sapling's two parameter files a transaction needs. Paying a Sapling address needs the small
/// one, and spending Sapling notes needs both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SaplingNeeds {
    /// Whether it needs [`SaplingParameters::SPEND_FILE`].
    pub spend: bool,
    /// Whether it needs [`SaplingParameters::OUTPUT_FILE`].
    pub output: bool,
}

/// The public parameters with which Sapling proofs are made. Ironwood and Orchard need none.
///
/// They come as two files, and this holds both, one or neither. [`SaplingNeeds`] says which a transaction
/// needs. Clones share the memory.
#[derive(Clone, Default)]
pub struct SaplingParameters {
    spend: Option<Arc<Lazy<SpendParameters>>>,
    output: Option<Arc<Lazy<OutputParameters>>>,
}

type Lazy<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

fn lazy<T>(make: impl FnOnce() -> T + Send + 'static) -> Arc<Lazy<T>> {
    Arc::new(LazyLock::new(Box::new(make)))
}

impl SaplingParameters {
    /// The usual name of the file for spends.
    pub const SPEND_FILE: &str = "sapling-spend.params";
    /// The size of [`Self::SPEND_FILE`].
    pub const SPEND_BYTES: usize = 47_958_396;
    /// The usual name of the file for outputs.
    pub const OUTPUT_FILE: &str = "sapling-output.params";
    /// The size of [`Self::OUTPUT_FILE`].
    pub const OUTPUT_BYTES: usize = 3_592_860;

    /// No parameters, which is enough for a transaction with no Sapling part.
    pub fn none() -> Self {
        Self::default()
    }

    /// Reads the contents of either file, or both. They are checked by size and hash, so they can come from
    /// anywhere. A wrong one fails with
    /// [`ErrorCode::SaplingParameters`](zcash_omr::ErrorCode::SaplingParameters).
    pub fn from_bytes(spend: Option<&[u8]>, output: Option<&[u8]>) -> Result<Self> {
        check(spend, Self::SPEND_FILE, Self::SPEND_BYTES, SPEND_HASH)?;
        check(output, Self::OUTPUT_FILE, Self::OUTPUT_BYTES, OUTPUT_HASH)?;
        Ok(Self {
            spend: spend.map(read_spend).map(|parameters| lazy(|| parameters)),
            output: output.map(read_output).map(|parameters| lazy(|| parameters)),
        })
    }

    /// The copies inside the program. Each is read when a proof first needs it, and then kept.
    #[cfg(feature = "bundled-sapling")]
    pub fn bundled() -> Self {
        use wagyu_zcash_parameters::load_sapling_parameters as load;
        static BUNDLED: LazyLock<SaplingParameters> = LazyLock::new(|| SaplingParameters {
            spend: Some(lazy(|| read_spend(&load().0))),
            output: Some(lazy(|| read_output(&load().1))),
        });
        BUNDLED.clone()
    }

    /// Whether this holds every file that `needs` asks for.
    pub fn covers(&self, needs: SaplingNeeds) -> bool {
        self.lacking(needs).is_empty()
    }

    fn lacking(&self, needs: SaplingNeeds) -> Vec<&'static str> {
        let spend = (needs.spend && self.spend.is_none()).then_some(Self::SPEND_FILE);
        let output = (needs.output && self.output.is_none()).then_some(Self::OUTPUT_FILE);
        spend.into_iter().chain(output).collect()
    }

    /// The prover asks for both files even if it will use one. The other's verifying key stands in.
    pub(crate) fn provers(
        &self,
        needs: SaplingNeeds,
    ) -> Result<(&SpendParameters, &OutputParameters)> {
        if !self.covers(needs) {
            let files = self.lacking(needs).join(" and ");
            return Err(error!(
                SaplingParameters,
                "the transaction uses Sapling, and needs {files}"
            ));
        }
        let spend = self.spend.as_deref().filter(|_| needs.spend).map(LazyLock::force);
        let output = self.output.as_deref().filter(|_| needs.output).map(LazyLock::force);
        Ok((spend.unwrap_or(&SPEND_KEY_ONLY), output.unwrap_or(&OUTPUT_KEY_ONLY)))
    }
}

impl fmt::Debug for SaplingParameters {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (spend, output) = (self.spend.is_some(), self.output.is_some());
        f.debug_struct("SaplingParameters").field("spend", &spend).field("output", &output).finish()
    }
}

pub(crate) fn verifying_keys() -> (SpendVerifyingKey, OutputVerifyingKey) {
    (SPEND_KEY_ONLY.verifying_key(), OUTPUT_KEY_ONLY.verifying_key())
}

fn check(file: Option<&[u8]>, name: &str, size: usize, hash: &str) -> Result<()> {
    match file {
        Some(file) if file.len() != size => Err(error!(
            SaplingParameters,
            "{name} has {} bytes, and must have {size}: it is cut off, or is another file",
            file.len()
        )),
        Some(file) if blake2b_simd::blake2b(file).to_hex().as_str() != hash => {
            Err(error!(SaplingParameters, "{name} has the wrong hash: fetch it again"))
        }
        _ => Ok(()),
    }
}

/// A verifying key, and then five empty lists in place of what proves.
fn key_only(key: &[u8]) -> Vec<u8> {
    [key, &[0; 5 * size_of::<u32>()]].concat()
}

// These two read only bytes that are known, so they check no point.

fn read_spend(bytes: &[u8]) -> SpendParameters {
    SpendParameters::read(bytes, false).expect("the bytes are Sapling's")
}

fn read_output(bytes: &[u8]) -> OutputParameters {
    OutputParameters::read(bytes, false).expect("the bytes are Sapling's")
}

#[cfg(test)]
mod tests {
    use zcash_omr::ErrorCode;

    use super::*;

    #[test]
    fn the_hashes_and_verifying_keys_are_those_of_the_published_files() {
        let (spend, output) = wagyu_zcash_parameters::load_sapling_parameters();
        assert!(spend.starts_with(SPEND_KEY) && output.starts_with(OUTPUT_KEY));
        let both = SaplingParameters::from_bytes(Some(&spend), Some(&output)).unwrap();
        assert!(both.covers(SaplingNeeds { spend: true, output: true }));
    }

    #[test]
    fn a_file_that_is_damaged_swapped_or_missing_is_named() {
        let (_, mut output) = wagyu_zcash_parameters::load_sapling_parameters();
        let small = SaplingParameters::from_bytes(None, Some(&output)).unwrap();
        assert!(small.provers(SaplingNeeds { spend: false, output: true }).is_ok());
        let missing = small.provers(SaplingNeeds { spend: true, output: true }).err().unwrap();
        let swapped = SaplingParameters::from_bytes(Some(&output), None).unwrap_err();
        let cut_off = SaplingParameters::from_bytes(None, Some(&output[1..])).unwrap_err();
        *output.last_mut().unwrap() ^= 1;
        let damaged = SaplingParameters::from_bytes(None, Some(&output)).unwrap_err();

        for (error, file) in
            [(missing, "spend"), (swapped, "spend"), (cut_off, "output"), (damaged, "output")]
        {
            assert_eq!(error.code(), ErrorCode::SaplingParameters);
            assert!(error.to_string().contains(&format!("sapling-{file}.params")), "{error}");
        }
    }
}
