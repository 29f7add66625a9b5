//! Pages, and covering one by digest and fetch.

use std::ops::Range;

use pirana::Layout;

use super::{
    Next, Session, Step, Subscription,
    replies::{self, Chain},
};
use crate::{
    Keys, Result,
    protocol::{
        PAGE_RECORDS, PAGE_ROWS,
        http::{get, post},
        messages::Mark,
    },
    retrieval::{Detection, Fetch},
    wallet::ledger::{Ledger, Pending},
};

/// More matches than this in one page mean a damaged digest.
const MAX_MATCHES: usize = 1 << 16;
/// The most rows that a page leaves pending. With more it is detected again, which keeps the saved
/// state's size from saying much about a digest.
const MAX_PENDING: usize = 1 << 10;
/// No block has more rows, records or nullifiers. The smallest, a Sapling spend, takes 352 bytes.
const BLOCK_LIMIT: u64 = 6000;

/// The blocks after `base`, up to `end`.
#[derive(Clone, Copy)]
pub(super) struct Page {
    pub(super) base: Mark,
    pub(super) end: Mark,
}

impl Page {
    /// The page that a detector gave for the start of `from` to `to`.
    /// Only the last page may be short: a detector that could cut many small pages could ask that
    /// many questions about the clue secret, by which of them overflow.
    pub(super) fn new(marks: &[Mark], from: u32, to: u32, purpose: Purpose) -> Result<Self> {
        let [base, end] = *marks else { return Err(replies::inconsistent()) };
        let (size, limit) = match purpose {
            Purpose::Download | Purpose::Scan => (end.items_since(&base), PAGE_RECORDS),
            _ => (end.rows - base.rows, PAGE_ROWS),
        };
        let is_full =
            end.height < to && size + BLOCK_LIMIT > limit && !matches!(purpose, Purpose::Recover);
        let fits = base.height + 1 == from && size <= limit && (end.height == to || is_full);
        if fits { Ok(Self { base, end }) } else { Err(replies::inconsistent()) }
    }

    pub(super) fn rows(&self) -> Range<u64> {
        self.base.rows..self.end.rows
    }

    /// The first and the last block.
    pub(super) fn heights(&self) -> (u32, u32) {
        (self.base.height + 1, self.end.height)
    }

    pub(super) fn records(&self) -> u64 {
        self.end.records - self.base.records
    }

    pub(super) fn path(&self, chain: &Chain, route: &str) -> String {
        chain.path(route, self.base.height + 1, self.end.height)
    }
}

/// Why a page is wanted.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Download,
    /// For a download of blocks that are covered already.
    Scan,
    /// Rows before `first_row` were covered earlier, and are in the page only through rounding.
    Detect {
        first_row: u64,
    },
    /// For the ledger's first pending page.
    Recover,
}

impl Purpose {
    /// Matches before this row are not wanted.
    pub(super) fn first_row(self) -> u64 {
        if let Self::Detect { first_row } = self { first_row } else { 0 }
    }
}

/// A page between its digest and its fetch.
pub(super) struct Retrieval {
    page: Page,
    purpose: Purpose,
    /// The rows to fetch, or `None` after a digest that was not credible.
    matches: Option<Vec<u64>>,
}

pub(super) fn ask_page(chain: &Chain, from: u32, to: u32, purpose: Purpose) -> Next {
    let unit =
        if matches!(purpose, Purpose::Download | Purpose::Scan) { "records" } else { "rows" };
    Some((
        Step::Page { from, to, purpose },
        get(format!("{}&unit={unit}", chain.path("page", from, to)), 0),
    ))
}

impl Session {
    /// Asks for the page that starts at `from`, with `cursor` covered. It ends where the constant
    /// digest does, if that reaches past the cursor.
    pub(super) fn detect_from(
        &self,
        chain: &Chain,
        from: u32,
        cursor: u32,
        purpose: Purpose,
    ) -> Next {
        let through = self.subscription.as_ref().map(|subscription| subscription.through);
        ask_page(
            chain,
            from,
            through.filter(|&through| through > cursor).unwrap_or(chain.tip.height),
            purpose,
        )
    }

