//! Carries rmcp's messages over a pair of blocking streams, one request at a time.
//!
//! The next line is read only when the last request has been answered. That keeps replies in order
//! and memory bounded, and all work on one thread, where Tokio's stdin would hop between two.
//!
//! rmcp's own transport refuses batches, and never answers a line that is not JSON, holds half an emoji, or
//! is too long and has its id last. The client would wait for ever.

use std::{
    collections::VecDeque,
    io,
    io::{BufReader, ErrorKind, Read, Write},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use rmcp::{
    ErrorData, RoleServer, ServiceExt,
    model::{CallToolRequest, ClientJsonRpcMessage, JsonRpcMessage, JsonRpcRequest, ServerJsonRpcMessage},
    transport::Transport,
};
use serde::de::IgnoredAny;
use serde_json::{Value, json, value::RawValue};
use tokio::sync::Notify;

use super::{handler::ToolHandler, lines, lines::InputLine};
use crate::base::{
    json::mend_surrogates,
    limits::{MESSAGE_BYTES, MESSAGES_IN_A_BATCH},
};

pub(super) fn serve(
    handler: ToolHandler,
    input: Box<dyn Read + Send>,
    output: Box<dyn Write + Send>,
) -> io::Result<()> {
    let streams =
        Streams { input: BufReader::new(input), output, batch: None, answering: false, ended: None };
    let transport = LineTransport { streams: Arc::new(Mutex::new(streams)), answered: Arc::default() };
    tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
        loop {
            // A bad opening message makes rmcp give up. The client may still send a good one.
            if let Ok(running) = handler.clone().serve(transport.clone()).await {
                running.waiting().await.map_err(io::Error::other)?;
            }
            let mut streams = transport.streams();
            streams.answering = false;
            match streams.ended.take() {
                Some(Err(cause))
                    if !matches!(cause.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) =>
                {
                    return Err(cause);
                }
                Some(_) => return Ok(()),
                None => {}
            }
        }
    })
}

#[derive(Clone)]
struct LineTransport {
    streams: Arc<Mutex<Streams>>,
    answered: Arc<Notify>,
}

struct Streams {
    input: BufReader<Box<dyn Read + Send>>,
    output: Box<dyn Write + Send>,
    batch: Option<Batch>,
    /// Whether a request has been handed to rmcp and not answered yet.
    answering: bool,
    /// How the streams ended, once the input has run out or either has failed.
    ended: Option<io::Result<()>>,
}

/// Revision 2025-03-26 lets a client send an array of messages, to be answered with an array.
struct Batch {
    waiting: VecDeque<Box<RawValue>>,
    replies: Vec<String>,
}

impl LineTransport {
    fn streams(&self) -> MutexGuard<'_, Streams> {
        self.streams.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Transport<RoleServer> for LineTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let mut streams = self.streams();
        streams.reply(crate::base::json::to_text(&message));
        if matches!(message, JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) {
            streams.answering = false;
            self.answered.notify_one();
        }
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.streams().answering {
            self.answered.notified().await;
        }
        // Lets the tasks of earlier messages finish before this thread blocks on the input.
        tokio::task::yield_now().await;
        let mut streams = self.streams();
        while streams.ended.is_none() {
            if let Some(message) = streams.next_message() {
                streams.answering = matches!(message, JsonRpcMessage::Request(_));
                return Some(message);
            }
        }
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Streams {
    /// Takes one step through the input. Not every step yields a message.
    fn next_message(&mut self) -> Option<ClientJsonRpcMessage> {
        if let Some(message) = self.batch.as_mut().and_then(|batch| batch.waiting.pop_front()) {
            return self.parse(message.get().as_bytes());
        }
        if let Some(Batch { replies, .. }) = self.batch.take().filter(|batch| !batch.replies.is_empty()) {
            self.reply(format!("[{}]", replies.join(",")));
        }
        match lines::read_line(&mut self.input) {
            Ok(Some(InputLine::Whole(line))) => {
                let line =
                    mend_surrogates(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii());
                // A batch is counted before it is kept, since each entry costs memory and may earn a reply.
                let entries =
                    line.starts_with(b"[").then(|| serde_json::from_slice::<Vec<IgnoredAny>>(&line));
                match entries.and_then(Result::ok).map(|entries| entries.len()) {
                    Some(1..=MESSAGES_IN_A_BATCH) => {
                        let waiting = serde_json::from_slice(&line).unwrap_or_default();
                        self.batch = Some(Batch { waiting, replies: Vec::new() });
                    }
                    Some(_) => self.refuse(
                        None,
                        ErrorData::invalid_request(
                            format!("A batch holds 1 to {MESSAGES_IN_A_BATCH} messages"),
                            None,
                        ),
                    ),
                    None if line.is_empty() => {}
                    None => return self.parse(&line),
                }
            }
            Ok(Some(InputLine::TooLong(id))) => {
                let limit = MESSAGE_BYTES >> 20;
                let message = format!("The message is larger than the limit of {limit} MiB: send less");
                self.refuse(id, ErrorData::invalid_request(message, None));
            }
            other => self.ended = Some(other.map(drop)),
        }
        None
    }

    fn parse(&mut self, text: &[u8]) -> Option<ClientJsonRpcMessage> {
        // rmcp tries each kind of request in turn, and a tool call comes after a dozen others.
        if let Ok(call) = serde_json::from_slice::<JsonRpcRequest<CallToolRequest>>(text) {
            return Some(JsonRpcMessage::request(call.request.into(), call.id));
        }
        let error = match serde_json::from_slice(text) {
            Ok(message) => return Some(message),
            Err(cause) if cause.is_data() => {
                ErrorData::invalid_request("This is not a valid JSON-RPC 2.0 message for MCP", None)
            }
            Err(cause) => ErrorData::parse_error(format!("This is not valid JSON: {cause}"), None),
        };
        self.refuse(lines::id_of(text), error);
        None
    }

    fn refuse(&mut self, id: Option<Value>, error: ErrorData) {
        let mut reply = json!({"jsonrpc": "2.0", "error": error});
        if let Some(id) = id {
            reply["id"] = id;
        }
        self.reply(reply.to_string());
    }

    fn reply(&mut self, mut message: String) {
        if let Some(batch) = &mut self.batch {
            return batch.replies.push(message);
        }
        message.push('\n');
        if let Err(cause) = self.output.write_all(message.as_bytes()).and_then(|()| self.output.flush()) {
            self.ended = Some(Err(cause));
        }
    }
}
