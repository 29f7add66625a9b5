//! The requests that a sync's tasks share, each with the checks that its answer must pass by
//! itself.
//!
//! They are the draft's [Routes] and [Light-wallet calls], and the checks are those that end its
//! [Syncing]. Many answers hold [Marks]: a **mark** is a block's height, hash and time, with the
//! detector's counts up to its end. `Session::fetch` makes [The private fetch].
//!
//! [Routes]: zcash_omr_protocol::drafts::detector_protocol#routes
//! [Light-wallet calls]: zcash_omr_protocol::drafts::detector_protocol#light-wallet-calls
//! [Syncing]: zcash_omr_protocol::drafts::detector_protocol#syncing
//! [Marks]: zcash_omr_protocol::drafts::detector_protocol#marks
//! [The private fetch]: zcash_omr_protocol::drafts::detector_protocol#the-private-fetch

use std::{
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use pirana::{Draft, Layout, Query};
use zcash_omr_protocol::{
    BLOCK_ITEMS, CHAIN_CHANGED, Kind, Mark, PAGE_BLOCKS, PerPool, Summary,
    compact::Block,
    lightwalletd::{
        self, BlockId, BlockRange, CompactBlock, Message,
        grpc::{self, code},
    },
    parse_hash,
    routes::{self, Span},
    tree::Tree,
};

use super::{
    Interrupt, Outcome, Phase, Session,
    head::Chain,
    scheduler::{Promise, Response, all},
};
use crate::{
    Error, ErrorCode, Request, Server,
    error::error,
    http::{get, post},
};

/// Room for a page of compact blocks, several times over.
const MAX_BLOCKS_BYTES: usize = 16 << 20;
/// Room for three full trees in hex.
const MAX_MESSAGE_BYTES: usize = 16 << 10;

/// A block as the server of compact blocks has it, and the trees after it.
pub(super) struct TreeState {
    pub(super) hash: [u8; 32],
    pub(super) time: u32,
    pub(super) trees: PerPool<Tree>,
}

/// The error for a detector whose answers cannot all be true.
pub(super) fn contradiction(what: impl std::fmt::Display) -> Interrupt {
    error!(BadResponse, "the detector's answers contradict each other: {what}").into()
}

impl Chain {
    pub(super) fn path(&self, route: &str, from: u32, to: u32) -> String {
        Span::new(from, to, &self.tip).path(route)
    }

    /// Fails unless a mark is the tip, or could lead to it.
    fn check(&self, mark: &Mark) -> Outcome<()> {
        if *mark == self.tip {
            Ok(())
        } else {
            mark.require_before(&self.tip).map_err(contradiction)
        }
    }

    /// Fails unless `base` and `end` are those of a page that starts `heights`, and holds `size` of the
    /// `limit` that was asked for.
    ///
    /// Only the last page may be short: a detector that could cut many small pages could ask that many
    /// questions about the clue secret, by which of them overflow.
    pub(super) fn check_page(
        &self,
        [base, end]: [&Mark; 2],
        heights: &RangeInclusive<u32>,
        (size, limit): (u64, u64),
        max_blocks: u32,
    ) -> Outcome<()> {
        self.check(end)?;
        let blocks = end.height - base.height;
        let is_full = size + BLOCK_ITEMS > limit || blocks == max_blocks;
        let fits = blocks <= max_blocks
            && size <= u64::from(blocks) * BLOCK_ITEMS
            && size <= if blocks == 1 { limit.max(BLOCK_ITEMS) } else { limit };
        let is_placed = base.height + 1 == *heights.start() && heights.contains(&end.height);
        if is_placed && fits && (is_full || end.height == *heights.end()) {
            return Ok(());
        }
        Err(contradiction(format_args!(
            "blocks {} to {} with {size} items are no page of {heights:?}",
            base.height + 1,
            end.height
        )))
    }
}

fn read_marks(body: &[u8]) -> Outcome<Vec<Mark>> {
    let marks = Kind::Marks.open(body)?.chunks(Mark::BYTES).map(Mark::from_bytes);
    let marks = marks.collect::<Result<Vec<_>, _>>()?;
    marks
        .windows(2)
        .try_for_each(|pair| pair[0].require_before(&pair[1]))
        .map_err(contradiction)?;
    Ok(marks)
}

impl Session {
    /// Who gives the compact blocks.
    pub(super) fn block_server(&self) -> Server {
        self.options.operators.block_server()
    }

    /// The error for compact blocks or trees that are not what the detector said. A reorg looks the
    /// same, so the sync tries again.
    pub(super) fn mismatch(&self, what: impl std::fmt::Display) -> Interrupt {
        Interrupt::Unsettled(match self.block_server() {
            Server::Lightwalletd => error!(
                ServersDisagree,
                "the detector and the light-wallet server disagree about {what}: try again later, or replace one"
            ),
            Server::Detector => {
                error!(BadResponse, "the detector's answers contradict each other about {what}")
            }
        })
    }

    pub(super) fn exchange(&self, request: Request) -> Promise<Response> {
        self.state().scheduler.send(request)
    }

    /// Makes a request that the sync can do without. It is not retried: a failure goes straight to
    /// the task.
    pub(super) fn once(&self, request: impl FnOnce() -> Promise<Response>) -> Promise<Response> {
        let usual = self.state().scheduler.retries.replace(0);
        let response = request();
        self.state().scheduler.retries = usual;
        response
    }

    /// The body of the detector's answer.
    pub(super) async fn ask(&self, request: Request) -> Outcome<Vec<u8>> {
        match self.exchange(request).await {
            Response { status: CHAIN_CHANGED, .. } => Err(Interrupt::ChainChanged),
            Response { verdict, body, .. } => Ok(verdict.map(|()| body)?),
        }
    }

    /// The mark of each block from `from` to `to`.
    pub(super) async fn marks(&self, chain: &Chain, from: u32, to: u32) -> Outcome<Vec<Mark>> {
        let bytes = (from..=to).count() * Mark::BYTES + Kind::OVERHEAD;
        let marks = read_marks(&self.ask(get(chain.path(routes::BLOCKS, from, to), bytes)).await?)?;
        if !marks.iter().map(|mark| mark.height).eq(from..=to) {
            return Err(contradiction(format_args!("it did not list blocks {from} to {to}")));
        }
        marks.last().map_or(Ok(()), |last| chain.check(last))?;
        Ok(marks)
    }

    pub(super) async fn mark(&self, chain: &Chain, height: u32) -> Outcome<Mark> {
        if height == chain.tip.height {
            return Ok(chain.tip);
        }
        Ok(self.marks(chain, height, height).await?[0])
    }

    /// The marks before and at the end of the preview's page that starts `heights`.
    pub(super) async fn page_ends(
        &self,
        chain: &Chain,
        heights: RangeInclusive<u32>,
        limit: u64,
    ) -> Outcome<[Mark; 2]> {
        let path = chain.path(routes::PAGE, *heights.start(), *heights.end());
        let marks = read_marks(&self.ask(get(format!("{path}&limit={limit}"), 0)).await?)?;
        let [base, end] = marks[..] else { return Err(contradiction("a page has two ends")) };
        chain.check_page(
            [&base, &end],
            &heights,
            (end.rows_or_items_since(&base), limit),
            u32::MAX,
        )?;
        Ok([base, end])
    }

    /// The summary of the scan's page that starts the blocks `from` to `to`.
    pub(super) async fn summary(&self, chain: &Chain, from: u32, to: u32) -> Outcome<Summary> {
        let limit = self.options.page_sizes.scan;
        let path = format!("{}&limit={limit}", chain.path(routes::SUMMARY, from, to));
        let body = self.ask(get(path, Summary::max_bytes(limit.max(BLOCK_ITEMS)))).await?;
        let summary = Summary::open(&body)?;
        let Summary { base, end, .. } = &summary;
        chain.check_page([base, end], &(from..=to), (end.items_since(base), limit), PAGE_BLOCKS)?;
        Ok(summary)
    }

    /// Privately fetches the `wanted` ones of `entries`, each of `entry_bytes`. An entry is `None` if it
    /// had no place in the batch, and the whole is `None` if the answer decrypted to garbage.
    pub(super) async fn fetch(
        &self,
        path: String,
        (entries, entry_bytes): (Range<u64>, usize),
        batch: usize,
        wanted: Vec<u64>,
    ) -> Outcome<Option<Vec<Option<Vec<u8>>>>> {
        self.enter(Phase::Fetching);
        let layout = Layout::new(entry_bytes, batch).expect("the options were checked");
        let (runs, random) = (Layout::runs_of(&entries), Box::new(self.fresh_random()));
        // A ciphertext at a time both ways, or this would hold up a JavaScript thread.
        let draft = self.job(move || Draft::new(layout, runs, &wanted, random)).await;
        let mut draft = draft.map_err(|cause| contradiction(format_args!("{cause}")))?;
        for _ in 0..draft.remaining() {
            draft = self.job(move || draft.advanced()).await;
        }
        let query = self.job(move || draft.finish()).await;
        #[cfg(test)]
        crate::wallet::tests::overhear(&query);
        let Query { bytes, extractor } = query;

        let response_bytes = extractor.answer_bytes() + Kind::OVERHEAD;
        let request =
            post(format!("{path}&batch={batch}"), Kind::Query.seal(&bytes), response_bytes);
        let (body, extractor) = (self.ask(request).await?, Arc::new(extractor));
        let replies = (extractor.replies(Kind::Answer.open(&body)?))
            .map_err(|cause| error!(BadResponse, "the answer has the wrong size: {cause}"))?;
        let mut jobs = Vec::new();
        for reply in replies.map(<[u8]>::to_vec) {
            let extractor = extractor.clone();
            jobs.push(self.job(move || extractor.decrypt(&reply)));
        }
        let slots = all(jobs).await;
        Ok(self.job(move || extractor.assemble(slots)).await.ok())
    }

    pub(super) fn call(
        &self,
        server: Server,
        path: &str,
        argument: &impl Message,
        max_bytes: usize,
    ) -> Promise<Response> {
        let request = post(path.into(), grpc::frame(argument), max_bytes);
        self.exchange(Request { server, ..request })
    }

    /// The body of a call's answer. A block that the server lacks may be one that a reorg just took.
    fn accept(
        server: Server,
        response: Response,
        what: impl std::fmt::Display,
    ) -> Outcome<Vec<u8>> {
        let Err(error) = response.verdict else { return Ok(response.body) };
        match grpc::split(&response.body) {
            Ok((_, Some(outcome)))
                if matches!(outcome.code, code::NOT_FOUND | code::OUT_OF_RANGE) =>
            {
                let message = format!("the {server} does not have {what}");
                Err(Interrupt::Unsettled(Error::new(error.code(), message)))
            }
            _ => Err(error.into()),
        }
    }

    /// Makes a light-wallet call that gives one message. `what` names that message in errors.
    pub(super) async fn unary<M: Message + Default>(
        &self,
        server: Server,
        path: &str,
        argument: &impl Message,
        what: &str,
    ) -> Outcome<M> {
        let response = self.call(server, path, argument, MAX_MESSAGE_BYTES).await;
        let body = Self::accept(server, response, what)?;
        match grpc::split(&body)?.0[..] {
            [message] => Ok(grpc::decode(message)?),
            _ => Err(error!(BadResponse, "the {server} did not give {what}").into()),
        }
    }

    pub(super) async fn tree_state(&self, height: u32) -> Outcome<TreeState> {
        self.tree_state_from(self.block_server(), height).await
    }

    pub(super) async fn tree_state_from(&self, server: Server, height: u32) -> Outcome<TreeState> {
        let what = format!("the trees of block {height}");
        let state: lightwalletd::TreeState =
            self.unary(server, lightwalletd::GET_TREE_STATE, &BlockId::at(height), &what).await?;
        let hash = parse_hash(&state.hash).filter(|_| state.height == u64::from(height));
        let hash = hash.ok_or_else(|| error!(BadResponse, "the {server} did not give {what}"))?;
        Ok(TreeState { hash, time: state.time, trees: self.job(move || state.trees()).await? })
    }

    /// The compact blocks from `from` to `to`, or `None` if they are too large to take at once.
    pub(super) async fn blocks(&self, from: u32, to: u32) -> Outcome<Option<Vec<Block>>> {
        let range = BlockRange { start: Some(BlockId::at(from)), end: Some(BlockId::at(to)) };
        let server = self.block_server();
        let response =
            self.call(server, lightwalletd::GET_BLOCK_RANGE, &range, MAX_BLOCKS_BYTES).await;
        if response.body.len() > MAX_BLOCKS_BYTES {
            return Ok(None);
        }
        let body = Self::accept(server, response, format_args!("blocks {from} to {to}"))?;
        let decode = move || {
            let (messages, _) = grpc::split(&body)?;
            if messages.len() != (from..=to).count() {
                let message =
                    format!("the {server} gave {} blocks for {from} to {to}", messages.len());
                return Err(Error::new(ErrorCode::BadResponse, message));
            }
            let block = |message| Ok(Block::try_from(grpc::decode::<CompactBlock>(message)?)?);
            messages.into_iter().map(block).collect()
        };
        Ok(Some(self.job(decode).await?))
    }
}
