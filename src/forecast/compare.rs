//! The one comparison of two snapshots, which serves hooks, tools, commands and the map.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Checked, Finding, Incomplete, Kind, Snapshot, kinds, merge_input::MergeInput};
use crate::git::{Freshness, RepoPath};

#[derive(Debug, Clone, Hash)]
pub(crate) struct Question {
    pub(crate) kinds: Vec<Kind>,
    /// Limits the question to these files of ours. Otherwise it is about all our work.
    pub(crate) focus: Option<BTreeSet<RepoPath>>,
    pub(crate) freshness: Freshness,
    /// Asks what `git merge` of just these two would do. Otherwise what a side has from the default branch is left
    /// out, since it is told under that branch.
    pub(crate) is_direct: bool,
    /// Otherwise a branch that has landed counts only for what is uncommitted in its worktree.
    pub(crate) counts_landed_work: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Comparison {
    pub(crate) findings: Vec<Finding>,
    /// What could not be checked. Only where this is empty does the lack of a finding mean that there is none.
    pub(crate) incomplete: Vec<Incomplete>,
}

impl Question {
    pub(crate) fn new(kinds: &[Kind], freshness: Freshness) -> Self {
        Self { kinds: kinds.to_vec(), focus: None, freshness, is_direct: false, counts_landed_work: false }
    }

    pub(crate) fn about(self, paths: impl IntoIterator<Item = RepoPath>) -> Self {
        Self { focus: Some(paths.into_iter().collect()), ..self }
    }

    pub(crate) fn direct(self) -> Self {
        Self { is_direct: true, counts_landed_work: true, ..self }
    }
}

impl Comparison {
    pub(crate) fn append(&mut self, other: Self) {
        self.findings.extend(other.findings);
        other.incomplete.into_iter().for_each(|reason| self.admit(reason));
    }

    /// The answer, or else nothing and a record of why.
    pub(crate) fn unless_incomplete<T>(&mut self, answer: Checked<T>) -> Option<T> {
        answer.map_err(|reason| self.admit(reason)).ok()
    }

    pub(super) fn add(&mut self, found: Checked<impl IntoIterator<Item = Finding>>) {
        let found = self.unless_incomplete(found);
        self.findings.extend(found.into_iter().flatten());
    }

    pub(crate) fn admit(&mut self, reason: Incomplete) {
        if !self.incomplete.contains(&reason) {
            self.incomplete.push(reason);
        }
    }
}

/// What merging the two would run into. The default branch, if it is one of them, is `theirs`.
pub(crate) fn compare(ours: &Snapshot<'_>, theirs: &Snapshot<'_>, question: &Question) -> Comparison {
    let (input, mut found) = (MergeInput::new(ours, theirs, question), Comparison::default());
    for kind in &question.kinds {
        let find = match kind {
            Kind::Conflict => kinds::conflict::find,
            Kind::Overlap => kinds::overlap::find,
            Kind::Number => kinds::number::find,
            Kind::Use => kinds::uses::find,
            Kind::Duplicate => kinds::namesakes::find_duplicates,
            Kind::Copy => kinds::namesakes::find_copies,
            Kind::Undone => kinds::undone::find,
            Kind::Markers => kinds::markers::find,
        };
        match find(&input, &mut found) {
            // The file merges have said so already, if an unrelated history has one of the files in question.
            Err(Incomplete::NoCommonCommit(_)) if question.focus.is_some() && *kind != Kind::Conflict => {}
            outcome => drop(found.unless_incomplete(outcome)),
        }
    }
    found
}
