//! The table of moved files. Traces keep their old path, which other worktrees may still have.

use super::Tx;
use crate::{
    base::error::Result,
    notes::area::Area,
    store::db::{Param, params, tables::MOVES},
};

#[derive(Clone)]
pub(crate) struct Move {
    pub(crate) old: Area,
    pub(crate) new: Area,
    /// The revision at which it was seen. Later notes on the old path may be about another file.
    pub(crate) revision: i64,
}

impl Tx<'_> {
    fn moves(&mut self, rest: &str, params: &[Param<'_>]) -> Result<Vec<Move>> {
        self.all(&format!("SELECT old_area, old_key, area, key, revision FROM moves {rest}"), params, |row| {
            Move {
                old: Area::stored(row.string(0), row.string(1)),
                new: Area::stored(row.string(2), row.string(3)),
                revision: row.int(4),
            }
        })
    }

    /// The moves that end in a range of keys.
    pub(crate) fn moves_into(&mut self, low: &str, high: &str, most: usize) -> Result<Vec<Move>> {
        self.moves("WHERE key >= ?1 AND key <= ?2 LIMIT ?3 + 0", params![low, high, most])
    }

    /// Those of the keys in which some move ends.
    pub(crate) fn areas_moved_to(&mut self, keys: &[&str]) -> Result<Vec<Area>> {
        let keys = Vec::from_iter(keys.iter().copied().map(Param::Text));
        self.all_among("SELECT area, key FROM moves WHERE key IN", &[], &keys, |row| {
            Area::stored(row.string(0), row.string(1))
        })
    }

    pub(crate) fn moves_from(&mut self, key: &str, most: usize) -> Result<Vec<Move>> {
        self.moves("WHERE old_key = ?1 LIMIT ?2 + 0", params![key, most])
    }

    /// The moves that have gone longest without a look at whether they still lead to a trace.
    pub(crate) fn stalest_moves(&mut self, most: usize) -> Result<Vec<Move>> {
        self.moves("ORDER BY checked_at LIMIT ?1 + 0", params![most])
    }

    pub(crate) fn save_move(&mut self, Move { old, new, revision }: &Move) -> Result<()> {
        let write = MOVES.insert_or(
            "key, old_key, area, old_area, revision, checked_at",
            "UPDATE SET revision = ?5, checked_at = ?6",
        );
        self.submit(write, params![new.key(), old.key(), new.path(), old.path(), *revision, self.now])
    }

    pub(crate) fn delete_move(&mut self, Move { old, new, .. }: &Move) -> Result<()> {
        self.submit(MOVES.delete("key = ?1 AND old_key = ?2"), params![new.key(), old.key()])
    }
}
