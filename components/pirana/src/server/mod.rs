mod evaluator;
mod run;

use std::ops::Range;

use evaluator::{Ciphertext, Evaluator, Rotation, limb, limb_mut, term, zero};
use omr_ring::kernel::{Isa, Limb, Term};
use rayon::prelude::*;
pub use run::Run;

use crate::{
    Error, Layout, PARAMETERS, code,
    layout::{DATA_LIMBS, N, QUERY_LIMBS},
};

/// Columns are summed this many at a time: fewer than the 16 products that fit 64 bits, and few
/// enough for their selection vectors to stay in cache while the payloads stream past.
const GROUP_COLUMNS: usize = 12;

/// Encoded runs, wherever they are kept.
pub trait Database: Sync {
    /// Why a read or a query failed. Failing a read is also how to cancel an answer.
    type Error: From<Error> + Send;

    /// Block number `chunk` of what [`Server::encode_run`] gave for `run`. A database that is not
    /// in memory reads or encodes it into `buffer`, which has the right size.
    fn block<'a>(
        &'a self,
        run: u64,
        chunk: usize,
        buffer: &'a mut [u32],
    ) -> Result<&'a [u32], Self::Error>;
}

/// Encodes runs and answers queries, on the current rayon pool.
pub struct Server {
    evaluator: Evaluator,
    plaintext: Limb,
    slot_order: Vec<u32>,
}

impl Server {
    /// A server that runs on `isa`. Every instruction set gives the same bytes.
    pub fn new(isa: Isa) -> Self {
        let plaintext = Limb::new(PARAMETERS.plaintext, N, isa);
        Self { evaluator: Evaluator::new(isa), slot_order: plaintext.slot_order(), plaintext }
    }

    /// Setup, for one run: [`Layout::chunks`] blocks of [`Layout::block_words`] words. Entries past
    /// the end of `payloads` are zero.
    ///
    /// # Panics
    /// If there are too many payloads, or one has the wrong size.
    pub fn encode_run(&self, layout: &Layout, run: u64, payloads: &[&[u8]]) -> Vec<u32> {
        let run = Run::new(layout, run, payloads);
        let mut blocks = vec![0; layout.chunks() * layout.block_words()];
        (blocks.par_chunks_exact_mut(layout.block_words()).enumerate())
            .for_each(|(chunk, block)| self.encode_block(&run, chunk, block));
        blocks
    }

    /// Block number `chunk` of [`Self::encode_run`], for a database that keeps no encoded runs.
    ///
    /// # Panics
    /// If `block` has not [`Layout::block_words`] words, or the layout has no such chunk.
    pub fn encode_block(&self, run: &Run, chunk: usize, block: &mut [u32]) {
        assert_eq!(block.len(), run.layout().block_words());
        let mut values = vec![0; N];
        for (copy, plaintext) in block.chunks_exact_mut(DATA_LIMBS * N).enumerate() {
            run.slots(chunk, copy)
                .for_each(|(slot, value)| values[self.slot_order[slot] as usize] = value.into());
            self.plaintext.backward(&mut values);
            // Centred coefficients, without which the noise would not fit.
            for (modulus, part) in self.evaluator.limbs.iter().zip(plaintext.chunks_exact_mut(N)) {
                modulus.lift(part, &values, PARAMETERS.plaintext);
            }
        }
    }

