//! The one place that decides who is acting.

use std::path::Path;

use crate::{
    advice::state::{Announcement, State},
    base::time::Millis,
    git::stamp::digest,
    notes::{
        actor::Actor,
        agent_id::AgentId,
        call_key::CallKey,
        conversation::{Delivery, NoticeId, Record},
        event::Ancestor,
        pin::Role,
    },
    project::{Workspace, config::Config, location::Location, sharing::clone_id},
};

/// Like calls whose tickets are this close together are taken in turn. An older ticket is more
/// likely left from a call that was never made.
const SAME_MOMENT: Millis = 5000;

/// On whose behalf a handle acts. Without a conversation it is a person, or a program that gives a name.
#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) workspace: Workspace,
    /// `None` where no hook on this machine can speak for the caller.
    pub(crate) state: Option<State>,
    /// Where the store is, if other machines may use it too.
    pub(crate) shared_store: Option<Location>,
    /// What tells two agents of one name apart: the host and worktree, or a token.
    place: String,
    conversation: Option<AgentId>,
    pub(crate) role: Role,
}

/// How a call arrived, with what its client said of the conversation.
pub(crate) enum Via {
    Tool {
        conversation: Option<AgentId>,
    },
    /// `is_agents` says that a coding client started the shell.
    Shell {
        session: Option<AgentId>,
        is_agents: bool,
    },
}

impl Caller {
    pub(crate) fn new(workspace: Workspace, state: Option<State>, shared_store: Option<Location>) -> Self {
        Self {
            place: workspace.place(),
            workspace,
            state,
            shared_store,
            conversation: None,
            role: Role::Person,
        }
    }

    /// A caller whose disk is elsewhere. Every server gives it the same place.
    #[cfg(feature = "http")]
    pub(crate) fn remote(token_id: &str) -> Self {
        Self { place: format!("token:{token_id}"), ..Self::new(Workspace::default(), None, None) }
    }

    /// For a hook's event, which names its conversation itself.
    pub(crate) fn in_conversation(self, conversation: AgentId) -> Self {
        Self { conversation: Some(conversation), role: Role::Agent, ..self }
    }

    pub(crate) fn in_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// The same person or agent as `other`, at work here.
    pub(crate) fn acting_like(&self, other: &Self) -> Self {
        Self { conversation: other.conversation.clone(), role: other.role, ..self.clone() }
    }

    pub(crate) fn conversation(&self) -> Option<&AgentId> {
        self.conversation.as_ref()
    }

    fn whereabouts(&self) -> (String, String) {
        match self.shared_store.as_ref().and(self.workspace.git()) {
            Some(_) => self.whereabouts_in(&self.workspace),
            None => (self.place.clone(), self.workspace.branch()),
        }
    }

    /// The names of a worktree and of its branch, as the store may know them.
    pub(super) fn whereabouts_in(&self, workspace: &Workspace) -> (String, String) {
        let branch = workspace.branch();
        let Some(git) = workspace.git().filter(|_| self.shared_store.is_some()) else {
            return (workspace.place(), branch);
        };
        // On a shared store the clone's own id is a part of the place, so it must exist by now.
        clone_id(git);
        let config = Config::of(git);
        if config.fault.is_none() && !config.ignores_branch(&branch) {
            return (workspace.place(), branch);
        }
        // A worktree's folder is often named after its branch, so that name stays on this machine too.
        (workspace.place_of(Path::new(&format!("{:016x}", digest(&git.root)))), String::new())
    }

    /// The caller under the name that it gave in a call.
    pub(crate) fn actor(&self, name: &str) -> Actor {
        let (named, log) =
            (AgentId::named(name, &self.whereabouts().0), self.state.as_ref().zip(self.conversation()));
        let log = log
            .map(|(state, holder)| state.conversation(holder))
            .filter(|log| log.conversation().has_begun());
        let holder = match self.conversation.clone() {
            // No hook has reported this conversation, so its other calls may arrive under its name alone.
            Some(conversation) if log.is_none() => AgentId { alias: named.id, ..conversation },
            Some(conversation) => conversation,
            None => named,
        };
        let ancestors = log.and_then(|log| log.conversation().ancestors().map(<[_]>::to_vec));
        self.acting_as(holder, ancestors.unwrap_or_default(), name.to_owned())
    }

