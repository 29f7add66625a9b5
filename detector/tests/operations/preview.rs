//! The routes that go with a preview: pages, markers, shards and pieces.

use std::{fs, ops::RangeInclusive, os::unix::fs::FileExt, path::Path};

use demo_chain::{DemoChain, synthetic};
use omr_ring::Xof;
use pirana::Layout;
use serde_json::json;
use zcash_omr::Carrier;
use zcash_omr_protocol::{
    Kind, MARKER_ITEMS, Mark, PerPool, Pool, Problem,
    markers::Markers,
    paths::Pieces,
    retrieval::Fetch,
    routes::{self, Span},
    tree::{self, Node, Tree},
};
use zcash_omr_tests::{Client, Detector, World, account, pay, spending::sapling_address};
use zcash_primitives::transaction::Transaction;

use crate::{
    scan::{blocks, tip},
    three_pools::{mixed, sapling_spends, transactions},
};

type Heights = RangeInclusive<u32>;

fn path(detector: &Client, route: &str, heights: &Heights) -> String {
    Span::new(*heights.start(), *heights.end(), &tip(detector)).path(route)
}

fn get(detector: &Client, path: &str, kind: Kind) -> Vec<u8> {
    let (status, message) = detector.send(path, &[]);
    assert_eq!(status, 200, "{path}: {}", String::from_utf8_lossy(&message));
    kind.open(&message).unwrap().to_vec()
}

/// A query for the `wanted` entries of a table of this many.
fn query(count: u64, wanted: &[u64]) -> (Fetch, Vec<u8>) {
    let layout = Layout::new(Pieces::ENTRY_BYTES, 16).unwrap();
    let mut random = Xof::new("test", &[&rand::random::<[u8; 32]>()]);
    Fetch::new(layout, Layout::runs_of(&(0..count)), wanted, &mut random).unwrap()
}

/// A transaction's markers, from the fields that librustzcash reads in it. Empty if it is not shielded.
fn markers_of(transaction: &Transaction) -> Vec<u8> {
    let sapling = || transaction.sapling_bundle().into_iter();
    let spends: Vec<_> = sapling().flat_map(|bundle| bundle.shielded_spends()).collect();
    let outputs = sapling().flat_map(|bundle| bundle.shielded_outputs()).count();
    let [orchard, ironwood] = [transaction.orchard_bundle(), transaction.ironwood_bundle()]
        .map(|bundle| Vec::from_iter(bundle.into_iter().flat_map(|bundle| bundle.actions())));
    let mut bytes = match [spends.len(), outputs, orchard.len(), ironwood.len()] {
        [0, 0, 0, 0] => vec![],
        [0, 0, 0, actions @ ..=255] => vec![actions as u8],
        counts => [&[0], counts.map(|count| (count as u16).to_le_bytes()).as_flattened()].concat(),
    };
    spends.iter().for_each(|spend| bytes.extend(&spend.nullifier().0[..7]));
    orchard.iter().for_each(|action| bytes.extend(&action.nullifier().to_bytes()[..7]));
    for action in ironwood {
        bytes.extend(&action.nullifier().to_bytes()[..7]);
        bytes.extend(&action.cmx().to_bytes()[..2]);
        bytes.extend(&action.encrypted_note().out_ciphertext[..3]);
    }
    bytes
}

fn block_markers(chain: &DemoChain, height: u32) -> Vec<u8> {
    let mut each: Vec<Vec<u8>> = transactions(chain, height).1.iter().map(markers_of).collect();
    each.retain(|markers| !markers.is_empty());
    [vec![each.len() as u8], each.concat()].concat()
}

/// What the protocol draft says that a detector answers, worked out from the chain's raw blocks.
struct Reference {
    /// Each block's markers, from height 1.
    markers: Vec<Vec<u8>>,
    /// The leaves of each tree after each block, from height 0.
    sizes: Vec<PerPool<u64>>,
    /// Each tree's complete nodes, level by level.
    levels: PerPool<Vec<Vec<Node>>>,
}

