//! The detector against its OpenAPI description.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use zcash_omr::{
    Digest, ErrorCode, Network, Request, SyncOptions, Wallet, directory::LookUp, vault::Vault,
};
use zcash_omr_protocol::Kind;
use zcash_omr_tests::*;

const DOCUMENT: &str =
    include_str!("../../../zip-drafts/draft-zcash-omr-detector-protocol.openapi.json");

struct Description {
    document: Value,
    compiler: boon::Compiler,
    schemas: boon::Schemas,
}

impl Description {
    fn new() -> Self {
        let mut document: Value = serde_json::from_str(DOCUMENT).unwrap();
        // The toy ring, which only test builds know, is the quick way to a constant digest.
        let names = document.pointer_mut("/paths/~1v1~1subscribe/post/parameters/0/schema/enum");
        names.unwrap().as_array_mut().unwrap().push("insecure".into());
        let mut compiler = boon::Compiler::new();
        compiler.add_resource("urn:openapi", document.clone()).unwrap();
        Self { document, compiler, schemas: boon::Schemas::new() }
    }

    /// Where the object at `pointer` really is, and the object. It is null if there is none.
    fn resolve(&self, pointer: &str) -> (String, Value) {
        let object = self.document.pointer(pointer).cloned().unwrap_or_default();
        match object["$ref"].as_str() {
            Some(target) => self.resolve(&target[1..]),
            None => (pointer.into(), object),
        }
    }

    #[track_caller]
    fn validate(&mut self, pointer: &str, value: &Value) {
        let schema = format!("urn:openapi#{pointer}/schema");
        let schema = self.compiler.compile(&schema, &mut self.schemas).unwrap();
        self.schemas.validate(value, schema).unwrap_or_else(|error| panic!("{pointer}: {error:#}"));
    }

    /// The pointer to each of an operation's parameters, by name.
    fn parameters(&self, operation: &str) -> BTreeMap<String, String> {
        let all = (0..).map(|index| self.resolve(&format!("{operation}/parameters/{index}")));
        all.map_while(|(pointer, object)| Some((object["name"].as_str()?.into(), pointer)))
            .collect()
    }

    fn check_body(&mut self, owner: &str, media_type: Option<&str>, body: &[u8]) {
        let (owner, object) = self.resolve(owner);
        let Some(content) = object.get("content") else { return assert!(body.is_empty()) };
        let media_type = media_type.unwrap();
        match content[media_type]["x-message-kind"].as_u64() {
            Some(kind) => assert_eq!(body[..2], [1, kind as u8]),
            None => self.validate(
                &format!("{owner}/content/{}", media_type.replace('/', "~1")),
                &serde_json::from_slice(body).unwrap(),
            ),
        }
    }

    fn check_request(&mut self, request: &Request) {
        let (operation, given) = (operation(&request.path, request.method), query(&request.path));
        let described = self.parameters(&operation);
        assert!(given.keys().eq(described.keys()), "{request:?}");
        for (text, pointer) in given.values().zip(described.values()) {
            self.validate(pointer, &scalar(text));
        }
        let body = format!("{operation}/requestBody");
        self.check_body(&body, Some("application/octet-stream"), &request.body);
    }

    /// Sends a request, and holds the response to the one at `described`, or else to its operation's.
    fn send(
        &mut self,
        detector: &Detector,
        (path, body): (&str, &[u8]),
        described: Option<&str>,
    ) -> (u16, Vec<u8>) {
        let response = detector.exchange(path, body);
        let status = response.status().as_u16();
        let operation = operation(path, if body.is_empty() { "GET" } else { "POST" });
        let (pointer, object) = self.resolve(&match described {
            Some(name) => format!("/components/responses/{name}"),
            None => format!("{operation}/responses/{status}"),
        });
        assert!(object.is_object(), "{path} may not give {status}");
        let header = |name: &str| response.headers().get(name).map(|value| value.to_str().unwrap());
        for name in object["headers"].as_object().into_iter().flat_map(|headers| headers.keys()) {
            let (pointer, _) = self.resolve(&format!("{pointer}/headers/{name}"));
            self.validate(&pointer, &scalar(header(name).unwrap()));
        }
        self.check_body(&pointer, header("content-type"), response.body());
        (status, response.into_body())
    }
}

fn operation(path: &str, method: &str) -> String {
    let route = path.split('?').next().unwrap().replace('/', "~1");
    format!("/paths/{route}/{}", method.to_lowercase())
}

fn query(path: &str) -> BTreeMap<String, String> {
    let pairs = path.split(['?', '&']).filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (name.into(), value.into())).collect()
}

fn scalar(text: &str) -> Value {
    text.parse::<u32>().map_or(text.into(), Value::from)
}

