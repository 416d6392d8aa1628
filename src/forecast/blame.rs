//! The commits that made some lines. The newest commit of a branch is often about something else.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Checked, Finding, Forecast, excerpt};
use crate::{
    base::{credential::Screened, time::Millis},
    code::diff::{Diff, Hunk},
    git::{CommitId, RepoPath},
};

const MOST_CAUSES: usize = 3;
/// Older commits of a side are not looked at.
const MOST_COMMITS: usize = 3000;

/// A commit that made a change. It is never a merge, whose subject says nothing of the work.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub(crate) commit: CommitId,
    pub(crate) subject: Screened,
    pub(crate) committed_at: Millis,
}

/// The commits behind one side's lines in some findings about one file, the newest first. Ours is side 0.
pub(crate) fn causes(forecast: &Forecast, findings: &[&Finding], side: usize) -> Checked<Vec<Cause>> {
    let Some(file) = findings.iter().find_map(|finding| finding.file()) else { return Ok(Vec::new()) };
    let contents = file.contents(forecast)?;
    let lines = contents.changes(side)?.filter(|_| contents.sides[side].exists()).map(|changes| {
        let met = changes.diff.hunks.iter().filter(|hunk| excerpt::is_met(findings, hunk));
        lines_of(&changes.diff, &Vec::from_iter(met.cloned()))
    });
    let paths = [&file.sides()[side].path, &file.base.path];
    commits_behind(forecast, [file.base_commit, file.tips[side]], &paths, &lines.unwrap_or_default())
}

/// The lines that tell some hunks from other changes: those that they add, or else those that they remove.
pub(super) fn lines_of(diff: &Diff<'_>, hunks: &[Hunk]) -> Vec<Vec<u8>> {
    let lines = |hunk: &Hunk| {
        if hunk.after.is_empty() {
            &diff.before[hunk.before.clone()]
        } else {
            &diff.after[hunk.after.clone()]
        }
    };
    let is_worded = |line: &&&[u8]| line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    hunks.iter().flat_map(lines).filter(is_worded).map(|line| line.to_vec()).collect()
}

/// The commits in a range that last changed some lines of a file. With no lines, any change to the file counts.
pub(super) fn commits_behind(
    forecast: &Forecast,
    [base, tip]: [CommitId; 2],
    paths: &[&RepoPath],
    lines: &[Vec<u8>],
) -> Checked<Vec<Cause>> {
    let repo = &forecast.repo;
    repo.cache.remember(&("causes", base, tip, paths, lines), || {
        let (mut unexplained, mut causes) = (HashSet::<&Vec<u8>>::from_iter(lines), Vec::new());
        for id in repo.divergence(&[tip], &[base])?.only_ours.iter().take(MOST_COMMITS) {
            let commit = repo.commit(*id)?;
            let [parent] = commit.parents[..] else { continue };
            let (left, mut is_changed) = (unexplained.len(), false);
            for path in paths {
                let versions = [repo.file(parent, path)?, repo.file(*id, path)?];
                if versions[0] != versions[1] {
                    let changed = forecast.lines_between(versions)?;
                    unexplained.retain(|line| !changed.has(line));
                    is_changed = true;
                }
            }
            if is_changed && (lines.is_empty() || unexplained.len() < left) {
                causes.push(Cause {
                    commit: *id,
                    subject: Screened::new(&commit.subject()),
                    committed_at: commit.committed_at,
                });
                if unexplained.is_empty() || causes.len() == MOST_CAUSES {
                    break;
                }
            }
        }
        Ok(causes)
    })
}
