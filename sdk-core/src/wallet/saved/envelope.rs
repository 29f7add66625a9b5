//! Encrypts and frames one **piece** of the saved state, which is what one save appends. The layout
//! is in no draft.
//!
//! | Bytes | Holds |
//! |---|---|
//! | 5, 1 | `ZOMRW` and the format, 2 |
//! | 4, 4 | The length of the rest, little-endian, and the CRC-32 of the header so far |
//! | 24 | A nonce |
//! | any | The content under XChaCha20-Poly1305, with the previous piece's nonce as associated data |
//! | 4 | The CRC-32 of the nonce and the ciphertext, which tells damage from the wrong keys |

use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305,
    aead::{Aead, Payload},
};
use omr_ring::Xof;
use zcash_omr_protocol::{checked, with_checksum};
use zeroize::Zeroizing;

use super::{damaged, foreign};
use crate::{Keys, Result};

pub(super) const MAGIC: &[u8] = b"ZOMRW";
pub(super) const VERSION: u8 = 2;
const HEADER_BYTES: usize = MAGIC.len() + 1 + 4 + 4;
/// What a piece adds to its content.
pub(super) const OVERHEAD: usize = HEADER_BYTES + 24 + 16 + 4;

/// The end of a piece, which the next one is chained to. The default is the start of the state.
#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    /// The bytes up to here.
    pub(super) length: usize,
    nonce: [u8; 24],
}

pub(super) struct Cipher<'a> {
    keys: &'a Keys,
    aead: XChaCha20Poly1305,
}

/// The length of the piece's rest, if `bytes` start with a sound header.
fn header(bytes: &[u8]) -> Option<usize> {
    let rest = bytes.get(..HEADER_BYTES).filter(|header| header.starts_with(MAGIC))?;
    let [VERSION, length @ ..] = &checked(rest)?[MAGIC.len()..] else { return None };
    Some(u32::from_le_bytes(length.try_into().ok()?) as usize)
}

impl<'a> Cipher<'a> {
    pub(super) fn new(keys: &'a Keys) -> Self {
        let key = keys.derive("zcash-omr/state-key", &[]).bytes(32);
        Self { keys, aead: XChaCha20Poly1305::new_from_slice(&key).expect("32 bytes") }
    }

    /// The piece with this content that follows `link`, which moves to its end.
    pub(super) fn seal(&self, link: &mut Link, content: &[u8]) -> Vec<u8> {
        // A nonce from the content needs no randomness, and repeats only with the same piece.
        let hash = Xof::new("zcash-omr/piece", &[&link.nonce, content]).bytes(32);
        let nonce: [u8; 24] = self.keys.derive("zcash-omr/piece-nonce", &hash).array();
        let ciphertext =
            self.aead.encrypt(&nonce.into(), Payload { msg: content, aad: &link.nonce });
        let rest = with_checksum([&nonce[..], &ciphertext.expect("it is under 256 GB")].concat());
        let header =
            with_checksum([MAGIC, &[VERSION], &(rest.len() as u32).to_le_bytes()].concat());
        *link = Link { length: link.length + header.len() + rest.len(), nonce };
        [header, rest].concat()
    }

    pub(super) fn decrypt(&self, sealed: &[u8], aad: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        let (nonce, msg) = sealed.split_first_chunk::<24>()?;
        self.aead.decrypt(nonce.into(), Payload { msg, aad }).ok().map(Zeroizing::new)
    }

    /// The content of the piece that follows `link` in `saved`, and its end. There is none at the end of
    /// the state, nor for a last piece that a power cut tore.
    pub(super) fn open(
        &self,
        saved: &[u8],
        link: &Link,
    ) -> Result<Option<(Zeroizing<Vec<u8>>, Link)>> {
        let (bytes, is_first) = (&saved[link.length..], link.length == 0);
        let rest = header(bytes).and_then(|length| bytes[HEADER_BYTES..].get(..length));
        let Some((rest, sealed)) = rest.and_then(|rest| Some((rest, checked(rest)?))) else {
            let is_last = (1..bytes.len()).all(|offset| header(&bytes[offset..]).is_none());
            return if is_last && !is_first { Ok(None) } else { Err(damaged()) };
        };
        let content = self.decrypt(sealed, &link.nonce).ok_or_else(if is_first {
            foreign
        } else {
            damaged
        })?;
        let nonce = *sealed.first_chunk().expect("it was decrypted");
        Ok(Some((content, Link { length: link.length + HEADER_BYTES + rest.len(), nonce })))
    }
}
