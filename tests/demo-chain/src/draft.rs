//! An unfinalised PCZT that spends one Ironwood note, by librustzcash's builder.

use std::convert::Infallible;

use anyhow::{Context, Result, anyhow};
use incrementalmerkletree::{frontier::CommitmentTree, witness::IncrementalWitness};
use orchard::keys::{FullViewingKey, Scope};
use orchard::note::{NoteVersion, RandomSeed, Rho};
use orchard::tree::{MerkleHashOrchard, MerklePath};
use orchard::{Note, value::NoteValue};
use pczt::roles::creator::Creator;
use sapling::zip32::DiversifiableFullViewingKey;
use zcash_keys::{address::Address as Decoded, keys::UnifiedSpendingKey};
use zcash_omr::{Address, Keys, Network, Pool, tag_change};
use zcash_primitives::transaction::builder::{BuildConfig, Builder, BundlePadding};
use zcash_primitives::transaction::fees::fixed::FeeRule;
use zcash_protocol::consensus::ZIP212_GRACE_PERIOD;
use zcash_protocol::{memo::MemoBytes, value::Zatoshis};
use zcash_transparent::address::TransparentAddress;

use crate::{DemoChain, REGTEST, unproved};

/// The viewing keys of a seed's first account.
pub struct Account {
    /// The SDK's, which tag change.
    pub keys: Keys,
    /// For Orchard and Ironwood.
    pub orchard: FullViewingKey,
    /// For Sapling.
    pub sapling: DiversifiableFullViewingKey,
}

impl Account {
    /// Derives them.
    ///
    /// # Panics
    ///
    /// If ZIP 32 does not allow the seed.
    pub fn new(seed: &[u8]) -> Self {
        let keys = Keys::from_seed(seed, Network::Regtest, 0).expect("the seed is valid");
        let spending = UnifiedSpendingKey::from_seed(&REGTEST, seed, zip32::AccountId::ZERO)
            .expect("the seed is valid");
        let sapling = spending.sapling().to_diversifiable_full_viewing_key();
        Self { keys, orchard: spending.orchard().into(), sapling }
    }

    /// Mines a block that gives this account an Ironwood note, and witnesses the note to that block's tree.
    pub fn fund(&self, chain: &DemoChain, zatoshis: u64) -> (Note, MerklePath) {
        let gift = unproved::gift(self.orchard.address_at(0u32, Scope::External), zatoshis);
        let bundle = gift.ironwood_bundle().expect("a gift is in Ironwood");
        let mut notes = bundle.decrypt_outputs_with_keys(&[self.orchard.to_ivk(Scope::External)]);
        let (index, _, note, ..) = notes.pop().expect("the gift is to this account");
        let actions = bundle.actions().iter();
        let leaves: Vec<_> = actions.map(|a| MerkleHashOrchard::from_cmx(a.cmx())).collect();

        let mut ledger = chain.ledger();
        let parent = ledger.append(&[gift], false) - 1;
        let mut tree = CommitmentTree::from_frontier(&ledger.trees(parent).ironwood);
        const HAS_ROOM: &str = "2^32 leaves do not fit in memory";
        leaves[..=index].iter().for_each(|leaf| tree.append(*leaf).expect(HAS_ROOM));
        let mut witness = IncrementalWitness::from_tree(tree).expect("it has a leaf");
        leaves[index + 1..].iter().for_each(|leaf| witness.append(*leaf).expect(HAS_ROOM));
        (note, witness.path().expect("it has a leaf").into())
    }

    /// An Ironwood note of this account that is in no tree.
    pub fn made_up_note(&self, zatoshis: u64) -> Note {
        let (owner, value) =
            (self.orchard.address_at(0u32, Scope::External), NoteValue::from_raw(zatoshis));
        let rho = sample(|bytes| Rho::from_bytes(&bytes).into_option());
        sample(|bytes| {
            let rseed = RandomSeed::from_bytes(bytes, &rho).into_option()?;
            Note::from_parts(owner, value, rho, rseed, NoteVersion::V3).into_option()
        })
    }
}

/// The receiver that a payment goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    /// An Orchard receiver, which is paid in the Ironwood pool.
    Ironwood(orchard::Address),
    /// A Sapling receiver.
    Sapling(sapling::PaymentAddress),
    /// A transparent receiver.
    Transparent(TransparentAddress),
}

impl Receiver {
    /// An address's receiver for `pool`. With none, its Orchard receiver, else its Sapling one, else its
    /// transparent one.
    pub fn of(address: &Address, pool: Option<Pool>) -> Result<Self> {
        address.require_network(Network::Regtest)?;
        let decoded = Decoded::decode(&REGTEST, &address.receiving_address().to_string());
        let receivers = match decoded.context("the address has an invalid receiver")? {
            Decoded::Unified(unified) => vec![
                unified.orchard().copied().map(Self::Ironwood),
                unified.sapling().copied().map(Self::Sapling),
                unified.transparent().copied().map(Self::Transparent),
            ],
            Decoded::Sapling(address) => vec![Some(Self::Sapling(*address))],
            Decoded::Transparent(address) => vec![Some(Self::Transparent(address))],
            Decoded::Tex(hash) => {
                vec![Some(Self::Transparent(TransparentAddress::PublicKeyHash(hash)))]
            }
        };
        let fits = |receiver: &Self| match pool {
            None => true,
            Some(Pool::Sapling) => matches!(receiver, Self::Sapling(_)),
            Some(_) => matches!(receiver, Self::Ironwood(_)),
        };
        receivers.into_iter().flatten().find(fits).context("the address has no such receiver")
    }
}

