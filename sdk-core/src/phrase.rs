//! Makes recovery phrases, and reads them as people type and save them. They are BIP 39's, in
//! English, and no draft of ours changes them.

use bip39::{Language, Mnemonic};
use rand_core::CryptoRng;
use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

use crate::{Result, error::error, text};

const MAX_WORDS: usize = 24;
/// Room for the longest words, and a space after each.
const MAX_PHRASE_BYTES: usize = MAX_WORDS * 9;
/// No two words begin with the same four letters, and steel backups keep no more.
const SHORTEST_ABBREVIATION: usize = 4;

/// A new recovery phrase of 24 words, as other Zcash wallets make. Whoever has it can spend the
/// wallet's funds. It needs the `phrase` feature.
pub fn new_phrase(rng: &mut impl CryptoRng) -> Zeroizing<String> {
    let mut entropy = Zeroizing::new([0; 32]);
    rng.fill_bytes(&mut entropy[..]);
    let mnemonic = Mnemonic::from_entropy(&entropy[..]).expect("BIP 39 allows 256 bits");
    join(mnemonic.words())
}

/// The 64-byte seed of a phrase, for [`Keys::from_seed`](crate::Keys::from_seed). Most wallets have an empty
/// `passphrase`. Each passphrase gives another wallet, and none is wrong.
///
/// The words may be in either case, cut to four letters or more, and set apart by any spaces, lines or
/// punctuation. A label before them, such as `Recovery phrase:`, is passed over. Numbered words are put in the
/// order of their numbers, so a list can be in columns. An error gives a word's position, and never the word.
pub fn seed_from_phrase(phrase: &str, passphrase: &str) -> Result<Zeroizing<[u8; 64]>> {
    let phrase = read(text::trim(phrase)?)?;
    let mnemonic = Mnemonic::parse_in_normalized(Language::English, &phrase).map_err(|_| {
        error!(
            InvalidPhrase,
            "the recovery phrase fails its checksum: one of its words is wrong, or out of order"
        )
    })?;
    Ok(Zeroizing::new(mnemonic.to_seed_normalized(&normalize(passphrase))))
}

/// The phrase as BIP 39 writes it. Only its checksum is left to check.
fn read(text: &str) -> Result<Zeroizing<String>> {
    let mut text = normalize(text);
    text.make_ascii_lowercase();
    let text = without_label(&text);

    let written = text.split(|c: char| is_separator(c) || c.is_ascii_digit());
    let mut words: Vec<&str> = written.filter(|word| !word.is_empty()).collect();
    // A misspelt word is the likelier cause, so this error comes last.
    let order = put_in_order(&mut words, text);
    if let Some(index) = words.iter().position(|word| listed(word).is_none()) {
        return Err(error!(
            InvalidPhrase,
            "word {} of the recovery phrase is not in BIP 39's English list: check its spelling",
            index + 1
        ));
    }
    if !matches!(words.len(), 12 | 15 | 18 | 21 | 24) {
        return Err(error!(
            InvalidPhrase,
            "a recovery phrase has 24 words, or 12, 15, 18 or 21, and this has {}",
            words.len()
        ));
    }
    order?;
    Ok(join(words.into_iter().filter_map(listed)))
}

/// Unicode's NFKD, which also undoes a PDF's ligatures and a keyboard's wide letters.
fn normalize(text: &str) -> Zeroizing<String> {
    // Sized up front, so that growing leaves no copy behind.
    let length = text.nfkd().map(char::len_utf8).sum();
    let mut normal = Zeroizing::new(String::with_capacity(length));
    normal.extend(text.nfkd());
    normal
}

/// Drops a first line's text up to its colon, unless that is the first word's number.
fn without_label(text: &str) -> &str {
    let is_label =
        |start: &str| start.contains(char::is_alphabetic) && !start.contains(['\n', '\r']);
    text.split_once(':').filter(|(start, _)| is_label(start)).map_or(text, |(_, rest)| rest)
}

fn is_separator(c: char) -> bool {
    c.is_whitespace()
        || c.is_control()
        || text::is_invisible(c)
        || ",;.:()[]|/#*-–—•·\"'`‘’“”、。".contains(c)
}

