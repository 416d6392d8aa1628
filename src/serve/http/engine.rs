//! `POST /v1/CALL`: the engine, for hooks, commands and stdio servers on other machines.

use axum::{
    Extension, Json,
    body::Bytes,
    extract::Path,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};

use super::layers::{LogEntry, NO_DATABASE, Refusal, use_database};
use crate::{
    library::TraceStore,
    store::link::protocol::{CLOCK_HEADER, REQUEST_HEADER},
};

pub(super) async fn call(
    Path(name): Path<String>,
    Extension(store): Extension<TraceStore>,
    Extension(entry): Extension<LogEntry>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Refusal> {
    let answer = use_database(&entry, move || {
        let header = |name| headers.get(name)?.to_str().ok();
        let senders_time = header(CLOCK_HEADER).and_then(|time| time.parse().ok());
        Ok(store.engine.direct()?.serve(&name, &body, header(REQUEST_HEADER), senders_time))
    });
    Ok(match answer.await? {
        Ok(reply) => Json(reply).into_response(),
        Err((status, failure)) => {
            let status = StatusCode::from_u16(status).unwrap_or(NO_DATABASE.0);
            if status == NO_DATABASE.0 {
                entry.set("error", failure.error.message.as_str());
            }
            (status, Json(failure)).into_response()
        }
    })
}
