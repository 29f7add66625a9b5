//! A wallet's saved state, outside and inside its encryption.

use std::fs;

use zcash_omr::{
    Wallet,
    internals::{decrypt_state, encrypt_state},
};

use crate::{
    fixtures::{Detector, KEYS, golden, inspect, wallet},
    tagged,
};

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut synced = wallet(true);
    Detector::start().exchanges(&mut synced, 1);
    let states = [fs::read(golden("wallet.state")).unwrap(), synced.save(), wallet(true).save()];
    let content = |saved: &Vec<u8>| {
        let mut content = decrypt_state(&KEYS, saved).unwrap().to_vec();
        // Most of the padding goes, so that mutations land on what is read.
        content.truncate(content.iter().rposition(|&byte| byte != 0).unwrap() + 64);
        tagged(1, content)
    };
    states.iter().map(content).chain([tagged(0, &states[2])]).collect()
}

/// See the crate.
pub fn run(input: &[u8]) {
    let saved = match input {
        [0, saved @ ..] => saved.to_vec(),
        [_, content @ ..] => encrypt_state(&KEYS, content),
        [] => return,
    };
    if let Ok(mut wallet) = Wallet::restore(KEYS.clone(), &saved) {
        inspect(&mut wallet);
    }
}
