//! From the backlog to the ledger: opening hits, applying what is then complete, and saving.
//!
//! Opening a hit takes far longer than passing over a stranger's output. So between two requests a wallet
//! opens one batch, padded with dummies. Hits that do not fit wait, with all that came after them, for the
//! next batch or until the last request has been answered.

use std::{hint::black_box, sync::Arc};

use zcash_omr_protocol::tree::{PIECE_LEAVES, Tree};

use super::{Session, State, Step, hashing::piece_nodes, scheduler::Promise};
use crate::{
    Pool,
    decrypt::{Decryptor, Dummy, Trial},
    wallet::model::{Hit, Opened, Source, Verdict},
};

/// After the last request, hits are opened this many at a time, which bounds the memory of their jobs.
const LAST_BATCH: usize = 256;

/// Opens a hit. With a dummy, it also does the work of each step that this hit does not need.
pub(crate) fn open(decryptor: &Decryptor, hit: &Hit, dummy: Option<&Dummy>) -> Verdict {
    let note = decryptor.open(hit.place, &hit.output, hit.trial.scope);
    let Some(subject) = note.as_ref().or(dummy.map(|dummy| &dummy.note)) else {
        return Verdict::NoNote;
    };
    let nullifier = decryptor.nullifier(subject);
    let hash_piece = |leaves: &[_]| {
        let first = hit.place.position - hit.place.position % PIECE_LEAVES as u64;
        piece_nodes(hit.place.pool, first, leaves, &Tree::default()).unwrap_or_default()
    };
    let (piece, memo, has_right_clue) = match &hit.source {
        Source::Block { piece, .. } => {
            black_box(dummy.map(|_| subject.has_clue(decryptor.keys(), &[0; 32])));
            (hash_piece(&piece[..]), None, true)
        }
        Source::Record { ciphertext, clue } => {
            black_box(dummy.map(|_| hash_piece(&[subject.commitment; PIECE_LEAVES])));
            // A note with any clue but its own is treated exactly as no match.
            let has_right_clue = clue.is_none_or(|clue| subject.has_clue(decryptor.keys(), &clue));
            let memo = hit.trial.key.memo(ciphertext);
            let is_whole = memo.is_some();
            (Vec::new(), memo, has_right_clue && is_whole)
        }
    };
    match note.filter(|_| has_right_clue) {
        Some(mut note) => {
            note.memo = memo;
            Verdict::Opened(Box::new(Opened { note, nullifier, piece }))
        }
        None => Verdict::NoNote,
    }
}

fn dummy_hit(dummy: &Dummy) -> Hit {
    let Dummy { output, note } = dummy;
    Hit {
        place: note.place,
        output: *output,
        trial: Trial {
            scope: note.scope,
            value: note.value.into(),
            key: crate::decrypt::NoteKey([0; 32]),
        },
        source: Source::Block { number: 0, piece: Box::new([note.commitment; PIECE_LEAVES]) },
        verdict: Verdict::Waiting,
    }
}

/// A hit that is being opened.
struct Opening {
    /// Its observation's place in the backlog, and its own among that one's hits.
    at: (usize, usize),
    verdict: Promise<Verdict>,
}

impl State {
    /// The oldest `count` hits that wait in these pools, each with its place.
    fn waiting(&self, pools: &[Pool], count: usize) -> Vec<((usize, usize), Hit)> {
        let hits = self.backlog.iter().enumerate().flat_map(|(first, observation)| {
            observation.hits().iter().enumerate().map(move |(second, hit)| ((first, second), hit))
        });
        let waiting = hits.filter(|(_, hit)| hit.is_waiting() && pools.contains(&hit.place.pool));
        waiting.take(count).map(|(at, hit)| (at, hit.clone())).collect()
    }

    /// Applies the backlog up to the first observation that has a hit left to open.
    fn apply_opened(&mut self) {
        let backlog = self.backlog.iter();
        let ready = backlog
            .take_while(|observation| !observation.hits().iter().any(Hit::is_waiting))
            .count();
        self.ledger.apply(self.backlog.drain(..ready));
    }
}

impl Session {
    /// The size of a batch of hits.
    pub(super) fn hits_at_once(&self) -> usize {
        self.options
            .batch
            .max(self.subscription.as_ref().map_or(0, |subscription| subscription.capacity))
    }

    fn start_opening(&self, hit: Hit, dummy: Option<Arc<Dummy>>) -> Promise<Verdict> {
        let decryptor = self.decryptor.clone();
        self.job(move || open(&decryptor, &hit, dummy.as_deref()))
    }

    async fn record(&self, openings: Vec<Opening>) {
        for Opening { at: (observation, hit), verdict } in openings {
            let verdict = verdict.await;
            self.state().backlog[observation].hits_mut()[hit].verdict = verdict;
        }
    }

    /// In mid-sync: opens one batch, saves, and shows what the wallet has.
    pub(super) async fn checkpoint(&self) {
        let mut slots_in_all = 0;
        // A Sapling note takes another time to open than an action's, so each kind has a batch of its own.
        for pools in [&[Pool::Sapling][..], &[Pool::Ironwood, Pool::Orchard]] {
            let seen: u64 = pools.iter().map(|&pool| self.public().outputs_seen[pool]).sum();
            let slots = seen.min(self.hits_at_once() as u64) as usize;
            if slots == 0 {
                continue;
            }
            let Some(dummy) = self.dummy(pools[0]).await else { continue };
            let waiting = self.state().waiting(pools, slots);
            let start = |hit| self.start_opening(hit, Some(dummy.clone()));
            let padding: Vec<_> =
                (waiting.len()..slots).map(|_| start(dummy_hit(&dummy))).collect();
            self.record(
                waiting.into_iter().map(|(at, hit)| Opening { at, verdict: start(hit) }).collect(),
            )
            .await;
            super::scheduler::all(padding).await;
            slots_in_all += slots;
        }
        let state = &mut *self.state();
        state.apply_opened();
        let (save, is_saved) =
            state.journal.checkpoint(self.keys(), &mut state.ledger, slots_in_all);
        state.scheduler.push(Step::Save(save));
        // An event must not be heard of before it is saved, or a crash could give its id to another.
        if is_saved {
            state.scheduler.push(Step::Show);
        }
    }

    /// After the last request: opens every hit, and saves.
    pub(in crate::wallet) async fn finish(self: Arc<Self>) {
        loop {
            let waiting = self.state().waiting(&Pool::ALL, LAST_BATCH);
            if waiting.is_empty() {
                break;
            }
            let start = |(at, hit)| Opening { at, verdict: self.start_opening(hit, None) };
            self.record(waiting.into_iter().map(start).collect()).await;
        }
        let state = &mut *self.state();
        state.apply_opened();
        if let Some(save) = state.save_changes(self.keys()) {
            state.scheduler.push(Step::Save(save));
        }
    }
}
