//! Making a query, and reading its answer.

use std::ops::Range;

use omr_ring::{
    DecodeError, Xof,
    bfv::{Encryptor, Randomness, SecretKey},
    slots::{self, SlotCodec},
};
use zeroize::Zeroizing;

use crate::{
    Error, Layout, PARAMETERS, RUN_ENTRIES, SECRET_WEIGHT,
    batch_code::{self, Read},
    code,
    layout::{CHUNK_BYTES, N, QUERY_LIMBS, ROTATION_LIMBS, tag},
    packing::Peeling,
};

/// A query, and what reads its answer.
pub struct Query {
    /// What the server gets: seeded ciphertexts, whose size depends on the layout and range alone.
    pub bytes: Vec<u8>,
    /// What the client keeps.
    pub extractor: Extractor,
}

impl Query {
    /// Algorithms 2 and 6: asks for the `wanted` entries of `runs`, under a fresh key. The batch is
    /// filled up with random entries, so the work does not depend on how many are wanted.
    pub fn new(
        layout: Layout,
        runs: Range<u64>,
        wanted: &[u64],
        random: &mut Xof,
    ) -> Result<Self, Error> {
        Ok(Draft::new(layout, runs, wanted, Box::new(random))?.finish())
    }
}

/// A [`Query`] that is made a ciphertext at a time, for a caller that must not hold its thread for long.
pub struct Draft<'a> {
    extractor: Extractor,
    encryptor: Encryptor<'a>,
    /// Each read's column, as the places of its ones.
    codewords: Zeroizing<Vec<[usize; code::WEIGHT]>>,
    /// The places of the codewords that are still to be encrypted.
    places: Range<usize>,
    /// The values of a codeword's two ones.
    ones: [u64; code::WEIGHT],
    rotation_keys: Vec<u8>,
}

impl<'a> Draft<'a> {
    /// Starts [`Query::new`].
    pub fn new(
        layout: Layout,
        runs: Range<u64>,
        wanted: &[u64],
        mut randomness: Randomness<'a>,
    ) -> Result<Self, Error> {
        let (code_length, random) = (layout.code_length(&runs)?, (*randomness).borrow_mut());
        let entries = runs.start * RUN_ENTRIES as u64..runs.end * RUN_ENTRIES as u64;
        if wanted.len() > layout.batch || !wanted.iter().all(|index| entries.contains(index)) {
            return Err(Error::Wanted);
        }
        let mut draw = |query: usize| {
            let dummy = entries.start + random.below(entries.end - entries.start);
            wanted.get(query).copied().unwrap_or(dummy)
        };
        let indices = Zeroizing::new((0..layout.batch).map(&mut draw).collect::<Vec<_>>());
        let (reads, peeling) = batch_code::schedule(&layout, runs.start, &indices, random);
        let sparse = random.fixed_weight::<N>(SECRET_WEIGHT);
        let secret =
            SecretKey::new(PARAMETERS, Zeroizing::new(sparse.iter().map(|&x| x.into()).collect()));
        let codec = SlotCodec::new(N, PARAMETERS.plaintext);

        // The server's multiplication scales a product by −Q, so one of the two ones undoes that.
        let t = u64::from(PARAMETERS.plaintext);
        let scale = t - u64::from(PARAMETERS.modulus_remainder());
        Ok(Self {
            rotation_keys: rotation_keys(&layout, &secret, random),
            encryptor: secret.encryptor_with(QUERY_LIMBS, randomness),
            codewords: Zeroizing::new(
                reads.iter().map(|read| code::codeword(read.column)).collect(),
            ),
            extractor: Extractor { layout, secret, codec, reads, peeling, wanted: wanted.len() },
            places: 0..code_length,
            ones: [1, (1..t).find(|x| x * scale % t == 1).expect("t is prime")],
        })
    }

    /// How many places of the codewords are still to be encrypted.
    pub fn remaining(&self) -> usize {
        self.places.len()
    }

    /// Encrypts the next of them.
    pub fn advanced(mut self) -> Self {
        let Some(place) = self.places.next() else { return self };
        let mut values = Zeroizing::new(vec![0; N]);
        for (read, codeword) in self.extractor.reads.iter().zip(self.codewords.iter()) {
            values[read.slot] =
                codeword.iter().zip(self.ones).map(|(&at, one)| u64::from(at == place) * one).sum();
        }
        self.encryptor.push_plaintext(&self.extractor.codec.encode(&values));
        self
    }

