//! The calls of the standard light-wallet protocol that a scan needs, with the conventions of Zebra's server.

use std::future::ready;

use axum::{
    body::{Body, Bytes},
    extract::{Request, State},
    http::StatusCode,
    response::Response,
};
use futures_util::{StreamExt, stream};
use zcash_omr::Network;
use zcash_omr_protocol::{
    display_hash,
    lightwalletd::{BlockId, BlockRange, CompactBlock, Empty, LightdInfo, TreeState, grpc::frame},
};
use zcash_protocol::consensus::{MAIN_NETWORK, NetworkUpgrade, Parameters, TEST_NETWORK};

use super::{App, Shared, caller::Caller, grpc::receive, problem::Refusal, upload::discard};
use crate::{Error, store::BlockStream};

pub(super) type Reply = Result<Response, Refusal>;

/// Nodes call regtest "test" too.
fn chain_name(network: Network) -> String {
    if network == Network::Main { "main" } else { "test" }.into()
}

fn height(block: &BlockId) -> Result<u32, Error> {
    let too_high = |_| Error::BadRequest(format!("the height {} is out of range", block.height));
    block.height.try_into().map_err(too_high)
}

pub(super) async fn get_lightd_info(State(app): Shared, request: Request) -> Reply {
    let (Empty {}, form) = receive(request).await?;
    let sapling = match app.store.network() {
        Network::Main => MAIN_NETWORK.activation_height(NetworkUpgrade::Sapling),
        Network::Test => TEST_NETWORK.activation_height(NetworkUpgrade::Sapling),
        Network::Regtest => None,
    };
    Ok(form.unary(&LightdInfo {
        version: env!("CARGO_PKG_VERSION").into(),
        vendor: "zcash-omr".into(),
        chain_name: chain_name(app.store.network()),
        sapling_activation_height: sapling.map_or(1, u64::from),
        block_height: app.store.tip().height.into(),
    }))
}

pub(super) async fn get_latest_block(State(app): Shared, request: Request) -> Reply {
    let (Empty {}, form) = receive(request).await?;
    let tip = app.store.tip();
    Ok(form.unary(&BlockId { height: tip.height.into(), hash: tip.hash.into() }))
}

pub(super) async fn get_tree_state(State(app): Shared, request: Request) -> Reply {
    let caller = Caller::of(&request);
    let (block, form) = receive::<BlockId>(request).await?;
    let hash = (!block.hash.is_empty()).then(|| <[u8; 32]>::try_from(&block.hash[..])).transpose();
    let hash = hash.map_err(|_| Error::BadRequest("a block's hash has 32 bytes".into()))?;
    let (store, height) = (app.store.clone(), height(&block)?);
    let trees = app.queue.briefly(&caller, move || store.trees(height, hash)).await?;
    let [sapling_tree, orchard_tree, ironwood_tree] = trees.final_states.0.map(hex::encode);
    Ok(form.unary(&TreeState {
        network: chain_name(app.store.network()),
        height: trees.mark.height.into(),
        hash: display_hash(&trees.mark.hash),
        time: trees.mark.time,
        sapling_tree,
        orchard_tree,
        ironwood_tree,
    }))
}

/// A page is read only when the client has taken the one before, so a range of any length needs little memory.
pub(super) async fn get_block_range(State(app): Shared, request: Request) -> Reply {
    let caller = Caller::of(&request);
    let (range, form) = receive::<BlockRange>(request).await?;
    let bound = |block: Option<BlockId>| match block {
        Some(block) if block.hash.is_empty() => height(&block),
        _ => Err(Error::BadRequest("a range needs a start and an end, each by its height".into())),
    };
    let mut blocks = BlockStream::new(bound(range.start)?, bound(range.end)?);
    // Read before the response starts, so that the metrics count its refusal.
    let first = next_page(&app, &caller, &mut blocks).await?.unwrap_or_default();
    let rest = stream::try_unfold((app, caller, blocks), |(app, caller, mut blocks)| async move {
        Ok(next_page(&app, &caller, &mut blocks).await?.map(|page| (page, (app, caller, blocks))))
    });
    Ok(form.streaming(stream::once(ready(Ok(first))).chain(rest)))
}

/// The next blocks, each in its frame.
async fn next_page(
    app: &App,
    caller: &Caller,
    blocks: &mut BlockStream,
) -> Result<Option<Bytes>, Refusal> {
    let Some(page) = blocks.next_page(&app.store)? else { return Ok(None) };
    let (store, is_descending, memory) = (app.store.clone(), blocks.is_descending(), page.memory());
    let read = move || {
        let mut blocks = store.compact_blocks(&page)?;
        if is_descending {
            blocks.reverse();
        }
        let frames = blocks.into_iter().map(|block| frame(&CompactBlock::from(&block)));
        Ok(frames.collect::<Vec<_>>().concat())
    };
    app.queue.download(caller, memory, read).await.map(Some)
}

pub(super) async fn unimplemented(body: Body) -> Refusal {
    discard(body).await;
    Refusal::new(
        StatusCode::NOT_IMPLEMENTED,
        "unimplemented",
        "a detector serves only GetLightdInfo, GetLatestBlock, GetBlockRange, GetTreeState, \
         GetMempoolTx and SendTransaction",
    )
}
