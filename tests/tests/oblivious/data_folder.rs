use std::{fs, os::unix::fs::FileExt, path::Path};

use zcash_omr::{Carrier, ErrorCode, Network, SyncOptions, Wallet};
use zcash_omr_detector::{Config, SourceConfig};
use zcash_omr_tests::*;

use crate::{story::assert_holds, take_events};

/// The files that only grow, and then those of the tables' open runs.
const FILES: [&str; 11] = [
    "blocks",
    "transactions",
    "outputs",
    "tags",
    "ironwood-tree",
    "details",
    "clues",
    "entries",
    "details-open",
    "clues-open",
    "entries-open",
];

fn pay_account(world: &World, amount: u64) -> u32 {
    world
        .chain
        .mine(vec![pay(Some(Carrier::Shielded), &[(&account(1).address(0).unwrap(), amount)])])
}

fn contents(folder: &Path) -> Vec<Vec<u8>> {
    FILES.iter().map(|name| fs::read(folder.join(name)).unwrap()).collect()
}

fn open(config: &Config, name: &str) -> fs::File {
    fs::File::options().write(true).open(config.data_dir.join(name)).unwrap()
}

#[test]
fn files_only_grow_and_a_reorg_only_cuts_them() {
    let mut world = World::default();
    pay_account(&world, 1);
    let fork = world.chain.mine_synthetic(4200);
    let before = contents(&world.current().config.data_dir);
    assert!(before.iter().all(|file| !file.is_empty()));
    let keeps_its_start = |world: &World| {
        contents(&world.current().config.data_dir)
            .iter()
            .zip(&before[..8])
            .all(|(now, before)| now.starts_with(before))
    };

    pay_account(&world, 2);
    world.chain.mine_synthetic(4100);
    assert!(keeps_its_start(&world));
    world.chain.rewind(fork);
    pay_account(&world, 3);
    world.chain.mine_synthetic(4100);
    pay_account(&world, 4);
    assert!(keeps_its_start(&world));
    assert_eq!(amounts(&world.detector.detect(account(1))), [1, 3, 4]);

    world.detector = world.detector.restart(|_| ());
    assert_eq!(amounts(&world.detector.detect(account(1))), [1, 3, 4]);
    let mut wallet = Wallet::new(account(1), 1);
    world.detector.sync(&mut wallet, SyncOptions::default());
    assert_holds(&world, &wallet, 8);
    assert_eq!(take_events(&mut wallet), ["paid 1", "paid 3", "paid 4"]);
}

#[test]
fn the_folder_grows_by_under_3_600_bytes_an_action() {
    let world = World::default();
    let size = || {
        let files = fs::read_dir(&world.current().config.data_dir).unwrap();
        files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>()
    };
    // To the end of a run, where the folder has just grown the most.
    let empty = size();
    world.chain.mine_synthetic(4096);
    let each = (size() - empty) / 4096;
    assert!((2500..3600).contains(&each), "{each}");
}

#[test]
fn damaged_files_give_an_error_or_are_indexed_again() {
    let mut world = World::default();
    pay_account(&world, 1);
    world.chain.mine_synthetic(4200);
    let clean = contents(&world.current().config.data_dir);
    for (name, length) in FILES.into_iter().zip(clean.iter().map(Vec::len)) {
        world.detector =
            world.detector.restart(|config| open(config, name).set_len(length as u64 - 7).unwrap());
        assert!(contents(&world.current().config.data_dir) == clean, "{name}");
    }

    world.detector =
        world.detector.restart(|config| open(config, "clues").write_all_at(b"rot", 1000).unwrap());
    let error = world
        .detector
        .sync_with(&mut Wallet::new(account(1), 1), oblivious(), |_, _| ())
        .unwrap_err();
    assert_eq!(error.code(), ErrorCode::DetectorUnavailable);
    world.detector =
        world.detector.restart(|config| fs::remove_file(config.data_dir.join("clues")).unwrap());
    assert_eq!(amounts(&world.current().detect(account(1))), [1]);
}

#[test]
fn settings_that_do_not_fit_are_refused_with_the_cause() {
    let world = World::default();
    let refusal = |config: &Config, change: &dyn Fn(&mut Config)| {
        let mut config = config.clone();
        change(&mut config);
        zcash_omr_detector::start(&config).err().unwrap().to_string()
    };
    assert!(refusal(&world.detector.config, &|_| ()).contains("another detector"));
    world.chain.mine_empty(3);
    let blocks = tempfile::tempdir().unwrap();
    let tree_state = blocks.path().join("state.json");
    fs::write(
        &tree_state,
        format!(r#"{{"height":0,"hash":"{}","sapling":{{}}}}"#, "11".repeat(32)),
    )
    .unwrap();
    let folder = SourceConfig::Folder { blocks: blocks.path().into(), tree_state };

    world.detector.restart(|config| {
        assert!(
            refusal(config, &|config| config.network = Network::Main)
                .contains("the node is on regtest")
        );
        assert!(
            refusal(config, &|config| config.start_height = Some(2)).contains("starts at height 1")
        );
        assert!(
            refusal(config, &|config| (config.network, config.source) =
                (Network::Test, folder.clone()))
            .contains("data folder is for")
        );
        fs::write(blocks.path().join("2"), world.chain.raw_block(2).unwrap()).unwrap();
        assert!(
            refusal(config, &|config| config.source = folder.clone())
                .contains("block 1 is missing")
        );
        fs::write(blocks.path().join("2"), "not a block").unwrap();
        assert!(
            refusal(config, &|config| config.source = folder.clone())
                .contains("not a block in hex")
        );
    });
}
