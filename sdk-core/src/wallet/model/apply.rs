//! Applies a sync's observations to the ledger, in order, and raises the events that follow.
//! `scanned` and `previewed` handle the two kinds of page.
//!
//! The rollback follows the draft's [Reorgs], and the check on each memo follows its [Memos].
//!
//! [Reorgs]: zcash_omr_protocol::drafts::detector_protocol#reorgs
//! [Memos]: zcash_omr_protocol::drafts::detector_protocol#memos

use zcash_omr_protocol::{Detail, REORG_DEPTH};
use zcash_protocol::consensus::BlockHeight;

use super::{
    Delivery, Details, Evidence, Hole, Ledger, Missing, NoteId, Observation, Received, Told,
    witnesses::Marks,
};
use crate::{Payment, Pool, decrypt::NoteKey, note::Note, wallet::EventKind};

impl Ledger {
    /// Takes observations whose hits have all been opened, and raises the events that follow.
    pub(crate) fn apply(&mut self, observations: impl IntoIterator<Item = Observation>) {
        for observation in observations {
            let before = self.marks();
            if let Some(fork) = self.coverage.fork_in(&observation) {
                self.reorganise(fork);
            }
            match &observation {
                Observation::Page(page) => self.take_page(page),
                Observation::Preview(page) => self.take_preview(page),
                Observation::Details(details) => self.take_details(details),
                Observation::PreviewFork(height) => self.unmine_above(*height),
                Observation::Rewind(height) => self.reopen_above(*height),
                Observation::Tip { is_reached: true } => self.conclude(),
                Observation::Mempool(transactions) => self.take_mempool(transactions),
                Observation::Birthday(_)
                | Observation::BirthdayTooLate
                | Observation::Fork(_)
                | Observation::Terms(_)
                | Observation::Tip { .. } => {}
            }
            self.coverage.apply(&observation);

            let marks = self.marks();
            self.nodes.release(&before, &marks);
            for (pool, parents) in observation.parents() {
                self.nodes.add(pool, parents, &marks);
            }
        }
        self.announce();
    }

    /// The positions of the notes whose Merkle paths must be kept: those that can be spent, or
    /// could be again after a reorg or a correction by the scan.
    pub(super) fn marks(&self) -> Marks {
        let marked = self.notes.iter().filter(|(_, received)| {
            // The scan makes a new path for each note that it has yet to pass.
            let coverage = &self.coverage;
            let reached = if received.is_scanned() { &coverage.scanned } else { coverage.cursor() };
            let may_return = received.spend.is_none_or(|spend| {
                spend.is_pending || reached.height <= spend.height + REORG_DEPTH
            });
            may_return && !received.is_unmined() && received.note.value.is_positive()
        });
        Marks(marked.map(|(id, _)| (id.pool, id.position)).collect())
    }

    fn reorganise(&mut self, fork: BlockHeight) {
        let dropped =
            self.retract(|received| !received.is_unmined() && received.note.place.height > fork);
        self.unmine_above(fork);
        self.raise(EventKind::Reorg { height: fork.into(), dropped });
    }

    /// Lists those payments that pass `test` and that the app has heard of, and lets them be reported anew.
    fn retract(&mut self, test: impl Fn(&Received) -> bool) -> Vec<Payment> {
        let test = |received: &Received| received.told != Told::Nothing && test(received);
        let dropped = self.notes_where(test).into_iter().map(Received::to_payment).collect();
        self.notes.edit_where(test, |received| received.told = Told::Nothing);
        dropped
    }

    /// Takes back all that the blocks above `height` did.
    pub(super) fn unmine_above(&mut self, height: BlockHeight) {
        self.unmine(&|received| received.note.place.height > height);
        self.notes.edit_where(
            |received| received.spend.is_some_and(|spend| spend.height > height),
            |received| received.spend = None,
        );
        self.transactions.edit_where(
            |transaction| transaction.mined.as_ref().is_some_and(|mined| mined.height > height),
            |transaction| transaction.mined = None,
        );
        for gap in &mut self.gaps {
            gap.heights = *gap.heights.start()..=height.min(*gap.heights.end());
        }
        self.close_gaps();
    }

    /// Stops counting the notes that pass `test` as being on the chain.
    pub(super) fn unmine(&mut self, test: &dyn Fn(&Received) -> bool) {
        // Nothing hangs on these, and a later preview brings their memos again.
        self.notes.remove_where(|_, received| {
            test(received)
                && received.evidence == Evidence::Previewed
                && received.told == Told::Nothing
        });
        self.notes.edit_where(
            |received| test(received) && !received.is_unmined(),
            |received| {
                received.evidence = Evidence::Unmined;
                (received.spend, received.is_previewed) = (None, false);
            },
        );
    }

    /// Keeps showing the notes above `height`, until their blocks have been covered again.
    pub(super) fn reopen_above(&mut self, height: BlockHeight) {
        self.notes.edit_where(
            |received| received.note.place.height > height && received.is_shown(&self.coverage),
            |received| received.evidence = Evidence::Reported,
        );
    }

