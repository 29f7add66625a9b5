//! The chains. Each part reads one from a birthday to the tip.

use std::ops::Range;

use demo_chain::{DemoChain, synthetic};
use zcash_omr_tests::{pay, spending::sapling_address};
use zcash_primitives::transaction::Transaction;

use crate::payee::{BUSY, CLUE_ONLY, DAILY, History, Payee, SPENDER, STRANGER};

/// The outputs after which a wallet opens what it has found.
const STRETCH: usize = 1 << 17;
pub const DAY_ACTIONS: usize = 30_000;
/// One every 25 seconds.
const DAY_BLOCKS: usize = 3_456;
/// The most that a block holds.
const BLOCK_ACTIONS: usize = 330;
/// A preview starts at a multiple of this height.
const ROUNDING: u32 = 1000;
/// In the preview's range, so that the wallet pays for its Sapling padding as it does on mainnet.
const ACTIONS_A_SAPLING_PAYMENT: usize = 1024;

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
    let mut busy = History::new(BUSY);
    mine(chain, actions, actions.div_ceil(BLOCK_ACTIONS), |slot| busy.transactions(slot));
    Birthdays { restore, two_stretches, ten_days }
}

/// Mines the last day, in the many small blocks of a real one.
pub fn mine_day(chain: &DemoChain, sizes: Sizes) {
    let mut daily = History::new(DAILY);
    mine(chain, sizes.day, sizes.day_blocks, |slot| daily.transactions(slot));
}

/// Mines the preview's range in full blocks, and returns its first. Rounding adds no block to it.
pub fn mine_preview(chain: &DemoChain, actions: usize) -> u32 {
    // So that the range starts from no empty tree.
    let sapling = sapling_address(STRANGER);
    let sapling_payment = || pay(None, &[(&sapling, 1)]);
    chain.mine(vec![sapling_payment()]);
    let height = chain.mine_synthetic(BLOCK_ACTIONS);
    chain.mine_empty(ROUNDING - 1 - height);

    let mut histories = [SPENDER, CLUE_ONLY].map(History::new);
    mine(chain, actions, actions.div_ceil(BLOCK_ACTIONS), |slot| {
        let others = slot.share(actions / ACTIONS_A_SAPLING_PAYMENT).map(|_| sapling_payment());
        histories.iter_mut().flat_map(|history| history.transactions(slot)).chain(others).collect()
    });
    ROUNDING
}

/// The actions in small blocks that come before a wallet goes away: half a day's.
///
/// A preview starts up to 999 blocks early, and full blocks would make that 38 times as many actions.
pub fn lead_in(day: usize) -> usize {
    day / 2
}

/// Mines the [`lead_in`], which pays nobody.
pub fn mine_lead_in(chain: &DemoChain, day: usize) {
    mine(chain, lead_in(day), small_blocks(lead_in(day)), |_| Vec::new());
}

/// Mines the actions from one departure to the next, with the payees' payments. Up to a `day` of them are
/// all in small blocks. More are in full blocks, which are quicker to index, but for the next lead-in.
pub fn mine_between_departures(
    chain: &DemoChain,
    actions: usize,
    day: usize,
    payees: [Payee; 2],
    before_block: impl Fn(),
) {
    let mut histories = payees.map(History::new);
    let payments = |slot| {
        before_block();
        histories.iter_mut().flat_map(|history| history.transactions(slot)).collect()
    };
    if actions <= day {
        mine(chain, actions, small_blocks(actions), payments);
    } else {
        let in_full_blocks = actions - lead_in(day);
        mine(chain, in_full_blocks, in_full_blocks.div_ceil(BLOCK_ACTIONS), payments);
        mine_lead_in(chain, day);
    }
}

/// The blocks that hold this many actions on a real day.
fn small_blocks(actions: usize) -> usize {
    actions * DAY_BLOCKS / DAY_ACTIONS
}

/// One block among those of a range.
#[derive(Clone, Copy)]
pub struct Slot {
    block: usize,
    blocks: usize,
}

impl Slot {
    /// Those of `total` things that fall to this block, if they are spread evenly.
    pub fn share(self, total: usize) -> Range<usize> {
        total * self.block / self.blocks..total * (self.block + 1) / self.blocks
    }
}

/// A Sapling output counts as an action.
fn actions_in(transaction: &Transaction) -> usize {
    transaction.ironwood_bundle().map_or(0, |bundle| bundle.actions().len())
        + transaction.sapling_bundle().map_or(0, |bundle| bundle.shielded_outputs().len())
}

/// Spreads exactly `actions` evenly over `blocks`: the `real` transactions, and synthetic ones of 2 or 3.
fn mine(
    chain: &DemoChain,
    actions: usize,
    blocks: usize,
    mut real: impl FnMut(Slot) -> Vec<Transaction>,
) {
    for slot in (0..blocks).map(|block| Slot { block, blocks }) {
        let mut transactions = real(slot);
        let mut left =
            slot.share(actions).len() - transactions.iter().map(actions_in).sum::<usize>();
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
