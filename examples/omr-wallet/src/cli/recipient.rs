//! Whom a transaction pays, as `send` and `sync` report it.

use serde::Serialize;
use zcash_omr::{Memo, Recipient};

use super::terminal;

/// ZIP 316 asks for at least 20.
const SHOWN_CHARACTERS: usize = 40;

#[derive(Serialize)]
pub struct RecipientReport {
    address: String,
    amount: u64,
    memo: Option<String>,
    memo_bytes: Option<String>,
}

impl From<&Recipient> for RecipientReport {
    fn from(Recipient { address, amount, memo }: &Recipient) -> Self {
        Self {
            address: address.clone(),
            amount: *amount,
            memo: memo.as_ref().and_then(Memo::text).map(str::to_owned),
            memo_bytes: memo.as_ref().map(|memo| hex::encode(memo.as_bytes())),
        }
    }
}

impl RecipientReport {
    /// The memo comes last, so that nothing in it can pass for another part.
    pub fn line(&self) -> String {
        let mut address: String = self.address.chars().take(SHOWN_CHARACTERS).collect();
        if address != self.address {
            address.push('…');
        }
        let mut line = format!("{} to {address}", terminal::zec(self.amount));
        if let Some(memo) = self.memo.as_ref().filter(|memo| !memo.is_empty()) {
            line += &format!(", memo: {memo}");
        }
        terminal::escape(&line)
    }
}
