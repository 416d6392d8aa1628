//! Reads the layout of a git repository from its files.

use std::{
    fs,
    fs::OpenOptions,
    io,
    io::{Read, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::Cache;

/// A repository, as seen from one of its worktrees. All paths are canonical.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Git {
    /// This worktree's root, or the git directory where there is no worktree.
    pub(crate) root: PathBuf,
    /// The folder that holds this worktree's `HEAD` and index. It is the root where git has no worktree.
    pub(crate) git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub(crate) common_dir: PathBuf,
}

impl Git {
    pub(crate) fn has_worktree(&self) -> bool {
        self.root != self.git_dir
    }

    /// The main worktree's root. Where there is none, or the others cannot find it, the git directory.
    pub(crate) fn main_root(&self) -> PathBuf {
        if self.is_bare() {
            return self.common_dir.clone();
        }
        let submodule = self.configured_worktree();
        let parent = self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git"));
        submodule.unwrap_or_else(|| parent.unwrap_or(&self.common_dir).to_owned())
    }

    /// The roots of all worktrees that still exist, the main one first.
    pub(crate) fn worktrees(&self) -> Vec<PathBuf> {
        let linked = self.all_worktrees().into_iter().filter(Self::is_linked);
        let mut roots = Vec::from_iter(linked.map(|git| git.root));
        roots.sort();
        roots.insert(0, self.main_root());
        if !roots.contains(&self.root) {
            roots.push(self.root.clone());
        }
        roots
    }

    pub(crate) fn exclude_file(&self) -> PathBuf {
        self.common_dir.join("info").join("exclude")
    }

    /// Adds the patterns that `info/exclude` does not have yet.
    pub(crate) fn exclude(&self, patterns: &[String]) -> io::Result<()> {
        let path = self.exclude_file();
        let missing_from = |text: &[u8]| -> String {
            let text = String::from_utf8_lossy(text);
            let missing = patterns.iter().filter(|pattern| !text.lines().any(|line| line == *pattern));
            missing.map(|pattern| format!("{pattern}\n")).collect()
        };
        if missing_from(&fs::read(&path).unwrap_or_default()).is_empty() {
            return Ok(());
        }
        fs::create_dir_all(self.common_dir.join("info"))?;
        let mut file = OpenOptions::new().read(true).append(true).create(true).open(&path)?;
        // The lock keeps servers that start at once from each adding the same lines.
        file.lock()?;
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        let line_end = if text.last().is_some_and(|last| *last != b'\n') { "\n" } else { "" };
        file.write_all(format!("{line_end}{}", missing_from(&text)).as_bytes())
    }

    /// Our folder in the common directory, out of reach of `git clean`.
    pub(crate) fn own_dir(&self) -> PathBuf {
        self.common_dir.join("stigmergy")
    }

    pub(crate) fn cache(&self) -> Cache {
        Cache(self.own_dir().join("cache"))
    }

    /// Whether this worktree was made by `git worktree add`.
    pub(crate) fn is_linked(&self) -> bool {
        self.git_dir != self.common_dir && self.has_worktree()
    }

    /// git refuses to remove a worktree that is locked, or that has submodules.
    pub(crate) fn can_be_removed(&self) -> bool {
        ["locked", "modules"].iter().all(|name| !self.git_dir.join(name).exists())
    }

    /// Every worktree that git knows of, the main one first. One whose folder is missing or belongs to another
    /// repository by now has its git directory for a root, like one that never had a folder.
    pub(crate) fn all_worktrees(&self) -> Vec<Self> {
        let linked = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let mut git_dirs = Vec::from_iter(linked.map(|entry| entry.path()));
        git_dirs.sort();
        git_dirs.splice(..0, (!self.is_bare()).then(|| self.common_dir.clone()));
        let worktree = |git_dir: PathBuf| {
            // This worktree still works if it was moved by hand, though git lists it at its old place.
            if git_dir == self.git_dir {
                return self.clone();
            }
            let root = match read_line(&git_dir.join("gitdir")).filter(|_| git_dir != self.common_dir) {
                Some(dot_git) => git_dir.join(dot_git).parent().and_then(|root| canonical(root).ok()),
                None => Some(self.main_root()),
            };
            let found = root.and_then(|root| Self::rooted_at(&root)).filter(|git| git.git_dir == git_dir);
            found.unwrap_or_else(|| Self {
                root: git_dir.clone(),
                git_dir,
                common_dir: self.common_dir.clone(),
            })
        };
        git_dirs.into_iter().map(worktree).collect()
    }
}

/// The real path, without the `\\?\` that Windows puts before it and no user types.
pub(crate) fn canonical(path: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

pub(crate) fn read_line(path: &Path) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.lines().next()?.trim().to_owned())
}
