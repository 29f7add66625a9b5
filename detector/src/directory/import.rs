//! An operator's file of names and addresses, checked whole before anything is imported.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io,
    path::Path,
};

use rayon::prelude::*;
use zcash_omr::{Address, ErrorCode, Network};
use zcash_omr_protocol::directory::{normalise, to_label};

use super::{Entry, delimited, editor::MAX_ENTRIES, json, stream::Stream};
use crate::error::{At, Error, Result};

/// The bad rows that an error lists. Reading stops after them.
pub(super) const MAX_LISTED: usize = 100;
/// The rows that are checked together, on all cores.
const BATCH_ROWS: usize = 256;

/// A name and an address, or what is wrong with the row.
pub(super) type Cells = std::result::Result<[String; 2], &'static str>;

/// What a file holds.
#[derive(Default)]
pub(crate) struct Import {
    pub(crate) entries: Vec<Entry>,
    pub(crate) without_clue_key: usize,
    /// The lines that were taken for titles or comments.
    pub(crate) skipped: Vec<usize>,
}

/// The rows so far.
pub(super) struct Rows {
    network: Network,
    import: Import,
    unchecked: Vec<(usize, Cells)>,
    /// Each name's line, and its place among the entries.
    seen: HashMap<String, (usize, usize)>,
    problems: Vec<(usize, String)>,
}

impl Rows {
    /// Fails once there is no use in reading on.
    pub(super) fn add(&mut self, line: usize, cells: Cells) -> io::Result<()> {
        self.unchecked.push((line, cells));
        if self.unchecked.len() == BATCH_ROWS {
            self.check();
        }
        if self.problems.len() > MAX_LISTED {
            return Err(io::Error::other("too many rows are bad"));
        }
        if self.import.entries.len() > MAX_ENTRIES {
            return Err(io::Error::other(format!(
                "a directory holds at most {MAX_ENTRIES} entries"
            )));
        }
        Ok(())
    }

    pub(super) fn skip(&mut self, line: usize) {
        self.import.skipped.push(line);
    }

    fn check(&mut self) {
        let network = self.network;
        let rows: Vec<_> = (self.unchecked.par_drain(..))
            .map(|(line, cells)| (line, entry(cells, network).map_err(|cause| cause.to_string())))
            .collect();
        for (line, row) in rows {
            match row.map(|row| (self.seen.get(&row.0.name).copied(), row)) {
                Err(cause) => self.problems.push((line, cause)),
                Ok((Some((first, place)), (entry, _))) => {
                    if self.import.entries[place].label != entry.label {
                        let cause = format!("line {first} has the same name, with another address");
                        self.problems.push((line, cause));
                    }
                }
                Ok((None, (entry, has_clue_key))) => {
                    self.seen.insert(entry.name.clone(), (line, self.import.entries.len()));
                    self.import.without_clue_key += usize::from(!has_clue_key);
                    self.import.entries.push(entry);
                }
            }
        }
    }

    /// `reading` tells whether the file was read to its end.
    fn finish(mut self, reading: io::Result<()>) -> std::result::Result<Import, String> {
        self.check();
        // JSON can have a title and entries on one line.
        let read: HashSet<usize> = self.seen.values().map(|&(line, _)| line).collect();
        self.import.skipped.retain(|line| !read.contains(line));
        let count = match (self.problems.len(), reading) {
            (count, _) if count > MAX_LISTED => format!("over {MAX_LISTED} rows are bad"),
            (_, Err(cause)) => cause.to_string(),
            (0, _) if self.import.entries.is_empty() => "the file has no entries".into(),
            (0, _) => return Ok(self.import),
            (1, _) => "1 row is bad".into(),
            (count, _) => format!("{count} rows are bad"),
        };
        self.problems.sort();
        let listed = self.problems.iter().take(MAX_LISTED);
        let listed: Vec<_> =
            listed.map(|(line, cause)| format!("\n  line {line}: {cause}")).collect();
        Err(format!("nothing was imported: {count}{}", listed.concat()))
    }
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

/// The entry, and whether its address has a clue key.
fn entry(
    cells: Cells,
    network: Network,
) -> std::result::Result<(Entry, bool), Box<dyn std::error::Error>> {
    let [name, address] = cells?;
    if address.trim().is_empty() {
        return Err("there is no address".into());
    }
    let (name, address) = (normalise(&name)?, bare(&address).parse::<Address>()?);
    address.require_network(network)?;
    Ok((Entry { name, label: to_label(&address.to_string())? }, address.clue_key().is_some()))
}

pub(crate) fn read(path: &Path, network: Network) -> Result<Import> {
    let (stream, start) = File::open(path).and_then(Stream::open).at(path)?;
    let is_named = |kinds: [&str; 2]| {
        path.extension().is_some_and(|own| kinds.iter().any(|kind| own.eq_ignore_ascii_case(kind)))
    };
    let is_json = is_named(["json", "jsonl"])
        || (!is_named(["csv", "tsv"]) && start.trim_start().starts_with(['[', '{']));
    let mut rows = Rows {
        network,
        import: Import::default(),
        unchecked: Vec::new(),
        seen: HashMap::new(),
        problems: Vec::new(),
    };
    let reading = if is_json { json::read } else { delimited::read }(&stream, &start, &mut rows);
    rows.finish(reading).map_err(|cause| Error::Config(format!("{}: {cause}", path.display())))
}

#[cfg(test)]
mod tests;
