//! Reads the mempool at the end of a sync, and broadcasts again each pending send that is missing
//! from it. This implements [The mempool] in the draft.
//!
//! Every wallet makes the same request, so it shows nothing. If the server cannot answer, the sync
//! succeeds all the same.
//!
//! [The mempool]: zcash_omr_protocol::drafts::detector_protocol#the-mempool

use zcash_omr_protocol::{
    compact::{Output, Transaction},
    lightwalletd::{CompactTx, GET_MEMPOOL_TX, MempoolRequest, grpc},
};
use zcash_protocol::{TxId, consensus::BlockHeight};
use zip32::Scope;

use super::{Phase, Session, State, head::Chain, scheduler::all};
use crate::{
    Outgoing, Pool,
    note::Place,
    wallet::model::{Fate, Observation, Sent, Unconfirmed},
};

/// Some twenty full blocks. Of a larger mempool the wallet reads the start.
const MAX_BYTES: usize = 1 << 20;

impl State {
    /// Whether a block has spent a send's first note, as the ledger will know once it has the backlog. That
    /// follows from public data. The ledger alone would not do: when it catches up depends on the hits.
    fn is_settled(&self, outgoing: &Outgoing) -> bool {
        let Some((pool, nullifier)) = outgoing.nullifiers.first() else { return true };
        let mut notes = self.ledger.notes.values();
        let note = notes.find(|received| received.nullifier.as_ref() == Some(nullifier));
        let mut spent_at: Option<BlockHeight> = note.and_then(|note| Some(note.spend?.height));
        for observation in &self.backlog {
            spent_at = match observation {
                Observation::Fork(last) | Observation::PreviewFork(last) => {
                    spent_at.filter(|height| height <= last)
                }
                Observation::Page(page) => {
                    page.spender(*pool, nullifier).map(|mined| mined.height).or(spent_at)
                }
                Observation::Preview(page) => {
                    page.spender(*pool, nullifier).map(|marked| marked.height).or(spent_at)
                }
                _ => spent_at,
            };
        }
        spent_at.is_some()
    }
}

impl Session {
    /// Reads the mempool, and broadcasts again what it lacks. **No request may follow this**: it opens what
    /// it finds with no padding.
    pub(super) async fn follow_mempool(&self, chain: &Chain) {
        self.enter(Phase::Checking);
        let transactions = self.mempool().await;
        self.broadcast_again(chain, &transactions).await;
        let mut unconfirmed = Vec::from_iter(transactions.iter().map(|transaction| Unconfirmed {
            txid: TxId::from_bytes(transaction.txid),
            received: 0,
            change: Vec::new(),
            nullifiers: transaction.nullifiers().map(|(pool, one)| (pool, *one)).collect(),
        }));
        for pool in Pool::ALL {
            for (spot, scope, value) in self.notes_in(chain, pool, &transactions).await {
                let Unconfirmed { received, change, .. } = &mut unconfirmed[spot];
                match scope {
                    Scope::External => *received = received.saturating_add(value),
                    Scope::Internal => change.push((pool, value)),
                }
            }
        }
        self.observe(Observation::Mempool(unconfirmed));
    }

    async fn mempool(&self) -> Vec<Transaction> {
        // Excluding any would show which ones the wallet knows.
        let all = MempoolRequest { exclude_txid_suffixes: Vec::new() };
        let response =
            self.once(|| self.call(self.block_server(), GET_MEMPOOL_TX, &all, MAX_BYTES)).await;
        let decode = move || {
            let messages = grpc::split(&response.body).map(|(messages, _)| messages);
            let read =
                |message| Transaction::try_from(&grpc::decode::<CompactTx>(message).ok()?).ok();
            let mut all = Vec::from_iter(messages.into_iter().flatten().filter_map(read));
            all.sort_unstable_by_key(|transaction| transaction.txid);
            all.dedup_by_key(|transaction| transaction.txid);
            all
        };
        self.job(decode).await
    }

    /// Broadcasts each send that is in no block and not in `mempool`, if the next block could hold it. A
    /// refusal settles nothing, since another node may have it: only its expiry does.
    pub(super) async fn broadcast_again(&self, chain: &Chain, mempool: &[Transaction]) {
        if u32::from(self.public().coverage.cursor().height) < chain.tip.height {
            return;
        }
        let requests: Vec<_> = {
            let state = self.state();
            let is_due = |Sent { outgoing, presumed, .. }: &&Sent| {
                *presumed != Fate::Withdrawn
                    && outgoing.expiry_height > chain.tip.height
                    && mempool.iter().all(|other| other.txid != *outgoing.txid.as_ref())
                    && !state.is_settled(outgoing)
            };
            let due = state.ledger.sent().filter(is_due);
            due.map(|sent| sent.outgoing.request(self.options.operators)).collect()
        };
        let send = |request| self.once(|| self.exchange(request));
        all(requests.into_iter().map(send)).await;
    }

    /// The account's notes in one pool: each one's transaction in the list, its scope and its value.
    async fn notes_in(
        &self,
        chain: &Chain,
        pool: Pool,
        transactions: &[Transaction],
    ) -> Vec<(usize, Scope, u64)> {
        let (spots, outputs): (Vec<usize>, Vec<Output>) = (transactions.iter().enumerate())
            .flat_map(|(spot, one)| one.outputs[pool].iter().map(move |output| (spot, *output)))
            .unzip();
        let height = (chain.tip.height + 1).into();
        let place = Place { pool, height, txid: TxId::NULL, index: 0, position: 0 };
        let mut notes = Vec::new();
        for (offset, trial) in all(self.try_outputs(pool, &outputs)).await.concat() {
            let (decryptor, output) = (self.decryptor.clone(), outputs[offset]);
            let opened = self.job(move || decryptor.open(place, &output, &trial)).await;
            if let Some(parsed) = opened.filter(|parsed| parsed.is_valid) {
                notes.push((spots[offset], parsed.note.scope, parsed.note.value.into()));
            }
        }
        notes
    }
}
