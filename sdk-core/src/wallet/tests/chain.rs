//! A chain of real notes and trees, with no proofs.

use std::sync::{Arc, OnceLock};

use incrementalmerkletree::frontier::CommitmentTree;
use omr::compact::Clue;
use orchard::{
    note::{ExtractedNoteCommitment, NoteVersion, RandomSeed, Rho},
    note_encryption::{IronwoodDomain, OrchardDomain},
    tree::MerkleHashOrchard,
};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use sapling::note_encryption::SaplingDomain;
use zcash_note_encryption::{Domain, NoteEncryption};
use zcash_omr_protocol::{
    Detail, Mark, PerPool, Record,
    compact::{Block, Transaction},
    markers::{Tag, tag_input},
    tree::Node,
};
use zcash_primitives::merkle_tree::write_commitment_tree;
use zip32::Scope;

use super::{keys, oracle::Found};
use crate::{Pool, tag::TagKey};

/// An output before it has a place.
#[derive(Clone)]
pub struct Out {
    pub pool: Pool,
    /// An action's, which is also what it spends.
    pub nullifier: [u8; 32],
    pub commitment: [u8; 32],
    pub ephemeral_key: [u8; 32],
    pub ciphertext: [u8; 580],
    pub tag: Tag,
    /// Its value commitment, and its keys under the sender's outgoing key.
    pub recovery: Option<([u8; 32], [u8; 80])>,
    pub clue: Option<Clue>,
}

#[derive(Clone, Default)]
pub struct Tx {
    pub txid: [u8; 32],
    pub sapling_nullifiers: Vec<[u8; 32]>,
    pub outputs: Vec<Out>,
}

#[derive(Clone)]
pub struct Trees {
    sapling: CommitmentTree<sapling::Node, 32>,
    actions: [CommitmentTree<MerkleHashOrchard, 32>; 2],
}

impl Trees {
    fn of_actions(&self, pool: Pool) -> &CommitmentTree<MerkleHashOrchard, 32> {
        &self.actions[usize::from(pool == Pool::Ironwood)]
    }

    fn append(&mut self, pool: Pool, leaf: &Node) {
        match pool {
            Pool::Sapling => self.sapling.append(sapling::Node::from_bytes(*leaf).unwrap()),
            _ => self.actions[usize::from(pool == Pool::Ironwood)]
                .append(MerkleHashOrchard::from_bytes(leaf).unwrap()),
        }
        .unwrap();
    }

    pub fn root(&self, pool: Pool) -> Node {
        if pool == Pool::Sapling {
            self.sapling.root().to_bytes()
        } else {
            self.of_actions(pool).root().to_bytes()
        }
    }

    pub fn final_state(&self, pool: Pool) -> String {
        let mut bytes = Vec::new();
        match pool {
            Pool::Sapling => write_commitment_tree(&self.sapling, &mut bytes),
            _ => write_commitment_tree(self.of_actions(pool), &mut bytes),
        }
        .unwrap();
        hex::encode(bytes)
    }
}

/// A block, with all that servers give of it. Each output is also a row.
pub struct Entry {
    pub txs: Vec<Tx>,
    pub block: Block,
    pub mark: Mark,
    pub trees: Trees,
    pub details: Vec<Detail>,
    pub clues: Vec<Option<Clue>>,
    /// The account's notes in it, once the oracle has looked.
    pub found: OnceLock<Vec<Found>>,
}

/// By height.
#[derive(Clone)]
pub struct Chain(pub Vec<Arc<Entry>>);

impl Chain {
    /// Regtest's genesis block, which every chain shares.
    pub fn new() -> Self {
        let trees = Trees {
            sapling: CommitmentTree::empty(),
            actions: [(); 2].map(|()| CommitmentTree::empty()),
        };
        let (hash, time, sizes) = ([9; 32], 1_300_000_000, PerPool::default());
        let block = Block {
            height: 0,
            hash,
            parent: [0; 32],
            time,
            trees: sizes,
            transactions: Vec::new(),
        };
        let mark = Mark { height: 0, hash, time, rows: 0, nullifiers: 0, trees: sizes };
        let (txs, details, clues, found) = Default::default();
        Self(vec![Arc::new(Entry { txs, block, mark, trees, details, clues, found })])
    }

    pub fn tip(&self) -> &Entry {
        self.0.last().unwrap()
    }

    pub fn height(&self) -> u32 {
        self.tip().mark.height
    }

    pub fn up_to(&self, height: u32) -> Self {
        Self(self.0[..=height as usize].to_vec())
    }

    /// The same block hashes over other content, as a lying server would have it.
    pub fn forged(&self, height: u32, forge: impl FnOnce(&mut Vec<Tx>)) -> Self {
        let (mut chain, mut txs) = (self.up_to(height - 1), self.0[height as usize].txs.clone());
        forge(&mut txs);
        chain.push(self.0[height as usize].mark.hash, txs);
        for entry in &self.0[height as usize + 1..] {
            chain.push(entry.mark.hash, entry.txs.clone());
        }
        chain
    }

