//! The **scan**, which checks and trial-decrypts every compact block, and so finds payments whether
//! or not they have a clue. This implements the draft's [Scanning].
//!
//! It works on one page of blocks while the next downloads, and never asks for a transaction, an
//! address or a block because of what it found. A long scan is cut into **stretches** of 2^17
//! outputs. After each, the wallet gets the stretch's memos and shows what it has.
//!
//! [Scanning]: zcash_omr_protocol::drafts::detector_protocol#scanning

use std::ops::RangeInclusive;

use futures_util::future::{OptionFuture, join};
use zcash_omr_protocol::{
    Mark, PAGE_BLOCKS, PerPool, REORG_DEPTH, Summary,
    compact::{Block, Output},
    tree::{Node, PIECE_LEAVES, Tree},
};
use zcash_protocol::TxId;

use super::{Interrupt, Outcome, Phase, Session, head::Chain, trial::OUTPUTS_A_JOB};
use crate::{
    Pool,
    decrypt::Trial,
    error::error,
    note::Place,
    wallet::{
        model::{Hit, Mined, Observation, Page, Revealed, Source, Verdict},
        verify::{self, Fault},
    },
};

/// How many blocks to ask for at first where the detector does not have them, and so cannot say
/// where a page ends.
const FIRST_GUESS: u32 = 100;

/// A page as the servers gave it.
struct Download {
    from: u32,
    to: u32,
    /// There is none for blocks from before the detector's first.
    summary: Option<Summary>,
    blocks: Vec<Block>,
    closing: PerPool<Tree>,
}

impl Download {
    fn outputs(&self) -> u64 {
        let transactions = self.blocks.iter().flat_map(|block| &block.transactions);
        transactions.map(|transaction| transaction.each_output().count() as u64).sum()
    }

    /// How many blocks after these would fill a page, if they are as dense.
    fn next_guess(&self, page_outputs: u64) -> u32 {
        let blocks = self.blocks.len() as u64;
        let guess = blocks * page_outputs / self.outputs().max(1);
        guess.clamp(1, (2 * blocks).min(PAGE_BLOCKS.into())) as u32
    }
}

/// One pool's outputs in a page.
#[derive(Default)]
struct Column {
    outputs: Vec<Output>,
    /// Each one's place, and its number.
    places: Vec<(Place, u64)>,
}

impl Column {
    fn leaves(&self) -> Vec<Node> {
        self.outputs.iter().map(|output| output.commitment).collect()
    }

    fn hit(&self, offset: usize, trial: Trial) -> Hit {
        let (place, number) = self.places[offset];
        let in_piece = place.position as usize % PIECE_LEAVES;
        let leaf = |leaf: usize| self.outputs.get((offset + leaf).checked_sub(in_piece)?);
        let piece = std::array::from_fn(|i| leaf(i).map_or([0; 32], |output| output.commitment));
        let source = Source::Block { number, piece: Box::new(piece) };
        Hit { place, output: self.outputs[offset], trial, source, verdict: Verdict::Waiting }
    }
}

/// What blocks hold, given the trees' sizes before them.
#[derive(Default)]
struct Contents {
    columns: PerPool<Column>,
    transactions: Vec<Mined>,
    log: Vec<Revealed>,
}

impl Contents {
    fn of(blocks: &[Block], opening: &PerPool<u64>) -> Self {
        let (mut contents, mut number) = (Self::default(), opening.total());
        for block in blocks {
            for transaction in &block.transactions {
                let (height, txid) = (block.height.into(), TxId::from_bytes(transaction.txid));
                let first = number;
                for (pool, index, output) in transaction.each_output() {
                    let column = &mut contents.columns[pool];
                    let position = opening[pool] + column.outputs.len() as u64;
                    column.outputs.push(*output);
                    column.places.push((Place { pool, height, txid, index, position }, number));
                    number += 1;
                }
                let place = contents.transactions.len() as u32;
                contents.log.extend(transaction.nullifiers().map(|(pool, nullifier)| Revealed {
                    pool,
                    prefix: Revealed::prefix(nullifier),
                    transaction: place,
                }));
                contents.transactions.push(Mined {
                    txid,
                    height,
                    time: block.time,
                    outputs: first..number,
                });
            }
        }
        contents.log.sort_unstable();
        // These are kept until the stretch ends.
        contents.log.shrink_to_fit();
        contents.transactions.shrink_to_fit();
        contents
    }
}

