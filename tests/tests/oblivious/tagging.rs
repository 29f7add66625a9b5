//! Change tags in PCZTs.

use std::collections::HashSet;
use std::convert::Infallible;

use orchard::keys::{FullViewingKey, Scope};
use orchard::note::{NoteVersion, RandomSeed, Rho};
use orchard::tree::{MerkleHashOrchard, MerklePath};
use pczt::{Pczt, roles::io_finalizer::IoFinalizer};
use zcash_omr::{AttachOptions, Carrier, ErrorCode, Keys, Network, attach_clues, tag_change};
use zcash_omr_tests::account;
use zcash_omr_tests::spending::{builder, pczt_of};
use zcash_protocol::{memo::MemoBytes, value::Zatoshis};

const HELD: u64 = 1_000_000;

fn fvk() -> FullViewingKey {
    account(1).orchard_full().unwrap()
}

/// One note of account 1, the same every time.
fn note() -> orchard::Note {
    let (owner, rho) =
        (fvk().address_at(0u32, Scope::External), Rho::from_bytes(&[1; 32]).unwrap());
    let rseed = RandomSeed::from_bytes([2; 32], &rho).unwrap();
    let value = orchard::value::NoteValue::from_raw(HELD);
    orchard::Note::from_parts(owner, value, rho, rseed, NoteVersion::V3).unwrap()
}

#[derive(Clone)]
struct Output {
    to: orchard::Address,
    amount: u64,
    memo: MemoBytes,
}

fn output(to: orchard::Address, amount: u64, memo: MemoBytes) -> Output {
    Output { to, amount, memo }
}

fn payee() -> Output {
    let key = account(2).orchard_full().unwrap();
    output(key.address_at(0u32, Scope::External), 1, MemoBytes::empty())
}

/// A PCZT with no tag, which gives what is left after `fee` to account 1's internal address.
fn untagged(outputs: &[Output], ironwood_actions: usize, fee: u64) -> Vec<u8> {
    let path = MerklePath::from_parts(0, [MerkleHashOrchard::from_bytes(&[3; 32]).unwrap(); 32]);
    let (note, key) = (note(), fvk());
    let anchor = path.root(note.commitment().into());
    let mut builder = builder(sapling::Anchor::empty_tree(), anchor, ironwood_actions);
    let left = HELD - fee - outputs.iter().map(|output| output.amount).sum::<u64>();
    let change = output(key.address_at(0u32, Scope::Internal), left, MemoBytes::empty());
    builder.add_ironwood_spend::<Infallible>(key, note, path).unwrap();
    for Output { to, amount, memo } in outputs.iter().cloned().chain((left > 0).then_some(change)) {
        let amount = Zatoshis::from_u64(amount).unwrap();
        builder.add_ironwood_output::<Infallible>(None, to, amount, memo).unwrap();
    }
    pczt_of(builder, fee)
}

/// The value and the `outCiphertext` of each Ironwood output.
fn outputs(pczt: &[u8]) -> Vec<(u64, Vec<u8>)> {
    let pczt = Pczt::parse(pczt).unwrap();
    let outputs = pczt.ironwood().actions().iter().map(|action| action.output());
    outputs.map(|output| (output.value().unwrap(), output.out_ciphertext().clone())).collect()
}

fn attach(pczt: &[u8], carrier: Carrier) -> Vec<u8> {
    attach_clues(pczt, &[account(2).address(0).unwrap()], &AttachOptions::new(carrier)).unwrap()
}

