//! What happened, in terms that are the same for every client.

use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{
    Client,
    edit::{Change, Edit},
    plan::Plan,
    shell::{effects::Effects, run::Run},
    subagents::StartingCall,
};
use crate::{
    base::platform::paths,
    notes::{
        agent_id::AgentId,
        call_key::CallKey,
        event,
        event::{Ancestor, Call, TurnSignal},
    },
};

pub(crate) type EventKind = event::EventKind<Work>;

#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) client: &'static Client,
    /// The client's name for the event, which some want back.
    pub(crate) name: String,
    /// The session's id, then those of the subagents down to this one.
    pub(crate) conversation: Vec<String>,
    pub(crate) directory: Option<PathBuf>,
    pub(crate) kind: EventKind,
    /// Whether the client passes context from this event on to the model.
    pub(crate) can_inform: bool,
    /// Whether the call may be refused, or the agent held back. A client that we do not know is only informed.
    pub(crate) can_refuse: bool,
    pub(crate) turn: TurnSignal,
    /// The client's own record of the conversation.
    pub(super) transcript: Option<PathBuf>,
    /// The originals of a fork, where the payload names them.
    pub(super) forked_from: Vec<Ancestor>,
    /// Whether its ancestors can be found although it is no tool call.
    pub(super) shows_ancestors_early: bool,
    /// Set where a subagent's events do not name its parent, and must be placed by an earlier one.
    pub(super) starting_call: Option<StartingCall>,
    /// The client's edit first reads its file under the same call id. What that read is told comes too late.
    pub(crate) has_inner_read: bool,
    /// The client may have started our server in the home folder, where it cannot see the project.
    pub(crate) has_server_at_home: bool,
    /// A hash of the summary that the model's context starts with. A new one shows a compaction.
    pub(crate) summary: Option<u64>,
}

/// What a tool call does. Paths are as the client gave them.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Work {
    pub(crate) read: Vec<String>,
    /// The lines, from 1, of each file that was read only in part.
    pub(crate) read_lines: Vec<(String, RangeInclusive<u32>)>,
    /// Both ends of a move are here too.
    pub(crate) edited: Vec<String>,
    pub(crate) moved: Vec<(String, String)>,
    /// Likely logs and build folders: guarded like an edit, but worth a footprint only if git sees a change.
    pub(crate) overwritten: Vec<String>,
    /// What becomes of the edited and overwritten files, in order. Several may name one file.
    pub(crate) edits: Vec<Edit>,
    pub(crate) effects: Effects,
    pub(crate) plan: Option<Plan>,
    /// The call failed, perhaps after some of its edits.
    pub(crate) has_failed: bool,
    /// How a shell command ended.
    pub(crate) run: Option<Run>,
    pub(crate) call: Call,
    /// Calls to our own tools or command line.
    pub(crate) own_calls: Vec<CallKey>,
}

impl Work {
    pub(crate) fn add_edit(&mut self, path: String, change: Change) {
        let path = paths::native(&path).into_owned();
        self.edited.push(path.clone());
        self.edits.push(Edit { path, moved_to: None, change });
    }

    pub(crate) fn add_overwrite(&mut self, path: String, change: Change) {
        let path = paths::native(&path).into_owned();
        self.overwritten.push(path.clone());
        self.edits.push(Edit { path, moved_to: None, change });
    }

    pub(crate) fn add_move(&mut self, from: String, to: String) {
        self.add_changing_move(from, to, Change::Keep);
    }

    pub(super) fn add_changing_move(&mut self, from: String, to: String, change: Change) {
        let [from, to] = [from, to].map(|path| paths::native(&path).into_owned());
        self.edits.push(Edit { path: from.clone(), moved_to: Some(to.clone()), change });
        self.edited.extend([from.clone(), to.clone()]);
        self.moved.push((from, to));
    }

    pub(crate) fn failed(self) -> Self {
        Self { has_failed: true, ..self }
    }
}

/// What an event is, whether its answer reaches the model, and what it shows of the model's turns.
pub(super) type Meaning = (EventKind, bool, TurnSignal);

impl Event {
    pub(super) fn new(
        client: &'static Client,
        name: String,
        conversation: Vec<String>,
        directory: Option<String>,
        (kind, can_inform, turn): Meaning,
    ) -> Self {
        Self {
            client,
            name,
            conversation,
            directory: directory.map(|given| paths::native(&given).into_owned().into()),
            kind,
            can_inform,
            can_refuse: true,
            turn,
            transcript: None,
            forked_from: Vec::new(),
            shows_ancestors_early: false,
            starting_call: None,
            has_inner_read: false,
            has_server_at_home: false,
            summary: None,
        }
    }

    /// The event's first file, provided that no path of its needs the directory.
    pub(crate) fn absolute_file(&self) -> Option<&Path> {
        let (EventKind::Before(work) | EventKind::After(work)) = &self.kind else { return None };
        let mut paths = work.edited.iter().chain(&work.read).map(Path::new);
        paths.clone().all(Path::is_absolute).then(|| paths.next()).flatten()
    }

    /// The answer in the client's exact shape.
    pub(crate) fn output(&self, answer: &Answer) -> Value {
        (self.client.hooks.output)(self, answer)
    }

    /// Whether `ancestors` is complete by now. Claude Code records them only after the start event.
    pub(crate) fn knows_ancestors(&self) -> bool {
        self.shows_ancestors_early || (self.kind.work().is_some() && self.turn != TurnSignal::Prompt)
    }

    /// The conversations that this one descends from, with the nearest parent last. It may read files, so
    /// ask it once in a conversation.
    pub(crate) fn ancestors(&self) -> Vec<Ancestor> {
        let stored = (self.client.hooks.stored_ancestors)(self);
        let named = self.parents().filter(|holder| stored.iter().all(|known| known.holder != *holder));
        let mut ancestors = self.forked_from.clone();
        ancestors.extend(named.map(|holder| Ancestor { holder, until: None }));
        ancestors.extend(stored.into_iter().rev());
        ancestors
    }

    pub(crate) fn holder(&self) -> AgentId {
        self.holder_at(self.conversation.len())
    }

    pub(crate) fn parents(&self) -> impl Iterator<Item = AgentId> {
        (1..self.conversation.len()).map(|depth| self.holder_at(depth))
    }

    fn holder_at(&self, depth: usize) -> AgentId {
        AgentId::conversation(self.conversation[..depth].iter().map(String::as_str))
    }

    /// A name for readers, such as `claude-0c23`. It takes the id's end, because some ids start with the time.
    pub(crate) fn agent_name(&self) -> String {
        let id: Vec<char> = self
            .conversation
            .last()
            .into_iter()
            .flat_map(|id| id.chars())
            .filter(char::is_ascii_alphanumeric)
            .collect();
        format!("{}-{}", self.client.name, String::from_iter(&id[id.len().saturating_sub(4)..]))
    }
}

/// A hook can never approve a call.
#[derive(Debug, PartialEq)]
pub(crate) enum Answer {
    Inform(String),
    Refuse(String),
    /// Gives an agent that is finishing one more turn, with this text. It answers no other event.
    HoldBack(String),
    /// A text for the person, where the client can show one. The model does not get it.
    Notice(String),
}
