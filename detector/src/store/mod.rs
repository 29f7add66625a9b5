//! The data folder.
//!
//! `blocks` is the commit log. Every other file is synced before a block is added to
//! it, so after a crash whatever lies past its end is cut off and indexed again.

mod batches;
pub(crate) mod board;
mod history;
mod index;
mod manifest;
mod nullifiers;
mod runs;
mod table;
mod tree;
mod view;

use std::{
    fs::{self, File},
    path::Path,
    sync::{RwLock, RwLockReadGuard},
};

use crate::item_file::ItemFile;
use board::Board;
use history::History;
pub(crate) use manifest::Manifest;
use omr::{
    compact::Clue,
    screen::{LANES, Screen},
};
use omr_ring::kernel::Isa;
use rayon::prelude::*;
use subtle::ConstantTimeEq;
pub(crate) use view::{LookUp, Unit, View};
use zcash_omr::{
    Network,
    internals::{Mark, Record, Status, VERSION, display_hash, tree::pool_index},
};

use crate::{
    block::Block,
    error::{At, Error, Result},
    source::TreeState,
};

/// A block in the commit log: its mark, then the size of the stash after it.
#[derive(Clone, Copy)]
struct Link {
    mark: Mark,
    stashed: u64,
}

impl Link {
    const BYTES: usize = Mark::BYTES + 8;

    fn to_bytes(self) -> Vec<u8> {
        [&self.mark.to_bytes()[..], &self.stashed.to_le_bytes()].concat()
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        Self {
            mark: Mark::from_bytes(bytes).expect("a whole item"),
            stashed: u64::from_le_bytes(*bytes.last_chunk().expect("a whole item")),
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
    history: History,
    board: Board,
    screen: Screen,
    _lock: File,
}

impl Store {
    /// Opens or creates the folder. `base` gives the block before the first, for a new one.
    pub(crate) fn open(
        folder: &Path,
        network: Network,
        decoy_seed: Option<&[u8; 32]>,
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
            None => Manifest::create(folder, network, base()?, decoy_seed)?,
        };
        if decoy_seed.is_some_and(|seed| seed.ct_ne(&manifest.decoy_seed).into()) {
            return Err(Error::Config(
                "the data folder has another decoy seed: use a new one for this seed".into(),
            ));
        }
        let TreeState { height, hash, trees } = manifest.base.clone();
        let sizes = trees.each_ref().map(|tree| tree.size);
        let mark = Mark { height, hash, rows: 0, records: 0, nullifiers: 0, trees: sizes };
        let base = Link { mark, stashed: 0 };
        let store = Self {
            network,
            chain: RwLock::new(Chain { links: vec![base], generation: 0 }),
            blocks: ItemFile::open(folder, "blocks", Link::BYTES)?,
            history: History::open(folder, &mark, trees, cache_bytes / 2)?,
            board: Board::open(folder, Record::ENTRY_BYTES, cache_bytes / 2)?,
            screen: Screen::new(&manifest.decoy_seed, Isa::detect()),
            _lock: lock,
        };
        store.recover()?;
        Ok(store)
    }

    /// Loads the commit log as far as it is sound and the other files back it.
    fn recover(&self) -> Result<()> {
        let (logged, rows, history_backs) =
            (self.blocks.len()?, self.board.stored_rows()?, self.history.backs()?);
        let log = match self.blocks.read(0..logged) {
            Err(Error::Corrupt { item, .. }) => self.blocks.read(0..item),
            log => log,
        }?;
        let links = log.chunks_exact(Link::BYTES).map(Link::from_bytes);
        let links: Vec<Link> =
            links.take_while(|link| link.mark.rows <= rows && history_backs(link)).collect();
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

    pub(crate) fn network(&self) -> Network {
        self.network
    }

    pub(crate) fn board(&self) -> &Board {
        &self.board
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
        let Mark { height, hash, rows, records, nullifiers, trees } = self.tip();
        let (network, start_height) = (self.network.to_string(), self.start_height());
        Status {
            version: VERSION,
            network,
            start_height,
            tip_height: height,
            tip_hash: display_hash(&hash),
            rows,
            records,
            nullifiers,
            sapling_tree_size: trees[0],
            ironwood_tree_size: trees[1],
        }
    }

    /// Loads a little more of the newest index into memory. Returns whether there was any.
    pub(crate) fn warm(&self) -> Result<bool> {
        Ok(self.board.warm()? | self.history.warm()?)
    }

    /// Adds blocks that follow the tip. After an error the store is as it was.
    pub(crate) fn append(&self, blocks: Vec<Block>) -> Result<()> {
        let (first, logged) = {
            let chain = self.chain();
            (chain.tip(), chain.links.len() as u64 - 1)
        };
        let (mut mark, mut marks) = (first.mark, Vec::new());
        let (mut records, mut spends) = (Vec::new(), Vec::new());
        let (mut clues, mut targets) = (Vec::new(), Vec::new());
        for block in blocks {
            assert_eq!(block.parent, mark.hash, "the follower checks that blocks connect");
            for (clue, target) in block.rows {
                clues.push(clue);
                targets.push(target.map(|target| records.len() + target));
                mark.rows += 1;
            }
            for mut spend in block.spends {
                spend.site.first_record += mark.records;
                spends.push(spend);
                mark.nullifiers += 1;
            }
            for mut record in block.records {
                let size = &mut mark.trees[pool_index(record.pool)];
                (record.position, *size) = (*size, *size + 1);
                records.push(record);
                mark.records += 1;
            }
            (mark.height, mark.hash) = (mark.height + 1, block.hash);
            marks.push(mark);
        }

        let blanked = blank_wildcards(&self.screen, &mut clues);
        if blanked > 0 {
            tracing::warn!(blanked, "blanked wildcard clues");
        }
        let blank = Clue::blank();
        let entry = |(clue, target): (&Clue, &Option<usize>)| match target {
            Some(target) if *clue != blank => {
                [&records[*target].to_bytes()[..], &clue.hash()].concat()
            }
            _ => vec![0; Record::ENTRY_BYTES],
        };
        let entries: Vec<Vec<u8>> = clues.par_iter().zip(&targets).map(entry).collect();
        self.board.append(first.mark.rows, &clues, &entries)?;
        let stashed = self.history.append(&first, &mark, &records, &spends)?;
        self.board.sync()?;
        self.history.sync()?;

        let link = |mark: Mark| {
            let more = stashed.partition_point(|&number| number < mark.nullifiers);
            Link { mark, stashed: first.stashed + more as u64 }
        };
        let links: Vec<Link> = marks.into_iter().map(link).collect();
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
            chain.tip()
        };
        self.blocks.sync()?;
        self.history.truncate(&tip)?;
        self.board.truncate(tip.mark.rows)
    }
}

/// Screens on every core.
pub(crate) fn blank_wildcards(screen: &Screen, clues: &mut [Clue]) -> usize {
    clues.par_chunks_mut(LANES).map(|clues| screen.blank_wildcards(clues)).sum()
}
