//! What the lines of work mean for one event. `Forecast::look` asks git and the disk, before any lock
//! is taken, and `say.rs` then decides what to tell. Neither needs the store.

mod edits;
mod elsewhere;
mod far;
mod publish;
mod say;
mod uses;

use std::{collections::HashSet, time::Instant};

use serde::{Deserialize, Serialize};

use self::elsewhere::Elsewhere;
pub(super) use self::publish::publish;
use super::{
    Hook,
    words::lines::{MOST_AT_WORK, MOST_ON_A_FILE},
};
use crate::{
    base::text::{excerpt, shorten},
    forecast::{
        lines::{Lines, Watch},
        report::{Author, BrokenUse, FileChange, Finding, Followed, Incomplete, Work},
    },
    git::checkout::Git,
    notes::{
        conversation::Conversation,
        event::EventKind,
        footprint::Footprint,
        mark::{Gathered, Mark},
        observation::{File, Touched, Verdict},
        team::{Intent, Team},
    },
    project::config::Config,
};

const MOST_READS: usize = 20;
/// How many of the agent's files are watched at every event. The rest wait until it finishes.
const MOST_WATCHED: usize = 100;

/// What a conversation keeps of one worktree between events.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Memo {
    /// The files that the agent has changed, the latest first.
    files: Vec<String>,
    /// The stamps under which a file has nothing left to tell.
    checked: Vec<u32>,
    followed: Vec<Followed>,
    uses: Watch,
}

/// The part that a worktree has in an event.
enum Place<'a> {
    /// The event's files are in it.
    Here(&'a EventKind<Touched>),
    /// The agent has worked in it before, or has just changed these files there.
    Elsewhere(Vec<String>),
}

/// What an event asks of the lines of work.
#[derive(Default)]
struct Questions {
    edits: edits::Outcome,
    read: Vec<String>,
    /// The agent's own files, at an event that brings news.
    watched: Option<Vec<String>>,
    wants_at_work: bool,
    /// The reader's moved files, each as its new path and its old one.
    moves: Vec<(String, String)>,
}

impl Questions {
    /// Gives the files that the call has changed.
    fn ask(&mut self, hook: &Hook<'_>, kind: &EventKind<Touched>, lines: &Lines) -> Vec<String> {
        if let EventKind::Before(work) = &hook.event.kind {
            self.edits = edits::dry_run(&work.edits, &hook.caller.workspace, lines);
        }
        let EventKind::After(touched) = kind else { return Vec::new() };
        let read = touched.read.iter().take(MOST_READS).filter(|file| !file.is_folder);
        self.read = read.filter(|_| hook.event.can_inform).map(|it| it.area.path().into()).collect();
        let edited = touched.edited.iter().flat_map(|file| files_of(file, lines));
        edited.chain(touched.also_edited.iter().cloned()).collect()
    }
}

#[derive(Default)]
pub(super) struct Forecast {
    lines: Option<Lines>,
    questions: Questions,
    gaps: Vec<Incomplete>,
    at_work: Vec<Work>,
    /// By others, to the files that were read.
    changes: Vec<FileChange>,
    /// What the call's edits would cause.
    caused: Vec<Finding>,
    /// What the agent's work has already, each with the stamp of its file.
    standing: Vec<(Finding, Option<u32>)>,
    moved_on: Vec<Followed>,
    uses: Vec<BrokenUse>,
    memo_name: String,
    memo: Memo,
    /// The memo as this event found it.
    earlier: Memo,
    /// The stamps that still spare a look at a file.
    was_checked: Vec<u32>,
    /// The agent stands in another worktree.
    is_visit: bool,
    elsewhere: Elsewhere,
}

impl Forecast {
    /// After a call, every file in `Touched::edited` is checked as it now is on the disk.
    pub(super) fn look(
        hook: &Hook<'_>,
        kind: &EventKind<Touched>,
        conversation: &Conversation,
        deadline: Instant,
    ) -> Self {
        keep_step(hook);
        let is_needed = hook.event.can_inform
            || *kind == EventKind::Finishing
            || kind.work().is_some_and(|it| !it.edited.is_empty() || !it.edited_elsewhere.is_empty());
        let Some(git) = hook.caller.workspace.git().filter(|git| is_needed && git.has_worktree()) else {
            return Self::default();
        };
        let here = Self::look_in(hook, git, Place::Here(kind), conversation, deadline);
        Self { elsewhere: Elsewhere::look(hook, git, kind, conversation, deadline), ..here }
    }

