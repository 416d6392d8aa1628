//! Brings marks to an agent without being asked. An event goes one way: what the disk shows, the
//! engine's verdict, the words, and only then a record of what was delivered.

pub(crate) mod authorship;
mod commands;
mod failure;
pub(crate) mod files;
mod focus;
mod lines;
mod observe;
pub(crate) mod state;
pub(crate) mod stores;
#[cfg(test)]
mod tests;
pub(crate) mod words;

use std::{
    borrow::Cow,
    time::{Duration, Instant},
};

use self::{commands::Commands, lines::Forecast};
use crate::{
    advice::{
        files::Files,
        state::{Announcement, ConversationLog, State},
        words::{
            reply,
            reply::{Reply, UNCHECKED, Words},
        },
    },
    base::{error::Result, time::Millis, time_limit::allowed},
    clients::event::{Answer, Event},
    library::Caller,
    notes::{
        actor::Actor,
        conversation::{Delivery, NoticeId, Record, Status},
        event::{Ancestor, EventKind, TurnSignal},
        mark::Entry,
        observation::{Guard, Observation, Report, Verdict},
    },
    store::Link,
};

/// How long after its start a hook may still ask git, or begin to save. The rest of its time is for the store.
const TIME_FOR_GIT: Duration = Duration::from_millis(550);

/// For git to say which of the dangers' branches have landed.
const TIME_FOR_BRANCHES: Duration = Duration::from_millis(150);

/// The handling of one event.
pub(crate) struct Hook<'a> {
    pub(crate) event: &'a Event,
    pub(crate) guard: Guard,
    pub(crate) caller: Caller,
    pub(crate) now: Millis,
    /// Looks up a variable of the client's environment.
    pub(crate) variable: &'a dyn Fn(&str) -> Option<String>,
}

/// For an event that could not be handled in time, or at all. With no `state` to remember by, only a
/// start admits it, or every event would.
pub(crate) fn last_resort(event: &Event, state: Option<&State>, print: impl FnOnce(Option<Answer>) -> bool) {
    let mut log = state.map_or_else(ConversationLog::nowhere, |state| state.conversation(&event.holder()));
    let subject = NoticeId::outage();
    let is_new = log.conversation().has_begun() && log.conversation().status(subject) == Status::Unseen;
    if print(
        (event.kind.is_start() || (event.can_inform && is_new)).then(|| Answer::Inform(UNCHECKED.to_owned())),
    ) {
        log.record(Record::Delivered(Delivery { shown: vec![subject], ..Delivery::default() }));
    }
}

