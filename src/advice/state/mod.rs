//! What hooks keep on their own machine, so that it works with a held lock or a far store: each
//! conversation's log, the reports that the store has yet to take, and who is making the next call.
//!
//! None of it is needed for long, and a failure to write costs a repeat at worst.

mod branches;
mod commands;
mod conversation;
mod journal;
mod log;
mod outbox;
mod subagents;
mod tickets;

use std::{
    fs,
    fs::{File, OpenOptions},
    io,
    io::ErrorKind,
    path::{Path, PathBuf},
    time::Duration,
};

use xxhash_rust::xxh3::xxh3_128;

pub(crate) use self::{
    branches::Wish,
    commands::{
        Baseline, Committed, LONGEST_COMMAND, Rewrite, Scan, Stashed, Taken, Unsettled, WatchedCommand,
    },
    conversation::ConversationLog,
    journal::Journal,
    log::{LastRun, LogEntry, Outcome, TRIAL_SESSION},
    outbox::Outbox,
    tickets::{Announcement, Tickets},
};
use crate::{
    base::{json, platform::paths::in_real_folder},
    git::{Git, checkout::canonical},
    notes::agent_id::AgentId,
    project::{
        Workspace,
        location::{Location, companion},
    },
};

const CONVERSATIONS: &str = "conversations";
const CLEARED: &str = "cleared";
const OUTBOX: &str = "outbox";
const PLANS: &str = "plans";
const PUBLISHED: &str = "published";
const MERGERS: &str = "mergers";
const VISITS: &str = "visits";
const WISHES: &str = "wishes";
const RUNNING: &str = "running";
const FINISHED: &str = "finished";
const UNSETTLED: &str = "unsettled";
const WORKTREES: &str = "worktrees";
const LOG: &str = "log";
const RUNS: &str = "runs";
const SUBAGENTS: &str = "subagents";
const TICKETS: &str = "tickets";

/// How long each folder keeps a file after its last change. A claim can last a week, and so can its end's report.
const LIVES: [(&str, Duration); 15] = [
    (LOG, Duration::from_hours(24)),
    (RUNNING, Duration::from_hours(24)),
    (UNSETTLED, Duration::from_hours(24)),
    (FINISHED, Duration::from_hours(1)),
    (WORKTREES, Duration::from_hours(14 * 24)),
    (CONVERSATIONS, Duration::from_hours(24)),
    (CLEARED, Duration::from_mins(1)),
    (OUTBOX, Duration::from_hours(7 * 24)),
    (PLANS, Duration::from_hours(24)),
    (MERGERS, Duration::from_hours(14 * 24)),
    (PUBLISHED, Duration::from_hours(365 * 24)),
    (VISITS, Duration::from_hours(24)),
    (WISHES, Duration::from_hours(4)),
    (SUBAGENTS, Duration::from_hours(24)),
    (TICKETS, tickets::LIFE),
];
const SWEPT_AT_ONCE: usize = 100;

const IN_HOME: &str = ".local/state/stigmergy";

const OUTAGE: &str = "outage";
const OUTAGE_PAUSE: Duration = Duration::from_secs(10);

/// The folder for one store. It is made by the first write.
#[derive(Debug, Clone)]
pub(crate) struct State(PathBuf);

impl State {
    /// In the git directory, or beside a file that lies elsewhere, or else in the home folder.
    pub(crate) fn of(
        location: &Location,
        project: Option<&str>,
        workspace: &Workspace,
        home: Option<&Path>,
    ) -> Option<Self> {
        let store = match location {
            Location::Memory => return None,
            Location::File(path) => {
                let path = canonical(path).unwrap_or_else(|_| in_real_folder(path));
                let is_ours =
                    |git: &Git| path.starts_with(&git.common_dir) || path.starts_with(git.main_root());
                if !workspace.git().is_some_and(is_ours) {
                    return Some(Self(companion(&path, "-hooks")));
                }
                path.to_string_lossy().into_owned()
            }
            Location::Server(address) => address.clone(),
            Location::Postgres(url) => {
                format!("{url} {}", crate::project::name::of(project, workspace).ok()?)
            }
        };
        let in_home = || Some(home?.join(IN_HOME));
        let folder = workspace.git().map(|git| git.own_dir()).or_else(in_home)?;
        Some(Self(folder.join("hooks").join(file_name(&store))))
    }

