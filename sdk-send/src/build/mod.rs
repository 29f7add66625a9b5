//! From a plan to a finalised PCZT, by librustzcash's builder.

mod labels;

use std::convert::Infallible;
use std::fmt::Debug;

use orchard::keys::{FullViewingKey, Scope};
use pczt::Pczt;
use pczt::roles::{creator::Creator, io_finalizer::IoFinalizer};
use rand_core::CryptoRng;
use sapling::zip32::DiversifiableFullViewingKey;
use zcash_omr::{AttachOptions, Error, Funds, Pool, Result, attach_clues, tag_change};
use zcash_primitives::transaction::builder::{BuildConfig, Builder, BundlePadding};
use zcash_primitives::transaction::fees::fixed::FeeRule;
use zcash_protocol::consensus::ZIP212_GRACE_PERIOD;
use zcash_protocol::{memo::MemoBytes, value::Zatoshis};
use zeroize::Zeroizing;

use crate::order::{Order, Payment};
use crate::plan::{Change, Layout, Note, Plan};
use crate::receiver::Receiver;
use crate::{Consensus, pczt_bytes};

/// The PCZT of a plan that was made from `funds`, with its clues attached and its change tagged.
pub(crate) fn build(
    order: &Order,
    plan: &Plan,
    funds: &Funds,
    rng: &mut dyn CryptoRng,
) -> Result<Pczt> {
    let mut draft = Draft::new(funds, &plan.layout)?;
    for note in &plan.notes {
        draft.spend(note)?;
    }
    let outgoing_key = draft.outgoing_key(&plan.notes)?;
    for (payment, &amount) in order.payments.iter().zip(&plan.amounts) {
        draft.pay(payment, amount, &outgoing_key)?;
    }
    if let Some(change) = plan.change {
        draft.keep(change)?;
    }
    let fee = FeeRule::non_standard(zatoshis(plan.layout.fee)?);
    let mut built = draft.builder.build_for_pczt(&mut *rng, &fee).map_err(failed)?;
    labels::add(&mut built, order, &funds.keys)?;
    let pczt = Creator::build_from_parts(built.pczt_parts).ok_or("it has no PCZT form");

    // Signatures cover the tag and the clues, and finalising signs the dummy spends.
    let mut bytes = pczt_bytes::write(pczt.map_err(failed)?)?;
    if plan.layout.change_pool == Some(Pool::Ironwood) {
        bytes = Zeroizing::new(tag_change(&bytes, &funds.keys)?);
    }
    if let Some(carrier) = order.options.carrier {
        let mut options = AttachOptions::new(carrier);
        (options.decoys, options.marginal_fee) = (order.options.decoys, plan.marginal_fee);
        let shielded = order.payments.iter().filter(|payment| payment.pool().is_some());
        let recipients: Vec<_> = shielded.map(|payment| payment.pay.address.clone()).collect();
        bytes = Zeroizing::new(attach_clues(&bytes, &recipients, &options)?);
    }
    IoFinalizer::new(pczt_bytes::read(&bytes)?).finalize_io(rng).map_err(failed)
}

/// A builder, and the account whose notes it spends.
struct Draft<'a> {
    builder: Builder<Consensus, ()>,
    funds: &'a Funds,
    orchard: Option<FullViewingKey>,
    sapling: Option<DiversifiableFullViewingKey>,
}

impl<'a> Draft<'a> {
    fn new(funds: &'a Funds, layout: &Layout) -> Result<Self> {
        let bad_anchor = || failed("an anchor is not valid");
        let sapling_anchor = || {
            sapling::Anchor::from_bytes(funds.anchor(Pool::Sapling))
                .into_option()
                .ok_or_else(bad_anchor)
        };
        let anchor = |pool| {
            orchard::Anchor::from_bytes(funds.anchor(pool)).into_option().ok_or_else(bad_anchor)
        };
        let (shape, ironwood_actions) = (layout.shape, layout.requirements.ironwood_actions);
        let config = BuildConfig::Standard {
            sapling_anchor: (shape.sapling_outputs > 0).then(sapling_anchor).transpose()?,
            orchard_anchor: (shape.orchard_actions > 0)
                .then(|| anchor(Pool::Orchard))
                .transpose()?,
            ironwood_anchor: (ironwood_actions > 0).then(|| anchor(Pool::Ironwood)).transpose()?,
            orchard_padding: BundlePadding::DEFAULT,
            ironwood_padding: BundlePadding {
                // Clues need the bundle even if no value is in it.
                bundle_required: true,
                pad_to_minimum: Some(u8::try_from(ironwood_actions).map_err(failed)?),
            },
        };
        // The builder makes no PCZT within ZIP 212's grace period, where a young regtest chain still is.
        // Regtest's other rules are the same at every height, so it is given a later one.
        let consensus = Consensus::from(funds.keys.network());
        let rules_height = funds.target_height.max(1 + ZIP212_GRACE_PERIOD);
        let builder = Builder::new(consensus, rules_height.into(), config)
            .with_expiry_height(consensus.expiry_height(funds.target_height).into());
        let (orchard, sapling) = (funds.keys.orchard_full(), funds.keys.sapling_full());
        Ok(Self { builder, funds, orchard, sapling })
    }

