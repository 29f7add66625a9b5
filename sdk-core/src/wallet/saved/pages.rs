//! Converts between a page of the scan and its stored form, which is in no draft. Pages are saved
//! so that a sync which is killed need not download and trial-decrypt them again.

use zcash_omr_protocol::{
    PerPool,
    compact::Output,
    tree::{DEPTH, PIECE_LEAVES},
};
use zcash_protocol::TxId;
use zip32::Scope;

use super::{
    convert::{self, Stored},
    format2 as stored,
};
use crate::{
    Pool,
    decrypt::{NoteKey, Trial},
    note::Place,
    wallet::model::{Hit, Page, Revealed, Source, Verdict},
};

/// The page with these of its hits, as yet unopened.
pub(super) fn store(page: &Page, hits: &[Hit]) -> Box<stored::Page> {
    Box::new(stored::Page {
        from: (*page.heights.start()).into(),
        to: (*page.heights.end()).into(),
        parent: page.parent,
        hashes: page.hashes.iter().map(|&(height, hash)| (height.into(), hash)).collect(),
        opening: page.opening.0,
        closing: page.closing.store(),
        parents: page.parents.0.each_ref().map(Stored::store),
        transactions: page
            .transactions
            .iter()
            .map(|mined| (mined.txid.into(), convert::store_mined(mined)))
            .collect(),
        log: page
            .log
            .iter()
            .map(|entry| (entry.pool as u8, entry.prefix, entry.transaction))
            .collect(),
        reach: page.reach.store(),
        hits: hits.iter().filter_map(store_hit).collect(),
    })
}

pub(super) fn load(form: &stored::Page) -> Option<Page> {
    let [sapling, orchard, ironwood] = form.parents.each_ref().map(Stored::load);
    let hashes = form.hashes.iter().map(|&(height, hash)| Some((convert::height(height)?, hash)));
    let transactions = form
        .transactions
        .iter()
        .map(|(txid, mined)| convert::load_mined(TxId::from_bytes(*txid), mined));
    let log = (form.log.iter()).map(|&(pool, prefix, transaction)| {
        Some(Revealed { pool: Pool::from_byte(pool)?, prefix, transaction })
    });
    form.opening.iter().all(|&size| size < 1 << DEPTH).then_some(())?;
    Some(Page {
        heights: convert::heights(form.from, form.to)?,
        parent: form.parent,
        hashes: hashes.collect::<Option<_>>()?,
        opening: PerPool(form.opening),
        closing: Stored::load(&form.closing)?,
        parents: PerPool([sapling?, orchard?, ironwood?]),
        transactions: transactions.collect::<Option<_>>()?,
        log: log.collect::<Option<_>>()?,
        reach: Stored::load(&form.reach)?,
        hits: form.hits.iter().map(load_hit).collect::<Option<_>>()?,
    })
}

fn store_hit(Hit { place, output, trial, source, .. }: &Hit) -> Option<stored::Hit> {
    let Source::Block { number, piece } = source else { return None };
    Some(stored::Hit {
        place: place.store(),
        number: *number,
        nullifier: output.nullifier,
        ephemeral_key: output.ephemeral_key,
        ciphertext: output.ciphertext.to_vec(),
        piece: **piece,
        is_change: trial.scope == Scope::Internal,
        value: trial.value,
        key: stored::Secret(trial.key.0),
    })
}

fn load_hit(form: &stored::Hit) -> Option<Hit> {
    let place = Place::load(&form.place).filter(|place| place.position < 1 << DEPTH)?;
    let output = Output {
        nullifier: form.nullifier,
        commitment: form.piece[place.position as usize % PIECE_LEAVES],
        ephemeral_key: form.ephemeral_key,
        ciphertext: form.ciphertext[..].try_into().ok()?,
    };
    Some(Hit {
        place,
        output,
        trial: Trial {
            scope: convert::scope(form.is_change),
            value: form.value,
            key: NoteKey(form.key.0),
        },
        source: Source::Block {
            number: convert::number(form.number)?,
            piece: Box::new(form.piece),
        },
        verdict: Verdict::Waiting,
    })
}
