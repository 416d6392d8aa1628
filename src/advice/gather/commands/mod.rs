//! The hooks around a shell command or an unknown tool. Before it, `guard.rs` and `history.rs` look for others'
//! work in its way. After it, `changes.rs` finds what it really changed.

mod changes;
mod disk;
mod guard;
mod history;
mod old_edits;
mod owners;
mod stash;
mod versions;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    rc::Rc,
};

pub(super) use self::changes::{Changed, HistoryChange};
use self::{disk::Disk, owners::Others, versions::Worktree};
use super::observe;
use crate::{
    advice::{
        Hook,
        authorship::{Author, Occasion},
        facts::{CommandFacts, EndedCommand, Rewrites},
        memory::Memory,
        state::{Baseline, Taken, Unsettled, WatchedCommand},
        words::commands::Loss,
    },
    base::{error::Result, time::MINUTE},
    clients::event::Work,
    git::{Git, GitResult, RepoPath, Repository, checkout::canonical, stamp::Nanos},
    notes::{
        actor::Actor,
        area::Area,
        conversation::NoticeId,
        event::{EventKind, TurnSignal},
        observation::{File, Guard},
        team::Team,
    },
    store::Link,
};

const MOST_WORKTREES: usize = 3;
const MOST_RETRIES: u8 = 3;

pub(in crate::advice) struct Commands<'a> {
    hook: &'a Hook<'a>,
    actor: Actor,
    /// The look at the event's own worktree. Its deadline is that of the other worktrees too.
    repo: Option<Rc<Repository>>,
    facts: CommandFacts,
    /// What the command that is about to run puts on the stash that is not the agent's.
    taken: Vec<Taken>,
    /// The runs whose changes this event has found.
    settled: Vec<Unsettled>,
}

impl<'a> Commands<'a> {
    pub(super) fn new(hook: &'a Hook<'a>, actor: Actor, repo: Option<Rc<Repository>>) -> Self {
        Self { hook, actor, repo, facts: CommandFacts::default(), taken: Vec::new(), settled: Vec::new() }
    }

    /// Asks git, and the store if another's work is at stake. It comes once the changes are in the outbox, and before
    /// any lock is taken. A store that fails here is not waited for a second time.
    pub(super) fn look(&mut self, engine: &mut Result<Link>, failed_on: &[File], memory: &Memory) {
        self.settled.drain(..).for_each(Unsettled::settle);
        let mut facts = std::mem::take(&mut self.facts);
        let others = Others::new(self, engine.as_ref().ok());
        match &self.hook.event.kind {
            EventKind::Before(work) if self.hook.guard != Guard::Off || self.hook.event.can_inform => {
                guard::check(self, work, &others, &mut facts);
                facts.history_warnings.extend(self.wrong_checkouts(work, &memory.made_worktrees));
            }
            EventKind::After(work) => {
                let ended = work
                    .run
                    .as_ref()
                    .filter(|run| !run.only_looks() && (run.has_failed() || !run.may_hide_failure()));
                facts.ended =
                    ended.map(|run| EndedCommand { identity: run.identity(), has_failed: run.has_failed() });
                facts.made_worktrees = self.worktrees_made_by(work);
                facts.dropped_by_push = self.dropped_by_pushes(work);
                // This only explains a failure, so it is left out where git cannot tell.
                facts.failed_in = self.unfinished_edits(failed_on, &others).unwrap_or_default();
            }
            _ => {}
        }
        if let Some(error) = others.into_failure() {
            *engine = Err(error);
        }
        (self.taken, self.facts) = (stash::taken_by(&facts.warnings), facts);
    }

    /// At a start, finds the other agents that are active in this checkout.
    pub(super) fn find_neighbours(&mut self, engine: &Link, team: &Team) {
        if self.hook.event.kind.is_start() && team.active_in.contains(&self.actor.worktree) {
            self.facts.neighbours = Others::new(self, Some(engine)).working_in(&self.actor.worktree);
        }
    }

    pub(super) fn take_facts(&mut self, memory: &Memory) -> CommandFacts {
        let rewrites =
            self.hook.caller.state.as_ref().zip(self.hook.caller.workspace.root()).map(|(state, root)| {
                let (journal, read) =
                    (state.rewrites(root), memory.worktrees.get(root).map(|it| it.rewrites_read));
                let journal_length = journal.length();
                let new = read.filter(|read| *read != journal_length).map(|read| journal.since(read));
                Rewrites { root: root.to_owned(), journal_length, new: new.unwrap_or_default() }
            });
        CommandFacts { rewrites, ..std::mem::take(&mut self.facts) }
    }

