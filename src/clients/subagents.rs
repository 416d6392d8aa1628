//! Places the events of a subagent that has a conversation id of its own, and names its parent only at its start.

use super::event::{Event, EventKind};
use crate::notes::agent_id::AgentId;

/// Remembers the whole conversation that an id stands for: the session's id, then those of the subagents.
pub(crate) trait SubagentTable {
    fn conversation_of(&self, id: &AgentId) -> Option<Vec<String>>;
    fn keep(&self, id: &AgentId, conversation: &[String]);
}

/// What an event says of the parent's call that started a subagent.
#[derive(Debug, Default)]
pub(super) struct StartingCall {
    /// The call that started the subagent whose event this is.
    pub(super) of_sender: Option<String>,
    /// The call that starts a new subagent with this event.
    pub(super) of_new_subagent: Option<String>,
}

impl Event {
    /// Puts the conversations above a subagent before its own id, as other clients do by themselves.
    pub(crate) fn place_below_parent(&mut self, table: &impl SubagentTable) {
        let (Some(call), Some(sender)) = (&self.starting_call, self.conversation.first().cloned()) else {
            return;
        };
        let id = |text: &String| AgentId::conversation([text.as_str()]);
        let by_own_id = table.conversation_of(&id(&sender));
        let by_call = call.of_sender.as_ref().and_then(|call| table.conversation_of(&id(call)));
        // Only some of a subagent's events name the call, and its shell knows only its own id.
        if let Some(whole) = by_call.as_ref().filter(|whole| by_own_id.is_none() && !whole.contains(&sender))
        {
            table.keep(&id(&sender), whole);
        }
        if let Some(whole) = by_call.or(by_own_id) {
            self.conversation.splice(..1, whole);
        }
        if let (EventKind::Start, [_, .., subagent]) = (&self.kind, &self.conversation[..]) {
            for name in call.of_new_subagent.iter().chain([subagent]) {
                table.keep(&id(name), &self.conversation);
            }
        }
    }
}
