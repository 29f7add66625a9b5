//! A synthetic chain of Ironwood transactions with two actions each, among which an account is paid and
//! spends. Only its payments have rows.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use omr_ring::Xof;
use orchard::{
    Note,
    keys::{FullViewingKey, Scope, SpendingKey},
    note::{ExtractedNoteCommitment, NoteVersion, RandomSeed, Rho},
    note_encryption::IronwoodDomain,
    value::NoteValue,
};
use zcash_note_encryption::{Domain, NoteEncryption};
use zcash_omr::{
    Keys, Network, PaidOutput, Pool,
    internals::{Record, Site, Spend, transaction_rows},
    op_return_script,
};
use zcash_protocol::constants::regtest::COIN_TYPE;

use crate::block::Block;

const BLOCK_NOTES: u64 = 256;
/// Blocks are appended this many at a time.
const STEP: usize = 64;

pub(super) struct Account {
    pub(super) keys: Keys,
    /// The amount of each note that is left, by position.
    pub(super) unspent: BTreeMap<u64, u64>,
}

fn field_element(random: &mut Xof) -> [u8; 32] {
    let mut bytes: [u8; 32] = random.array();
    bytes[31] = 0;
    bytes
}

/// Makes `record` pay `value` to `recipient`.
fn pay(
    record: &mut Record,
    recipient: orchard::Address,
    value: u64,
    random: &mut Xof,
) -> Option<Note> {
    let rho = Rho::from_bytes(&record.nullifier).into_option()?;
    let rseed = RandomSeed::from_bytes(random.array(), &rho).into_option()?;
    let note = Note::from_parts(recipient, NoteValue::from_raw(value), rho, rseed, NoteVersion::V3)
        .into_option()?;
    let encryption = NoteEncryption::<IronwoodDomain>::new(None, note, [0; 512]);
    record.commitment = ExtractedNoteCommitment::from(note.commitment()).to_bytes();
    record.ephemeral_key = IronwoodDomain::epk_bytes(encryption.epk()).0;
    record.ciphertext = encryption.encrypt_note_plaintext().0;
    Some(note)
}

/// Gives `append` a chain of `notes` notes. Its first half pays the account `payments` times, and its
/// second spends every other payment, with change.
pub(super) fn build(
    notes: u64,
    payments: usize,
    mut append: impl FnMut(Vec<Block>) -> crate::error::Result<()>,
) -> Result<Account> {
    let seed: [u8; 32] = rand::random();
    let random = &mut Xof::new("bench/spend", &[&seed]);
    let keys = Keys::from_seed(&seed, Network::Regtest, 0)?;
    let clue_key = keys.address(0)?.clue_key().cloned();
    let key = SpendingKey::from_zip32_seed(&seed, COIN_TYPE, Default::default())
        .ok()
        .context("no key")?;
    let key = FullViewingKey::from(&key);
    // Each is the first action of its transaction.
    let mut draw = |first: u64, count: usize| {
        let mut positions = BTreeSet::new();
        while positions.len() < count {
            positions.insert(2 * (first + random.below(notes / 4)));
        }
        positions
    };
    let (paid, spending) = (draw(0, payments), draw(notes / 4, payments / 2));

    let (mut unspent, mut received) = (BTreeMap::new(), Vec::new());
    let (mut blocks, mut parent) = (Vec::new(), [0; 32]);
    for (first, height) in (0..notes).step_by(BLOCK_NOTES as usize).zip(1..) {
        let mut block = Block {
            hash: random.array(),
            parent,
            records: Vec::new(),
            rows: Vec::new(),
            spends: Vec::new(),
        };
        for position in first..notes.min(first + BLOCK_NOTES) {
            let mut record = Record {
                pool: Pool::Ironwood,
                height,
                txid: Xof::new("bench/txid", &[&(position / 2).to_le_bytes()]).array(),
                index: (position % 2) as u32,
                position,
                nullifier: field_element(random),
                commitment: field_element(random),
                ephemeral_key: random.array(),
                ciphertext: random.array(),
            };
            let is_change = spending.contains(&position);
            if is_change {
                let (spent, note): (u64, Note) =
                    received.swap_remove(random.below(received.len() as u64) as usize);
                record.nullifier = note.nullifier(&key).to_bytes();
                unspent.remove(&spent);
            }
            if is_change || paid.contains(&position) {
                let scope = if is_change { Scope::Internal } else { Scope::External };
                let note = pay(&mut record, key.address_at(0u32, scope), 1 + position, random)
                    .context("no note")?;
                unspent.insert(position, 1 + position);
                if !is_change {
                    let output = PaidOutput::new(clue_key.clone(), *note.rseed().as_bytes(), 0);
                    let row =
                        transaction_rows([&op_return_script(&[output])?[..]], 1, &[]).remove(0);
                    block.rows.push((row.clue, Some(block.records.len())));
                    received.push((position, note));
                }
            }
            let start = position - position % 2;
            let site = Site {
                height,
                first_record: start - first,
                records: (notes - start).min(2) as u16,
            };
            block.spends.push(Spend { pool: record.pool, nullifier: record.nullifier, site });
            block.records.push(record);
        }
        parent = block.hash;
        blocks.push(block);
        if blocks.len() == STEP {
            append(std::mem::take(&mut blocks))?;
        }
    }
    append(blocks)?;
    Ok(Account { keys, unspent })
}
