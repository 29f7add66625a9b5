//! Covering or scanning one page by downloading it whole. Its nullifiers and tree nodes come with it,
//! so a wallet that follows the tip keeps its balance and witnesses with no private query.

use super::{
    Next, Session, Step, get,
    pages::{Page, Purpose, ask_page},
    replies::{self, Chain},
};
use crate::{
    Keys, Result,
    decrypt::Decryptor,
    protocol::{
        PAGE_RECORDS,
        effects::{Detail, Effects},
        messages::{Kind, Mark},
    },
    record::Record,
    wallet::ledger::Ledger,
};

fn ask_records(chain: &Chain, page: Page, purpose: Purpose, effects: Option<Effects>) -> Next {
    let response_bytes = page.records() as usize * Record::BYTES + Kind::OVERHEAD;
    let request = get(page.path(chain, "records"), response_bytes);
    Some((Step::Records(page, purpose, effects.map(Box::new)), request))
}

/// Trial-decrypts a page's records, and applies its effects.
pub(super) fn take(
    keys: &Keys,
    ledger: &mut Ledger,
    records: &[Record],
    effects: Option<&Effects>,
) {
    let decryptor = Decryptor::new(keys);
    ledger.hold_notes(decryptor.decrypt_all(records), &decryptor);
    if let Some(effects) = effects {
        ledger.purse.apply(effects, records);
    }
}

impl Session {
    /// Downloads the blocks after `base`.
    pub(super) fn download_after(
        &mut self,
        chain: &Chain,
        ledger: &mut Ledger,
        base: Mark,
    ) -> Result<Next> {
        if chain.tip.items_since(&base) <= PAGE_RECORDS {
            return self.download(chain, ledger, Page { base, end: chain.tip }, Purpose::Download);
        }
        Ok(ask_page(chain, base.height + 1, chain.tip.height, Purpose::Download))
    }

    /// The effects come first, so that no request of the page follows its decryption.
    pub(super) fn download(
        &mut self,
        chain: &Chain,
        ledger: &mut Ledger,
        page: Page,
        purpose: Purpose,
    ) -> Result<Next> {
        let ((from, to), items) = (page.heights(), page.end.items_since(&page.base));
        if items == 0 {
            ledger.purse.pass(&page.base, &page.end);
            return self.finish_download(chain, ledger, page, purpose);
        }
        if self.options.spend_rounds == 0 {
            ledger.look_up_due = true;
            return Ok(ask_records(chain, page, purpose, None));
        }
        let request = chain.ask_effects(from, to, Detail::All, items, items);
        Ok(Some((Step::Effects(page, purpose), request)))
    }

    pub(super) fn on_effects(
        chain: &Chain,
        page: Page,
        purpose: Purpose,
        body: &[u8],
    ) -> Result<Next> {
        let effects = replies::effects(body, page.heights().0, &page.end, Detail::All)?;
        if effects.base != page.base {
            return Err(replies::inconsistent());
        }
        Ok(ask_records(chain, page, purpose, Some(effects)))
    }

    pub(super) fn finish_download(
        &mut self,
        chain: &Chain,
        ledger: &mut Ledger,
        page: Page,
        purpose: Purpose,
    ) -> Result<Next> {
        let (from, to) = page.heights();
        ledger.advance(&page.end, &self.recent);
        ledger.scan(from, to);
        match purpose {
            Purpose::Scan => self.options.scan = self.options.scan.saturating_sub(page.records()),
            _ if to < chain.tip.height => return self.download_after(chain, ledger, page.end),
            _ => {}
        }
        self.at_tip(chain, ledger)
    }
}
