//! Tells a seed from text that should have been decoded into one. This guards against a caller's
//! mistake, and is in no draft.

use crate::{Result, error::error};

/// Says that the text after it is itself the seed.
const TEXT_SEED: &str = "text-seed:";
/// A seed of 32 bytes in base64, the shortest way to write one. So no seed of 32 bytes is taken for text,
/// and a random one of 64 is with a probability under 2^-70.
const MIN_TEXT_BYTES: usize = 43;
/// Fewer than a phrase's 12, in case some were lost.
const MIN_WORDS: usize = 8;
const MIN_WORD_BYTES: usize = 3;

/// Checks a seed, and gives the bytes that keys derive from. Everything in the SDK that takes a
/// seed calls this first.
///
/// It refuses a length outside ZIP 32's 32 to 252 bytes, and a recovery phrase, hex or base64 that
/// is still text. Such text would open a wallet that no other app restores. To open a wallet that
/// was already made in that way, put `text-seed:` before the text.
pub fn check_seed(seed: &[u8]) -> Result<&[u8]> {
    let marked = seed.strip_prefix(TEXT_SEED.as_bytes()).filter(|text| mistake(text).is_some());
    if let (None, Some(mistake)) = (marked, mistake(seed)) {
        return Err(error!(
            InvalidKey,
            "the seed is {mistake}. If a wallet was already made from these bytes, put \"{TEXT_SEED}\" before them"
        ));
    }
    let seed = marked.unwrap_or(seed);
    if !(32..=252).contains(&seed.len()) {
        return Err(error!(InvalidKey, "a seed must have 32 to 252 bytes, not {}", seed.len()));
    }
    Ok(seed)
}

/// What kind of text `seed` is, and what to do with it.
fn mistake(seed: &[u8]) -> Option<&'static str> {
    let text = str::from_utf8(seed).ok().filter(|text| text.len() >= MIN_TEXT_BYTES)?;
    if text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
        return None;
    }
    let is_digit = |c: char| c.is_ascii_alphanumeric() || "+/-_=".contains(c);
    // Tools wrap encoded bytes at 60 characters or more, and files put quotes and marks around them.
    if text.split(|c| !is_digit(c)).any(|digits| digits.len() >= MIN_TEXT_BYTES) {
        return Some("text in hex or base64: decode it, and pass the bytes");
    }
    let words = text.split(|c: char| !c.is_alphabetic());
    (words.filter(|word| word.len() >= MIN_WORD_BYTES).count() >= MIN_WORDS).then_some(
        "a recovery phrase's text: pass what seed_from_phrase (seedFromPhrase in JavaScript) gives for it",
    )
}
