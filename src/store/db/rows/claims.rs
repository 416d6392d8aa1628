//! The table of claims. A row outlives its claim, so that its holder can be told of the loss.

use super::Tx;
use crate::{
    base::{error::Result, time::Millis},
    notes::{agent_id::AgentId, area::Area, claim::HeldArea, scope::Scope},
    store::db::{Pending, SqlRow, params, tables::CLAIMS},
};

const COLUMNS: &str =
    "key, holder, seq, area, alias, agent_id, action, branch, claimed_at, expires_at, term, taken_by";

fn read_claim(row: &dyn SqlRow) -> HeldArea {
    HeldArea {
        seq: row.int(2),
        area: Area::stored(row.string(3), row.string(0)),
        holder: AgentId { id: row.string(1), alias: row.string(4) },
        agent_id: row.string(5),
        action: row.string(6),
        branch: row.string(7),
        claimed_at: row.int(8),
        expires_at: row.int(9),
        term: row.int(10),
        taken_by: row.string(11),
    }
}

fn select(condition: &str) -> String {
    format!("SELECT {COLUMNS} FROM claims WHERE {condition}")
}

impl Tx<'_> {
    /// The claims that had not expired at `alive_at` and were not taken: at most `most` from each range.
    pub(crate) fn claims_in(&mut self, scope: &Scope, alive_at: Millis, most: usize) -> Pending<HeldArea> {
        let sql = select(
            "key >= ?1 AND key <= ?2 AND expires_at + 0 > ?3 AND taken_by = '' ORDER BY key LIMIT ?4 + 0",
        );
        let ranges =
            Vec::from_iter(scope.ranges().iter().map(|(low, high)| *params![low, high, alive_at, most]));
        self.ask(&sql, &ranges, read_claim)
    }

    /// The claims that a holder lost and has not been told about.
    pub(crate) fn claims_taken_from(&mut self, holder: &AgentId) -> Pending<HeldArea> {
        let ids = [&holder.id, &holder.alias].into_iter().filter(|id| !id.is_empty());
        self.ask(
            &select("holder = ?1 AND taken_by > ''"),
            &Vec::from_iter(ids.map(|id| *params![id])),
            read_claim,
        )
    }

    pub(crate) fn save_claim(&mut self, claim: &HeldArea) -> Result<()> {
        let values = params![
            claim.area.key(),
            &claim.holder.id,
            claim.seq,
            claim.area.shown(),
            &claim.holder.alias,
            &claim.agent_id,
            &claim.action,
            &claim.branch,
            claim.claimed_at,
            claim.expires_at,
            claim.term,
            &claim.taken_by,
        ];
        let replace = "UPDATE SET seq = ?3, area = ?4, alias = ?5, agent_id = ?6, action = ?7, branch = ?8, \
                       claimed_at = ?9, expires_at = ?10, term = ?11, taken_by = ?12";
        self.change_row(CLAIMS.insert_or(COLUMNS, replace), values)
    }

    pub(crate) fn delete_claim(&mut self, claim: &HeldArea) -> Result<()> {
        self.change_row(
            CLAIMS.delete("key = ?1 AND holder = ?2"),
            params![claim.area.key(), &claim.holder.id],
        )
    }

    /// The claims of a conversation and its subagents, whether they stand or not.
    pub(crate) fn claims_of_family(&mut self, holder: &AgentId) -> Pending<HeldArea> {
        let (first, last) = holder.family();
        self.ask(&select("holder >= ?1 AND holder <= ?2"), &[params![first, &last]], read_claim)
    }

    pub(crate) fn delete_claims_of_family(&mut self, holder: &AgentId, claimed_by: Millis) -> Result<()> {
        let (first, last) = holder.family();
        let write = CLAIMS.delete("holder >= ?1 AND holder <= ?2 AND claimed_at <= ?3");
        self.change(write, params![first, &last, claimed_by]).map(drop)
    }

    /// A claim that lapsed comes back too, unless it was taken.
    pub(crate) fn renew_claims(&mut self, holder: &AgentId, at: Millis) -> Result<()> {
        let write = CLAIMS
            .update("expires_at = ?2 + term", "holder = ?1 AND taken_by = '' AND expires_at + 0 < ?2 + term");
        self.change(write, params![&holder.id, at]).map(drop)
    }

    pub(crate) fn delete_claims_expired_before(&mut self, time: Millis) -> Result<()> {
        self.submit(CLAIMS.delete("expires_at < ?1"), params![time])
    }
}
