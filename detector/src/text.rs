//! An operator's text files, as editors and shells save them.

use std::path::Path;

use zcash_omr_net::files::read_within;
use zcash_omr_protocol::text::decode_text;
use zeroize::Zeroizing;

use crate::error::{At, Error, Result};

/// Far more than settings, tokens, a tree state or a manifest take.
pub(crate) const MAX_BYTES: usize = 1 << 20;

/// Reads a small file in UTF-8, or UTF-16 with a byte-order mark. It may hold secrets.
pub(crate) fn read(path: &Path) -> Result<Zeroizing<String>> {
    decode_text(&read_within(path, MAX_BYTES).at(path)?)
        .map_err(|cause| Error::Config(format!("{}: {cause}", path.display())))
}

/// Reads 32 bytes in hex.
pub(crate) fn read_seed(path: &Path) -> Result<Zeroizing<[u8; 32]>> {
    let (mut digits, mut seed) = (read(path)?, Zeroizing::new([0; 32]));
    digits.retain(|character| !character.is_whitespace() && !"\"'".contains(character));
    hex::decode_to_slice(digits.trim_start_matches("0x"), &mut seed[..]).map_err(|_| {
        Error::Config(format!(
            "{}: a decoy seed is 64 hex digits, as from `openssl rand -hex 32`",
            path.display()
        ))
    })?;
    Ok(seed)
}
