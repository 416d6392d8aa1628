//! What one event asks about the branch of one worktree.

use std::collections::HashSet;

use super::{edits::DryRun, own_branch::OwnBranch, watch::Watch};
use crate::{
    advice::{
        Hook,
        facts::{BranchFacts, Progress},
        gather::commands::HistoryChange,
        memory::{Awaited, MOST_WATCHED, WorktreeMemory},
        notices::Rule,
    },
    clients::event::EventKind,
    forecast::{Branch, Checked, Detail, Incomplete, Kind, Question, Role, markers, sequence_folders},
    git::{Freshness, RepoPath},
    notes::{
        conversation::{Conversation, Status},
        event::TurnSignal,
        shared_branch::{FOLDERS_ASKED, PATHS_ASKED, Wanted},
    },
    project::sharing::clone_id,
};

/// An opening asks for more peers than it shows, since some will have landed.
const PEERS_AT_THE_START: usize = 20;
/// The lines of this many shared files are read at most, which is more than an answer tells of.
const MOST_WITH_LINES: usize = 12;

/// What the event itself brings to a worktree.
#[derive(Default)]
pub(super) struct Activity<'a> {
    /// What a call that is about to run would make of some files.
    pub(super) dry_run: DryRun,
    pub(super) read: Vec<RepoPath>,
    pub(super) edited: Vec<RepoPath>,
    pub(super) history: Option<&'a HistoryChange>,
    /// The model is at the start of its context.
    pub(super) is_opening: bool,
    pub(super) is_visit: bool,
}

pub(super) struct WorktreeLook<'a> {
    pub(super) own: OwnBranch,
    pub(super) facts: BranchFacts,
    activity: Activity<'a>,
    watch: Option<Watch>,
}

impl<'a> WorktreeLook<'a> {
    /// `own_files` are those that the agent has changed in this worktree, this event's included.
    pub(super) fn new(
        hook: &Hook<'_>,
        own: OwnBranch,
        activity: Activity<'a>,
        own_files: &[RepoPath],
        memory: &WorktreeMemory,
    ) -> Self {
        let facts = BranchFacts { is_visit: activity.is_visit, ..own.facts() };
        let mut look = Self { own, facts, activity, watch: None };
        let event = hook.event;
        if event.kind.is_start() {
            // The model has lost what it was told, so everything is owed again.
            look.facts.checked = Some(Vec::new());
            let behind = look.commits_behind_without_work();
            look.facts.behind = look.facts.unless_incomplete(behind).unwrap_or(0);
        } else if event.kind == EventKind::Finishing
            || (event.can_inform && !matches!(event.kind, EventKind::Before(_)))
        {
            let outcome = look.follow(hook, own_files, memory);
            look.facts.unless_incomplete(outcome);
        }
        look
    }

    pub(super) fn without_questions(own: OwnBranch) -> Self {
        Self { facts: own.facts(), own, activity: Activity::default(), watch: None }
    }

    /// Asks the event's questions of the branches with some roles.
    pub(super) fn compare(&mut self, roles: &[Role]) {
        let Self { own, facts, activity, watch } = self;
        if activity.dry_run.paths().next().is_some() {
            let outcome = compare_edits(own, &activity.dry_run, roles, facts);
            facts.unless_incomplete(
                outcome.or_else(|reason| if roles == [Role::Remote] { Ok(()) } else { Err(reason) }),
            );
        }
        if let Some(watch) = watch {
            watch.compare(own, roles, facts);
        }
        if roles != [Role::Remote] {
            own.add_changes(&activity.read, roles, facts);
        }
        if activity.is_opening {
            own.add_work(roles, &|_| true, facts);
        }
    }

    /// What to ask a shared store for, along with the verdict.
    pub(super) fn wanted_peers(&mut self) -> Wanted {
        let Self { own, facts, activity, watch } = self;
        let watched = watch.iter().flat_map(|watch| &watch.files);
        let paths = distinct(activity.dry_run.paths().chain(&activity.read).chain(watched).cloned());
        let names = own.forecast.shared_names(&own.forecast.snapshot(&own.ours), &paths);
        let names = facts.unless_incomplete(names).unwrap_or(paths);
        if names.len() > PATHS_ASKED {
            facts.admit(Incomplete::TooMuchElsewhere);
        }
        let folders = distinct(names.iter().flat_map(sequence_folders).map(str::to_owned));
        Wanted {
            clone: clone_id(&own.forecast.repo.git),
            paths: names.iter().take(PATHS_ASKED).map(ToString::to_string).collect(),
            folders: folders.into_iter().take(FOLDERS_ASKED).collect(),
            newest: if activity.is_opening { PEERS_AT_THE_START } else { 0 },
        }
    }

