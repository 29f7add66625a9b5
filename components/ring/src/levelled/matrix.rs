//! A plaintext matrix times an encrypted vector, by baby and giant steps:
//! Σ_g rot(Σᵢ P_{g,i} ⊙ rot(v, i), B·g), for B baby steps.

use super::{Ciphertext, Evaluator, SwitchingKey, basis::Limbs};
use crate::kernel::Term;

/// Plaintexts are made and summed this many at a time.
const GROUP: usize = 16;

/// The first rotations of a vector, transformed.
pub struct BabySteps {
    rotations: Vec<[Limbs; 2]>,
    headroom: f64,
}

/// The inner sum of one giant step, transformed. It can collect several matrices and vectors.
#[derive(Clone, Default)]
pub struct InnerSum {
    polynomials: [Limbs; 2],
    headroom: f64,
}

impl Evaluator {
    /// Rotates `vector` by 0 to `count` − 1 places, with the key for one place.
    pub fn baby_steps(&self, vector: &Ciphertext, count: usize, key: &SwitchingKey) -> BabySteps {
        let (mut rotated, mut rotations) = (vector.clone(), vec![self.transformed(vector)]);
        for _ in 1..count {
            rotated = self.rotate(&rotated, 1, key);
            rotations.push(self.transformed(&rotated));
        }
        BabySteps { rotations, headroom: vector.headroom }
    }

    /// Adds Σᵢ Pᵢ ⊙ rot(v, i) to `sum`, on one thread. `fill(first, plaintexts)` writes the slots of
    /// consecutive Pᵢ from i = `first`.
    pub fn add_inner_sum(
        &self,
        sum: &mut InnerSum,
        steps: &BabySteps,
        fill: impl Fn(usize, &mut [Vec<u32>]),
    ) {
        let (t, limbs) = (self.plaintext.prime(), steps.rotations[0][0].len());
        sum.polynomials.iter_mut().for_each(|parts| parts.resize(limbs, vec![0; self.degree]));
        sum.headroom = steps.headroom
            - f64::from(t).log2()
            - ((self.degree * steps.rotations.len()) as f64).log2() / 2.0;
        let mut buffers = vec![vec![0; self.degree]; GROUP];
        for (rotations, first) in steps.rotations.chunks(GROUP).zip((0..).step_by(GROUP)) {
            let buffers = &mut buffers[..rotations.len()];
            fill(first, buffers);
            let plaintexts: Limbs = buffers.iter().map(|slots| self.encode(slots)).collect();
            let [sum0, sum1] = &mut sum.polynomials;
            for (i, limb) in self.limbs[..limbs].iter().enumerate() {
                buffers
                    .iter_mut()
                    .zip(&plaintexts)
                    .for_each(|(lifted, plaintext)| limb.lift(lifted, plaintext, t));
                let terms = buffers
                    .iter()
                    .zip(rotations)
                    .map(|(factor, [c0, c1])| Term { factor, ciphertext: [&c0[i], &c1[i]] });
                limb.accumulate([&mut sum0[i], &mut sum1[i]], &terms.collect::<Vec<_>>());
            }
        }
    }

    /// Σ_g rot(`sums[g]`, `stride` · g) by Horner's rule, with the key for `stride` places.
    ///
    /// # Panics
    /// If there is no sum, or nothing was added to one.
    pub fn giant_steps(
        &self,
        sums: Vec<InnerSum>,
        stride: usize,
        key: &SwitchingKey,
    ) -> Ciphertext {
        let ciphertext = |InnerSum { mut polynomials, headroom }| {
            for parts in &mut polynomials {
                parts.iter_mut().zip(&self.limbs).for_each(|(part, limb)| limb.backward(part));
            }
            Ciphertext { polynomials, headroom }
        };
        let horner = |later: Ciphertext, sum: Ciphertext| {
            let mut rotated = self.rotate(&later, stride, key);
            rotated
                .polynomials
                .iter_mut()
                .zip(&sum.polynomials)
                .for_each(|(x, y)| self.add_limbs(x, y));
            rotated
        };
        self.shed(sums.into_iter().rev().map(ciphertext).reduce(horner).expect("a giant step"))
    }
}
