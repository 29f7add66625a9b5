//! From a raw block to its outputs, nullifiers and rows.

use std::io;

use omr::compact::Clue;
use zcash_encoding::CompactSize;
use zcash_omr_protocol::{Detail, Pool, Record, compact, rows::transaction_rows};
use zcash_primitives::{block::BlockHeader, transaction::Transaction};
use zcash_protocol::consensus::BranchId;

/// The largest valid block.
pub(crate) const MAX_BLOCK_BYTES: usize = 2_000_000;

/// What the detector keeps of a block.
pub(crate) struct Block {
    pub(crate) hash: [u8; 32],
    pub(crate) parent: [u8; 32],
    pub(crate) time: u32,
    /// Those with a shielded spend or output.
    pub(crate) transactions: Vec<compact::Transaction>,
    /// Every output, by transaction, pool and index. The store sets their positions.
    pub(crate) details: Vec<Detail>,
    pub(crate) rows: Vec<Row>,
}

/// A candidate clue.
pub(crate) struct Row {
    pub(crate) clue: Clue,
    /// The place in [`Block::details`] of the output that it points to.
    pub(crate) target: Option<usize>,
}

impl Block {
    /// Parses the block at `height`. The source is trusted to have validated it.
    pub(crate) fn parse(mut bytes: &[u8], height: u32) -> io::Result<Self> {
        if bytes.len() > MAX_BLOCK_BYTES {
            return Err(io::Error::other("it is larger than a block can be"));
        }
        let header = BlockHeader::read(&mut bytes)?;
        let mut block = Self {
            hash: header.hash().0,
            parent: header.prev_block.0,
            time: header.time,
            transactions: Vec::new(),
            details: Vec::new(),
            rows: Vec::new(),
        };
        for index in 0..CompactSize::read_t(&mut bytes)? {
            block.add(&read_transaction(&mut bytes)?, index, height);
        }
        if bytes.is_empty() {
            Ok(block)
        } else {
            Err(io::Error::other("bytes follow the last transaction"))
        }
    }

    fn add(&mut self, transaction: &Transaction, index: u32, height: u32) {
        let details = details(transaction, height);
        let compact = compact_form(transaction, index, &details);

        let [sapling, orchard] = [Pool::Sapling, Pool::Orchard].map(|p| compact.outputs[p].len());
        let ciphertexts = details[sapling + orchard..].iter().map(|detail| {
            let both = [&detail.record.ciphertext[..], &detail.out_ciphertext].concat();
            both.try_into().expect("580 + 80 bytes")
        });
        let transparent = transaction.transparent_bundle().into_iter().flat_map(|b| &b.vout);
        let scripts = transparent.map(|output| &output.script_pubkey().0.0[..]);
        let rows = transaction_rows(scripts, sapling, &ciphertexts.collect::<Vec<_>>());
        // A pointer does not count Orchard actions.
        let first = self.details.len();
        let place = |target| first + target + if target < sapling { 0 } else { orchard };
        self.rows.extend(
            rows.into_iter().map(|row| Row { clue: row.clue, target: row.target.map(place) }),
        );

        self.details.extend(details);
        self.transactions.extend(compact.is_shielded().then_some(compact));
    }
}

fn read_transaction(bytes: impl io::Read) -> io::Result<Transaction> {
    // From v5 on a transaction names its branch, and before that its id does not depend on it. So this
    // needs no activation heights, which each regtest chain sets for itself.
    Transaction::read(bytes, BranchId::Sapling)
}

/// The compact form of a transaction that is in no block: as it will be there, but with index 0.
pub(crate) fn parse_unmined(bytes: &[u8]) -> io::Result<compact::Transaction> {
    let transaction = read_transaction(bytes)?;
    Ok(compact_form(&transaction, 0, &details(&transaction, 0)))
}

fn compact_form(transaction: &Transaction, index: u32, details: &[Detail]) -> compact::Transaction {
    let spends = transaction.sapling_bundle().into_iter().flat_map(|b| b.shielded_spends());
    let mut compact = compact::Transaction {
        index,
        txid: *transaction.txid().as_ref(),
        sapling_nullifiers: spends.map(|spend| spend.nullifier().0).collect(),
        ..Default::default()
    };
    for Detail { record, .. } in details {
        compact.outputs[record.pool].push(record.compact());
    }
    compact
}

