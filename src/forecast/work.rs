//! What each branch changes: as a whole, and in one file that an agent reads.

use std::{cmp::Reverse, collections::HashSet};

use serde::{Deserialize, Serialize};

use super::{
    Branch, Checked, Forecast, Incomplete, Kind, Party, Question, Snapshot, blame, file_merge::FileMerge,
    merge_input::MergeInput,
};
use crate::{
    code::diff::{ChangeId, Span},
    git::{self, Freshness, RepoPath},
};

/// All that a branch changes and that has not landed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Work {
    pub(crate) by: Party,
    /// Those being edited come first, and quiet ones last.
    pub(crate) files: Vec<RepoPath>,
}

/// Another branch's change to a file, whether or not it conflicts.
#[derive(Debug, Clone)]
pub(crate) struct FileChange {
    pub(crate) by: Party,
    pub(crate) path: RepoPath,
    pub(crate) their_path: Option<RepoPath>,
    pub(crate) extent: Extent,
    pub(crate) changes: Vec<ChangeId>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Extent {
    /// The changed lines, in the reader's copy. There are none if the file was only moved.
    Lines(Vec<Span>),
    Whole,
    Added,
    Deleted,
}

impl Forecast {
    /// There is none if the branch has faded, or holds nothing that the default branch lacks.
    pub(crate) fn work(&self, branch: &Branch, freshness: Freshness) -> Checked<Option<Work>> {
        let snapshot = self.snapshot(branch);
        let mut edits = Vec::new();
        for path in snapshot.layered_paths(freshness)? {
            let edited_at = match snapshot.worktree() {
                // Listing must stay quick, so a file is read only if the default branch may have the same change.
                Some(worktree) if !self.has_trunk_changed(branch, &path)? => {
                    Some(Some(git::edited_at(&worktree.root, &path)))
                }
                _ => self.unlanded_edit(&snapshot, &path)?,
            };
            edits.extend(edited_at.map(|edited_at| (edited_at, path)));
        }
        edits.sort_by_key(|(edited_at, _)| Reverse(*edited_at));
        let edited_at = edits.first().and_then(|(edited_at, _)| *edited_at);
        let mut files = Vec::from_iter(edits.into_iter().map(|(_, path)| path));
        if !branch.has_landed() {
            let listed = HashSet::<RepoPath>::from_iter(files.iter().cloned());
            files.extend(snapshot.committed_paths()?.into_iter().filter(|path| !listed.contains(path)));
        }
        files.sort_by_key(|path| self.config.is_quiet(path));
        let is_live = self.is_recent(branch.committed_at.max(edited_at.unwrap_or(0)));
        Ok((is_live && !files.is_empty()).then(|| Work { by: self.party(branch, edited_at), files }))
    }

    /// The same, unless `ours` already has all of it, as a stacked branch has its parent's.
    pub(crate) fn work_beside(&self, ours: &Branch, other: &Branch) -> Checked<Option<Work>> {
        let Some(work) = self.work(other, Freshness::Recent)? else { return Ok(None) };
        let is_ours_too = work.by.is_committed
            && other.peer().is_none_or(|peer| peer.is_fetched(other.tip))
            && ours.shares_commits_with(other)
            && self.repo.holds(&ours.heads(), other.tip)?;
        Ok((!is_ours_too).then_some(work))
    }

    /// What another branch does to a file of ours, and we do not.
    pub(crate) fn change_to(
        &self,
        ours: &Snapshot<'_>,
        theirs: &Snapshot<'_>,
        path: &RepoPath,
    ) -> Checked<Option<FileChange>> {
        let question = Question::new(&[Kind::Conflict], Freshness::Known).about([path.clone()]);
        let input = MergeInput::new(ours, theirs, &question);
        for file in input.file_merges()? {
            let file = file.as_ref().map_err(Clone::clone)?;
            let is_alike = file.theirs.entry == file.ours.entry && file.theirs.path == file.ours.path;
            if file.ours.path == *path
                && file.is_changed_by(&file.theirs)
                && !is_alike
                && self.is_live(theirs.branch)?
            {
                return self.file_change(theirs, file);
            }
        }
        Ok(None)
    }

    fn file_change(&self, theirs: &Snapshot<'_>, file: &FileMerge) -> Checked<Option<FileChange>> {
        let (contents, mut by) = (file.contents(self)?, theirs.party(&file.theirs.path)?);
        let their_path = Some(file.theirs.path.clone()).filter(|path| *path != file.ours.path);
        let (mut changes, mut lines) = (contents.change_ids(1)?, Vec::new());
        let extent = match (contents.changes(0)?, contents.changes(1)?) {
            _ if file.theirs.entry.is_none() => Extent::Deleted,
            _ if file.base.entry.is_none() => Extent::Added,
            (Some(our_changes), Some(their_changes)) => {
                let ours_too = our_changes.diff.ids();
                let (hunks, ids): (Vec<_>, Vec<_>) = their_changes
                    .own_hunks()
                    .filter(|(_, id)| !ours_too.contains(id))
                    .map(|(hunk, id)| (hunk.clone(), id))
                    .unzip();
                if hunks.is_empty() && their_path.is_none() {
                    return Ok(None);
                }
                changes = if ids.is_empty() { changes } else { ids };
                lines = blame::lines_of(&their_changes.diff, &hunks);
                let mut spans =
                    Vec::from_iter(hunks.iter().map(|hunk| our_changes.diff.span_after(&hunk.before)));
                spans.dedup();
                Extent::Lines(spans)
            }
            _ => Extent::Whole,
        };
        if !by.is_committed && contents.are_committed(&changes)? {
            by = self.party(theirs.branch, None);
        }
        if by.has_landed() {
            let causes =
                blame::commits_behind(self, [file.base_commit, file.tips[1]], &[&file.theirs.path], &lines)?;
            causes.first().inspect(|cause| by.name_by(cause));
        }
        Ok(Some(FileChange { by, path: file.ours.path.clone(), their_path, extent, changes }))
    }

    fn has_trunk_changed(&self, branch: &Branch, path: &RepoPath) -> Checked<bool> {
        let is_behind = branch.standing.fork.behind > 0;
        for trunk in self.trunks().filter(|_| is_behind) {
            if self.repo.file(trunk.tip, path)? != self.repo.file(branch.tip, path)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// When a layered file was edited, unless the default branch has that very version. A peer's commit has no time.
    fn unlanded_edit(&self, snapshot: &Snapshot<'_>, path: &RepoPath) -> Checked<Option<Option<i64>>> {
        let file = match snapshot.layered(path) {
            Ok(Some(file)) => file,
            Ok(None) => return Ok(None),
            // A peer's file is its work even where this clone cannot work out its content.
            Err(Incomplete::UnknownBase { .. }) => return Ok(Some(None)),
            Err(reason) => return Err(reason),
        };
        for trunk in self.trunks() {
            if self.repo.file(trunk.tip, path)? == file.entry {
                return Ok(None);
            }
        }
        Ok(Some(file.edited_at))
    }
}

impl Party {
    /// A change on the default branch is named by the commit that made it.
    pub(crate) fn name_by(&mut self, cause: &blame::Cause) {
        (self.intent, self.changed_at) = (Some(cause.subject.clone()), cause.committed_at);
    }
}
