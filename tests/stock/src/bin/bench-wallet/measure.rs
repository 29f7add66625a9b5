//! Runs a wallet against the servers, and checks how it ended.

use std::fs;
use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use zcash_omr_stock::{LightClient, PoolBalances, StockWallet};

use crate::payee::Payee;
use crate::relay::Log;
use crate::run::{Kind, Report, Task};
use crate::servers::Servers;
use crate::table::{megabytes, seconds};

pub const ONE_THREAD: NonZeroUsize = NonZeroUsize::MIN;
pub const TWO_THREADS: NonZeroUsize = NonZeroUsize::new(2).unwrap();

/// Where a sync starts.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Birthday(u32),
    Saved(&'a [u8]),
}

/// A sync that ended right.
pub struct Measured {
    pub report: Report,
    pub log: Log,
    /// Only Linux tells.
    pub servers_cpu_s: Option<f64>,
    /// What a wallet of [`Kind::Default`] saved.
    pub state: Vec<u8>,
}

impl Servers {
    /// Runs one wallet, and fails unless it ends with all that the payee has.
    pub fn sync(
        &self,
        kind: Kind,
        payee: Payee,
        start: Start,
        threads: NonZeroUsize,
    ) -> Result<Measured> {
        let folder = TempDir::new()?;
        let state_file = folder.path().join("state");
        let (birthday, saved) = match start {
            Start::Birthday(height) => (height, None),
            Start::Saved(state) => (0, Some(state)),
        };
        saved.map(|state| fs::write(&state_file, state)).transpose()?;
        let task = Task {
            kind,
            payee,
            birthday,
            threads,
            detector: self.detector_url.clone(),
            lightwalletd: self.lightwalletd_url.clone(),
            state_file,
        };
        let before = self.cpu_s();
        let (report, log) = (task.run()?, self.take_log());
        let servers_cpu_s = before.zip(self.cpu_s()).map(|(before, after)| after - before);
        eprintln!(
            "{kind:?} wallet, {} payments, {threads} threads: {} of CPU, {} on the clock, {} in {} requests",
            payee.payments,
            seconds(report.cpu_s),
            seconds(report.wall_s),
            megabytes(log.bytes as f64),
            log.requests.len(),
        );
        check(&report, kind, payee)?;
        let state = if kind == Kind::Default { fs::read(&task.state_file)? } else { Vec::new() };
        Ok(Measured { report, log, servers_cpu_s, state })
    }

    /// The state of a wallet that is up to date, and whose payee's payments are all to come.
    pub fn state_before_payments(&self, payee: Payee) -> Result<Vec<u8>> {
        let (unpaid_yet, tip) = (Payee { payments: 0, ..payee }, self.chain.height());
        Ok(self.sync(Kind::Default, unpaid_yet, Start::Birthday(tip), TWO_THREADS)?.state)
    }

    /// The bytes of the compact blocks from `first` to the tip, which must have `actions`. They are asked
    /// for as the stock wallet does, and not scanned.
    pub fn compact_bytes(&self, first: u32, actions: usize) -> Result<usize> {
        let (client, tip) = (LightClient::new(&self.lightwalletd_url)?, self.chain.height());
        let mut received = 0;
        for from in (first..=tip).step_by(StockWallet::BATCH as usize) {
            let blocks = client.blocks(from, tip.min(from + StockWallet::BATCH - 1))?;
            let transactions = blocks.iter().flat_map(|block| &block.vtx);
            received += transactions.map(|tx| tx.ironwood_actions.len()).sum::<usize>();
        }
        ensure!(received == actions, "the range has {received} actions, not {actions}");
        Ok(self.take_log().bytes)
    }
}

fn check(report: &Report, kind: Kind, payee: Payee) -> Result<()> {
    let Report { balance, spendable, is_final, memos, .. } = *report;
    let held = PoolBalances { ironwood: payee.balance(), ..PoolBalances::default() };
    ensure!(balance == held, "it ended at {balance:?}, not {held:?}");
    if kind != Kind::Stock {
        ensure!(spendable == held.total(), "it can spend {spendable} of {}", held.total());
        ensure!(is_final == (kind == Kind::Default), "its balance has is_final = {is_final}");
        ensure!(memos == payee.payments, "it has {memos} memos, not {}", payee.payments);
    }
    Ok(())
}
