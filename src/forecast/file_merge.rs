//! The three versions of each file that a merge has to combine, followed across renames.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    Checked, Forecast, Incomplete,
    merge_input::{MergeInput, Side},
    text_merge::TextChanges,
};
use crate::{
    code::{
        content::Content,
        diff::{ChangeId, Diff},
    },
    git::{CommitId, Entry, Freshness, RepoPath},
};

/// One file, as the base and the two sides have it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct FileMerge {
    pub(super) base_commit: CommitId,
    /// The two sides' tips, from which the commits behind a change can be found.
    pub(super) tips: [CommitId; 2],
    pub(crate) base: FileVersion,
    pub(crate) ours: FileVersion,
    pub(crate) theirs: FileVersion,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct FileVersion {
    pub(crate) path: RepoPath,
    /// There is none where the file is deleted, or is not yet there.
    pub(crate) entry: Option<Entry>,
    /// The versions that this side has from elsewhere, such as the default branch.
    inherited: Vec<Option<Entry>>,
}

/// The contents of a file merge, which its diffs borrow.
pub(super) struct Contents<'a> {
    forecast: &'a Forecast,
    file: &'a FileMerge,
    pub(super) base: Content,
    pub(super) sides: [Content; 2],
}

impl FileMerge {
    pub(super) fn sides(&self) -> [&FileVersion; 2] {
        [&self.ours, &self.theirs]
    }

    pub(super) fn paths(&self) -> [&RepoPath; 2] {
        [&self.ours.path, &self.theirs.path]
    }

    /// Whether a side has done anything to the file, by its own work or not.
    pub(super) fn differs(&self, side: &FileVersion) -> bool {
        side.entry != self.base.entry || side.path != self.base.path
    }

    /// Whether a side has done anything to the file by its own work.
    pub(super) fn is_changed_by(&self, side: &FileVersion) -> bool {
        self.differs(side) && !side.inherited.contains(&side.entry)
    }

    pub(super) fn contents<'a>(&'a self, forecast: &'a Forecast) -> Checked<Contents<'a>> {
        let content = |version: &FileVersion| forecast.repo.content(version.entry);
        Ok(Contents {
            forecast,
            file: self,
            base: content(&self.base)?,
            sides: [content(&self.ours)?, content(&self.theirs)?],
        })
    }

    pub(super) fn flipped(self) -> Self {
        Self { ours: self.theirs, theirs: self.ours, tips: [self.tips[1], self.tips[0]], ..self }
    }

    /// The merge of what the two sides have at two paths, for a finding that is not about one file of the base.
    pub(super) fn at(
        input: &MergeInput<'_>,
        base_path: &RepoPath,
        [ours, theirs]: [&RepoPath; 2],
    ) -> Checked<Self> {
        let version = |side: Side<'_>, path: &RepoPath| -> Checked<_> {
            Ok(FileVersion {
                path: path.clone(),
                entry: side.snapshot.file(path)?,
                inherited: side.inherited(path)?,
            })
        };
        Ok(Self {
            base_commit: input.base()?.commit(),
            tips: [input.ours().branch().tip, input.theirs().branch().tip],
            base: FileVersion {
                path: base_path.clone(),
                entry: input.base_file(base_path)?,
                inherited: Vec::new(),
            },
            ours: version(input.ours(), ours)?,
            theirs: version(input.theirs(), theirs)?,
        })
    }
}

impl Contents<'_> {
    /// One side's changes since the base, unless a version is not text. Ours is side 0.
    pub(super) fn changes(&self, side: usize) -> Checked<Option<TextChanges<'_>>> {
        let (forecast, version, content) = (self.forecast, self.file.sides()[side], &self.sides[side]);
        let Some(diff) = forecast.diff([self.file.base.entry, version.entry], [&self.base, content]) else {
            return Ok(None);
        };
        let mut changes = TextChanges::all_own(diff);
        for inherited in &version.inherited {
            let earlier = forecast.repo.content(*inherited)?;
            forecast
                .diff([*inherited, version.entry], [&earlier, content])
                .inspect(|since| changes.keep_own(since));
        }
        Ok(Some(changes))
    }

    /// The ids of all that one side does to the file.
    pub(super) fn change_ids(&self, side: usize) -> Checked<Vec<ChangeId>> {
        let changes = self.changes(side)?.filter(|_| self.sides[side].exists());
        let ids = changes.map(|changes| changes.own_ids()).filter(|ids| !ids.is_empty());
        Ok(ids.unwrap_or_else(|| vec![ChangeId::of_whole(&self.sides[side])]))
    }

    /// Whether their commits alone make these changes of theirs, although the file has uncommitted ones too.
    pub(super) fn are_committed(&self, changes: &[ChangeId]) -> Checked<bool> {
        let repo = &self.forecast.repo;
        let committed = repo.content(repo.file(self.file.tips[1], &self.file.theirs.path)?)?;
        let ids = Diff::between(&self.base, &committed).map_or_else(Vec::new, |diff| diff.ids());
        Ok(!changes.is_empty() && changes.iter().all(|id| ids.contains(id)))
    }
}

/// Each file among our paths that they have changed too, whatever either side now calls it.
pub(super) fn all(input: &MergeInput<'_>) -> Checked<Vec<Checked<FileMerge>>> {
    let paths = match shared_paths(input) {
        // An unrelated history matters to a question about some files only if it has them too.
        Err(reason @ Incomplete::NoCommonCommit(_)) if input.ours().focus().is_some() => {
            for path in input.ours().paths()?.iter() {
                let theirs = input.theirs().snapshot.file(path)?;
                if theirs.is_some() && theirs != input.ours().snapshot.file(path)? {
                    return Err(reason);
                }
            }
            return Ok(Vec::new());
        }
        paths => paths?,
    };
    Ok(paths.iter().filter_map(|path| merge_of(input, path).transpose()).collect())
}

