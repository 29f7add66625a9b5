//! Phase 1: ClueToPackedPV.

use omr_ring::{
    kernel::Isa,
    levelled::{BabySteps, Ciphertext, Evaluator, InnerSum, SwitchingKey},
};
use rayon::prelude::*;

use super::{
    Error, Parameters,
    circuit::{Arithmetic, RangeCheck},
    parameters::{MATCH_KEYS, MATCH_LIMBS, MATCH_STEPS, Suite},
};
use crate::{compact, wide};

/// A clue of either suite modulo t: a, then the values of b that are range-checked.
pub struct Row(Vec<u32>);

impl From<&compact::Clue> for Row {
    /// Centred, so that b − as does not wrap around t.
    fn from(clue: &compact::Clue) -> Self {
        let t = super::COMPACT.plaintext() as i32;
        let values = clue.a().iter().copied().chain(compact::RANGE_CHECKED.map(|j| clue.b()[j]));
        Self(values.map(|x| i32::from(compact::centre(x)).rem_euclid(t) as u32).collect())
    }
}

impl From<&wide::Clue> for Row {
    fn from(clue: &wide::Clue) -> Self {
        Self(clue.0.clone())
    }
}

/// What phase 1 needs of a detection key, expanded. It serves any number of batches.
pub struct MatchKey {
    secret: BabySteps,
    pub(super) relinearisation: SwitchingKey,
    giant_step: SwitchingKey,
}

/// Computes both phases, on the current rayon pool.
pub struct Detector {
    pub(super) parameters: Parameters,
    pub(super) evaluator: Evaluator,
    pub(super) check: RangeCheck,
}

pub(super) struct Homomorphic<'a>(pub(super) &'a Evaluator, pub(super) &'a SwitchingKey);

impl Arithmetic for Homomorphic<'_> {
    type Value = Ciphertext;

    fn multiply(&self, x: &Ciphertext, y: &Ciphertext) -> Ciphertext {
        self.0.multiply(x, y, self.1)
    }

    fn combine(&self, terms: &[(u32, &Ciphertext)], constant: u32) -> Ciphertext {
        self.0.combine(terms, constant)
    }

    fn align(&self, values: &mut [Ciphertext]) {
        let limbs = values.iter().map(Ciphertext::limbs).min().unwrap_or(0);
        for value in values.iter_mut().filter(|value| value.limbs() > limbs) {
            *value = self.0.switch_to(value, limbs).into_owned();
        }
    }
}

impl Detector {
    /// A detector that runs on `isa`. Every instruction set gives the same bytes.
    pub fn new(parameters: Parameters, isa: Isa) -> Self {
        let evaluator = Evaluator::new(parameters.bfv(2 * parameters.limbs + 2), isa);
        Self { parameters, evaluator, check: RangeCheck::new(&parameters) }
    }

    /// Its parameters.
    pub fn parameters(&self) -> Parameters {
        self.parameters
    }

    /// Reads the key-switching key with this number, getting each chunk from `chunk`.
    pub(super) fn switching_key<E: From<Error>>(
        &self,
        key: usize,
        chunk: impl Fn(usize) -> Result<Vec<u8>, E>,
    ) -> Result<SwitchingKey, E> {
        let shape = self.parameters.keys()[key];
        let rows = self.parameters.chunks_of(key).map(chunk).collect::<Result<Vec<_>, E>>()?;
        Ok(self
            .evaluator
            .switching_key(&self.parameters.bfv(shape.limbs + shape.special), shape.limbs, &rows)
            .map_err(Error::from)?)
    }

    /// Expands phase 1's part of a detection key, getting each chunk from `chunk`.
    pub fn match_key<E: From<Error>>(
        &self,
        chunk: impl Fn(usize) -> Result<Vec<u8>, E>,
    ) -> Result<MatchKey, E> {
        let secret = self
            .evaluator
            .fresh(&self.parameters.bfv(self.parameters.limbs), &chunk(0)?)
            .map_err(Error::from)?;
        let [relinearisation, baby_step, giant_step] =
            MATCH_KEYS.map(|key| self.switching_key(key, &chunk));
        let secret = self.evaluator.baby_steps(&secret, MATCH_STEPS, &baby_step?);
        Ok(MatchKey { secret, relinearisation: relinearisation?, giant_step: giant_step? })
    }

