use std::{ops::Range, os::unix::fs::FileExt};

use omr_ring::Xof;
use pirana::Layout;
use tempfile::TempDir;
use zcash_omr_protocol::retrieval::Fetch;

use super::*;
use crate::{
    Error,
    table::{Encoding, Growing},
    usage::client,
};

const RUN: u64 = pirana::RUN_ENTRIES as u64;

/// A table in which each entry is its own number.
fn table(end: u64) -> (Growing, TempDir) {
    let folder = TempDir::new().unwrap();
    let table = Growing::open(folder.path(), "table", Encoding::Entries(8), 0).unwrap();
    grow(&table, end);
    (table, folder)
}

fn grow(table: &Growing, end: u64) {
    let items: Vec<u8> = (table.end()..end).flat_map(u64::to_le_bytes).collect();
    table.append(table.end(), &items).unwrap();
}

/// A request for the first and the last of these entries, and a check of its answer.
fn ask(table: &Growing, entries: Range<u64>) -> (Request, impl Fn(&[u8]) + use<>) {
    let (layout, wanted) = (Layout::new(8, 4).unwrap(), [entries.start, entries.end - 1]);
    let random = &mut Xof::new("test", &[]);
    let (fetch, query) = Fetch::new(layout, Layout::runs_of(&entries), &wanted, random).unwrap();
    let check = move |answer: &[u8]| {
        let expected = wanted.map(|number| Some(number.to_le_bytes().to_vec()));
        assert_eq!(fetch.entries(answer).unwrap().unwrap(), expected);
    };
    (Request::fetch(table.table(), layout, entries, &query.into()).unwrap(), check)
}

#[test]
fn more_requests_than_fit_share_a_sweep_over_two_tables_while_one_grows() {
    let [(first, _a), (second, _b)] = [table(20 * RUN + 9), table(3 * RUN)];
    let mut asked: Vec<_> =
        (0..12).map(|i| ask(&first, i * 7000..20 * RUN + 9 - i * 300)).collect();
    // The run that was open for those is stored for these.
    grow(&first, 22 * RUN + 1);
    asked.extend((0..6).map(|i| ask(&first, (17 + i) * RUN..22 * RUN + 1)));
    asked.insert(3, ask(&second, 5..3 * RUN));
    asked.rotate_right(3);
    let (requests, checks): (Vec<_>, Vec<_>) = asked.into_iter().unzip();
    for (answer, check) in together(requests).into_iter().zip(checks) {
        check(&answer.unwrap());
    }
}

#[test]
fn a_damaged_run_fails_only_the_requests_that_cover_it() {
    let (table, folder) = table(4 * RUN);
    let file = std::fs::File::options().write(true).open(folder.path().join("table")).unwrap();
    file.write_all_at(b"rot", file.metadata().unwrap().len() * 3 / 8).unwrap();
    let asked = [0..RUN, RUN - 1..RUN + 1, 2 * RUN..4 * RUN].map(|entries| ask(&table, entries));
    let (requests, checks): (Vec<_>, Vec<_>) = asked.into_iter().unzip();
    let answers = together(requests);
    assert!(matches!(answers[1], Err(Error::Corrupt { .. })));
    [0, 2].into_iter().for_each(|sound| checks[sound](answers[sound].as_ref().unwrap()));
}

#[test]
fn a_request_that_nobody_waits_for_is_given_up() {
    let ((table, _folder), usage) = (table(RUN + 1), Usage::default());
    let (rider, answer) = Rider::new(client(1), ask(&table, 0..RUN + 1).0);
    let (sender, arrivals) = std::sync::mpsc::channel();
    sender.send(rider).unwrap();
    drop((answer, sender));
    sweep(&arrivals, &usage);
    assert_eq!(usage.of(client(1)), Duration::ZERO);
}

#[test]
fn a_newcomer_goes_before_a_client_that_has_every_seat_and_has_had_more() {
    let ((table, _folder), usage, mut lap) = (table(2 * RUN), Usage::default(), Lap::default());
    let many = (0..SEATS + 8).map(|_| Rider::new(client(1), ask(&table, 0..2 * RUN).0));
    let (mut riders, answers): (Vec<_>, Vec<_>) = many.unzip();
    round(&mut riders, &mut lap, &usage);
    assert_eq!(riders.iter().filter(|rider| rider.is_aboard()).count(), SEATS);

    let (request, check) = ask(&table, 0..2 * RUN);
    let (rider, mut answer) = Rider::new(client(2), request);
    riders.push(rider);
    while answer.is_empty() {
        usage.charge(client(1), Duration::from_secs(3600));
        usage.charge(client(2), Duration::ZERO);
        round(&mut riders, &mut lap, &usage);
        riders.retain(|rider| !rider.is_gone());
    }
    check(&answer.try_recv().unwrap().unwrap());
    assert!(answers.iter().all(|answer| answer.is_empty()));
}
