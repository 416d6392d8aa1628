//! A path as git spells it: from the root, with forward slashes.

use std::{borrow::Borrow, fmt, ops::Deref, path::Path};

use serde::{Deserialize, Serialize};

use crate::base::platform::{SYSTEM, paths};

/// Every character is a part of the name, even a `*` or a `:12` at its end.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct RepoPath(pub(super) String);

impl RepoPath {
    /// There is none for a text that could lead out of the worktree, or into git's own folder.
    pub(crate) fn new(text: &str) -> Option<Self> {
        paths::stays_below(text, SYSTEM).then(|| Self(text.to_owned()))
    }

    /// The path of a file below a worktree's root.
    pub(crate) fn below(root: &Path, file: &Path) -> Option<Self> {
        Self::new(&paths::as_in_git(file.strip_prefix(root).ok()?.to_str()?, SYSTEM))
    }

    /// The path of an entry of a folder. The root is the empty folder.
    pub(crate) fn inside(folder: &str, name: &str) -> Self {
        Self(if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") })
    }

    /// The folder that holds it, which is empty for the root.
    pub(crate) fn folder(&self) -> &str {
        self.0.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub(crate) fn name(&self) -> &str {
        last_part(self)
    }

    /// Whether it lies in a folder, at any depth.
    pub(crate) fn is_below(&self, folder: &str) -> bool {
        folder.is_empty() || self.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
    }
}

impl Deref for RepoPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for RepoPath {
    fn borrow(&self) -> &str {
        self
    }
}

impl AsRef<Path> for RepoPath {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The folders on the way to a path, the outermost first.
pub(crate) fn folders_above(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

pub(crate) fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
