//! The rules for notes, claims and the edits of others in the same worktree.

use std::collections::HashSet;

use super::{branches, reply::Reply};
use crate::{
    advice::{
        facts::NoteFacts,
        words::{self, Briefing, Reader, branches::tokens_in, commands::REFUSED_ONCE, receipt},
    },
    base::{
        limits::{BRIEFING_TOKENS, FAILURE_TOKENS, NEWS_TOKENS, OPENING_TOKENS},
        text::for_model,
    },
    notes::{
        conversation::{NoticeId, Status},
        event::EventKind,
        mark::{Bearing, Drift, Entry, Gathered, Mark},
    },
};

pub(crate) const UNCHECKED: &str =
    "stigmergy could not check for other agents' warnings and claims. `stigmergy-mcp doctor` says why.";
const INVITATION: &str =
    "If you learn something that the next agent here should know, leave a note with deposit_trace.";
const REFUSED_IN_PART: &str =
    "Not applied yet: read this first, then repeat the edit for the other files' warnings.";
const REFUSED_WHILE_CLAIMED: &str =
    "Not applied: another agent has claimed this. Work elsewhere until the claim ends.";
const NEWS: &str =
    "Since you read or edited these, others have marked them. What you saw may be out of date.";
const MOST_LOSSES: usize = 3;

/// Opens a context with who is at work and the project's strongest dangers, all from one budget.
pub(super) fn open(reply: &mut Reply<'_>, notes: Option<&NoteFacts>) {
    if !reply.facts.observation.wants_opening() {
        return;
    }
    let has_marks = notes.is_some_and(|notes| !notes.verdict.opening.entries.is_empty());
    let at_work =
        branches::opening(reply, if has_marks { OPENING_TOKENS / 2 } else { OPENING_TOKENS * 2 / 3 });
    let Some(notes) = notes else { return reply.inform(at_work, Vec::new()) };
    let preface = [cleared_claims(&notes.cleared_claims), at_work].join("\n");
    let room = OPENING_TOKENS.saturating_sub(tokens_in(INVITATION) + tokens_in(&preface) + 2);
    let marks = compose(reply, notes, &notes.verdict.opening, room);
    let marks = if marks.told_of.is_empty() { "" } else { &marks.text };
    let occasion = if *reply.kind() == EventKind::Compacted { "compacted" } else { "start" };
    let opening = NoticeId::of(&[occasion, marks]).in_version(reply.facts.now);
    if !reply.conversation().has_just_had(opening) {
        [preface.trim(), marks, INVITATION]
            .into_iter()
            .for_each(|part| reply.say(part.to_owned(), Vec::new()));
    }
    reply.delivery.opening = Some(opening);
}

/// Refuses an edit over the dangers, claims and edits of which the model has not read.
pub(super) fn guard(reply: &mut Reply<'_>, notes: &mut NoteFacts) {
    let Some(touched) = reply.kind().work() else { return };
    let (conversation, mut warnings) = (reply.conversation(), std::mem::take(&mut notes.verdict.warnings));
    let (guard, is_before) = (reply.facts.observation.guard, matches!(reply.kind(), EventKind::Before(_)));
    let is_binding = |entry: &Entry| is_before && guard.insists_on(&entry.mark);
    let is_printed =
        |entry: &mut Entry| !is_binding(entry) && conversation.status_of(&entry.mark) == Status::Printed;
    let printed = Vec::from_iter(warnings.entries.extract_if(.., is_printed));
    let excused = conversation.excuses_up_to(&touched.call);
    warnings.entries.retain(|entry| is_binding(entry) || entry.mark.arrival() > excused);
    printed.iter().for_each(|entry| reply.deny_again(entry.mark.subject(), entry.area()));
    if warnings.entries.is_empty() {
        return;
    }

    // What found no room in a refusal that is still unread gets no further page in the same message.
    let is_claimed = warnings.entries.iter().any(is_binding);
    let printed_at =
        printed.iter().map(|entry| conversation.printed_at(entry.mark.subject())).min().unwrap_or(0);
    let is_left_over = warnings.entries.iter().all(|entry| entry.mark.arrival() <= printed_at);
    if reply.refuses() && !is_claimed && is_left_over && covers(printed.iter(), &warnings.entries) {
        reply.refusal().excuses_up_to = printed_at;
        return;
    }

    let Briefing { text, told_of, .. } = compose(reply, notes, &warnings, BRIEFING_TOKENS);
    let (told, left): (Vec<_>, Vec<_>) =
        warnings.entries.into_iter().partition(|entry| told_of.contains(&entry.mark.subject()));
    if is_claimed {
        reply.refusal();
        reply.deny(format!("{REFUSED_WHILE_CLAIMED}\n{text}"), told_of);
    } else if !reply.can_refuse() {
        reply.inform(text, told_of);
    } else if covers(told.iter().chain(&printed), &left) {
        reply.refusal().excuses_up_to = if left.is_empty() { 0 } else { notes.verdict.revision };
        reply.deny(format!("{REFUSED_ONCE}\n{text}"), told_of);
    } else {
        reply.deny(format!("{REFUSED_IN_PART}\n{text}"), told_of);
    }
}

