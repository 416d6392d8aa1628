//! The one error type. Its message names the cause and, where there is one, the next step.

use std::{fmt, io, path::Path};

/// The result of any operation of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message that a person or a model can act on.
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

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Invalid, message: message.into() }
    }

    pub(crate) fn trace_not_found(id: &str) -> Self {
        Self { kind: ErrorKind::NotFound, message: format!("Trace not found: {id}") }
    }

    pub(crate) fn refused(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Refused, message: message.into() }
    }

    pub(crate) fn too_new(store: impl fmt::Display, found: i64, known: i64) -> Self {
        Self::refused(format!(
            "{store} has format {found}, which is newer than this program's {known}, and was left untouched: \
             upgrade stigmergy-mcp"
        ))
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Unavailable, message: message.into() }
    }

    pub(crate) fn followed_by(mut self, remark: Option<&str>) -> Self {
        self.message.extend(remark.into_iter().flat_map(|remark| ["\n", remark]));
        self
    }

    pub(crate) fn file(verb: &str, path: &Path, cause: io::Error) -> Self {
        Self::unavailable(format!("cannot {verb} {}: {cause}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
