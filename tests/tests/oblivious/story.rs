//! Chains on which an account is paid and spends, and what it should then hold.

use std::ops::RangeInclusive;

use demo_chain::{baseline, unproved};
use zcash_omr::{Address, Carrier, SyncOptions, Wallet};
use zcash_omr_tests::{spending::*, *};

/// Mines one block that pays an account each of these amounts. Each memo is the amount.
pub fn pay_each(
    world: &World,
    carrier: Option<Carrier>,
    number: u8,
    amounts: RangeInclusive<u64>,
) -> u32 {
    let address = account(number).address(0).unwrap();
    let payments: Vec<(&Address, u64)> = amounts.map(|amount| (&address, amount)).collect();
    let transaction = |payments: &[(&Address, u64)]| match carrier {
        Some(_) => pay(carrier, payments),
        // With no room for a carrier, it is twice as quick to make.
        None => {
            let text = address.without_clue_key().to_string();
            let memos: Vec<_> = payments.iter().map(|(_, amount)| amount.to_string()).collect();
            let outputs = payments.iter().zip(&memos);
            let outputs = outputs.map(|((_, amount), memo)| (&text[..], *amount, &memo[..]));
            unproved::transaction(&unproved::payment_pczt(&outputs.collect::<Vec<_>>(), 2, FEE))
        }
    };
    world.chain.mine(payments.chunks(16).map(transaction).collect())
}

/// Asserts that an account's wallet has all that trial decryption finds, with paths to the node's roots
/// at its tip. Returns the total.
#[track_caller]
pub fn assert_right(world: &World, number: u8, wallet: &Wallet) -> u64 {
    let expected = baseline::balance(&world.chain, &[number; 32]);
    assert_holds(world, wallet, expected);
    expected
}

/// The same for a total that is known.
#[track_caller]
pub fn assert_holds(world: &World, wallet: &Wallet, expected: u64) {
    let (balance, tip) = (wallet.balance().unwrap(), world.chain.height());
    assert_eq!(
        (balance.total, balance.spendable, balance.pending_notes, balance.is_final),
        (expected, expected, 0, true)
    );
    assert_eq!(balance.sapling + balance.orchard + balance.ironwood, expected);
    let notes = anchored_notes(wallet, &world.rpc());
    assert_eq!(notes.iter().map(|note| note.payment().amount()).sum::<u64>(), expected);
    assert!(wallet.spendable_notes().iter().all(|note| note.anchor_height() == tip));
    assert_eq!((wallet.scanned_through(), wallet.detected_through()), (Some(tip), Some(tip)));
}

/// Account 1 on a chain, with a wallet that follows the tip and so can spend.
pub struct Story {
    pub world: World,
    pub wallet: Wallet,
}

impl Story {
    pub fn new() -> Self {
        Self { world: World::default(), wallet: Wallet::new(account(1), 1) }
    }

    /// Paid 100 and 200 in block 1 and 300 in block 3, it spends from both pools in block 4, and from its
    /// change in both in block 5: 470 is left, 7 of it in Sapling. Block 6 is the tip.
    pub fn usual() -> Self {
        let (mut story, address) = (Self::new(), account(1).address(0).unwrap());
        story.pay(Some(Carrier::Shielded), &[(&address, 100), (&sapling_address(1), 200)]);
        story.world.chain.mine_synthetic(40);
        story.pay(Some(Carrier::OpReturn), &[(&address, 300)]);
        story.spend(&[100, 200], [10, 50]);
        story.spend(&[240, 50], [120, 7]);
        story.world.chain.mine_synthetic(7);
        story.follow();
        story
    }

    pub fn follow(&mut self) -> Vec<Seen> {
        self.world.current().sync(&mut self.wallet, SyncOptions::default())
    }

    pub fn pay(&mut self, carrier: Option<Carrier>, payments: &[(&Address, u64)]) {
        self.world.chain.mine(vec![pay(carrier, payments)]);
        self.follow();
    }

    /// Mines a spend of the notes of these amounts, and returns its txid.
    pub fn spend(&mut self, amounts: &[u64], fee_and_sapling_change: [u64; 2]) -> String {
        let transaction =
            spend((&self.wallet, 1, &self.world.rpc()), amounts, fee_and_sapling_change, 2);
        let txid = transaction.txid().to_string();
        self.world.chain.mine(vec![transaction]);
        self.follow();
        txid
    }

    #[track_caller]
    pub fn assert_right(&self, wallet: &Wallet) -> u64 {
        assert_right(&self.world, 1, wallet)
    }

    /// Asserts that a wallet shows what the one that followed the tip does.
    #[track_caller]
    pub fn assert_same(&self, wallet: &Wallet) {
        assert_eq!(wallet.balance(), self.wallet.balance());
        assert_eq!(wallet.payments(), self.wallet.payments());
        assert_eq!(wallet.history(), self.wallet.history());
        assert_eq!(wallet.spendable_notes(), self.wallet.spendable_notes());
    }
}
