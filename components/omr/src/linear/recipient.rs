//! The recipient's half: making a detection key, and reading its digest.

use std::ops::Range;

use omr_ring::{
    DecodeError, Xof, bits,
    exact::{Factor, Ring},
};
use zeroize::Zeroizing;

use super::{
    DEGREE, ERROR_VARIANCE, MASK_BITS, MAX_SCORE, MODULUS_BITS, PACK_ROWS, PARTS, Shape,
    VALUE_BITS, public, score,
    shape::{MASK_BYTES, PACK_BYTES, SEED_BYTES},
};
use crate::compact::{self, ClueSecret, KEPT, MODULUS};

/// Q/q, rounded: what a coefficient of the clue secret is scaled by.
const SCALE: i64 = (1 << MODULUS_BITS) / MODULUS as i64;

/// Two secrets share one product, with the second this many bits up. Either's part is at most 2^20 in size.
const PAIR_SHIFT: u32 = 32;

/// One z(λ, j).
struct Secret {
    coefficients: Zeroizing<Vec<i64>>,
    factor: Factor,
}

/// Writes a detection key.
struct KeyWriter<'a> {
    ring: &'a Ring,
    random: &'a mut Xof,
    bytes: Vec<u8>,
}

impl KeyWriter<'_> {
    fn draw_secret(&mut self) -> Secret {
        let coefficients = self.random.ternary(DEGREE);
        Secret { factor: self.ring.factor(&coefficients), coefficients }
    }

    /// Appends −mask·z + e + `scale`·message. No secret may meet one mask twice.
    fn encrypt(&mut self, mask: &Factor, secret: &Secret, scale: i64, message: &[i64]) {
        let errors = self.random.binomial(ERROR_VARIANCE, DEGREE);
        let masked = self.ring.multiply(mask, &secret.factor);
        let c0 = (0..DEGREE).map(|i| errors[i] + scale * message[i] - masked[i]);
        bits::pack(c0.map(|x| x as u32 % (1 << MODULUS_BITS)), MODULUS_BITS, &mut self.bytes);
    }

    /// Encrypts each −s′ᵢ(X^64) under a new secret.
    fn push_clue_secret(&mut self, clue_secret: &ClueSecret) -> Secret {
        let (secret, mut message) = (self.draw_secret(), Zeroizing::new(vec![0; DEGREE]));
        for part in 0..PARTS {
            for j in 0..KEPT {
                // Coefficient j of s′ᵢ is s[32j − i], negated where the index wraps.
                let index = (compact::DEGREE + PARTS * j - part) % compact::DEGREE;
                let sign = if PARTS * j < part { 1 } else { -1 };
                message[j * PACK_ROWS] = sign * i64::from(clue_secret.coefficients()[index]);
            }
            self.encrypt(&self.ring.factor(&public::part_mask(part)), &secret, SCALE, &message);
        }
        secret
    }

    /// Draws twice as many secrets, and appends the keys that switch to them. A pack's key for the side that it
    /// is not on encrypts zero, so that the other child's mask drops out.
    fn push_level(&mut self, level: usize, children: &[Secret]) -> Vec<Secret> {
        let parents: Vec<Secret> = (0..2 * children.len()).map(|_| self.draw_secret()).collect();
        for side in 0..2 {
            let mask = self.ring.factor(&public::merging_mask(level, side));
            for (pack, secret) in parents.iter().enumerate() {
                let scale = i64::from(pack / children.len() == side) << (MODULUS_BITS - MASK_BITS);
                self.encrypt(&mask, secret, scale, &children[pack % children.len()].coefficients);
            }
        }
        parents
    }
}

/// Reads the digest that is made with one detection key.
pub struct Decoder {
    shape: Shape,
    ring: Ring,
    /// The secrets of each two packs in a group.
    pairs: Vec<Factor>,
    dither: Vec<i64>,
}

