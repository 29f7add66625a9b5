//! Phase 2: the power sums, as one plaintext matrix times each match vector.

use omr_ring::levelled::{InnerSum, SwitchingKey};
use rayon::prelude::*;

use super::{
    Detector, Error, Request,
    field::{Element, Field, ONE, ZERO},
    parameters::{COMPRESSION_KEYS, COMPRESSION_STEPS as STEPS, MATCH_LIMBS},
    power_sums::ELEMENT_BYTES,
};

/// One row of the matrix. Its entry for a batch row is two products of that row's [`Factors`].
#[derive(Clone, Copy)]
struct Output {
    /// Where (x₀, ν·x₁) or (x₁, x₀) is, for a power x of the locator: the half that is wanted.
    power: u32,
    /// Where the other factor is: 1, or four bytes of the record.
    element: u32,
}

/// For one batch row: both forms of each power of its locator, then 0, 1 and its record.
type Factors = Vec<Element>;

/// A digest in the making.
pub struct Compressor<'a> {
    detector: &'a Detector,
    request: Request,
    field: Field,
    keys: [SwitchingKey; 2],
    /// For each ciphertext, its rows of the matrix and its giant steps.
    parts: Vec<(Vec<Output>, Vec<InnerSum>)>,
}

impl Detector {
    /// Starts a digest, getting the two chunks that it needs from `chunk`.
    pub fn compressor<E: From<Error>>(
        &self,
        request: Request,
        chunk: impl Fn(usize) -> Result<Vec<u8>, E>,
    ) -> Result<Compressor<'_>, E> {
        assert_eq!(request.parameters, self.parameters);
        let [baby_step, giant_step] = COMPRESSION_KEYS.map(|key| self.switching_key(key, &chunk));
        let zero = 2 * request.index_sums();
        let sums = |element: usize, count: usize| {
            (0..2 * count).map(move |power| Output { power: power as u32, element: element as u32 })
        };
        let records = (0..request.record_elements())
            .flat_map(|element| sums(zero + 2 + element, request.capacity));
        let padding = std::iter::repeat(Output { power: 0, element: zero as u32 });
        let mut outputs = sums(zero + 1, request.index_sums()).chain(records).chain(padding);
        let part = |period| {
            (outputs.by_ref().take(period).collect(), vec![InnerSum::default(); period / STEPS])
        };
        let parts = request.periods().map(part).collect();
        Ok(Compressor {
            detector: self,
            field: Field::new(self.parameters.plaintext()),
            request: request.clone(),
            keys: [baby_step?, giant_step?],
            parts,
        })
    }
}

impl Compressor<'_> {
    /// Adds one of the request's batches. `records` starts at the batch's first row, and reaches at
    /// least to the request's last row in it.
    pub fn add_batch(
        &mut self,
        batch: u64,
        match_vector: &[u8],
        records: &[&[u8]],
    ) -> Result<(), Error> {
        let (evaluator, degree) = (&self.detector.evaluator, self.detector.parameters.degree);
        let steps =
            evaluator.baby_steps(&evaluator.load(match_vector, MATCH_LIMBS)?, STEPS, &self.keys[0]);
        let factors = |slot: usize| {
            let row = batch * degree as u64 + slot as u64;
            self.request.rows.contains(&row).then(|| self.factors(row, records[slot]))
        };
        let rows: Vec<Option<Factors>> = (0..degree).into_par_iter().map(factors).collect();
        let field = self.field;
        self.parts.par_iter_mut().for_each(|(outputs, sums)| {
            sums.par_iter_mut().enumerate().for_each(|(giant, sum)| {
                evaluator.add_inner_sum(sum, &steps, |first, plaintexts| {
                    fill(field, outputs, &rows, giant, first, plaintexts)
                });
            });
        });
        Ok(())
    }

    fn factors(&self, row: u64, record: &[u8]) -> Factors {
        assert_eq!(record.len(), self.request.record_bytes);
        let (field, locator) = (&self.field, self.request.locator(row));
        let powers =
            std::iter::successors(Some(ONE), |&power| Some(field.multiply(power, locator)));
        let forms = powers
            .take(self.request.index_sums())
            .flat_map(|[x0, x1]| [[x0, field.non_residue * x1], [x1, x0]]);
        let byte = |bytes: &[u8], i: usize| u32::from(bytes.get(i).copied().unwrap_or(0));
        let elements = record
            .chunks(ELEMENT_BYTES)
            .map(|bytes| [0, 2].map(|i| byte(bytes, i) | byte(bytes, i + 1) << 8));
        forms.chain([ZERO, ONE]).chain(elements).collect()
    }

    /// The digest.
    ///
    /// # Panics
    /// If no batch was added.
    pub fn finish(self) -> Vec<u8> {
        let (evaluator, mut digest) = (&self.detector.evaluator, Vec::new());
        for (_, sums) in self.parts {
            evaluator.reply(
                &evaluator.giant_steps(sums, STEPS, &self.keys[1]),
                self.detector.parameters.bfv(0).reply_bits,
                &mut digest,
            );
        }
        digest
    }
}

/// Baby step i brings row r to slot r − i, and the giant step then takes it to the slot of output
/// r − i − 128·`giant`. Going row by row reads each row's factors once for all the plaintexts.
fn fill(
    field: Field,
    outputs: &[Output],
    rows: &[Option<Factors>],
    giant: usize,
    first: usize,
    plaintexts: &mut [Vec<u32>],
) {
    let half = rows.len() / 2;
    for (r, row) in rows.iter().enumerate() {
        for (plaintext, i) in plaintexts.iter_mut().zip(first..) {
            let slot = r.wrapping_sub(i) & (half - 1);
            plaintext[(r & half) + slot] = row.as_ref().map_or(0, |factors| {
                let output = outputs[slot.wrapping_sub(giant * STEPS) & (outputs.len() - 1)];
                let (x, y) = (factors[output.power as usize], factors[output.element as usize]);
                field.reduce(u64::from(x[0]) * u64::from(y[0]) + u64::from(x[1]) * u64::from(y[1]))
            });
        }
    }
}
