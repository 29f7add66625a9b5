use std::sync::Arc;

use zcash_omr_bridge as bridge;

use crate::{
    Failure, hand_over,
    worker::{CORES, Guarded, on_all_cores},
};

/// Enough that the trip to JavaScript between two batches costs little, and few enough that a response
/// or an abort does not wait long for one to end.
const JOBS_PER_CORE: usize = 16;

#[derive(uniffi::Object)]
pub struct Wallet(pub(crate) Guarded<bridge::Wallet>);

#[uniffi::export]
impl Wallet {
    pub async fn start_sync(self: Arc<Self>, settings: String) -> Result<(), Failure> {
        self.0.with(move |wallet| wallet.start_sync(&settings)).await
    }

    pub async fn poll(self: Arc<Self>) -> Result<String, Failure> {
        self.0.with(|wallet| wallet.poll(JOBS_PER_CORE * *CORES)).await
    }

    pub async fn take_bytes(self: Arc<Self>) -> Result<Vec<u8>, Failure> {
        self.0.call(bridge::Wallet::take_bytes).await
    }

    pub async fn run_jobs(self: Arc<Self>) -> Result<(), Failure> {
        self.0.call(|wallet| on_all_cores(wallet.take_jobs(), bridge::Job::run)).await
    }

    pub async fn receive(
        self: Arc<Self>,
        id: u32,
        status: u16,
        body: Vec<u8>,
    ) -> Result<(), Failure> {
        self.0.with(move |wallet| wallet.receive(id, status, &body)).await
    }

    pub async fn cancel_sync(self: Arc<Self>) -> Result<(), Failure> {
        self.0.call(bridge::Wallet::cancel_sync).await
    }

    pub async fn save_changes(self: Arc<Self>) -> Result<Option<String>, Failure> {
        self.0.call(bridge::Wallet::save_changes).await
    }

    pub async fn save_failed(self: Arc<Self>) -> Result<(), Failure> {
        self.0.call(bridge::Wallet::save_failed).await
    }

    pub async fn rescan(self: Arc<Self>, height: u32) -> Result<(), Failure> {
        self.0.with(move |wallet| wallet.rescan(height)).await
    }

    pub async fn snapshot(self: Arc<Self>, last_event: u32) -> Result<String, Failure> {
        self.0.call(move |wallet| wallet.snapshot(last_event)).await
    }

    pub async fn spendable_notes(self: Arc<Self>) -> Result<String, Failure> {
        self.0.call(|wallet| wallet.spendable_notes()).await
    }

    pub async fn acknowledge(self: Arc<Self>, id: u32) -> Result<(), Failure> {
        self.0.call(move |wallet| wallet.acknowledge(id)).await
    }

    pub async fn funds(self: Arc<Self>) -> Result<Vec<u8>, Failure> {
        self.0.with(|wallet| wallet.funds()).await.map(hand_over)
    }

    pub async fn sent_for(
        self: Arc<Self>,
        proposal_id: String,
    ) -> Result<Option<Vec<u8>>, Failure> {
        self.0.with(move |wallet| wallet.sent_for(&proposal_id)).await
    }

    pub async fn add_outgoing(
        self: Arc<Self>,
        outgoing: Vec<u8>,
        now: u32,
    ) -> Result<String, Failure> {
        self.0.with(move |wallet| wallet.add_outgoing(&outgoing, now)).await
    }

    pub async fn withdraw(self: Arc<Self>, outgoing: Vec<u8>) -> Result<String, Failure> {
        self.0.with(move |wallet| wallet.withdraw(&outgoing)).await
    }

    pub async fn broadcast(self: Arc<Self>, outgoing: Vec<u8>) -> Result<String, Failure> {
        self.0.with(move |wallet| wallet.broadcast(&outgoing)).await
    }

    pub async fn check_broadcast(
        self: Arc<Self>,
        outgoing: Vec<u8>,
        status: u16,
        body: Vec<u8>,
    ) -> Result<(), Failure> {
        self.0.with(move |wallet| wallet.check_broadcast(&outgoing, status, &body)).await
    }
}