impl Hook<'_> {
    /// `print` is called once at most, and says whether the client got the answer. An error says why the
    /// store could not be read; the agent has been answered all the same.
    pub(crate) fn handle(
        &self,
        open: impl FnOnce() -> Result<Link>,
        print: impl FnOnce(Option<Answer>) -> bool,
    ) -> Result<()> {
        let (event, state) = (self.event, self.caller.state.as_ref());
        let mut log =
            state.map_or_else(ConversationLog::nowhere, |state| state.conversation(&event.holder()));
        let (is_new, deadline) = (!log.conversation().has_begun(), Instant::now() + allowed(TIME_FOR_GIT));
        self.record_event(&mut log);
        if matches!(event.turn, TurnSignal::Boundary | TurnSignal::Prompt) || event.kind.is_end() {
            state.inspect(|state| state.drop_runs(&event.holder()));
        }
        if event.turn == TurnSignal::Boundary && !event.can_inform {
            return Ok(());
        }

        let (actor, mut files) = (self.actor(&log), Files::of(&self.caller.workspace));
        let mut commands = Commands::new(self, actor.clone(), deadline);
        let mut report = Report::sign_of_life(actor.clone(), self.now);
        let (mut kind, reports) = observe::event(event, &mut files, &mut commands, &report);
        // They wait in the outbox from now on, in case this process does not live to save them.
        let mut unwritten = Vec::new();
        for made in reports {
            if made.must_arrive() && !state.is_some_and(|state| state.outbox().put(&made)) {
                unwritten.push(made);
            }
        }
        focus::aim(event, &mut kind, &mut files);
        let failed_on = failure::files_named(event, &mut files);
        let mut forecast = Forecast::look(self, &kind, log.conversation(), deadline);
        let wants_peers = forecast.wanted(self, &kind);
        let engine = open();
        commands.look(engine.as_ref().ok());

        log.lock();
        let call = kind.work().map(|touched| &touched.call);
        let is_before = matches!(kind, EventKind::Before(_));
        if is_before
            && self.guard != Guard::Always
            && call.is_some_and(|call| log.conversation().has_just_refused(call))
        {
            // A second reason could take the place of the first.
            return Ok(());
        }
        if let Some(repeat) = call.and_then(|call| log.conversation().repeat_in(call, is_before, self.now)) {
            log.record(repeat);
        }
        let can_remember = (is_before || forecast.may_hold_back(self)) && log.record(Record::Refusing);
        let observation = Observation {
            actor,
            kind,
            failed_on,
            can_inform: event.can_inform,
            guard: self.guard,
            wants_team: forecast.wants_team(),
            wants_peers,
            conversation: Cow::Borrowed(log.conversation()),
            unsaved: state.map(|state| state.outbox().reports()).unwrap_or_default(),
        };
        let mut decided = engine.and_then(|engine| Ok((engine.decide(&observation)?, engine)));
        if let (Ok((verdict, _)), Some(state)) = (&decided, state) {
            state.outbox().remove(observation.unsaved.iter().take(verdict.saved_reports));
        }
        forecast.take_in(self, decided.as_mut().ok().map(|(verdict, _)| verdict));

        if let Ok((verdict, _)) = &mut decided {
            commands.drop_undone(verdict, log.conversation());
        }

        let mut reply = Reply::new(&observation, &event.turn, self.now, can_remember);
        commands.warn(&mut reply, &observation.kind, log.conversation());
        let saving = decided.map(|(verdict, engine)| {
            let (wants_report, is_read_only) = (verdict.wants_report, verdict.is_read_only);
            self.word(verdict, &observation, &mut forecast, &mut reply, &mut files, &mut report);
            (engine, wants_report, is_read_only)
        });
        if saving.is_err() {
            state.filter(|_| self.caller.shared_store.is_some()).inspect(|state| state.note_backlog());
            forecast.warn(self, &mut reply);
            reply.inform(forecast.opening(self, false), Vec::new());
            reply.admit_unchecked();
        }
        forecast.tell(self, &mut reply);
        commands.tell(&mut reply, log.conversation());
        let is_refused = reply.refuses();
        self.pass_tickets(is_refused);
        let (words, delivery) = reply.finish();
        let Observation { kind, .. } = observation;
        let is_silent = words.is_none();
        if print(words.map(answer)) || is_silent {
            log.record(Record::Delivered(delivery));
        } else {
            report.told_lost.clear();
        }
        log.close();
        commands.finish(is_refused);

        let (engine, wants_report, is_read_only) = saving?;
        unwritten.into_iter().for_each(|made| _ = engine.save(vec![made]));
        self.keep_books(&engine, report, wants_report, deadline);
        if !is_read_only {
            lines::publish(self, &engine, &kind, deadline);
        }
        state.filter(|_| is_new).map(State::sweep);
        Ok(())
    }

    /// What the event itself says of the conversation. It needs no store, so no outage can lose it.
    fn record_event(&self, log: &mut ConversationLog) {
        let (event, workspace) = (self.event, &self.caller.workspace);
        if !log.conversation().has_begun() || event.kind == EventKind::Start {
            log.record(Record::Began {
                expects_boundaries: event.expects_boundaries(workspace, self.variable),
            });
        }
        if log.conversation().ancestors().is_none() && event.knows_ancestors() {
            log.record(Record::Descends(event.ancestors()));
        }
        if let Some(turn) = log.conversation().turn_in(&event.turn) {
            log.record(turn);
        }
        if matches!(event.kind, EventKind::Compacted | EventKind::Compacting | EventKind::StartAfterClear) {
            log.record(Record::Forgot);
        }
        if event.summary.is_some() && event.summary != log.conversation().memo("summary") {
            log.record(Record::Forgot);
            let memos = vec![("summary".to_owned(), event.summary.into())];
            log.record(Record::Delivered(Delivery { memos, ..Delivery::default() }));
        }
    }

    fn actor(&self, log: &ConversationLog) -> Actor {
        let parents = || self.event.parents().map(|holder| Ancestor { holder, until: None }).collect();
        let ancestors = log.conversation().ancestors().map_or_else(parents, <[_]>::to_vec);
        self.caller.acting_as(self.event.holder(), ancestors, self.event.agent_name())
    }

    fn word(
        &self,
        mut verdict: Verdict,
        observation: &Observation<'_>,
        forecast: &mut Forecast,
        reply: &mut Reply<'_>,
        files: &mut Files<'_>,
        report: &mut Report,
    ) {
        files.follow_moves(&mut verdict.opening);
        let deadline = Instant::now() + allowed(TIME_FOR_BRANCHES);
        for gathered in [
            &mut verdict.warnings,
            &mut verdict.briefing,
            &mut verdict.opening,
            &mut verdict.news,
            &mut verdict.failure,
        ] {
            report.moved.extend(gathered.settle(|presumption| files.confirms(presumption)));
            files.place(gathered, deadline);
        }
        verdict.opening.entries.retain(|entry| !entry.is_outlived());
        let drift = &mut |entry: &Entry| files.drift(entry);
        let (state, worktree) = (self.caller.state.as_ref(), &observation.actor.worktree);
        if let Some(state) = state.filter(|_| observation.kind == EventKind::EndByClear) {
            state.leave_cleared(
                worktree,
                &Vec::from_iter(verdict.released.iter().map(|claim| claim.area().shown())),
            );
        }
        if observation.wants_opening() {
            let cleared = state
                .filter(|_| observation.kind == EventKind::StartAfterClear)
                .map(|state| state.take_cleared(worktree));
            let at_work = forecast.opening(self, !verdict.opening.entries.is_empty());
            let preface = [reply::cleared_claims(&cleared.unwrap_or_default()), at_work].join("\n");
            reply.open(&verdict, preface.trim(), drift);
        }
        reply.warn(&mut verdict, drift);
        forecast.warn(self, reply);
        report.told_lost = reply.tell(verdict, drift);
        failure::invite(self.event, reply);
    }

    /// Tells our server, or our command, who is about to call it.
    fn pass_tickets(&self, is_refused: bool) {
        let Some(tickets) = self.caller.state.as_ref().map(State::tickets) else { return };
        let holder = self.event.holder();
        match &self.event.kind {
            EventKind::Before(work) if !is_refused => {
                let directory = self
                    .caller
                    .workspace
                    .directory()
                    .map(|it| it.to_string_lossy().into_owned())
                    .unwrap_or_default();
                let announcement = Announcement { holder, directory, issued_at: self.now };
                work.own_calls.iter().for_each(|ticket| tickets.issue(ticket, &announcement));
            }
            EventKind::After(work) => {
                work.own_calls.iter().for_each(|ticket| _ = tickets.withdraw(ticket, &holder))
            }
            _ => {}
        }
    }

    /// A failure here is no failure of the hook: what matters is in the outbox, and a later event saves it.
    fn keep_books(&self, engine: &Link, report: Report, wants_report: bool, deadline: Instant) {
        let is_reported = std::cell::Cell::new(false);
        let is_free = self.caller.state.as_ref().is_none_or(|state| {
            state.outbox().save(deadline, |reports| {
                is_reported.set(
                    is_reported.get()
                        || reports
                            .iter()
                            .any(|it| it.actor.holder == report.actor.holder && it.at == report.at),
                );
                engine.save(reports.to_vec())
            })
        });
        let has_more = report.must_arrive() || !report.told_lost.is_empty();
        if is_free && (has_more || (wants_report && !is_reported.get())) {
            let _ = engine.save(vec![report]);
        }
    }
}

fn answer(Words { text, refuses, holds_back }: Words) -> Answer {
    match (refuses, holds_back) {
        (true, _) => Answer::Refuse(text),
        (_, true) => Answer::HoldBack(text),
        _ => Answer::Inform(text),
    }
}
