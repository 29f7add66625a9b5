//! The data folder.
//!
//! `blocks` is the commit log. Every other file is synced before a block is added to
//! it, so after a crash whatever lies past its end is cut off and indexed again.

mod batches;
pub(crate) mod board;
mod compact;
mod lock;
pub(crate) mod manifest;
mod pieces;
mod preview;
mod scan;
mod tree;
mod view;

use std::{
    ops::Range,
    path::Path,
    sync::{Arc, Mutex, RwLock, RwLockReadGuard},
    time::SystemTime,
};

use board::Board;
use compact::CompactBlocks;
pub(crate) use lock::Lock;
pub(crate) use manifest::Manifest;
use omr::{
    compact::Clue,
    screen::{LANES, Screen},
};
use omr_ring::kernel::Isa;
use rayon::prelude::*;
pub(crate) use scan::BlockStream;
use tree::Tree;
pub(crate) use view::View;
use zcash_omr::Network;
use zcash_omr_protocol::{
    Detail, Mark, PROTOCOL, PerPool, Pool, Record, STALE_SECONDS, Status, VERSION, display_hash,
};

use crate::{
    block::Block,
    error::{Error, Result},
    item_file::{Advice, ItemFile},
    node_watch::Trouble,
    source::TreeState,
    table::{Encoding, Growing},
};

/// The outputs and rows that [`Store::warm`] reads ahead at a time.
const WARM_STEP: u64 = 1 << 14;

/// A block in the commit log.
#[derive(Clone, Copy)]
struct Link {
    mark: Mark,
    /// The shielded transactions from the first block to this one.
    transactions: u64,
}

impl Link {
    const BYTES: usize = Mark::BYTES + 8;

    fn to_bytes(self) -> Vec<u8> {
        [&self.mark.to_bytes()[..], &self.transactions.to_le_bytes()].concat()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Some(Self {
            mark: Mark::from_bytes(bytes).ok()?,
            transactions: u64::from_le_bytes(*bytes.last_chunk()?),
        })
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
    /// The node's word, which is not kept on disk.
    marginal_fee: RwLock<Option<u64>>,
    node_trouble: RwLock<Option<Trouble>>,
    blocks: ItemFile,
    compact: CompactBlocks,
    /// Every output's details, by its number.
    details: Growing,
    trees: Arc<PerPool<Tree>>,
    board: Board,
    /// The outputs and rows that are still to be read ahead, counting back from the newest.
    unwarmed: Mutex<Range<u64>>,
    screen: Screen,
    _lock: Lock,
}

impl Store {
    /// Fails if a folder that has no manifest holds an index all the same.
    pub(crate) fn require_none_in(folder: &Path) -> Result<()> {
        if ["blocks", "clues", "details", "rows"].iter().any(|name| folder.join(name).exists()) {
            return Err(Error::Config(format!(
                "{}: the folder has data but no manifest.json: restore that, or use an empty folder",
                folder.display()
            )));
        }
        Ok(())
    }

    /// Opens the folder's files, and creates those that are missing.
    pub(crate) fn open(
        folder: &Path,
        lock: Lock,
        network: Network,
        manifest: &Manifest,
        cache_bytes: u64,
    ) -> Result<Self> {
        let state @ &TreeState { height, hash, time, .. } = &manifest.base;
        let trees = PerPool::from_fn(|pool| state.trees[pool].tree().size());
        let base = Mark { height, hash, time, rows: 0, nullifiers: 0, trees };
        let links = vec![Link { mark: base, transactions: 0 }];
        let details =
            Growing::open(folder, "details", Encoding::Entries(Detail::BYTES), base.outputs())?;
        let board = Board::open(folder, Record::ENTRY_BYTES)?;
        let weight: u64 =
            [&details, &board.clues, &board.entries].map(Growing::item_weight).iter().sum();
        let held = (details.end() - base.outputs()).max(board.rows());
        let store = Self {
            network,
            chain: RwLock::new(Chain { links, generation: 0 }),
            marginal_fee: RwLock::default(),
            node_trouble: RwLock::default(),
            blocks: ItemFile::open(folder, "blocks", Link::BYTES)?,
            compact: CompactBlocks::open(folder, base)?,
            details,
            trees: Arc::new(PerPool::try_from_fn(|pool| {
                Tree::open(folder, pool, state.trees[pool].clone())
            })?),
            board,
            unwarmed: Mutex::new(0..held.min(cache_bytes / weight)),
            screen: Screen::new(&manifest.decoy_seed, Isa::detect()),
            _lock: lock,
        };
        store.recover()?;
        Ok(store)
    }

