//! Tells an agent of files that it has read and that a command has since changed, where that left no footprint.

use std::collections::HashSet;

use super::reply::Reply;
use crate::{
    advice::{memory::Rewritten, words::commands as words},
    notes::{area::Area, conversation::NoticeId, event::EventKind, observation::Touched},
};

const MOST_REMEMBERED: usize = 200;

/// An edit of such a file is refused once.
pub(super) fn guard(reply: &mut Reply<'_>) {
    take_in(reply);
    let EventKind::Before(Touched { edited, .. }) = reply.kind() else { return };
    let is_edited = |file: &Rewritten| edited.iter().any(|it| it.area.key() == file.area.key());
    let (mut met, others): (Vec<_>, Vec<_>) = remembered(reply).into_iter().partition(is_edited);
    met.retain(|file| reply.is_new_warning(notice(file), file.area.path()));
    if !met.is_empty() {
        met.extend(others.into_iter().filter(|file| reply.is_unsaid(notice(file))));
        reply.deny(words::stale(&met, reply.can_refuse(), reply.facts.now), notices(&met));
    }
}

pub(super) fn tell(reply: &mut Reply<'_>) {
    let mut untold = remembered(reply);
    untold.retain(|file| reply.is_unsaid(notice(file)));
    if !untold.is_empty() {
        reply.inform(words::stale(&untold, false, reply.facts.now), notices(&untold));
    }
}

/// Adds the new rewrites of files that the agent has seen, and forgets those that it has just seen again.
fn take_in(reply: &mut Reply<'_>) {
    let Some(rewrites) = &reply.facts.commands.rewrites else { return };
    let (conversation, holder, kind) =
        (reply.conversation(), &reply.facts.observation.actor.holder, reply.kind());
    let memory = reply.memory_of(&rewrites.root);
    memory.rewrites_read = rewrites.journal_length;
    let viewed =
        std::cell::LazyCell::new(|| HashSet::<&str>::from_iter(conversation.viewed().map(|(key, _)| key)));
    for rewrite in rewrites.new.iter().filter(|rewrite| rewrite.by != *holder) {
        for area in
            rewrite.paths.iter().map(|path| Area::of_file(path)).filter(|it| viewed.contains(it.key()))
        {
            if memory.rewritten.len() < MOST_REMEMBERED {
                let (key, at, is_by_git) = (area.key().to_owned(), rewrite.at, rewrite.is_by_git);
                memory.rewritten.entry(key).or_insert(Rewritten { area, at, is_by_git });
            }
        }
    }
    if let EventKind::After(Touched { read, edited, .. }) = kind {
        read.iter().chain(edited).for_each(|file| drop(memory.rewritten.remove(file.area.key())));
    }
}

fn remembered(reply: &Reply<'_>) -> Vec<Rewritten> {
    let memory = reply.facts.commands.rewrites.as_ref().and_then(|it| reply.memory.worktrees.get(&it.root));
    memory.iter().flat_map(|memory| memory.rewritten.values().cloned()).collect()
}

fn notice(file: &Rewritten) -> NoticeId {
    NoticeId::of(&["rewritten", file.area.key(), &file.at.to_string()])
}

/// The notices of the files that the text names. The others wait for a later event.
fn notices(files: &[Rewritten]) -> Vec<NoticeId> {
    files.iter().take(words::MOST_STALE).map(notice).collect()
}
