//! The tables of the branches that clones publish (`work_lines`), and of their changes.

use std::collections::HashMap;

use super::Tx;
use crate::{
    base::{error::Result, json, time::Millis},
    notes::shared_branch::SharedBranch,
    store::db::{
        Param, Pending, SqlRow, params,
        tables::{WORK_CHANGES, WORK_LINES},
    },
};

/// A branch that is cut has a row under this path, so that whoever asks about any file hears of it.
pub(crate) const ANY_PATH: &str = "";

const OF_PEERS: &str = "work_lines.clone <> ?1 AND expires_at + 0 > ?2";
const SELECT_CHANGES: &str = "SELECT about, path, change FROM work_changes \
    JOIN work_lines ON work_lines.clone = work_changes.clone AND work_lines.name = work_changes.name";
const NEWEST_FIRST: &str = "ORDER BY changed_at DESC LIMIT ?3 + 0";
const OF_BRANCH: &str = "clone = ?1 AND name = ?2";

/// A branch without its changes, and one of those. Both are JSON.
pub(crate) struct ChangeRow {
    pub(crate) about: String,
    pub(crate) path: String,
    pub(crate) change: String,
}

fn read_change(row: &dyn SqlRow) -> ChangeRow {
    ChangeRow { about: row.string(0), path: row.string(1), change: row.string(2) }
}

