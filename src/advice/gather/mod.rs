//! Finds out all that bears on one event. The budget is spent in this order: the agent's own worktree and the
//! default branch, the other local branches, the guard on commands, and the store with its peers. Remote branches
//! get only a small share, and a process in the background does the rest.

pub(super) mod branches;
mod commands;
mod focus;
mod notes;
mod observe;

use std::{borrow::Cow, rc::Rc};

use self::{branches::Worktrees, commands::Commands, observe::Observed};
use super::{
    Hook,
    facts::Facts,
    files::Files,
    memory::Memory,
    state::{ConversationLog, State},
};
use crate::{
    base::{
        credential::Screened,
        error::Result,
        text::{excerpt, shorten},
    },
    clients::event::EventKind,
    git::Repository,
    notes::{
        actor::Actor,
        conversation::Record,
        event::{Ancestor, TurnSignal},
        observation::{Guard, Observation, Report},
        team::Intent,
    },
    project::config::Config,
    store::Link,
};

/// What `apply` needs besides the facts.
pub(super) struct Unfinished<'a> {
    /// It is locked against the conversation's other hooks.
    pub(super) log: ConversationLog,
    pub(super) commands: Commands<'a>,
    /// The store, or why it could not be read.
    pub(super) engine: Result<Link>,
    pub(super) report: Report,
    /// The reports that the outbox could not take.
    pub(super) unwritten: Vec<Report>,
    /// The event is the conversation's first.
    pub(super) is_new: bool,
    pub(super) wants_background: bool,
}

/// There are no facts for an event that needs no answer.
pub(super) fn gather<'a>(
    hook: &'a Hook<'a>,
    open: impl FnOnce() -> Result<Link>,
) -> Option<(Facts, Unfinished<'a>)> {
    let (event, state, workspace) = (hook.event, hook.caller.state.as_ref(), &hook.caller.workspace);
    let mut log = state.map_or_else(ConversationLog::nowhere, |state| state.conversation(&event.holder()));
    let is_new = !log.conversation().has_begun();
    record_event(hook, &mut log);
    if event.turn == TurnSignal::Boundary && !event.can_inform {
        return None;
    }

    // What the event changed is written down first, in case this process does not live to save it.
    let repo = workspace.git().map(|git| Rc::new(Repository::new(git, hook.budget.for_local_work())));
    let (actor, mut files) = (actor(hook, &log), Files::within(workspace, repo.clone(), hook.budget));
    let mut commands = Commands::new(hook, actor.clone(), repo.clone());
    let mut report = Report::sign_of_life(actor.clone(), hook.now);
    let Observed { mut kind, reports, ended } = observe::event(hook, &mut files, &mut commands, &report);
    let is_kept = |made: &Report| !made.must_arrive() || state.is_some_and(|state| state.outbox().put(made));
    let unwritten = Vec::from_iter(reports.into_iter().filter(|made| !is_kept(made)));
    keep_step(hook);
    focus::aim(event, &mut kind, &mut files);

    let mut worktrees = Worktrees::look(hook, repo.clone(), &kind, &ended, &mut log);
    let failed_on = notes::files_of_failure(event, &mut files, worktrees.conflicting_files());
    let wants_peers = worktrees.wanted_peers(hook);

    repo.inspect(|repo| repo.set_deadline(hook.budget.for_gathering()));
    let mut engine = open();
    commands.look(&mut engine, &failed_on, log.memory());

    log.lock();
    let (call, is_before) =
        (kind.work().map(|touched| &touched.call), matches!(event.kind, EventKind::Before(_)));
    if is_before
        && hook.guard != Guard::Always
        && call.is_some_and(|call| log.conversation().has_just_refused(call))
    {
        // A second reason could take the place of the first.
        return None;
    }
    if let Some(repeat) = call.and_then(|call| log.conversation().repeat_in(call, is_before, hook.now)) {
        log.record(repeat);
    }
    let edit = call.filter(|_| is_before && event.has_inner_read);
    if let Some(unheard) = edit.and_then(|edit| log.conversation().unheard_before(edit)) {
        log.record(unheard);
    }
    let can_remember = (is_before || event.kind == EventKind::Finishing) && log.record(Record::Refusing);
    let observation = Observation {
        actor,
        kind,
        failed_on,
        can_inform: event.can_inform,
        guard: hook.guard,
        wants_team: event.kind.is_start() || worktrees.names_anyone(),
        wants_peers,
        conversation: Cow::Owned(log.conversation().clone()),
        unsaved: state.map(|state| state.outbox().reports()).unwrap_or_default(),
    };
    let (engine, mut verdict) = match engine.and_then(|engine| Ok((engine.decide(&observation)?, engine))) {
        Ok((verdict, engine)) => (Ok(engine), Some(verdict)),
        Err(error) => (Err(error), None),
    };
    match (state, &verdict) {
        (Some(state), Some(verdict)) => {
            state.outbox().remove(observation.unsaved.iter().take(verdict.saved_reports))
        }
        (Some(state), None) if hook.caller.shared_store.is_some() => state.note_backlog(),
        _ => {}
    }
    if let (Ok(engine), Some(verdict)) = (&engine, &mut verdict) {
        commands.find_neighbours(engine, &verdict.team);
        commands.drop_old_edits(verdict, log.conversation());
    }
    let (branches, wants_background) = worktrees.finish(hook, &observation, verdict.as_mut());
    let facts = Facts {
        now: hook.now,
        turn: event.turn.clone(),
        can_remember,
        notes: verdict
            .map(|verdict| notes::against_disk(verdict, &observation, &mut files, state, &mut report)),
        branches,
        commands: commands.take_facts(log.memory()),
        memory: log.memory().clone(),
        observation,
    };
    Some((facts, Unfinished { log, commands, engine, report, unwritten, is_new, wants_background }))
}

