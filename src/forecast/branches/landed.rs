//! Finds work that the trunk holds under other commit ids: after a squash, a rebase or a pick.
//!
//! A stretch of a branch has landed when one commit of the trunk made most of its changed lines, and no later one
//! took them back. That alone would hide a small commit on top of a large one that has landed, so no commit of
//! the stretch may be mostly missing either.

use std::{cell::LazyCell, collections::HashSet, rc::Rc};

use serde::{Deserialize, Serialize};

use super::{Branch, Standing};
use crate::{
    base::time::{DAY, Millis},
    code::diff::Diff,
    forecast::{Checked, Forecast, changed_lines::ChangedLines, text_merge},
    git::{Commit, CommitId, Entry, RepoPath, TreeChange},
};

/// The share of the changed lines that must be there. The rest may have been changed in review.
const HELD_PERCENT: usize = 80;
/// Of a longer branch, only the whole is looked for.
const MOST_STEPS: usize = 100;
const MOST_TRUNK_COMMITS: usize = 3000;
/// Work cannot land before it is written, by clocks that differ no more than this.
const CLOCK_ERROR: Millis = DAY;

#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub(in crate::forecast) struct Landing {
    /// The newest of the branch's commits up to which all has landed.
    pub(in crate::forecast) up_to: CommitId,
    /// The commit of the trunk that brought that one's work.
    pub(in crate::forecast) by: CommitId,
}

struct TrunkCommit {
    id: CommitId,
    commit: Rc<Commit>,
}

struct Search<'a> {
    forecast: &'a Forecast,
    /// The commits that the trunk has gained since the fork, the oldest first.
    trunk: Vec<TrunkCommit>,
    moved_on_trunk: &'a [(RepoPath, RepoPath)],
}

pub(super) fn find(forecast: &Forecast, tip: CommitId, standing: &Standing) -> Checked<Option<Landing>> {
    let (repo, trunk_tips) = (&forecast.repo, &forecast.index.trunk);
    let Some(&fork) = standing.fork.bases.first().filter(|_| !standing.files.is_empty()) else {
        return Ok(None);
    };
    let divergence = repo.divergence(&[tip], trunk_tips)?;
    let (own, gained) = (&divergence.only_ours, HashSet::<&CommitId>::from_iter(&divergence.only_theirs));

    let mut trunk = Vec::new();
    for trunk_tip in trunk_tips {
        for id in
            repo.first_parents(*trunk_tip, MOST_TRUNK_COMMITS, |id| gained.contains(&id))?.into_iter().rev()
        {
            trunk.push(TrunkCommit { id, commit: repo.commit(id)? });
        }
    }
    let search = Search { forecast, trunk, moved_on_trunk: &standing.moved_on_trunk };
    if let Some(by) = search.holder(fork, tip, own)? {
        return Ok(Some(Landing { up_to: tip, by }));
    }
    for by in trunk_tips.iter().copied() {
        if search.has_every_change(by, fork, tip)? {
            return Ok(Some(Landing { up_to: tip, by }));
        }
    }

    // The branch may have gone on after a squash, be stacked on one, or have been picked commit by commit.
    let steps = steps_since_fork(forecast, tip, own)?;
    let (mut landing, mut landed_steps) = (None::<Landing>, 0);
    for (at, &step) in steps.iter().enumerate() {
        let earlier = Vec::from_iter(own.iter().copied().filter(|commit| !steps[at + 1..].contains(commit)));
        let mut by = if step == tip { None } else { search.holder(fork, step, &earlier)? };
        if let (None, Some(last)) = (by, landing) {
            let is_empty = repo.changes(Some(last.up_to), step)?.is_empty();
            by = if is_empty {
                Some(last.by)
            } else {
                search.holder(last.up_to, step, &steps[landed_steps..=at])?
            };
        }
        if let Some(by) = by {
            (landing, landed_steps) = (Some(Landing { up_to: step, by }), at + 1);
        }
    }
    Ok(landing)
}

/// How the trunk differs from a branch that counts as landed.
pub(crate) enum Caveat {
    /// This commit brought the branch's work with some changes, so the branch has lines that are nowhere else.
    Changed(CommitId),
    /// This commit reverted the branch's merge. git would bring nothing back by merging it again.
    Reverted(CommitId),
}

