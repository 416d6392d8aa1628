//! Prints an answer, and then records what it delivered and what the event changed.

use std::cell::Cell;

use super::{
    Hook, UNCHECKED, background,
    decide::Decision,
    facts::Facts,
    gather::Unfinished,
    notices, publish,
    state::{Announcement, ConversationLog, LastRun, LogEntry, Outcome, State},
    words,
};
use crate::{
    base::{budget::Budget, error::Result, time},
    clients::event::{Answer, Event, EventKind},
    notes::{
        conversation::{Delivery, NoticeId, Record, Refusal, Status},
        observation::{Guard, Report},
    },
    store::Link,
};

pub(super) fn apply(
    hook: &Hook<'_>,
    facts: &Facts,
    Decision { answer, delivery, memory, told_lost, wishes }: Decision,
    Unfinished { mut log, commands, engine, mut report, unwritten, is_new, wants_background }: Unfinished<'_>,
    print: impl FnOnce(Option<Answer>) -> bool,
) -> Result<()> {
    let (state, is_refused) = (hook.caller.state.as_ref(), delivery.refusal.is_some());
    let entry = log_entry(hook, facts, answer.as_ref());
    pass_tickets(hook, is_refused);
    let is_silent = answer.is_none();
    if print(answer) || is_silent {
        log.record(Record::Delivered(delivery));
        log.remember(memory);
        report.told_lost = told_lost;
    }
    log.close();
    commands.finish(is_refused);
    if let Some(state) = state {
        state.log(&entry);
        state.note_run(
            &LastRun { client: hook.event.client.name.to_owned(), at: hook.now, guard: hook.guard },
            hook.event,
        );
        wishes.iter().for_each(|(place, wish)| state.leave_wish(place, wish));
    }
    if let Some(git) = hook.caller.workspace.git().filter(|_| wants_background) {
        background::start(git);
    }

    let (engine, verdict) = (engine?, facts.notes.as_ref().map(|notes| &notes.verdict));
    unwritten.into_iter().for_each(|made| _ = engine.save(vec![made]));
    keep_books(hook, &engine, report, verdict.is_some_and(|it| it.wants_report));
    if verdict.is_some_and(|it| !it.is_read_only) {
        publish::publish(hook, &engine, &facts.observation.kind);
    }
    state.filter(|_| is_new).map(State::sweep);
    Ok(())
}

/// Answers an event that could not be handled in time, or at all. With no `state` to remember by, only a start
/// admits that, or every event would.
pub(crate) fn last_resort(
    event: &Event,
    guard: Guard,
    state: Option<&State>,
    budget: Budget,
    print: impl FnOnce(Option<Answer>) -> bool,
) {
    let mut log = state.map_or_else(ConversationLog::nowhere, |state| state.conversation(&event.holder()));
    let is_new =
        |notice| log.conversation().has_begun() && log.conversation().status(notice) == Status::Unseen;
    let (mut answer, mut delivery, now) = (None, Delivery::default(), time::now());
    if let EventKind::Before(work) = &event.kind
        && let Some(step) =
            work.effects.destructive_step().filter(|_| guard != Guard::Off && event.can_refuse)
        && let notice = notices::of_unchecked_command(&work.call)
        && is_new(notice)
    {
        answer = Some(Answer::Refuse(words::commands::unchecked(step)));
        delivery.shown.push(notice);
        delivery.refusal =
            Some(Refusal { call: work.call.clone(), at: now, excuses_up_to: 0, over: vec![notice] });
    } else if event.kind.is_start() || (event.can_inform && is_new(NoticeId::outage())) {
        answer = Some(Answer::Inform(UNCHECKED.to_owned()));
        delivery.shown.push(NoticeId::outage());
    }
    let mut entry = LogEntry::of(event, answer.as_ref(), now, budget);
    entry.left_out.push("everything: the hook failed or ran out of time".to_owned());
    if entry.answer != Outcome::Refused {
        entry.answer = Outcome::Unchecked;
    }
    if print(answer) {
        log.record(Record::Delivered(delivery));
    }
    state.inspect(|state| state.log(&entry));
}

fn log_entry(hook: &Hook<'_>, facts: &Facts, answer: Option<&Answer>) -> LogEntry {
    let mut entry = LogEntry::of(hook.event, answer, hook.now, hook.budget);
    entry.branch = hook.caller.workspace.branch();
    for branch in &facts.branches {
        let reasons =
            branch.incomplete.iter().filter(|reason| branch.left_out.iter().all(|it| it.1 != **reason));
        entry.compared.extend(branch.compared.iter().map(ToString::to_string));
        entry.left_out.extend(reasons.map(words::branches::reason));
        entry.left_out.extend(
            branch.left_out.iter().map(|(name, why)| format!("{name}: {}", words::branches::reason(why))),
        );
    }
    entry
        .left_out
        .extend(facts.notes.is_none().then(|| "notes and claims: the store could not be read".to_owned()));
    entry
        .left_out
        .extend(facts.commands.unchecked.map(|(step, _)| format!("{step}: git failed or was too slow")));
    let is_whole = facts.notes.is_some()
        && facts.commands.unchecked.is_none()
        && facts.branches.iter().all(|branch| branch.incomplete.is_empty());
    if entry.answer == Outcome::Silent && !is_whole {
        entry.answer = Outcome::Unchecked;
    }
    entry
}

/// Tells our server, or our command, who is about to call it.
fn pass_tickets(hook: &Hook<'_>, is_refused: bool) {
    let Some(tickets) = hook.caller.state.as_ref().map(State::tickets) else { return };
    let holder = hook.event.holder();
    match &hook.event.kind {
        EventKind::Before(work) if !is_refused => {
            let directory = hook.caller.workspace.directory().map(|it| it.to_string_lossy().into_owned());
            let announcement =
                Announcement { holder, directory: directory.unwrap_or_default(), issued_at: hook.now };
            work.own_calls.iter().for_each(|ticket| tickets.issue(ticket, &announcement));
        }
        EventKind::After(work) => {
            work.own_calls.iter().for_each(|ticket| _ = tickets.withdraw(ticket, &holder))
        }
        _ => {}
    }
}

/// A failure here is no failure of the hook: what matters is in the outbox, and a later event saves it.
fn keep_books(hook: &Hook<'_>, engine: &Link, report: Report, wants_report: bool) {
    let is_reported = Cell::new(false);
    let is_free = hook.caller.state.as_ref().is_none_or(|state| {
        state.outbox().save(hook.budget.for_local_work(), |reports| {
            let is_this_event = |it: &Report| it.actor.holder == report.actor.holder && it.at == report.at;
            is_reported.set(is_reported.get() || reports.iter().any(is_this_event));
            engine.save(reports.to_vec())
        })
    });
    let has_more = report.must_arrive() || !report.told_lost.is_empty();
    if is_free && (has_more || (wants_report && !is_reported.get())) {
        let _ = engine.save(vec![report]);
    }
}
