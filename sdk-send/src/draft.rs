//! An unfinalised PCZT from shielded notes and outputs, by librustzcash's builder.

use std::convert::Infallible;

use anyhow::{Context, Result, anyhow, bail};
use orchard::keys::{FullViewingKey, Scope};
use pczt::roles::creator::Creator;
use zcash_address::ZcashAddress;
use zcash_keys::address::Address;
use zcash_omr::{Keys, tag_change};
use zcash_primitives::transaction::builder::{
    BuildConfig, Builder, BundlePadding, default_tx_expiry_delta,
};
use zcash_primitives::transaction::fees::fixed::FeeRule;
use zcash_protocol::consensus::{BlockHeight, BranchId, ZIP212_GRACE_PERIOD};
use zcash_protocol::{memo::MemoBytes, value::Zatoshis};
use zcash_transparent::address::TransparentAddress;

use crate::consensus::Consensus;
use crate::notes::Input;

/// The receiver that a payment to an address goes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Receiver {
    /// An Orchard receiver, which is paid in the Ironwood pool.
    Ironwood(orchard::Address),
    /// A Sapling receiver.
    Sapling(sapling::PaymentAddress),
    /// A transparent receiver.
    Transparent(TransparentAddress),
}

impl Receiver {
    /// Picks an address's Orchard receiver, else its Sapling one, else its transparent one.
    pub fn of(address: &str, consensus: Consensus) -> Result<Self> {
        let address: ZcashAddress = address.parse().context("the address cannot be read")?;
        let address = Address::try_from_zcash_address(&consensus, address)
            .map_err(|cause| anyhow!("the address cannot be paid: {cause}"))?;
        match address {
            Address::Unified(unified) => (unified.orchard().copied().map(Self::Ironwood))
                .or(unified.sapling().copied().map(Self::Sapling))
                .or(unified.transparent().copied().map(Self::Transparent))
                .context("the address has no receiver that this wallet can pay"),
            Address::Sapling(address) => Ok(Self::Sapling(*address)),
            Address::Transparent(address) => Ok(Self::Transparent(address)),
            Address::Tex(_) => {
                bail!("a TEX address takes only transparent funds, and this wallet has none")
            }
        }
    }
}

/// One output to a recipient.
#[derive(Clone, Debug)]
pub struct Output {
    /// Who is paid.
    pub receiver: Receiver,
    /// How much.
    pub amount: Zatoshis,
    /// The memo. A transparent output has none, and ignores this.
    pub memo: MemoBytes,
}

/// A transaction whose notes, outputs, padding and fee are settled.
pub struct Draft<'a> {
    /// The network.
    pub consensus: Consensus,
    /// The height of the block that the transaction is meant for.
    pub target_height: u32,
    /// The key that owns the Ironwood notes, and takes the change.
    pub fvk: &'a FullViewingKey,
    /// The same account's keys, which tag the change. A clue-only account has change even of zero, since
    /// its wallet learns of the transaction by the tag. With `None`, only a scan finds the change.
    pub keys: Option<&'a Keys>,
    /// The notes to spend, with one anchor for each pool.
    pub notes: &'a [Input],
    /// That of the Ironwood pool.
    pub ironwood_anchor: orchard::Anchor,
    /// The outputs, change aside.
    pub outputs: &'a [Output],
    /// The least number of Ironwood actions. Dummy actions make up the difference.
    pub ironwood_actions: usize,
    /// The fee. What the notes hold beyond the outputs and the fee is change.
    pub fee: Zatoshis,
}

impl Draft<'_> {
    /// Builds the PCZT. It is left unfinalised, so that clues can still be attached.
    pub fn to_pczt(&self) -> Result<Vec<u8>> {
        let padding = u8::try_from(self.ironwood_actions)
            .context("the transaction needs more than 255 actions: split the payments")?;
        let config = BuildConfig::Standard {
            // With no Sapling spend, the anchor is never written.
            sapling_anchor: (self.notes.iter().find_map(Input::sapling_anchor))
                .or(Some(sapling::Anchor::empty_tree())),
            orchard_anchor: None,
            ironwood_anchor: Some(self.ironwood_anchor),
            orchard_padding: BundlePadding::DEFAULT,
            ironwood_padding: BundlePadding {
                bundle_required: false,
                pad_to_minimum: Some(padding),
            },
        };
        // The builder makes no PCZT within ZIP 212's grace period, where a young regtest chain
        // still is. Regtest's other rules are the same at every height, so it is given a later one.
        let rules_height = self.target_height.max(1 + ZIP212_GRACE_PERIOD);
        let mut builder = Builder::new(self.consensus, rules_height.into(), config)
            .with_expiry_height(expiry_height(self.consensus, self.target_height));

        for input in self.notes.iter().cloned() {
            match input {
                Input::Ironwood { note, path } => {
                    builder.add_ironwood_spend::<Infallible>(self.fvk.clone(), note, path)?
                }
                Input::Sapling { fvk, note, path } => {
                    builder.add_sapling_spend::<Infallible>(fvk, note, path)?
                }
            }
        }
        let ovk = self.fvk.to_ovk(Scope::External);
        for output in self.outputs {
            let (amount, memo) = (output.amount, output.memo.clone());
            match &output.receiver {
                Receiver::Ironwood(to) => builder.add_ironwood_output::<Infallible>(
                    Some(ovk.clone()),
                    *to,
                    amount,
                    memo,
                )?,
                Receiver::Sapling(to) => {
                    // ZIP 316: the outgoing key is that of the pool the funds come from.
                    let ovk = sapling::keys::OutgoingViewingKey(*ovk.as_ref());
                    builder.add_sapling_output::<Infallible>(Some(ovk), *to, amount, memo)?
                }
                Receiver::Transparent(to) => builder
                    .add_transparent_output(to, amount)
                    .map_err(|cause| anyhow!("cannot add a transparent output: {cause}"))?,
            }
        }
        let change = self.change()?;
        if change.is_positive() || self.keys.is_some_and(Keys::is_clue_only) {
            // As in librustzcash, change has no outgoing key. Its tag would spoil one.
            builder.add_ironwood_output::<Infallible>(
                None,
                self.fvk.address_at(0u32, Scope::Internal),
                change,
                MemoBytes::empty(),
            )?;
        }

        let built = builder.build_for_pczt(rand::rng(), &FeeRule::non_standard(self.fee))?;
        let pczt = Creator::build_from_parts(built.pczt_parts)
            .context("this transaction version has no PCZT form")?
            .serialize()
            .map_err(|cause| anyhow!("cannot write the PCZT: {cause:?}"))?;
        match self.keys {
            Some(keys) => Ok(tag_change(&pczt, keys)?),
            None => Ok(pczt),
        }
    }

    fn change(&self) -> Result<Zatoshis> {
        let held = (self.notes.iter()).try_fold(0u64, |sum, note| sum.checked_add(note.value()));
        let held = Zatoshis::from_u64(held.unwrap_or(u64::MAX))
            .map_err(|_| anyhow!("the notes hold more than all ZEC"))?;
        (self.outputs.iter().map(|output| output.amount))
            .chain([self.fee])
            .try_fold(held, |left, amount| left - amount)
            .context("the notes do not cover the payments and the fee")
    }
}

/// The last block that can hold a transaction built for `target_height`.
pub(crate) fn expiry_height(consensus: Consensus, target_height: u32) -> BlockHeight {
    let target = BlockHeight::from(target_height);
    target + default_tx_expiry_delta(BranchId::for_height(&consensus, target))
}
