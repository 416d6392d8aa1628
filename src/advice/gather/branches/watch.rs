//! Follows the agent's work from event to event, and compares again only what has changed.
//!
//! A file's stamp stands for that file in every worktree, and a branch's stamp for all its work and our commits. A
//! file without a kept stamp is compared with every branch, and a branch without one in every file. So whatever an event
//! leaves unchecked stays owed, and the next event pays it.

use std::collections::HashSet;

use super::own_branch::OwnBranch;
use crate::{
    advice::{facts::BranchFacts, memory::MOST_WATCHED},
    forecast::{Kind, Question, Role},
    git::{Freshness, RepoPath, stamp},
};

/// These kinds need only the two versions of each file.
const IN_ONE_FILE: [Kind; 2] = [Kind::Conflict, Kind::Overlap];
/// These need no source to be read.
const BY_PATHS: [Kind; 2] = [Kind::Conflict, Kind::Number];
/// These also need all else that the other branch changes.
pub(in crate::advice) const BETWEEN_BRANCHES: [Kind; 6] =
    [Kind::Conflict, Kind::Overlap, Kind::Number, Kind::Use, Kind::Duplicate, Kind::Copy];
/// With more remote branches than this, their source is compared after a commit and not after every edit.
const FEW_REMOTE_BRANCHES: usize = 20;

pub(super) struct Watch {
    pub(super) files: Vec<RepoPath>,
    changed: Vec<RepoPath>,
    kept: HashSet<u32>,
    has_edited: bool,
    freshness: Freshness,
}

impl Watch {
    /// The files that were `edited` by this very event count as changed in any case.
    pub(super) fn new(
        own: &OwnBranch,
        files: Vec<RepoPath>,
        edited: &[RepoPath],
        kept: &[u32],
        freshness: Freshness,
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
        Self { files, changed, kept, has_edited: !edited.is_empty(), freshness }
    }

    pub(super) fn compare(&self, own: &OwnBranch, roles: &[Role], facts: &mut BranchFacts) {
        let (ours, others) = (own.forecast.snapshot(&own.ours), Vec::from_iter(own.others(roles)));
        let is_crowd = roles == [Role::Remote] && others.len() > FEW_REMOTE_BRANCHES;
        // A file that the agent did not just edit has changed elsewhere, which also shows in that branch's stamp.
        let kinds = match (self.has_edited, is_crowd) {
            (false, _) => &IN_ONE_FILE[..],
            (true, true) => &BY_PATHS,
            (true, false) => &BETWEEN_BRANCHES,
        };
        let in_changed_files = Question::new(kinds, self.freshness).about(self.changed.iter().cloned());
        let in_all_files = Question::new(&BETWEEN_BRANCHES, self.freshness).about(self.files.iter().cloned());
        let our_commits = ours.stamp([]);
        for other in others {
            let theirs = own.forecast.snapshot(other);
            // The comparison meets the same failure, and admits it.
            let their_work = theirs.layered_paths(self.freshness).ok().and_then(|paths| theirs.stamp(&paths));
            let stamp = their_work.map(|work| stamp::digest(&(our_commits, &other.name, work)) as u32);
            let is_whole = match stamp.is_some_and(|stamp| self.kept.contains(&stamp)) {
                true => self.changed.is_empty() || own.compare(&ours, other, &in_changed_files, facts),
                false => own.compare(&ours, other, &in_all_files, facts),
            };
            let settled = stamp.filter(|_| is_whole).map(|stamp| (Some(other.name.clone()), stamp));
            facts.checked.get_or_insert_default().extend(settled);
        }
    }
}
