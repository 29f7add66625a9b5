//! Rows from CSV. The first line that has the titles or an address gives the layout. No line that holds
//! an address is ever skipped.

use csv::{ReaderBuilder, StringRecord};

use super::import::{Row, bare, holds_address, offset};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The titles of the two columns. Of two that a row has, the earlier one here counts.
const NAME_TITLES: &str = "name,names,username,user name,full name,display name,contact name,handle,\
    alias,nickname,contact,user,label";
const ADDRESS_TITLES: &str = "zcash address,address,ua,addresses,addr,unified address,zec address,\
    wallet address,wallet,zcash";

struct Layout {
    /// Where the line that shows it ends, in the file.
    end: usize,
    separator: u8,
    /// The columns of the name and the address.
    places: [usize; 2],
    titles: Option<Vec<String>>,
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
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
    fn of(text: &str, end: usize, separator: u8) -> Option<Self> {
        let cells = cells(&reader(text, separator).records().next()?.ok()?);
        let is_address = |cell: &String| {
            bare(cell).bytes().all(|byte| byte.is_ascii_alphanumeric()) && holds_address(cell)
        };
        if let Some(address) = cells.iter().rposition(is_address) {
            let name = (0..cells.len()).find(|&at| at != address && !cells[at].is_empty())?;
            return Some(Self { end, separator, places: [name, address], titles: None });
        }
        let places = [column(&cells, NAME_TITLES)?, column(&cells, ADDRESS_TITLES)?];
        Some(Self { end, separator, places, titles: Some(cells) })
    }

    /// What a record is. `text` is as it was written, and starts at `start` in the file.
    fn row(&self, start: usize, text: &str, record: &StringRecord) -> Row {
        let cells = cells(record);
        let is_heading = match &self.titles {
            Some(titles) => start < self.end || cells == *titles,
            // Spreadsheets write `sep=;`.
            None => start < self.end && (record.len() == 1 || &record[0] == "sep="),
        };
        let is_extra = |at: usize| match &self.titles {
            Some(titles) => at >= titles.len(),
            None => !self.places.contains(&at) && !cells[at].is_empty(),
        };
        let [name, address] = self.places.map(|at| cells.get(at).cloned().unwrap_or_default());
        Row::Bad(if (is_heading || text.starts_with('#')) && !holds_address(text) {
            return Row::Skipped;
        } else if cells.iter().any(|cell| cell.contains('\n') && holds_address(cell)) {
            "a quote is not closed on this line"
        } else if text.starts_with('#') {
            "this starts with #: delete the line, or if that is part of the name, put it in quotes"
        } else if start == 0 && !holds_address(text) {
            "this has no Zcash address. If it is a title row, call one column name and one address"
        } else if (0..cells.len()).any(is_extra) {
            "there are too many columns: quote the name, or add a title row with name and address"
        } else if !text.contains(&name) && !text.contains(&name.replace('"', "\"\"")) {
            "the name goes on after its closing quote: quote all of it, and double the quotes in it"
        } else {
            return Row::Entry { name, address };
        })
    }
}

pub(super) fn rows(text: &str) -> impl Iterator<Item = (&str, Row)> {
    let layout = text.lines().find_map(|line| {
        let mut separators = SEPARATORS.into_iter().filter(|byte| line.as_bytes().contains(byte));
        separators.find_map(|byte| Layout::of(line, offset(text, line) + line.len(), byte))
    });
    let layout = layout.unwrap_or(Layout { end: 0, separator: b',', places: [0, 1], titles: None });
    let (mut reader, mut record) = (reader(text, layout.separator), StringRecord::new());
    std::iter::from_fn(move || {
        loop {
            let start = reader.position().byte() as usize;
            reader.read_record(&mut record).expect("the text is valid").then_some(())?;
            let written = text[start..reader.position().byte() as usize].trim();
            if !cells(&record).is_empty() {
                return Some((written, layout.row(offset(text, written), written, &record)));
            }
        }
    })
}
