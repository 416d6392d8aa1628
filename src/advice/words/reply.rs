//! Words a hook's answer, and says what it delivers.

use std::collections::HashSet;

use super::{Briefing, Reader, compose, receipt, tokens, wording};
use crate::{
    base::{
        limits::{BRIEFING_TOKENS, FAILURE_TOKENS, NEWS_TOKENS, OPENING_TOKENS},
        text::{for_model, without_tags},
        time::Millis,
    },
    notes::{
        area::Area,
        conversation::{Conversation, Delivery, NoticeId, Refusal, Status},
        event::{EventKind, TurnSignal},
        mark::{Bearing, Drift, Entry, Gathered, Mark},
        observation::{Guard, Observation, Touched, Verdict},
    },
};

pub(crate) const UNCHECKED: &str =
    "stigmergy could not check for other agents' warnings and claims. `stigmergy-mcp doctor` says why.";
const INVITATION: &str =
    "If you learn something that the next agent here should know, leave a note with deposit_trace.";
pub(super) const REFUSED_ONCE: &str =
    "Not applied yet: read this first. The same edit will go through if you repeat it.";
const REFUSED_IN_PART: &str =
    "Not applied yet: read this first, then repeat the edit for the other files' warnings.";
const REFUSED_WHILE_CLAIMED: &str =
    "Not applied: another agent has claimed this. Work elsewhere until the claim ends.";
const NEWS: &str =
    "Since you read or edited these, others have marked them. What you saw may be out of date.";

const MOST_LOSSES: usize = 3;

/// An answer in the making. Whatever has something to say adds it here, so that one rule decides what
/// refuses, what reaches the model and what counts as shown.
pub(crate) struct Reply<'a> {
    observation: &'a Observation<'a>,
    /// By the clock of the agent's machine.
    now: Millis,
    /// Whether a refusal could be recorded. One that is forgotten would be repeated for good.
    can_remember: bool,
    said: Vec<String>,
    /// The first file on which an unread warning holds this call.
    held_on: Option<String>,
    holds_back: bool,
    /// The footprints that were up for telling, each with its edit.
    edits: Vec<(NoticeId, NoticeId)>,
    delivery: Delivery,
}

/// What the model is told.
pub(crate) struct Words {
    pub(crate) text: String,
    pub(crate) refuses: bool,
    pub(crate) holds_back: bool,
}

impl<'a> Reply<'a> {
    pub(crate) fn new(
        observation: &'a Observation<'a>,
        turn: &TurnSignal,
        now: Millis,
        can_remember: bool,
    ) -> Self {
        let ends_turn = matches!(turn, TurnSignal::Boundary | TurnSignal::Prompt);
        let mut delivery = Delivery { ends_turn, is_end: observation.kind.is_end(), ..Delivery::default() };
        if let EventKind::After(Touched { read, edited, .. }) = &observation.kind {
            [delivery.read, delivery.edited] =
                [read, edited].map(|files| files.iter().map(|it| it.area.key().to_owned()).collect());
            delivery.was_ranged = read.iter().any(|file| file.focus.is_some());
        }
        Self {
            observation,
            now,
            can_remember,
            said: Vec::new(),
            held_on: None,
            holds_back: false,
            edits: Vec::new(),
            delivery,
        }
    }

    /// Whether `stop` and `hold` refuse the call. Otherwise the first informs, and the second does nothing.
    pub(crate) fn can_refuse(&self) -> bool {
        self.can_remember
            && self.observation.guard != Guard::Off
            && matches!(self.observation.kind, EventKind::Before(_))
    }

    pub(crate) fn refuses(&self) -> bool {
        self.delivery.refusal.is_some()
    }

    /// Whether what `inform` is given reaches the model. If not, it stays unseen for a later event.
    pub(crate) fn is_heard(&self) -> bool {
        self.observation.can_inform || self.refuses()
    }

    /// Tells of some subjects, each of which is in the text.
    pub(crate) fn inform(&mut self, text: String, subjects: Vec<NoticeId>) {
        if self.is_heard() && !text.is_empty() {
            self.said.push(text);
            self.delivery.shown.extend(subjects);
        }
    }

    /// Tells of a warning that the model should read before this call runs.
    pub(crate) fn stop(&mut self, text: String, subjects: Vec<NoticeId>) {
        if self.can_refuse() {
            self.refusal().over.extend(&subjects);
        }
        self.inform(text, subjects);
    }

    /// Refuses in a few words, over a warning that was printed since the model's last turn.
    pub(crate) fn hold(&mut self, subject: NoticeId, file: &Area) {
        if self.can_refuse() {
            self.refusal().over.push(subject);
            self.held_on.get_or_insert_with(|| wording::path(file));
        }
    }

    /// Gives an agent that is about to finish one more turn, unless the guard is off.
    pub(crate) fn hold_back(&mut self, text: String, subjects: Vec<NoticeId>) {
        if self.can_remember && self.observation.guard != Guard::Off && !text.is_empty() {
            self.holds_back = true;
            self.said.push(text);
            self.count_as_shown(subjects);
        }
    }

