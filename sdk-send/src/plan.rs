//! The fee, change and padding of an order that spends given notes.
//!
//! A proposal's quote and its transaction are both read from a [`Plan`], so they cannot differ.

use orchard::bundle::BundleVersion;
use zcash_omr::{Carrier, Pool, Requirements, Result, SpendableNote, TransactionShape};
use zcash_protocol::value::MAX_MONEY;
use zcash_transparent::address::Script;

use crate::order::{AccountKind, Order};
use crate::pay::Amount;
use crate::receiver::Receiver;

/// The most actions, Sapling spends and Sapling outputs in all. The builder pads to no more, and a block
/// holds only 330.
pub(crate) const MAX_ACTIONS: usize = u8::MAX as usize;

/// What selection needs to know of a note.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Note {
    pub pool: Pool,
    pub value: u64,
    pub nullifier: [u8; 32],
}

impl From<&SpendableNote> for Note {
    fn from(note: &SpendableNote) -> Self {
        let payment = note.payment();
        Self { pool: payment.pool(), value: payment.amount(), nullifier: note.nullifier() }
    }
}

/// The sum of some notes.
pub(crate) fn value_of<'a>(notes: impl IntoIterator<Item = &'a Note>) -> u64 {
    notes.into_iter().fold(0, |sum, note| sum.saturating_add(note.value))
}

/// The notes of one pool.
pub(crate) fn in_pool(notes: &[Note], pool: Pool) -> impl Iterator<Item = &Note> {
    notes.iter().filter(move |note| note.pool == pool)
}

/// The form of a transaction, and what ZIP 317 charges for it.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// Where its change goes, if it has any.
    pub change_pool: Option<Pool>,
    pub shape: TransactionShape,
    pub requirements: Requirements,
    pub fee: u64,
}

impl Layout {
    /// That of `order`, if it spends all of `notes`.
    pub(crate) fn new(order: &Order, notes: &[Note], marginal_fee: u64) -> Result<Self> {
        let changeless = Self::with_change(order, notes, marginal_fee, None)?;
        let left = value_of(notes).saturating_sub(order.exact_total).saturating_sub(changeless.fee);
        Self::with_change(order, notes, marginal_fee, change_pool(order, notes, left))
    }

    fn with_change(
        order: &Order,
        notes: &[Note],
        marginal_fee: u64,
        change_pool: Option<Pool>,
    ) -> Result<Self> {
        let spends = |pool| in_pool(notes, pool).count();
        let outputs = |pool| order.paid_in(pool).count() + usize::from(change_pool == Some(pool));
        let unbuildable = |cause| error!(ProvingFailed, "cannot lay out the transaction: {cause}");

        // The padding is asked of the builders that will add it.
        let mut shape = TransactionShape::default();
        shape.sapling_spends = spends(Pool::Sapling);
        shape.sapling_outputs = sapling::builder::BundleType::DEFAULT
            .num_outputs(spends(Pool::Sapling), outputs(Pool::Sapling))
            .map_err(unbuildable)?;
        let orchard_flags = BundleVersion::orchard_v3().default_flags();
        shape.orchard_actions = orchard::builder::BundleType::DEFAULT
            .num_actions(orchard_flags, spends(Pool::Orchard), outputs(Pool::Orchard))
            .map_err(unbuildable)?;
        shape.ironwood_spends = spends(Pool::Ironwood);
        shape.ironwood_outputs = outputs(Pool::Ironwood);
        for payment in &order.payments {
            if let Receiver::Transparent(address) = payment.to.receiver {
                let script = Script::from(address.script());
                shape.transparent_output_bytes += size_of::<u64>() + script.serialized_size();
            }
        }

        // With no clue to carry, either carrier asks for nothing.
        let carrier = order.options.carrier.unwrap_or(Carrier::Shielded);
        let requirements = carrier.requirements(&shape, order.clues + order.decoys)?;
        let fee = marginal_fee.saturating_mul(requirements.logical_actions as u64);
        Ok(Self { change_pool, shape, requirements, fee })
    }

    /// Its Orchard and Ironwood actions, and its Sapling spends or outputs, whichever are more.
    pub(crate) fn shielded_actions(&self) -> usize {
        let sapling = self.shape.sapling_spends.max(self.shape.sapling_outputs);
        sapling + self.shape.orchard_actions + self.requirements.ironwood_actions
    }

    pub(crate) fn is_too_large(&self) -> bool {
        let sapling = self.shape.sapling_spends + self.shape.sapling_outputs;
        sapling + self.shape.orchard_actions + self.requirements.ironwood_actions > MAX_ACTIONS
    }
}

/// `zcash_client_backend`'s choice: a pool that the transaction uses anyway. There is change even of zero,
/// since its absence would tell a recipient what the notes held. `most` is the most that it can be.
fn change_pool(order: &Order, notes: &[Note], most: u64) -> Option<Pool> {
    let spent = |pool| value_of(in_pool(notes, pool));
    let pays_ironwood = order.paid_in(Pool::Ironwood).any(|to| to.pay.amount != Amount::Exact(0));
    Some(match order.sender {
        AccountKind::ClueOnly => Pool::Ironwood,
        _ if order.max_payment().is_some() => return None,
        AccountKind::SaplingOnly => Pool::Sapling,
        // By consensus, less must return to the Orchard pool than leaves it.
        _ if most < spent(Pool::Orchard) => Pool::Orchard,
        _ if spent(Pool::Orchard) > 0 || spent(Pool::Ironwood) > 0 || pays_ironwood => {
            Pool::Ironwood
        }
        _ => Pool::Sapling,
    })
}

/// Notes that pay for an order, and where all their value goes.
#[derive(Clone)]
pub(crate) struct Plan {
    pub notes: Vec<Note>,
    /// The amount of each of the order's payments.
    pub amounts: Vec<u64>,
    pub change: Option<Change>,
    pub marginal_fee: u64,
    pub layout: Layout,
}

/// What returns to the account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    pub pool: Pool,
    pub value: u64,
}

impl Plan {
    /// The plan that spends all of `notes`, or `None` if they do not cover the payments and the fee.
    pub(crate) fn new(order: &Order, notes: &[Note], marginal_fee: u64) -> Result<Option<Self>> {
        let held = value_of(notes);
        if held > MAX_MONEY {
            return Err(error!(InvalidState, "the notes hold over 21 million ZEC"));
        }
        let layout = Layout::new(order, notes, marginal_fee)?;
        let Some(left) = held.checked_sub(order.exact_total.saturating_add(layout.fee)) else {
            return Ok(None);
        };
        let change = match order.max_payment() {
            Some(payment) if left < payment.least_amount() => return Ok(None),
            Some(_) => 0,
            None => left,
        };
        let amounts = order.payments.iter().map(|payment| match payment.pay.amount {
            Amount::Exact(amount) => amount,
            Amount::Max => left,
        });
        Ok(Some(Self {
            notes: notes.to_vec(),
            amounts: amounts.collect(),
            change: layout.change_pool.map(|pool| Change { pool, value: change }),
            marginal_fee,
            layout,
        }))
    }

    /// The sum of the payments.
    pub(crate) fn amount(&self) -> u64 {
        self.amounts.iter().sum()
    }
}
