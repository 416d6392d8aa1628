//! What a look at the lines of work finds, as plain data.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::merge::Conflict;
use crate::{
    base::time::Millis,
    code::diff::{ChangeId, Span},
    notes::team::Team,
};

/// In the order in which a change that several lines hold is put down to them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Role {
    Default,
    /// A worktree or a branch on this machine.
    Local,
    /// One that another clone has published to a shared store.
    Far,
    /// A remote-tracking branch other than the default.
    Remote,
}

/// A line of work, and the state of the part of it that is spoken of.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Author {
    pub(crate) name: String,
    pub(crate) role: Role,
    /// What `git merge` takes to bring it in.
    pub(crate) revision: String,
    pub(crate) worktree: Option<PathBuf>,
    /// The worktree as a store names it, with its host.
    pub(crate) place: Option<String>,
    /// The host of a line in another clone.
    pub(crate) machine: Option<String>,
    /// Its newest commit's subject, until a claim or a plan says more.
    pub(crate) intent: Option<String>,
    pub(crate) is_committed: bool,
    pub(crate) changed_at: Millis,
    /// Whether an agent is known to be at work there. git cannot tell.
    pub(crate) has_agent: bool,
}

impl Author {
    /// Adds what git cannot tell.
    pub(crate) fn introduce(&mut self, team: &Team) {
        self.has_agent = self.place.as_ref().is_some_and(|place| team.active_in.contains(place));
        // What has landed is not the work of whoever happens to be on the default branch.
        if self.role != Role::Default || !self.is_committed {
            self.intent =
                team.intent_on(self.place.as_deref(), &self.name).map(str::to_owned).or(self.intent.take());
        }
    }
}

/// A conflict with another line of work.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// The name of the line that has the conflict.
    pub(crate) line: String,
    pub(crate) with: Author,
    pub(crate) path: String,
    /// Where they have the file, if elsewhere.
    pub(crate) their_path: Option<String>,
    pub(crate) base: Base,
    /// The file is a changelog or the like, or a program that is not run here decides its merge.
    pub(crate) is_quiet: bool,
    pub(crate) conflict: Conflict,
}

/// The commit that both sides started from, and the file's path there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Base {
    pub(crate) commit: String,
    pub(crate) path: String,
}

impl Finding {
    pub(crate) fn may_refuse(&self) -> bool {
        !self.is_quiet && self.with.role != Role::Remote
    }
}

/// Another line's change to a file, whether or not it conflicts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct FileChange {
    pub(crate) by: Author,
    pub(crate) path: String,
    pub(crate) their_path: Option<String>,
    pub(crate) extent: Extent,
    pub(crate) is_quiet: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Extent {
    /// In the reader's copy. There are none if the file was only moved.
    Lines(Vec<Span>),
    Whole,
    Added,
    Deleted,
}

/// All that a line of work changes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Work {
    pub(crate) by: Author,
    /// Those being edited first, and quiet ones last.
    pub(crate) files: Vec<String>,
}

/// How far a change has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Progress {
    Uncommitted,
    Committed,
    Landed,
}

/// Another line's change that stopped an agent, which hears when it moves on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Followed {
    pub(crate) line: String,
    pub(crate) path: String,
    pub(crate) base: Base,
    pub(crate) changes: Vec<ChangeId>,
    pub(crate) progress: Progress,
}

impl From<&Finding> for Followed {
    fn from(finding: &Finding) -> Self {
        let progress = match (finding.with.is_committed, finding.with.role) {
            (false, _) => Progress::Uncommitted,
            (true, Role::Default) => Progress::Landed,
            (true, _) => Progress::Committed,
        };
        Self {
            line: finding.with.name.clone(),
            path: finding.their_path.clone().unwrap_or_else(|| finding.path.clone()),
            base: finding.base.clone(),
            changes: finding.conflict.theirs.changes.clone(),
            progress,
        }
    }
}

/// Why a forecast is incomplete. It is said once, so that silence never passes for all clear.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Incomplete {
    /// The deadline came first. What was done is kept for the next event.
    Unfinished,
    NoGit,
    /// With the name of the command.
    GitFailed(String),
    /// A partial clone has not fetched something, or the repository is damaged.
    MissingObject,
    /// With the name of the line. The histories are unrelated, or cut off in a shallow clone.
    NoCommonCommit(String),
    /// With the path.
    Unreadable(String),
    /// A line in another clone changes a version of the file that this one has not fetched.
    UnknownBase {
        line: String,
        path: String,
        /// The first changed line, in that version.
        near: Option<usize>,
    },
    /// Another clone has commits of the default branch that this one lacks.
    Unfetched,
    /// With the name of a line in another clone, which has not published all its changes.
    PartlyShared(String),
    /// Other clones' lines are more than one reply holds.
    TooMuchElsewhere,
    /// The shared store could not be asked for other clones' lines.
    StoreUnread,
}

/// A use on one line of work that another's change will break.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct BrokenUse {
    pub(crate) name: String,
    pub(crate) user: Author,
    pub(crate) remover: Author,
    /// The first such use in a file of the user's, with its line counted from 1.
    pub(crate) path: String,
    pub(crate) line: usize,
    pub(crate) text: String,
    pub(crate) defined_in: String,
    pub(crate) old: String,
    /// The line that took the definition's place, if one did.
    pub(crate) new: Option<String>,
    /// Otherwise the name is still there, with other parameters.
    pub(crate) is_gone: bool,
}