#[test]
fn only_the_first_bytes_of_each_change_output_are_set_in_either_order_with_clues() {
    let own = |index: u32, scope, amount| {
        output(fvk().address_at(index, scope), amount, MemoBytes::empty())
    };
    let paid = [
        payee(),
        own(0, Scope::External, 2),
        own(0, Scope::Internal, 0),
        own(9, Scope::Internal, 3),
    ];
    let (pczt, keys) = (untagged(&paid, 6, 200_000), account(1));
    let tagged = tag_change(&pczt, &keys).unwrap();

    let mut changed = Vec::new();
    for ((value, before), (_, after)) in outputs(&pczt).into_iter().zip(outputs(&tagged)) {
        assert_eq!(before[3..], after[3..]);
        changed.extend((before != after).then_some(value));
    }
    changed.sort_unstable();
    assert_eq!(changed, [0, 3, HELD - 200_006]);
    assert_eq!(pczt.len(), tagged.len());
    assert!(pczt.iter().zip(&tagged).filter(|(before, after)| before != after).count() <= 3 * 3);

    assert_eq!(tag_change(&tagged, &keys).unwrap(), tagged);
    assert_eq!(tag_change(&pczt, &account(3)).unwrap(), pczt);
    for carrier in [Carrier::Shielded, Carrier::OpReturn] {
        assert_eq!(tag_change(&attach(&pczt, carrier), &keys).unwrap(), attach(&tagged, carrier));
    }
}

/// With one action, the change is beside the same nullifier every time.
#[test]
fn a_transaction_that_is_rebuilt_from_the_same_notes_has_another_tag() {
    let (keys, mut nullifiers, mut tags) = (account(1), HashSet::new(), HashSet::new());
    for _ in 0..12 {
        let pczt = Pczt::parse(&tag_change(&untagged(&[], 1, 10_000), &keys).unwrap()).unwrap();
        let [action] = &pczt.ironwood().actions()[..] else { panic!("it is not padded") };
        nullifiers.insert(*action.spend().nullifier());
        tags.insert(action.output().out_ciphertext()[..3].to_vec());
    }
    // Two builds share their 2 bytes of cmx once in 2^16. Three such meetings take 10^9 runs.
    assert!(nullifiers.len() == 1 && tags.len() >= 10, "{tags:?}");
}

#[test]
fn an_outgoing_cipher_key_of_tagged_change_is_dropped() {
    let (pczt, keys) = (untagged(&[], 1, 10_000), account(1));
    let rseed = Pczt::parse(&pczt).unwrap().ironwood().actions()[0].output().rseed().unwrap();
    // No role sets an `ock`. It is the optional field after the output's `rseed`.
    let field = pczt.windows(32).position(|bytes| bytes == rseed).unwrap() + 32;
    let with_ock = [&pczt[..field], &[1], &[7; 32], &pczt[field + 1..]].concat();
    assert_eq!(tag_change(&with_ock, &keys).unwrap(), tag_change(&pczt, &keys).unwrap());
}

#[test]
fn a_pczt_that_cannot_take_a_tag_gets_a_named_error() {
    let (pczt, keys) = (untagged(&[payee()], 3, 15_000), account(1));
    let code = |pczt: &[u8], keys: &Keys| tag_change(pczt, keys).unwrap_err().code();
    let finalised = IoFinalizer::new(Pczt::parse(&pczt).unwrap()).finalize_io(rand::rng());
    assert_eq!(code(&finalised.unwrap().serialize().unwrap(), &keys), ErrorCode::PcztFinalised);
    assert_eq!(code(&pczt[..pczt.len() / 2], &keys), ErrorCode::InvalidPczt);
    assert_eq!(code(&vec![0; 4_000_001], &keys), ErrorCode::TooLarge);
    let mainnet = Keys::from_seed(&[1; 32], Network::Main, 0).unwrap();
    assert_eq!(code(&pczt, &mainnet), ErrorCode::WrongNetwork);

    // Change with no value and a memo of zeros is what a clue takes for padding.
    let zeros = MemoBytes::from_bytes(&[0; 512]).unwrap();
    let change = output(fvk().address_at(0u32, Scope::Internal), 0, zeros);
    let pczt = untagged(&[payee(), change], 2, HELD - 1);
    assert_eq!(code(&pczt, &keys), ErrorCode::InvalidPczt);
    assert_eq!(code(&attach(&pczt, Carrier::Shielded), &keys), ErrorCode::InvalidPczt);
}
