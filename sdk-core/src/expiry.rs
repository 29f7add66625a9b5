//! The expiry of an address or a viewing key, which ZIP 316 calls Address Expiration Metadata.
//!
//! An address takes the expiry of the viewing key that it is from, as [The Unified Address item] in
//! the clue keys draft requires.
//!
//! [The Unified Address item]: zcash_omr_protocol::drafts::clue_keys#the-unified-address-item

use zcash_address::unified::{MetadataItem, Revision, Uitem};

/// When an address stops taking payments. Most addresses have neither limit. If one has both, both
/// hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Expiry {
    /// The last block that a payment may be in.
    pub height: Option<u32>,
    /// The time at which it expires, in seconds since 1970.
    pub time: Option<u64>,
}

impl Expiry {
    /// That of an address or a viewing key with these items.
    pub(crate) fn of<T>(items: &[Uitem<T>]) -> Self {
        let mut expiry = Self::default();
        for item in items {
            match item {
                Uitem::Metadata(MetadataItem::ExpiryHeight(height)) => {
                    expiry.height = Some(*height)
                }
                Uitem::Metadata(MetadataItem::ExpiryTime(time)) => expiry.time = Some(*time),
                _ => {}
            }
        }
        expiry
    }

    pub(crate) fn is_never(self) -> bool {
        self == Self::default()
    }

    /// The earlier of each limit.
    pub(crate) fn min(self, other: Self) -> Self {
        Self {
            height: self.height.into_iter().chain(other.height).min(),
            time: self.time.into_iter().chain(other.time).min(),
        }
    }

    /// The first revision that can carry it, which the most wallets read.
    pub(crate) fn revision(self) -> Revision {
        if self.is_never() { Revision::R0 } else { Revision::R2 }
    }

    /// `items`, with this expiry in place of theirs.
    pub(crate) fn put_in<T>(self, items: impl IntoIterator<Item = Uitem<T>>) -> Vec<Uitem<T>> {
        use MetadataItem::{ExpiryHeight, ExpiryTime};
        let is_other =
            |item: &Uitem<T>| !matches!(item, Uitem::Metadata(ExpiryHeight(_) | ExpiryTime(_)));
        let own = self.height.map(ExpiryHeight).into_iter().chain(self.time.map(ExpiryTime));
        items.into_iter().filter(is_other).chain(own.map(Uitem::Metadata)).collect()
    }
}
