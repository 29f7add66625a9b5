//! Rows from CSV. The first line that has the titles or an address gives the layout. No line that holds
//! an address is ever skipped.

use std::io::{self, Read};

use csv::{ReaderBuilder, StringRecord};

use super::{
    import::{Cells, Rows, bare, holds_address},
    stream::Stream,
};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The titles of the two columns. Of two that a row has, the earlier one here counts.
const NAME_TITLES: &str = "name,names,username,user name,full name,display name,contact name,handle,\
    alias,nickname,contact,user,label";
const ADDRESS_TITLES: &str = "zcash address,address,ua,addresses,addr,unified address,zec address,\
    wallet address,wallet,zcash";

struct Layout {
    /// The line that shows it.
    line: usize,
    separator: u8,
    /// The columns of the name and the address.
    places: [usize; 2],
    titles: Option<Vec<String>>,
}

fn reader<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text)
}

/// The cells up to the last that is filled. The reader leaves in quotes that follow a separator's space.
fn cells(record: &StringRecord) -> Vec<String> {
    let clean = |cell: &str| {
        let quoted =
            cell.strip_prefix(' ').and_then(|x| x.trim().strip_prefix('"')?.strip_suffix('"'));
        let cell = quoted.map_or(cell.into(), |quoted| quoted.replace("\"\"", "\""));
        cell.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\u{1a}".contains(c)).to_owned()
    };
    let mut cells: Vec<String> = record.iter().map(clean).collect();
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells
}

/// The one column that has the first of these titles.
fn column(cells: &[String], titles: &str) -> Option<usize> {
    let cells = cells.iter().map(|cell| cell.replace(['_', '-', '#'], " ").trim().to_lowercase());
    let cells: Vec<String> = cells.collect();
    let place = titles.split(',').find_map(|title| cells.iter().position(|cell| cell == title))?;
    (!cells[place + 1..].contains(&cells[place])).then_some(place)
}

impl Layout {
    fn of(text: &str, line: usize, separator: u8) -> Option<Self> {
        let cells = cells(&reader(text.as_bytes(), separator).records().next()?.ok()?);
        let is_address = |cell: &String| {
            bare(cell).bytes().all(|byte| byte.is_ascii_alphanumeric()) && holds_address(cell)
        };
        if let Some(address) = cells.iter().rposition(is_address) {
            let name = (0..cells.len()).find(|&at| at != address && !cells[at].is_empty())?;
            return Some(Self { line, separator, places: [name, address], titles: None });
        }
        let places = [column(&cells, NAME_TITLES)?, column(&cells, ADDRESS_TITLES)?];
        Some(Self { line, separator, places, titles: Some(cells) })
    }

    fn is_heading_or_comment(&self, line: usize, text: &str, record: &StringRecord) -> bool {
        let is_heading = match &self.titles {
            Some(titles) => line <= self.line || cells(record) == *titles,
            // Spreadsheets write `sep=;`.
            None => line < self.line && (record.len() == 1 || &record[0] == "sep="),
        };
        (is_heading || text.starts_with('#')) && !holds_address(text)
    }

    fn entry(&self, line: usize, text: &str, cells: &[String]) -> Cells {
        let [name, address] = self.places.map(|at| cells.get(at).cloned().unwrap_or_default());
        let is_extra = |at: usize| match &self.titles {
            Some(titles) => at >= titles.len(),
            None => !self.places.contains(&at) && !cells[at].is_empty(),
        };
        if cells.iter().any(|cell| cell.contains('\n') && holds_address(cell)) {
            Err("a quote is not closed on this line")
        } else if text.starts_with('#') {
            Err(
                "this starts with #: delete the line, or if that is part of the name, put it in quotes",
            )
        } else if line == 1 && !holds_address(text) {
            Err(
                "this has no Zcash address. If it is a title row, call one column name and one address",
            )
        } else if (0..cells.len()).any(is_extra) {
            Err(
                "there are too many columns: quote the name, or add a title row with name and address",
            )
        } else if !text.contains(&name) && !text.contains(&name.replace('"', "\"\"")) {
            Err(
                "the name goes on after its closing quote: quote all of it, and double the quotes in it",
            )
        } else {
            Ok([name, address])
        }
    }
}

pub(super) fn read(stream: &Stream, start: &str, rows: &mut Rows) -> io::Result<()> {
    let mut lines = start.lines().zip(1..).filter(|(text, _)| !text.is_empty());
    let layout = lines.find_map(|(text, line)| {
        SEPARATORS
            .into_iter()
            .filter(|&separator| text.as_bytes().contains(&separator))
            .find_map(|separator| Layout::of(text, line, separator))
    });
    let layout =
        layout.unwrap_or(Layout { line: 0, separator: b',', places: [0, 1], titles: None });
    for record in reader(stream, layout.separator).records() {
        let (record, (last_line, text)) = (record?, stream.end_row()?);
        let text = text.strip_suffix('\n').unwrap_or(&text).trim_start_matches('\n');
        let (line, text) = (last_line - text.matches('\n').count(), text.trim());
        let cells = cells(&record);
        if cells.is_empty() {
            continue;
        }
        if layout.is_heading_or_comment(line, text, &record) {
            rows.skip(line);
        } else {
            rows.add(line, layout.entry(line, text, &cells))?;
        }
    }
    Ok(())
}