    /// Adds what only the shared files that may be told need: their lines, and whether to advise a merge.
    pub(super) fn finish(self, hook: &Hook<'_>, conversation: &Conversation) -> BranchFacts {
        let Self { own, mut facts, .. } = self;
        own.forecast.incomplete().iter().for_each(|reason| facts.admit(reason.clone()));
        let mut files = std::mem::take(&mut facts.shared_files);
        files.sort_by_key(|file| (file.rule(), !file.is_caused_by_edit, file.conflict.is_none()));
        let is_unsaid = |notice| conversation.status(notice) == Status::Unseen;
        let mut room = MOST_WITH_LINES;
        for file in files.iter_mut().filter(|file| file.rule() <= Rule::Local) {
            if room > 0 && (file.is_caused_by_edit || facts.is_news(file, &is_unsaid)) {
                room -= 1;
                // A conflict is told without its lines rather than not at all.
                let _ = own.add_lines(file);
                let other = own
                    .forecast
                    .branch(&file.theirs.name)
                    .filter(|_| file.conflict.is_some() && file.theirs.is_committed);
                file.merge = other.and_then(|other| advised_merge(hook, &own, other));
            }
        }
        BranchFacts { shared_files: files, ..facts }
    }

    fn commits_behind_without_work(&self) -> Checked<usize> {
        let fork = &self.own.ours.standing.fork;
        let is_fresh = fork.behind > 0 && fork.ahead == 0 && self.own.ours.operation.is_none();
        Ok(if is_fresh && self.own.files(Freshness::Recent)?.is_empty() { fork.behind } else { 0 })
    }

    /// Looks at all that has happened to the agent's work since its last event.
    fn follow(&mut self, hook: &Hook<'_>, own_files: &[RepoPath], memory: &WorktreeMemory) -> Checked<()> {
        let Self { own, facts, activity, watch } = self;
        let is_finishing = hook.event.kind == EventKind::Finishing;
        if let Some(change) = activity.history {
            own.add_ends(change, &mut facts.merging)?;
        }
        if let Some(operation) = &own.ours.operation.clone().or_else(|| own.forecast.repo.git.squash()) {
            // In the middle of a merge the files hold both sides and markers, which is nobody's work yet.
            let is_new = activity.history.is_some_and(|change| change.operation.as_ref() != Some(operation));
            let has_changed = activity.history.is_some() || !activity.edited.is_empty() || is_finishing;
            return if has_changed { own.add_stop(operation, is_new, &mut facts.merging) } else { Ok(()) };
        }

        // A subagent or a visitor answers for its own edits, and not for all that the worktree holds.
        let answers_for_all = hook.event.parents().next().is_none() && !activity.is_visit;
        let is_turning_point = is_finishing || hook.event.turn == TurnSignal::Prompt;
        let exact_if = |is_worth_it| if is_worth_it { Freshness::Recent } else { Freshness::Known };
        let all = if answers_for_all { own.files(exact_if(is_turning_point))? } else { Vec::new() };
        // Hooks keep the list of their own worktree's changes current. Edits by anyone else take a look at the disk.
        let freshness =
            exact_if(is_turning_point || !activity.edited.is_empty() || !activity.read.is_empty());
        let mut files = distinct(activity.edited.iter().chain(own_files).cloned().chain(all));
        files.truncate(if is_finishing { usize::MAX } else { MOST_WATCHED.max(activity.edited.len()) });

        let has_committed = activity
            .history
            .is_some_and(|change| change.moves.iter().any(|it| !it.message.starts_with("checkout")));
        if has_committed || (is_finishing && !own_files.is_empty()) {
            own.add_undone(&mut facts.merging)?;
        }
        let (forecast, ours) = (&own.forecast, &own.ours);
        facts.builds_on_a_squash = facts
            .update
            .as_ref()
            .and_then(|it| it.squashed_up_to)
            .is_some_and(|it| it != ours.tip || !activity.edited.is_empty());
        facts.notes_about_it = forecast
            .notes_about(ours)
            .into_iter()
            .map(|(it, note)| (it.name.clone(), note.clone()))
            .collect();
        for awaited in &memory.awaited {
            facts
                .progress
                .extend(progress_of(hook, own, awaited)?.map(|progress| (awaited.clone(), progress)));
        }
        // Committing is not a subagent's business.
        if let Some((state, place)) =
            hook.caller.state.as_ref().zip(forecast.place_of(ours)).filter(|_| answers_for_all)
        {
            let is_uncommitted =
                |path: &RepoPath| forecast.snapshot(ours).is_uncommitted(path).unwrap_or(false);
            facts.wish = state.wish(&place).filter(|wish| is_uncommitted(&wish.path));
        }
        let kept = if activity.is_opening { &[] } else { &memory.checked[..] };
        *watch =
            (!files.is_empty()).then(|| Watch::new(own, files, &activity.edited, kept, freshness, facts));
        Ok(())
    }
}

