//! How servers are reached: gRPC, TLS, proxies, and the rule for mainnet.

use std::time::Duration;

use zcash_omr::{ErrorCode, Keys, Network, Server, SyncOptions, Wallet};
use zcash_omr_net::{Error, Options, Servers};

use crate::mocks::{self, port_of};
use crate::world::{Operator, SEED, open, options, paying_chain, sync};

/// The first byte of `PRI * HTTP/2.0`.
const HTTP_2: u8 = b'P';

/// A URL that is not loopback's by its name, and yet leads only to the test's own server at `url`.
fn as_if_remote(url: &str) -> String {
    format!("http://127.1:{}", port_of(url))
}

#[test]
fn syncs_share_one_connection_to_the_second_operator() {
    let chain = paying_chain();
    let (first, second) = (Operator::of(&chain), Operator::of(&chain));
    let (detector, lightwalletd) = (mocks::relay(&first.url), mocks::relay(&second.url));
    let servers = open(&detector.url(), |options| options.lightwalletd = Some(lightwalletd.url()));
    let requests = sync(&servers).unwrap().requests + sync(&servers).unwrap().requests;
    assert_eq!(lightwalletd.seen(), [HTTP_2]);
    assert!(detector.seen().len() < requests as usize / 4);
}

#[test]
fn a_connection_that_has_died_in_silence_is_replaced() {
    let operator = Operator::of(&paying_chain());
    let lightwalletd = mocks::relay_with_a_dead_connection(&operator.url);
    let servers = open(&operator.url, |options| {
        options.lightwalletd = Some(lightwalletd.url());
        (options.timeout, options.retries) = (Duration::from_secs(2), 5);
    });
    sync(&servers).unwrap();
    assert!(lightwalletd.seen().len() > 1);
}

#[test]
fn tls_carries_both_servers_and_checks_their_certificates() {
    let operator = Operator::of(&paying_chain());
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let [detector, lightwalletd] = [(); 2].map(|()| mocks::tls_relay(&operator.url, &identity));
    let https = |port| format!("https://127.0.0.1:{port}");
    let with_second = |options: &mut Options| options.lightwalletd = Some(https(lightwalletd.port));

    let error = sync(&open(&operator.url, with_second)).unwrap_err();
    assert!(matches!(error, Error::Unreachable { server: Server::Lightwalletd, .. }));
    assert!(format!("{error:?}").contains("UnknownIssuer"), "{error:?}");

    let servers = open(&https(detector.port), |options| {
        with_second(options);
        options.root_certificates = Some(identity.cert.pem());
    });
    sync(&servers).unwrap();
    assert_eq!(lightwalletd.seen(), ["h2"]);
    assert_eq!(detector.seen()[0], "http/1.1");
}

#[test]
fn a_proxy_carries_both_servers_but_not_loopback() {
    let chain = paying_chain();
    let (first, second) = (Operator::of(&chain), Operator::of(&chain));
    let (detector, lightwalletd) = (mocks::relay(&first.url), mocks::relay(&second.url));
    let through = |proxy: String, detector: &str, lightwalletd: String| {
        sync(&open(detector, |options| {
            (options.proxy, options.lightwalletd) = (Some(proxy), Some(lightwalletd));
        }))
        .unwrap();
    };
    let (http, socks) = (mocks::http_proxy(), mocks::socks_proxy());

    through(http.url(), &first.url, second.url.clone());
    assert_eq!(http.seen().len(), 0);

    let with_password = http.url().replace("//", "//user:secret@");
    through(with_password, &first.url, as_if_remote(&lightwalletd.url()));
    let [head] = &http.seen()[..] else { panic!("{:?}", http.seen()) };
    assert!(head.starts_with(&format!("CONNECT 127.1:{} ", lightwalletd.port)), "{head}");
    assert!(head.contains("Basic dXNlcjpzZWNyZXQ="), "{head}");
    assert_eq!(lightwalletd.seen(), [HTTP_2]);

    let socks_url = socks.url().replace("http", "socks5h");
    through(socks_url.clone(), &as_if_remote(&detector.url()), second.url.clone());
    through(socks_url, &first.url, as_if_remote(&lightwalletd.url()));
    assert!(socks.seen().contains(&detector.port) && socks.seen().contains(&lightwalletd.port));
    assert_eq!(lightwalletd.seen(), [HTTP_2; 2]);
}

#[test]
fn a_proxy_that_refuses_is_not_gone_round() {
    let (server, proxy) = (mocks::answering(200, &[]), mocks::answering(403, &[]));
    let servers = open(&as_if_remote(&server.url()), |options| options.proxy = Some(proxy.url()));
    assert_eq!(sync(&servers).unwrap_err().code(), Some(ErrorCode::DetectorUnavailable));
    assert_eq!((proxy.seen().len(), server.seen().len()), (1, 0));
}

#[test]
fn options_that_cannot_be_used_are_refused_without_being_repeated() {
    let server = mocks::answering(200, &[]);
    let (url, remote) = (server.url(), as_if_remote(&server.url()));
    let plain = || options(|_| ());
    for (url, options, cause) in [
        ("secret".into(), plain(), "detector's URL"),
        (url.replace("http", "secret"), plain(), "detector's URL"),
        (format!("{url}/?secret"), plain(), "detector's URL"),
        (format!("{url}secret"), plain(), "detector's URL"),
        (url.clone(), options(|o| o.lightwalletd = Some("secret".into())), "server's URL"),
        (url.clone(), options(|o| o.token = Some("a\nsecret".to_owned().into())), "token"),
        (url.clone(), options(|o| o.root_certificates = Some("secret".into())), "PEM"),
        (remote, options(|o| o.proxy = Some(url.replace("http", "secret"))), "proxy's URL"),
    ] {
        let error = Servers::open(Network::Regtest, &url, &options).err().expect(cause);
        assert_eq!(error.code(), Some(ErrorCode::InvalidArgument));
        assert!(error.to_string().contains(cause) && !format!("{error:?}").contains("secret"));
    }
}

#[test]
fn mainnet_needs_two_operators_or_trust() {
    let server = mocks::answering(200, &[]);
    let (local, remote) = (server.url(), as_if_remote(&server.url()));
    let opens = |url, options| Servers::open(Network::Main, url, &options).is_ok();
    assert!(!opens(&remote, options(|_| ())));
    assert!(!opens(&remote, options(|options| options.lightwalletd = Some(remote.clone()))));
    assert!(opens(&remote, options(|options| options.lightwalletd = Some(local.clone()))));
    assert!(opens(&remote, options(|options| options.trust_detector = true)));
    assert!(opens(&local, options(|_| ())));

    let mut wallet = Wallet::new(Keys::from_seed(&SEED, Network::Main, 0).unwrap(), 1);
    let outcome = open(&local, |_| ()).sync(&mut wallet, SyncOptions::default(), &mut Vec::new());
    assert!(outcome.unwrap_err().to_string().contains("opened for regtest"));
    assert_eq!(server.seen().len(), 0);
}
