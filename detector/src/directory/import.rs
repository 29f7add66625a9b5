//! An operator's file of names and addresses, checked whole before anything is imported.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::Read,
    path::Path,
};

use anyhow::{Context, bail, ensure};
use rayon::prelude::*;
use zcash_omr::{Address, ErrorCode, Network};
use zcash_omr_protocol::{
    directory::{normalise, to_label},
    text::decode_text,
};

use super::{Entry, delimited, editor::MAX_ENTRIES, json};
use crate::error::{Error, Result};

/// Room for the most entries.
const MAX_BYTES: u64 = 2 << 30;
/// A file is read past this only if it has had an address by then.
const START_BYTES: u64 = 64 << 10;
/// The bad rows that an error lists. Reading stops after them.
const MAX_LISTED: usize = 100;
/// The rows that are checked together, on all cores.
const BATCH_ROWS: usize = 256;

pub(super) enum Row {
    Entry {
        name: String,
        address: String,
    },
    /// A title or a comment.
    Skipped,
    Bad(&'static str),
}

/// What a file holds.
#[derive(Default)]
pub(crate) struct Import {
    pub(crate) entries: Vec<Entry>,
    pub(crate) without_clue_key: usize,
    /// The lines that were taken for titles or comments.
    pub(crate) skipped: Vec<usize>,
}

/// Where a part of `text` starts in it.
pub(super) fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// The words of `text` that are long enough to be addresses.
pub(super) fn long_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.len() > 30)
}

/// Whether a word of `text` is an address, or a damaged one.
pub(super) fn holds_address(text: &str) -> bool {
    let mut words = long_words(text).map(str::parse::<Address>);
    words.any(|word| !word.is_err_and(|error| error.code() == ErrorCode::NotZcash))
}

/// An address without the `zcash:` that makes it a link.
pub(super) fn bare(text: &str) -> &str {
    match text.trim().split_once(':') {
        Some((scheme, address)) if scheme.eq_ignore_ascii_case("zcash") => address,
        _ => text.trim(),
    }
}

/// A row's entry, and whether its address has a clue key. `None` if the row is skipped.
fn entry(row: Row, network: Network) -> anyhow::Result<Option<(Entry, bool)>> {
    let (name, address) = match row {
        Row::Entry { name, address } => (name, address),
        Row::Skipped => return Ok(None),
        Row::Bad(cause) => bail!(cause),
    };
    ensure!(!address.trim().is_empty(), "there is no address");
    let (name, address) = (normalise(&name)?, bare(&address).parse::<Address>()?);
    address.require_network(network)?;
    Ok(Some((Entry { name, label: to_label(&address.to_string())? }, address.clue_key().is_some())))
}

/// Checks rows that come in order, each with the part of `text` that it was read from.
fn check<'a>(
    text: &str,
    mut rows: impl Iterator<Item = (&'a str, Row)>,
    network: Network,
) -> anyhow::Result<Import> {
    let (mut import, mut problems) = (Import::default(), Vec::new());
    // Each name's line, and its place among the entries.
    let mut seen = HashMap::<String, (usize, usize)>::new();
    let (mut line, mut counted) = (1, 0);
    while problems.len() <= MAX_LISTED {
        let batch: Vec<_> = rows.by_ref().take(BATCH_ROWS).collect();
        if batch.is_empty() {
            break;
        }
        let checked = batch.into_par_iter().map(|(part, row)| (part, entry(row, network)));
        for (part, row) in checked.collect::<Vec<_>>() {
            line += text[counted..offset(text, part)].matches('\n').count();
            counted = offset(text, part);
            match row {
                Err(cause) => problems.push(format!("\n  line {line}: {cause}")),
                Ok(None) => import.skipped.push(line),
                Ok(Some((entry, has_clue_key))) => match seen.get(&entry.name) {
                    Some(&(_, place)) if import.entries[place].label == entry.label => {}
                    Some((first, _)) => problems.push(format!(
                        "\n  line {line}: line {first} has the same name, with another address"
                    )),
                    None => {
                        seen.insert(entry.name.clone(), (line, import.entries.len()));
                        import.without_clue_key += usize::from(!has_clue_key);
                        import.entries.push(entry);
                    }
                },
            }
        }
        ensure!(seen.len() <= MAX_ENTRIES, "a directory holds at most {MAX_ENTRIES} entries");
    }
    match problems.len() {
        0 => ensure!(!import.entries.is_empty(), "the file has no entries"),
        1 => bail!("1 row is bad{}", problems[0]),
        count @ ..=MAX_LISTED => bail!("{count} rows are bad{}", problems.concat()),
        _ => bail!("over {MAX_LISTED} rows are bad{}", problems[..MAX_LISTED].concat()),
    }
    // JSON can have a title and entries on one line.
    let read: HashSet<usize> = seen.into_values().map(|(line, _)| line).collect();
    import.skipped.retain(|line| !read.contains(line));
    Ok(import)
}

/// The file's text, with every line ending in `\n`.
fn read_text(path: &Path) -> anyhow::Result<String> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let too_large = "the file is over the limit of 2 GiB";
    ensure!(file.metadata()?.len() <= MAX_BYTES, too_large);
    if (&file).take(START_BYTES).read_to_end(&mut bytes)? as u64 == START_BYTES {
        // Without its zeros, an address in UTF-16 is the same as in UTF-8.
        let start = String::from_utf8_lossy(&bytes).replace('\0', "");
        ensure!(holds_address(&start), "the first 64 kB of the file have no Zcash address");
        file.take(MAX_BYTES).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, too_large);
    }
    let text = std::mem::take(&mut *decode_text(&bytes)?);
    drop(bytes);
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

pub(crate) fn read(path: &Path, network: Network) -> Result<Import> {
    let is_named = |kinds: [&str; 2]| {
        path.extension().is_some_and(|own| kinds.iter().any(|kind| own.eq_ignore_ascii_case(kind)))
    };
    let import = read_text(path).and_then(|text| {
        let looks_like_json = text.trim_start().starts_with(['[', '{']);
        if is_named(["json", "jsonl"]) || (looks_like_json && !is_named(["csv", "tsv"])) {
            check(&text, json::rows(&text).context("this is not JSON")?, network)
        } else {
            check(&text, delimited::rows(&text), network)
        }
    });
    import.map_err(|cause| {
        Error::Config(format!("{}: nothing was imported: {cause:#}", path.display()))
    })
}

#[cfg(test)]
mod tests;
