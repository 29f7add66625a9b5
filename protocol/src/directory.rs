//! What wallets and detectors agree on about the directory, which turns a name into an address
//! without learning the name.
//!
//! This module has the routes, the limits, the normal form of a name, and the **label**, which is
//! an address packed to a fixed size. They are in no draft: [The directory] in the page on formats
//! describes them. It needs the `directory` feature.
//!
//! [The directory]: crate::drafts::formats#the-directory

use caseless::Caseless;
use omr_ring::bits;
use pirana::labelled::Shape;
use unicode_normalization::UnicodeNormalization;
use zcash_protocol::consensus::NetworkType;

use crate::{Result, error::error, wire::Reader};

/// `POST`: starts a look-up.
pub const START: &str = "/v2/directory/start";
/// `POST` with a `step` from 1 to 4: takes that step of a look-up.
pub const STEP: &str = "/v2/directory/step";
/// The most names in one look-up.
pub const MAX_NAMES: usize = 64;
/// The longest name, once it is normalised.
pub const MAX_NAME_BYTES: usize = 256;
/// The size of a label. It has room for an address with a clue key, three receivers and an expiry.
pub const LABEL_BYTES: usize = 784;
/// The most runs in a directory's table. A run is 4,096 of its bins.
pub const MAX_RUNS: u32 = 128;
/// The HTTP status which says that the detector has forgotten a look-up.
pub const SESSION_GONE: u16 = 410;

const BECH32: &[u8; 32] = b"qpzry9x8gf2tvdw0s3jn54khce6mua7l";
const NETWORKS: [NetworkType; 3] = [NetworkType::Main, NetworkType::Test, NetworkType::Regtest];

/// Unicode's Default_Ignorable_Code_Point. The list is part of the format, and never changes.
fn is_ignorable(c: char) -> bool {
    matches!(u32::from(c),
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f
        | 0x202a..=0x202e | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0
        | 0xfff0..=0xfff8 | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff)
}

/// The form in which a name is looked up, so that letter case, Unicode forms, spacing and invisible marks
/// make no difference. Errors do not repeat the name.
pub fn normalise(name: &str) -> Result<String> {
    let too_long = || error!(TooLarge, "the name is over the limit of {MAX_NAME_BYTES} bytes");
    if name.len() > 16 * MAX_NAME_BYTES {
        return Err(too_long());
    }
    // Unicode's compatibility caseless match (D146), composed again.
    let folded = name.chars().filter(|&c| !is_ignorable(c)).nfd().default_case_fold().nfkd();
    let folded: String = folded.default_case_fold().nfkc().collect();
    let name = folded.split_whitespace().collect::<Vec<_>>().join(" ");
    match name.len() {
        0 => Err(error!(InvalidArgument, "the name is empty")),
        _ if name.contains(char::is_control) => {
            Err(error!(InvalidArgument, "the name has a control character"))
        }
        1..=MAX_NAME_BYTES => Ok(name),
        _ => Err(too_long()),
    }
}

/// An address as a label: the length of its start, the start as text, the count of the Bech32 digits that
/// end it, those at five bits each, and zeros.
pub fn to_label(address: &str) -> Result<Vec<u8>> {
    let text = address.as_bytes();
    let digit = |character| BECH32.iter().position(|digit| digit == character);
    let digits: Vec<usize> = text.iter().rev().map_while(digit).collect();
    let start = &text[..text.len() - digits.len()];
    let mut label = [&[start.len() as u8], start, &(digits.len() as u16).to_le_bytes()].concat();
    bits::pack(digits.iter().rev().map(|&digit| digit as u32), 5, &mut label);
    if label.len() > LABEL_BYTES {
        return Err(error!(
            TooLarge,
            "the address has {} characters, and the directory has room for about 1,240",
            text.len()
        ));
    }
    label.resize(LABEL_BYTES, 0);
    Ok(label)
}

/// Undoes [`to_label`]. The text comes from the operator, and need not be a valid address.
pub fn from_label(label: &[u8]) -> Option<String> {
    let (&length, rest) = label.split_first()?;
    let (start, rest) = rest.split_at_checked(length.into())?;
    let (&count, digits) = rest.split_first_chunk()?;
    let digits = bits::unpack(digits, 5).take(u16::from_le_bytes(count).into());
    let text = start.iter().copied().chain(digits.map(|digit| BECH32[digit as usize]));
    String::from_utf8(text.collect()).ok()
}

/// The start of the detector's first reply. Its offer for *Leap*, the oblivious PRF, follows.
pub struct Greeting {
    /// Names the look-up in its later requests.
    pub session: [u8; 32],
    /// The network of the directory's addresses.
    pub network: NetworkType,
    /// The size of its table, in runs.
    pub runs: u32,
}

impl Greeting {
    /// The size of a greeting.
    pub const BYTES: usize = 32 + 1 + 4;

    /// Encodes it.
    pub fn to_bytes(&self) -> Vec<u8> {
        let network = NETWORKS.iter().position(|&network| network == self.network);
        [&self.session[..], &[network.expect("all are listed") as u8], &self.runs.to_le_bytes()]
            .concat()
    }

    /// Reads it from the start of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new(bytes);
        let (session, [network], runs) = (reader.array()?, reader.array()?, reader.u32()?);
        let network = NETWORKS.get(usize::from(network)).filter(|_| (1..=MAX_RUNS).contains(&runs));
        let network =
            *network.ok_or_else(|| error!(Malformed, "the directory is of no known form"))?;
        Ok(Self { session, network, runs })
    }
}

/// The shape of a table of this many runs.
pub fn shape(runs: u32) -> Shape {
    Shape { runs, label_bytes: LABEL_BYTES }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_one_form_however_it_is_typed() {
        for (forms, normal) in [
            (
                &["Café Zoë", "  CAFE\u{301}\u{a0} ZOE\u{308}\r\n", "\u{feff}ｃａｆé\tzo\u{200b}ë"]
                    [..],
                "café zoë",
            ),
            (&["Straße", "STRASSE", "stra\u{ad}ẞe"], "strasse"),
            (&["ΟΔΟΣ", "οδος", "\u{61c}οδ\u{e0100}ος"], "οδοσ"),
            (&["ﬁve ❤\u{fe0f}"], "five ❤"),
        ] {
            assert!(forms.iter().chain([&normal]).all(|form| normalise(form).unwrap() == normal));
        }
        assert_ne!(normalise("cafe"), normalise("café"));
        for bad in ["", " \u{200b} ", "a\u{1b}b", &"é".repeat(129)] {
            assert!(normalise(bad).is_err());
        }
    }
}
