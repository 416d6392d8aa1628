//! What notes need from history: what an author has just changed, where code has moved, and whether work has landed.

use std::{collections::HashSet, fs, path::Path, rc::Rc};

use serde::{Deserialize, Serialize};

use super::{Branch, Checked, Forecast, Incomplete, Role, moves};
use crate::{
    code::{content::Content, diff::Diff},
    git::{BranchName, CommitId, Freshness, GitResult, RepoPath, Repository, TreeChange},
    notes::anchor::LineRange,
};

const COMMITS_AT_ONCE: usize = 200;
/// There are more of these than of worktrees, so that those do not push each other's commits out.
const MOST_READ_COMMITS: usize = 256;
const MOST_MOVES: usize = 5000;
/// How many other names of one file are followed.
const MOST_NAMES: usize = 8;

/// A file's uncommitted lines, or else those that the commit `head` changed. `present` reads the file.
pub(crate) fn lines_just_changed(
    repo: &Repository,
    head: CommitId,
    path: &RepoPath,
    mut present: impl FnMut() -> Option<Content>,
) -> Vec<LineRange> {
    let mut since = |commit: CommitId| {
        let [earlier, now] =
            [repo.content(repo.file(commit, path).ok()?).ok()?, present()?].map(|it| it.with_lf());
        let diff = Diff::between(&earlier, &now)?;
        let spans = diff.hunks.iter().map(|hunk| diff.span(&hunk.after));
        Some(Vec::from_iter(spans.map(|span| span.from as u32..=span.to as u32)))
            .filter(|lines| !lines.is_empty())
    };
    let parent = || {
        let parent = *repo.commit(head).ok()?.parents.first()?;
        (repo.file(parent, path).ok()? != repo.file(head, path).ok()?).then_some(parent)
    };
    // A file that is older than the last move of `HEAD` holds no fresh edit, which spares most deposits a diff.
    let modified = |path: &Path| fs::metadata(path).and_then(|found| found.modified()).ok();
    let is_fresh = modified(&repo.git.root.join(path)) >= modified(&repo.git.git_dir.join("logs/HEAD"));
    is_fresh.then(|| since(head)).flatten().or_else(|| since(parent()?)).unwrap_or_default()
}

/// The moves of files and of functions in recent history, so that notes follow code whoever moved it. All of a
/// clone's worktrees share the list, so a move counts only where the disk agrees.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct PastMoves {
    /// The commits whose history has been read, the latest first.
    heads: Vec<CommitId>,
    /// The commit that reading goes on with, where a deadline stopped it, and how many are left.
    unread: Option<(CommitId, usize)>,
    /// Old and new paths, the latest first.
    pairs: Vec<(RepoPath, RepoPath)>,
}

impl PastMoves {
    /// Each commit is read once, when a worktree first stands on it or on a later one.
    pub(crate) fn of(repo: &Rc<Repository>) -> Self {
        let mut known: Self = repo.cache.get(&"past moves").unwrap_or_default();
        let head = repo.git.head_commit().filter(|head| !known.heads.contains(head));
        if head.is_some() || known.unread.is_some() {
            let unfinished = known.unread.take();
            for start in head.map(|head| (head, COMMITS_AT_ONCE)).into_iter().chain(unfinished) {
                known.unread = known.read(&Forecast::without_branches(repo.clone()), start).or(known.unread);
            }
            known.heads.splice(..0, head);
            known.heads.truncate(MOST_READ_COMMITS);
            repo.cache.put(&"past moves", &known);
        }
        known
    }

    /// Adds the moves that a worktree has not committed, as far as earlier looks have listed its files.
    pub(crate) fn add_uncommitted(&mut self, repo: &Rc<Repository>, freshness: Freshness) -> Checked<()> {
        let Some(head) = repo.git.head_commit() else { return Ok(()) };
        let mut changes = Vec::new();
        for path in repo.uncommitted_paths(&repo.git, head, freshness)? {
            let file = repo.uncommitted(&repo.git, head, &path)?;
            let before = repo.file(head, &path)?;
            changes.extend(file.map(|file| TreeChange { path, before, after: file.entry }));
        }
        self.pairs.splice(..0, moves::all_in(&Forecast::without_branches(repo.clone()), &changes)?);
        Ok(())
    }

    /// Each old path with a new one, the latest first.
    pub(crate) fn into_pairs(self) -> Vec<(RepoPath, RepoPath)> {
        self.pairs
    }

    pub(crate) fn before<'a>(&'a self, path: &'a str) -> Vec<&'a str> {
        reached_from(path, self.pairs.iter().map(|(old, new)| (&**new, &**old)))
    }

