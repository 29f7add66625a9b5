//! Endemic OT (Figure 8) on ML-KEM-768. Here the server receives, as OT extension needs.
//!
//! The receiver sends r₀ and r₁, and key i is rᵢ + H(r₁₋ᵢ). It can make one of the two a key that it
//! owns, but not both.

use std::sync::LazyLock;

use fhe_math::zq::Modulus;
use ml_kem::EncapsulationKey768;
use omr_ring::{DecodeError, Xof, bits};
use zeroize::Zeroizing;

pub(crate) const COUNT: usize = 128;
const Q: u64 = 3329;
/// The coefficients of an encapsulation key's vector, which takes 12 bits for each.
const COEFFICIENTS: usize = 768;
const VECTOR_BYTES: usize = bits::packed_len(COEFFICIENTS, 12);
const CIPHERTEXT_BYTES: usize = 1088;
/// r₀, r₁, and the seed of the keys' matrix.
pub(crate) const OFFER_BYTES: usize = 2 * VECTOR_BYTES + 32;
pub(crate) const REPLY_BYTES: usize = 2 * CIPHERTEXT_BYTES;

static FIELD: LazyLock<Modulus> = LazyLock::new(|| Modulus::new(Q).expect("a valid modulus"));

pub(crate) type Seed = Zeroizing<[u8; 32]>;

fn uniform(stream: &mut Xof) -> Vec<u64> {
    (0..COEFFICIENTS).map(|_| stream.below(Q)).collect()
}

fn hash(number: usize, vector: &[u8], matrix: &[u8]) -> Vec<u64> {
    uniform(&mut Xof::new("leap/base/hash", &[&[number as u8], vector, matrix]))
}

fn encode(vector: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(VECTOR_BYTES);
    bits::pack(vector.iter().map(|&x| x as u32), 12, &mut bytes);
    bytes
}

fn decode(bytes: &[u8]) -> Result<Vec<u64>, DecodeError> {
    let vector: Vec<u64> = bits::unpack(bytes, 12).map(u64::from).collect();
    vector.iter().all(|&x| x < Q).then_some(vector).ok_or(DecodeError::Coefficient)
}

fn seed(number: usize, choice: u8, shared: &[u8]) -> Seed {
    Zeroizing::new(Xof::new("leap/base/seed", &[&[number as u8, choice], shared]).array())
}

/// The sender's side: both seeds of each transfer. It appends its reply to `reply`.
pub(crate) fn send(
    offers: &[u8],
    random: &mut Xof,
    reply: &mut Vec<u8>,
) -> Result<Vec<[Seed; 2]>, DecodeError> {
    DecodeError::check_length(offers, COUNT * OFFER_BYTES)?;
    let transfer = |(number, offer): (usize, &[u8])| {
        let (vectors, matrix) = offer.split_at(2 * VECTOR_BYTES);
        let mut encapsulate = |choice: usize| {
            let vector = |i: usize| &vectors[i * VECTOR_BYTES..][..VECTOR_BYTES];
            let mut key = decode(vector(choice))?;
            FIELD.add_vec(&mut key, &hash(number, vector(1 - choice), matrix));
            let key = [&encode(&key)[..], matrix].concat();
            let key = EncapsulationKey768::new(key[..].try_into().expect("a key's size"));
            let coins = Zeroizing::new(random.array::<32>());
            let (ciphertext, shared) =
                key.expect("it is reduced").encapsulate_deterministic((&*coins).into());
            reply.extend_from_slice(&ciphertext);
            Ok(seed(number, choice as u8, &Zeroizing::new(shared.0)[..]))
        };
        Ok([encapsulate(0)?, encapsulate(1)?])
    };
    offers.chunks_exact(OFFER_BYTES).enumerate().map(transfer).collect()
}

#[cfg(feature = "server")]
pub(crate) use receiver::Receiver;

#[cfg(feature = "server")]
mod receiver {
    use ml_kem::{Decapsulate, DecapsulationKey768, KeyExport};
    use subtle::ConditionallySelectable;

    use super::*;

    pub(crate) struct Receiver {
        /// Bit i is the choice in transfer i.
        pub(crate) choices: Zeroizing<u128>,
        /// What each decapsulation key expands from.
        keys: Zeroizing<Vec<[u8; 64]>>,
    }

    /// Swaps the halves of `pair` if `choice` is 1.
    fn swap_if(pair: &mut [u8], choice: u8) {
        let (first, second) = pair.split_at_mut(pair.len() / 2);
        first.iter_mut().zip(second).for_each(|(x, y)| u8::conditional_swap(x, y, choice.into()));
    }

    impl Receiver {
        pub(crate) fn new(random: &mut Xof) -> (Self, Vec<u8>) {
            let receiver = Self {
                choices: Zeroizing::new(u128::from_le_bytes(random.array())),
                keys: Zeroizing::new((0..COUNT).map(|_| random.array()).collect()),
            };
            let mut offers = Vec::with_capacity(COUNT * OFFER_BYTES);
            for number in 0..COUNT {
                let (key, choice) = receiver.transfer(number);
                let key = key.encapsulation_key().to_bytes();
                let (vector, matrix) = key.split_at(VECTOR_BYTES);
                let other = encode(&uniform(random));
                let mut own = decode(vector).expect("a key is reduced");
                FIELD.sub_vec(&mut own, &hash(number, &other, matrix));
                let mut pair = [encode(&own), other].concat();
                swap_if(&mut pair, choice);
                offers.extend(pair.iter().chain(matrix));
            }
            (receiver, offers)
        }

        fn transfer(&self, number: usize) -> (DecapsulationKey768, u8) {
            let key = DecapsulationKey768::from_seed(self.keys[number].into());
            (key, (*self.choices >> number & 1) as u8)
        }

        /// The chosen seed of each transfer.
        pub(crate) fn receive(&self, replies: &[u8]) -> Vec<Seed> {
            let transfer = |(number, reply): (usize, &[u8])| {
                let ((key, choice), mut pair) =
                    (self.transfer(number), Zeroizing::new(reply.to_vec()));
                swap_if(&mut pair, choice);
                let ciphertext = pair[..CIPHERTEXT_BYTES].try_into().expect("a ciphertext's size");
                seed(number, choice, &Zeroizing::new(key.decapsulate(ciphertext).0)[..])
            };
            replies.chunks_exact(REPLY_BYTES).enumerate().map(transfer).collect()
        }
    }
}
