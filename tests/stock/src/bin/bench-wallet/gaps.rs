//! Whether servers could tell a wallet with payments from one without, by when its requests come.

use anyhow::{Result, ensure};

use crate::measure::{Start, TWO_THREADS};
use crate::parts::Bench;
use crate::payee::{BUSY, Payee, UNPAID};
use crate::relay::Request;
use crate::run::Kind;
use crate::table::{Table, count, median};

/// How much more two wallets' runs may differ than one wallet's, since a few runs measure noise roughly.
const MAX_OVER_NOISE: f64 = 1.5;

/// One sync's requests to both servers, in the order of their arrival.
struct Run(Vec<Request>);

impl Run {
    fn new(bench: &Bench, payee: Payee) -> Result<Self> {
        let start = Start::Birthday(bench.birthdays.two_stretches);
        let mut requests =
            bench.servers.sync(Kind::Default, payee, start, TWO_THREADS)?.log.requests;
        requests.sort_by_key(|request| request.time);
        Ok(Self(requests))
    }

    /// The milliseconds between this request and the one before it.
    fn gap_before(&self, request: usize) -> f64 {
        1000.0 * (self.0[request].time - self.0[request - 1].time).as_secs_f64()
    }

    /// The mean difference between its gaps and another run's.
    fn distance(&self, other: &Self) -> f64 {
        let gaps = 1..self.0.len();
        let difference = |request| (self.gap_before(request) - other.gap_before(request)).abs();
        gaps.clone().map(difference).sum::<f64>() / gaps.len() as f64
    }

    fn routes(&self) -> Vec<&str> {
        let mut routes: Vec<_> = self.0.iter().map(|request| &request.route[..]).collect();
        routes.sort_unstable();
        routes
    }
}

/// One gap over all of a wallet's runs, in milliseconds.
struct Spread {
    median: f64,
    least: f64,
    most: f64,
}

impl Spread {
    fn new(runs: &[Run], request: usize) -> Self {
        let gaps = || runs.iter().map(|run| run.gap_before(request));
        Self {
            median: median(gaps()),
            least: gaps().fold(f64::MAX, f64::min),
            most: gaps().fold(0.0, f64::max),
        }
    }
}

impl std::fmt::Display for Spread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.0} ms ({:.0} to {:.0})", self.median, self.least, self.most)
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Adds the summary to `table`, and returns a table of every gap.
pub fn measure(bench: &Bench, table: &mut Table) -> Result<String> {
    if !bench.sizes.has_stretch_boundary() {
        eprintln!("at this size, no stretch ends between two requests");
    }
    let (mut unpaid, mut paid) = (Vec::new(), Vec::new());
    // Noise needs two runs.
    for _ in 0..bench.runs.max(2) {
        unpaid.push(Run::new(bench, UNPAID)?);
        paid.push(Run::new(bench, BUSY)?);
    }
    let routes = unpaid[0].routes();
    ensure!(
        unpaid.iter().chain(&paid).all(|run| run.routes() == routes),
        "the runs made different requests"
    );

    let (mut between, mut within) = (Vec::new(), Vec::new());
    for (index, (without, with)) in unpaid.iter().zip(&paid).enumerate() {
        // Runs of the same turn are left out of both, since the machine's drift would favour them.
        for (earlier_without, earlier_with) in unpaid.iter().zip(&paid).take(index) {
            between.extend([without.distance(earlier_with), with.distance(earlier_without)]);
            within.extend([without.distance(earlier_without), with.distance(earlier_with)]);
        }
    }
    let (between, within, payments) = (mean(&between), mean(&within), BUSY.payments);
    table.target(
        &format!(
            "**Gaps between requests** over {} actions: how a gap differs on average, with 0 and {payments} payments",
            count(bench.sizes.two_stretches)
        ),
        &format!("{between:.1} ms, against {within:.1} ms between runs of one wallet"),
        &format!("At most {MAX_OVER_NOISE} times that noise"),
        between <= MAX_OVER_NOISE * within,
    );

    let spreads = |request| [&unpaid, &paid].map(|runs| Spread::new(runs, request));
    let difference = |&request: &usize| {
        let [without, with] = spreads(request);
        (without.median - with.median).abs()
    };
    let widest = (1..routes.len()).max_by(|a, b| difference(a).total_cmp(&difference(b)));
    let [without, with] = spreads(widest.expect("a sync makes several requests"));
    table.row(
        &format!("The gap that differs most, with 0 and {payments}: median and range"),
        &format!("{without} and {with}, of {} gaps", routes.len() - 1),
    );

    let mut each = format!("| Gap before | 0 payments | {payments} payments |\n|---|---|---|\n");
    for request in 1..routes.len() {
        let [without, with] = spreads(request);
        each += &format!("| {request}: {} | {without} | {with} |\n", unpaid[0].0[request].route);
    }
    Ok(each)
}
