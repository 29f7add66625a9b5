//! JSON, and the two types that it lacks. Each of those is an object that names its type, which
//! `ts/json.ts` reads and writes.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Failure, Result};

/// The TypeScript checks each argument, and names a bad one. Serde's message would not, and could quote a
/// secret.
pub(crate) fn read<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|_| {
        Failure::argument(
            "the core cannot read this call's arguments: check that it is from the same build as the JavaScript",
        )
    })
}

pub(crate) fn write(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the bridge's types have no maps, and nothing else fails")
}

/// A `bigint`.
#[derive(Serialize, Deserialize)]
pub(crate) struct BigInt {
    #[serde(rename = "$bigint")]
    decimal: String,
}

impl BigInt {
    pub(crate) fn new(value: impl Into<u128>) -> Self {
        Self { decimal: value.into().to_string() }
    }

    pub(crate) fn zatoshis(self) -> Result<u64> {
        self.decimal
            .parse()
            .map_err(|_| Failure::argument("an amount must be from 0 to 21 million ZEC"))
    }
}

/// A `Uint8Array`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bytes {
    #[serde(rename = "$hex")]
    hex: String,
    /// How many zeros follow. They are most of a memo, and so of a wallet's list of payments.
    #[serde(skip_deserializing)]
    zeros: usize,
}

impl Bytes {
    pub(crate) fn new(bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        let zeros = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
        Self { hex: hex::encode(&bytes[..bytes.len() - zeros]), zeros }
    }

    pub(crate) fn decode(self) -> Result<Vec<u8>> {
        let mut bytes =
            hex::decode(self.hex).map_err(|_| Failure::argument("bytes must be a Uint8Array"))?;
        bytes.resize(bytes.len() + self.zeros, 0);
        Ok(bytes)
    }
}
