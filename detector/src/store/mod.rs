//! The data folder.
//!
//! `blocks` is the commit log. Rows, records and indexes are synced before their block is added to
//! it, so after a crash whatever lies past its end is cut off and indexed again.

mod batches;
pub(crate) mod board;
mod index;
mod item_file;
mod manifest;
mod view;

use std::{
    fs::{self, File},
    path::Path,
    sync::{RwLock, RwLockReadGuard},
};

use board::Board;
use item_file::ItemFile;
pub(crate) use manifest::Manifest;
use omr::{
    compact::Clue,
    screen::{LANES, Screen},
};
use omr_ring::kernel::Isa;
use rayon::prelude::*;
pub(crate) use view::{Unit, View};
use zcash_omr::{
    Network, Pool,
    internals::{Mark, Record, Status, VERSION, display_hash},
};

use crate::{
    block::Block,
    error::{At, Error, Result},
    source::TreeState,
};

/// A block in the commit log: its mark, then the sizes of the Sapling and Ironwood trees after it.
#[derive(Clone, Copy)]
struct Link {
    mark: Mark,
    trees: [u64; 2],
}

impl Link {
    const BYTES: usize = Mark::BYTES + 16;

    fn to_bytes(self) -> Vec<u8> {
        [&self.mark.to_bytes()[..], self.trees.map(u64::to_le_bytes).as_flattened()].concat()
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let trees = bytes[Mark::BYTES..].as_chunks().0;
        Self {
            mark: Mark::from_bytes(bytes).expect("a whole item"),
            trees: [0, 1].map(|i| u64::from_le_bytes(trees[i])),
        }
    }
}

struct Chain {
    /// From the block before the first, so never empty.
    links: Vec<Link>,
    /// Counts rollbacks, so that a reader knows when files changed under it.
    generation: u64,
}

impl Chain {
    fn tip(&self) -> Link {
        self.links[self.links.len() - 1]
    }

    fn index_of(&self, height: u32) -> Option<usize> {
        height
            .checked_sub(self.links[0].mark.height)
            .map(|index| index as usize)
            .filter(|&index| index < self.links.len())
    }
}

/// One thread writes, and any number read.
pub(crate) struct Store {
    network: Network,
    chain: RwLock<Chain>,
    blocks: ItemFile,
    records: ItemFile,
    board: Board,
    screen: Screen,
    _lock: File,
}

impl Store {
    /// Opens or creates the folder. `base` gives the block before the first, for a new one.
    pub(crate) fn open(
        folder: &Path,
        network: Network,
        cache_bytes: u64,
        base: impl FnOnce() -> Result<TreeState>,
    ) -> Result<Self> {
        fs::create_dir_all(folder).at(folder)?;
        let lock = File::create(folder.join("lock")).at(folder)?;
        lock.try_lock().map_err(|_| {
            Error::Config(format!(
                "{}: another detector is using this data folder",
                folder.display()
            ))
        })?;
        let manifest = match Manifest::read(folder, network)? {
            Some(manifest) => manifest,
            None if ["blocks", "records", "rows"].iter().any(|name| folder.join(name).exists()) => {
                return Err(Error::Config(format!(
                    "{}: the folder has data but no manifest.json: restore that, or use an empty folder",
                    folder.display()
                )));
            }
            None => Manifest::create(folder, network, base()?)?,
        };
        let TreeState { height, hash, sapling_size, ironwood_size } = manifest.base;
        let base = Link {
            mark: Mark { height, hash, rows: 0, records: 0 },
            trees: [sapling_size, ironwood_size],
        };
        let store = Self {
            network,
            chain: RwLock::new(Chain { links: vec![base], generation: 0 }),
            blocks: ItemFile::open(folder, "blocks", Link::BYTES)?,
            records: ItemFile::open(folder, "records", Record::BYTES)?,
            board: Board::open(folder, Record::ENTRY_BYTES, cache_bytes)?,
            screen: Screen::new(&manifest.decoy_seed, Isa::detect()),
            _lock: lock,
        };
        store.recover()?;
        Ok(store)
    }

