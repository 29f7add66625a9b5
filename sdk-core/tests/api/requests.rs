use proptest::prelude::*;
use zcash_address::unified::{Receiver, Revision};
use zcash_omr::{ErrorCode::*, Memo, Network, PaymentRequest, RequestedPayment};

use crate::{assert_fails, full_address, keys, mainnet_address, receivers};

const SAPLING: &str =
    "zs1z7rejlpsa98s2rrrfkwmaxu53e4ue0ulcrw0h4x5g8jl04tak0d3mm47vdtahatqrlkngh9slya";
const TRANSPARENT: &str = "t1Hsc1LR8yKnbbe3twRp88p6vFfC5t7DLbs";
const TEST_TRANSPARENT: &str = "tm9iMLAuYMzJ6jtFLcA7rzUmfreGuKvr7Ma";

fn address() -> String {
    full_address(&keys(Network::Main, 0), 0).to_string()
}

#[test]
fn every_spelling_gives_the_same_request() {
    let (lower, upper) = (address(), address().to_uppercase());
    let expected = PaymentRequest::parse(&lower).unwrap();
    assert!(expected.payments()[0].address.clue_key().is_some());
    assert_eq!(expected.to_uri(), format!("zcash:{lower}"));
    let forms = [
        upper.clone(),
        format!("zcash:{lower}"),
        format!("ZCASH:{upper}"),
        format!("Zcash:{lower}?"),
        format!("zcash:?address={upper}"),
    ];
    for form in forms.iter().chain([&lower]) {
        for (before, after) in
            [("", ""), ("  ", "\t "), ("", "\r\n"), ("\u{feff}", ""), ("\u{a0}", "\u{a0}\u{200b}")]
        {
            assert_eq!(
                PaymentRequest::parse(&format!("{before}{form}{after}")).as_ref(),
                Ok(&expected)
            );
        }
    }
    let shouted = PaymentRequest::parse(&format!("ZCASH:{upper}?AMOUNT=1.5")).unwrap();
    assert_eq!(shouted.to_uri(), format!("zcash:{lower}?amount=1.5"));
}

#[test]
fn several_payments_and_unknown_parameters_are_kept() {
    let uri = format!(
        "zcash:?address={}&amount=0.00000001&memo=aGk&Shop=a%20b&address.7={TRANSPARENT}&amount.7=21000000&label.7=%C3%A9",
        address()
    );
    let request = PaymentRequest::parse(&uri).unwrap();
    let [first, second] = request.payments() else { panic!("two payments") };
    assert_eq!((first.amount, first.memo.as_ref().and_then(Memo::text)), (Some(1), Some("hi")));
    assert_eq!(first.other_parameters, [("Shop".to_owned(), "a b".to_owned())]);
    assert_eq!(
        (second.amount, second.label.as_deref()),
        (Some(21_000_000 * 100_000_000), Some("é"))
    );
    assert_eq!(request.to_uri(), uri);
    assert_eq!(PaymentRequest::new(request.payments()).unwrap().payments(), request.payments());
}

#[test]
fn the_corners_of_the_grammar_are_read() {
    let query = "&amount=00.500&&label=100%25%2b+%C3%a9&message=&flag&a+-1=-._~!$'()*,;:@&";
    let request = PaymentRequest::parse(&format!("zcash:{SAPLING}?{query}")).unwrap();
    let mut expected = RequestedPayment::new(SAPLING.parse().unwrap());
    (expected.label, expected.message) = (Some("100%++é".into()), Some(String::new()));
    expected.amount = Some(50_000_000);
    expected.other_parameters =
        vec![("flag".into(), String::new()), ("a+-1".into(), "-._~!$'()*,;:@".into())];
    assert_eq!(request.payments(), [expected]);
}

#[test]
fn addresses_without_a_usable_key_stay_payable() {
    let own = full_address(&keys(Network::Main, 0), 0);
    let item = own.clue_key().unwrap().to_bytes();
    let with_item = |data: Vec<u8>| {
        mainnet_address(
            Revision::R0,
            [receivers(&own)[0].clone(), Receiver::Unknown { typecode: 0xfffa, data }],
        )
    };
    let foreign = [
        [&[2], &item[1..]].concat(),
        item[..600].to_vec(),
        vec![],
        [vec![1], vec![0xff; 608]].concat(),
    ]
    .map(with_item);
    for text in foreign.into_iter().chain([
        own.without_clue_key().to_string(),
        SAPLING.into(),
        TRANSPARENT.into(),
    ]) {
        let address = PaymentRequest::parse(&text).unwrap().payments()[0].address.clone();
        assert_eq!((address.clue_key(), address.to_string()), (None, text));
    }
    assert_eq!(PaymentRequest::parse(&SAPLING.to_uppercase()), PaymentRequest::parse(SAPLING));
}

