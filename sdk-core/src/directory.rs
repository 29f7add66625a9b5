//! Turns names into addresses through a detector's directory, which does not learn the names.
//!
//! An address with a clue key has over a thousand characters, so a name is easier to pass around.
//! **The operator is trusted to give the right address**: nothing ties a name to its owner.
//!
//! A [`LookUp`] does no I/O. Send its requests as below, or have `Detector::run_look_up` in
//! `zcash-omr-net` do so.
//!
//! ```no_run
//! # fn send(_: &zcash_omr::Request) -> (u16, Vec<u8>) { unimplemented!() }
//! use zcash_omr::{Network, directory::{LookUp, LookUpOptions}};
//!
//! let options = LookUpOptions::default();
//! let mut look_up = LookUp::new(Network::Test, &["Corner Café"], options, &mut rand::rng())?;
//! while let Some(request) = look_up.request() {
//!     let (status, body) = send(request);
//!     look_up.respond(status, &body)?;
//! }
//! println!("{:?}", look_up.addresses());
//! # Ok::<(), zcash_omr::Error>(())
//! ```
//!
//! This module needs the `directory` feature. Its messages are in no draft: [The directory] in the
//! page on formats describes them.
//!
//! [The directory]: zcash_omr_protocol::drafts::formats#the-directory

use std::fmt;

use leap::{STEPS, client};
use omr_ring::Xof;
use pirana::labelled::{Finder, Item};
use rand_core::CryptoRng;
use zcash_omr_protocol::{
    Kind,
    directory::{Greeting, MAX_NAMES, SESSION_GONE, START, STEP, from_label, normalise, shape},
};
use zeroize::Zeroizing;

use crate::{Address, Error, ErrorCode, Network, Request, Result, error::error, http::post};

/// The batch that a few names are padded to.
const SMALL_BATCH: usize = 8;
/// How often a look-up starts again because the detector has forgotten it.
const MAX_RESTARTS: u32 = 2;

/// The settings of a [`LookUp`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LookUpOptions {
    /// The names are padded with dummies to this many, from 1 to 64, and the detector sees only
    /// this number. The default is 8, or 64 if there are over 8 names.
    pub batch: Option<usize>,
}

/// The reply that a look-up waits for, after the greeting.
enum Step {
    SubsetSum(client::SubsetSum),
    Ole(client::Ole),
    Rounding(client::Rounding),
    Labels(Box<Finder>),
}

/// One look-up of a batch of names. It makes five requests, whose sizes follow from the batch and the
/// size of the directory alone.
pub struct LookUp {
    network: Network,
    /// The names, and then random dummies.
    inputs: Zeroizing<Vec<Vec<u8>>>,
    names: usize,
    random: Xof,
    session: Option<(Greeting, Step)>,
    request: Option<Request>,
    restarts: u32,
    addresses: Option<Vec<Option<Address>>>,
}

fn malformed(cause: impl fmt::Display) -> Error {
    error!(BadResponse, "the directory's reply is wrong: {cause}")
}

impl LookUp {
    /// Starts to look up as many as 64 names. Letter case, Unicode forms and spacing make no difference.
    pub fn new(
        network: Network,
        names: &[impl AsRef<str>],
        options: LookUpOptions,
        rng: &mut impl CryptoRng,
    ) -> Result<Self> {
        if names.len() > MAX_NAMES {
            return Err(error!(TooLarge, "a look-up takes at most {MAX_NAMES} names"));
        }
        let batch = options.batch.unwrap_or(if names.len() <= SMALL_BATCH {
            SMALL_BATCH
        } else {
            MAX_NAMES
        });
        if !(names.len().max(1)..=MAX_NAMES).contains(&batch) {
            return Err(error!(
                InvalidArgument,
                "the batch must be 1 to {MAX_NAMES}, and no smaller than the number of names"
            ));
        }
        let mut entropy = Zeroizing::new([0; 32]);
        rng.fill_bytes(&mut entropy[..]);
        let mut random = Xof::new("zcash-omr/directory", &[&entropy[..]]);
        let mut inputs = Zeroizing::new(Vec::with_capacity(batch));
        for (name, number) in names.iter().zip(1..) {
            let numbered = |error: Error| match names.len() {
                1 => error,
                _ => Error::new(error.code(), format!("name {number}: {error}")),
            };
            inputs.push(
                normalise(name.as_ref()).map_err(Error::from).map_err(numbered)?.into_bytes(),
            );
        }
        inputs.resize_with(batch, || random.array::<32>().into());
        let request = Some(start(batch));
        let names = names.len();
        Ok(Self {
            network,
            inputs,
            names,
            random,
            session: None,
            request,
            restarts: 0,
            addresses: None,
        })
    }

    /// The request to send next, or `None` once the look-up has ended. It is safe to send it again.
    pub fn request(&self) -> Option<&Request> {
        self.request.as_ref()
    }

