//! Follows the agent's work from event to event, and compares again only what has changed.
//!
//! A file's stamp stands for that file in every worktree, and a branch's stamp for its commits and ours. A file
//! without a kept stamp is compared with every branch, and a branch without one in every file. So whatever an event
//! leaves unchecked stays owed, and the next event pays it.

use std::collections::HashSet;

use super::own_branch::OwnBranch;
use crate::{
    advice::{facts::BranchFacts, memory::MOST_WATCHED},
    forecast::{Branch, Kind, Question, Role},
    git::{Freshness, RepoPath, stamp},
};

/// These kinds need only the two versions of each file.
const IN_ONE_FILE: [Kind; 2] = [Kind::Conflict, Kind::Overlap];
/// These also need all else that the other branch changes.
pub(in crate::advice) const BETWEEN_BRANCHES: [Kind; 6] =
    [Kind::Conflict, Kind::Overlap, Kind::Number, Kind::Use, Kind::Duplicate, Kind::Copy];
/// With more remote branches than this, their source is compared after a commit and not after every edit.
const FEW_REMOTE_BRANCHES: usize = 20;

/// How hard an event looks for what other worktrees have not committed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effort {
    /// It looks only at their copies of the agent's files.
    Usual,
    /// The agent has just edited, so the changed files are compared with all their work.
    AfterEdit,
    /// The agent starts or ends a turn, so all its files are.
    Full,
}

pub(super) struct Watch {
    pub(super) files: Vec<RepoPath>,
    changed: Vec<RepoPath>,
    kept: HashSet<u32>,
    effort: Effort,
}

impl Watch {
    /// The files that were `edited` by this very event count as changed in any case.
    pub(super) fn new(
        own: &OwnBranch,
        files: Vec<RepoPath>,
        edited: &[RepoPath],
        kept: &[u32],
        effort: Effort,
        facts: &mut BranchFacts,
    ) -> Self {
        let (kept, edited) =
            (HashSet::from_iter(kept.iter().copied()), HashSet::<&RepoPath>::from_iter(edited));
        let roots =
            Vec::from_iter(own.forecast.branches().filter_map(|it| it.worktree.as_ref()).map(|it| &it.root));
        let (checked, mut changed) = (facts.checked.insert(Vec::new()), Vec::new());
        for (position, file) in files.iter().enumerate() {
            let is_kept = position < MOST_WATCHED;
            let copies = is_kept.then(|| stamp::settled(roots.iter().map(|root| root.join(file)))).flatten();
            let stamp = copies.map(|copies| stamp::digest(&(file, copies)) as u32);
            checked.extend(stamp.map(|stamp| (None, stamp)));
            if edited.contains(file) || stamp.is_none_or(|stamp| !kept.contains(&stamp)) {
                changed.push(file.clone());
            }
        }
        Self { files, changed, kept, effort }
    }

    pub(super) fn compare(&self, own: &OwnBranch, roles: &[Role], facts: &mut BranchFacts) {
        let (ours, others) = (own.forecast.snapshot(&own.ours), Vec::from_iter(own.others(roles)));
        let is_crowd = roles == [Role::Remote] && others.len() > FEW_REMOTE_BRANCHES;
        let freshness = if self.effort == Effort::Usual { Freshness::Known } else { Freshness::Recent };
        let kinds = match self.effort {
            Effort::Usual => &IN_ONE_FILE[..],
            _ if is_crowd => &BETWEEN_BRANCHES[..3],
            _ => &BETWEEN_BRANCHES,
        };
        let in_changed_files = Question::new(kinds, freshness).about(self.changed.iter().cloned());
        let in_all_files = Question::new(&BETWEEN_BRANCHES, freshness).about(self.files.iter().cloned());
        let our_commits = ours.stamp([]);
        for other in others {
            let stamp =
                stamp::digest(&(our_commits, &other.name, own.forecast.snapshot(other).stamp([]))) as u32;
            let is_whole = match self.is_owed(other, stamp) {
                true => own.compare(&ours, other, &in_all_files, facts),
                false => self.changed.is_empty() || own.compare(&ours, other, &in_changed_files, facts),
            };
            facts.checked.get_or_insert_default().extend(is_whole.then(|| (Some(other.name.clone()), stamp)));
        }
    }

    fn is_owed(&self, other: &Branch, stamp: u32) -> bool {
        !self.kept.contains(&stamp) || (self.effort == Effort::Full && other.worktree.is_some())
    }
}
