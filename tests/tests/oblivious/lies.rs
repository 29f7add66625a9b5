//! Servers that lie: on the wire, or consistently, from a forged copy of the chain.

use std::{fs, ops::Deref};

use serde_json::{Value, json};
use tempfile::TempDir;
use zcash_omr::{Network, Request};
use zcash_omr_detector::SourceConfig;
use zcash_omr_protocol::{
    Detail, Kind,
    lightwalletd::{CompactBlock, GET_BLOCK_RANGE, grpc},
    markers::{ActionMarker, Markers},
};
use zcash_omr_tests::*;
use zcash_primitives::{block::Block, transaction::Transaction};

/// Overwrites the payload of a route's responses, keeping their checksum right.
pub fn corrupt(
    name: &'static str,
    kind: Kind,
    change: impl Fn(&mut [u8]),
) -> impl FnMut(&Request, &mut Vec<u8>) {
    move |request, body| {
        if route(&request.path) == name {
            let mut payload = kind.open(body).unwrap().to_vec();
            change(&mut payload);
            *body = kind.seal(&payload);
        }
    }
}

/// Changes each download of details.
pub fn alter_details(change: impl Fn(&mut [Detail])) -> impl FnMut(&Request, &mut Vec<u8>) {
    corrupt("details", Kind::Details, move |payload| {
        let mut details: Vec<_> =
            payload.chunks(Detail::BYTES).map(|bytes| Detail::from_bytes(bytes).unwrap()).collect();
        change(&mut details);
        payload.copy_from_slice(&details.iter().flat_map(Detail::to_bytes).collect::<Vec<_>>());
    })
}

/// Changes the marker of each Ironwood action, and no count.
pub fn alter_markers(change: impl Fn(&mut ActionMarker)) -> impl FnMut(&Request, &mut Vec<u8>) {
    corrupt("markers", Kind::Markers, move |payload| {
        let message = Kind::Markers.seal(payload);
        let start = Kind::Markers.open(&message).unwrap().as_ptr().addr();
        for transaction in Markers::open(&message).unwrap().transactions {
            for marker in transaction.ironwood {
                change(payload[marker.as_ptr().addr() - start..].first_chunk_mut().unwrap());
            }
        }
    })
}

/// Changes the compact block at `height`.
pub fn alter_block(
    height: u32,
    change: impl Fn(&mut CompactBlock),
) -> impl FnMut(&Request, &mut Vec<u8>) {
    move |request, body| {
        if request.path == GET_BLOCK_RANGE {
            let frames = grpc::split(body).unwrap().0.into_iter().flat_map(|message| {
                let mut block: CompactBlock = grpc::decode(message).unwrap();
                if block.height == u64::from(height) {
                    change(&mut block);
                }
                grpc::frame(&block)
            });
            *body = frames.chain(grpc::trailers(grpc::code::OK, "")).collect();
        }
    }
}

/// A real detector on files of a chain's blocks, which a test may have cut short or forged.
pub struct Replica {
    detector: Detector,
    _blocks: TempDir,
}

impl Replica {
    /// One that has stopped at `tip`, and takes the chain for that of `network`.
    pub fn behind(world: &World, tip: u32, network: Network) -> Self {
        Self::start(world, (1..=tip).map(|height| raw_block(world, height)).collect(), network)
    }

    /// One on which the block at `height` has other transactions under the same header. So all that it
    /// serves is consistent, and its blocks have the true hashes.
    pub fn forged(world: &World, height: u32, forgery: Forgery) -> Self {
        let mut blocks: Vec<_> =
            (1..=world.chain.height()).map(|height| raw_block(world, height)).collect();
        forgery.apply(&mut blocks[height as usize - 1]);
        Self::start(world, blocks, Network::Regtest)
    }

    fn start(world: &World, blocks: Vec<Vec<u8>>, network: Network) -> Self {
        let folder = TempDir::new().unwrap();
        for (height, block) in (1..).zip(&blocks) {
            fs::write(folder.path().join(format!("{height}")), block).unwrap();
        }
        let state: Value = world.rpc().call("z_gettreestate", json!(["0"])).unwrap();
        let tree_state = folder.path().join("state.json");
        fs::write(&tree_state, state.to_string()).unwrap();
        let source = SourceConfig::Folder { blocks: folder.path().into(), tree_state };
        let detector = Detector::start(source, |config| config.network = network);
        detector.wait_for(blocks.last().unwrap());
        Self { detector, _blocks: folder }
    }
}

impl Deref for Replica {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.detector
    }
}

fn raw_block(world: &World, height: u32) -> Vec<u8> {
    world.chain.raw_block(height).unwrap()
}

/// A change to a block's last transaction.
#[derive(Clone, Copy, Debug)]
pub enum Forgery {
    /// A stranger's payment comes before it, so its notes have other positions.
    Position,
    /// It has another expiry height, and so another txid.
    Txid,
    /// None of its Ironwood notes decrypts.
    Ciphertext,
    /// Its Ironwood actions spend other notes.
    Nullifier,
    /// It comes twice.
    Repeated,
    /// It is left out.
    Hidden,
    /// A payment to account 1 follows it.
    Invented,
}

impl Forgery {
    pub const ALL: [Self; 7] = [
        Self::Position,
        Self::Txid,
        Self::Ciphertext,
        Self::Nullifier,
        Self::Repeated,
        Self::Hidden,
        Self::Invented,
    ];

    fn apply(self, raw: &mut Vec<u8>) {
        let block = Block::read(&raw[..], &demo_chain::REGTEST).unwrap();
        let mut transactions: Vec<_> = block.vtx().iter().map(encode).collect();
        let mut last = transactions.pop().unwrap();
        let actions = block.vtx().last().ironwood_bundle().unwrap().actions();
        let mut flip = |field: &[u8]| {
            let place = last.windows(field.len()).position(|bytes| bytes == field).unwrap();
            last[place] ^= 1;
        };
        match self {
            Self::Ciphertext => {
                actions.iter().for_each(|action| flip(&action.encrypted_note().enc_ciphertext.0))
            }
            Self::Nullifier => {
                actions.iter().for_each(|action| flip(&action.nullifier().to_bytes()))
            }
            // The version, its group, the branch and the lock time come first.
            Self::Txid => last[16] ^= 1,
            _ => {}
        }
        transactions.extend(match self {
            Self::Position => vec![encode(&payment(9, 1)), last],
            Self::Repeated => vec![last.clone(), last],
            Self::Hidden => vec![],
            Self::Invented => vec![last, encode(&payment(1, 9000))],
            Self::Txid | Self::Ciphertext | Self::Nullifier => vec![last],
        });
        raw.clear();
        block.header().write(&mut *raw).unwrap();
        raw.push(transactions.len() as u8);
        raw.extend(transactions.concat());
    }
}

fn encode(transaction: &Transaction) -> Vec<u8> {
    let mut bytes = Vec::new();
    transaction.write(&mut bytes).unwrap();
    bytes
}
