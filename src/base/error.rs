//! The one error type: a cause, the next step where there is one, and what lay beneath.

use std::{fmt, io, panic::AssertUnwindSafe, path::Path, sync::Arc};

/// The result of any operation of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Source = Arc<AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>>;

/// A failure, with a message that a person or a model can act on. Where the system or the database
/// reported it, their error is its [`source`](std::error::Error::source).
///
/// ```
/// use stigmergy_mcp::{ErrorKind, TraceStore};
///
/// let error = TraceStore::open(":memory:")?.reinforce("nothing", 0.1).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::NotFound);
/// assert_eq!(error.to_string(), "Trace not found: nothing");
/// # Ok::<(), stigmergy_mcp::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    source: Option<Source>,
}

/// What sort of failure an [`Error`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument is empty, out of range, too large or ambiguous.
    Invalid,
    /// No trace has that id.
    NotFound,
    /// A file or database is not one that this version can use. It was left untouched.
    Refused,
    /// The store or a stream could not be read or written. The same call may work later.
    Unavailable,
}

impl Error {
    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What went wrong, without the next step.
    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// Adds the next step, as an imperative without a full stop. With a capital it is a sentence of its own.
    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// The message must make sense without it, since only a library's user sees the source.
    pub(crate) fn with_source(self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(AssertUnwindSafe(Box::new(source)))), ..self }
    }

    /// For a caller who is not to learn where the store is.
    pub(crate) fn without(self, place: &str) -> Self {
        Self { message: self.message.replace(place, "behind this server"), ..self }
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, source: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn trace_not_found(id: &str) -> Self {
        Self::new(ErrorKind::NotFound, format!("Trace not found: {id}"))
    }

    pub(crate) fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    pub(crate) fn too_new(store: impl fmt::Display, found: i64, known: i64) -> Self {
        Self::refused(format!(
            "{store} has format {found}, which is newer than this program's {known}, and was left untouched"
        ))
        .with_hint("upgrade stigmergy-mcp")
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    pub(crate) fn file(verb: &str, path: &Path, cause: io::Error) -> Self {
        Self::unavailable(format!("cannot {verb} {}: {cause}", path.display())).with_source(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match &self.hint {
            Some(hint) if hint.starts_with(char::is_uppercase) => write!(f, ". {hint}"),
            Some(hint) => write!(f, ": {hint}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_ref()?.0.as_ref())
    }
}
