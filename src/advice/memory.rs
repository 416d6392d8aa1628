//! What a conversation keeps from one event to the next, besides what it has been shown. It outlasts compaction.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    base::time::Millis,
    git::{BranchName, RepoPath},
    notes::area::Area,
};

/// How many of the agent's files are watched at every event. The rest wait until it finishes.
pub(crate) const MOST_WATCHED: usize = 100;
const MOST_WORKTREES: usize = 3;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memory {
    /// A hash of the summary that the model's context starts with, for clients that show a compaction only by that.
    pub(crate) summary: Option<u64>,
    pub(crate) failures: Failures,
    /// What it knows of each worktree, by its root.
    pub(crate) worktrees: BTreeMap<PathBuf, WorktreeMemory>,
    /// The roots of the worktrees that the agent has made, where it is welcome to work.
    pub(crate) made_worktrees: Vec<PathBuf>,
    /// The forecast was incomplete at the latest event that compared anything.
    pub(crate) was_incomplete: bool,
    /// How often the forecast has been whole again after that. Each later failure is news.
    pub(crate) recoveries: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WorktreeMemory {
    /// The stamps of the files and branches that have nothing left to tell. Whatever is not here is owed.
    pub(crate) checked: Vec<u32>,
    pub(crate) awaited: Vec<Awaited>,
    /// How much of the worktree's journal of rewrites has been taken in.
    pub(crate) rewrites_read: u64,
    /// By its key, each file that a command has changed since the agent read it.
    pub(crate) rewritten: BTreeMap<String, Rewritten>,
}

/// Another branch's change over which an edit was refused.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Awaited {
    pub(crate) branch: BranchName,
    pub(crate) path: RepoPath,
    pub(crate) was_committed: bool,
}

/// A file that changed under its reader.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rewritten {
    pub(crate) area: Area,
    pub(crate) at: Millis,
    pub(crate) is_by_git: bool,
}

/// The commands that keep failing. They are known by their hashes, and nothing of their output is kept.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Failures {
    pub(crate) counts: Vec<(u64, u8)>,
    /// A client that has both our plugin and `init`'s hooks sends each event twice.
    pub(crate) last_call: Option<u64>,
    pub(crate) has_invited: bool,
}

/// The files that the agent has changed in each worktree. The latest worktree and the latest file come first.
///
/// They are recorded apart from the memory and before anything slow, so that a hook that is killed or that runs
/// beside another loses none.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct OwnFiles(Vec<(PathBuf, Vec<RepoPath>)>);

impl OwnFiles {
    pub(crate) fn of(root: &Path, files: &[RepoPath]) -> Self {
        Self(vec![(root.to_owned(), files.iter().take(MOST_WATCHED).cloned().collect())])
    }

    pub(crate) fn add(&mut self, later: Self) {
        for (root, mut files) in later.0.into_iter().rev() {
            let earlier = self.in_worktree(&root).iter().filter(|file| !files.contains(file));
            files.extend(Vec::from_iter(earlier.cloned()));
            files.truncate(MOST_WATCHED);
            self.0.retain(|(other, _)| *other != root);
            self.0.insert(0, (root, files));
        }
        self.0.truncate(MOST_WORKTREES);
    }

    pub(crate) fn roots(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|(root, _)| root.as_path())
    }

    pub(crate) fn in_worktree(&self, root: &Path) -> &[RepoPath] {
        self.0.iter().find(|(other, _)| other == root).map_or(&[], |(_, files)| files)
    }
}
