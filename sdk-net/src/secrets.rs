//! Reads seeds, keys and tokens from text files, in the forms in which editors and shells save them.
//!
//! A file can be in UTF-8, or in UTF-16 with a byte-order mark. What is read is wiped when it is dropped.
//! No error repeats a file's contents or its path, because people sometimes paste the secret itself where
//! the name of its file should go.

use std::path::Path;

pub use zcash_omr_protocol::text::decode_text;
use zeroize::Zeroizing;

use crate::{Error, Result, files};

const MAX_FILE_BYTES: usize = 64 * 1024;
/// The lengths that ZIP 32 allows.
const SEED_BYTES: std::ops::RangeInclusive<usize> = 32..=252;

/// Reads a seed from a file that holds either a recovery phrase, as [`zcash_omr::seed_from_phrase`] takes
/// it, or the seed in hex.
pub fn read_seed(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    read_seed_with_passphrase(path, "")
}

/// Like [`read_seed`], for a phrase that has a BIP 39 passphrase.
pub fn read_seed_with_passphrase(path: &Path, passphrase: &str) -> Result<Zeroizing<Vec<u8>>> {
    let text = read_text("seed file", path)?;
    if looks_like_a_phrase(&text) {
        return Ok(Zeroizing::new(zcash_omr::seed_from_phrase(&text, passphrase)?.to_vec()));
    }
    let seed = parse_hex_seed(&text)?;
    require(
        passphrase.is_empty(),
        "a passphrase needs a recovery phrase, and this seed is in hex",
    )?;
    Ok(seed)
}

/// Reads a passphrase of one line. Spaces and quotes are part of it.
pub fn read_passphrase(path: &Path) -> Result<Zeroizing<String>> {
    let text = read_text("passphrase file", path)?;
    let line = text.trim_start_matches('\u{FEFF}').trim_end_matches(['\r', '\n']);
    require(
        !line.is_empty() && !line.contains(['\r', '\n']),
        "the passphrase file must hold one line",
    )?;
    Ok(Zeroizing::new(line.into()))
}

/// Reads a unified full or incoming viewing key, which may be wrapped over several lines.
pub fn read_viewing_key(path: &Path) -> Result<Zeroizing<String>> {
    let key = without_spaces(&read_text("viewing key file", path)?);
    require(!key.is_empty(), "the viewing key file is empty")?;
    Ok(key)
}

/// Reads a detector's access token, for [`Options::token`](crate::Options::token).
pub fn read_token(path: &Path) -> Result<Zeroizing<String>> {
    let text = read_text("token file", path)?;
    let token = text.trim().trim_matches(['"', '\'']);
    let is_sound = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    require(is_sound, "the token file must hold one token, in ASCII with no space")?;
    Ok(Zeroizing::new(token.into()))
}

/// Reads a header such as `X-Api-Key: KEY`, for [`Options::rpc_header`](crate::Options::rpc_header).
pub fn read_header(path: &Path) -> Result<Zeroizing<String>> {
    Ok(Zeroizing::new(read_text("header file", path)?.trim().trim_matches(['"', '\'']).into()))
}

/// Durably writes a phrase to a new file that only its owner can read. It never replaces a file.
pub fn write_phrase(path: &Path, phrase: &str) -> Result<()> {
    files::write_new(path, Zeroizing::new([phrase, "\n"].concat()).as_bytes())
        .map_err(|cause| Error::SecretFile(format!("cannot make the seed file: {cause}")))
}

/// Reads a small text file in UTF-8, or UTF-16 with a byte-order mark. `what` names it in errors.
pub(crate) fn read_text(what: &str, path: &Path) -> Result<Zeroizing<String>> {
    let refuse = |cause: String| Error::SecretFile(format!("cannot read the {what}: {cause}"));
    let bytes =
        files::read_within(path, MAX_FILE_BYTES).map_err(|cause| refuse(cause.to_string()))?;
    decode_text(&bytes).map_err(|cause| refuse(cause.to_string()))
}

fn require(is_met: bool, message: &str) -> Result<()> {
    if is_met { Ok(()) } else { Err(Error::SecretFile(message.into())) }
}

/// Whether it has several short words that hex cannot spell.
fn looks_like_a_phrase(text: &str) -> bool {
    const LONGEST_NUMBERED_WORD: usize = 12;
    let is_word = |run: &&str| {
        let letters = run.trim_matches(|c: char| c.is_ascii_digit());
        run.chars().count() <= LONGEST_NUMBERED_WORD
            && letters.chars().all(char::is_alphabetic)
            && !letters.chars().all(|c| c.is_ascii_hexdigit() || matches!(c, 'x' | 'X'))
    };
    text.split(|c: char| !c.is_alphanumeric()).filter(is_word).count() >= 4
}

/// Splits at spaces, visible or not, after dropping the quotes that `echo` keeps on Windows.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let blank = |c: char| c.is_whitespace() || matches!(c, '\u{200B}' | '\u{FEFF}' | '\u{1A}');
    text.trim_matches(move |c| blank(c) || c == '"' || c == '\'')
        .split(blank)
        .filter(|word| !word.is_empty())
}

fn without_spaces(text: &str) -> Zeroizing<String> {
    let mut joined = Zeroizing::new(String::with_capacity(text.len()));
    joined.extend(words(text));
    joined
}

fn parse_hex_seed(text: &str) -> Result<Zeroizing<Vec<u8>>> {
    let joined = without_spaces(text);
    require(!joined.is_empty(), "the seed file is empty")?;
    let digits = (joined.strip_prefix("0x").or(joined.strip_prefix("0X"))).unwrap_or(&joined);
    require(
        digits.bytes().all(|byte| byte.is_ascii_hexdigit()),
        "the seed file must hold only hex digits, or a recovery phrase",
    )?;
    // Joining two seeds would silently open a third, empty wallet.
    require(
        words(text).count() == 1 || words(text).all(|word| word.len() < 2 * SEED_BYTES.start()),
        "the seed file holds a whole seed and more after a break: keep one seed, on one line",
    )?;
    require(
        digits.len().is_multiple_of(2) && SEED_BYTES.contains(&(digits.len() / 2)),
        &format!(
            "the seed has {} hex digits: it needs an even number from 64 to 504",
            digits.len()
        ),
    )?;
    let mut seed = Zeroizing::new(vec![0; digits.len() / 2]);
    hex::decode_to_slice(digits, &mut seed).expect("the digits were checked");
    Ok(seed)
}
