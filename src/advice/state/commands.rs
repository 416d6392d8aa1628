//! What hooks know of each worktree's uncommitted files, and of the commands that run there.

use std::{
    collections::BTreeMap,
    fs,
    fs::File,
    io,
    io::Write,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    FINISHED, Journal, RUNNING, State, UNSETTLED, WORKTREES, age, create, file_name, files_in, read, write,
};
use crate::{
    advice::authorship::{Author, Entry, Stamp},
    base::{json, platform::locks::FileLock, time::Millis},
    git::{
        CommitId, Operation,
        stamp::{self, Nanos, modified_at},
    },
    notes::{agent_id::AgentId, event::Call},
};

/// A command that has not reported its end by then was most likely never run.
pub(crate) const LONGEST_COMMAND: Duration = Duration::from_mins(10);

/// What the latest `git status` of a worktree listed.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Scan {
    pub(crate) at: Millis,
    /// The length that the worktree's journal of versions had.
    pub(crate) versions_length: u64,
    pub(crate) files: BTreeMap<String, Stamp>,
}

/// Files that a command changed, other than as any one agent's edit.
#[derive(Serialize, Deserialize)]
pub(crate) struct Rewrite {
    /// Whose hook saw it.
    pub(crate) by: AgentId,
    pub(crate) is_by_git: bool,
    pub(crate) at: Millis,
    pub(crate) paths: Vec<String>,
}

/// A worktree just before a command.
#[derive(Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub(crate) root: PathBuf,
    pub(crate) head: Option<CommitId>,
    pub(crate) operation: Option<Operation>,
    /// The stash's newest entry, which is read only before a command that stashes.
    pub(crate) stash_top: Option<CommitId>,
    /// The files that were uncommitted when last seen, and those that the command names.
    pub(crate) files: BTreeMap<String, Stamp>,
    /// The files and folders that the command names.
    pub(crate) named: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WatchedCommand {
    pub(crate) holder: AgentId,
    /// Every change that the command makes has a later time, and none before it has.
    pub(crate) started_at: Nanos,
    pub(crate) ended_at: Nanos,
    /// It may change files that it does not name.
    pub(crate) is_open_ended: bool,
    /// It has git replace files, perhaps with what no commit has.
    pub(crate) replaces_files: bool,
    pub(crate) brings_changes: bool,
    pub(crate) moves_files: bool,
    /// What it puts on the stash that is not its agent's.
    pub(crate) taken: Vec<Taken>,
    pub(crate) baselines: Vec<Baseline>,
}

/// A run that has ended. Its file stays until its changes are safe, so that a later hook can take it up.
pub(crate) struct Unsettled {
    pub(crate) run: WatchedCommand,
    /// How many hooks have begun on it before.
    pub(crate) attempts: u8,
    path: PathBuf,
    _lock: FileLock,
}

impl Unsettled {
    /// There is none while another hook is at it. The file's name holds the run's end and the attempts.
    fn take(path: &Path, folder: &Path, ended_at: Nanos, attempts: u8) -> Option<Self> {
        let (lock, bytes) = FileLock::with_content(path)?;
        let run = WatchedCommand { ended_at, ..serde_json::from_slice(&bytes).ok()? };
        let kept =
            folder.join(format!("{}-{ended_at}-{}", file_name(&run.holder.id), attempts.saturating_add(1)));
        fs::rename(path, &kept)
            .or_else(|_| fs::create_dir_all(folder).and_then(|()| fs::rename(path, &kept)))
            .ok()?;
        Some(Self { run, attempts, path: kept, _lock: lock })
    }

    pub(crate) fn settle(self) {
        let _ = fs::remove_file(self.path);
    }
}

/// An entry of the stash whose making a hook saw.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stashed {
    pub(crate) commit: CommitId,
    pub(crate) by: Author,
    pub(crate) at: Millis,
    pub(crate) taken: Vec<Taken>,
}

/// A commit whose making a hook saw.
#[derive(Serialize, Deserialize)]
pub(crate) struct Committed {
    pub(crate) commit: CommitId,
    pub(crate) by: Author,
    pub(crate) at: Millis,
}

/// Someone else's work in an entry of the stash.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Taken {
    /// Its author's id and name, if they are known.
    pub(crate) agent: Option<(String, String)>,
    pub(crate) files: Vec<String>,
}

impl State {
    fn of_worktree(&self, root: &Path, sort: &str) -> PathBuf {
        self.0.join(WORKTREES).join(format!("{}-{sort}", file_name(&root.to_string_lossy())))
    }

