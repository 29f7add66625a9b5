//! Kinds of setting, checked alike in a flag, a variable and the file.

use std::{path::PathBuf, str::FromStr};

use clap::builder::{OsStringValueParser, TypedValueParser};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use zcash_omr::Network;
use zcash_omr_net::files::expand_path;

/// The parser of every path.
pub(crate) fn path() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().try_map(expand_path)
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Serialize)]
#[serde(transparent)]
pub(super) struct Within<const MIN: u32, const MAX: u32>(u32);

pub(super) type Count = Within<0, { u32::MAX }>;
pub(super) type Days = Within<1, 36_500>;
pub(super) type Milliseconds = Within<1, 3_600_000>;

impl<const MIN: u32, const MAX: u32> Within<MIN, MAX> {
    fn new(number: Option<u32>) -> Result<Self, String> {
        let number = number.filter(|number| (MIN..=MAX).contains(number));
        number.map(Self).ok_or_else(|| format!("expected a whole number from {MIN} to {MAX}"))
    }

    pub(super) fn get(self) -> u32 {
        self.0
    }
}

impl<const MIN: u32, const MAX: u32> FromStr for Within<MIN, MAX> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::new(text.parse().ok())
    }
}

impl<'de, const MIN: u32, const MAX: u32> Deserialize<'de> for Within<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(u32::deserialize(deserializer).ok()).map_err(D::Error::custom)
    }
}

#[derive(Clone, Copy)]
pub(super) struct NetworkName(pub(super) Network);

impl FromStr for NetworkName {
    type Err = zcash_omr::Error;

    fn from_str(name: &str) -> zcash_omr::Result<Self> {
        name.parse().map(Self)
    }
}

impl Serialize for NetworkName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.as_str())
    }
}

impl<'de> Deserialize<'de> for NetworkName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}
