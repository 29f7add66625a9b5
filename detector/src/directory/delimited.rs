//! Rows from CSV and its relatives. No line that holds an address is ever skipped.

use super::import::{Lines, Row, columns, holds_address, parse_address};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The rows that decide the separator.
const SAMPLE_ROWS: usize = 50;

/// A row that is not blank.
struct Record<'a> {
    line: usize,
    text: &'a str,
    cells: Vec<String>,
}

/// Trims a cell. The reader leaves in quotes that follow a separator's space.
fn clean(cell: &str) -> String {
    let quoted = cell.strip_prefix(' ').and_then(|x| x.trim().strip_prefix('"')?.strip_suffix('"'));
    let bare = quoted.map_or(cell.into(), |quoted| quoted.replace("\"\"", "\""));
    bare.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').to_owned()
}

fn split(content: &str, separator: u8) -> impl Iterator<Item = Record<'_>> {
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.has_headers(false).flexible(true).delimiter(separator);
    let (mut reader, mut lines) = (reader.from_reader(content.as_bytes()), Lines::new(content));
    let records = std::iter::from_fn(move || {
        let (start, mut record) = (reader.position().byte() as usize, csv::StringRecord::new());
        reader.read_record(&mut record).expect("it is UTF-8, and in memory").then(|| Record {
            line: lines.at(start),
            text: content[start..reader.position().byte() as usize].trim(),
            cells: record.iter().map(clean).collect(),
        })
    });
    records.filter(|record| !record.filled().is_empty())
}

impl Record<'_> {
    fn filled(&self) -> Vec<usize> {
        (0..self.cells.len()).filter(|&place| !self.cells[place].is_empty()).collect()
    }

    /// The place of a cell that is an address.
    fn address(&self) -> Option<usize> {
        self.cells.iter().rposition(|cell| parse_address(cell).is_ok())
    }

    fn titles(&self) -> Option<Result<[usize; 2], String>> {
        columns(&self.cells.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Its name and address. `width` is that of the title row, if there is one.
    fn entry(&self, places: [usize; 2], width: Option<usize>) -> Result<[String; 2], &'static str> {
        let [name, address] =
            places.map(|place| self.cells.get(place).cloned().unwrap_or_default());
        let is_extra =
            |place: &usize| width.map_or(!places.contains(place), |width| *place >= width);
        if self.cells.iter().any(|cell| cell.contains('\n') && holds_address(cell)) {
            Err("a quote is not closed on this line")
        } else if self.text.starts_with('#') {
            Err(
                "this starts with #: delete the line, or if that is part of the name, put it in quotes",
            )
        } else if self.filled().iter().any(is_extra) {
            Err(
                "there are too many columns: quote the name, or add a title row with name and address",
            )
        } else if !self.text.contains(&name) && !self.text.contains(&name.replace('"', "\"\"")) {
            Err(
                "the name goes on after its closing quote: quote all of it, and double the quotes in it",
            )
        } else {
            Ok([name, address])
        }
    }
}

/// The rows, and the lines that were skipped as titles or comments.
pub(super) fn rows(content: &str) -> (Vec<Row>, Vec<usize>) {
    let score = |&separator: &u8| {
        let sample: Vec<_> = split(content, separator).take(SAMPLE_ROWS).collect();
        let count = |test: fn(&&Record) -> bool| sample.iter().filter(test).count();
        (count(|record| record.address().is_some()), count(|record| record.cells.len() > 1))
    };
    let separator = SEPARATORS.into_iter().rev().max_by_key(score).expect("there are some");
    let all: Vec<Record> = split(content, separator).collect();

    let above = all.iter().take_while(|record| !holds_address(record.text)).count();
    let header = (0..above).rev().find_map(|place| Some((place, all[place].titles()?)));
    let (header, places) = match header {
        Some((place, Err(cause))) => return (vec![(all[place].line, Err(cause))], Vec::new()),
        Some((place, Ok(places))) => (Some(place), places),
        None => {
            let places = all.iter().find_map(|record| {
                let address = record.address()?;
                Some([record.filled().into_iter().find(|&place| place != address)?, address])
            });
            (None, places.unwrap_or([0, 1]))
        }
    };
    let width = header.and_then(|header| Some(all[header].filled().last()? + 1));

    let (mut rows, mut skipped) = (Vec::new(), Vec::new());
    for (place, record) in all.iter().enumerate() {
        let is_title = match header {
            Some(header) => place <= header || record.cells == all[header].cells,
            // A heading, or a spreadsheet's `sep=;`.
            None => place < above && (record.cells.len() == 1 || record.cells[0] == "sep="),
        };
        let is_comment = record.text.starts_with('#') && !holds_address(record.text);
        if is_title || is_comment {
            skipped.push(record.line);
        } else if place == 0 && above > 0 && record.filled().len() > 1 {
            let cause = "this has no Zcash address. If it is a title row, call the columns name and address";
            rows.push((record.line, Err(cause.into())));
        } else {
            rows.push((record.line, record.entry(places, width).map_err(Into::into)));
        }
    }
    (rows, skipped)
}