impl Reference {
    fn new(world: &World) -> Self {
        let (blocks, height) = (blocks(world), world.chain.height());
        let state: serde_json::Value =
            world.rpc().call("z_gettreestate", json!([height.to_string()])).unwrap();
        let levels = PerPool::from_fn(|pool| {
            let transactions = blocks.iter().flat_map(|block| &block.transactions);
            let leaves = transactions.flat_map(|tx| &tx.outputs[pool]).map(|o| o.commitment);
            let mut levels = vec![Vec::from_iter(leaves)];
            for level in 0..tree::DEPTH {
                let parent = |[left, right]: &[Node; 2]| tree::combine(pool, level, left, right);
                let parents = levels[usize::from(level)].as_chunks().0.iter().map(parent);
                levels.push(parents.map(Option::unwrap).collect());
            }
            // The node's trees are librustzcash's.
            let text = state[pool.as_str()]["commitments"]["finalState"].as_str().unwrap();
            let theirs = Tree::from_final_state(pool, &hex::decode(text).unwrap()).unwrap();
            let peaks = levels.iter().filter_map(|nodes| nodes.as_chunks::<2>().1.first());
            assert!(peaks.eq(theirs.peaks()));
            levels
        });
        Self {
            markers: (1..=height).map(|height| block_markers(&world.chain, height)).collect(),
            sizes: [PerPool::default()].into_iter().chain(blocks.iter().map(|b| b.trees)).collect(),
            levels,
        }
    }

    /// The leaves of one tree before and after some blocks.
    fn leaves(&self, pool: Pool, heights: &Heights) -> [usize; 2] {
        [heights.start() - 1, *heights.end()].map(|at| self.sizes[at as usize][pool] as usize)
    }

    fn shards(&self, heights: &Heights) -> Vec<u8> {
        let mut nodes = Vec::new();
        for (pool, levels) in self.levels.iter() {
            let [before, after] = self.leaves(pool, heights);
            let peaks = (10..32).filter(|level| before >> level & 1 == 1);
            nodes.extend(peaks.map(|level| levels[level][(before >> level) - 1]));
            nodes.extend(&levels[10][before >> 10..after >> 10]);
        }
        nodes.into_flattened()
    }

    /// The table of a detector whose first block is `start`.
    fn pieces(&self, start: u32, heights: &Heights) -> Vec<Vec<u8>> {
        let mut entries = Vec::new();
        for (pool, levels) in self.levels.iter() {
            let [before, after] = self.leaves(pool, heights);
            let old = self.sizes[start as usize - 1][pool] as usize;
            let node = |(level, index): (usize, usize)| {
                // An old node is known if its parent is not old too.
                let is_known = ((index | 1) + 1) << level > old;
                let is_complete = (index + 1) << level <= after;
                if is_known && is_complete { levels[level][index] } else { [0; 32] }
            };
            let mut pieces: Vec<usize> = (before..after).map(|leaf| leaf / 16).collect();
            pieces.dedup();
            entries.extend(pieces.into_iter().map(|piece| {
                let inside = (0..4).flat_map(|level| {
                    (0..16 >> level).map(move |offset| (level, ((16 * piece) >> level) + offset))
                });
                let above = (4..10).map(|level| (level, ((16 * piece) >> level) ^ 1));
                inside.chain(above).flat_map(node).collect()
            }));
        }
        entries
    }

    /// Holds a detector's answers about each span of its blocks to these.
    fn check(&self, detector: &Client) {
        let (start, last) = (detector.status().start_height, self.markers.len() as u32);
        for heights in (start..=last).flat_map(|from| (from..=last).map(move |to| from..=to)) {
            let at = |route| path(detector, route, &heights);
            let markers = get(detector, &(at(routes::MARKERS) + "&limit=32768"), Kind::Markers);
            let blocks = &self.markers[*heights.start() as usize - 1..*heights.end() as usize];
            assert!(markers[2 * Mark::BYTES..] == blocks.concat(), "{heights:?}");
            let shards = get(detector, &at(routes::SHARDS), Kind::Shards);
            assert!(shards == self.shards(&heights), "{heights:?}");
            let pieces = get(detector, &at(routes::PIECES), Kind::Pieces);
            assert!(pieces == self.pieces(start, &heights).concat(), "{heights:?}");
        }

        let (heights, mut table) = (start..=last, self.pieces(start, &(start..=last)));
        let count = table.len() as u64;
        let wanted = [0, 1, 2, 3, 4, count / 2, count - 1, count];
        table.push(vec![0; Pieces::ENTRY_BYTES]);
        let (fetch, query) = query(count, &wanted);
        let path = path(detector, routes::FETCH_PIECES, &heights) + "&batch=16";
        let entries = fetch.entries(&detector.send(&path, &query).1).unwrap().unwrap();
        assert!(entries == wanted.map(|number| Some(table[number as usize].clone())));
    }
}

