use serde::Deserialize;
use serde_json::json;
use zcash_omr::directory::LookUpOptions;

use crate::{Result, body, read, rng, step_json};

/// See [`zcash_omr::directory::LookUp`].
pub struct LookUp(zcash_omr::directory::LookUp);

impl LookUp {
    /// Starts one from JSON, with randomness from the operating system.
    pub fn new(order: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Order {
            network: String,
            names: Vec<String>,
            batch: Option<usize>,
        }
        let Order { network, names, batch } = read(order)?;
        let mut options = LookUpOptions::default();
        options.batch = batch;
        Ok(Self(zcash_omr::directory::LookUp::new(network.parse()?, &names, options, &mut rng()?)?))
    }

    /// The next request, but for its body, as JSON.
    pub fn step(&self) -> Option<String> {
        self.0.request().map(|request| step_json(request, json!({})))
    }

    /// The body of the next request.
    pub fn request_body(&self) -> Vec<u8> {
        body(self.0.request())
    }

    /// Takes a response.
    pub fn respond(&mut self, status: u16, body: &[u8]) -> Result<()> {
        Ok(self.0.respond(status, body)?)
    }

    /// Each name's address or null, as JSON.
    pub fn addresses(&self) -> String {
        let addresses = self.0.addresses().unwrap_or_default().iter();
        json!(
            addresses.map(|address| address.as_ref().map(ToString::to_string)).collect::<Vec<_>>()
        )
        .to_string()
    }
}
