//! An account's viewing keys, and the clue secret and clue keys that derive from them.
//!
//! This implements [The clue secret] and the derivations of [A clue key for each address] in the
//! clue keys draft.
//!
//! [The clue secret]: zcash_omr_protocol::drafts::clue_keys#the-clue-secret
//! [A clue key for each address]: zcash_omr_protocol::drafts::clue_keys#a-clue-key-for-each-address

mod addresses;

use std::fmt;

use omr::compact::ClueSecret;
use omr_ring::Xof;
use orchard::keys::FullViewingKey;
use sapling::zip32::{DiversifiableFullViewingKey, ExtendedSpendingKey};
use zcash_address::unified::{self, Container, Encoding, Fvk, Ivk, Uitem};
use zcash_omr_protocol::rows::SUITE;
use zcash_protocol::consensus::{NetworkConstants, NetworkType};
use zeroize::Zeroizing;
use zip32::{AccountId, ChildIndex, DiversifierIndex, Scope, fingerprint::SeedFingerprint};

use crate::{ClueKey, Error, Expiry, Network, Result, check_seed, error::error, text};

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
    /// An incoming viewing key (UIVK), which shows the payments to the account.
    Incoming,
    /// A full viewing key (UFVK), which also shows the balance, and whom the account paid.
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

/// One account's viewing keys, from which come its addresses and its [`Wallet`](crate::Wallet).
///
/// They cannot spend, and are zeroized on drop. Keys from an incoming viewing key find payments,
/// but cannot tell a balance.
///
/// There is nothing new to back up, since clue keys derive from the external incoming viewing key:
/// Orchard's, or else Sapling's. So a seed and its full and incoming viewing keys all give the same
/// clue keys, but a Sapling-only viewing key gives others. An Orchard-only one can detect the
/// account's Sapling payments, though it cannot read them. See [The clue secret] in the clue keys
/// draft.
///
/// [The clue secret]: zcash_omr_protocol::drafts::clue_keys#the-clue-secret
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
    /// A viewing key's, which ZIP 316 passes on to every key and address that derives from it.
    expiry: Expiry,
}

impl Keys {
    /// Derives the keys of one of a seed's accounts, as ZIP 32 does. Accounts are numbered from 0,
    /// and below 2^31. The seed is not kept.
    ///
    /// The seed has 32 to 252 bytes. For a recovery phrase, pass what `seed_from_phrase` gives: the
    /// phrase's own [text is refused](check_seed).
    pub fn from_seed(seed: &[u8], network: Network, account: u32) -> Result<Self> {
        let (seed, account) = check_account(seed, account)?;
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

    /// Reads a Unified Full or Incoming Viewing Key, to watch an account without its seed. The
    /// key's text also names the network.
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
        let (network, expiry) = if text.starts_with("uview") || text.starts_with("uvf") {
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
            (network, Expiry::of(key.items_as_parsed()))
        } else if text.starts_with("uivk") || text.starts_with("uvi") {
            let (network, _, key) = unified::Uivk::decode(&text).map_err(unreadable)?;
            for item in key.items_as_parsed() {
                if let Uitem::Data(Ivk::Orchard(bytes)) = item {
                    orchard = Some(Zeroizing::new(*bytes));
                } else if let Uitem::Data(Ivk::Sapling(bytes)) = item {
                    sapling = Some(Zeroizing::new(*bytes));
                }
            }
            (network, Expiry::of(key.items_as_parsed()))
        } else {
            return Err(error!(
                InvalidKey,
                "this is not a unified viewing key: one starts with uview or uivk"
            ));
        };
        let mut keys = Self::new(network.into(), orchard, sapling, full)?;
        keys.expiry = expiry;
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
            expiry: Expiry::default(),
        })
    }

    pub(crate) fn with_origin(self, origin: Option<Origin>) -> Self {
        Self { origin, ..self }
    }

    /// The account's place in its seed, unless the keys are from a viewing key.
    pub fn origin(&self) -> Option<Origin> {
        self.origin
    }

    /// The account's Unified Viewing Key, with its shielded parts and any expiry. Whoever has it can watch
    /// the account for ever, and cannot spend.
    pub fn viewing_key(&self, kind: ViewingKeyKind) -> Result<Zeroizing<String>> {
        let (network, revision) = (self.network.into(), self.expiry.revision());
        let text = match kind {
            ViewingKeyKind::Incoming => {
                let orchard = self.orchard.iter().map(|key| Ivk::Orchard(**key));
                let sapling = self.sapling.iter().map(|key| Ivk::Sapling(**key));
                let items = self.expiry.put_in(orchard.chain(sapling).map(Uitem::Data));
                unified::Uivk::try_from_items(revision, items).map(|key| key.encode(&network))
            }
            ViewingKeyKind::Full => {
                let orchard = self.full.orchard.iter().map(|key| Fvk::Orchard(**key));
                let sapling = self.full.sapling.iter().map(|key| Fvk::Sapling(**key));
                let items = self.expiry.put_in(orchard.chain(sapling).map(Uitem::Data));
                unified::Ufvk::try_from_items(revision, items).map(|key| key.encode(&network))
            }
        };
        text.map(Zeroizing::new)
            .map_err(|_| error!(InvalidKey, "an incoming viewing key does not give the full one"))
    }

    /// The same keys as a **clue-only** account, whose addresses can be paid only with a clue. Its
    /// wallet then needs no scan of a long range.
    ///
    /// In return, wallets that attach no clues cannot pay it, and a dishonest detector can leave
    /// out a payment or a spend. See [Clue-only accounts] in the detector protocol draft.
    ///
    /// Use a dedicated account. A wallet with these keys can miss payments to any ordinary address
    /// that the account has given out. Fails if the keys have no Orchard part.
    ///
    /// [Clue-only accounts]: zcash_omr_protocol::drafts::detector_protocol#clue-only-accounts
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

/// The bytes to derive keys from, and the account, if both are within ZIP 32's limits.
pub(crate) fn check_account(seed: &[u8], account: u32) -> Result<(&[u8], AccountId)> {
    let seed = check_seed(seed)?;
    let account = AccountId::try_from(account)
        .map_err(|_| error!(InvalidArgument, "the account must be below 2^31"))?;
    Ok((seed, account))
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
