//! Fixed-width integers packed into bytes, least significant bit first.

/// The bytes that `count` values of `width` bits take.
pub const fn packed_len(count: usize, width: u32) -> usize {
    (count * width as usize).div_ceil(8)
}

/// Appends `values`, each below 2^`width`, with `width` at most 32.
pub fn pack(values: impl IntoIterator<Item = u32>, width: u32, out: &mut Vec<u8>) {
    let (mut buffer, mut held) = (0u64, 0);
    for value in values {
        debug_assert!(u64::from(value) >> width == 0);
        buffer |= u64::from(value) << held;
        held += width;
        if held >= 32 {
            out.extend_from_slice(&(buffer as u32).to_le_bytes());
            buffer >>= 32;
            held -= 32;
        }
    }
    out.extend_from_slice(&buffer.to_le_bytes()[..held.div_ceil(8) as usize]);
}

/// Every whole value of `width` bits in `bytes`.
pub fn unpack(bytes: &[u8], width: u32) -> impl ExactSizeIterator<Item = u32> {
    let width = width as usize;
    let mask = (1u64 << width) - 1;
    (0..bytes.len() * 8 / width).map(move |index| {
        let rest = &bytes[index * width / 8..];
        let word = match rest.first_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        (word >> (index * width % 8) & mask) as u32
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_value_takes_the_lowest_bits() {
        let mut bytes = Vec::new();
        pack([0x1ff, 0x001, 0x100], 9, &mut bytes);
        assert_eq!(bytes, [0xff, 0x03, 0x00, 0x04]);
    }

    #[test]
    fn every_width_round_trips() {
        for width in 1..=32 {
            let mut xof = crate::Xof::new("test", &[]);
            let values: Vec<u32> = (0..40).map(|_| xof.below(1 << width) as u32).collect();
            let mut bytes = Vec::new();
            pack(values.iter().copied(), width, &mut bytes);
            assert_eq!(bytes.len(), packed_len(40, width));
            assert!(unpack(&bytes, width).eq(values));
        }
    }
}
