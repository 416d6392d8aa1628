//! What git and the disk say about one worktree, in the terms in which commands are watched.

use std::{
    fs::{self, Metadata},
    io::Cursor,
    path::Path,
    rc::Rc,
};

use crate::{
    advice::{authorship::Version, files},
    base::budget::Deadline,
    git::{
        CommitId, Freshness, GitFailure, GitResult, ReflogEntry, Repository, StatusEntry, Untracked,
        stamp::{self, Nanos, changed_at, modified_at},
    },
};

pub(super) struct Disk<'a> {
    pub(super) root: &'a Path,
    /// There is none for a project outside git.
    pub(super) repo: Option<Rc<Repository>>,
    pub(super) deadline: Deadline,
}

impl Disk<'_> {
    pub(super) fn repo(&self) -> GitResult<&Repository> {
        self.repo.as_deref().ok_or(GitFailure::NoGit)
    }

    pub(super) fn head(&self) -> Option<CommitId> {
        self.repo.as_ref()?.git.head_commit()
    }

    pub(super) fn status(
        &self,
        directory: &Path,
        pathspecs: &[String],
        untracked: Untracked,
    ) -> GitResult<Vec<StatusEntry>> {
        let repo = self.repo()?;
        match repo.status(&repo.git, directory, pathspecs, untracked) {
            // git will turn the command down too, as it does for a path outside the worktree.
            Err(GitFailure::Command(_)) if !pathspecs.is_empty() => {
                repo.status(&repo.git, directory, &[], Untracked::InKnownFolders).map(|_| Vec::new())
            }
            listed => listed,
        }
    }

    pub(super) fn uncommitted(&self) -> GitResult<Vec<String>> {
        let repo = self.repo()?;
        let paths = match self.head() {
            Some(head) => repo.uncommitted_paths(&repo.git, head, Freshness::Exact)?,
            None => {
                self.status(self.root, &[], Untracked::All)?.into_iter().map(|entry| entry.path).collect()
            }
        };
        Ok(paths.iter().map(ToString::to_string).collect())
    }

    /// The files that differ between two commits. Before the first commit there is no `old` one.
    pub(super) fn changed_between(&self, old: Option<CommitId>, new: CommitId) -> GitResult<Vec<String>> {
        Ok(self.repo()?.changes(old, new)?.iter().map(|change| change.path.to_string()).collect())
    }

    /// How `HEAD` has moved since it was at a commit, the latest move first. There are none without a reflog.
    pub(super) fn moves_since(&self, head: Option<CommitId>) -> GitResult<Vec<ReflogEntry>> {
        let repo = self.repo()?;
        let mut moves = if self.head() == head { Vec::new() } else { repo.reflog(&repo.git, "HEAD")? };
        if head.is_some() {
            moves.truncate(moves.iter().position(|entry| Some(entry.to) == head).unwrap_or(0));
        }
        Ok(moves)
    }

    /// The fingerprint of a file as a commit has it.
    pub(super) fn fingerprint_at(&self, commit: Option<CommitId>, path: &str) -> GitResult<Option<i64>> {
        let repo = self.repo()?;
        let Some(entry) = commit.map(|commit| repo.file(commit, path)).transpose()?.flatten() else {
            return Ok(None);
        };
        let hash = |bytes: Vec<u8>| files::hash(Cursor::new(&bytes), bytes.len() as u64).ok();
        Ok(repo.bytes(entry)?.and_then(hash).map(|fingerprint| fingerprint.0))
    }

    pub(super) fn stamp(&self, path: &str) -> Option<u64> {
        stamp::of_file(&self.root.join(path))
    }

    /// When time has run out, the stamp alone has to do.
    pub(super) fn version(&self, path: &str, reads: bool) -> Version {
        let stamp = self.stamp(path);
        let reads = reads && stamp.is_some() && !self.deadline.has_passed();
        let content = reads.then(|| files::fingerprint(self.root, &self.root.join(path)).ok()?).flatten();
        Version(stamp, content.map(|content| content.0))
    }

    /// When a file came to be as it is, if that was after `since`. A deletion shows on the nearest folder
    /// that is left, and a folder's move on that folder alone.
    pub(super) fn changed_after(&self, path: &str, since: Nanos, may_have_moved: bool) -> Option<Nanos> {
        let mut found =
            Path::new(path).ancestors().filter_map(|it| fs::symlink_metadata(self.root.join(it)).ok());
        let own = Some(changed_at(&found.next()?)).filter(|at| *at > since);
        let is_moved = |folder: &Metadata| changed_at(folder) > since.max(modified_at(folder));
        own.or_else(|| may_have_moved.then(|| found.find(is_moved))?.as_ref().map(changed_at))
    }
}
