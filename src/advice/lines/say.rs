//! Puts a forecast into the reply: each thing once, and a refusal only for a new conflict.

use std::collections::HashSet;

use super::{Forecast, Memo};
use crate::{
    advice::{
        Hook,
        state::Wish,
        words::{
            lines::{
                conflicts,
                conflicts::Occasion,
                subjects, {self as words},
            },
            reply::Reply,
        },
    },
    base::limits::{CONFLICT_TOKENS, OPENING_TOKENS},
    forecast::{
        lines::Line,
        report::{Finding, Followed, Progress, Role},
    },
    notes::{
        area::Area,
        conversation::{NoticeId, Status},
        event::EventKind,
    },
};

const MOST_FOLLOWED: usize = 8;
/// However many files one command reads.
const MOST_FILE_CHANGES: usize = 8;

impl Forecast {
    /// Who else is at work. It takes half of the opening at most, where there are marks to show too.
    pub(in crate::advice) fn opening(&self, hook: &Hook<'_>, has_marks: bool) -> String {
        let gap =
            self.gaps.first().filter(|_| hook.event.kind.is_start()).map(words::gap).unwrap_or_default();
        let room = if has_marks { OPENING_TOKENS / 2 } else { OPENING_TOKENS * 2 / 3 };
        let at_work = words::at_work(&self.at_work, hook.now, room.saturating_sub(words::tokens_in(&gap)));
        [at_work, gap].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// Refuses an edit that would cause a conflict of which the model has not read.
    pub(in crate::advice) fn warn(&mut self, hook: &Hook<'_>, reply: &mut Reply<'_>) {
        self.warn_of_unknown(reply);
        let conversation = reply.conversation();
        let mut stopping = Vec::new();
        for finding in self
            .caused
            .iter()
            .filter(|finding| finding.may_refuse() && reply.can_refuse())
            .collect::<Vec<_>>()
        {
            match subjects::unread(finding, conversation) {
                None => stopping.push(finding),
                Some(unread) => unread.into_iter().for_each(|it| reply.hold(it, &Area::clean(&finding.path))),
            }
        }
        if stopping.is_empty() {
            return;
        }
        let (text, mut shown) = self.word(hook, &stopping, Occasion::Refusal);
        shown.extend(stopping.iter().flat_map(|finding| subjects::refused(finding)));
        reply.stop(text, shown);

        let mut lines = HashSet::new();
        for finding in stopping.into_iter().filter(|finding| lines.insert(&finding.with.name)) {
            let followed = Followed::from(finding);
            if followed.progress == Progress::Uncommitted {
                self.wish_for_commit(hook, finding);
            }
            self.memo.followed.retain(|earlier| earlier.line != followed.line);
            self.memo.followed.insert(0, followed);
        }
        self.memo.followed.retain(|followed| followed.progress != Progress::Landed);
        self.memo.followed.truncate(MOST_FOLLOWED);
    }

    /// Says what stops nothing, and keeps what later events need.
    pub(in crate::advice) fn tell(mut self, hook: &Hook<'_>, reply: &mut Reply<'_>) {
        if hook.event.kind.is_start() {
            reply.count_as_shown(self.gaps.first().map(subjects::of_gap));
        }
        let elsewhere = std::mem::take(&mut self.elsewhere);
        self.tell_own(hook, reply);
        elsewhere.tell(hook, reply);
    }

    pub(super) fn tell_own(mut self, hook: &Hook<'_>, reply: &mut Reply<'_>) {
        if hook.event.kind == EventKind::Finishing {
            let standing = self.standing.iter().map(|(finding, _)| finding);
            let untold = Vec::from_iter(standing.filter(|it| it.may_refuse() && reply.is_news(it)));
            let (text, shown) = self.word(hook, &untold, Occasion::Finish);
            reply.hold_back(text, shown);
        } else if reply.is_heard() && !hook.event.kind.is_start() {
            // An edit that is refused causes nothing yet.
            let caused = Vec::from_iter(self.caused.iter().filter(|_| !reply.refuses()));
            self.tell_conflicts(hook, reply, caused, Occasion::Warning);
            let standing = Vec::from_iter(self.standing.iter().map(|it| &it.0).filter(|_| !reply.refuses()));
            self.tell_conflicts(hook, reply, standing, Occasion::News);
            self.tell_uses(hook, reply);
            self.tell_changes(hook, reply);
            self.tell_progress(hook, reply);
            self.tell_wish(hook, reply);
            if let Some(gap) = self.gaps.iter().find(|gap| reply.is_unsaid(subjects::of_gap(gap))) {
                reply.inform(words::gap(gap), vec![subjects::of_gap(gap)]);
            }
        }
        // A file with a conflict that found no room is looked at again.
        let untold = self.standing.iter().filter(|(finding, _)| reply.is_news(finding));
        let untold: Vec<u32> = untold.filter_map(|(_, stamp)| *stamp).collect();
        self.memo.checked.retain(|stamp| !untold.contains(stamp));
        if self.memo != self.earlier {
            // Calls that run side by side must not lose each other's files.
            let latest: Memo = reply.conversation().memo(&self.memo_name);
            let is_added =
                |file: &String| !self.earlier.files.contains(file) && !self.memo.files.contains(file);
            let added = Vec::from_iter(latest.files.into_iter().filter(is_added));
            self.memo.files.splice(..0, added);
            self.memo
                .followed
                .extend(latest.followed.into_iter().filter(|it| !self.earlier.followed.contains(it)));
            reply.remember(&self.memo_name, &self.memo);
        }
    }

    fn tell_conflicts(
        &self,
        hook: &Hook<'_>,
        reply: &mut Reply<'_>,
        mut found: Vec<&Finding>,
        when: Occasion,
    ) {
        found.retain(|finding| reply.is_news(finding));
        found.sort_by_key(|finding| (finding.is_quiet, finding.with.role == Role::Remote));
        let (text, shown) = self.word(hook, &found, when);
        reply.inform(text, shown);
    }

    fn tell_changes(&self, hook: &Hook<'_>, reply: &mut Reply<'_>) {
        let mut room = MOST_FILE_CHANGES;
        for change in &self.changes {
            let subject = subjects::of_file_change(change);
            if room > 0 && reply.is_unsaid(subject) {
                reply.inform(words::file_change(change, hook.now), vec![subject]);
                room -= 1;
            }
        }
    }

    fn tell_progress(&mut self, hook: &Hook<'_>, reply: &mut Reply<'_>) {
        let Some(lines) = &self.lines else { return };
        for now in &self.moved_on {
            // Hooks that run side by side each find it, and the subject keeps all but one quiet.
            let subject =
                NoticeId::of(&["moved on", &now.line, &format!("{:?} {:?}", now.progress, now.changes)]);
            if reply.is_unsaid(subject) {
                let local = lines.line(&now.line).filter(|line| line.role == Role::Local);
                let is_advised = || now.progress == Progress::Committed && self.may_merge(hook, &now.line);
                let merge = local.filter(|_| is_advised()).map(|line| line.revision());
                let text = words::moved_on(now, &lines.landing_name(), merge.as_deref());
                reply.inform(text, vec![subject]);
            }
            self.memo.followed.retain(|earlier| earlier.line != now.line);
            self.memo.followed.extend(Some(now.clone()).filter(|now| now.progress != Progress::Landed));
        }
    }

    fn wish_for_commit(&self, hook: &Hook<'_>, finding: &Finding) {
        let reader = self.lines.as_ref().and_then(|lines| lines.reader());
        if let (Some(state), Some(reader), Some(place)) = (&hook.caller.state, reader, &finding.with.place)
            && finding.with.role != Role::Far
            && self.may_merge(hook, &finding.with.name)
        {
            let path = finding.their_path.as_ref().unwrap_or(&finding.path);
            state.leave_wish(place, &Wish { from: reader.name.clone(), path: path.clone() });
        }
    }

    fn tell_wish(&self, hook: &Hook<'_>, reply: &mut Reply<'_>) {
        // Committing is not a subagent's business.
        let state = hook.caller.state.as_ref().filter(|_| hook.event.parents().next().is_none());
        let (Some(state), Some(lines)) = (state, &self.lines) else { return };
        let Some(place) = lines.reader().and_then(Line::place) else { return };
        let Some(Wish { from, path }) = state.wish(&place) else { return };
        let subject = NoticeId::of(&["wish", &from]);
        if reply.conversation().status(subject) != Status::Unseen {
            state.withdraw_wish(&place);
        } else if lines.has_uncommitted(&path) {
            reply.inform(words::commit_would_help(&path, &from), vec![subject]);
        }
    }

    fn may_merge(&self, hook: &Hook<'_>, other: &str) -> bool {
        let reader =
            self.lines.as_ref().filter(|lines| lines.config().suggest_merge).and_then(|it| it.reader());
        // Whatever is merged into the default branch has landed, which is not for an agent to decide.
        let reader = reader.filter(|reader| reader.role != Role::Default);
        reader
            .zip(hook.caller.state.as_ref())
            .is_some_and(|(reader, state)| state.may_merge(&reader.name, other))
    }

    fn word(&self, hook: &Hook<'_>, findings: &[&Finding], occasion: Occasion) -> (String, Vec<NoticeId>) {
        let first = findings.first().filter(|it| it.may_refuse()).map(|finding| &finding.with);
        let merge =
            first.filter(|it| it.role == Role::Local && it.is_committed && self.may_merge(hook, &it.name));
        let is_news = matches!(occasion, Occasion::News | Occasion::Finish);
        let place =
            findings.first().filter(|_| self.is_visit && is_news).map(|it| conflicts::in_other_worktree(it));
        let (place, merge) = (place.unwrap_or_default(), merge.map(|it| it.revision.as_str()));
        let room = CONFLICT_TOKENS - words::tokens_in(&place);
        let (text, subjects) = conflicts::tell(findings, occasion, merge, hook.now, room);
        (place + &text, subjects)
    }
}

impl Reply<'_> {
    fn is_news(&self, finding: &Finding) -> bool {
        subjects::is_news(finding, |subject| self.is_unsaid(subject))
    }
}
