//! The conversations of the subagents whose events do not name their parents.

use super::{SUBAGENTS, State, file_name, read, write};
use crate::{clients::subagents::SubagentTable, notes::agent_id::AgentId};

impl SubagentTable for State {
    fn conversation_of(&self, id: &AgentId) -> Option<Vec<String>> {
        read(&self.0.join(SUBAGENTS).join(file_name(&id.id)))
    }

    fn keep(&self, id: &AgentId, conversation: &[String]) {
        let _ = write(&self.0.join(SUBAGENTS).join(file_name(&id.id)), &conversation);
    }
}
