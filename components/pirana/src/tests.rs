use std::{
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering},
};

use omr_ring::{DecodeError, Xof, kernel::Isa};

use crate::{
    batch_code::Placement,
    keyword::{Shape, Table, TableFull},
    layout::MAX_PRODUCTS,
    *,
};

/// Encoded runs in memory. If a query covers more runs than there are, they repeat.
struct Memory {
    first_run: u64,
    runs: Vec<Vec<u32>>,
    reads: AtomicUsize,
}

impl Database for Memory {
    type Error = Error;

    fn block(&self, run: u64, chunk: usize, buffer: &mut [u32]) -> Result<&[u32], Error> {
        self.reads.fetch_add(1, Ordering::Relaxed);
        let run = &self.runs[(run - self.first_run) as usize % self.runs.len()];
        Ok(&run[chunk * buffer.len()..][..buffer.len()])
    }
}

fn payload(layout: &Layout, index: u64) -> Vec<u8> {
    Xof::new("payload", &[&index.to_le_bytes()]).bytes(layout.payload_bytes).to_vec()
}

fn encode(layout: &Layout, first_run: u64, payloads: &[&[u8]]) -> Memory {
    let server = Server::new(Isa::detect());
    let runs = payloads
        .chunks(RUN_ENTRIES)
        .zip(first_run..)
        .map(|(run, number)| server.encode_run(layout, number, run));
    Memory { first_run, runs: runs.collect(), reads: AtomicUsize::new(0) }
}

fn database(layout: &Layout, entries: Range<u64>) -> Memory {
    let payloads: Vec<Vec<u8>> = entries.clone().map(|index| payload(layout, index)).collect();
    encode(
        layout,
        Layout::runs_of(&entries).start,
        &payloads.iter().map(Vec::as_slice).collect::<Vec<_>>(),
    )
}

fn exchange(
    layout: Layout,
    runs: Range<u64>,
    wanted: &[u64],
    database: &Memory,
) -> (Extractor, Vec<u8>) {
    let query = Query::new(layout, runs.clone(), wanted, &mut Xof::new("test", &[])).unwrap();
    assert_eq!(Ok(query.bytes.len()), layout.query_bytes(&runs));
    let answer = Server::new(Isa::detect()).answer(&layout, runs, &query.bytes, database).unwrap();
    (query.extractor, answer)
}

fn assert_fetches(layout: Layout, runs: Range<u64>, wanted: &[u64], database: &Memory) {
    let (extractor, answer) = exchange(layout, runs, wanted, database);
    let expected: Vec<_> = wanted.iter().map(|&index| Some(payload(&layout, index))).collect();
    assert_eq!(extractor.extract(&answer), Ok(expected));
}

#[test]
fn single_queries_fetch_small_and_large_payloads() {
    for bytes in [1, 2, 4200] {
        let layout = Layout::single(bytes).unwrap();
        let database = database(&layout, 4096..9000);
        assert_fetches(layout, 1..3, &[4096], &database);
        assert_fetches(layout, 1..3, &[8999], &database);
    }
}

#[test]
fn the_trade_off_saves_rotations_and_gives_the_same_payloads() {
    let cases = [
        (Layout::single(5000).unwrap(), vec![77]),
        (Layout::multi(901, 16).unwrap(), (100..116).collect()),
    ];
    for (plain, wanted) in cases {
        let balanced = plain.balanced_for(1);
        assert!(balanced.rotations(1) * 5 < plain.rotations(1));
        assert_fetches(balanced, 0..1, &wanted, &database(&balanced, 0..200));
    }
    // Algorithm 9 at one end and Algorithm 8 at the other.
    let layout = Layout::multi(600, 512).unwrap();
    assert_eq!((layout.balanced_for(1).alpha, layout.balanced_for(128).alpha), (layout.lanes(), 1));
    assert_fetches(layout.balanced_for(1), 0..1, &[3, 4], &database(&layout.balanced_for(1), 0..5));
}

#[test]
fn one_database_serves_every_batch_size_and_reads_only_the_range() {
    let encoded = Layout::multi(61, 1).unwrap();
    let database = database(&encoded, 0..7 * 4096);
    for batch in [1, 16, 50, 256, MAX_BATCH] {
        let wanted: Vec<u64> = (0..batch as u64).map(|i| 4096 + i * 19).collect();
        assert_fetches(Layout::multi(61, batch).unwrap(), 1..6, &wanted, &database);
        assert_eq!(database.reads.swap(0, Ordering::Relaxed), 5 * encoded.chunks());
    }
    assert_fetches(Layout::multi(61, 50).unwrap(), 0..7, &[], &database);
}

