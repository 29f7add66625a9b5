//! The account's notes, and what has become of them. These types are part of the saved state's format.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::witness::{Peaks, Witness};
use crate::{
    decrypt::Decryptor,
    note::Note,
    protocol::{REORG_DEPTH, effects::Effects, messages::Mark},
    record::Record,
    tree::{POOLS, pool_index},
};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Status {
    /// No block up to this one spends the note.
    Unspent { through: u32 },
    Spent {
        height: u32,
        /// Known from the transaction's records, so never for one that has none.
        txid: Option<[u8; 32]>,
        /// How many of its last records are still to be searched for change.
        unsearched: u16,
    },
}

/// A note of the account's.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Coin {
    pub(super) note: Note,
    /// `None` while the wallet has only an incoming viewing key.
    pub(super) nullifier: Option<[u8; 32]>,
    pub(super) status: Status,
    pub(super) witness: Witness,
}

impl Coin {
    /// Whether it is known to be unspent at `height`, or spent with all of its change found. Nothing
    /// depends on what became of a note of no value.
    pub(super) fn is_accounted_for(&self, height: u32) -> bool {
        match self.status {
            Status::Unspent { through } => through >= height || self.note.value == 0,
            Status::Spent { unsearched, .. } => unsearched == 0,
        }
    }

    pub(super) fn is_unspent(&self) -> bool {
        matches!(self.status, Status::Unspent { .. }) && self.note.value > 0
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Purse {
    /// In the chain's order, but for those that the sync under way has added.
    pub(super) coins: Vec<Coin>,
    /// The latest block whose trees are known, and the trees.
    anchor: Option<(u32, [Peaks; 2])>,
}

impl Purse {
    /// Adds the notes that are new, and returns the payments among them.
    pub(super) fn add(&mut self, mut notes: Vec<Note>, decryptor: &Decryptor) -> Vec<Note> {
        let known = || self.coins.iter().map(|coin| &coin.note);
        let mut ids: HashSet<_> = known().map(Note::id).collect();
        // A detector could repeat a real note under another txid, and both would get a witness.
        let leaf = |note: &Note| (note.position, note.commitment);
        let mut leaves: HashSet<_> = known().map(leaf).collect();
        notes.retain(|note| leaves.insert(leaf(note)) && ids.insert(note.id()));
        self.coins.extend(notes.iter().map(|note| Coin {
            note: note.clone(),
            nullifier: decryptor.nullifier(note),
            // A spend's anchor is from an earlier block.
            status: Status::Unspent { through: note.height },
            witness: Witness::default(),
        }));
        notes.retain(|note| !note.change);
        notes
    }

    /// Derives the nullifiers that lesser keys could not.
    pub(super) fn complete(&mut self, decryptor: &Decryptor) {
        for coin in self.coins.iter_mut().filter(|coin| coin.nullifier.is_none()) {
            coin.nullifier = decryptor.nullifier(&coin.note);
        }
    }

    /// The trees after the block at `height`, if they are the ones known.
    pub(super) fn trees_at(&self, height: u32) -> Option<&[Peaks; 2]> {
        self.anchor.as_ref().filter(|(at, _)| *at == height).map(|(_, trees)| trees)
    }

    /// Takes a downloaded page, once its notes are added.
    pub(super) fn apply(&mut self, effects: &Effects, records: &[Record]) {
        let sites: HashMap<_, _> = effects
            .spends
            .iter()
            .map(|spend| ((spend.pool, spend.nullifier), spend.site))
            .collect();
        for coin in &mut self.coins {
            let site =
                coin.nullifier.and_then(|nullifier| sites.get(&(coin.note.pool(), nullifier)));
            if let Some(site) = site {
                let first = records.get((site.first_record - effects.base.records) as usize);
                let txid = first.filter(|_| site.records > 0).map(|record| record.txid);
                coin.status = Status::Spent { height: site.height, txid, unsearched: 0 };
            }
        }
        self.pass(&effects.base, &effects.end);
        self.grow(effects);
    }

    /// Notes that the blocks after `base` up to `end` spend none of the unspent notes.
    pub(super) fn pass(&mut self, base: &Mark, end: &Mark) {
        for coin in self.coins.iter_mut().filter(|coin| coin.nullifier.is_some()) {
            if let Status::Unspent { through } = &mut coin.status
                && (base.height..end.height).contains(through)
            {
                *through = end.height;
            }
        }
        if let Some((height, _)) = &mut self.anchor
            && (*height, base.trees) == (base.height, end.trees)
        {
            *height = end.height;
        }
    }

    /// Takes the tree nodes of a span.
    pub(super) fn grow(&mut self, effects: &Effects) {
        let end = &effects.end;
        for Coin { note, status, witness, .. } in &mut self.coins {
            match *status {
                // Until then a reorg could make the note unspent again.
                Status::Spent { height, .. } if end.height.saturating_sub(height) > REORG_DEPTH => {
                    *witness = Witness::default();
                }
                _ => {
                    witness.extend(note, end.tree(note.pool()), |at| effects.node(note.pool(), at))
                }
            }
        }
        if self.anchor.as_ref().is_none_or(|(height, _)| *height <= end.height) {
            let trees = POOLS.map(|pool| Peaks::new(end.tree(pool), |at| effects.node(pool, at)));
            self.anchor = Some((end.height, trees));
        }
    }

    /// Forgets all above `fork`, or everything, and returns the payments that go.
    pub(super) fn roll_back(&mut self, fork: Option<&Mark>) -> Vec<Note> {
        let (height, trees) = fork.map_or((0, [0; 2]), |fork| (fork.height, fork.trees));
        let dropped = self.coins.extract_if(.., |coin| coin.note.height > height);
        let dropped = dropped.map(|coin| coin.note).filter(|note| !note.change).collect();
        for Coin { note, status, witness, .. } in &mut self.coins {
            let (Status::Unspent { through: latest } | Status::Spent { height: latest, .. }) =
                *status;
            if latest > height {
                *status = Status::Unspent { through: height };
            }
            witness.truncate(note, trees[pool_index(note.pool())]);
        }
        self.anchor = None;
        dropped
    }

    /// Puts the notes in order, and checks their witnesses against the trees at `height`. Returns the
    /// height of the first note whose witness was wrong.
    pub(super) fn check(&mut self, height: u32) -> Option<u32> {
        self.coins.sort_by_key(|coin| coin.note.chain_order());
        let trees = self.trees_at(height)?.clone();
        let unspent = self.coins.iter_mut().filter(|coin| coin.is_unspent());
        let wrong = unspent.filter_map(|Coin { note, witness, .. }| {
            (!witness.check(note, &trees[pool_index(note.pool())])).then_some(note.height)
        });
        wrong.min()
    }
}
