//! The database's half: Setup and Answer.
//!
//! Selection vectors and rotations are exact, on 32-bit limbs. The inner product between them is nearly all of the
//! work, and runs in floating point, straight from the stored coefficients.

mod encoding;
mod evaluator;

use std::ops::Range;

use encoding::BLOCK_CHUNKS;
pub use encoding::{BLOCK_WORDS, run_blocks};
use evaluator::{Ciphertext, Evaluator, Rotation};
use omr_ring::{
    DecodeError,
    fft::{self, Double, Fft, Point, Term},
    kernel::{Isa, Limb},
    slots,
};
use rayon::prelude::*;

use crate::{
    Error, Layout, PARAMETERS,
    batch_code::Placement,
    code,
    layout::{self, N, QUERY_LIMBS, ROTATION_LIMBS},
};

/// Runs are summed this many at a time. Their transforms and selection vectors then stay in cache, and the sums,
/// which do not fit there, are passed over less often and rounded less often.
const GROUP_RUNS: u64 = 8;

/// c₀ and c₁ for each chunk of a block, as transformed fractions of their modulus.
type Sums = [Vec<Point<Double>>; 2];

/// An answer in the making.
pub struct Answer {
    query: ExpandedQuery,
    /// For each block.
    sums: Vec<Sums>,
}

struct ExpandedQuery {
    layout: Layout,
    runs: Range<u64>,
    codewords: Vec<Ciphertext>,
    relinearisation: Vec<Ciphertext>,
    rotations: Vec<Rotation>,
}

/// Encodes runs and answers queries, on the current rayon pool.
pub struct Server {
    evaluator: Evaluator,
    fft: Fft<Double>,
    plaintext: Limb,
    slot_order: Vec<u32>,
}

impl Server {
    /// A server that runs on `isa`. Every instruction set gives the same blocks, and answers that decrypt alike.
    pub fn new(isa: Isa) -> Self {
        let plaintext = Limb::new(PARAMETERS.plaintext, N, isa);
        Self {
            evaluator: Evaluator::new(isa),
            fft: Fft::new(N, isa),
            slot_order: plaintext.slot_order(),
            plaintext,
        }
    }

    /// Starts the answer to a query over `runs`.
    pub fn begin(&self, layout: Layout, runs: Range<u64>, query: &[u8]) -> Result<Answer, Error> {
        DecodeError::check_length(query, layout.query_bytes(&runs)?)?;
        let (code_length, steps) = (layout.code_length(&runs)?, layout.packing.steps);
        let (first, second) = query.split_at(query.len() - layout.rotation_key_bytes());
        let mut codewords = PARAMETERS.expand(first, code_length + QUERY_LIMBS)?;
        let mut keys = PARAMETERS.on_primes(ROTATION_LIMBS).expand(second, steps.len())?;
        (codewords.par_iter_mut().chain(&mut keys))
            .for_each(|ciphertext| self.evaluator.transform(ciphertext));
        let relinearisation = codewords.split_off(code_length);
        let rotation =
            |(key, &step)| self.evaluator.rotation(slots::rotation_exponent(N, step), key);
        let rotations = keys.into_iter().zip(steps).map(rotation).collect();
        let blocks = (0..run_blocks(layout.payload_bytes)).into_par_iter();
        Ok(Answer {
            query: ExpandedQuery { layout, runs, codewords, relinearisation, rotations },
            sums: blocks.map(|_| [self.fft.zero(), self.fft.zero()]).collect(),
        })
    }