impl Forecast {
    pub(crate) fn caveat_on_landing(&self, branch: &Branch) -> Checked<Option<Caveat>> {
        let (repo, standing) = (&self.repo, &branch.standing);
        if let (Some(landing), Some(&fork)) = (standing.landing, standing.fork.bases.first()) {
            let search = Search { forecast: self, trunk: Vec::new(), moved_on_trunk: &[] };
            for holder in [landing.by].iter().chain(&self.index.trunk) {
                if search.has_every_change(*holder, fork, landing.up_to)? {
                    return Ok(None);
                }
            }
            return Ok(Some(Caveat::Changed(landing.by)));
        }
        let (mut undoing, mut reverts) = (vec![branch.tip], 0);
        for &id in repo.divergence(&self.index.trunk, &[branch.tip])?.only_ours.iter().rev() {
            let commit = repo.commit(id)?;
            if commit.parents.get(1) == Some(&branch.tip) && reverts == 0 {
                undoing.push(id);
            } else if undoing.iter().any(|it| commit.message.contains(&format!("This reverts commit {it}"))) {
                (undoing, reverts) = (vec![id], reverts + 1);
            }
        }
        // A revert of the revert brings the work back.
        Ok((reverts % 2 == 1).then(|| Caveat::Reverted(undoing[0])))
    }
}

/// Whether a commit that touches some of a branch's files, out of all that it changes, could be its revert.
/// A release that consumes a branch's changeset, or a later rewrite, is none.
pub(super) fn may_revert(commit: &Commit, touched: usize, changed: usize) -> bool {
    touched == changed || says_revert(commit)
}

fn says_revert(commit: &Commit) -> bool {
    commit.message.to_lowercase().contains("revert")
}

/// The branch's first parents since it last took in the trunk, the oldest first.
fn steps_since_fork(forecast: &Forecast, tip: CommitId, own: &[CommitId]) -> Checked<Vec<CommitId>> {
    let (own, mut steps) = (HashSet::<&CommitId>::from_iter(own), Vec::new());
    for step in forecast.repo.first_parents(tip, MOST_STEPS, |id| own.contains(&id))? {
        steps.insert(0, step);
        if forecast.repo.commit(step)?.parents.iter().any(|parent| !own.contains(parent)) {
            return Ok(steps);
        }
    }
    Ok(Vec::new())
}

