//! Two snapshots as a merge sees them: their base, and what each has done since.
//!
//! Most pairs of branches have nothing to do with each other. So each side first answers from its list of changed
//! paths, and the base and the files are read only once those lists meet.

use std::{
    borrow::Cow,
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    Branch, Checked, Detail, Finding, Forecast, Incomplete, Question, Role, Snapshot,
    branches::ChangedFile,
    file_merge::{self, FileMerge},
    merge_base::MergeBase,
};
use crate::git::{CommitId, Entry, Freshness, RepoPath, TreeChange};

/// The old and the new path of each moved file.
type Renames = Vec<(RepoPath, RepoPath)>;

pub(super) struct MergeInput<'a> {
    pub(super) forecast: &'a Forecast,
    pub(super) question: &'a Question,
    snapshots: [&'a Snapshot<'a>; 2],
    base: OnceCell<Checked<MergeBase>>,
    renames: [OnceCell<Checked<Renames>>; 2],
    file_merges: OnceCell<Checked<Vec<Checked<FileMerge>>>>,
}

/// One of the two snapshots, within a merge.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub(super) input: &'a MergeInput<'a>,
    pub(super) snapshot: &'a Snapshot<'a>,
    position: usize,
}

impl<'a> MergeInput<'a> {
    pub(super) fn new(ours: &'a Snapshot<'a>, theirs: &'a Snapshot<'a>, question: &'a Question) -> Self {
        let (base, renames, file_merges) = Default::default();
        Self { forecast: ours.forecast, question, snapshots: [ours, theirs], base, renames, file_merges }
    }

    pub(super) fn ours(&self) -> Side<'_> {
        Side { input: self, snapshot: self.snapshots[0], position: 0 }
    }

    pub(super) fn theirs(&self) -> Side<'_> {
        Side { input: self, snapshot: self.snapshots[1], position: 1 }
    }

    pub(super) fn base(&self) -> Checked<&MergeBase> {
        let find = || {
            let [ours, theirs] = self.snapshots.map(|snapshot| snapshot.branch);
            let (repo, our_fork) = (&self.forecast.repo, &ours.standing.fork.bases);
            let commits = if theirs.is_trunk && ours.standing.against == [theirs.tip] && !our_fork.is_empty()
            {
                our_fork.clone()
            } else if self.have_parted_on_trunk() && !ours.is_trunk && !theirs.is_trunk {
                repo.merge_bases(our_fork, &theirs.standing.fork.bases)?
            } else {
                repo.merge_bases(&ours.heads(), &theirs.heads())?
            };
            let stray = if theirs.is_trunk || !theirs.standing.fork.bases.is_empty() { ours } else { theirs };
            if commits.is_empty() {
                Err(Incomplete::NoCommonCommit(stray.name.clone()))
            } else {
                Ok(MergeBase(commits))
            }
        };
        self.base.get_or_init(find).as_ref().map_err(Clone::clone)
    }

    pub(super) fn base_file(&self, path: &RepoPath) -> Checked<Option<Entry>> {
        self.base()?.file(self.forecast, path)
    }

    /// The files that both sides may have changed. One that cannot be read does not hide the others.
    pub(super) fn file_merges(&self) -> Checked<&[Checked<FileMerge>]> {
        self.file_merges.get_or_init(|| file_merge::all(self)).as_deref().map_err(Clone::clone)
    }

    /// Whether each side's own work is what it has done since it left the trunk. Otherwise the two share commits,
    /// or the question is what a merge of just these two would do, and everything since their base counts.
    pub(super) fn have_parted_on_trunk(&self) -> bool {
        let [ours, theirs] = self.snapshots.map(|snapshot| snapshot.branch);
        let has_fork = |branch: &Branch| branch.is_trunk || !branch.standing.fork.bases.is_empty();
        // A remote branch may have been worked out against an earlier trunk, which has since taken its commits.
        let are_comparable =
            ours.is_trunk || theirs.is_trunk || ours.standing.against == theirs.standing.against;
        !self.question.is_direct
            && has_fork(ours)
            && has_fork(theirs)
            && are_comparable
            && !ours.shares_commits_with(theirs)
    }

    /// Whether a conflict is worth explaining by the functions in it. Reading source is too slow for the thousands of
    /// pairs that concern nobody here.
    pub(super) fn reads_source(&self) -> bool {
        self.question.is_direct || self.snapshots[0].branch.role != Role::Remote
    }

    /// A finding about our file at one path and theirs at another, which is often the same.
    pub(super) fn finding(&self, [path, their_path]: [&RepoPath; 2], detail: Detail) -> Checked<Finding> {
        Ok(Finding {
            ours: self.snapshots[0].party(path)?,
            theirs: self.snapshots[1].party(their_path)?,
            path: path.clone(),
            is_quiet: self.forecast.config.is_quiet(path),
            detail,
        })
    }
}

