//! Which notes to spend, by the rules of `zcash_client_backend`'s `GreedyInputSelector`.

use std::cmp::Reverse;

use zcash_omr::{Error, Pool, Result};

use crate::order::Order;
use crate::plan::{Layout, MAX_ACTIONS, Note, Plan, in_pool, value_of};

/// Plans `order` from some of `notes`, which are oldest first. `confirming` is what the wallet holds
/// that cannot be spent yet, for the error's sake.
pub(crate) fn select(
    order: &Order,
    notes: &[Note],
    marginal_fee: u64,
    confirming: u64,
) -> Result<Plan> {
    // A note that is worth no more than the fee for spending it is dust.
    let (notes, dust): (_, Vec<Note>) = notes.iter().partition(|note| note.value > marginal_fee);
    let mut selector = Selector { order, notes, marginal_fee };
    let mut plan = selector.plan()?;
    if plan.as_ref().is_some_and(|plan| plan.layout.is_too_large()) {
        // Anyone can send a wallet hundreds of small notes, which must not stand in the way of its large ones.
        selector.notes.sort_by_key(|note| Reverse(note.value));
        plan = selector.plan()?;
    }
    match plan {
        Some(plan) if plan.layout.is_too_large() => Err(error!(
            TooLarge,
            "the transaction would spend {} notes and have over {MAX_ACTIONS} actions: send less at a time",
            plan.notes.len()
        )),
        Some(plan) => Ok(plan),
        None => Err(selector.shortfall(&dust, confirming)?),
    }
}

struct Selector<'a> {
    order: &'a Order,
    notes: Vec<Note>,
    marginal_fee: u64,
}

impl Selector<'_> {
    fn plan(&self) -> Result<Option<Plan>> {
        if self.order.max_payment().is_some() {
            return self.largest_payment();
        }
        // Value that moves between pools is public, so the recipient's pool comes first.
        let pools = match self.order.paid_in(Pool::Ironwood).next() {
            Some(_) => [Pool::Ironwood, Pool::Orchard, Pool::Sapling],
            None => [Pool::Sapling, Pool::Ironwood, Pool::Orchard],
        };
        for pool in pools {
            if let Some(plan) = self.first_notes_of(pool)? {
                return Ok(Some(plan));
            }
        }
        match self.all_notes_of(&pools[..2])? {
            Some(plan) => Ok(Some(plan)),
            None => self.all_notes_of(&pools),
        }
    }

    /// The shortest run of a pool's first notes that pays, and leaves no dust as change if that can be helped.
    fn first_notes_of(&self, pool: Pool) -> Result<Option<Plan>> {
        let notes: Vec<Note> = in_pool(&self.notes, pool).copied().collect();
        let mut with_dust = None;
        for count in 1..=notes.len().min(MAX_ACTIONS) {
            let Some(plan) = Plan::new(self.order, &notes[..count], self.marginal_fee)? else {
                continue;
            };
            if !plan.change.is_some_and(|change| (1..self.marginal_fee).contains(&change.value)) {
                return Ok(Some(plan));
            }
            with_dust.get_or_insert(plan);
        }
        match with_dust {
            // If it takes more notes than these, the plan is too large, and the caller must learn so.
            None if notes.len() > MAX_ACTIONS => self.all_notes_of(&[pool]),
            plan => Ok(plan),
        }
    }

    fn all_notes_of(&self, pools: &[Pool]) -> Result<Option<Plan>> {
        let notes = self.notes.iter().filter(|note| pools.contains(&note.pool));
        Plan::new(self.order, &notes.copied().collect::<Vec<_>>(), self.marginal_fee)
    }

    /// Spends everything, but for a pool whose notes do not pay for the bundle that they would add.
    fn largest_payment(&self) -> Result<Option<Plan>> {
        use Pool::{Ironwood, Orchard, Sapling};
        const CHOICES: [&[Pool]; 7] = [
            &[Ironwood],
            &[Sapling],
            &[Orchard],
            &[Ironwood, Sapling],
            &[Ironwood, Orchard],
            &[Sapling, Orchard],
            &[Ironwood, Sapling, Orchard],
        ];
        let plans = CHOICES.map(|pools| self.all_notes_of(pools));
        let plans = plans.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(plans.into_iter().flatten().min_by_key(|plan| Reverse(plan.amount())))
    }

    fn shortfall(&self, dust: &[Note], confirming: u64) -> Result<Error> {
        let (held, dust) = (value_of(&self.notes), value_of(dust));
        let fee = Layout::new(self.order, &self.notes, self.marginal_fee)?.fee;
        let mut message =
            format!("not enough funds: the wallet can spend {held} zatoshis, and needs ");
        message += &match (self.order.exact_total, self.order.max_payment()) {
            (0, Some(_)) => format!("more than the fee of {fee}"),
            (amount, Some(_)) => format!("more than {amount} and a fee of {fee}"),
            (amount, None) => format!("{amount} and a fee of {fee}"),
        };
        if confirming > 0 {
            message += &format!("; {confirming} more await confirmation");
        }
        if dust > 0 {
            message += &format!("; {dust} more are in notes too small to pay their own fee");
        }
        Ok(error!(InsufficientFunds, "{message}"))
    }
}

#[cfg(test)]
mod tests;
