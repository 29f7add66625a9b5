//! The constant digest: keeping a subscription, and covering a page in one round.

use omr::constant::{self, Decoded, Parameters, Recipient};
use omr_ring::Xof;
use zeroize::Zeroizing;

use super::{
    Digest, Next, Session, Step,
    pages::{Page, Purpose},
    replies::{self, Chain},
};
use crate::{
    Keys, Result,
    error::error,
    protocol::http::post,
    protocol::{
        VERSION, constant_parameters,
        messages::{Kind, Subscribed},
    },
    record::Record,
    wallet::ledger::{Ledger, Pending},
};

/// What a sync needs for constant digests.
pub(super) struct Subscription {
    name: &'static str,
    parameters: Parameters,
    capacity: usize,
    /// Names the subscription to the detector. Whoever has it can spend the detector's time.
    handle: Zeroizing<[u8; 32]>,
    recipient: Recipient,
    /// The chunks left to upload.
    missing: Vec<usize>,
    /// The last block whose rows all lie in full batches.
    pub(super) through: u32,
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
        let [handle, seed] = derive(ledger.subscription_seed(random), name);
        Ok(Some(Self {
            name,
            parameters,
            capacity,
            handle,
            recipient: Recipient::new(parameters, &seed),
            missing: Vec::new(),
            through: 0,
        }))
    }

    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(super) fn key_bytes_left(&self) -> u64 {
        self.missing.iter().filter_map(|&chunk| self.parameters.chunk_bytes(chunk)).sum::<usize>()
            as u64
    }

    /// Asks even when there is nothing to cover, so that the detector can work ahead.
    pub(super) fn ask_subscribe(&self, from: u32) -> Next {
        let path = format!("/v{VERSION}/subscribe?parameters={}&from={from}", self.name);
        Some((Step::Subscribe, post(path, Kind::Handle.seal(&self.handle[..]), 0)))
    }

    pub(super) fn on_subscribed(&mut self, chain: &Chain, body: &[u8]) -> Result<()> {
        let subscribed: Subscribed =
            serde_json::from_slice(body).map_err(|_| replies::inconsistent())?;
        self.missing = (0..self.parameters.chunks())
            .rev()
            .filter(|chunk| subscribed.missing_chunks.contains(chunk))
            .collect();
        self.through = subscribed.through_height.min(chain.tip.height);
        Ok(())
    }

    pub(super) fn on_chunk_stored(&mut self) {
        self.missing.pop();
    }

    /// The next chunk, or `None` once the detector has the whole key.
    pub(super) fn ask_chunk(&self, keys: &Keys) -> Next {
        let chunk = *self.missing.last()?;
        let payload =
            [&self.handle[..], &self.recipient.chunk(chunk, keys.clue_secret().coefficients())]
                .concat();
        Some((
            Step::KeyChunk,
            post(format!("/v{VERSION}/key-chunk?chunk={chunk}"), Kind::KeyChunk.seal(&payload), 0),
        ))
    }

    pub(super) fn ask_digest(&self, chain: &Chain, page: Page, purpose: Purpose) -> Result<Next> {
        let path = format!("{}&capacity={}", page.path(chain, "constant-digest"), self.capacity);
        let response_bytes =
            request(self.parameters, page.rows(), self.capacity)?.digest_bytes() + Kind::OVERHEAD;
        Ok(Some((
            Step::ConstantDigest(page, purpose),
            post(path, Kind::Handle.seal(&self.handle[..]), response_bytes),
        )))
    }
}

/// A subscription's handle, and the seed of its key.
fn derive(seed: &[u8; 32], name: &str) -> [Zeroizing<[u8; 32]>; 2] {
    let mut derived = Xof::new("zcash-omr/subscription", &[seed, name.as_bytes()]);
    [(); 2].map(|()| Zeroizing::new(derived.array()))
}

/// Asks to delete the subscription under the parameters with this number, if there can be one.
pub(super) fn ask_unsubscribe(ledger: &Ledger, number: usize) -> Next {
    const NAMES: &[&str] = &[
        "compact",
        #[cfg(feature = "insecure")]
        "insecure",
    ];
    let [handle, _] = derive(ledger.used_subscription_seed()?, NAMES.get(number)?);
    let request = post(format!("/v{VERSION}/unsubscribe"), Kind::Handle.seal(&handle[..]), 0);
    Some((Step::Unsubscribe(number), request))
}

fn request(
    parameters: Parameters,
    rows: std::ops::Range<u64>,
    capacity: usize,
) -> Result<constant::Request> {
    constant::Request::new(parameters, rows, capacity, Record::ENTRY_BYTES)
        .map_err(|cause| error!(InvalidArgument, "{cause}"))
}

impl Session {
    pub(super) fn on_constant_digest(
        &mut self,
        chain: &Chain,
        ledger: &mut Ledger,
        page: Page,
        purpose: Purpose,
        body: &[u8],
    ) -> Result<Next> {
        let Subscription { parameters, capacity, recipient, .. } =
            self.subscription.as_ref().expect("it asked for the digest");
        let decoded = recipient.decode(
            &request(*parameters, page.rows(), *capacity)?,
            Kind::ConstantDigest.open(body)?,
        );
        self.unopened += page.rows().count().min(*capacity);
        let (from, to) = page.heights();
        let rows = match decoded
            .map_err(|cause| error!(BadResponse, "the digest has the wrong size: {cause}"))?
        {
            Decoded::Overflow => None,
            Decoded::Rows(rows) => {
                rows.into_iter()
                    .filter(|(row, _)| *row >= purpose.first_row())
                    .for_each(|(_, entry)| ledger.hold_entry(entry, from, to));
                Some(Vec::new())
            }
        };
        self.finish_page(chain, ledger, page, purpose, Pending { from, to, rows }, false)
    }
}
