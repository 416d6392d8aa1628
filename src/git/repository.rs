//! One look at a repository.

use std::{
    cell::{Cell, OnceCell},
    path::Path,
};

use super::{
    Cache, Git, GitFailure, GitResult,
    attributes::AttributeFiles,
    config::GitSettings,
    history::Walks,
    objects::Objects,
    process::{self, Output},
    renames::Signatures,
    trees::TreeDiffs,
    uncommitted::Scans,
};
use crate::base::budget::Deadline;

/// It remembers what it has read, so make another for a later event. Making one reads nothing.
pub(crate) struct Repository {
    /// The worktree that the look is from.
    pub(crate) git: Git,
    pub(crate) cache: Cache,
    deadline: Cell<Deadline>,
    pub(super) objects: Objects,
    pub(super) walks: Walks,
    pub(super) diffs: TreeDiffs,
    pub(super) signatures: Signatures,
    pub(super) scans: Scans,
    pub(super) settings: OnceCell<GitSettings>,
    pub(super) attribute_files: AttributeFiles,
}

impl Repository {
    pub(crate) fn new(git: &Git, deadline: Deadline) -> Self {
        Self {
            git: git.clone(),
            cache: git.cache(),
            deadline: Cell::new(deadline),
            objects: Objects::default(),
            walks: Walks::default(),
            diffs: TreeDiffs::default(),
            signatures: Signatures::default(),
            scans: Scans::default(),
            settings: Default::default(),
            attribute_files: AttributeFiles::default(),
        }
    }

    pub(crate) fn deadline(&self) -> Deadline {
        self.deadline.get()
    }

    /// Moves on to the next part of a budget.
    pub(crate) fn set_deadline(&self, deadline: Deadline) {
        self.deadline.set(deadline);
    }

    /// Does some work by an earlier deadline than the present one.
    pub(crate) fn by<T>(&self, deadline: Deadline, work: impl FnOnce() -> T) -> T {
        let later = self.deadline.replace(self.deadline().min(deadline));
        let result = work();
        self.deadline.set(later);
        result
    }

    pub(crate) fn check_time(&self) -> GitResult<()> {
        if self.deadline().has_passed() { Err(GitFailure::OutOfTime) } else { Ok(()) }
    }

    pub(super) fn run(&self, arguments: &[&str]) -> GitResult<Output> {
        self.run_in(&self.git.root, arguments)
    }

    pub(super) fn run_in(&self, directory: &Path, arguments: &[&str]) -> GitResult<Output> {
        process::run(directory, arguments, self.deadline())
    }
}
