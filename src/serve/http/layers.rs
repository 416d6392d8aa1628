//! The middleware of `serve --http`, in the order in which a request meets it.

use std::{
    sync::{Arc, Mutex, PoisonError, atomic::Ordering},
    time::{Duration, Instant},
};

use axum::{
    Extension, Json,
    body::{Body, HttpBody},
    extract::{Request, State},
    http::{Method, StatusCode, Version, header, request::Parts},
    middleware::Next,
    response::{IntoResponse, Response},
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde_json::{Map, Value, json};
use tokio::time::timeout;

use super::{ServerState, batch};
use crate::{
    base::{error::Result, json::mend_surrogates, limits::MESSAGE_BYTES, text::excerpt},
    library::TraceStore,
    serve::web::{blocking, guard::Forbidden, listener::Addresses},
    store::link::protocol::{PROTOCOL, PROTOCOL_HEADER, VERSION, VERSION_HEADER},
};

/// A proxy that rewrites `Host` needs no `--allow-host`. It shows in these, and its callers need a token.
const PROXY_HEADERS: [&str; 7] = [
    "forwarded",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
    "cf-connecting-ip",
    "via",
];

const BODY_TIMEOUT: Duration = Duration::from_secs(15);

/// A status and a message, which are sent as a JSON-RPC error.
pub(super) struct HttpRefusal(pub(super) StatusCode, pub(super) &'static str);

const NO_TOKEN: HttpRefusal = HttpRefusal(
    StatusCode::UNAUTHORIZED,
    "A valid token is needed, as `Authorization: Bearer TOKEN`. `stigmergy-mcp token create NAME` makes one.",
);
pub(super) const NO_DATABASE: HttpRefusal = HttpRefusal(
    StatusCode::SERVICE_UNAVAILABLE,
    "The server cannot use its database. Try again; its log says why.",
);
pub(super) const NOT_FOUND: HttpRefusal = HttpRefusal(StatusCode::NOT_FOUND, "Not found. MCP is at /mcp.");
const TOO_LARGE: HttpRefusal =
    HttpRefusal(StatusCode::PAYLOAD_TOO_LARGE, "The message is larger than 4 MiB: send less.");

impl IntoResponse for HttpRefusal {
    fn into_response(self) -> Response {
        let Self(status, message) = self;
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, challenge, Json(json!({"jsonrpc": "2.0", "error": {"code": -32000, "message": message}})))
            .into_response()
    }
}

/// A request's line in the log. It is an extension of the request, so that any layer or route can add to it.
#[derive(Clone, Default)]
pub(super) struct RequestLog(Arc<Mutex<Map<String, Value>>>);

impl RequestLog {
    pub(super) fn set(&self, field: &str, value: impl Into<Value>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(field.to_owned(), value.into());
    }
}

pub(super) async fn log_request(
    State(state): State<Arc<ServerState>>,
    Extension(addresses): Extension<Addresses>,
    mut request: Request,
    next: Next,
) -> Response {
    let (started, entry) = (Instant::now(), RequestLog::default());
    let is_health_check = request.uri().path() == "/healthz";
    entry.set("peer", addresses.peer.to_string());
    entry.set("method", excerpt(request.method().as_str(), 16));
    entry.set("path", excerpt(request.uri().path(), 60));
    request.extensions_mut().insert(entry.clone());
    let mut response = next.run(request).await;
    response.headers_mut().insert(VERSION_HEADER, header::HeaderValue::from_static(VERSION));
    response.headers_mut().insert(PROTOCOL_HEADER, PROTOCOL.into());
    if !(is_health_check && response.status().is_success()) {
        entry.set("status", response.status().as_u16());
        entry.set("ms", started.elapsed().as_micros() as f64 / 1000.0);
        (state.settings.log)("request", json!(*entry.0));
    }
    response
}

/// Checks a request's host, origin and token, and reads its body. It is one layer, because axum copies all the
/// layers below each one for every request.
pub(super) async fn admit(
    State(state): State<Arc<ServerState>>,
    Extension(entry): Extension<RequestLog>,
    request: Request,
    next: Next,
) -> Result<Response, HttpRefusal> {
    state.settings.allowed.check(&request).map_err(|header| {
        let message = match header {
            Forbidden::Host => {
                "This Host is not allowed. If it is yours, start the server with --allow-host."
            }
            Forbidden::Origin => {
                "This Origin is not allowed. If it is yours, start the server with --allow-origin."
            }
        };
        HttpRefusal(StatusCode::FORBIDDEN, message)
    })?;
    let cors_headers = [
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, header::ORIGIN),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, header::ACCESS_CONTROL_REQUEST_HEADERS),
    ]
    .map(|(granted, asked)| request.headers().get(asked).map(|value| (granted, value.clone())));
    let (mut head, body) = request.into_parts();
    let answer = async {
        // A browser sends OPTIONS, without a token, before it lets an allowed page call.
        if head.method == Method::OPTIONS {
            return Ok(Response::default());
        }
        let store = check_token(&state, &entry, &head).await?;
        head.extensions.insert(store);
        Ok::<_, HttpRefusal>(batch::pass_on(head, read_body(body).await?, next).await)
    };
    let mut response = answer.await.into_response();
    response.headers_mut().extend(cors_headers.into_iter().flatten());
    Ok(response)
}

