use omr_ring::{
    DecodeError, Xof,
    bfv::SecretKey,
    slots::{self, SlotCodec},
};
use zeroize::Zeroizing;

use super::{Error, Parameters, Request, field::Field};

/// What a digest held.
#[derive(Debug, PartialEq, Eq)]
pub enum Decoded {
    /// Every matching row, ascending, with its record.
    Rows(Vec<(u64, Vec<u8>)>),
    /// More rows matched than the capacity, or the digest is damaged.
    Overflow,
}

/// Makes one detection key, and reads its digests.
///
/// Everything follows from a seed, so an upload can resume at any chunk. One seed must serve only
/// one clue secret and one parameter set.
pub struct Recipient {
    parameters: Parameters,
    seed: Zeroizing<[u8; 32]>,
    codec: SlotCodec,
}

impl Recipient {
    /// The recipient with this secret seed.
    pub fn new(parameters: Parameters, seed: &[u8; 32]) -> Self {
        Self {
            parameters,
            seed: Zeroizing::new(*seed),
            codec: SlotCodec::new(parameters.degree, parameters.plaintext()),
        }
    }

    /// The one BFV secret, for use on the primes of `bfv`.
    pub(super) fn secret(&self, bfv: omr_ring::bfv::Parameters) -> SecretKey {
        SecretKey::generate(bfv, &mut Xof::new("omr/constant/secret", &[&self.seed[..]]))
    }

    /// One chunk of the detection key for the clue secret with these coefficients. Only that chunk
    /// is ever in memory.
    ///
    /// # Panics
    /// If there is no such chunk, or the clue secret is of another suite.
    pub fn chunk(&self, chunk: usize, clue_secret: &[i16]) -> Vec<u8> {
        assert_eq!(clue_secret.len(), self.parameters.clue_degree());
        let bfv = self.parameters.chunk_bfv(chunk).expect("a chunk of the key");
        let mut random =
            Xof::new("omr/constant/chunk", &[&self.seed[..], &(chunk as u32).to_le_bytes()]);
        let secret = self.secret(bfv);
        let mut encryptor = secret.encryptor(&mut random);
        match self.parameters.digit_of(chunk) {
            // s and then −s, over and over: every shift of s in the negacyclic ring is a rotation.
            None => {
                let signed = [1, -1]
                    .into_iter()
                    .flat_map(|sign| clue_secret.iter().map(move |&s| sign * i64::from(s)));
                let residues = signed.map(|s| (s + ((s >> 63) & i64::from(bfv.plaintext))) as u64);
                let mut slots = Zeroizing::new(vec![0; bfv.degree]);
                slots.iter_mut().zip(residues.cycle()).for_each(|(slot, residue)| *slot = residue);
                encryptor.push_plaintext(&self.codec.encode(&slots));
            }
            Some((key, digit)) => {
                let old_secret = match key.rotation {
                    Some(places) => {
                        secret.substituted(slots::rotation_exponent(bfv.degree, places))
                    }
                    None => secret.squared(),
                };
                let factor = |(i, &prime): (usize, &u32)| {
                    let special = bfv.primes[key.limbs..]
                        .iter()
                        .fold(1, |product, &p| product * u64::from(p) % u64::from(prime));
                    if i / key.special == digit { special } else { 0 }
                };
                encryptor.push_phase(
                    &old_secret,
                    &bfv.primes.iter().enumerate().map(factor).collect::<Vec<_>>(),
                );
            }
        }
        encryptor.finish()
    }

    /// Reads a digest. Whether it fails depends only on the digest's length.
    pub fn decode(&self, request: &Request, digest: &[u8]) -> Result<Decoded, Error> {
        DecodeError::check_length(digest, request.digest_bytes())?;
        let bfv = self.parameters.bfv(0);
        let (secret, field) = (self.secret(bfv), Field::new(bfv.plaintext));
        let mut halves = Zeroizing::new(Vec::with_capacity(request.periods().sum()));
        for (reply, period) in digest.chunks_exact(bfv.reply_bytes()).zip(request.periods()) {
            let slots = self.codec.decode(secret.decrypt(reply));
            halves.extend(
                (0..period).map(|first| field.reduce(slots[first..].iter().step_by(period).sum())),
            );
        }
        Ok(request.solve(halves.as_chunks().0).map_or(Decoded::Overflow, Decoded::Rows))
    }

    /// How many bits a digest's noise could grow by. For tests and benchmarks: not constant-time.
    pub fn noise_margin(&self, digest: &[u8]) -> f64 {
        let bfv = self.parameters.bfv(0);
        let secret = self.secret(bfv);
        digest
            .chunks_exact(bfv.reply_bytes())
            .map(|reply| secret.noise_margin(reply))
            .fold(f64::INFINITY, f64::min)
    }
}
