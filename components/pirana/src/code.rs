//! Constant-weight codes CW(m, k) (§2.2).

/// The Hamming weight k of the codewords in a query: one multiplication selects a column.
pub(crate) const WEIGHT: usize = 2;

fn binomial(m: usize, k: usize) -> usize {
    (0..k).fold(1, |product, i| product * m.saturating_sub(i) / (i + 1))
}

/// The least length m for which CW(m, k) has `size` codewords.
pub(crate) fn length<const K: usize>(size: usize) -> usize {
    (K..).find(|&m| binomial(m, K) >= size).expect("binomials grow without bound")
}

/// Algorithm 1: the places of the ones in codeword number `index`, descending.
pub(crate) fn codeword<const K: usize>(mut index: usize) -> [usize; K] {
    std::array::from_fn(|i| {
        let ones = K - i;
        let place =
            (0..).find(|&m| binomial(m + 1, ones) > index).expect("binomials grow without bound");
        index -= binomial(place, ones);
        place
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn enumerates_the_code<const K: usize>(m: usize, size: usize) {
        assert_eq!((length::<K>(size), length::<K>(size + 1)), (m, m + 1));
        let words: BTreeSet<[usize; K]> = (0..size).map(codeword).collect();
        assert_eq!(words.len(), size);
        assert!(words.iter().all(|word| word[0] < m && word.is_sorted_by(|a, b| a > b)));
    }

    #[test]
    fn indices_map_one_to_one_onto_codewords() {
        enumerates_the_code::<1>(9, 9);
        enumerates_the_code::<2>(29, 406);
        enumerates_the_code::<3>(12, 220);
    }
}