    /// If the app asked for it, turns to the first gap. One is all that a sync takes, since which
    /// pages have gaps is something that the wallet decrypted.
    pub(super) fn recover(&mut self, chain: &Chain, ledger: &mut Ledger) -> Result<Next> {
        let (birthday, asked) = (ledger.birthday(), std::mem::take(&mut self.options.recover));
        let Some(page) = ledger.first_pending().filter(|_| asked) else { return Ok(None) };
        if page.from < chain.start {
            // Only rounding put the page's start before this detector's, so it can be redone.
            chain.require_start(birthday.max(page.from))?;
            (page.from, page.rows) = (chain.start, None);
        }
        Ok(ask_page(chain, page.from, page.to, Purpose::Recover))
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
            Purpose::Download | Purpose::Scan => {
                return self.download(chain, ledger, page, purpose);
            }
            _ if rows.is_empty() => {
                return self.on_fetch(chain, ledger, retrieval, Some(Vec::new()));
            }
            Purpose::Recover => {
                if let Some(Pending { rows: Some(offsets), .. }) = ledger.first_pending() {
                    // A reorg may have shortened the page.
                    let matches = offsets.iter().map(|&offset| rows.start + u64::from(offset));
                    retrieval.matches = Some(matches.filter(|row| rows.contains(row)).collect());
                    return self.ask_fetch(chain, retrieval);
                }
            }
            Purpose::Detect { .. } => {}
        }
        if let Some(subscription) = self
            .subscription
            .as_ref()
            .filter(|subscription| page.end.height <= subscription.through)
        {
            return subscription.ask_digest(chain, page, purpose);
        }
        let (detection, key) = Detection::new(keys.clue_secret(), rows, &mut self.random);
        let request = post(page.path(chain, "digest"), key, detection.response_bytes());
        Ok(Some((Step::Digest(retrieval, Box::new(detection)), request)))
    }

    pub(super) fn on_digest(
        &mut self,
        chain: &Chain,
        mut retrieval: Retrieval,
        detection: &Detection,
        body: &[u8],
    ) -> Result<Next> {
        // The list is kept short, since the time spent on it shows in when the fetch is sent.
        let limit = match retrieval.purpose {
            Purpose::Recover => MAX_MATCHES,
            _ => self.options.batch + MAX_PENDING + 1,
        };
        let (matches, count) = detection.matches(body, retrieval.purpose.first_row(), limit)?;
        retrieval.matches = (count <= MAX_MATCHES).then_some(matches);
        self.ask_fetch(chain, retrieval)
    }

    fn ask_fetch(&mut self, chain: &Chain, retrieval: Retrieval) -> Result<Next> {
        let matches = retrieval.matches.as_deref().unwrap_or_default();
        let wanted = &matches[..matches.len().min(self.options.batch)];
        let (fetch, query) = Fetch::new(
            self.layout,
            Layout::runs_of(&retrieval.page.rows()),
            wanted,
            &mut self.random,
        )?;
        let path = format!("{}&batch={}", retrieval.page.path(chain, "fetch"), self.options.batch);
        let request = post(path, query, fetch.response_bytes());
        self.unopened += self.options.batch.min(retrieval.page.rows().count());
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
        let (from, to) = page.heights();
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
        let rows = retrieval.matches.as_ref().filter(|matches| matches.len() <= MAX_PENDING);
        let left = Pending { from, to, rows: rows.map(offsets) };
        match purpose {
            // A recovery goes on with a page for as long as it gets anywhere.
            Purpose::Recover if fetched && left.remains() => {
                *ledger.first_pending().expect("it is being recovered") = left;
                self.ask_fetch(chain, retrieval)
            }
            _ => self.finish_page(chain, ledger, page, purpose, left, damage),
        }
    }

    /// Records what is `left` of a page, and turns to the next.
    pub(super) fn finish_page(
        &mut self,
        chain: &Chain,
        ledger: &mut Ledger,
        page: Page,
        purpose: Purpose,
        left: Pending,
        damage: bool,
    ) -> Result<Next> {
        let recovered = matches!(purpose, Purpose::Recover);
        ledger.leave(left, recovered, damage);
        ledger.look_up_due = true;
        let entries =
            self.options.batch.max(self.subscription.as_ref().map_or(0, Subscription::capacity));
        self.save_bytes += Ledger::page_bytes(entries, MAX_PENDING);
        if recovered {
            return self.at_tip(chain, ledger);
        }
        let to = page.end.height;
        ledger.advance(&page.end, &self.recent);
        if to == chain.tip.height {
            self.at_tip(chain, ledger)
        } else {
            Ok(self.detect_from(chain, to + 1, ledger.cursor(), purpose))
        }
    }
}