    /// Answer (Algorithms 3 to 5 and 7 to 9). A malformed query is refused before any read.
    pub fn answer<D: Database>(
        &self,
        layout: &Layout,
        runs: Range<u64>,
        query: &[u8],
        database: &D,
    ) -> Result<Vec<u8>, D::Error> {
        let mut ciphertexts =
            PARAMETERS.expand(query, layout.query_ciphertexts(&runs)?).map_err(Error::from)?;
        ciphertexts.par_iter_mut().for_each(|ciphertext| self.evaluator.transform(ciphertext));
        let (codewords, keys) = ciphertexts.split_at(layout.code_length(&runs)?);
        let (relinearisation, keys) = keys.split_at(QUERY_LIMBS);
        let mut keys = keys.chunks_exact(DATA_LIMBS);
        let [before, after] = layout.rotation_exponents().map(|exponent| {
            exponent.map(|exponent| {
                self.evaluator.rotation(exponent, keys.next().expect("the size was checked"))
            })
        });

        let mut sums = vec![zero(DATA_LIMBS); layout.chunks().div_ceil(layout.alpha)];
        let group_runs = GROUP_COLUMNS / layout.copies;
        for first in runs.clone().step_by(group_runs) {
            let group = first..runs.end.min(first + group_runs as u64);
            let column = |run: u64| (run - runs.start) as usize * layout.copies;
            let select = |column| {
                self.selection_vectors(layout, column, codewords, relinearisation, before.as_ref())
            };
            let selections: Vec<_> =
                (column(group.start)..column(group.end)).into_par_iter().map(select).collect();
            self.inner_product(layout, group, &selections, database, &mut sums)?;
        }
        let replies = sums.par_chunks(layout.lanes() / layout.alpha);
        Ok(replies
            .map(|sums| self.rotate_and_sum(sums, after.as_ref()))
            .collect::<Vec<_>>()
            .concat())
    }

    /// The equality operator for one column, and its first α rotations.
    fn selection_vectors(
        &self,
        layout: &Layout,
        column: usize,
        codewords: &[Ciphertext],
        relinearisation: &[Ciphertext],
        rotation: Option<&Rotation>,
    ) -> Vec<Ciphertext> {
        let [i, j] = code::codeword(column);
        let mut vectors =
            vec![self.evaluator.multiply(&codewords[i], &codewords[j], relinearisation)];
        for previous in 0..layout.alpha - 1 {
            vectors.push(
                self.evaluator.rotate(&vectors[previous], rotation.expect("α > 1 has a key")),
            );
        }
        vectors
    }

    /// Adds each chunk of the group's columns, times its selection vector, to that chunk's sum.
    fn inner_product<D: Database>(
        &self,
        layout: &Layout,
        group: Range<u64>,
        selections: &[Vec<Ciphertext>],
        database: &D,
        sums: &mut [Ciphertext],
    ) -> Result<(), D::Error> {
        let buffer = || vec![0; selections.len() * DATA_LIMBS * N];
        sums.par_iter_mut().enumerate().try_for_each_init(buffer, |buffer, (number, sum)| {
            for chunk in number * layout.alpha..layout.chunks().min((number + 1) * layout.alpha) {
                let blocks = group.clone().zip(buffer.chunks_exact_mut(layout.block_words()));
                let blocks = blocks.map(|(run, buffer)| database.block(run, chunk, buffer));
                let blocks: Vec<&[u32]> = blocks.collect::<Result<_, _>>()?;
                for (i, modulus) in self.evaluator.limbs[..DATA_LIMBS].iter().enumerate() {
                    let columns = blocks
                        .iter()
                        .flat_map(|block| block.chunks_exact(DATA_LIMBS * N))
                        .zip(selections);
                    let terms: Vec<Term> = columns
                        .map(|(plaintext, vectors)| {
                            term(limb(plaintext, i), &vectors[chunk % layout.alpha], i)
                        })
                        .collect();
                    modulus.accumulate(
                        sum.each_mut().map(|polynomial| limb_mut(polynomial, i)),
                        &terms,
                    );
                }
            }
            Ok(())
        })
    }

    /// Interlaces the sums into one reply, by Horner's rule so that one rotation key is enough.
    fn rotate_and_sum(&self, sums: &[Ciphertext], rotation: Option<&Rotation>) -> Vec<u8> {
        let (last, earlier) = sums.split_last().expect("a reply has a chunk");
        let packed = earlier.iter().rev().fold(last.clone(), |packed, sum| {
            let mut packed =
                self.evaluator.rotate(&packed, rotation.expect("several sums have a key"));
            packed.iter_mut().zip(sum).for_each(|(packed, sum)| self.evaluator.add(packed, sum));
            packed
        });
        self.evaluator.reply(packed)
    }
}