#[test]
fn markers_shards_and_pieces_are_the_chains_from_any_start_after_reorgs_and_damage() {
    let (world, three_pools) = (World::default(), mixed(Carrier::OpReturn, 1));
    world.chain.mine(vec![three_pools.clone(); 12]);
    let start = world.chain.mine(vec![synthetic::transaction(555)]) + 2;
    world.chain.mine(vec![synthetic::transaction(255), synthetic::transaction(256)]);
    world.chain.mine(vec![sapling_spends(3), three_pools.clone(), synthetic::transaction(1)]);
    world.chain.mine_empty(1);
    let fork = world.chain.mine(vec![synthetic::transaction(500)]);
    world.chain.mine(vec![synthetic::transaction(500), mixed(Carrier::Shielded, 1)]);
    world.chain.mine(vec![three_pools.clone(); 9]);
    let mut later = world.another_detector(start);

    let reference = Reference::new(&world);
    // It starts within a piece of each tree, and within Ironwood's second shard, which the chain completes.
    let old = reference.sizes[start as usize - 1];
    assert!(old.0.iter().all(|size| size % 16 > 1) && old[Pool::Ironwood] > 1024, "{old:?}");
    assert_eq!(reference.levels[Pool::Ironwood][10].len(), 2);
    reference.check(world.current());
    reference.check(&later);

    let (before, query) = (tip(&later), query(1, &[]).1);
    world.chain.rewind(fork);
    world.chain.mine(vec![three_pools, synthetic::transaction(520)]);
    later.catch_up(&world.chain);
    let reference = Reference::new(&world);
    reference.check(&later);
    let gone = |route, body: &[u8]| {
        later.send(&(Span::new(start, fork, &before).path(route) + "&limit=1&batch=16"), body).0
    };
    assert_eq!([routes::MARKERS, routes::SHARDS, routes::PIECES].map(|r| gone(r, &[])), [409; 3]);
    assert_eq!(gone(routes::FETCH_PIECES, &query), 409);

    let open =
        |folder: &Path, name| fs::File::options().write(true).open(folder.join(name)).unwrap();
    later = later.restart(|config| open(&config.data_dir, "tags").set_len(4000).unwrap());
    later.catch_up(&world.chain);
    reference.check(&later);

    for name in ["tags", "ironwood-tree"] {
        open(&later.config.data_dir, name).write_all_at(b"decayed", 1000).unwrap();
    }
    let status = |route, body: &[u8]| {
        later.send(&(path(&later, route, &(start..=fork)) + "&limit=32768&batch=16"), body).0
    };
    assert_eq!([routes::MARKERS, routes::PIECES].map(|route| status(route, &[])), [500; 2]);
    assert_eq!(status(routes::FETCH_PIECES, &query), 500);
}

#[test]
fn a_page_ends_before_the_block_that_takes_its_rows_outputs_or_nullifiers_over_the_limit() {
    let world = World::default();
    let sapling = sapling_address(1);
    let to_sapling = pay(None, &[(&sapling, 1); 6]);
    let clues = pay(Some(Carrier::OpReturn), &[(&account(1).address(0).unwrap(), 1)]);
    for transaction in [to_sapling, sapling_spends(5), clues] {
        world.chain.mine(vec![transaction.clone()]);
        world.chain.mine(vec![transaction]);
        world.chain.mine_empty(1);
    }
    let detector = world.current();
    let marks = get(detector, &path(detector, routes::BLOCKS, &(0..=9)), Kind::Marks);
    let marks: Vec<Mark> = marks.chunks(Mark::BYTES).flat_map(Mark::from_bytes).collect();
    let ends = |route, kind, from: u32, limit: u64| {
        let path = path(detector, route, &(from..=from + 2)) + &format!("&limit={limit}");
        let payload = get(detector, &path, kind);
        [0, Mark::BYTES].map(|at| Mark::from_bytes(&payload[at..]).unwrap())
    };

    // In each three blocks another count is the greatest.
    for (from, greatest) in [(1, 0), (4, 1), (7, 2)] {
        let [base, first, last] = [from - 1, from, from + 2].map(|height| marks[height as usize]);
        let counts = [
            last.outputs() - base.outputs(),
            last.nullifiers - base.nullifiers,
            last.rows - base.rows,
        ];
        let (size, items) = (counts[greatest], counts[0].max(counts[1]));
        assert_eq!(counts.iter().filter(|&&count| count >= size).count(), 1, "{counts:?}");
        for (route, kind, size) in
            [(routes::PAGE, Kind::Marks, size), (routes::MARKERS, Kind::Markers, items)]
        {
            let pages = [1, size - 1, size].map(|limit| ends(route, kind, from, limit));
            assert_eq!(pages, [[base, first], [base, first], [base, last]], "{route} from {from}");
        }
    }
}

