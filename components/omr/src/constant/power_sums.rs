//! What a digest holds, and how rows and records come out of it.
//!
//! Row i has the locator xᵢ and the match weight vᵢ. For capacity k the digest has Σ vᵢ·xᵢ^j for
//! j < 2k + 4, and then for each four bytes rᵢ of the records, Σ vᵢ·xᵢ^j·rᵢ for j < k. The first
//! kind gives the matching rows and their weights, and the second is then a Vandermonde system. The
//! four spare sums make more than k matches show as an overflow, never as a wrong list.

use std::ops::Range;

use super::{
    Error, Parameters,
    field::{Element, Field, ONE, ZERO},
    parameters::COMPRESSION_STEPS,
};

/// The largest capacity.
pub const MAX_CAPACITY: usize = 256;
/// The most batches in one digest. The noise margin is measured with this many allowed for.
pub const MAX_BATCHES: u64 = 256;
/// The record bytes in one element: two in each half.
pub(super) const ELEMENT_BYTES: usize = 4;
/// Locators step through this many values of their first half before the second changes.
const LINE: u64 = 1 << 16;

/// What a digest is of.
#[derive(Clone, Debug)]
pub struct Request {
    pub(super) parameters: Parameters,
    pub(super) rows: Range<u64>,
    pub(super) capacity: usize,
    pub(super) record_bytes: usize,
}

impl Request {
    /// A digest of `rows` that holds up to `capacity` records.
    pub fn new(
        parameters: Parameters,
        rows: Range<u64>,
        capacity: usize,
        record_bytes: usize,
    ) -> Result<Self, Error> {
        let batches = parameters.batches_of(&rows);
        if !(1..=MAX_CAPACITY).contains(&capacity) {
            Err(Error::Capacity(capacity))
        } else if !(1..=4096).contains(&record_bytes) {
            Err(Error::RecordSize(record_bytes))
        } else if rows.is_empty() || batches.end - batches.start > MAX_BATCHES {
            Err(Error::Range)
        } else {
            Ok(Self { parameters, rows, capacity, record_bytes })
        }
    }

    /// The batches whose match vectors the digest needs.
    pub fn batches(&self) -> Range<u64> {
        self.parameters.batches_of(&self.rows)
    }

    /// The size of the digest, whatever the range.
    pub fn digest_bytes(&self) -> usize {
        self.periods().count() * self.parameters.bfv(0).reply_bytes()
    }

    pub(super) fn index_sums(&self) -> usize {
        2 * self.capacity + 4
    }

    pub(super) fn record_elements(&self) -> usize {
        self.record_bytes.div_ceil(ELEMENT_BYTES)
    }

    /// The halves of the sums, in order, fill ciphertexts. Each holds a power of two of them, its
    /// **period**: a value is the total of the slots that are congruent modulo that.
    pub(super) fn periods(&self) -> impl Iterator<Item = usize> {
        let (values, half) = (
            2 * (self.index_sums() + self.capacity * self.record_elements()),
            self.parameters.degree / 2,
        );
        (0..values)
            .step_by(half)
            .map(move |first| (values - first).next_power_of_two().clamp(COMPRESSION_STEPS, half))
    }

    pub(super) fn locator(&self, row: u64) -> Element {
        let offset = row - self.rows.start;
        [(offset % LINE) as u32, 1 + (offset / LINE) as u32]
    }

    /// The matching rows with their records, or `None` if there are more than the capacity. It does
    /// nearly the same work either way.
    pub(super) fn solve(&self, sums: &[Element]) -> Option<Vec<(u64, Vec<u8>)>> {
        let (field, k) = (Field::new(self.parameters.plaintext()), self.capacity);
        let (index_sums, record_sums) = sums.split_at(self.index_sums());
        let (mut polynomial, count) = berlekamp_massey(&field, index_sums);
        // ∏(z − xᵢ) times a power of z, which is no locator.
        polynomial.truncate(k + 1);
        let rows = self.roots(&field, &polynomial);

        let mut sound = rows.len() == count;
        let mut found = Vec::with_capacity(k);
        for place in 0..k {
            let row = rows.get(place).copied();
            let selector = selector(
                &field,
                &polynomial,
                count.min(k),
                self.locator(row.unwrap_or(self.rows.start)),
            );
            let select =
                |sums: &[Element]| field.dot(selector.iter().copied().zip(sums.iter().copied()));
            let scale = field.invert(select(index_sums));
            let elements = record_sums.chunks_exact(k).take(self.record_elements());
            let halves: Vec<u32> =
                elements.flat_map(|sums| field.multiply(select(sums), scale)).collect();
            sound &= row.is_none() | halves.iter().all(|&half| half < 1 << 16);
            let record = halves
                .iter()
                .flat_map(|&half| (half as u16).to_le_bytes())
                .take(self.record_bytes)
                .collect();
            found.extend(row.zip(Some(record)));
        }
        sound.then_some(found)
    }

    /// The rows whose locators are roots. Along a line of locators each value costs only additions,
    /// by forward differences.
    fn roots(&self, field: &Field, polynomial: &[Element]) -> Vec<u64> {
        let mut roots = Vec::new();
        for first in self.rows.clone().step_by(LINE as usize) {
            let [_, line] = self.locator(first);
            let mut table: Vec<Element> = (0..polynomial.len() as u32)
                .map(|x| field.evaluate(polynomial, [x, line]))
                .collect();
            for order in 1..table.len() {
                (order..table.len())
                    .rev()
                    .for_each(|i| table[i] = field.subtract(table[i], table[i - 1]));
            }
            let (mut table, mut next) = (table.concat(), table.concat());
            for row in first..self.rows.end.min(first + LINE) {
                if table[..2] == ZERO {
                    roots.push(row);
                }
                for (next, (x, y)) in next.iter_mut().zip(table.iter().zip(&table[2..])) {
                    *next = field.reduce_once(x + y);
                }
                std::mem::swap(&mut table, &mut next);
            }
        }
        roots
    }
}

/// The shortest recurrence that `sums` obey, as a monic polynomial with the highest coefficient
/// first and zeros after, and its degree.
fn berlekamp_massey(field: &Field, sums: &[Element]) -> (Vec<Element>, usize) {
    let mut current = vec![ZERO; sums.len() + 1];
    current[0] = ONE;
    let (mut previous, mut previous_error, mut degree) = (current.clone(), ONE, 0);
    for step in 0..sums.len() {
        previous.rotate_right(1);
        previous[0] = ZERO;
        let error = field.dot(current.iter().copied().zip(sums[..=step].iter().rev().copied()));
        let factor = field.multiply(error, field.invert(previous_error));
        let corrected = current
            .iter()
            .zip(&previous)
            .map(|(&x, &y)| field.subtract(x, field.multiply(factor, y)))
            .collect();
        let before = std::mem::replace(&mut current, corrected);
        if error != ZERO && 2 * degree <= step {
            (previous, previous_error, degree) = (before, error, step + 1 - degree);
        }
    }
    (current, degree)
}

/// The polynomial of this degree over z − `root`, lowest coefficient first and padded with zeros.
/// It vanishes at every other root, so against the power sums it picks out one row.
fn selector(field: &Field, polynomial: &[Element], degree: usize, root: Element) -> Vec<Element> {
    let mut quotient = polynomial[..polynomial.len() - 1].to_vec();
    (1..quotient.len())
        .for_each(|i| quotient[i] = field.add(quotient[i], field.multiply(quotient[i - 1], root)));
    quotient[degree..].fill(ZERO);
    quotient[..degree].reverse();
    quotient
}