    /// Encrypts what is left of the codewords, and then the keys.
    pub fn finish(mut self) -> Query {
        while self.remaining() > 0 {
            self = self.advanced();
        }
        let Self { extractor, mut encryptor, rotation_keys, .. } = self;
        // The relinearisation key: for each prime, an encryption of s² modulo it and of zero modulo the others.
        let square = extractor.secret.squared();
        for digit in 0..QUERY_LIMBS {
            let factors: [u64; QUERY_LIMBS] = std::array::from_fn(|limb| u64::from(limb == digit));
            encryptor.push_phase(&square, &factors);
        }
        Query { bytes: [encryptor.finish(), rotation_keys].concat(), extractor }
    }
}

/// For each step, an encryption of the rotated secret times the special prime.
fn rotation_keys(layout: &Layout, secret: &SecretKey, random: &mut Xof) -> Vec<u8> {
    let mut encryptor = secret.encryptor_with(ROTATION_LIMBS, Box::new(random));
    for &step in layout.packing.steps {
        let rotated = secret.substituted(slots::rotation_exponent(N, step));
        encryptor.push_phase(&rotated, &[PARAMETERS.primes[1].into(), 0]);
    }
    encryptor.finish()
}

/// Reads the answer to one [`Query`].
pub struct Extractor {
    layout: Layout,
    pub(crate) secret: SecretKey,
    codec: SlotCodec,
    reads: Zeroizing<Vec<Read>>,
    peeling: Peeling,
    wanted: usize,
}

impl Extractor {
    /// The size of the answer.
    pub fn answer_bytes(&self) -> usize {
        self.layout.answer_bytes()
    }

    /// Gives away what the query reads.
    #[cfg(feature = "insecure")]
    pub fn disclose(&self) -> crate::Disclosed {
        let (indices, slots) = self.reads.iter().map(|read| (read.index, read.slot)).unzip();
        crate::Disclosed { layout: self.layout, indices, slots }
    }

    /// The payload of each wanted entry, in order, or `None` for one that the batch code could not
    /// place. Dummies and unread slots are checked too, so corruption is noticed whatever was wanted.
    pub fn extract(&self, answer: &[u8]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        self.assemble(self.replies(answer)?.map(|reply| self.decrypt(reply)).collect())
    }

    /// The ciphertexts of an answer. With the next two, this is [`Self::extract`] in parts.
    pub fn replies<'a>(
        &self,
        answer: &'a [u8],
    ) -> Result<impl Iterator<Item = &'a [u8]> + use<'a>, Error> {
        DecodeError::check_length(answer, self.answer_bytes())?;
        Ok(answer.chunks_exact(PARAMETERS.reply_bytes()))
    }

    /// The slots of one of [`Self::replies`].
    pub fn decrypt(&self, reply: &[u8]) -> Zeroizing<Vec<u64>> {
        self.codec.decode(self.secret.decrypt(reply))
    }

    /// The payloads in the slots of all of an answer's replies.
    pub fn assemble(
        &self,
        replies: Vec<Zeroizing<Vec<u64>>>,
    ) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let Layout { payload_bytes, batch, packing, .. } = self.layout;
        let sections = replies.chunks(packing.steps.len());
        let entry_bytes = sections.len() * packing.width * CHUNK_BYTES;
        let mut entries: Vec<Vec<u8>> =
            self.reads.iter().map(|_| Vec::with_capacity(entry_bytes)).collect();
        // The bits that a sound answer leaves at zero.
        let mut stray = 0;
        for section in sections {
            let mut cells = Zeroizing::new(Vec::with_capacity(section.len() * N));
            section.iter().for_each(|reply| cells.extend(reply.iter()));
            let chunks = self.peeling.unpack(&mut cells, PARAMETERS.plaintext.into());
            for (entry, chunks) in entries.iter_mut().zip(chunks.chunks_exact(packing.width)) {
                entry.extend(chunks.iter().flat_map(|&chunk| (chunk as u16).to_le_bytes()));
            }
            stray = cells.iter().fold(stray, |any, cell| any | cell);
            stray = chunks.iter().fold(stray, |any, chunk| any | chunk >> u16::BITS);
        }
        let mut payloads = vec![None; batch];
        for (read, mut entry) in self.reads.iter().zip(entries) {
            let mut expected = tag(read.index, &entry[..payload_bytes]).to_vec();
            expected.resize(entry_bytes - payload_bytes, 0);
            let rest = entry.drain(payload_bytes..).zip(expected);
            stray = rest.fold(stray, |any, (byte, expected)| any | u64::from(byte ^ expected));
            payloads[read.query] = Some(entry);
        }
        payloads.truncate(self.wanted);
        if stray == 0 { Ok(payloads) } else { Err(Error::CorruptAnswer) }
    }
}
