//! Changes that a branch drops without saying so: by how it resolved a merge, or by putting files back.

mod put_back;
mod resolution;

use serde::{Deserialize, Serialize};

pub(crate) use self::resolution::Resolution;
use crate::{
    base::credential::Screened,
    forecast::{Checked, Comparison, Detail, Row, merge_input::MergeInput},
    git::{CommitId, RepoPath, Repository},
};

/// A branch's older merges are not looked at.
const MOST_MERGES: usize = 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Undone {
    /// Otherwise files were put back to how they were.
    pub(crate) is_by_resolution: bool,
    /// Whether the default branch has the dropped changes, which landing this would take out of it.
    pub(crate) had_landed: bool,
    /// The subject of a commit that made them.
    pub(crate) subject: Option<Screened>,
    /// The dropped changes. There are none to show of a file that is not text.
    pub(crate) rows: Vec<Row>,
    pub(crate) way_back: WayBack,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum WayBack {
    /// The file has nothing worth keeping that this commit's version lacks.
    Checkout(CommitId),
    /// The merge has not ended, so git can make the file's conflict again.
    MergeAgain,
    /// What changed between these commits has to be applied to the file.
    Apply([CommitId; 2]),
}

pub(in crate::forecast) fn find(input: &MergeInput<'_>, found: &mut Comparison) -> Checked<()> {
    let (ours, repo) = (input.ours(), &input.forecast.repo);
    if !input.theirs().branch().is_trunk {
        return Ok(());
    }
    let own_commits = repo.divergence(&[ours.branch().tip], &[ours.start()?])?.only_ours.clone();
    let (mut dropped, mut merges) = (Vec::new(), Vec::new());
    for commit in &own_commits {
        merges.extend(Resolution::of_merge(repo, *commit)?);
    }
    for merge in merges.iter().take(MOST_MERGES) {
        dropped.extend(merge.dropped(ours.snapshot)?);
    }
    dropped.extend(put_back::find(ours, &own_commits)?);

    let mut told = Vec::new();
    for (path, undone) in dropped {
        let is_asked = ours.focus().is_none_or(|focus| focus.contains(&path));
        if is_asked && !told.contains(&path) && !is_declared(repo, &own_commits, &path)? {
            found.findings.push(input.finding([&path, &path], Detail::Undone(undone))?);
            told.push(path);
        }
    }
    Ok(())
}

/// Whether a commit message says "revert" or names the file. git's own list of a merge's conflicts does not count.
pub(crate) fn is_declared(repo: &Repository, commits: &[CommitId], path: &RepoPath) -> Checked<bool> {
    let is_in_name = |it: char| it.is_alphanumeric() || "_-.".contains(it);
    for commit in commits {
        let commit = repo.commit(*commit)?;
        let written = commit
            .message
            .lines()
            .take_while(|line| *line != "Conflicts:")
            .filter(|line| !line.starts_with('#'));
        // The subject of a merge names branches, one of which may be called `revert-12`.
        let mut words = written
            .skip(usize::from(commit.is_merge() && commit.message.starts_with("Merge ")))
            .flat_map(|line| line.split(|it| !is_in_name(it)));
        if words.any(|word| {
            word.to_lowercase().starts_with("revert") || word.trim_end_matches('.') == path.name()
        }) {
            return Ok(true);
        }
    }
    Ok(false)
}
