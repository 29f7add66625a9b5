//! The detector's routes.

mod activity;
mod caller;
mod chain;
mod connections;
mod constant;
#[cfg(feature = "directory")]
mod directory;
mod grpc;
mod lightwalletd;
mod operations;
mod pool;
mod problem;
mod rate;
mod relay;
mod slices;
mod turns;
mod upload;
#[cfg(feature = "vault")]
mod vault;
pub(crate) mod waiting;
mod work;

use std::{
    sync::{Arc, mpsc::Sender},
    time::Duration,
};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::{Query, State, rejection::QueryRejection},
    http::{
        HeaderMap, StatusCode,
        header::{AUTHORIZATION, RETRY_AFTER},
    },
    middleware::{from_fn, from_fn_with_state},
    routing::{any, get, post},
};
pub(crate) use connections::serve;
use governor::Quota;
use problem::Refusal;
use rate::Limiter;
use relay::Relay;
use tower_http::cors::{AllowHeaders, CorsLayer};
use upload::discard;
use work::{Queue, Upload};
use zcash_omr_protocol::{lightwalletd as calls, routes};

use crate::{
    Config,
    metrics::Metrics,
    source::Node,
    store::Store,
    subscriptions::Subscriptions,
    sweep::{Request, Rider},
    tokens::Token,
    usage::Usage,
};

struct App {
    store: Arc<Store>,
    subscriptions: Arc<Subscriptions>,
    orders: Sender<Rider>,
    metrics: Arc<Metrics>,
    queue: Queue,
    usage: Arc<Usage>,
    behind_proxy: bool,
    limiter: Option<Limiter>,
    #[cfg(feature = "directory")]
    directory: Arc<crate::directory::Directory>,
    names_limiter: Option<Limiter>,
    #[cfg(feature = "vault")]
    vaults: Arc<crate::vaults::Vaults>,
    /// `None` if blocks come from a folder.
    relay: Option<Relay>,
}

impl App {
    /// Waits for the sweep's answer. Dropping the future cancels the request.
    async fn sweep(
        &self,
        upload: &Upload,
        request: Request,
    ) -> Result<crate::error::Result<Vec<u8>>, Refusal> {
        let (rider, answer) = Rider::new(upload.caller.client, request);
        self.orders.send(rider).map_err(Refusal::internal)?;
        answer.await.map_err(Refusal::internal)
    }
}

/// The routes of protocol 1 whose successors have other bytes.
const RETIRED: [&str; 9] = [
    "/v1/blocks",
    "/v1/page",
    "/v1/records",
    "/v1/effects",
    "/v1/look-up",
    "/v1/digest",
    "/v1/fetch",
    "/v1/directory/start",
    "/v1/directory/step",
];

type Shared = State<Arc<App>>;
type Parameters<T> = Result<Query<T>, QueryRejection>;
type Answer = Result<Bytes, Refusal>;