    /// The uncommitted edits of active agents in some files of this checkout.
    fn unfinished_edits(&self, files: &[File], others: &Others<'_>) -> GitResult<Vec<Loss>> {
        let paths = Vec::from_iter(
            files.iter().filter(|file| !file.is_folder).map(|file| file.area.path().to_owned()),
        );
        let root = self.hook.caller.workspace.root().filter(|_| !paths.is_empty() && self.repo.is_some());
        let shares =
            root.and_then(|root| self.within(root, |worktree| others.shares(worktree, paths))).transpose()?;
        let active = shares.into_iter().flatten().filter(|(owner, _)| owner.is_active());
        let loss = |(owner, files): owners::Share| {
            let notice = |(path, _): &(String, u64)| {
                NoticeId::of(&["failed in", owner.id().unwrap_or_default(), path])
            };
            Loss {
                subjects: files.iter().map(notice).collect(),
                files: files.into_iter().map(|it| it.0).collect(),
                owner,
            }
        };
        Ok(active.map(loss).collect())
    }

    /// The worktrees in which the command that is about to run may change files.
    fn baselines(&self, work: &Work) -> Vec<Baseline> {
        if work.effects.directories.is_empty() {
            return Vec::new();
        }
        let mut roots = Vec::new();
        let named =
            work.edits.iter().take(observe::MOST_FILES).filter(|it| Path::new(&it.path).is_absolute());
        let places = work.effects.directories.iter().chain(named.map(|edit| &edit.path).take(MOST_WORKTREES));
        // A command that runs elsewhere may still write here.
        let here = self.hook.caller.workspace.root().map(Path::to_owned);
        for root in
            here.into_iter().chain(places.filter_map(|place| Some(self.git_at(&self.resolve(place)?)?.root)))
        {
            if roots.len() < MOST_WORKTREES && !roots.contains(&root) {
                roots.push(root);
            }
        }
        roots.iter().filter_map(|root| self.within(root, |it| it.baseline(work))).collect()
    }

    /// Keeps what the hook after the call will compare with. It comes once the answer is out.
    pub(in crate::advice) fn finish(self, is_refused: bool) {
        let (event, workspace) = (self.hook.event, &self.hook.caller.workspace);
        let (Some(state), Some(root)) = (&self.hook.caller.state, workspace.root()) else { return };
        match &event.kind {
            EventKind::Before(work) if !is_refused => {
                let (baselines, effects) = (self.baselines(work), &work.effects);
                self.record_edits(Occasion::AboutToEdit, work);
                if !baselines.is_empty() {
                    let run = WatchedCommand {
                        holder: event.holder(),
                        started_at: 0,
                        ended_at: Nanos::MAX,
                        is_open_ended: effects.is_open_ended,
                        replaces_files: effects.replaces_files,
                        brings_changes: effects.brings_changes,
                        moves_files: !work.moved.is_empty(),
                        taken: self.taken,
                        baselines,
                    };
                    let _ = state.start_run(&work.call, run);
                }
            }
            // Between prompts is when people edit, and their work must not pass for the agent's.
            _ if event.turn == TurnSignal::Prompt
                && event.can_inform
                && state.scan(root).is_none_or(|scan| !(0..MINUTE).contains(&(self.hook.now - scan.at))) =>
            {
                self.within(root, |worktree| worktree.rescan());
            }
            _ => {}
        }
    }

    /// Gives what changed in each worktree, or `None` if no hook saw the call start.
    pub(super) fn changes(&mut self) -> Option<Vec<Changed>> {
        let (EventKind::After(work), Some(state)) = (&self.hook.event.kind, &self.hook.caller.state) else {
            return None;
        };
        let ended = state.end_run(&self.actor.holder, &work.call)?;
        let find = |baseline: &Baseline| self.within(&baseline.root, |it| it.changes(&ended, baseline, work));
        let changes = Vec::from_iter(ended.run.baselines.iter().filter_map(find));
        self.facts.is_unobserved = changes.iter().any(|changed| changed.is_partial);
        self.conclude(ended, &changes);
        Some(changes)
    }

