//! Lines of work in a briefing that was asked for, which is all that a client without hooks gets.

use std::time::{Duration, Instant, SystemTime};

use super::TraceStore;
use crate::{
    advice::words::{
        Briefing,
        lines::{
            MOST_AT_WORK, MOST_ON_A_FILE, conflicts,
            conflicts::Occasion,
            subjects, tokens_in, {self as words},
        },
    },
    base::{error::Result, limits::CONFLICT_TOKENS, time, time::Millis, time_limit::allowed},
    forecast::{
        lines::Lines,
        report::{Finding, Incomplete, Work},
    },
    notes::{
        area::Area,
        mark::{Gathered, Mark},
        shared_branch::{BRANCHES_AT_ONCE, SharedBranch, Wanted},
        team::Team,
    },
    project::{config::Config, sharing::clone_id},
};

const TIME_ALLOWED: Duration = Duration::from_secs(2);
/// How many lines of work are searched for those that change a folder.
const MOST_SEARCHED: usize = 50;
/// Of other clones' lines, for a person.
const MOST_LISTED: usize = 200;

impl TraceStore {
    /// It only adds detail to an answer, so a store that cannot be read gives an empty one.
    pub(crate) fn team(&self, reads_plans: bool) -> Team {
        let state = self.caller.state.iter().filter(|_| reads_plans);
        Team {
            steps: state.flat_map(|state| state.steps()).collect(),
            ..self.engine.team().unwrap_or_default()
        }
    }

    /// Adds all the lines of work that other clones have published, where the store is shared.
    pub(crate) fn add_far_lines(&self, lines: &mut Lines) {
        if self.add_wanted(lines, &[], MOST_LISTED) {
            lines.note_gap(Incomplete::TooMuchElsewhere);
        }
    }

    /// Takes back all that this clone has published. Hooks that still run publish it anew.
    pub(crate) fn withdraw_lines(&self) -> Result<()> {
        let Some((git, state)) = self.workspace().git().zip(self.caller.state.as_ref()) else {
            return Ok(());
        };
        for names in state.published_names().chunks(BRANCHES_AT_ONCE) {
            let empty = |name: &String| SharedBranch {
                clone: clone_id(git),
                name: name.clone(),
                ..SharedBranch::default()
            };
            let now = time::from_system(SystemTime::now());
            let taken = self.engine.publish(names.iter().map(empty).collect(), now, 0)?;
            taken.iter().for_each(|name| state.note_published(name, None));
            state.note_sweep(None);
        }
        Ok(())
    }

    /// Gives whether there are lines beyond the `newest`.
    fn add_wanted(&self, lines: &mut Lines, paths: &[&str], newest: usize) -> bool {
        let git = self.workspace().git().filter(|_| self.caller.shared_store.is_some());
        let Some(git) = git else { return false };
        let paths = paths.iter().map(|path| (*path).to_owned()).collect();
        let found =
            self.engine.peer_branches(Wanted { clone: clone_id(git), paths, newest, folders: Vec::new() });
        let has_older = found.as_ref().is_ok_and(|far| far.has_older);
        match found {
            Ok(far) => lines.admit(far),
            Err(_) => lines.note_gap(Incomplete::StoreUnread),
        }
        has_older
    }

    pub(crate) fn reads_plans(&self) -> bool {
        self.config().read_plans
    }

    fn config(&self) -> Config {
        self.workspace().git().and_then(|git| Config::of(git).ok()).unwrap_or_default()
    }

    /// A hook leaves out the footprints that the forecast stands in for.
    pub(super) fn drop_forecast_edits(&self, gathered: &mut Gathered, now: Millis) {
        let Some(git) = self.workspace().git().filter(|_| gathered.has_footprints()) else { return };
        if let Ok(mut lines) = Lines::for_agent(git, self.config(), now, Instant::now() + TIME_ALLOWED) {
            let edits = gathered.entries.iter().filter(|entry| matches!(entry.mark, Mark::Footprint(_)));
            self.add_wanted(&mut lines, &Vec::from_iter(edits.map(|entry| entry.mark.area().path())), 0);
            gathered.entries.retain(|entry| !matches!(&entry.mark, Mark::Footprint(it) if lines.covers(it)));
        }
    }

    /// For files, who else changes them and what conflicts. For folders, who is at work inside.
    pub(super) fn brief_lines(&self, areas: &[Area], now: Millis, max_tokens: usize) -> Briefing {
        let git = self.workspace().git().filter(|git| !areas.is_empty() && git.has_worktree());
        let Some(git) = git else { return Briefing::default() };
        // A store in memory leaves nothing behind.
        if self.caller.state.is_some() {
            git.allow_cache();
        }
        let (mut parts, mut details) = (Vec::new(), Vec::new());
        let gaps = match Lines::for_agent(git, self.config(), now, Instant::now() + allowed(TIME_ALLOWED)) {
            Err(gap) => vec![gap],
            Ok(mut lines) => {
                let inside = areas.iter().filter(|area| area.is_inside() || area.is_whole_project());
                let (folders, files): (Vec<&str>, Vec<&str>) =
                    inside.map(Area::path).partition(|path| git.root.join(path).is_dir());
                self.add_wanted(&mut lines, &files, if folders.is_empty() { 0 } else { MOST_SEARCHED });
                let on_file = |path: &&str| lines.changes_to(path).into_iter().take(MOST_ON_A_FILE);
                let mut changes = Vec::from_iter(files.iter().flat_map(on_file));
                let mut findings = lines.conflicts_in(files);
                let mut works = at_work_in(&lines, &folders);
                if !(changes.is_empty() && findings.is_empty() && works.is_empty()) {
                    let team = self.team(lines.config().read_plans);
                    changes.iter_mut().for_each(|change| change.by.introduce(&team));
                    findings.iter_mut().for_each(|finding| finding.with.introduce(&team));
                    works.iter_mut().for_each(|work| work.by.introduce(&team));
                }
                let findings: Vec<&Finding> = findings.iter().collect();
                let room = CONFLICT_TOKENS.min(max_tokens.saturating_sub(1));
                parts.push(conflicts::tell(&findings, Occasion::News, None, now, room));
                for change in &changes {
                    details.push((words::file_change(change, now), vec![subjects::of_file_change(change)]));
                }
                details.push((words::at_work(&works, now, max_tokens.saturating_sub(1)), Vec::new()));
                lines.gaps()
            }
        };
        // What could not be compared comes before the details, so that they cannot crowd it out.
        parts.extend(gaps.first().map(|gap| (words::gap(gap), Vec::new())));
        let mut briefing = Briefing::default();
        for (text, told_of) in parts.into_iter().chain(details) {
            if tokens_in(&briefing.text) + tokens_in(&text) < max_tokens {
                briefing = briefing.followed_by(Briefing { text, told_of, ..Briefing::default() });
            }
        }
        briefing
    }
}

fn at_work_in(lines: &Lines, folders: &[&str]) -> Vec<Work> {
    let is_everywhere = folders.contains(&".");
    let mut works = match folders {
        [] => Vec::new(),
        _ => lines.at_work(if is_everywhere { MOST_AT_WORK + 1 } else { MOST_SEARCHED }),
    };
    let is_inside =
        |file: &String| folders.iter().any(|folder| std::path::Path::new(file).starts_with(folder));
    works.iter_mut().for_each(|work| work.files.retain(|file| is_everywhere || is_inside(file)));
    works.retain(|work| !work.files.is_empty());
    works
}
