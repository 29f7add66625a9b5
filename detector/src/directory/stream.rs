//! A file's text as it is read, so that a bad one is refused before its end.

use std::{
    cell::RefCell,
    collections::VecDeque,
    fs::File,
    io::{self, Read},
    mem,
};

use zcash_omr_protocol::text::TextDecoder;

const PART_BYTES: u64 = 64 << 10;
const MAX_ROW_BYTES: usize = 256 << 10;
/// Room for the most entries, in UTF-8.
const MAX_BYTES: u64 = 2 << 30;
/// Room for the most entries, and for the blank rows of a whole spreadsheet.
const MAX_ROWS: usize = 1 << 22;

/// Its lines end in `\n`. A read gives one at most, so what a parser has read is the row that it is in.
pub(super) struct Stream(RefCell<State>);

struct State {
    file: File,
    decoder: TextDecoder,
    has_ended: bool,
    is_after_return: bool,
    unread: VecDeque<u8>,
    /// What has been read since the last row, and the line on which that starts.
    row: Vec<u8>,
    line: usize,
    bytes: u64,
    rows: usize,
}

impl Stream {
    /// Also gives the start of the text, which is yet to be read.
    pub(super) fn open(file: File) -> io::Result<(Self, String)> {
        let mut state = State {
            file,
            decoder: TextDecoder::default(),
            has_ended: false,
            is_after_return: false,
            unread: VecDeque::new(),
            row: Vec::new(),
            line: 1,
            bytes: 0,
            rows: 0,
        };
        state.fill()?;
        let start = String::from_utf8_lossy(state.unread.make_contiguous()).into_owned();
        Ok((Self(RefCell::new(state)), start))
    }

    /// The line on which the row that has just been read ends, and its text.
    pub(super) fn end_row(&self) -> io::Result<(usize, String)> {
        let state = &mut *self.0.borrow_mut();
        state.rows += 1;
        if state.rows > MAX_ROWS {
            return Err(io::Error::other(format!("the file has over {MAX_ROWS} rows")));
        }
        let text = String::from_utf8(mem::take(&mut state.row)).map_err(io::Error::other)?;
        state.line += text.matches('\n').count();
        Ok((state.line - usize::from(text.ends_with('\n')), text))
    }
}

impl State {
    fn fill(&mut self) -> io::Result<()> {
        let mut part = Vec::new();
        (&self.file).take(PART_BYTES).read_to_end(&mut part)?;
        self.has_ended = (part.len() as u64) < PART_BYTES;
        let text = self.decoder.decode(&part, self.has_ended).map_err(io::Error::other)?;
        for byte in text.bytes() {
            match (mem::replace(&mut self.is_after_return, byte == b'\r'), byte) {
                (true, b'\n') => {}
                (_, b'\r') => self.unread.push_back(b'\n'),
                _ => self.unread.push_back(byte),
            }
        }
        self.bytes += text.len() as u64;
        if self.bytes > MAX_BYTES {
            return Err(io::Error::other("the file is over the limit of 2 GiB"));
        }
        Ok(())
    }
}

impl Read for &Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let state = &mut *self.0.borrow_mut();
        while state.unread.is_empty() && !state.has_ended {
            state.fill()?;
        }
        let end = state.unread.iter().take(buffer.len()).position(|&byte| byte == b'\n');
        let wanted = end.map_or(buffer.len(), |end| end + 1);
        let count = state.unread.read(&mut buffer[..wanted])?;
        state.row.extend(&buffer[..count]);
        if state.row.len() > MAX_ROW_BYTES {
            return Err(io::Error::other(format!(
                "the row from line {} is over 256 kB: a quote may not be closed",
                state.line
            )));
        }
        Ok(count)
    }
}