    pub fn push(&mut self, hash: [u8; 32], txs: Vec<Tx>) {
        let (base, mut trees) = (self.tip().mark, self.tip().trees.clone());
        let mut mark = Mark { height: base.height + 1, hash, time: base.time + 25, ..base };
        let (mut transactions, mut details, mut clues) = (Vec::new(), Vec::new(), Vec::new());
        for (tx, index) in txs.iter().zip(1..) {
            let sapling_nullifiers = tx.sapling_nullifiers.clone();
            let mut compact =
                Transaction { index, txid: tx.txid, sapling_nullifiers, ..Default::default() };
            for out in Pool::ALL
                .iter()
                .flat_map(|&pool| tx.outputs.iter().filter(move |out| out.pool == pool))
            {
                let Out { pool, nullifier, commitment, ephemeral_key, ciphertext, .. } = *out;
                let (index, position) = (compact.outputs[pool].len() as u32, mark.trees[pool]);
                let (height, txid) = (mark.height, tx.txid);
                let record = Record {
                    pool,
                    height,
                    txid,
                    index,
                    position,
                    nullifier,
                    commitment,
                    ephemeral_key,
                    ciphertext,
                };
                compact.outputs[pool].push(record.compact());
                let mut out_ciphertext = [0; 80];
                out_ciphertext[..3].copy_from_slice(&out.tag);
                let (value_commitment, out_ciphertext) =
                    out.recovery.unwrap_or(([0; 32], out_ciphertext));
                details.push(Detail { record, value_commitment, out_ciphertext });
                clues.push(out.clue.clone());
                trees.append(pool, &commitment);
                (mark.trees[pool], mark.rows) = (position + 1, mark.rows + 1);
            }
            mark.nullifiers += compact.nullifiers().count() as u64;
            transactions.extend(Some(compact).filter(Transaction::is_shielded));
        }
        let block = Block {
            height: mark.height,
            hash,
            parent: base.hash,
            time: mark.time,
            trees: mark.trees,
            transactions,
        };
        self.0.push(Arc::new(Entry {
            txs,
            block,
            mark,
            trees,
            details,
            clues,
            found: OnceLock::new(),
        }));
    }
}

/// Makes transactions, and mines them.
pub struct Miner {
    pub chain: Chain,
    pub rng: StdRng,
    /// Finding a point is slow, so strangers share one in each pool.
    strangers_keys: PerPool<[u8; 32]>,
}

fn encrypt<D: Domain<Memo = [u8; 512]>>(note: D::Note, value: u64) -> ([u8; 32], [u8; 580]) {
    let mut memo = [0; 512];
    memo[..value.to_string().len()].copy_from_slice(value.to_string().as_bytes());
    let encryption = NoteEncryption::<D>::new(None, note, memo);
    (
        D::epk_bytes(encryption.epk()).0,
        encryption.encrypt_note_plaintext().as_ref().try_into().unwrap(),
    )
}

impl Miner {
    pub fn new(seed: u64) -> Self {
        let mut miner = Self {
            chain: Chain::new(),
            rng: StdRng::seed_from_u64(seed),
            strangers_keys: PerPool::default(),
        };
        miner.strangers_keys = PerPool::from_fn(|pool| miner.payment(pool, 1).ephemeral_key);
        miner
    }

    /// Random bytes that are an element of every field here.
    pub fn element(&mut self) -> [u8; 32] {
        let mut bytes: [u8; 32] = self.rng.random();
        bytes[31] &= 0x3f;
        bytes
    }

    fn nullifier(&mut self, pool: Pool) -> [u8; 32] {
        if pool == Pool::Sapling { [0; 32] } else { self.element() }
    }

    /// A note of the account's, whose memo is its value.
    pub fn note(
        &mut self,
        pool: Pool,
        scope: Scope,
        value: u64,
        nullifier: [u8; 32],
        has_clue: bool,
    ) -> Out {
        let (keys, rseed) = (keys(), self.rng.random());
        let (index, commitment, ephemeral_key, ciphertext);
        if pool == Pool::Sapling {
            let (key, address) = (keys.sapling_full().unwrap(), |(_, address)| address);
            let address = address(if scope == Scope::External {
                key.default_address()
            } else {
                key.change_address()
            });
            let note = address.create_note(
                sapling::value::NoteValue::from_raw(value),
                sapling::Rseed::AfterZip212(rseed),
            );
            (index, commitment) = (key.default_address().0, note.cmu().to_bytes());
            (ephemeral_key, ciphertext) = encrypt::<SaplingDomain>(note, value);
        } else {
            let (address, rho) = (
                keys.orchard_full().unwrap().address_at(7u32, scope),
                Rho::from_bytes(&nullifier).unwrap(),
            );
            let version = if pool == Pool::Orchard { NoteVersion::V2 } else { NoteVersion::V3 };
            let (amount, seed) = (
                orchard::value::NoteValue::from_raw(value),
                RandomSeed::from_bytes(rseed, &rho).unwrap(),
            );
            let note = orchard::Note::from_parts(address, amount, rho, seed, version).unwrap();
            (index, commitment) =
                (7u32.into(), ExtractedNoteCommitment::from(note.commitment()).to_bytes());
            let encrypt = if pool == Pool::Orchard {
                encrypt::<OrchardDomain>
            } else {
                encrypt::<IronwoodDomain>
            };
            (ephemeral_key, ciphertext) = encrypt(note, value);
        }
        let clue = (has_clue && pool != Pool::Orchard).then(|| keys.clue_key(&index).clue(&rseed));
        Out {
            pool,
            nullifier,
            commitment,
            ephemeral_key,
            ciphertext,
            tag: [0; 3],
            recovery: None,
            clue,
        }
    }