    pub(crate) fn after<'a>(&'a self, path: &'a str) -> Vec<&'a str> {
        reached_from(path, self.pairs.iter().map(|(old, new)| (&**old, &**new)))
    }

    /// Gives where to go on, if time ran out.
    fn read(&mut self, forecast: &Forecast, (start, most): (CommitId, usize)) -> Option<(CommitId, usize)> {
        let (repo, mut next, mut found) = (&forecast.repo, Some(start), Vec::new());
        let mut unread = None;
        for left in (1..=most).rev() {
            let Some(commit) = next.filter(|commit| !self.heads.contains(commit)) else { break };
            let moves_in = |commit| -> Checked<_> {
                let parent = repo.commit(commit)?.parents.first().copied();
                let changes = parent.map(|_| repo.changes_by(commit)).transpose()?.unwrap_or_default();
                Ok((parent, moves::all_in(forecast, &changes)?))
            };
            match moves_in(commit) {
                Ok((parent, moves)) => (next, _) = (parent, found.extend(moves)),
                Err(reason) => {
                    // A commit that takes a whole event's time would do so at every event, so it is passed over.
                    let parent = || GitResult::ok(repo.commit(commit))?.parents.first().copied();
                    let resumed = if commit == start { parent() } else { Some(commit) };
                    unread =
                        resumed.filter(|_| reason == Incomplete::OUT_OF_TIME).map(|commit| (commit, left));
                    break;
                }
            }
        }
        self.pairs.splice(..0, found);
        let mut taken = HashSet::new();
        self.pairs.retain(|pair| taken.len() < MOST_MOVES && taken.insert(pair.clone()));
        unread
    }
}

fn reached_from<'a>(start: &'a str, steps: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> Vec<&'a str> {
    let (mut names, mut followed) = (vec![start], 0);
    while let Some(&name) = names.get(followed) {
        for (_, next) in steps.clone().filter(|(from, _)| *from == name) {
            if names.len() <= MOST_NAMES && !names.contains(&next) {
                names.push(next);
            }
        }
        followed += 1;
    }
    names.split_off(1)
}

impl Forecast {
    /// Whether the reader or the default branch has the work of the branch `name`, on which a note was left at the
    /// commit `head`. `has_code` says that the reader's copy of `path` has the code that the note is about.
    pub(crate) fn has_work_of(
        &self,
        name: &str,
        head: Option<CommitId>,
        path: &RepoPath,
        has_code: bool,
    ) -> Checked<bool> {
        if self.default_branch().is_some_and(|default| **default == *name) {
            return Ok(false);
        }
        let reflog = |branch: &Branch| {
            self.repo.reflog(&self.repo.git, &format!("refs/heads/{}", branch.name)).unwrap_or_default()
        };
        let was_renamed = |it: &&Branch| {
            reflog(it).iter().any(|entry| entry.message.contains(&format!("renamed refs/heads/{name} to ")))
        };
        let branch = self.branch(name).or_else(|| self.branch(&format!("origin/{name}")));
        let Some(branch) = branch.or_else(|| self.local_branches().find(was_renamed)) else {
            // The branch was deleted or has faded, so the note's own commit must tell.
            return head
                .map_or(Ok(false), |head| if has_code { Ok(true) } else { self.has_commits_work(head) });
        };
        // The branch may have gone on since the note's own commit landed.
        let was_made_there =
            |head: &CommitId| reflog(branch).iter().any(|it| it.to == *head && it.is_plain_commit());
        if let Some(head) = head.filter(|head| has_code && was_made_there(head))
            && self.has_commits_work(head)?
        {
            return Ok(true);
        }
        // A branch that has yet to make a commit has nothing unlanded either.
        let has_worked = self.has_worked(branch)?
            || (reflog(branch).is_empty() && head.is_some_and(|head| head != branch.tip));
        Ok(has_worked && self.has_commits_work(branch.tip)? && !self.snapshot(branch).is_uncommitted(path)?)
    }

    fn has_commits_work(&self, commit: CommitId) -> Checked<bool> {
        let reader = self.branch_in(&self.repo.git).map(|reader| reader.tip);
        self.repo.cache.remember(&("has work", commit, reader, &self.index.trunk), || {
            if !self.repo.has_commit(commit)? {
                return Ok(false);
            }
            let mut branch = Branch::at(BranchName::default(), Role::Local, commit);
            branch.standing = self.standing(commit, Role::Remote)?;
            Ok(branch.has_landed() || self.repo.holds(reader.as_slice(), commit)?)
        })
    }
}
