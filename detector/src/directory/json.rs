//! Rows from JSON: objects with a name and an address, pairs, or one object from names to addresses. The
//! first two may be in a list, in a list in an object, or one to a line.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::import::{Lines, Row, columns, holds_address, is_address_title, is_name_title};

/// An object's members in order. A map would drop one of two with the same key.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

fn read<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Option<T> {
    serde_json::from_str(value.get()).ok()
}

/// A string, or a number as it is written.
fn text(value: &RawValue) -> Result<String, String> {
    let number = || read::<f64>(value).map(|_| value.get().to_owned());
    read(value).or_else(number).ok_or_else(|| "a name and an address must be strings".into())
}

fn is_nested(value: &RawValue) -> bool {
    value.get().starts_with(['[', '{'])
}

/// The cells of an object with a name and an address, or of a pair.
fn entry(value: &RawValue) -> Option<Result<[String; 2], String>> {
    let values = match read::<Members>(value) {
        Some(Members(members)) => {
            let keys: Vec<&str> = members.iter().map(|(key, _)| key.as_str()).collect();
            let places = columns(&keys)?;
            if members.iter().any(|(_, value)| is_nested(value) && holds_address(value.get())) {
                return Some(Err("this entry has others inside it".into()));
            }
            // In a map from names to addresses, a name can have "wallet" in it.
            let addresses = members.iter().filter(|(_, value)| holds_address(value.get())).count();
            if addresses > 1 && !keys.iter().any(|key| is_address_title(key)) {
                return Some(Err("this has several addresses, and none is called address".into()));
            }
            places.map(|places| places.map(|place| members[place].1))
        }
        None => Ok(read::<[&RawValue; 2]>(value).filter(|pair| !is_nested(pair[0]))?),
    };
    Some(values.and_then(|[name, address]| Ok([text(name)?, text(address)?])))
}

/// The rows, and the lines of the members that were skipped beside a list.
pub(super) fn rows(content: &str) -> (Vec<Row>, Vec<usize>) {
    let (mut rows, mut skipped, mut lines) = (Vec::new(), Vec::new(), Lines::new(content));
    let mut line =
        |value: &RawValue| lines.at(value.get().as_ptr().addr() - content.as_ptr().addr());
    let cells = |value| entry(value).unwrap_or_else(|| Err("this has no name and address".into()));
    let list = read::<Vec<&RawValue>>;
    for value in serde_json::Deserializer::from_str(content).into_iter::<&RawValue>() {
        let value = match value {
            Ok(value) => value,
            Err(cause) => {
                // The parser's message names only a kind of mistake, and its place.
                rows.push((cause.line(), Err(format!("this is not JSON: {cause}"))));
                break;
            }
        };
        // A name can look like a title, but an entry's own name is no address.
        let is_own_name = |(key, value): &(String, &RawValue)| {
            is_name_title(key) && !holds_address(value.get()) && !is_nested(value)
        };
        let is_entry = |members: &[(String, &RawValue)]| {
            let holds = |nested| {
                members.iter().any(|(_, x)| is_nested(x) == nested && holds_address(x.get()))
            };
            members.iter().any(is_own_name)
                && entry(value).is_some()
                && (holds(false) || !holds(true))
        };
        match (read::<Members>(value), list(value)) {
            (Some(Members(members)), _) if !is_entry(&members) => {
                let has_list = members.iter().any(|(_, value)| list(value).is_some());
                for (name, value) in members {
                    match list(value) {
                        Some(items) => rows.extend(items.into_iter().map(|x| (line(x), cells(x)))),
                        None if has_list && !holds_address(value.get()) => {
                            skipped.push(line(value))
                        }
                        None => {
                            rows.push((line(value), text(value).map(|address| [name, address])))
                        }
                    }
                }
            }
            (_, Some(items)) if entry(value).is_none() => {
                rows.extend(items.into_iter().map(|item| (line(item), cells(item))));
            }
            _ => rows.push((line(value), cells(value))),
        }
    }
    skipped.retain(|line| rows.binary_search_by_key(line, |row| row.0).is_err());
    (rows, skipped)
}
