//! Finds what a command changed in a worktree, and how much of that is surely the agent's edit.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::PathBuf,
};

use super::versions::{MOST_FILES, MOST_READ, Stamps, Worktree, histories};
use crate::{
    advice::{
        authorship::{Entry, History, Occasion, Version},
        state::{Baseline, Committed, Rewrite, Unsettled, WatchedCommand},
    },
    base::time::{MINUTE, Millis},
    clients::{
        event::Work,
        shell::effects::{HistoryAction, HistoryStep},
    },
    git::{CommitId, GitResult, Operation, ReflogEntry, RepoPath, stamp::Nanos},
    notes::{area::enclosing_keys, trace::Fingerprint},
};

/// Another agent's edit that was announced this lately may be under way.
const LONGEST_EDIT: Millis = 2 * MINUTE;

/// Paths are from the root.
#[derive(Default)]
pub(in crate::advice) struct Changed {
    pub(in crate::advice) root: PathBuf,
    pub(in crate::advice) edited: Vec<String>,
    pub(in crate::advice) moved: Vec<(String, String)>,
    /// git could not be asked, so only the files that the command names were looked at.
    pub(super) is_partial: bool,
    /// There is none unless the command moved `HEAD`, or had git replace files.
    pub(in crate::advice) history: Option<HistoryChange>,
}

/// What a command did to a worktree's history.
pub(in crate::advice) struct HistoryChange {
    /// The commit that was checked out before it, and what git was in the middle of then.
    pub(in crate::advice) head: Option<CommitId>,
    pub(in crate::advice) operation: Option<Operation>,
    /// The moves of `HEAD`, the latest first.
    pub(in crate::advice) moves: Vec<ReflogEntry>,
    /// The command line had a step that commits, such as `git rebase --continue`.
    pub(in crate::advice) commits: bool,
    /// The revisions that it gave to `git merge --squash`.
    pub(in crate::advice) squashed: Vec<String>,
}

/// Where a changed file stands now.
#[derive(Clone, Copy, PartialEq)]
enum Aftermath {
    Uncommitted,
    /// The command changed it and then committed it, or removed a file that git never had.
    Done,
    /// It is as a commit has it that the command did not make.
    Restored,
}

struct Differences {
    files: BTreeMap<String, (Aftermath, Nanos)>,
    uncommitted: Stamps,
}

/// The files and folders that a command names.
struct Named<'a>(HashSet<&'a str>);

impl<'a> Named<'a> {
    fn by(baseline: &'a Baseline) -> Self {
        Self(baseline.named.iter().map(String::as_str).collect())
    }

    fn has(&self, path: &str) -> bool {
        self.0.contains(path) || enclosing_keys(path).any(|folder| self.0.contains(folder))
    }
}