impl Search<'_> {
    /// The trunk's commit that holds the work between two commits, which `commits` made.
    fn holder(&self, from: CommitId, to: CommitId, commits: &[CommitId]) -> Checked<Option<CommitId>> {
        let (forecast, repo) = (self.forecast, &self.forecast.repo);
        let (work, newest) = (repo.changes(Some(from), to)?, repo.commit(to)?);
        let written_at = newest.authored_at.min(newest.committed_at);
        let lines = LazyCell::new(|| forecast.changed_lines(work.iter()));
        let mut holder = None;
        for TrunkCommit { id, commit } in
            self.trunk.iter().filter(|it| it.commit.committed_at >= written_at - CLOCK_ERROR)
        {
            let all = repo.changes_by(*id)?;
            let touched = self.touching(&all, &work);
            if touched.is_empty() || (holder.is_some() && !may_revert(commit, touched.len(), all.len())) {
                continue;
            }
            let is_same = |(theirs, ours): (&&TreeChange, &TreeChange)| theirs.after == ours.after;
            if holder.is_none() && touched.len() == work.len() && touched.iter().zip(&*work).all(is_same) {
                holder = Some(*id);
                continue;
            }
            let (lines, made) =
                (lines.as_ref().map_err(Clone::clone)?, forecast.changed_lines(touched.into_iter())?);
            if holder.is_some() {
                let undone = made.inverse();
                let is_revert = lines.percent_in(&undone) >= HELD_PERCENT
                    && (says_revert(commit) || undone.percent_in(lines) >= HELD_PERCENT);
                holder.take_if(|_| is_revert);
            } else if holds(&made, lines, &all)
                && !self.lacks_a_commit(commits, lines, &made)?
                && !self.is_mostly_left_to_merge(*id, &work)?
                // A commit that was made after the squash is no change from review, however small it is.
                && (commit.committed_at >= newest.committed_at || self.has_every_change(*id, from, to)?)
            {
                holder = Some(*id);
            }
        }
        Ok(holder)
    }

    /// A trunk commit's changes to the files of some work, provided that it changes at least half of those.
    fn touching<'c>(&self, all: &'c [TreeChange], work: &[TreeChange]) -> Vec<&'c TreeChange> {
        if all.len() * 2 < work.len() {
            return Vec::new();
        }
        let find = |path: &RepoPath| all.binary_search_by(|it| it.path.cmp(path)).ok().map(|at| &all[at]);
        let moved = |path: &RepoPath| {
            self.moved_on_trunk.iter().filter(|it| it.0 == *path).find_map(|it| find(&it.1))
        };
        let touched = Vec::from_iter(work.iter().filter_map(|it| find(&it.path).or_else(|| moved(&it.path))));
        if touched.len() * 2 < work.len() { Vec::new() } else { touched }
    }

    fn lacks_a_commit(
        &self,
        commits: &[CommitId],
        whole: &ChangedLines,
        made: &ChangedLines,
    ) -> Checked<bool> {
        let repo = &self.forecast.repo;
        for commit in commits {
            if !repo.commit(*commit)?.is_merge()
                && self
                    .forecast
                    .changed_lines(repo.changes_by(*commit)?.iter())?
                    .is_mostly_missing(whole, made)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether git would still bring most of some work into a commit without a conflict. The commit then has the same
    /// lines in other places, as when two functions each get one decorator.
    fn is_mostly_left_to_merge(&self, commit: CommitId, work: &[TreeChange]) -> Checked<bool> {
        let (repo, mut all, mut left) = (&self.forecast.repo, 0, 0);
        let size = |old: &[u8], new: &[u8]| {
            Diff::new(old, new).hunks.iter().map(|it| it.before.len() + it.after.len()).sum::<usize>()
        };
        for change in work {
            let read = |entry| repo.content_if_fetched(entry);
            let contents =
                [read(change.before)?, read(repo.file(commit, &change.path)?)?, read(change.after)?];
            if let [Some(base), Some(held), Some(ours)] = contents.each_ref().map(|it| it.as_ref()?.text()) {
                let merged = if held == ours { held.to_vec() } else { text_merge::merged(base, held, ours) };
                let is_moved = self.moved_on_trunk.iter().any(|(from, _)| *from == change.path);
                let is_clean = memchr::memmem::find(&merged, b"<<<<<<<\n").is_none();
                all += size(base, ours);
                if is_clean && !is_moved {
                    left += size(held, &merged);
                }
            }
        }
        Ok(2 * left > all)
    }

    /// Whether merging the branch into the trunk would change no file, however its work came there.
    fn has_every_change(&self, trunk: CommitId, fork: CommitId, tip: CommitId) -> Checked<bool> {
        for change in self.forecast.repo.changes(Some(fork), tip)?.iter() {
            let is_moved = self.moved_on_trunk.iter().any(|(from, _)| *from == change.path);
            if is_moved || !self.is_made_in(self.forecast.repo.file(trunk, &change.path)?, change)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether a version of a file has all of a change, perhaps among others.
    fn is_made_in(&self, version: Option<Entry>, change: &TreeChange) -> Checked<bool> {
        let mode = |entry: Option<Entry>| entry.map(|entry| entry.mode);
        if version == change.after || version == change.before || mode(version) != mode(change.after) {
            return Ok(version == change.after);
        }
        let read = |entry| self.forecast.repo.content_if_fetched(entry);
        let contents = [read(change.before)?, read(version)?, read(change.after)?];
        Ok(match contents.each_ref().map(|content| content.as_ref()?.text()) {
            [Some(base), Some(held), Some(ours)] => text_merge::merged(base, held, ours) == held,
            _ => false,
        })
    }
}

/// Any rewrite removes the same lines, so removals alone do not show that it is the same work.
fn holds(made: &ChangedLines, work: &ChangedLines, all: &[TreeChange]) -> bool {
    let added = work.added();
    let adds_alike = match added.is_empty() {
        true => made.added().is_empty() && all.iter().all(|change| change.before.is_some()),
        false => added.percent_in(made) >= 50,
    };
    adds_alike && work.percent_in(made) >= HELD_PERCENT
}