    /// A payment with no clue.
    pub fn payment(&mut self, pool: Pool, value: u64) -> Out {
        let nullifier = self.nullifier(pool);
        self.note(pool, Scope::External, value, nullifier, false)
    }

    pub fn clued(&mut self, pool: Pool, value: u64) -> Out {
        let nullifier = self.nullifier(pool);
        self.note(pool, Scope::External, value, nullifier, true)
    }

    pub fn stranger(&mut self, pool: Pool) -> Out {
        let (nullifier, commitment, ciphertext) =
            (self.nullifier(pool), self.element(), self.rng.random());
        Out {
            pool,
            nullifier,
            commitment,
            ephemeral_key: self.strangers_keys[pool],
            ciphertext,
            tag: self.rng.random(),
            recovery: None,
            clue: None,
        }
    }

    pub fn tx(&mut self, outputs: Vec<Out>) -> Tx {
        Tx { txid: self.rng.random(), sapling_nullifiers: Vec::new(), outputs }
    }

    /// Spends a note, and keeps `change` in its pool.
    pub fn spend(&mut self, note: &Found, change: u64) -> Tx {
        let is_sapling = note.pool == Pool::Sapling;
        let nullifier = if is_sapling { [0; 32] } else { note.nullifier };
        let outputs = vec![self.note(note.pool, Scope::Internal, change, nullifier, false)];
        Tx {
            sapling_nullifiers: Vec::from_iter(is_sapling.then_some(note.nullifier)),
            ..self.tx(outputs)
        }
    }

    /// Spends a note as this SDK does: the change is Ironwood's, is tagged, and is not in the first action.
    pub fn send(&mut self, note: &Found, change: u64) -> Tx {
        let rho = self.element();
        let mut change = self.note(Pool::Ironwood, Scope::Internal, change, rho, false);
        let key = TagKey::new(&keys().orchard_full().unwrap());
        change.tag = key.tag(&tag_input(&change.nullifier, &change.commitment));
        let mut tx = self.spend(note, 0);
        tx.outputs =
            vec![Out { nullifier: tx.outputs[0].nullifier, ..self.stranger(note.pool) }, change];
        tx
    }

    /// Mines a [`Self::send`] of the unspent note of this value.
    pub fn send_from(&mut self, value: u64, change: u64) -> u32 {
        let tx = self.send(&self.chain.unspent_of(value), change);
        self.mine(vec![tx])
    }

    /// Mines a [`Self::spend`] of it, as by another wallet on the same seed.
    pub fn spend_from(&mut self, value: u64, change: u64) -> u32 {
        let tx = self.spend(&self.chain.unspent_of(value), change);
        self.mine(vec![tx])
    }

    /// Mines a payment with a clue for each value.
    pub fn pay_with_clues(&mut self, pool: Pool, values: impl IntoIterator<Item = u64>) -> u32 {
        let outputs = values.into_iter().map(|value| self.clued(pool, value)).collect();
        let tx = self.tx(outputs);
        self.mine(vec![tx])
    }

    pub fn mine(&mut self, txs: Vec<Tx>) -> u32 {
        self.chain.push(self.rng.random(), txs);
        self.chain.height()
    }

    /// Mines a payment with no clue.
    pub fn pay(&mut self, pool: Pool, value: u64) -> u32 {
        let outputs = vec![self.stranger(pool), self.payment(pool, value)];
        let tx = self.tx(outputs);
        self.mine(vec![tx])
    }

    /// Mines blocks of this many strangers' outputs each, in every pool.
    pub fn traffic(&mut self, blocks: usize, outputs: usize) -> u32 {
        for _ in 0..blocks {
            let outputs =
                (0..outputs).map(|number| self.stranger(Pool::ALL[2 - number % 3])).collect();
            let tx = self.tx(outputs);
            self.mine(vec![tx]);
        }
        self.chain.height()
    }
}
