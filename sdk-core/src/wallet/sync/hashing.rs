//! Grows the note commitment trees by a page's outputs, and checks that this gives the trees that
//! the block server gave. A wallet hashes the same nodes whatever notes it holds.
//!
//! Hashing a leaf costs as much as a trial decryption. So the detector gives the roots of whole
//! **pieces** (16 leaves) for the scan, and of **shards** (1,024 leaves) for the preview. The
//! wallet proves those by hashing them up to the tree's **peaks**, the roots of its largest
//! complete subtrees.
//!
//! The draft defines these words under [Trees]. This is step 4 of its [Scanning], and the check in
//! step 3 of its [Previewing].
//!
//! [Trees]: zcash_omr_protocol::drafts::detector_protocol#trees
//! [Scanning]: zcash_omr_protocol::drafts::detector_protocol#scanning
//! [Previewing]: zcash_omr_protocol::drafts::detector_protocol#previewing

use zcash_omr_protocol::{
    paths::{SHARD_LEVEL, Shards},
    tree::{self, Address, DEPTH, Node, PIECE_LEAVES, PIECE_LEVEL, Tree},
};

use super::{Session, scheduler::all};
use crate::{Pool, wallet::model::Parent};

/// How many hashes one job does: few enough not to hold up a JavaScript thread.
const HASHES_A_JOB: usize = 32;

/// Neighbouring nodes of one level.
struct Row {
    first: Address,
    nodes: Vec<Node>,
}

impl Row {
    fn at(level: u8, position: u64, nodes: &[Node]) -> Self {
        Self { first: tree::above(level, position), nodes: nodes.to_vec() }
    }

    fn level(&self) -> u8 {
        self.first.level().into()
    }

    fn each(&self) -> impl Iterator<Item = (Address, Node)> {
        let address = |index| Address::from_parts(self.first.level(), index);
        (self.first.index()..).map(address).zip(self.nodes.iter().copied())
    }

    /// The pairs whose parents are the next row, each with its parent's address. A first node that is a
    /// right child has its sibling among the peaks of the tree `before`.
    fn pairs(&self, before: &Tree) -> Option<Vec<(Address, [Node; 2])>> {
        let needs_peak = self.first.is_right_child() && !self.nodes.is_empty();
        let peak = if needs_peak { Some(*before.peak_at(self.level())?) } else { None };
        let nodes: Vec<Node> = peak.into_iter().chain(self.nodes.iter().copied()).collect();
        let above = self.first.parent();
        let addresses = (above.index()..).map(|index| Address::from_parts(above.level(), index));
        Some(addresses.zip(nodes.as_chunks().0.iter().copied()).collect())
    }

    /// The next row, given the parents of this one's pairs.
    fn next(&self, parents: &[Parent]) -> Self {
        Self {
            first: self.first.parent(),
            nodes: parents.iter().map(|parent| parent.node).collect(),
        }
    }
}

fn hash_pairs(pool: Pool, pairs: &[(Address, [Node; 2])]) -> Option<Vec<Parent>> {
    pairs.iter().map(|&(address, children)| Parent::new(pool, address, children)).collect()
}

/// The nodes within one piece that these of its leaves complete, from the bottom up. If they
/// complete the piece, its root is the last.
pub(super) fn piece_parents(
    pool: Pool,
    position: u64,
    leaves: &[Node],
    before: &Tree,
) -> Option<Vec<Parent>> {
    let (mut row, mut parents) = (Row::at(0, position, leaves), Vec::new());
    for _ in 0..PIECE_LEVEL {
        let hashed = hash_pairs(pool, &row.pairs(before)?)?;
        row = row.next(&hashed);
        parents.extend(hashed);
    }
    Some(parents)
}

