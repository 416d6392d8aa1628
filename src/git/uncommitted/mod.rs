//! What a worktree holds that its commit does not.
//!
//! Only `git status` decides that a file is uncommitted work, so nothing that git ignores or overlooks is ever
//! shown. Its answers are kept as a scan, which all worktrees share, and the disk tells when to ask again.

mod read;
mod scan;

use std::{cell::Cell, path::PathBuf, rc::Rc};

pub(crate) use self::read::edited_at;
use self::scan::Scan;
use super::{CommitId, Entry, Git, GitResult, Memo, RepoPath, Repository};
use crate::base::time::Millis;

/// A file that differs from the worktree's commit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Uncommitted {
    /// There is none if the file is deleted.
    pub(crate) entry: Option<Entry>,
    pub(crate) edited_at: Millis,
}

/// How much a list of uncommitted files may cost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Freshness {
    /// The list is what earlier looks have found, for a call that is waiting.
    Known,
    /// The list is exact in a small worktree, and up to half a minute old in a large one.
    Recent,
    Exact,
}

#[derive(Default)]
pub(super) struct Scans {
    /// Each worktree's scan, and whether this look has made sure that it is exact.
    loaded: Memo<PathBuf, (Rc<Scan>, bool)>,
    files: Memo<(PathBuf, RepoPath), Option<Uncommitted>>,
    /// The sizes of the indexes of the other worktrees that this look has walked.
    walked_bytes: Cell<u64>,
    has_renewed_a_large_scan: Cell<bool>,
}

impl Repository {
    /// The paths that may be uncommitted in a worktree whose `HEAD` is `head`.
    pub(crate) fn uncommitted_paths(
        &self,
        worktree: &Git,
        head: CommitId,
        freshness: Freshness,
    ) -> GitResult<Vec<RepoPath>> {
        Ok(self.scan(worktree, head, freshness)?.paths().cloned().collect())
    }

    /// A file as it is on the disk now, if that is uncommitted work.
    pub(crate) fn uncommitted(
        &self,
        worktree: &Git,
        head: CommitId,
        path: &RepoPath,
    ) -> GitResult<Option<Uncommitted>> {
        self.scans.files.remember((worktree.root.clone(), path.clone()), || {
            if self.is_known_to_be_clean(worktree, head, path) {
                return Ok(None);
            }
            let committed = self.file(head, path)?;
            let on_disk = self.read_from_disk(worktree, path, committed)?;
            let is_submodule = committed.is_some_and(|entry| entry.mode == Entry::SUBMODULE);
            let is_work = on_disk.entry != committed
                && !is_submodule
                && self.is_listed(worktree, head, path, on_disk.entry.is_some() == committed.is_some())?;
            Ok(is_work.then_some(on_disk))
        })
    }
}
