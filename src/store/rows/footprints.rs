//! The table of footprints: one row for each file and agent.

use super::Tx;
use crate::{
    model::{
        area::Area,
        error::Result,
        footprint::{ACTIVE_FOR, FOOTPRINT_LIFE, Footprint},
        holder::Holder,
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
}
