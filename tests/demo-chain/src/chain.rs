//! The handle through which the chain is mined, read and served.

use std::io;
use std::net::ToSocketAddrs;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use zcash_primitives::transaction::Transaction;

use crate::ledger::Ledger;
use crate::verify::{self, MAX_BLOCK_ACTIONS, Refusal};
use crate::{Server, synthetic, unproved};

/// A chain in memory. Clones share it.
///
/// Each method that mines returns the new tip's height.
#[derive(Clone, Default)]
pub struct DemoChain(Arc<Mutex<Ledger>>);

impl DemoChain {
    /// A chain of only regtest's genesis block, with a default node's relay rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Serves JSON-RPC on a loopback address until the result is dropped. Port 0 picks a free one.
    pub fn serve(&self, address: impl ToSocketAddrs) -> io::Result<Server> {
        Server::start(self.clone(), address)
    }

    /// Sets the longest OP_RETURN script that [`submit`](Self::submit) takes.
    pub fn set_max_datacarrier_bytes(&self, bytes: usize) {
        self.ledger().max_datacarrier_bytes = bytes;
    }

    /// The tip's height.
    pub fn height(&self) -> u32 {
        self.ledger().height()
    }

    /// The consensus encoding of the block at `height`, if there is one.
    pub fn raw_block(&self, height: u32) -> Option<Vec<u8>> {
        self.ledger().block(height).map(|block| block.bytes.clone())
    }

    /// Mines one block of a coinbase and these transactions, checking nothing.
    pub fn mine(&self, transactions: Vec<Transaction>) -> u32 {
        self.ledger().append(&transactions, false)
    }

    /// Mines blocks that hold only a coinbase.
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

    /// Verifies a transaction, and puts it in the mempool.
    pub fn submit(&self, transaction: Transaction) -> Result<(), Refusal> {
        // Held throughout, so that two spends of one note cannot both pass.
        let mut ledger = self.ledger();
        let limit = ledger.max_datacarrier_bytes;
        verify::in_context(&transaction, &mut ledger, limit)?;
        verify::authorization(&transaction)?;
        ledger.mempool.push(transaction);
        Ok(())
    }

    /// Mines one block of as much of the mempool as fits.
    pub fn mine_mempool(&self) -> u32 {
        let mut ledger = self.ledger();
        let mut actions = 0;
        let fitting = ledger.mempool.iter().take_while(|transaction| {
            actions += verify::shielded_actions(transaction);
            actions <= MAX_BLOCK_ACTIONS
        });
        let count = fitting.count();
        let transactions: Vec<_> = ledger.mempool.drain(..count).collect();
        ledger.append(&transactions, false)
    }

    /// Drops the blocks above `height`, and empties the mempool. Blocks mined next get new hashes.
    pub fn rewind(&self, height: u32) {
        self.ledger().rewind(height);
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