    /// Loads the commit log as far as it is sound and the other files back it.
    fn recover(&self) -> Result<()> {
        let (logged, rows, outputs) = (self.blocks.len()?, self.board.rows(), self.details.end());
        let compact_backs = self.compact.backs()?;
        let tree_backs = PerPool::try_from_fn(|pool| self.trees[pool].backs())?;
        let is_backed = |link: &Link| {
            link.mark.rows <= rows
                && link.mark.outputs() <= outputs
                && tree_backs.iter().all(|(pool, backs)| backs(link.mark.trees[pool]))
                && compact_backs(link)
        };
        let log = self.blocks.read_sound()?;
        let links = log.chunks_exact(Link::BYTES).map_while(Link::from_bytes);
        let links: Vec<Link> = links.take_while(is_backed).collect();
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
        let (base, tip) = {
            let chain = self.chain();
            (chain.links[0].mark, chain.tip().mark)
        };
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        Status {
            version: VERSION,
            network: self.network.to_string(),
            start_height: base.height + 1,
            tip_height: tip.height,
            tip_hash: display_hash(&tip.hash),
            rows: tip.rows,
            records: tip.outputs() - base.outputs(),
            nullifiers: tip.nullifiers,
            sapling_tree_size: tip.trees[Pool::Sapling],
            ironwood_tree_size: tip.trees[Pool::Ironwood],
            protocol: PROTOCOL,
            orchard_tree_size: tip.trees[Pool::Orchard],
            tip_time: tip.time,
            is_stale: self.network != Network::Regtest && now > u64::from(tip.time) + STALE_SECONDS,
            marginal_fee: *self.marginal_fee.read().expect("no writer panics"),
            node_problem: self.node_trouble().map(|trouble| trouble.problem),
        }
    }

    pub(crate) fn node_trouble(&self) -> Option<Trouble> {
        self.node_trouble.read().expect("no writer panics").clone()
    }

    pub(crate) fn set_node_trouble(&self, trouble: Option<Trouble>) {
        *self.node_trouble.write().expect("no writer panics") = trouble;
    }

    pub(crate) fn set_marginal_fee(&self, fee: Option<u64>) {
        *self.marginal_fee.write().expect("no writer panics") = fee;
    }

    /// Reads a little more of the newest tables into the page cache. Returns whether any is left.
    pub(crate) fn warm(&self) -> Result<bool> {
        let mut unwarmed = self.unwarmed.lock().expect("nothing panics under this lock");
        let ages = unwarmed.start..unwarmed.end.min(unwarmed.start + WARM_STEP);
        unwarmed.start = ages.end;
        for table in [&self.details, &self.board.clues, &self.board.entries] {
            table.advise(ages.clone(), Advice::WillNeed)?;
        }
        Ok(!unwarmed.is_empty())
    }

    /// Adds blocks that follow the tip. After an error the store is as it was.
    pub(crate) fn append(&self, blocks: Vec<Block>) -> Result<()> {
        let (first, logged) = {
            let chain = self.chain();
            (chain.tip(), chain.links.len() as u64 - 1)
        };
        let (mut link, mut links) = (first, Vec::new());
        let (mut details, mut transactions) = (Vec::new(), Vec::new());
        let (mut clues, mut targets) = (Vec::new(), Vec::new());
        for block in blocks {
            let mark = &mut link.mark;
            assert_eq!(block.parent, mark.hash, "the follower checks that blocks connect");
            for row in block.rows {
                clues.push(row.clue);
                targets.push(row.target.map(|target| details.len() + target));
                mark.rows += 1;
            }
            for mut detail in block.details {
                detail.record.position = mark.trees[detail.record.pool];
                mark.trees[detail.record.pool] += 1;
                details.push(detail);
            }
            for transaction in block.transactions {
                mark.nullifiers += transaction.nullifiers().count() as u64;
                link.transactions += 1;
                transactions.push(transaction);
            }
            (mark.height, mark.hash, mark.time) = (mark.height + 1, block.hash, block.time);
            links.push(link);
        }

        let blanked = blank_wildcards(&self.screen, &mut clues);
        if blanked > 0 {
            tracing::warn!(blanked, "blanked wildcard clues");
        }
        let blank = Clue::blank();
        let entry = |(clue, target): (&Clue, &Option<usize>)| match target {
            Some(target) if *clue != blank => {
                [&details[*target].record.to_bytes()[..], &clue.hash()].concat()
            }
            _ => vec![0; Record::ENTRY_BYTES],
        };
        let entries: Vec<Vec<u8>> = clues.par_iter().zip(&targets).map(entry).collect();
        self.board.append(first.mark.rows, &clues, &entries)?;
        self.compact.append(&first, &transactions, &details)?;
        let encoded: Vec<Vec<u8>> = details.iter().map(Detail::to_bytes).collect();
        self.details.append(first.mark.outputs(), &encoded.concat())?;
        for (pool, tree) in self.trees.iter() {
            let records = details.iter().map(|detail| &detail.record);
            let leaves =
                records.filter(|record| record.pool == pool).map(|record| record.commitment);
            tree.append(first.mark.trees[pool], leaves.collect())?;
            tree.sync()?;
        }
        self.board.sync()?;
        self.compact.sync()?;
        self.details.sync()?;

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
        self.compact.truncate(&tip)?;
        self.details.truncate(tip.mark.outputs())?;
        self.trees.iter().try_for_each(|(pool, tree)| tree.truncate(tip.mark.trees[pool]))?;
        self.board.truncate(tip.mark.rows)?;
        // A request that came meanwhile may count on runs that are now gone.
        self.chain.write().expect("no writer panics").generation += 1;
        Ok(())
    }
}

/// Screens on every core.
pub(crate) fn blank_wildcards(screen: &Screen, clues: &mut [Clue]) -> usize {
    clues.par_chunks_mut(LANES).map(|clues| screen.blank_wildcards(clues)).sum()
}