impl<'a> Side<'a> {
    pub(super) fn branch(self) -> &'a Branch {
        self.snapshot.branch
    }

    pub(super) fn other(self) -> Self {
        Self { snapshot: self.input.snapshots[1 - self.position], position: 1 - self.position, ..self }
    }

    /// The files that the question is limited to, if it is and this is our side.
    pub(super) fn focus(self) -> Option<&'a BTreeSet<RepoPath>> {
        self.input.question.focus.as_ref().filter(|_| self.position == 0)
    }

    /// The commit from which its own, unlanded work counts. A landed branch that a person has named counts whole,
    /// since merging it could add a second time what the default branch has elsewhere.
    pub(super) fn start(self) -> Checked<CommitId> {
        if self.branch().has_landed() && self.input.question.counts_landed_work {
            return self.fork();
        }
        let own =
            self.branch().start_of_work().filter(|_| self.input.have_parted_on_trunk() || self.has_landed());
        own.map_or_else(|| Ok(self.input.base()?.commit()), Ok)
    }

    /// What its commits change. A peer's commits count through its patches, and a landed branch's do not count.
    pub(super) fn committed_files(self) -> Checked<Cow<'a, [ChangedFile]>> {
        let branch = self.branch();
        if branch.peer().is_some() || self.has_landed() {
            Ok(Cow::Borrowed(&[]))
        } else if self.input.have_parted_on_trunk() && !branch.is_trunk {
            Ok(Cow::Borrowed(&branch.standing.files))
        } else {
            let mut files = BTreeMap::new();
            for base in &self.input.base()?.0 {
                let changes = self.input.forecast.repo.changes(Some(*base), branch.tip)?;
                files.extend(changes.iter().map(|change| (change.path.clone(), ChangedFile::from(change))));
            }
            Ok(files.into_values().collect())
        }
    }

    /// The paths that it may have changed, or those in the focus.
    pub(super) fn paths(self) -> Checked<Cow<'a, BTreeSet<RepoPath>>> {
        self.focus().map_or_else(
            || self.all_paths(self.input.question.freshness).map(Cow::Owned),
            |it| Ok(Cow::Borrowed(it)),
        )
    }

    pub(super) fn all_paths(self, freshness: Freshness) -> Checked<BTreeSet<RepoPath>> {
        let mut paths = self.snapshot.layered_paths(freshness.max(self.input.question.freshness))?;
        paths.extend(self.committed_files()?.iter().map(|file| file.path.clone()));
        Ok(paths)
    }

    /// Whether it may change a path for which `is_meant` holds. The trunk's changes are too many to list for that.
    pub(super) fn may_change_any(self, is_meant: impl Fn(&RepoPath) -> bool) -> Checked<bool> {
        Ok(self.branch().is_trunk
            || self.committed_files()?.iter().any(|file| is_meant(&file.path))
            || self.snapshot.layered_paths(Freshness::Recent)?.iter().any(is_meant))
    }

    /// The files that it adds or deletes by its own work, among its `paths`.
    pub(super) fn added_and_deleted(self) -> Checked<Vec<ChangedFile>> {
        let is_wanted = |path: &RepoPath| self.focus().is_none_or(|focus| focus.contains(path));
        let committed = self.committed_files()?;
        let committed =
            committed.iter().filter(|file| (file.is_added || file.is_deleted) && is_wanted(&file.path));
        let mut files = BTreeMap::from_iter(committed.map(|file| (file.path.clone(), file.clone())));
        if self.snapshot.has_layer() {
            for path in self.paths()?.iter() {
                let Some(file) = self.snapshot.layered(path)? else { continue };
                let change =
                    TreeChange { path: path.clone(), before: self.file_at_fork(path)?, after: file.entry };
                match change.before.is_some() == change.after.is_some() {
                    true => files.remove(path),
                    false => files.insert(path.clone(), ChangedFile::from(&change)),
                };
            }
        }
        Ok(files.into_values().collect())
    }

    /// Everything that differs from the base, whoever's work it is.
    pub(super) fn changes(self) -> Checked<Vec<TreeChange>> {
        let mut paths = self.snapshot.layered_paths(Freshness::Recent.max(self.input.question.freshness))?;
        for base in &self.input.base()?.0 {
            paths.extend(
                self.input
                    .forecast
                    .repo
                    .changes(Some(*base), self.branch().tip)?
                    .iter()
                    .map(|it| it.path.clone()),
            );
        }
        let mut changes = Vec::new();
        for path in paths {
            let (before, after) = (self.input.base_file(&path)?, self.snapshot.file(&path)?);
            changes.extend((before != after).then_some(TreeChange { path, before, after }));
        }
        Ok(changes)
    }

    /// The files that it has moved, each from its path in the base, where that could matter to the merge.
    pub(super) fn renames(self) -> Checked<&'a [(RepoPath, RepoPath)]> {
        let find = || {
            let repo = &self.input.forecast.repo;
            let settings = repo.settings()?;
            if settings.is_on("merge.renames").or_else(|| settings.is_on("diff.renames")) == Some(false) {
                return Ok(Vec::new());
            }
            let is_changed_there =
                |path: &RepoPath| self.other().snapshot.file(path) != self.input.base_file(path);
            self.renames_of(is_changed_there)
        };
        self.input.renames[self.position].get_or_init(find).as_deref().map_err(Clone::clone)
    }

    /// The same for the old paths that `matter` to the caller.
    pub(super) fn renames_of(
        self,
        matters: impl Fn(&RepoPath) -> bool,
    ) -> Checked<Vec<(RepoPath, RepoPath)>> {
        let mut renames = Vec::from_iter(self.branch().peer().into_iter().flat_map(|peer| peer.moves()));
        renames.extend(self.input.forecast.repo.renames(&self.changes()?, matters)?);
        Ok(renames)
    }

    /// The versions of a file that it has from elsewhere, so that their changes are not its own work.
    pub(super) fn inherited(self, path: &RepoPath) -> Checked<Vec<Option<Entry>>> {
        let (branch, repo) = (self.branch(), &self.input.forecast.repo);
        let mut commits = Vec::new();
        if !branch.is_trunk && !self.input.question.is_direct {
            for fork in &branch.standing.fork.bases {
                let is_shared = self.input.base()?.0.contains(fork)
                    || repo.holds(&self.other().branch().heads(), *fork)?;
                commits.extend((!is_shared).then_some(*fork));
            }
            if !self.other().branch().is_trunk {
                commits.extend(self.has_landed().then_some(branch.tip));
                // A worktree may still hold a copy of a change that has landed from elsewhere.
                let is_layered = self.snapshot.layered(path)?.is_some() && branch.standing.fork.behind > 0;
                commits.extend(self.input.forecast.index.trunk.iter().filter(|_| is_layered));
            }
        }
        commits.into_iter().map(|commit| Ok(repo.file(commit, path)?)).collect()
    }

    /// A file as it was where this side's own changes start, the landed ones included.
    pub(super) fn file_at_fork(self, path: &RepoPath) -> Checked<Option<Entry>> {
        Ok(self.input.forecast.repo.file(self.fork()?, path)?)
    }

    pub(super) fn fork(self) -> Checked<CommitId> {
        let branch = self.branch();
        match branch.standing.fork.bases.first().filter(|_| self.input.have_parted_on_trunk()) {
            _ if self.has_landed() => Ok(branch.tip),
            Some(fork) => Ok(*fork),
            None => Ok(self.input.base()?.commit()),
        }
    }

    /// A branch that a person has named gets git's own answer, landed or not.
    fn has_landed(self) -> bool {
        self.branch().has_landed() && !self.input.question.counts_landed_work
    }
}
