//! The one chain that all parts share. Each reads it from another birthday to the tip.

use demo_chain::{DemoChain, synthetic};
use zcash_omr::Carrier;
use zcash_omr_tests::{account, pay};
use zcash_primitives::transaction::Transaction;

/// The outputs after which a wallet opens what it has found.
const STRETCH: usize = 1 << 17;
const DAY_ACTIONS: usize = 30_000;
/// One every 25 seconds.
const DAY_BLOCKS: usize = 3_456;
/// The most that a block holds.
const BLOCK_ACTIONS: usize = 330;

/// An account, and what the chain pays it.
#[derive(Clone, Copy)]
pub struct Payee {
    /// Its number in the test kit.
    pub account: u8,
    pub payments: usize,
}

/// Its payments are spread over the restore's range, but for the last day.
pub const BUSY: Payee = Payee { account: 1, payments: 50 };
/// Its payments are spread over the last day.
pub const DAILY: Payee = Payee { account: 2, payments: 10 };
pub const UNPAID: Payee = Payee { account: 3, payments: 0 };

impl Payee {
    fn amount(payment: usize) -> u64 {
        1_000_000 + payment as u64
    }

    /// One payment in five comes from a wallet that attaches no clue.
    fn has_clue(payment: usize) -> bool {
        payment % 5 != 4
    }

    pub fn clues(self) -> usize {
        (0..self.payments).filter(|&payment| Self::has_clue(payment)).count()
    }

    pub fn total(self) -> u64 {
        (0..self.payments).map(Self::amount).sum()
    }

    fn transaction(self, payment: usize) -> Transaction {
        let address = account(self.account).address(0).expect("the first address exists");
        pay(
            Self::has_clue(payment).then_some(Carrier::Shielded),
            &[(&address, Self::amount(payment))],
        )
    }
}

/// The actions in each range, counted back from the tip.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub day: usize,
    pub day_blocks: usize,
    pub restore: usize,
    /// A whole stretch, and enough of the next that requests follow the opening of the first's hits.
    pub two_stretches: usize,
    pub ten_days: usize,
}

impl Sizes {
    pub fn divided_by(shrink: usize) -> Self {
        Self {
            day: DAY_ACTIONS / shrink,
            day_blocks: DAY_BLOCKS / shrink,
            restore: STRETCH / shrink,
            two_stretches: (STRETCH + STRETCH / 2) / shrink,
            ten_days: 10 * DAY_ACTIONS / shrink,
        }
    }

    pub fn has_stretch_boundary(self) -> bool {
        self.two_stretches > STRETCH
    }
}

/// The first block of each range but the day.
#[derive(Clone, Copy)]
pub struct Birthdays {
    pub restore: u32,
    pub two_stretches: u32,
    pub ten_days: u32,
}

/// Mines all but the last day, in full blocks. That is the shape that costs a stock wallet least.
pub fn mine_history(chain: &DemoChain, sizes: Sizes) -> Birthdays {
    // So that no range starts from empty trees.
    let ten_days = chain.mine_synthetic(BLOCK_ACTIONS) + 1;
    let two_stretches = chain.mine_synthetic(sizes.ten_days - sizes.two_stretches) + 1;
    let restore = chain.mine_synthetic(sizes.two_stretches - sizes.restore) + 1;
    let actions = sizes.restore - sizes.day;
    mine(chain, actions, actions.div_ceil(BLOCK_ACTIONS), BUSY);
    Birthdays { restore, two_stretches, ten_days }
}

/// Mines the last day, in the many small blocks of a real one.
pub fn mine_day(chain: &DemoChain, sizes: Sizes) {
    mine(chain, sizes.day, sizes.day_blocks, DAILY);
}

/// Spreads exactly `actions` evenly over `blocks`, in transactions of 2 or 3, with the payee's among them.
fn mine(chain: &DemoChain, actions: usize, blocks: usize, payee: Payee) {
    for block in 0..blocks {
        let share = |total: usize| total * block / blocks..total * (block + 1) / blocks;
        let mut transactions: Vec<_> =
            share(payee.payments).map(|payment| payee.transaction(payment)).collect();
        let bundles = transactions.iter().filter_map(|payment| payment.ironwood_bundle());
        let mut left =
            share(actions).len() - bundles.map(|bundle| bundle.actions().len()).sum::<usize>();
        while left > 0 {
            let size = match left {
                ..=3 => left,
                4 => 2,
                _ => 2 + transactions.len() % 2,
            };
            transactions.push(synthetic::transaction(size));
            left -= size;
        }
        chain.mine(transactions);
    }
}