/// Follows the numbers in `text`, if they are not in order already. A guess would pass the checksum of a
/// short phrase once in 16 times, and open an empty wallet.
fn put_in_order(words: &mut Vec<&str>, text: &str) -> Result<()> {
    let digits = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let numbers: Vec<usize> = digits.map(|digits| digits.parse().unwrap_or(usize::MAX)).collect();
    if numbers.iter().any(|&number| number > MAX_WORDS) || matches!(numbers[..], [_]) {
        return Err(error!(
            InvalidPhrase,
            "the recovery phrase has a number that is not a word's position: give any birthday or \
             passphrase apart from it"
        ));
    }
    if numbers.is_sorted() {
        return Ok(());
    }
    let first = usize::from(!numbers.contains(&0));
    let numbered = |wanted| {
        let index = numbers.iter().position(|&number| number == wanted);
        index.filter(|_| numbers.len() == words.len()).map(|index| words[index])
    };
    *words = (first..first + words.len()).map(numbered).collect::<Option<_>>().ok_or_else(|| {
        error!(
            InvalidPhrase,
            "the recovery phrase's numbers repeat or skip, so its order is unclear: number each word \
             once, or none"
        )
    })?;
    Ok(())
}

/// The word of the list that `written` is, or abbreviates.
fn listed(written: &str) -> Option<&'static str> {
    let list = Language::English.word_list();
    let word = *list.get(list.partition_point(|&word| word < written))?;
    let is_abbreviated = written.len() >= SHORTEST_ABBREVIATION && word.starts_with(written);
    (word == written || is_abbreviated).then_some(word)
}

