//! Whose uncommitted work a file holds. A footprint fades after hours, while such work can lie for days,
//! so this is worked out from the versions that hooks have seen of the file.

use serde::{Deserialize, Serialize};

use crate::{
    base::time::Millis,
    git::CommitId,
    notes::{actor::Actor, agent_id::AgentId},
};

/// A hash of a file's times, size and number on the disk. A missing file has none.
pub(crate) type Stamp = Option<u64>;

/// A file at one time: its stamp and, where it was read, its fingerprint.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Version(pub(crate) Stamp, pub(crate) Option<i64>);

impl Version {
    pub(crate) fn is(self, other: Self) -> bool {
        self.0 == other.0 || (self.1.is_some() && self.1 == other.1)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Author {
    pub(crate) holder: AgentId,
    pub(crate) name: String,
    /// The conversations above a subagent, the nearest last.
    pub(crate) parents: Vec<AgentId>,
}

impl Author {
    pub(crate) fn of(actor: &Actor) -> Self {
        Self {
            holder: actor.holder.clone(),
            name: actor.name.clone(),
            parents: actor.parents().cloned().collect(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Occasion {
    /// The agent made these versions.
    Edited,
    AboutToEdit,
    /// The files were uncommitted already, by whoever's hand.
    Found,
    /// The files no longer differ from the commit.
    Clean,
}

/// What one hook saw of some files.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) occasion: Occasion,
    pub(crate) by: Author,
    pub(crate) at: Millis,
    /// The commit that was checked out.
    pub(crate) head: Option<CommitId>,
    pub(crate) files: Vec<(String, Version)>,
}

/// One file's versions, the oldest first.
pub(crate) type History<'a> = [(&'a Entry, Version)];

#[derive(Default)]
pub(crate) struct Authors<'a> {
    /// The latest is first.
    pub(crate) edits: Vec<&'a Entry>,
    /// A version that no agent is known to have made.
    pub(crate) unexplained: Option<Version>,
}

/// Goes back from the present version to the last committed one. `is_outdated` says whether a commit has
/// changed the file since an entry was made.
pub(crate) fn authors<'a>(
    mut history: &History<'a>,
    present: Version,
    is_committed: impl Fn(Version) -> bool,
    is_outdated: impl Fn(&Entry) -> bool,
) -> Authors<'a> {
    let (mut authors, mut version) = (Authors::default(), present);
    loop {
        // Content that comes back, as from a stash, is still its maker's.
        let made =
            history.iter().rposition(|(entry, seen)| entry.occasion == Occasion::Edited && seen.is(version));
        match made {
            Some(at) => {
                authors.edits.push(history[at].0);
                history = &history[..at];
            }
            None => _ = authors.unexplained.get_or_insert(version),
        }
        version = loop {
            let Some(((entry, seen), earlier)) = history.split_last() else { return authors };
            history = earlier;
            match entry.occasion {
                _ if is_outdated(entry) || is_committed(*seen) => return authors,
                Occasion::Clean => return authors,
                Occasion::Edited => authors.edits.push(entry),
                // Another's hook may see a version before its maker's does.
                _ if seen.is(version) => continue,
                _ => break *seen,
            }
            version = *seen;
        };
    }
}

/// Whether an agent's edits of a file have left nothing: it is as before them, or as their commit has it.
pub(crate) fn is_undone(history: &History<'_>, holder: &AgentId, present: Version) -> bool {
    let is_its = |entry: &Entry| {
        entry.occasion == Occasion::Edited
            && (entry.by.holder == *holder || entry.by.parents.contains(holder))
    };
    let Some(first) = history.iter().position(|(entry, _)| is_its(entry)) else { return false };
    let is_as_before = history[..first]
        .last()
        .is_some_and(|(entry, seen)| entry.occasion != Occasion::Clean && seen.is(present));
    let is_restored = history
        .last()
        .is_some_and(|(entry, _)| entry.occasion == Occasion::Clean && entry.head == history[first].0.head);
    (is_as_before || is_restored) && history.iter().any(|(entry, seen)| is_its(entry) && !seen.is(present))
}
