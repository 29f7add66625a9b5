//! The routes that go with a scan: summaries and details. Also those that they took the place of.

use std::ops::Range;

use omr_ring::Xof;
use pirana::Layout;
use serde_json::json;
use zcash_omr::Carrier;
use zcash_omr_protocol::{
    Detail, Kind, Mark, PerPool, Pool, Problem, Summary,
    compact::Block,
    lightwalletd::{CompactBlock, Message},
    page_hash,
    retrieval::Fetch,
    routes::{self, Outputs, Span},
    tree::{self, Node, PIECE_LEAVES, PIECE_LEVEL, Tree},
};
use zcash_omr_tests::{Client, World, account, amounts};

use crate::three_pools::{compact_blocks, mixed};

pub(crate) fn blocks(world: &World) -> Vec<Block> {
    let ours = |bytes: Vec<u8>| CompactBlock::decode(&bytes[..]).unwrap().try_into().unwrap();
    compact_blocks(&world.chain).iter().map(Message::encode_to_vec).map(ours).collect()
}

pub(crate) fn tip(detector: &Client) -> Mark {
    detector.status().tip().unwrap()
}

fn piece_root(pool: Pool, leaves: &[Node]) -> Node {
    (0..PIECE_LEVEL).fold(leaves.to_vec(), |nodes, level| {
        let parent = |pair: &[Node]| tree::combine(pool, level, &pair[0], &pair[1]).unwrap();
        nodes.chunks(2).map(parent).collect()
    })[0]
}

#[test]
fn a_clue_points_past_its_transactions_orchard_actions() {
    let world = World::default();
    world.chain.mine(vec![mixed(Carrier::Shielded, 10), mixed(Carrier::OpReturn, 20)]);
    assert_eq!(amounts(&world.current().detect(account(1))), [10, 11, 20, 21]);
}

#[test]
fn summaries_cut_the_chain_into_pages_and_vouch_for_each() {
    let world = World::default();
    for actions in [3, 40, 9, 17, 2] {
        world.chain.mine(vec![mixed(Carrier::Shielded, 1), mixed(Carrier::Shielded, 1)]);
        world.chain.mine_synthetic(actions);
    }
    let last = world.chain.mine_empty(1001);
    let (detector, blocks) = (world.another_detector(2), blocks(&world));
    let transactions = || blocks.iter().flat_map(|block| &block.transactions);
    let leaves: PerPool<Vec<Node>> = PerPool::from_fn(|pool| {
        transactions().flat_map(|tx| &tx.outputs[pool]).map(|output| output.commitment).collect()
    });

    let (tip, mut from, mut pieces) = (tip(&detector), 2, PerPool::<usize>::default());
    let span = |route, from| Span::new(from, last, &tip).path(route);
    while from <= last {
        let (_, message) = detector.send(&(span(routes::SUMMARY, from) + "&limit=35"), &[]);
        let Summary { base, end, hash, piece_roots } = Summary::open(&message).unwrap();
        let page = &blocks[from as usize - 1..end.height as usize];
        assert_eq!((base.height, base.hash), (from - 1, page[0].parent));
        assert_eq!((end.trees, end.time), (page[page.len() - 1].trees, page[page.len() - 1].time));
        let nullifiers = page.iter().flat_map(|b| &b.transactions).flat_map(|tx| tx.nullifiers());
        assert_eq!(end.nullifiers - base.nullifiers, nullifiers.count() as u64);

        assert!(page.len() <= 1000 && (page.len() == 1 || end.items_since(&base) <= 35));
        let has_room_for = |next: &Block| next.trees.total() - base.outputs() <= 35;
        assert!(page.len() == 1000 || !blocks.get(end.height as usize).is_some_and(has_room_for));

        let state: serde_json::Value =
            world.rpc().call("z_gettreestate", json!([end.height.to_string()])).unwrap();
        let closing = PerPool::from_fn(|pool| {
            let text = state[pool.as_str()]["commitments"]["finalState"].as_str().unwrap();
            Tree::from_final_state(pool, &hex::decode(text).unwrap()).unwrap()
        });
        assert_eq!(hash, page_hash(page, &closing));
        for (pool, roots) in piece_roots.iter() {
            let first = Summary::pieces(&base, &end, pool).start as usize;
            for (root, leaves) in roots.iter().zip(leaves[pool].chunks(PIECE_LEAVES).skip(first)) {
                assert_eq!(*root, piece_root(pool, leaves));
                pieces[pool] += 1;
            }
        }
        from = end.height + 1;
    }
    assert!(pieces.0.iter().all(|&count| count > 0), "{pieces:?}");
}