impl Tx<'_> {
    /// At most `most` for each batch of paths, those of the newest branches first.
    pub(crate) fn peer_changes_on(
        &mut self,
        reader: &str,
        paths: &[&str],
        most: usize,
    ) -> Pending<ChangeRow> {
        let sql = format!("{SELECT_CHANGES} WHERE {OF_PEERS} AND path IN");
        let paths = Vec::from_iter(paths.iter().map(|path| Param::Text(path)));
        self.ask_among(&sql, NEWEST_FIRST, params![reader, self.now, most], &paths, read_change)
    }

    /// At most `most` for each folder, those of the newest branches first.
    pub(crate) fn peer_changes_inside(
        &mut self,
        reader: &str,
        folders: &[&str],
        most: usize,
    ) -> Pending<ChangeRow> {
        // `0` is the character after `/`, so the range holds exactly the paths that start with `folder/`.
        let inside = "path > ?4 || '/' AND path < ?4 || '0'";
        let lists = Vec::from_iter(folders.iter().map(|folder| *params![reader, self.now, most, *folder]));
        self.ask(
            &format!("{SELECT_CHANGES} WHERE {OF_PEERS} AND {inside} {NEWEST_FIRST}"),
            &lists,
            read_change,
        )
    }

    /// The changes to files that are in no folder, those of the newest branches first.
    pub(crate) fn peer_changes_in_root(&mut self, reader: &str, most: usize) -> Pending<ChangeRow> {
        let sql =
            format!("{SELECT_CHANGES} WHERE {OF_PEERS} AND path > '' AND path NOT LIKE '%/%' {NEWEST_FIRST}");
        self.ask(&sql, &[params![reader, self.now, most]], read_change)
    }

    /// The newest branches that change anything, each with the size of its changes.
    pub(crate) fn newest_peers(&mut self, reader: &str, most: usize) -> Pending<(String, usize)> {
        let sql = format!(
            "SELECT about, bytes FROM work_lines WHERE {OF_PEERS} AND bytes > 0 \
             ORDER BY changed_at DESC, clone, name LIMIT ?3 + 0"
        );
        self.ask(&sql, &[params![reader, self.now, most]], |row| (row.string(0), row.int(1) as usize))
    }

    /// The latest branches that change nothing. They still tell how far the default branch has come.
    pub(crate) fn idle_peers(&mut self, reader: &str, most: usize) -> Pending<String> {
        let sql = format!(
            "SELECT about FROM work_lines WHERE {OF_PEERS} AND bytes = 0 ORDER BY expires_at DESC LIMIT ?3 + 0"
        );
        self.ask(&sql, &[params![reader, self.now, most]], |row| row.string(0))
    }

    /// Other clones' newest branches of the same name, each with its `looked_at` and `expires_at`.
    pub(crate) fn namesakes_of(
        &mut self,
        branch: &SharedBranch,
        most: usize,
    ) -> Result<Vec<(String, Millis, Millis)>> {
        let sql = format!(
            "SELECT about, looked_at, expires_at FROM work_lines WHERE {OF_PEERS} AND name = ?3 AND bytes > 0 \
             ORDER BY changed_at DESC LIMIT ?4 + 0"
        );
        self.all(&sql, params![&branch.clone, self.now, &branch.name, most], |row| {
            (row.string(0), row.int(1), row.int(2))
        })
    }

    /// The branches that are checked out in these worktrees.
    pub(crate) fn peers_in(&mut self, reader: &str, places: &[&str], most: usize) -> Pending<String> {
        let sql = format!("SELECT about FROM work_lines WHERE {OF_PEERS} AND place IN");
        let places = Vec::from_iter(places.iter().map(|place| Param::Text(place)));
        self.ask_among(&sql, "LIMIT ?3 + 0", params![reader, self.now, most], &places, |row| row.string(0))
    }

    /// For each branch, its paths and their changes.
    pub(crate) fn changes_of(&mut self, branches: &[SharedBranch]) -> Pending<(String, String)> {
        let keys = Vec::from_iter(branches.iter().map(|branch| *params![&branch.clone, &branch.name]));
        let sql = format!("SELECT path, change FROM work_changes WHERE {OF_BRANCH}");
        self.ask(&sql, &keys, |row| (row.string(0), row.string(1)))
    }

    /// For each branch that is stored, when its clone saw it in that state.
    pub(crate) fn looks_at(&mut self, branches: &[SharedBranch]) -> Pending<Millis> {
        let keys = Vec::from_iter(branches.iter().map(|branch| *params![&branch.clone, &branch.name]));
        self.ask(&format!("SELECT looked_at FROM work_lines WHERE {OF_BRANCH}"), &keys, |row| row.int(0))
    }

    /// Writes only the changes that differ from those that are `stored`.
    pub(crate) fn save_branch(
        &mut self,
        mut branch: SharedBranch,
        stored: Vec<(String, String)>,
        looked_at: Millis,
        expires_at: Millis,
    ) -> Result<()> {
        let (bytes, mut stored) = (branch.bytes(), HashMap::<_, _>::from_iter(stored));
        let changes =
            std::mem::take(&mut branch.changes).into_iter().map(|(path, it)| (path, json::to_text(&it)));
        let SharedBranch { clone, name, .. } = &branch;
        for (path, change) in changes.chain(branch.is_cut.then(|| (ANY_PATH.to_owned(), String::new()))) {
            if stored.remove(&path).as_ref() != Some(&change) {
                let write = WORK_CHANGES.insert_or("clone, name, path, change", "UPDATE SET change = ?4");
                self.submit(write, params![clone, name, &path, &change])?;
            }
        }
        for path in stored.keys() {
            self.submit(
                WORK_CHANGES.delete("clone = ?1 AND name = ?2 AND path = ?3"),
                params![clone, name, path],
            )?;
        }
        let write = WORK_LINES.insert_or(
            "clone, name, place, changed_at, looked_at, expires_at, bytes, about",
            "UPDATE SET place = ?3, changed_at = ?4, looked_at = ?5, expires_at = ?6, bytes = ?7, about = ?8",
        );
        let about = json::to_text(&branch);
        self.submit(
            write,
            params![clone, name, &branch.place, branch.changed_at, looked_at, expires_at, bytes, &about],
        )
    }

    pub(crate) fn delete_expired_branches(&mut self, most: usize) -> Result<()> {
        let expired = "(clone, name) IN (SELECT clone, name FROM work_lines WHERE expires_at <= ?1 \
                       ORDER BY expires_at, clone, name LIMIT ?2 + 0)";
        self.submit(WORK_CHANGES.delete(expired), params![self.now, most])?;
        self.submit(WORK_LINES.delete(expired), params![self.now, most])
    }
}