impl Worktree<'_> {
    /// Finds what a command that has just ended changed, from git and from the files that it names.
    pub(super) fn changes(&self, ended: &Unsettled, before: &Baseline, work: &Work) -> Changed {
        let root = self.disk.root;
        if work.effects.stashes() {
            self.record_stash(before, &ended.run.taken);
        }
        let mut changed = self.changes_by_git(ended, before);
        if changed.is_partial || self.disk.repo.is_none() {
            let is_changed = |path: &&String| before.files.get(*path) != Some(&self.disk.stamp(path));
            changed.edited = before.named.iter().filter(is_changed).cloned().collect();
            self.record(Occasion::Edited, self.versions_of(changed.edited.iter().cloned()));
        }
        let inside = |path: &str| self.inside(path).into_iter().next();
        let named = work.moved.iter().take(MOST_READ).filter_map(|(from, to)| inside(from).zip(inside(to)));
        changed.moved.extend(named.filter(|(from, to)| !root.join(from).exists() && root.join(to).exists()));
        changed.history = self.history_change(&ended.run, before, &work.effects.history);
        changed
    }

    /// Also records who made the new commits, so that another agent is stopped from amending them.
    fn history_change(
        &self,
        run: &WatchedCommand,
        before: &Baseline,
        steps: &[HistoryStep],
    ) -> Option<HistoryChange> {
        let moves = self.disk.moves_since(before.head).ok()?;
        let is_here = |step: &&HistoryStep| {
            self.commands
                .resolve(&step.directory)
                .and_then(|it| self.commands.git_at(&it))
                .is_some_and(|git| git.root == before.root)
        };
        let steps = Vec::from_iter(steps.iter().filter(is_here));
        let commits = steps.iter().any(|step| matches!(step.action, HistoryAction::Commit { .. }));
        // A neighbour in the same checkout may have moved `HEAD` while a command ran that could not.
        if !(commits || run.replaces_files || (run.is_open_ended && self.state.runs_beside(run).is_empty())) {
            return None;
        }
        if let Some(last) = moves.first().filter(|last| last.message.starts_with("commit")) {
            self.state.committers().add(&Committed {
                commit: last.to,
                by: self.author.clone(),
                at: self.commands.hook.now,
            });
        }
        let squashed = |step: &&HistoryStep| {
            if let HistoryAction::Squash(it) = &step.action { Some(it.clone()) } else { None }
        };
        (!moves.is_empty() || run.replaces_files).then(|| HistoryChange {
            head: before.head,
            operation: before.operation.clone(),
            squashed: steps.iter().filter_map(squashed).collect(),
            commits,
            moves,
        })
    }

    /// Finds the changes that git shows. A later event can still do this if the first hook ran out of time.
    pub(super) fn changes_by_git(&self, ended: &Unsettled, before: &Baseline) -> Changed {
        let (root, versions_length) = (self.disk.root, self.state.versions(self.disk.root).length());
        let mut changed = Changed { root: root.to_owned(), ..Changed::default() };
        match self.disk.repo.as_ref().map(|_| self.compare(&ended.run, before)) {
            Some(Ok(Differences { mut files, uncommitted })) => {
                let has_news = !files.is_empty() || uncommitted != before.files;
                files.retain(|_, (_, at)| ended.attempts == 0 || *at <= ended.run.ended_at);
                let edited = self.attribute(&files, ended, before);
                changed.moved = self.moves_among(&edited, before);
                changed.edited = edited.into_iter().map(|(path, _)| path).collect();
                if has_news {
                    self.save_scan(&self.last_known().unwrap_or_default(), uncommitted, versions_length);
                }
            }
            failure => changed.is_partial = failure.is_some(),
        }
        changed
    }

    fn compare(&self, run: &WatchedCommand, before: &Baseline) -> GitResult<Differences> {
        let (uncommitted, mut files) = (self.uncommitted()?, BTreeMap::new());
        let moves_folders = run.moves_files || run.is_open_ended;
        let mut consider = |path: &String, aftermath: Aftermath| {
            let at = match before.files.get(path) {
                _ if files.contains_key(path) || files.len() == MOST_FILES => None,
                Some(stamp) if *stamp == self.disk.stamp(path) => None,
                Some(_) => self.disk.changed_after(path, run.started_at, true).or(Some(run.ended_at)),
                None => self.disk.changed_after(path, run.started_at, moves_folders),
            };
            files.extend(at.map(|at| (path.clone(), (aftermath, at))));
        };
        uncommitted.keys().for_each(|path| consider(path, Aftermath::Uncommitted));

        let (head, moves) = (self.disk.head(), self.disk.moves_since(before.head)?);
        let only_commits = if moves.is_empty() {
            !run.replaces_files
        } else {
            moves.iter().all(ReflogEntry::is_plain_commit)
        };
        for (at, made) in
            moves.iter().enumerate().filter(|(_, it)| it.is_plain_commit() && !only_commits).take(4)
        {
            let earlier = moves.get(at + 1).map(|it| it.to).or(before.head);
            self.disk
                .changed_between(earlier, made.to)?
                .iter()
                .for_each(|path| consider(path, Aftermath::Done));
        }
        if let Some(head) = head.filter(|head| Some(*head) != before.head) {
            let aftermath = if only_commits { Aftermath::Done } else { Aftermath::Restored };
            self.disk.changed_between(before.head, head)?.iter().for_each(|path| consider(path, aftermath));
        }
        let is_by_git = run.replaces_files || !only_commits;
        let was_removed = |(path, stamp): &(&String, &Option<u64>)| {
            !is_by_git
                && stamp.is_some()
                && !uncommitted.contains_key(*path)
                && self.disk.stamp(path).is_none()
        };
        let removed = Vec::from_iter(before.files.iter().filter(was_removed).map(|(path, _)| path.clone()));
        let (repo, paths) =
            (self.disk.repo()?, Vec::from_iter(removed.iter().filter_map(|path| RepoPath::new(path))));
        let ignored: HashSet<_> = repo.ignored(&repo.git, &paths)?.into_iter().collect();
        removed
            .iter()
            .filter(|path| !ignored.contains(path.as_str()))
            .for_each(|path| consider(path, Aftermath::Done));
        before.files.keys().for_each(|path| consider(path, Aftermath::Restored));
        Ok(Differences { files, uncommitted })
    }

    /// Gives the agent's edits. The other changes are left as news for those who have read the files.
    fn attribute(
        &self,
        files: &BTreeMap<String, (Aftermath, Nanos)>,
        Unsettled { run, attempts, .. }: &Unsettled,
        before: &Baseline,
    ) -> Vec<(String, Version)> {
        if files.is_empty() {
            return Vec::new();
        }
        let (named, runs) = (Named::by(before), self.state.runs_beside(run));
        let beside = runs.iter().flat_map(|run| run.baselines.iter().map(move |baseline| (run, baseline)));
        let beside = Vec::from_iter(
            beside.filter(|(_, it)| it.root == before.root).map(|(run, it)| (run, Named::by(it))),
        );
        let entries = self.state.versions(self.disk.root).all();
        let histories = histories(&entries, files.keys().map(String::as_str));
        let was_brought = run.brings_changes
            || (self.operation().is_some() && before.operation.is_none())
            || (run.replaces_files && !run.is_open_ended);
        let started_at = (run.started_at / 1_000_000) as Millis;

        let (mut edited, mut brought, mut by_git, mut by_anyone) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (path, version) in self.versions_of(files.keys().cloned()) {
            let ((aftermath, at), history) = (files[&path], &histories[&*path]);
            let is_named = named.has(&path);
            let could_be_theirs = |(other, their_files): &(&WatchedCommand, Named<'_>)| {
                (other.started_at..=other.ended_at).contains(&at)
                    && (their_files.has(&path)
                        || ((other.is_open_ended || other.replaces_files) && !is_named))
            };
            // An earlier attempt may have recorded the edit, and not lived to report it.
            let was_recorded = |(entry, seen): &(&Entry, Version)| {
                entry.occasion == Occasion::Edited
                    && entry.by.holder == run.holder
                    && entry.at >= started_at
                    && seen.is(version)
            };
            if self.is_explained(history, version, started_at, is_named)
                && !(*attempts > 0 && history.iter().any(was_recorded))
            {
                continue;
            } else if aftermath == Aftermath::Restored {
                if run.replaces_files || !before.files.contains_key(&path) {
                    &mut by_git
                } else {
                    &mut by_anyone
                }
                .push(path);
            } else if beside.iter().any(could_be_theirs) {
                by_anyone.push(path);
            } else if is_named || (run.is_open_ended && (!was_brought || aftermath == Aftermath::Done)) {
                edited.push((path, version));
            } else if was_brought {
                // The agent may throw away the conflicts of its own merge, but not what it took from a stash.
                brought.extend(
                    history.iter().all(|(_, seen)| !seen.is(version)).then(|| (path.clone(), version)),
                );
                by_git.push(path);
            } else {
                by_anyone.push(path);
            }
        }
        for (paths, is_by_git) in
            [(by_git, true), (by_anyone, false)].into_iter().filter(|(it, _)| !it.is_empty())
        {
            let (by, at) = (self.author.holder.clone(), self.commands.hook.now);
            self.state.rewrites(self.disk.root).add(&Rewrite { by, is_by_git, at, paths });
        }
        self.record(Occasion::Edited, brought.into_iter().chain(edited.iter().cloned()).collect());
        edited
    }

    /// Whether the content is what it was before the command, or is another agent's doing.
    fn is_explained(
        &self,
        history: &History<'_>,
        version: Version,
        started_at: Millis,
        is_named: bool,
    ) -> bool {
        let mut known =
            history.iter().filter(|(entry, _)| entry.occasion != Occasion::Found || entry.at <= started_at);
        known.next_back().is_some_and(|(entry, seen)| match entry.occasion {
            Occasion::Clean => false,
            Occasion::AboutToEdit if entry.by.holder != self.author.holder && !is_named => {
                seen.is(version) || started_at - entry.at < LONGEST_EDIT
            }
            _ => seen.is(version),
        })
    }

    /// Pairs each file that is gone with the one new file that has its content.
    fn moves_among(&self, edited: &[(String, Version)], before: &Baseline) -> Vec<(String, String)> {
        let gone = Vec::from_iter(
            edited.iter().filter(|(_, it)| it.0.is_none()).map(|(path, _)| path).take(MOST_READ),
        );
        let mut holders: HashMap<i64, Vec<&String>> = HashMap::new();
        for (path, Version(_, content)) in edited {
            content.inspect(|content| holders.entry(*content).or_default().push(path));
        }
        if gone.is_empty() || holders.is_empty() {
            return Vec::new();
        }

        let entries = self.state.versions(self.disk.root).all();
        let histories = histories(&entries, gone.iter().map(|path| path.as_str()));
        let pair = |path: &&String| {
            let stamp = before.files.get(*path);
            let last = histories[path.as_str()].iter().rfind(|(_, seen)| Some(&seen.0) == stamp);
            let content = last
                .and_then(|(_, seen)| seen.1)
                .or_else(|| self.disk.fingerprint_at(before.head, path).ok()?)?;
            let [to] = holders.get(&content)?[..] else { return None };
            (content != Fingerprint::EMPTY_FILE.0).then(|| ((*path).clone(), to.clone()))
        };
        gone.iter().filter_map(pair).collect()
    }
}
