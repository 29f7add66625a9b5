//! What one sync costs after an hour, a day, a month and a year away.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::chain::{self, DAY_ACTIONS};
use crate::costs::{Absence, Cost, Costs};
use crate::measure::{Start, TWO_THREADS};
use crate::payee::{Payee, travellers};
use crate::run::Kind;
use crate::servers::Servers;
use crate::table::{Table, count};

/// However far it is shrunk, a range needs a block for each of an account's payments.
const FEWEST_ACTIONS: usize = 64;
/// What the demo chain keeps of an action whose block it has forgotten.
const MEMORY_AN_ACTION: usize = 250;
/// A full block takes 1.4 MB, so the chain forgets those that the detector has.
const BLOCKS_IN_MEMORY: u32 = 3_000;
/// Linux counts the servers' CPU time in hundredths of a second, which is too coarse for one short sync.
const RUNS_OF_AN_HOUR: usize = 10;

/// Where a default wallet and a clue-only one stopped following the chain.
struct Departure {
    absence: Absence,
    /// The last block that they saw.
    height: u32,
    /// The actions after that block.
    actions: usize,
    default: Saved,
    clue_only: Saved,
}

/// A wallet that was up to date before its first payment.
struct Saved {
    payee: Payee,
    state: Vec<u8>,
}

/// Mines a chain of its own, and returns the costs of each absence from the shortest. `table` gets the
/// detector's disk.
pub fn measure(shrink: usize, measures_year: bool, table: &mut Table) -> Result<Vec<Costs>> {
    let longest = if measures_year { Absence::Year } else { Absence::Month };
    let day = DAY_ACTIONS / shrink;
    let actions = chain::lead_in(day) + actions_during(longest, day);
    require_memory(actions)?;
    eprintln!("mining and indexing {} actions", count(actions));
    let servers = Servers::start()?;
    let departures = mine(&servers, longest, day)?;

    // What the detector prepares once for each tip would otherwise count against the first wallet.
    let yesterday = departures.iter().find(|departure| departure.absence == Absence::Day);
    yesterday.expect("a day is always measured").default.sync(&servers, 1)?;
    let mut all: Vec<_> = departures
        .iter()
        .rev()
        .map(|departure| departure.costs(&servers))
        .collect::<Result<_>>()?;
    if !measures_year {
        let month = all.last().expect("a month is always measured");
        all.push(month.scaled_to(Absence::Year));
    }
    table.row(
        &format!("**The detector's data folder**, with {} actions", count(actions)),
        &format!("{} B an action", count(servers.data_bytes()? / actions)),
    );
    Ok(all)
}

fn actions_during(absence: Absence, day: usize) -> usize {
    (day * absence.hours() / Absence::Day.hours()).max(FEWEST_ACTIONS)
}

/// Fails now, and not an hour into the mining.
fn require_memory(actions: usize) -> Result<()> {
    let memory = fs::read_to_string("/proc/meminfo").context("this part runs only on Linux")?;
    let kibibytes = (memory.split_once("MemAvailable:"))
        .and_then(|(_, rest)| rest.split_whitespace().next())
        .context("/proc/meminfo has no MemAvailable")?;
    let (needed, available) = (actions * MEMORY_AN_ACTION, 1024 * kibibytes.parse::<usize>()?);
    ensure!(
        needed <= available,
        "the demo chain needs {:.1} GB of memory for {} actions, and {:.1} GB is available: use --shrink",
        needed as f64 / 1e9,
        count(actions),
        available as f64 / 1e9,
    );
    Ok(())
}

/// Mines ranges that all end at the tip, and saves two wallets at the start of each, from the longest.
fn mine(servers: &Servers, longest: Absence, day: usize) -> Result<Vec<Departure>> {
    chain::mine_lead_in(&servers.chain, day);
    let mut departures = Vec::new();
    let mut absences =
        Absence::ALL.into_iter().rev().skip_while(|&absence| absence != longest).peekable();
    while let Some(absence) = absences.next() {
        servers.catch_up();
        let (height, actions) = (servers.chain.height(), actions_during(absence, day));
        let payees = travellers(absence as u8);
        let [default, clue_only] = payees.map(|payee| Saved::new(servers, payee));
        let (default, clue_only) = (default?, clue_only?);
        departures.push(Departure { absence, height, actions, default, clue_only });

        let later = absences.peek().map_or(0, |&next| actions_during(next, day));
        chain::mine_between_departures(&servers.chain, actions - later, day, payees, || {
            if servers.chain.height().is_multiple_of(BLOCKS_IN_MEMORY) {
                servers.catch_up();
                servers.chain.forget_old_blocks();
            }
        });
    }
    servers.catch_up();
    Ok(departures)
}

impl Departure {
    fn costs(&self, servers: &Servers) -> Result<Costs> {
        let Self { absence, height, actions, .. } = *self;
        eprintln!("{} away: blocks {} to {}", absence.name(), height + 1, servers.chain.height());
        let runs = if absence == Absence::Hour { RUNS_OF_AN_HOUR } else { 1 };
        Ok(Costs {
            absence,
            actions,
            default: self.default.sync(servers, runs)?,
            clue_only: self.clue_only.sync(servers, runs)?,
            compact_bytes: servers.compact_bytes(height + 1, actions)? as f64,
            calculated_from: None,
        })
    }
}

impl Saved {
    fn new(servers: &Servers, payee: Payee) -> Result<Self> {
        Ok(Self { payee, state: servers.state_before_payments(payee)? })
    }

    /// The mean cost of this many syncs to the tip, each from the saved state.
    fn sync(&self, servers: &Servers, runs: usize) -> Result<Cost> {
        servers.wait_until_idle();
        let mut sum = Cost::default();
        for _ in 0..runs {
            let start = Start::Saved(&self.state);
            let run = servers.sync(Kind::Default, self.payee, start, TWO_THREADS)?;
            sum.bytes += run.log.bytes as f64;
            sum.requests += run.log.requests.len() as f64;
            sum.wallet_cpu_s += run.report.cpu_s;
            sum.servers_cpu_s += run.servers_cpu_s.context("this part runs only on Linux")?;
        }
        Ok(sum.times(1.0 / runs as f64))
    }
}
