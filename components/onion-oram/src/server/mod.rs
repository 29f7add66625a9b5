//! The server, which keeps one store in a set of files.
//!
//! | File | Holds |
//! |---|---|
//! | `head` | The shape, the version and the head. Replacing it commits a step |
//! | `entry-V` | The log, from the last checkpoint |
//! | `key-N` | A switching key |
//! | `bucket-B-V` | Bucket B as step V wrote it. An empty bucket has no file |
//! | `refreshed-N` | The blocks of a leaf's refresh, from number N |
//!
//! A step overwrites nothing that the state before it needs.

pub(crate) mod evaluator;

use evaluator::{Chunk, Evaluator};
use omr_ring::{DecodeError, kernel::Isa};

use crate::{
    Call, Error, Shape,
    shape::{Head, PAGE_BYTES, ROOT, Step, decode_numbers},
    take,
};

/// The file that changes with every step.
pub const HEAD: &str = "head";
const HEAD_BYTES: usize = Shape::BYTES + 8 + 32;

/// One store's files, each a list of equal-sized items. Only one request may use them at a time.
pub trait Files {
    /// Why a file or a request failed.
    type Error: From<Error>;

    /// Whether the file is there.
    fn exists(&self, name: &str) -> Result<bool, Self::Error>;
    /// One item.
    fn read(&self, name: &str, item_bytes: usize, item: usize) -> Result<Vec<u8>, Self::Error>;
    /// Replaces a file, whole or not at all, and durably.
    fn write(&self, name: &str, item_bytes: usize, items: &[u8]) -> Result<(), Self::Error>;
    /// Deletes every file whose name is not accepted.
    fn retain(&self, accept: &dyn Fn(&str) -> bool) -> Result<(), Self::Error>;
    /// Fails unless a store of this shape may be made.
    fn admit(&self, shape: &Shape) -> Result<(), Self::Error>;
    /// Fails if the request has been cancelled.
    fn proceed(&self) -> Result<(), Self::Error>;
}

/// The most that a store's files take, with a bucket and a checkpoint that are being replaced.
pub fn disk_bytes(shape: &Shape) -> u64 {
    let keys: usize = (0..shape.key_steps()).map(|number| key_bytes(shape, number)).sum();
    let access = shape.entry_bytes(&Step::Announce) + shape.entry_bytes(&Step::Store(0));
    let log = shape.set().a * access + 2 * shape.entry_bytes(&Step::Leaf(0));
    let buckets = (2 * shape.leaves() * shape.slots()) as u64 * slot_bytes(shape) as u64;
    buckets + (keys + log + 2 * shape.set().z * shape.block_bytes()) as u64
}

/// Splits `bytes`, which must be exactly as long as these parts.
fn split<const N: usize>(mut bytes: &[u8], sizes: [usize; N]) -> Result<[&[u8]; N], DecodeError> {
    DecodeError::check_length(bytes, sizes.iter().sum())?;
    Ok(sizes.map(|size| bytes.split_off(..size).expect("the length was checked")))
}

fn key_bytes(shape: &Shape, number: usize) -> usize {
    shape.set().ring.seeded_bytes(shape.set().key_rows(number))
}

fn slot_bytes(shape: &Shape) -> usize {
    shape.chunks() * 8 * shape.set().ring.degree
}

struct Store<'a, F> {
    files: &'a F,
    shape: Shape,
    version: u64,
    head: Head,
}

/// Whether a store has been made. One that has lost its head fails to open, and must not be taken for a
/// new one.
pub fn exists<F: Files>(files: &F) -> Result<bool, F::Error> {
    Ok(files.exists(HEAD)? || files.exists("key-1")?)
}

/// Answers a request, on the current rayon pool.
pub fn respond<F: Files>(files: &F, call: Call, mut message: &[u8]) -> Result<Vec<u8>, F::Error> {
    let existing = exists(files)?.then(|| files.read(HEAD, HEAD_BYTES, 0)).transpose()?;
    let existing = existing.map(|bytes| Store::from_bytes(files, &bytes)).transpose()?;
    if call == Call::Log {
        let [mut since] = split(message, [8]).map_err(Error::from)?;
        let since = u64::from_le_bytes(take(&mut since).map_err(Error::from)?);
        return existing.map_or(Ok(Vec::new()), |store| store.log(since));
    }
    let shape = Shape::from_bytes(take(&mut message).map_err(Error::from)?)?;
    let head: Head = take(&mut message).map_err(Error::from)?;
    let store = match existing {
        Some(store) => store,
        None if call == Call::Create => Store { files, shape, version: 0, head: [0; 32] },
        None => return Err(Error::Conflict.into()),
    };
    if (shape, head) != (store.shape, store.head) {
        let is_repeat = call != Call::Read && store.ends_with(message);
        return if is_repeat { Ok(Vec::new()) } else { Err(Error::Conflict.into()) };
    }
    match call {
        Call::Read => store.read(message),
        _ => store.commit(message).map(|()| Vec::new()),
    }
}

