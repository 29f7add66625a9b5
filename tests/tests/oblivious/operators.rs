//! Two operators: while either is honest, nothing is invented, left out or hidden.

use zcash_omr::{ErrorCode, Network, Request, Server, SyncOptions, Wallet};
use zcash_omr_protocol::{Kind, Mark, lightwalletd::CompactBlock};
use zcash_omr_tests::*;

use crate::{
    lies::{Forgery, Replica, alter_block, corrupt},
    story::{Story, assert_right, pay_each},
    take_events, take_sorted_events, total,
};

/// Syncs a new wallet with a liar, and asserts that it credits nothing, and that the honest servers then
/// make it right. Returns the error.
#[track_caller]
fn refusal(story: &Story, lying: Servers, tamper: impl FnMut(&Request, &mut Vec<u8>)) -> ErrorCode {
    let mut wallet = Wallet::new(account(1), 1);
    let trace = lying.sync_with(&mut wallet, SyncOptions::default(), tamper);
    assert!(trace.shown.iter().all(|balance| balance.unwrap().total == 0));
    assert_eq!((total(&wallet), wallet.scanned_through()), ((0, false), None));
    assert_eq!((wallet.payments(), wallet.events()), (vec![], vec![]));

    let mut wallet = Wallet::restore(account(1), &wallet.save()).unwrap();
    let honest = &story.world.detector;
    Servers::two(honest, honest).sync(&mut wallet, SyncOptions::default());
    story.assert_same(&wallet);
    trace.outcome.unwrap_err().code()
}

#[test]
fn blocks_come_from_one_operator_and_all_else_from_the_other() {
    let story = Story::usual();
    let second = story.world.another_detector(1);
    for options in [SyncOptions::default(), tracking()] {
        let mut wallet = Wallet::new(account(1), 1);
        let trace = Servers::two(&story.world.detector, &second).sync(&mut wallet, options);
        assert_eq!(story.assert_right(&wallet), 470);
        story.assert_same(&wallet);
        assert_eq!(take_sorted_events(&mut wallet), ["paid 100", "paid 200", "paid 300"]);
        assert_eq!(["GetBlockRange", "summary"].map(|route| trace.count(route)), [1, 1]);
        for seen in trace.seen() {
            let is_grpc = !seen.arguments.is_empty();
            assert_eq!(seen.server == Server::Lightwalletd, is_grpc, "{seen:?}");
        }
    }
}

#[test]
fn a_forged_chain_on_either_side_is_a_disagreement() {
    let story = Story::usual();
    let honest = &story.world.detector;
    // A payment, and a spend with its change.
    for (height, forgery) in [3, 5].into_iter().flat_map(|h| Forgery::ALL.map(|f| (h, f))) {
        let liar = Replica::forged(&story.world, height, forgery);
        for lying in [Servers::two(&liar, honest), Servers::two(honest, &liar)] {
            let code = refusal(&story, lying, |_, _| ());
            assert_eq!(code, ErrorCode::ServersDisagree, "{forgery:?} at {height}");
        }
    }
}

#[test]
fn one_altered_field_of_a_block_or_a_summary_is_a_disagreement() {
    let story = Story::usual();
    let second = story.world.another_detector(1);
    let servers = Servers::two(&story.world.detector, &second);
    let changes: [fn(&mut CompactBlock); 10] = [
        |block| block.time += 1,
        |block| block.vtx[0].index += 1,
        |block| block.vtx[0].txid[0] ^= 1,
        |block| block.vtx[0].spends[0].nf[0] ^= 1,
        |block| block.vtx[0].outputs[0].ciphertext[20] ^= 1,
        |block| block.vtx[0].ironwood_actions[0].nullifier[0] ^= 1,
        |block| block.vtx[0].ironwood_actions[0].ephemeral_key[0] ^= 1,
        |block| block.vtx[0].ironwood_actions[0].ciphertext[20] ^= 1,
        |block| block.vtx[0].ironwood_actions.swap(0, 1),
        |block| block.vtx[0].ironwood_actions[1] = block.vtx[0].ironwood_actions[0].clone(),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let code = refusal(&story, servers, alter_block(5, change));
        assert_eq!(code, ErrorCode::ServersDisagree, "change {number}");
    }
    // The page's hash, and the first of the tree nodes that follow it.
    for place in [2 * Mark::BYTES, 2 * Mark::BYTES + 32] {
        let flip = corrupt("summary", Kind::Summary, |summary| summary[place] ^= 1);
        assert_eq!(refusal(&story, servers, flip), ErrorCode::ServersDisagree, "byte {place}");
    }
}

