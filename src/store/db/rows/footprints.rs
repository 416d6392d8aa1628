//! The table of footprints: one row for each file and agent.

use super::Tx;
use crate::{
    base::{error::Result, time::Millis},
    notes::{
        agent_id::AgentId,
        area::Area,
        footprint::{ACTIVE_FOR, FOOTPRINT_LIFE, Footprint},
        scope::Scope,
    },
    store::db::{Param, Pending, SqlRow, params, tables::FOOTPRINTS},
};

const COLUMNS: &str = "key, area, holder, seq, latest_seq, agent, branch, worktree, edited_at";

/// The query takes the parameters of `Tx::live_since`.
fn select(condition: &str) -> String {
    format!(
        "SELECT {COLUMNS}, \
           (SELECT count(*) FROM agents WHERE agents.holder = footprints.holder AND ended = 0 AND seen_at > ?2) AS active \
         FROM footprints WHERE edited_at + 0 > ?1 AND {condition}"
    )
}

fn read_footprint(row: &dyn SqlRow) -> Footprint {
    Footprint {
        area: Area::stored(row.string(1), row.string(0)),
        holder: AgentId::from_id(row.string(2)),
        seq: row.int(3),
        latest_seq: row.int(4),
        agent: row.string(5),
        branch: row.string(6),
        worktree: row.string(7),
        edited_at: row.int(8),
        active: row.int(9) > 0,
        intent: String::new(),
    }
}

impl Tx<'_> {
    fn live_since<'a>(&self, rest: &[Param<'a>]) -> Vec<Param<'a>> {
        [params![self.now - FOOTPRINT_LIFE, self.now - ACTIVE_FOR], rest].concat()
    }

    /// At most `most` from each range: those of active agents first, and then the latest.
    pub(crate) fn footprints_in(&mut self, scope: &Scope, most: usize) -> Pending<Footprint> {
        let sql = select("key >= ?3 AND key <= ?4 ORDER BY active DESC, latest_seq DESC LIMIT ?5 + 0");
        let ranges = Vec::from_iter(
            scope.ranges().iter().map(|(low, high)| self.live_since(params![low, high, most])),
        );
        self.ask(&sql, &ranges, read_footprint)
    }

    /// The most recently edited first.
    pub(crate) fn footprints_changed_after(&mut self, seq: i64) -> Result<Vec<Footprint>> {
        self.all(
            &select("latest_seq > ?3 ORDER BY latest_seq DESC"),
            &self.live_since(params![seq]),
            read_footprint,
        )
    }

    pub(crate) fn footprints_changed_on(&mut self, keys: &[&str], after: i64) -> Pending<Footprint> {
        let keys = Vec::from_iter(keys.iter().copied().map(Param::Text));
        self.ask_among(
            &select("latest_seq + 0 > ?3 AND key IN"),
            "",
            &self.live_since(params![after]),
            &keys,
            read_footprint,
        )
    }

    /// Takes the footprints of a conversation and its subagents out of the table.
    pub(crate) fn take_footprints_of_family(&mut self, holder: &AgentId) -> Result<Vec<Footprint>> {
        let (first, last) = holder.family();
        let found = self.all(
            &select("holder >= ?3 AND holder <= ?4"),
            &self.live_since(params![first, &last]),
            read_footprint,
        )?;
        self.change(FOOTPRINTS.delete("holder >= ?1 AND holder <= ?2"), params![first, &last])?;
        Ok(found)
    }

    /// Renews the agent's footprint on that file, unless it knows of a later edit.
    pub(crate) fn save_footprint(&mut self, footprint: &Footprint) -> Result<()> {
        let Footprint { area, holder, seq, latest_seq, agent, branch, worktree, edited_at, .. } = footprint;
        let write = FOOTPRINTS.insert_or(
            COLUMNS,
            "UPDATE SET latest_seq = ?5, agent = ?6, branch = ?7, worktree = ?8, edited_at = ?9 \
             WHERE footprints.edited_at <= ?9",
        );
        let values = params![
            area.key(),
            area.path(),
            &holder.id,
            *seq,
            *latest_seq,
            agent,
            branch,
            worktree,
            *edited_at
        ];
        self.change_row(write, values)
    }

    /// Looks only at the `most` that have gone longest without an edit.
    pub(crate) fn delete_footprints_before(&mut self, time: Millis, most: usize) -> Result<()> {
        let write = FOOTPRINTS.delete(
            "edited_at < ?1 AND latest_seq IN (SELECT latest_seq FROM footprints ORDER BY latest_seq LIMIT ?2 + 0)",
        );
        self.submit(write, params![time, most])
    }
}
