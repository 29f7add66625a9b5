//! Covering one page: by download, or by digest and fetch.

use std::ops::Range;

use super::{
    Next, Session, Step, get,
    replies::{self, Chain},
};
use crate::{
    Keys, Request, Result,
    payment::Decryptor,
    protocol::{
        PAGE_RECORDS, PAGE_ROWS,
        messages::{Kind, Mark},
    },
    record::Record,
    retrieval::{Detection, Fetch},
    wallet::ledger::{Ledger, Pending},
};

/// More matches than this in one page mean a damaged digest. It also bounds the saved state.
const MAX_MATCHES: usize = 1 << 16;

/// The blocks after `base`, up to `end`.
#[derive(Clone, Copy)]
pub(super) struct Page {
    base: Mark,
    end: Mark,
}

impl Page {
    /// The page that a detector gave for the start of `from` to `to`.
    pub(super) fn new(marks: &[Mark], from: u32, to: u32) -> Result<Self> {
        match *marks {
            [base, end] if base.height + 1 == from && end.height <= to => Ok(Self { base, end }),
            _ => Err(replies::inconsistent()),
        }
    }

    fn rows(&self) -> Range<u64> {
        self.base.rows..self.end.rows
    }

    fn records(&self) -> u64 {
        self.end.records - self.base.records
    }

    fn path(&self, chain: &Chain, route: &str) -> String {
        chain.path(route, self.base.height + 1, self.end.height)
    }
}

/// Why a page is wanted.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Download,
    /// Rows before `first_row` were covered earlier, and are in the page only through rounding.
    Detect {
        first_row: u64,
    },
    /// For this place in the ledger's pending pages.
    Recover {
        index: usize,
    },
}

/// A page between its digest and its fetch.
pub(super) struct Retrieval {
    page: Page,
    purpose: Purpose,
    /// The rows to fetch, or `None` after a digest that was not credible.
    matches: Option<Vec<u64>>,
}

pub(super) fn ask_page(chain: &Chain, from: u32, to: u32, purpose: Purpose) -> Next {
    let unit = if matches!(purpose, Purpose::Download) { "records" } else { "rows" };
    Some((
        Step::Page { from, to, purpose },
        get(format!("{}&unit={unit}", chain.path("page", from, to)), 0),
    ))
}

fn ask_records(chain: &Chain, page: Page) -> Next {
    let response_bytes = page.records() as usize * Record::BYTES + Kind::OVERHEAD;
    Some((Step::Records(page), get(page.path(chain, "records"), response_bytes)))
}

fn post(path: String, body: Vec<u8>, response_bytes: usize) -> Request {
    Request { method: "POST", body, ..get(path, response_bytes) }
}

impl Session {
    /// Downloads the blocks after `base`.
    pub(super) fn download_after(&self, chain: &Chain, ledger: &mut Ledger, base: Mark) -> Next {
        let rest = Page { base, end: chain.tip };
        match rest.records() {
            0 => {
                ledger.advance(&chain.tip, &self.recent);
                self.recover_from(chain, ledger, 0)
            }
            1..=PAGE_RECORDS => ask_records(chain, rest),
            _ => ask_page(chain, base.height + 1, chain.tip.height, Purpose::Download),
        }
    }

    /// If the app asked for it, turns to the first pending page from `index` that this detector has.
    pub(super) fn recover_from(&self, chain: &Chain, ledger: &Ledger, index: usize) -> Next {
        let mut pages = ledger.pending().iter().enumerate().skip(index);
        let (index, page) =
            pages.find(|(_, page)| self.options.recover && page.from >= chain.start)?;
        ask_page(chain, page.from, page.to, Purpose::Recover { index })
    }

