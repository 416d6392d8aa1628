//! Tells an agent of files that it has read and that a command has since changed, where that left no footprint.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::{
    advice::{
        Hook,
        words::{
            commands::{
                Rewritten, {self as words},
            },
            reply::Reply,
        },
    },
    base::time::Millis,
    notes::{
        area::Area,
        conversation::{Conversation, NoticeId, Status},
        event::EventKind,
        observation::Touched,
    },
};

const MOST_REMEMBERED: usize = 200;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Memo {
    /// How much of the worktree's journal has been taken in.
    length: u64,
    /// By its key, each file that the agent has not read since: when it changed, and whether by git.
    files: BTreeMap<String, (Area, Millis, bool)>,
}

#[derive(Default)]
pub(super) struct Stale {
    name: String,
    memo: Memo,
    earlier: Memo,
    untold: Vec<Rewritten>,
}

impl Stale {
    pub(super) fn find(hook: &Hook<'_>, kind: &EventKind<Touched>, conversation: &Conversation) -> Self {
        let (Some(state), Some(root)) = (&hook.caller.state, hook.caller.workspace.root()) else {
            return Self::default();
        };
        let (name, journal) = (format!("rewritten in {}", root.display()), state.rewrites(root));
        let earlier: Memo = conversation.memo(&name);
        let mut memo = Memo { length: journal.length(), ..earlier.clone() };
        if memo.length != earlier.length && conversation.viewed().next().is_some() {
            let (viewed, holder): (HashSet<_>, _) =
                (conversation.viewed().map(|(key, _)| key).collect(), hook.event.holder());
            for rewrite in journal.since(earlier.length).into_iter().filter(|rewrite| rewrite.by != holder) {
                for area in
                    rewrite.paths.iter().map(|path| Area::clean(path)).filter(|it| viewed.contains(it.key()))
                {
                    if memo.files.len() < MOST_REMEMBERED {
                        memo.files.entry(area.key().to_owned()).or_insert((
                            area,
                            rewrite.at,
                            rewrite.is_by_git,
                        ));
                    }
                }
            }
        }
        if let EventKind::After(Touched { read, edited, .. }) = kind {
            read.iter().chain(edited).for_each(|file| drop(memo.files.remove(file.area.key())));
        }
        let files = memo.files.values().map(|(area, at, is_by_git)| Rewritten {
            area: area.clone(),
            at: *at,
            is_by_git: *is_by_git,
        });
        let untold = files
            .filter(|file| conversation.status(subject(&file.area, file.at)) == Status::Unseen)
            .collect();
        Self { name, memo, earlier, untold }
    }

    /// An edit of such a file is refused once.
    pub(super) fn warn(
        &mut self,
        reply: &mut Reply<'_>,
        kind: &EventKind<Touched>,
        conversation: &Conversation,
        now: Millis,
    ) {
        let EventKind::Before(Touched { edited, .. }) = kind else { return };
        for (area, at, _) in edited.iter().filter_map(|file| self.memo.files.get(file.area.key())) {
            if conversation.status(subject(area, *at)) == Status::Printed {
                reply.hold(subject(area, *at), area);
            }
        }
        let is_edited = |file: &mut Rewritten| edited.iter().any(|it| it.area.key() == file.area.key());
        let mut met = Vec::from_iter(self.untold.extract_if(.., is_edited));
        if !met.is_empty() {
            met.append(&mut self.untold);
            reply.stop(words::stale(&met, reply.can_refuse(), now), subjects(&met));
        }
    }

    pub(super) fn tell(&mut self, reply: &mut Reply<'_>, now: Millis) {
        if !self.untold.is_empty() {
            reply.inform(words::stale(&self.untold, false, now), subjects(&self.untold));
        }
        if self.memo != self.earlier {
            reply.remember(&self.name, &self.memo);
        }
    }
}

fn subject(area: &Area, at: Millis) -> NoticeId {
    NoticeId::of(&["rewritten", area.key(), &at.to_string()])
}

/// Those of the files that the text names. The others wait for a later event.
fn subjects(files: &[Rewritten]) -> Vec<NoticeId> {
    files.iter().take(words::MOST_STALE).map(|file| subject(&file.area, file.at)).collect()
}
