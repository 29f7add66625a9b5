//! What the client knows: the paper's `pos` and `id`, and the root. It changes only by log entries, and
//! every random choice comes from the last entry's seed.

use omr_ring::Xof;
use zeroize::{Zeroize, ZeroizeOnDrop, Zeroizing};

use super::secrets::{Bytes, Stamp};
use crate::{
    Error, Shape,
    shape::{Head, NAME_BYTES, ROOT, SEED_BYTES, Step, decode_numbers, encode_numbers},
    take,
};

pub(crate) type Name = [u8; NAME_BYTES];
const NO_NAME: Name = [0; NAME_BYTES];

/// What a slot holds: one of these, or the address of a record.
type Slot = usize;
const DUMMY: Slot = 0xffff;
const TOUCHED: Slot = 0xfffe;

#[derive(Clone, Zeroize)]
pub(crate) struct Record {
    name: Name,
    pub(crate) stamp: Stamp,
    leaf: usize,
}

const FREE: Record = Record { name: NO_NAME, stamp: [0; 8], leaf: 0 };

/// A bucket's next permutation.
#[derive(ZeroizeOnDrop)]
pub(crate) struct Shuffle {
    /// For a merge, the Z slots of the parent and then the Z of the target.
    pub(crate) picks: Vec<usize>,
    inputs: Vec<Slot>,
    /// Output j is input `order[j]`.
    pub(crate) order: Vec<usize>,
}

impl Shuffle {
    pub(crate) fn is_real(&self, input: usize) -> bool {
        self.inputs[input] != DUMMY
    }
}

#[derive(Clone, ZeroizeOnDrop)]
pub(crate) struct State {
    #[zeroize(skip)]
    shape: Shape,
    /// The entries so far.
    pub(crate) version: u64,
    pub(crate) head: Head,
    seed: [u8; SEED_BYTES],
    /// By address.
    records: Vec<Record>,
    /// By bucket number. Until an eviction, the root's slots are the stored blocks in order.
    buckets: Vec<Vec<Slot>>,
    stored: Vec<Vec<u8>>,
    /// The name of the access that was last announced.
    announced: Name,
    /// The slots of the leaf that is being refreshed.
    pub(crate) refreshing: Vec<usize>,
}

/// Fisher and Yates, as far as the first `count` items.
fn shuffle(items: &mut [usize], count: usize, random: &mut Xof) {
    for i in 0..count {
        items.swap(i, i + random.below((items.len() - i) as u64) as usize);
    }
}

/// The stamp of the block that is stored with the entry that has this seed.
pub(crate) fn stamp(seed: &[u8]) -> Stamp {
    Xof::new("onion-oram/stamp", &[seed]).array()
}

impl State {
    pub(crate) fn new(shape: Shape) -> Self {
        Self {
            shape,
            version: 0,
            head: [0; 32],
            seed: [0; SEED_BYTES],
            records: vec![FREE; shape.capacity()],
            buckets: vec![vec![DUMMY; shape.slots()]; 2 * shape.leaves()],
            stored: Vec::new(),
            announced: NO_NAME,
            refreshing: Vec::new(),
        }
    }

    pub(crate) fn shape(&self) -> Shape {
        self.shape
    }

    pub(crate) fn step(&self) -> Step {
        self.shape.step(self.version)
    }

