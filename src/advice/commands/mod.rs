//! The hooks around a shell command or an unknown tool. Before it, `guard.rs` looks for others' uncommitted
//! work in its way. After it, `changes.rs` finds what it really changed.

mod changes;
mod guard;
mod owners;
mod stale;
mod stash;
mod undone;
mod versions;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

pub(super) use self::changes::Changed;
use self::{stale::Stale, versions::Worktree};
use super::{
    Hook,
    authorship::{Author, Occasion},
    observe,
    state::{Baseline, Run, Taken, Unsettled},
    words::{
        commands::{
            Warning, {self as words},
        },
        reply::Reply,
    },
};
use crate::{
    base::{time::MINUTE, time_limit::allowed},
    clients::event::Work,
    git::{
        checkout::{Git, canonical},
        tree::{Nanos, Tree},
    },
    notes::{
        actor::Actor,
        area::Area,
        conversation::{Conversation, NoticeId, Status},
        event::{EventKind, TurnSignal},
        observation::{Guard, Touched},
    },
    store::Link,
};

const MOST_WORKTREES: usize = 3;
const MOST_RETRIES: u8 = 3;

/// The guard asks git last, so it has some time of its own that a slow forecast cannot use up.
const TIME_FOR_GUARD: Duration = Duration::from_millis(150);

pub(super) struct Commands<'a> {
    hook: &'a Hook<'a>,
    actor: Actor,
    deadline: Instant,
    warnings: Vec<Warning>,
    /// What the command that is about to run puts on the stash that is not the agent's.
    taken: Vec<Taken>,
    /// The runs whose changes this event has found.
    settled: Vec<Unsettled>,
    stale: Stale,
    is_unguarded: bool,
    is_unobserved: bool,
}

impl<'a> Commands<'a> {
    pub(super) fn new(hook: &'a Hook<'a>, actor: Actor, deadline: Instant) -> Self {
        let (warnings, taken, settled, stale) = Default::default();
        Self {
            hook,
            actor,
            deadline,
            warnings,
            taken,
            settled,
            stale,
            is_unguarded: false,
            is_unobserved: false,
        }
    }

    /// Asks git and the store. It comes once the changes are in the outbox, and before any lock is taken.
    pub(super) fn look(&mut self, engine: Option<&Link>) {
        self.settled.drain(..).for_each(Unsettled::settle);
        let EventKind::Before(work) = &self.hook.event.kind else { return };
        self.deadline += allowed(TIME_FOR_GUARD);
        if self.hook.guard != Guard::Off || self.hook.event.can_inform {
            (self.warnings, self.is_unguarded) = guard::check(self, &work.effects.hazards, engine);
        }
        self.taken = stash::taken_by(&self.warnings);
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

    /// Says what could refuse the call.
    pub(super) fn warn(
        &mut self,
        reply: &mut Reply<'_>,
        kind: &EventKind<Touched>,
        conversation: &Conversation,
    ) {
        let mut unseen = Vec::new();
        for mut warning in std::mem::take(&mut self.warnings) {
            for loss in &warning.losses {
                let printed = loss.subjects.iter().filter(|it| conversation.status(**it) == Status::Printed);
                let file = Area::clean(loss.files.first().map_or(".", String::as_str));
                printed.for_each(|subject| reply.hold(*subject, &file));
            }
            let is_new = |subject: &NoticeId| {
                conversation.status(*subject) == Status::Unseen
                    && !unseen.iter().any(|it: &Warning| it.subjects().any(|told| told == *subject))
            };
            warning.losses.retain(|loss| loss.subjects.iter().any(is_new));
            if !warning.losses.is_empty() {
                unseen.push(warning);
            }
        }
        if !unseen.is_empty() {
            let subjects = unseen.iter().flat_map(Warning::subjects).collect();
            reply.stop(words::guard(&unseen, reply.can_refuse(), self.hook.now), subjects);
        }
        self.stale = Stale::find(self.hook, kind, conversation);
        self.stale.warn(reply, kind, conversation, self.hook.now);
    }

    pub(super) fn tell(&mut self, reply: &mut Reply<'_>, conversation: &Conversation) {
        self.stale.tell(reply, self.hook.now);
        for (has_failed, text) in
            [(self.is_unguarded, words::UNGUARDED), (self.is_unobserved, words::UNOBSERVED)]
        {
            let subject = NoticeId::of(&["could not look", text]);
            if has_failed && conversation.status(subject) == Status::Unseen {
                reply.inform(text.to_owned(), vec![subject]);
            }
        }
    }

    /// Keeps what the hook after the call will compare with. It comes once the answer is out.
    pub(super) fn finish(self, is_refused: bool) {
        let (event, workspace) = (self.hook.event, &self.hook.caller.workspace);
        let (Some(state), Some(root)) = (&self.hook.caller.state, workspace.root()) else { return };
        match &event.kind {
            EventKind::Before(work) if !is_refused => {
                let (baselines, effects) = (self.baselines(work), &work.effects);
                self.record_edits(Occasion::AboutToEdit, work);
                if !baselines.is_empty() {
                    let run = Run {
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
        self.is_unobserved = changes.iter().any(|changed| changed.is_partial);
        self.conclude(ended, &changes);
        Some(changes)
    }

    /// Gives what an earlier command changed, if its hook ran out of time. A call that waits is not held up.
    pub(super) fn earlier_changes(&mut self) -> Vec<Changed> {
        let has_time = !matches!(self.hook.event.kind, EventKind::Before(_)) && !self.is_unobserved;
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
        let other = (workspace.root() != Some(root)).then(|| Git::rooted_at(root));
        let git = other.as_ref().map_or(workspace.git(), Option::as_ref).filter(|git| git.has_worktree());
        let tree = Tree { root, git, deadline: self.deadline };
        Some(work(&Worktree { tree, state, commands: self, author: Author::of(&self.actor) }))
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
    Some(path.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}