    pub(super) fn on_page(
        &mut self,
        chain: &Chain,
        keys: &Keys,
        ledger: &mut Ledger,
        page: Page,
        purpose: Purpose,
    ) -> Result<Next> {
        let rows = page.rows();
        let mut retrieval = Retrieval { page, purpose, matches: Some(Vec::new()) };
        match purpose {
            Purpose::Download if page.records() <= PAGE_RECORDS => {
                return Ok(ask_records(chain, page));
            }
            Purpose::Download => return Err(replies::inconsistent()),
            _ if rows.end - rows.start > PAGE_ROWS => return Err(replies::inconsistent()),
            Purpose::Recover { index } if ledger.pending()[index].to != page.end.height => {
                return Err(replies::inconsistent());
            }
            _ if rows.is_empty() => {
                return self.on_fetch(chain, ledger, retrieval, Some(Vec::new()));
            }
            Purpose::Recover { index } => {
                if let Some(offsets) = &ledger.pending()[index].rows {
                    // A reorg may have shortened the page.
                    let matches = offsets.iter().map(|&offset| rows.start + u64::from(offset));
                    retrieval.matches = Some(matches.filter(|row| rows.contains(row)).collect());
                    return self.ask_fetch(chain, retrieval);
                }
            }
            Purpose::Detect { .. } => {}
        }
        let (detection, key) = Detection::new(keys.clue_secret(), rows, &mut self.random);
        let request = post(page.path(chain, "digest"), key, detection.response_bytes());
        Ok(Some((Step::Digest(retrieval, Box::new(detection)), request)))
    }

    pub(super) fn on_records(
        &mut self,
        chain: &Chain,
        keys: &Keys,
        ledger: &mut Ledger,
        page: Page,
        body: &[u8],
    ) -> Result<Next> {
        let records = replies::records(body, &page.base, &page.end)?;
        ledger.hold_notes(Decryptor::new(keys).decrypt_all(&records));
        ledger.advance(&page.end, &self.recent);
        self.restarts = 0;
        Ok(self.download_after(chain, ledger, page.end))
    }

    pub(super) fn on_digest(
        &mut self,
        chain: &Chain,
        mut retrieval: Retrieval,
        mut matches: Vec<u64>,
    ) -> Result<Next> {
        if let Purpose::Detect { first_row } = retrieval.purpose {
            matches.retain(|&row| row >= first_row);
        }
        retrieval.matches = (matches.len() <= MAX_MATCHES).then_some(matches);
        self.ask_fetch(chain, retrieval)
    }

    fn ask_fetch(&mut self, chain: &Chain, retrieval: Retrieval) -> Result<Next> {
        let matches = retrieval.matches.as_deref().unwrap_or_default();
        let wanted = &matches[..matches.len().min(self.options.batch)];
        let (fetch, query) =
            Fetch::new(self.layout, &retrieval.page.rows(), wanted, &mut self.random)?;
        let path = format!("{}&batch={}", retrieval.page.path(chain, "fetch"), self.options.batch);
        let request = post(path, query, fetch.response_bytes());
        Ok(Some((Step::Fetch(retrieval, Box::new(fetch)), request)))
    }

    /// Finishes a page. `entries` are those of the first matches, or `None` after a corrupt answer.
    pub(super) fn on_fetch(
        &mut self,
        chain: &Chain,
        ledger: &mut Ledger,
        mut retrieval: Retrieval,
        entries: Option<Vec<Option<Vec<u8>>>>,
    ) -> Result<Next> {
        let Retrieval { page, purpose, .. } = retrieval;
        let (from, to) = (page.base.height + 1, page.end.height);
        let damage = entries.is_none() || retrieval.matches.is_none();
        let mut entries = entries.unwrap_or_default().into_iter();
        let mut fetched = false;
        if let Some(matches) = &mut retrieval.matches {
            matches.retain(|_| {
                let Some(entry) = entries.next().flatten() else { return true };
                ledger.hold_entry(entry, from, to);
                fetched = true;
                false
            });
        }
        let offsets =
            |matches: &Vec<u64>| matches.iter().map(|row| (row - page.base.rows) as u32).collect();
        let left = Pending { from, to, rows: retrieval.matches.as_ref().map(offsets) };
        let remains = left.rows.as_ref().is_none_or(|rows| !rows.is_empty());

        if let Purpose::Recover { index } = purpose {
            let again = remains && fetched;
            ledger.leave(left, Some(index), damage, !again);
            return if again {
                self.ask_fetch(chain, retrieval)
            } else {
                Ok(self.recover_from(chain, ledger, index + usize::from(remains)))
            };
        }
        ledger.leave(left, None, damage, true);
        if to > ledger.cursor() {
            self.restarts = 0;
        }
        ledger.advance(&page.end, &self.recent);
        Ok(if to == chain.tip.height {
            self.recover_from(chain, ledger, 0)
        } else {
            ask_page(chain, to + 1, chain.tip.height, purpose)
        })
    }
}
