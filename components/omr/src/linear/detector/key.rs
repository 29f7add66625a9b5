//! A detection key, as fractions of Q and transformed.

use omr_ring::{
    DecodeError,
    fft::{Complex, Double, Fft, Point, Vector},
};

use crate::linear::{
    DEGREE, MASK_BITS, MODULUS_BITS, PARTS, Shape, public,
    shape::{CIPHERTEXT_BYTES, SEED_BYTES},
};

/// One level's switching keys, laid out for a **quad**: four neighbouring packs, one in each lane.
pub(super) struct Level {
    /// The masks that the keys multiply before they repeat: two, or at level 0 the four under a quad.
    children: usize,
    /// For each quad until they repeat, the keys for each of those masks.
    keys: Vec<Vec<Point<Double>>>,
}

impl Level {
    /// From K(λ, side, j), for each side and then each pack j under a parent.
    fn new(fft: &Fft<Double>, keys: &[Vec<f64>]) -> Self {
        let (parent_packs, zero) = (keys.len() / 2, vec![0.0; DEGREE]);
        let packs = parent_packs.max(Double::LANES);
        let children = 2 * packs / parent_packs;
        let lanes = |first: usize, child: usize| -> [_; Double::LANES] {
            std::array::from_fn(|lane| match (first + lane) / parent_packs == child / 2 {
                true => &keys[child % 2 * parent_packs + (first + lane) % parent_packs],
                false => &zero,
            })
        };
        let quads = (0..packs).step_by(Double::LANES);
        let keys = quads.flat_map(|first| (0..children).map(move |child| lanes(first, child)));
        Self { children, keys: keys.map(|lanes| fft.transform(&lanes)).collect() }
    }

    /// Each key of a run's quad, with the place in this level of the mask that multiplies it.
    pub(super) fn of_quad(&self, quad: usize) -> impl Iterator<Item = (usize, &[Point<Double>])> {
        let quads = self.keys.len() / self.children;
        let keys = &self.keys[quad % quads * self.children..][..self.children];
        (quad / quads * self.children..).zip(keys.iter().map(Vec::as_slice))
    }
}

pub(super) struct Key {
    pub(super) dither: Vec<f64>,
    /// The spectrum of each part of the clue secret.
    pub(super) parts: Vec<Vec<Complex<f32>>>,
    pub(super) levels: Vec<Level>,
}

fn fractions(values: Vec<i64>, width: u32) -> Vec<f64> {
    values.into_iter().map(|value| value as f64 / f64::from(1 << width)).collect()
}

impl Key {
    /// Any bytes of the right length are a key.
    pub(super) fn read(
        fft: &Fft<Double>,
        shape: &Shape,
        bytes: &[u8],
    ) -> Result<Self, DecodeError> {
        DecodeError::check_length(bytes, shape.key_bytes())?;
        let (seed, ciphertexts) = bytes.split_at(SEED_BYTES);
        let mut ciphertexts = (ciphertexts.chunks_exact(CIPHERTEXT_BYTES))
            .map(|c0| fractions(public::unpack(c0, MODULUS_BITS), MODULUS_BITS));
        let mut next = |count: usize| Vec::from_iter(ciphertexts.by_ref().take(count));
        let narrow = |value: &Complex<f64>| Complex { re: value.re as f32, im: value.im as f32 };
        let parts = fft.spectra(&next(PARTS));
        Ok(Self {
            dither: fractions(public::dither(seed), MASK_BITS),
            parts: parts.iter().map(|part| part.iter().map(narrow).collect()).collect(),
            levels: (0..shape.levels).map(|level| Level::new(fft, &next(4 << level))).collect(),
        })
    }
}
