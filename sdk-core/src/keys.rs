use std::fmt;

use omr::compact::ClueSecret;
use omr_ring::Xof;
use orchard::keys::FullViewingKey;
use sapling::zip32::{DiversifiableFullViewingKey, ExtendedSpendingKey};
use zcash_address::unified::{self, Container, Encoding, Fvk, Ivk, Receiver, Revision, Uitem};
use zcash_omr_protocol::rows::SUITE;
use zcash_protocol::consensus::{NetworkConstants, NetworkType};
use zeroize::Zeroizing;
use zip32::{AccountId, ChildIndex, DiversifierIndex, Scope, fingerprint::SeedFingerprint};

use crate::{Address, ClueKey, Error, Network, Result, error::error, text};

/// An external incoming viewing key, `dk` first, as ZIP 316 encodes it. It is known to be valid.
type IncomingKey = Zeroizing<[u8; 64]>;

/// The full viewing keys, which give change and nullifiers. They are known to be valid.
#[derive(Clone, Default)]
struct FullKeys {
    orchard: Option<Zeroizing<[u8; 96]>>,
    sapling: Option<Zeroizing<[u8; 128]>>,
}

/// The two kinds of Unified Viewing Key (ZIP 316).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewingKeyKind {
    /// It shows the payments to the account.
    Incoming,
    /// It also shows the balance, and whom the account paid.
    Full,
}

/// Where in a seed an account is, by which a hardware signer finds its keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The seed's ZIP 32 fingerprint.
    pub seed_fingerprint: [u8; 32],
    /// The account's number.
    pub account: u32,
}

/// One account's viewing keys. They cannot spend, and are zeroized on drop. Those from an incoming
/// viewing key find payments, but cannot tell a balance.
///
/// Clue keys derive from the external incoming viewing key: Orchard's, or else Sapling's. So a
/// seed, its UFVK and its UIVK give the same clue keys, but a Sapling-only viewing key gives
/// others. An Orchard-only one can detect the account's Sapling payments, though not read them.
#[derive(Clone)]
pub struct Keys {
    network: Network,
    orchard: Option<IncomingKey>,
    sapling: Option<IncomingKey>,
    full: FullKeys,
    root: Zeroizing<[u8; 32]>,
    clue_secret: Box<ClueSecret>,
    is_clue_only: bool,
    origin: Option<Origin>,
}

impl Keys {
    /// The keys of a ZIP 32 account, from a seed of 32 to 252 bytes. The seed is not kept.
    pub fn from_seed(seed: &[u8], network: Network, account: u32) -> Result<Self> {
        let account = check_account(seed, account)?;
        let coin_type = NetworkType::from(network).coin_type();
        let path = [ChildIndex::hardened(32), ChildIndex::hardened(coin_type), account.into()];
        let orchard = orchard::keys::SpendingKey::from_zip32_seed(seed, coin_type, account).ok();
        let sapling = ExtendedSpendingKey::master(seed)
            .and_then(|master| ExtendedSpendingKey::from_path(&master, &path));
        let (orchard, sapling) = orchard
            .zip(sapling)
            .ok_or_else(|| error!(InvalidKey, "the seed has no such account"))?;
        let (orchard, sapling) =
            (FullViewingKey::from(&orchard), sapling.to_diversifiable_full_viewing_key());
        let full = FullKeys {
            orchard: Some(orchard.to_bytes().into()),
            sapling: Some(sapling.to_bytes().into()),
        };
        let origin = SeedFingerprint::from_seed(seed)
            .map(|print| Origin { seed_fingerprint: print.to_bytes(), account: account.into() });
        Self::new(network, Some(orchard_incoming(&orchard)), Some(sapling_incoming(&sapling)), full)
            .map(|keys| keys.with_origin(origin))
    }

    /// The keys of a Unified Full or Incoming Viewing Key, which also names the network.
    pub fn from_viewing_key(text: &str) -> Result<Self> {
        let text = text::trim(text)?;
        if text::has_mixed_case(text) {
            return Err(error!(
                InvalidKey,
                "the viewing key is in mixed case: it must be all lower or all upper case"
            ));
        }
        let text = Zeroizing::new(text.to_ascii_lowercase());
        let invalid =
            || error!(InvalidKey, "the viewing key holds an invalid Orchard or Sapling key");
        let (mut orchard, mut sapling, mut full) = (None, None, FullKeys::default());
        let network = if text.starts_with("uview") || text.starts_with("uvf") {
            let (network, _, key) = unified::Ufvk::decode(&text).map_err(unreadable)?;
            for item in key.items_as_parsed() {
                if let Uitem::Data(Fvk::Orchard(bytes)) = item {
                    orchard = Some(orchard_incoming(
                        &FullViewingKey::from_bytes(bytes).ok_or_else(invalid)?,
                    ));
                    full.orchard = Some((*bytes).into());
                } else if let Uitem::Data(Fvk::Sapling(bytes)) = item {
                    full.sapling = Some((*bytes).into());
                    sapling = Some(sapling_incoming(&sapling_full(bytes).ok_or_else(invalid)?));
                }
            }
            network
        } else if text.starts_with("uivk") || text.starts_with("uvi") {
            let (network, _, key) = unified::Uivk::decode(&text).map_err(unreadable)?;
            for item in key.items_as_parsed() {
                if let Uitem::Data(Ivk::Orchard(bytes)) = item {
                    orchard = Some(Zeroizing::new(*bytes));
                } else if let Uitem::Data(Ivk::Sapling(bytes)) = item {
                    sapling = Some(Zeroizing::new(*bytes));
                }
            }
            network
        } else {
            return Err(error!(
                InvalidKey,
                "this is not a unified viewing key: one starts with uview or uivk"
            ));
        };
        let keys = Self::new(network.into(), orchard, sapling, full)?;
        let valid = keys.orchard().is_some() == keys.orchard.is_some()
            && keys.sapling().is_some() == keys.sapling.is_some();
        if valid { Ok(keys) } else { Err(invalid()) }
    }

