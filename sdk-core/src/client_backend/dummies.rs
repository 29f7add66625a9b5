//! Reopens a PCZT that `create_pczt_from_proposal` has finalised, so that clues can still go in.
//!
//! [Sending](zcash_omr_protocol::drafts::clue_carriers#sending), in the draft on clue carriers, requires
//! them to be in place before anything is signed. Finalising signs the dummy spends that pad a transaction,
//! and erases their keys. But those keys came from the caller's generator, each as one draw of 32 bytes. So
//! the draws are recorded, and the dummies are signed again once the clues are in.
//!
//! That is how orchard 0.16.0 samples, and no promise of its API, so the feature pins it and
//! zcash_client_backend. A draw is taken for a key only if it gives the spend's viewing key: any other
//! sampling ends in a named error, never in a wrong transaction.

use std::{convert::Infallible, fmt::Debug};

use orchard::keys::{FullViewingKey, SpendAuthorizingKey, SpendingKey};
use pczt::{
    Pczt,
    roles::{
        io_finalizer::IoFinalizer,
        redactor::{Redactor, orchard::OrchardRedactor},
        signer::Signer,
        verifier::{OrchardError, Verifier},
    },
};
use rand_core::{CryptoRng, TryCryptoRng, TryRng};
use zeroize::Zeroizing;

use crate::{Error, Result, error::error};

/// Boxed, so that a list that grows leaves no copy behind.
type Draw = Box<Zeroizing<[u8; 32]>>;

pub(super) fn unsupported(cause: impl Debug) -> Error {
    error!(UnsupportedBackend, "the wallet's PCZT cannot be reopened for its clues ({cause:?})")
}

/// A generator that passes on another's bytes, and keeps each draw of 32.
pub(super) struct Recorder<'a, R> {
    inner: &'a mut R,
    draws: Vec<Draw>,
}

impl<'a, R> Recorder<'a, R> {
    pub(super) fn new(inner: &'a mut R) -> Self {
        Self { inner, draws: Vec::new() }
    }

    pub(super) fn into_draws(self) -> Vec<Draw> {
        self.draws
    }
}

impl<R: CryptoRng> TryRng for Recorder<'_, R> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> std::result::Result<u32, Infallible> {
        Ok(self.inner.next_u32())
    }

    fn try_next_u64(&mut self) -> std::result::Result<u64, Infallible> {
        Ok(self.inner.next_u64())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> std::result::Result<(), Infallible> {
        self.inner.fill_bytes(bytes);
        self.draws.extend(<[u8; 32]>::try_from(&*bytes).ok().map(|draw| Box::new(draw.into())));
        Ok(())
    }
}

impl<R: CryptoRng> TryCryptoRng for Recorder<'_, R> {}

/// Each dummy spend's action, and its key.
type Keys = Vec<(usize, SpendAuthorizingKey)>;

pub(super) struct Dummies {
    orchard: Keys,
    ironwood: Keys,
}

impl Dummies {
    /// Finds the key of every spend that is signed already.
    pub(super) fn find(pczt: &Pczt, draws: &[Draw]) -> Result<Self> {
        let keys = draws.iter().filter_map(|draw| SpendingKey::from_bytes(***draw).into_option());
        let keys: Vec<_> = keys.map(|key| (FullViewingKey::from(&key), key)).collect();
        let find = |bundle: &orchard::pczt::Bundle, found: &mut Keys| {
            for (index, spend) in bundle.actions().iter().map(|action| action.spend()).enumerate() {
                if spend.spend_auth_sig().is_some() {
                    let key =
                        keys.iter().find(|(viewing, _)| spend.fvk().as_ref() == Some(viewing));
                    let (_, key) = key.ok_or(OrchardError::Custom(
                        "a dummy spend's key was not drawn as expected",
                    ))?;
                    found.push((index, key.into()));
                }
            }
            Ok(())
        };
        let mut dummies = Self { orchard: Vec::new(), ironwood: Vec::new() };
        Verifier::new(pczt.clone())
            .with_orchard(|bundle| find(bundle, &mut dummies.orchard))
            .and_then(|verifier| {
                verifier.with_ironwood(|bundle| find(bundle, &mut dummies.ironwood))
            })
            .map_err(unsupported)?;
        Ok(dummies)
    }

    /// Does the IO Finalizer's work again.
    pub(super) fn finalise(&self, pczt: Pczt, rng: &mut impl CryptoRng) -> Result<Pczt> {
        let pczt = IoFinalizer::new(pczt).finalize_io(&mut *rng).map_err(unsupported)?;
        let mut signer = Signer::new(pczt).map_err(unsupported)?;
        for (index, key) in &self.orchard {
            signer.sign_orchard(&mut *rng, *index, key).map_err(unsupported)?;
        }
        for (index, key) in &self.ironwood {
            signer.sign_ironwood(&mut *rng, *index, key).map_err(unsupported)?;
        }
        Ok(signer.finish())
    }
}

/// Takes out what the IO Finalizer put in. The wallet makes no dummy Sapling spend, and the signature
/// of one would stay, so that attaching refuses the PCZT.
pub(super) fn reopen(pczt: Pczt) -> Pczt {
    let reopen = |mut bundle: OrchardRedactor| {
        bundle.clear_bsk();
        bundle.redact_actions(|mut action| action.clear_spend_auth_sig());
    };
    Redactor::new(pczt)
        .redact_sapling_with(|mut bundle| bundle.clear_bsk())
        .redact_orchard_with(reopen)
        .redact_ironwood_with(reopen)
        .finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorCode;

    #[test]
    fn a_key_that_was_not_recorded_is_a_named_error() {
        let vectors: serde_json::Value =
            serde_json::from_str(include_str!("../../../tests/vectors/reference.json")).unwrap();
        let pczt =
            Pczt::parse(&hex::decode(vectors["pczts"][0]["pczt"].as_str().unwrap()).unwrap())
                .unwrap();
        let finalised = IoFinalizer::new(pczt).finalize_io(rand::rng()).unwrap();
        let error = Dummies::find(&finalised, &[Box::new([1; 32].into())]).err().unwrap();
        assert_eq!(error.code(), ErrorCode::UnsupportedBackend);
    }
}
