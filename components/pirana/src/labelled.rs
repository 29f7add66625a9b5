//! LPSI-PIRANA (§5): look-up by keyword, in which a client learns only the labels of the items that it
//! names.
//!
//! Both sides pass an item through an OPRF, which is the caller's. Its output gives the keyword, and the
//! key that seals the label. The paper masks a label with that key directly; here a label can change,
//! so it gets a nonce, and a tag by which the client knows a wrong one.

use std::ops::Range;

use chacha20poly1305::{ChaCha20Poly1305, KeyInit, aead::Aead};
use omr_ring::Xof;
use zeroize::Zeroizing;

use crate::{Error, Extractor, Layout, Query, RUN_ENTRIES, keyword};

const NONCE_BYTES: usize = 12;
const TAG_BYTES: usize = 16;

/// What the OPRF's output for an item gives.
pub struct Item {
    keyword: Zeroizing<[u8; 32]>,
    key: Zeroizing<[u8; 32]>,
}

impl Item {
    /// (x′, x″).
    pub fn new(output: &[u8; 32]) -> Self {
        let mut stream = Xof::new("pirana/item", &[output]);
        Self { keyword: Zeroizing::new(stream.array()), key: Zeroizing::new(stream.array()) }
    }

    /// Its keyword in the table.
    pub fn keyword(&self) -> &[u8] {
        &self.keyword[..]
    }

    /// Its value in the table. The same label gives the same value.
    pub fn seal(&self, label: &[u8]) -> Vec<u8> {
        let nonce: [u8; NONCE_BYTES] = Xof::new("pirana/nonce", &[&self.key[..], label]).array();
        let sealed = ChaCha20Poly1305::new((&*self.key).into()).encrypt(&nonce.into(), label);
        [&nonce[..], &sealed.expect("a label is small")].concat()
    }

    fn open(&self, value: &[u8]) -> Option<Vec<u8>> {
        let (nonce, sealed) = value.split_first_chunk::<NONCE_BYTES>()?;
        ChaCha20Poly1305::new((&*self.key).into()).decrypt(nonce.into(), sealed).ok()
    }
}

/// The public shape of a table of labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Its bins fill this many runs, at least one.
    pub runs: u32,
    /// The size of every label.
    pub label_bytes: usize,
}

impl Shape {
    /// The keyword table. It needs no salt, since nobody can choose an OPRF's outputs.
    pub fn table(&self) -> keyword::Shape {
        keyword::Shape {
            bins: u64::from(self.runs) * RUN_ENTRIES as u64,
            value_bytes: NONCE_BYTES + self.label_bytes + TAG_BYTES,
            salt: [0; 16],
        }
    }

    /// The layout and range of a query for this many items.
    pub fn query(&self, items: usize) -> Result<(Layout, Range<u64>), Error> {
        Ok((Layout::new(self.table().bin_bytes(), 2 * items)?, 0..self.runs.into()))
    }
}

/// Reads the answer to a query for some items.
pub struct Finder {
    table: keyword::Shape,
    items: Vec<Item>,
    /// The bins that were asked for, ascending.
    bins: Zeroizing<Vec<u64>>,
    extractor: Extractor,
}

impl Finder {
    /// Asks for both bins of each item, and returns the query.
    pub fn new(shape: Shape, items: Vec<Item>, random: &mut Xof) -> Result<(Self, Vec<u8>), Error> {
        let ((layout, runs), table) = (shape.query(items.len())?, shape.table());
        let bins: Vec<u64> = items.iter().flat_map(|item| table.bins_of(item.keyword())).collect();
        let mut bins = Zeroizing::new(bins);
        bins.sort_unstable();
        bins.dedup();
        let Query { bytes, extractor } = Query::new(layout, runs, &bins, random)?;
        Ok((Self { table, items, bins, extractor }, bytes))
    }

    /// The size of the answer.
    pub fn answer_bytes(&self) -> usize {
        self.extractor.answer_bytes()
    }

    /// Each item's label, or `None` for one that is not in the table.
    pub fn labels(&self, answer: &[u8]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let bins: Option<Vec<Vec<u8>>> = self.extractor.extract(answer)?.into_iter().collect();
        let bins = bins.ok_or(Error::Unplaced)?;
        let label = |item: &Item| {
            let value = self.table.bins_of(item.keyword()).into_iter().find_map(|bin| {
                self.table.find(item.keyword(), &bins[self.bins.binary_search(&bin).ok()?])
            });
            value.map(|value| item.open(value).ok_or(Error::CorruptAnswer)).transpose()
        };
        self.items.iter().map(label).collect()
    }
}