    fn new(
        network: Network,
        orchard: Option<IncomingKey>,
        sapling: Option<IncomingKey>,
        full: FullKeys,
    ) -> Result<Self> {
        // The bytes 3 and 2 are the pools' ZIP 316 typecodes.
        let (typecode, key) = match (&orchard, &sapling) {
            (Some(key), _) => (3, key),
            (None, Some(key)) => (2, key),
            (None, None) => {
                return Err(error!(InvalidKey, "the viewing key has no Orchard or Sapling part"));
            }
        };
        let root = Zeroizing::new(Xof::new("zcash-omr/root", &[&[typecode], &key[..]]).array());
        let clue_secret =
            ClueSecret::generate(&mut Xof::new("zcash-omr/clue-secret", &[&root[..], &[SUITE]]));
        let clue_secret = Box::new(clue_secret);
        Ok(Self {
            network,
            orchard,
            sapling,
            full,
            root,
            clue_secret,
            is_clue_only: false,
            origin: None,
        })
    }

    pub(crate) fn with_origin(self, origin: Option<Origin>) -> Self {
        Self { origin, ..self }
    }

    /// The account's place in its seed, unless the keys are from a viewing key.
    pub fn origin(&self) -> Option<Origin> {
        self.origin
    }

    /// The account's Unified Viewing Key, with its shielded parts. Whoever has it can watch the account
    /// for ever, and cannot spend.
    pub fn viewing_key(&self, kind: ViewingKeyKind) -> Result<Zeroizing<String>> {
        let network = self.network.into();
        let text = match kind {
            ViewingKeyKind::Incoming => {
                let orchard = self.orchard.iter().map(|key| Ivk::Orchard(**key));
                let sapling = self.sapling.iter().map(|key| Ivk::Sapling(**key));
                let items = orchard.chain(sapling).map(Uitem::Data).collect();
                unified::Uivk::try_from_items(Revision::R0, items).map(|key| key.encode(&network))
            }
            ViewingKeyKind::Full => {
                let orchard = self.full.orchard.iter().map(|key| Fvk::Orchard(**key));
                let sapling = self.full.sapling.iter().map(|key| Fvk::Sapling(**key));
                let items = orchard.chain(sapling).map(Uitem::Data).collect();
                unified::Ufvk::try_from_items(Revision::R0, items).map(|key| key.encode(&network))
            }
        };
        text.map(Zeroizing::new)
            .map_err(|_| error!(InvalidKey, "an incoming viewing key does not give the full one"))
    }

    /// The same keys as a **clue-only** account: its addresses can be paid only with a clue, so its wallet
    /// needs no scan of a long range.
    ///
    /// Use a dedicated account. A wallet with these keys can miss payments to any ordinary address that the
    /// account has given out.
    pub fn clue_only(self) -> Result<Self> {
        if self.orchard.is_none() {
            return Err(error!(InvalidKey, "a clue-only account needs an Orchard key"));
        }
        Ok(Self { is_clue_only: true, ..self })
    }

    /// Whether the keys are from [`Self::clue_only`].
    pub fn is_clue_only(&self) -> bool {
        self.is_clue_only
    }

    /// The account's network.
    pub fn network(&self) -> Network {
        self.network
    }

    /// The Unified Address at a diversifier index (below 2^88), with its clue key. It has every
    /// shielded receiver that exists there: about half of the indices have no Sapling one. A clue-only
    /// account's has only the Orchard one, and [needs a clue](Address::is_clue_only).
    pub fn address(&self, index: u128) -> Result<Address> {
        let index = DiversifierIndex::try_from(index)
            .map_err(|_| error!(InvalidArgument, "the index must be below 2^88"))?;
        let orchard = self.orchard().map(|key| key.address_at(index).to_raw_address_bytes());
        if let Some(receiver) = orchard.filter(|_| self.is_clue_only) {
            return Ok(Address::clue_only(self.network, &receiver, &self.clue_key(&index)));
        }
        let sapling = self
            .sapling()
            .and_then(|key| key.address_at(index))
            .map(|address| Receiver::Sapling(address.to_bytes()));
        let items =
            orchard.map(Receiver::Orchard).into_iter().chain(sapling).map(Uitem::Data).collect();
        let address = unified::Address::try_from_items(Revision::R0, items).map_err(|_| {
            error!(
                InvalidArgument,
                "this Sapling-only key has no address at that index: try the next"
            )
        })?;
        Address::from_unified(self.network, address).with_clue_key(&self.clue_key(&index))
    }