#[test]
fn bad_text_names_its_cause() {
    let address = address();
    let typo = format!(
        "{}{}{}",
        &address[..50],
        if &address[50..51] == "q" { "p" } else { "q" },
        &address[51..]
    );
    let with = |query: &str| format!("zcash:{address}?{query}");
    let cases = [
        (address.replacen('u', "U", 1), InvalidAddress, "mixed case"),
        (format!("zcash:{typo}"), InvalidAddress, "checksum"),
        (address[..700].into(), InvalidAddress, "cut off"),
        (address[..30].into(), InvalidAddress, "cut off"),
        (format!("{}\n{}", &address[..80], &address[80..]), InvalidAddress, "line break"),
        (TRANSPARENT.to_uppercase(), InvalidAddress, "case-sensitive"),
        (TRANSPARENT.replace('H', "J"), InvalidAddress, "checksum"),
        (format!("t1{}", "a".repeat(60_000)), InvalidAddress, "too long"),
        (with("memo=aGk="), InvalidMemo, "plain base64"),
        (with("memo=+/+/"), InvalidMemo, "plain base64"),
        (with("MEMO=AGK"), InvalidMemo, "upper case"),
        (with(&format!("memo={}", "QUFB".repeat(171))), InvalidMemo, "512"),
        (with("req-refund=1"), InvalidUri, "req-refund"),
        (with("req-\u{1b}[2J=1"), InvalidUri, "required"),
        (with("amount=1,5"), InvalidUri, "amount"),
        (with("amount=0.123456789"), InvalidUri, "8 decimals"),
        (with("amount=21000000.00000001"), InvalidUri, "21 million"),
        (with("amount=1&amount=2"), InvalidUri, "duplicate"),
        (with("amount.0=1"), InvalidUri, "index"),
        (with("amount.1=1"), InvalidUri, "missing"),
        (with("label=a b"), InvalidUri, "percent-encoded"),
        (with("label=100%"), InvalidUri, "%25"),
        (with("message=%2"), InvalidUri, "%25"),
        (with("x=%zz"), InvalidUri, "%25"),
        (with("label=%%41"), InvalidUri, "%25"),
        (with("label=%+1"), InvalidUri, "%25"),
        (with("label"), InvalidUri, "needs ="),
        (with("amount=1&memo"), InvalidUri, "needs ="),
        (with("address.1="), InvalidUri, "no address"),
        (with("amount=1%30"), InvalidUri, "amount"),
        (with("amount=.5"), InvalidUri, "amount"),
        (with("amount=50."), InvalidUri, "amount"),
        (with("%61mount=1"), InvalidUri, "parameter name"),
        (with("label=a#b"), InvalidUri, "percent-encoded"),
        (with("x=a=b"), InvalidUri, "percent-encoded"),
        (with("label.10000=a"), InvalidUri, "index"),
        (with(&format!("address={address}")), InvalidUri, "duplicate"),
        (format!("zcash://{address}"), InvalidUri, "no /"),
        (format!("zcash: {address}"), InvalidUri, "beside an address"),
        (format!("zcash:{address}\u{200b}?amount=1"), InvalidUri, "beside an address"),
        (format!("zcash:?address={address}\n&amount=1"), InvalidUri, "beside an address"),
        (with("label=%ff"), InvalidUri, "UTF-8"),
        (with(&format!("address.1={TEST_TRANSPARENT}")), WrongNetwork, "mixes"),
        (format!("zcash:{TRANSPARENT}?memo=aGk"), InvalidUri, "transparent"),
        ("zcash:".into(), InvalidUri, "no address"),
        (" \r\n".into(), NotZcash, "empty"),
        ("bitcoin:1BoatSLRHtKNngkdXEeobR76b53LETtpyT".into(), NotZcash, "not a Zcash"),
        ("é".repeat(32_769), TooLarge, "64 kB"),
    ];
    for (text, code, cause) in cases {
        assert_fails(PaymentRequest::parse(&text), code, cause);
    }
    assert_fails(
        PaymentRequest::parse(&address).unwrap().require_network(Network::Test),
        WrongNetwork,
        "for main",
    );
    assert_eq!(
        PaymentRequest::parse(TEST_TRANSPARENT).unwrap().require_network(Network::Regtest),
        Ok(())
    );
}

#[test]
fn only_text_memos_have_text() {
    let text = |bytes: &[u8]| Memo::from_bytes(bytes).unwrap().text().map(str::to_owned);
    assert_eq!([text(b""), text("hé".as_bytes())], [Some(String::new()), Some("hé".into())]);
    assert_eq!([text(&[0xf6]), text(&[0xff, 1]), text(&[0xc3])], [None, None, None]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn written_requests_read_back(amount in 0..=21_000_000 * 100_000_000u64, memo in ".{0,100}", label in ".*", value in ".*") {
        let mut payment = RequestedPayment::new(SAPLING.parse().unwrap());
        (payment.amount, payment.memo) = (Some(amount), Some(Memo::from_text(&memo).unwrap()));
        (payment.label, payment.other_parameters) = (Some(label), vec![("x-y".into(), value)]);
        let payments = [payment.clone(), payment];
        let read = PaymentRequest::parse(&PaymentRequest::new(&payments).unwrap().to_uri()).unwrap();
        prop_assert_eq!(read.payments(), payments);
    }

    #[test]
    fn any_query_is_read_stably_or_refused_in_one_line(query in "((amount|memo|label|address|req-|x|\\PC)(\\.[0-9]{0,5})?=?[0-9a-z.%\\PC]{0,6}&?){0,4}") {
        match PaymentRequest::parse(&format!("zcash:{SAPLING}?{query}")) {
            Ok(request) => prop_assert_eq!(PaymentRequest::parse(&request.to_uri()), Ok(request)),
            Err(error) => prop_assert!(error.to_string().is_ascii() && !error.to_string().contains('\n')),
        }
    }
}
