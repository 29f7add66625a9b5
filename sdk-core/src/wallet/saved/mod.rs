//! The wallet's saved state, and how it is read back. The format is this implementation's own, and
//! is in no draft.
//!
//! The state is a run of encrypted **pieces**, which have nothing to do with the pieces of a tree.
//! The first holds the whole ledger. Each later one holds what has changed since, or a page of a
//! scan that is under way.
//!
//! | Module | Job |
//! |---|---|
//! | `envelope` | Encrypts and frames one piece |
//! | `journal` | Decides what each save writes |
//! | `format2` | The frozen types that a piece holds |
//! | `convert`, `pages`, `sends` | Convert between those types and the model's |
//! | `format1` | Reads the first release's state |
//! | `start` | Checks a state by its first bytes |
//! | `transfer` | Encodes funds and transactions for the prover. These are never stored |

mod convert;
mod envelope;
mod format1;
mod format2;
mod journal;
mod pages;
mod sends;
mod start;
pub(super) mod transfer;

use envelope::{Cipher, Link, MAGIC};
use format2::Piece;
pub(super) use journal::Journal;
pub use journal::Save;
use zeroize::Zeroizing;

use super::model::{Ledger, Observation};
use crate::{Error, Keys, Result, decrypt::Decryptor, error::error};

/// Room for over a million payments with full memos.
const MAX_BYTES: usize = 1 << 30;
/// Follows the state of a wallet whose first sync has covered no block. It is not encrypted, since it tells
/// other keys that they may take the state's place. It reads as a torn piece, so the next save
/// drops it.
pub(super) const UNUSED: &[u8] = b"no block is covered";
/// The same for a wallet that was born "now". It ends with [`UNUSED`].
pub(super) const UNUSED_NEW: &[u8] = b"new, and no block is covered";

pub(super) fn is_unused(saved: &[u8]) -> bool {
    saved.starts_with(MAGIC) && saved.ends_with(UNUSED)
}

pub(super) struct Restored {
    pub(super) ledger: Ledger,
    pub(super) journal: Journal,
    /// What a sync that was cut off had scanned, and not yet applied.
    pub(super) pages: Vec<Observation>,
}

fn damaged() -> Error {
    error!(
        InvalidState,
        "the saved state is damaged or cut off: sync a new wallet from its birthday"
    )
}

fn foreign() -> Error {
    error!(InvalidState, "the saved state belongs to another account or network")
}

pub(super) fn restore(keys: &Keys, saved: &[u8]) -> Result<Restored> {
    crate::Wallet::check_saved(saved, saved.len() as u64)?;
    let decryptor = Decryptor::new(keys);
    let mut restored = match saved.strip_prefix(MAGIC) {
        Some([1, ..]) => {
            let ledger = format1::migrate(&decryptor, saved)?;
            Restored { ledger, journal: Journal::default(), pages: Vec::new() }
        }
        _ => replay(keys, saved)?,
    };
    let reach = decryptor.reach();
    restored.ledger.adopt(reach, keys.is_clue_only());
    let mut coverage = restored.ledger.coverage.clone();
    restored.pages.retain(|observation| {
        let follows = matches!(observation, Observation::Page(page) if page.reach == reach && coverage.leads_to(page));
        if follows {
            coverage.apply(observation);
        }
        follows
    });
    Ok(restored)
}

/// Reads state of format 2. Anyone with the incoming viewing key can seal one, so its content is checked too.
fn replay(keys: &Keys, saved: &[u8]) -> Result<Restored> {
    let (cipher, mut ledger, mut pages) = (Cipher::new(keys), Ledger::new(0), Vec::new());
    let (mut end, mut commits) = (Link::default(), Vec::new());
    let mut parts: Vec<Zeroizing<Vec<u8>>> = Vec::new();
    while let Some((plaintext, next)) = cipher.open(saved, &end)? {
        end = next;
        match postcard::from_bytes(&plaintext).map_err(|_| damaged())? {
            Piece::Changes { part, is_last } => {
                parts.push(part.to_vec().into());
                if is_last {
                    let whole: Vec<&[u8]> = parts.iter().map(|part| &part[..]).collect();
                    let changes = postcard::from_bytes(&Zeroizing::new(whole.concat())).ok();
                    changes
                        .and_then(|changes| convert::apply(&mut ledger, changes))
                        .ok_or_else(damaged)?;
                    parts.clear();
                    commits.push(end);
                }
            }
            Piece::Page(page) => {
                pages.push(Observation::Page(pages::load(&page).ok_or_else(damaged)?.into()))
            }
            Piece::Padding => {}
        }
    }
    let (&first, &last) = commits.first().zip(commits.last()).ok_or_else(damaged)?;
    let mut journal = Journal::resume(&mut ledger, first.length, last, end);
    if end.length < saved.len() || !parts.is_empty() {
        journal.detach();
    }
    Ok(Restored { ledger, journal, pages })
}
