//! The client's cryptography: sealing notes and blocks, and its half of the homomorphic permutation.

use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305,
    aead::{Aead, Payload},
};
use omr_ring::{Xof, bfv::SecretKey, bits, slots::power};
use zeroize::Zeroizing;

use crate::{
    Shape,
    parameters::{LIMBS, PLAINTEXT_BITS},
};

pub(crate) type Bytes = Zeroizing<Vec<u8>>;
/// Names one version of a record. Its block opens under no other.
pub(crate) type Stamp = [u8; 8];

pub(crate) struct Secrets {
    shape: Shape,
    cipher: XChaCha20Poly1305,
    pub(crate) key: SecretKey,
}

impl Secrets {
    pub(crate) fn new(secret: &[u8; 32], shape: Shape) -> Self {
        let mut stream = Xof::new("onion-oram/secrets", &[secret, &shape.to_bytes()]);
        let cipher = XChaCha20Poly1305::new_from_slice(&stream.bytes(32)).expect("32 bytes");
        Self { shape, cipher, key: SecretKey::generate(shape.set().ring, &mut stream) }
    }

    pub(crate) fn seal(&self, aad: &[u8], msg: &[u8], random: &mut Xof) -> Vec<u8> {
        let nonce: [u8; 24] = random.array();
        let sealed = self.cipher.encrypt(&nonce.into(), Payload { msg, aad });
        [&nonce[..], &sealed.expect("it is small")].concat()
    }

    pub(crate) fn open(&self, aad: &[u8], sealed: &[u8]) -> Option<Bytes> {
        let (nonce, msg) = sealed.split_first_chunk::<24>()?;
        self.cipher.decrypt(nonce.into(), Payload { msg, aad }).ok().map(Zeroizing::new)
    }

    /// The block for a value, or the mark of a record whose value is lost. It looks the same.
    pub(crate) fn seal_block(
        &self,
        stamp: &Stamp,
        value: Option<&[u8]>,
        random: &mut Xof,
    ) -> Vec<u8> {
        let (length, value) =
            value.map_or((u32::MAX, &[][..]), |value| (value.len() as u32, value));
        let mut padded = Zeroizing::new(vec![0; 4 + self.shape.value_bytes()]);
        padded[..4].copy_from_slice(&length.to_le_bytes());
        padded[4..][..value.len()].copy_from_slice(value);
        self.seal(stamp, &padded, random)
    }

    /// Whether a slot holds exactly the block with this stamp, or with none a dummy; and its value. The
    /// work is the same for both, so that the time does not show which it is.
    pub(crate) fn open_slot(&self, stamp: Option<Stamp>, slot: &[u8]) -> (bool, Option<Bytes>) {
        let (block, rest) = slot.split_at(self.shape.block_bytes());
        let padded = self.open(&stamp.unwrap_or_default(), block).filter(|_| stamp.is_some());
        let is_zero = |bytes: &[u8]| bytes.iter().fold(0, |any, byte| any | byte) == 0;
        let is_intact = is_zero(rest) & (padded.is_some() | (is_zero(block) & stamp.is_none()));
        let value = padded.and_then(|padded| {
            let (length, value) = padded.split_first_chunk()?;
            Some(Zeroizing::new(value.get(..u32::from_le_bytes(*length) as usize)?.to_vec()))
        });
        (is_intact, value)
    }

    /// The chunks of a slot that the server sent: a block and zeros, or for a dummy only zeros.
    pub(crate) fn decrypt(&self, reply: &[u8]) -> Bytes {
        let set = self.shape.set();
        let mut block = Zeroizing::new(Vec::with_capacity(self.shape.chunks() * set.chunk_bytes()));
        for chunk in reply.chunks_exact(set.ring.reply_bytes()) {
            bits::pack(
                self.key.decrypt(chunk).iter().map(|&x| x as u32),
                PLAINTEXT_BITS,
                &mut block,
            );
        }
        block
    }

    /// One key of the expansion, seeded: for each prime and digit, the old secret times the digit's
    /// weight modulo that prime, and zero modulo the others.
    pub(crate) fn switching_key(&self, number: usize, random: &mut Xof) -> Vec<u8> {
        let (set, mut encryptor) = (self.shape.set(), self.key.encryptor(random));
        let from = match number < set.depth() {
            true => self.key.substituted(set.exponent(number)),
            false => self.key.squared(),
        };
        let (digits, width) = set.digits(number);
        for row in 0..set.key_rows(number) {
            let mut factors = [0; LIMBS];
            factors[row / digits] = 1 << (row % digits * width);
            encryptor.push_phase(&from, &factors);
        }
        encryptor.finish()
    }

    /// Algorithm 5: the bits times P/N, N to a seeded ciphertext, in the order that the expansion
    /// yields them.
    pub(crate) fn pack(&self, bits: &[bool], random: &mut Xof) -> Vec<u8> {
        let (set, mut encryptor) = (self.shape.set(), self.key.encryptor(random));
        let (degree, q) = (set.ring.degree, set.ring.primes[0]);
        let mut factors = [0; LIMBS];
        factors[0] = (set.ring.primes[1..].iter())
            .fold(power(degree as u32, q - 2, q).into(), |x, &p| x * u64::from(p) % u64::from(q));
        for bits in bits.chunks(degree) {
            let mut polynomial = Zeroizing::new(vec![0; degree]);
            for (index, &bit) in bits.iter().enumerate() {
                polynomial[index.reverse_bits() >> (usize::BITS - degree.ilog2())] = bit.into();
            }
            encryptor.push_phase(&polynomial, &factors);
        }
        encryptor.finish()
    }
}
