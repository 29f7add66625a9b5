//! The client's half of Figure 4, for a batch of inputs. Constant-time.

use omr_ring::{DecodeError, Xof, bits};
use subtle::{ConditionallySelectable, ConstantTimeEq};
use zeroize::Zeroizing;

use crate::{
    Error, Output, Step,
    ot::{Pads, base, extension},
    preprocessing_bytes,
    spring::{self, Element, FIELD, N},
    steps::{OLE, RESIDUE_BITS, ROUNDING, SUBSET_SUM, TABLE_WORDS, TRANSFERS, UNIT_BITS},
};

/// Preprocessed transfers, for one batch.
pub struct Material {
    choices: Zeroizing<Vec<u8>>,
    rows: extension::Rows,
    pads: Pads,
}

/// The material, with the inputs that it is bound to.
struct Batch {
    material: Material,
    inputs: Zeroizing<Vec<Vec<u8>>>,
}

/// Waits for the blinded subset sum (§3.1).
pub struct SubsetSum(Batch);

/// Waits for the OLE (§3.2), with each slot of each b, less one.
pub struct Ole(Batch, Vec<Element>);

/// Waits for the oblivious rounding (§3.3), with the coefficients of each y.
pub struct Rounding(Batch, Vec<Element>);

impl Material {
    /// Answers the server's offer, for this many inputs.
    pub fn new(offer: &[u8], inputs: usize, random: &mut Xof) -> Result<(Self, Vec<u8>), Error> {
        let mut message = Vec::with_capacity(preprocessing_bytes(inputs));
        let seeds = base::send(offer, random, &mut message)?;
        let (choices, rows, key) =
            extension::receive(&seeds, inputs * TRANSFERS, random, &mut message);
        Ok((Self { choices, rows, pads: Pads::new(key) }, message))
    }

    /// Starts to evaluate the inputs.
    ///
    /// # Panics
    /// Unless there are as many as the material was made for.
    pub fn start(self, inputs: &[impl AsRef<[u8]>]) -> (SubsetSum, Vec<u8>) {
        assert_eq!(inputs.len() * TRANSFERS, self.rows.len());
        let inputs = Zeroizing::new(inputs.iter().map(|x| x.as_ref().to_vec()).collect::<Vec<_>>());
        let input_bits = |input: &Vec<u8>| {
            let hash = spring::hash_input(input);
            Zeroizing::new((0..SUBSET_SUM.transfers).map(|i| (hash >> i & 1) as u64).collect())
        };
        let message = self.correct(&SUBSET_SUM, &inputs.iter().map(input_bits).collect::<Vec<_>>());
        (SubsetSum(Batch { material: self, inputs }), message)
    }

    /// The correction bits that turn the step's random choices into the bits of these values.
    fn correct(&self, step: &Step, values: &[Element]) -> Vec<u8> {
        let mut message = Vec::with_capacity(values.len() * step.request_bytes());
        for (input, values) in values.iter().enumerate() {
            let width = (step.transfers / N) as u32;
            bits::pack(values.iter().map(|&value| value as u32), width, &mut message);
            let own = &mut message[input * step.request_bytes()..];
            let choices = &self.choices[step.start(input) / 8..];
            own.iter_mut().zip(choices).for_each(|(byte, choices)| *byte ^= choices);
        }
        message
    }
}

/// An input's number, the number of a step's first transfer for it, its rows and its reply.
type Part<'a> = (usize, usize, &'a [u128], &'a [u8]);

impl Batch {
    fn split<'a>(
        &'a self,
        step: &'a Step,
        reply: &'a [u8],
    ) -> Result<impl Iterator<Item = Part<'a>>, DecodeError> {
        DecodeError::check_length(reply, self.inputs.len() * step.reply_bytes)?;
        Ok(reply.chunks_exact(step.reply_bytes).enumerate().map(|(input, reply)| {
            let first = step.start(input);
            (input, first, &self.material.rows[first..][..step.transfers], reply)
        }))
    }
}

impl SubsetSum {
    /// Sums the blinded key elements into b, and asks for the OLE.
    pub fn respond(self, reply: &[u8]) -> Result<(Ole, Vec<u8>), Error> {
        let (Self(batch), mut units) = (self, Vec::new());
        for (input, first, rows, reply) in batch.split(&SUBSET_SUM, reply)? {
            let (pads, mut sum) =
                (batch.material.pads.logarithms(first, rows), Zeroizing::new([0; N]));
            let hash = spring::hash_input(&batch.inputs[input]);
            for (i, (pad, term)) in pads.chunks(N).zip(reply.chunks(N)).enumerate() {
                spring::add_if(&mut sum, pad, 1);
                spring::add_if(&mut sum, term, (hash >> i & 1) as u8);
            }
            // No slot is zero, so b − 1 takes a transfer fewer than b.
            let mut unit = spring::exponentiate(&sum);
            unit.iter_mut().for_each(|slot| *slot -= 1);
            units.push(unit);
        }
        let message = batch.material.correct(&OLE, &units);
        Ok((Ole(batch, units), message))
    }
}

impl Ole {
    /// Sums Gilboa's terms into y = a·b + e, and asks for the rounding.
    pub fn respond(self, reply: &[u8]) -> Result<(Rounding, Vec<u8>), Error> {
        let (Self(batch, units), mut shares) = (self, Vec::new());
        for (input, first, rows, reply) in batch.split(&OLE, reply)? {
            let (pads, mut y) =
                (batch.material.pads.residues(first, rows), Zeroizing::new(vec![0; N]));
            for (i, term) in bits::unpack(reply, RESIDUE_BITS as u32).enumerate() {
                let (slot, bit) = (i / UNIT_BITS, i % UNIT_BITS);
                y[slot] += pads[i] + u64::from(term) * (units[input][slot] >> bit & 1);
            }
            FIELD.reduce_vec(&mut y);
            shares.push(spring::coefficients(&y));
        }
        let message = batch.material.correct(&ROUNDING, &shares);
        Ok((Rounding(batch, shares), message))
    }
}

impl Rounding {
    /// Reads each coefficient's masked rounding, applies the BCH code (§3.4), and gives the outputs.
    pub fn finish(self, reply: &[u8]) -> Result<Vec<Output>, Error> {
        let (Self(batch, shares), mut outputs) = (self, Vec::new());
        for (input, first, rows, reply) in batch.split(&ROUNDING, reply)? {
            let pads = batch.material.pads.tables(first, rows);
            let (words, rest) = reply.split_at(N * 4 * (TABLE_WORDS - 1));
            let (last_bits, syndrome) = rest.split_at(N / 8);
            let (mut words, mut masked) = (bits::unpack(words, 32), 0);
            for (i, last_bit) in bits::unpack(last_bits, 1).enumerate() {
                let (y, mut chosen) = (shares[input][i] as u32, 0);
                let table = words.by_ref().take(TABLE_WORDS - 1).chain([last_bit]);
                for (number, word) in table.enumerate() {
                    let pads = &pads[i * RESIDUE_BITS..][..RESIDUE_BITS];
                    let word = pads.iter().fold(word, |word, pad| word ^ pad[number]);
                    chosen.conditional_assign(&word, (y >> 5).ct_eq(&(number as u32)));
                }
                masked |= u128::from(chosen >> (y & 31) & 1) << i;
            }
            let syndrome = u64::from_le_bytes(syndrome.try_into().expect("eight bytes are left"));
            outputs.push(spring::hash_output(&batch.inputs[input], spring::bch(masked) ^ syndrome));
        }
        Ok(outputs)
    }
}
