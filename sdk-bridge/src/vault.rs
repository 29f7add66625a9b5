use serde::Deserialize;
use serde_json::json;
use zcash_omr::vault::VaultOptions;
use zeroize::Zeroizing;

use crate::{Failure, Result, body, read, rng, step_json};

/// See [`zcash_omr::vault::Vault`].
pub struct Vault(zcash_omr::vault::Vault);

impl Vault {
    /// Takes JSON options and the binding's copy of the seed, and wipes that.
    pub fn new(seed: Vec<u8>, options: &str) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Fields {
            network: String,
            account: u32,
            capacity: Option<usize>,
            max_value_bytes: Option<usize>,
        }
        let seed = Zeroizing::new(seed);
        let (fields, mut options) = (read::<Fields>(options)?, VaultOptions::default());
        options.capacity = fields.capacity.unwrap_or(options.capacity);
        options.max_value_bytes = fields.max_value_bytes.unwrap_or(options.max_value_bytes);
        Ok(Self(zcash_omr::vault::Vault::new(
            &seed,
            fields.network.parse()?,
            fields.account,
            options,
        )?))
    }

    /// Starts `get`, `put`, `delete` or `list`, and wipes the binding's copies of the name and the value.
    pub fn start(&mut self, operation: &str, name: String, value: Vec<u8>) -> Result<()> {
        let (name, value, rng) = (Zeroizing::new(name), Zeroizing::new(value), &mut rng()?);
        Ok(match operation {
            "get" => self.0.start_get(&name, rng),
            "put" => self.0.start_put(&name, &value, rng),
            "delete" => self.0.start_delete(&name, rng),
            "list" => self.0.start_list(rng),
            _ => return Err(Failure::argument("there is no such operation")),
        }?)
    }

    /// The next request, but for its body, and the progress so far, as JSON.
    pub fn step(&self) -> Option<String> {
        let (request, at) = self.0.request().zip(self.0.progress())?;
        Some(step_json(
            request,
            json!({ "phase": at.phase.as_str(), "done": at.done, "total": at.total }),
        ))
    }

    /// The body of the next request.
    pub fn request_body(&self) -> Vec<u8> {
        body(self.0.request())
    }

    /// Takes a response.
    pub fn respond(&mut self, status: u16, body: &[u8]) -> Result<()> {
        Ok(self.0.respond(status, body)?)
    }

    /// The value that a get has read.
    pub fn value(&self) -> Option<Vec<u8>> {
        self.0.value().map(<[u8]>::to_vec)
    }

    /// Whether the last operation's name had a value.
    pub fn existed(&self) -> bool {
        self.0.existed()
    }

    /// The names.
    pub fn names(&self) -> Vec<String> {
        self.0.names()
    }
}
