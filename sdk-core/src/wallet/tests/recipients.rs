//! The recipients and fees of sends, as a wallet that is restored from its seed finds them.

use orchard::{
    note::{ExtractedNoteCommitment, NoteVersion, RandomSeed, Rho},
    note_encryption::IronwoodDomain,
};
use sapling::note_encryption::SaplingDomain;
use zcash_address::unified::{self, Container, Encoding, Receiver};
use zcash_note_encryption::{Domain, NoteEncryption};
use zcash_omr_protocol::{Detail, Kind, routes};
use zip32::Scope;

use super::{
    app::{App, Meddling},
    chain::{Miner, Out},
    keys,
    server::Server,
    two,
};
use crate::{Keys, Memo, Network, Pool, SyncOptions};

const FEE: u64 = 15_000;

fn payee() -> Keys {
    Keys::from_seed(&[2; 32], Network::Regtest, 0).unwrap()
}

fn seal<D: Domain<Memo = [u8; 512]>>(
    mut out: Out,
    (key, note): (D::OutgoingViewingKey, D::Note),
    (cv, cv_bytes): (D::ValueCommitment, [u8; 32]),
) -> Out {
    let (commitment, memo) = (D::cmstar(&note), Memo::from_text("rent").unwrap());
    let encryption = NoteEncryption::<D>::new(Some(key), note, *memo.as_bytes());
    out.ephemeral_key = D::epk_bytes(encryption.epk()).0;
    out.ciphertext = encryption.encrypt_note_plaintext().as_ref().try_into().unwrap();
    let keys = encryption.encrypt_outgoing_plaintext(&cv, &commitment, &mut rand::rng());
    Out { recovery: Some((cv_bytes, keys)), ..out }
}

/// An output to [`payee`], under this outgoing key.
fn payment(miner: &mut Miner, pool: Pool, value: u64, key: [u8; 32]) -> Out {
    let out = miner.stranger(pool);
    if pool == Pool::Sapling {
        let (_, to) = payee().sapling_full().unwrap().default_address();
        let value = sapling::value::NoteValue::from_raw(value);
        let note = to.create_note(value, sapling::Rseed::AfterZip212(miner.element()));
        let cv = sapling::value::ValueCommitment::from_bytes_not_small_order(&out.ephemeral_key);
        let cv = (cv.unwrap(), out.ephemeral_key);
        let out = Out { commitment: note.cmu().to_bytes(), ..out };
        return seal::<SaplingDomain>(out, (sapling::keys::OutgoingViewingKey(key), note), cv);
    }
    let to = payee().orchard_full().unwrap().address_at(0u32, Scope::External);
    let rho = Rho::from_bytes(&out.nullifier).unwrap();
    let seed = RandomSeed::from_bytes(miner.element(), &rho).unwrap();
    let value = orchard::value::NoteValue::from_raw(value);
    let note = orchard::Note::from_parts(to, value, rho, seed, NoteVersion::V3).unwrap();
    let cv = (
        orchard::value::ValueCommitment::from_bytes(&out.ephemeral_key).unwrap(),
        out.ephemeral_key,
    );
    let out =
        Out { commitment: ExtractedNoteCommitment::from(note.commitment()).to_bytes(), ..out };
    seal::<IronwoodDomain>(out, (key.into(), note), cv)
}

/// Three sends of three actions each: one with change, one of everything, and one that also pays 777 to a
/// transparent address.
fn sends() -> Miner {
    let mut miner = Miner::new(1);
    let orchard_key = *keys().orchard_full().unwrap().to_ovk(Scope::External).as_ref();
    let sapling_key = keys().sapling_full().unwrap().to_ovk(Scope::External).0;
    for (to, key, change, unseen) in [
        (Pool::Sapling, orchard_key, 500, 0),
        (Pool::Ironwood, sapling_key, 0, 0),
        (Pool::Ironwood, orchard_key, 0, 777),
    ] {
        let value = 100 + change + unseen + FEE;
        miner.pay(Pool::Ironwood, value);
        let mut tx = miner.send(&miner.chain.unspent_of(value), change);
        if change == 0 {
            tx.outputs[1] = miner.stranger(Pool::Ironwood);
        }
        tx.outputs.push(payment(&mut miner, to, 100, key));
        miner.mine(vec![tx]);
    }
    miner
}

#[track_caller]
fn assert_restored(app: &App) {
    let mut sends = app.wallet.history();
    sends.retain(|entry| entry.spent > 0);
    assert_eq!(Vec::from_iter(sends.iter().map(|entry| entry.fee)), [Some(FEE), Some(FEE), None]);
    for entry in &sends {
        let [recipient] = &entry.recipients[..] else { panic!("{entry:?}") };
        assert_eq!(
            (recipient.amount, recipient.memo.as_ref().unwrap().text()),
            (100, Some("rent"))
        );
    }
    assert!(sends[0].recipients[0].address.starts_with("zregtestsapling1"));
    let (_, _, address) = unified::Address::decode(&sends[1].recipients[0].address).unwrap();
    let paid = payee().orchard_full().unwrap().address_at(0u32, Scope::External);
    assert_eq!(address.items(), [Receiver::Orchard(paid.to_raw_address_bytes())]);
    assert_eq!(app.wallet.gaps(), []);
}

#[test]
fn a_restored_wallet_knows_whom_it_paid_by_download_or_private_fetch() {
    let miner = sends();
    let fetching = SyncOptions { download_threshold: 1, ..two() };
    for (options, fetches) in [(two(), 0), (fetching, 1), (fetching.with_page_sizes(3, 5, 99), 3)] {
        let mut app = App::new(1);
        app.follow(&miner.chain, options);
        assert_eq!(app.asked(routes::FETCH_DETAILS), fetches);
        app.reopen();
        assert_restored(&app);
    }
}

#[test]
fn recipients_that_did_not_come_are_a_gap() {
    let (miner, mut app) = (sends(), App::new(1));
    let withhold = |request: &crate::Request, body: &mut Vec<u8>| {
        if request.path.starts_with(routes::DETAILS) {
            let mut details = Kind::Details.open(body).unwrap().to_vec();
            details.chunks_mut(Detail::BYTES).last().unwrap().fill(0);
            *body = Kind::Details.seal(&details);
        }
        Meddling::None
    };
    app.sync_with([&Server::of(&miner.chain); 2], two(), withhold).unwrap();
    let (gaps, last) = (app.wallet.gaps(), app.wallet.history().pop().unwrap());
    assert_eq!((gaps.len(), gaps[0].pending_rows, last.recipients), (1, Some(1), vec![]));
    app.follow(&miner.chain, SyncOptions { recover: true, ..two() });
    assert_restored(&app);
}
