//! The tables of tombstones and weakenings. Adding a row also deletes a few that have expired.

use super::Tx;
use crate::{
    base::error::Result,
    notes::tombstone::{Tombstone, Weakening},
    store::db::{
        Param, SqlRow, params,
        tables::{TOMBSTONES, WEAKENINGS},
    },
};

const SELECT_TOMBSTONES: &str = "SELECT id, ended_at, restored_at, expires_at FROM tombstones";

fn read_tombstone(row: &dyn SqlRow) -> Tombstone {
    Tombstone { id: row.string(0), ended_at: row.int(1), restored_at: row.int(2), expires_at: row.int(3) }
}

fn first_expired(table: &str) -> String {
    format!("id IN (SELECT id FROM {table} WHERE expires_at < ?1 ORDER BY expires_at LIMIT 8)")
}

impl Tx<'_> {
    /// In no particular order.
    pub(crate) fn tombstones_with_ids<'a>(
        &mut self,
        ids: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<Tombstone>> {
        let ids = Vec::from_iter(ids.into_iter().map(Param::Text));
        self.ask_among(&format!("{SELECT_TOMBSTONES} WHERE id IN"), "", &[], &ids, read_tombstone).rows(self)
    }

    /// In the order of their ids.
    pub(crate) fn tombstones_after(&mut self, id: &str, most: usize) -> Result<Vec<Tombstone>> {
        let sql = format!("{SELECT_TOMBSTONES} WHERE id > ?1 ORDER BY id LIMIT ?2 + 0");
        self.all(&sql, params![id, most], read_tombstone)
    }

    pub(crate) fn save_tombstone(&mut self, it: &Tombstone) -> Result<()> {
        let expired_by = self.trusted_time()?;
        self.submit(TOMBSTONES.delete(&first_expired("tombstones")), params![expired_by])?;
        self.submit(
            TOMBSTONES.insert_or(
                "id, ended_at, restored_at, expires_at",
                "UPDATE SET ended_at = ?2, restored_at = ?3, expires_at = ?4",
            ),
            params![&it.id, it.ended_at, it.restored_at, it.expires_at],
        )
    }

    /// In the order of their ids.
    pub(crate) fn weakenings_after(&mut self, id: &str, most: usize) -> Result<Vec<Weakening>> {
        self.all(
            "SELECT id, since, intensity, expires_at FROM weakenings WHERE id > ?1 ORDER BY id LIMIT ?2 + 0",
            params![id, most],
            |row| Weakening {
                id: row.string(0),
                since: row.int(1),
                intensity: row.real(2),
                expires_at: row.int(3),
            },
        )
    }

    pub(crate) fn save_weakening(&mut self, it: &Weakening) -> Result<()> {
        let expired_by = self.trusted_time()?;
        self.submit(WEAKENINGS.delete(&first_expired("weakenings")), params![expired_by])?;
        self.submit(
            WEAKENINGS.insert_or(
                "id, since, intensity, expires_at",
                "UPDATE SET since = ?2, intensity = ?3, expires_at = ?4",
            ),
            params![&it.id, it.since, it.intensity, it.expires_at],
        )
    }
}