/// Whether a scan took more than one stretch, and so long enough for the chain to have grown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Length {
    OneStretch,
    Stretches,
}

impl Session {
    /// Scans to `end`, or as far as the options allow. The last stretch's memos are left to the caller.
    pub(super) async fn scan(&self, chain: &Chain, end: &Mark) -> Outcome<Length> {
        let scanned = self.public().coverage.scanned.clone();
        let (last, outputs) = (u32::from(scanned.height), scanned.outputs());
        let from = chain.first_shielded_height().max(last + 1);
        if from > end.height || self.public().scan_budget == 0 {
            return Ok(Length::OneStretch);
        }
        // An earlier attempt may have failed just there.
        if outputs.is_some_and(|outputs| self.ends_stretch(chain, last, outputs)) {
            self.ask_details(chain).await?;
        }
        self.enter(Phase::Scanning);
        let first = self.download(chain, from..=end.height, FIRST_GUESS);
        let (opening, first) = join(self.opening_trees(chain, from), first).await;
        let (first, opening) = (first?, opening?);
        self.expect_scan(end.outputs().saturating_sub(verify::sizes(&opening).total()));
        self.scan_from(chain, end.height, first, opening).await
    }

    /// Whether a stretch ends with the block at `height`, which makes this many outputs. One does where the
    /// detector starts, so that it has the details of all of a stretch or of none.
    fn ends_stretch(&self, chain: &Chain, height: u32, outputs: u64) -> bool {
        let start = self.public().coverage.undetailed.map_or(outputs, |start| start.output);
        outputs.saturating_sub(start) >= self.options.page_sizes.stretch
            || height + 1 == chain.start
    }

    async fn scan_from(
        &self,
        chain: &Chain,
        end: u32,
        mut download: Download,
        mut opening: PerPool<Tree>,
    ) -> Outcome<Length> {
        let (sizes, mut length) = (self.options.page_sizes, Length::OneStretch);
        loop {
            let budget = self.public().scan_budget.saturating_sub(download.outputs().max(1));
            let goes_on = download.to < end && budget > 0;
            let next = goes_on.then(|| {
                self.download(chain, download.to + 1..=end, download.next_guess(sizes.scan))
            });
            // The next page is asked for first, so that it travels while this one is worked on.
            let (next, page) =
                join(OptionFuture::from(next), self.read(chain, download, &opening)).await;
            let page = page?;
            let (last, closing) = (u32::from(*page.heights.end()), page.closing.clone());

            self.count_outputs(&page.opening, &verify::sizes(&closing));
            self.public().scan_budget = budget;
            self.observe(Observation::Page(Box::new(page)));
            let ends_stretch = self.ends_stretch(chain, last, verify::sizes(&closing).total());
            if goes_on && !ends_stretch {
                self.state().save_last_page(self.keys(), self.options.batch);
            }

            let Some(next) = next.transpose()? else { return Ok(length) };
            if ends_stretch {
                self.end_stretch(chain).await?;
                self.renew_preview().await?;
                self.enter(Phase::Scanning);
                length = Length::Stretches;
            }
            (download, opening) = (next, closing);
        }
    }

    /// The trees before the block at `from`. If a server gives them, they are proved by the page that
    /// grows them into the trees that both servers gave.
    async fn opening_trees(&self, chain: &Chain, from: u32) -> Outcome<PerPool<Tree>> {
        let known = self.public().coverage.scanned.trees.clone();
        match known {
            Some(trees) => Ok(trees),
            None if from <= chain.first_shielded_height() => Ok(PerPool::default()),
            None => Ok(self.tree_state(from - 1).await?.trees),
        }
    }

