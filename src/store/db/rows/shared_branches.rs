//! The tables of the lines of work that clones publish, and of their changes.

use std::collections::HashMap;

use super::Tx;
use crate::{
    base::{error::Result, json, time::Millis},
    notes::shared_branch::SharedBranch,
    store::db::{
        Param, Row, params,
        tables::{WORK_CHANGES, WORK_LINES},
    },
};

/// A line that is cut has a row under this path, so that whoever asks about any file hears of it.
pub(crate) const ANY_PATH: &str = "";

const OF_OTHERS: &str = "work_lines.clone <> ?1 AND expires_at + 0 > ?2";
const SELECT_CHANGES: &str = "SELECT about, path, change FROM work_changes \
    JOIN work_lines ON work_lines.clone = work_changes.clone AND work_lines.name = work_changes.name";
const NEWEST_FIRST: &str = "ORDER BY changed_at DESC LIMIT ?3 + 0";
const OF_LINE: &str = "clone = ?1 AND name = ?2";

/// A line without its changes, and one of those. Both are JSON.
pub(crate) struct ChangeRow {
    pub(crate) about: String,
    pub(crate) path: String,
    pub(crate) change: String,
}

fn read_change(row: &dyn Row) -> ChangeRow {
    ChangeRow { about: row.string(0), path: row.string(1), change: row.string(2) }
}

impl Tx<'_> {
    /// At most `most` for each batch of paths, those of the newest lines first.
    pub(crate) fn changes_by_others(
        &mut self,
        reader: &str,
        paths: &[&str],
        most: usize,
    ) -> Result<Vec<ChangeRow>> {
        let sql = format!("{SELECT_CHANGES} WHERE {OF_OTHERS} AND path IN");
        let paths = Vec::from_iter(paths.iter().map(|path| Param::Text(path)));
        self.some_among(&sql, NEWEST_FIRST, params![reader, self.now, most], &paths, read_change)
    }

    /// At most `most` for each folder, those of the newest branches first. `""` means the root's own files.
    pub(crate) fn changes_by_others_inside(
        &mut self,
        reader: &str,
        folders: &[&str],
        most: usize,
    ) -> Result<Vec<ChangeRow>> {
        // `0` is the character after `/`, so the range holds exactly the paths that start with `folder/`.
        let inside = "path > ?4 || '/' AND path < ?4 || '0'";
        let sql = format!("{SELECT_CHANGES} WHERE {OF_OTHERS} AND {inside} {NEWEST_FIRST}");
        let named = folders.iter().filter(|folder| !folder.is_empty());
        let lists = Vec::from_iter(named.map(|folder| *params![reader, self.now, most, *folder]));
        let mut rows = Vec::from_iter(self.all_for_each(&sql, &lists, read_change)?.into_iter().flatten());
        if folders.contains(&"") {
            let in_root = "path > '' AND path NOT LIKE '%/%'";
            let sql = format!("{SELECT_CHANGES} WHERE {OF_OTHERS} AND {in_root} {NEWEST_FIRST}");
            rows.extend(self.all(&sql, params![reader, self.now, most], read_change)?);
        }
        Ok(rows)
    }

    /// The newest that change anything, each with the size of its changes.
    pub(crate) fn lines_of_others(&mut self, reader: &str, most: usize) -> Result<Vec<(String, usize)>> {
        let sql = format!(
            "SELECT about, bytes FROM work_lines WHERE {OF_OTHERS} AND bytes > 0 \
             ORDER BY changed_at DESC, clone, name LIMIT ?3 + 0"
        );
        self.all(&sql, params![reader, self.now, most], |row| (row.string(0), row.int(1) as usize))
    }

    /// The latest that change nothing. They still tell how far the default branch has come.
    pub(crate) fn idle_lines_of_others(&mut self, reader: &str, most: usize) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT about FROM work_lines WHERE {OF_OTHERS} AND bytes = 0 ORDER BY expires_at DESC LIMIT ?3 + 0"
        );
        self.all(&sql, params![reader, self.now, most], |row| row.string(0))
    }

    /// Other clones' newest lines of the same name, each with its `looked_at` and `expires_at`.
    pub(crate) fn namesakes_of(
        &mut self,
        line: &SharedBranch,
        most: usize,
    ) -> Result<Vec<(String, Millis, Millis)>> {
        let sql = format!(
            "SELECT about, looked_at, expires_at FROM work_lines WHERE {OF_OTHERS} AND name = ?3 AND bytes > 0 \
             ORDER BY changed_at DESC LIMIT ?4 + 0"
        );
        self.all(&sql, params![&line.clone, self.now, &line.name, most], |row| {
            (row.string(0), row.int(1), row.int(2))
        })
    }

    pub(crate) fn lines_of_others_in(
        &mut self,
        reader: &str,
        places: &[&str],
        most: usize,
    ) -> Result<Vec<String>> {
        let sql = format!("SELECT about FROM work_lines WHERE {OF_OTHERS} AND place IN");
        let places = Vec::from_iter(places.iter().map(|place| Param::Text(place)));
        self.some_among(&sql, "LIMIT ?3 + 0", params![reader, self.now, most], &places, |row| row.string(0))
    }

    /// For each line, its paths and their changes.
    pub(crate) fn changes_of(&mut self, lines: &[SharedBranch]) -> Result<Vec<Vec<(String, String)>>> {
        let keys = Vec::from_iter(lines.iter().map(|line| *params![&line.clone, &line.name]));
        let sql = format!("SELECT path, change FROM work_changes WHERE {OF_LINE}");
        self.all_for_each(&sql, &keys, |row| (row.string(0), row.string(1)))
    }

    /// For each line, when its clone saw what is stored of it.
    pub(crate) fn looks_at(&mut self, lines: &[SharedBranch]) -> Result<Vec<Option<Millis>>> {
        let keys = Vec::from_iter(lines.iter().map(|line| *params![&line.clone, &line.name]));
        let sql = format!("SELECT looked_at FROM work_lines WHERE {OF_LINE}");
        let found = self.all_for_each(&sql, &keys, |row| row.int(0))?;
        Ok(found.into_iter().map(|times| times.first().copied()).collect())
    }

    /// Writes only the changes that differ from those that are `stored`.
    pub(crate) fn save_line(
        &mut self,
        mut line: SharedBranch,
        stored: Vec<(String, String)>,
        looked_at: Millis,
        expires_at: Millis,
    ) -> Result<()> {
        let (bytes, mut stored) = (line.bytes(), HashMap::<_, _>::from_iter(stored));
        let changes =
            std::mem::take(&mut line.changes).into_iter().map(|(path, it)| (path, json::to_text(&it)));
        let SharedBranch { clone, name, .. } = &line;
        for (path, change) in changes.chain(line.is_cut.then(|| (ANY_PATH.to_owned(), String::new()))) {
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
        let about = json::to_text(&line);
        self.submit(
            write,
            params![clone, name, &line.place, line.changed_at, looked_at, expires_at, bytes, &about],
        )
    }

    pub(crate) fn delete_expired_lines(&mut self, most: usize) -> Result<()> {
        let expired = "(clone, name) IN (SELECT clone, name FROM work_lines WHERE expires_at <= ?1 \
                       ORDER BY expires_at, clone, name LIMIT ?2 + 0)";
        self.submit(WORK_CHANGES.delete(expired), params![self.now, most])?;
        self.submit(WORK_LINES.delete(expired), params![self.now, most])
    }
}
