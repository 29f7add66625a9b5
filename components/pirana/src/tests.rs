use std::{
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering},
};

use omr_ring::{DecodeError, Xof, kernel::Isa};

use crate::{
    keyword::{Shape, Table, TableFull},
    layout::MAX_PRODUCTS,
    *,
};

/// Encoded runs in memory. If a query covers more runs than there are, they repeat.
struct Memory {
    first_run: u64,
    runs: Vec<Vec<i16>>,
    reads: AtomicUsize,
}

impl Memory {
    fn read(&self, run: u64, block: usize, words: &mut [i16]) {
        self.reads.fetch_add(1, Ordering::Relaxed);
        let run = &self.runs[(run - self.first_run) as usize % self.runs.len()];
        words.copy_from_slice(&run[block * BLOCK_WORDS..][..BLOCK_WORDS]);
    }

    fn answer(&self, layout: Layout, runs: Range<u64>, query: &[u8], isa: Isa) -> Vec<u8> {
        let server = Server::new(isa);
        let mut answer = server.begin(layout, runs.clone(), query).unwrap();
        server.sweep(runs, &mut [&mut answer], |run, block, words| self.read(run, block, words));
        server.finish(answer)
    }
}

fn payload(layout: &Layout, index: u64) -> Vec<u8> {
    Xof::new("payload", &[&index.to_le_bytes()]).bytes(layout.payload_bytes).to_vec()
}

fn encode(layout: &Layout, first_run: u64, payloads: &[&[u8]]) -> Memory {
    let server = Server::new(Isa::detect());
    let runs = (payloads.chunks(RUN_ENTRIES).zip(first_run..))
        .map(|(run, number)| server.encode(number, layout.payload_bytes, &run.concat()));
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
    let answer = database.answer(layout, runs, &query.bytes, Isa::detect());
    (query.extractor, answer)
}

fn payloads(layout: &Layout, wanted: &[u64]) -> Vec<Option<Vec<u8>>> {
    wanted.iter().map(|&index| Some(payload(layout, index))).collect()
}

fn assert_fetches(layout: Layout, runs: Range<u64>, wanted: &[u64], database: &Memory) {
    let (extractor, answer) = exchange(layout, runs, wanted, database);
    assert_eq!(extractor.extract(&answer), Ok(payloads(&layout, wanted)));
}

#[test]
fn single_queries_fetch_small_and_large_payloads() {
    for bytes in [1, 2, 4200] {
        let layout = Layout::new(bytes, 1).unwrap();
        let database = database(&layout, 4096..9000);
        assert_fetches(layout, 1..3, &[4096], &database);
        assert_fetches(layout, 1..3, &[8999], &database);
    }
}

#[test]
fn both_builds_encode_alike_and_fetch_a_burst_in_one_run() {
    let layout = Layout::new(301, 64).unwrap();
    let (database, wanted) = (database(&layout, 0..9 * 4096), Vec::from_iter(5000..5064));
    let query = Query::new(layout, 0..9, &wanted, &mut Xof::new("test", &[])).unwrap();
    let second: Vec<u8> = (4096..8192).flat_map(|index| payload(&layout, index)).collect();
    for isa in [Isa::PORTABLE, Isa::detect()] {
        let answer = database.answer(layout, 0..9, &query.bytes, isa);
        assert_eq!(query.extractor.extract(&answer), Ok(payloads(&layout, &wanted)));
        assert_eq!(Server::new(isa).encode(1, 301, &second), database.runs[1]);
        assert_eq!(Server::new(isa).decode(1, 301, &database.runs[1]), second);
    }
    let has_offset = |block: &[i16]| block[BLOCK_WORDS - 4..] != [0; 4];
    assert!(database.runs[1].chunks(BLOCK_WORDS).any(has_offset));
}

#[test]
fn one_database_serves_every_batch_size_and_reads_only_the_range() {
    let database = database(&Layout::new(61, 1).unwrap(), 0..7 * 4096);
    for batch in [1, 2, 16, 50, 128, 256, MAX_BATCH] {
        let wanted: Vec<u64> = (0..batch as u64).map(|i| 4096 + i * 19).collect();
        assert_fetches(Layout::new(61, batch).unwrap(), 1..6, &wanted, &database);
        assert_eq!(database.reads.swap(0, Ordering::Relaxed), 5 * run_blocks(61));
    }
    assert_fetches(Layout::new(61, 50).unwrap(), 0..7, &[], &database);
}

#[test]
fn queries_with_different_ranges_and_batches_share_each_read() {
    let database = database(&Layout::new(20, 1).unwrap(), 0..12 * 4096);
    let (server, random) = (Server::new(Isa::detect()), &mut Xof::new("test", &[]));
    let cases = [(1, 0..12, 40_000), (64, 3..4, 12_288), (200, 7..11, 45_055)];
    let (mut answers, mut extractors) = (Vec::new(), Vec::new());
    for (batch, runs, wanted) in cases.clone() {
        let layout = Layout::new(20, batch).unwrap();
        let query = Query::new(layout, runs.clone(), &[wanted], random).unwrap();
        answers.push(server.begin(layout, runs, &query.bytes).unwrap());
        extractors.push(query.extractor);
    }
    for runs in [9..12, 0..9] {
        let read = |run, block, words: &mut [i16]| database.read(run, block, words);
        server.sweep(runs, &mut Vec::from_iter(&mut answers), read);
    }
    assert_eq!(database.reads.into_inner(), 12 * run_blocks(20));
    for ((answer, extractor), (.., wanted)) in answers.into_iter().zip(extractors).zip(cases) {
        let expected = payloads(&Layout::new(20, 1).unwrap(), &[wanted]);
        assert_eq!(extractor.extract(&server.finish(answer)), Ok(expected));
    }
}

