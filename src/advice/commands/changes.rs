//! Finds what a command changed in a worktree, and how much of that is surely the agent's edit.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::PathBuf,
};

use super::versions::{MOST_FILES, MOST_READ, Stamps, Worktree, histories};
use crate::{
    advice::{
        authorship::{Entry, History, Occasion, Version},
        state::{Baseline, Rewrite, Run, Unsettled},
    },
    base::time::{MINUTE, Millis},
    clients::event::Work,
    forecast::lines::process::Found,
    git::tree::Nanos,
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
}

/// Where a changed file stands now.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Uncommitted,
    /// The command changed it and then committed it, or removed a file that git never had.
    Done,
    /// It is as a commit has it that the command did not make.
    Restored,
}

struct Comparison {
    files: BTreeMap<String, (Standing, Nanos)>,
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
        let root = self.tree.root;
        if work.effects.stashes() {
            self.record_stash(before, &ended.run.taken);
        }
        let mut changed = self.changes_by_git(ended, before);
        if changed.is_partial || self.tree.git.is_none() {
            let is_changed = |path: &&String| before.files.get(*path) != Some(&self.tree.stamp(path));
            changed.edited = before.named.iter().filter(is_changed).cloned().collect();
            self.record(Occasion::Edited, self.versions_of(changed.edited.iter().cloned()));
        }
        let inside = |path: &str| self.inside(path).into_iter().next();
        let named = work.moved.iter().take(MOST_READ).filter_map(|(from, to)| inside(from).zip(inside(to)));
        changed.moved.extend(named.filter(|(from, to)| !root.join(from).exists() && root.join(to).exists()));
        changed
    }

    /// Finds the changes that git shows. A later event can still do this if the first hook ran out of time.
    pub(super) fn changes_by_git(&self, ended: &Unsettled, before: &Baseline) -> Changed {
        let (root, versions_length) = (self.tree.root, self.state.versions(self.tree.root).length());
        let mut changed = Changed { root: root.to_owned(), ..Changed::default() };
        match self.tree.git.map(|_| self.compare(&ended.run, before)) {
            Some(Ok(Comparison { mut files, uncommitted })) => {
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

    fn compare(&self, run: &Run, before: &Baseline) -> Found<Comparison> {
        let (uncommitted, mut files) = (self.uncommitted()?, BTreeMap::new());
        let moves_folders = run.moves_files || run.is_open_ended;
        let mut consider = |path: &String, standing: Standing| {
            let at = match before.files.get(path) {
                _ if files.contains_key(path) || files.len() == MOST_FILES => None,
                Some(stamp) if *stamp == self.tree.stamp(path) => None,
                Some(_) => self.tree.changed_after(path, run.started_at, true).or(Some(run.ended_at)),
                None => self.tree.changed_after(path, run.started_at, moves_folders),
            };
            files.extend(at.map(|at| (path.clone(), (standing, at))));
        };
        uncommitted.keys().for_each(|path| consider(path, Standing::Uncommitted));

        let (head, moves) = (self.tree.head(), self.tree.moves_since(before.log_lengths[0]));
        let only_commits = if moves.is_empty() { !run.replaces_files } else { moves.iter().all(|it| it.2) };
        for (old, new, _) in moves.iter().filter(|(.., is_commit)| *is_commit && !only_commits).take(4) {
            self.tree.changed_between(old, new)?.iter().for_each(|path| consider(path, Standing::Done));
        }
        if head != before.head && !head.is_empty() {
            let standing = if only_commits { Standing::Done } else { Standing::Restored };
            self.tree.changed_between(&before.head, &head)?.iter().for_each(|path| consider(path, standing));
        }

        let is_by_git = run.replaces_files || !only_commits;
        let was_removed = |(path, stamp): &(&String, &Option<u64>)| {
            !is_by_git
                && stamp.is_some()
                && !uncommitted.contains_key(*path)
                && self.tree.stamp(path).is_none()
        };
        let removed = Vec::from_iter(before.files.iter().filter(was_removed).map(|(path, _)| path.clone()));
        let ignored: HashSet<_> = self.tree.ignored(&removed)?.into_iter().collect();
        removed
            .iter()
            .filter(|path| !ignored.contains(*path))
            .for_each(|path| consider(path, Standing::Done));
        before.files.keys().for_each(|path| consider(path, Standing::Restored));
        Ok(Comparison { files, uncommitted })
    }

    /// Gives the agent's edits. The other changes are left as news for those who have read the files.
    fn attribute(
        &self,
        files: &BTreeMap<String, (Standing, Nanos)>,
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
        let entries = self.state.versions(self.tree.root).all();
        let histories = histories(&entries, files.keys().map(String::as_str));
        let was_brought = run.brings_changes
            || (self.tree.is_midway() && !before.is_midway)
            || (run.replaces_files && !run.is_open_ended);
        let started_at = (run.started_at / 1_000_000) as Millis;

        let (mut edited, mut brought, mut by_git, mut by_anyone) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (path, version) in self.versions_of(files.keys().cloned()) {
            let ((standing, at), history) = (files[&path], &histories[&*path]);
            let is_named = named.has(&path);
            let could_be_theirs = |(other, their_files): &(&Run, Named<'_>)| {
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
            } else if standing == Standing::Restored {
                if run.replaces_files || !before.files.contains_key(&path) {
                    &mut by_git
                } else {
                    &mut by_anyone
                }
                .push(path);
            } else if beside.iter().any(could_be_theirs) {
                by_anyone.push(path);
            } else if is_named || (run.is_open_ended && (!was_brought || standing == Standing::Done)) {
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
            self.state.rewrites(self.tree.root).add(&Rewrite { by, is_by_git, at, paths });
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
        let names = Vec::from_iter(gone.iter().map(|path| format!("{}:{path}", before.head)));
        let entries = self.state.versions(self.tree.root).all();
        let histories = histories(&entries, gone.iter().map(|path| path.as_str()));
        let pair = |(path, committed): (&&String, Option<i64>)| {
            let stamp = before.files.get(*path);
            let last = histories[path.as_str()].iter().rfind(|(_, seen)| Some(&seen.0) == stamp);
            let content = last.and_then(|(_, seen)| seen.1).or(committed)?;
            let [to] = holders.get(&content)?[..] else { return None };
            (content != Fingerprint::EMPTY_FILE.0).then(|| ((*path).clone(), to.clone()))
        };
        gone.iter().zip(self.tree.fingerprints(&names).unwrap_or_default()).filter_map(pair).collect()
    }
}
