//! Reads and writes Zcash addresses, and the clue key that a Unified Address can carry.
//!
//! This implements [The Unified Address item] and [Clue-only addresses] in the clue keys draft.
//!
//! [The Unified Address item]: zcash_omr_protocol::drafts::clue_keys#the-unified-address-item
//! [Clue-only addresses]: zcash_omr_protocol::drafts::clue_keys#clue-only-addresses

use std::{fmt, str::FromStr};

use zcash_address::{
    ToAddress, ZcashAddress,
    unified::{self, Container, Encoding, Receiver, Revision, Uitem},
};
use zcash_protocol::PoolType;

use crate::{ClueKey, Error, Expiry, Network, Pool, Result, error::error, receivers, text};

/// The experimental ZIP 316 typecode of a clue key.
const CLUE_KEY_TYPECODE: u32 = 0xfffa;
/// Starts the item of a clue-only address, where a clue key's has its suite. The Orchard receiver and
/// the clue key follow.
const CLUE_ONLY_LAYOUT: u8 = 0x80;
/// No address but a Unified one is longer. Base58 takes quadratic time, so this is checked first.
const MAX_LEGACY_CHARS: usize = 128;
/// No Unified Address with a shielded receiver is shorter.
const MIN_UNIFIED_CHARS: usize = 106;

/// The kinds of [`Address`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressKind {
    /// A Unified Address (ZIP 316) of any revision. It bundles **receivers**, each of which is a
    /// way to be paid, and it alone can carry a clue key. [`Address::pool`] says whether it is
    /// shielded.
    Unified,
    /// A Sapling address.
    Sapling,
    /// A transparent address, P2PKH or P2SH, whose payments are public.
    Transparent,
    /// A ZIP 320 address, which takes only transparent funds.
    Tex,
}

impl AddressKind {
    /// `unified`, `sapling`, `transparent` or `tex`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unified => "unified",
            Self::Sapling => "sapling",
            Self::Transparent => "transparent",
            Self::Tex => "tex",
        }
    }
}

/// A Zcash address of any kind, with its clue key if it has one.
///
/// Read one with [`str::parse`], or with [`PaymentRequest::parse`](crate::PaymentRequest::parse) if
/// the text may be a URI. Write it with `to_string`. An account's own addresses come from
/// [`Keys`](crate::Keys).
///
/// Parsing forgives spaces around the address, and Bech32 that is all in upper case. It refuses an
/// invalid Orchard or Sapling receiver. Bech32 is displayed in lower case, because other wallets
/// refuse upper case.
#[derive(Clone)]
pub struct Address {
    inner: ZcashAddress,
    /// As it was written. Encoding again would turn a `tu` with no transparent receiver into a `zu`.
    text: String,
    kind: AddressKind,
    network: Network,
    /// Base58 does not tell regtest from testnet.
    also_regtest: bool,
    unified: Option<unified::Address>,
    clue_key: Option<ClueKey>,
    /// The Orchard receiver inside the item of a clue-only address.
    wrapped_receiver: Option<[u8; 43]>,
}

impl Address {
    /// What kind of address it is.
    pub fn kind(&self) -> AddressKind {
        self.kind
    }

    /// The shielded pool that a payment to it goes to, or `None` if it has no shielded receiver that this
    /// release knows. An Orchard receiver is preferred, and is paid in Ironwood.
    pub fn pool(&self) -> Option<Pool> {
        if self.is_clue_only() || self.inner.can_receive_as(PoolType::ORCHARD) {
            return Some(Pool::Ironwood);
        }
        self.inner.can_receive_as(PoolType::SAPLING).then_some(Pool::Sapling)
    }

    /// The address's network. Transparent regtest addresses look like testnet ones, and give `Test`.
    pub fn network(&self) -> Network {
        self.network
    }

    /// Fails unless the address can be paid on `network`.
    pub fn require_network(&self, network: Network) -> Result<()> {
        if self.network == network || (self.also_regtest && network == Network::Regtest) {
            return Ok(());
        }
        Err(error!(
            WrongNetwork,
            "wrong network: the address is for {}, not {network}", self.network
        ))
    }

    /// The address's clue key, if it has one. Without one the address can still be paid, but only a
    /// scan finds the payment.
    pub fn clue_key(&self) -> Option<&ClueKey> {
        self.clue_key.as_ref()
    }

    /// When it stops taking payments. Only a Revision 2 Unified Address can have a limit.
    pub fn expiry(&self) -> Expiry {
        self.unified
            .as_ref()
            .map(|address| Expiry::of(address.items_as_parsed()))
            .unwrap_or_default()
    }

    /// Whether the address can be paid only with a clue. Its owner does not scan, so its one receiver is
    /// inside its clue key's item, where a wallet that attaches no clue does not find it.
    pub fn is_clue_only(&self) -> bool {
        self.wrapped_receiver.is_some()
    }

