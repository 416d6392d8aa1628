//! Revision 2025-03-26 lets a client send an array of messages, which rmcp refuses.

use axum::{
    body::{Body, to_bytes},
    extract::Request,
    http::{StatusCode, header::CONTENT_TYPE, request::Parts},
    middleware::Next,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json, value::RawValue};

use crate::base::limits::{MESSAGE_BYTES, MESSAGES_IN_A_BATCH};

/// Once the replies come to this much, the remaining calls are refused rather than run.
const MOST_REPLY_BYTES: usize = 4 * MESSAGE_BYTES;

/// Sends a request on. The messages of a batch go one at a time, and their replies are joined.
pub(super) async fn pass_on(head: Parts, body: Vec<u8>, next: Next) -> Response {
    let is_batch = head.uri.path().starts_with("/mcp") && body.trim_ascii_start().starts_with(b"[");
    let batch = is_batch.then(|| serde_json::from_slice::<Vec<Box<RawValue>>>(&body));
    let Some(messages) =
        batch.and_then(Result::ok).filter(|it| (1..=MESSAGES_IN_A_BATCH).contains(&it.len()))
    else {
        return next.run(Request::from_parts(head, Body::from(body))).await;
    };
    let mut replies = Vec::<String>::new();
    for message in messages {
        let refusal = |text: &str| {
            let id = serde_json::from_str::<Value>(message.get())
                .ok()
                .and_then(|mut it| Some(it.get_mut("id")?.take()));
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32600, "message": text}}).to_string()
        };
        if replies.iter().map(String::len).sum::<usize>() > MOST_REPLY_BYTES {
            replies.push(refusal("The batch's replies are too large: send this message on its own"));
            continue;
        }
        let response =
            next.clone().run(Request::from_parts(head.clone(), Body::from(message.get().to_owned()))).await;
        if response.status() != StatusCode::ACCEPTED {
            let reply = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
            replies.push(match serde_json::from_slice::<&RawValue>(&reply) {
                Ok(reply) => reply.get().to_owned(),
                Err(_) => refusal("This is not a valid JSON-RPC 2.0 message for MCP"),
            });
        }
    }
    if replies.is_empty() {
        return StatusCode::ACCEPTED.into_response();
    }
    ([(CONTENT_TYPE, "application/json")], format!("[{}]", replies.join(","))).into_response()
}
