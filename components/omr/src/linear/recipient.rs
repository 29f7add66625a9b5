use std::ops::Range;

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

    /// The last `limit` matches among `rows`, in order, and the number of all of them. Rows count from the
    /// start of the digest, which ends with the pack of the last.
    ///
    /// The time taken does not depend on how many match. Only the digest's length can be wrong:
    /// damaged content gives wrong matches.
    pub fn matches(
        &self,
        digest: &[u8],
        rows: Range<usize>,
        limit: usize,
    ) -> Result<(Vec<usize>, usize), DecodeError> {
        DecodeError::check_length(digest, rows.end.div_ceil(PACK_ROWS) * PACK_DIGEST_BYTES)?;
        // Every row is written, and only a match moves on to the next place.
        let (mut matches, mut count) = (vec![usize::MAX; limit + 1], 0);
        for (pack, reply) in digest.chunks_exact(PACK_DIGEST_BYTES).enumerate().rev() {
            let mut norms = Zeroizing::new([0; PACK_ROWS]);
            for values in self.0.decrypt(reply).chunks_exact(PACK_ROWS) {
                for (norm, &value) in norms.iter_mut().zip(values) {
                    *norm += i32::from(compact::centre(value as u16)).pow(2);
                }
            }
            for (row, &norm) in (pack * PACK_ROWS..(pack + 1) * PACK_ROWS).zip(norms.iter()).rev() {
                matches[count.min(limit)] = row;
                count += usize::from((norm <= MAX_SQUARED_NORM) & rows.contains(&row));
            }
        }
        matches.truncate(count.min(limit));
        matches.reverse();
        Ok((matches, count))
    }
}
