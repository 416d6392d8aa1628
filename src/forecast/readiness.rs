//! Whether a branch can land, and what it needs if not.

use serde::Serialize;

use super::{Branch, Checked, Comparison, Finding, Forecast, Incomplete, Kind, Question, Role, Work};
use crate::git::{BranchName, CommitId, Freshness};

/// A branch has the first of these that fits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BranchState {
    /// The default branch has all its work, so its worktree can go.
    Landed,
    /// It has work and no commits.
    Uncommitted,
    /// git would stop against the default branch.
    Conflicts,
    /// git would not stop, and `check` fails.
    Breaks,
    /// It builds on a branch that has not landed.
    Stacked,
    Ready,
}

/// How a branch gets what the default branch has now.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Update {
    /// The default branch, as git takes it.
    pub(crate) trunk: String,
    /// The branch's commits up to this one have landed under other ids. Merging would conflict with their echo,
    /// so only the later ones are to be replayed.
    pub(crate) squashed_up_to: Option<CommitId>,
}

pub(crate) struct Readiness<'a> {
    pub(crate) branch: &'a Branch,
    pub(crate) state: BranchState,
    pub(crate) work: Option<Work>,
    /// What stands between it and the default branch.
    pub(crate) found: Comparison,
    pub(crate) parent: Option<BranchName>,
}

impl Forecast {
    pub(crate) fn update_for(&self, branch: &Branch) -> Option<Update> {
        // A rebase leaves out merge commits, and with them whatever was changed while making them.
        let has_no_merge = |landed: &CommitId| {
            let is_plain = |id: &CommitId| self.repo.commit(*id).is_ok_and(|commit| !commit.is_merge());
            self.repo
                .divergence(&[branch.tip], &[*landed])
                .is_ok_and(|later| later.only_ours.iter().all(is_plain))
        };
        Some(Update {
            trunk: self.trunk()?.revision(),
            squashed_up_to: branch.squashed_up_to().filter(has_no_merge),
        })
    }

    /// How some branches stand to the default one. What has faded, and the default branch itself, is left out.
    pub(crate) fn readiness<'a>(
        &'a self,
        branches: &[&'a Branch],
        on_progress: &dyn Fn(usize, usize),
    ) -> Checked<Vec<Readiness<'a>>> {
        let mut rows = Vec::new();
        for &branch in branches.iter().filter(|it| !it.is_trunk && Some(&it.name) != self.default_branch()) {
            let work = self.work(branch, Freshness::Exact)?;
            let is_unrelated = branch.standing.fork.bases.is_empty();
            if work.is_some() || branch.has_landed() || is_unrelated {
                let parent = self.parent_of(branch)?.map(|parent| parent.name.clone());
                rows.push(Readiness {
                    branch,
                    state: BranchState::Landed,
                    work,
                    found: Comparison::default(),
                    parent,
                });
            }
        }
        let (is_unrelated, mut pairs) =
            (|row: &Readiness<'_>| row.branch.standing.fork.bases.is_empty(), Vec::new());
        for row in rows.iter().filter(|row| row.work.is_some() && !is_unrelated(row)) {
            pairs.extend(self.trunks().map(|trunk| [row.branch, trunk]));
        }
        let found = self.compare_pairs(&pairs, &Question::new(&Kind::ALL, Freshness::Exact), on_progress);

        for row in &mut rows {
            // What is uncommitted in the default branch's worktree is not in a branch's way.
            let is_its =
                |finding: &&Finding| finding.ours.name == row.branch.name && finding.theirs.is_committed;
            row.found.findings = found.findings.iter().filter(is_its).cloned().collect();
            if is_unrelated(row) {
                row.found.admit(Incomplete::NoCommonCommit(row.branch.name.clone()));
            } else if row.work.is_some() {
                row.found.incomplete.clone_from(&found.incomplete);
            }
            let has_commits =
                row.branch.peer().map_or(!row.branch.has_landed(), |peer| peer.shared.own_commits > 0);
            let findings = &row.found.findings;
            row.state = match &row.work {
                // git refuses to merge unrelated histories.
                _ if is_unrelated(row) => BranchState::Conflicts,
                None => BranchState::Landed,
                Some(_) if !has_commits => BranchState::Uncommitted,
                Some(_) if findings.iter().any(|finding| finding.conflict().is_some()) => {
                    BranchState::Conflicts
                }
                // What could not be checked makes `check` fail too, and must not pass for ready.
                Some(_) if findings.iter().any(Finding::is_fault) || !row.found.incomplete.is_empty() => {
                    BranchState::Breaks
                }
                Some(_) if row.parent.is_some() => BranchState::Stacked,
                Some(_) => BranchState::Ready,
            };
        }
        Ok(rows)
    }

    /// Every local branch that has not faded, whether or not it has landed.
    pub(crate) fn local_branches(&self) -> impl Iterator<Item = &Branch> {
        let counts = |branch: &&Branch| branch.worktree.is_some() || self.is_recent(branch.committed_at);
        self.index.branches.iter().filter(|it| it.role == Role::Local && !self.is_ignored(it)).filter(counts)
    }

    /// Whether a branch that the default branch holds ever made a commit, rather than being new.
    pub(crate) fn has_worked(&self, branch: &Branch) -> Checked<bool> {
        let moves = self.repo.reflog(&self.repo.git, &format!("refs/heads/{}", branch.name))?;
        Ok(branch.standing.fork.ahead > 0 || moves.iter().any(|entry| entry.message.starts_with("commit")))
    }
}
