//! Keeps a running server on the store that the repository uses now.
//!
//! A client starts its server once. Without this, the tools would go on with the old store or token after
//! an `init`, and say "No notes here" of files that the team has warned of.

use std::{
    fmt, fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::SystemTime,
};

use crate::{base::error::Result, library::TraceStore};

pub(super) struct Following {
    settings: PathBuf,
    open: Box<dyn Fn() -> Result<TraceStore> + Send + Sync>,
    /// The open store, with the time at which its settings were written.
    current: Mutex<(TraceStore, Option<SystemTime>)>,
}

impl Following {
    #[cfg(feature = "cli")]
    pub(super) fn new(
        settings: PathBuf,
        open: impl Fn() -> Result<TraceStore> + Send + Sync + 'static,
    ) -> Result<Self> {
        let written_at = written_at(&settings);
        Ok(Self { current: Mutex::new((open()?, written_at)), settings, open: Box::new(open) })
    }

    /// A store that fails to open is tried again at the next call.
    pub(super) fn store(&self) -> Result<TraceStore> {
        let written_at = written_at(&self.settings);
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if written_at.is_some() && written_at != current.1 {
            *current = ((self.open)()?, written_at);
        }
        Ok(current.0.clone())
    }
}

fn written_at(file: &Path) -> Option<SystemTime> {
    fs::metadata(file).and_then(|it| it.modified()).ok()
}

impl fmt::Debug for Following {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Following").field(&self.settings).finish()
    }
}
