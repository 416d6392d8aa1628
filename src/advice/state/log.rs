//! What agents were told, and when each client's hook last ran. It stays on this machine, and holds no prompt,
//! command line or output.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Journal, LOG, RUNS, State, age, files_in, read, write};
use crate::{
    base::{
        budget::Budget,
        credential::Screened,
        time::{DAY, Millis},
    },
    clients::event::{Answer, Event},
    notes::observation::Guard,
};

/// Each day has two journals, each of which keeps up to twice this, so that silence never pushes out what was said.
const JOURNAL_BYTES: u64 = 512 << 10;
const MOST_NAMED: usize = 12;
/// The time of a client's last run may be out by this much, which spares most events a write.
const RUN_PRECISION: Duration = Duration::from_secs(5);
/// The conversations that `doctor` makes up begin with this, and do not count as runs.
pub(crate) const TRIAL_SESSION: &str = "doctor-";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LogEntry {
    pub(crate) at: Millis,
    pub(crate) agent: String,
    pub(crate) branch: String,
    /// The client's name for the event.
    pub(crate) event: String,
    pub(crate) answer: Outcome,
    pub(crate) text: String,
    /// The branches that the agent's work was compared with.
    pub(crate) compared: Vec<String>,
    /// What could not be checked, each with the reason.
    pub(crate) left_out: Vec<String>,
    pub(crate) microseconds: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    Refused,
    Told,
    Silent,
    /// Nothing was found, and not everything could be checked.
    Unchecked,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LastRun {
    pub(crate) client: String,
    pub(crate) at: Millis,
    pub(crate) guard: Guard,
}

impl LogEntry {
    pub(crate) fn of(event: &Event, answer: Option<&Answer>, at: Millis, budget: Budget) -> Self {
        let (outcome, text) = match answer {
            Some(Answer::Refuse(text)) => (Outcome::Refused, text.as_str()),
            Some(Answer::Inform(text) | Answer::HoldBack(text)) => (Outcome::Told, text.as_str()),
            Some(Answer::Notice(_)) | None => (Outcome::Silent, ""),
        };
        Self {
            at,
            agent: event.agent_name(),
            branch: String::new(),
            event: event.name.clone(),
            answer: outcome,
            // A note may hold a credential that its author put there for other agents.
            text: Vec::from_iter(text.lines().map(|line| Screened::new(line).to_string())).join("\n"),
            compared: Vec::new(),
            left_out: Vec::new(),
            microseconds: budget.spent().as_micros() as u64,
        }
    }
}

impl State {
    pub(crate) fn log(&self, entry: &LogEntry) {
        let shortened = |names: &[String]| {
            let more = (names.len() > MOST_NAMED).then(|| format!("{} more", names.len() - MOST_NAMED));
            names.iter().take(MOST_NAMED).cloned().chain(more).collect()
        };
        let (compared, left_out) = (shortened(&entry.compared), shortened(&entry.left_out));
        self.journal_of(entry.at, entry.answer == Outcome::Silent).add(&LogEntry {
            compared,
            left_out,
            ..entry.clone()
        });
    }

    /// The events of the last day, the oldest first.
    pub(crate) fn logged(&self, now: Millis) -> Vec<LogEntry> {
        let journals =
            [now - DAY, now].into_iter().flat_map(|time| [true, false].map(|it| self.journal_of(time, it)));
        let mut entries =
            Vec::from_iter(journals.flat_map(|it| it.all()).filter(|entry| now - entry.at < DAY));
        entries.sort_by_key(|entry| entry.at);
        entries
    }

    pub(crate) fn note_run(&self, run: &LastRun, event: &Event) {
        let path = self.0.join(RUNS).join(&run.client);
        let is_trial = event.conversation.first().is_some_and(|session| session.starts_with(TRIAL_SESSION));
        if !is_trial && age(&path).is_none_or(|age| age > RUN_PRECISION) {
            let _ = write(&path, run);
        }
    }

    /// When each client's hook last really ran, the latest first.
    pub(crate) fn last_runs(&self) -> Vec<LastRun> {
        let mut runs: Vec<LastRun> = files_in(&self.0.join(RUNS)).filter_map(|path| read(&path)).collect();
        runs.sort_by_key(|run| -run.at);
        runs
    }

    fn journal_of(&self, time: Millis, is_silent: bool) -> Journal<LogEntry> {
        let name = format!("{}-{}", if is_silent { "silent" } else { "told" }, time / DAY);
        Journal::at(self.0.join(LOG).join(name)).of_at_most(JOURNAL_BYTES)
    }
}
