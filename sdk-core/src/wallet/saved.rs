//! The saved state: `ZOMRW`, a version byte, a nonce, the ledger in postcard under
//! XChaCha20-Poly1305, and a CRC-32, which tells damage from the wrong keys.

use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305,
    aead::{Aead, Payload},
};
use zeroize::Zeroizing;

use super::ledger::Ledger;
use crate::{Error, Keys, Result, error::error, protocol::wire};

const MAGIC: &[u8] = b"ZOMRW";
const VERSION: u8 = 1;
/// Room for over a million payments with full memos.
const MAX_BYTES: usize = 1 << 30;

fn cipher(keys: &Keys) -> XChaCha20Poly1305 {
    XChaCha20Poly1305::new_from_slice(&keys.derive("zcash-omr/state-key", &[]).bytes(32))
        .expect("32 bytes")
}

/// The size of the ledger before it is sealed.
pub(super) fn size(ledger: &Ledger) -> usize {
    postcard::serialize_with_flavor(ledger, postcard::ser_flavors::Size::default())
        .expect("the ledger is plain data")
}

/// Seals the ledger, with zeros after it up to `padded` bytes.
pub(super) fn seal(keys: &Keys, ledger: &Ledger, padded: usize) -> Vec<u8> {
    // Sized first, since a growing buffer would leave copies behind.
    let mut plaintext = Zeroizing::new(vec![0; size(ledger).max(padded)]);
    postcard::to_slice(ledger, &mut plaintext).expect("the size was measured");
    encrypt(keys, &plaintext)
}

/// The saved state with this content.
pub fn encrypt(keys: &Keys, plaintext: &[u8]) -> Vec<u8> {
    // A nonce from the content needs no randomness, and repeats only with the same state.
    let nonce: [u8; 24] = keys.derive("zcash-omr/state-nonce", plaintext).array();
    let ciphertext =
        cipher(keys).encrypt(&nonce.into(), Payload { msg: plaintext, aad: &[VERSION] });
    wire::with_checksum(
        [MAGIC, &[VERSION], &nonce, &ciphertext.expect("the ledger is under 256 GB")].concat(),
    )
}

fn damaged() -> Error {
    error!(
        InvalidState,
        "the saved state is damaged or cut off: sync a new wallet from its birthday"
    )
}

pub(super) fn open(keys: &Keys, saved: &[u8]) -> Result<Ledger> {
    // Anyone with the incoming viewing key can seal a state, so its content is checked too.
    postcard::from_bytes(&decrypt(keys, saved)?).ok().filter(Ledger::is_sound).ok_or_else(damaged)
}

/// The content of a saved state.
pub fn decrypt(keys: &Keys, saved: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
    if saved.len() > MAX_BYTES {
        return Err(error!(TooLarge, "the saved state is over the limit of 1 GiB"));
    }
    match saved.strip_prefix(MAGIC) {
        None => return Err(error!(InvalidState, "this is not a saved zcash-omr wallet")),
        Some([version, ..]) if *version > VERSION => {
            return Err(error!(
                InvalidState,
                "the saved state has format {version}, from a later release: upgrade to open it"
            ));
        }
        Some(_) => {}
    }
    let content = wire::checked(saved).and_then(|content| content.get(MAGIC.len() + 1..));
    let (nonce, ciphertext) =
        content.and_then(<[u8]>::split_first_chunk::<24>).ok_or_else(damaged)?;
    let plaintext =
        cipher(keys).decrypt(nonce.into(), Payload { msg: ciphertext, aad: &[VERSION] });
    plaintext
        .map(Zeroizing::new)
        .map_err(|_| error!(InvalidState, "the saved state belongs to another account or network"))
}
