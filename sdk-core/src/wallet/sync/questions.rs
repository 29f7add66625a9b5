//! What the look-ups ask about the wallet's notes, and what follows from the answers. Nothing here
//! changes which requests are made.

use std::{cmp::Reverse, collections::BTreeMap};

use pirana::Layers;

use crate::{
    decrypt::Decryptor,
    protocol::{
        effects::Effects,
        tables::{SHEET, Table},
        wire::Reader,
    },
    record::Record,
    spend::{Site, Spend},
    tree::{PIECE_LEVEL, POOLS, pool_index},
    wallet::{
        ledger::Ledger,
        purse::{Coin, Purse, Status},
    },
};

/// One nullifier that is being looked for.
struct Probe {
    coin: usize,
    keyword: Vec<u8>,
    site: Option<Site>,
    /// Whether both of its bins have come from every part so far.
    is_thorough: bool,
}

/// Coins go by their places in the purse, which stay as they are until the sync ends.
pub(super) struct Questions {
    pub(super) top: Effects,
    probes: Vec<Probe>,
    /// Where coins were spent. Record numbers are the detector's own, so these are never saved.
    sites: BTreeMap<usize, Site>,
    /// What has been fetched, by entry.
    records: BTreeMap<u64, Vec<u8>>,
    pieces: [BTreeMap<u64, Vec<u8>>; 2],
}

/// The first `count` different values.
fn distinct(values: impl Iterator<Item = u64>, count: usize) -> Vec<u64> {
    let mut found = Vec::new();
    for value in values {
        if found.len() == count {
            break;
        } else if !found.contains(&value) {
            found.push(value);
        }
    }
    found
}

/// The numbers of the records that are still to be searched in the transaction that spent `coin`.
fn unsearched(coin: &Coin, site: &Site) -> std::ops::Range<u64> {
    let end = site.first_record + u64::from(site.records);
    match coin.status {
        Status::Spent { unsearched, .. } => end - u64::from(unsearched.min(site.records))..end,
        Status::Unspent { .. } => end..end,
    }
}

impl Questions {
    pub(super) fn new(top: Effects) -> Self {
        Self {
            top,
            probes: Vec::new(),
            sites: BTreeMap::new(),
            records: BTreeMap::new(),
            pieces: Default::default(),
        }
    }

    /// The entries of `table` that serve up to `count` notes, records or witnesses.
    pub(super) fn choose(&mut self, table: Table, purse: &Purse, count: usize) -> Vec<u64> {
        let (base, end) = (&self.top.base, &self.top.end);
        let mut coins: Vec<(usize, &Coin)> = purse.coins.iter().enumerate().collect();
        match table {
            Table::Nullifiers => {
                coins.retain(|(i, coin)| {
                    !coin.is_accounted_for(end.height) && !self.sites.contains_key(i)
                });
                // The largest first, so that a flood of dust holds up no real funds.
                coins.sort_by_key(|(_, coin)| Reverse(coin.note.value));
                let probe = |(coin, Coin { note, nullifier, .. }): (usize, &Coin)| {
                    let (pool, nullifier) = (note.pool(), (*nullifier)?);
                    let mut stash = self.top.spends.iter();
                    let stashed =
                        stash.find(|spend| (spend.pool, spend.nullifier) == (pool, nullifier));
                    let keyword = Spend::keyword(pool, &nullifier);
                    Some(Probe {
                        coin,
                        keyword,
                        site: stashed.map(|spend| spend.site),
                        is_thorough: true,
                    })
                };
                self.probes = coins.into_iter().filter_map(probe).take(count).collect();
                self.probes.iter().flat_map(|probe| SHEET.bins_of(&probe.keyword)).collect()
            }
            Table::Records => {
                let sites = self.sites.iter();
                distinct(sites.flat_map(|(&i, site)| unsearched(&purse.coins[i], site)), count)
            }
            Table::Pieces(pool) => {
                coins.retain(|(_, coin @ Coin { note, witness, .. })| {
                    coin.is_unspent()
                        && note.pool() == pool
                        && note.position >= base.tree(pool)
                        && witness.needs_piece(note, end.tree(pool))
                });
                coins.sort_by_key(|(_, coin)| {
                    (!coin.is_accounted_for(end.height), Reverse(coin.note.value))
                });
                distinct(coins.iter().map(|(_, coin)| coin.note.position >> PIECE_LEVEL), count)
            }
        }
    }

    /// Takes what one part has in the bins that were chosen. A damaged answer has none.
    pub(super) fn take_bins(&mut self, bins: &[Option<Layers>]) {
        for (number, probe) in self.probes.iter_mut().enumerate() {
            let pair = bins.get(2 * number..2 * number + 2).unwrap_or(&[None]);
            probe.is_thorough &= pair.iter().all(Option::is_some);
            let value =
                pair.iter().flatten().flatten().find_map(|bin| SHEET.find(&probe.keyword, bin));
            probe.site =
                probe.site.or(value.and_then(|value| Site::read(&mut Reader::new(value)).ok()));
        }
    }

    /// Takes a record or a piece, if it could be placed in its batch.
    pub(super) fn take_entry(&mut self, table: Table, number: u64, entry: Option<Vec<u8>>) {
        let fetched = match table {
            Table::Pieces(pool) => &mut self.pieces[pool_index(pool)],
            _ => &mut self.records,
        };
        fetched.extend(entry.map(|entry| (number, entry)));
    }

    pub(super) fn conclude_nullifiers(&mut self, purse: &mut Purse) {
        let tip = self.top.end.height;
        for Probe { coin, site, is_thorough, .. } in self.probes.drain(..) {
            let status = &mut purse.coins[coin].status;
            // The detector's chain may have grown past the sync's tip.
            match (site.filter(|site| site.height <= tip), *status) {
                (Some(site), _) if self.top.holds(&site) => {
                    if matches!(status, Status::Unspent { .. }) {
                        *status = Status::Spent {
                            height: site.height,
                            txid: None,
                            unsearched: site.records,
                        };
                    }
                    self.sites.insert(coin, site);
                }
                (None, Status::Unspent { .. }) if is_thorough => {
                    *status = Status::Unspent { through: tip }
                }
                _ => {}
            }
        }
    }

    pub(super) fn conclude_records(&mut self, ledger: &mut Ledger, decryptor: &Decryptor) {
        let mut records = BTreeMap::new();
        for (&i, site) in &self.sites {
            let coin = &mut ledger.purse.coins[i];
            let numbers = unsearched(coin, site);
            let Status::Spent { txid, unsearched, .. } = &mut coin.status else { continue };
            for number in numbers {
                let record = self.records.get(&number).and_then(|bytes| Record::from_bytes(bytes));
                let Some(record) = record.filter(|record| record.height == site.height) else {
                    break;
                };
                (*txid, *unsearched) = (Some(record.txid), *unsearched - 1);
                records.insert(number, record);
            }
        }
        self.records.clear();
        let records: Vec<Record> = records.into_values().collect();
        ledger.hold_notes(decryptor.decrypt_all(&records), decryptor);
    }

    pub(super) fn conclude_pieces(&self, purse: &mut Purse) {
        for pool in POOLS {
            let coins =
                purse.coins.iter_mut().filter(|coin| coin.is_unspent() && coin.note.pool() == pool);
            for Coin { note, witness, .. } in coins {
                if let Some(piece) =
                    self.pieces[pool_index(pool)].get(&(note.position >> PIECE_LEVEL))
                {
                    witness.extend_from_piece(note, self.top.end.tree(pool), piece, |at| {
                        self.top.node(pool, at)
                    });
                }
            }
        }
        purse.grow(&self.top);
    }
}
