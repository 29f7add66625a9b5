//! Trims text that people have pasted or scanned, and makes a stranger's text safe to quote in an
//! error.
//!
//! The trimming and the limit on length are those that [URIs and QR codes] in the clue keys draft
//! allows.
//!
//! [URIs and QR codes]: zcash_omr_protocol::drafts::clue_keys#uris-and-qr-codes

use crate::{Result, error::error};

/// The longest address, URI or key that is read.
const MAX_TEXT_BYTES: usize = 64 * 1024;

/// `text` without the spaces, line ends, byte-order marks and invisible marks around it.
pub(crate) fn trim(text: &str) -> Result<&str> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(error!(
            TooLarge,
            "the text is too long: {} bytes, over the limit of 64 kB",
            text.len()
        ));
    }
    Ok(text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c)))
}

/// Whether this is one of the marks that editors and chat apps add unseen.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}')
}

/// Whether `text` has both cases, which Bech32 forbids.
pub(crate) fn has_mixed_case(text: &str) -> bool {
    text.bytes().any(|c| c.is_ascii_lowercase()) && text.bytes().any(|c| c.is_ascii_uppercase())
}

/// A stranger's text, made short and safe to put in a one-line message.
pub(crate) fn excerpt(text: &str, limit: usize) -> String {
    text.chars()
        .take(limit)
        .map(|c| if c == ' ' || c.is_ascii_graphic() { c } else { '?' })
        .collect()
}
