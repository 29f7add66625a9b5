//! Seed and key files, as editors and shells save them. No error repeats a file's contents.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use orchard::keys::SpendingKey;
use sapling::zip32::ExtendedSpendingKey;
pub use zcash_omr_protocol::text::decode_text;
use zcash_protocol::consensus::NetworkConstants;
use zeroize::Zeroizing;
use zip32::ChildIndex;

use crate::consensus::Consensus;

const MAX_FILE_BYTES: usize = 64 * 1024;
/// The lengths that ZIP 32 allows.
const SEED_BYTES: std::ops::RangeInclusive<usize> = 32..=252;

/// Reads a seed written in hex.
pub fn read_seed(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    parse_seed(&read_text("seed file", path)?)
}

/// The keys that spend an account's notes.
pub struct SpendingKeys {
    /// For Ironwood.
    pub orchard: SpendingKey,
    /// For Sapling.
    pub sapling: ExtendedSpendingKey,
}

impl SpendingKeys {
    /// Derives them by ZIP 32.
    pub fn new(seed: &[u8], consensus: Consensus, account: u32) -> Result<Self> {
        let account = zip32::AccountId::try_from(account)
            .map_err(|_| anyhow!("the account number must be below 2^31"))?;
        let coin_type = consensus.0.coin_type();
        let path = [ChildIndex::hardened(32), ChildIndex::hardened(coin_type), account.into()];
        let orchard = SpendingKey::from_zip32_seed(seed, coin_type, account).ok();
        let sapling = ExtendedSpendingKey::master(seed)
            .and_then(|master| ExtendedSpendingKey::from_path(&master, &path));
        let keys = orchard.zip(sapling).map(|(orchard, sapling)| Self { orchard, sapling });
        keys.context("this seed gives no spending key for that account")
    }
}

/// Reads a unified full or incoming viewing key, which may be wrapped over several lines.
pub fn read_viewing_key(path: &Path) -> Result<Zeroizing<String>> {
    let text = read_text("viewing key file", path)?;
    let key = join(words(&text), text.len());
    ensure!(!key.is_empty(), "the viewing key file is empty");
    Ok(key)
}

/// Reads a detector's token.
pub fn read_token(path: &Path) -> Result<Zeroizing<String>> {
    let text = read_text("token file", path)?;
    let token = text.trim().trim_matches(['"', '\'']);
    let is_sound = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    ensure!(is_sound, "the token file must hold one token, in ASCII with no space");
    Ok(Zeroizing::new(token.into()))
}

/// Reads a small text file in UTF-8 or UTF-16. `what` names it in errors.
///
/// The path is not repeated either: people paste the secret itself where its file should go.
pub(crate) fn read_text(what: &str, path: &Path) -> Result<Zeroizing<String>> {
    // Sized up front, so that growing leaves no copy behind.
    let mut bytes = Zeroizing::new(Vec::with_capacity(MAX_FILE_BYTES + 2));
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read the {what}"))?;
    ensure!(bytes.len() <= MAX_FILE_BYTES, "the {what} is over 64 kB");
    decode_text(&bytes).with_context(|| format!("the {what} is not UTF-8 or UTF-16 text"))
}

/// Splits at spaces, visible or not, after dropping the quotes that `echo` keeps on Windows.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let blank = |c: char| c.is_whitespace() || matches!(c, '\u{200B}' | '\u{FEFF}' | '\u{1A}');
    text.trim_matches(move |c| blank(c) || c == '"' || c == '\'')
        .split(blank)
        .filter(|word| !word.is_empty())
}

fn join<'a>(words: impl Iterator<Item = &'a str>, capacity: usize) -> Zeroizing<String> {
    let mut joined = Zeroizing::new(String::with_capacity(capacity));
    joined.extend(words);
    joined
}

fn parse_seed(text: &str) -> Result<Zeroizing<Vec<u8>>> {
    let words: Vec<&str> = words(text).collect();
    ensure!(!words.is_empty(), "the seed file is empty");
    let joined = join(words.iter().copied(), text.len());
    let digits = (joined.strip_prefix("0x").or(joined.strip_prefix("0X"))).unwrap_or(&joined);

    if !digits.bytes().all(|b| b.is_ascii_hexdigit()) {
        if words.len() >= 12 && digits.chars().all(char::is_alphabetic) {
            bail!("the seed file holds a recovery phrase: it must hold the seed in hex");
        }
        bail!("the seed file must hold only hex digits");
    }
    // Joining two seeds would silently open a third, empty wallet.
    ensure!(
        words.len() == 1 || words.iter().all(|w| w.len() < 2 * SEED_BYTES.start()),
        "the seed file holds a whole seed and more after a break: keep one seed, on one line"
    );
    ensure!(
        digits.len() % 2 == 0 && SEED_BYTES.contains(&(digits.len() / 2)),
        "the seed has {} hex digits: it needs an even number from 64 to 504",
        digits.len()
    );
    let mut seed = Zeroizing::new(vec![0; digits.len() / 2]);
    hex::decode_to_slice(digits, &mut seed).expect("the digits were checked");
    Ok(seed)
}
