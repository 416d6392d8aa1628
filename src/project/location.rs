//! Decides where the store is.

use std::path::{Path, PathBuf};

use super::{Workspace, settings::Settings, vetting};
use crate::{
    base::{
        error::{Error, Result},
        platform::paths::in_real_folder,
        text::one_line,
    },
    git::checkout::{Git, canonical},
};

pub(crate) const DEFAULT_FILE: &str = "stigmergy.db";

/// The endings of a database's files. `-pair` is ours, and the others are SQLite's.
pub(crate) const FILE_SUFFIXES: [&str; 5] = ["", "-wal", "-shm", "-journal", "-pair"];

/// A log whose database has gone is kept under this suffix. It belongs to no store.
pub(crate) const ORPHAN_SUFFIX: &str = "-orphan";
/// The rescue works on copies, because an old log corrupts a file that has been written since.
pub(crate) const ORPHAN_ADVICE: &str = "if you moved the store, get its last writes back by copying the moved file \
    to rescue.db and this one to rescue.db-wal, and running `stigmergy-mcp import rescue.db`; then delete it";

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Location {
    Memory,
    File(PathBuf),
    /// The URL may hold a password: never print it.
    Postgres(String),
    /// The address of a `serve --http` server, without `/mcp`.
    Server(String),
}

impl Location {
    pub(crate) fn parse(value: &Path) -> Self {
        match value.to_str() {
            Some(":memory:") => Self::Memory,
            Some(url)
                if let Some((scheme, rest)) = url.trim().split_once("://")
                    && ["http", "https"].iter().any(|web| scheme.eq_ignore_ascii_case(web)) =>
            {
                let rest = rest.trim_end_matches('/');
                Self::Server(format!(
                    "{}://{}",
                    scheme.to_ascii_lowercase(),
                    rest.strip_suffix("/mcp").unwrap_or(rest)
                ))
            }
            // A URL of another scheme is refused later. Taken as a path, its password would name a folder.
            Some(url) if is_meant_as_url(url) => Self::Postgres(url.into()),
            _ => Self::File(value.to_owned()),
        }
    }

    /// Whether other machines may use it too.
    pub(crate) fn is_shared(&self) -> bool {
        matches!(self, Self::Postgres(_) | Self::Server(_))
    }
}

fn is_meant_as_url(text: &str) -> bool {
    let first_segment = text.split(['/', '\\']).next().unwrap_or_default();
    let has_credentials = first_segment.split_once(':').is_some_and(|(_, rest)| rest.contains('@'));
    // One letter before `://` is a Windows drive.
    let has_scheme = text.split_once("://").is_some_and(|(scheme, _)| scheme.len() > 1);
    has_scheme
        || has_credentials
        || ["postgres:", "postgresql:"].iter().any(|start| text.starts_with(start))
        || text.contains("password=")
}

fn is_host_and_port(path: &Path) -> bool {
    let parts =
        path.to_str().filter(|text| !text.contains(['/', '\\'])).and_then(|text| text.rsplit_once(':'));
    parts.is_some_and(|(host, port)| host.len() > 1 && port.parse::<u16>().is_ok())
}

/// Everything that bears on where the store is.
#[derive(Clone)]
pub(crate) struct Locator {
    pub(crate) workspace: Workspace,
    /// The value of `--db` or `STIGMERGY_DB_PATH`.
    pub(crate) given: Option<PathBuf>,
    pub(crate) home: Option<PathBuf>,
}

impl Locator {
    /// The store is the first that applies: the given value, the repository's setting, the default file.
    pub(crate) fn locate(&self) -> Result<Location> {
        let value = match (&self.given, self.workspace.git()) {
            (Some(given), _) => given.clone(),
            (None, Some(git)) => match Settings::read(git)? {
                Some(settings) => settings.db.map_or_else(|| git.own_dir().join(DEFAULT_FILE), PathBuf::from),
                None => DEFAULT_FILE.into(),
            },
            (None, None) => self.workspace.check_repository().map(|()| DEFAULT_FILE.into())?,
        };
        Ok(match Location::parse(&value) {
            Location::File(path) if is_host_and_port(&path) && !self.absolute(&path)?.exists() => {
                let name = one_line(&path.to_string_lossy());
                return Err(Error::invalid(format!(
                    "{name} looks like a server's address without its scheme"
                ))
                .with_hint(format!("write https://{name} or http://{name}, or ./{name} for a file")));
            }
            Location::File(path) => Location::File(self.absolute(&path)?),
            other => other,
        })
    }

