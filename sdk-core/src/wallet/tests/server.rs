//! A detector and a light-wallet server over a chain in memory, with the real digest and private fetch.

use std::{
    cell::RefCell,
    collections::HashMap,
    ops::Range,
    sync::{LazyLock, Mutex},
};

use omr::{compact::Clue, linear};
use omr_ring::kernel::Isa;
use pirana::Layout;
use zcash_omr_protocol::{
    CHAIN_CHANGED, Detail, Kind, MARKER_BLOCKS, Mark, PAGE_BLOCKS, PROTOCOL, PerPool, Record,
    Status, Summary, display_hash,
    lightwalletd::{self as lwd, grpc},
    markers::Markers,
    page_hash,
    paths::{Pieces, Shards},
    routes,
    tree::{self, Address, Node, PIECE_LEVEL},
};

use super::chain::{Chain, Entry, Tx};
use crate::{Network, Pool, Request, sweep};

#[derive(Clone)]
pub struct Server {
    pub chain: Chain,
    /// Its first block.
    pub start: u32,
    pub network: Network,
    pub mempool: Vec<Tx>,
    pub marginal_fee: Option<u64>,
}

/// Reads the blocks of one encoded run.
fn blocks_of(run: &[i16]) -> impl Fn(u64, usize, &mut [i16]) + Sync {
    |_, block, words| words.copy_from_slice(&run[block * words.len()..][..words.len()])
}

thread_local! {
    /// What each of this test's queries reads, by its last bytes.
    static OVERHEARD: RefCell<HashMap<[u8; 32], pirana::Disclosed>> = RefCell::default();
}

/// Lets the detector skip the homomorphic work of its answer, which is most of these tests' time. The wallet
/// does all of its own. When every case is run, so is that work.
pub fn overhear(query: &pirana::Query) {
    if !sweep::is_whole() {
        let end = *query.bytes.last_chunk().unwrap();
        OVERHEARD.with_borrow_mut(|queries| queries.insert(end, query.extractor.disclose()));
    }
}

/// These chains fill only one run of entries.
fn answer(entries: &[Vec<u8>], entry_bytes: usize, batch: u64, query: &[u8]) -> Vec<u8> {
    static SERVER: LazyLock<pirana::Server> = LazyLock::new(|| pirana::Server::new(Isa::detect()));

    let query = Kind::Query.open(query).unwrap();
    let end: &[u8; 32] = query.last_chunk().unwrap();
    if let Some(disclosed) = OVERHEARD.with_borrow_mut(|queries| queries.remove(end)) {
        return Kind::Answer.seal(&disclosed.answer(entries));
    }
    let layout = Layout::new(entry_bytes, batch as usize).unwrap();
    let mut answer = SERVER.begin(layout, 0..1, query).unwrap();
    let run = SERVER.encode(0, entry_bytes, &entries.concat());
    SERVER.sweep(0..1, &mut [&mut answer], blocks_of(&run));
    Kind::Answer.seal(&SERVER.finish(answer))
}

/// A complete node of the tree of these leaves. Hashes are remembered, since every request wants the same.
fn node(pool: Pool, leaves: &[Node], address: Address) -> Node {
    type Hashes = HashMap<(Pool, Address, [Node; 2]), Node>;
    static HASHES: LazyLock<Mutex<Hashes>> = LazyLock::new(Mutex::default);
    let Some((left, right)) = address.children() else { return leaves[address.index() as usize] };
    let children = [left, right].map(|child| node(pool, leaves, child));
    let hash = || tree::combine(pool, left.level().into(), &children[0], &children[1]).unwrap();
    *HASHES.lock().unwrap().entry((pool, address, children)).or_insert_with(hash)
}

impl Server {
    pub fn of(chain: &Chain) -> Self {
        let (chain, mempool) = (chain.clone(), Vec::new());
        Self { chain, start: 1, network: Network::Regtest, mempool, marginal_fee: None }
    }

    fn entry(&self, height: u64) -> Option<&Entry> {
        self.chain
            .0
            .get(height as usize)
            .filter(|_| height + 1 >= self.start.into())
            .map(|entry| &**entry)
    }

    fn mark(&self, height: u64) -> Mark {
        self.entry(height).expect("the wallet asks only for what the detector has").mark
    }

    fn details(&self) -> impl Iterator<Item = &Detail> {
        self.chain.0.iter().flat_map(|entry| &entry.details)
    }

    fn leaves(&self, pool: Pool) -> Vec<Node> {
        let records = self.details().map(|detail| &detail.record);
        records.filter(|record| record.pool == pool).map(|record| record.commitment).collect()
    }