    pub(crate) fn versions(&self, root: &Path) -> Journal<Entry> {
        Journal::at(self.of_worktree(root, "versions"))
    }

    pub(crate) fn rewrites(&self, root: &Path) -> Journal<Rewrite> {
        Journal::at(self.of_worktree(root, "rewrites"))
    }

    pub(crate) fn stashers(&self) -> Journal<Stashed> {
        Journal::at(self.0.join(WORKTREES).join("stash"))
    }

    pub(crate) fn committers(&self) -> Journal<Committed> {
        Journal::at(self.0.join(WORKTREES).join("commits"))
    }

    pub(crate) fn scan(&self, root: &Path) -> Option<Scan> {
        read(&self.of_worktree(root, "scan"))
    }

    pub(crate) fn save_scan(&self, root: &Path, scan: &Scan) {
        let _ = write(&self.of_worktree(root, "scan"), scan);
    }

    fn running(&self, holder: &AgentId, call: &Call) -> PathBuf {
        self.0.join(RUNNING).join(format!("{}-{:x}", file_name(&holder.id), call.id.unwrap_or(call.input)))
    }

    /// Sets the run's start. A disk's clock may move in ticks of some milliseconds, so this waits for the next.
    pub(crate) fn start_run(&self, call: &Call, mut run: WatchedCommand) -> io::Result<()> {
        let mut file = create(File::options().write(true).truncate(true), &self.running(&run.holder, call))?;
        let now = modified_at(&file.metadata()?);
        // Where only seconds are kept, the current one counts as the command's.
        run.started_at = if now.is_multiple_of(1_000_000_000) { now.saturating_sub(1) } else { now };
        file.write_all(json::to_text(&run).as_bytes())?;
        for _ in 0..60 {
            if modified_at(&file.metadata()?) > run.started_at {
                break;
            }
            thread::sleep(Duration::from_micros(300));
            file.write_all(b" ")?;
        }
        Ok(())
    }

    /// `None` if no hook saw the command start.
    pub(crate) fn end_run(&self, holder: &AgentId, call: &Call) -> Option<Unsettled> {
        let (path, folder) = (self.running(holder, call), self.0.join(UNSETTLED));
        let mut ended = Unsettled::take(&path, &folder, stamp::now(), 0)?;
        let run = &mut ended.run;
        // Commands that are still running need to know only when this one ran, and on what.
        let files = Vec::from_iter(run.baselines.iter_mut().map(|it| std::mem::take(&mut it.files)));
        if files_in(&self.0.join(RUNNING)).next().is_some() {
            let _ = write(&self.0.join(FINISHED).join(format!("{:x}", fastrand::u64(..))), run);
        }
        run.baselines.iter_mut().zip(files).for_each(|(baseline, files)| baseline.files = files);
        Some(ended)
    }

    /// One of a conversation's runs that an earlier hook did not get through.
    pub(crate) fn unsettled_run(&self, holder: &AgentId) -> Option<Unsettled> {
        let (folder, start) = (self.0.join(UNSETTLED), file_name(&holder.id) + "-");
        files_in(&folder).find_map(|path| {
            let (ended_at, attempts) = path.file_name()?.to_str()?.strip_prefix(&start)?.split_once('-')?;
            Unsettled::take(&path, &folder, ended_at.parse().ok()?, attempts.parse().ok()?)
        })
    }

    /// For a conversation whose calls are all over. Those that the user turned down have had no end.
    pub(crate) fn drop_runs(&self, holder: &AgentId) {
        let start = file_name(&holder.id);
        let is_its =
            |path: &PathBuf| path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(&start));
        files_in(&self.0.join(RUNNING)).filter(is_its).for_each(|path| drop(fs::remove_file(path)));
    }

    /// Other conversations' commands that ran at some time during this one.
    pub(crate) fn runs_beside(&self, run: &WatchedCommand) -> Vec<WatchedCommand> {
        let span = Duration::from_nanos(run.ended_at.saturating_sub(run.started_at)) + Duration::from_secs(3);
        let recent = |folder, span| {
            files_in(&self.0.join(folder)).filter(move |it| age(it).is_none_or(|age| age < span))
        };
        let runs = recent(RUNNING, LONGEST_COMMAND)
            .chain(recent(FINISHED, span))
            .filter_map(|path| read::<WatchedCommand>(&path));
        runs.filter(|other| other.holder != run.holder && other.ended_at > run.started_at).collect()
    }
}
