//! The parts that measure a scan's time, bytes and memory.

use std::num::NonZeroUsize;

use anyhow::{Context, Result};

use crate::chain::{self, Birthdays, Sizes};
use crate::measure::{Measured, ONE_THREAD, Start, TWO_THREADS};
use crate::payee::{BUSY, DAILY, UNPAID};
use crate::run::Kind;
use crate::servers::Servers;
use crate::table::{Table, count, median, megabytes, seconds};

const MAX_OVER_STOCK: f64 = 1.0;
const MAX_OVER_TRIAL_DECRYPTION: f64 = 2.5;
const MIN_GAIN_OF_TWO_THREADS: f64 = 1.6;
const MAX_BYTES_AN_ACTION: usize = 200;
const MAX_FIXED_BYTES: usize = 1_500_000;
/// What the allocator's whims can add to a peak.
const MAX_MEMORY_GROWTH: f64 = 1.2;

pub struct Bench {
    pub sizes: Sizes,
    pub birthdays: Birthdays,
    pub runs: usize,
    pub servers: Servers,
    /// The state of a wallet that was up to date before the last day.
    yesterday: Vec<u8>,
}

impl Bench {
    pub fn prepare(sizes: Sizes, runs: usize) -> Result<Self> {
        eprintln!("mining and indexing {} actions", count(sizes.ten_days));
        let servers = Servers::start()?;
        let birthdays = chain::mine_history(&servers.chain, sizes);
        servers.catch_up();
        let yesterday = servers.state_before_payments(DAILY)?;
        chain::mine_day(&servers.chain, sizes);
        servers.catch_up();
        Ok(Self { sizes, birthdays, runs, servers, yesterday })
    }

    fn restore(&self, kind: Kind, threads: NonZeroUsize) -> Result<Measured> {
        self.servers.sync(kind, BUSY, Start::Birthday(self.birthdays.restore), threads)
    }

    fn day_away(&self) -> Result<Measured> {
        self.servers.sync(Kind::Default, DAILY, Start::Saved(&self.yesterday), TWO_THREADS)
    }

    pub fn scan(&self, table: &mut Table) -> Result<()> {
        let (mut one, mut two, mut stock, mut bare) = (vec![], vec![], vec![], vec![]);
        // In turns, so that a machine whose speed drifts treats all alike.
        for _ in 0..self.runs {
            one.push(self.restore(Kind::Default, ONE_THREAD)?);
            two.push(self.restore(Kind::Default, TWO_THREADS)?);
            stock.push(self.restore(Kind::Stock, ONE_THREAD)?);
            bare.push(self.servers.trial_decrypt(
                UNPAID.account,
                self.birthdays.restore,
                self.sizes.restore,
            )?);
        }
        let cpu = |runs: &[Measured]| median(runs.iter().map(|run| run.report.cpu_s));
        let wall = |runs: &[Measured]| median(runs.iter().map(|run| run.report.wall_s));
        let (ours, theirs, bare, gain) =
            (cpu(&one), cpu(&stock), median(bare), wall(&one) / wall(&two));

        let title =
            format!("**A restore over {} actions**: our CPU time", count(self.sizes.restore));
        table.row(&title, &seconds(ours));
        for (name, other, most) in [
            ("the stock wallet's", theirs, MAX_OVER_STOCK),
            ("bare trial decryption's", bare, MAX_OVER_TRIAL_DECRYPTION),
        ] {
            let measured = format!("{:.2} times its {}", ours / other, seconds(other));
            table.target(
                &format!("Against {name}"),
                &measured,
                &format!("At most {most}"),
                ours / other <= most,
            );
        }
        table.target(
            "On the clock, with one thread and with two",
            &format!(
                "{} and {}: {gain:.2} times as fast",
                seconds(wall(&one)),
                seconds(wall(&two))
            ),
            &format!("At least {MIN_GAIN_OF_TWO_THREADS}"),
            gain >= MIN_GAIN_OF_TWO_THREADS,
        );
        let [our_bytes, their_bytes] =
            [&one[0], &stock[0]].map(|run| megabytes(run.log.bytes as f64));
        table.row("Bytes, ours and the stock wallet's", &format!("{our_bytes} and {their_bytes}"));
        if let Some(times) = one.iter().map(|run| run.servers_cpu_s).collect::<Option<Vec<_>>>() {
            table.row("Both servers' CPU time, for ours", &seconds(median(times)));
        }
        Ok(())
    }

    pub fn day(&self, table: &mut Table) -> Result<()> {
        let Measured { report, log, .. } = self.day_away()?;
        let most = MAX_BYTES_AN_ACTION * self.sizes.day + MAX_FIXED_BYTES;
        table.target(
            &format!("**A day away**, {} actions: bytes, memos included", count(self.sizes.day)),
            &megabytes(log.bytes as f64),
            &format!("At most {}", megabytes(most as f64)),
            log.bytes <= most,
        );
        table.row(
            "Its CPU time, and on the clock",
            &format!("{} and {}", seconds(report.cpu_s), seconds(report.wall_s)),
        );
        Ok(())
    }

    pub fn memory(&self, table: &mut Table) -> Result<()> {
        let peak = |run: Measured| {
            run.report.peak_bytes.context("only Linux tells peak memory: use --parts")
        };
        let day = peak(self.day_away()?)?;
        let ten_days = peak(self.servers.sync(
            Kind::Default,
            DAILY,
            Start::Birthday(self.birthdays.ten_days),
            TWO_THREADS,
        )?)?;
        table.target(
            &format!(
                "**Peak memory** over {} actions and over {}",
                count(self.sizes.day),
                count(self.sizes.ten_days)
            ),
            &format!("{:.0} MB and {:.0} MB", day / 1e6, ten_days / 1e6),
            "No growth, within a fifth",
            ten_days <= MAX_MEMORY_GROWTH * day,
        );
        Ok(())
    }
}
