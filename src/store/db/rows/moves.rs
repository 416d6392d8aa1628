//! The table of moved files. Notes keep their old path, which other worktrees may still have.

use super::Tx;
use crate::{
    base::error::Result,
    notes::area::Area,
    store::db::{Param, Pending, SqlRow, params, tables::MOVES},
};

#[derive(Clone)]
pub(crate) struct Move {
    pub(crate) old: Area,
    pub(crate) new: Area,
    /// The revision at which it was seen. Later notes on the old path may be about another file.
    pub(crate) revision: i64,
}

const SELECT: &str = "SELECT old_area, old_key, area, key, revision FROM moves";

fn read_move(row: &dyn SqlRow) -> Move {
    Move {
        old: Area::stored(row.string(0), row.string(1)),
        new: Area::stored(row.string(2), row.string(3)),
        revision: row.int(4),
    }
}

impl Tx<'_> {
    /// For each range of keys, the moves that end in it.
    pub(crate) fn moves_into<'a>(
        &mut self,
        ranges: impl IntoIterator<Item = (&'a str, &'a str)>,
        most: usize,
    ) -> Pending<Move> {
        let lists = Vec::from_iter(ranges.into_iter().map(|(low, high)| *params![low, high, most]));
        self.ask(&format!("{SELECT} WHERE key >= ?1 AND key <= ?2 LIMIT ?3 + 0"), &lists, read_move)
    }

    /// Those of the keys in which some move ends.
    pub(crate) fn areas_moved_to(&mut self, keys: &[&str]) -> Pending<Area> {
        let keys = Vec::from_iter(keys.iter().copied().map(Param::Text));
        self.ask_among("SELECT area, key FROM moves WHERE key IN", "", &[], &keys, |row| {
            Area::stored(row.string(0), row.string(1))
        })
    }

    /// For each key, the moves that start there.
    pub(crate) fn moves_from<'a>(
        &mut self,
        keys: impl Iterator<Item = &'a str>,
        most: usize,
    ) -> Pending<Move> {
        let lists = Vec::from_iter(keys.map(|key| *params![key, most]));
        self.ask(&format!("{SELECT} WHERE old_key = ?1 LIMIT ?2 + 0"), &lists, read_move)
    }

    /// The moves that have gone longest without a look at whether they still lead to a note.
    pub(crate) fn stalest_moves(&mut self, most: usize) -> Pending<Move> {
        self.ask(&format!("{SELECT} ORDER BY checked_at LIMIT ?1 + 0"), &[params![most]], read_move)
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
