//! Checks on a detector's public replies.

use crate::{
    Error, Network, Result,
    error::error,
    protocol::{
        MAX_HEIGHT, VERSION,
        effects::{Detail, Effects},
        messages::{Kind, Mark, Status},
        parse_hash,
    },
    record::Record,
    text, tree,
};

/// Counts beyond this are not credible, and refusing them keeps arithmetic in range.
const MAX_COUNT: u64 = 1 << 48;

/// The detector's chain, as its status gave it.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    pub(super) start: u32,
    pub(super) tip: Mark,
}

pub(super) fn inconsistent() -> Error {
    error!(BadResponse, "the detector's answers contradict each other")
}

pub(super) fn chain(body: &[u8], network: Network) -> Result<Chain> {
    let foreign = || {
        error!(
            BadResponse,
            "the server is not a zcash-omr detector of protocol version {VERSION}: check its URL"
        )
    };
    let status = serde_json::from_slice::<Status>(body)
        .ok()
        .filter(|status| status.version == VERSION)
        .ok_or_else(foreign)?;
    if status.network != network.as_str() {
        return Err(error!(
            WrongNetwork,
            "wrong network: the detector is on {}, and the wallet on {network}",
            text::excerpt(&status.network, 20)
        ));
    }
    let hash = parse_hash(&status.tip_hash).ok_or_else(foreign)?;
    let credible = status.tip_height < MAX_HEIGHT
        && (1..=status.tip_height + 1).contains(&status.start_height)
        && status.rows.max(status.records).max(status.nullifiers) < MAX_COUNT
        && status.sapling_tree_size.max(status.ironwood_tree_size) < 1 << tree::DEPTH;
    let tip = Mark {
        height: status.tip_height,
        hash,
        rows: status.rows,
        records: status.records,
        nullifiers: status.nullifiers,
        trees: [status.sapling_tree_size, status.ironwood_tree_size],
    };
    credible.then_some(Chain { start: status.start_height, tip }).ok_or_else(inconsistent)
}

/// Marks that rise towards the chain's tip, and equal it if they reach it.
pub(super) fn marks(body: &[u8], chain: &Chain) -> Result<Vec<Mark>> {
    let marks = Kind::Marks
        .open(body)?
        .chunks(Mark::BYTES)
        .map(Mark::from_bytes)
        .collect::<Result<Vec<_>>>()?;
    let ends_well =
        marks.last().is_some_and(|last| *last == chain.tip || last.precedes(&chain.tip));
    (ends_well && marks.is_sorted_by(Mark::precedes)).then_some(marks).ok_or_else(inconsistent)
}

/// The mark of every block from `from` to `to`.
pub(super) fn consecutive_marks(
    body: &[u8],
    chain: &Chain,
    from: u32,
    to: u32,
) -> Result<Vec<Mark>> {
    let marks = marks(body, chain)?;
    marks.iter().map(|mark| mark.height).eq(from..=to).then_some(marks).ok_or_else(inconsistent)
}

/// The records after block `base` up to block `end`.
pub(super) fn records(body: &[u8], base: &Mark, end: &Mark) -> Result<Vec<Record>> {
    let in_range = |record: &Record| (base.height + 1..=end.height).contains(&record.height);
    let records = Kind::Records
        .open(body)?
        .chunks(Record::BYTES)
        .map(|bytes| Record::from_bytes(bytes).filter(in_range));
    let records: Option<Vec<Record>> = records.collect();
    records
        .filter(|records| records.len() as u64 == end.records - base.records)
        .ok_or_else(inconsistent)
}

/// The effects of the blocks from `from` up to `end`.
pub(super) fn effects(body: &[u8], from: u32, end: &Mark, detail: Detail) -> Result<Effects> {
    Effects::read(Kind::Effects.open(body)?, from, end, detail).ok_or_else(inconsistent)
}
