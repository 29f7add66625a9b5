//! Where a payment to an address goes, and until when (ZIP 316).

use zcash_address::unified::{self, Container};
use zcash_address::{ConversionError, TryFromAddress, ZcashAddress};
use zcash_omr::{Address, Error, Expiry, Pool, Result};
use zcash_protocol::consensus::NetworkType;
use zcash_transparent::address::TransparentAddress;

/// The receiver that an output pays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Receiver {
    /// An Orchard receiver, which is paid in the Ironwood pool.
    Ironwood(orchard::Address),
    Sapling(sapling::PaymentAddress),
    Transparent(TransparentAddress),
}

impl Receiver {
    /// `None` for a transparent one.
    pub(crate) fn pool(&self) -> Option<Pool> {
        match self {
            Self::Ironwood(_) => Some(Pool::Ironwood),
            Self::Sapling(_) => Some(Pool::Sapling),
            Self::Transparent(_) => None,
        }
    }

    /// The first receiver of a known kind. [`Address`] has checked that all are valid.
    fn first_of(items: Vec<unified::Receiver>) -> Converted {
        let receiver = items.into_iter().find_map(|item| match item {
            unified::Receiver::Orchard(raw) => {
                orchard::Address::from_raw_address_bytes(&raw).into_option().map(Self::Ironwood)
            }
            unified::Receiver::Sapling(raw) => {
                sapling::PaymentAddress::from_bytes(&raw).map(Self::Sapling)
            }
            unified::Receiver::P2pkh(hash) => {
                Some(Self::Transparent(TransparentAddress::PublicKeyHash(hash)))
            }
            unified::Receiver::P2sh(hash) => {
                Some(Self::Transparent(TransparentAddress::ScriptHash(hash)))
            }
            unified::Receiver::Unknown { .. } => None,
        });
        Ok(receiver.ok_or_else(|| {
            error!(InvalidAddress, "the address has no receiver that this wallet can pay")
        })?)
    }
}

/// What a sender needs of an address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Destination {
    /// Its Orchard receiver, else its Sapling one, else its transparent one.
    pub receiver: Receiver,
    expiry: Expiry,
}

impl Destination {
    pub(crate) fn of(address: &Address) -> Result<Self> {
        let unreadable = || error!(InvalidAddress, "this kind of address cannot be paid");
        let receiving = ZcashAddress::try_from_encoded(&address.receiving_address().to_string());
        let receiver =
            receiving.map_err(|_| unreadable())?.convert().map_err(|cause| match cause {
                ConversionError::User(error) => error,
                _ => unreadable(),
            })?;
        Ok(Self { receiver, expiry: address.expiry() })
    }

    /// Fails if the address has expired, or if a transaction that can be mined up to `last_block` would
    /// outlast it.
    pub(crate) fn check_expiry(&self, last_block: u32, now: u64) -> Result<()> {
        if self.expiry.time.is_some_and(|time| time <= now) {
            return Err(error!(AddressExpired, "the address has expired: ask for a new one"));
        }
        match self.expiry.height {
            Some(height) if height < last_block => Err(error!(
                AddressExpired,
                "the address expires after block {height}, and the payment could be mined as late as block {last_block}: ask for a new one"
            )),
            _ => Ok(()),
        }
    }
}

type Converted = std::result::Result<Receiver, ConversionError<Error>>;

impl TryFromAddress for Receiver {
    type Error = Error;

    fn try_from_unified(_: NetworkType, address: unified::Address) -> Converted {
        // The items come in ZIP 316's order of preference.
        Self::first_of(address.items())
    }

    fn try_from_sapling(_: NetworkType, raw: [u8; 43]) -> Converted {
        Self::first_of(vec![unified::Receiver::Sapling(raw)])
    }

    fn try_from_transparent_p2pkh(_: NetworkType, hash: [u8; 20]) -> Converted {
        Self::first_of(vec![unified::Receiver::P2pkh(hash)])
    }

    fn try_from_transparent_p2sh(_: NetworkType, hash: [u8; 20]) -> Converted {
        Self::first_of(vec![unified::Receiver::P2sh(hash)])
    }

    fn try_from_tex(_: NetworkType, _: [u8; 20]) -> Converted {
        Err(ConversionError::User(error!(
            TexAddress,
            "a TEX address takes only transparent funds, and this wallet has none: ask for another address"
        )))
    }
}
