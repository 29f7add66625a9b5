//! The accounts that the chains pay, and their transactions.

use demo_chain::draft::{Account, Draft};
use demo_chain::unproved;
use orchard::{Note, keys::Scope};
use serde::{Deserialize, Serialize};
use zcash_omr::{Carrier, Keys};
use zcash_omr_tests::{account, pay};
use zcash_primitives::transaction::Transaction;

use crate::chain::Slot;

/// What each spend takes from its account.
const SPENT: u64 = 10_000;

/// An account, and what it does on the chain.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Payee {
    /// Its number in the test kit.
    pub account: u8,
    pub is_clue_only: bool,
    pub payments: usize,
    /// If not, one payment in five comes from a wallet that attaches none.
    pub has_all_clues: bool,
    /// The first is of the first payment, and each other of the last one's change.
    pub spends: usize,
}

pub const UNPAID: Payee =
    Payee { account: 3, is_clue_only: false, payments: 0, has_all_clues: false, spends: 0 };
/// Its payments are spread over the restore's range, but for the last day.
pub const BUSY: Payee = Payee { account: 1, payments: 50, ..UNPAID };
/// Its payments are spread over the last day.
pub const DAILY: Payee = Payee { account: 2, payments: 10, ..UNPAID };
/// Its payments and spends are spread over the preview's range.
pub const SPENDER: Payee =
    Payee { account: 4, payments: 40, has_all_clues: true, spends: 10, ..UNPAID };
pub const CLUE_ONLY: Payee = Payee { account: 5, is_clue_only: true, ..SPENDER };
/// An account that is paid, and has no wallet here.
pub const STRANGER: u8 = 6;

/// An ordinary account and a clue-only one, which are paid while they are away. Each `pair` is another two.
pub fn travellers(pair: u8) -> [Payee; 2] {
    let account = STRANGER + 1 + 2 * pair;
    let ordinary = Payee { account, payments: 5, has_all_clues: true, ..UNPAID };
    [ordinary, Payee { account: account + 1, is_clue_only: true, ..ordinary }]
}

impl Payee {
    pub fn keys(self) -> Keys {
        let keys = account(self.account);
        if self.is_clue_only { keys.clue_only().expect("they are from a seed") } else { keys }
    }

    pub fn balance(self) -> u64 {
        (0..self.payments).map(amount).sum::<u64>() - SPENT * self.spends as u64
    }
}

fn amount(payment: usize) -> u64 {
    1_000_000 + payment as u64
}

/// Makes a payee's transactions, in the chain's order.
pub struct History {
    payee: Payee,
    keys: Keys,
    account: Account,
    /// What the next spend takes.
    note: Option<Note>,
}

impl History {
    pub fn new(payee: Payee) -> Self {
        Self { payee, keys: payee.keys(), account: Account::new(&[payee.account; 32]), note: None }
    }

    pub fn transactions(&mut self, slot: Slot) -> Vec<Transaction> {
        let mut transactions: Vec<_> =
            slot.share(self.payee.payments).map(|payment| self.payment(payment)).collect();
        transactions.extend(slot.share(self.payee.spends).map(|_| self.spend()));
        transactions
    }

    fn payment(&mut self, payment: usize) -> Transaction {
        let address = self.keys.address(0).expect("the first address exists");
        let has_clue = self.payee.has_all_clues || payment % 5 != 4;
        let transaction =
            pay(has_clue.then_some(Carrier::Shielded), &[(&address, amount(payment))]);
        self.note = self.note.or_else(|| Some(self.note_in(&transaction, Scope::External)));
        transaction
    }

    /// The chain checks no anchor, so the path is made up.
    fn spend(&mut self) -> Transaction {
        let note = self.note.expect("a payment comes before the first spend");
        let draft = Draft::new(&self.account, note, &[], SPENT);
        let pczt = draft.to_pczt().expect("the note covers the fee");
        let transaction = unproved::transaction(&pczt);
        self.note = Some(self.note_in(&transaction, Scope::Internal));
        transaction
    }

    fn note_in(&self, transaction: &Transaction, scope: Scope) -> Note {
        let bundle = transaction.ironwood_bundle().expect("it is in Ironwood");
        let found = bundle.decrypt_outputs_with_keys(&[self.account.orchard.to_ivk(scope)]);
        let (.., note, _, _) = found.into_iter().next().expect("it has an output for the account");
        note
    }
}