/// A call is waiting, so this asks only what an edit could be refused for or be told of at once.
fn compare_edits(own: &OwnBranch, dry_run: &DryRun, roles: &[Role], facts: &mut BranchFacts) -> Checked<()> {
    if own.others(roles).next().is_none() {
        return Ok(());
    }
    let mut ours = own.forecast.snapshot(&own.ours);
    dry_run.apply_to(&mut ours)?;
    let is_new = |path: &RepoPath| !own.forecast.repo.git.root.join(path).exists();
    let kinds = [Kind::Conflict, Kind::Overlap, Kind::Number];
    let kinds = if ours.edited_paths().any(is_new) { &kinds } else { &kinds[..2] };
    let mut paths = Vec::new();
    for path in ours.edited_paths() {
        // A file whose merge has yet to be resolved holds both sides and markers, which is nobody's work.
        let present = own
            .ours
            .operation
            .as_ref()
            .map(|_| own.forecast.snapshot(&own.ours).content(path))
            .transpose()?;
        paths.extend(
            present.is_none_or(|content| markers::first_new(&content, &[]).is_none()).then(|| path.clone()),
        );
    }
    let question = Question::new(kinds, Freshness::Known).about(paths.clone());
    for other in own.others(roles).filter(|_| !paths.is_empty()) {
        own.compare(&ours, other, &question, facts);
    }
    // Only the call that makes a file or a folder is refused over its number.
    facts.findings.retain(|finding| !matches!(finding.detail, Detail::Number(_)) || is_new(&finding.path));
    Ok(())
}

fn progress_of(hook: &Hook<'_>, own: &OwnBranch, awaited: &Awaited) -> Checked<Option<Progress>> {
    let (forecast, repo, path) = (&own.forecast, &own.forecast.repo, &awaited.path);
    let other = forecast.branch(&awaited.branch).filter(|other| other.role != Role::Peer);
    if other.map_or(Ok(false), |other| forecast.snapshot(other).is_uncommitted(path))? {
        return Ok(None);
    }
    if let Some(other) = other.filter(|other| !other.has_landed() && !other.is_trunk) {
        let is_news = !awaited.was_committed && forecast.snapshot(other).committed_paths()?.contains(path);
        return Ok(is_news.then(|| advised_merge(hook, own, other)).flatten().map(Progress::Committed));
    }
    let (Some(trunk), Some(fork)) = (forecast.trunk(), own.ours.standing.fork.bases.first()) else {
        return Ok(None);
    };
    Ok((repo.file(trunk.tip, path)? != repo.file(*fork, path)?).then_some(Progress::Landed))
}

/// The revision to merge in order to build on another branch, where `suggest_merge` allows that advice.
fn advised_merge(hook: &Hook<'_>, own: &OwnBranch, other: &Branch) -> Option<String> {
    // Whatever is merged into the default branch has landed, which is not for an agent to decide.
    let is_allowed =
        own.forecast.config.suggest_merge && other.role == Role::Local && own.ours.role != Role::Default;
    let is_sound = || own.undone_by(other).is_ok_and(|found| !found.findings.iter().any(|it| it.is_fault()));
    let state = hook.caller.state.as_ref().filter(|_| is_allowed && is_sound())?;
    state.may_merge(&own.ours.name, &other.name).then(|| other.revision())
}

fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut known = HashSet::new();
    items.filter(|item| known.insert(item.clone())).collect()
}