    /// Takes the HTTP status and body of the response to [`Self::request`].
    ///
    /// After [`ErrorCode::DetectorUnavailable`], which is also what a rate limit gives, the request
    /// stands, to be sent again after a pause. Any other error ends the look-up.
    pub fn respond(&mut self, status: u16, body: &[u8]) -> Result<()> {
        let request =
            self.request.take().ok_or_else(|| error!(InvalidArgument, "the look-up has ended"))?;
        if status == SESSION_GONE && self.restarts < MAX_RESTARTS {
            (self.session, self.request) = (None, Some(start(self.inputs.len())));
            self.restarts += 1;
            return Ok(());
        }
        if let Err(error) = request.check(status, body) {
            self.request = Some(request).filter(|_| error.code() == ErrorCode::DetectorUnavailable);
            return Err(error);
        }
        self.advance(Kind::Directory.open(body)?)
    }

    /// Each name's address, in the order of the names, or `None` for a name that is not listed with
    /// a valid address of the network. There is no list until the look-up has succeeded.
    pub fn addresses(&self) -> Option<&[Option<Address>]> {
        self.addresses.as_deref()
    }

    fn advance(&mut self, reply: &[u8]) -> Result<()> {
        let batch = self.inputs.len();
        let Some((greeting, step)) = self.session.take() else { return self.greet(reply) };
        let (number, reply_bytes, step, message) = match step {
            Step::SubsetSum(waiting) => {
                let (next, message) = waiting.respond(reply).map_err(malformed)?;
                (2, batch * STEPS[1].reply_bytes, Step::Ole(next), message)
            }
            Step::Ole(waiting) => {
                let (next, message) = waiting.respond(reply).map_err(malformed)?;
                (3, batch * STEPS[2].reply_bytes, Step::Rounding(next), message)
            }
            Step::Rounding(waiting) => {
                let outputs = waiting.finish(reply).map_err(malformed)?;
                let items = outputs.iter().map(|output| Item::new(output)).collect();
                let (finder, query) = Finder::new(shape(greeting.runs), items, &mut self.random)
                    .map_err(malformed)?;
                (4, finder.answer_bytes(), Step::Labels(finder.into()), query)
            }
            Step::Labels(finder) => return self.finish(&finder, reply),
        };
        self.send((greeting, step), number, &message, reply_bytes);
        Ok(())
    }

    fn greet(&mut self, reply: &[u8]) -> Result<()> {
        let (greeting, batch) = (Greeting::from_bytes(reply)?, self.inputs.len());
        let network = Network::from(greeting.network);
        if network != self.network {
            return Err(error!(
                WrongNetwork,
                "wrong network: the directory is for {network}, not {}", self.network
            ));
        }
        let (material, mut message) =
            client::Material::new(&reply[Greeting::BYTES..], batch, &mut self.random)
                .map_err(malformed)?;
        let (next, corrections) = material.start(&self.inputs);
        message.extend(corrections);
        self.send((greeting, Step::SubsetSum(next)), 1, &message, batch * STEPS[0].reply_bytes);
        Ok(())
    }

    fn send(&mut self, session: (Greeting, Step), number: u8, message: &[u8], reply_bytes: usize) {
        let body = Kind::Directory.seal(&[&session.0.session, message].concat());
        let path = format!("{STEP}?step={number}");
        self.request = Some(post(path, body, reply_bytes + Kind::OVERHEAD));
        self.session = Some(session);
    }

    fn finish(&mut self, finder: &Finder, answer: &[u8]) -> Result<()> {
        let labels = finder.labels(answer).map_err(malformed)?.into_iter().take(self.names);
        self.addresses = Some(labels.map(|label| read_entry(&label?, self.network)).collect());
        Ok(())
    }
}

/// A bad entry is no error. That would fail the batch's other names, and a second try would tell the
/// operator that the batch had this one.
fn read_entry(label: &[u8], network: Network) -> Option<Address> {
    let address: Address = from_label(label)?.parse().ok()?;
    address.require_network(network).is_ok().then_some(address)
}

fn start(batch: usize) -> Request {
    let response_bytes = Greeting::BYTES + leap::OFFER_BYTES + Kind::OVERHEAD;
    post(START.into(), Kind::Directory.seal(&[batch as u8]), response_bytes)
}

impl fmt::Debug for LookUp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("LookUp").field("network", &self.network).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use zcash_address::unified::{self, Encoding, Receiver, Revision, Uitem};
    use zcash_omr_protocol::directory::{LABEL_BYTES, to_label};

    use super::*;
    use crate::Keys;

    #[test]
    fn an_entry_that_cannot_be_paid_is_as_good_as_unlisted() {
        let good = Keys::from_seed(&[7; 32], Network::Test, 0).unwrap().address(0).unwrap();
        let items = vec![Uitem::Data(Receiver::Orchard([0xff; 43]))];
        let no_point = unified::Address::try_from_items(Revision::R0, items).unwrap();
        let no_point = to_label(&no_point.encode(&Network::Test.into())).unwrap();
        let label = to_label(&good.to_string()).unwrap();
        assert_eq!(read_entry(&label, Network::Test), Some(good));
        assert_eq!(read_entry(&label, Network::Main), None);
        assert_eq!(read_entry(&no_point, Network::Test), None);
        assert_eq!(read_entry(&[0xff; LABEL_BYTES], Network::Test), None);
    }
}
