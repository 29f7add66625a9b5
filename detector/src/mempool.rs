//! A copy of the node's mempool, in compact form. Each transaction is fetched once.

use std::{collections::HashSet, sync::Arc};

use axum::body::Bytes;
use zcash_omr_protocol::lightwalletd::{CompactTx, grpc::frame};

use crate::{
    block::parse_unmined,
    error::Result,
    source::{ITEMS_PER_CALL, Node},
};

/// The most that is served: about 6,500 actions, or twenty full blocks. Every wallet tries its keys on all
/// of it at each sync.
const MAX_BYTES: usize = 1 << 20;
/// The most transactions that one refresh fetches. The next one goes on from there.
const MAX_FETCHED: usize = 40 * ITEMS_PER_CALL;

/// A transaction in the mempool.
#[derive(Clone)]
struct Entry {
    txid: [u8; 32],
    /// Its `CompactTx` in a gRPC frame, or nothing if it has no shielded part.
    frame: Bytes,
}

#[derive(Default)]
pub(crate) struct Mempool {
    /// In the order in which we first saw them.
    entries: Vec<Entry>,
}

impl Mempool {
    /// Catches up with the node. When there is too much, newcomers wait for room.
    pub(crate) fn refresh(&mut self, node: &Node) -> Result<Listing> {
        let mut ids = node.mempool()?;
        let mut unseen: HashSet<_> = ids.iter().copied().collect();
        self.entries.retain(|entry| unseen.remove(&entry.txid));
        ids.retain(|txid| unseen.remove(txid));
        ids.truncate(MAX_FETCHED);

        for ids in ids.chunks(ITEMS_PER_CALL) {
            if self.entries.iter().map(|entry| entry.frame.len()).sum::<usize>() >= MAX_BYTES {
                break;
            }
            for (&txid, bytes) in ids.iter().zip(node.transactions(ids)?) {
                self.entries.extend(bytes.map(|bytes| Entry { txid, frame: framed(&bytes) }));
            }
        }
        let mut room = MAX_BYTES;
        let fits = |entry: &&Entry| {
            room.checked_sub(entry.frame.len()).inspect(|&left| room = left).is_some()
        };
        let shielded = self.entries.iter().filter(|entry| !entry.frame.is_empty());
        Ok(Listing(shielded.filter(fits).cloned().collect()))
    }
}

/// One transaction that cannot be read must not hide the others. If it is mined, the follower reports it.
fn framed(transaction: &[u8]) -> Bytes {
    match parse_unmined(transaction) {
        Ok(compact) if compact.is_shielded() => frame(&CompactTx::from(&compact)).into(),
        _ => Bytes::new(),
    }
}

/// The shielded transactions of the mempool at one moment, which any number of responses share.
#[derive(Clone)]
pub(crate) struct Listing(Arc<[Entry]>);

impl Listing {
    /// Each transaction's frame, but for those that `suffixes` name. As the light-wallet protocol has it, a
    /// suffix that ends several ids names none of them.
    pub(crate) fn without(self, suffixes: &[Vec<u8>]) -> impl Iterator<Item = Bytes> + use<> {
        let excluded = self.named_by(suffixes);
        (0..self.0.len())
            .filter(move |index| !excluded.contains(index))
            .map(move |index| self.0[index].frame.clone())
    }

    fn named_by(&self, suffixes: &[Vec<u8>]) -> HashSet<usize> {
        if suffixes.is_empty() {
            return HashSet::new();
        }
        // Sorted from their last bytes, ids that end alike stand together.
        let backwards = |index: usize| self.0[index].txid.iter().rev();
        let mut order: Vec<usize> = (0..self.0.len()).collect();
        order.sort_unstable_by(|&a, &b| backwards(a).cmp(backwards(b)));
        let named = |suffix: &Vec<u8>| {
            let first = order.partition_point(|&index| backwards(index).lt(suffix.iter().rev()));
            let mut matches =
                order[first..].iter().take_while(|&&index| self.0[index].txid.ends_with(suffix));
            matches.next().copied().filter(|_| matches.next().is_none())
        };
        suffixes.iter().filter(|suffix| !suffix.is_empty()).filter_map(named).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suffix_excludes_a_transaction_only_if_it_ends_no_other_id() {
        let entry = |(end, number): ([u8; 2], u8)| {
            let mut txid = [9; 32];
            txid[30..].copy_from_slice(&end);
            Entry { txid, frame: vec![number].into() }
        };
        let left = |ends: &[[u8; 2]], suffixes: &[&[u8]]| {
            let listing = Listing(ends.iter().copied().zip(0..).map(entry).collect());
            let suffixes: Vec<_> = suffixes.iter().map(|suffix| suffix.to_vec()).collect();
            listing.without(&suffixes).flatten().collect::<Vec<u8>>()
        };
        let ends = [[2, 7], [1, 8], [1, 7]];
        assert_eq!(left(&ends, &[]), [0, 1, 2]);
        assert_eq!(left(&ends, &[&[7], &[6], &[3, 7], &[9; 33]]), [0, 1, 2]);
        assert_eq!(left(&ends, &[&[8], &[7]]), [0, 2]);
        assert_eq!(left(&ends, &[&[9, 1, 7], &[2, 7]]), [1]);
        assert_eq!(left(&ends[..1], &[&[]]), [0]);
    }
}
