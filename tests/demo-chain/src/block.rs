//! Encodes blocks.

use sha2::{Digest, Sha256};
use zcash_encoding::{CompactSize, Vector};
use zcash_primitives::block::{BlockHash, BlockHeader, BlockHeaderData};
use zcash_primitives::transaction::{Authorized, Transaction, TransactionData};
use zcash_protocol::value::Zatoshis;
use zcash_transparent::address::{Script, TransparentAddress};
use zcash_transparent::bundle::{self as transparent, OutPoint, TxIn, TxOut};

use crate::consensus::BRANCH;

pub(crate) const IN_MEMORY: &str = "writing to memory does not fail";

/// The size of an Equihash solution under regtest's parameters.
const SOLUTION_BYTES: usize = 36;

/// Regtest's first block. Clients tell networks apart by its hash.
const GENESIS: &str = "\
    040000000000000000000000000000000000000000000000000000000000000000000000db4d7a85b768123f1dff1d\
    4c4cece70083b2d27e117b4ac2e31d087988a5eac40000000000000000000000000000000000000000000000000000\
    000000000000dae5494d0f0f0f20090000000000000000000000000000000000000000000000000000000000000024\
    01936b7db1eb4ac39f151b8704642d0a8bda13ec547d54cd5e43ba142fc6d8877cab07b30101000000010000000000\
    000000000000000000000000000000000000000000000000000000ffffffff4d04ffff071f0104455a636173683062\
    3963346565663862376363343137656535303031653335303039383462366665613335363833613763616331343161\
    303433633432303634383335643334ffffffff010000000000000000434104678afdb0fe5548271967f1a67130b710\
    5cd6a828e03909a67962e0ea1f61deb649f6bc3f4cef38c4f35504e51ec112de5c384df7ba0b8d578a4c702b6bf11d\
    5fac00000000";

/// A block's encoding, and its header.
pub(crate) struct RawBlock {
    pub header: BlockHeader,
    pub bytes: Vec<u8>,
}

impl RawBlock {
    pub fn genesis() -> Self {
        let bytes = hex::decode(GENESIS).expect("the constant is hex");
        let header = BlockHeader::read(&bytes[..]).expect("the constant is a block");
        Self { header, bytes }
    }

    /// The block after this one. Its coinbase carries `label`, and its time is never before its parent's.
    pub fn child(&self, height: u32, time: u32, label: &str, transactions: &[Transaction]) -> Self {
        let coinbase = coinbase(height, label);
        let all = || std::iter::once(&coinbase).chain(transactions);
        let header = BlockHeaderData {
            version: self.header.version,
            prev_block: self.hash(),
            merkle_root: merkle_root(all().map(|tx| *tx.txid().as_ref()).collect()),
            final_sapling_root: [0; 32],
            time: time.max(self.header.time),
            bits: self.header.bits,
            // Random, so that a block mined again after a rewind has another hash.
            nonce: rand::random(),
            solution: vec![0; SOLUTION_BYTES],
        }
        .freeze()
        .expect(IN_MEMORY);

        let mut bytes = Vec::new();
        header.write(&mut bytes).expect(IN_MEMORY);
        CompactSize::write(&mut bytes, all().count()).expect(IN_MEMORY);
        all().for_each(|tx| tx.write(&mut bytes).expect(IN_MEMORY));
        bytes.shrink_to_fit();
        Self { header, bytes }
    }

    /// Its transactions, the coinbase first.
    pub fn transactions(&self) -> Vec<Transaction> {
        let mut bytes = &self.bytes[..];
        BlockHeader::read(&mut bytes)
            .and_then(|_| Vector::read(bytes, |bytes| Transaction::read(bytes, BRANCH)))
            .expect("we wrote the block")
    }

    pub fn hash(&self) -> BlockHash {
        self.header.hash()
    }
}

/// A coinbase that pays nothing to nobody.
fn coinbase(height: u32, label: &str) -> Transaction {
    // BIP 34: the script starts with the height, as the shortest push of a script number.
    const OP_1: u8 = 0x51;
    let mut script = Vec::new();
    if height <= 16 {
        script.push(OP_1 + height as u8 - 1);
    } else {
        let length = (height.ilog2() as usize + 1) / 8 + 1;
        script.push(length as u8);
        script.extend(&u64::from(height).to_le_bytes()[..length]);
    }
    script.push(label.len() as u8);
    script.extend(label.as_bytes());
    script.insert(0, script.len() as u8);
    let script = Script::read(&script[..]).expect("labels are short");

    let nobody = TransparentAddress::PublicKeyHash([0; 20]).script().into();
    let bundle = transparent::Bundle {
        vin: vec![TxIn::from_parts(OutPoint::NULL, script, u32::MAX)],
        vout: vec![TxOut::new(Zatoshis::ZERO, nobody)],
        authorization: transparent::Authorized,
    };
    let expiry = height.into();
    TransactionData::<Authorized>::from_parts_v6(BRANCH, 0, expiry, Some(bundle), None, None, None)
        .freeze()
        .expect(IN_MEMORY)
}

fn merkle_root(mut level: Vec<[u8; 32]>) -> [u8; 32] {
    while level.len() > 1 {
        // A node without a sibling is paired with itself.
        level = (level.chunks(2))
            .map(|pair| Sha256::digest(Sha256::digest([pair[0], pair[pair.len() - 1]].concat())))
            .map(Into::into)
            .collect();
    }
    level[0]
}