/// A transaction's outputs, by pool and index.
fn details(transaction: &Transaction, height: u32) -> Vec<Detail> {
    let (txid, mut details) = (*transaction.txid().as_ref(), Vec::new());
    let outputs = transaction.sapling_bundle().into_iter().flat_map(|b| b.shielded_outputs());
    details.extend(outputs.zip(0..).map(|(output, index)| Detail {
        record: Record {
            pool: Pool::Sapling,
            height,
            txid,
            index,
            position: 0,
            nullifier: [0; 32],
            commitment: output.cmu().to_bytes(),
            ephemeral_key: output.ephemeral_key().0,
            ciphertext: *output.enc_ciphertext(),
        },
        value_commitment: output.cv().to_bytes(),
        out_ciphertext: *output.out_ciphertext(),
    }));
    for (pool, bundle) in [
        (Pool::Orchard, transaction.orchard_bundle()),
        (Pool::Ironwood, transaction.ironwood_bundle()),
    ] {
        let actions = bundle.into_iter().flat_map(|bundle| bundle.actions());
        details.extend(actions.zip(0..).map(|(action, index)| Detail {
            record: Record {
                pool,
                height,
                txid,
                index,
                position: 0,
                nullifier: action.nullifier().to_bytes(),
                commitment: action.cmx().to_bytes(),
                ephemeral_key: action.encrypted_note().epk_bytes,
                ciphertext: action.encrypted_note().enc_ciphertext.0,
            },
            value_commitment: action.cv_net().to_bytes(),
            out_ciphertext: action.encrypted_note().out_ciphertext,
        }));
    }
    details
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use zcash_omr_protocol::PerPool;
    use zcash_protocol::consensus::{MAIN_NETWORK, TEST_NETWORK};

    use super::*;

    #[test]
    fn real_blocks_parse_to_their_outputs_and_nullifiers() {
        let Ok(files) = fs::read_dir(
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/vectors/zebra-blocks"),
        ) else {
            // Unlike `eprintln!`, this gets past the test harness.
            return io::Write::write_all(
                &mut io::stderr(),
                b"skipped: the public block vectors are absent\n",
            )
            .unwrap();
        };
        let (mut blocks, mut outputs) = (0, PerPool::<u64>::default());
        for path in files
            .map(|file| file.unwrap().path())
            .filter(|path| path.extension().is_some_and(|e| e == "txt"))
        {
            let name = path.file_stem().unwrap().to_str().unwrap();
            let height: u32 = name[11..].replace('-', "").parse().unwrap();
            let raw = hex::decode(fs::read_to_string(&path).unwrap().trim()).unwrap();
            let upstream = match &name[6..10] {
                "main" => zcash_primitives::block::Block::read(&raw[..], &MAIN_NETWORK),
                _ => zcash_primitives::block::Block::read(&raw[..], &TEST_NETWORK),
            };
            let upstream = upstream.unwrap();
            let block = Block::parse(&raw, height).unwrap();
            assert_eq!(
                (block.hash, u32::from(upstream.claimed_height())),
                (upstream.header().hash().0, height)
            );

            assert_eq!(block.time, upstream.header().time);

            let (mut places, mut nullifiers) = (Vec::new(), Vec::new());
            for (transaction, number) in upstream.vtx().iter().zip(0..) {
                let txid = *transaction.txid().as_ref();
                if let Some(bundle) = transaction.sapling_bundle() {
                    let indices = 0..bundle.shielded_outputs().len() as u32;
                    places.extend(indices.map(|index| (txid, Pool::Sapling, index)));
                    let spent = bundle.shielded_spends().iter().map(|spend| spend.nullifier().0);
                    nullifiers.extend(spent.map(|nullifier| (number, Pool::Sapling, nullifier)));
                }
                let actions = transaction.orchard_bundle().into_iter().flat_map(|b| b.actions());
                for (action, index) in actions.zip(0..) {
                    places.push((txid, Pool::Orchard, index));
                    nullifiers.push((number, Pool::Orchard, action.nullifier().to_bytes()));
                }
            }
            let records = || block.details.iter().map(|detail| &detail.record);
            assert!(records().map(|r| (r.txid, r.pool, r.index)).eq(places), "{name}");
            let found = block.transactions.iter().flat_map(|transaction| {
                transaction
                    .nullifiers()
                    .map(|(pool, nullifier)| (transaction.index, pool, *nullifier))
            });
            assert!(found.eq(nullifiers), "{name}");
            let compact = block.transactions.iter().flat_map(compact::Transaction::each_output);
            assert!(compact.map(|(.., output)| *output).eq(records().map(Record::compact)));

            let holds = |parts: &[&[u8]]| {
                let wanted = parts.concat();
                raw.windows(wanted.len()).any(|bytes| bytes == wanted)
            };
            for Detail { record, value_commitment, out_ciphertext } in &block.details {
                // The fields stand together in the block, but for an action's rk.
                let Record { nullifier, commitment, ephemeral_key, ciphertext, .. } = record;
                let next = if record.pool == Pool::Sapling { commitment } else { nullifier };
                assert!(holds(&[value_commitment, next]), "{name}");
                assert!(holds(&[commitment, ephemeral_key, ciphertext, out_ciphertext]), "{name}");
                outputs[record.pool] += 1;
            }
            assert!(block.rows.is_empty());
            assert!(Block::parse(&raw[..raw.len() - 1], height).is_err());
            blocks += 1;
        }
        let has_both = outputs[Pool::Sapling] > 0 && outputs[Pool::Orchard] > 0;
        assert!(blocks >= 8 && has_both, "{blocks} blocks, {outputs:?}");
    }
}
