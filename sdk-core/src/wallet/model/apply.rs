//! The one way in which observations change the ledger.

use zcash_omr_protocol::REORG_DEPTH;
use zcash_protocol::consensus::BlockHeight;

use super::{
    Delivery, Details, Detection, Evidence, FollowUp, Hit, Hole, Ledger, MemoClaim, Mined, Missing,
    NoteId, Observation, Opened, Page, Received, Source, Spend, Told, Verdict, witnesses::Marks,
};
use crate::{Payment, Pool, wallet::EventKind};

fn opened(hits: &[Hit]) -> impl Iterator<Item = (&Hit, &Opened)> {
    hits.iter().filter_map(|hit| match &hit.verdict {
        Verdict::Opened(opened) => Some((hit, &**opened)),
        _ => None,
    })
}

impl Ledger {
    /// Takes observations whose hits have all been opened, and raises the events that follow.
    pub(crate) fn apply(&mut self, observations: impl IntoIterator<Item = Observation>) {
        for observation in observations {
            if let Some(fork) = self.coverage.fork_in(&observation) {
                self.reorganise(fork);
            }
            match &observation {
                Observation::Page(page) => self.take_page(page),
                Observation::Detection(detection) => self.take_detection(detection),
                Observation::Details(details) => self.take_details(details),
                Observation::Tip { is_reached: true } => self.conclude(),
                Observation::Tip { .. } | Observation::Fork(_) => {}
            }
            self.coverage.apply(&observation);
        }
        self.announce();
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
        self.unmine(|received| received.note.place.height > height);
        self.notes.edit_where(
            |received| received.spend.is_some_and(|spend| spend.height > height),
            |received| received.spend = None,
        );
        self.notes.edit_where(
            |received| matches!(&received.evidence, Evidence::Reported(Some(witness)) if witness.height > height),
            |received| received.evidence = Evidence::Reported(None),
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

    fn unmine(&mut self, test: impl Fn(&Received) -> bool) {
        // A detector can invent any number of these, and nothing hangs on them.
        self.notes.remove_where(|_, received| {
            test(received)
                && matches!(received.evidence, Evidence::Detected)
                && received.told == Told::Nothing
        });
        self.notes.edit_where(
            |received| test(received) && !received.is_unmined(),
            |received| (received.evidence, received.spend) = (Evidence::Unmined, None),
        );
    }

    fn take_page(&mut self, page: &Page) {
        let last = *page.heights.end();
        for (hit, opened) in opened(&page.hits) {
            self.take_scanned(page, hit, opened);
        }
        // The scan has the last word on all that its keys can find.
        self.unmine(|Received { note, evidence, .. }| {
            !matches!(evidence, Evidence::Scanned)
                && note.place.height <= last
                && page.reach.finds(note.place.pool, note.scope)
        });
        self.take_spends(page);
        self.take_nodes(page);
        self.gaps.retain(|gap| gap.missing == Missing::Memos || *gap.heights.end() > last);
    }

    fn take_scanned(&mut self, page: &Page, hit: &Hit, opened: &Opened) {
        let (mut note, place) = (opened.note.clone(), hit.place);
        let twins = || self.twins(place.pool, note.commitment);
        // An action's commitment binds its nullifier, so no chain has one twice.
        if place.pool != Pool::Sapling && twins().any(Received::is_scanned) {
            return;
        }
        let hearsay = twins().filter(|twin| !twin.is_scanned());
        let twin = hearsay.min_by_key(|twin| twin.note.place.position != place.position);
        let twin = twin.map(|twin| NoteId::of(&twin.note)).and_then(|id| self.notes.remove(id));

        note.memo = twin.as_ref().and_then(|twin| twin.note.memo.clone());
        let memo_claim = match hit.source {
            Source::Block { number, .. } if note.memo.is_none() => {
                Some(MemoClaim { number, key: hit.trial.key.clone() })
            }
            _ => None,
        };
        let received = Received {
            note,
            evidence: Evidence::Scanned,
            nullifier: opened.nullifier,
            spend: twin.as_ref().and_then(|twin| twin.spend),
            memo_claim,
            told: twin.map_or(Told::Nothing, |twin| twin.told),
        };
        self.notes.insert(NoteId::of(&received.note), received);
        if let Some(mined) = page.transactions.iter().find(|mined| mined.txid == place.txid) {
            self.take_transaction(mined);
        }
    }

    fn take_transaction(&mut self, mined: &Mined) {
        let mut transaction = self.transactions.remove(mined.txid).unwrap_or_default();
        transaction.mined = Some(mined.clone());
        self.transactions.insert(mined.txid, transaction);
    }

    /// Matches every note against the page's log. That overrules a spend that was only reported.
    fn take_spends(&mut self, page: &Page) {
        let (first, last) = page.heights.clone().into_inner();
        let mut changes = Vec::new();
        for (id, received) in self.notes.iter().filter(|(_, received)| received.is_counted()) {
            let Some(nullifier) = &received.nullifier else { continue };
            let is_spent_earlier = received.spend.is_some_and(|spend| {
                spend.height < first && spend.height >= received.note.place.height
            });
            let spender = page.spender(id.pool, nullifier);
            let is_refuted = received.spend.is_some_and(|spend| spend.height <= last);
            if !is_spent_earlier && (spender.is_some() || is_refuted) {
                changes.push((*id, spender));
            }
        }
        for (id, spender) in changes {
            let spend = spender.map(|mined| {
                self.take_transaction(mined);
                Spend { height: mined.height, txid: Some(mined.txid), is_pending: false }
            });
            self.notes.edit(id).expect("it was just listed").spend = spend;
        }
    }

    /// The notes that can be spent, or could be again after a reorg of a chain of this height.
    fn marks(&self, height: BlockHeight) -> Marks {
        let marked = self.notes.iter().filter(|(_, received)| {
            received.is_scanned()
                && received.note.value.is_positive()
                && received.spend.is_none_or(|spend| height - spend.height <= REORG_DEPTH)
        });
        Marks(marked.map(|(id, _)| (id.pool, id.position)).collect())
    }

    fn take_nodes(&mut self, page: &Page) {
        let (before, last) = (self.coverage.scanned.height, *page.heights.end());
        let marks = self.marks(last);
        for (pool, position) in self.marks(before).0.difference(&marks.0) {
            self.nodes.release(*pool, *position, &marks);
        }
        for (pool, nodes) in page.nodes.iter() {
            if self.coverage.scanned.trees.is_none() {
                self.nodes.truncate(pool, page.opening[pool]);
            }
            self.nodes.add(pool, nodes, &marks);
        }
        for (hit, Opened { piece, .. }) in opened(&page.hits) {
            // A piece that the page cuts has another root, and the page has all of its nodes.
            let pool = hit.place.pool;
            if piece
                .last()
                .is_some_and(|(address, root)| self.nodes.0.get(&(pool, *address)) == Some(root))
            {
                self.nodes.add(pool, piece, &marks);
            }
        }
    }

    fn take_detection(&mut self, detection: &Detection) {
        let Detection { heights, follow_up, .. } = detection;
        let scanned = self.coverage.scanned.height;
        for (_, Opened { note, nullifier, .. }) in opened(&detection.hits) {
            let twins = || self.twins(note.place.pool, note.commitment);
            let is_news = heights.contains(&note.place.height)
                && note.place.height > scanned
                && note.is_payment()
                && twins().all(Received::is_unmined);
            if !is_news {
                continue;
            }
            let twin = twins().next().map(|twin| NoteId::of(&twin.note));
            let twin = twin.and_then(|id| self.notes.remove(id));
            let mut received = Received {
                note: note.clone(),
                evidence: Evidence::Detected,
                nullifier: *nullifier,
                spend: None,
                memo_claim: None,
                told: twin.map_or(Told::Nothing, |twin| twin.told),
            };
            if *follow_up == FollowUp::Never && received.told != Told::Payment {
                received.told = Told::Payment;
                self.raise(EventKind::Payment(received.to_payment()));
            }
            self.notes.insert(NoteId::of(note), received);
        }
        // A recovery covers its gap's blocks again, and more if a reorg has just cut the gap short.
        self.gaps
            .retain(|gap| gap.missing == Missing::Memos || !heights.contains(gap.heights.end()));
        if let Some(shortfall) = detection.shortfall {
            let gap = Hole { heights: heights.clone(), missing: Missing::Rows(shortfall.rows) };
            if *follow_up != FollowUp::ThisSync {
                self.report(&gap, shortfall.is_damage);
            }
            self.gaps.push(gap);
        }
    }

    fn take_details(&mut self, Details { heights, ciphertexts, delivery }: &Details) {
        let ciphertext = |received: &Received| {
            let claim = received.memo_claim.as_ref().filter(|_| received.is_scanned())?;
            ciphertexts.get(&claim.number).map(|ciphertext| (claim.key.clone(), ciphertext))
        };
        let mut is_damage = *delivery == Delivery::Corrupt;
        self.notes.edit_where(
            |received| ciphertext(received).is_some(),
            |received| match ciphertext(received).and_then(|(key, bytes)| key.memo(bytes)) {
                Some(memo) => (received.note.memo, received.memo_claim) = (Some(memo), None),
                None => is_damage = true,
            },
        );
        // A gap that a recovery did not fill goes last, so that it holds up no other.
        self.gaps.retain(|gap| gap.missing != Missing::Memos || gap.heights != *heights);
        self.close_gaps();
        if self.notes.values().any(|received| received.lacks_memo_in(heights)) {
            let gap = Hole { heights: heights.clone(), missing: Missing::Memos };
            if *delivery != Delivery::Unavailable {
                self.report(&gap, is_damage);
            }
            self.gaps.push(gap);
        }
    }

    /// Drops the gaps that have nothing missing any more.
    fn close_gaps(&mut self) {
        self.gaps.retain(|Hole { heights, missing }| match missing {
            Missing::Memos => self.notes.values().any(|received| received.lacks_memo_in(heights)),
            Missing::Rows(_) => !heights.is_empty(),
        });
    }

    fn report(&mut self, gap: &Hole, is_damage: bool) {
        let gap = self.describe(gap);
        self.raise(if is_damage { EventKind::Damage(gap) } else { EventKind::Overflow(gap) });
    }

    /// Once the whole chain is scanned, a payment that was reported and has not turned up is not on it.
    fn conclude(&mut self) {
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
        let news = self.notes_where(|received| {
            received.is_scanned() && received.note.is_payment() && due(received) != received.told
        });
        let news: Vec<NoteId> =
            news.into_iter().map(|received| NoteId::of(&received.note)).collect();
        for id in news {
            let received = self.notes.edit(id).expect("it was just listed");
            received.told = due(received);
            let payment = received.to_payment();
            let event = if payment.has_details() { EventKind::Payment } else { EventKind::Note };
            self.raise(event(payment));
        }
    }
}
