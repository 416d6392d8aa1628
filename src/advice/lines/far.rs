//! Asks the forecast's questions again once the verdict has brought other machines' lines of work.

use std::{
    collections::HashMap,
    hash::{Hash, Hasher},
    time::{Duration, Instant},
};

use xxhash_rust::xxh3::Xxh3Default;

use super::{Forecast, Questions, distinct};
use crate::{
    advice::{
        Hook,
        words::{
            lines::{
                subjects, {self as words},
            },
            reply::Reply,
        },
    },
    base::{json, time_limit::allowed},
    forecast::report::Incomplete,
    notes::{
        area::Area,
        conversation::{NoticeId, Status},
        event::EventKind,
        observation::Touched,
        shared_branch::{PATHS_ASKED, PeerBranches, Wanted},
    },
    project::sharing::clone_id,
};

/// More than an opening shows, since some will have landed.
const NEWEST_AT_THE_START: usize = 20;
/// How many of a call's files are asked whether they have just been moved.
const MOST_FOLLOWED: usize = 20;
/// For git, however long the store has taken.
const LEAST_TIME: Duration = Duration::from_millis(150);

impl Forecast {
    /// What to ask a shared store along with the verdict.
    pub(in crate::advice) fn wanted(&mut self, hook: &Hook<'_>, kind: &EventKind<Touched>) -> Option<Wanted> {
        let git = hook
            .caller
            .workspace
            .git()
            .filter(|_| hook.caller.shared_store.is_some() && self.lines.is_some())?;
        let Questions { edits, read, watched, wants_at_work, moves } = &mut self.questions;
        let named = kind.work().into_iter().flat_map(|touched| &touched.edited).map(|file| file.area.path());
        let at_hand = named.clone().take(MOST_FOLLOWED).chain(read.iter().map(String::as_str));
        *moves = self.lines.as_ref()?.own_moves(at_hand);
        let paths = (edits.paths().chain(named))
            .chain(read.iter().chain(watched.iter().flatten()).map(String::as_str))
            .chain(self.memo.followed.iter().flat_map(|it| [&*it.path, &*it.base.path]));
        let mut paths = distinct(paths.map(str::to_owned));
        let moved = moves.iter().filter(|(new, _)| paths.contains(new));
        paths.extend(Vec::from_iter(moved.map(|(_, old)| old.clone())));
        if paths.len() > PATHS_ASKED {
            paths.truncate(PATHS_ASKED);
            self.lines.as_ref()?.note_gap(Incomplete::TooMuchElsewhere);
        }
        Some(Wanted {
            clone: clone_id(git),
            paths,
            folders: Vec::new(),
            newest: if *wants_at_work { NEWEST_AT_THE_START } else { 0 },
        })
    }

    /// Where no forecast can be made, another's change to the file refuses an edit once, as a footprint would.
    pub(super) fn warn_of_unknown(&self, reply: &mut Reply<'_>) {
        let Some(lines) = self.lines.as_ref().filter(|_| reply.can_refuse()) else { return };
        for gap in &self.gaps {
            let Incomplete::UnknownBase { line, path, near } = gap else { continue };
            if lines.config().is_quiet(path) || self.questions.edits.paths().all(|edited| edited != path) {
                continue;
            }
            // One fetch cures it for every line and file, so one refusal is enough for a conversation.
            let subject = NoticeId::of(&["refused for an unknown base"]);
            match reply.conversation().status(subject) {
                Status::Unseen => {
                    return reply
                        .stop(words::unknown_base(line, path, *near), vec![subject, subjects::of_gap(gap)]);
                }
                Status::Printed => reply.hold(subject, &Area::clean(path)),
                Status::Seen => {}
            }
        }
    }

    pub(super) fn take_in_far(&mut self, far: PeerBranches) {
        let Some(mut lines) = self.lines.take() else { return };
        let mut stamps: HashMap<String, Xxh3Default> = HashMap::new();
        for line in &far.lines {
            for (path, change) in &line.changes {
                for path in [path].into_iter().chain(&change.moved_to) {
                    let state = (&line.clone, &line.name, &line.commits, json::to_text(change));
                    state.hash(stamps.entry(path.clone()).or_default());
                }
            }
        }
        // A file that the agent has moved is watched where it now is.
        for (new, old) in &self.questions.moves {
            if let Some(stamp) = stamps.remove(old) {
                stamp.finish().hash(stamps.entry(new.clone()).or_default());
            }
        }
        if !far.lines.is_empty() {
            lines.extend_deadline(Instant::now() + allowed(LEAST_TIME));
        }
        lines.admit(far);
        if !stamps.is_empty() {
            self.answer(&lines);
            self.standing
                .retain(|(it, _)| !stamps.contains_key(&it.path) && !stamps.contains_key(&it.base.path));
            let watched = self.questions.watched.take();
            let is_met = |(_, path): &(usize, &String)| stamps.contains_key(*path);
            for (position, path) in watched.iter().flatten().enumerate().filter(is_met) {
                self.watch_file(&lines, position, path, stamps[path].finish() as u32);
            }
            self.memo.checked.sort_unstable();
            if watched.is_some() {
                self.follow(&lines);
            }
        }
        (self.gaps, self.lines) = (lines.gaps(), Some(lines));
    }
}