    /// For subjects that are in a text which was given without them.
    pub(crate) fn count_as_shown(&mut self, subjects: impl IntoIterator<Item = NoticeId>) {
        self.delivery.shown.extend(subjects);
    }

    /// Whether neither an earlier answer nor this one tells of a subject.
    pub(crate) fn is_unsaid(&self, subject: NoticeId) -> bool {
        self.conversation().status(subject) == Status::Unseen && !self.delivery.shown.contains(&subject)
    }

    /// Keeps a small value for the conversation's later events, provided that this answer is printed.
    pub(crate) fn remember(&mut self, name: &str, value: &impl serde::Serialize) {
        self.delivery.memos.push((name.to_owned(), serde_json::to_value(value).unwrap_or_default()));
    }

    /// Silence would read as "nothing to know", so a failure is admitted, once until the store is back.
    pub(crate) fn admit_unchecked(&mut self) {
        let subject = NoticeId::outage();
        if self.observation.kind.is_start() || self.conversation().status(subject) == Status::Unseen {
            self.inform(UNCHECKED.to_owned(), vec![subject]);
        }
    }

    /// Words what could refuse the call. It comes before `tell`, since a refusal lets that be heard.
    pub(crate) fn warn(&mut self, verdict: &mut Verdict, drift: &mut dyn FnMut(&Entry) -> Drift) {
        let (EventKind::Before(touched) | EventKind::After(touched)) = &self.observation.kind else { return };
        let (conversation, mut warnings) = (self.conversation(), std::mem::take(&mut verdict.warnings));
        let (guard, is_before) =
            (self.observation.guard, matches!(self.observation.kind, EventKind::Before(_)));
        let is_binding = |entry: &Entry| is_before && guard.insists_on(&entry.mark);
        let is_printed =
            |entry: &mut Entry| !is_binding(entry) && conversation.status_of(&entry.mark) == Status::Printed;
        let printed = Vec::from_iter(warnings.entries.extract_if(.., is_printed));
        let excused = conversation.excuses_up_to(&touched.call);
        warnings.entries.retain(|entry| is_binding(entry) || entry.mark.arrival() > excused);
        printed.iter().for_each(|entry| self.hold(entry.mark.subject(), entry.area()));
        if warnings.entries.is_empty() {
            return;
        }

        // What found no room in a refusal that is still unread gets no further page in the same message.
        let is_claimed = warnings.entries.iter().any(is_binding);
        let printed_at =
            printed.iter().map(|entry| conversation.printed_at(entry.mark.subject())).min().unwrap_or(0);
        let is_left_over = warnings.entries.iter().all(|entry| entry.mark.arrival() <= printed_at);
        if self.refuses() && !is_claimed && is_left_over && covers(printed.iter(), &warnings.entries) {
            self.refusal().excuses_up_to = printed_at;
            return;
        }

        let Briefing { text, told_of, .. } = self.compose(&warnings, verdict.now, BRIEFING_TOKENS, drift);
        let (told, left): (Vec<_>, Vec<_>) =
            warnings.entries.into_iter().partition(|entry| told_of.contains(&entry.mark.subject()));
        if is_claimed {
            self.refusal();
            self.stop(format!("{REFUSED_WHILE_CLAIMED}\n{text}"), told_of);
        } else if !self.can_refuse() {
            self.inform(text, told_of);
        } else if covers(told.iter().chain(&printed), &left) {
            self.refusal().excuses_up_to = if left.is_empty() { 0 } else { verdict.revision };
            self.stop(format!("{REFUSED_ONCE}\n{text}"), told_of);
        } else {
            self.stop(format!("{REFUSED_IN_PART}\n{text}"), told_of);
        }
    }

    /// The opening, after `preface`, which takes its room from the same budget.
    pub(crate) fn open(&mut self, verdict: &Verdict, preface: &str, drift: &mut dyn FnMut(&Entry) -> Drift) {
        let frame = (tokens::cost(INVITATION) + tokens::cost(preface)).div_ceil(tokens::TOKEN) + 2;
        let marks = self.compose(&verdict.opening, verdict.now, OPENING_TOKENS.saturating_sub(frame), drift);
        let marks = if marks.told_of.is_empty() { "" } else { &marks.text };
        let occasion = if self.observation.kind == EventKind::Compacted { "compacted" } else { "start" };
        let opening = NoticeId::of(&[occasion, marks]).in_version(self.now);
        if !self.conversation().has_just_had(opening) {
            self.said.extend(
                [preface, marks, INVITATION].into_iter().filter(|part| !part.is_empty()).map(str::to_owned),
            );
        }
        self.delivery.opening = Some(opening);
    }