impl Decoder {
    /// Draws a detection key for a digest of this shape, and returns it beside its decoder.
    pub fn generate(shape: Shape, clue_secret: &ClueSecret, random: &mut Xof) -> (Self, Vec<u8>) {
        let (ring, seed) = (Ring::new(DEGREE), random.array::<SEED_BYTES>());
        let mut key = KeyWriter { ring: &ring, random, bytes: seed.to_vec() };
        let first = vec![key.push_clue_secret(clue_secret)];
        let last = (0..shape.levels).fold(first, |secrets, level| key.push_level(level, &secrets));
        let pair = |secrets: &[Secret]| {
            let both = |i| {
                secrets.iter().rev().fold(0, |high, z| (high << PAIR_SHIFT) + z.coefficients[i])
            };
            ring.factor(&Zeroizing::new(Vec::from_iter((0..DEGREE).map(both))))
        };
        let (key, pairs) = (key.bytes, last.chunks(2).map(pair).collect());
        (Self { shape, ring, pairs, dither: public::dither(&seed) }, key)
    }

    /// The shape that the key is for.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The last `limit` matches among `rows`, in order, and the number of all of them.
    ///
    /// The time taken does not depend on how many match. Only the digest's length can be wrong:
    /// damaged content gives wrong matches.
    ///
    /// # Panics
    /// If `rows` are not among the shape's.
    pub fn matches(
        &self,
        digest: &[u8],
        rows: Range<u64>,
        limit: usize,
    ) -> Result<(Vec<u64>, usize), DecodeError> {
        DecodeError::check_length(digest, self.shape.digest_bytes())?;
        // Every row is written, and only a match moves on to the next place.
        let (mut matches, mut count) = (vec![u64::MAX; limit + 1], 0);
        for group in (Shape { rows: rows.clone(), ..self.shape }).groups().rev() {
            for (pack, values) in self.decrypt(digest, group).rev() {
                let mut scores = Zeroizing::new([0; PACK_ROWS]);
                for values in values.chunks_exact(PACK_ROWS) {
                    scores.iter_mut().zip(values).for_each(|(sum, &value)| *sum += score(value));
                }
                for (place, &score) in scores.iter().enumerate().rev() {
                    let row = pack * PACK_ROWS as u64 + place as u64;
                    matches[count.min(limit)] = row;
                    count += usize::from((score <= MAX_SCORE) & rows.contains(&row));
                }
            }
        }
        matches.truncate(count.min(limit));
        matches.reverse();
        Ok((matches, count))
    }

    /// The number of each pack in a group, and its centred values. Value j of row k is at k + 64j.
    pub(super) fn decrypt(
        &self,
        digest: &[u8],
        group: u64,
    ) -> impl DoubleEndedIterator<Item = (u64, Zeroizing<Vec<i16>>)> {
        let size = self.shape.group_bytes();
        let bytes = &digest[(group - self.shape.groups().start) as usize * size..][..size];
        let (mask, packs) = bytes.split_at(MASK_BYTES);
        let mask = self.ring.factor(&public::unpack(mask, MASK_BITS));
        let products: Vec<_> =
            self.pairs.iter().map(|pair| self.ring.multiply(&mask, pair)).collect();
        packs.chunks_exact(PACK_BYTES).enumerate().map(move |(place, quadrants)| {
            // Half of the second's unit keeps a negative first from borrowing, and is 0 modulo the first's range.
            let own =
                |both: &i64| (both + (1 << (PAIR_SHIFT - 1))) >> (PAIR_SHIFT * (place % 2) as u32);
            let masked = products[place / 2].iter().map(own);
            let terms = bits::unpack(quadrants, VALUE_BITS).zip(masked.zip(&self.dither));
            let values = terms.map(|(quadrant, (masked, dither))| {
                let phase = (i64::from(quadrant) << (MASK_BITS - VALUE_BITS)) + masked - dither;
                let scaled = public::centred(phase, MASK_BITS) * i64::from(MODULUS);
                ((scaled + (1 << (MASK_BITS - 1))) >> MASK_BITS) as i16
            });
            (
                group * self.shape.group_packs() as u64 + place as u64,
                Zeroizing::new(values.collect()),
            )
        })
    }
}
