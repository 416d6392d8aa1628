//! The mark that a hook leaves where an agent changed a file.

use super::{agent_id::AgentId, area::Area};
use crate::base::{
    time,
    time::{HOUR, MINUTE, Millis},
};

/// How long a footprint lasts after the latest edit.
pub(crate) const FOOTPRINT_LIFE: Millis = 4 * HOUR;

/// An agent is active until its end event, or for this long after any other.
pub(crate) const ACTIVE_FOR: Millis = 30 * MINUTE;

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Footprint {
    /// Its place in the order of marks, as of the first edit. Renewing keeps it.
    pub(crate) seq: i64,
    /// Its place in the order of marks, as of the latest edit.
    pub(crate) latest_seq: i64,
    pub(crate) area: Area,
    pub(crate) holder: AgentId,
    /// The client and a few characters of the conversation, such as `claude-0c23`.
    pub(crate) agent: String,
    pub(crate) branch: String,
    /// The host and the root of the worktree that holds the file. It is empty in rows from format 1.
    pub(crate) worktree: String,
    pub(crate) edited_at: Millis,
    /// Whether the agent that left it is still at work.
    pub(crate) active: bool,
    /// What that agent says it is doing. It is not stored, and is empty until `Gathered::introduce`.
    pub(crate) intent: String,
}

impl Footprint {
    /// The footprint as replies and `watch` give it in JSON.
    pub(crate) fn wire(&self) -> serde_json::Value {
        serde_json::json!({
            "area": self.area.shown(),
            "agent_id": self.agent,
            "edited_at": time::format(self.edited_at),
        })
    }
}
