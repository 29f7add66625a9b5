use std::sync::Arc;

use zcash_omr_bridge as bridge;

use crate::{
    Failure,
    worker::{Guarded, off_thread},
};

#[derive(uniffi::Object)]
pub struct LookUp(Guarded<bridge::LookUp>);

#[uniffi::export]
pub async fn start_look_up(order: String) -> Result<LookUp, Failure> {
    Ok(LookUp(Guarded::new(off_thread(move || bridge::LookUp::new(&order)).await?)))
}

#[uniffi::export]
impl LookUp {
    pub async fn step(self: Arc<Self>) -> Result<Option<String>, Failure> {
        self.0.call(|look_up| look_up.step()).await
    }

    pub async fn request_body(self: Arc<Self>) -> Result<Vec<u8>, Failure> {
        self.0.call(|look_up| look_up.request_body()).await
    }

    pub async fn respond(self: Arc<Self>, status: u16, body: Vec<u8>) -> Result<(), Failure> {
        self.0.with(move |look_up| look_up.respond(status, &body)).await
    }

    pub async fn addresses(self: Arc<Self>) -> Result<String, Failure> {
        self.0.call(|look_up| look_up.addresses()).await
    }
}
