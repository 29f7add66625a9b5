use std::{fs, process::Command};

use demo_chain::DemoChain;
use serde_json::Value;
use zcash_omr_tests::{account, amounts, payment, process::wait_for};

use crate::{BINARY, Served, refusal, serve};

#[test]
fn a_flag_overrides_the_environment_and_that_the_file() {
    let (chain, folder) = (DemoChain::new(), tempfile::tempdir().unwrap());
    chain.mine_empty(9);
    let (node, path) = (chain.serve("127.0.0.1:0").unwrap(), folder.path().join("omr.toml"));
    for (start, variable, flag) in [(2, None, None), (3, Some("3"), None), (4, Some("3"), Some(4))]
    {
        let text = format!(
            "\u{feff}# Détecteur\r\nnetwork = 'regtest'\r\ndata_dir = 'données {start}'\r\nstart-height = 2\r\n\
             listen = '127.0.0.1:0'\r\nbehind-proxy = false\r\nrpc-url = '{}'",
            node.url()
        );
        let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        fs::write(&path, if start == 3 { wide } else { text.into() }).unwrap();
        let mut command = Command::new(BINARY);
        command.args(["serve", "--config"]).arg(&path);
        command.envs(variable.map(|value| ("OMR_START_HEIGHT", value)));
        command.args(flag.map(|value| format!("--start-height={value}")));
        assert_eq!(Served::start(&mut command).status().start_height, start);
        assert!(folder.path().join(format!("données {start}/manifest.json")).exists());
    }
}

#[test]
fn a_bad_file_is_refused_with_the_cause_and_none_of_its_secrets() {
    let (chain, folder) = (DemoChain::new(), tempfile::tempdir().unwrap());
    let (node, path) = (chain.serve("127.0.0.1:0").unwrap(), folder.path().join("file"));
    let cases = [
        ("--config", "max-queu = 3", "no setting \"max-queu\""),
        ("--config", "[serve]\nmax-queue = 3", "at the top level"),
        ("--config", "max-queue = 0", "--max-queue"),
        ("--config", "max-queue = 1.5", "whole number"),
        ("--config", "\nnats-url = \"nats://me:SECRET@host", "line 2"),
        ("--config", "nats-url = 'ftp://me:SECRET@host'", "a NATS URL"),
        ("--config", "nats-url = ''", "a NATS URL"),
        ("--config", "blocks-dir = 'blocks'", "one source"),
        ("--config", &" ".repeat(2 << 20), "over the limit"),
        ("--tokens-file", "# Ours\nSECRET", "line 2"),
        ("--decoy-seed-file", "SECRET", "64 hex digits"),
        ("--decoy-seed-file", &"ab".repeat(32), "another decoy seed"),
    ];
    for (flag, text, cause) in cases {
        fs::write(&path, text).unwrap();
        let printed = refusal(serve(&node.url(), &folder.path().join("data")).arg(flag).arg(&path));
        assert!(printed.contains(cause) && !printed.contains("SECRET"), "{printed}");
    }
    assert!(refusal(Command::new(BINARY).arg("worker")).contains("--nats-url"));
}

#[test]
fn it_reports_its_state_logs_nothing_private_and_stops_cleanly() {
    let (chain, folder) = (DemoChain::new(), tempfile::tempdir().unwrap());
    chain.mine_empty(99);
    chain.mine(vec![payment(1, 5)]);
    let node = chain.serve("127.0.0.1:0").unwrap();
    let mut command = serve(&node.url(), folder.path());
    let mut detector = Served::start(command.env("OMR_LOG_FORMAT", "json"));
    assert_eq!(detector.send("/healthz", &[]).0, 200);
    wait_for("readiness", || (detector.send("/readyz", &[]).0 == 200).then_some(()));
    detector.catch_up(&chain);
    assert_eq!(amounts(&detector.detect(account(1))), [5]);
    let names = [
        "omr_tip_height",
        "omr_node_height",
        r#"omr_requests_total{route="/v2/digest",status="200"}"#,
        r#"omr_request_seconds_count{route="/v2/fetch"}"#,
    ];
    assert_eq!(names.map(|name| detector.metric(name)), [100, 100, 1, 1].map(Some));

    assert!(detector.process.terminate().success());
    let output = detector.process.output();
    let logs: Vec<&str> = output.lines().filter(|line| !line.starts_with("listening on")).collect();
    let parsed = logs.iter().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert!(parsed.filter_map(|line| line["percent"].as_u64()).eq([48, 96, 100]), "{output}");
    assert!(logs.iter().all(|line| !line.contains("127.0.0.1") && line.len() < 200), "{output}");
}
