//! How the agent's branches stand to the others. An agent may stand in one worktree and change another, by a path or
//! after `cd`, so its work there is followed too.

mod edits;
mod merging;
mod own_branch;
mod watch;
mod worktree;

use std::{path::Path, rc::Rc};

use self::{
    edits::DryRun,
    worktree::{Activity, WorktreeLook},
};
pub(in crate::advice) use self::{own_branch::OwnBranch, watch::BETWEEN_BRANCHES};
use super::commands::Changed;
use crate::{
    advice::{Hook, facts::BranchFacts, memory::OwnFiles, state::ConversationLog, stores},
    clients::event,
    forecast::{Incomplete, Role},
    git::{Git, RepoPath, Repository},
    notes::{
        event::EventKind,
        footprint::Footprint,
        mark::{Gathered, Mark},
        observation::{File, Observation, Touched, Verdict},
        shared_branch::Wanted,
        team::Team,
    },
};

const MOST_READS: usize = 20;
/// A hook works out this many new remote branches by itself, and leaves more to the background.
const MOST_PENDING: usize = 20;

#[derive(Default)]
pub(super) struct Worktrees<'a> {
    /// The look at the event's own worktree, and those at the others.
    here: Option<WorktreeLook<'a>>,
    elsewhere: Vec<WorktreeLook<'a>>,
    /// Why the branches could not even be listed.
    failure: Option<Incomplete>,
    wants_background: bool,
}

impl<'a> Worktrees<'a> {
    /// Asks git and the disk about everything but peers. `ended` is what a command has changed in each worktree.
    pub(super) fn look(
        hook: &Hook<'_>,
        repo: Option<Rc<Repository>>,
        kind: &EventKind<Touched>,
        ended: &'a [Changed],
        log: &mut ConversationLog,
    ) -> Self {
        let mut worktrees = Self::default();
        let Some(repo) = repo.filter(|repo| repo.git.has_worktree()) else { return worktrees };
        let (event, root) = (hook.event, &repo.git.root);
        let in_worktree = |root: &Path| {
            let changes = || ended.iter().filter(|changed| changed.root == root);
            let edited = changes().flat_map(|it| &it.edited).filter_map(|path| RepoPath::new(path)).collect();
            Activity { edited, history: changes().find_map(|it| it.history.as_ref()), ..Activity::default() }
        };
        let mut activity = in_worktree(root);
        activity.is_opening = kind.is_start() || (event.can_inform && log.conversation().awaits_opening());
        match (&event.kind, kind) {
            (event::EventKind::Before(work), _) => {
                activity.dry_run = DryRun::of(&work.edits, &hook.caller.workspace, &repo)
            }
            (_, EventKind::After(touched)) => {
                activity.read =
                    paths_of(touched.read.iter().take(MOST_READS).filter(|file| !file.is_folder), &repo);
                let named = touched
                    .edited
                    .iter()
                    .filter(|file| activity.edited.iter().all(|it| **it != *file.area.path()));
                activity.edited.extend(paths_of(named, &repo));
            }
            _ => {}
        }
        for changed in ended.iter().filter(|changed| changed.root != *root && !changed.edited.is_empty()) {
            log.add_own_files(OwnFiles::of(&changed.root, &in_worktree(&changed.root).edited));
        }
        if !activity.edited.is_empty() {
            log.add_own_files(OwnFiles::of(root, &activity.edited));
        }

        let is_waiting = matches!(kind, EventKind::Before(_));
        let has_questions = match kind {
            EventKind::Before(_) => activity.is_opening || activity.dry_run.paths().next().is_some(),
            _ => event.can_inform || *kind == EventKind::Finishing,
        };
        if has_questions {
            worktrees.here = worktrees.look_at(hook, repo.clone(), activity, log);
        }
        // A call that waits is not held up for other worktrees.
        let mut others =
            Vec::from_iter(ended.iter().filter(|it| it.history.is_some()).map(|it| it.root.as_path()));
        others.extend(Vec::from_iter(log.own_files().roots().filter(|root| !others.contains(root))));
        for other in others.into_iter().filter(|other| has_questions && !is_waiting && other != root) {
            if let Some(git) = Git::rooted_at(other).filter(|git| git.common_dir == repo.git.common_dir) {
                let look = worktrees.look_at(
                    hook,
                    Rc::new(Repository::new(&git, repo.deadline())),
                    in_worktree(other),
                    log,
                );
                worktrees.elsewhere.extend(look);
            }
        }
        worktrees.look_at_remote_branches(hook);
        worktrees
    }

    /// The files at which a merge has just stopped in the event's own worktree.
    pub(super) fn conflicting_files(&self) -> impl Iterator<Item = &RepoPath> {
        let stop = self.here.iter().flat_map(|look| &look.facts.merging.stop);
        stop.flat_map(|stop| &stop.files).map(|(path, _)| path)
    }

    pub(super) fn wanted_peers(&mut self, hook: &Hook<'_>) -> Option<Wanted> {
        self.here.as_mut().filter(|_| hook.caller.shared_store.is_some()).map(WorktreeLook::wanted_peers)
    }

    pub(super) fn names_anyone(&mut self) -> bool {
        self.all().any(|look| look.facts.parties().next().is_some())
    }

