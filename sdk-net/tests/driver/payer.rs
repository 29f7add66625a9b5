//! A wallet with funds on a demo chain whose mining is held, and someone for it to pay.

use std::io;
use std::sync::{Arc, Mutex};

use demo_chain::{DemoChain, faucet};
use zcash_omr::{Keys, Memo, Network, Save, SyncOptions, TransactionStatus, Wallet};
use zcash_omr_net::{Amount, Cancel, OpenWallet, Pay, Proposal, ProposeOptions, Sent, Storage};

use crate::world::{Operator, SEED, keys, open, restore, wallet};

/// Of a payment, its clue and the change.
pub const FEE: u64 = 15_000;

pub type Open = OpenWallet<Disk>;

/// A state in memory that a test can copy at any moment, as a kill would leave it.
#[derive(Clone, Default)]
pub struct Disk(Arc<Mutex<DiskState>>);

#[derive(Default)]
struct DiskState {
    bytes: Vec<u8>,
    /// For each of the next writes: whether it is made, though it reports failure.
    failures: Vec<bool>,
}

impl Disk {
    pub fn copy(&self) -> Self {
        let bytes = self.0.lock().unwrap().bytes.clone();
        Self(Arc::new(Mutex::new(DiskState { bytes, failures: Vec::new() })))
    }

    pub fn fail_next(&self, are_made: &[bool]) {
        self.0.lock().unwrap().failures = are_made.into();
    }

    pub fn wallet(&self) -> Wallet {
        let bytes = &self.0.lock().unwrap().bytes;
        if bytes.is_empty() { wallet() } else { restore(bytes) }
    }

    /// Starts the app again on this state.
    pub fn open(&self, detector: &str) -> Open {
        OpenWallet::new(self.wallet(), self.clone(), open(detector, |_| ()), SyncOptions::default())
    }
}

impl Storage for Disk {
    fn write(&mut self, save: &Save) -> io::Result<()> {
        let state = &mut *self.0.lock().unwrap();
        if state.failures.is_empty() {
            return state.bytes.write(save);
        }
        if state.failures.remove(0) {
            state.bytes.write(save)?;
        }
        Err(io::Error::other("the disk is full"))
    }
}

pub struct World {
    pub chain: DemoChain,
    pub operator: Operator,
}

impl World {
    /// Each note comes with a clue, in a block of its own.
    pub fn with_notes(values: &[u64]) -> Self {
        let chain = DemoChain::new();
        for &value in values {
            chain.pay(&faucet::Payment::new(keys().address(0).unwrap(), value)).unwrap();
            chain.mine_mempool();
        }
        Self { operator: Operator::of(&chain), chain }
    }

    pub fn url(&self) -> &str {
        &self.operator.url
    }

    /// Changes the chain, and waits for the detector.
    pub fn after<T>(&self, change: impl FnOnce(&DemoChain) -> T) {
        change(&self.chain);
        self.operator.catch_up(&self.chain);
    }

    pub fn mempool(&self) -> Vec<String> {
        self.chain.mempool().iter().map(ToString::to_string).collect()
    }

    pub fn empty_mempool(&self) {
        self.chain.mempool().iter().for_each(|txid| assert!(self.chain.drop_transaction(txid)));
    }

    /// The amounts that the payee finds by their clues, with no scan.
    pub fn received(&self) -> Vec<u64> {
        let (mut wallet, mut options) = (Wallet::new(payee(), 1), SyncOptions::default());
        (options.download_threshold, options.scan) = (0, 0);
        open(self.url(), |_| ()).sync(&mut wallet, options, &mut Vec::new()).unwrap();
        wallet.payments().iter().map(|payment| payment.amount()).collect()
    }
}

pub fn payee() -> Keys {
    Keys::from_seed(&[8; 32], Network::Regtest, 0).unwrap()
}

pub fn memo() -> Option<Memo> {
    Memo::from_text("for lunch").ok()
}

pub fn try_propose(wallet: &Open, amount: Amount) -> zcash_omr_net::Result<Proposal> {
    let pay = Pay { address: payee().address(0).unwrap(), amount, memo: memo() };
    wallet.propose(&[pay], &ProposeOptions::default(), &Cancel::new())
}

#[track_caller]
pub fn propose(wallet: &Open, zatoshis: u64) -> Proposal {
    try_propose(wallet, Amount::Exact(zatoshis)).unwrap()
}

#[track_caller]
pub fn send(wallet: &Open, proposal: &Proposal) -> Sent {
    wallet.send(proposal, &SEED, 0, &Cancel::new(), drop).unwrap()
}

/// The balance's `total`, `spendable` and `pending_change`, and the status of each send in the history.
pub fn standing(wallet: &Open) -> ([u64; 3], Vec<TransactionStatus>) {
    let shown = wallet.snapshot();
    let (balance, sends) =
        (shown.balance.unwrap(), shown.history.iter().filter(|entry| entry.spent > 0));
    (
        [balance.total, balance.spendable, balance.pending_change],
        sends.map(|entry| entry.status).collect(),
    )
}

#[track_caller]
pub fn synced(wallet: &Open) -> ([u64; 3], Vec<TransactionStatus>) {
    wallet.sync().unwrap();
    standing(wallet)
}