/// Records what the event itself says of the conversation. That needs no store, so no outage can lose it.
fn record_event(hook: &Hook<'_>, log: &mut ConversationLog) {
    let (event, workspace) = (hook.event, &hook.caller.workspace);
    if !log.conversation().has_begun() || event.kind == EventKind::Start {
        log.record(Record::Began { expects_boundaries: event.expects_boundaries(workspace, hook.variable) });
    }
    if log.conversation().ancestors().is_none() && event.knows_ancestors() {
        log.record(Record::Descends(event.ancestors()));
    }
    if let Some(turn) = log.conversation().turn_in(&event.turn) {
        log.record(turn);
    }
    let has_new_summary = event.summary.is_some() && event.summary != log.memory().summary;
    if has_new_summary
        || matches!(event.kind, EventKind::Compacted | EventKind::Compacting | EventKind::StartAfterClear)
    {
        log.record(Record::Forgot);
        log.remember(Memory { summary: event.summary.or(log.memory().summary), ..log.memory().clone() });
    }
    if matches!(event.turn, TurnSignal::Boundary | TurnSignal::Prompt) || event.kind.is_end() {
        hook.caller.state.iter().for_each(|state| State::drop_runs(state, &event.holder()));
    }
}

fn actor(hook: &Hook<'_>, log: &ConversationLog) -> Actor {
    let parents = || hook.event.parents().map(|holder| Ancestor { holder, until: None }).collect();
    let ancestors = log.conversation().ancestors().map_or_else(parents, <[_]>::to_vec);
    hook.caller.acting_as(hook.event.holder(), ancestors, hook.event.agent_name())
}

/// Keeps the step in progress in the agent's plan, for as long as the agent is there.
fn keep_step(hook: &Hook<'_>) {
    let (Some(state), holder, workspace) = (&hook.caller.state, hook.event.holder(), &hook.caller.workspace)
    else {
        return;
    };
    let step = match &hook.event.kind {
        EventKind::End | EventKind::EndByClear => None,
        EventKind::After(work) if let Some(plan) = work.plan.as_ref().filter(|_| !work.has_failed) => {
            workspace.git().is_none_or(|git| Config::of(git).read_plans).then(|| plan.step()).flatten()
        }
        _ => return,
    };
    let intent = |step: String| Intent {
        holder: holder.clone(),
        worktree: workspace.place(),
        branch: workspace.branch(),
        text: Screened::part_of(&step, || excerpt(&shorten(&step, 1000), 200)).to_string(),
        at: hook.now,
    };
    state.save_step(&holder, step.map(intent).filter(|intent| !intent.text.is_empty()).as_ref());
}
