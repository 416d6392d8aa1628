//! What happened, in terms that are the same for every client.

use std::path::{Path, PathBuf};

use crate::{model::holder::Holder, store::Ticket};

#[derive(Debug)]
pub(crate) struct Event {
    pub(super) client: super::Client,
    /// The client's name for the event, which some want back.
    pub(super) name: String,
    /// The session's id, then those of the subagents down to this one.
    pub(super) conversation: Vec<String>,
    pub(crate) directory: Option<PathBuf>,
    pub(super) moment: Moment,
    /// Whether the client passes context from this event on to the model.
    pub(super) can_inform: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Moment {
    Start,
    /// The model has lost what it was shown.
    StartAfresh,
    /// It is about to, and the client has no event for afterwards.
    Compacting,
    Before(Work),
    After(Work),
    /// Nothing but a sign of life.
    Other,
    End,
}

/// What a tool call does. Paths are as the client gave them.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Work {
    pub(super) read: Vec<String>,
    /// Both ends of a move are here too.
    pub(super) edited: Vec<String>,
    pub(super) moved: Vec<(String, String)>,
    /// Likely logs and build folders: guarded like an edit, but worth no footprint.
    pub(super) overwritten: Vec<String>,
    /// The call failed, perhaps after some of its edits.
    pub(super) has_failed: bool,
    /// Calls to our own tools or command line.
    pub(super) own_calls: Vec<Ticket>,
}

impl Work {
    pub(super) fn add_move(&mut self, from: String, to: String) {
        self.edited.extend([from.clone(), to.clone()]);
        self.moved.push((from, to));
    }

    pub(super) fn failed(self) -> Self {
        Self { has_failed: true, ..self }
    }
}

impl Event {
    /// The event's first file, provided that no path of its needs the directory.
    pub(crate) fn absolute_file(&self) -> Option<&Path> {
        let (Moment::Before(work) | Moment::After(work)) = &self.moment else { return None };
        let mut paths = work.edited.iter().chain(&work.read).map(Path::new);
        paths.clone().all(Path::is_absolute).then(|| paths.next()).flatten()
    }

    pub(super) fn holder(&self) -> Holder {
        self.holder_at(self.conversation.len())
    }

    pub(super) fn parents(&self) -> impl Iterator<Item = Holder> {
        (1..self.conversation.len()).map(|depth| self.holder_at(depth))
    }

    fn holder_at(&self, depth: usize) -> Holder {
        Holder::conversation(self.conversation[..depth].iter().map(String::as_str))
    }

    /// Such as `claude-0c23`. It takes the id's end, because some ids start with the time.
    pub(super) fn agent_name(&self) -> String {
        let id: Vec<char> = self
            .conversation
            .last()
            .into_iter()
            .flat_map(|id| id.chars())
            .filter(char::is_ascii_alphanumeric)
            .collect();
        format!("{}-{}", self.client.name(), String::from_iter(&id[id.len().saturating_sub(4)..]))
    }
}

/// A hook can inform or refuse. It can never approve.
#[derive(Debug, PartialEq)]
pub(crate) enum Answer {
    Inform(String),
    Refuse(String),
}
