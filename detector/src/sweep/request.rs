//! What a sweep is asked for, and the work on it.

use std::ops::Range;

use axum::body::Bytes;
use omr::linear::{Digest, Shape};
use omr_ring::DecodeError;
use pirana::{Answer, Layout};
use zcash_omr_protocol::Kind;

use crate::{
    error::{Error, Result, payload},
    table::{LINEAR, PIRANA, Table},
};

enum Question {
    Digest(Shape),
    Fetch(Layout),
}

/// A digest or a private fetch. Its size is checked as it is made, so a bad one waits for no turn.
pub(crate) struct Request {
    pub(super) table: Table,
    pub(super) runs: Range<u64>,
    question: Question,
    /// The detection key or the query.
    body: Bytes,
    /// The kind of the message that answers it.
    pub(super) reply: Kind,
}

fn malformed_key(cause: DecodeError) -> Error {
    Error::BadRequest(format!("the detection key does not fit its range: {cause}"))
}

impl Request {
    /// For a detection key message, and a table of clues.
    pub(crate) fn digest(table: Table, rows: Range<u64>, message: &Bytes) -> Result<Self> {
        let (shape, key) = (Shape::new(rows), payload(Kind::DetectionKey, message)?);
        DecodeError::check_length(key, shape.key_bytes()).map_err(malformed_key)?;
        let (runs, body) = (shape.runs(), message.slice_ref(key));
        Ok(Self { table, runs, question: Question::Digest(shape), body, reply: Kind::Digest })
    }

    /// For a query message, and a table of entries.
    pub(crate) fn fetch(
        table: Table,
        layout: Layout,
        entries: Range<u64>,
        message: &Bytes,
    ) -> Result<Self> {
        let query = message.slice_ref(payload(Kind::Query, message)?);
        Self::query(table, layout, Layout::runs_of(&entries), query, Kind::Answer)
    }

    /// The same for a bare query, which is answered in a message of this kind.
    pub(crate) fn query(
        table: Table,
        layout: Layout,
        runs: Range<u64>,
        query: Bytes,
        reply: Kind,
    ) -> Result<Self> {
        DecodeError::check_length(&query, layout.query_bytes(&runs)?)
            .map_err(pirana::Error::from)?;
        Ok(Self { table, runs, question: Question::Fetch(layout), body: query, reply })
    }

    pub(super) fn begin(&self) -> Result<Work> {
        Ok(match &self.question {
            Question::Digest(shape) => {
                Work::Digest(LINEAR.begin(shape.clone(), &self.body).map_err(malformed_key)?)
            }
            Question::Fetch(layout) => {
                Work::Fetch(PIRANA.begin(*layout, self.runs.clone(), &self.body)?)
            }
        })
    }
}

/// An answer in the making.
pub(super) enum Work {
    Digest(Digest),
    Fetch(Answer),
}

impl Work {
    /// Adds some runs of one table to all of `works` that cover them. `read` fills a buffer with a run's block.
    pub(super) fn sweep<'a>(
        works: impl IntoIterator<Item = &'a mut Self>,
        runs: Range<u64>,
        read: impl Fn(u64, usize, &mut [i16]) + Sync,
    ) {
        let (mut digests, mut answers) = (Vec::new(), Vec::new());
        for work in works {
            match work {
                Self::Digest(digest) => digests.push(digest),
                Self::Fetch(answer) => answers.push(answer),
            }
        }
        match answers.is_empty() {
            true => LINEAR.sweep(runs, &mut digests, read),
            false => PIRANA.sweep(runs, &mut answers, read),
        }
    }

    pub(super) fn finish(self) -> Vec<u8> {
        match self {
            Self::Digest(digest) => digest.into_bytes(),
            Self::Fetch(answer) => PIRANA.finish(answer),
        }
    }
}
