//! What is sent, and what is made of responses that are not the ones asked for.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use demo_chain::DemoChain;
use hyper::Version;
use hyper::body::{Body, Frame};
use zcash_omr::directory::{LookUp, LookUpOptions};
use zcash_omr::vault::{Vault, VaultOptions};
use zcash_omr::{ErrorCode, Network};
use zcash_omr_net::Detector;

use crate::mocks;
use crate::world::{Operator, SEED, open, options, paying_chain, sync};

struct Endless;

impl Body for Endless {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        Poll::Ready(Some(Ok(Frame::data(Bytes::from_static(&[0; 1 << 12])))))
    }
}

#[test]
fn an_endless_response_is_read_only_to_its_limit() {
    let (endless, operator) =
        (mocks::server(|| hyper::Response::new(Endless)), Operator::of(&paying_chain()));
    let as_detector = open(&endless.url(), |_| ());
    let as_second = open(&operator.url, |options| options.lightwalletd = Some(endless.url()));
    for servers in [as_detector, as_second] {
        let error = sync(&servers).unwrap_err();
        assert_eq!(error.code(), Some(ErrorCode::BadResponse));
        assert!(error.to_string().contains("longer"), "{error}");
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = mocks::answering(200, &[]);
    let server = mocks::answering(307, &[("location", &elsewhere.url())]);
    let error = sync(&open(&server.url(), |options| options.retries = 3)).unwrap_err();
    assert_eq!((error.code(), error.is_transient()), (Some(ErrorCode::DetectorRefused), false));
    assert_eq!((server.seen().len(), elsewhere.seen().len()), (1, 0));
}

#[test]
fn a_busy_server_is_asked_as_often_as_the_retries_allow() {
    let server = mocks::answering(429, &[("retry-after", "0")]);
    let error = sync(&open(&server.url(), |options| options.retries = 2)).unwrap_err();
    assert_eq!((error.code(), error.is_transient()), (Some(ErrorCode::DetectorUnavailable), true));
    assert_eq!(server.seen().len(), 3);
}

#[test]
fn a_call_is_real_grpc_and_its_status_is_read_from_headers_too() {
    let operator = Operator::of(&paying_chain());
    for (status, code) in
        [("12", ErrorCode::LightwalletdRefused), ("14", ErrorCode::LightwalletdUnavailable)]
    {
        let second =
            mocks::answering(200, &[("grpc-status", status), ("grpc-message", "no%20way")]);
        let servers = open(&operator.url, |options| {
            options.lightwalletd = Some(second.url());
            options.token = Some("token".to_owned().into());
        });
        let error = sync(&servers).unwrap_err();
        assert_eq!(error.code(), Some(code));
        assert!(error.to_string().contains("no way"), "{error}");

        let call = &second.seen()[0];
        assert_eq!((call.version, call.method.as_str()), (Version::HTTP_2, "POST"));
        assert_eq!(call.headers["content-type"], "application/grpc");
        assert_eq!(call.headers["te"], "trailers");
        assert!(!call.headers.contains_key("authorization"));
    }
}

#[test]
fn a_urls_path_and_credentials_are_sent_and_the_token_is_kept_back() {
    let server = mocks::answering(404, &[]);
    let url = server.url().replace("//", "//user:secret@") + "/omr/";
    sync(&open(&url, |options| options.token = Some("token".to_owned().into()))).unwrap_err();
    let request = &server.seen()[0];
    assert_eq!(request.uri, "/omr/v1/status");
    assert_eq!(request.headers["authorization"], "Basic dXNlcjpzZWNyZXQ=");
}

#[test]
fn a_vault_is_written_and_read() {
    let operator = Operator::of(&DemoChain::new());
    let detector = Detector::open(&operator.url, &options(|_| ())).unwrap();
    let vault = || Vault::new(&SEED, Network::Regtest, 0, VaultOptions::default()).unwrap();
    let (mut writer, mut reader, mut reports) = (vault(), vault(), 0);
    writer.start_put("name", b"value", &mut rand::rng()).unwrap();
    detector.run_vault(&mut writer, |_| ()).unwrap();
    reader.start_get("name", &mut rand::rng()).unwrap();
    let traffic = detector.run_vault(&mut reader, |_| reports += 1).unwrap();
    assert_eq!((reader.value(), traffic.requests), (Some(&b"value"[..]), reports));
}

#[test]
fn a_look_up_is_tried_again_only_while_the_detector_is_busy() {
    for (status, code, tries) in
        [(503, ErrorCode::DetectorUnavailable, 2), (404, ErrorCode::DetectorRefused, 1)]
    {
        let server = mocks::answering(status, &[]);
        let detector = Detector::open(&server.url(), &options(|options| options.retries = 1));
        let look_up =
            LookUp::new(Network::Regtest, &["name"], LookUpOptions::default(), &mut rand::rng());
        let error = detector.unwrap().run_look_up(&mut look_up.unwrap()).unwrap_err();
        assert_eq!((error.code(), server.seen().len()), (Some(code), tries));
    }
}