    /// Words what stops nothing. Gives the keys of the lost claims that it tells of.
    pub(crate) fn tell(
        &mut self,
        mut verdict: Verdict,
        drift: &mut dyn FnMut(&Entry) -> Drift,
    ) -> Vec<String> {
        self.delivery.revision = Some(verdict.revision);
        // The opening has a budget of its own, so news waits for the next event.
        if !self.is_heard() || self.observation.kind.is_start() {
            return Vec::new();
        }
        self.tell_of_failure(&mut verdict, drift);

        self.leave_out_shown(&mut verdict.briefing);
        let Briefing { text, told_of, .. } =
            self.compose(&verdict.briefing, verdict.now, BRIEFING_TOKENS, drift);
        self.delivery.was_cut =
            self.delivery.read.len() == 1 && told_of.len() < verdict.briefing.entries.len();
        self.inform(text, told_of);

        let mut told_lost = Vec::new();
        for mark in verdict.lost.iter().take(MOST_LOSSES) {
            let Mark::Claim(held) = mark else { continue };
            self.inform(held.loss(), vec![held.loss_subject()]);
            told_lost.push(held.area.key().to_owned());
        }

        self.leave_out_shown(&mut verdict.news);
        let Briefing { text, told_of, .. } = self.compose(&verdict.news, verdict.now, NEWS_TOKENS, drift);
        // What found no room is still news at the next event.
        self.delivery.is_up_to_date = told_of.is_empty() || told_of.len() == verdict.news.entries.len();
        if !told_of.is_empty() {
            self.inform(format!("{NEWS}\n{text}"), told_of);
        }
        told_lost
    }

    /// There is little room here, so a danger that is cut short still meets the agent at its file.
    fn tell_of_failure(&mut self, verdict: &mut Verdict, drift: &mut dyn FnMut(&Entry) -> Drift) {
        self.leave_out_shown(&mut verdict.failure);
        verdict.failure.entries.retain(|entry| self.is_unsaid(entry.mark.subject().in_part()));
        let Briefing { text, told_of, cut_short } =
            self.compose(&verdict.failure, verdict.now, FAILURE_TOKENS, drift);
        if !told_of.is_empty() {
            let as_told =
                |subject: NoticeId| if cut_short.contains(&subject) { subject.in_part() } else { subject };
            self.inform(text, told_of.into_iter().map(as_told).collect());
        }
    }

    /// The delivery is to be recorded once the words are printed.
    pub(crate) fn finish(mut self) -> (Option<Words>, Delivery) {
        self.edits.retain(|(footprint, _)| self.delivery.shown.contains(footprint));
        self.delivery.shown.extend(self.edits.iter().map(|(_, edit)| *edit));
        let is_explained = self.said.first().is_some_and(|first| first.starts_with("Not applied"));
        if let Some(file) = self.held_on.filter(|_| !is_explained) {
            self.said.insert(
                0,
                format!("Not applied yet: read the warning on {file} above, then repeat this edit."),
            );
        }
        let (text, refuses) =
            (without_tags(&self.said.join("\n")).into_owned(), self.delivery.refusal.is_some());
        ((!text.is_empty()).then_some(Words { text, refuses, holds_back: self.holds_back }), self.delivery)
    }

    pub(crate) fn conversation(&self) -> &'a Conversation {
        &self.observation.conversation
    }

    fn refusal(&mut self) -> &mut Refusal {
        let call = self.observation.kind.work().map(|touched| touched.call.clone()).unwrap_or_default();
        self.delivery.refusal.get_or_insert(Refusal {
            call,
            at: self.now,
            excuses_up_to: 0,
            over: Vec::new(),
        })
    }

    fn leave_out_shown(&self, gathered: &mut Gathered) {
        gathered.entries.retain(|entry| !self.delivery.shown.contains(&entry.mark.subject()));
    }

    fn compose(
        &mut self,
        gathered: &Gathered,
        now: Millis,
        max_tokens: usize,
        drift: &mut dyn FnMut(&Entry) -> Drift,
    ) -> Briefing {
        let marks = gathered.entries.iter().map(|entry| &entry.mark);
        self.edits.extend(marks.filter_map(|mark| mark.edit_subject().map(|edit| (mark.subject(), edit))));
        compose(gathered, Reader { now, branch: self.observation.actor.branch.clone(), max_tokens, drift })
    }
}

/// What a conversation that was cleared leaves to the next.
pub(crate) fn cleared_claims(areas: &[String]) -> String {
    if areas.is_empty() {
        return String::new();
    }
    let areas = receipt::list(areas.iter().map(|area| for_model(area, 60)), ", ");
    format!(
        "Clearing the last conversation released its claims on {areas}. Claim them again if that work goes on."
    )
}

/// Whether the model has a warning on each path that has any. What lies inside a folder counts as one path.
fn covers<'a>(told: impl Iterator<Item = &'a Entry>, left: &'a [Entry]) -> bool {
    let path = |entry: &'a Entry| (entry.bearing != Bearing::Inside).then(|| entry.area().key());
    let told: HashSet<_> = told.map(path).collect();
    left.iter().all(|entry| told.contains(&path(entry)))
}
