//! The handle through which the chain is mined, read and served.

use std::net::ToSocketAddrs;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

use serde::Deserialize;
use zcash_primitives::transaction::{Transaction, TxId};

use crate::faucet::{Paid, Payment};
use crate::ledger::Ledger;
use crate::verify::{self, MAX_BLOCK_ACTIONS};
use crate::{Refusal, Server, synthetic, unproved};

/// What a reorg does with the transactions of the blocks that it replaces.
#[derive(Clone, Copy, Debug, Deserialize)]
pub enum Orphans {
    /// They return to the mempool, unless their anchors have gone too.
    #[serde(rename = "mempool")]
    ToMempool,
    /// The chain forgets them.
    #[serde(rename = "drop")]
    Dropped,
}

/// A chain in memory. Clones share it.
///
/// Each method that mines returns the new tip's height.
#[derive(Clone, Default)]
pub struct DemoChain(Arc<Mutex<Ledger>>);

impl DemoChain {
    /// A chain of only regtest's genesis block, with a default node's relay rules. Its mining is held.
    pub fn new() -> Self {
        Self::default()
    }

    /// Serves JSON-RPC on a loopback address until the result is dropped. Port 0 picks a free one.
    pub fn serve(&self, address: impl ToSocketAddrs) -> io::Result<Server> {
        Server::start(self.clone(), address)
    }

    /// Sets the longest OP_RETURN script that [`submit`](Self::submit) takes.
    pub fn set_max_datacarrier_bytes(&self, bytes: usize) {
        self.ledger().settings.max_datacarrier_bytes = bytes;
    }

    /// Sets whether [`submit`](Self::submit) verifies proofs and signatures. It checks all else regardless.
    pub fn set_checks_proofs(&self, checks: bool) {
        self.ledger().settings.checks_proofs = checks;
    }

    /// Sets what `getstandardfee` says. With `None` the method is missing, as on older nodes.
    pub fn set_standard_fee(&self, zatoshis: Option<u64>) {
        self.ledger().settings.standard_fee = zatoshis;
    }

    /// Gives the next block this time, in seconds since 1970, and each later one 25 s more. With `None`
    /// blocks take the clock's time. No block is ever older than its parent.
    pub fn set_time(&self, time: Option<u32>) {
        self.ledger().settings.next_time = time;
    }

    /// Sets how long a transaction waits in the mempool when mining is not held.
    pub fn set_mining_delay(&self, delay: Duration) {
        self.ledger().settings.mining_delay = delay;
    }

    /// Leaves transactions in the mempool until they are mined by request.
    pub fn hold_mining(&self) {
        self.ledger().settings.is_held = true;
    }

    /// Mines all of the mempool, and from now on whatever enters it.
    pub fn resume_mining(&self) -> u32 {
        self.ledger().settings.is_held = false;
        self.mine_unless_held();
        self.height()
    }

    /// The tip's height.
    pub fn height(&self) -> u32 {
        self.ledger().height()
    }

    /// The consensus encoding of the block at `height`, if there is one.
    pub fn raw_block(&self, height: u32) -> Option<Vec<u8>> {
        self.ledger().block(height).map(|block| block.bytes.clone())
    }

    /// Frees the bytes of every block but the tip, for a chain that memory cannot hold. Nothing may read
    /// those blocks or their transactions afterwards.
    pub fn forget_old_blocks(&self) {
        self.ledger().forget_old_blocks();
    }

    /// Mines one block of a coinbase and these transactions, checking nothing.
    pub fn mine(&self, transactions: Vec<Transaction>) -> u32 {
        self.ledger().append(&transactions, false)
    }

    /// Mines blocks that hold only a coinbase. What waits in the mempool can expire meanwhile.
    pub fn mine_empty(&self, blocks: u32) -> u32 {
        for _ in 0..blocks {
            self.mine(Vec::new());
        }
        self.height()
    }

    /// Mines `rows` synthetic Ironwood actions, 330 to a block.
    pub fn mine_synthetic(&self, rows: usize) -> u32 {
        for done in (0..rows).step_by(MAX_BLOCK_ACTIONS) {
            let transactions = synthetic::transactions(MAX_BLOCK_ACTIONS.min(rows - done));
            self.ledger().append(&transactions, true);
        }
        self.height()
    }

