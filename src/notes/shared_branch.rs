//! A branch as one clone tells it to the others, through a shared store.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::{
    error::{Error, Result},
    json, limits,
    limits::{check_count, check_required_text, check_text},
    platform::{SYSTEM, paths},
    text::is_git_id,
    time::Millis,
};

pub(crate) const BRANCHES_AT_ONCE: usize = 8;
pub(crate) const FILES_IN_A_BRANCH: usize = 1000;
pub(crate) const BRANCH_BYTES: usize = 256 << 10;
pub(crate) const PATCHES_IN_A_FILE: usize = 500;
/// How many of a branch's commits are listed, besides the one that it starts from.
pub(crate) const NEWEST_COMMITS: usize = 8;
pub(crate) const PATHS_ASKED: usize = 2000;
pub(crate) const FOLDERS_ASKED: usize = 50;
const NAME_BYTES: usize = 256;

/// The store keeps this as JSON, so a new field must read as its default in the rows that are there.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SharedBranch {
    /// A random name for the clone that holds it.
    pub(crate) clone: String,
    pub(crate) name: String,
    pub(crate) machine: String,
    /// Its worktree, named as in a footprint. Empty for a branch without one.
    pub(crate) place: String,
    /// The ids of its newest commits, its tip first, and then of the one that it starts from.
    pub(crate) commits: Vec<String>,
    pub(crate) own_commits: usize,
    /// Whether origin has its tip under its name.
    pub(crate) is_pushed: bool,
    /// The newest commit of origin's default branch that its clone has, and that commit's time.
    pub(crate) trunk: Option<(String, Millis)>,
    pub(crate) intent: Option<String>,
    pub(crate) committed_at: Millis,
    /// Its last commit or edit.
    pub(crate) changed_at: Millis,
    /// When the store took it.
    pub(crate) published_at: Millis,
    /// Whether it changes files that are not listed.
    pub(crate) is_cut: bool,
    /// By path. A branch without any is withdrawn. A reader gets those that it asked for.
    pub(crate) changes: BTreeMap<String, SharedChange>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SharedChange {
    /// git's id for the version that it starts from. A new file has none.
    pub(crate) base: Option<String>,
    /// A hash of the file as it is now. A deleted file has none.
    pub(crate) result: Option<u64>,
    pub(crate) moved_to: Option<String>,
    /// There are none for a file that changes as a whole.
    pub(crate) patches: Option<Vec<Patch>>,
    pub(crate) is_committed: bool,
}

/// The lines `from..to` of the base, counted from 0, and what replaces them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Patch {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) added: usize,
    /// A hash of the added lines, by which the same change is known wherever else it is.
    pub(crate) digest: u64,
    /// The added lines, from a clone that shares them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) text: Option<String>,
}

/// Which of the other clones' branches a reader wants.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Wanted {
    /// The reader's own clone, whose branches are left out.
    pub(crate) clone: String,
    /// Every branch's changes to these files.
    pub(crate) paths: Vec<String>,
    /// Every branch's changes to files at any depth in these folders. `""` means the root's own files.
    pub(crate) folders: Vec<String>,
    /// So many of the newest branches, each with all its changes.
    pub(crate) newest: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct PeerBranches {
    pub(crate) branches: Vec<SharedBranch>,
    /// Whether changes to the paths found no room.
    pub(crate) lacks_changes: bool,
    /// Whether there are branches beyond the newest.
    pub(crate) has_older: bool,
}

impl SharedBranch {
    /// Any holder of a token may have written a branch, and its ids and paths are handed to the reader's git.
    pub(crate) fn check(&self) -> Result<()> {
        check_required_text("clone", &self.clone, NAME_BYTES)?;
        check_required_text("name", &self.name, NAME_BYTES)?;
        check_text("machine", &self.machine, NAME_BYTES)?;
        check_text("place", &self.place, 2 * limits::AREA_BYTES)?;
        check_text("intent", self.intent.as_deref().unwrap_or_default(), limits::AREA_BYTES)?;
        check_count("commits", self.commits.len(), NEWEST_COMMITS + 1)?;
        self.commits.iter().chain(self.trunk.iter().map(|(id, _)| id)).try_for_each(|id| check_id(id))?;
        check_count("changes", self.changes.len(), FILES_IN_A_BRANCH)?;
        self.changes.iter().try_for_each(|(path, change)| change.check(path))?;
        check_count("bytes of changes", self.bytes(), BRANCH_BYTES)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.changes.iter().map(|(path, change)| change.bytes(path)).sum()
    }

    /// Reads its times by a clock that is so far ahead, and lets none lie after `now`.
    pub(crate) fn shift_times(&mut self, ahead: Millis, now: Millis) {
        for time in [&mut self.committed_at, &mut self.changed_at, &mut self.published_at] {
            *time = time.saturating_add(ahead).min(now).max(0);
        }
    }

    /// Whether it is a later state of the branch that `other` holds in another clone.
    pub(crate) fn supersedes(&self, other: &Self) -> bool {
        let Some(tip) = other.commits.first().filter(|tip| self.commits.first() != Some(tip)) else {
            return false;
        };
        self.commits.contains(tip)
            || self.is_pushed && other.is_pushed && self.committed_at > other.committed_at
    }

    /// The change that leads to the file at `path` or away from it, and the path that it starts from.
    pub(crate) fn change_at(&self, path: &str) -> Option<(&String, &SharedChange)> {
        let arrival = self.changes.iter().find(|(_, change)| change.moved_to.as_deref() == Some(path));
        arrival.or_else(|| self.changes.get_key_value(path))
    }
}

impl SharedChange {
    pub(crate) fn check(&self, path: &str) -> Result<()> {
        [path].into_iter().chain(self.moved_to.as_deref()).try_for_each(check_path)?;
        self.base.as_deref().map_or(Ok(()), check_id)?;
        let patches = self.patches.as_deref().unwrap_or_default();
        check_count("patches", patches.len(), PATCHES_IN_A_FILE)?;
        let is_ordered = patches.iter().all(|patch| patch.from <= patch.to)
            && patches.windows(2).all(|pair| pair[0].to < pair[1].from);
        if is_ordered { Ok(()) } else { Err(Error::invalid("patches must be in order, with a line between")) }
    }

    pub(crate) fn bytes(&self, path: &str) -> usize {
        path.len() + json::to_text(self).len()
    }
}

/// Whether git could list it as a file of a worktree.
pub(crate) fn is_file_path(path: &str) -> bool {
    path.len() <= limits::AREA_BYTES && paths::stays_below(path, SYSTEM)
}

fn check_path(path: &str) -> Result<()> {
    if is_file_path(path) { Ok(()) } else { Err(Error::invalid("a path must lead from the root to a file")) }
}

fn check_id(id: &str) -> Result<()> {
    if is_git_id(id) { Ok(()) } else { Err(Error::invalid("an id of git's has 40 or 64 hexadecimal digits")) }
}
