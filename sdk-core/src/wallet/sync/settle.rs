//! Moves what a sync has learnt from the backlog into the ledger, and saves it, without the time
//! taken showing how much was found. This implements the draft's [Equal work].
//!
//! A **hit** is an output that passed trial decryption's cheap filter. To **open** it is to check
//! the note in full and to derive its nullifier, which takes far longer than passing over a
//! stranger's output. So between two requests a wallet opens one batch of a fixed size, padded with
//! dummies. Hits that do not fit wait, with all that came after them, for the next batch or until
//! the last request has been answered.
//!
//! Opening a hit that a digest found includes [The clue check].
//!
//! [Equal work]: zcash_omr_protocol::drafts::detector_protocol#equal-work
//! [The clue check]: zcash_omr_protocol::drafts::clue_keys#the-clue-check

use std::{hint::black_box, iter, sync::Arc};

use zcash_omr_protocol::{
    PerPool,
    paths::{Branch, SHARD_LEVEL},
    tree::{PIECE_LEAVES, Tree},
};

use super::{
    Outcome, Session, State, Step,
    hashing::piece_parents,
    head::Chain,
    progress::Share,
    scheduler::{Promise, all},
};
use crate::{
    Keys, Pool,
    decrypt::{Decryptor, Dummy, Parsed},
    note::Place,
    wallet::model::{Hit, Observation, Opened, Source, Verdict, climb},
};

/// After the last request, hits are opened this many at a time, which bounds the memory of their jobs.
const LAST_BATCH: usize = 256;
/// A batch is cut in two at a multiple of this, so that its halves fill threads as the whole would.
const GROUP: usize = 8;
/// How many more hashes a piece takes than a branch.
const SPARE_HASHES: usize = PIECE_LEAVES - 1 - SHARD_LEVEL as usize;

/// What makes each opening in a batch take the same work.
#[derive(Clone)]
pub(crate) struct Padding {
    dummy: Arc<Dummy>,
    /// What a hit from a detector hashes beyond its branch, if the batch could also have some from blocks.
    spare_hashes: usize,
}

/// Opens a hit. With padding, it also does the work of each step that this hit does not need.
pub(crate) fn open(decryptor: &Decryptor, hit: &Hit, padding: Option<&Padding>) -> Verdict {
    let dummy = padding.map(|padding| &*padding.dummy);
    let stand_in = || {
        let Dummy { place, output, trial } = dummy?;
        Some(Parsed { is_valid: false, ..decryptor.open(*place, output, trial)? })
    };
    let parsed = decryptor.open(hit.place, &hit.output, &hit.trial).or_else(stand_in);
    let Some(Parsed { mut note, nullifier, is_valid }) = parsed else { return Verdict::NoNote };
    let Place { pool, position, .. } = hit.place;
    // A note with any clue but its own is treated exactly as no match.
    let check_clue = |clue: &Option<[u8; 32]>| match clue {
        Some(clue) => note.has_clue(decryptor.keys(), clue),
        None => {
            black_box(dummy.map(|_| note.has_clue(decryptor.keys(), &[0; 32])));
            true
        }
    };
    let (parents, memo, is_sound) = match &hit.source {
        Source::Block { piece, .. } => {
            let first = position - position % PIECE_LEAVES as u64;
            let parents = piece_parents(pool, first, &piece[..], &Tree::default());
            (parents.unwrap_or_default(), None, check_clue(&None))
        }
        Source::Record { ciphertext, clue, branch } => {
            let climb = |siblings| climb(pool, position, &hit.output.commitment, siblings);
            black_box(padding.map(|padding| climb(&branch.siblings[..padding.spare_hashes])));
            let memo = hit.trial.key.memo(ciphertext);
            let is_sound = check_clue(clue) && memo.is_some();
            (climb(&branch.siblings), memo, is_sound)
        }
    };
    note.memo = memo;
    if is_valid && is_sound {
        Verdict::Opened(Box::new(Opened { note, nullifier, parents }))
    } else {
        Verdict::NoNote
    }
}

fn dummy_hit(Dummy { place, output, trial }: &Dummy) -> Hit {
    let branch =
        Branch { leaf: output.commitment, siblings: [output.commitment; SHARD_LEVEL as usize] };
    let source =
        Source::Record { ciphertext: Box::new([0; 580]), clue: None, branch: Box::new(branch) };
    Hit { place: *place, output: *output, trial: trial.clone(), source, verdict: Verdict::Waiting }
}

/// The place of a hit's observation in the backlog, and its own among that one's hits.
type At = (usize, usize);

/// A hit that is being opened.
struct Opening {
    /// A dummy has no place.
    at: Option<At>,
    verdict: Promise<Verdict>,
}

impl State {
    /// The oldest `count` hits that wait in these pools, each with its place.
    fn waiting(&self, pools: &[Pool], count: usize) -> Vec<(At, Hit)> {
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
        self.has_previewed |= self.backlog.range(..ready).any(Observation::ends_preview);
        self.ledger.apply(self.backlog.drain(..ready));
    }

    /// Applies and saves what a batch of this many `slots` has opened, and gives whether all of it
    /// fitted the save. The app must not hear of an event until it is saved, or a crash could give
    /// its id to another.
    fn save_checkpoint(&mut self, keys: &Keys, slots: usize) -> bool {
        self.apply_opened();
        let (save, is_saved) = self.journal.checkpoint(keys, &mut self.ledger, slots);
        self.scheduler.push(Step::Save(save));
        if is_saved {
            self.show_preview();
        }
        is_saved
    }

