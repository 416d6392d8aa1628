//! The conversations that hooks have reported, and what each has read and been told.

use super::Tx;
use crate::{
    model::{error::Result, holder::Holder, time::Millis},
    store::database::params,
};

pub(crate) struct AgentRow {
    pub(crate) name: String,
    pub(crate) branch: String,
    /// The revision up to which it has had the news.
    pub(crate) told_up_to: i64,
    /// At least the number of its memories.
    pub(crate) remembered: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Memory {
    pub(crate) revision: i64,
    pub(crate) noted_at: Millis,
}

impl Tx<'_> {
    pub(crate) fn agent(&mut self, holder: &Holder) -> Result<Option<AgentRow>> {
        self.one(
            "SELECT agent, branch, told_up_to, remembered FROM agents WHERE /*project = ?0 AND*/ holder = ?1",
            params![&holder.id],
            |row| AgentRow {
                name: row.string(0),
                branch: row.string(1),
                told_up_to: row.int(2),
                remembered: row.int(3) as usize,
            },
        )
    }

    /// Also marks it as active now.
    pub(crate) fn save_agent(&mut self, holder: &Holder, agent: &AgentRow) -> Result<()> {
        self.sql.submit(
            "INSERT INTO agents (/*project,*/ holder, agent, branch, seen_at, ended, told_up_to, remembered) \
                 VALUES (/*?0,*/ ?1, ?2, ?3, ?4, 0, ?5, ?6) ON CONFLICT (/*project,*/ holder) \
                 DO UPDATE SET branch = ?3, seen_at = ?4, ended = 0, told_up_to = ?5, remembered = ?6",
            params![&holder.id, &agent.name, &agent.branch, self.now, agent.told_up_to, agent.remembered],
        )
    }

    pub(crate) fn keep_agent_active(&mut self, holder: &Holder) -> Result<()> {
        let sql = "UPDATE agents SET seen_at = ?2 WHERE /*project = ?0 AND*/ holder = ?1";
        self.sql.submit(sql, params![&holder.id, self.now])
    }

    /// Ends a conversation and its subagents.
    pub(crate) fn end_agents(&mut self, holder: &Holder) -> Result<()> {
        let (first, last) = holder.family();
        let sql = "UPDATE agents SET ended = 1 WHERE /*project = ?0 AND*/ holder >= ?1 AND holder <= ?2";
        self.change(sql, params![first, &last]).map(drop)
    }

    pub(crate) fn delete_agents_unseen_since(&mut self, time: Millis) -> Result<()> {
        self.sql.execute(
            "DELETE FROM memories WHERE /*project = ?0 AND*/ holder IN \
             (SELECT holder FROM agents WHERE /*project = ?0 AND*/ seen_at < ?1)",
            params![time],
        )?;
        self.sql.submit("DELETE FROM agents WHERE /*project = ?0 AND*/ seen_at < ?1", params![time])
    }

    pub(crate) fn memory(&mut self, holder: &Holder, item: &str) -> Result<Option<Memory>> {
        self.one(
            "SELECT revision, noted_at FROM memories WHERE /*project = ?0 AND*/ holder = ?1 AND item = ?2",
            params![&holder.id, item],
            |row| Memory { revision: row.int(0), noted_at: row.int(1) },
        )
    }

    /// The items that start with a prefix, without it, and the revision at which each was noted.
    pub(crate) fn memories_under(&mut self, holder: &Holder, prefix: &str) -> Result<Vec<(String, i64)>> {
        self.all(
            "SELECT item, revision FROM memories WHERE /*project = ?0 AND*/ holder = ?1 AND item >= ?2 AND item < ?3",
            params![&holder.id, prefix, &format!("{prefix}\u{10ffff}")],
            |row| (row.text(0).get(prefix.len()..).unwrap_or_default().to_owned(), row.int(1)),
        )
    }

    pub(crate) fn save_memory(&mut self, holder: &Holder, item: &str, revision: i64) -> Result<()> {
        self.sql
            .submit(
                "INSERT INTO memories (/*project,*/ holder, item, revision, noted_at) VALUES (/*?0,*/ ?1, ?2, ?3, ?4) \
                 ON CONFLICT (/*project,*/ holder, item) DO UPDATE SET revision = ?3, noted_at = ?4",
                params![&holder.id, item, revision, self.now],
            )
    }

    pub(crate) fn delete_memories_under(&mut self, holder: &Holder, prefix: &str) -> Result<u64> {
        self.sql.execute(
            "DELETE FROM memories WHERE /*project = ?0 AND*/ holder = ?1 AND item >= ?2 AND item < ?3",
            params![&holder.id, prefix, &format!("{prefix}\u{10ffff}")],
        )
    }

    pub(crate) fn keep_newest_memories(&mut self, holder: &Holder, count: usize) -> Result<()> {
        self.sql
            .submit(
                "DELETE FROM memories WHERE /*project = ?0 AND*/ holder = ?1 AND item NOT IN \
                 (SELECT item FROM memories WHERE /*project = ?0 AND*/ holder = ?1 ORDER BY noted_at DESC LIMIT ?2 + 0)",
                params![&holder.id, count],
            )
    }
}
