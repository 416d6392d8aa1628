//! A resolution that takes one side's whole file also drops the other side's changes that had merged cleanly.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Undone, WayBack};
use crate::{
    code::diff::{Diff, Hunk, touch},
    forecast::{Checked, Forecast, Snapshot, blame, excerpt},
    git::{CommitId, Entry, Freshness, MergeDriver, Operation, OperationKind, RepoPath, Repository},
};

/// Two commits that were merged, by a merge, a rebase or a pick.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Resolution {
    pub(crate) base: CommitId,
    pub(crate) sides: [CommitId; 2],
    /// The commit that holds the outcome. Until there is one, the worktree does.
    pub(crate) result: Option<CommitId>,
}

impl Resolution {
    pub(crate) fn between(
        repo: &Repository,
        sides: [CommitId; 2],
        result: Option<CommitId>,
    ) -> Checked<Option<Self>> {
        Ok(repo.merge_bases(&sides[..1], &sides[1..])?.first().map(|base| Self {
            base: *base,
            sides,
            result,
        }))
    }

    pub(crate) fn of_merge(repo: &Repository, commit: CommitId) -> Checked<Option<Self>> {
        let [ours, theirs] = repo.commit(commit)?.parents[..] else { return Ok(None) };
        Self::between(repo, [ours, theirs], Some(commit))
    }

    /// The one that git has stopped at. A revert is meant to drop changes.
    pub(crate) fn in_progress(
        repo: &Repository,
        head: CommitId,
        operation: &Operation,
    ) -> Checked<Option<Self>> {
        let [incoming] = operation.incoming[..] else { return Ok(None) };
        match operation.kind {
            OperationKind::Merge => Self::between(repo, [head, incoming], None),
            OperationKind::Revert => Ok(None),
            OperationKind::Rebase { .. } | OperationKind::Pick => {
                let base = repo.commit(incoming)?.parents.first().copied();
                Ok(base.map(|base| Self { base, sides: [head, incoming], result: None }))
            }
        }
    }

    /// The changes that it dropped, and that `now` still lacks.
    pub(crate) fn dropped(&self, now: &Snapshot<'_>) -> Checked<Vec<(RepoPath, Undone)>> {
        let (forecast, repo, mut found) = (now.forecast, &now.forecast.repo, Vec::new());
        for [taken, lost] in [self.sides, [self.sides[1], self.sides[0]]] {
            for change in repo.changes(Some(self.base), lost)?.iter().filter(|change| change.after.is_some())
            {
                let (path, kept) = (&change.path, repo.file(taken, &change.path)?);
                let result =
                    self.result.map_or_else(|| now.file(path), |commit| Ok(repo.file(commit, path)?))?;
                if result == kept && kept != change.after && !forecast.config.is_quiet(path) {
                    let undone = self.dropped_in(now, path, [taken, lost])?;
                    found.extend(undone.map(|undone| (path.clone(), undone)));
                }
            }
        }
        Ok(found)
    }

