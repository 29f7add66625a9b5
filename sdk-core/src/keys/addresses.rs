//! Makes the addresses that an account gives out, each with a clue key of its own.
//!
//! This implements [A clue key for each address] in the clue keys draft, and the rules for a wallet
//! that produces an address in [The Unified Address item] and [Clue-only addresses].
//!
//! [A clue key for each address]: zcash_omr_protocol::drafts::clue_keys#a-clue-key-for-each-address
//! [The Unified Address item]: zcash_omr_protocol::drafts::clue_keys#the-unified-address-item
//! [Clue-only addresses]: zcash_omr_protocol::drafts::clue_keys#clue-only-addresses

use zcash_address::unified::{self, Container, Encoding, Receiver, Uitem};
use zip32::DiversifierIndex;

use super::Keys;
use crate::{Address, Result, error::error};

impl Keys {
    /// The address to show if you need only one. It is the account's first that has every receiver,
    /// so that a wallet with only Sapling can pay it too.
    pub fn default_address(&self) -> Result<Address> {
        Ok(self.find_address(0)?.1)
    }

    /// Finds another of the account's addresses, as for a new payer or invoice. They cannot be
    /// linked to one another, and one sync finds the payments to all of them.
    ///
    /// It gives the first diversifier index, from `start` on, whose [address](Self::address) has
    /// every receiver that the account gives out, and that address. For the next one, start after
    /// the index that was found. [`Payment::address_index`](crate::Payment::address_index) tells
    /// which was paid.
    pub fn find_address(&self, start: u128) -> Result<(u128, Address)> {
        let mut index = diversifier_index(start)?;
        if let Some(key) = self.sapling().filter(|_| !self.is_clue_only) {
            (index, _) = key.find_address(index).ok_or_else(|| {
                error!(
                    InvalidArgument,
                    "no index from there on has a Sapling receiver: start lower"
                )
            })?;
        }
        let index = u128::from(index);
        Ok((index, self.address(index)?))
    }

    /// The Unified Address at a diversifier index, with its clue key. The index numbers an
    /// account's addresses, and is below 2^88.
    ///
    /// The address has every shielded receiver that exists there. About half of the indices have no
    /// Sapling one, and [`Self::find_address`] skips those. A clue-only account's address has only
    /// the Orchard one, and [needs a clue](Address::is_clue_only).
    ///
    /// If the keys are from a viewing key that has an expiry, the address has it too.
    pub fn address(&self, index: u128) -> Result<Address> {
        let index = diversifier_index(index)?;
        let orchard = self.orchard().map(|key| key.address_at(index).to_raw_address_bytes());
        if let Some(receiver) = orchard.filter(|_| self.is_clue_only) {
            if !self.expiry.is_never() {
                return Err(error!(
                    InvalidKey,
                    "the viewing key has an expiry, which a clue-only address cannot carry: make the address from the seed, or from a key with no expiry"
                ));
            }
            return Ok(Address::clue_only(self.network, &receiver, &self.clue_key(&index)));
        }
        let sapling = self
            .sapling()
            .and_then(|key| key.address_at(index))
            .map(|address| Receiver::Sapling(address.to_bytes()));
        let receivers = orchard.map(Receiver::Orchard).into_iter().chain(sapling);
        let items = self.expiry.put_in(receivers.map(Uitem::Data));
        let address =
            unified::Address::try_from_items(self.expiry.revision(), items).map_err(|_| {
                error!(
                    InvalidArgument,
                    "this Sapling-only key has no address at that index: try the next"
                )
            })?;
        Address::from_unified(self.network, address).with_clue_key(&self.clue_key(&index))
    }

    /// One of the account's Unified Addresses, with its clue key added and all else kept. If it would outlast
    /// the viewing key that the keys are from, it also gets that key's expiry.
    ///
    /// Addresses that share no receiver get unrelated keys, so they stay unlinkable. The security estimate
    /// allows for 2^16 published keys an account.
    ///
    /// A clue-only account takes only a bare Orchard address, and gives the clue-only address for it.
    pub fn add_clue_key(&self, address: &Address) -> Result<Address> {
        address.require_network(self.network)?;
        let (receiving, mut indices) = (address.receiving_address(), Vec::new());
        let (mut has_orchard, mut sapling) = (false, None);
        for receiver in receiving.require_unified()?.items() {
            let (pool, index) = match receiver {
                Receiver::Orchard(raw) => {
                    has_orchard = true;
                    ("Orchard", self.orchard_index(&raw))
                }
                Receiver::Sapling(raw) => ("Sapling", self.sapling_index(sapling.insert(raw))),
                _ => continue,
            };
            indices.push(index.ok_or_else(|| {
                error!(
                    ForeignAddress,
                    "the address's {pool} receiver does not belong to these keys"
                )
            })?);
        }
        let index = *indices.first().ok_or_else(|| {
            error!(
                InvalidAddress,
                "the address has no shielded receiver, so a clue key would be of no use"
            )
        })?;
        // The wallet finds a payment's clue key from the note alone.
        if indices.last() != Some(&index) {
            return Err(error!(
                InvalidAddress,
                "the address's receivers have different diversifier indices"
            ));
        }
        if self.is_clue_only {
            let own = self.address(index.into())?;
            if *address != own && *address != own.receiving_address() {
                return Err(error!(
                    InvalidAddress,
                    "a clue-only account can miss payments to this address: use one of its clue-only addresses"
                ));
            }
            return Ok(own);
        }
        let (address, key) = (address.expiring_by(self.expiry)?, self.clue_key(&index));
        // An address that is out with its index's key stays as it is: `Note::has_clue` takes both.
        let needs_own_key =
            self.orchard.is_some() && !has_orchard && address.clue_key() != Some(&key);
        match sapling.filter(|_| needs_own_key) {
            Some(receiver) => address.with_clue_key(&self.sapling_clue_key(&receiver)),
            None => address.with_clue_key(&key),
        }
    }
}

fn diversifier_index(index: u128) -> Result<DiversifierIndex> {
    index.try_into().map_err(|_| error!(InvalidArgument, "the index must be below 2^88"))
}
