//! What goes to the engine for one event, and what comes back. Each serialises, so that the engine
//! can be in another process.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{
    actor::Actor,
    area::Area,
    conversation::Conversation,
    event::{Call, EventKind},
    mark::{Gathered, Mark},
    shared_branch::{PeerBranches, Wanted},
    team::Team,
    trace::Fingerprint,
};
use crate::base::time::{LATEST, Millis};

/// One transaction takes reports until they come to this many files, so that it ends within a hook's time.
pub(crate) const FILES_AT_ONCE: usize = 1000;
pub(crate) const REPORTS_AT_ONCE: usize = 64;

/// When an edit is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Guard {
    /// Once for each warning that the agent has not seen.
    Once,
    /// Also for as long as another's claim stands.
    Always,
    Off,
}

impl Guard {
    pub(crate) const BY_NAME: [(&str, Self); 3] =
        [("once", Self::Once), ("always", Self::Always), ("off", Self::Off)];

    /// Whether the mark refuses an edit even after the agent has seen it.
    pub(crate) fn insists_on(self, mark: &Mark) -> bool {
        self == Self::Always && matches!(mark, Mark::Claim(_))
    }
}

/// An area, and what the disk has there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct File {
    pub(crate) area: Area,
    pub(crate) content: Option<Fingerprint>,
    pub(crate) is_folder: bool,
    /// Hashes of the lines at hand, where only some are. An empty list stands for too many to send.
    #[serde(default)]
    pub(crate) focus: Option<Vec<u32>>,
    /// The paths that git's history has moved the file, or some of its functions, from.
    #[serde(default)]
    pub(crate) renamed_from: Vec<Area>,
}

impl File {
    pub(crate) fn folder(area: Area) -> Self {
        Self { area, content: None, is_folder: true, focus: None, renamed_from: Vec::new() }
    }
}

/// The files of the project that a tool call concerns.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Touched {
    pub(crate) read: Vec<File>,
    /// Before the call, all that it may change. Afterwards, what it did change.
    pub(crate) edited: Vec<File>,
    /// A command has changed further files, which are too many to look for marks on.
    #[serde(skip)]
    pub(crate) has_more_edits: bool,
    pub(crate) call: Call,
}

/// One event, with all that the disk has to say about it.
#[derive(Debug, Serialize, Deserialize, Clone)]
pub(crate) struct Observation<'a> {
    pub(crate) actor: Actor,
    pub(crate) kind: EventKind<Touched>,
    /// What a command that failed, or its output, names.
    #[serde(default)]
    pub(crate) failed_on: Vec<File>,
    /// Whether the client passes context from this event on to the model.
    pub(crate) can_inform: bool,
    pub(crate) guard: Guard,
    /// Whether the hook has other branches to name.
    pub(crate) wants_team: bool,
    /// On a shared store, which of the other clones' branches bear on the event.
    #[serde(default)]
    pub(crate) wants_peers: Option<Wanted>,
    pub(crate) conversation: Cow<'a, Conversation>,
    /// What hooks on this machine have reported, and the store may not have taken yet. The oldest is first.
    pub(crate) unsaved: Vec<Report>,
}

impl Observation<'_> {
    /// Whether the model is at the start of its context.
    pub(crate) fn wants_opening(&self) -> bool {
        self.kind.is_start() || (self.can_inform && self.conversation.awaits_opening())
    }
}

/// The marks that bear on an event and that the model has not read. It comes from a read alone.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub(crate) now: Millis,
    pub(crate) revision: i64,
    /// The project's strongest dangers and claims.
    pub(crate) opening: Gathered,
    /// What should stop an edit, including marks that were printed since the model's last turn.
    pub(crate) warnings: Gathered,
    /// What is worth knowing about the files, and stops nothing.
    pub(crate) briefing: Gathered,
    /// The notes on what a failed command names.
    #[serde(default)]
    pub(crate) failure: Gathered,
    /// What others have done to files since the agent read or edited them.
    pub(crate) news: Gathered,
    /// The agent's claims that were taken from it.
    pub(crate) lost: Vec<Mark>,
    /// The claims that its end releases.
    pub(crate) released: Vec<Mark>,
    /// Empty unless it was asked for, or there are footprints.
    pub(crate) team: Team,
    /// Whether the store's picture of the agent, or its claims, need a sign of life.
    pub(crate) wants_report: bool,
    #[serde(default)]
    pub(crate) peers: PeerBranches,
    /// Whether the store would drop whatever the hook went on to publish.
    #[serde(default)]
    pub(crate) is_read_only: bool,
    /// How many of the unsaved reports, from the oldest, a server has saved since it reached the verdict.
    #[serde(default)]
    pub(crate) saved_reports: usize,
}

/// What an event changes in the store. It is saved after the answer, and by a later event if need be.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Report {
    pub(crate) actor: Actor,
    /// By the clock of the agent's machine.
    pub(crate) at: Millis,
    pub(crate) edited: Vec<Area>,
    /// Files and folders, each from its old path to its new one.
    pub(crate) moved: Vec<(Area, Area)>,
    /// The keys of lost claims that the agent has now been told of.
    pub(crate) told_lost: Vec<String>,
    pub(crate) has_ended: bool,
}

impl Report {
    pub(crate) fn sign_of_life(actor: Actor, at: Millis) -> Self {
        Self { actor, at, edited: Vec::new(), moved: Vec::new(), told_lost: Vec::new(), has_ended: false }
    }

    /// A server's caller may give any time at all.
    pub(crate) fn time_in_store(&self, clock_offset: Millis) -> Millis {
        self.at.saturating_add(clock_offset).clamp(0, LATEST)
    }

    pub(crate) fn file_count(&self) -> usize {
        self.edited.len() + self.moved.len()
    }

    /// Whether losing it would do more harm than a repeat.
    pub(crate) fn must_arrive(&self) -> bool {
        self.has_ended || !self.edited.is_empty() || !self.moved.is_empty()
    }
}
