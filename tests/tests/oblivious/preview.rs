//! The preview against a real detector: what it gives, and that no flood or lie outlasts the scan.

use demo_chain::{synthetic, unproved};
use zcash_omr::{AttachOptions, Carrier, SyncOptions, Wallet, attach_clues};
use zcash_omr_protocol::{
    Kind, Mark,
    markers::{ActionMarker, Markers},
    routes::{MARKERS, Span},
};
use zcash_omr_tests::{spending::*, *};
use zcash_primitives::transaction::{Transaction, TransactionData};

use crate::{
    lies::{alter_markers, corrupt},
    shapes::{Tamper, assert_alike},
    small_batch, spendable,
    story::{Story, assert_holds},
    total,
};

/// Syncs account `number` and an empty one, each with its own `tamper`, and asserts that no server can tell
/// them apart, and that the first ends at `expected`. Returns its total when its preview ended, if that did.
#[track_caller]
fn sync_beside_an_empty_wallet<'a>(
    world: &World,
    options: SyncOptions,
    (number, expected): (u8, u64),
    tamper: impl Fn() -> Tamper<'a>,
) -> Option<u64> {
    let servers = Servers::one(world.current());
    let [mut wallet, mut empty] = [number, 0].map(|number| Wallet::new(account(number), 1));
    let trace = servers.sync_with(&mut wallet, options, tamper());
    assert_alike(&trace, &servers.sync_with(&mut empty, options, tamper()));
    assert_eq!((total(&wallet), total(&empty)), ((expected, true), (0, true)));
    assert_eq!(wallet.balance().unwrap().spendable, expected);
    assert!(trace.previewed.iter().all(|balance| !balance.unwrap().is_final));
    trace.previewed.first().map(|balance| balance.unwrap().total)
}

fn honest() -> Tamper<'static> {
    Box::new(|_, _| ())
}

/// A stranger's transaction with this many copies of the clue in `original`'s OP_RETURN.
fn copies_of_the_clue(original: &Transaction, copies: usize) -> Transaction {
    let (mut transparent, carrier) =
        (original.transparent_bundle().unwrap().clone(), synthetic::transaction(2));
    transparent.vout = vec![transparent.vout[0].clone(); copies];
    let data = TransactionData::from_parts_v6(
        carrier.consensus_branch_id(),
        carrier.lock_time(),
        carrier.expiry_height(),
        Some(transparent),
        None,
        None,
        carrier.ironwood_bundle().cloned(),
    );
    data.freeze().unwrap()
}

#[test]
fn a_thousand_copied_clues_hide_no_money_and_no_change() {
    let story = Story::usual();
    let original = pay(Some(Carrier::OpReturn), &[(&account(1).address(0).unwrap(), 30)]);
    story.world.chain.mine(vec![original.clone()]);
    story.world.chain.mine(vec![copies_of_the_clue(&original, 1000)]);
    // The copies are the newest matches, and take every place. Tagged change has its own.
    let previewed = sync_beside_an_empty_wallet(&story.world, tracking(), (1, 500), honest);
    assert!(previewed.is_some_and(|total| total >= 163), "{previewed:?}");
    let mut wallet = story.world.detector.detect(account(1));
    let unfetched = wallet.gaps()[0].pending_rows.unwrap();
    assert!(unfetched >= 1004 - 64 && wallet.payments().is_empty(), "{unfetched}");
    story.world.detector.sync(&mut wallet, SyncOptions::default());
    assert_holds(&story.world, &wallet, 500);
}

#[test]
fn a_thousand_payments_all_count_and_the_newest_are_previewed() {
    let (world, address) = (World::default(), account(1).address(0).unwrap());
    let (text, options) = (address.to_string(), AttachOptions::new(Carrier::OpReturn));
    for count in [vec![16; 62], vec![8]].concat().into_iter().rev() {
        // Only the last 64 are of 1,000.
        let amount = if world.chain.height() < 59 { 1 } else { 1000 };
        let pczt = unproved::payment_pczt(&vec![(&text[..], amount, ""); count], 2, FEE);
        let pczt = attach_clues(&pczt, std::slice::from_ref(&address), &options).unwrap();
        world.chain.mine(vec![unproved::transaction(&pczt)]);
    }
    let previewed = sync_beside_an_empty_wallet(&world, tracking(), (1, 64_936), honest);
    // A stranger's row matches once in millions, and would take one place.
    assert!(matches!(previewed, Some(63_000 | 64_000)), "{previewed:?}");
}