    /// What the note of the entry at `version` is bound to. A checkpoint stands alone, and any other
    /// follows only the entry that it was written after.
    pub(crate) fn link(&self, version: u64) -> Vec<u8> {
        let is_checkpoint = matches!(self.shape.step(version), Step::Leaf(_));
        [&version.to_le_bytes()[..], if is_checkpoint { &[0; 32] } else { &self.head }].concat()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &[u8]> {
        let names = self.records.iter().map(|Record { name, .. }| &name[1..][..name[0].into()]);
        names.filter(|name| !name.is_empty())
    }

    /// It compares all of every name, so that it takes as long for each.
    fn address(&self, name: &Name) -> Option<usize> {
        self.records.iter().enumerate().fold(None, |found, (address, record)| {
            let difference = record.name.iter().zip(name).fold(0, |any, (x, y)| any | (x ^ y));
            if difference == 0 { Some(address) } else { found }
        })
    }

    pub(crate) fn has_room(&self) -> bool {
        self.address(&NO_NAME).is_some()
    }

    /// The record that was announced, if there is one, and its block if that is in the root.
    pub(crate) fn announced(&self) -> Option<(&Record, Option<&[u8]>)> {
        let address = self.address(&self.announced)?;
        let place = self.buckets[ROOT].iter().position(|&slot| slot == address);
        Some((&self.records[address], place.map(|place| &self.stored[place][..])))
    }

    /// The record in a slot, unless it is a dummy.
    pub(crate) fn record(&self, bucket: usize, slot: usize) -> Option<&Record> {
        self.records.get(self.buckets[bucket][slot])
    }

    fn random(&self, purpose: &str) -> Xof {
        Xof::new(purpose, &[&self.seed])
    }

    fn random_leaf(&self, random: &mut Xof) -> usize {
        self.shape.leaves() + random.below(self.shape.leaves() as u64) as usize
    }

    /// `count` untouched slots of a bucket, ascending: all with a wanted block, and random dummies.
    fn pick(
        &self,
        (bucket, count): (usize, usize),
        is_wanted: impl Fn(usize) -> bool,
        random: &mut Xof,
    ) -> Result<Vec<usize>, Error> {
        let slots = &self.buckets[bucket];
        let those = |test: &dyn Fn(Slot) -> bool| -> Vec<usize> {
            (0..slots.len()).filter(|&slot| test(slots[slot])).collect()
        };
        let mut picks = those(&|slot| slot < TOUCHED && is_wanted(slot));
        let mut dummies = Zeroizing::new(those(&|slot| slot == DUMMY));
        let padding = count.checked_sub(picks.len()).filter(|&padding| padding <= dummies.len());
        let padding = padding.ok_or(Error::Overflow)?;
        shuffle(&mut dummies, padding, random);
        picks.extend(&dummies[..padding]);
        picks.sort_unstable();
        Ok(picks)
    }

    /// Algorithm 1, lines 1 to 12: the announced access's leaf, and a slot of each bucket on its path. A
    /// name with no record takes a random path.
    pub(crate) fn touches(&self) -> Result<(usize, Vec<usize>), Error> {
        let (address, mut random) =
            (self.address(&self.announced), self.random("onion-oram/touch"));
        let leaf = self.random_leaf(&mut random);
        let leaf = address.map_or(leaf, |address| self.records[address].leaf);
        let touch = |bucket| Ok(self.pick((bucket, 1), |x| Some(x) == address, &mut random)?[0]);
        Ok((leaf, self.shape.path(leaf).map(touch).collect::<Result<_, Error>>()?))
    }

    /// The permutation of the next step, which must have one.
    pub(crate) fn shuffle(&self) -> Result<Shuffle, Error> {
        let (z, slots) = (self.shape.set().z, self.shape.slots());
        let mut random = self.random("onion-oram/shuffle");
        let (mut picks, mut inputs) = (Vec::new(), Vec::with_capacity(slots));
        match self.step() {
            Step::Merge { target, .. } => {
                let height = self.shape.leaves().ilog2() - target.ilog2();
                let is_below = |address: usize| self.records[address].leaf >> height == target;
                for bucket in [target / 2, target] {
                    let own = self.pick((bucket, z), is_below, &mut random)?;
                    inputs.extend(own.iter().map(|&slot| self.buckets[bucket][slot]));
                    picks.extend(own);
                }
            }
            Step::Leaf(leaf) => {
                inputs.extend(self.refreshing.iter().map(|&slot| self.buckets[leaf][slot]));
                inputs.resize(slots, DUMMY);
            }
            _ => inputs.extend(&self.buckets[ROOT]),
        }
        let mut order: Vec<usize> = (0..slots).collect();
        shuffle(&mut order, slots, &mut random);
        Ok(Shuffle { picks, inputs, order })
    }

    fn permute(&mut self, bucket: usize, shuffle: &Shuffle) {
        for (slot, &input) in self.buckets[bucket].iter_mut().zip(&shuffle.order) {
            *slot = shuffle.inputs[input];
        }
    }

    /// The content of the entry that ends an eviction with this permutation of `leaf`.
    pub(crate) fn checkpoint(&self, leaf: usize, shuffle: &Shuffle) -> Bytes {
        let mut after = self.clone();
        after.permute(leaf, shuffle);
        let mut bytes = Zeroizing::new(Vec::with_capacity(self.shape.note_bytes(&self.step())));
        for Record { name, stamp, leaf } in &after.records {
            bytes.extend(name.iter().chain(stamp).chain(&(*leaf as u16).to_le_bytes()));
        }
        for bucket in &after.buckets[ROOT..] {
            bytes.extend(Zeroizing::new(encode_numbers(bucket.iter().copied())).iter());
        }
        bytes
    }

    /// Takes the entry at `version`, whose note has opened to `note`. It is the next, or a checkpoint.
    pub(crate) fn apply(
        &mut self,
        version: u64,
        entry: &[u8],
        mut note: &[u8],
    ) -> Result<(), Error> {
        let (step, seed) = (self.shape.step(version), take(&mut note)?);
        match step {
            Step::Key(_) | Step::Refresh { .. } => {}
            Step::Announce => self.announced = take(&mut note)?,
            Step::Store(place) => {
                self.store(place, note == [1], &seed)?;
                self.stored.push(entry[self.shape.note_bytes(&step)..].to_vec());
            }
            Step::Root => self.permute(ROOT, &self.shuffle()?),
            Step::Merge { target, empties_parent } => self.merge(target, empties_parent)?,
            Step::Leaf(_) => {
                for record in &mut self.records {
                    (record.name, record.stamp) = (take(&mut note)?, take(&mut note)?);
                    record.leaf = u16::from_le_bytes(take(&mut note)?).into();
                }
                let slots = self.buckets[ROOT..].iter_mut().flatten();
                slots.zip(decode_numbers(note)).for_each(|(slot, content)| *slot = content);
                self.stored.clear();
            }
        }
        (self.version, self.head, self.seed) = (version + 1, self.shape.head(&step, entry), seed);
        Ok(())
    }

    /// Lines 11 and 25 to 27.
    fn store(&mut self, place: usize, is_kept: bool, seed: &[u8]) -> Result<(), Error> {
        let (leaf, touches) = self.touches()?;
        for (bucket, slot) in self.shape.path(leaf).zip(touches) {
            self.buckets[bucket][slot] = TOUCHED;
        }
        if let Some(address) = self.address(&self.announced) {
            self.records[address] = FREE;
            self.buckets[ROOT].iter_mut().filter(|slot| **slot == address).for_each(|x| *x = DUMMY);
        }
        let leaf = self.random_leaf(&mut Xof::new("onion-oram/leaf", &[seed]));
        if let Some(address) = self.address(&NO_NAME).filter(|_| is_kept) {
            self.records[address] = Record { name: self.announced, stamp: stamp(seed), leaf };
            self.buckets[ROOT][place] = address;
        }
        Ok(())
    }

    fn merge(&mut self, target: usize, empties_parent: bool) -> Result<(), Error> {
        let (shuffle, z) = (self.shuffle()?, self.shape.set().z);
        self.permute(target, &shuffle);
        // The destination then picks exactly the slots that its sibling left.
        shuffle.picks[..z].iter().for_each(|&slot| self.buckets[target / 2][slot] = TOUCHED);
        if empties_parent {
            self.buckets[target / 2].fill(DUMMY);
            if target >= self.shape.leaves() {
                let mut random = self.random("onion-oram/refresh");
                self.refreshing = self.pick((target, z), |_| true, &mut random)?;
            }
        }
        Ok(())
    }
}
