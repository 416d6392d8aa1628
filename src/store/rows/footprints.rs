//! The table of footprints: one row for each file and agent.

use super::{AgentRow, Tx};
use crate::{
    model::{
        area::Area,
        error::Result,
        footprint::{ACTIVE_FOR, FOOTPRINT_LIFE, Footprint},
        holder::Holder,
        time::Millis,
    },
    store::database::{Param, params},
};

impl Tx<'_> {
    /// The most recently edited first. `?1` to `?3` are taken.
    fn footprints(&mut self, condition: &str, extra: &[Param<'_>], most: usize) -> Result<Vec<Footprint>> {
        let sql = format!(
            "SELECT key, area, holder, seq, latest_seq, agent, branch, edited_at, \
               (SELECT count(*) FROM agents WHERE /*project = ?0 AND*/ agents.holder = footprints.holder \
                AND ended = 0 AND seen_at > ?2) \
             FROM footprints WHERE /*project = ?0 AND*/ edited_at + 0 > ?1 AND {condition} \
             ORDER BY latest_seq DESC LIMIT ?3 + 0"
        );
        let params = [params![self.now - FOOTPRINT_LIFE, self.now - ACTIVE_FOR, most], extra].concat();
        self.all(&sql, &params, |row| Footprint {
            area: Area::stored(row.string(1), row.string(0)),
            holder: Holder::from_id(row.string(2)),
            seq: row.int(3),
            latest_seq: row.int(4),
            agent: row.string(5),
            branch: row.string(6),
            edited_at: row.int(7),
            active: row.int(8) > 0,
        })
    }

    pub(crate) fn footprints_on(&mut self, key: &str, most: usize) -> Result<Vec<Footprint>> {
        self.footprints("key = ?4", params![key], most)
    }

    pub(crate) fn footprints_changed_after(&mut self, seq: i64, most: usize) -> Result<Vec<Footprint>> {
        self.footprints("latest_seq > ?4", params![seq], most)
    }

    pub(crate) fn save_footprint(&mut self, file: &Area, holder: &Holder, agent: &AgentRow) -> Result<()> {
        let seq = self.next_seq()?;
        self.change(
            "INSERT INTO footprints (/*project,*/ key, holder, seq, latest_seq, edited_at, area, agent, branch) \
             VALUES (/*?0,*/ ?1, ?2, ?3, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (/*project,*/ key, holder) \
             DO UPDATE SET latest_seq = ?3, edited_at = ?4, branch = ?7",
            params![file.key(), &holder.id, seq, self.now, file.path(), &agent.name, &agent.branch],
        )
        .map(drop)
    }

    pub(crate) fn delete_footprints_before(&mut self, time: Millis) -> Result<()> {
        self.sql.submit("DELETE FROM footprints WHERE /*project = ?0 AND*/ edited_at < ?1", params![time])
    }
}
