//! Look-up by keyword (§5): a cuckoo table whose bins are the entries of a database.
//!
//! A keyword's value is in one of two bins, beside its fingerprint. A client fetches both bins,
//! hit or miss, and so takes two places of a batch for each keyword.

use omr_ring::Xof;

/// The keywords in a bin. With two choices of four places, tables fill to over 95 %.
const WAYS: usize = 4;
/// The places that an insertion looks at. Keywords that were chosen to collide could make it all.
const MAX_SEARCH: usize = 1024;
const FINGERPRINT_BYTES: usize = 16;
const EMPTY: Fingerprint = [0; FINGERPRINT_BYTES];

type Fingerprint = [u8; FINGERPRINT_BYTES];

/// The public shape of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The number of bins, at least one.
    pub bins: u64,
    /// The size of every value.
    pub value_bytes: usize,
    /// Keys the hash, so that a table that has jammed can be built again another way.
    pub salt: [u8; 16],
}

impl Shape {
    /// The keywords that fill it to 90 %.
    pub fn capacity(&self) -> u64 {
        self.bins * WAYS as u64 * 9 / 10
    }

    /// The payload size of the database.
    pub fn bin_bytes(&self) -> usize {
        WAYS * self.place_bytes()
    }

    /// The two entries to fetch for `keyword`.
    pub fn bins_of(&self, keyword: &[u8]) -> [u64; 2] {
        self.choices(&self.fingerprint(keyword))
    }

    /// The value of `keyword`, if this fetched bin holds it.
    pub fn find<'a>(&self, keyword: &[u8], bin: &'a [u8]) -> Option<&'a [u8]> {
        let fingerprint = self.fingerprint(keyword);
        bin.chunks_exact(self.place_bytes()).find_map(|place| place.strip_prefix(&fingerprint[..]))
    }

    fn place_bytes(&self) -> usize {
        FINGERPRINT_BYTES + self.value_bytes
    }

    fn fingerprint(&self, keyword: &[u8]) -> Fingerprint {
        Xof::new("pirana/keyword", &[&self.salt, keyword]).array()
    }

    fn choices(&self, fingerprint: &Fingerprint) -> [u64; 2] {
        let words = fingerprint.as_chunks().0;
        [0, 1].map(|i| {
            ((u128::from(u64::from_le_bytes(words[i])) * u128::from(self.bins)) >> 64) as u64
        })
    }
}

/// No place can be freed for a keyword. The table is unchanged; build a larger one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the keyword table is full")]
pub struct TableFull;

/// The server's table. Each change names the bins that it touched, so that only their runs need
/// encoding again.
pub struct Table {
    shape: Shape,
    bytes: Vec<u8>,
}

impl Table {
    /// An empty table.
    pub fn new(shape: Shape) -> Self {
        Self { shape, bytes: vec![0; shape.bins as usize * shape.bin_bytes()] }
    }

    /// The table whose bins these are, end to end.
    ///
    /// # Panics
    /// If they do not have the shape's size.
    pub fn from_bytes(shape: Shape, bytes: Vec<u8>) -> Self {
        assert_eq!(bytes.len(), shape.bins as usize * shape.bin_bytes());
        Self { shape, bytes }
    }

    /// The same keywords and values in another number of bins.
    pub fn resized(&self, bins: u64) -> Result<Self, TableFull> {
        let mut table = Self::new(Shape { bins, ..self.shape });
        for place in self.taken() {
            table.put(self.fingerprint_at(place), self.value_at(place))?;
        }
        Ok(table)
    }

    /// The number of keywords.
    pub fn count(&self) -> usize {
        self.taken().count()
    }

    /// The value of `keyword`.
    pub fn get(&self, keyword: &[u8]) -> Option<&[u8]> {
        self.place_of(&self.shape.fingerprint(keyword)).map(|place| self.value_at(place))
    }