    fn look_in(
        hook: &Hook<'_>,
        git: &Git,
        place: Place<'_>,
        conversation: &Conversation,
        deadline: Instant,
    ) -> Self {
        let (event, is_here) = (hook.event, matches!(place, Place::Here(_)));
        let (is_start, is_finishing) = (event.kind.is_start(), event.kind == EventKind::Finishing);
        git.allow_cache();
        let mut lines = match Lines::for_agent(git, Config::of(git).unwrap_or_default(), hook.now, deadline) {
            Ok(lines) => lines,
            Err(gap) => return Self { gaps: vec![gap], ..Self::default() },
        };
        if hook.caller.shared_store.is_some() && is_here {
            lines.expect_far_lines();
        }

        let memo_name = format!("lines in {}", git.root.display());
        let earlier: Memo = conversation.memo(&memo_name);
        let mut forecast = Self { memo_name, memo: earlier.clone(), earlier, ..Self::default() };
        let mut edited = match place {
            Place::Here(kind) => forecast.questions.ask(hook, kind, &lines),
            Place::Elsewhere(edited) => edited,
        };
        // A subagent or a visitor answers for its own edits, and not for all that the worktree holds.
        forecast.is_visit = !elsewhere::stands_in(hook, git);
        let answers_for_all = event.parents().next().is_none() && !forecast.is_visit;
        if answers_for_all && (is_start || is_finishing) {
            edited = lines.uncommitted_files();
        }
        let is_opening = is_start || (event.can_inform && conversation.awaits_opening());
        forecast.questions.wants_at_work = is_opening && is_here;
        forecast.answer(&lines);
        if is_opening {
            forecast.memo.uses.reopen();
            forecast.memo.checked.clear();
        }
        forecast.was_checked = forecast.memo.checked.clone();
        let fresh = edited.len();
        let mut files = distinct(edited.into_iter().chain(std::mem::take(&mut forecast.memo.files)));
        forecast.memo.files = files.iter().take(MOST_WATCHED).cloned().collect();
        if is_finishing || (event.can_inform && !is_start) {
            files = distinct(files.into_iter().chain(lines.committed_files().filter(|_| answers_for_all)));
            files.truncate(if is_finishing { usize::MAX } else { MOST_WATCHED.max(fresh) });
            forecast.watch(&lines, &files);
            forecast.watch_uses(hook, &lines, &files, fresh > 0, conversation);
            forecast.questions.watched = Some(files);
        }
        Self { gaps: lines.gaps(), lines: Some(lines), ..forecast }
    }

    fn answer(&mut self, lines: &Lines) {
        let Questions { edits, read, wants_at_work, .. } = &self.questions;
        self.caused = edits.check(lines);
        self.changes =
            read.iter().flat_map(|path| lines.changes_to(path).into_iter().take(MOST_ON_A_FILE)).collect();
        if *wants_at_work {
            self.at_work = lines.at_work(MOST_AT_WORK + 1);
        }
    }

    /// Looks again at those of the agent's files that have changed anywhere since the last event.
    fn watch(&mut self, lines: &Lines, files: &[String]) {
        self.memo.checked.clear();
        if !lines.has_others() {
            return;
        }
        lines.prepare_for(files.len());
        files.iter().enumerate().for_each(|(position, path)| self.watch_file(lines, position, path, 0));
        self.standing.extend(lines.stranded_by_own_moves(files).into_iter().map(|finding| (finding, None)));
        self.memo.checked.sort_unstable();
        self.follow(lines);
    }

    /// `elsewhere` stands for what other machines have made of the file.
    fn watch_file(&mut self, lines: &Lines, position: usize, path: &str, elsewhere: u32) {
        let stamp = (position < MOST_WATCHED).then(|| Some(lines.stamp(path)? ^ elsewhere)).flatten();
        let mut is_whole = true;
        if stamp.is_none_or(|stamp| !self.was_checked.contains(&stamp)) {
            let found;
            (found, is_whole) = lines.in_full(|| lines.conflicts_in([path]));
            self.standing.extend(found.into_iter().map(|finding| (finding, stamp)));
        }
        // One event admits one gap, so a file that could not be compared must come up again.
        let is_unknown =
            |gap: &Incomplete| matches!(gap, Incomplete::UnknownBase { path: file, .. } if file == path);
        let is_compared = elsewhere == 0 || !lines.gaps().iter().any(is_unknown);
        self.memo.checked.extend(stamp.filter(|_| is_whole && is_compared));
    }

