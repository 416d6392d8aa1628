//! `POST /v1/PROTOCOL/CALL`: the engine, for hooks, commands and stdio servers on other machines.

use axum::{
    Extension, Json,
    body::Bytes,
    extract::Path,
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};

use super::layers::{HttpRefusal, NO_DATABASE, NOT_FOUND, RequestLog, use_database};
use crate::{
    library::TraceStore,
    store::link::{
        protocol,
        protocol::{CLOCK_HEADER, ErrorBody, REQUEST_HEADER},
    },
};

#[derive(serde::Deserialize)]
pub(super) struct CallPath {
    protocol: Option<String>,
    call: String,
}

pub(super) async fn call(
    Path(path): Path<CallPath>,
    Extension(store): Extension<TraceStore>,
    Extension(entry): Extension<RequestLog>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, HttpRefusal> {
    let clients_protocol = path.protocol.map_or(Ok(1), |number| number.parse()).map_err(|_| NOT_FOUND)?;
    let answer = use_database(&entry, move || {
        if let Err(mismatch) = protocol::check(clients_protocol) {
            return Ok(Err(ErrorBody::of(&mismatch)));
        }
        let header = |name| headers.get(name)?.to_str().ok();
        let senders_time = header(CLOCK_HEADER).and_then(|time| time.parse().ok());
        Ok(store.engine.direct()?.serve(&path.call, &body, header(REQUEST_HEADER), senders_time))
    });
    Ok(match answer.await? {
        Ok(reply) => ([(CONTENT_TYPE, "application/json")], reply).into_response(),
        Err((status, failure)) => {
            let status = StatusCode::from_u16(status).unwrap_or(NO_DATABASE.0);
            if status == NO_DATABASE.0 {
                entry.set("error", failure.error.message.as_str());
            }
            (status, Json(failure)).into_response()
        }
    })
}
