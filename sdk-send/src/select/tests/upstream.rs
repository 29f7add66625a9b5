//! What `zcash_client_backend` proposes, over a list of notes in place of a database.

use std::collections::BTreeSet;
use std::convert::Infallible;

use orchard::note::{NoteVersion, RandomSeed, Rho};
use zcash_client_backend::data_api::anchor_retention::{
    AnchorRetentionInterval, PoolMigrationParams,
};
use zcash_client_backend::data_api::wallet::input_selection::{
    GreedyInputSelector, InputSelector, InputSelectorError, LockFilter, SpendPolicy,
};
use zcash_client_backend::data_api::wallet::{ConfirmationsPolicy, TargetHeight};
use zcash_client_backend::data_api::{
    AccountMeta, ChangeReceivers, InputSource, NoteFilter, ReceivedNotes, TargetValue,
};
use zcash_client_backend::fees::{
    DustOutputPolicy, StandardFeeRule, standard::SingleOutputChangeStrategy,
};
use zcash_client_backend::wallet::{Note, ReceivedNote};
use zcash_omr::{Keys, Network, Pool};
use zcash_protocol::consensus::BlockHeight;
use zcash_protocol::{PoolType, ShieldedPool, TxId, value::Zatoshis, zip318::BlockSpacing};
use zip32::Scope;

use super::RATE;
use crate::plan::Change;
use crate::{Amount, Consensus, Pay};

#[derive(Debug, PartialEq)]
pub struct Choice {
    /// Their places in the list.
    pub notes: BTreeSet<usize>,
    pub fee: u64,
    pub change: Change,
}

/// `None` if the notes are too few.
pub fn propose(held: &[(Pool, u64)], pays: &[Pay]) -> Option<Choice> {
    let payments = pays.iter().map(|pay| {
        let Amount::Exact(amount) = pay.amount else { panic!("the amounts are exact") };
        let address = pay.address.to_string().parse().unwrap();
        zip321::Payment::without_memo(address, Zatoshis::from_u64(amount).unwrap())
    });
    let strategy = SingleOutputChangeStrategy::new(
        StandardFeeRule::Zip317,
        None,
        ShieldedPool::Ironwood,
        DustOutputPolicy::default(),
    );
    // The anchor is off ZIP 318's grid, so that no payment is shaped as a migration.
    let (target, anchor) = (BlockHeight::from(100_004), BlockHeight::from(100_001));
    let proposal = GreedyInputSelector::new().propose_transaction(
        &Consensus::REGTEST,
        &Notes(held.to_vec()),
        target.into(),
        anchor,
        &PoolMigrationParams::new(BlockSpacing::UNIFORM, AnchorRetentionInterval::ZIP_318),
        ConfirmationsPolicy::default(),
        (),
        zip321::TransactionRequest::new(payments.collect()).unwrap(),
        &strategy,
        &SpendPolicy::default(),
        None,
    );
    let proposal = match proposal {
        Err(InputSelectorError::InsufficientFunds { .. }) => return None,
        proposal => proposal.unwrap(),
    };
    let step = proposal.steps().first();
    let [change] = step.balance().proposed_change() else { panic!("there is one change output") };
    let is_its_pool = |&pool: &Pool| change.output_pool() == PoolType::Shielded(upstream(pool));
    let notes = step.shielded_inputs().unwrap().notes().iter();
    Some(Choice {
        notes: notes.map(|note| *note.internal_note_id()).collect(),
        fee: step.balance().fee_required().into(),
        change: Change {
            pool: Pool::ALL.into_iter().find(is_its_pool).unwrap(),
            value: change.value().into(),
        },
    })
}

fn upstream(pool: Pool) -> ShieldedPool {
    match pool {
        Pool::Sapling => ShieldedPool::Sapling,
        Pool::Orchard => ShieldedPool::Orchard,
        _ => ShieldedPool::Ironwood,
    }
}

struct Notes(Vec<(Pool, u64)>);

impl Notes {
    /// `zcash_client_sqlite`'s query: a pool's oldest notes above the marginal fee, until they reach `target`.
    fn oldest<N>(
        &self,
        pool: Pool,
        target: u64,
        make: impl Fn(u64) -> N,
    ) -> Vec<ReceivedNote<usize, N>> {
        let (mut sum, mut found) = (0, Vec::new());
        for (index, &(its_pool, value)) in self.0.iter().enumerate() {
            if its_pool == pool && value > RATE && sum < target {
                let (txid, position) = (TxId::from_bytes([0; 32]), (index as u64).into());
                let (note, scope) = (make(value), Scope::External);
                found.push(ReceivedNote::from_parts(
                    index,
                    txid,
                    index as u16,
                    note,
                    scope,
                    position,
                    None,
                    None,
                ));
                sum += value;
            }
        }
        found
    }
}

impl InputSource for Notes {
    type Error = Infallible;
    type AccountId = ();
    type NoteRef = usize;

    fn select_spendable_notes(
        &self,
        _: (),
        target: TargetValue,
        _: &[ShieldedPool],
        _: TargetHeight,
        _: ConfirmationsPolicy,
        exclude: &[usize],
        _: LockFilter,
    ) -> Result<ReceivedNotes<usize>, Infallible> {
        assert!(exclude.is_empty(), "no dust is offered");
        let TargetValue::AtLeast(target) = target else { panic!("the amounts are exact") };
        let keys = Keys::from_seed(&[1; 32], Network::Regtest, 0).unwrap();
        let sapling_owner = keys.sapling_full().unwrap().default_address().1;
        let sapling = |value| {
            let value = sapling::value::NoteValue::from_raw(value);
            sapling::Note::from_parts(sapling_owner, value, sapling::Rseed::AfterZip212([1; 32]))
        };
        let owner = keys.orchard_full().unwrap().address_at(0u32, Scope::External);
        let action = |value, version| {
            let (value, rho) =
                (orchard::value::NoteValue::from_raw(value), Rho::from_bytes(&[1; 32]).unwrap());
            let rseed = RandomSeed::from_bytes([2; 32], &rho).unwrap();
            orchard::Note::from_parts(owner, value, rho, rseed, version).unwrap()
        };
        Ok(ReceivedNotes::new(
            self.oldest(Pool::Sapling, target.into(), sapling),
            self.oldest(Pool::Orchard, target.into(), |value| action(value, NoteVersion::V2)),
            self.oldest(Pool::Ironwood, target.into(), |value| action(value, NoteVersion::V3)),
        ))
    }

    fn get_change_receivers(&self, _: ()) -> Result<ChangeReceivers, Infallible> {
        Ok(ChangeReceivers::new(true, true, None))
    }

    fn get_spendable_note(
        &self,
        _: &TxId,
        _: ShieldedPool,
        _: u32,
        _: TargetHeight,
        _: LockFilter,
    ) -> Result<Option<ReceivedNote<usize, Note>>, Infallible> {
        unreachable!("the selector does not ask")
    }

    fn anchor_computable(&self, _: ShieldedPool, _: BlockHeight) -> Result<bool, Infallible> {
        unreachable!("the selector does not ask")
    }

    fn select_unspent_notes(
        &self,
        _: (),
        _: &[ShieldedPool],
        _: TargetHeight,
        _: &[usize],
        _: LockFilter,
    ) -> Result<ReceivedNotes<usize>, Infallible> {
        unreachable!("the selector does not ask")
    }

    fn get_account_metadata(
        &self,
        _: (),
        _: &NoteFilter,
        _: TargetHeight,
        _: &[usize],
        _: LockFilter,
    ) -> Result<AccountMeta, Infallible> {
        unreachable!("the selector does not ask")
    }
}