    fn dropped_in(
        &self,
        now: &Snapshot<'_>,
        path: &RepoPath,
        [taken, lost]: [CommitId; 2],
    ) -> Checked<Option<Undone>> {
        let (forecast, repo) = (now.forecast, &now.forecast.repo);
        let [base, kept, other] =
            [repo.file(self.base, path)?, repo.file(taken, path)?, repo.file(lost, path)?];
        let contents = [repo.content(base)?, repo.content(kept)?, repo.content(other)?];
        let own = forecast.diff([base, kept], [&contents[0], &contents[1]]);
        let (Some(own), Some(diff)) = (own, forecast.diff([base, other], [&contents[0], &contents[2]]))
        else {
            return Ok(None);
        };
        if repo.attributes(path)?.driver != MergeDriver::Text {
            return Ok(None);
        }
        // A file that is deleted loses every change, and one that is kept loses those that did not conflict.
        let conflicts = |hunk: &Hunk| own.hunks.iter().any(|it| touch(&it.before, &hunk.before));
        let mut hunks =
            Vec::from_iter(diff.hunks.iter().filter(|hunk| kept.is_none() || !conflicts(hunk)).cloned());
        let present = present_lines(now, path, taken, kept)?;
        hunks.retain(|hunk| is_missing(&diff, hunk, kept.is_some(), &present));
        if hunks.is_empty() {
            return Ok(None);
        }

        let way_back = match now.file(path)? {
            present if present.is_none() || present == base => WayBack::Checkout(lost),
            _ if self.result.is_none() && diff.hunks.iter().any(conflicts) => WayBack::MergeAgain,
            _ => WayBack::Apply([self.base, lost]),
        };
        let cause =
            blame::commits_behind(forecast, [self.base, lost], &[path], &blame::lines_of(&diff, &hunks))?;
        Ok(Some(Undone {
            is_by_resolution: true,
            had_landed: is_on_trunk(forecast, path, base, &diff, &hunks)?,
            subject: cause.into_iter().next().map(|cause| cause.subject),
            rows: excerpt::rows_of(path, &diff, &hunks),
            way_back,
        }))
    }
}

/// The lines that a file has now. Where it is gone, its code may have moved, so those of the changed files count.
fn present_lines(
    now: &Snapshot<'_>,
    path: &RepoPath,
    taken: CommitId,
    kept: Option<Entry>,
) -> Checked<BTreeSet<Vec<u8>>> {
    let mut paths = BTreeSet::from([path.clone()]);
    if kept.is_none() {
        paths
            .extend(now.forecast.repo.changes(Some(taken), now.branch.tip)?.iter().map(|it| it.path.clone()));
        paths.extend(now.layered_paths(Freshness::Recent)?);
    }
    let mut present = BTreeSet::new();
    for path in &paths {
        let content = now.content(path)?;
        let lines = content.text().unwrap_or_default().split(|byte| *byte == b'\n');
        present.extend(lines.map(|line| line.trim_ascii().to_vec()));
    }
    Ok(present)
}

/// Whether what a hunk adds is mostly not there, or what it removes still is. Blank lines and lone brackets say nothing.
fn is_missing(diff: &Diff<'_>, hunk: &Hunk, counts_removals: bool, present: &BTreeSet<Vec<u8>>) -> bool {
    let telling = |lines: &[&[u8]], others: &[&[u8]]| {
        let is_new = |line: &&[u8]| others.iter().all(|other| other.trim_ascii() != *line);
        let worded = lines
            .iter()
            .map(|line| line.trim_ascii())
            .filter(|line| line.iter().any(u8::is_ascii_alphanumeric) || !line.is_ascii());
        Vec::from_iter(worded.filter(is_new).map(|line| present.contains(line)))
    };
    let (before, after) = (&diff.before[hunk.before.clone()], &diff.after[hunk.after.clone()]);
    let (added, removed) = (telling(after, before), telling(before, after));
    let lacks_added = 2 * added.iter().filter(|is_there| !**is_there).count() > added.len();
    lacks_added || (counts_removals && added.is_empty() && !removed.is_empty() && !removed.contains(&false))
}

fn is_on_trunk(
    forecast: &Forecast,
    path: &RepoPath,
    base: Option<Entry>,
    diff: &Diff<'_>,
    hunks: &[Hunk],
) -> Checked<bool> {
    for trunk in forecast.trunks() {
        let changed = forecast.lines_between([base, forecast.repo.file(trunk.tip, path)?])?;
        let is_made = |hunk: &Hunk| {
            let lines = if hunk.after.is_empty() {
                &diff.before[hunk.before.clone()]
            } else {
                &diff.after[hunk.after.clone()]
            };
            lines.iter().any(|line| changed.has(line))
        };
        if hunks.iter().any(is_made) {
            return Ok(true);
        }
    }
    Ok(false)
}
