//! The server's half of Figure 4, for a batch of inputs. Constant-time.

use omr_ring::{DecodeError, Xof, bits};
use zeroize::Zeroizing;

use crate::{
    Error, Key, Step,
    ot::{Pads, base, extension},
    preprocessing_bytes,
    spring::{self, Element, FIELD, N, Q},
    steps::{OLE, RESIDUE_BITS, ROUNDING, SUBSET_SUM, TABLE_WORDS, TRANSFERS, UNIT_BITS},
};

/// Waits for the client's preprocessing message.
pub struct Offer(base::Receiver);

/// Preprocessed transfers, for one batch.
///
/// ```compile_fail,E0382
/// fn twice(material: leap::server::Material, key: &leap::Key, message: &[u8]) {
///     let _ = material.subset_sum(key, message);
///     let _ = material.subset_sum(key, message);
/// }
/// ```
pub struct Material {
    delta: Zeroizing<u128>,
    rows: extension::Rows,
    pads: Pads,
}

/// Waits for the OLE, with the slots of each a.
pub struct Ole(Material, Vec<Element>);

/// Waits for the oblivious rounding, with the coefficients of each e.
pub struct Rounding(Material, Vec<Element>);

impl Offer {
    /// Starts a batch.
    pub fn new(random: &mut Xof) -> (Self, Vec<u8>) {
        let (receiver, message) = base::Receiver::new(random);
        (Self(receiver), message)
    }

    /// Takes the client's preprocessing message for this many inputs.
    pub fn accept(self, inputs: usize, message: &[u8]) -> Result<Material, Error> {
        DecodeError::check_length(message, preprocessing_bytes(inputs))?;
        let (replies, message) = message.split_at(base::COUNT * base::REPLY_BYTES);
        let seeds = self.0.receive(replies);
        let (rows, key) = extension::send(&seeds, *self.0.choices, inputs * TRANSFERS, message)?;
        Ok(Material { delta: self.0.choices, rows, pads: Pads::new(key) })
    }
}

impl Material {
    /// For each input: the number of the step's first transfer, and the row that the client holds in
    /// each transfer if its bit is 0, and if it is 1.
    fn split<'a>(
        &'a self,
        step: &'a Step,
        message: &'a [u8],
    ) -> Result<impl Iterator<Item = (usize, [extension::Rows; 2])>, DecodeError> {
        DecodeError::check_length(message, self.rows.len() / TRANSFERS * step.request_bytes())?;
        Ok(message.chunks_exact(step.request_bytes()).enumerate().map(|(input, corrections)| {
            let first = step.start(input);
            let rows = |bit: u32| {
                let row = |(correction, row): (u32, &u128)| {
                    row ^ (*self.delta & u128::from(correction ^ bit).wrapping_neg())
                };
                let rows = bits::unpack(corrections, 1).zip(&self.rows[first..]).map(row);
                Zeroizing::new(rows.collect())
            };
            (first, [0, 1].map(rows))
        }))
    }

    /// §3.1: the client gets rᵢ or rᵢ + kᵢ for each input bit, and the server keeps k₀ − Σ rᵢ.
    pub fn subset_sum(self, key: &Key, message: &[u8]) -> Result<(Ole, Vec<u8>), Error> {
        let (mut reply, mut units) = (Vec::new(), Vec::new());
        for (first, rows) in self.split(&SUBSET_SUM, message)? {
            let [blinds, pads] = rows.map(|rows| self.pads.logarithms(first, &rows));
            let mut sum = Zeroizing::new(key.0[0]);
            for ((unit, blind), pad) in key.0[1..].iter().zip(blinds.chunks(N)).zip(pads.chunks(N))
            {
                reply.extend((0..N).map(|j| unit[j].wrapping_add(blind[j]).wrapping_sub(pad[j])));
                sum.iter_mut().zip(blind).for_each(|(sum, blind)| *sum = sum.wrapping_sub(*blind));
            }
            units.push(spring::exponentiate(&sum));
        }
        Ok((Ole(self, units), reply))
    }
}

impl Ole {
    /// §3.2, by Gilboa's protocol: the client gets eⱼ or eⱼ + a·2ʲ for bit j of each slot of b − 1.
    pub fn respond(self, message: &[u8]) -> Result<(Rounding, Vec<u8>), Error> {
        let (Self(material, units), mut reply, mut shares) = (self, Vec::new(), Vec::new());
        for ((first, rows), a) in material.split(&OLE, message)?.zip(units) {
            let [blinds, pads] = rows.map(|rows| material.pads.residues(first, &rows));
            let term = |i: usize| {
                FIELD.reduce((a[i / UNIT_BITS] << (i % UNIT_BITS)) + blinds[i] + Q - pads[i]) as u32
            };
            bits::pack((0..OLE.transfers).map(term), RESIDUE_BITS as u32, &mut reply);
            let slot =
                |(blinds, a): (&[u64], &u64)| FIELD.reduce(blinds.iter().sum::<u64>() + Q - a);
            let e: Vec<u64> = blinds.chunks(UNIT_BITS).zip(a.iter()).map(slot).collect();
            shares.push(spring::coefficients(&Zeroizing::new(e)));
        }
        Ok((Rounding(material, shares), reply))
    }
}

/// Word `number` of the table whose bit z is S(z − `e`).
fn roundings(e: u32, number: usize) -> u32 {
    (0..32).fold(0, |word, bit| {
        let difference = (32 * number as u32 + bit).wrapping_sub(e);
        let difference = difference.wrapping_add(Q as u32 & (difference as i32 >> 31) as u32);
        word | spring::round(difference) << bit
    })
}

/// Word `number` of the table whose bit z is bit `j` of z.
fn index_bits(j: usize, number: usize) -> u32 {
    match j.checked_sub(5) {
        None => [0xaaaa_aaaa, 0xcccc_cccc, 0xf0f0_f0f0, 0xff00_ff00, 0xffff_0000][j],
        Some(j) => (number as u32 >> j & 1).wrapping_neg(),
    }
}

impl Rounding {
    /// §3.3 and §3.4: the client gets S(y − e) ⊕ d for each coefficient, and then BCH(d).
    ///
    /// Each is Naor and Pinkas's 1-out-of-257 transfer: entry z is masked by bit z of nine pads, chosen
    /// by the bits of z. The paper's outline masks it with the keys themselves, which would cancel out
    /// between entries.
    pub fn respond(self, message: &[u8], random: &mut Xof) -> Result<Vec<u8>, Error> {
        let (Self(material, shares), mut reply) = (self, Vec::new());
        for ((first, rows), e) in material.split(&ROUNDING, message)?.zip(shares) {
            let [zeros, ones] = rows.map(|rows| material.pads.tables(first, &rows));
            let d = Zeroizing::new(u128::from_le_bytes(random.array()));
            let word = |i: usize, number: usize| {
                let plain = roundings(e[i] as u32, number) ^ ((*d >> i & 1) as u32).wrapping_neg();
                (0..RESIDUE_BITS).fold(plain, |word, j| {
                    let (transfer, mask) = (i * RESIDUE_BITS + j, index_bits(j, number));
                    word ^ (ones[transfer][number] & mask) ^ (zeros[transfer][number] & !mask)
                })
            };
            for i in 0..N {
                bits::pack((0..TABLE_WORDS - 1).map(|number| word(i, number)), 32, &mut reply);
            }
            bits::pack((0..N).map(|i| word(i, TABLE_WORDS - 1) & 1), 1, &mut reply);
            reply.extend(spring::bch(*d).to_le_bytes());
        }
        Ok(reply)
    }
}
