//! Tells an agent of uses that will break, whether it added the use or took the definition away.

use super::Forecast;
use crate::{
    advice::{
        Hook,
        words::{lines::uses as words, reply::Reply},
    },
    code::Removal,
    forecast::lines::{Effort, Line, Lines},
    notes::{
        conversation::{Conversation, Status},
        event::{EventKind, TurnSignal},
    },
};

impl Forecast {
    pub(super) fn watch_uses(
        &mut self,
        hook: &Hook<'_>,
        lines: &Lines,
        files: &[String],
        has_edited: bool,
        conversation: &Conversation,
    ) {
        let effort = match &hook.event.kind {
            EventKind::Before(_) => Effort::None,
            // This only informs, which the end of a turn cannot do.
            EventKind::Finishing => return,
            EventKind::After(_) if has_edited => Effort::Usual,
            EventKind::After(work) if !work.effects.directories.is_empty() => Effort::None,
            EventKind::After(work) if work.read.is_empty() => Effort::Little,
            _ if hook.event.turn == TurnSignal::Boundary => Effort::Little,
            _ => Effort::Usual,
        };
        let is_known = |removal: &Removal, user: &Line, path: &str| {
            let is_own = lines.reader().is_some_and(|reader| reader.name == user.name);
            conversation.status(words::subject(removal.name(), &removal.path, path, is_own)) != Status::Unseen
        };
        self.uses = lines.broken_uses(files, &mut self.memo.uses, effort, &is_known);
    }

    pub(super) fn tell_uses(&mut self, hook: &Hook<'_>, reply: &mut Reply<'_>) {
        let Some(reader) = self.lines.as_ref().and_then(Lines::reader).map(|line| &line.name) else { return };
        let (mut subjects, mut untold) = (Vec::new(), Vec::new());
        for broken in &self.uses {
            let subject =
                words::subject(&broken.name, &broken.defined_in, &broken.path, broken.user.name == *reader);
            if reply.is_unsaid(subject) && !subjects.contains(&subject) {
                subjects.push(subject);
                untold.push(broken);
            }
        }
        // A refusal has enough to say.
        let (text, told) = words::tell(if reply.refuses() { &[] } else { &untold }, reader, hook.now);
        reply.inform(text, subjects[..told].to_vec());
        if told < untold.len() {
            self.memo.uses.reopen();
        }
    }
}
