//! What a transaction shows to everyone.

use zcash_omr::Pool;

use crate::order::Order;
use crate::plan::{Plan, in_pool, value_of};

/// The actions of an ordinary payment with its change.
const USUAL_ACTIONS: usize = 2;

/// Something that an observer of the chain learns, beyond the fee, expiry and anchor that every
/// transaction shows. Amounts are in zatoshis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reveal {
    /// A payment to a transparent address, whose recipient and amount are public.
    TransparentPayment {
        /// The address, as it was given.
        address: String,
        /// The amount.
        amount: u64,
    },
    /// Value that moves from one shielded pool to another.
    PoolCrossing {
        /// The pool that it leaves.
        from: Pool,
        /// The pool that it enters.
        to: Pool,
        /// How much. It includes any change that crosses too.
        amount: u64,
    },
    /// That the transaction has clues, and for which outputs.
    OpReturn {
        /// How many, decoys included.
        clues: usize,
    },
    /// That the transaction has more than the usual two shielded actions.
    ActionCount {
        /// How many it has.
        actions: usize,
    },
}

impl Reveal {
    /// Whether someone who agreed to `self` has agreed to `other`.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::PoolCrossing { from, to, amount: most },
                Self::PoolCrossing { from: other_from, to: other_to, amount },
            ) => (from, to) == (other_from, other_to) && amount <= most,
            (Self::ActionCount { actions: most }, Self::ActionCount { actions }) => actions <= most,
            _ => self == other,
        }
    }
}

/// All that a planned transaction reveals.
pub(crate) fn reveals(order: &Order, plan: &Plan) -> Vec<Reveal> {
    let mut reveals = Vec::new();
    for (payment, &amount) in order.payments.iter().zip(&plan.amounts) {
        if payment.pool().is_none() {
            let address = payment.pay.address.to_string();
            reveals.push(Reveal::TransparentPayment { address, amount });
        }
    }
    reveals.extend(crossings(order, plan));
    if plan.layout.requirements.script_bytes > 0 {
        reveals.push(Reveal::OpReturn { clues: order.clues + order.decoys });
    }
    let actions = plan.layout.shielded_actions();
    if actions > USUAL_ACTIONS {
        reveals.push(Reveal::ActionCount { actions });
    }
    reveals
}

/// Each pool's net loss or gain is public. This accounts for every gain by the losses; what is left of
/// those is the fee and the transparent payments.
fn crossings(order: &Order, plan: &Plan) -> Vec<Reveal> {
    let spent = |pool| value_of(in_pool(&plan.notes, pool));
    let created = |pool| {
        let payments = order.payments.iter().zip(&plan.amounts);
        let paid = payments.filter(|(payment, _)| payment.pool() == Some(pool));
        let change = plan.change.filter(|change| change.pool == pool);
        paid.map(|(_, amount)| amount).sum::<u64>() + change.map_or(0, |change| change.value)
    };
    let mut losses = Pool::ALL.map(|pool| (pool, spent(pool).saturating_sub(created(pool))));
    let mut crossings = Vec::new();
    for to in Pool::ALL {
        let mut gain = created(to).saturating_sub(spent(to));
        for (from, loss) in &mut losses {
            let amount = gain.min(*loss);
            if amount > 0 {
                crossings.push(Reveal::PoolCrossing { from: *from, to, amount });
                gain -= amount;
                *loss -= amount;
            }
        }
    }
    crossings
}