fn download(detector: &Client, numbers: Range<u64>) -> Result<Vec<Vec<u8>>, u16> {
    match detector.send(&Outputs::new(numbers, &tip(detector)).path(routes::DETAILS), &[]) {
        (200, message) => {
            Ok(Kind::Details.open(&message).unwrap().chunks(Detail::BYTES).map(Vec::from).collect())
        }
        (status, _) => Err(status),
    }
}

fn fetch(detector: &Client, numbers: Range<u64>, wanted: &[u64]) -> Vec<Vec<u8>> {
    let (layout, runs) = (Layout::new(Detail::BYTES, 16).unwrap(), Layout::runs_of(&numbers));
    let mut random = Xof::new("test", &[&rand::random::<[u8; 32]>()]);
    let (fetch, query) = Fetch::new(layout, runs, wanted, &mut random).unwrap();
    let path = Outputs::new(numbers, &tip(detector)).path(routes::FETCH_DETAILS) + "&batch=16";
    let entries = fetch.entries(&detector.send(&path, &query).1).unwrap().unwrap();
    entries.into_iter().map(Option::unwrap).collect()
}

#[test]
fn details_have_the_same_numbers_from_any_start_whole_or_fetched() {
    let world = World::default();
    world.chain.mine(vec![mixed(Carrier::Shielded, 1)]);
    let start = world.chain.mine_synthetic(4100) + 1;
    world.chain.mine(vec![mixed(Carrier::Shielded, 1)]);
    let fork = world.chain.mine_synthetic(4100);
    world.chain.mine_synthetic(30);
    // Its table starts within the second run, and the third is open.
    let mut later = world.another_detector(start);
    let first = tip(&later).outputs() - later.status().records;

    for round in 0..3 {
        let (whole, blocks) = (world.current(), blocks(&world));
        later.catch_up(&world.chain);
        let end = tip(whole).outputs();
        let all =
            [download(whole, 0..first).unwrap(), download(whole, first..end).unwrap()].concat();
        let (mut records, mut sizes) = (all.iter(), PerPool::<u64>::default());
        for block in &blocks {
            for transaction in &block.transactions {
                for (pool, index, output) in transaction.each_output() {
                    let record = Detail::from_bytes(records.next().unwrap()).unwrap().record;
                    let place = (record.pool, record.height, record.txid, record.index);
                    assert_eq!(place, (pool, block.height, transaction.txid, index));
                    assert_eq!((record.position, record.compact()), (sizes[pool], *output));
                    sizes[pool] += 1;
                }
            }
        }
        assert!(download(&later, first..end).unwrap() == all[first as usize..]);

        let wanted = [first - 1, first, first + 3, 8191, 8192, end - 1, end];
        let expected = |held: Range<u64>| {
            wanted.map(|number| match held.contains(&number) {
                true => all[number as usize].clone(),
                false => vec![0; Detail::BYTES],
            })
        };
        assert!(fetch(whole, 0..end, &wanted) == expected(0..end));
        assert!(fetch(&later, first..end, &wanted) == expected(first..end));
        for numbers in
            [first - 1..first + 1, end - 1..end + 1, first..first, u64::MAX - 1..u64::MAX]
        {
            assert_eq!(download(&later, numbers), Err(400));
        }
        assert_eq!(download(whole, 0..8193), Err(400));

        match round {
            // Other outputs with the same numbers.
            0 => {
                world.chain.rewind(fork);
                world.chain.mine_synthetic(30);
            }
            1 => later = later.restart(|_| ()),
            _ => {}
        }
    }
}

#[test]
fn a_wallet_of_protocol_1_can_read_the_status_and_is_then_told_to_upgrade() {
    let world = World::default();
    world.chain.mine_synthetic(3);
    let detector = world.current();
    let status: serde_json::Value =
        serde_json::from_slice(&detector.send("/v1/status", &[]).1).unwrap();
    let fields = ["version", "start_height", "tip_height", "rows", "records", "nullifiers"];
    let fields = fields.iter().chain(&["sapling_tree_size", "ironwood_tree_size", "protocol"]);
    assert!(fields.map(|name| status[name].as_u64().unwrap()).eq([1, 1, 1, 3, 3, 3, 0, 3, 2]));

    let query = vec![0; 1 << 20];
    let requests = ["/v1/blocks", "/v1/page", "/v1/records", "/v1/effects"].map(|r| (r, &[][..]));
    let posts =
        ["/v1/look-up", "/v1/digest", "/v1/fetch", "/v1/directory/start", "/v1/directory/step"];
    for (route, body) in requests.into_iter().chain(posts.map(|route| (route, &query[..]))) {
        let (status, body) = detector.send(&Span::new(1, 1, &tip(detector)).path(route), body);
        let Problem { code, message } = serde_json::from_slice(&body).unwrap();
        assert_eq!((status, &code[..]), (410, "upgrade_required"));
        // Such a wallet shows no more than this.
        assert!(message.contains("upgrade") && message.is_ascii() && message.len() < 300);
    }
}
