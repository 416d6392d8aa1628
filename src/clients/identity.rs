//! Which conversation a shell command or a tool call comes from.

use super::CLIENTS;
use crate::notes::agent_id::AgentId;

/// Where a client says who is acting.
pub(super) struct Identity {
    /// The environment variables of its shell commands.
    pub(super) variables: IdNames,
    /// A variable that names no conversation, but shows that the client runs the command.
    pub(super) shell_variable: Option<&'static str>,
    /// The keys in the `_meta` of its MCP calls.
    pub(super) meta: IdNames,
    /// The key in `_meta` of the call's id, which its hooks also get.
    pub(super) call_key: Option<&'static str>,
}

pub(super) struct IdNames {
    pub(super) session: Option<&'static str>,
    /// This name holds a subagent's id, or else the session's again.
    pub(super) thread: Option<&'static str>,
}

impl Identity {
    pub(super) const NONE: Self =
        Self { variables: IdNames::NONE, shell_variable: None, meta: IdNames::NONE, call_key: None };
}

impl IdNames {
    const NONE: Self = Self { session: None, thread: None };

    pub(super) const fn session(name: &'static str) -> Self {
        Self { session: Some(name), thread: None }
    }

    fn holder<T: AsRef<str>>(&self, lookup: impl Fn(&str) -> Option<T>) -> Option<AgentId> {
        let [session, thread] = [self.session, self.thread].map(|name| lookup(name?));
        let thread = thread.as_ref().map(T::as_ref);
        Some(AgentId::in_session(session.as_ref().map(T::as_ref).or(thread)?, thread))
    }
}

pub(crate) fn conversation_in_environment(lookup: impl Fn(&str) -> Option<String>) -> Option<AgentId> {
    // A client inherits the variables of one that started it, which is most often the first in the list.
    CLIENTS.iter().rev().find_map(|client| client.identity.variables.holder(&lookup))
}

/// Whether a coding client runs this command, even if it does not name the conversation.
pub(crate) fn is_agents_shell(lookup: impl Fn(&str) -> Option<String>) -> bool {
    let mut signs = CLIENTS.iter().filter_map(|client| client.identity.shell_variable);
    signs.any(|name| lookup(name).is_some()) || conversation_in_environment(lookup).is_some()
}

pub(crate) fn conversation_in_meta<'a>(meta: impl Fn(&str) -> Option<&'a str>) -> Option<AgentId> {
    CLIENTS.iter().find_map(|client| client.identity.meta.holder(&meta))
}

pub(crate) fn call_in_meta<'a>(meta: impl Fn(&str) -> Option<&'a str>) -> Option<&'a str> {
    CLIENTS.iter().find_map(|client| meta(client.identity.call_key?))
}
