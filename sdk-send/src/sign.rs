//! Signing: the one step that needs the seed.

use orchard::keys::{SpendAuthorizingKey, SpendingKey};
use pczt::Pczt;
use pczt::roles::{signer, signer::Signer, updater::Updater};
use rand_core::CryptoRng;
use sapling::zip32::ExtendedSpendingKey;
use zcash_omr::{Error, Network, Result, check_seed};
use zcash_protocol::consensus::{NetworkConstants, NetworkType};
use zeroize::Zeroizing;
use zip32::{AccountId, ChildIndex};

use crate::pczt_bytes;

/// Signs the shielded spends of a finalised PCZT, with the keys of ZIP 32 account number `account` of
/// `seed`. If those do not own the notes, it fails with [`InvalidKey`](zcash_omr::ErrorCode::InvalidKey).
///
/// The spending keys are wiped before it returns. It takes milliseconds, so sign before proving, and wipe
/// the seed early.
///
/// **It does not check whom the PCZT pays.** Give it only one that your own wallet has built.
pub fn sign(
    pczt: &[u8],
    seed: &[u8],
    network: Network,
    account: u32,
    rng: &mut dyn CryptoRng,
) -> Result<Zeroizing<Vec<u8>>> {
    let pczt = pczt_bytes::read(pczt)?;
    if *pczt.global().coin_type() != NetworkType::from(network).coin_type() {
        return Err(error!(WrongNetwork, "wrong network: the PCZT is not for {network}"));
    }
    let (orchard, sapling) = spending_keys(seed, network, account)?;
    let pczt = add_proof_generation_keys(pczt, &sapling)?;

    // Finalising has signed the padding, which leaves the account's own spends.
    let unsigned = |bundle: &pczt::orchard::Bundle| -> Vec<usize> {
        let actions = bundle.actions();
        (0..actions.len()).filter(|&i| actions[i].spend().spend_auth_sig().is_none()).collect()
    };
    let (in_orchard, in_ironwood) = (unsigned(pczt.orchard()), unsigned(pczt.ironwood()));
    let in_sapling = 0..pczt.sapling().spends().len();

    let mut signer = Signer::new(pczt).map_err(refused)?;
    for index in in_sapling {
        signer.sign_sapling(&mut *rng, index, sapling.expsk().ask()).map_err(refused)?;
    }
    for index in in_orchard {
        signer.sign_orchard(&mut *rng, index, &orchard).map_err(refused)?;
    }
    for index in in_ironwood {
        signer.sign_ironwood(&mut *rng, index, &orchard).map_err(refused)?;
    }
    pczt_bytes::write(signer.finish())
}

fn account_id(account: u32) -> Result<AccountId> {
    account.try_into().map_err(|_| error!(InvalidArgument, "the account must be below 2^31"))
}

/// `m/32'/coin_type'/account'`, which is the same in Sapling and Orchard.
pub(crate) fn account_path(network: Network, account: u32) -> Result<[ChildIndex; 3]> {
    let coin_type = NetworkType::from(network).coin_type();
    Ok([ChildIndex::hardened(32), ChildIndex::hardened(coin_type), account_id(account)?.into()])
}

/// Both keys wipe themselves when they are dropped.
fn spending_keys(
    seed: &[u8],
    network: Network,
    account: u32,
) -> Result<(SpendAuthorizingKey, ExtendedSpendingKey)> {
    let seed = check_seed(seed)?;
    let (coin_type, path) =
        (NetworkType::from(network).coin_type(), account_path(network, account)?);
    let orchard = SpendingKey::from_zip32_seed(seed, coin_type, account_id(account)?).ok();
    let sapling = ExtendedSpendingKey::master(seed)
        .and_then(|master| ExtendedSpendingKey::from_path(&master, &path));
    let keys = orchard.as_ref().map(SpendAuthorizingKey::from).zip(sapling);
    keys.ok_or_else(|| error!(InvalidKey, "the seed has no such account"))
}

/// Gives each Sapling spend the key that its proof needs, which differs for change. It cannot spend.
fn add_proof_generation_keys(pczt: Pczt, external: &ExtendedSpendingKey) -> Result<Pczt> {
    if pczt.sapling().spends().is_empty() {
        return Ok(pczt);
    }
    let internal = external.derive_internal().ok_or_else(wrong_seed)?;
    let mut is_owner = true;
    let updated = Updater::new(pczt).update_sapling_with(|mut bundle| {
        for index in 0..bundle.bundle().spends().len() {
            let Some(recipient) = *bundle.bundle().spends()[index].recipient() else { continue };
            let mut keys =
                [external, &internal].into_iter().map(|key| key.expsk().proof_generation_key());
            let key = keys.find(|key| {
                key.to_viewing_key().to_payment_address(*recipient.diversifier()) == Some(recipient)
            });
            match key {
                Some(key) => bundle
                    .update_spend_with(index, |mut spend| spend.set_proof_generation_key(key))?,
                None => is_owner = false,
            }
        }
        Ok(())
    });
    let updated =
        updated.map_err(|cause| error!(InvalidPczt, "cannot sign the PCZT ({cause:?})"))?;
    if is_owner { Ok(updated.finish()) } else { Err(wrong_seed()) }
}

fn refused(cause: signer::Error) -> Error {
    use orchard::pczt::SignerError::WrongSpendAuthorizingKey as NotOrchardOwner;
    use sapling::pczt::SignerError::WrongSpendAuthorizingKey as NotSaplingOwner;
    match cause {
        signer::Error::IronwoodSign(NotOrchardOwner)
        | signer::Error::OrchardSign(NotOrchardOwner)
        | signer::Error::SaplingSign(NotSaplingOwner) => wrong_seed(),
        cause => error!(InvalidPczt, "cannot sign the PCZT ({cause:?})"),
    }
}

fn wrong_seed() -> Error {
    error!(
        InvalidKey,
        "this seed and account number are not the wallet's, so they cannot sign for it"
    )
}

#[cfg(test)]
mod tests {
    use zcash_omr::Keys;

    use super::*;

    #[test]
    fn a_signer_reads_a_seed_as_the_wallet_does() {
        let phrase = format!("{}about", "abandon ".repeat(11));
        let error = spending_keys(phrase.as_bytes(), Network::Test, 0).err().unwrap();
        assert!(error.to_string().contains("seed_from_phrase"), "{error}");

        let marked = format!("text-seed:{phrase}");
        let (_, sapling) = spending_keys(marked.as_bytes(), Network::Test, 0).unwrap();
        let keys = Keys::from_seed(marked.as_bytes(), Network::Test, 0).unwrap();
        assert_eq!(sapling.default_address(), keys.sapling_full().unwrap().default_address());
    }
}
