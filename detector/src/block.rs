//! From a raw block to its records, rows and spends.

use std::io;

use omr::compact::Clue;
use zcash_encoding::CompactSize;
use zcash_omr::{
    Pool,
    internals::{Record, Site, Spend, transaction_rows},
};
use zcash_primitives::{block::BlockHeader, transaction::Transaction};
use zcash_protocol::consensus::BranchId;

/// The largest valid block.
pub(crate) const MAX_BLOCK_BYTES: usize = 2_000_000;

/// What the detector keeps of a block.
pub(crate) struct Block {
    pub(crate) hash: [u8; 32],
    pub(crate) parent: [u8; 32],
    /// By transaction: Sapling outputs, then Ironwood actions. The store sets their positions.
    pub(crate) records: Vec<Record>,
    /// Each row's clue, and the index of the record that it points to.
    pub(crate) rows: Vec<(Clue, Option<usize>)>,
    /// By transaction: Sapling spends, then Ironwood actions. Their records count from the block's first.
    pub(crate) spends: Vec<Spend>,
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
            records: Vec::new(),
            rows: Vec::new(),
            spends: Vec::new(),
        };
        for _ in 0..CompactSize::read(&mut bytes)? {
            // From v5 on a transaction names its branch, and before that its id does not depend on
            // it. So this needs no activation heights, which each regtest chain sets for itself.
            block.add(&Transaction::read(&mut bytes, BranchId::Sapling)?, height);
        }
        if bytes.is_empty() {
            Ok(block)
        } else {
            Err(io::Error::other("bytes follow the last transaction"))
        }
    }

    fn add(&mut self, transaction: &Transaction, height: u32) {
        let (first, txid) = (self.records.len(), *transaction.txid().as_ref());
        let record = |pool, index, nullifier, commitment, ephemeral_key, ciphertext| Record {
            pool,
            height,
            txid,
            index,
            position: 0,
            nullifier,
            commitment,
            ephemeral_key,
            ciphertext,
        };
        let outputs =
            transaction.sapling_bundle().map_or(&[][..], |bundle| bundle.shielded_outputs());
        for (output, index) in outputs.iter().zip(0..) {
            let (cmu, epk) = (output.cmu().to_bytes(), output.ephemeral_key().0);
            self.records.push(record(
                Pool::Sapling,
                index,
                [0; 32],
                cmu,
                epk,
                *output.enc_ciphertext(),
            ));
        }
        let mut ciphertexts = Vec::new();
        for (action, index) in
            transaction.ironwood_bundle().into_iter().flat_map(|bundle| bundle.actions()).zip(0..)
        {
            let (note, nullifier, cmx) =
                (action.encrypted_note(), action.nullifier().to_bytes(), action.cmx().to_bytes());
            self.records.push(record(
                Pool::Ironwood,
                index,
                nullifier,
                cmx,
                note.epk_bytes,
                note.enc_ciphertext.0,
            ));
            ciphertexts.push(
                [&note.enc_ciphertext.0[..], &note.out_ciphertext]
                    .concat()
                    .try_into()
                    .expect("580 + 80 bytes"),
            );
        }
        let records = &self.records[first..];
        let site = Site { height, first_record: first as u64, records: records.len() as u16 };
        let sapling =
            transaction.sapling_bundle().into_iter().flat_map(|bundle| bundle.shielded_spends());
        let sapling = sapling.map(|spend| (Pool::Sapling, spend.nullifier().0));
        let ironwood =
            records[outputs.len()..].iter().map(|record| (record.pool, record.nullifier));
        self.spends.extend(sapling.chain(ironwood).map(|(pool, nullifier)| Spend {
            pool,
            nullifier,
            site,
        }));

        let transparent =
            transaction.transparent_bundle().into_iter().flat_map(|bundle| &bundle.vout);
        let rows = transaction_rows(
            transparent.map(|output| &output.script_pubkey().0.0[..]),
            outputs.len(),
            &ciphertexts,
        );
        self.rows.extend(
            rows.into_iter().map(|row| (row.clue, row.target.map(|target| first + target))),
        );
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use zcash_protocol::consensus::{MAIN_NETWORK, TEST_NETWORK};

    use super::*;

    #[test]
    fn real_blocks_parse_to_their_records() {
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
        let (mut blocks, mut records) = (0, 0);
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

            let expected = upstream.vtx().iter().flat_map(|transaction| {
                let outputs = transaction
                    .sapling_bundle()
                    .map_or(0, |bundle| bundle.shielded_outputs().len());
                (0..outputs as u32).map(|index| (*transaction.txid().as_ref(), index))
            });
            assert!(
                block.records.iter().map(|record| (record.txid, record.index)).eq(expected),
                "{name}"
            );
            for record in &block.records {
                // The three fields stand together in an output description. Orchard gives no records.
                let output =
                    [&record.commitment[..], &record.ephemeral_key, &record.ciphertext].concat();
                assert!(
                    record.pool == Pool::Sapling
                        && raw.windows(output.len()).any(|bytes| bytes == output)
                );
            }
            let spends =
                upstream.vtx().iter().filter_map(|transaction| transaction.sapling_bundle());
            let nullifiers =
                spends.flat_map(|bundle| bundle.shielded_spends()).map(|spend| spend.nullifier().0);
            assert!(block.spends.iter().map(|spend| spend.nullifier).eq(nullifiers), "{name}");
            assert!(block.rows.is_empty());
            assert!(Block::parse(&raw[..raw.len() - 1], height).is_err());
            (blocks, records) = (blocks + 1, records + block.records.len());
        }
        assert!(blocks >= 8 && records > 0, "{blocks} blocks, {records} records");
    }
}
