//! How a commit stands to the trunk. It follows from ids alone, so it is worked out once and kept.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{
    Role,
    landed::{self, Landing},
};
use crate::{
    base::credential::Screened,
    forecast::{Checked, Forecast, MergeNote, merge_note},
    git::{CommitId, RepoPath, TreeChange},
};

/// When the trunk has gained more commits than this, every standing is worked out afresh.
const MOST_NEW_COMMITS: usize = 300;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Standing {
    /// The trunk as it was when this was worked out.
    pub(in crate::forecast) against: Vec<CommitId>,
    pub(crate) fork: Fork,
    /// The subject of the newest of its own commits that is no merge.
    pub(super) subject: Option<Screened>,
    /// What its commits change since the fork, in the order of the paths.
    pub(in crate::forecast) files: Vec<ChangedFile>,
    /// Each of those files whose code the trunk has since moved, with a path that it went to.
    pub(in crate::forecast) moved_on_trunk: Vec<(RepoPath, RepoPath)>,
    pub(in crate::forecast) landing: Option<Landing>,
    /// Those of its own commits, and those that the trunk has gained since the fork.
    pub(in crate::forecast) own_notes: Vec<MergeNote>,
    pub(in crate::forecast) trunk_notes: Vec<MergeNote>,
}

/// Where a branch left the trunk.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Fork {
    /// Its merge bases with the trunk. There are none for an unrelated history.
    pub(crate) bases: Vec<CommitId>,
    pub(crate) ahead: usize,
    pub(crate) behind: usize,
    /// Its oldest own commits. Whoever holds any of its commits holds one of these.
    pub(in crate::forecast) roots: Vec<CommitId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::forecast) struct ChangedFile {
    pub(in crate::forecast) path: RepoPath,
    pub(in crate::forecast) is_added: bool,
    pub(in crate::forecast) is_deleted: bool,
}

impl From<&TreeChange> for ChangedFile {
    fn from(change: &TreeChange) -> Self {
        Self {
            path: change.path.clone(),
            is_added: change.before.is_none(),
            is_deleted: change.after.is_none(),
        }
    }
}

impl Standing {
    /// For a branch whose history or files this clone lacks.
    pub(super) fn unknown(trunk: &[CommitId]) -> Self {
        Self { against: trunk.to_vec(), ..Self::default() }
    }

    pub(in crate::forecast) fn changes(&self, path: &str) -> bool {
        self.files.binary_search_by(|file| (*file.path).cmp(path)).is_ok()
    }
}

impl Forecast {
    pub(in crate::forecast) fn standing(&self, tip: CommitId, role: Role) -> Checked<Standing> {
        let mut standing = self.standing_without_landing(&[tip])?;
        let Some(fork) = standing.fork.bases.first().copied() else { return Ok(standing) };
        for file in standing.files.iter().filter(|file| !file.is_added) {
            // Looking for moved functions reads the source, which is too slow for hundreds of remote branches.
            let moved = self.moves_on_trunk(fork, &file.path, role != Role::Remote)?;
            standing.moved_on_trunk.extend(moved.into_iter().map(|to| (file.path.clone(), to)));
        }
        standing.landing = landed::find(self, tip, &standing)?;
        Ok(standing)
    }

    pub(in crate::forecast) fn standing_without_landing(&self, heads: &[CommitId]) -> Checked<Standing> {
        let (repo, trunk) = (&self.repo, &self.index.trunk);
        let divergence = repo.divergence(heads, trunk)?;
        let own = HashSet::<&CommitId>::from_iter(&divergence.only_ours);
        let mut roots = Vec::new();
        for id in &divergence.only_ours {
            roots.extend(repo.commit(*id)?.parents.iter().all(|parent| !own.contains(parent)).then_some(*id));
        }
        let (ahead, behind) = (divergence.only_ours.len(), divergence.only_theirs.len());
        let mut standing = Standing {
            fork: Fork { bases: divergence.bases.clone(), ahead, behind, roots },
            subject: self.subject_of(&divergence.only_ours)?,
            own_notes: merge_note::in_commits(repo, &divergence.only_ours)?,
            trunk_notes: merge_note::in_commits(repo, &divergence.only_theirs)?,
            ..Standing::unknown(trunk)
        };
        // After a criss-cross merge, a file may differ from either base.
        for base in &divergence.bases {
            standing.files.extend(repo.changes(Some(*base), heads[0])?.iter().map(ChangedFile::from));
        }
        standing.files.sort_by(|one, other| one.path.cmp(&other.path));
        standing.files.dedup_by(|one, other| one.path == other.path);
        Ok(standing)
    }

    /// The subject of the newest of some commits. That of a merge says nothing of the work.
    pub(in crate::forecast) fn subject_of(&self, commits: &[CommitId]) -> Checked<Option<Screened>> {
        for id in commits {
            let commit = self.repo.commit(*id)?;
            if !commit.is_merge() {
                return Ok(Some(Screened::new(&commit.subject())).filter(|subject| !subject.is_empty()));
            }
        }
        Ok(None)
    }

    /// Carries a standing over to the present trunk, if the trunk's new commits cannot have changed it. So one new
    /// commit on the default branch costs work only for the branches whose files it touches.
    pub(super) fn bring_up_to_date(&self, standing: &mut Standing, tip: CommitId) -> Checked<bool> {
        let (repo, trunk) = (&self.repo, &self.index.trunk);
        if standing.against == *trunk {
            return Ok(true);
        }
        for commit in &standing.against {
            if !repo.has_commit(*commit)? {
                return Ok(false);
            }
        }
        let moved = repo.divergence(trunk, &standing.against)?;
        let (gained, lost) = (&moved.only_ours, &moved.only_theirs);
        let has_gained_its_commits = standing.fork.roots.iter().any(|root| gained.contains(root));
        if !lost.is_empty() || gained.len() > MOST_NEW_COMMITS || has_gained_its_commits {
            return Ok(false);
        }
        let has_landed = standing.landing.is_some_and(|landing| landing.up_to == tip);
        let is_its = |change: &TreeChange| {
            standing.changes(&change.path) || standing.moved_on_trunk.iter().any(|(_, to)| *to == change.path)
        };
        for commit in gained {
            let changes = repo.changes_by(*commit)?;
            let touched = changes.iter().filter(|change| is_its(change)).count();
            // Work that has landed stays so, whatever happens to its lines, unless it is reverted.
            if touched > 0
                && (!has_landed || landed::may_revert(&*repo.commit(*commit)?, touched, changes.len()))
            {
                return Ok(false);
            }
        }
        standing.against.clone_from(trunk);
        standing.fork.behind += gained.len();
        standing.trunk_notes.extend(merge_note::in_commits(repo, gained)?);
        Ok(true)
    }
}