    /// Locates the store for a caller that may create it, and keeps its file out of `git status`.
    pub(crate) fn prepare(&self) -> Result<Location> {
        let location = self.locate()?;
        if let (Location::File(path), Some(git)) = (&location, self.workspace.git()) {
            vetting::check(git, path, vetting::Recheck::WhenIndexChanges)?;
            // A sandbox may make `.git` read-only. The store works all the same.
            let _ = git.exclude(&exclude_patterns(git, path));
        }
        Ok(location)
    }

    /// The token that `init` saved, provided that it was saved for this very server.
    pub(crate) fn saved_token(&self, location: &Location) -> Option<String> {
        let git = self.workspace.git().filter(|_| matches!(location, Location::Server(_)))?;
        let Settings { db, token, .. } = Settings::read(git).ok()??;
        token.filter(|_| db.is_some_and(|db| Location::parse(db.as_ref()) == *location))
    }

    /// Locates the store for a hook, which never creates one.
    pub(crate) fn existing(&self) -> Result<Option<Location>> {
        let location = self.locate()?;
        let usable = match &location {
            Location::Memory => false,
            Location::File(path) => {
                let vetted = |git| vetting::check(git, path, vetting::Recheck::WhenFileChanges).is_ok();
                path.exists() && self.workspace.git().is_none_or(vetted)
            }
            Location::Postgres(_) | Location::Server(_) => true,
        };
        Ok(usable.then_some(location))
    }

    /// An agent that steps into a submodule or a clone without a store is still at work on the project around it.
    pub(crate) fn nearest_with_store(&self) -> Result<Option<(Self, Location)>> {
        match self.existing()? {
            Some(location) => Ok(Some((self.clone(), location))),
            None => self.around().map_or(Ok(None), |outer| outer.nearest_with_store()),
        }
    }

    /// The locator of the project that this one is a part of.
    pub(crate) fn around(&self) -> Option<Self> {
        Some(Self { workspace: self.workspace.enclosing()?, ..self.clone() })
    }

    /// Databases that are not in use although they have the default name. The original left one
    /// wherever it was started.
    pub(crate) fn strays(&self, in_use: &Location) -> Vec<PathBuf> {
        let mut folders = self.workspace.git().map(Git::worktrees).unwrap_or_default();
        folders.extend(self.workspace.directory().map(Path::to_owned).filter(|here| !folders.contains(here)));
        let in_use = if let Location::File(path) = in_use { canonical(path).ok() } else { None };
        let files = folders.into_iter().map(|folder| folder.join(DEFAULT_FILE));
        files.filter(|file| file.is_file() && canonical(file).ok() != in_use).collect()
    }

    fn absolute(&self, path: &Path) -> Result<PathBuf> {
        let (start, rest) = match path.strip_prefix("~") {
            Ok(rest) => {
                let no_home = || {
                    Error::invalid("the store's path starts with ~, but HOME is not set")
                        .with_hint("give the full path")
                };
                (self.home.clone().ok_or_else(no_home)?, rest)
            }
            Err(_) if path.is_absolute() => return Ok(path.to_owned()),
            Err(_) => {
                let directory = || self.workspace.root().unwrap_or(Path::new("")).to_owned();
                (self.workspace.git().map_or_else(directory, Git::main_root), path)
            }
        };
        Ok(start.join(rest).components().collect())
    }
}

/// Refuses a default file that came with the repository or is a link, and writes nothing.
pub(crate) fn vet(git: &Git, path: &Path) -> Result<()> {
    vetting::check(git, path, vetting::Recheck::Always)
}

/// Deletes what it can of a database and its companions. What stays is reported as a stray.
pub(crate) fn delete(path: &Path) {
    if std::fs::remove_file(path).is_ok() {
        FILE_SUFFIXES[1..].iter().for_each(|suffix| drop(std::fs::remove_file(companion(path, suffix))));
    }
}

/// The file beside a database whose name ends in one of `FILE_SUFFIXES`.
pub(crate) fn companion(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn exclude_patterns(git: &Git, path: &Path) -> Vec<String> {
    let path = in_real_folder(path);
    if path.starts_with(&git.common_dir) {
        return Vec::new();
    }
    let roots = git.worktrees();
    let from_roots = roots.iter().filter_map(|root| path.strip_prefix(root).ok());
    let Some(relative) = from_roots.min_by_key(|relative| relative.as_os_str().len()) else {
        return Vec::new();
    };
    let mut pattern = String::new();
    for segment in relative {
        pattern.push('/');
        for character in segment.to_string_lossy().chars() {
            pattern.extend("\\*?[ ".contains(character).then_some('\\').into_iter().chain([character]));
        }
    }
    FILE_SUFFIXES.iter().chain([&ORPHAN_SUFFIX]).map(|suffix| format!("{pattern}{suffix}")).collect()
}