    /// For what concerns no one store.
    pub(crate) fn of_machine(home: &Path) -> Self {
        Self(home.join(IN_HOME).join("hooks/machine"))
    }

    /// The roots of the other projects whose files a conversation has touched.
    pub(crate) fn visits(&self, holder: &AgentId) -> Vec<PathBuf> {
        let roots = files_in(&self.0.join(VISITS))
            .filter(|path| path.file_stem().is_some_and(|it| *it == *file_name(&holder.id)));
        roots.filter_map(|path| read(&path)).collect()
    }

    /// A file for each, since a conversation's hooks may run at once. Gives whether it was kept.
    pub(crate) fn note_visit(&self, holder: &AgentId, root: &Path) -> bool {
        let path = self
            .0
            .join(VISITS)
            .join(file_name(&holder.id))
            .with_extension(file_name(&root.to_string_lossy()));
        root.to_str().is_some_and(|root| {
            age(&path).is_some_and(|age| age < Duration::from_hours(1)) || write(&path, &root).is_ok()
        })
    }

    #[cfg(test)]
    pub(crate) fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub(crate) fn conversation(&self, holder: &AgentId) -> ConversationLog {
        ConversationLog::open(self.0.join(CONVERSATIONS).join(file_name(&holder.id)))
    }

    pub(crate) fn outbox(&self) -> Outbox {
        Outbox(self.0.join(OUTBOX))
    }

    pub(crate) fn tickets(&self) -> Tickets {
        Tickets(self.0.join(TICKETS))
    }

    /// Leaves the areas that a cleared conversation had claimed, for the next one in that worktree.
    pub(crate) fn leave_cleared(&self, worktree: &str, areas: &[&str]) {
        let _ = write(&self.0.join(CLEARED).join(file_name(worktree)), &areas);
    }

    pub(crate) fn take_cleared(&self, worktree: &str) -> Vec<String> {
        let path = self.0.join(CLEARED).join(file_name(worktree));
        read(&path).filter(|_| fs::remove_file(&path).is_ok()).unwrap_or_default()
    }

    /// Notes that the store kept a hook waiting in vain.
    pub(crate) fn note_outage(&self) {
        let _ = write(&self.0.join(OUTAGE), &());
        self.note_backlog();
    }

    /// Whether that was so lately that waiting again is not worth it.
    pub(crate) fn is_in_outage(&self) -> bool {
        age(&self.0.join(OUTAGE)).is_some_and(|age| age < OUTAGE_PAUSE)
    }

    /// Deletes a bounded number of expired files.
    pub(crate) fn sweep(&self) {
        for (folder, life) in LIVES {
            let is_expired = |path: &PathBuf| age(path).is_some_and(|age| age > life);
            files_in(&self.0.join(folder))
                .filter(is_expired)
                .take(SWEPT_AT_ONCE)
                .for_each(|path| drop(fs::remove_file(path)));
        }
    }
}

fn age(path: &Path) -> Option<Duration> {
    fs::metadata(path).ok()?.modified().ok()?.elapsed().ok()
}

fn file_name(text: &str) -> String {
    format!("{:032x}", xxh3_128(text.as_bytes()))
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Opens a file to write, making its folder where that is missing.
fn create(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    match options.create(true).open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            options.open(path)
        }
        opened => opened,
    }
}

fn write(path: &Path, value: &impl serde::Serialize) -> io::Result<()> {
    io::Write::write_all(
        &mut create(File::options().write(true).truncate(true), path)?,
        json::to_text(value).as_bytes(),
    )
}

/// `None` also for a file that is still being written.
fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