/// Whether a peak is one that the tree had `before`, or is in a `given` row, or has been hashed.
fn is_reached(peak: (Address, Node), before: &Tree, given: &[&Row], hashed: &[Parent]) -> bool {
    let given = given.iter().filter_map(|row| row.each().last());
    let hashed = hashed.iter().map(|parent| (parent.address, parent.node));
    before.each_peak().chain(given).chain(hashed).any(|node| node == peak)
}

impl Session {
    /// Every node that `leaves` complete, but for the roots of whole pieces and what is below those. It is
    /// `None` unless they lead from `opening` to `closing`. Without `piece_roots` it hashes every leaf.
    pub(super) async fn grow(
        &self,
        pool: Pool,
        [opening, closing]: [&Tree; 2],
        leaves: &[Node],
        piece_roots: Option<&[Node]>,
    ) -> Option<Vec<Parent>> {
        let (start, width) = (opening.size(), PIECE_LEAVES as u64);
        let (head, rest) =
            leaves.split_at(leaves.len().min((start.next_multiple_of(width) - start) as usize));
        let (whole, tail) = rest.as_chunks::<PIECE_LEAVES>();
        let first_whole = start + head.len() as u64;

        let cut_piece = |position: u64, leaves: &[Node]| {
            let (leaves, opening) = (leaves.to_vec(), opening.clone());
            self.job(move || piece_parents(pool, position, &leaves, &opening))
        };
        let edges = all([
            cut_piece(start, head),
            cut_piece(first_whole + width * whole.len() as u64, tail),
        ]);
        let mut parents = edges.await.into_iter().collect::<Option<Vec<_>>>()?.concat();
        let head_root =
            parents.iter().filter(|parent| parent.address.level() == PIECE_LEVEL.into());
        let mut roots: Vec<Node> = head_root.map(|parent| parent.node).collect();

        match piece_roots {
            Some(given) => roots.extend(given.get(roots.len()..)?),
            None => {
                let leaves = Row::at(0, first_whole, whole.as_flattened());
                roots.extend(self.hash_up(pool, &leaves, PIECE_LEVEL, opening).await?.0.nodes);
            }
        }
        let roots = Row::at(PIECE_LEVEL, start, &roots);
        parents.extend(self.hash_up(pool, &roots, DEPTH, opening).await?.1);
        parents.shrink_to_fit();
        let given = [&Row::at(0, start, leaves), &roots];
        closing
            .each_peak()
            .all(|peak| is_reached(peak, opening, &given, &parents))
            .then_some(parents)
    }

    /// Every node that these shards complete, if they lead to the peaks that `closing` has above shards.
    pub(super) async fn grow_shards(
        &self,
        pool: Pool,
        Shards { before, roots }: &Shards,
        closing: &Tree,
    ) -> Option<Vec<Parent>> {
        let roots = Row::at(SHARD_LEVEL, before.size(), roots);
        let (_, parents) = self.hash_up(pool, &roots, DEPTH, before).await?;
        let mut peaks = closing.each_peak().filter(|(peak, _)| peak.level() >= SHARD_LEVEL.into());
        peaks.all(|peak| is_reached(peak, before, &[&roots], &parents)).then_some(parents)
    }

    /// The row at level `top` above this one, and every parent up to there.
    async fn hash_up(
        &self,
        pool: Pool,
        row: &Row,
        top: u8,
        before: &Tree,
    ) -> Option<(Row, Vec<Parent>)> {
        let (mut row, mut parents) =
            (Row { first: row.first, nodes: row.nodes.clone() }, Vec::new());
        while !row.nodes.is_empty() && row.level() < top {
            let mut jobs = Vec::new();
            for pairs in row.pairs(before)?.chunks(HASHES_A_JOB).map(<[_]>::to_vec) {
                jobs.push(self.job(move || hash_pairs(pool, &pairs)));
            }
            let hashed = all(jobs).await.into_iter().collect::<Option<Vec<_>>>()?.concat();
            row = row.next(&hashed);
            parents.extend(hashed);
        }
        Some((row, parents))
    }
}