    fn follow(&mut self, lines: &Lines) {
        self.moved_on = self.memo.followed.iter().filter_map(|followed| lines.follow(followed)).collect();
    }

    pub(super) fn may_hold_back(&self, hook: &Hook<'_>) -> bool {
        let has_conflicts = self.elsewhere.forecasts.iter().chain([self]).any(|it| !it.standing.is_empty());
        hook.event.kind == EventKind::Finishing && (has_conflicts || hook.caller.shared_store.is_some())
    }

    /// Whether there is anyone to name.
    pub(super) fn wants_team(&mut self) -> bool {
        !self.authors().is_empty()
    }

    fn authors(&mut self) -> Vec<&mut Author> {
        let findings = self.caused.iter_mut().chain(self.standing.iter_mut().map(|(finding, _)| finding));
        let changes = self.changes.iter_mut().map(|change| &mut change.by);
        let users = self.uses.iter_mut().flat_map(|it| [&mut it.user, &mut it.remover]);
        findings
            .map(|it| &mut it.with)
            .chain(changes)
            .chain(users)
            .chain(self.at_work.iter_mut().map(|it| &mut it.by))
            .chain(self.elsewhere.forecasts.iter_mut().flat_map(Self::authors))
            .collect()
    }

    /// Drops the footprints that the forecast stands in for, and names everyone else by their intent.
    pub(super) fn take_in(&mut self, hook: &Hook<'_>, verdict: Option<&mut Verdict>) {
        let mut team = Team::default();
        let mut lists: Vec<&mut Gathered> = Vec::new();
        if let Some(verdict) = verdict {
            self.take_in_far(std::mem::take(&mut verdict.peers));
            team = std::mem::take(&mut verdict.team);
            lists = vec![&mut verdict.warnings, &mut verdict.briefing, &mut verdict.news];
        }
        let is_forecast = |it: &Footprint| self.lines.as_ref().is_some_and(|lines| lines.covers(it));
        for list in &mut lists {
            list.entries.retain(|entry| !matches!(&entry.mark, Mark::Footprint(it) if is_forecast(it)));
        }
        if self.wants_team() || lists.iter().any(|list| list.has_footprints()) {
            let reads_plans = self.lines.as_ref().is_none_or(|lines| lines.config().read_plans);
            team.steps = hook.caller.state.iter().filter(|_| reads_plans).flat_map(|it| it.steps()).collect();
            self.authors().into_iter().for_each(|author| author.introduce(&team));
            lists.into_iter().for_each(|list| list.introduce(&team));
        }
    }
}

/// Keeps the step in progress in the agent's plan, for as long as the agent is there.
fn keep_step(hook: &Hook<'_>) {
    let workspace = &hook.caller.workspace;
    let config = || workspace.git().and_then(|git| Config::of(git).ok()).unwrap_or_default();
    let (Some(state), holder) = (&hook.caller.state, hook.event.holder()) else { return };
    let step = match &hook.event.kind {
        EventKind::End | EventKind::EndByClear => None,
        EventKind::After(work) => match work.plan.as_ref().filter(|_| !work.has_failed) {
            Some(plan) => config().read_plans.then(|| plan.step()).flatten(),
            None => return,
        },
        _ => return,
    };
    let intent = |text: String| Intent {
        holder: holder.clone(),
        worktree: workspace.place(),
        branch: workspace.branch(),
        text,
        at: hook.now,
    };
    let step = step.map(|step| excerpt(&shorten(&step, 1000), 200)).filter(|step| !step.is_empty());
    state.save_step(&holder, step.map(intent).as_ref());
}

fn files_of(file: &File, lines: &Lines) -> Vec<String> {
    let path = file.area.path().trim_end_matches('/');
    if file.is_folder { lines.files_below(path) } else { vec![path.to_owned()] }
}

fn distinct(paths: impl Iterator<Item = String>) -> Vec<String> {
    let mut known = HashSet::new();
    paths.filter(|path| known.insert(path.clone())).collect()
}