/// One output to a recipient.
#[derive(Clone, Debug)]
pub struct Output {
    /// Who is paid.
    pub receiver: Receiver,
    /// How much.
    pub amount: Zatoshis,
    /// The memo. A transparent output has none, and ignores this.
    pub memo: MemoBytes,
}

/// A transaction whose note, outputs, padding and fee are settled. The rest of the note is tagged change.
pub struct Draft<'a> {
    from: &'a Account,
    note: Note,
    outputs: &'a [Output],
    fee: u64,
    /// The note's Merkle path. The default is made up.
    pub path: MerklePath,
    /// The least number of Ironwood actions. The default is 2.
    pub ironwood_actions: usize,
    /// The last block that can hold it. The default is 0, for no limit.
    pub expiry_height: u32,
}

impl<'a> Draft<'a> {
    /// A draft that pays `outputs` and `fee` from one of an account's notes.
    pub fn new(from: &'a Account, note: Note, outputs: &'a [Output], fee: u64) -> Self {
        let sibling = sample(|bytes| MerkleHashOrchard::from_bytes(&bytes).into_option());
        let path = MerklePath::from_parts(0, [sibling; 32]);
        Self { from, note, outputs, fee, path, ironwood_actions: 2, expiry_height: 0 }
    }

    /// Builds the PCZT. It is left unfinalised, so that clues can still be attached.
    pub fn to_pczt(&self) -> Result<Vec<u8>> {
        let padding = u8::try_from(self.ironwood_actions).context("too many actions")?;
        let config = BuildConfig::Standard {
            // With no Sapling spend, the anchor is never written.
            sapling_anchor: Some(sapling::Anchor::empty_tree()),
            orchard_anchor: None,
            ironwood_anchor: Some(self.path.root(self.note.commitment().into())),
            orchard_padding: BundlePadding::DEFAULT,
            ironwood_padding: BundlePadding {
                bundle_required: false,
                pad_to_minimum: Some(padding),
            },
        };
        // The builder makes no PCZT within ZIP 212's grace period. Regtest's other rules are the same at
        // every height, so it is given a later one.
        let mut builder = Builder::new(REGTEST, (1 + ZIP212_GRACE_PERIOD).into(), config)
            .with_expiry_height(self.expiry_height.into());
        let fvk = &self.from.orchard;
        builder.add_ironwood_spend::<Infallible>(fvk.clone(), self.note, self.path.clone())?;

        let ovk = fvk.to_ovk(Scope::External);
        for Output { receiver, amount, memo } in self.outputs.iter().cloned() {
            match receiver {
                Receiver::Ironwood(to) => builder.add_ironwood_output::<Infallible>(
                    Some(ovk.clone()),
                    to,
                    amount,
                    memo,
                )?,
                Receiver::Sapling(to) => {
                    // ZIP 316: the outgoing key is that of the pool the funds come from.
                    let ovk = sapling::keys::OutgoingViewingKey(*ovk.as_ref());
                    builder.add_sapling_output::<Infallible>(Some(ovk), to, amount, memo)?
                }
                Receiver::Transparent(to) => builder
                    .add_transparent_output(&to, amount)
                    .map_err(|cause| anyhow!("cannot add a transparent output: {cause}"))?,
            }
        }
        let (held, fee) = (zatoshis(self.note.value().inner())?, zatoshis(self.fee)?);
        let change = (self.outputs.iter().map(|output| output.amount).chain([fee]))
            .try_fold(held, |left, amount| left - amount)
            .context("the note does not cover the payments and the fee")?;
        if change.is_positive() {
            let own = fvk.address_at(0u32, Scope::Internal);
            builder.add_ironwood_output::<Infallible>(None, own, change, MemoBytes::empty())?;
        }

        let built = builder.build_for_pczt(rand::rng(), &FeeRule::non_standard(fee))?;
        let pczt = Creator::build_from_parts(built.pczt_parts)
            .context("this transaction version has no PCZT form")?
            .serialize()
            .map_err(|cause| anyhow!("cannot write the PCZT: {cause:?}"))?;
        Ok(tag_change(&pczt, &self.from.keys)?)
    }
}

pub(crate) fn zatoshis(amount: u64) -> Result<Zatoshis> {
    Zatoshis::from_u64(amount).map_err(|_| anyhow!("a transaction moves at most 21 million ZEC"))
}

/// Draws random bytes until `parse` takes them.
fn sample<T>(parse: impl Fn([u8; 32]) -> Option<T>) -> T {
    loop {
        if let Some(value) = parse(rand::random()) {
            return value;
        }
    }
}