    fn clues(&self) -> Vec<Clue> {
        let clues = self.chain.0.iter().flat_map(|entry| &entry.clues);
        clues.map(|clue| clue.clone().unwrap_or_else(Clue::blank)).collect()
    }

    pub fn respond(&self, request: &Request) -> (u16, Vec<u8>) {
        if request.is_grpc() {
            return (200, self.call(&request.path, grpc::split(&request.body).unwrap().0[0]));
        }
        let Some((route, query)) = request.path.split_once('?') else {
            return (200, serde_json::to_vec(&self.status()).unwrap());
        };
        let query: HashMap<_, _> =
            query.split('&').filter_map(|pair| pair.split_once('=')).collect();
        let number = |name: &str| query[name].parse::<u64>().unwrap();
        if self
            .entry(number("tip"))
            .is_none_or(|tip| display_hash(&tip.mark.hash) != query["tip_hash"])
        {
            return (CHAIN_CHANGED, Vec::new());
        }
        let marks = |marks: &[Mark]| {
            Kind::Marks.seal(&marks.iter().flat_map(Mark::to_bytes).collect::<Vec<_>>())
        };
        let page = |size: fn(&Mark, &Mark) -> u64, blocks: u32| {
            let (base, first) = (self.mark(number("from") - 1), self.mark(number("from")));
            let later = (number("from")..=number("to"))
                .take(blocks as usize)
                .map(|height| self.mark(height));
            [
                base,
                later.take_while(|end| size(end, &base) <= number("limit")).last().unwrap_or(first),
            ]
        };
        let ends = || [self.mark(number("from") - 1), self.mark(number("to"))];
        let body = match route {
            routes::BLOCKS => marks(
                &(number("from")..=number("to"))
                    .map(|height| self.mark(height))
                    .collect::<Vec<_>>(),
            ),
            routes::PAGE => marks(&page(Mark::rows_or_items_since, u32::MAX)),
            routes::MARKERS => self.markers(page(Mark::items_since, MARKER_BLOCKS)),
            routes::SHARDS => self.shards(ends()),
            routes::PIECES => Kind::Pieces.seal(&self.pieces(ends()).concat()),
            routes::FETCH_PIECES => {
                answer(&self.pieces(ends()), Pieces::ENTRY_BYTES, number("batch"), &request.body)
            }
            routes::SUMMARY => self.summary(page(Mark::items_since, PAGE_BLOCKS)).seal(),
            routes::DETAILS => {
                let details =
                    self.details().skip(number("first") as usize).take(number("count") as usize);
                Kind::Details.seal(&details.flat_map(Detail::to_bytes).collect::<Vec<_>>())
            }
            routes::FETCH_DETAILS => {
                let details: Vec<_> = self.details().map(Detail::to_bytes).collect();
                answer(&details, Detail::BYTES, number("batch"), &request.body)
            }
            routes::DIGEST => self.digest(
                self.mark(number("from") - 1).rows..self.mark(number("to")).rows,
                &request.body,
            ),
            routes::FETCH => {
                let entry = |(detail, clue): (&Detail, Clue)| {
                    [&detail.record.to_bytes()[..], &clue.hash()].concat()
                };
                let entries: Vec<_> = self.details().zip(self.clues()).map(entry).collect();
                answer(&entries, Record::ENTRY_BYTES, number("batch"), &request.body)
            }
            other => panic!("no route {other}"),
        };
        (200, body)
    }

    fn status(&self) -> Status {
        let tip = self.chain.tip().mark;
        Status {
            version: 1,
            network: self.network.to_string(),
            start_height: self.start,
            tip_height: tip.height,
            tip_hash: display_hash(&tip.hash),
            rows: tip.rows,
            records: tip.outputs() - self.mark((self.start - 1).into()).outputs(),
            nullifiers: tip.nullifiers,
            sapling_tree_size: tip.trees[Pool::Sapling],
            ironwood_tree_size: tip.trees[Pool::Ironwood],
            protocol: PROTOCOL,
            orchard_tree_size: tip.trees[Pool::Orchard],
            tip_time: tip.time,
            is_stale: false,
            marginal_fee: self.marginal_fee,
            node_problem: None,
        }
    }

    fn summary(&self, [base, end]: [Mark; 2]) -> Summary {
        let entries = &self.chain.0[base.height as usize + 1..=end.height as usize];
        let blocks: Vec<_> = entries.iter().map(|entry| entry.block.clone()).collect();
        let piece_roots = PerPool::from_fn(|pool| {
            let leaves = self.leaves(pool);
            let root = |index| node(pool, &leaves, Address::from_parts(PIECE_LEVEL.into(), index));
            Summary::pieces(&base, &end, pool).map(root).collect()
        });
        let closing = self.tree_state(&entries[entries.len() - 1]).trees().unwrap();
        Summary { base, end, hash: page_hash(&blocks, &closing), piece_roots }
    }

