//! The routes of `serve --http`, and the layers that stand before each.

use std::{sync::Arc, time::Duration};

use axum::{
    Extension, Json, Router,
    extract::{DefaultBodyLimit, State},
    middleware::from_fn_with_state,
    routing::{any, post},
};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    ServerState, engine, layers,
    layers::{HttpRefusal, NO_DATABASE, NOT_FOUND, RequestLog},
    mcp,
};
use crate::{base::limits::MESSAGE_BYTES, serve::Server};

const HEALTH_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) fn router(server: Server, state: Arc<ServerState>) -> Router {
    let mcp = mcp::service(server);
    let engine = post(engine::call).layer(DefaultBodyLimit::max(MESSAGE_BYTES));
    Router::new()
        .route_service("/mcp", mcp.clone())
        .route_service("/mcp/", mcp)
        .route("/v1/{call}", engine.clone())
        .route("/v1/{protocol}/{call}", engine)
        // The routes above find their caller's store as `Extension<TraceStore>`.
        .route_layer(from_fn_with_state(state.clone(), layers::admit))
        .route("/healthz", any(health))
        .fallback(async || NOT_FOUND)
        .layer(from_fn_with_state(state.clone(), layers::log_request))
        .with_state(state)
}

async fn health(
    State(state): State<Arc<ServerState>>,
    Extension(entry): Extension<RequestLog>,
) -> Result<Json<Value>, HttpRefusal> {
    let check = async {
        let (lock, store) = (state.health_check.clone().lock_owned().await, state.store.clone());
        layers::use_database(&entry, move || store.engine.now().map(|_| drop(lock))).await
    };
    timeout(HEALTH_TIMEOUT, check).await.map_err(|_| NO_DATABASE)??;
    Ok(Json(json!({"status": "ok"})))
}
