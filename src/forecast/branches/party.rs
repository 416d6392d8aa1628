//! A branch as a finding names it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Branch, Role};
use crate::{
    base::{credential::Screened, time::Millis},
    forecast::Forecast,
    git::BranchName,
    notes::team::Team,
};

/// A branch, with the state of the part of it that is spoken of.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Party {
    pub(crate) name: BranchName,
    pub(crate) role: Role,
    /// What `git merge` takes to bring it in.
    pub(crate) revision: String,
    pub(crate) worktree: Option<PathBuf>,
    /// The worktree as a store names it, with its host.
    pub(crate) place: Option<String>,
    /// The host of a peer.
    pub(crate) machine: Option<String>,
    /// The subject of its newest commit, until a claim or a plan says more.
    pub(crate) intent: Option<Screened>,
    pub(crate) is_committed: bool,
    pub(crate) changed_at: Millis,
    /// Whether an agent is known to be at work there.
    pub(crate) has_agent: bool,
}

impl Party {
    /// Adds what git cannot tell.
    pub(crate) fn introduce(&mut self, team: &Team) {
        self.has_agent = self.place.as_ref().is_some_and(|place| team.active_in.contains(place));
        // What has landed is not the work of whoever happens to be on the default branch.
        if !self.has_landed() {
            let said = team.intent_on(self.place.as_deref(), &self.name).map(Screened::new);
            self.intent = said.or(self.intent.take());
        }
    }

    /// Whether the part that is spoken of is committed on the default branch.
    pub(crate) fn has_landed(&self) -> bool {
        self.role == Role::Default && self.is_committed
    }
}

impl Forecast {
    /// The branch as the author of a change, which is committed unless it has the time of an edit.
    pub(crate) fn party(&self, branch: &Branch, edited_at: Option<Millis>) -> Party {
        let shared = branch.peer().map(|peer| &peer.shared);
        let intent = match shared {
            Some(shared) => shared.intent.as_deref().map(Screened::new),
            // A subject that has landed is about earlier work.
            None => branch.standing.subject.clone().filter(|_| !branch.has_landed()),
        };
        Party {
            name: branch.name.clone(),
            role: branch.role,
            revision: branch.revision(),
            worktree: branch.worktree.as_ref().map(|worktree| worktree.root.clone()),
            place: self.place_of(branch),
            machine: shared.map(|shared| shared.machine.clone()),
            intent,
            is_committed: edited_at.is_none(),
            changed_at: edited_at.unwrap_or(shared.map_or(branch.committed_at, |it| it.committed_at)),
            has_agent: false,
        }
    }
}
