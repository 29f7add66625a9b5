//! The schedule of private look-ups: a fixed number of rounds, each of the nullifiers and then of the
//! records, and at the end the pieces of each tree. Every query covers the blocks from the rounded
//! birthday to the tip, whatever it is for.

use pirana::RUN_ENTRIES;

use super::{Next, Session, Step, questions::Questions, replies::Chain};
use crate::{
    Keys, Pool, Result,
    decrypt::Decryptor,
    protocol::http::post,
    protocol::{
        effects::{Detail, Effects},
        tables::Table,
    },
    retrieval::Fetch,
    wallet::ledger::Ledger,
};

/// A new witness takes about as long to hash as this many notes take to open.
const NOTES_A_WITNESS: usize = 2;

/// The look-ups under way.
pub(super) struct LookUp {
    questions: Questions,
    round: usize,
    table: Table,
    part: u32,
    /// The entries wanted of the whole table.
    wanted: Vec<u64>,
    /// The places in `wanted` of those that the request under way asks for.
    asked: Vec<usize>,
    damaged: bool,
}

impl Session {
    /// Asks for the top of the trees if look-ups are due, or if the wallet lacks the tip's anchor.
    pub(super) fn ask_top(&self, chain: &Chain, ledger: &Ledger) -> Result<Next> {
        let (tip, look_up) = (&chain.tip, ledger.look_up_due || self.options.look_up);
        let has_anchor = ledger.purse.trees_at(tip.height).is_some();
        if self.options.spend_rounds == 0 || (has_anchor && !look_up) || tip.height < chain.start {
            return Ok(None);
        }
        if look_up {
            chain.require_start(ledger.birthday())?;
        }
        let from = if look_up { chain.round(ledger.birthday()) } else { tip.height };
        let leaves = tip.trees.iter().sum();
        let request = chain.ask_effects(from, tip.height, Detail::Top, leaves, tip.nullifiers);
        Ok(Some((Step::Top { from, look_up }, request)))
    }

    pub(super) fn on_top(
        &mut self,
        chain: &Chain,
        keys: &Keys,
        ledger: &mut Ledger,
        top: Effects,
        look_up: bool,
    ) -> Result<Next> {
        if !look_up {
            ledger.purse.grow(&top);
            return Ok(None);
        }
        ledger.open_entries(keys, &Decryptor::new(keys));
        self.opened += std::mem::take(&mut self.unopened);
        let mut look_up = Box::new(LookUp {
            questions: Questions::new(top),
            round: 0,
            table: Table::Nullifiers,
            part: 0,
            wanted: Vec::new(),
            asked: Vec::new(),
            damaged: false,
        });
        self.start_table(ledger, &mut look_up, Table::Nullifiers);
        self.ask_part(chain, keys, ledger, look_up)
    }

    /// The notes, records or witnesses that one query of `table` is for.
    fn served(&self, table: Table) -> usize {
        let rounds = if matches!(table, Table::Pieces(_)) { self.options.spend_rounds } else { 1 };
        rounds * self.options.spend_batch
    }

    fn start_table(&self, ledger: &Ledger, look_up: &mut LookUp, table: Table) {
        (look_up.table, look_up.part) = (table, 0);
        look_up.wanted = look_up.questions.choose(table, &ledger.purse, self.served(table));
    }

    /// Asks for the next part that there is, concluding each table on the way.
    fn ask_part(
        &mut self,
        chain: &Chain,
        keys: &Keys,
        ledger: &mut Ledger,
        mut look_up: Box<LookUp>,
    ) -> Result<Next> {
        let base = look_up.questions.top.base;
        let runs = loop {
            if let Some(runs) = look_up.table.part(&base, &chain.tip, look_up.part) {
                break runs;
            }
            match self.conclude(keys, ledger, &mut look_up) {
                Some(next) => self.start_table(ledger, &mut look_up, next),
                None => return Ok(None),
            }
        };
        let LookUp { table, part, ref wanted, .. } = *look_up;
        let entries = runs.start * RUN_ENTRIES as u64..runs.end * RUN_ENTRIES as u64;
        // A nullifier has two bins, at the same places in every sheet.
        let (batch, offset) = match table {
            Table::Nullifiers => (2 * self.served(table), entries.start),
            _ => (self.served(table), 0),
        };
        let places = wanted.iter().map(|entry| offset + entry).enumerate();
        let (asked, wanted): (Vec<_>, Vec<_>) =
            places.filter(|(_, entry)| entries.contains(entry)).unzip();
        look_up.asked = asked;

        let layout = table.layout(batch).expect("the options were checked");
        let (fetch, query) = Fetch::new(layout, runs, &wanted, &mut self.random)?;
        let span = chain.path("look-up", base.height + 1, chain.tip.height);
        let path = format!("{span}&table={}&part={part}&batch={batch}", table.name());
        let request = post(path, query, fetch.response_bytes());
        Ok(Some((Step::LookUp(look_up, Box::new(fetch)), request)))
    }

    pub(super) fn on_look_up(
        &mut self,
        chain: &Chain,
        keys: &Keys,
        ledger: &mut Ledger,
        mut look_up: Box<LookUp>,
        fetch: &Fetch,
        body: &[u8],
    ) -> Result<Next> {
        let LookUp { questions, table, wanted, asked, damaged, .. } = &mut *look_up;
        if *table == Table::Nullifiers {
            let bins = fetch.layers(body)?;
            *damaged |= bins.is_err();
            questions.take_bins(&bins.unwrap_or_default());
        } else {
            let entries = fetch.entries(body)?;
            *damaged |= entries.is_err();
            for (&place, entry) in asked.iter().zip(entries.unwrap_or_default()) {
                questions.take_entry(*table, wanted[place], entry);
            }
        }
        look_up.part += 1;
        self.ask_part(chain, keys, ledger, look_up)
    }

    /// Acts on what a table gave, and returns the next table.
    fn conclude(
        &mut self,
        keys: &Keys,
        ledger: &mut Ledger,
        look_up: &mut LookUp,
    ) -> Option<Table> {
        let LookUp { questions, round, table, damaged, .. } = look_up;
        let (base, end) = (questions.top.base, questions.top.end);
        let most =
            (table.items(&end) - table.items(&base)).min(self.served(*table) as u64) as usize;
        match *table {
            Table::Nullifiers => {
                questions.conclude_nullifiers(&mut ledger.purse);
                Some(Table::Records)
            }
            Table::Records => {
                self.opened += most;
                self.save_bytes += self.options.spend_batch * Ledger::NOTE_BYTES;
                questions.conclude_records(ledger, &Decryptor::new(keys));
                *round += 1;
                let is_last = *round == self.options.spend_rounds;
                Some(if is_last { Table::Pieces(Pool::Sapling) } else { Table::Nullifiers })
            }
            Table::Pieces(pool) => {
                self.unopened += NOTES_A_WITNESS * most;
                if pool == Pool::Sapling {
                    return Some(Table::Pieces(Pool::Ironwood));
                }
                questions.conclude_pieces(&mut ledger.purse);
                if *damaged {
                    ledger.hold_damage(ledger.birthday(), end.height);
                }
                ledger.look_up_due = false;
                None
            }
        }
    }
}
