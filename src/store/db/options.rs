//! How to open a database.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use crate::{
    base::{error::Result, time, time::Millis},
    notes::area::Area,
};

#[derive(Clone)]
pub(crate) struct Options {
    pub(crate) clock: Clock,
    pub(crate) sync_every_write: bool,
    /// Whether opening makes a missing database, and migrates the original's. Hooks leave that to others.
    pub(crate) create: bool,
    /// The file is missing. It reads as empty until it is there, and only a write makes it.
    pub(crate) awaits_file: bool,
    /// Whether to open even if the database cannot be used yet.
    pub(crate) may_be_down: bool,
    /// The process is one of many that each live for a moment, so closing must be quick.
    pub(crate) is_for_hook: bool,
    /// How long to wait for the database before giving up on a call.
    pub(crate) timeout: Duration,
    /// What a server is to be shown.
    #[cfg_attr(not(feature = "remote"), allow(dead_code))]
    pub(crate) token: Option<String>,
    /// Says where the file is now, once the open one has been deleted or replaced.
    pub(crate) relocate: Option<Arc<dyn Fn() -> Result<PathBuf> + Send + Sync>>,
    /// Cleans the areas in a database of the original, which kept them as they were typed.
    pub(crate) clean_area: Arc<dyn Fn(&str) -> Area + Send + Sync>,
    /// Hears of rows done and rows in all.
    pub(crate) on_migration: Arc<dyn Fn(u64, u64) + Send + Sync>,
    /// Hears of what opening came upon, for whoever runs the process.
    pub(crate) on_notice: fn(&str),
}

impl Default for Options {
    fn default() -> Self {
        Self {
            clock: Clock::default(),
            sync_every_write: false,
            create: true,
            awaits_file: false,
            may_be_down: false,
            is_for_hook: false,
            timeout: Duration::from_secs(10),
            token: None,
            relocate: None,
            clean_area: Arc::new(Area::clean),
            on_migration: Arc::new(|_, _| {}),
            on_notice: |_| {},
        }
    }
}

/// The system's clock, unless a test or a simulation has injected another.
#[derive(Clone, Default)]
pub(crate) struct Clock(Option<Arc<dyn Fn() -> SystemTime + Send + Sync>>);

impl Clock {
    pub(crate) fn injected(clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(clock)))
    }

    pub(crate) fn now(&self) -> Millis {
        time::from_system(self.0.as_ref().map_or_else(SystemTime::now, |clock| clock()))
    }

    /// The time of a transaction, and how far that is ahead of this machine's. A database that serves
    /// several machines gives them its own time, so that they agree.
    pub(super) fn in_database(&self, database_clock: Option<Millis>) -> (Millis, Millis) {
        let here = self.now();
        let now = database_clock.filter(|_| self.0.is_none()).unwrap_or(here);
        (now, now - here)
    }
}