    /// Loads the commit log as far as it is sound and the other files back it.
    fn recover(&self) -> Result<()> {
        let (logged, rows, records) =
            (self.blocks.len()?, self.board.stored_rows()?, self.records.len()?);
        let log = match self.blocks.read(0..logged) {
            Err(Error::Corrupt { item, .. }) => self.blocks.read(0..item),
            log => log,
        }?;
        let links = log.chunks_exact(Link::BYTES).map(Link::from_bytes);
        let links: Vec<Link> = links
            .take_while(|link| link.mark.rows <= rows && link.mark.records <= records)
            .collect();
        if (links.len() as u64) < logged {
            tracing::warn!(
                blocks = logged - links.len() as u64,
                "the data folder is damaged; indexing its last blocks again"
            );
        }
        self.chain.write().expect("no writer panics").links.extend(links);
        self.roll_back(self.tip().height)
    }

    fn chain(&self) -> RwLockReadGuard<'_, Chain> {
        self.chain.read().expect("no writer panics")
    }

    pub(crate) fn start_height(&self) -> u32 {
        self.chain().links[0].mark.height + 1
    }

    pub(crate) fn tip(&self) -> Mark {
        self.chain().tip().mark
    }

    pub(crate) fn hash_at(&self, height: u32) -> Option<[u8; 32]> {
        let chain = self.chain();
        chain.index_of(height).map(|index| chain.links[index].mark.hash)
    }

    pub(crate) fn status(&self) -> Status {
        let Mark { height, hash, rows, records } = self.tip();
        let (network, start_height) = (self.network.to_string(), self.start_height());
        Status {
            version: VERSION,
            network,
            start_height,
            tip_height: height,
            tip_hash: display_hash(&hash),
            rows,
            records,
        }
    }

    /// Loads a little more of the newest index into memory. Returns whether there was any.
    pub(crate) fn warm(&self) -> Result<bool> {
        self.board.warm()
    }

    /// Adds blocks that follow the tip. After an error the store is as it was.
    pub(crate) fn append(&self, blocks: Vec<Block>) -> Result<()> {
        let (first, logged) = {
            let chain = self.chain();
            (chain.tip(), chain.links.len() as u64 - 1)
        };
        let (mut link, mut links) = (first, Vec::new());
        let (mut records, mut clues, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        for block in blocks {
            assert_eq!(block.parent, link.mark.hash, "the follower checks that blocks connect");
            for (clue, target) in block.rows {
                clues.push(clue);
                targets.push(target.map(|target| records.len() + target));
            }
            for mut record in block.records {
                let size = &mut link.trees[usize::from(record.pool == Pool::Ironwood)];
                (record.position, *size) = (*size, *size + 1);
                records.push(record.to_bytes());
            }
            let (rows, count) =
                (first.mark.rows + clues.len() as u64, first.mark.records + records.len() as u64);
            link.mark =
                Mark { height: link.mark.height + 1, hash: block.hash, rows, records: count };
            links.push(link);
        }

        let blanked = blank_wildcards(&self.screen, &mut clues);
        if blanked > 0 {
            tracing::warn!(blanked, "blanked wildcard clues");
        }
        let blank = Clue::blank();
        let entry = |(clue, target): (&Clue, &Option<usize>)| match target {
            Some(target) if *clue != blank => [&records[*target][..], &clue.hash()].concat(),
            _ => vec![0; Record::ENTRY_BYTES],
        };
        let entries: Vec<Vec<u8>> = clues.par_iter().zip(&targets).map(entry).collect();
        self.board.append(first.mark.rows, &clues, &entries)?;
        self.records.write(first.mark.records, &records.concat())?;
        self.board.sync()?;
        self.records.sync()?;

        let log: Vec<u8> = links.iter().flat_map(|link| link.to_bytes()).collect();
        if let Err(cause) = self.blocks.write(logged, &log).and_then(|()| self.blocks.sync()) {
            // Part of the log may be written, and must not outlive the data that it describes.
            self.blocks.truncate(logged)?;
            return Err(cause);
        }
        self.chain.write().expect("no writer panics").links.extend(links);
        Ok(())
    }

    /// Forgets every block above `height`. Nothing older is rebuilt.
    pub(crate) fn roll_back(&self, height: u32) -> Result<()> {
        let index = self.chain().index_of(height).expect("the fork is on our chain");
        self.blocks.truncate(index as u64)?;
        let tip = {
            let mut chain = self.chain.write().expect("no writer panics");
            chain.links.truncate(index + 1);
            chain.generation += 1;
            chain.tip().mark
        };
        self.blocks.sync()?;
        self.records.truncate(tip.records)?;
        self.board.truncate(tip.rows)
    }
}

/// Screens on every core.
pub(crate) fn blank_wildcards(screen: &Screen, clues: &mut [Clue]) -> usize {
    clues.par_chunks_mut(LANES).map(|clues| screen.blank_wildcards(clues)).sum()
}
