//! Rows from JSON: objects with a name and an address, pairs, or one object from names to addresses. The
//! first two may be in a list, in a list in an object, or one to a line.

use std::{fmt, io};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::{Value, value::RawValue};

use super::{
    import::{Cells, MAX_LISTED, Rows, holds_address, long_words},
    stream::Stream,
};

/// An object, or a pair.
#[derive(Deserialize)]
struct Named {
    #[serde(alias = "Name")]
    name: String,
    #[serde(alias = "Address")]
    address: String,
}

fn entry(value: &RawValue) -> Cells {
    let Named { name, address } = serde_json::from_str(value.get()).map_err(|_| {
        r#"this has no name and address: write {"name": …, "address": …} or a pair, with two strings"#
    })?;
    if long_words(value.get()).any(|word| !address.contains(word) && holds_address(word)) {
        return Err("this has several addresses: give each an entry of its own");
    }
    Ok([name, address])
}

fn add(stream: &Stream, rows: &mut Rows, value: &RawValue) -> io::Result<()> {
    rows.add(stream.end_row()?.0 - value.get().matches('\n').count(), entry(value))
}

/// Adds the entries of a list, or of the whole file's object, as they come. Any other value is given back.
struct Entries<'a> {
    stream: &'a Stream,
    rows: &'a mut Rows,
    is_whole_file: bool,
}

impl<'de> DeserializeSeed<'de> for Entries<'_> {
    type Value = Option<Value>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = Option<Value>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("names and addresses")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        while let Some(value) = list.next_element::<Box<RawValue>>()? {
            add(self.stream, self.rows, &value).map_err(A::Error::custom)?;
        }
        Ok(None)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let Self { stream, rows, is_whole_file } = self;
        if !is_whole_file {
            return Value::deserialize(MapAccessDeserializer::new(object)).map(Some);
        }
        // Members with no address describe a list, if there turns out to be one.
        let (mut has_list, mut others) = (false, Vec::new());
        while let Some(name) = object.next_key::<String>()? {
            let value = object.next_value_seed(Entries {
                stream,
                rows: &mut *rows,
                is_whole_file: false,
            })?;
            let (line, text) = stream.end_row().map_err(A::Error::custom)?;
            let cells = match value {
                None => {
                    has_list = true;
                    continue;
                }
                Some(Value::String(address)) => Ok([name, address]),
                Some(_) => Err("an address must be a string"),
            };
            if others.len() <= MAX_LISTED && !holds_address(&text) {
                others.push((line, cells));
            } else {
                rows.add(line, cells).map_err(A::Error::custom)?;
            }
        }
        for (line, cells) in others {
            if has_list {
                rows.skip(line)
            } else {
                rows.add(line, cells).map_err(A::Error::custom)?
            }
        }
        Ok(None)
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Some(text.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Some(number.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Some(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Some(number.into()))
    }

    fn visit_bool<E>(self, is_set: bool) -> Result<Self::Value, E> {
        Ok(Some(is_set.into()))
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Some(Value::Null))
    }
}

pub(super) fn read(stream: &Stream, start: &str, rows: &mut Rows) -> io::Result<()> {
    let refuse = |cause: serde_json::Error| {
        if cause.is_syntax() || cause.is_eof() {
            io::Error::other(format!("this is not JSON: {cause}"))
        } else {
            io::Error::from(cause)
        }
    };
    let mut values = serde_json::Deserializer::from_str(start).into_iter::<&RawValue>();
    // In an object from names to addresses, `name` can be a name.
    let is_entry = |value: &RawValue| {
        serde_json::from_str::<Named>(value.get()).is_ok_and(|entry| !holds_address(&entry.name))
    };
    let is_one_to_a_line = match values.next() {
        Some(Ok(first)) => is_entry(first) || matches!(values.next(), Some(Ok(_))),
        Some(Err(_)) => false,
        None => true,
    };
    let mut json = serde_json::Deserializer::from_reader(stream);
    if is_one_to_a_line {
        let mut values = json.into_iter::<Box<RawValue>>();
        return values.try_for_each(|value| add(stream, rows, &value.map_err(refuse)?));
    }
    let entries = Entries { stream, rows, is_whole_file: true };
    entries.deserialize(&mut json).and_then(|_| json.end()).map_err(refuse)
}
