//! The memo that travels, encrypted, with a shielded payment. ZIP 302 defines it, and no draft of
//! ours changes it.

use std::fmt;

use zcash_protocol::memo::MemoBytes;

use crate::{Result, error::error};

/// The 512 bytes that a sender can encrypt to the recipient with a shielded payment (ZIP 302).
/// `Debug` does not show them.
#[derive(Clone, PartialEq, Eq)]
pub struct Memo(pub(crate) MemoBytes);

impl Memo {
    /// A text memo of at most 512 bytes of UTF-8.
    pub fn from_text(text: &str) -> Result<Self> {
        Self::from_bytes(text.as_bytes())
    }

    /// A memo of at most 512 bytes, padded with zeros.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let too_long =
            |_| error!(InvalidMemo, "the memo has {} bytes, over the limit of 512", bytes.len());
        MemoBytes::from_bytes(bytes).map(Self).map_err(too_long)
    }

    /// The text, unless the memo is absent or is not text. It comes from a stranger: escape it
    /// before it goes into a page or a terminal.
    pub fn text(&self) -> Option<&str> {
        // ZIP 302 marks other memos by a first byte above 0xF4, which is never valid UTF-8.
        let bytes = self.as_bytes();
        let end = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        std::str::from_utf8(&bytes[..end]).ok()
    }

    /// All 512 bytes.
    pub fn as_bytes(&self) -> &[u8; 512] {
        self.0.as_array()
    }
}

impl fmt::Debug for Memo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Memo(..)")
    }
}