#[test]
fn false_markers_and_tree_nodes_mislead_at_most_until_the_scan() {
    let (story, options) = (Story::usual(), small_batch(tracking()));
    let (world, tip) = (&story.world, story.world.detector.status().tip().unwrap());
    let markers_of = |height| {
        let path = Span::new(height, height, &tip).path(MARKERS) + "&limit=1";
        let message = world.detector.send(&path, &[]).1;
        Markers::open(&message).unwrap().transactions[0].ironwood.to_vec()
    };
    let sync = |tamper: &dyn Fn() -> Tamper<'static>| {
        sync_beside_an_empty_wallet(world, options, (1, 470), tamper)
    };
    let each_marker = |change: fn(&mut ActionMarker)| sync(&|| Box::new(alter_markers(change)));

    // The note of 7 is Sapling change, which only the scan finds.
    assert_eq!(sync(&honest), Some(463));
    // With no tags the change is missed, and with other nullifiers so is the spend of 100.
    assert_eq!(each_marker(|marker| marker[11] ^= 1), Some(300));
    assert_eq!(each_marker(|marker| marker[0] ^= 1), Some(400));

    // A stranger's actions claim to spend the note of 300.
    let spending = spend((&story.wallet, 1, &world.rpc()), &[300], [1, 0], 2);
    let claims = spending.ironwood_bundle().unwrap().actions();
    let swaps: Vec<_> =
        markers_of(6).into_iter().zip(claims.iter().map(|a| a.nullifier().to_bytes())).collect();
    let claim = || -> Tamper {
        let swaps = swaps.clone();
        Box::new(alter_markers(move |marker| {
            if let Some((_, nullifier)) = swaps.iter().find(|(old, _)| old == marker) {
                marker[..7].copy_from_slice(&nullifier[..7]);
            }
        }))
    };
    assert_eq!(sync(&claim), Some(163));

    // What fails a public check ends the preview before it shows anything.
    let miscount = |payload: &mut [u8]| payload[2 * Mark::BYTES] += 1;
    assert_eq!(sync(&|| Box::new(corrupt("markers", Kind::Markers, miscount))), None);
    let overlong = || -> Tamper {
        Box::new(|request, body| {
            if route(&request.path) == "shards" {
                *body = Kind::Shards.seal(&[1; 32]);
            }
        })
    };
    assert_eq!(sync(&overlong), None);
}

#[test]
fn paths_reach_the_chains_anchors_across_shards_from_a_detector_that_starts_within_one() {
    let (mut story, ironwood) = (Story::new(), account(1).address(0).unwrap());
    let sapling = sapling_address(1);
    story.world.chain.mine(vec![pay(None, &[(&sapling_address(2), 1)])]);
    let birthday = 1 + story.world.chain.mine_synthetic(1030);
    let late = story.world.another_detector(birthday);
    let mut download = oblivious();
    download.download_threshold = u64::MAX;
    let mut wallets = [small_batch(oblivious()), download]
        .map(|options| (Wallet::new(account(1), birthday), options));
    let mut preview = |story: &Story, expected: &[u64]| {
        late.catch_up(&story.world.chain);
        for (wallet, options) in &mut wallets {
            assert_eq!(Servers::one(&late).sync(wallet, *options).count("GetBlockRange"), 0);
            *wallet = Wallet::restore(account(1), &wallet.save()).unwrap();
            assert_eq!((spendable(wallet), wallet.gaps()), (expected.to_vec(), vec![]));
            // This holds each path to the node's root.
            assert_eq!(anchored_notes(wallet, &story.world.rpc()).len(), expected.len());
            let notes = wallet.spendable_notes();
            assert!(notes.iter().all(|note| note.anchor_height() == story.world.chain.height()));
        }
    };

    // The first notes share a piece with leaves that the detector never saw.
    story.pay(Some(Carrier::Shielded), &[(&ironwood, 10), (&ironwood, 20), (&sapling, 30)]);
    preview(&story, &[10, 20, 30]);
    // Their shard is completed, and new notes lie on both sides of its end.
    story.spend(&[20], [1, 0]);
    story.world.chain.mine_synthetic(1030);
    story.world.chain.mine(vec![pay(Some(Carrier::OpReturn), &[(&ironwood, 40), (&sapling, 50)])]);
    preview(&story, &[10, 19, 30, 40, 50]);
    story.world.chain.mine_synthetic(21);
    preview(&story, &[10, 19, 30, 40, 50]);
}