    /// What to give a transaction builder, and to put in a PCZT's `user_address`: the bare Orchard address
    /// inside a clue-only one, or else this address.
    ///
    /// Give [`attach_clues`](crate::attach_clues) the whole address, and show or store only that. Its owner
    /// misses a payment to the bare one that has no clue.
    pub fn receiving_address(&self) -> Self {
        self.wrapped_receiver.map_or_else(
            || self.clone(),
            |receiver| Self::from_receiver(self.network, Receiver::Orchard(receiver)),
        )
    }

    /// The same address with no clue key, which is far shorter, for a payer whose wallet refuses
    /// long addresses. A clue-only address has no such form, and comes back as it is.
    pub fn without_clue_key(&self) -> Self {
        let has_spare_key = self.clue_key.is_some() && !self.is_clue_only();
        let stripped = self.unified.as_ref().filter(|_| has_spare_key).and_then(|address| {
            let items = address.items_as_parsed().iter().filter(|item| !is_clue_item(item));
            unified::Address::try_from_items(address.revision(), items.cloned().collect()).ok()
        });
        stripped.map_or_else(|| self.clone(), |address| Self::from_unified(self.network, address))
    }

    pub(crate) fn clue_only(network: Network, receiver: &[u8; 43], key: &ClueKey) -> Self {
        let data = [&[CLUE_ONLY_LAYOUT][..], receiver, &key.to_bytes()].concat();
        Self::from_receiver(network, Receiver::Unknown { typecode: CLUE_KEY_TYPECODE, data })
    }

    fn from_receiver(network: Network, receiver: Receiver) -> Self {
        let address = unified::Address::try_from_items(Revision::R0, vec![Uitem::Data(receiver)]);
        Self::from_unified(network, address.expect("the receiver is not transparent"))
    }

    /// Its receivers must be valid.
    pub(crate) fn from_unified(network: Network, address: unified::Address) -> Self {
        Self::from_encoded_unified(network, address.encode(&network.into()), address)
    }

    fn from_encoded_unified(network: Network, text: String, address: unified::Address) -> Self {
        let items = address.items_as_parsed();
        let item = items.iter().find_map(|item| match item {
            Uitem::Data(Receiver::Unknown { typecode: CLUE_KEY_TYPECODE, data }) => Some(&data[..]),
            _ => None,
        });
        // Beside any other item the clue-only layout is a foreign one, so that all wallets pay alike.
        let is_alone = items.len() == 1 && address.revision() == Revision::R0;
        let (wrapped_receiver, clue_key) =
            item.filter(|_| is_alone).and_then(read_clue_only).unzip();
        let clue_key = clue_key.or_else(|| ClueKey::from_bytes(item?));
        let inner = ZcashAddress::from_unified(network.into(), address.clone());
        Self {
            text,
            inner,
            kind: AddressKind::Unified,
            network,
            also_regtest: false,
            unified: Some(address),
            clue_key,
            wrapped_receiver,
        }
    }

    /// The address with `key` added, and every other item kept.
    pub(crate) fn with_clue_key(&self, key: &ClueKey) -> Result<Self> {
        let address = self.require_unified()?;
        if self.clue_key.as_ref() == Some(key) {
            return Ok(self.clone());
        }
        let mut items = address.items_as_parsed().to_vec();
        if items.iter().any(is_clue_item) {
            return Err(error!(
                InvalidAddress,
                "the address already has another item of typecode 0xFFFA: start from the address without it"
            ));
        }
        items.push(Uitem::Data(Receiver::Unknown {
            typecode: CLUE_KEY_TYPECODE,
            data: key.to_bytes(),
        }));
        let address =
            unified::Address::try_from_items(address.revision(), items).map_err(malformed)?;
        Ok(Self::from_unified(self.network, address))
    }

    /// The address, with `limit` for its expiry wherever that is earlier.
    pub(crate) fn expiring_by(&self, limit: Expiry) -> Result<Self> {
        let expiry = self.expiry().min(limit);
        if expiry == self.expiry() {
            return Ok(self.clone());
        }
        let items = expiry.put_in(self.require_unified()?.items_as_parsed().iter().cloned());
        let address =
            unified::Address::try_from_items(expiry.revision(), items).map_err(malformed)?;
        Ok(Self::from_unified(self.network, address))
    }

    fn checked(self) -> Result<Self> {
        receivers::check(&self.inner)?;
        self.wrapped_receiver.as_ref().map_or(Ok(()), receivers::check_orchard)?;
        Ok(self)
    }

