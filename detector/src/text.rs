//! An operator's text files, as editors and shells save them.

use std::{fs::File, io::Read, path::Path};

use zeroize::Zeroizing;

use crate::error::{At, Error, Result};

/// Reads a small file in UTF-8 or UTF-16, with or without a byte-order mark. It may hold secrets.
pub(crate) fn read(path: &Path) -> Result<Zeroizing<String>> {
    read_within(path, 1)
}

/// The same, for a file of up to `mib` MiB.
pub(crate) fn read_within(path: &Path, mib: usize) -> Result<Zeroizing<String>> {
    let refuse = |cause| Error::Config(format!("{}: {cause}", path.display()));
    let (file, limit) = (File::open(path).at(path)?, (mib as u64) << 20);
    let (length, mut bytes) = (file.metadata().at(path)?.len(), Zeroizing::new(Vec::new()));
    if length <= limit {
        // Sized up front, so that growing leaves no copy behind.
        bytes.reserve(length as usize + 4096);
        file.take(limit + 1).read_to_end(&mut bytes).at(path)?;
    }
    if length.max(bytes.len() as u64) > limit {
        return Err(refuse(format!("the file is over the limit of {mib} MiB")));
    }
    zcash_omr_protocol::text::decode_text(&bytes).ok_or_else(|| {
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let line = valid.split('\n').count();
        refuse(format!("line {line} is not UTF-8 or UTF-16 text: save the file as UTF-8"))
    })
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