#[test]
fn an_entry_that_cannot_be_placed_is_reported_and_the_rest_arrive() {
    let layout = Layout::new(4, 25).unwrap();
    // Two copies have no room for three reads of one entry.
    let (extractor, answer) = exchange(layout, 0..1, &[7, 7, 7, 8], &database(&layout, 0..4096));
    let mut expected = payloads(&layout, &[7, 7, 7, 8]);
    expected[2] = None;
    assert_eq!(extractor.extract(&answer), Ok(expected));
}

#[test]
fn a_corrupt_answer_is_an_error_whatever_was_wanted() {
    let layout = Layout::new(100, 50).unwrap();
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
fn bad_queries_are_refused() {
    let layout = Layout::new(10, 4).unwrap();
    let (server, random) = (Server::new(Isa::detect()), &mut Xof::new("test", &[]));
    let query = Query::new(layout, 0..1, &[], random).unwrap().bytes;
    let refusal = |runs, query: &[u8]| server.begin(layout, runs, query).err();
    assert!(matches!(refusal(0..2, &query), Some(Error::Malformed(_))));
    assert_eq!(refusal(0..513, &query), Some(Error::Range { runs: 513, limit: 512 }));
    for place in [40, query.len() - 8] {
        let mut query = query.clone();
        query[place..][..8].fill(0xff);
        assert_eq!(refusal(0..1, &query), Some(DecodeError::Coefficient.into()));
    }
    assert_eq!(Query::new(layout, 0..1, &[4096], random).err(), Some(Error::Wanted));
    assert_eq!(Query::new(layout, 0..1, &[1, 2, 3, 4, 5], random).err(), Some(Error::Wanted));
    assert_eq!(Layout::new(0, 1), Err(Error::PayloadSize(0)));
    assert_eq!(Layout::new(1, 1025), Err(Error::BatchSize(1025)));
}

#[test]
fn every_layout_can_cover_a_page_that_starts_in_mid_run() {
    for (bytes, batch) in [1, 216, 837, MAX_PAYLOAD_BYTES]
        .into_iter()
        .flat_map(|bytes| (1..=MAX_BATCH).map(move |batch| (bytes, batch)))
    {
        assert!(Layout::new(bytes, batch).unwrap().max_runs() > 128, "{bytes}, {batch}");
    }
}

/// Runs repeat to save memory. Each column's selection vector has its own noise, so that makes the sum no
/// quieter. A value is 8 standard deviations off once in 2^49.
#[test]
fn noise_leaves_a_margin_at_the_largest_allowed_sizes() {
    // The widest sections, the most columns, and three copies.
    for (bytes, batch) in [(216, 16), (50, 64), (64, 190)] {
        let layout = Layout::new(bytes, batch).unwrap();
        let (runs, database) = (0..layout.max_runs(), database(&layout, 0..3 * 4096));
        let products = runs.end as usize * layout.copies * layout.packing.width;
        assert!(products > MAX_PRODUCTS - 224, "{layout:?}");
        let query = Query::new(layout, runs.clone(), &[9], &mut Xof::new("test", &[])).unwrap();
        for isa in [Isa::PORTABLE, Isa::detect()] {
            let answer = database.answer(layout, runs.clone(), &query.bytes, isa);
            let replies = query.extractor.replies(&answer).unwrap();
            let margins: Vec<f64> = replies
                .map(|reply| query.extractor.secret.noise_margin_in_deviations(reply))
                .collect();
            println!("{layout:?}: {margins:.1?}");
            assert!(margins.iter().all(|&margin| margin >= 8.0), "{layout:?}: {margins:?}");
        }
    }
}

/// Whoever could choose every byte of a whole page could make each coefficient as large as it can be.
#[test]
fn the_largest_coefficients_still_decrypt() {
    let (layout, random) = (Layout::new(216, 16).unwrap(), &mut Xof::new("test", &[]));
    let word = |(place, byte): (usize, &u8)| match place % BLOCK_WORDS < BLOCK_WORDS - 4 {
        true => [i16::MIN, i16::MAX][usize::from(byte % 2)],
        false => 0,
    };
    let run = random.bytes(run_blocks(216) * BLOCK_WORDS).iter().enumerate().map(word).collect();
    let database = Memory { first_run: 0, runs: vec![run], reads: AtomicUsize::new(0) };
    let (extractor, answer) = exchange(layout, 0..layout.max_runs(), &[], &database);
    for reply in extractor.replies(&answer).unwrap() {
        let margin = extractor.secret.noise_margin_in_deviations(reply);
        println!("{margin:.1}");
        assert!(margin > 5.5);
    }
}

#[test]
fn keywords_are_found_privately_and_change_without_a_rebuild() {
    let shape = Shape { bins: 5560, value_bytes: 8, salt: [1; 16] };
    assert_eq!(shape.capacity(), 20_016);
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

    let layout = Layout::new(shape.bin_bytes(), 16).unwrap();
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
        finder.labels(&database.answer(layout, runs.clone(), &query, Isa::detect()))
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
