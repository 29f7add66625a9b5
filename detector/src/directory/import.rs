//! An operator's file of names and addresses, checked whole before anything is imported.

use std::{collections::HashMap, fmt::Write, path::Path};

use rayon::prelude::*;
use zcash_omr::{Address, ErrorCode, Network};
use zcash_omr_protocol::directory::{normalise, to_label};

use super::{Entry, delimited, json};
use crate::{
    error::{Error, Result},
    text,
};

/// Room for the most entries, in UTF-8.
const MAX_MIB: usize = 2048;
/// The bad rows that an error lists.
const MAX_LISTED: usize = 100;

/// A line's number, and its name and address or what is wrong with it.
pub(super) type Row = (usize, std::result::Result<[String; 2], String>);

/// What a file holds.
pub(crate) struct Import {
    pub(crate) entries: Vec<Entry>,
    pub(crate) without_clue_key: usize,
    /// The lines that were taken for titles or comments.
    pub(crate) skipped: Vec<usize>,
}

/// Titles of a column of names, the likeliest first.
const NAME_TITLES: &str = "name,names,username,user name,full name,display name,contact name,handle,alias,\
    nickname,contact,user,label,nom,nombre,nome,naam,имя,姓名,名前,이름";
/// Titles of a column of addresses, likewise.
const ADDRESS_TITLES: [&str; 3] = ["zcash address", "address", "ua"];
/// What other such titles have in them. These count only beside a known title for the names.
const ADDRESS_WORDS: [&str; 2] =
    ["addr,adres,direcci,endereço,indirizzo,адрес,地址,アドレス,주소", "zcash,wallet"];

fn title(text: &str) -> String {
    normalise(&text.replace(['_', '-', '#'], " ")).unwrap_or_default()
}

pub(super) fn is_name_title(text: &str) -> bool {
    NAME_TITLES.split(',').any(|name| name == title(text))
}

pub(super) fn is_address_title(text: &str) -> bool {
    ADDRESS_TITLES.contains(&title(text).as_str())
}

/// The places of the name and the address among a table's titles or an object's keys. `None` if these
/// are not titles, and an error if they leave a doubt.
pub(super) fn columns(titles: &[&str]) -> Option<std::result::Result<[usize; 2], String>> {
    let titles: Vec<String> = titles.iter().map(|text| title(text)).collect();
    let places = |test: &dyn Fn(&str) -> bool| {
        let places: Vec<usize> = (0..titles.len()).filter(|&place| test(&titles[place])).collect();
        (!places.is_empty()).then_some(places)
    };
    let names = NAME_TITLES.split(',').find_map(|name| places(&|title| title == name));
    let like = |words: &str| places(&|title| words.split(',').any(|word| title.contains(word)));
    let addresses = ADDRESS_TITLES.iter().find_map(|address| places(&|title| title == *address));
    let addresses =
        addresses.or_else(|| names.as_ref().and(ADDRESS_WORDS.into_iter().find_map(like)))?;
    let names =
        names.or_else(|| places(&|title| !title.is_empty() && title != titles[addresses[0]]))?;
    Some(match (&names[..], &addresses[..]) {
        (&[name], &[address]) => Ok([name, address]),
        _ => Err(
            "it is not clear which is the name and which the address: call them name and address"
                .into(),
        ),
    })
}

/// Whether a word of `text` is an address, or a damaged one.
pub(super) fn holds_address(text: &str) -> bool {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.len() > 30);
    words
        .map(str::parse::<Address>)
        .any(|word| !word.is_err_and(|error| error.code() == ErrorCode::NotZcash))
}

/// Reads an address, also as a `zcash:` link with nothing else in it.
pub(super) fn parse_address(text: &str) -> zcash_omr::Result<Address> {
    let text = text.trim();
    let is_link = text.get(..6).is_some_and(|scheme| scheme.eq_ignore_ascii_case("zcash:"));
    text[if is_link { 6 } else { 0 }..].parse()
}

/// The entry, and whether its address has a clue key.
fn check(
    [name, address]: [String; 2],
    network: Network,
) -> std::result::Result<(Entry, bool), String> {
    if address.trim().is_empty() {
        return Err("there is no address".into());
    }
    let entry = || {
        let (name, address) = (normalise(&name)?, parse_address(&address)?);
        address.require_network(network)?;
        Ok((Entry { name, label: to_label(&address.to_string())? }, address.clue_key().is_some()))
    };
    entry().map_err(|cause: Box<dyn std::error::Error>| cause.to_string())
}

pub(crate) fn read(path: &Path, network: Network) -> Result<Import> {
    let mut content = text::read_within(path, MAX_MIB)?;
    if content.contains('\r') {
        *content = content.replace("\r\n", "\n").replace('\r', "\n");
    }
    let is_named = |kinds: [&str; 2]| {
        path.extension().is_some_and(|own| kinds.iter().any(|kind| own.eq_ignore_ascii_case(kind)))
    };
    let is_json = is_named(["json", "jsonl"])
        || (!is_named(["csv", "tsv"]) && content.trim_start().starts_with(['[', '{']));
    parse(&content, is_json, network)
        .map_err(|cause| Error::Config(format!("{}: {cause}", path.display())))
}

/// Reads text whose lines end in `\n`.
fn parse(content: &str, is_json: bool, network: Network) -> std::result::Result<Import, String> {
    let content = content.trim_end_matches(['\u{1a}', '\0']);
    let (rows, skipped) = if is_json { json::rows(content) } else { delimited::rows(content) };
    let rows: Vec<_> = (rows.into_par_iter())
        .map(|(line, cells)| (line, cells.and_then(|cells| check(cells, network))))
        .collect();

    let mut import = Import { entries: Vec::new(), without_clue_key: 0, skipped };
    let (mut seen, mut problems) = (HashMap::<String, (usize, usize)>::new(), Vec::new());
    for (line, row) in rows {
        match row.map(|(entry, has_clue_key)| (seen.get(&entry.name).copied(), entry, has_clue_key))
        {
            Err(cause) => problems.push((line, cause)),
            Ok((Some((_, place)), entry, _)) if import.entries[place].label == entry.label => {}
            Ok((Some((first, _)), ..)) => {
                problems
                    .push((line, format!("line {first} has the same name, with another address")));
            }
            Ok((None, entry, has_clue_key)) => {
                seen.insert(entry.name.clone(), (line, import.entries.len()));
                import.without_clue_key += usize::from(!has_clue_key);
                import.entries.push(entry);
            }
        }
    }
    let mut report = match problems.len() {
        0 if import.entries.is_empty() => return Err("the file has no entries".into()),
        0 => return Ok(import),
        1 => "1 row is bad, so nothing was imported".to_owned(),
        count => format!("{count} rows are bad, so nothing was imported"),
    };
    for (line, cause) in problems.iter().take(MAX_LISTED) {
        let _ = write!(report, "\n  line {line}: {cause}");
    }
    if problems.len() > MAX_LISTED {
        let _ = write!(report, "\n  and {} more", problems.len() - MAX_LISTED);
    }
    Err(report)
}

/// Tells the line of each of a rising series of offsets in a text.
pub(super) struct Lines<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    /// The line of the first byte from `offset` on that does not end a line.
    pub(super) fn at(&mut self, offset: usize) -> usize {
        let offset = offset + self.text[offset..].iter().take_while(|&&byte| byte == b'\n').count();
        self.line += self.text[self.offset..offset].iter().filter(|&&byte| byte == b'\n').count();
        self.offset = offset;
        self.line
    }
}

#[cfg(test)]
mod tests;
