//! The MCP server: five tools on a store.

#[cfg(feature = "cli")]
pub(crate) mod client;
mod following;
mod handler;
#[cfg(feature = "http")]
pub(crate) mod http;
mod lines;
mod schema;
mod stdio;
pub(crate) mod tools;
#[cfg(feature = "cli")]
pub(crate) mod web;

use std::{
    fmt, io,
    io::{Read, Write},
    sync::Arc,
};

use self::following::Following;
use crate::{
    base::error::{Error, Result},
    library::TraceStore,
    notes::call_key::CallKey,
};

/// The form of replies to calls that do not give `max_tokens`. [`Server`] has an example.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Replies {
    /// The original's JSON.
    #[default]
    Json,
    /// Briefings of 600 tokens, and one-line confirmations.
    Brief,
}

/// Which tools a client is told of.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ToolListing {
    #[default]
    Full,
    /// Few and short, for an agent whose hooks bring it the notes.
    Lean,
}

/// Serves a store to an MCP client.
///
/// ```
/// use std::io::{Read, pipe};
/// use stigmergy_mcp::{Replies, Server, TraceStore};
///
/// let request = br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
/// let (mut replies, output) = pipe()?;
/// Server::new(TraceStore::open(":memory:")?).replies(Replies::Brief).serve(&request[..], output)?;
///
/// let mut reply = String::new();
/// replies.read_to_string(&mut reply)?;
/// assert!(reply.contains(r#""id":1,"result""#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Server {
    store: TraceStore,
    replies: Replies,
    listing: ToolListing,
    following: Option<Arc<Following>>,
    roaming: Option<Roaming>,
}

/// Opens the store of the project that a call comes from, if that is known.
#[derive(Clone)]
struct Roaming(Arc<OpenForCall>);

type OpenForCall = dyn Fn(&CallKey) -> Option<Result<TraceStore>> + Send + Sync;

impl fmt::Debug for Roaming {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Roaming")
    }
}

impl Server {
    /// A server on a store that the caller opened, and may go on using through a clone.
    pub fn new(store: TraceStore) -> Self {
        Self {
            store,
            replies: Replies::default(),
            listing: ToolListing::default(),
            following: None,
            roaming: None,
        }
    }

    /// A server that opens its store again whenever the file `settings` is rewritten.
    #[cfg(feature = "cli")]
    pub(crate) fn following(
        settings: std::path::PathBuf,
        open: impl Fn() -> Result<TraceStore> + Send + Sync + 'static,
    ) -> Result<Self> {
        let following = Following::new(settings, open)?;
        let server = Self::new(following.store()?);
        Ok(Self { following: Some(Arc::new(following)), ..server })
    }

    /// For a server that was started outside any project. `open` comes before its own store.
    pub(crate) fn roaming(
        self,
        open: impl Fn(&CallKey) -> Option<Result<TraceStore>> + Send + Sync + 'static,
    ) -> Self {
        Self { roaming: Some(Roaming(Arc::new(open))), ..self }
    }

    fn store_for(&self, call: &CallKey) -> Result<TraceStore> {
        self.roaming.as_ref().and_then(|Roaming(open)| open(call)).unwrap_or_else(|| self.store())
    }

    pub(crate) fn store(&self) -> Result<TraceStore> {
        self.following.as_ref().map_or_else(|| Ok(self.store.clone()), |following| following.store())
    }

    /// Sets the form of replies.
    pub fn replies(self, replies: Replies) -> Self {
        Self { replies, ..self }
    }

    pub(crate) fn listing(self, listing: ToolListing) -> Self {
        Self { listing, ..self }
    }

    /// Serves on standard input and output until the input ends.
    ///
    /// ```no_run
    /// stigmergy_mcp::Server::new(stigmergy_mcp::TraceStore::open("stigmergy.db")?).serve_stdio()?;
    /// # Ok::<(), stigmergy_mcp::Error>(())
    /// ```
    pub fn serve_stdio(self) -> Result<()> {
        self.serve(io::stdin(), io::stdout())
    }

    /// Serves a message a line, in order, and blocks until the input ends or the output is closed.
    /// Bad input is answered and never ends it. It fails only if a stream does.
    pub fn serve(self, input: impl Read + Send + 'static, output: impl Write + Send + 'static) -> Result<()> {
        let serve = move || stdio::serve(handler::ToolHandler(self), Box::new(input), Box::new(output));
        // A runtime cannot be started on a thread that is already in one.
        let served = if tokio::runtime::Handle::try_current().is_ok() {
            std::thread::spawn(serve).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        } else {
            serve()
        };
        served.map_err(|cause| {
            Error::unavailable(format!("the connection to the client failed: {cause}")).with_source(cause)
        })
    }
}
