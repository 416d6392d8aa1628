//! How to open a store.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use super::TraceStore;
use crate::{
    advice::{Caller, state::State},
    base::error::{Error, Result},
    project::{
        PathStart, Workspace,
        location::{Location, Locator},
        name as project_name,
    },
    store::{Link, engine, engine::Clock},
};

pub(crate) const OVERRIDDEN_TOKEN: &str =
    "STIGMERGY_TOKEN is used instead of the token that this clone saved, and may lead to another project";

/// Settings for opening a [`TraceStore`].
///
/// ```
/// use std::time::{Duration, UNIX_EPOCH};
/// use stigmergy_mcp::{Deposit, OpenOptions, TraceType};
///
/// let noon = UNIX_EPOCH + Duration::from_secs(1_800_000_000);
/// let store = OpenOptions::new().directory(".").clock(move || noon).open(":memory:")?;
/// let trace = store.deposit(Deposit::new("src/a.rs", "Slow", "alice", TraceType::Info))?;
/// assert_eq!(trace.created_at(), noon);
/// # Ok::<(), stigmergy_mcp::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct OpenOptions {
    directory: Option<PathBuf>,
    pub(crate) project: Option<String>,
    /// Where hooks keep their state when there is neither a git directory nor a file to put it beside.
    pub(crate) home: Option<PathBuf>,
    pub(crate) database: engine::Options,
}

impl OpenOptions {
    /// The defaults: the system's clock, and no directory.
    pub fn new() -> Self {
        Self { directory: None, project: None, home: None, database: engine::Options::default() }
    }

    /// Replaces the clock, for tests and simulations.
    pub fn clock(mut self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        self.database.clock = Clock::injected(clock);
        self
    }

    /// A directory of the project. With it, absolute paths in any worktree become areas, and
    /// briefings tell when a file has changed or moved. Without it, no project file is read.
    pub fn directory(self, directory: impl Into<PathBuf>) -> Self {
        Self { directory: Some(directory.into()), ..self }
    }

    /// Which project to open in PostgreSQL, where many share a database. A file holds only one. The
    /// default is that of the [`directory`](Self::directory), as on the command line, or else `default`.
    ///
    /// ```no_run
    /// let options = stigmergy_mcp::OpenOptions::new().project("example.com/team/app");
    /// let store = options.open("postgres://agents@db.example.com/marks?sslmode=verify-full")?;
    /// # Ok::<(), stigmergy_mcp::Error>(())
    /// ```
    pub fn project(self, project: impl Into<String>) -> Self {
        Self { project: Some(project.into()), ..self }
    }

    /// The token for a `serve --http` server, which also decides the project. Opening sends nothing, so a
    /// wrong address or token shows at the first call. It needs the feature `remote`.
    ///
    /// ```no_run
    /// let token = std::env::var("STIGMERGY_TOKEN")?;
    /// let store = stigmergy_mcp::OpenOptions::new().token(token).open("https://marks.example.com")?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.database.token = Some(token.into());
        self
    }

    /// Waits for the disk on each write to a file, so that a power cut cannot undo it. It is off by
    /// default; a crash of the process loses nothing either way.
    pub fn sync_every_write(mut self, sync_every_write: bool) -> Self {
        self.database.sync_every_write = sync_every_write;
        self
    }

    /// Opens a store as [`TraceStore::open`] does, and fails as it does.
    pub fn open(&self, location: impl AsRef<Path>) -> Result<TraceStore> {
        let workspace = self.directory.as_deref().map(|directory| Workspace::at(directory, PathStart::Root));
        let location = match Location::parse(location.as_ref()) {
            Location::File(path) => Location::File(
                std::path::absolute(&path).map_err(|cause| Error::file("open the store", &path, cause))?,
            ),
            other => other,
        };
        self.open_at(location, workspace.transpose()?.unwrap_or_default())
    }

    /// A file's path must be absolute.
    pub(crate) fn open_at(&self, location: Location, workspace: Workspace) -> Result<TraceStore> {
        let engine = self.open_engine(location.clone(), &workspace)?;
        Ok(TraceStore { engine, caller: self.caller_at(&location, workspace), neighbours: None })
    }

    /// The token and project that were given are for the caller's own store alone.
    pub(crate) fn for_another_project(mut self) -> Self {
        (self.project, self.database.token, self.database.create) = (None, None, false);
        self
    }

    /// A token that was given comes before the one that `init` saved.
    pub(crate) fn use_saved_token(&mut self, locator: &Locator, location: &Location) {
        self.database.token = self.database.token.take().or_else(|| locator.saved_token(location));
    }

    pub(crate) fn overrides_saved_token(&self, locator: &Locator, location: &Location) -> bool {
        let given = self.database.token.as_ref();
        given.is_some_and(|given| locator.saved_token(location).is_some_and(|saved| saved != *given))
    }

    pub(crate) fn open_engine(&self, location: Location, workspace: &Workspace) -> Result<Link> {
        Link::open(
            location,
            || project_name::of(self.project.as_deref(), workspace),
            &self.database_in(workspace),
        )
    }

    pub(crate) fn caller_at(&self, location: &Location, workspace: Workspace) -> Caller {
        // Hooks speak only for calls on their own machine, so a handle without a disk listens to none.
        let state = workspace
            .root()
            .and_then(|_| State::of(location, self.project.as_deref(), &workspace, self.home.as_deref()));
        Caller::new(workspace, state, location.is_shared().then(|| location.clone()))
    }

    /// The database's options, which read the original's areas as paths of this project.
    pub(crate) fn database_in(&self, workspace: &Workspace) -> engine::Options {
        let workspace = workspace.clone();
        engine::Options {
            clean_area: Arc::new(move |area| workspace.stored_area(area)),
            ..self.database.clone()
        }
    }
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for OpenOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenOptions").field("directory", &self.directory).finish_non_exhaustive()
    }
}
