//! Spending an account's notes, and checking them against a node.

use std::convert::Infallible;

use demo_chain::{Client, REGTEST, unproved};
use orchard::{keys::Scope, tree::MerkleHashOrchard};
use pczt::roles::creator::Creator;
use zcash_address::unified::{self, Container, Encoding, Revision, Uitem};
use zcash_omr::{Address, Keys, Pool, SpendableNote, Wallet, tag_change};
use zcash_primitives::transaction::Transaction;
use zcash_primitives::transaction::builder::{BuildConfig, Builder, BundlePadding};
use zcash_primitives::transaction::fees::fixed::FeeRule;
use zcash_protocol::consensus::{NetworkType, ZIP212_GRACE_PERIOD};
use zcash_protocol::{memo::MemoBytes, value::Zatoshis};

use crate::account;

/// One of an account's addresses with only a Sapling receiver and its clue key.
pub fn sapling_address(number: u8) -> Address {
    let receiver = (0..).find_map(|index| {
        let address = account(number).address(index).unwrap().to_string();
        let items = unified::Address::decode(&address).unwrap().2.items();
        items.into_iter().find(|item| matches!(item, unified::Receiver::Sapling(_)))
    });
    let plain =
        unified::Address::try_from_items(Revision::R0, vec![Uitem::Data(receiver.unwrap())]);
    account(number)
        .add_clue_key(&plain.unwrap().encode(&NetworkType::Regtest).parse().unwrap())
        .unwrap()
}

/// The receivers of `victim`, with the clue key of `forger`.
pub fn with_key_of(victim: &Address, forger: &Address) -> Address {
    let bare = victim.receiving_address().without_clue_key().to_string();
    let key = forger.clue_key().unwrap().to_bytes();
    let mut items = unified::Address::decode(&bare).unwrap().2.items();
    items.push(unified::Receiver::Unknown { typecode: 0xfffa, data: key });
    let address = unified::Address::try_from_items(
        Revision::R0,
        items.into_iter().map(Uitem::Data).collect(),
    );
    address.unwrap().encode(&NetworkType::Regtest).parse().unwrap()
}

/// The wallet's spendable notes. This panics unless librustzcash hashes each path to the node's root.
pub fn anchored_notes(wallet: &Wallet, node: &Client) -> Vec<SpendableNote> {
    let notes = wallet.spendable_notes();
    let Some(height) = notes.first().map(SpendableNote::anchor_height) else { return notes };
    let sapling = node.tree::<sapling::Node>("sapling", height).unwrap().root();
    let [orchard, ironwood] = ["orchard", "ironwood"]
        .map(|pool| node.tree::<MerkleHashOrchard>(pool, height).unwrap().root().into());
    for spendable in &notes {
        if let Some((note, path)) = spendable.to_sapling() {
            assert_eq!(path.root(sapling::Node::from_cmu(&note.cmu())), sapling);
        } else {
            let (note, path) = spendable.to_orchard().or(spendable.to_ironwood()).unwrap();
            let root = if spendable.payment().pool() == Pool::Orchard { orchard } else { ironwood };
            assert_eq!(path.root(note.commitment().into()), root);
        }
    }
    notes
}

/// librustzcash's builder, for a transaction that never expires and has at least `actions` Ironwood actions.
pub fn builder(
    sapling_anchor: sapling::Anchor,
    ironwood_anchor: orchard::Anchor,
    actions: usize,
) -> Builder<demo_chain::Regtest, ()> {
    let pad_to_minimum = Some(actions.try_into().unwrap());
    let config = BuildConfig::Standard {
        sapling_anchor: Some(sapling_anchor),
        orchard_anchor: None,
        ironwood_anchor: Some(ironwood_anchor),
        orchard_padding: BundlePadding::DEFAULT,
        ironwood_padding: BundlePadding { bundle_required: false, pad_to_minimum },
    };
    // It makes no PCZT within ZIP 212's grace period.
    Builder::new(REGTEST, (1 + ZIP212_GRACE_PERIOD).into(), config).with_expiry_height(0.into())
}

/// The unfinalised PCZT of a [`builder`] whose spends exceed its outputs by `fee`.
pub fn pczt_of(builder: Builder<demo_chain::Regtest, ()>, fee: u64) -> Vec<u8> {
    let fee = FeeRule::non_standard(Zatoshis::from_u64(fee).unwrap());
    let parts = builder.build_for_pczt(rand::rng(), &fee).unwrap().pczt_parts;
    Creator::build_from_parts(parts).unwrap().serialize().unwrap()
}

/// An unproved transaction of `actions` Ironwood actions, which spends the notes of these amounts. It
/// burns `fee`, and keeps the rest as change: `sapling_change` in Sapling, if that is not 0. Its
/// Ironwood change is tagged.
pub fn spend(
    from: (&Wallet, u8, &Client),
    amounts: &[u64],
    fee_and_sapling_change: [u64; 2],
    actions: usize,
) -> Transaction {
    spend_as(Some(&account(from.1)), from, amounts, fee_and_sapling_change, actions)
}

/// [`spend`], by a wallet with these keys. A clue-only account has change even of zero. `None` is another
/// maker's wallet on the same seed, which tags nothing.
pub fn spend_as(
    sender: Option<&Keys>,
    (wallet, number, node): (&Wallet, u8, &Client),
    amounts: &[u64],
    [fee, sapling_change]: [u64; 2],
    actions: usize,
) -> Transaction {
    let keys = account(number);
    let (orchard, sapling) = (keys.orchard_full().unwrap(), keys.sapling_full().unwrap());
    let mut notes = anchored_notes(wallet, node);
    notes.retain(|note| amounts.contains(&note.payment().amount()));
    assert_eq!(notes.len(), amounts.len());

    let height = notes[0].anchor_height();
    let sapling_anchor = node.tree::<sapling::Node>("sapling", height).unwrap().root().into();
    let ironwood_anchor = node.ironwood_tree(height).unwrap().root().into();
    let mut builder = builder(sapling_anchor, ironwood_anchor, actions);
    for spendable in &notes {
        if let Some((note, path)) = spendable.to_sapling() {
            let key = if spendable.is_change() {
                sapling.to_internal_fvk()
            } else {
                sapling.fvk().clone()
            };
            builder.add_sapling_spend::<Infallible>(key, note, path).unwrap();
        } else {
            let (note, path) = spendable.to_ironwood().unwrap();
            builder.add_ironwood_spend::<Infallible>(orchard.clone(), note, path).unwrap();
        }
    }
    let (zatoshis, memo) = (|amount| Zatoshis::from_u64(amount).unwrap(), MemoBytes::empty);
    if sapling_change > 0 {
        let (to, value) = (sapling.change_address().1, zatoshis(sapling_change));
        builder.add_sapling_output::<Infallible>(None, to, value, memo()).unwrap();
    }
    let change = amounts.iter().sum::<u64>() - fee - sapling_change;
    if change > 0 || sender.is_some_and(Keys::is_clue_only) {
        let to = orchard.address_at(0u32, Scope::Internal);
        builder.add_ironwood_output::<Infallible>(None, to, zatoshis(change), memo()).unwrap();
    }
    let pczt = pczt_of(builder, fee);
    let tagged = sender.map(|sender| tag_change(&pczt, sender).unwrap());
    unproved::transaction(&tagged.unwrap_or(pczt))
}