    /// One of the account's Unified Addresses, with its clue key added and all else kept.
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
        let key = self.clue_key(&index);
        // An address that is out with its index's key stays as it is: `Note::has_clue` takes both.
        let needs_own_key =
            self.orchard.is_some() && !has_orchard && address.clue_key() != Some(&key);
        match sapling.filter(|_| needs_own_key) {
            Some(receiver) => address.with_clue_key(&self.sapling_clue_key(&receiver)),
            None => address.with_clue_key(&key),
        }
    }

    pub(crate) fn orchard_index(&self, receiver: &[u8; 43]) -> Option<DiversifierIndex> {
        self.orchard()?
            .diversifier_index(&orchard::Address::from_raw_address_bytes(receiver).into_option()?)
    }

    pub(crate) fn sapling_index(&self, receiver: &[u8; 43]) -> Option<DiversifierIndex> {
        self.sapling()?.decrypt_diversifier(&sapling::PaymentAddress::from_bytes(receiver)?)
    }

    /// The key of the addresses at `index` that have a receiver in the pool of the clue secret.
    pub(crate) fn clue_key(&self, index: &DiversifierIndex) -> ClueKey {
        self.derive_clue_key("zcash-omr/clue-key", index.as_bytes())
    }

    /// The key of an address with this Sapling receiver and no Orchard one, if the clue secret is Orchard's.
    /// The index's key would link it to the Orchard address there.
    pub(crate) fn sapling_clue_key(&self, receiver: &[u8; 43]) -> ClueKey {
        self.derive_clue_key("zcash-omr/sapling-clue-key", receiver)
    }

    fn derive_clue_key(&self, domain: &str, input: &[u8]) -> ClueKey {
        let parts = [&self.root[..], &[SUITE], self.network.as_str().as_bytes(), input];
        ClueKey(Box::new(self.clue_secret.clue_key(&mut Xof::new(domain, &parts))))
    }

    pub(crate) fn clue_secret(&self) -> &ClueSecret {
        &self.clue_secret
    }

    /// A secret stream for one purpose, bound to the account and its network.
    pub(crate) fn derive(&self, domain: &str, input: &[u8]) -> Xof {
        Xof::new(domain, &[&self.root[..], self.network.as_str().as_bytes(), input])
    }

    /// Whether the keys can tell that a note is spent.
    pub(crate) fn are_full(&self) -> bool {
        self.full.orchard.is_some() || self.full.sapling.is_some()
    }

    /// The full viewing key of Orchard and Ironwood, if the keys have it.
    pub fn orchard_full(&self) -> Option<FullViewingKey> {
        FullViewingKey::from_bytes(self.full.orchard.as_ref()?)
    }

    /// Sapling's full viewing key, if the keys have it.
    pub fn sapling_full(&self) -> Option<DiversifiableFullViewingKey> {
        sapling_full(self.full.sapling.as_ref()?)
    }

    pub(crate) fn orchard(&self) -> Option<orchard::keys::IncomingViewingKey> {
        orchard::keys::IncomingViewingKey::from_bytes(self.orchard.as_ref()?).into()
    }

    pub(crate) fn sapling(&self) -> Option<sapling::zip32::IncomingViewingKey> {
        sapling::zip32::IncomingViewingKey::from_bytes(self.sapling.as_ref()?).into()
    }
}

/// Holds a seed and an account number to ZIP 32's limits.
pub(crate) fn check_account(seed: &[u8], account: u32) -> Result<AccountId> {
    if !(32..=252).contains(&seed.len()) {
        return Err(error!(InvalidKey, "a seed must have 32 to 252 bytes, not {}", seed.len()));
    }
    AccountId::try_from(account)
        .map_err(|_| error!(InvalidArgument, "the account must be below 2^31"))
}

fn orchard_incoming(key: &FullViewingKey) -> IncomingKey {
    Zeroizing::new(key.to_ivk(Scope::External).to_bytes())
}

fn sapling_full(bytes: &[u8; 128]) -> Option<DiversifiableFullViewingKey> {
    // sapling-crypto 0.9 panics if `ak` is no curve point.
    jubjub::AffinePoint::from_bytes(*bytes.first_chunk()?).into_option()?;
    DiversifiableFullViewingKey::from_bytes(bytes)
}

fn sapling_incoming(key: &DiversifiableFullViewingKey) -> IncomingKey {
    Zeroizing::new(key.to_external_ivk().to_bytes())
}

fn unreadable(cause: unified::ParseError) -> Error {
    match cause {
        unified::ParseError::NotUnified => {
            error!(InvalidKey, "the viewing key has a bad checksum: it is mistyped or cut off")
        }
        _ => error!(InvalidKey, "the viewing key is malformed"),
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Keys").field("network", &self.network).finish_non_exhaustive()
    }
}