    /// Gives what an earlier command changed, if its hook ran out of time. A call that waits is not held up.
    pub(super) fn earlier_changes(&mut self) -> Vec<Changed> {
        let has_time = !matches!(self.hook.event.kind, EventKind::Before(_)) && !self.facts.is_unobserved;
        let state = self.hook.caller.state.as_ref().filter(|_| has_time);
        let Some(ended) = state.and_then(|it| it.unsettled_run(&self.actor.holder)) else {
            return Vec::new();
        };
        let find =
            |baseline: &Baseline| self.within(&baseline.root, |it| it.changes_by_git(&ended, baseline));
        let changes = Vec::from_iter(ended.run.baselines.iter().filter_map(find));
        self.conclude(ended, &changes);
        changes
    }

    /// A git that is always too slow must not slow every later hook.
    fn conclude(&mut self, ended: Unsettled, changes: &[Changed]) {
        if ended.attempts >= MOST_RETRIES || changes.iter().all(|changed| !changed.is_partial) {
            self.settled.push(ended);
        }
    }

    /// The files among some that git ignores, which a shared store must not hear of. Where git cannot tell, that is
    /// every file that is not committed.
    pub(super) fn ignored(&self, root: &Path, areas: &[Area]) -> Vec<RepoPath> {
        let find = |worktree: &Worktree<'_>| {
            let (repo, head) = (worktree.disk.repo().ok()?, worktree.disk.head());
            let is_committed = |path: &RepoPath| {
                head.is_some_and(|head| repo.entry(head, path).is_ok_and(|it| it.is_some()))
            };
            let paths = areas.iter().filter_map(|area| RepoPath::new(area.path().trim_end_matches('/')));
            let new = Vec::from_iter(paths.filter(|path| !is_committed(path)));
            Some(repo.ignored(&repo.git, &new).unwrap_or(new))
        };
        self.within(root, find).flatten().unwrap_or_default()
    }

    /// Records the present versions of the files that a call names.
    fn record_edits(&self, occasion: Occasion, work: &Work) {
        let (workspace, mut known) = (&self.hook.caller.workspace, HashSet::new());
        let paths = work.edited.iter().chain(&work.overwritten).take(versions::MOST_READ);
        let areas =
            paths.filter(|path| known.insert(*path)).filter_map(|path| observe::area(workspace, path));
        self.record(occasion, &Vec::from_iter(areas));
    }

    pub(super) fn record(&self, occasion: Occasion, areas: &[Area]) {
        let Some(root) = self.hook.caller.workspace.root().filter(|_| !areas.is_empty()) else { return };
        let paths = areas.iter().map(|area| root.join(area.path())).filter(|path| !path.is_dir());
        // git lists the file that a link leads to.
        let paths =
            Vec::from_iter(paths.filter_map(|path| relative(root, &canonical(&path).unwrap_or(path))));
        self.within(root, |worktree| worktree.record(occasion, worktree.versions_of(paths)));
    }

    fn within<T>(&self, root: &Path, work: impl FnOnce(&Worktree<'_>) -> T) -> Option<T> {
        let (state, workspace) = (self.hook.caller.state.as_ref()?, &self.hook.caller.workspace);
        let deadline = self.repo.as_ref().map_or(self.hook.budget.for_gathering(), |repo| repo.deadline());
        let repo = match workspace.root() == Some(root) {
            true => self.repo.clone(),
            false => Git::rooted_at(root).map(|git| Rc::new(Repository::new(&git, deadline))),
        };
        let disk = Disk { root, repo: repo.filter(|repo| repo.git.has_worktree()), deadline };
        Some(work(&Worktree { disk, state, commands: self, author: Author::of(&self.actor) }))
    }

    /// A command's path as an absolute one. Its last part may be a link, or missing.
    fn resolve(&self, path: &str) -> Option<PathBuf> {
        let path = self.hook.caller.workspace.directory()?.join(path);
        let (existing, real) =
            path.ancestors().filter(|it| it.is_dir()).find_map(|it| Some((it, canonical(it).ok()?)))?;
        Some(real.components().chain(path.strip_prefix(existing).ok()?.components()).collect())
    }

    /// The worktree of this repository that holds a path.
    fn git_at(&self, path: &Path) -> Option<Git> {
        let ours = self.hook.caller.workspace.git()?;
        Git::discover(path).filter(|git| git.common_dir == ours.common_dir && git.has_worktree())
    }
}

/// A path from the root, with slashes as git writes them.
fn relative(root: &Path, path: &Path) -> Option<String> {
    if path == root { Some(String::new()) } else { RepoPath::below(root, path).map(|path| path.to_string()) }
}
