//! Spending an account's notes, and checking them against a node.

use demo_chain::unproved;
use zcash_address::unified::{self, Container, Encoding, Revision, Uitem};
use zcash_omr::{Address, Keys, Wallet};
use zcash_omr_send::{
    consensus::Consensus,
    draft::{Draft, Output, Receiver},
    node::Node,
    notes::Funds,
    secrets::SpendingKeys,
};
use zcash_primitives::transaction::Transaction;
use zcash_protocol::{consensus::NetworkType, memo::MemoBytes, value::Zatoshis};

use crate::account;

/// The spending keys of [`account`].
pub fn spending_keys(number: u8) -> SpendingKeys {
    SpendingKeys::new(&[number; 32], Consensus::REGTEST, 0).unwrap()
}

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
pub fn funds(wallet: &Wallet, number: u8, node: &Node) -> Funds {
    Funds::of(wallet, &spending_keys(number).sapling.to_diversifiable_full_viewing_key(), node)
        .unwrap()
}

/// An unproved transaction of `actions` Ironwood actions, which spends the notes of these amounts. It
/// burns `fee`, and keeps the rest as change: `sapling_change` in Sapling, if that is not 0. Its
/// Ironwood change is tagged.
pub fn spend(
    from: (&Wallet, u8, &Node),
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
    (wallet, number, node): (&Wallet, u8, &Node),
    amounts: &[u64],
    [fee, sapling_change]: [u64; 2],
    actions: usize,
) -> Transaction {
    let (keys, mut funds) = (spending_keys(number), funds(wallet, number, node));
    funds.notes.retain(|note| amounts.contains(&note.value()));
    assert_eq!(funds.notes.len(), amounts.len());
    let change = Output {
        receiver: Receiver::Sapling(
            keys.sapling.to_diversifiable_full_viewing_key().change_address().1,
        ),
        amount: Zatoshis::from_u64(sapling_change).unwrap(),
        memo: MemoBytes::empty(),
    };
    let draft = Draft {
        consensus: Consensus::REGTEST,
        target_height: funds.height + 1,
        fvk: &(&keys.orchard).into(),
        keys: sender,
        notes: &funds.notes,
        ironwood_anchor: funds.ironwood_anchor,
        outputs: &[change][..usize::from(sapling_change > 0)],
        ironwood_actions: actions,
        fee: Zatoshis::from_u64(fee).unwrap(),
    };
    unproved::transaction(&draft.to_pczt().unwrap())
}