    /// The payloads of the database, in order.
    pub fn bins(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.shape.bin_bytes())
    }

    /// Adds `keyword`, or changes its value.
    ///
    /// # Panics
    /// If `value` has the wrong size.
    pub fn insert(&mut self, keyword: &[u8], value: &[u8]) -> Result<Vec<u64>, TableFull> {
        assert_eq!(value.len(), self.shape.value_bytes);
        self.put(&self.shape.fingerprint(keyword), value)
    }

    fn put(&mut self, fingerprint: &Fingerprint, value: &[u8]) -> Result<Vec<u64>, TableFull> {
        let path = match self.place_of(fingerprint) {
            Some(place) => vec![place],
            None => self.eviction_path(fingerprint).ok_or(TableFull)?,
        };
        let size = self.shape.place_bytes();
        for step in path.windows(2) {
            self.bytes.copy_within(step[1] * size..(step[1] + 1) * size, step[0] * size);
        }
        self.bytes[path[path.len() - 1] * size..][..size]
            .copy_from_slice(&[fingerprint, value].concat());
        Ok(path.iter().map(|place| (place / WAYS) as u64).collect())
    }

    /// Removes `keyword`, and returns its bin if it was there.
    pub fn remove(&mut self, keyword: &[u8]) -> Option<u64> {
        self.place_of(&self.shape.fingerprint(keyword)).map(|place| self.clear(place))
    }

    /// Removes all but these keywords, and returns the bin of each that went.
    pub fn retain<'a>(&mut self, keywords: impl IntoIterator<Item = &'a [u8]>) -> Vec<u64> {
        let kept: std::collections::HashSet<Fingerprint> =
            keywords.into_iter().map(|keyword| self.shape.fingerprint(keyword)).collect();
        let others = self.taken().filter(|&place| !kept.contains(self.fingerprint_at(place)));
        others.collect::<Vec<_>>().into_iter().map(|place| self.clear(place)).collect()
    }

    fn clear(&mut self, place: usize) -> u64 {
        let size = self.shape.place_bytes();
        self.bytes[place * size..][..size].fill(0);
        (place / WAYS) as u64
    }

    /// The places that hold a keyword.
    fn taken(&self) -> impl Iterator<Item = usize> {
        (0..self.shape.bins as usize * WAYS).filter(|&place| *self.fingerprint_at(place) != EMPTY)
    }

    fn value_at(&self, place: usize) -> &[u8] {
        &self.bytes[place * self.shape.place_bytes() + FINGERPRINT_BYTES..]
            [..self.shape.value_bytes]
    }

    fn fingerprint_at(&self, place: usize) -> &Fingerprint {
        self.bytes[place * self.shape.place_bytes()..]
            .first_chunk()
            .expect("a place starts with one")
    }

    fn places(&self, fingerprint: &Fingerprint) -> impl Iterator<Item = usize> + use<> {
        self.shape
            .choices(fingerprint)
            .into_iter()
            .flat_map(|bin| bin as usize * WAYS..(bin as usize + 1) * WAYS)
    }

    fn place_of(&self, fingerprint: &Fingerprint) -> Option<usize> {
        self.places(fingerprint).find(|&place| self.fingerprint_at(place) == fingerprint)
    }

    /// Breadth-first search for a shortest chain of moves: an empty place first, then each place
    /// whose keyword moves into the one before, ending with a place for `fingerprint`.
    fn eviction_path(&self, fingerprint: &Fingerprint) -> Option<Vec<usize>> {
        let mut came_from = std::collections::HashMap::new();
        let mut queue: std::collections::VecDeque<_> =
            self.places(fingerprint).map(|place| (place, None)).collect();
        while let Some((place, from)) = queue.pop_front().filter(|_| came_from.len() < MAX_SEARCH) {
            if came_from.contains_key(&place) {
                continue;
            }
            came_from.insert(place, from);
            match self.fingerprint_at(place) {
                &EMPTY => {
                    return Some(
                        std::iter::successors(Some(place), |place| came_from[place]).collect(),
                    );
                }
                resident => queue.extend(self.places(resident).map(|next| (next, Some(place)))),
            }
        }
        None
    }
}
