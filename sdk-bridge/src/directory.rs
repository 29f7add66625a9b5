use serde::{Deserialize, Serialize};
use zcash_omr::directory::LookUpOptions;

use crate::{
    Result,
    http::{RequestHead, body},
    json,
    keys::Network,
    rng,
};

/// The names to look up.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub(crate) struct LookUpOrder {
    network: Network,
    names: Vec<String>,
    batch: Option<usize>,
}

/// What a look-up waits for.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct LookUpStep {
    request: RequestHead,
}

/// Each name's address, or `null` for one that is not listed.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Addresses(Vec<Option<String>>);

/// See [`zcash_omr::directory::LookUp`].
pub struct LookUp(zcash_omr::directory::LookUp);

impl LookUp {
    /// Starts one from a `LookUpOrder`, with randomness from the operating system.
    pub fn new(order: &str) -> Result<Self> {
        let LookUpOrder { network, names, batch } = json::read(order)?;
        let mut options = LookUpOptions::default();
        options.batch = batch;
        Ok(Self(zcash_omr::directory::LookUp::new(network.parse()?, &names, options, &mut rng()?)?))
    }

    /// The next `LookUpStep`, if there is one.
    pub fn step(&self) -> Option<String> {
        self.0.request().map(|request| json::write(&LookUpStep { request: request.into() }))
    }

    /// The body of the next request.
    pub fn request_body(&self) -> Vec<u8> {
        body(self.0.request())
    }

    /// Takes a response.
    pub fn respond(&mut self, status: u16, body: &[u8]) -> Result<()> {
        Ok(self.0.respond(status, body)?)
    }

    /// The `Addresses`.
    pub fn addresses(&self) -> String {
        let addresses = self.0.addresses().unwrap_or_default().iter();
        let texts = addresses.map(|address| address.as_ref().map(ToString::to_string));
        json::write(&Addresses(texts.collect()))
    }
}
