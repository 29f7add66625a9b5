use std::ops::Range;

use omr_ring::{
    DecodeError, Xof,
    bfv::{Encryptor, Randomness, SecretKey},
    slots::SlotCodec,
};
use zeroize::{Zeroize, Zeroizing};

use crate::{
    Error, Layout, PARAMETERS, RUN_ENTRIES,
    batch_code::{self, Placement},
    code,
    layout::{CHUNK_BYTES, DATA_LIMBS, N, QUERY_LIMBS, TAG_BYTES, tag},
};

/// One slot that a query reads.
#[derive(Zeroize)]
struct Read {
    /// Its place in the wanted list; dummies come after.
    query: usize,
    index: u64,
    column: usize,
    slot: usize,
}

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
        let reads = schedule_reads(&layout, runs.start, &indices);
        let (secret, codec) =
            (SecretKey::generate(PARAMETERS, random), SlotCodec::new(N, PARAMETERS.plaintext));

        // The server's multiplication scales a product by −Q, so one of the two ones undoes that.
        let t = u64::from(PARAMETERS.plaintext);
        let scale = t - u64::from(PARAMETERS.modulus_remainder());
        Ok(Self {
            encryptor: secret.encryptor_with(randomness),
            codewords: Zeroizing::new(
                reads.iter().map(|read| code::codeword(read.column)).collect(),
            ),
            extractor: Extractor { layout, secret, codec, reads, wanted: wanted.len() },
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
        let Self { extractor, mut encryptor, .. } = self;
        push_switching_key(&mut encryptor, &extractor.secret.squared(), QUERY_LIMBS, 1);
        for exponent in extractor.layout.rotation_exponents().into_iter().flatten() {
            let (key, special_prime) =
                (extractor.secret.substituted(exponent), PARAMETERS.primes[DATA_LIMBS]);
            push_switching_key(&mut encryptor, &key, DATA_LIMBS, special_prime);
        }
        Query { bytes: encryptor.finish(), extractor }
    }
}

fn schedule_reads(layout: &Layout, first_run: u64, indices: &[u64]) -> Zeroizing<Vec<Read>> {
    let read = |query: usize, copy: usize| {
        let index = indices[query];
        let (run, offset) = (index / RUN_ENTRIES as u64, (index % RUN_ENTRIES as u64) as usize);
        let column = (run - first_run) as usize * layout.copies + copy;
        Read { query, index, column, slot: Placement::new(run, copy).slot(offset) }
    };
    let buckets =
        |query| (0..layout.copies).map(|copy| layout.bucket_of(read(query, copy).slot)).collect();
    let choices = Zeroizing::new((0..indices.len()).map(buckets).collect::<Vec<Vec<_>>>());
    let owners = batch_code::schedule(&choices, layout.buckets);
    Zeroizing::new(owners.into_iter().flatten().map(|(query, copy)| read(query, copy)).collect())
}

/// A key that switches from `from` to the secret: for each of the first `digits` primes, an
/// encryption of `factor` · `from` modulo that prime and of zero modulo the others.
fn push_switching_key(encryptor: &mut Encryptor, from: &[i64], digits: usize, factor: u32) {
    for digit in 0..digits {
        let mut factors = [0; QUERY_LIMBS];
        factors[digit] = factor.into();
        encryptor.push_phase(from, &factors);
    }
}

/// Reads the answer to one [`Query`].
pub struct Extractor {
    layout: Layout,
    pub(crate) secret: SecretKey,
    codec: SlotCodec,
    reads: Zeroizing<Vec<Read>>,
    wanted: usize,
}

impl Extractor {
    /// The size of the answer.
    pub fn answer_bytes(&self) -> usize {
        self.layout.answer_bytes()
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
        mut replies: Vec<Zeroizing<Vec<u64>>>,
    ) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let layout = &self.layout;
        let (mut payloads, mut intact) = (vec![None; layout.batch], true);
        for read in self.reads.iter() {
            let mut entry = Vec::with_capacity(layout.chunks() * CHUNK_BYTES);
            for chunk in 0..layout.chunks() {
                let slot = &mut replies[chunk / layout.lanes()]
                    [layout.rotated(read.slot, chunk % layout.lanes())];
                entry.extend_from_slice(&slot.to_le_bytes()[..CHUNK_BYTES]);
                *slot >>= 8 * CHUNK_BYTES;
            }
            let (payload, rest) = entry.split_at(layout.payload_bytes);
            intact &= rest[..TAG_BYTES] == tag(read.index, payload);
            entry.truncate(layout.payload_bytes);
            payloads[read.query] = Some(entry);
        }
        intact &=
            replies.iter().flat_map(|slots| slots.iter()).fold(0, |any, slot| any | slot) == 0;
        payloads.truncate(self.wanted);
        if intact { Ok(payloads) } else { Err(Error::CorruptAnswer) }
    }
}