#[test]
fn requests_beyond_a_limit_or_of_the_wrong_shape_are_refused_with_the_cause() {
    let World { chain, node: _node, detector } = World::default();
    let source = detector.config.source.clone();
    drop(detector);
    chain.mine_empty(1);
    chain.mine_synthetic(1);
    // Nullifiers of Sapling spends are the items that cost the least to mine and to index.
    let spends = sapling_spends(MARKER_ITEMS as usize / 8);
    for _ in 0..8 {
        chain.mine(vec![spends.clone()]);
    }
    let detector = Detector::start(source, |config| config.start_height = Some(2));
    detector.catch_up(&chain);
    let at = |route, heights: Heights, rest: &str| path(&detector, route, &heights) + rest;

    let most = detector.send(&at(routes::MARKERS, 2..=10, "&limit=32768"), &[]).1;
    assert_eq!(Markers::open(&most).unwrap().end.height, 9);
    assert!(get(&detector, &at(routes::PIECES, 3..=10, ""), Kind::Pieces).is_empty());
    assert!(get(&detector, &at(routes::SHARDS, 2..=10, ""), Kind::Shards).is_empty());
    let [one_run, two_runs] = [1, 4097].map(|count| query(count, &[]).1);
    assert_eq!(detector.send(&at(routes::FETCH_PIECES, 2..=10, "&batch=16"), &one_run).0, 200);

    let fetch = |heights, rest| at(routes::FETCH_PIECES, heights, rest);
    let cases: [(String, &[u8], &str); 15] = [
        (at(routes::MARKERS, 2..=2, "&limit=0"), &[], "limit must be from 1 to 32768"),
        (at(routes::MARKERS, 2..=2, "&limit=32769"), &[], "limit must be from 1 to 32768"),
        (at(routes::MARKERS, 2..=2, ""), &[], "limit"),
        (at(routes::MARKERS, 1..=2, "&limit=1"), &[], "starts at height 2"),
        (at(routes::SHARDS, 1..=2, ""), &[], "starts at height 2"),
        (at(routes::SHARDS, 2..=11, ""), &[], "from <= to <= tip"),
        (at(routes::PIECES, 1..=2, ""), &[], "starts at height 2"),
        (at(routes::PIECES, 2..=10, ""), &[], "at most 32768 outputs"),
        (fetch(1..=2, "&batch=16"), &one_run, "starts at height 2"),
        (fetch(3..=10, "&batch=16"), &one_run, "no outputs"),
        (fetch(2..=2, "&batch=0"), &one_run, "batch"),
        (fetch(2..=2, "&batch=1025"), &one_run, "batch"),
        (fetch(2..=2, "&batch=16"), &two_runs, "does not fit"),
        (fetch(2..=2, "&batch=16"), &one_run[1..], "checksum"),
        (fetch(2..=2, "&batch=16"), &Kind::Answer.seal(&[]), "another kind"),
    ];
    for (path, body, cause) in cases {
        let (status, body) = detector.send(&path, body);
        let problem: Problem = serde_json::from_slice(&body).unwrap();
        assert!(status == 400 && problem.message.contains(cause), "{path}: {status} {problem:?}");
    }
    let counted = r#"omr_requests_total{route="/v2/fetch-pieces",status="400"}"#;
    assert_eq!(detector.metric(counted), Some(7));
}
