//! Decodes the text files that people give to a wallet or a detector, whichever editor saved them.
//! It implements no draft.

use encoding_rs::{DecoderResult, UTF_8};
use zeroize::Zeroizing;

/// Why bytes are not text. It holds none of them.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotText {
    /// This line is in another encoding, or damaged.
    #[error("line {0} is not UTF-8, or UTF-16 with a byte-order mark: save the file as UTF-8")]
    Malformed(usize),
    /// This line has U+0000, which nobody types.
    #[error(
        "line {0} has a zero byte, as in UTF-16 with no byte-order mark: save the file as UTF-8"
    )]
    Zero(usize),
}

/// Decodes UTF-8, or what a byte-order mark names.
pub fn decode_text(bytes: &[u8]) -> Result<Zeroizing<String>, NotText> {
    let mut decoder = UTF_8.new_decoder();
    // Sized up front, so that growing leaves no copy of a secret behind.
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = Zeroizing::new(String::with_capacity(room.expect("it is in memory")));
    let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
    let line = |end: usize| 1 + text[..end].matches('\n').count();
    match (text.find('\0'), result) {
        (Some(zero), _) => Err(NotText::Zero(line(zero))),
        (None, DecoderResult::InputEmpty) => Ok(text),
        (None, _) => Err(NotText::Malformed(line(text.len()))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(unit).collect()
    }

    #[test]
    fn a_byte_order_mark_names_the_encoding() {
        let text = "名前 café 🦓\r\n";
        let marked = format!("\u{feff}{text}");
        let (little, big) = (utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes));
        for bytes in [text.as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(*decode_text(bytes).unwrap(), text);
        }
    }

    #[test]
    fn nothing_else_is_guessed() {
        assert_eq!(decode_text(&utf16("ab", u16::to_le_bytes)), Err(NotText::Zero(1)));
        assert_eq!(decode_text(&utf16("é", u16::to_be_bytes)), Err(NotText::Zero(1)));
        assert_eq!(decode_text(b"a\ncaf\xe9\n"), Err(NotText::Malformed(2)));
        assert_eq!(decode_text(b"\xff\xfea\0b"), Err(NotText::Malformed(1)));
    }
}
