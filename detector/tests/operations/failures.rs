use std::{fs, net::TcpListener, path::Path, process::Command, thread, time::Duration};

use demo_chain::DemoChain;
use tempfile::{TempDir, tempdir};
use zcash_omr::{Request, Wallet};
use zcash_omr_protocol::NodeProblem;
use zcash_omr_tests::{
    account, amounts, oblivious, payment,
    process::{Daemon, wait_for},
    tracking,
};

use crate::{BINARY, Served, constant, serve, serving, subscription_files};

/// Payments of 1 and 2, around `steps` steps of indexing that each add `rows` rows.
fn chain(steps: usize, rows: usize) -> DemoChain {
    let chain = DemoChain::new();
    chain.mine(vec![payment(1, 1)]);
    for _ in 0..steps {
        chain.mine_synthetic(rows);
        chain.mine_empty(47);
    }
    chain.mine(vec![payment(1, 2)]);
    chain
}

/// The requests of a sync that gets its answers from `detector`, and those answers.
fn exchanges(detector: &Served, options: zcash_omr::SyncOptions) -> Vec<(Request, Vec<u8>)> {
    let mut exchanges = Vec::new();
    let record = |request: &Request, body: &mut Vec<u8>| {
        exchanges.push((request.clone(), body.clone()));
    };
    detector.sync_with(&mut Wallet::new(account(1), 1), options, record).unwrap();
    exchanges
}

fn key_of(folder: &Path) -> Vec<Vec<u8>> {
    let own = fs::read_dir(folder.join("subscriptions")).unwrap().next().unwrap().unwrap().path();
    subscription_files(folder).iter().map(|name| fs::read(own.join(name)).unwrap()).collect()
}

#[test]
fn killed_fifty_times_it_gives_the_answers_of_a_clean_run() {
    let (chain, [clean, killed, early]) = (chain(40, 110), [(); 3].map(|()| tempdir().unwrap()));
    let node = chain.serve("127.0.0.1:0").unwrap();
    let detector = Served::start(&mut serve(&node.url(), clean.path()));
    detector.catch_up(&chain);
    let expected = exchanges(&detector, tracking());
    let pause =
        |most_ms: u64| thread::sleep(Duration::from_micros(rand::random_range(0..1000 * most_ms)));

    // While it creates the folder, opens it, and indexes. At the end of the chain it starts over.
    let check = |detector: Served| {
        detector.catch_up(&chain);
        assert!(!detector.process.output().contains("damaged"));
        for (request, answer) in &expected {
            assert!(detector.send(&request.path, &request.body).1 == *answer, "{}", request.path);
        }
    };
    let mut kills = 0;
    while kills < 35 {
        if kills % 7 == 0 {
            let _starting = Daemon::start(&mut serve(&node.url(), killed.path()));
            pause(50);
        } else {
            let detector = Served::start(&mut serve(&node.url(), killed.path()));
            pause(40);
            if detector.status().tip_height == chain.height() {
                check(detector);
                fs::remove_dir_all(killed.path()).unwrap();
                continue;
            }
        }
        kills += 1;
    }
    check(Served::start(&mut serve(&node.url(), killed.path())));

    // While it stores a key, on a chain with no full batch to work on.
    let empty = DemoChain::new();
    let node = empty.serve("127.0.0.1:0").unwrap();
    let upload = exchanges(&Served::start(&mut serve(&node.url(), early.path())), constant());
    let folder = TempDir::new().unwrap();
    let resume = || {
        let detector = Served::start(&mut serve(&node.url(), folder.path()));
        for (request, _) in &upload {
            assert_eq!(detector.send(&request.path, &request.body).0, 200);
        }
        assert_eq!(subscription_files(folder.path()), subscription_files(early.path()));
        assert!(key_of(folder.path()) == key_of(early.path()));
        detector
    };
    for _ in 0..15 {
        let detector = resume();
        let (url, agent) = (detector.url(), ureq::Agent::config_builder().proxy(None).build());
        let send = |path: &str, body: &[u8]| agent.new_agent().post(url.clone() + path).send(body);
        let subscribe = &upload[1].0;
        thread::scope(|scope| {
            scope.spawn(|| {
                // Over and over, so that no kill comes too late.
                while upload[1..]
                    .iter()
                    .all(|(request, _)| send(&request.path, &request.body).is_ok())
                {
                    let _ = send("/v1/unsubscribe", &subscribe.body);
                }
            });
            pause(100);
            drop(detector);
        });
    }
    resume();
}

#[test]
fn when_no_more_can_be_written_it_says_so_serves_on_and_loses_nothing() {
    let (chain, folder) = (chain(4, 100), tempdir().unwrap());
    let node = chain.serve("127.0.0.1:0").unwrap();
    // No file may grow past 128 or 256 kB, by the shell's unit, so a later step's rows are cut off.
    let mut command = Command::new("sh");
    command.args(["-c", r#"trap '' XFSZ; ulimit -f 250; exec "$0" "$@""#, BINARY]);
    let mut detector = Served::start(command.args(serving(&node.url(), folder.path())));
    detector.process.word_after("File too large ");
    assert!(detector.process.output().contains(folder.path().to_str().unwrap()));
    wait_for("unreadiness", || (detector.send("/readyz", &[]).0 == 503).then_some(()));
    let mut wallet = detector.detect(account(1));
    assert_eq!(amounts(&wallet), [1]);

    drop(detector);
    let detector = Served::start(&mut serve(&node.url(), folder.path()));
    detector.catch_up(&chain);
    detector.sync(&mut wallet, oblivious());
    assert_eq!(amounts(&wallet), [1, 2]);
}

#[test]
fn with_its_node_down_or_slow_it_serves_what_it_has_and_then_catches_up() {
    let (chain, folder) = (chain(0, 0), tempdir().unwrap());
    let node = chain.serve("127.0.0.1:0").unwrap();
    let (url, readiness) = (node.url(), |detector: &Served| detector.send("/readyz", &[]).0);
    let mut detector = Served::start(&mut serve(&url, folder.path()));
    detector.catch_up(&chain);
    drop(node);
    detector.process.word_after("is it running, ");
    assert_eq!(detector.status().node_problem, Some(NodeProblem::Unreachable));
    assert_eq!((readiness(&detector), amounts(&detector.detect(account(1)))), (503, vec![1, 2]));
    drop(detector);

    // It accepts connections, and never answers.
    let silent = TcpListener::bind(&url["http://".len()..]).unwrap();
    let mut detector = Served::start(serve(&url, folder.path()).arg("--rpc-timeout-ms=500"));
    detector.process.word_after("the timeout of 500ms has ");
    assert_eq!((readiness(&detector), amounts(&detector.detect(account(1)))), (503, vec![1, 2]));

    drop(silent);
    chain.mine(vec![payment(1, 3)]);
    let _node = chain.serve(&url["http://".len()..]).unwrap();
    detector.catch_up(&chain);
    wait_for("readiness", || (readiness(&detector) == 200).then_some(()));
    assert_eq!(detector.status().node_problem, None);
    assert_eq!(amounts(&detector.detect(account(1))), [1, 2, 3]);
}