/// Tells what stops nothing. Gives the keys of the lost claims that it tells of.
pub(super) fn tell(reply: &mut Reply<'_>, notes: Option<&mut NoteFacts>) -> Vec<String> {
    let Some(notes) = notes else {
        // Silence would read as "nothing to know", so a failure is admitted, once until the store is back.
        if reply.kind().is_start() || reply.is_unsaid(NoticeId::outage()) {
            reply.inform(UNCHECKED.to_owned(), vec![NoticeId::outage()]);
        }
        return Vec::new();
    };
    reply.delivery.revision = Some(notes.verdict.revision);
    // The opening has a budget of its own, so news waits for the next event.
    if !reply.is_heard() || reply.kind().is_start() || *reply.kind() == EventKind::Finishing {
        return Vec::new();
    }
    tell_of_failure(reply, notes);

    leave_out_shown(reply, &mut notes.verdict.briefing);
    let Briefing { text, told_of, .. } = compose(reply, notes, &notes.verdict.briefing, BRIEFING_TOKENS);
    reply.delivery.was_cut =
        reply.delivery.read.len() == 1 && told_of.len() < notes.verdict.briefing.entries.len();
    reply.inform(text, told_of);

    let mut told_lost = Vec::new();
    for mark in notes.verdict.lost.iter().take(MOST_LOSSES) {
        let Mark::Claim(held) = mark else { continue };
        reply.inform(held.loss(), vec![held.loss_subject()]);
        told_lost.push(held.area.key().to_owned());
    }

    leave_out_shown(reply, &mut notes.verdict.news);
    let Briefing { text, told_of, .. } = compose(reply, notes, &notes.verdict.news, NEWS_TOKENS);
    // What found no room is still news at the next event.
    reply.delivery.is_up_to_date = told_of.is_empty() || told_of.len() == notes.verdict.news.entries.len();
    if !told_of.is_empty() {
        reply.inform(format!("{NEWS}\n{text}"), told_of);
    }
    told_lost
}

/// There is little room after a failure, so a danger that is cut short still meets the agent at its file.
fn tell_of_failure(reply: &mut Reply<'_>, notes: &mut NoteFacts) {
    leave_out_shown(reply, &mut notes.verdict.failure);
    notes.verdict.failure.entries.retain(|entry| reply.is_unsaid(entry.mark.subject().in_part()));
    let Briefing { text, told_of, cut_short } = compose(reply, notes, &notes.verdict.failure, FAILURE_TOKENS);
    if !told_of.is_empty() {
        let as_told = |notice: NoticeId| if cut_short.contains(&notice) { notice.in_part() } else { notice };
        reply.inform(text, told_of.into_iter().map(as_told).collect());
    }
}

fn leave_out_shown(reply: &Reply<'_>, gathered: &mut Gathered) {
    gathered.entries.retain(|entry| !reply.delivery.shown.contains(&entry.mark.subject()));
}

fn compose(reply: &mut Reply<'_>, notes: &NoteFacts, gathered: &Gathered, max_tokens: usize) -> Briefing {
    let marks = gathered.entries.iter().map(|entry| &entry.mark);
    reply.edits.extend(marks.filter_map(|mark| mark.edit_subject().map(|edit| (mark.subject(), edit))));
    let drift = &mut |entry: &Entry| notes.drifts.get(&entry.mark.seq()).copied().unwrap_or(Drift::Same);
    let branch = reply.facts.observation.actor.branch.clone();
    words::compose(gathered, Reader { now: notes.verdict.now, branch, max_tokens, drift })
}

fn cleared_claims(areas: &[String]) -> String {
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