pub(crate) fn router(
    config: &Config,
    store: Arc<Store>,
    subscriptions: Arc<Subscriptions>,
    orders: Sender<Rider>,
    usage: Arc<Usage>,
    metrics: Arc<Metrics>,
    node: Option<Node>,
) -> Router {
    let app = Arc::new(App {
        store,
        subscriptions,
        orders,
        metrics,
        queue: Queue::new(config.max_queue.into(), &usage),
        usage,
        behind_proxy: config.behind_proxy,
        limiter: config.rate_limit.map(|n| Limiter::new(Quota::per_minute(n), "requests a minute")),
        #[cfg(feature = "directory")]
        directory: Arc::new(crate::directory::Directory::open(&config.data_dir, config.network)),
        names_limiter: config
            .names_limit
            .map(|n| Limiter::new(Quota::per_hour(n), "names an hour")),
        #[cfg(feature = "vault")]
        vaults: Arc::new(crate::vaults::Vaults::new(config)),
        relay: node.map(|node| Relay::new(node, config.poll_interval)),
    });
    tokio::spawn(caller::forget_old(Arc::downgrade(&app)));
    // Any page may ask: nothing here depends on cookies. A wildcard would not cover `Authorization`.
    let cors = CorsLayer::permissive()
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([RETRY_AFTER])
        .max_age(Duration::from_secs(86_400));
    let retired = RETIRED.iter().fold(Router::new(), |all, path| all.route(path, any(retired)));
    #[cfg(feature = "directory")]
    let directory = directory::routes();
    #[cfg(not(feature = "directory"))]
    let directory = not_offered("/v2/directory/{call}", "directory");
    #[cfg(feature = "vault")]
    let vaults = vault::routes(&app.vaults);
    #[cfg(not(feature = "vault"))]
    let vaults = not_offered("/v1/vault/{call}", "vaults");
    Router::new()
        .route(routes::STATUS, get(chain::status))
        .route(routes::BLOCKS, get(chain::blocks))
        .route(routes::PAGE, get(chain::page))
        .route(routes::MARKERS, get(chain::markers))
        .route(routes::SHARDS, get(chain::shards))
        .route(routes::PIECES, get(chain::pieces))
        .route(routes::FETCH_PIECES, post(chain::fetch_pieces))
        .route(routes::SUMMARY, get(chain::summary))
        .route(routes::DETAILS, get(chain::details))
        .route(routes::FETCH_DETAILS, post(chain::fetch_details))
        .route(routes::DIGEST, post(chain::digest))
        .route(routes::FETCH, post(chain::fetch))
        .route(routes::SUBSCRIBE, post(constant::subscribe))
        .route(routes::KEY_CHUNK, post(constant::key_chunk))
        .route(routes::CONSTANT_DIGEST, post(constant::digest))
        .route(routes::UNSUBSCRIBE, post(constant::unsubscribe))
        .merge(directory)
        .merge(vaults)
        .route(calls::GET_LIGHTD_INFO, post(lightwalletd::get_lightd_info))
        .route(calls::GET_LATEST_BLOCK, post(lightwalletd::get_latest_block))
        .route(calls::GET_BLOCK_RANGE, post(lightwalletd::get_block_range))
        .route(calls::GET_TREE_STATE, post(lightwalletd::get_tree_state))
        .route(calls::GET_MEMPOOL_TX, post(relay::get_mempool_tx))
        .route(calls::SEND_TRANSACTION, post(relay::send_transaction))
        .route(&format!("{}{{call}}", calls::SERVICE), post(lightwalletd::unimplemented))
        .merge(retired)
        .route_layer(from_fn_with_state(app.clone(), caller::admit))
        .route_layer(from_fn_with_state(app.clone(), operations::count))
        .route_layer(from_fn(grpc::translate_refusal))
        .fallback(async || {
            Refusal::new(
                StatusCode::NOT_FOUND,
                "not_found",
                "no such route: check the detector's URL",
            )
        })
        .method_not_allowed_fallback(async || {
            Refusal::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "wrong_method",
                "the route takes another method",
            )
        })
        .layer(cors)
        // The operator's routes, which no page may read.
        .route("/healthz", get(operations::health))
        .route("/readyz", get(operations::readiness))
        .route("/metrics", get(operations::metrics))
        .with_state(app)
}

fn bearer(headers: &HeaderMap) -> Option<Token> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| Token::new(token))
}

/// Stands for the routes of a feature that this build lacks, and answers as if the operator had not set it up.
#[cfg(not(all(feature = "directory", feature = "vault")))]
fn not_offered(path: &str, what: &'static str) -> Router<Arc<App>> {
    let refuse = async move |body: Body| {
        discard(body).await;
        Refusal::from(crate::Error::NotOffered(what))
    };
    Router::new().route(path, post(refuse))
}

async fn retired(body: Body) -> Refusal {
    discard(body).await;
    Refusal::new(
        StatusCode::GONE,
        "upgrade_required",
        "this wallet speaks protocol 1, and the detector speaks protocol 2: upgrade the wallet's \
         zcash-omr, which keeps its saved state",
    )
}
