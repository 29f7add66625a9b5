//! Sizes that a real chain takes too long to reach.

use omr_ring::Xof;
use serde_json::json;
use tempfile::TempDir;
use zcash_omr::Network;
use zcash_omr_protocol::{PAGE_ROWS, PerPool, compact::Transaction, retrieval::Fetch, tree};

use super::*;
use crate::{
    block::Block,
    error::Error,
    item_file::ItemFile,
    source::TreeState,
    store::{Lock, Manifest},
};

fn empty_store() -> (Store, TempDir) {
    let (folder, network) = (TempDir::new().unwrap(), Network::Regtest);
    let base = TreeState::from_rpc(&json!({"height": 0, "hash": "00".repeat(32), "sapling": {}}));
    let lock = Lock::take(folder.path()).unwrap();
    let manifest = Manifest::create(folder.path(), network, base.unwrap(), None).unwrap();
    (Store::open(folder.path(), lock, network, &manifest, 0).unwrap(), folder)
}

fn block(transactions: Vec<Transaction>) -> Block {
    Block { hash: [0; 32], parent: [0; 32], time: 0, transactions, details: vec![], rows: vec![] }
}

/// A node that spells its pool and address.
fn label(pool: Pool, address: tree::Address) -> Node {
    let mut node = Node::default();
    (node[0], node[1]) = (pool as u8, address.level().into());
    node[2..10].copy_from_slice(&address.index().to_le_bytes());
    node
}

#[test]
fn markers_stop_at_their_most_blocks_and_a_rollback_voids_what_was_read() {
    let (store, _folder) = empty_store();
    store.append((0..MARKER_BLOCKS + 1).map(|_| block(vec![])).collect()).unwrap();
    let span = Span::new(1, MARKER_BLOCKS + 1, &store.tip());
    let (page, ends) = (store.marker_page(&span, 1).unwrap(), store.ends(&span, 1).unwrap());
    let markers = store.markers(&page).unwrap();
    assert_eq!(Markers::open(&markers).unwrap().end.height, MARKER_BLOCKS);

    store.roll_back(1).unwrap();
    for answer in [store.markers(&page), store.shards(&ends), store.pieces(&ends)] {
        assert!(matches!(answer, Err(Error::ChainChanged)));
    }
}

#[test]
fn a_span_may_have_a_page_of_nullifiers_and_no_more() {
    let (store, _folder) = empty_store();
    let spends = |count| {
        block(vec![Transaction { sapling_nullifiers: vec![[1; 32]; count], ..Default::default() }])
    };
    let counts = [vec![4096; 128], vec![1]].concat();
    store.append(counts.into_iter().map(spends).collect()).unwrap();
    let ends = |to| store.ends(&Span::new(1, to, &store.tip()), PAGE_ROWS).map(drop);
    assert!(matches!([ends(128), ends(129)], [Ok(()), Err(Error::BadRequest(_))]));
}

#[test]
fn a_fetch_crosses_runs_that_end_within_a_shard() {
    let (store, folder) = empty_store();
    let (before, after) = (PerPool([20, 0, 5000]), PerPool([700, 0, 75_000]));
    for (pool, &size) in after.iter() {
        let completed = |leaf: u64| {
            (0..=leaf.trailing_ones() as u8).map(move |at| label(pool, tree::above(at, leaf)))
        };
        let nodes: Vec<Node> = (0..size).flat_map(completed).collect();
        let file = ItemFile::open(folder.path(), &format!("{}-tree", pool.as_str()), 32);
        file.unwrap().write(0, nodes.as_flattened()).unwrap();
    }
    let [base, end] = [before, after].map(|trees| Mark { trees, ..store.tip() });
    let ends = Ends { base, end, generation: store.chain().generation };
    let pieces = ends.pieces();
    let entries = Pool::ALL.into_iter().flat_map(|pool| {
        let entry = move |index| pieces.entry(pool, index, |address| Some(label(pool, address)));
        pieces.indices(pool).map(entry)
    });
    let entries: Vec<Vec<u8>> = entries.collect();

    let wanted = [0, 42, 43, 4095, 4096, pieces.count() - 1];
    let (layout, random) = (Layout::new(Pieces::ENTRY_BYTES, 64), &mut Xof::new("test", &[]));
    let (fetch, query) = Fetch::new(layout.unwrap(), 0..2, &wanted, random).unwrap();
    let answer = crate::sweep::alone(store.fetch_pieces(&ends, 64, &query.into()).unwrap());
    let fetched = fetch.entries(&answer.unwrap()).unwrap().unwrap();
    assert!(fetched == wanted.map(|number| Some(entries[number as usize].clone())));
}
