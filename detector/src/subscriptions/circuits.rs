//! The constant digest's arithmetic, for the detector and for workers.

use std::sync::{Arc, Mutex};

use omr::{
    compact::Clue,
    constant::{self, Detector, MatchKey, Parameters, Row},
};
use omr_ring::kernel::Isa;

use crate::error::{Error, Result};

/// A circuit for each set of parameters. They are built on first use, since their tables take tens of
/// megabytes.
#[derive(Default)]
pub(crate) struct Circuits(Mutex<Vec<Arc<Detector>>>);

impl Circuits {
    pub(crate) fn get(&self, parameters: Parameters) -> Arc<Detector> {
        let all = || self.0.lock().expect("nothing panics under this lock");
        if let Some(circuit) = all().iter().find(|circuit| circuit.parameters() == parameters) {
            return circuit.clone();
        }
        // Built outside the lock, because building runs on a pool whose other work may want it.
        let circuit = Arc::new(Detector::new(parameters, Isa::detect()));
        all().push(circuit.clone());
        circuit
    }
}

/// One job: a key's match vector for a batch of packed clues. It stops once `wanted` says no.
pub(crate) fn match_vector(
    circuit: &Detector,
    key: &MatchKey,
    clues: Vec<u8>,
    wanted: impl Fn() -> bool,
) -> Result<Vec<u8>> {
    if clues.len() != circuit.parameters().batch_rows() * Clue::BYTES {
        return Err(Error::BadRequest("the batch has the wrong size".into()));
    }
    let row = |clue| Ok(Row::from(&Clue::from_packed(clue).map_err(constant::Error::from)?));
    let rows: Vec<Row> = clues.chunks_exact(Clue::BYTES).map(row).collect::<Result<_>>()?;
    drop(clues);
    circuit.match_vector(key, &rows, wanted).ok_or(Error::Cancelled)
}