#[test]
fn an_entry_that_cannot_be_placed_is_reported_and_the_rest_arrive() {
    let layout = Layout::multi(4, 25).unwrap();
    let placements: Vec<_> =
        (0..8).map(|run| [0, 1, 2].map(|copy| Placement::new(run, copy))).collect();
    let crowded = |&index: &u64| {
        let slots = placements[index as usize / 4096]
            .iter()
            .map(|placement| placement.slot(index as usize % 4096));
        slots.into_iter().all(|slot| layout.bucket_of(slot) < 6)
    };
    let wanted: Vec<u64> = (0..8 * 4096).filter(crowded).take(7).collect();
    let (extractor, answer) = exchange(layout, 0..8, &wanted, &database(&layout, 0..8 * 4096));
    let fetched = extractor.extract(&answer).unwrap();
    assert_eq!(fetched.len(), 7);
    assert!((5..=6).contains(&fetched.iter().flatten().count()));
    assert!(
        fetched
            .iter()
            .zip(wanted)
            .all(|(got, index)| got.as_ref().is_none_or(|got| *got == payload(&layout, index)))
    );
}

#[test]
fn a_corrupt_answer_is_an_error_whatever_was_wanted() {
    let layout = Layout::multi(100, 50).unwrap();
    let honest = database(&layout, 0..8192);
    for wanted in [&[][..], &[5]] {
        let (extractor, answer) = exchange(layout, 0..1, wanted, &honest);
        for position in [2, answer.len() / 3, answer.len() - 1] {
            let mut corrupt = answer.clone();
            corrupt[position] ^= 0xff;
            assert_eq!(extractor.extract(&corrupt), Err(Error::CorruptAnswer));
        }
        assert!(matches!(extractor.extract(&answer[1..]), Err(Error::Malformed(_))));
        // A sound answer from the wrong entries.
        let shifted =
            Memory { first_run: 0, runs: honest.runs[1..].to_vec(), reads: AtomicUsize::new(0) };
        let (extractor, answer) = exchange(layout, 0..1, wanted, &shifted);
        assert_eq!(extractor.extract(&answer), Err(Error::CorruptAnswer));
    }
}

#[test]
fn bad_queries_are_refused_before_any_read() {
    let layout = Layout::multi(10, 4).unwrap();
    let (database, server, random) =
        (database(&layout, 0..1), Server::new(Isa::detect()), &mut Xof::new("test", &[]));
    let mut query = Query::new(layout, 0..1, &[], random).unwrap().bytes;
    assert!(matches!(server.answer(&layout, 0..2, &query, &database), Err(Error::Malformed(_))));
    assert_eq!(
        server.answer(&layout, 0..683, &query, &database),
        Err(Error::Range { runs: 683, limit: 682 })
    );
    query[40..48].fill(0xff);
    assert_eq!(
        server.answer(&layout, 0..1, &query, &database),
        Err(DecodeError::Coefficient.into())
    );
    assert_eq!(database.reads.into_inner(), 0);
    assert_eq!(Query::new(layout, 0..1, &[4096], random).err(), Some(Error::Wanted));
    assert_eq!(Query::new(layout, 0..1, &[1, 2, 3, 4, 5], random).err(), Some(Error::Wanted));
    assert_eq!(Layout::multi(0, 1), Err(Error::PayloadSize(0)));
    assert_eq!(Layout::multi(1, 1025), Err(Error::BatchSize(1025)));
}

/// Runs repeat to save memory. Each column's selection vector has its own noise, so that makes the
/// sum no quieter. A margin of one bit means that failure takes twice the worst of 4,096 values.
#[test]
fn noise_leaves_a_margin_at_the_largest_allowed_sizes() {
    let many_columns = Layout::multi(128, 16).unwrap();
    let many_lanes = Layout::single(4088).unwrap();
    let many_rotations = Layout { alpha: 64, ..many_lanes };
    assert_eq!(many_columns.max_runs() as usize, MAX_COLUMNS / 3);
    assert_eq!(many_lanes.max_runs() as usize * many_lanes.lanes(), MAX_PRODUCTS);
    for layout in [many_columns, many_lanes, many_rotations] {
        let (extractor, answer) =
            exchange(layout, 0..layout.max_runs(), &[9], &database(&layout, 0..3 * 4096));
        let margin = extractor.secret.noise_margin(&answer[..PARAMETERS.reply_bytes()]);
        println!("{layout:?}: {margin:.2} bits");
        assert!(margin >= 1.5, "{layout:?}: {margin}");
    }
}

