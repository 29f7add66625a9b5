//! Text files, which wallets and detectors read alike.

/// Decodes UTF-8, or UTF-16 told by its byte-order mark or by its first character being ASCII.
pub fn decode_text(bytes: &[u8]) -> Option<zeroize::Zeroizing<String>> {
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => u16::from_be_bytes,
        _ => {
            let text = str::from_utf8(bytes).ok()?;
            return Some(zeroize::Zeroizing::new(text.trim_start_matches('\u{FEFF}').into()));
        }
    };
    let (pairs, []) = bytes.as_chunks() else {
        return None;
    };
    let mut text = zeroize::Zeroizing::new(String::with_capacity(2 * bytes.len()));
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match character.ok()? {
            '\u{FEFF}' if text.is_empty() => {}
            character => text.push(character),
        }
    }
    Some(text)
}
