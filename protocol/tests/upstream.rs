//! Holds our light-wallet messages and trees to librustzcash's.

use incrementalmerkletree::frontier::CommitmentTree;
use orchard::tree::MerkleHashOrchard;
use zcash_client_backend::proto::{compact_formats as formats, service};
use zcash_omr_protocol::{
    Pool,
    compact::Block,
    lightwalletd::{self as ours, Message, grpc},
    tree::Tree,
};
use zcash_primitives::merkle_tree::write_commitment_tree;

/// Every field that `theirs` sets survives a trip through our type.
fn survives<Ours: Message + Default, Theirs: Message + Default + PartialEq + std::fmt::Debug>(
    theirs: &Theirs,
) -> Ours {
    let ours = Ours::decode(&theirs.encode_to_vec()[..]).unwrap();
    assert_eq!(&Theirs::decode(&ours.encode_to_vec()[..]).unwrap(), theirs);
    ours
}

fn block() -> formats::CompactBlock {
    let action = |first: u8| formats::CompactOrchardAction {
        nullifier: vec![first; 32],
        cmx: vec![first + 1; 32],
        ephemeral_key: vec![first + 2; 32],
        ciphertext: vec![first + 3; 52],
    };
    formats::CompactBlock {
        height: 7,
        hash: vec![1; 32],
        prev_hash: vec![2; 32],
        time: 8,
        vtx: vec![formats::CompactTx {
            index: 9,
            txid: vec![3; 32],
            spends: vec![formats::CompactSaplingSpend { nf: vec![4; 32] }],
            outputs: vec![formats::CompactSaplingOutput {
                cmu: vec![5; 32],
                ephemeral_key: vec![6; 32],
                ciphertext: vec![7; 52],
            }],
            actions: vec![action(10)],
            ironwood_actions: vec![action(20)],
            ..Default::default()
        }],
        chain_metadata: Some(formats::ChainMetadata {
            sapling_commitment_tree_size: 1,
            orchard_commitment_tree_size: 2,
            ironwood_commitment_tree_size: 3,
        }),
        ..Default::default()
    }
}

#[test]
fn a_compact_block_has_upstreams_fields() {
    let message: ours::CompactBlock = survives(&block());
    let block = Block::try_from(message.clone()).unwrap();
    assert_eq!(ours::CompactBlock::from(&block), message);
    assert_eq!((block.height, block.hash[0], block.parent[0], block.time), (7, 1, 2, 8));
    assert_eq!(block.trees.0, [1, 2, 3]);
    let outputs = block.transactions[0].each_output().map(|(pool, _, output)| {
        (pool, [output.nullifier[0], output.commitment[0], output.ephemeral_key[0]])
    });
    let expected =
        [(Pool::Sapling, [0, 5, 6]), (Pool::Orchard, [10, 11, 12]), (Pool::Ironwood, [20, 21, 22])];
    assert!(outputs.eq(expected));
}

#[test]
fn the_fields_on_which_servers_differ_are_left_out() {
    let read = |block: &formats::CompactBlock| {
        Block::try_from(grpc::decode::<ours::CompactBlock>(&block.encode_to_vec()).unwrap())
    };
    let mut fuller = block();
    fuller.header = vec![1; 140];
    fuller.vtx[0].fee = 10_000;
    let vout = vec![formats::TxOut { value: 1, script_pub_key: vec![2] }];
    fuller.vtx.insert(0, formats::CompactTx { txid: vec![0; 32], vout, ..Default::default() });
    assert_eq!(read(&fuller).unwrap(), read(&block()).unwrap());
}

#[test]
fn the_calls_have_upstreams_fields() {
    let id = |height| Some(service::BlockId { height, hash: vec![1] });
    let range: ours::BlockRange =
        survives(&service::BlockRange { start: id(1), end: id(2), pool_types: vec![] });
    assert_eq!((range.start.unwrap().height, range.end.unwrap().height), (1, 2));
    let info: ours::LightdInfo = survives(&service::LightdInfo {
        version: "a".into(),
        vendor: "b".into(),
        chain_name: "c".into(),
        sapling_activation_height: 1,
        block_height: 2,
        ..Default::default()
    });
    assert_eq!((&info.version[..], &info.chain_name[..], info.block_height), ("a", "c", 2));
    let state: ours::TreeState = survives(&service::TreeState {
        network: "a".into(),
        height: 1,
        hash: "b".into(),
        time: 2,
        sapling_tree: "c".into(),
        orchard_tree: "d".into(),
        ironwood_tree: "e".into(),
    });
    assert_eq!([state.hash, state.sapling_tree, state.orchard_tree].concat(), "bcd");
}

#[test]
fn a_final_state_gives_upstreams_root_at_every_size() {
    let mut upstream = CommitmentTree::<MerkleHashOrchard, 32>::empty();
    for size in 0..70 {
        let mut bytes = Vec::new();
        write_commitment_tree(&upstream, &mut bytes).unwrap();
        let tree = Tree::from_final_state(Pool::Orchard, &bytes).unwrap();
        assert_eq!((tree.size(), tree.edge(Pool::Orchard)[32]), (size, upstream.root().to_bytes()));
        assert_eq!(Tree::from_final_state(Pool::Orchard, &bytes[..bytes.len() - 1]), None);
        let mut leaf = [0; 32];
        leaf[0] = size as u8;
        upstream.append(MerkleHashOrchard::from_bytes(&leaf).unwrap()).unwrap();
    }
}

#[test]
fn a_response_that_is_cut_off_has_no_outcome() {
    let message = ours::BlockId::at(5);
    let body = [grpc::frame(&message), grpc::trailers(grpc::code::NOT_FOUND, "gone")].concat();
    let (messages, outcome) = grpc::split(&body).unwrap();
    assert_eq!(grpc::decode::<ours::BlockId>(messages[0]).unwrap(), message);
    assert_eq!(outcome, Some(grpc::Outcome { code: 5, message: "gone".into() }));
    assert!((0..body.len()).all(|length| grpc::split(&body[..length]).unwrap().1.is_none()));
    assert!(grpc::split(b"<html>").is_err());
}