    /// The match vector of one batch. Missing rows match nobody. It asks `wanted` every few seconds,
    /// and gives `None` once that says no.
    ///
    /// # Panics
    /// If there are too many rows, or they are of another suite.
    pub fn match_vector(
        &self,
        key: &MatchKey,
        rows: &[Row],
        wanted: impl Fn() -> bool,
    ) -> Option<Vec<u8>> {
        let powers = self.checked_powers();
        let length = self.parameters.clue_degree() + powers.len();
        assert!(
            rows.len() <= self.parameters.degree && rows.iter().all(|row| row.0.len() == length)
        );
        let (arithmetic, diagonals) =
            (Homomorphic(&self.evaluator, &key.relinearisation), self.diagonals(rows));
        let test = |j| {
            wanted().then(|| {
                self.check.test(&arithmetic, &self.decrypt_clues(key, rows, &diagonals, j))
            })
        };
        let tests: Vec<Ciphertext> = (0..powers.len()).map(test).collect::<Option<_>>()?;
        let weights = self.check.weight(&arithmetic, &tests);
        assert!(weights.limbs() >= MATCH_LIMBS, "the parameters leave room for compression");
        Some(self.evaluator.switch_to(&weights, MATCH_LIMBS).to_bytes())
    }

    fn checked_powers(&self) -> Vec<usize> {
        match self.parameters.suite {
            Suite::Compact => compact::RANGE_CHECKED.map(|j| j * compact::STRIDE).to_vec(),
            Suite::Wide => wide::KEPT.to_vec(),
        }
    }

    fn negate(&self, x: u32) -> u32 {
        if x == 0 { 0 } else { self.parameters.plaintext() - x }
    }

    /// Slot r of diagonal d is the coefficient of Y^(d − r) in row r's a, where Y^n = −1.
    pub(super) fn diagonals(&self, rows: &[Row]) -> Vec<Vec<u32>> {
        const BLOCK: usize = 16;
        let n = self.parameters.clue_degree();
        let mut diagonals = vec![vec![0; self.parameters.degree]; n];
        diagonals.par_chunks_mut(BLOCK).enumerate().for_each(|(block, diagonals)| {
            for (r, row) in rows.iter().enumerate() {
                for (diagonal, d) in diagonals.iter_mut().zip(block * BLOCK..) {
                    let power = d.wrapping_sub(r);
                    let value = row.0[power & (n - 1)];
                    diagonal[r] = if power & n == 0 { value } else { self.negate(value) };
                }
            }
        });
        diagonals
    }

    /// Value number `j` of b − as, for each row in its slot.
    pub(super) fn decrypt_clues(
        &self,
        key: &MatchKey,
        rows: &[Row],
        diagonals: &[Vec<u32>],
        j: usize,
    ) -> Ciphertext {
        let (n, half, power) =
            (diagonals.len(), self.parameters.degree / 2, self.checked_powers()[j]);
        let mut sums = vec![InnerSum::default(); n / MATCH_STEPS];
        sums.par_iter_mut().enumerate().for_each(|(giant, sum)| {
            // Rotation k brings s[r + k] to slot r, where it meets −a[power − r − k].
            self.evaluator.add_inner_sum(sum, &key.secret, |first, plaintexts| {
                for (plaintext, k) in plaintexts.iter_mut().zip(giant * MATCH_STEPS + first..) {
                    plaintext.copy_from_slice(&diagonals[(n + power - k) % n]);
                    if k <= power {
                        plaintext.iter_mut().for_each(|x| *x = self.negate(*x));
                    }
                    plaintext
                        .chunks_mut(half)
                        .for_each(|slots| slots.rotate_right(giant * MATCH_STEPS));
                }
            });
        });
        let mut values = self.evaluator.giant_steps(sums, MATCH_STEPS, &key.giant_step);
        // Far from zero modulo either suite's q, and within the range check's reach.
        let blank = u32::from(compact::MODULUS / 2);
        let b: Vec<u32> =
            (0..2 * half).map(|r| rows.get(r).map_or(blank, |row| row.0[n + j])).collect();
        self.evaluator.add_slots(&mut values, &b);
        values
    }
}