#[test]
fn wallets_and_the_detector_keep_to_the_description() {
    let mut world = World::default();
    world.detector =
        world.detector.restart(|config| (config.max_subscriptions, config.max_vaults) = (1, 1));
    world.chain.mine_synthetic(100);
    world.chain.mine_synthetic(2000);
    let (detector, mut description) = (world.current(), Description::new());

    let (mut download, mut constant) = (SyncOptions::default(), tracking());
    download.download_threshold = u64::MAX;
    constant.digest = Digest::InsecureConstant { capacity: 1 };
    let mut requests = BTreeMap::new();
    let mut exchange = |request: Request| {
        // The light-wallet protocol has a description of its own.
        if request.is_grpc() {
            return detector.answer(&request);
        }
        description.check_request(&request);
        let response = description.send(detector, (&request.path, &request.body), None);
        requests.insert(operation(&request.path, request.method), request);
        response
    };
    // A wallet that has only the seed of a subscription.
    let mut subscriber = Wallet::new(account(1), 1);
    subscriber.start_sync(constant, &mut rand::rng()).unwrap();
    let mut unscanned = download;
    (download.unsubscribe, unscanned.scan) = (true, 0);
    for options in [download, unscanned, constant] {
        let mut wallet = Wallet::restore(account(1), &subscriber.save()).unwrap();
        wallet.start_sync(options, &mut rand::rng()).unwrap();
        while let Some(request) = wallet.request().cloned() {
            let (status, body) = exchange(request);
            if let Err(error) = wallet.respond(status, &body) {
                assert_eq!(error.code(), ErrorCode::DetectorUnavailable);
                std::thread::sleep(std::time::Duration::from_millis(200));
            }
        }
    }
    let mut look_up =
        LookUp::new(Network::Regtest, &["name"], Default::default(), &mut rand::rng()).unwrap();
    assert_eq!(exchange(look_up.request().unwrap().clone()).0, 404);
    let file = detector.config.data_dir.join("names.csv");
    std::fs::write(&file, format!("name,{}", account(1).address(0).unwrap())).unwrap();
    zcash_omr_detector::parsers::import_directory(&file, &detector.config.data_dir).unwrap();
    while let Some(request) = look_up.request().cloned() {
        let (status, body) = exchange(request);
        look_up.respond(status, &body).unwrap();
    }
    let refused = Some(ErrorCode::DetectorRefused);
    for (account, erases, expected) in [(0, false, None), (1, false, refused), (0, true, None)] {
        let mut vault =
            Vault::new(&[1; 32], Network::Regtest, account, Default::default()).unwrap();
        vault.set_detector("https://omr.example").unwrap();
        if erases {
            vault.start_erase();
        } else {
            vault.start_put("name", b"value", &mut rand::rng()).unwrap();
        }
        let mut failure = None;
        while let Some(request) = vault.request().cloned() {
            let (status, body) = exchange(request);
            failure = vault.respond(status, &body).err().map(|error| error.code());
        }
        assert_eq!(failure, expected);
    }
    let paths = description.document["paths"].as_object().unwrap();
    let described: BTreeSet<String> = (paths.iter())
        .flat_map(|(path, item)| item.as_object().unwrap().keys().map(|key| operation(path, key)))
        .collect();
    assert!(requests.keys().eq(&described), "{:?}", requests.keys());

    for (operation, Request { path, body, .. }) in &requests {
        let parameters = description.parameters(operation);
        let mut cases = Vec::new();
        for (name, value) in query(path) {
            let (_, schema) = description.resolve(&format!("{}/schema", parameters[&name]));
            let beyond =
                |bound: &str, step: i64| Some((schema[bound].as_i64()? + step).to_string());
            let wrong = [beyond("minimum", -1), beyond("maximum", 1), Some("x".into())];
            let with = |new: &str| path.replacen(&format!("{name}={value}"), new, 1);
            cases.extend(wrong.iter().flatten().map(|new| (with(&format!("{name}={new}")), 400)));
            cases.push((with(""), 400));
            if name == "tip_hash" {
                cases.push((with(&format!("{name}={}", "ab".repeat(32))), 409));
            }
        }
        for (path, expected) in cases {
            assert_eq!(description.send(detector, (&path, body), None).0, expected, "{path}");
        }
        if !body.is_empty() {
            assert_eq!(description.send(detector, (path, &body[1..]), None).0, 400, "{path}");
        }
        let other: &[u8] = if body.is_empty() { b"body" } else { &[] };
        assert_eq!(description.send(detector, (path, other), Some("WrongMethod")).0, 405);
    }
    let stranger = Kind::Handle.seal(&[1; 32]);
    for (route, expected) in [("/v1/subscribe", 403), ("/v1/constant-digest", 404)] {
        let path = &requests[&operation(route, "POST")].path;
        assert_eq!(description.send(detector, (path, &stranger), None).0, expected);
    }
    for (route, expected) in [("/v2/directory/step", 410), ("/v1/vault/read", 409)] {
        let Request { path, body, .. } = &requests[&operation(route, "POST")];
        assert_eq!(description.send(detector, (path, body), None).0, expected);
    }
    assert_eq!(description.send(detector, ("/v1/nothing", &[]), Some("NotFound")).0, 404);
    assert_eq!(description.send(detector, ("/v1/blocks", &[]), Some("UpgradeRequired")).0, 410);

    let tokens = tempfile::NamedTempFile::new().unwrap();
    let strict = world.detector.restart(|config| {
        (config.tokens_file, config.rate_limit) = (Some(tokens.path().into()), 1.try_into().ok());
    });
    let path = &requests[&operation("/v1/subscribe", "POST")].path;
    assert_eq!([(); 2].map(|()| description.send(&strict, (path, &stranger), None).0), [401, 429]);
}
