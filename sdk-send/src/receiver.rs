//! Where a payment to an address goes, and until when (ZIP 316).

use zcash_address::unified::{self, Container, MetadataItem};
use zcash_address::{ConversionError, TryFromAddress, ZcashAddress};
use zcash_omr::{Address, Error, Pool, Result};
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

    /// `None` for a receiver of an unknown kind.
    fn read(item: unified::Receiver) -> Result<Option<Self>> {
        let invalid = |pool| error!(InvalidAddress, "the address's {pool} receiver is not valid");
        Ok(Some(match item {
            unified::Receiver::Orchard(raw) => {
                let address = orchard::Address::from_raw_address_bytes(&raw).into_option();
                Self::Ironwood(address.ok_or_else(|| invalid("Orchard"))?)
            }
            unified::Receiver::Sapling(raw) => {
                let address = sapling::PaymentAddress::from_bytes(&raw);
                Self::Sapling(address.ok_or_else(|| invalid("Sapling"))?)
            }
            unified::Receiver::P2pkh(hash) => {
                Self::Transparent(TransparentAddress::PublicKeyHash(hash))
            }
            unified::Receiver::P2sh(hash) => {
                Self::Transparent(TransparentAddress::ScriptHash(hash))
            }
            unified::Receiver::Unknown { .. } => return Ok(None),
        }))
    }
}

/// What a sender needs of an address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Destination {
    /// Its Orchard receiver, else its Sapling one, else its transparent one.
    pub receiver: Receiver,
    expiry_height: Option<u32>,
    expiry_time: Option<u64>,
}

impl Destination {
    pub(crate) fn of(address: &Address) -> Result<Self> {
        let unreadable = || error!(InvalidAddress, "this kind of address cannot be paid");
        let address = ZcashAddress::try_from_encoded(&address.receiving_address().to_string());
        address.map_err(|_| unreadable())?.convert().map_err(|cause| match cause {
            ConversionError::User(error) => error,
            _ => unreadable(),
        })
    }

    /// Fails if the address has expired, or if a transaction that can be mined up to `last_block` would
    /// outlast it.
    pub(crate) fn check_expiry(&self, last_block: u32, now: u64) -> Result<()> {
        if self.expiry_time.is_some_and(|time| time <= now) {
            return Err(error!(AddressExpired, "the address has expired: ask for a new one"));
        }
        match self.expiry_height {
            Some(height) if height < last_block => Err(error!(
                AddressExpired,
                "the address expires after block {height}, and the payment could be mined as late as block {last_block}: ask for a new one"
            )),
            _ => Ok(()),
        }
    }

    /// Takes the first known receiver. All must be valid.
    fn first_of(items: Vec<unified::Receiver>) -> Converted {
        let receivers = items.into_iter().map(Receiver::read).collect::<Result<Vec<_>>>()?;
        let receiver = receivers.into_iter().flatten().next().ok_or_else(|| {
            error!(InvalidAddress, "the address has no receiver that this wallet can pay")
        })?;
        Ok(Self { receiver, expiry_height: None, expiry_time: None })
    }
}

type Converted = std::result::Result<Destination, ConversionError<Error>>;

impl TryFromAddress for Destination {
    type Error = Error;

    fn try_from_unified(_: NetworkType, address: unified::Address) -> Converted {
        // The items come in ZIP 316's order of preference.
        let mut destination = Self::first_of(address.items())?;
        for item in address.metadata_items() {
            match *item {
                MetadataItem::ExpiryHeight(height) => destination.expiry_height = Some(height),
                MetadataItem::ExpiryTime(time) => destination.expiry_time = Some(time),
                MetadataItem::Unknown { .. } => {}
            }
        }
        Ok(destination)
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
