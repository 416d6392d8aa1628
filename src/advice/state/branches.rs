//! What agents on one machine tell each other about their branches, and what they have published of them.

use std::{fs, io::Write, path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};

use super::{MERGERS, PLANS, PUBLISHED, State, WISHES, age, create, file_name, files_in, read, write};
use crate::{
    code::diff::Span,
    git::{BranchName, RepoPath},
    notes::{agent_id::AgentId, team::Intent},
};

const SWEEP: &str = "sweep";
const BACKLOG: &str = "backlog";
/// How long branches without an agent go unpublished while no ref moves.
const SWEEP_LIFE: Duration = Duration::from_mins(1);
/// A store may have been restored or emptied, so what it was sent is sent again after this long.
const TRUSTED_FOR: Duration = Duration::from_mins(5);

/// An agent was stopped by uncommitted work, and could build on it if it were committed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Wish {
    /// That agent's branch.
    pub(crate) from: BranchName,
    pub(crate) path: RepoPath,
    /// The lines that it needs, in the copy of the agent that is asked.
    pub(crate) lines: Vec<Span>,
}

impl State {
    /// With no step, the agent's plan has none in progress.
    pub(crate) fn save_step(&self, holder: &AgentId, step: Option<&Intent>) {
        let path = self.file(PLANS, &holder.id);
        let _ = step.map_or_else(|| fs::remove_file(&path), |step| write(&path, step));
    }

    pub(crate) fn steps(&self) -> Vec<Intent> {
        files_in(&self.0.join(PLANS)).filter_map(|path| read(&path)).collect()
    }

    /// Whether `branch` is the one of the two that may be told to merge the other. The first to ask is.
    pub(crate) fn may_merge(&self, branch: &str, other: &str) -> bool {
        let path = self.file(MERGERS, &format!("{} {}", branch.min(other), branch.max(other)));
        match create(fs::File::options().write(true).create_new(true), &path) {
            Ok(mut file) => file.write_all(branch.as_bytes()).is_ok(),
            Err(_) => fs::read_to_string(&path).is_ok_and(|merger| merger == branch),
        }
    }

    pub(crate) fn leave_wish(&self, worktree: &str, wish: &Wish) {
        let _ = write(&self.file(WISHES, worktree), wish);
    }

    pub(crate) fn wish(&self, worktree: &str) -> Option<Wish> {
        read(&self.file(WISHES, worktree))
    }

    /// Notes the digest of a branch as the store has it, or without one that the branch is withdrawn.
    pub(crate) fn note_published(&self, name: &str, digest: Option<u64>) {
        let path = self.file(PUBLISHED, name);
        let _ = digest.map_or_else(|| fs::remove_file(&path), |digest| write(&path, &(name, digest)));
    }

    pub(crate) fn has_published(&self, name: &str, digest: u64) -> bool {
        let path = self.file(PUBLISHED, name);
        age(&path).is_some_and(|age| age < TRUSTED_FOR) && read(&path) == Some((name.to_owned(), digest))
    }

    pub(crate) fn published_names(&self) -> Vec<String> {
        let published = files_in(&self.0.join(PUBLISHED)).filter_map(|path| read::<(String, u64)>(&path));
        published.map(|(name, _)| name).collect()
    }

    /// Notes that every branch was published as these refs have it.
    pub(crate) fn note_sweep(&self, refs: Option<u64>) {
        let _ = write(&self.0.join(SWEEP), &refs);
    }

    pub(crate) fn is_swept(&self, refs: Option<u64>) -> bool {
        let path = self.0.join(SWEEP);
        refs.is_some() && age(&path).is_some_and(|age| age < SWEEP_LIFE) && read(&path) == refs
    }

    /// Notes that an event could not publish what it had changed.
    pub(crate) fn note_backlog(&self) {
        let _ = write(&self.0.join(BACKLOG), &());
    }

    pub(crate) fn take_backlog(&self) -> bool {
        fs::remove_file(self.0.join(BACKLOG)).is_ok()
    }

    fn file(&self, folder: &str, name: &str) -> PathBuf {
        self.0.join(folder).join(file_name(name))
    }
}