    fn markers(&self, [base, end]: [Mark; 2]) -> Vec<u8> {
        let entries = &self.chain.0[base.height as usize + 1..=end.height as usize];
        let blocks: Vec<_> = entries.iter().map(|entry| entry.block.clone()).collect();
        let details = entries.iter().flat_map(|entry| &entry.details);
        let actions = details.filter(|detail| detail.record.pool == Pool::Ironwood);
        let tags = actions.map(|action| *action.out_ciphertext.first_chunk().unwrap());
        Markers::seal([&base, &end], &blocks, tags)
    }

    fn shards(&self, [base, end]: [Mark; 2]) -> Vec<u8> {
        let nodes = Pool::ALL.into_iter().flat_map(|pool| {
            let leaves = self.leaves(pool);
            Shards::addresses(&base, &end, pool)
                .flat_map(move |address| node(pool, &leaves, address))
        });
        Kind::Shards.seal(&nodes.collect::<Vec<_>>())
    }

    fn pieces(&self, [base, end]: [Mark; 2]) -> Vec<Vec<u8>> {
        let table = Pieces::new(&base, &end);
        let entries = Pool::ALL.into_iter().flat_map(|pool| {
            let leaves = self.leaves(pool);
            let entry = move |index| table.entry(pool, index, |at| Some(node(pool, &leaves, at)));
            table.indices(pool).map(entry)
        });
        entries.collect()
    }

    fn digest(&self, rows: Range<u64>, key: &[u8]) -> Vec<u8> {
        let (detector, key) = (linear::Detector::new(Isa::detect()), Kind::DetectionKey.open(key));
        let mut digest = detector.begin(linear::Shape::new(rows), key.unwrap()).unwrap();
        for (run, clues) in (0..).zip(self.clues().chunks(linear::RUN_ROWS)) {
            detector.sweep(run..run + 1, &mut [&mut digest], blocks_of(&detector.index(clues)));
        }
        Kind::Digest.seal(&digest.into_bytes())
    }

    fn tree_state(&self, Entry { mark, trees, .. }: &Entry) -> lwd::TreeState {
        let [sapling_tree, orchard_tree, ironwood_tree] =
            Pool::ALL.map(|pool| trees.final_state(pool));
        let (height, hash, time) = (mark.height.into(), display_hash(&mark.hash), mark.time);
        lwd::TreeState {
            network: "test".into(),
            height,
            hash,
            time,
            sapling_tree,
            orchard_tree,
            ironwood_tree,
        }
    }

    fn call(&self, path: &str, argument: &[u8]) -> Vec<u8> {
        // Real servers take a height of 0 for a missing one.
        let entry = |height| self.entry(height).filter(|_| height > 0);
        let frames = match path {
            lwd::GET_LIGHTD_INFO => {
                let chain_name = if self.network == Network::Main { "main" } else { "test" }.into();
                vec![Some(grpc::frame(&lwd::LightdInfo { chain_name, ..Default::default() }))]
            }
            lwd::GET_LATEST_BLOCK => {
                vec![Some(grpc::frame(&lwd::BlockId::at(self.chain.height())))]
            }
            lwd::GET_TREE_STATE => {
                let id: lwd::BlockId = grpc::decode(argument).unwrap();
                vec![entry(id.height).map(|entry| grpc::frame(&self.tree_state(entry)))]
            }
            lwd::GET_MEMPOOL_TX => {
                let mut next = self.chain.clone();
                next.push([0; 32], self.mempool.clone());
                let transactions = next.tip().block.transactions.iter();
                transactions.map(|one| Some(grpc::frame(&lwd::CompactTx::from(one)))).collect()
            }
            lwd::SEND_TRANSACTION => vec![Some(grpc::frame(&lwd::SendResponse::default()))],
            _ => {
                let range: lwd::BlockRange = grpc::decode(argument).unwrap();
                let frame = |entry: &Entry| grpc::frame(&lwd::CompactBlock::from(&entry.block));
                (range.start.unwrap().height..=range.end.unwrap().height)
                    .map(|height| entry(height).map(frame))
                    .collect()
            }
        };
        let code = if frames.contains(&None) { grpc::code::NOT_FOUND } else { grpc::code::OK };
        frames
            .into_iter()
            .map_while(|frame| frame)
            .flatten()
            .chain(grpc::trailers(code, ""))
            .collect()
    }
}
