//! Rows from JSON: objects with a name and an address, pairs, or one object from names to addresses. The
//! first two may be in a list, in a list in an object, or one to a line.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::{Result, from_str, value::RawValue};

use super::import::{Row, holds_address, long_words};

/// An object, or a pair.
#[derive(Deserialize)]
struct Named {
    #[serde(alias = "Name")]
    name: String,
    #[serde(alias = "Address")]
    address: String,
}

fn entry(value: &RawValue) -> (&str, Row) {
    let is_another = |word: &str, address: &str| !address.contains(word) && holds_address(word);
    let row = match from_str::<Named>(value.get()) {
        Err(_) => Row::Bad(r#"this has no name and address: write {"name": …, "address": …}"#),
        Ok(named) if long_words(value.get()).any(|word| is_another(word, &named.address)) => {
            Row::Bad("this has several addresses: give each an entry of its own")
        }
        Ok(Named { name, address }) => Row::Entry { name, address },
    };
    (value.get(), row)
}

/// Gives an object's members in order. A map would drop one of two that have the same name.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("names and addresses")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> std::result::Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

type Rows<'a> = Box<dyn Iterator<Item = (&'a str, Row)> + 'a>;

fn entries(values: Vec<&RawValue>) -> Rows<'_> {
    Box::new(values.into_iter().map(entry))
}

pub(super) fn rows(text: &str) -> Result<Rows<'_>> {
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let values: Vec<_> = values.collect::<Result<_>>()?;
    // In an object from names to addresses, `name` can be a name.
    let is_entry = |text| from_str::<Named>(text).is_ok_and(|entry| !holds_address(&entry.name));
    if values.len() != 1 || is_entry(text) {
        return Ok(entries(values));
    }
    if let Ok(list) = from_str(text) {
        return Ok(entries(list));
    }
    let members = serde_json::Deserializer::from_str(text).deserialize_map(Members)?;
    let is_list = |text: &str| text.starts_with('[') && holds_address(text);
    let has_list = members.iter().any(|(_, value)| is_list(value.get()));
    Ok(Box::new(members.into_iter().flat_map(move |(name, value)| {
        let text = value.get();
        let row = match (from_str(text), from_str(text)) {
            (Ok(list), _) if is_list(text) => return entries(list),
            _ if has_list && !holds_address(text) && !holds_address(&name) => Row::Skipped,
            (_, Ok(address)) => Row::Entry { name, address },
            (_, Err(_)) => Row::Bad("an address must be a string"),
        };
        Box::new(std::iter::once((text, row)))
    })))
}
