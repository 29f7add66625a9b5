//! The tree nodes that a page completes. A wallet hashes the same ones whatever it holds.
//!
//! Hashing a leaf costs as much as a trial decryption. So the roots of whole pieces come from the detector,
//! and are proved by hashing them up to the trees that both servers gave.

use zcash_omr_protocol::tree::{self, Address, DEPTH, Node, PIECE_LEAVES, PIECE_LEVEL, Tree};

use super::{Session, scheduler::all};
use crate::Pool;

/// Few enough not to hold up a JavaScript thread.
const HASHES_A_JOB: usize = 32;

/// Neighbouring nodes of one level.
struct Row {
    first: Address,
    nodes: Vec<Node>,
}

impl Row {
    fn of_leaves(position: u64, leaves: &[Node]) -> Self {
        Self { first: tree::above(0, position), nodes: leaves.to_vec() }
    }

    fn level(&self) -> u8 {
        self.first.level().into()
    }

    fn each(&self) -> impl Iterator<Item = (Address, Node)> {
        let address = |index| Address::from_parts(self.first.level(), index);
        (self.first.index()..).map(address).zip(self.nodes.iter().copied())
    }

    /// The pairs whose parents are the next row. A first node that is a right child has its sibling among
    /// the peaks of the tree `before`.
    fn pairs(&self, before: &Tree) -> Option<Vec<[Node; 2]>> {
        let needs_peak = self.first.is_right_child() && !self.nodes.is_empty();
        let peak = if needs_peak { Some(*before.peak_at(self.level())?) } else { None };
        let nodes: Vec<Node> = peak.into_iter().chain(self.nodes.iter().copied()).collect();
        Some(nodes.as_chunks().0.to_vec())
    }
}

fn parents(pool: Pool, level: u8, pairs: &[[Node; 2]]) -> Option<Vec<Node>> {
    pairs.iter().map(|[left, right]| tree::combine(pool, level, left, right)).collect()
}

/// All that some leaves of one piece complete in it, from the leaves up. If they complete the piece, its
/// root is the last.
pub(super) fn piece_nodes(
    pool: Pool,
    position: u64,
    leaves: &[Node],
    before: &Tree,
) -> Option<Vec<(Address, Node)>> {
    let mut row = Row::of_leaves(position, leaves);
    let mut nodes: Vec<_> = row.each().collect();
    for level in 0..PIECE_LEVEL {
        row = Row { first: row.first.parent(), nodes: parents(pool, level, &row.pairs(before)?)? };
        nodes.extend(row.each());
    }
    Some(nodes)
}

impl Session {
    /// The peaks of `opening`, and every node that `leaves` complete but for those inside a whole piece.
    /// It is `None` unless they lead to `closing`. Without `piece_roots` it hashes every leaf.
    pub(super) async fn grow(
        &self,
        pool: Pool,
        [opening, closing]: [&Tree; 2],
        leaves: &[Node],
        piece_roots: Option<&[Node]>,
    ) -> Option<Vec<(Address, Node)>> {
        let (start, width) = (opening.size(), PIECE_LEAVES as u64);
        let (head, rest) =
            leaves.split_at(leaves.len().min((start.next_multiple_of(width) - start) as usize));
        let (whole, tail) = rest.as_chunks::<PIECE_LEAVES>();
        let first_whole = start + head.len() as u64;

        let cut_piece = |position: u64, leaves: &[Node]| {
            let (leaves, opening) = (leaves.to_vec(), opening.clone());
            self.job(move || piece_nodes(pool, position, &leaves, &opening))
        };
        let edges = all([
            cut_piece(start, head),
            cut_piece(first_whole + width * whole.len() as u64, tail),
        ]);
        let edges = edges.await.into_iter().collect::<Option<Vec<_>>>()?.concat();
        let (head_root, inner): (Vec<_>, Vec<_>) =
            edges.into_iter().partition(|(address, _)| address.level() == PIECE_LEVEL.into());

        let whole_roots = match piece_roots {
            Some(given) => given.get(head_root.len()..)?.to_vec(),
            None => {
                let mut row = Row::of_leaves(first_whole, whole.as_flattened());
                for _ in 0..PIECE_LEVEL {
                    row = self.next_row(pool, &row, opening).await?;
                }
                row.nodes
            }
        };
        let roots = head_root.into_iter().map(|(_, root)| root).chain(whole_roots).collect();
        let mut row = Row { first: tree::above(PIECE_LEVEL, start), nodes: roots };
        let mut nodes: Vec<_> = opening.each_peak().chain(inner).collect();
        while !row.nodes.is_empty() && row.level() < DEPTH {
            nodes.extend(row.each());
            row = self.next_row(pool, &row, opening).await?;
        }
        nodes.shrink_to_fit();
        closing.each_peak().all(|peak| nodes.contains(&peak)).then_some(nodes)
    }

    async fn next_row(&self, pool: Pool, row: &Row, before: &Tree) -> Option<Row> {
        let (level, mut jobs) = (row.level(), Vec::new());
        for pairs in row.pairs(before)?.chunks(HASHES_A_JOB).map(<[_]>::to_vec) {
            jobs.push(self.job(move || parents(pool, level, &pairs)));
        }
        let nodes = all(jobs).await.into_iter().collect::<Option<Vec<_>>>()?.concat();
        Some(Row { first: row.first.parent(), nodes })
    }
}
