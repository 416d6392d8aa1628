//! Why a forecast is incomplete. It is always said, so that silence never passes for all clear.

use serde::{Deserialize, Serialize};

use crate::git::{BranchName, GitFailure, RepoPath};

pub(crate) type Checked<T> = Result<T, Incomplete>;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Incomplete {
    Git(GitFailure),
    /// This branch's history is unrelated, or is cut off in a shallow clone.
    NoCommonCommit(BranchName),
    /// A peer changes a version of the file that this clone has not fetched.
    UnknownBase {
        branch: BranchName,
        path: RepoPath,
        /// The first changed line, in that version.
        near: Option<usize>,
    },
    /// Another clone has commits of the default branch that this one lacks.
    Unfetched,
    /// This peer has not published all its changes.
    PartlyShared(BranchName),
    /// The peers' changes are more than one reply holds.
    TooMuchElsewhere,
    /// The shared store could not be asked for the peers.
    StoreUnread,
}

impl Incomplete {
    pub(crate) const OUT_OF_TIME: Self = Self::Git(GitFailure::OutOfTime);

    /// Whether asking again, with nothing changed, could give the answer.
    pub(crate) fn may_pass(&self) -> bool {
        !matches!(self, Self::NoCommonCommit(_) | Self::Git(GitFailure::MissingObject))
    }
}

impl From<GitFailure> for Incomplete {
    fn from(failure: GitFailure) -> Self {
        Self::Git(failure)
    }
}