    /// Takes in what the store knows of peers and agents, and drops the footprints that the forecast stands in for.
    /// Also gives whether there is work left for the background.
    pub(super) fn finish(
        mut self,
        hook: &Hook<'_>,
        observation: &Observation<'_>,
        verdict: Option<&mut Verdict>,
    ) -> (Vec<BranchFacts>, bool) {
        self.all().for_each(|look| look.own.forecast.repo.set_deadline(hook.budget.for_gathering()));
        let (mut team, mut lists) = (Team::default(), Vec::<&mut Gathered>::new());
        if let Some(verdict) = verdict {
            if let Some(look) = self.here.as_mut().filter(|_| observation.wants_peers.is_some()) {
                look.own.forecast.add_peers(std::mem::take(&mut verdict.peers));
                look.compare(&[Role::Peer]);
            }
            team = std::mem::take(&mut verdict.team);
            lists = vec![&mut verdict.warnings, &mut verdict.briefing, &mut verdict.news];
        }
        let is_elsewhere =
            |mark: &Mark| matches!(mark, Mark::Footprint(it) if it.worktree != observation.actor.worktree);
        if self.here.is_none()
            && lists.iter().flat_map(|list| &list.entries).any(|entry| is_elsewhere(&entry.mark))
        {
            self.here = self.look_without_questions(hook);
        }
        for list in &mut lists {
            list.entries.retain(|entry| {
                !(is_elsewhere(&entry.mark) && matches!(&entry.mark, Mark::Footprint(it) if self.covers(it)))
            });
        }

        let reads_plans = self.here.as_ref().is_none_or(|look| look.own.forecast.config.read_plans);
        if reads_plans && (self.names_anyone() || lists.iter().any(|list| list.has_footprints())) {
            team.steps = hook.caller.state.iter().flat_map(|state| state.steps()).collect();
        }
        lists.into_iter().for_each(|list| list.introduce(&team));
        let failed =
            self.failure.map(|reason| BranchFacts { incomplete: vec![reason], ..BranchFacts::default() });
        let looks = self.here.into_iter().chain(self.elsewhere);
        let mut facts =
            Vec::from_iter(looks.map(|look| look.finish(hook, &observation.conversation)).chain(failed));
        facts.iter_mut().for_each(|facts| facts.introduce(&team));
        (facts, self.wants_background)
    }

    fn all(&mut self) -> impl Iterator<Item = &mut WorktreeLook<'a>> {
        self.here.iter_mut().chain(&mut self.elsewhere)
    }

    fn look_at(
        &mut self,
        hook: &Hook<'_>,
        repo: Rc<Repository>,
        mut activity: Activity<'a>,
        log: &ConversationLog,
    ) -> Option<WorktreeLook<'a>> {
        let own =
            OwnBranch::open(repo.clone(), hook.now).map_err(|reason| self.failure = Some(reason)).ok()??;
        activity.is_visit = !stands_in(hook, &repo.git);
        let memory = log.memory().worktrees.get(&repo.git.root).cloned().unwrap_or_default();
        let mut look =
            WorktreeLook::new(hook, own, activity, log.own_files().in_worktree(&repo.git.root), &memory);
        look.compare(&[Role::Default, Role::Local]);
        Some(look)
    }

    /// An event without questions of its own must still know which footprints the forecast stands in for.
    fn look_without_questions(&self, hook: &Hook<'_>) -> Option<WorktreeLook<'a>> {
        let git = hook.caller.workspace.git().filter(|git| git.has_worktree() && self.failure.is_none())?;
        let own =
            OwnBranch::open(Rc::new(Repository::new(git, hook.budget.for_gathering())), hook.now).ok()??;
        Some(WorktreeLook::without_questions(own))
    }

    fn look_at_remote_branches(&mut self, hook: &Hook<'_>) {
        let (deadline, mut is_unfinished) = (hook.budget.for_optional_work(), false);
        for look in self.all() {
            look.own.forecast.repo.clone().by(deadline, || {
                if (1..=MOST_PENDING).contains(&look.own.forecast.pending_branches()) {
                    // What is not worked out in time stays pending.
                    let _ = look.own.forecast.add_remote_branches(&|_, _| {});
                }
                look.compare(&[Role::Remote]);
            });
            is_unfinished |= look.own.forecast.pending_branches() > 0 || deadline.has_passed();
        }
        self.wants_background = is_unfinished;
    }

    fn covers(&self, footprint: &Footprint) -> bool {
        self.here.as_ref().is_some_and(|WorktreeLook { own, facts, .. }| {
            own.forecast
                .covers(&own.ours, footprint, |other| facts.left_out.iter().all(|it| it.0 != other.name))
        })
    }
}

fn paths_of<'a>(files: impl Iterator<Item = &'a File>, repo: &Repository) -> Vec<RepoPath> {
    let paths = |file: &File| match RepoPath::new(file.area.path().trim_end_matches('/')) {
        Some(folder) if file.is_folder => repo.files_below(&repo.git, &folder).unwrap_or_default(),
        path => Vec::from_iter(path),
    };
    files.flat_map(paths).collect()
}

/// Whether the agent's directory is in this worktree, or in none of its repository.
fn stands_in(hook: &Hook<'_>, git: &Git) -> bool {
    let is_in_another = || {
        let standing = stores::workspace_of(hook.event).unwrap_or_default();
        standing.git().is_some_and(|it| it.common_dir == git.common_dir && it.root != git.root)
    };
    hook.event.directory.as_deref() == Some(&git.root) || !is_in_another()
}
