//! Makes a vault's signed requests, and turns their responses into payloads or errors.
//!
//! The routes are in no draft: see [Vaults] in the page on formats.
//!
//! [Vaults]: zcash_omr_protocol::drafts::formats#vaults

use zcash_omr_protocol::{
    Kind, Problem,
    vault::{CONFLICT, Route, Standing, Terms, seal},
};

use super::keys::VaultKeys;
use crate::{Error, ErrorCode, Request, Result, error::error, http::post};

pub(super) fn translate(cause: onion_oram::Error) -> Error {
    use onion_oram::Error::*;
    let code = match cause {
        Name(0) | Unscheduled => ErrorCode::InvalidArgument,
        Name(_) | Value(_) => ErrorCode::TooLarge,
        Full(_) | Overflow => ErrorCode::VaultFull,
        Conflict => ErrorCode::Conflict,
        Gone => ErrorCode::VaultGone,
        TamperedLog | TamperedBlock => ErrorCode::Tampered,
        Shape | Malformed(_) => return error!(BadResponse, "the vault's reply is wrong: {cause}"),
    };
    Error::new(code, cause.to_string())
}

pub(super) fn ask_terms() -> Request {
    post(Route::Terms.path(), Kind::Vault.seal(&[]), Terms::MAX_BYTES + Kind::OVERHEAD)
}

pub(super) fn ask(keys: &VaultKeys, route: Route, message: &[u8], reply_bytes: usize) -> Request {
    post(route.path(), seal(&keys.signer, route, message), reply_bytes + Kind::OVERHEAD)
}

pub(super) fn ask_ticket(keys: &VaultKeys) -> Request {
    ask(keys, Route::Ticket, &[], Standing::BYTES)
}

pub(super) fn standing(reply: &[u8]) -> Result<Standing> {
    Standing::from_bytes(reply)
        .ok_or_else(|| error!(BadResponse, "the vault's ticket is malformed"))
}

/// The payload of a response.
pub(super) fn payload<'a>(request: &Request, status: u16, body: &'a [u8]) -> Result<&'a [u8]> {
    let has_no_route =
        || serde_json::from_slice(body).is_ok_and(|p: Problem| p.code == "not_found");
    match status {
        CONFLICT => Err(translate(onion_oram::Error::Conflict)),
        404 if has_no_route() => Err(error!(
            DetectorRefused,
            "the detector does not know this wallet's vault requests: check its URL, or ask its operator to upgrade it"
        )),
        _ => request.check(status, body).and_then(|()| Ok(Kind::Vault.open(body)?)),
    }
}
