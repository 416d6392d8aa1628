//! The table of moved files. Traces keep their old path, which other worktrees may still have.

use super::Tx;
use crate::{
    model::{area::Area, error::Result},
    store::database::params,
};

impl Tx<'_> {
    /// The paths that were moved to this one, the latest first.
    pub(crate) fn moved_to(&mut self, key: &str, most: usize) -> Result<Vec<Area>> {
        self.all(
            "SELECT old_area, old_key FROM moves WHERE /*project = ?0 AND*/ key = ?1 ORDER BY checked_at DESC LIMIT ?2 + 0",
            params![key, most],
            |row| Area::stored(row.string(0), row.string(1)),
        )
    }

    pub(crate) fn save_move(&mut self, old: &Area, new_key: &str) -> Result<()> {
        self.sql
            .execute(
                "INSERT INTO moves (/*project,*/ key, old_key, old_area, checked_at) VALUES (/*?0,*/ ?1, ?2, ?3, ?4) \
                 ON CONFLICT (/*project,*/ key, old_key) DO UPDATE SET checked_at = ?4",
                params![new_key, old.key(), old.path(), self.now],
            )
            .map(drop)
    }

    /// The moves that have gone longest without a look at whether they still lead to a trace.
    pub(crate) fn stalest_moves(&mut self, most: usize) -> Result<Vec<(Area, String)>> {
        self.all(
            "SELECT old_area, old_key, key FROM moves /*WHERE project = ?0*/ ORDER BY checked_at LIMIT ?1 + 0",
            params![most],
            |row| (Area::stored(row.string(0), row.string(1)), row.string(2)),
        )
    }

    pub(crate) fn delete_move(&mut self, old: &Area, new_key: &str) -> Result<()> {
        let sql = "DELETE FROM moves WHERE /*project = ?0 AND*/ key = ?1 AND old_key = ?2";
        self.sql.execute(sql, params![new_key, old.key()]).map(drop)
    }
}
