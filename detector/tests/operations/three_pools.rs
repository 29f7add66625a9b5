//! Chains with outputs in every pool, and what librustzcash reads in their blocks.

use demo_chain::DemoChain;
use orchard::bundle::{Bundle, BundleVersion};
use zcash_client_backend::proto::compact_formats::{ChainMetadata, CompactBlock, CompactTx};
use zcash_encoding::CompactSize;
use zcash_omr::Carrier;
use zcash_omr_tests::{account, pay, payment, spending::sapling_address};
use zcash_primitives::{
    block::BlockHeader,
    transaction::{Transaction, TransactionData, TxVersion},
};
use zcash_protocol::consensus::BranchId;

/// Pays account 1 `amount` in Sapling and `amount + 1` in Ironwood, with clues. A stranger's Orchard
/// actions lie between the two.
pub(crate) fn mixed(carrier: Carrier, amount: u64) -> Transaction {
    let (sapling, ironwood) = (sapling_address(1), account(1).address(0).unwrap());
    let paying = pay(Some(carrier), &[(&sapling, amount), (&ironwood, amount + 1)]);
    let (donor, version) = (payment(9, 9), BundleVersion::orchard_v3());
    let donor = donor.ironwood_bundle().unwrap();
    let orchard = Bundle::try_from_parts(
        donor.actions().clone(),
        version.default_flags(),
        *donor.value_balance(),
        *donor.anchor(),
        donor.authorization().clone(),
        version,
    );
    let whole = TransactionData::from_parts_v6(
        paying.consensus_branch_id(),
        paying.lock_time(),
        paying.expiry_height(),
        paying.transparent_bundle().cloned(),
        paying.sapling_bundle().cloned(),
        Some(orchard.unwrap()),
        paying.ironwood_bundle().cloned(),
    );
    whole.freeze().unwrap()
}

pub(crate) fn transactions(chain: &DemoChain, height: u32) -> (BlockHeader, Vec<Transaction>) {
    let raw = chain.raw_block(height).unwrap();
    let mut rest = &raw[..];
    let header = BlockHeader::read(&mut rest).unwrap();
    let count = CompactSize::read(&mut rest).unwrap();
    let read = |_| Transaction::read(&mut rest, BranchId::Sapling).unwrap();
    (header, (0..count).map(read).collect())
}

/// The compact form of every block from height 1.
pub(crate) fn compact_blocks(chain: &DemoChain) -> Vec<CompactBlock> {
    let mut sizes = ChainMetadata::default();
    let block = |height: u32| {
        let (header, transactions) = transactions(chain, height);
        let mut vtx: Vec<CompactTx> = transactions.iter().zip(0..).map(compact).collect();
        vtx.retain(|tx| {
            tx.spends.len() + tx.outputs.len() + tx.actions.len() + tx.ironwood_actions.len() > 0
        });
        for tx in &vtx {
            sizes.sapling_commitment_tree_size += tx.outputs.len() as u32;
            sizes.orchard_commitment_tree_size += tx.actions.len() as u32;
            sizes.ironwood_commitment_tree_size += tx.ironwood_actions.len() as u32;
        }
        CompactBlock {
            height: height.into(),
            hash: header.hash().0.into(),
            prev_hash: header.prev_block.0.into(),
            time: header.time,
            vtx,
            chain_metadata: Some(sizes),
            ..Default::default()
        }
    };
    (1..=chain.height()).map(block).collect()
}

fn compact((transaction, index): (&Transaction, u64)) -> CompactTx {
    let sapling = || transaction.sapling_bundle().into_iter();
    let [actions, ironwood_actions] = [transaction.orchard_bundle(), transaction.ironwood_bundle()]
        .map(|bundle| bundle.into_iter().flat_map(|b| b.actions()).map(Into::into).collect());
    CompactTx {
        index,
        txid: transaction.txid().as_ref().into(),
        spends: sapling().flat_map(|b| b.shielded_spends()).map(Into::into).collect(),
        outputs: sapling().flat_map(|b| b.shielded_outputs()).map(Into::into).collect(),
        actions,
        ironwood_actions,
        ..Default::default()
    }
}

/// A transaction of only this many Sapling spends, with random nullifiers.
pub(crate) fn sapling_spends(count: usize) -> Transaction {
    let donor = pay(None, &[(&sapling_address(1), 1)]);
    let point = donor.sapling_bundle().unwrap().shielded_outputs()[0].cv().to_bytes();
    let mut bytes = Vec::new();
    TxVersion::V5.write(&mut bytes).unwrap();
    bytes.extend(u32::from(BranchId::Nu5).to_le_bytes());
    bytes.extend([0; 4 + 4 + 2]); // No lock time, expiry, transparent input or transparent output.
    CompactSize::write(&mut bytes, count).unwrap();
    for _ in 0..count {
        bytes.extend([point, rand::random(), point].as_flattened());
    }
    // No outputs, and zeros for the balance, the anchor, each proof and signature, and Orchard's actions.
    bytes.resize(bytes.len() + 1 + 8 + 32 + count * (192 + 64) + 64 + 1, 0);
    Transaction::read(&bytes[..], BranchId::Nu5).unwrap()
}
