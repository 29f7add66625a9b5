//! The wallet's side of [The constant digest], which brings a page's payments in one round of a
//! fixed size.
//!
//! That digest needs a large key on the detector. A **subscription** is the detector's copy of the
//! key, and a secret **handle** names it. This module makes, renews and deletes the subscription
//! ([Subscribing]), and asks for the digests.
//!
//! [The constant digest]: zcash_omr_protocol::drafts::detector_protocol#the-constant-digest
//! [Subscribing]: zcash_omr_protocol::drafts::detector_protocol#subscribing

use std::{ops::Range, sync::Arc};

use omr::constant::{self, Decoded, Parameters, Recipient};
use omr_ring::Xof;
use zcash_omr_protocol::{Kind, Record, Subscribed, constant_parameters, routes};
use zeroize::Zeroizing;

use super::{
    Digest, Outcome, Phase, Session, calls::contradiction, detect::Found, head::Chain,
    preview::Span, trial::Candidate,
};
use crate::{
    Result,
    error::error,
    http::post,
    wallet::model::{Ledger, Shortfall},
};

/// The parameter sets that a wallet may have subscribed with.
const NAMES: &[&str] = &[
    "compact",
    #[cfg(feature = "insecure")]
    "insecure",
];

/// What a sync needs for constant digests.
pub(super) struct Subscription {
    name: &'static str,
    parameters: Parameters,
    pub(super) capacity: usize,
    /// Names the subscription to the detector. Whoever has it can spend the detector's time.
    handle: Zeroizing<[u8; 32]>,
    recipient: Arc<Recipient>,
}

impl Subscription {
    /// The subscription that `digest` calls for. Its seed is kept in the ledger, so that an upload
    /// resumes and later syncs reuse the key.
    pub(super) fn new(
        digest: Digest,
        ledger: &mut Ledger,
        random: &mut Xof,
    ) -> Result<Option<Self>> {
        let (name, capacity) = match digest {
            Digest::Linear => return Ok(None),
            Digest::Constant { capacity } => ("compact", capacity),
            #[cfg(feature = "insecure")]
            Digest::InsecureConstant { capacity } => ("insecure", capacity),
        };
        let parameters = constant_parameters(name).expect("a name from above");
        request(parameters, 0..1, capacity)?;
        let seed = ledger.subscription_seed.get_or_insert_with(|| random.array().into());
        let [handle, seed] = derive(seed, name);
        let recipient = Arc::new(Recipient::new(parameters, &seed));
        Ok(Some(Self { name, parameters, capacity, handle, recipient }))
    }
}

/// A subscription's handle, and the seed of its key.
fn derive(seed: &[u8; 32], name: &str) -> [Zeroizing<[u8; 32]>; 2] {
    let mut derived = Xof::new("zcash-omr/subscription", &[seed, name.as_bytes()]);
    [(); 2].map(|()| Zeroizing::new(derived.array()))
}

fn request(parameters: Parameters, rows: Range<u64>, capacity: usize) -> Result<constant::Request> {
    constant::Request::new(parameters, rows, capacity, Record::ENTRY_BYTES)
        .map_err(|cause| error!(InvalidArgument, "{cause}"))
}

impl Session {
    /// Makes, renews or deletes the subscription, as the options say. It asks even when there is nothing to
    /// cover, so that the detector can work ahead. Gives the last block that the constant digest reaches.
    pub(super) async fn subscribe(&self, chain: &Chain) -> Outcome<Option<u32>> {
        if self.options.unsubscribe {
            self.unsubscribe().await?;
        }
        let Some(subscription) = &self.subscription else { return Ok(None) };
        let from = chain.round(u32::from(self.public().coverage.cursor().height) + 1);
        let path = format!("{}?parameters={}&from={from}", routes::SUBSCRIBE, subscription.name);
        let body = self.ask(post(path, Kind::Handle.seal(&subscription.handle[..]), 0)).await?;
        let subscribed: Subscribed = serde_json::from_slice(&body)
            .map_err(|_| contradiction("the subscription has no known form"))?;
        self.upload(subscription, &subscribed.missing_chunks).await?;
        Ok(Some(subscribed.through_height.min(chain.tip.height)))
    }

    async fn unsubscribe(&self) -> Outcome<()> {
        let Some(seed) = self.state().ledger.subscription_seed.clone() else { return Ok(()) };
        for name in NAMES {
            let [handle, _] = derive(&seed, name);
            self.ask(post(routes::UNSUBSCRIBE.into(), Kind::Handle.seal(&handle[..]), 0)).await?;
        }
        Ok(())
    }

    async fn upload(&self, subscription: &Subscription, missing: &[usize]) -> Outcome<()> {
        let Subscription { parameters, handle, recipient, .. } = subscription;
        let chunks: Vec<_> =
            (0..parameters.chunks()).filter(|chunk| missing.contains(chunk)).collect();
        for (done, &chunk) in chunks.iter().enumerate() {
            self.enter(Phase::Uploading);
            let left = chunks[done..].iter().filter_map(|&chunk| parameters.chunk_bytes(chunk));
            self.public().key_bytes_left = left.sum::<usize>() as u64;
            let (recipient, decryptor) = (recipient.clone(), self.decryptor.clone());
            let key = self
                .job(move || recipient.chunk(chunk, decryptor.keys().clue_secret().coefficients()))
                .await;
            let body = Kind::KeyChunk.seal(&[&handle[..], &key].concat());
            self.ask(post(format!("{}?chunk={chunk}", routes::KEY_CHUNK), body, 0)).await?;
        }
        self.public().key_bytes_left = 0;
        self.enter(Phase::Checking);
        Ok(())
    }

    /// Gets a page's constant digest, and gives the outputs of its matching rows that are new to
    /// the wallet.
    pub(super) async fn constant_digest(
        &self,
        subscription: &Subscription,
        page: &Span<'_>,
    ) -> Outcome<Found> {
        let Subscription { parameters, capacity, handle, recipient, .. } = subscription;
        let (asked, recipient) = (request(*parameters, page.rows(), *capacity)?, recipient.clone());
        let path = format!("{}&capacity={capacity}", page.path(routes::CONSTANT_DIGEST));
        let response_bytes = asked.digest_bytes() + Kind::OVERHEAD;
        let body = self.ask(post(path, Kind::Handle.seal(&handle[..]), response_bytes)).await?;
        let digest = Kind::ConstantDigest.open(&body)?.to_vec();
        let decoded = self.job(move || recipient.decode(&asked, &digest)).await;
        let decoded = decoded
            .map_err(|cause| error!(BadResponse, "the digest has the wrong size: {cause}"))?;
        Ok(match decoded {
            Decoded::Overflow => {
                Found { candidates: Vec::new(), shortfall: Some(Shortfall::UNCOUNTED) }
            }
            Decoded::Rows(rows) => {
                let new = rows.iter().filter(|(row, _)| *row >= page.cursor.rows);
                let candidates = new.filter_map(|(_, entry)| Candidate::of_row(entry)).collect();
                Found { candidates, shortfall: None }
            }
        })
    }
}