    pub(crate) fn require_unified(&self) -> Result<&unified::Address> {
        self.unified
            .as_ref()
            .ok_or_else(|| error!(InvalidAddress, "only a Unified Address can carry a clue key"))
    }

    pub(crate) fn upstream(&self) -> &ZcashAddress {
        &self.inner
    }
}

fn is_clue_item(item: &Uitem<Receiver>) -> bool {
    matches!(item, Uitem::Data(Receiver::Unknown { typecode: CLUE_KEY_TYPECODE, .. }))
}

fn read_clue_only(item: &[u8]) -> Option<([u8; 43], ClueKey)> {
    let (receiver, key) = item.strip_prefix(&[CLUE_ONLY_LAYOUT])?.split_first_chunk()?;
    Some((*receiver, ClueKey::from_bytes(key)?))
}

fn malformed(cause: unified::ParseError) -> Error {
    error!(InvalidAddress, "the Unified Address is malformed: {cause}")
}

/// The kind and network that the start of `text` claims.
fn classify(text: &str) -> Result<(AddressKind, Network)> {
    let prefix = text.split('1').next().unwrap_or_default().to_ascii_lowercase();
    let has_separator = prefix.len() < text.len();
    let (stem, network) = match prefix.as_str() {
        "ztestsapling" => ("zs", Network::Test),
        "zregtestsapling" => ("zs", Network::Regtest),
        prefix => match (prefix.strip_suffix("regtest"), prefix.strip_suffix("test")) {
            (Some(stem), _) => (stem, Network::Regtest),
            (_, Some(stem)) => (stem, Network::Test),
            _ => (prefix, Network::Main),
        },
    };
    match (stem, text.get(..2).unwrap_or_default()) {
        ("u" | "zu" | "tu", _) if has_separator => Ok((AddressKind::Unified, network)),
        ("zs", _) if has_separator => Ok((AddressKind::Sapling, network)),
        ("tex", _) if has_separator => Ok((AddressKind::Tex, network)),
        ("uview" | "uivk" | "uvf" | "uvi" | "zxviews", _) => {
            Err(error!(NotZcash, "this is a viewing key, not an address: keep it private"))
        }
        // `zc` and `zt` are Sprout's, which are in Base58 too, and are refused once they are read.
        (_, "t1" | "t3" | "zc") => Ok((AddressKind::Transparent, Network::Main)),
        (_, "tm" | "t2" | "zt") => Ok((AddressKind::Transparent, Network::Test)),
        (_, "T1" | "T3" | "TM" | "T2") => Err(error!(
            InvalidAddress,
            "a transparent address is case-sensitive, and this one was put in upper case"
        )),
        _ => Err(error!(NotZcash, "this is not a Zcash address or a zcash: URI")),
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text::trim(text)?;
        let (kind, network) = classify(text)?;
        if let Some(position) = text.chars().position(|c| !c.is_ascii_alphanumeric()) {
            return Err(error!(
                InvalidAddress,
                "character {} of the address is not a letter or digit: the address is cut off, or has a space or line break inside",
                position + 1
            ));
        }
        let is_base58 = kind == AddressKind::Transparent;
        if !is_base58 && text::has_mixed_case(text) {
            return Err(error!(
                InvalidAddress,
                "the address is in mixed case: it must be all lower or all upper case"
            ));
        }
        let bad_checksum =
            || error!(InvalidAddress, "the address has a bad checksum: it is mistyped or cut off");
        let lower = text.to_ascii_lowercase();
        if kind == AddressKind::Unified {
            return match unified::Address::decode(&lower) {
                Ok((network, _, address)) => {
                    Self::from_encoded_unified(network.into(), lower, address).checked()
                }
                Err(unified::ParseError::NotUnified) if text.len() < MIN_UNIFIED_CHARS => {
                    Err(error!(
                        InvalidAddress,
                        "the address is cut off: it is too short, and its checksum is bad"
                    ))
                }
                Err(unified::ParseError::NotUnified) => Err(bad_checksum()),
                Err(cause) => Err(malformed(cause)),
            };
        }
        if text.len() > MAX_LEGACY_CHARS {
            return Err(error!(InvalidAddress, "the address is too long for its kind"));
        }
        let inner = ZcashAddress::try_from_encoded(if is_base58 { text } else { &lower });
        let inner = inner.map_err(|_| bad_checksum())?;
        if inner.is_sprout() {
            return Err(error!(InvalidAddress, "Sprout addresses can no longer be paid"));
        }
        let also_regtest = is_base58 && network == Network::Test;
        Self {
            text: inner.encode(),
            inner,
            kind,
            network,
            also_regtest,
            unified: None,
            clue_key: None,
            wrapped_receiver: None,
        }
        .checked()
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Self) -> bool {
        self.inner == other.inner
    }
}

impl Eq for Address {}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Address({self})")
    }
}
