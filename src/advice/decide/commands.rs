//! The rules for a command that would cost someone their work, and for one that has ended.

use super::reply::Reply;
use crate::{
    advice::{
        notices,
        words::commands::{self as words, Warning},
    },
    notes::conversation::NoticeId,
};

const MOST_MADE_WORKTREES: usize = 20;

pub(super) fn guard(reply: &mut Reply<'_>) {
    let (facts, now, refuses) = (&reply.facts.commands, reply.facts.now, reply.can_refuse());
    let (mut unseen, mut notices) = (Vec::<Warning>::new(), Vec::new());
    for warning in &facts.warnings {
        let mut losses = Vec::new();
        for loss in &warning.losses {
            let file = loss.files.first().map_or(".", String::as_str);
            let is_new =
                |notice: &&NoticeId| reply.is_new_warning(**notice, file) && !notices.contains(*notice);
            if loss.subjects.iter().filter(is_new).count() > 0 {
                losses.push(loss.clone());
            }
        }
        notices.extend(losses.iter().flat_map(|loss| &loss.subjects));
        unseen.extend((!losses.is_empty()).then(|| Warning { losses, ..warning.clone() }));
    }
    if !unseen.is_empty() {
        reply.deny(words::guard(&unseen, refuses, now), notices);
    }

    for warning in &facts.history_warnings {
        if reply.is_new_warning(warning.notice, ".") {
            reply.deny(words::history(warning, refuses, now), vec![warning.notice]);
        }
    }

    let call = reply.kind().work().map(|touched| &touched.call);
    let Some(((step, is_destructive), notice)) = facts.unchecked.zip(call.map(notices::of_unchecked_command))
    else {
        return;
    };
    if !(is_destructive && refuses) {
        admit(reply, words::UNGUARDED);
    } else if reply.is_new_warning(notice, ".") {
        reply.deny(words::unchecked(step), vec![notice]);
    }
}

pub(super) fn tell(reply: &mut Reply<'_>) {
    let (facts, now) = (&reply.facts.commands, reply.facts.now);
    for loss in &facts.failed_in {
        if loss.subjects.iter().any(|notice| reply.is_unsaid(*notice)) {
            reply.inform(words::failed_in(loss, now), loss.subjects.clone());
        }
    }
    for (harm, notice) in &facts.dropped_by_push {
        reply.inform_once(*notice, || words::dropped_by_push(harm));
    }
    if facts.is_unobserved {
        admit(reply, words::UNOBSERVED);
    }
    let made = &mut reply.memory.made_worktrees;
    made.splice(..0, facts.made_worktrees.iter().cloned());
    made.truncate(MOST_MADE_WORKTREES);
}

fn admit(reply: &mut Reply<'_>, text: &str) {
    reply.inform_once(NoticeId::of(&["could not look", text]), || text.to_owned());
}
