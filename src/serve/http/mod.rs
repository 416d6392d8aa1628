//! Streamable HTTP. Nothing about a caller outlives a request, so any replica can answer any request.

mod batch;
mod engine;
mod layers;
mod mcp;
mod routes;

use std::{
    io,
    net::{SocketAddr, TcpListener},
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};
use tokio::{runtime, sync::Mutex};

use super::{
    Server,
    web::{
        guard::AllowList,
        listener::{HttpListener, Log},
    },
};
use crate::{
    base::error::{Error, Result},
    library::TraceStore,
    store::engine::TokenReach,
};

pub(crate) struct HttpSettings {
    pub(crate) address: SocketAddr,
    pub(crate) reach: TokenReach,
    pub(crate) allowed: AllowList,
    pub(crate) log: Log,
}

struct ServerState {
    settings: HttpSettings,
    store: TraceStore,
    /// Once this is set it stays, so that a wiped database does not open the server to everyone.
    needs_token: AtomicBool,
    /// Anyone may ask for the server's health, so only one check at a time reaches the database.
    health_check: Arc<Mutex<()>>,
}

/// Serves until SIGINT or SIGTERM, and then finishes the requests under way.
pub(crate) fn serve(server: Server, settings: HttpSettings) -> Result<()> {
    let HttpSettings { address, reach, log, .. } = settings;
    let store = server.store.clone();
    // A further host's name leads here through a proxy, even where the address is on loopback.
    let is_public = !address.ip().to_canonical().is_loopback() || !settings.allowed.hosts.is_empty();
    if is_public && !store.engine.direct()?.has_live_token(reach)? {
        return Err(Error::refused("other machines could reach this server, and there is no token")
            .with_hint(
                "run `stigmergy-mcp token create NAME` first, or serve on 127.0.0.1 without --allow-host",
            ));
    }
    let needs_token = is_public || store.engine.direct()?.ever_had_token(reach)?;
    let failed = |cause: io::Error| {
        Error::unavailable(format!("cannot serve on {address}: {cause}"))
            .with_hint("Try another address")
            .with_source(cause)
    };
    let (socket, stop) = (TcpListener::bind(address).map_err(failed)?, Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, stop.clone()).map_err(failed)?;
    }
    let fields = json!({
        "url": format!("http://{}/mcp", socket.local_addr().map_err(failed)?),
        "store": store.engine.describe(),
        "project": store.engine.project(),
        "serves_every_project": reach == TokenReach::EveryProject,
        "needs_token": needs_token,
    });
    log("listening", fields);
    let state =
        ServerState { settings, store, needs_token: needs_token.into(), health_check: Arc::default() };
    let router = routes::router(server, Arc::new(state));
    HttpListener { router, max_head_bytes: 64 * 1024, stop_timeout: Duration::from_secs(15), log }
        .run(socket, &mut runtime::Builder::new_multi_thread(), &stop)
        .map_err(failed)
}
