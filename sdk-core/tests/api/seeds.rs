use rand::{RngExt, SeedableRng, rngs::StdRng};
use zcash_omr::{ErrorCode::InvalidKey, Keys, Network, check_seed};

use crate::assert_fails;

const PHRASE: &str = "legal winner thank year wave sausage worth useful legal winner thank yellow";

fn mistakes() -> Vec<(String, &'static str)> {
    let numbered = PHRASE.split(' ').zip(1..).map(|(word, n)| format!("{n}. {word}\r\n")).collect();
    let phrases = [
        PHRASE.to_owned(),
        format!("\u{feff}{}\n", PHRASE.to_uppercase()),
        PHRASE.replace(' ', ","),
        PHRASE.replace(" yellow", ""),
        numbered,
        ["zoo"; 12].join(" "),
        ["あおぞら"; 12].join("\u{3000}"),
    ];
    let encoded = [
        "07".repeat(32),
        format!("0x{}\n", "C5".repeat(64)),
        format!("\"{}\"", "ab".repeat(32)),
        format!("{}\n0707", "07".repeat(30)),
        "BwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwc".to_owned(),
    ];
    let phrases = phrases.into_iter().map(|text| (text, "seed_from_phrase"));
    phrases.chain(encoded.map(|text| (text, "decode it"))).collect()
}

#[test]
fn text_is_refused_as_a_seed_and_never_quoted() {
    let too_long = ([PHRASE; 4].join(" "), "seed_from_phrase");
    for (text, advice) in mistakes().into_iter().chain([too_long]) {
        let keys = Keys::from_seed(text.as_bytes(), Network::Main, 0);
        assert_fails(keys.clone(), InvalidKey, advice);
        let message = keys.unwrap_err().to_string();
        assert!(message.starts_with("the seed is ") && message.contains("text-seed:"), "{message}");
        assert!(!message.contains("winner") && !message.contains("0707"), "{message}");
    }
}

#[test]
fn a_wallet_that_was_made_from_text_still_opens() {
    for (text, _) in mistakes() {
        assert_eq!(check_seed(format!("text-seed:{text}").as_bytes()), Ok(text.as_bytes()));
    }
    let keys = Keys::from_seed(format!("text-seed:{PHRASE}").as_bytes(), Network::Main, 0).unwrap();
    let key =
        orchard::keys::SpendingKey::from_zip32_seed(PHRASE.as_bytes(), 133, zip32::AccountId::ZERO);
    assert_eq!(keys.orchard_full(), Some((&key.unwrap()).into()));
    let fingerprint = zip32::fingerprint::SeedFingerprint::from_seed(PHRASE.as_bytes()).unwrap();
    assert_eq!(keys.origin().unwrap().seed_fingerprint, fingerprint.to_bytes());

    let too_long = format!("text-seed:{}", [PHRASE; 4].join(" "));
    assert_fails(check_seed(too_long.as_bytes()), InvalidKey, "32 to 252");
}

#[test]
fn other_seeds_are_taken_as_they_are() {
    let mut rng = StdRng::seed_from_u64(1);
    let random = (0..100_000).map(|n| rng.random::<[u8; 64]>()[..32 + n % 33].to_vec());
    let repeated = (0..=u8::MAX).map(|byte| vec![byte; 32]);
    let others = [
        b"zcash-omr demo chain faucet seed".to_vec(),
        PHRASE.as_bytes()[..32].to_vec(),
        [&b"text-seed:"[..], &[7; 32]].concat(),
        vec![7; 252],
    ];
    for seed in random.chain(repeated).chain(others) {
        assert_eq!(check_seed(&seed), Ok(&seed[..]));
    }
}
