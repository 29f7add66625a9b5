//! Makes the golden files of a new format. Those of a released one never change.

use std::{fs, io::Write};

use serde_json::{Value, json};
use zcash_omr::{Carrier, Digest, Wallet};
use zcash_omr_tests::{spending::*, *};

use super::{BIRTHDAY, Sevens, TIP, copy, describe, golden, transcript};

#[test]
#[ignore = "writes the golden files"]
fn write_golden_files() {
    assert!(!golden("blocks").exists(), "the files of a released format must stay as they are");
    for folder in ["blocks", "detector"] {
        fs::create_dir_all(golden(folder)).unwrap();
    }
    let mut world = World::default();
    let (ironwood, sapling) = (account(1).address(9).unwrap(), sapling_address(1));
    world.chain.mine(vec![pay(None, &[(&sapling_address(2), 1)])]);
    let source = world.detector.config.source.clone();
    world.detector = Detector::start(source, |config| config.start_height = Some(BIRTHDAY));
    let node = world.rpc();
    let state: Value = node.call("z_gettreestate", json!(["1"])).unwrap();
    fs::write(golden("tree-state.json"), format!("{state:#}\n")).unwrap();

    // The wallet gets every kind of event, change, witnesses, a gap, a subscription seed and a page not yet opened.
    let (mut wallet, mut options) = (Wallet::new(account(1), BIRTHDAY), tracking());
    options.batch = 1;
    world.chain.mine(vec![pay(Some(Carrier::Shielded), &[(&ironwood, 1)])]);
    world.current().sync(&mut wallet, options);
    wallet.acknowledge(1);
    let early = Wallet::restore(account(1), &wallet.save()).unwrap();
    let fork =
        world.chain.mine(vec![pay(Some(Carrier::OpReturn), &[(&ironwood, 2), (&sapling, 3)])]);
    world.chain.mine(vec![pay(None, &[(&ironwood, 9)])]);
    world.current().sync(&mut wallet, options);
    world.chain.rewind(fork);
    let spending = spend((&early, 1, &node), &[1], [0, 0], 2);
    world.chain.mine(vec![pay(Some(Carrier::Shielded), &[(&sapling, 4)]), spending]);
    world.current().sync(&mut wallet, options);
    let mut subscribing = options;
    subscribing.digest = Digest::Constant { capacity: 1 };
    wallet.start_sync(subscribing, &mut Sevens).unwrap();
    world.chain.mine(vec![pay(Some(Carrier::Shielded), &[(&ironwood, 5)])]);
    options.recover = true;
    wallet.start_sync(options, &mut Sevens).unwrap();
    loop {
        let request = wallet.request().unwrap().clone();
        let (status, body) = world.current().send(&request.path, &request.body);
        wallet.respond(status, &body).unwrap();
        if request.path.contains("fetch") {
            break;
        }
    }
    let saved = wallet.save();
    fs::write(golden("wallet.state"), &saved).unwrap();
    fs::write(golden("wallet.txt"), describe(&mut Wallet::restore(account(1), &saved).unwrap()))
        .unwrap();

    assert_eq!(world.chain.mine_synthetic(10), TIP);
    copy(&world.current().config.data_dir, &golden("detector"));
    for height in BIRTHDAY..=TIP {
        fs::write(golden(&format!("blocks/{height}")), world.chain.raw_block(height).unwrap())
            .unwrap();
    }
    fs::write(golden("transcript.txt"), transcript()).unwrap();
}

#[test]
#[ignore = "writes a golden file"]
fn write_golden_files_for_the_directory_and_vaults() {
    fs::create_dir_all(golden("")).unwrap();
    let mut file =
        fs::File::create_new(golden("opt-in.txt")).expect("a released file stays as it is");
    file.write_all(super::opt_in::transcript().as_bytes()).unwrap();
}