#[test]
fn a_disagreement_that_passes_is_tried_again_in_the_same_sync() {
    let story = Story::usual();
    let (mut wallet, honest) = (Wallet::new(account(1), 1), &story.world.detector);
    let mut lie = Some(alter_block(5, |block| block.vtx[0].txid[0] ^= 1));
    let once = |request: &Request, body: &mut Vec<u8>| {
        if let Some(mut lie) = lie.take_if(|_| route(&request.path) == "GetBlockRange") {
            lie(request, body);
        }
    };
    let trace = Servers::two(honest, honest).sync_with(&mut wallet, SyncOptions::default(), once);
    assert_eq!((trace.count("GetBlockRange"), &trace.outcome), (2, &Ok(())));
    let waits = |action: &Action| matches!(action, Action::Send { delay } if !delay.is_zero());
    assert!(trace.actions.iter().any(waits));
    story.assert_same(&wallet);
}

#[test]
fn a_birthday_before_the_detectors_start_needs_the_second_operator() {
    let story = Story::usual();
    let late = story.world.another_detector(3);
    let alone = late.sync_with(&mut Wallet::new(account(1), 1), SyncOptions::default(), |_, _| ());
    assert_eq!(alone.unwrap_err().code(), ErrorCode::BirthdayTooEarly);

    for options in [SyncOptions::default(), tracking()] {
        let mut wallet = Wallet::new(account(1), 1);
        Servers::two(&late, &story.world.detector).sync(&mut wallet, options);
        assert_eq!(story.assert_right(&wallet), 470);
        assert_eq!(wallet.history(), story.wallet.history());
        assert!(wallet.payments().iter().all(|paid| paid.has_details() == (paid.height() >= 3)));
        let mut events = take_sorted_events(&mut wallet);
        events.retain(|event| !event.starts_with("overflow"));
        assert_eq!(events, ["note 100", "note 200", "paid 300"]);
    }
}

#[test]
fn an_operator_that_is_far_behind_the_other_is_reported() {
    let world = World::default();
    pay_each(&world, None, 1, 5..=5);
    world.chain.mine_empty(5);
    let tip = pay_each(&world, None, 1, 6..=6);
    let (current, behind) = (world.current(), Replica::behind(&world, tip - 3, Network::Regtest));
    for servers in [Servers::two(current, &behind), Servers::two(&behind, current)] {
        let mut wallet = Wallet::new(account(1), 1);
        let trace = servers.sync_with(&mut wallet, SyncOptions::default(), |_, _| ());
        assert_eq!(trace.outcome.unwrap_err().code(), ErrorCode::Stale);
        assert_eq!((total(&wallet), wallet.scanned_through()), ((5, false), Some(tip - 3)));
        Servers::two(current, current).sync(&mut wallet, SyncOptions::default());
        assert_eq!(assert_right(&world, 1, &wallet), 11);
    }
}

#[test]
fn one_operator_alone_cannot_undo_blocks() {
    let mut story = Story::usual();
    take_events(&mut story.wallet);
    let honest = Replica::behind(&story.world, 6, Network::Regtest);
    story.world.chain.rewind(2);
    story.world.chain.mine_empty(4);
    let forked = story.world.current();
    for servers in [Servers::two(forked, &honest), Servers::two(&honest, forked)] {
        let trace = servers.sync_with(&mut story.wallet, SyncOptions::default(), |_, _| ());
        assert_eq!(trace.outcome.unwrap_err().code(), ErrorCode::ServersDisagree);
        assert_eq!((total(&story.wallet).0, story.wallet.events()), (470, vec![]));
    }
    Servers::two(forked, forked).sync(&mut story.wallet, SyncOptions::default());
    assert_eq!(story.assert_right(&story.wallet), 300);
    assert_eq!(take_events(&mut story.wallet), ["reorg to 2 dropping 1"]);
}
