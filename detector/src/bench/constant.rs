//! `bench retrieve --digest constant`: both phases and the wallet's decoding, on real clues.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use omr::{
    compact,
    constant::{self, Decoded, Detector, Recipient, Request, Row},
    screen::Screen,
    wide,
};
use omr_ring::{Xof, kernel::Isa};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::{Cost, retrieve::Workload};
use crate::store::blank_wildcards;

/// A clue suite.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Suite {
    Compact,
    Wide,
}

/// The wallet's clue key, and then a stranger's.
enum Senders {
    Compact(Box<[compact::ClueKey; 2]>, Screen),
    Wide([wide::ClueKey; 2]),
}

impl Senders {
    /// The senders, and the wallet's clue secret.
    fn new(suite: Suite, random: &mut Xof) -> (Self, Vec<i16>) {
        if suite == Suite::Compact {
            let secrets = [(); 2].map(|()| compact::ClueSecret::generate(random));
            let keys = Box::new(secrets.each_ref().map(|secret| secret.clue_key(random)));
            (
                Self::Compact(keys, Screen::new(&random.array(), Isa::detect())),
                secrets[0].coefficients().to_vec(),
            )
        } else {
            let secrets = [(); 2].map(|()| wide::ClueSecret::generate(random));
            (
                Self::Wide(secrets.each_ref().map(|secret| secret.clue_key(random))),
                secrets[0].coefficients().to_vec(),
            )
        }
    }

    /// The sizes of a clue, and of a clue key with its suite byte.
    fn sizes(&self, random: &mut Xof) -> (usize, usize) {
        match self {
            Self::Compact(keys, _) => {
                (keys[0].clue(random).to_bytes().len(), 1 + keys[0].to_bytes().len())
            }
            Self::Wide(keys) => {
                (keys[0].clue(random).to_bytes().len(), 1 + keys[0].to_bytes().len())
            }
        }
    }

    /// No address carries a `wide` key, so only `compact` has a screen.
    fn rows(
        &self,
        workload: &Workload,
        rows: std::ops::Range<u64>,
        screening: &mut Cost,
    ) -> Vec<Row> {
        let draws = rows.into_par_iter().map(|row| {
            (usize::from(!workload.planted.contains(&row)), workload.stream("bench/clue", row))
        });
        match self {
            Self::Compact(keys, screen) => {
                let mut clues: Vec<_> =
                    draws.map(|(owner, mut random)| keys[owner].clue(&mut random)).collect();
                screening.measure(|| blank_wildcards(screen, &mut clues));
                clues.iter().map(Row::from).collect()
            }
            Self::Wide(keys) => {
                draws.map(|(owner, mut random)| Row::from(&keys[owner].clue(&mut random))).collect()
            }
        }
    }
}

pub(super) fn retrieve(
    workload: &Workload,
    suite: Suite,
    capacity: Option<usize>,
) -> Result<Value> {
    let parameters = if suite == Suite::Compact { constant::COMPACT } else { constant::WIDE };
    // With no spare place, a false match would overflow.
    let capacity = capacity.unwrap_or(workload.planted.len() + 2);
    let request = Request::new(parameters, 0..workload.rows, capacity, workload.record_bytes)?;
    let random = &mut workload.stream("bench/keys", 0);
    let (senders, secret) = Senders::new(suite, random);
    let [mut keygen, mut screening, mut phase1, mut phase2, mut decode] = [Cost::default(); 5];

    let recipient = keygen.measure(|| Recipient::new(parameters, &random.array()));
    let chunks: Vec<Vec<u8>> = keygen.measure(|| {
        (0..parameters.chunks()).map(|chunk| recipient.chunk(chunk, &secret)).collect()
    });
    let chunk = |chunk: usize| Ok::<_, constant::Error>(chunks[chunk].clone());
    let detector = phase1.measure(|| Detector::new(parameters, Isa::detect()));
    let rows_of = |batch: u64| {
        let size = parameters.batch_rows() as u64;
        batch * size..workload.rows.min((batch + 1) * size)
    };

    let (key, mut vectors) = (phase1.measure(|| detector.match_key(chunk))?, Vec::new());
    for batch in request.batches() {
        let rows = senders.rows(workload, rows_of(batch), &mut screening);
        vectors.push(
            phase1.measure(|| detector.match_vector(&key, &rows, || true)).context("cancelled")?,
        );
    }
    drop(key);
    let mut compressor = phase2.measure(|| detector.compressor(request.clone(), chunk))?;
    for (batch, vector) in request.batches().zip(&vectors) {
        let records: Vec<Vec<u8>> = rows_of(batch).map(|row| workload.record(row)).collect();
        phase2.measure(|| {
            compressor.add_batch(
                batch,
                vector,
                &records.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            )
        })?;
    }
    let digest = phase2.measure(|| compressor.finish());

    let Decoded::Rows(found) = decode.measure(|| recipient.decode(&request, &digest))? else {
        bail!("more rows matched than the capacity of {capacity}: raise --capacity");
    };
    let right: BTreeSet<u64> = found
        .iter()
        .filter(|(row, record)| *record == workload.record(*row))
        .map(|(row, _)| *row)
        .collect();
    let (key_bytes, (clue_bytes, clue_key_bytes)) =
        (chunks.iter().map(Vec::len).sum::<usize>(), senders.sizes(random));
    Ok(json!({
        "capacity": capacity,
        "missed": workload.planted.difference(&right).count(),
        "wrong": found.len() - right.len(),
        "false_matches": right.difference(&workload.planted).count(),
        "clue_bytes": clue_bytes,
        "clue_key_bytes": clue_key_bytes,
        "detection_key_bytes": key_bytes,
        "digest_bytes": digest.len(),
        "upload_bytes": key_bytes,
        "download_bytes": digest.len(),
        "noise_margin_bits": recipient.noise_margin(&digest),
        // This digest has no index and no fetch.
        "index_cpu_s": 0.0,
        "fetch_cpu_s": 0.0,
        "screen_cpu_s": screening.cpu,
        "phase1_cpu_s": phase1.cpu,
        "phase2_cpu_s": phase2.cpu,
        "digest_cpu_s": phase1.cpu + phase2.cpu,
        "detector_wall_s": phase1.wall + phase2.wall,
        "decode_cpu_s": decode.cpu,
        "wallet_cpu_s": decode.cpu + keygen.cpu,
    }))
}
