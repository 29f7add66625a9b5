use omr_ring::{DecodeError, Xof, bfv::SecretKey};
use zeroize::Zeroizing;

use super::{MAX_SQUARED_NORM, PACK_DIGEST_BYTES, PACK_ROWS, PARAMETERS, PARTS, READ};
use crate::compact::{self, ClueSecret};

/// Reads the digests made with one detection key.
pub struct Decoder(pub(super) SecretKey);

impl Decoder {
    /// Draws a BFV key, and returns it with the detection key: the encryptions of −s′ᵢ(X^256).
    pub fn generate(secret: &ClueSecret, random: &mut Xof) -> (Self, Vec<u8>) {
        let key = SecretKey::generate(PARAMETERS, random);
        let mut encryptor = key.encryptor(random);
        let mut message = Zeroizing::new(vec![0; PARAMETERS.degree]);
        for part in 0..PARTS {
            for j in 0..READ {
                // Coefficient j of s′ᵢ is s[64j − i], negated where the index wraps.
                let index = (compact::DEGREE + PARTS * j - part) % compact::DEGREE;
                let sign = if PARTS * j < part { 1 } else { -1 };
                message[j * PACK_ROWS] = sign * i64::from(secret.coefficients()[index]);
            }
            encryptor.push_plaintext(&message);
        }
        let detection_key = encryptor.finish();
        (Self(key), detection_key)
    }

    /// The matching rows of a digest of `packs` packs, ascending, counted from the first pack's
    /// first row. Only the length can be wrong: damaged content gives wrong matches.
    pub fn matches(&self, digest: &[u8], packs: usize) -> Result<Vec<usize>, DecodeError> {
        DecodeError::check_length(digest, packs.saturating_mul(PACK_DIGEST_BYTES))?;
        let mut matches = Vec::new();
        for (pack, reply) in digest.chunks_exact(PACK_DIGEST_BYTES).enumerate() {
            let mut norms = Zeroizing::new([0; PACK_ROWS]);
            for values in self.0.decrypt(reply).chunks_exact(PACK_ROWS) {
                for (norm, &value) in norms.iter_mut().zip(values) {
                    *norm += i32::from(compact::centre(value as u16)).pow(2);
                }
            }
            let rows = (0..PACK_ROWS).filter(|&row| norms[row] <= MAX_SQUARED_NORM);
            matches.extend(rows.map(|row| pack * PACK_ROWS + row));
        }
        Ok(matches)
    }
}