    pub(crate) fn acting_as(&self, holder: AgentId, ancestors: Vec<Ancestor>, name: String) -> Actor {
        let (worktree, branch) = self.whereabouts();
        Actor { holder, ancestors, name, branch, worktree }
    }

    /// Notes what a reply has shown, so that the conversation's hooks neither repeat it nor refuse over it.
    pub(crate) fn record_shown(&self, shown: Vec<NoticeId>) {
        let Some((state, holder)) =
            self.state.as_ref().zip(self.conversation()).filter(|_| !shown.is_empty())
        else {
            return;
        };
        let mut log = state.conversation(holder);
        if log.conversation().has_begun() {
            log.record(Record::Delivered(Delivery { shown, ..Delivery::default() }));
        }
    }

    /// The conversations that announced a call, each with its directory if that is in this project. The
    /// likeliest is first: one in this worktree, whose ticket is recent.
    fn announcers(
        &self,
        ticket: &CallKey,
        session: Option<&AgentId>,
        now: Millis,
    ) -> Vec<(AgentId, Option<Workspace>)> {
        let in_session = |holder: &AgentId| session.is_none_or(|session| !holder.yields_to(session));
        let found =
            self.state.iter().flat_map(|state| state.tickets().announcements(ticket, now, in_session));
        let mut found =
            Vec::from_iter(found.map(|it| (self.workspace.moved_to(Path::new(&it.directory)), it)));
        let newest = found.last().map_or(0, |(_, it): &(_, Announcement)| it.issued_at);
        found.sort_by_key(|(there, it)| {
            (!self.is_in_worktree_of(there.as_ref()), newest - it.issued_at > SAME_MOMENT)
        });
        found.into_iter().map(|(there, it)| (it.holder, there)).collect()
    }

    /// Takes the ticket, because two claims that shared one would share a holder.
    fn take_ticket(
        &self,
        ticket: &CallKey,
        session: Option<&AgentId>,
        now: Millis,
    ) -> Option<(AgentId, Option<Workspace>)> {
        let tickets = self.state.as_ref()?.tickets();
        self.announcers(ticket, session, now).into_iter().find(|(holder, _)| tickets.withdraw(ticket, holder))
    }

    fn is_in_worktree_of(&self, other: Option<&Workspace>) -> bool {
        other.is_some_and(|other| other.root() == self.workspace.root())
    }

    pub(crate) fn identified(&self, ticket: &CallKey, via: Via, now: Millis) -> Option<Self> {
        match via {
            Via::Tool { conversation } => match self.take_ticket(ticket, None, now) {
                Some((holder, Some(there))) => Some(
                    Self::new(there, self.state.clone(), self.shared_store.clone()).in_conversation(holder),
                ),
                Some((holder, None)) => Some(self.clone().in_conversation(holder)),
                // A server without a disk is not on the client's machine, and takes no word for who calls.
                None => Some(
                    self.clone().in_conversation(conversation.filter(|_| self.workspace.root().is_some())?),
                ),
            },
            // Only a hook knows which subagent is at the shell. Paths still start at the command's directory.
            Via::Shell { session, is_agents } => {
                let running = || {
                    let found = self.announcers(&CallKey::for_any_command(), session.as_ref(), now);
                    found
                        .into_iter()
                        .next()
                        .filter(|(_, there)| is_agents && self.is_in_worktree_of(there.as_ref()))
                };
                let announced = self.take_ticket(ticket, session.as_ref(), now).or_else(running);
                Some(self.clone().in_conversation(announced.map(|(holder, _)| holder).or(session)?))
            }
        }
    }
}