impl<'a, F: Files> Store<'a, F> {
    fn from_bytes(files: &'a F, mut bytes: &[u8]) -> Result<Self, Error> {
        let shape = Shape::from_bytes(take(&mut bytes)?)?;
        let version = u64::from_le_bytes(take(&mut bytes)?);
        Ok(Self { files, shape, version, head: take(&mut bytes)? })
    }

    fn to_bytes(&self) -> Vec<u8> {
        [&self.shape.to_bytes()[..], &self.version.to_le_bytes(), &self.head].concat()
    }

    fn entry(&self, version: u64) -> Result<Vec<u8>, F::Error> {
        let size = self.shape.entry_bytes(&self.shape.step(version));
        self.files.read(&format!("entry-{version}"), size, 0)
    }

    /// Whether the last step was committed with the entry that starts `message`.
    fn ends_with(&self, message: &[u8]) -> bool {
        self.version.checked_sub(1).map(|last| self.shape.step(last)).is_some_and(|step| {
            message.len() >= self.shape.entry_bytes(&step)
                && self.shape.head(&step, message) == self.head
        })
    }

    fn log(&self, since: u64) -> Result<Vec<u8>, F::Error> {
        let mut page = self.to_bytes();
        for version in since.max(self.shape.base(self.version))..self.version {
            if page.len() < PAGE_BYTES {
                page.extend(self.entry(version)?);
            }
        }
        Ok(page)
    }

    /// The name of a bucket's file, unless it is empty. The schedule tells.
    fn bucket_file(&self, bucket: usize) -> Option<String> {
        for version in (0..self.version).rev() {
            let written = match self.shape.step(version) {
                Step::Merge { target, empties_parent: true } if target / 2 == bucket => {
                    return None;
                }
                Step::Merge { target, .. } | Step::Leaf(target) => target,
                Step::Root => ROOT,
                _ => continue,
            };
            if written == bucket {
                return Some(format!("bucket-{bucket}-{version}"));
            }
        }
        None
    }

    /// The chunks of each of these slots.
    fn slots(&self, bucket: usize, slots: &[usize]) -> Result<Vec<Vec<Chunk>>, F::Error> {
        // In order, so that none is named twice.
        if !slots.is_sorted_by(|a, b| a < b) || slots.last() >= Some(&self.shape.slots()) {
            return Err(Error::Unscheduled.into());
        }
        let (file, size) = (self.bucket_file(bucket), slot_bytes(&self.shape));
        let chunk =
            |bytes: &[u8]| bytes.as_chunks().0.iter().map(|&x| u32::from_le_bytes(x)).collect();
        let slot = |&slot: &usize| {
            let bytes = match &file {
                Some(name) => self.files.read(name, size, slot)?,
                None => vec![0; size],
            };
            Ok(bytes.chunks(size / self.shape.chunks()).map(chunk).collect())
        };
        slots.iter().map(slot).collect()
    }

    fn read(&self, message: &[u8]) -> Result<Vec<u8>, F::Error> {
        let (shape, evaluator) = (self.shape, Evaluator::new(self.shape.set(), Isa::detect()));
        let step = shape.step(self.version);
        let (leaves, count) = match &step {
            Step::Store(_) => (shape.leaves()..2 * shape.leaves(), shape.levels() - 1),
            Step::Refresh { leaf, blocks } => (*leaf..leaf + 1, blocks.len()),
            _ => return Err(Error::Unscheduled.into()),
        };
        let [leaf, slots] = split(message, [2, 2 * count]).map_err(Error::from)?;
        let leaf =
            decode_numbers(leaf).find(|leaf| leaves.contains(leaf)).ok_or(Error::Unscheduled)?;
        let slots: Vec<usize> = decode_numbers(slots).collect();
        let chunks = match step {
            // Algorithm 1, lines 14 to 20.
            Step::Store(_) => {
                let mut sums = vec![evaluator.zero(); shape.chunks()];
                for (bucket, slot) in shape.path(leaf).zip(slots) {
                    let chunks = self.slots(bucket, &[slot])?.concat();
                    sums.iter_mut().zip(&chunks).for_each(|(sum, chunk)| evaluator.add(sum, chunk));
                }
                sums
            }
            _ => self.slots(leaf, &slots)?.concat(),
        };
        let mut reply = Vec::new();
        chunks.iter().for_each(|chunk| evaluator.reply(chunk, &mut reply));
        Ok(reply)
    }

