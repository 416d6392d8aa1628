//! Who is acting, and whose marks are another's to them.

use serde::{Deserialize, Serialize};

use super::{agent_id::AgentId, event::Ancestor};
use crate::base::time::Millis;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Actor {
    pub(crate) holder: AgentId,
    /// The nearest is last.
    pub(crate) ancestors: Vec<Ancestor>,
    /// The name that it gave or, for a hook, one such as `claude-0c23`.
    pub(crate) name: String,
    pub(crate) branch: String,
    /// The host and the root of its worktree.
    pub(crate) worktree: String,
}

impl Actor {
    /// Whether a mark that `author` made at that time may stop this actor. Its own and its ancestors' never do.
    pub(crate) fn yields_to(&self, author: &AgentId, made_at: Millis) -> bool {
        let is_inherited = |ancestor: &Ancestor| {
            !ancestor.holder.yields_to(author) && ancestor.until.is_none_or(|parted_at| made_at <= parted_at)
        };
        self.holder.yields_to(author) && !self.ancestors.iter().any(is_inherited)
    }

    /// The conversations that are waiting for this subagent, the nearest last.
    pub(crate) fn parents(&self) -> impl DoubleEndedIterator<Item = &AgentId> {
        self.ancestors.iter().filter(|ancestor| ancestor.until.is_none()).map(|ancestor| &ancestor.holder)
    }
}

/// What a store knows of a conversation that hooks have reported.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct AgentStatus {
    pub(crate) holder: AgentId,
    pub(crate) name: String,
    pub(crate) branch: String,
    pub(crate) worktree: String,
    pub(crate) seen_at: Millis,
    pub(crate) has_ended: bool,
}
