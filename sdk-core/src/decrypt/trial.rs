//! Trial decryption, as far as a filter that costs the same whether or not an output passes it.
//!
//! The filter looks at the plaintext's lead byte and the top bits of its value, as in [Equal work]
//! of the detector protocol draft.
//!
//! [Equal work]: zcash_omr_protocol::drafts::detector_protocol#equal-work

use chacha20::{
    ChaCha20,
    cipher::{KeyIvInit, StreamCipher, StreamCipherSeek},
};
use chacha20poly1305::{ChaCha20Poly1305, KeyInit, aead::Aead};
use orchard::note_encryption::{IronwoodDomain, OrchardDomain};
use sapling::note_encryption::SaplingDomain;
use zcash_note_encryption::{BatchDomain, Domain, EphemeralKeyBytes};
use zcash_omr_protocol::compact::Output;
use zeroize::{ZeroizeOnDrop, Zeroizing};
use zip32::Scope;

use super::{Decryptor, SCOPES};
use crate::Pool;

/// All ZEC together is under 2^51 zatoshis.
const VALUE_BITS: u32 = 51;
/// Where the value starts in a note's plaintext, after the lead byte and the diversifier.
const VALUE_OFFSET: usize = 1 + 11;
/// Where the memo starts in a note's plaintext.
const MEMO_OFFSET: usize = 52;

/// K^enc, the key of one note's ciphertext. It opens the memo with no further key agreement.
#[derive(Clone, PartialEq, Eq, ZeroizeOnDrop)]
pub(crate) struct NoteKey(pub(crate) [u8; 32]);

impl NoteKey {
    /// The memo without its trailing zeros, unless the ciphertext is not the note's.
    pub(crate) fn memo(&self, ciphertext: &[u8; 580]) -> Option<Vec<u8>> {
        let cipher = ChaCha20Poly1305::new((&self.0).into());
        let plaintext = Zeroizing::new(cipher.decrypt(&[0; 12].into(), &ciphertext[..]).ok()?);
        let memo = &plaintext[MEMO_OFFSET..];
        let length = memo.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        Some(memo[..length].to_vec())
    }

    /// What a compact ciphertext holds under this key.
    pub(super) fn plaintext(&self, ciphertext: &[u8; 52]) -> Zeroizing<[u8; 52]> {
        let mut plaintext = Zeroizing::new(*ciphertext);
        let mut keystream = ChaCha20::new((&self.0).into(), &[0; 12].into());
        // The first block keys Poly1305.
        keystream.seek(64);
        keystream.apply_keystream(&mut plaintext[..]);
        plaintext
    }
}

/// Whether an output's ephemeral key is a point. If not, its trial decryption is over at once.
pub(crate) fn has_valid_ephemeral_key(pool: Pool, output: &Output) -> bool {
    let bytes = EphemeralKeyBytes(output.ephemeral_key);
    match pool {
        Pool::Sapling => SaplingDomain::epk(&bytes).is_some(),
        _ => IronwoodDomain::epk(&bytes).is_some(),
    }
}

/// An output that passed the filter under one key. About one stranger's in a million does too.
#[derive(Clone)]
pub(crate) struct Trial {
    pub(crate) scope: Scope,
    /// What the output claims, which only opening it proves.
    pub(crate) value: u64,
    pub(crate) key: NoteKey,
}

impl Decryptor {
    /// What passes the filter, each with its place in `outputs`. An output can pass under both of a
    /// pool's keys, and is then listed twice.
    pub(crate) fn try_outputs(&self, pool: Pool, outputs: &[Output]) -> Vec<(usize, Trial)> {
        match pool {
            Pool::Sapling => try_batch::<SaplingDomain>(&self.sapling, outputs, &[1, 2]),
            Pool::Orchard => try_batch::<OrchardDomain>(&self.orchard, outputs, &[2]),
            _ => try_batch::<IronwoodDomain>(&self.orchard, outputs, &[3]),
        }
    }
}

fn try_batch<D: BatchDomain>(
    ivks: &[D::IncomingViewingKey],
    outputs: &[Output],
    lead_bytes: &[u8],
) -> Vec<(usize, Trial)> {
    let mut passed = Vec::new();
    if ivks.is_empty() {
        return passed;
    }
    let epks = D::batch_epk(outputs.iter().map(|output| EphemeralKeyBytes(output.ephemeral_key)));
    for (ivk, scope) in ivks.iter().zip(SCOPES) {
        let secrets = D::batch_ka_agree_dec(ivk, epks.iter().map(|(epk, _)| epk.as_ref()));
        let keys = D::batch_kdf(secrets.into_iter().zip(epks.iter().map(|(_, bytes)| bytes)));
        for (place, (key, output)) in keys.into_iter().zip(outputs).enumerate() {
            let Some(key) = key else { continue };
            let key = NoteKey(key.as_ref().try_into().expect("the KDF gives 32 bytes"));
            let plaintext = key.plaintext(&output.ciphertext);
            let value =
                u64::from_le_bytes(*plaintext[VALUE_OFFSET..].first_chunk().expect("52 bytes"));
            if lead_bytes.contains(&plaintext[0]) & (value >> VALUE_BITS == 0) {
                passed.push((place, Trial { scope, value, key }));
            }
        }
    }
    passed
}