    /// Whether the scan has already found this very note. An action's commitment binds its nullifier, so
    /// no chain has one twice.
    pub(super) fn has_scanned(&self, Note { place, commitment, .. }: &Note) -> bool {
        self.twins(place.pool, *commitment).any(|twin| {
            twin.is_scanned()
                && (place.pool != Pool::Sapling || twin.note.place.position == place.position)
        })
    }

    /// Removes and gives the note's **twin**: an entry with the same commitment that the wallet has
    /// on weaker evidence, at whatever position.
    pub(super) fn take_twin(&mut self, note: &Note) -> Option<Received> {
        let is_elsewhere = |twin: &&Received| twin.note.place.position != note.place.position;
        let is_another_note = |twin: &&Received| {
            note.place.pool == Pool::Sapling
                && twin.evidence == Evidence::Previewed
                && is_elsewhere(twin)
        };
        let twins = self.twins(note.place.pool, note.commitment);
        let hearsay = twins.filter(|twin| !twin.is_scanned() && !is_another_note(twin));
        let id = NoteId::of(&hearsay.min_by_key(is_elsewhere)?.note);
        self.notes.remove(id)
    }

    fn take_details(&mut self, details: &Details) {
        let Details { heights, outputs, delivery } = details;
        let output = |received: &Received| {
            let claim = received.memo_claim.as_ref().filter(|_| received.is_scanned())?;
            outputs.get(&claim.number).map(|detail| (claim.key.clone(), detail))
        };
        let memo = |(key, detail): (NoteKey, &Option<Detail>)| {
            key.memo(&detail.as_ref()?.record.ciphertext)
        };
        let mut is_damage = *delivery == Delivery::Corrupt;
        self.notes.edit_where(
            |received| output(received).is_some(),
            |received| match output(received).and_then(memo) {
                Some(memo) => (received.note.memo, received.memo_claim) = (Some(memo), None),
                None => is_damage = true,
            },
        );
        self.take_payees(details);
        // A gap that a recovery did not fill goes last, so that it holds up no other.
        self.gaps.retain(|gap| gap.missing != Missing::Memos || gap.heights != *heights);
        self.close_gaps();
        if self.undetailed_in(heights) > 0 {
            let gap = Hole { heights: heights.clone(), missing: Missing::Memos };
            if *delivery != Delivery::Unavailable {
                self.report(&gap, is_damage);
            }
            self.gaps.push(gap);
        }
    }

    /// Once the whole chain is covered, a payment that was reported and has not turned up is not on it.
    fn conclude(&mut self) {
        if self.coverage.first_skipped.is_some() {
            self.require_witnesses();
        }
        if self.may_lack_notes() {
            return;
        }
        self.settle_sends();
        let reach = self.coverage.reach;
        let dropped = self.retract(|received| {
            received.is_unmined() && reach.finds(received.note.place.pool, received.note.scope)
        });
        if let Some(height) = dropped.first().map(|oldest| oldest.height().saturating_sub(1)) {
            self.raise(EventKind::Reorg { height, dropped });
        }
    }

    /// Raises an event for each scanned payment of which the app has more to hear.
    fn announce(&mut self) {
        let undetailed = self.coverage.undetailed;
        let due = |Received { note, told, .. }: &Received| match note.memo {
            Some(_) => Told::Payment,
            None if undetailed.is_none_or(|start| note.place.height < start.height) => Told::Note,
            None => *told,
        };
        self.tell(&|received| if received.is_scanned() { due(received) } else { received.told });
        if self.reports_confirmations {
            self.announce_confirmations();
        }
    }

    /// Blocks count only as far as they are as certain as the payment itself.
    fn announce_confirmations(&mut self) {
        let (scanned, detected) = (self.coverage.scanned.height, self.coverage.detected_through());
        let later_blocks = self.confirmations.others() - 1;
        self.tell(&|received| {
            let last = match received.evidence {
                Evidence::Scanned => scanned,
                Evidence::Previewed => detected,
                Evidence::Reported | Evidence::Unmined => return received.told,
            };
            let is_deep = received.note.place.height + later_blocks <= last;
            if received.told == Told::Payment && is_deep { Told::Confirmed } else { received.told }
        });
    }

    /// Raises an event for each payment, oldest first, of which the app has not heard what is `due`.
    pub(super) fn tell(&mut self, due: &dyn Fn(&Received) -> Told) {
        let news = self
            .notes_where(|received| received.note.is_payment() && due(received) > received.told);
        let news: Vec<NoteId> =
            news.into_iter().map(|received| NoteId::of(&received.note)).collect();
        for id in news {
            let received = self.notes.edit(id).expect("it was just listed");
            received.told = due(received);
            let payment = received.to_payment();
            let event = match received.told {
                Told::Confirmed => EventKind::Confirmed,
                Told::Payment => EventKind::Payment,
                Told::Note | Told::Nothing => EventKind::Note,
            };
            self.raise(event(payment));
        }
    }
}