    /// Tells the app that a preview has ended, if one has. What it found must have been saved.
    fn show_preview(&mut self) {
        if std::mem::take(&mut self.has_previewed) {
            self.scheduler.push(Step::Previewed);
        }
    }
}

impl Session {
    /// The size of a batch of hits.
    pub(super) fn hits_at_once(&self) -> usize {
        self.options
            .batch
            .max(self.subscription.as_ref().map_or(0, |subscription| subscription.capacity))
    }

    fn start_opening(&self, at: Option<At>, hit: Hit, padding: Option<Padding>) -> Opening {
        let decryptor = self.decryptor.clone();
        Opening { at, verdict: self.job(move || open(&decryptor, &hit, padding.as_ref())) }
    }

    async fn record(&self, Opening { at, verdict }: Opening) {
        let verdict = verdict.await;
        if let Some((observation, hit)) = at {
            self.state().backlog[observation].hits_mut()[hit].verdict = verdict;
        }
    }

    /// Opens one batch of the scan's hits, with all of its dummies. Gives its size.
    pub(super) async fn open_batch(&self) -> usize {
        let seen = self.public().outputs_seen;
        let slots = |outputs: u64| outputs.min(self.hits_at_once() as u64) as usize;
        let actions = seen[Pool::Orchard] + seen[Pool::Ironwood];
        let slots = PerPool([slots(seen[Pool::Sapling]), 0, slots(actions)]);
        all(self.start_dummies(self.open_hits(slots).await)).await;
        slots.0.iter().sum()
    }

    /// Opens one batch, gets the stretch's details, saves, and shows what the wallet has.
    pub(super) async fn end_stretch(&self, chain: &Chain) -> Outcome<()> {
        let slots = self.open_batch().await;
        self.get_details(chain).await?;
        let state = &mut *self.state();
        if state.save_checkpoint(self.keys(), slots) {
            state.scheduler.push(Step::Show);
        }
        Ok(())
    }

    /// After a page of the preview: opens up to this many hits, and saves. Dummies make up the
    /// number, but most of them come after the save, so that the funds need not wait for them.
    /// **The caller must await those before the next request.**
    pub(super) async fn checkpoint(&self, slots: PerPool<usize>) -> Vec<Promise<Verdict>> {
        let dummies = self.open_hits(slots).await;
        self.state().save_checkpoint(self.keys(), slots.0.iter().sum());
        self.start_dummies(dummies)
    }

    fn start_dummies(&self, dummies: Vec<Padding>) -> Vec<Promise<Verdict>> {
        let start = |padding: Padding| {
            self.start_opening(None, dummy_hit(&padding.dummy), Some(padding)).verdict
        };
        dummies.into_iter().map(start).collect()
    }

    /// Opens up to this many hits. Gives the dummies that must still be opened to make up the number.
    async fn open_hits(&self, slots: PerPool<usize>) -> Vec<Padding> {
        let (mut openings, mut later) = (Vec::new(), Vec::new());
        let spare_hashes = if self.public().has_scanned { SPARE_HASHES } else { 0 };
        // A Sapling note takes another time to open than an action's, so each kind has a batch of its own.
        for pools in [&[Pool::Sapling][..], &[Pool::Ironwood, Pool::Orchard]] {
            let slots: usize = pools.iter().map(|&pool| slots[pool]).sum();
            if slots == 0 {
                continue;
            }
            let Some(dummy) = self.dummy(pools[0]).await else { continue };
            let padding = Padding { dummy, spare_hashes };
            let waiting = self.state().waiting(pools, slots);
            let first = waiting.len().max(1).next_multiple_of(GROUP).min(slots);
            let hits = waiting.into_iter().map(|(at, hit)| (Some(at), hit));
            let batch =
                hits.chain(iter::repeat_with(|| (None, dummy_hit(&padding.dummy)))).take(first);
            openings
                .extend(batch.map(|(at, hit)| self.start_opening(at, hit, Some(padding.clone()))));
            later.extend(iter::repeat_n(padding, slots - first));
        }
        let count = openings.len() as u64;
        for opening in openings {
            self.record(opening).await;
            self.advance(Share::Opening, 1, count);
        }
        later
    }

    /// After the last request: opens every hit, and saves.
    pub(in crate::wallet) async fn finish(self: Arc<Self>) {
        loop {
            let waiting = self.state().waiting(&Pool::ALL, LAST_BATCH);
            if waiting.is_empty() {
                break;
            }
            let start = |(at, hit)| self.start_opening(Some(at), hit, None);
            for opening in Vec::from_iter(waiting.into_iter().map(start)) {
                self.record(opening).await;
            }
        }
        self.state().apply_opened();
        self.recover_recipients().await;
        let state = &mut *self.state();
        if let Some(save) = state.save_changes(self.keys()) {
            state.scheduler.push(Step::Save(save));
        }
        state.show_preview();
    }

    async fn recover_recipients(&self) {
        let sealed = self.state().ledger.sealed_payees();
        for (txid, outputs) in sealed {
            let recover = |output| {
                let decryptor = self.decryptor.clone();
                self.job(move || decryptor.recover(&output))
            };
            let recipients = all(outputs.into_iter().map(recover)).await.into_iter().flatten();
            self.state().ledger.take_recipients(txid, recipients.collect());
        }
    }
}
