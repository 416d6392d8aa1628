//! The table of agents: the conversations that hooks have reported.

use super::Tx;
use crate::{
    base::{error::Result, time::Millis},
    notes::{
        actor::{Actor, AgentStatus},
        agent_id::AgentId,
        footprint::ACTIVE_FOR,
    },
    store::db::{Param, Pending, params, tables::AGENTS},
};

impl Tx<'_> {
    fn agents(&mut self, condition: &str, params: &[Param<'_>]) -> Pending<AgentStatus> {
        let sql =
            format!("SELECT holder, agent, branch, worktree, seen_at, ended FROM agents WHERE {condition}");
        self.ask(&sql, &[params], |row| AgentStatus {
            holder: AgentId::from_id(row.string(0)),
            name: row.string(1),
            branch: row.string(2),
            worktree: row.string(3),
            seen_at: row.int(4),
            has_ended: row.int(5) != 0,
        })
    }

    pub(crate) fn agent(&mut self, holder: &AgentId) -> Pending<AgentStatus> {
        self.agents("holder = ?1", params![&holder.id])
    }

    /// The agents that have had an event lately, which may have been their end.
    pub(crate) fn recent_agents(&mut self) -> Pending<AgentStatus> {
        self.agents("seen_at > ?1", params![self.now - ACTIVE_FOR])
    }

    /// Notes a sign of life, unless a later event is already known.
    pub(crate) fn save_agent(&mut self, actor: &Actor, seen_at: Millis) -> Result<()> {
        let write = AGENTS.insert_or(
            "holder, agent, branch, worktree, seen_at, ended",
            "UPDATE SET branch = ?3, worktree = ?4, seen_at = ?5, ended = ?6 WHERE agents.seen_at <= ?5",
        );
        self.submit(
            write,
            params![&actor.holder.id, &actor.name, &actor.branch, &actor.worktree, seen_at, 0_i64],
        )
    }

    pub(crate) fn keep_agent_active(&mut self, holder: &AgentId, seen_at: Millis) -> Result<()> {
        self.submit(
            AGENTS.update("seen_at = ?2", "holder = ?1 AND seen_at < ?2"),
            params![&holder.id, seen_at],
        )
    }

    /// Ends a conversation and its subagents, but for any that have had an event since.
    pub(crate) fn end_agents(&mut self, holder: &AgentId, ended_at: Millis) -> Result<()> {
        let (first, last) = holder.family();
        let write = AGENTS.update(
            "ended = 1, seen_at = ?3",
            "holder >= ?1 AND holder <= ?2 AND ended = 0 AND seen_at <= ?3",
        );
        self.change(write, params![first, &last, ended_at]).map(drop)
    }

    pub(crate) fn delete_agents_unseen_since(&mut self, time: Millis, most: usize) -> Result<()> {
        let write = AGENTS.delete("holder IN (SELECT holder FROM agents WHERE seen_at < ?1 LIMIT ?2 + 0)");
        self.submit(write, params![time, most])
    }
}
