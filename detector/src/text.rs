//! An operator's text files, as editors and shells save them.

use std::{fs::File, io::Read, path::Path};

use zeroize::Zeroizing;

use crate::error::{At, Error, Result};

const MAX_BYTES: usize = 1 << 20;

/// Reads a file in UTF-8 or UTF-16, with or without a byte-order mark. It may hold secrets.
pub(crate) fn read(path: &Path) -> Result<Zeroizing<String>> {
    let refuse = |cause| Error::Config(format!("{}: {cause}", path.display()));
    let file = File::open(path).at(path)?;
    // Sized up front, so that growing leaves no copy behind.
    let length = file.metadata().at(path)?.len().min(MAX_BYTES as u64) as usize;
    let mut bytes = Zeroizing::new(Vec::with_capacity(length + 4096));
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).at(path)?;
    if bytes.len() > MAX_BYTES {
        return Err(refuse("the file is over the limit of 1 MiB"));
    }
    zcash_omr::internals::decode_text(&bytes)
        .ok_or_else(|| refuse("the file is not UTF-8 or UTF-16 text"))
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