#[test]
fn keywords_are_found_privately_and_change_without_a_rebuild() {
    let shape = Shape::for_capacity(20_000, 8, [1; 16]);
    let mut table = Table::new(shape);
    let keyword = |i: u64| format!("keyword {i}").into_bytes();
    (0..20_000u64).for_each(|i| drop(table.insert(&keyword(i), &i.to_le_bytes()).unwrap()));
    let before: Vec<Vec<u8>> = table.bins().map(<[u8]>::to_vec).collect();
    let mut touched = table.insert(&keyword(1), &[0xff; 8]).unwrap();
    touched.extend(table.insert(&keyword(20_000), &[0xee; 8]).unwrap());
    touched.extend(table.remove(&keyword(2)));
    assert!(
        table
            .bins()
            .zip(before)
            .zip(0..)
            .all(|((now, before), bin)| (now != before) == touched.contains(&bin))
    );

    let layout = Layout::multi(shape.bin_bytes(), 16).unwrap();
    let database = encode(&layout, 0, &table.bins().collect::<Vec<_>>());
    let asked = [0, 1, 2, 19_999, 20_000, 20_001].map(keyword);
    let wanted: Vec<u64> = asked.iter().flat_map(|keyword| shape.bins_of(keyword)).collect();
    let (extractor, answer) =
        exchange(layout, Layout::runs_of(&(0..shape.bins)), &wanted, &database);
    let bins = extractor.extract(&answer).unwrap();
    let values = asked.iter().zip(bins.chunks(2)).map(|(keyword, bins)| {
        let value = bins.iter().find_map(|bin| shape.find(keyword, bin.as_ref().unwrap()))?;
        Some(u64::from_le_bytes(value.try_into().unwrap()))
    });
    assert!(values.eq([
        Some(0),
        Some(u64::MAX),
        None,
        Some(19_999),
        Some(0xeeee_eeee_eeee_eeee),
        None
    ]));
}

#[test]
fn labels_open_only_for_the_items_that_are_named() {
    use labelled::{Finder, Item};
    let shape = labelled::Shape { runs: 2, label_bytes: 3 };
    let mut table = Table::new(labelled::Shape { runs: 1, ..shape }.table());
    let item = |i: u8| Item::new(&[i; 32]);
    (0..200).for_each(|i| drop(table.insert(item(i).keyword(), &item(i).seal(&[i; 3])).unwrap()));
    let kept: Vec<Item> = (0..100).map(item).collect();
    assert_eq!(table.retain(kept.iter().map(Item::keyword)).len(), 100);
    table.insert(item(9).keyword(), &item(8).seal(&[9; 3])).unwrap();
    let table = table.resized(shape.table().bins).unwrap();
    assert_eq!(table.count(), 100);
    assert_ne!(item(1).seal(&[1; 3])[..12], item(1).seal(&[2; 3])[..12]);

    let (layout, runs) = shape.query(6).unwrap();
    let database = encode(&layout, 0, &table.bins().collect::<Vec<_>>());
    let labels = |asked: [u8; 6]| {
        let (finder, query) =
            Finder::new(shape, asked.map(item).into(), &mut Xof::new("test", &[])).unwrap();
        let answer = Server::new(Isa::detect()).answer(&layout, runs.clone(), &query, &database);
        finder.labels(&answer.unwrap())
    };
    let asked = [5, 5, 5, 5, 100, 99];
    assert_eq!(labels(asked), Ok(asked.map(|i| (i < 100).then(|| vec![i; 3])).into()));
    assert_eq!(labels([9; 6]), Err(Error::CorruptAnswer));
}

#[test]
fn a_full_table_refuses_and_loses_nothing() {
    let shape = Shape { bins: 50, value_bytes: 1, salt: [0; 16] };
    let mut table = Table::new(shape);
    let held = (0..=255u8).find(|&i| table.insert(&[i], &[i]) == Err(TableFull)).unwrap();
    assert!(held > 180);
    let bins: Vec<&[u8]> = table.bins().collect();
    for i in 0..held {
        assert_eq!(
            shape.bins_of(&[i]).iter().find_map(|&bin| shape.find(&[i], bins[bin as usize])),
            Some(&[i][..])
        );
    }
}
