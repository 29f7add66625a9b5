use std::{fs, process::Command, time::Duration};

use demo_chain::DemoChain;
use serde_json::Value;
use zcash_omr::Network;
use zcash_omr_detector::{Config, SourceConfig, parsers};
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
        ("--config", "max-queue = 0", "file: max-queue: expected a whole number from 1 to 512"),
        ("--config", "max-queue = 'SECRET'", "file: max-queue: expected a whole number"),
        ("--config", "vault-days = 36501", "vault-days: expected a whole number from 1 to 36500"),
        ("--config", "cache-mb = -1", "cache-mb: expected a whole number"),
        ("--config", "behind-proxy = 'SECRET'", "behind-proxy: expected a boolean"),
        ("--config", "log-format = 'SECRET'", "log-format: expected text or json"),
        ("--config", "rpc-header = ['SECRET']", "rpc-header takes a string"),
        ("--config", "max-queue = 1\nmax_queue = 2", "set twice"),
        ("--config", "data-dir = ''", "file: data-dir: the path is empty"),
        ("--config", "tokens-file = '~SECRET/a'", "tokens-file: this ~ cannot be expanded"),
        ("--config", "tokens-file = '$HOME/a'", "tokens-file: variables are not expanded"),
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
    // The data folder has a decoy seed from here on.
    drop(Served::start(&mut serve(&node.url(), &folder.path().join("data"))));
    for (flag, text, cause) in cases {
        fs::write(&path, text).unwrap();
        let printed = refusal(serve(&node.url(), &folder.path().join("data")).arg(flag).arg(&path));
        assert!(printed.contains(cause) && !printed.contains("SECRET"), "{printed}");
    }
    assert!(refusal(Command::new(BINARY).arg("worker")).contains("--nats-url"));
}

#[test]
fn the_file_sets_each_kind_of_value() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("omr.toml");
    let text = "network = 'Testnet'\ndata-dir = 'data'\nrpc-url = 'http://127.0.0.1:1'\n\
        rpc_header = 'X-Key: 12'\nvault-days = 2\nmax-queue = '7'\nbehind-proxy = true\n\
        listen = '[::1]:9'\nlog-format = 'json'\ntokens-file = '/etc/tokens'";
    fs::write(&path, text).unwrap();
    let config = parsers::read_config(&path).unwrap();
    assert_eq!((config.network, config.data_dir), (Network::Test, folder.path().join("data")));
    assert_eq!(config.rpc_header.as_deref(), Some("X-Key: 12"));
    assert_eq!(config.vault_expiry, Some(Duration::from_secs(2 * 86_400)));
    assert_eq!((config.max_queue, config.behind_proxy, config.listen.port()), (7, true, 9));
    assert_eq!(config.tokens_file, Some("/etc/tokens".into()));

    let mut help = Command::new(BINARY);
    help.args(["serve", "--help"]).env("OMR_RPC_HEADER", "X-Key: SECRET");
    let help = String::from_utf8(help.output().unwrap().stdout).unwrap();
    assert!(help.contains("OMR_RPC_HEADER") && !help.contains("SECRET"), "{help}");
}

#[test]
fn a_path_starts_at_home_with_a_tilde_and_is_never_empty() {
    let (home, work) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    fs::write(home.path().join("names.csv"), format!("a,{}", account(1).address(0).unwrap()))
        .unwrap();
    fs::write(home.path().join("omr.toml"), "data-dir = '~/file'").unwrap();
    let import = || {
        let mut command = Command::new(BINARY);
        command.current_dir(&work).env("HOME", home.path());
        command.args(["directory", "import", "~/names.csv", "--network=regtest"]);
        command.arg("--config=~/omr.toml");
        command
    };
    assert!(import().status().unwrap().success());
    assert!(import().env("OMR_DATA_DIR", "~/variable").status().unwrap().success());
    assert!(import().arg("--data-dir=~/flag").status().unwrap().success());
    for name in ["file", "variable", "flag"] {
        assert!(home.path().join(name).join("directory/manifest").exists(), "{name}");
    }
    for printed in [refusal(import().arg("--data-dir=")), refusal(import().env("OMR_DATA_DIR", ""))]
    {
        assert!(printed.contains("--data-dir") && printed.contains("is empty"), "{printed}");
    }
    assert_eq!(fs::read_dir(&work).unwrap().count(), 0);
    fs::create_dir_all(home.path().join("~/file")).unwrap();
    assert!(refusal(&mut import()).contains("data-dir: this is in a folder that is named ~"));

    let source = SourceConfig::Folder { blocks: work.path().into(), tree_state: "a".into() };
    let error = zcash_omr_detector::start(&Config::new(Network::Regtest, "".into(), source)).err();
    assert_eq!(error.unwrap().to_string(), "data_dir: the path is empty");
}

#[test]
fn endless_and_huge_files_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let node = DemoChain::new().serve("127.0.0.1:0").unwrap();
    let data = folder.path().join("data");
    for flag in ["--config", "--tokens-file", "--decoy-seed-file"] {
        let printed = refusal(serve(&node.url(), &data).args([flag, "/dev/zero"]));
        assert!(printed.contains("over the limit"), "{flag}: {printed}");
    }
    let source = SourceConfig::Folder { blocks: data.clone(), tree_state: "/dev/zero".into() };
    assert!(!parsers::read_source(&source));
    fs::File::create(data.join("manifest.json")).unwrap().set_len(1 << 30).unwrap();
    assert!(refusal(&mut serve(&node.url(), &data)).contains("over the limit"));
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
