//! The library's face. Each call looks at the disk, asks the engine, and words what it gets.

#[cfg(feature = "cli")]
pub(crate) mod branch_table;
mod branches;
mod briefing;
mod caller;
mod claims;
mod neighbours;
mod options;
mod traces;

use std::{fmt, path::Path, sync::Arc};

#[cfg(feature = "cli")]
pub(crate) use options::OVERRIDDEN_TOKEN;
pub use options::OpenOptions;

use self::neighbours::Neighbours;
use crate::{advice::Caller, base::error::Result, project::Workspace, store::Link};

/// A store of traces and claims. Clones share it, and any number of threads and processes may use it.
///
/// Any method fails with [`Invalid`](crate::ErrorKind::Invalid) for an argument that is empty, out of
/// range or too large, and with [`Unavailable`](crate::ErrorKind::Unavailable) if the database cannot
/// be used. A call that fails changes nothing, unless its error says that PostgreSQL was lost in the
/// middle of a commit. The [crate's page](crate) has an example.
#[derive(Clone)]
pub struct TraceStore {
    pub(crate) engine: Link,
    pub(crate) caller: Caller,
    /// The stores of other projects, for a handle that sends calls on their files there.
    neighbours: Option<Arc<Neighbours>>,
}

impl TraceStore {
    /// Opens the store in a file, or a private one for `:memory:`. A missing file and its folders
    /// are made, and a database of the TypeScript original is migrated. [`OpenOptions`] has more.
    ///
    /// A `postgres://` URL opens the project `default` there: [`OpenOptions::project`] names another.
    /// An `https://` or `http://` address opens a `serve --http` server, with [`OpenOptions::token`].
    ///
    /// Fails with [`Refused`](crate::ErrorKind::Refused) for a newer format or a file that is not ours.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// let path = folder.path().join("marks/stigmergy.db");
    /// stigmergy_mcp::TraceStore::open(&path)?;
    /// assert!(path.exists());
    /// # Ok::<(), stigmergy_mcp::Error>(())
    /// ```
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        OpenOptions::new().open(location)
    }

    pub(crate) fn workspace(&self) -> &Workspace {
        &self.caller.workspace
    }
}

impl fmt::Debug for TraceStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TraceStore").field(&self.engine.describe()).finish()
    }
}
