//! IKNP OT extension. For transfer i with choice cᵢ, the server gets a row qᵢ and the client qᵢ ⊕ cᵢ·Δ.
//!
//! A client that varied its choices between columns could learn Δ, and with it the whole PRF key in
//! one evaluation. So it also sends a linear hash of its choices and of each column, keyed by the
//! message itself, and the server checks them. One spare block of transfers hides the choices in those.

use omr_ring::Xof;
use polyval::{Polyval, universal_hash::UniversalHash};
use zeroize::Zeroizing;

use super::base::{COUNT, Seed};

const HASH_BYTES: usize = 16;

pub(crate) type Rows = Zeroizing<Vec<u128>>;

const fn column_bytes(transfers: usize) -> usize {
    (transfers + COUNT) / 8
}

/// The columns, the hash of the choices, and the hash of each of the client's columns.
pub(crate) const fn message_bytes(transfers: usize) -> usize {
    COUNT * column_bytes(transfers) + (1 + COUNT) * HASH_BYTES
}

fn expand(seed: &Seed, bytes: usize) -> Zeroizing<Vec<u8>> {
    Xof::new("leap/extension/column", &[&seed[..]]).bytes(bytes)
}

/// The linear hash, and the key of the pads, that these columns fix.
fn challenge(columns: &[u8]) -> (impl Fn(&[u8]) -> u128 + use<>, [u8; 16]) {
    let mut stream = Xof::new("leap/extension/challenge", &[columns]);
    let empty = Polyval::new(&stream.array::<16>().into());
    let hash = move |column: &[u8]| {
        let mut hash = empty.clone();
        hash.update_padded(column);
        u128::from_le_bytes(hash.finalize().0)
    };
    (hash, stream.array())
}

/// The first `transfers` rows of a matrix of 128 columns.
fn transpose(columns: &[Zeroizing<Vec<u8>>], transfers: usize) -> Rows {
    let mut rows = Zeroizing::new(vec![0; transfers]);
    for (block, square) in rows.chunks_exact_mut(COUNT).enumerate() {
        for (row, column) in square.iter_mut().zip(columns) {
            *row = u128::from_le_bytes(column.as_chunks().0[block]);
        }
        // Eklundh: swap the off-diagonal quarters of ever smaller squares.
        let mut mask = u128::MAX;
        for width in [64, 32, 16, 8, 4, 2, 1] {
            mask ^= mask << width;
            for i in (0..COUNT).filter(|i| i & width == 0) {
                let difference = (square[i] >> width ^ square[i + width]) & mask;
                square[i] ^= difference << width;
                square[i + width] ^= difference;
            }
        }
    }
    rows
}

/// The client's side, for a multiple of 128 transfers: its choices, a bit each, its rows, and the key
/// of the pads. It appends its message to `message`.
pub(crate) fn receive(
    seeds: &[[Seed; 2]],
    transfers: usize,
    random: &mut Xof,
    message: &mut Vec<u8>,
) -> (Zeroizing<Vec<u8>>, Rows, [u8; 16]) {
    let (bytes, start) = (column_bytes(transfers), message.len());
    let choices = random.bytes(bytes);
    let columns: Vec<_> = seeds.iter().map(|[seed, _]| expand(seed, bytes)).collect();
    for (column, [_, other]) in columns.iter().zip(seeds) {
        let other = expand(other, bytes);
        message.extend((0..bytes).map(|i| column[i] ^ other[i] ^ choices[i]));
    }
    let (hash, key) = challenge(&message[start..]);
    for column in [&choices].into_iter().chain(&columns) {
        message.extend(hash(column).to_le_bytes());
    }
    (choices, transpose(&columns, transfers), key)
}

/// The server's side, whose choices in the base transfers are Δ: its rows, and the key of the pads.
#[cfg(feature = "server")]
pub(crate) fn send(
    seeds: &[Seed],
    delta: u128,
    transfers: usize,
    message: &[u8],
) -> Result<(Rows, [u8; 16]), crate::Error> {
    use subtle::{Choice, ConditionallySelectable, ConstantTimeEq};

    let bytes = column_bytes(transfers);
    let (corrections, hashes) = message.split_at(COUNT * bytes);
    let hashes: Vec<u128> = hashes.as_chunks().0.iter().map(|&x| u128::from_le_bytes(x)).collect();
    let ((hash, key), mut is_consistent) = (challenge(corrections), Choice::from(1));
    let mut columns = Vec::with_capacity(COUNT);
    for (j, (seed, correction)) in seeds.iter().zip(corrections.chunks_exact(bytes)).enumerate() {
        let (mut column, bit) = (expand(seed, bytes), Choice::from((delta >> j & 1) as u8));
        for (byte, correction) in column.iter_mut().zip(correction) {
            *byte ^= u8::conditional_select(&0, correction, bit);
        }
        let expected = hashes[1 + j] ^ u128::conditional_select(&0, &hashes[0], bit);
        is_consistent &= hash(&column).ct_eq(&expected);
        columns.push(column);
    }
    if !bool::from(is_consistent) {
        return Err(crate::Error::Inconsistent);
    }
    Ok((transpose(&columns, transfers), key))
}