    /// The page that starts `heights`. Where the detector cannot cut it, it has `guess` blocks or fewer.
    async fn download(
        &self,
        chain: &Chain,
        heights: RangeInclusive<u32>,
        mut guess: u32,
    ) -> Outcome<Download> {
        let (from, end) = heights.into_inner();
        let summary =
            if from >= chain.start { Some(self.summary(chain, from, end).await?) } else { None };
        loop {
            let to = summary
                .as_ref()
                .map_or((from + guess).min(chain.start) - 1, |summary| summary.end.height);
            let (blocks, state) = join(self.blocks(from, to), self.tree_state(to)).await;
            match blocks? {
                Some(blocks) => {
                    return Ok(Download { from, to, summary, blocks, closing: state?.trees });
                }
                None if summary.is_some() => {
                    return Err(self.mismatch(format_args!("the size of blocks {from} to {to}")));
                }
                None if from == to => return Err(self.blame(Fault::TooLarge(from), false)),
                None => guess = (to - from + 1).div_ceil(8),
            }
        }
    }

    /// Checks a page, and trial-decrypts it.
    async fn read(
        &self,
        chain: &Chain,
        download: Download,
        opening: &PerPool<Tree>,
    ) -> Outcome<Page> {
        let Download { from, to, summary, blocks, closing } = download;
        let (sizes, parent) = (verify::sizes(opening), self.public().coverage.scanned.hash);
        let is_summarised = summary.is_some();
        let reorg_floor = chain.tip.height.saturating_sub(REORG_DEPTH).min(to);
        let check = move || {
            let expected =
                verify::Expected { from, parent, opening: sizes, summary: summary.as_ref() };
            verify::page(&blocks, &closing, &expected)?;
            let recent = blocks.iter().filter(|block| block.height >= reorg_floor);
            let hashes: Vec<_> = recent.map(|block| (block.height.into(), block.hash)).collect();
            Ok((Contents::of(&blocks, &sizes), blocks[0].parent, hashes, closing, summary))
        };
        let (contents, parent, hashes, closing, summary) =
            self.job(check).await.map_err(|fault| self.blame(fault, is_summarised))?;
        let Contents { columns, transactions, log } = contents;

        let mut parents = PerPool::<Vec<_>>::default();
        for pool in Pool::ALL {
            let roots = summary.as_ref().map(|summary| &summary.piece_roots[pool][..]);
            let grown = self
                .grow(pool, [&opening[pool], &closing[pool]], &columns[pool].leaves(), roots)
                .await;
            parents[pool] =
                grown.ok_or_else(|| self.blame(Fault::Tree { pool, from, to }, is_summarised))?;
        }

        let mut hits = Vec::new();
        let trials = Pool::ALL.map(|pool| (pool, self.try_outputs(pool, &columns[pool].outputs)));
        for (pool, jobs) in trials {
            let column = &columns[pool];
            for (job, outputs) in jobs.into_iter().zip(column.outputs.chunks(OUTPUTS_A_JOB)) {
                hits.extend(job.await.into_iter().map(|(offset, trial)| column.hit(offset, trial)));
                self.count_scanned(outputs.len());
            }
        }
        Ok(Page {
            heights: from.into()..=to.into(),
            parent,
            hashes,
            opening: sizes,
            closing,
            parents,
            transactions,
            log,
            reach: self.decryptor.reach(),
            hits,
        })
    }

    /// The error for a page that failed a check. A reorg between two requests can cause any fault,
    /// so the servers get another chance.
    fn blame(&self, fault: Fault, is_summarised: bool) -> Interrupt {
        match fault {
            Fault::NotAsSummarised { .. } => self.mismatch(fault),
            Fault::NotTheWalletsChild(height) => Interrupt::Unsettled(error!(
                DifferentChain,
                "block {height} does not follow the last block that the wallet scanned: check the servers, or \
                 rescan to leave the wallet's chain"
            )),
            // Either the page or the trees that the wallet had before it are false.
            Fault::Size { .. } | Fault::Tree { .. } if is_summarised => self.mismatch(
                format_args!("{fault} (if others do too, an earlier server lied: rescan)"),
            ),
            _ => Interrupt::Unsettled(error!(
                BadResponse,
                "the {} is wrong about {fault}",
                self.block_server()
            )),
        }
    }
}
