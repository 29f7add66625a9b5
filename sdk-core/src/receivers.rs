//! Checks that an address's shielded receivers are valid, since `zcash_address` takes any 43 bytes
//! for one.
//!
//! The rules are the Zcash protocol's. [Clue-only addresses] in the clue keys draft asks for the
//! same check.
//!
//! [Clue-only addresses]: zcash_omr_protocol::drafts::clue_keys#clue-only-addresses

use zcash_address::unified::{self, Container, Receiver, Uitem};
use zcash_address::{ConversionError, TryFromAddress, ZcashAddress};
use zcash_protocol::consensus::NetworkType;

use crate::{Error, Result, error::error};

/// Fails if any receiver is invalid, even one that a sender would not choose.
pub(crate) fn check(address: &ZcashAddress) -> Result<()> {
    match address.clone().convert::<Valid>() {
        Err(ConversionError::User(error)) => Err(error),
        // The kinds that `Valid` does not convert from are transparent, and any hash is valid.
        _ => Ok(()),
    }
}

/// Its key must be a point of Pallas, and not the identity (protocol specification, 5.6.4.2).
pub(crate) fn check_orchard(raw: &[u8; 43]) -> Result<()> {
    let address = orchard::Address::from_raw_address_bytes(raw).into_option();
    address.map(drop).ok_or_else(|| invalid("Orchard"))
}

/// Its key must have prime order on Jubjub, and its diversifier must give a base (5.6.3.1).
fn check_sapling(raw: &[u8; 43]) -> Result<()> {
    sapling::PaymentAddress::from_bytes(raw).map(drop).ok_or_else(|| invalid("Sapling"))
}

fn invalid(pool: &str) -> Error {
    error!(
        InvalidAddress,
        "the address's {pool} receiver is not valid, so it cannot be paid: ask for another address"
    )
}

struct Valid;

type Converted = std::result::Result<Valid, ConversionError<Error>>;

impl TryFromAddress for Valid {
    type Error = Error;

    fn try_from_sapling(_: NetworkType, raw: [u8; 43]) -> Converted {
        check_sapling(&raw)?;
        Ok(Self)
    }

    fn try_from_unified(_: NetworkType, address: unified::Address) -> Converted {
        for item in address.items_as_parsed() {
            match item {
                Uitem::Data(Receiver::Orchard(raw)) => check_orchard(raw)?,
                Uitem::Data(Receiver::Sapling(raw)) => check_sapling(raw)?,
                _ => {}
            }
        }
        Ok(Self)
    }
}