    fn commit(mut self, message: &[u8]) -> Result<(), F::Error> {
        let (shape, step) = (self.shape, self.shape.step(self.version));
        let ring = shape.set().ring;
        let packed = ring.seeded_bytes(shape.bits(&step).div_ceil(ring.degree));
        let (picks, rest) = match &step {
            Step::Key(number) => (0, key_bytes(&shape, *number)),
            Step::Announce | Step::Store(_) => (0, 0),
            Step::Refresh { blocks, .. } => (0, blocks.len() * shape.block_bytes()),
            Step::Root | Step::Leaf(_) => (0, packed),
            Step::Merge { .. } => (2 * shape.slots(), packed),
        };
        let [entry, picks, rest] =
            split(message, [shape.entry_bytes(&step), picks, rest]).map_err(Error::from)?;
        match &step {
            Step::Key(number) => {
                ring.expand(rest, shape.set().key_rows(*number)).map_err(Error::from)?;
                if self.version == 0 {
                    self.files.admit(&shape)?;
                }
                self.files.write(&format!("key-{number}"), rest.len(), rest)?;
            }
            Step::Announce | Step::Store(_) => {}
            Step::Refresh { blocks, .. } => {
                self.files.write(
                    &format!("refreshed-{}", blocks.start),
                    shape.block_bytes(),
                    rest,
                )?;
            }
            Step::Root => self.permute(&step, ROOT, picks, rest)?,
            Step::Merge { target, .. } | Step::Leaf(target) => {
                self.permute(&step, *target, picks, rest)?;
            }
        }
        self.files.write(&format!("entry-{}", self.version), entry.len(), entry)?;
        let is_evicting = shape.evicted(self.version).is_some();
        (self.version, self.head) = (self.version + 1, shape.head(&step, entry));
        self.files.write(HEAD, HEAD_BYTES, &self.to_bytes())?;
        if is_evicting { self.files.retain(&|name| self.needs(name)) } else { Ok(()) }
    }

    fn needs(&self, name: &str) -> bool {
        let mut parts = name.split('-');
        match (parts.next(), parts.next().and_then(|number| number.parse::<u64>().ok())) {
            (Some("entry"), Some(version)) => version >= self.shape.base(self.version),
            (Some("bucket"), Some(bucket)) => {
                self.bucket_file(bucket as usize).is_some_and(|file| file == name)
            }
            (Some("refreshed"), _) => self.shape.evicted(self.version).is_some(),
            (kind, _) => kind == Some("key") || kind == Some(HEAD),
        }
    }

    /// The blocks that the client uploaded for this step.
    fn uploads(&self, step: &Step) -> Result<Vec<Vec<u8>>, F::Error> {
        let shape = self.shape;
        match step {
            Step::Root => {
                let stores = (self.version + 1 - 2 * shape.set().a as u64..self.version).step_by(2);
                let note = shape.note_bytes(&Step::Store(0));
                stores.map(|version| Ok(self.entry(version)?.split_off(note))).collect()
            }
            Step::Leaf(_) => {
                let blocks = shape.pieces().flat_map(|piece| {
                    let name = format!("refreshed-{}", piece.start);
                    (0..piece.len()).map(move |i| self.files.read(&name, shape.block_bytes(), i))
                });
                blocks.collect()
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Writes the next file of `bucket`.
    fn permute(
        &self,
        step: &Step,
        bucket: usize,
        picks: &[u8],
        packed: &[u8],
    ) -> Result<(), F::Error> {
        let (shape, set) = (self.shape, self.shape.set());
        let evaluator = Evaluator::new(set, Isa::detect());
        let mut columns = vec![Vec::new(); shape.chunks()];
        for block in self.uploads(step)? {
            let chunks = columns.iter_mut().zip(block.chunks(set.chunk_bytes()));
            chunks.for_each(|(column, bytes)| column.push(evaluator.encode(bytes)));
        }
        let picks: Vec<usize> = decode_numbers(picks).collect();
        for (picks, source) in picks.chunks(set.z).zip([bucket / 2, bucket]) {
            for slot in self.slots(source, picks)? {
                columns.iter_mut().zip(slot).for_each(|(column, chunk)| column.push(chunk));
            }
        }
        columns.iter_mut().for_each(|column| column.resize(shape.slots(), evaluator.zero()));

        let key = |number| self.files.read(&format!("key-{number}"), key_bytes(&shape, number), 0);
        let keys =
            evaluator.keys(&(0..shape.key_steps()).map(key).collect::<Result<Vec<_>, _>>()?)?;
        evaluator
            .permute(&mut columns, (packed, shape.uploads(step)), &keys, || self.files.proceed())?;

        let mut bytes = Vec::with_capacity(shape.slots() * slot_bytes(&shape));
        for slot in 0..shape.slots() {
            for column in &mut columns {
                bytes.extend(
                    std::mem::take(&mut column[slot]).into_iter().flat_map(u32::to_le_bytes),
                );
            }
        }
        self.files.write(&format!("bucket-{bucket}-{}", self.version), slot_bytes(&shape), &bytes)
    }
}