fn shared_paths(input: &MergeInput<'_>) -> Checked<BTreeSet<RepoPath>> {
    let (ours, theirs, repo) = (input.ours(), input.theirs(), &input.forecast.repo);
    let mut our_paths = ours.paths()?.into_owned();
    let mut freshness = input.question.freshness;
    if let Some(focus) = ours.focus() {
        for path in focus {
            // A file that is new here may be one that we have moved, and that they know by its old name.
            if ours.file_at_fork(path)?.is_none() && ours.snapshot.file(path)?.is_some() {
                our_paths.extend(deleted_paths(ours)?);
            }
            if theirs.snapshot.worktree().is_some() && repo.file(theirs.branch().tip, path)?.is_none() {
                freshness = freshness.max(Freshness::Recent);
            }
        }
    }
    if theirs.branch().is_trunk {
        return input.base().map(|_| our_paths);
    }

    let (committed, layered) = (theirs.committed_files()?, theirs.snapshot.layered_paths(freshness)?);
    // The last scan of their worktree may be old, so a file in the focus is read from their disk in any case.
    let reads_disk = ours.focus().is_some() && theirs.snapshot.worktree().is_some();
    let they_may_change = |path: &RepoPath| -> Checked<bool> {
        let is_committed = committed.binary_search_by(|file| file.path.cmp(path)).is_ok();
        Ok(is_committed
            || ((reads_disk || layered.contains(path))
                && theirs.snapshot.layered(path).map_or(true, |it| it.is_some())))
    };
    let mut shared = BTreeSet::new();
    for path in &our_paths {
        shared.extend(they_may_change(path)?.then(|| path.clone()));
    }
    // Branches that left the trunk at different times know a file that it has moved by different names.
    let (our_moves, their_moves) = (moves_on_trunk(ours, &our_paths)?, moves_on_trunk(theirs, &layered)?);
    for (old, new) in our_moves.iter().filter(|(old, _)| our_paths.contains(old)) {
        if they_may_change(new)? || their_moves.iter().any(|(_, theirs)| theirs == new) {
            shared.insert(old.clone());
        }
    }
    for (old, new) in their_moves {
        if our_paths.contains(&new)
            || our_moves.iter().any(|(ours, it)| *it == new && our_paths.contains(ours))
        {
            shared.insert(old);
        }
    }
    Ok(shared)
}

fn deleted_paths(side: Side<'_>) -> Checked<Vec<RepoPath>> {
    let mut deleted =
        Vec::from_iter(side.committed_files()?.iter().filter(|it| it.is_deleted).map(|it| it.path.clone()));
    for path in side.snapshot.layered_paths(Freshness::Recent)? {
        let is_on_disk = side.snapshot.worktree().is_some_and(|worktree| worktree.root.join(&path).exists());
        if (!is_on_disk || side.snapshot.edited_paths().any(|it| *it == path))
            && side.snapshot.file(&path)?.is_none()
        {
            deleted.push(path);
        }
    }
    Ok(deleted)
}

/// Where the trunk has moved the code of a side's committed files, and of some others, since that side left it.
fn moves_on_trunk(side: Side<'_>, others: &BTreeSet<RepoPath>) -> Checked<Vec<(RepoPath, RepoPath)>> {
    let standing = &side.branch().standing;
    let mut moves = standing.moved_on_trunk.clone();
    if let Some(fork) =
        standing.fork.bases.first().filter(|_| standing.fork.behind > 0 && side.snapshot.has_layer())
    {
        for path in others.iter().filter(|path| !standing.changes(path)) {
            moves.extend(
                side.input
                    .forecast
                    .moves_on_trunk(*fork, path, true)?
                    .into_iter()
                    .map(|to| (path.clone(), to)),
            );
        }
    }
    Ok(moves)
}

fn merge_of(input: &MergeInput<'_>, path: &RepoPath) -> Checked<Option<FileMerge>> {
    let (ours, theirs, base) = (input.ours(), input.theirs(), input.base_file(path)?);
    if theirs.snapshot.file(path)? == base {
        return Ok(None);
    }
    if base.is_none() {
        // Two sides that give one file the same new name meet under its old one.
        let origin = |side: Side<'_>| {
            side.renames().map(|all| all.iter().find(|it| it.1 == *path).map(|it| it.0.clone()))
        };
        let is_one_move = ours.snapshot.file(path)?.is_some()
            && origin(ours)?.is_some()
            && origin(ours)? == origin(theirs)?;
        return (!is_one_move).then(|| FileMerge::at(input, path, [path, path])).transpose();
    }
    let present_path = |side: Side<'_>| -> Checked<RepoPath> {
        if side.snapshot.file(path)?.is_some() {
            return Ok(path.clone());
        }
        // A file that we only read is followed too, although its move could not matter to a merge.
        let is_unchanged_there = side.other().snapshot.file(path)? == base;
        let renames =
            if is_unchanged_there { side.renames_of(|old| old == path)? } else { side.renames()?.to_vec() };
        Ok(renames.into_iter().find(|(old, _)| old == path).map_or_else(|| path.clone(), |(_, new)| new))
    };
    FileMerge::at(input, path, [&present_path(ours)?, &present_path(theirs)?]).map(Some)
}
