use std::fmt::Write;

use demo_chain::DemoChain;
use tempfile::TempDir;
use zcash_omr::{Address, ErrorCode, Network, directory::LookUp};
use zcash_omr_protocol::Kind;
use zcash_omr_tests::account;

use super::*;

fn address(number: u8) -> Address {
    account(number).address(0).unwrap()
}

/// An operator's folder, with `data` in it.
struct Operator(TempDir);

impl Operator {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command
            .current_dir(self.0.path())
            .env("OMR_DATA_DIR", "data")
            .arg("directory")
            .args(arguments);
        command
    }

    fn import(&self, rows: &[(&str, u8)], flags: &[&str]) -> Command {
        let rows = rows.iter().map(|(name, number)| format!("{name};{}\r\n", address(*number)));
        fs::write(self.0.path().join("names.csv"), rows.collect::<String>()).unwrap();
        self.command(&[&["import", "names.csv"], flags].concat())
    }

    fn serve(&self, node: &demo_chain::Server, flags: &[&str]) -> Served {
        Served::start(serve(&node.url(), &self.0.path().join("data")).args(flags))
    }
}

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn entries_are_added_changed_and_removed_under_a_running_detector() {
    let (operator, node) = (Operator::new(), DemoChain::new().serve("127.0.0.1:0").unwrap());
    assert!(refusal(&mut operator.import(&[("a", 1)], &[])).contains("--network"));
    let detector = operator.serve(&node, &[]);
    let listed = || detector.look_up(&["CAFÉ", "shop", "jar"]);
    assert!(listed().unwrap_err().to_string().contains("has no directory"));
    let expect =
        |numbers: [Option<u8>; 3]| assert_eq!(listed().unwrap(), numbers.map(|x| x.map(address)));

    printed(&mut operator.import(&[("Café", 1), ("Shop", 2)], &[]));
    expect([Some(1), Some(2), None]);
    let driver = zcash_omr_net::Detector::open(&detector.url(), &Default::default()).unwrap();
    let mut look_up =
        LookUp::new(Network::Regtest, &["shop"], Default::default(), &mut rand::rng()).unwrap();
    driver.run_look_up(&mut look_up).unwrap();
    assert_eq!(look_up.addresses().unwrap(), [Some(address(2))]);
    let summary = printed(&mut operator.import(&[("café", 1), ("shop", 3), ("jar", 4)], &[]));
    assert!(summary.starts_with("1 added, 1 changed, 0 removed; 3 in all"), "{summary}");
    expect([Some(1), Some(3), Some(4)]);

    assert!(refusal(&mut operator.import(&[("café", 5), ("", 5)], &[])).contains("line 2"));
    assert!(
        refusal(&mut operator.import(&[("café", 5)], &["--network", "main"]))
            .contains("wrong network")
    );
    assert!(
        refusal(&mut operator.command(&["remove", "shop", "stall"]))
            .contains("nothing was removed")
    );
    expect([Some(1), Some(3), Some(4)]);

    // A look-up that is under way keeps the directory that it began with.
    fs::write(operator.0.path().join("omr.toml"), "data-dir = 'data'\npoll-ms = 5").unwrap();
    let (found, _) = detector.look_up_with(&["shop"], |request, _| {
        if request.path.ends_with("step=3") {
            let mut remove = operator.command(&["remove", "--config", "omr.toml", "--", "SHOP"]);
            printed(remove.env_remove("OMR_DATA_DIR"));
        }
    });
    assert_eq!(found.unwrap(), [Some(address(3))]);
    expect([Some(1), None, Some(4)]);
    printed(&mut operator.import(&[("jar", 4)], &["--replace"]));
    expect([None, None, Some(4)]);
    assert_eq!(fs::read_dir(operator.0.path().join("data/directory")).unwrap().count(), 3);
}

#[test]
fn a_directory_grows_and_then_a_change_writes_only_its_own_run() {
    let (operator, node) = (Operator::new(), DemoChain::new().serve("127.0.0.1:0").unwrap());
    printed(&mut operator.import(&[("first", 1)], &["--network", "regtest"]));
    let (mut rows, short) = (String::new(), address(2).without_clue_key());
    (0..15_000).for_each(|number| writeln!(rows, "name {number},{short}").unwrap());
    fs::write(operator.0.path().join("many.csv"), rows).unwrap();
    let import = || printed(&mut operator.command(&["import", "many.csv"]));
    assert!(import().contains("15001 in all; 2 of 2 runs"));
    assert!(import().contains("0 changed, 0 removed; 15001 in all; 0 of 2 runs"));
    assert!(printed(&mut operator.import(&[("name 7", 3)], &[])).contains("1 of 2 runs"));

    let found =
        operator.serve(&node, &[]).look_up(&["first", "name 7", "name 14999", "name 15000"]);
    assert_eq!(found.unwrap(), [Some(address(1)), Some(address(3)), Some(short), None]);
}

#[test]
fn the_detector_sees_the_same_for_hits_misses_and_damage_and_limits_the_rate() {
    let (operator, node) = (Operator::new(), DemoChain::new().serve("127.0.0.1:0").unwrap());
    printed(&mut operator.import(&[("a", 1), ("b", 2)], &["--network", "regtest"]));
    let detector = operator.serve(&node, &["--names-limit", "64"]);
    let cases: [(&[&str], &str); 5] = [
        (&["a", "b", "a", "b", "a", "b", "a", "b"], "none"),
        (&["a name that is not listed"], "none"),
        (&[], "none"),
        (&["a"], "step=2"),
        (&["a"], "step=4"),
    ];
    let views = cases.map(|(names, damaged)| {
        let (found, seen) = detector.look_up_with(names, |request, body| {
            if request.path.ends_with(damaged) {
                let inverted: Vec<u8> =
                    Kind::Directory.open(body).unwrap().iter().map(|x| !x).collect();
                *body = Kind::Directory.seal(&inverted);
            }
        });
        (found.map(|found| found.iter().flatten().count()).map_err(|error| error.code()), seen)
    });
    assert!(views.iter().all(|(_, seen)| seen.len() == 5 && *seen == views[0].1));
    assert_eq!(
        views.map(|(found, _)| found),
        [Ok(8), Ok(0), Ok(0), Ok(0), Err(ErrorCode::BadResponse)]
    );

    // A step cannot be taken twice.
    let (found, _) = detector.look_up_with(&["a"], |request, _| {
        if request.path.ends_with("step=4") {
            assert_eq!(detector.send(&request.path, &request.body).0, 410);
        }
    });
    assert!(found.is_ok() && detector.look_up(&["a"]).is_ok() && detector.look_up(&[]).is_ok());
    let error = detector.look_up(&["a"]).unwrap_err();
    assert_eq!(error.code(), ErrorCode::DetectorUnavailable);
    assert!(error.to_string().contains("64 names an hour"), "{error}");
    assert!(!detector.process.output().contains("not listed"));
}