/// Gives the store that the request's token leads to.
async fn check_token(
    state: &ServerState,
    entry: &RequestLog,
    head: &Parts,
) -> Result<TraceStore, HttpRefusal> {
    let (store, reach) = (state.store.clone(), state.settings.reach);
    if let Some(credentials) = head.headers.get(header::AUTHORIZATION) {
        let secret = match credentials.to_str().ok().and_then(|text| text.split_once(' ')) {
            Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => secret.trim().to_owned(),
            _ => return Err(NO_TOKEN),
        };
        let (store, token) =
            use_database(entry, move || store.admit(&secret, reach)).await?.ok_or(NO_TOKEN)?;
        state.needs_token.store(true, Ordering::Relaxed);
        entry.set("token", token.name);
        entry.set("project_number", store.engine.direct().map_or(0, |engine| engine.project_number()));
        Ok(store)
    } else if is_from_proxy(head) {
        Err(NO_TOKEN)
    } else if state.needs_token.load(Ordering::Relaxed)
        || use_database(entry, move || store.engine.direct()?.ever_had_token(reach)).await?
    {
        state.needs_token.store(true, Ordering::Relaxed);
        Err(NO_TOKEN)
    } else {
        state.store.for_anyone().map_err(|_| NO_DATABASE)
    }
}

/// A bare `proxy_pass` in nginx adds no header, but speaks HTTP/1.0, which no client of MCP does.
fn is_from_proxy(head: &Parts) -> bool {
    head.version == Version::HTTP_10 || PROXY_HEADERS.iter().any(|name| head.headers.contains_key(*name))
}

/// Reads the whole body, in bounded time and memory.
async fn read_body(mut body: Body) -> Result<Vec<u8>, HttpRefusal> {
    // A body this far over the limit is not worth reading to its end.
    if body.size_hint().lower() > 4 * MESSAGE_BYTES as u64 {
        return Err(TOO_LARGE);
    }
    let whole = async {
        match Limited::new(&mut body, MESSAGE_BYTES).collect().await {
            Ok(whole) => Ok(whole.to_bytes()),
            Err(cause) if cause.is::<LengthLimitError>() => {
                // axum's limit alone would close on a client that is still sending, and lose it the reply.
                let mut rest = Limited::new(body, 3 * MESSAGE_BYTES);
                while let Some(Ok(_)) = rest.frame().await {}
                Err(TOO_LARGE)
            }
            Err(_) => Err(HttpRefusal(StatusCode::BAD_REQUEST, "The message was cut short: send it again.")),
        }
    };
    let late = HttpRefusal(StatusCode::REQUEST_TIMEOUT, "The message did not arrive in time: send it again.");
    let bytes = timeout(BODY_TIMEOUT, whole).await.map_err(|_| late)??;
    Ok(mend_surrogates(&bytes).into_owned())
}

/// Runs a call to the store. A failure's cause goes only to the log, since the caller may be a stranger.
pub(super) async fn use_database<T: Send + 'static>(
    entry: &RequestLog,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T, HttpRefusal> {
    blocking(work).await.map_err(|error| {
        entry.set("error", error.to_string());
        NO_DATABASE
    })
}