    /// Mines a block that gives `address` a spendable Ironwood note out of nothing, with no clue.
    ///
    /// # Panics
    ///
    /// If `zatoshis` is more than all ZEC.
    pub fn fund(&self, address: orchard::Address, zatoshis: u64) -> u32 {
        self.mine(vec![unproved::gift(address, zatoshis)])
    }

    /// Puts a payment from the faucet in the mempool.
    pub fn pay(&self, payment: &Payment) -> anyhow::Result<Paid> {
        let transaction = payment.to_transaction()?;
        let txid = transaction.txid();
        self.ledger().mempool.push(transaction);
        self.schedule_mining();
        Ok(Paid { txid, height: self.ledger().mined_at(&txid) })
    }

    /// Verifies a transaction, and puts it in the mempool.
    pub fn submit(&self, transaction: Transaction) -> Result<(), Refusal> {
        let mut ledger = self.ledger();
        verify::in_context(&transaction, &mut ledger)?;
        if ledger.settings.checks_proofs {
            // The first proof takes seconds, for its key, and meanwhile the chain goes on.
            drop(ledger);
            verify::authorization(&transaction)?;
            ledger = self.ledger();
            verify::in_context(&transaction, &mut ledger)?;
        }
        ledger.verified.insert(transaction.txid());
        ledger.mempool.push(transaction);
        drop(ledger);
        self.schedule_mining();
        Ok(())
    }

    /// The ids of the transactions in the mempool, oldest first.
    pub fn mempool(&self) -> Vec<TxId> {
        self.ledger().mempool.iter().map(Transaction::txid).collect()
    }

    /// Forgets a transaction in the mempool, as a node that restarts does. Returns whether it was there.
    pub fn drop_transaction(&self, txid: &TxId) -> bool {
        let mempool = &mut self.ledger().mempool;
        mempool.extract_if(.., |transaction| transaction.txid() == *txid).count() > 0
    }

    /// Mines one block of as much of the mempool as fits.
    pub fn mine_mempool(&self) -> u32 {
        mine_mempool(&mut self.ledger())
    }

    /// Drops the blocks above `height` with their transactions, and those in the mempool that are anchored
    /// in them. Blocks mined next get new hashes.
    pub fn rewind(&self, height: u32) {
        self.ledger().rewind(height);
    }

    /// Replaces the last `depth` blocks with one more than as many empty ones, all in one step.
    pub fn reorg(&self, depth: u32, orphans: Orphans) -> u32 {
        let mut ledger = self.ledger();
        let (tip, fork) = (ledger.height(), ledger.height().saturating_sub(depth));
        if matches!(orphans, Orphans::ToMempool) {
            ledger.mempool = [ledger.transactions_above(fork), ledger.mempool.clone()].concat();
        }
        ledger.rewind(fork);
        while ledger.append(&[], false) <= tip {}
        drop(ledger);
        self.schedule_mining();
        self.height()
    }

    fn schedule_mining(&self) {
        let delay = self.ledger().settings.mining_delay;
        if delay.is_zero() {
            return self.mine_unless_held();
        }
        let chain = self.clone();
        thread::spawn(move || {
            thread::sleep(delay);
            chain.mine_unless_held();
        });
    }

    fn mine_unless_held(&self) {
        let mut ledger = self.ledger();
        while !ledger.settings.is_held && !ledger.mempool.is_empty() {
            mine_mempool(&mut ledger);
        }
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn mine_mempool(ledger: &mut Ledger) -> u32 {
    let mut actions = 0;
    // `mine` takes a transaction of any size, and a reorg can bring that here. So the first always fits.
    let fitting = ledger.mempool.iter().enumerate().take_while(|(index, transaction)| {
        actions += verify::shielded_actions(transaction);
        *index == 0 || actions <= MAX_BLOCK_ACTIONS
    });
    let count = fitting.count();
    let transactions: Vec<_> = ledger.mempool.drain(..count).collect();
    ledger.append(&transactions, false)
}