fn join(words: impl Iterator<Item = &'static str>) -> Zeroizing<String> {
    let mut phrase = Zeroizing::new(String::with_capacity(MAX_PHRASE_BYTES));
    for word in words {
        if !phrase.is_empty() {
            phrase.push(' ');
        }
        phrase.push_str(word);
    }
    phrase
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorCode;

    /// From the vectors that BIP 39 names, trezor/python-mnemonic's. The passphrase is `TREZOR`.
    const VECTORS: [(&str, &str); 7] = [
        (
            "abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon about",
            "c55257c360c07c72029aebc1b53c05ed0362ada38ead3e3e9efa3708e53495531f09a6987599d18264c1e1c92f2cf141630c7a3c4ab7c81b2f001698e7463b04",
        ),
        (
            "legal winner thank year wave sausage worth useful legal winner thank yellow",
            "2e8905819b8723fe2c1d161860e5ee1830318dbf49a83bd451cfb8440c28bd6fa457fe1296106559a3c80937a1c1069be3a3a5bd381ee6260e8d9739fce1f607",
        ),
        (
            "letter advice cage absurd amount doctor acoustic avoid letter advice cage absurd amount doctor acoustic avoid letter always",
            "107d7c02a5aa6f38c58083ff74f04c607c2d2c0ecc55501dadd72d025b751bc27fe913ffb796f841c49b1d33b610cf0e91d3aa239027f5e99fe4ce9e5088cd65",
        ),
        (
            "abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon art",
            "bda85446c68413707090a52022edd26a1c9462295029f2e60cd7c4f2bbd3097170af7a4d73245cafa9c3cca8d561a7c3de6f5d4a10be8ed2a5e608d68f92fcc8",
        ),
        (
            "zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo vote",
            "dd48c104698c30cfe2b6142103248622fb7bb0ff692eebb00089b32d22484e1613912f0a5b694407be899ffd31ed3992c456cdf60f5d4564b8ba3f05a69890ad",
        ),
        (
            "renew stay biology evidence goat welcome casual join adapt armor shuffle fault little machine walk stumble urge swap",
            "9248d83e06f4cd98debf5b6f010542760df925ce46cf38a1bdb4e4de7d21f5c39366941c69e1bdbf2966e0f6e6dbece898a0e2f0a4c2b3e640953dfe8b7bbdc5",
        ),
        (
            "beyond stage sleep clip because twist token leaf atom beauty genius food business side grid unable middle armed observe pair crouch tonight away coconut",
            "b15509eaa2d09d3efd3e006ef42151b30367dc6e3aa5e44caba3fe4d3e352e65101fbdb86a96776b91946ff06f8eac594dc6ee1d3e82a42dfe1b40fef6bcc3fd",
        ),
    ];
    const PHRASE: &str = VECTORS[VECTORS.len() - 1].0;

    fn words() -> Vec<&'static str> {
        PHRASE.split(' ').collect()
    }

    /// The words at these positions, each after its number.
    fn numbered(positions: impl Iterator<Item = usize>) -> String {
        positions.map(|position| format!("{position}. {}\t", words()[position - 1])).collect()
    }

    #[test]
    fn seeds_are_those_of_the_official_vectors() {
        for (phrase, seed) in VECTORS {
            assert_eq!(hex::encode(*seed_from_phrase(phrase, "TREZOR").unwrap()), seed);
        }
    }

    #[test]
    fn a_passphrase_is_normalised_and_otherwise_exact() {
        let seed = |passphrase| seed_from_phrase(PHRASE, passphrase).unwrap();
        assert_eq!(seed("caf\u{e9}"), seed("cafe\u{301}"));
        for other in ["", "Caf\u{e9}", "caf\u{e9} "] {
            assert_ne!(seed("caf\u{e9}"), seed(other));
        }
    }

    #[test]
    fn new_phrases_have_24_words_and_differ() {
        let [first, second] = [(); 2].map(|()| new_phrase(&mut rand::rng()));
        assert_eq!(first.split(' ').count(), 24);
        assert_eq!(read(&first).unwrap(), first);
        assert_ne!(seed_from_phrase(&first, "").unwrap(), seed_from_phrase(&second, "").unwrap());
    }

    #[test]
    fn every_word_is_found_whole_and_by_four_letters() {
        for &word in Language::English.word_list() {
            assert_eq!(listed(word), Some(word));
            assert_eq!(listed(&word[..word.len().min(4)]), Some(word));
        }
        assert_eq!(["aba", "abandons", "zzz", "é"].map(listed), [None; 4]);
    }

    #[test]
    fn a_phrase_is_read_however_it_was_written_down() {
        let short: Vec<_> = words().iter().map(|word| &word[..word.len().min(4)]).collect();
        let rows = words()
            .chunks(6)
            .zip(1..)
            .map(|(row, n)| format!("{n}) {}\n", row.join(" ")))
            .collect();
        for written in [
            PHRASE.to_uppercase(),
            format!("\u{feff} {} \r\n\u{1a}", words().join("\r\n")),
            words().join(",\u{a0}"),
            words().join("\u{200b}"),
            format!("{:?}", words()),
            format!("“{PHRASE}.”"),
            format!("- {}", words().join("\n- ")),
            format!("Seed phrase (24 words):\n{}", numbered(1..=24)),
            PHRASE.replace("ff", "\u{fb00}").replace('a', "\u{ff41}"),
            short.join(" "),
            numbered(1..=24).replace(". ", ""),
            numbered(1..=24).replace('.', ":"),
            numbered((1..=12).flat_map(|row| [row, row + 12])),
            rows,
        ] {
            let seed =
                seed_from_phrase(&written, "TREZOR").unwrap_or_else(|e| panic!("{written}: {e}"));
            assert_eq!(hex::encode(*seed), VECTORS[VECTORS.len() - 1].1, "{written}");
        }
    }

    #[test]
    fn an_error_names_the_cause_and_no_word() {
        let columns = numbered((1..=12).flat_map(|row| [row, row + 12]));
        let mut swapped = words();
        swapped.swap(3, 4);
        for (written, cause) in [
            (String::new(), "this has 0"),
            (words()[1..].join(" "), "this has 23"),
            (format!("{PHRASE} {PHRASE}"), "this has 48"),
            (PHRASE.replace(words()[6], "qwerty"), "word 7 "),
            (columns.replace(words()[12], "qwerty"), "word 13 "),
            (format!("{PHRASE} $%"), "word 25 "),
            (swapped.join(" "), "checksum"),
            (columns.replace("14.", "15."), "repeat or skip"),
            (columns.replace("14.", ""), "repeat or skip"),
            (format!("{PHRASE}\n3500000"), "birthday or passphrase"),
            (format!("{PHRASE} 7"), "birthday or passphrase"),
        ] {
            let error = seed_from_phrase(&written, "").unwrap_err();
            let message = error.to_string();
            assert_eq!(error.code(), ErrorCode::InvalidPhrase);
            assert!(message.contains(cause), "{written}: {message}");
            assert!(message.split(' ').all(|said| said != "qwerty" && !words().contains(&said)));
        }
    }
}