    /// Reads and transforms each of `runs` once, and adds it to all the answers that cover it. These must be for
    /// payloads of one size. `read` fills a buffer with one block of a run's [encoding](Self::encode).
    pub fn sweep(
        &self,
        runs: Range<u64>,
        answers: &mut [&mut Answer],
        read: impl Fn(u64, usize, &mut [i16]) + Sync,
    ) {
        for first in runs.clone().step_by(GROUP_RUNS as usize) {
            let group = first..runs.end.min(first + GROUP_RUNS);
            // For each block, the sums of each answer that covers some of the group.
            let (mut selections, mut blocks) = (Vec::new(), Vec::new());
            for Answer { query, sums } in answers.iter_mut().map(|answer| &mut **answer) {
                let covered = group.start.max(query.runs.start)..group.end.min(query.runs.end);
                if !covered.is_empty() {
                    selections.push(self.select(query, covered, first));
                    blocks.resize_with(sums.len(), Vec::new);
                    blocks.iter_mut().zip(sums).for_each(|(block, sums)| block.push(sums));
                }
            }
            let points = (group.end - group.start) as usize * N / 2;
            let buffers = || (vec![0; BLOCK_WORDS], vec![Point::default(); points]);
            blocks.into_par_iter().enumerate().for_each_init(
                buffers,
                |(words, points), (block, sums)| {
                    for (run, points) in group.clone().zip(points.chunks_exact_mut(N / 2)) {
                        read(run, block, words);
                        let (coefficients, offsets) = encoding::split(words);
                        self.fft.forward(coefficients, offsets.map(f64::from), points);
                    }
                    for ([c0, c1], terms) in sums.into_iter().zip(&selections) {
                        self.fft.add_inner_product([c0, c1], points, terms);
                    }
                },
            );
        }
    }

    /// The equality operator: the selection vector of each column of `runs`, beside the points that it multiplies.
    /// Those count from the start of `first_run`.
    fn select(&self, query: &ExpandedQuery, runs: Range<u64>, first_run: u64) -> Vec<Term<f64>> {
        let copies = query.layout.copies;
        let columns_of = |run: u64| {
            let first_column = (run - query.runs.start) as usize * copies;
            let vectors = (first_column..first_column + copies).flat_map(|column| {
                let [x, y] = code::codeword(column).map(|place| &query.codewords[place]);
                (self.evaluator.multiply(x, y, &query.relinearisation))
                    .map(|polynomial| self.evaluator.to_fractions(polynomial))
            });
            let spectra = self.fft.spectra(&vectors.collect::<Vec<_>>());
            let (placement, first_point) =
                (Placement::new(run), (run - first_run) as usize * N / 2);
            let column = |(copy, [c0, c1]): (usize, &[Vec<_>; 2])| -> Vec<Term<f64>> {
                let sources = self.fft.substitution(placement.exponent(copy));
                let term = |j: usize| Term {
                    source: first_point + sources[j],
                    ciphertext: [c0[j], c1[j]],
                };
                (0..N / 2).map(term).collect()
            };
            spectra.as_chunks().0.iter().enumerate().map(column).collect::<Vec<_>>()
        };
        let columns: Vec<Vec<Term<f64>>> = runs.into_par_iter().flat_map_iter(columns_of).collect();
        let mut terms = Vec::with_capacity(columns.len() * N / 2);
        (0..N / 2).for_each(|j| terms.extend(columns.iter().map(|column| column[j])));
        terms
    }

    /// The answer, once each of its runs has been [swept](Self::sweep).
    pub fn finish(&self, Answer { query, sums }: Answer) -> Vec<u8> {
        let mut chunks: Vec<Ciphertext> = (sums.into_par_iter())
            .flat_map_iter(|mut sums| {
                sums.iter_mut().for_each(|points| self.fft.backward(points));
                let chunk = move |lane: usize| {
                    let fractions = |points| fft::coefficients::<Double>(points).map(|x| x[lane]);
                    sums.each_ref().map(|points| self.evaluator.first_limb(fractions(points)))
                };
                (0..BLOCK_CHUNKS).map(chunk)
            })
            .collect();
        chunks.truncate(layout::chunks(query.layout.payload_bytes));
        let replies = chunks.par_chunks(query.layout.packing.width).flat_map(|section| {
            query.rotations.par_iter().map(|rotation| self.rotate_and_sum(section, rotation))
        });
        replies.collect::<Vec<_>>().concat()
    }

    /// Packs a section into one reply, by Horner's rule so that one rotation key is enough.
    fn rotate_and_sum(&self, section: &[Ciphertext], rotation: &Rotation) -> Vec<u8> {
        let (last, earlier) = section.split_last().expect("a section has a chunk");
        let add = |sum: Ciphertext, chunk| self.evaluator.rotate_and_add(&sum, rotation, chunk);
        self.evaluator.reply(earlier.iter().rev().fold(last.clone(), add))
    }
}
