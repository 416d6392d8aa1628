//! The table of branches, as the page gets it.

use std::{collections::HashMap, sync::Arc};

use serde::Serialize;

use super::{finding::ListedFinding, look::BranchLook};
use crate::{
    base::{credential::Screened, time::Millis},
    forecast::{Branch, BranchState, Checked, Forecast, Party, Role},
    git::{BranchName, Freshness, RepoPath},
    library::branch_table::BranchRow,
};

#[derive(Clone, Hash, Serialize)]
pub(super) struct ListedBranch {
    pub(super) name: BranchName,
    /// The default branch has none.
    pub(super) state: Option<BranchState>,
    /// It counts as landed only because it has yet to make a commit.
    is_fresh: bool,
    pub(super) is_remote: bool,
    /// The host of a peer.
    machine: Option<String>,
    worktree: Option<String>,
    has_agent: bool,
    pub(super) intent: Option<Screened>,
    is_committed: bool,
    changed_at: Millis,
    behind: usize,
    /// Why it is in its state, and the command that changes that.
    reason: Option<String>,
    next: Option<String>,
    /// The other waiting branches with which it has something to mend, in a file that is not quiet.
    rivals: Vec<BranchName>,
    merge_notes: usize,
    file_count: usize,
    #[serde(skip)]
    pub(super) files: Arc<[RepoPath]>,
}

impl ListedBranch {
    pub(super) fn of(row: BranchRow) -> Self {
        Self {
            reason: row.reason(),
            state: Some(row.state),
            is_fresh: row.is_fresh,
            behind: row.behind,
            next: row.next,
            merge_notes: row.merge_notes.len(),
            ..Self::with_files(row.party, row.files)
        }
    }

    pub(super) fn of_default(forecast: &Forecast, branch: &Branch) -> Checked<Self> {
        Ok(match forecast.work(branch, Freshness::Exact)? {
            Some(work) => Self::with_files(work.by, work.files),
            None => Self::with_files(forecast.party(branch, None), Vec::new()),
        })
    }

    fn with_files(party: Party, files: Vec<RepoPath>) -> Self {
        Self {
            name: party.name,
            state: None,
            is_fresh: false,
            is_remote: party.role == Role::Remote,
            machine: party.machine,
            worktree: party.worktree.map(|root| root.display().to_string()),
            has_agent: party.has_agent,
            intent: party.intent,
            is_committed: party.is_committed,
            changed_at: party.changed_at,
            behind: 0,
            reason: None,
            next: None,
            rivals: Vec::new(),
            merge_notes: 0,
            file_count: files.len(),
            files: files.into(),
        }
    }
}

/// The two looks together.
#[derive(Serialize)]
pub(super) struct BranchTable {
    is_in_git: bool,
    default_branch: Option<BranchName>,
    pub(super) rows: Vec<ListedBranch>,
    #[serde(skip)]
    pub(super) faults: Vec<ListedFinding>,
    conflict_count: usize,
    faded: usize,
    omissions: Vec<String>,
    /// How long ago each look began. Until one has ended, the lack of a finding means nothing.
    ages: [Option<Millis>; 2],
    #[serde(skip)]
    pub(super) places: Vec<String>,
    #[serde(skip)]
    positions: HashMap<BranchName, usize>,
}

impl BranchTable {
    pub(super) fn of([own, remote]: [&BranchLook; 2], ages: [Option<Millis>; 2], is_in_git: bool) -> Self {
        let mut rows = own.rows.clone();
        // The looks are from different moments, and a remote branch may have been checked out in between.
        rows.extend(remote.rows.iter().filter(|row| own.rows.iter().all(|it| it.name != row.name)).cloned());
        let positions = HashMap::from_iter(rows.iter().enumerate().map(|(at, row)| (row.name.clone(), at)));
        let is_waiting =
            |name| positions.get(name).is_some_and(|at: &usize| rows[*at].state != Some(BranchState::Landed));
        let current = remote.faults.iter().filter(|fault| fault.between.iter().all(is_waiting));
        let mut faults = Vec::from_iter(own.faults.iter().chain(current).cloned());
        faults.sort_by_key(|fault| fault.is_quiet);
        for fault in faults.iter().filter(|fault| !fault.is_quiet) {
            let [Some(&one), Some(&other)] = fault.between.each_ref().map(|name| positions.get(name)) else {
                continue;
            };
            for (at, rival) in [(one, other), (other, one)] {
                let name = rows[rival].name.clone();
                if rows[rival].state.is_some() && !rows[at].rivals.contains(&name) {
                    rows[at].rivals.push(name);
                }
            }
        }
        let mut omissions = [&own.omissions[..], &remote.omissions].concat();
        omissions.sort();
        omissions.dedup();
        Self {
            is_in_git,
            default_branch: own.default_branch.clone(),
            conflict_count: faults.iter().filter(|fault| !fault.is_quiet).count(),
            faded: remote.faded,
            places: own.places.clone(),
            rows,
            faults,
            omissions,
            ages,
            positions,
        }
    }

    pub(super) fn position_of(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// Whether a branch changes a file by work that has not landed.
    pub(super) fn has_work_on(&self, name: &str, path: &str) -> bool {
        self.position_of(name).is_some_and(|at| self.rows[at].files.iter().any(|file| **file == *path))
    }
}
