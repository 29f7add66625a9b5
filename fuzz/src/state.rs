//! A wallet's saved state of either format, outside and inside its encryption.
//!
//! An input's first byte says what follows: 0 a state as it is stored, 1 the content of one of format 1, and
//! any other the content of each piece of format 2, after two bytes of its length. The encryption is written
//! again here, from its description in `sdk-core/src/wallet/saved`.

use std::{fs, sync::LazyLock};

use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305,
    aead::{Aead, Payload},
};
use omr_ring::Xof;
use orchard::keys::Scope;
use zcash_omr::{Memo, Outgoing, Pool, Recipient, SyncOptions, TxId, Wallet};
use zcash_omr_protocol::{checked, with_checksum};

use crate::{
    fixtures::{CLUE_ONLY_KEYS, KEYS, funded_wallet, golden, wallet},
    invariants::inspect,
    tagged,
};

const MAGIC: &[u8] = b"ZOMRW";
/// The magic, the format, a length and a checksum.
const PIECE_HEADER_BYTES: usize = 14;
/// Every piece made here has this nonce, which is also what a first piece is chained to.
const NONCE: [u8; 24] = [0; 24];

static CIPHER: LazyLock<XChaCha20Poly1305> = LazyLock::new(|| {
    let incoming = KEYS.orchard_full().unwrap().to_ivk(Scope::External).to_bytes();
    let root: [u8; 32] = Xof::new("zcash-omr/root", &[&[3], &incoming]).array();
    let key = Xof::new("zcash-omr/state-key", &[&root, b"regtest", &[]]).bytes(32);
    XChaCha20Poly1305::new_from_slice(&key).unwrap()
});

fn encrypt(msg: &[u8], aad: &[u8]) -> Vec<u8> {
    [&NONCE[..], &CIPHER.encrypt(&NONCE.into(), Payload { msg, aad }).unwrap()].concat()
}

/// Most of the padding goes, so that mutations land on what is read.
fn decrypt(sealed: &[u8], aad: &[u8]) -> Vec<u8> {
    let (nonce, msg) = sealed.split_first_chunk::<24>().unwrap();
    let mut content = CIPHER.decrypt(nonce.into(), Payload { msg, aad }).unwrap();
    content.truncate(content.iter().rposition(|&byte| byte != 0).unwrap_or(0) + 64);
    content
}

fn open_format_1(saved: &[u8]) -> Vec<u8> {
    tagged(1, decrypt(&checked(saved).unwrap()[MAGIC.len() + 1..], &[1]))
}

fn open_format_2(mut saved: &[u8]) -> Vec<u8> {
    let (mut input, mut last_nonce) = (vec![2], &NONCE[..]);
    while let Some((header, rest)) = saved.split_first_chunk::<PIECE_HEADER_BYTES>() {
        let length = u32::from_le_bytes(*header[MAGIC.len() + 1..].first_chunk().unwrap());
        let (piece, rest) = rest.split_at(length as usize);
        let content = decrypt(checked(piece).unwrap(), last_nonce);
        input.extend(u16::try_from(content.len()).unwrap().to_le_bytes());
        input.extend(content);
        (saved, last_nonce) = (rest, &piece[..NONCE.len()]);
    }
    input
}

/// The state that an input stands for.
fn seal(input: &[u8]) -> Vec<u8> {
    let (mut saved, mut rest) = match input {
        [] => return Vec::new(),
        [0, saved @ ..] => return saved.to_vec(),
        [1, content @ ..] => return with_checksum([MAGIC, &[1], &encrypt(content, &[1])].concat()),
        [_, pieces @ ..] => (Vec::new(), pieces),
    };
    while let Some((length, more)) = rest.split_first_chunk() {
        let content;
        (content, rest) = more.split_at(more.len().min(u16::from_le_bytes(*length).into()));
        let piece = with_checksum(encrypt(content, &NONCE));
        saved.extend(with_checksum([MAGIC, &[2], &(piece.len() as u32).to_le_bytes()].concat()));
        saved.extend(piece);
    }
    saved
}

/// A wallet with a send that is pending, and one that it has taken back.
fn sending_wallet() -> Wallet {
    let mut wallet = funded_wallet();
    let address = KEYS.address(0).unwrap().without_clue_key().to_string();
    for (note, number) in wallet.spendable_notes().iter().zip(1..=2) {
        let memo = Some(Memo::from_text("memo").unwrap());
        let outgoing = Outgoing {
            proposal: [number; 16],
            txid: TxId::from_bytes([number; 32]),
            raw: vec![number; 8],
            expiry_height: 50,
            nullifiers: vec![(note.payment().pool(), note.nullifier())],
            fee: 1,
            change: vec![(Pool::Ironwood, 1)],
            recipients: vec![Recipient { address: address.clone(), amount: 1, memo }],
        };
        _ = wallet.add_outgoing(&outgoing, 1_800_000_000).unwrap();
    }
    _ = wallet.withdraw(&TxId::from_bytes([2; 32]));
    assert_eq!(wallet.balance().unwrap().pending_change, 1);
    wallet
}

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let read = |name| fs::read(golden(name)).unwrap();
    let mut seeds = vec![tagged(0, read("1-wallets/digest.state")), tagged(0, wallet(0).save())];
    seeds.extend(
        ["1/wallet.state", "1-wallets/synced.state"].map(|name| open_format_1(&read(name))),
    );
    seeds.extend(
        ["2/scanning.state", "2/previewed.state", "2/clue-only.state"]
            .map(|name| open_format_2(&read(name))),
    );
    let unborn = Wallet::born_at(KEYS.clone(), 1_800_000_000);
    seeds.extend([sending_wallet(), unborn].map(|wallet| open_format_2(&wallet.save())));
    seeds.iter().for_each(|seed| _ = Wallet::restore(KEYS.clone(), &seal(seed)).unwrap());
    seeds
}

/// See the crate.
pub fn run(input: &[u8]) {
    let saved = seal(input);
    for keys in [&*KEYS, &*CLUE_ONLY_KEYS] {
        let Ok(mut wallet) = Wallet::restore(keys.clone(), &saved) else { return };
        inspect(&mut wallet, keys);
        // The end of a sync applies the pages that were saved.
        wallet.start_sync(SyncOptions::default(), &mut rand::rng()).unwrap();
        inspect(&mut wallet, keys);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_of_both_formats_have_notes_to_spend() {
        let seeds = seeds();
        for format in [1, 2] {
            let chosen = seeds.iter().filter(|seed| seed[0] == format);
            let mut wallets =
                chosen.map(|seed| Wallet::restore(KEYS.clone(), &seal(seed)).unwrap());
            assert!(wallets.any(|wallet| !wallet.spendable_notes().is_empty()), "{format}");
        }
    }
}
