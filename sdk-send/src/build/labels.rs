//! What a hardware signer looks for in a PCZT: each recipient's address, which it checks and shows, and
//! the ZIP 32 path of the key for each spend.

use zcash_omr::{Keys, Pool, Result};
use zcash_primitives::transaction::builder::PcztResult;

use super::failed;
use crate::order::{Order, Payment};
use crate::{Consensus, sign::account_path};

pub(super) fn add(built: &mut PcztResult<Consensus>, order: &Order, keys: &Keys) -> Result<()> {
    add_addresses(built, order)?;
    let Some(origin) = keys.origin() else { return Ok(()) };
    let path = account_path(keys.network(), origin.account)?.map(|child| child.index());
    add_derivations(built, origin.seed_fingerprint, &path)
}

/// A signer finds no receiver in a clue-only address, so it is given the bare one.
fn user_address(payment: &Payment) -> String {
    payment.pay.address.receiving_address().to_string()
}

/// The builder was given each pool's payments in order, before the change, and has shuffled the shielded ones.
fn add_addresses(built: &mut PcztResult<Consensus>, order: &Order) -> Result<()> {
    let (parts, lost) = (&mut built.pczt_parts, || failed("the builder lost an output"));
    for (number, payment) in order.paid_in(Pool::Ironwood).enumerate() {
        let index = built.ironwood_meta.output_action_index(number).ok_or_else(lost)?;
        let updated = parts.ironwood.as_mut().ok_or_else(lost)?.update_with(|mut bundle| {
            bundle.update_action_with(index, |mut action| {
                action.set_output_user_address(user_address(payment));
                Ok(())
            })
        });
        updated.map_err(failed)?;
    }
    for (number, payment) in order.paid_in(Pool::Sapling).enumerate() {
        let index = built.sapling_meta.output_index(number).ok_or_else(lost)?;
        let updated = parts.sapling.as_mut().ok_or_else(lost)?.update_with(|mut bundle| {
            bundle.update_output_with(index, |mut output| {
                output.set_user_address(user_address(payment));
                Ok(())
            })
        });
        updated.map_err(failed)?;
    }
    let transparent = order.payments.iter().filter(|payment| payment.pool().is_none());
    for (index, payment) in transparent.enumerate() {
        let updated = parts.transparent.as_mut().ok_or_else(lost)?.update_with(|mut bundle| {
            bundle.update_output_with(index, |mut output| {
                output.set_user_address(user_address(payment));
                Ok(())
            })
        });
        updated.map_err(failed)?;
    }
    Ok(())
}

/// Marks every spend that is not padding. Those include the zero-value spend beside Orchard change.
fn add_derivations(built: &mut PcztResult<Consensus>, seed: [u8; 32], path: &[u32]) -> Result<()> {
    let parts = &mut built.pczt_parts;
    for bundle in [&mut parts.orchard, &mut parts.ironwood].into_iter().flatten() {
        for index in 0..bundle.actions().len() {
            if bundle.actions()[index].spend().dummy_sk().is_some() {
                continue;
            }
            let derivation = orchard::pczt::Zip32Derivation::parse(seed, path.to_vec());
            let derivation = derivation.map_err(failed)?;
            let updated = bundle.update_with(|mut bundle| {
                bundle.update_action_with(index, |mut action| {
                    action.set_spend_zip32_derivation(derivation);
                    Ok(())
                })
            });
            updated.map_err(failed)?;
        }
    }
    if let Some(bundle) = &mut parts.sapling {
        // The builder pads only Sapling's outputs.
        for index in 0..bundle.spends().len() {
            let derivation = sapling::pczt::Zip32Derivation::parse(seed, path.to_vec());
            let derivation = derivation.map_err(failed)?;
            let updated = bundle.update_with(|mut bundle| {
                bundle.update_spend_with(index, |mut spend| {
                    spend.set_zip32_derivation(derivation);
                    Ok(())
                })
            });
            updated.map_err(failed)?;
        }
    }
    Ok(())
}
