use zcash_omr::{ErrorCode::*, Network, SyncOptions, Wallet};

use crate::{assert_fails, keys};

#[test]
fn state_opens_only_whole_and_with_its_own_keys() {
    let saved = Wallet::new(keys(Network::Test, 0), 4_200_000).save();
    let restore = |network, account, bytes: &[u8]| {
        Wallet::restore(keys(network, account), bytes).map(|wallet| wallet.birthday())
    };
    assert_eq!(restore(Network::Test, 0, &saved), Ok(4_200_000));
    assert_fails(restore(Network::Test, 1, &saved), InvalidState, "another account");
    assert_fails(restore(Network::Regtest, 0, &saved), InvalidState, "another account");
    assert_fails(
        restore(Network::Test, 0, &[b"ZOMRW\x09", &saved[6..]].concat()),
        InvalidState,
        "later release",
    );
    for position in 0..saved.len() {
        let mut damaged = saved.clone();
        damaged[position] ^= 1;
        assert_fails(restore(Network::Test, 0, &damaged), InvalidState, "");
        assert_fails(restore(Network::Test, 0, &saved[..position]), InvalidState, "");
    }
}

#[test]
fn only_an_unavailable_detector_leaves_the_request_standing() {
    let mut wallet = Wallet::new(keys(Network::Test, 0), 1);
    let mut respond = |status, body: &str| {
        wallet.start_sync(SyncOptions::default(), &mut rand::rng()).unwrap();
        (wallet.respond(status, body.as_bytes()), wallet.request().is_some())
    };
    let status = |network, start, tip| {
        format!(
            r#"{{"version":1,"network":"{network}","start_height":{start},"tip_height":{tip},"tip_hash":"{}","rows":0,"records":0,"nullifiers":0,"sapling_tree_size":0,"ironwood_tree_size":0,"protocol":2}}"#,
            "00".repeat(32)
        )
    };
    let cases = [
        (
            503,
            r#"{"code":"busy","message":"full\u001b[2J"}"#.into(),
            DetectorUnavailable,
            "full?[2J",
        ),
        (404, "<html>".into(), DetectorRefused, "404"),
        (200, "<html>".into(), BadResponse, "not a zcash-omr detector"),
        (200, " ".repeat(5000), BadResponse, "longer"),
        (200, status("test", 1, 9).replace(r#","protocol":2"#, ""), BadResponse, "upgrade"),
        (200, status("main", 1, 9), WrongNetwork, "on main"),
        (200, status("test", 500_000, 900_000), BirthdayTooEarly, "starts at 500000"),
        (200, status("test", 0, 9), BadResponse, "contradict"),
        (200, status("test", 1, u32::MAX), BadResponse, "contradict"),
    ];
    for (status, body, code, cause) in cases {
        let (result, standing) = respond(status, &body);
        assert_fails(result, code, cause);
        assert_eq!(standing, code == DetectorUnavailable);
    }
    assert_fails(wallet.respond(200, b""), InvalidArgument, "no sync");
}