    fn orchard_key(&self) -> Result<FullViewingKey> {
        self.orchard.clone().ok_or_else(|| error!(InvalidKey, "the keys have no Orchard part"))
    }

    fn sapling_key(&self) -> Result<DiversifiableFullViewingKey> {
        self.sapling.clone().ok_or_else(|| error!(InvalidKey, "the keys have no Sapling part"))
    }

    /// The key with which the account can read its payments from the chain. By ZIP 316 it is that of the
    /// pool spent from, whichever pool is paid, and Orchard's if there are several.
    fn outgoing_key(&self, notes: &[Note]) -> Result<Zeroizing<[u8; 32]>> {
        Ok(Zeroizing::new(if notes.iter().all(|note| note.pool == Pool::Sapling) {
            self.sapling_key()?.to_ovk(Scope::External).0
        } else {
            *self.orchard_key()?.to_ovk(Scope::External).as_ref()
        }))
    }

    fn spend(&mut self, note: &Note) -> Result<()> {
        let unreadable = || failed("a note or its witness is not valid");
        let spendable = self.funds.notes.iter().find(|&other| Note::from(other) == *note);
        let spendable = spendable.ok_or_else(unreadable)?;
        let added = match note.pool {
            Pool::Sapling => {
                let (key, (note, path)) =
                    (self.sapling_key()?, spendable.to_sapling().ok_or_else(unreadable)?);
                let key =
                    if spendable.is_change() { key.to_internal_fvk() } else { key.fvk().clone() };
                self.builder.add_sapling_spend::<Infallible>(key, note, path)
            }
            Pool::Orchard => {
                let (note, path) = spendable.to_orchard().ok_or_else(unreadable)?;
                self.builder.add_orchard_spend(self.orchard_key()?, note, path)
            }
            Pool::Ironwood => {
                let (note, path) = spendable.to_ironwood().ok_or_else(unreadable)?;
                self.builder.add_ironwood_spend(self.orchard_key()?, note, path)
            }
            other => return Err(failed(other)),
        };
        added.map_err(failed)
    }

    fn pay(&mut self, payment: &Payment, amount: u64, outgoing_key: &[u8; 32]) -> Result<()> {
        let amount = zatoshis(amount)?;
        let memo = match &payment.pay.memo {
            Some(memo) => MemoBytes::from_bytes(memo.as_bytes()).map_err(failed)?,
            None => MemoBytes::empty(),
        };
        match payment.to.receiver {
            Receiver::Ironwood(to) => {
                let key = orchard::keys::OutgoingViewingKey::from(*outgoing_key);
                self.builder
                    .add_ironwood_output::<Infallible>(Some(key), to, amount, memo)
                    .map_err(failed)
            }
            Receiver::Sapling(to) => {
                let key = sapling::keys::OutgoingViewingKey(*outgoing_key);
                self.builder
                    .add_sapling_output::<Infallible>(Some(key), to, amount, memo)
                    .map_err(failed)
            }
            Receiver::Transparent(to) => {
                self.builder.add_transparent_output(&to, amount).map_err(failed)
            }
        }
    }

    /// Adds the change. As in librustzcash it has no outgoing key, which its tag would spoil.
    fn keep(&mut self, change: Change) -> Result<()> {
        let (value, memo) = (zatoshis(change.value)?, MemoBytes::empty());
        let added = match change.pool {
            Pool::Sapling => {
                let (_, to) = self.sapling_key()?.change_address();
                self.builder.add_sapling_output::<Infallible>(None, to, value, memo)
            }
            Pool::Orchard => {
                let key = self.orchard_key()?;
                let to = key.address_at(0u32, Scope::Internal);
                self.builder.add_orchard_change_output(key, None, to, value, memo)
            }
            Pool::Ironwood => {
                let to = self.orchard_key()?.address_at(0u32, Scope::Internal);
                self.builder.add_ironwood_output(None, to, value, memo)
            }
            other => return Err(failed(other)),
        };
        added.map_err(failed)
    }
}

fn zatoshis(amount: u64) -> Result<Zatoshis> {
    Zatoshis::from_u64(amount).map_err(failed)
}

fn failed(cause: impl Debug) -> Error {
    error!(ProvingFailed, "cannot build the transaction ({cause:?})")
}
