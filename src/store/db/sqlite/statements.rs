//! Runs statements in one SQLite transaction.

use std::{borrow::Cow, path::Path};

use rusqlite::{
    Connection, ErrorCode, ToSql, params_from_iter,
    types::{Assign, ValueRef},
};

use super::failure::Explain;
use crate::{
    base::error::Result,
    store::db::{Param, SqlRow, Statements, TxKind, tables::SqlDialect},
};

/// Building an index by sorting is much faster than adding to it row by row. So bulk work sets them
/// aside once it has written this many rows, and an eighth as many as there are notes.
const FEWEST_ROWS_TO_REBUILD: u64 = 2048;

/// Rolls back when dropped, unless it was committed.
pub(super) struct Sql<'a> {
    connection: &'a Connection,
    pub(super) path: &'a Path,
    pub(super) access: TxKind,
    pub(super) is_behind: bool,
    last_failure: Option<ErrorCode>,
    rows_written: u64,
    set_indexes_aside_at: u64,
    /// The statements that will make them again.
    indexes_set_aside: Vec<String>,
}

impl<'a> Sql<'a> {
    pub(super) fn new(connection: &'a Connection, path: &'a Path, access: TxKind) -> Self {
        Self {
            connection,
            path,
            access,
            is_behind: false,
            last_failure: None,
            rows_written: 0,
            set_indexes_aside_at: FEWEST_ROWS_TO_REBUILD,
            indexes_set_aside: Vec::new(),
        }
    }

    pub(super) fn begin(connection: &'a Connection, path: &'a Path, access: TxKind) -> Result<Self> {
        let mut sql = Self::new(connection, path, access);
        sql.start().map(|()| sql)
    }

    pub(super) fn start(&mut self) -> Result<()> {
        // A read that later writes fails at once, whatever the timeout, so writers lock first.
        self.run(if self.access.is_read() { "BEGIN" } else { "BEGIN IMMEDIATE" }, &[]).map(drop)
    }

    pub(super) fn batch(&self, statements: &str) -> Result<()> {
        self.connection.execute_batch(statements).explain(self.path)
    }

    pub(super) fn number(&mut self, query: &str) -> Result<i64> {
        let mut number = 0;
        self.query(query, &[], &mut |row| number = row.int(0))?;
        Ok(number)
    }

    /// Drops the indexes of notes until the commit, but for the one named.
    pub(super) fn set_indexes_aside(&mut self, except: &str) -> Result<()> {
        let mut indexes = Vec::new();
        self.query(
            "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND name GLOB 'notes_by_*' AND name <> ?1",
            &[Param::Text(except)],
            &mut |row| indexes.push((row.string(0), row.string(1))),
        )?;
        self.set_indexes_aside_at = u64::MAX;
        for (name, definition) in indexes {
            self.batch(&format!("DROP INDEX \"{}\"", name.replace('"', "\"\"")))?;
            self.indexes_set_aside.push(definition);
        }
        Ok(())
    }

    pub(super) fn commit(&mut self) -> Result<()> {
        self.indexes_set_aside.iter().try_for_each(|definition| self.batch(definition))?;
        self.run("COMMIT", &[]).map(drop)
    }

    pub(super) fn was_refused_as_read_only(&self) -> bool {
        self.last_failure == Some(ErrorCode::ReadOnly)
    }

    pub(super) fn met_lock(&self) -> bool {
        self.last_failure == Some(ErrorCode::DatabaseBusy)
    }

    pub(super) fn met_damage(&self) -> bool {
        self.last_failure == Some(ErrorCode::DatabaseCorrupt)
    }

    pub(super) fn each_row(
        &mut self,
        sql: &str,
        params: &[Param<'_>],
        mut each: impl FnMut(&rusqlite::Row<'_>),
    ) -> Result<()> {
        let read = self.connection.prepare_cached(sql).and_then(|mut statement| {
            let mut rows = statement.query(params_from_iter(params))?;
            while let Some(row) = rows.next()? {
                each(row);
            }
            Ok(())
        });
        self.checked(read)
    }

    fn run(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64> {
        let statement = self.connection.prepare_cached(sql);
        let changed = statement.and_then(|mut statement| statement.execute(params_from_iter(params)));
        self.checked(changed).map(|changed| changed as u64)
    }

    fn checked<T>(&mut self, result: rusqlite::Result<T>) -> Result<T> {
        result.inspect_err(|cause| self.last_failure = cause.sqlite_error_code()).explain(self.path)
    }
}

impl Drop for Sql<'_> {
    fn drop(&mut self) {
        if !self.connection.is_autocommit() {
            let _ = self.batch("ROLLBACK");
        }
    }
}

impl Statements for Sql<'_> {
    fn dialect(&self) -> SqlDialect {
        SqlDialect::Sqlite
    }

    fn is_behind(&self) -> bool {
        self.is_behind
    }

    fn query(&mut self, sql: &str, params: &[Param<'_>], each: &mut dyn FnMut(&dyn SqlRow)) -> Result<()> {
        self.each_row(sql, params, |row| each(row))
    }

    fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64> {
        self.rows_written += 1;
        if self.access == TxKind::Bulk && self.rows_written >= self.set_indexes_aside_at {
            self.set_indexes_aside_at = self.number("SELECT count(*) FROM notes")? as u64 / 8;
            if self.rows_written >= self.set_indexes_aside_at {
                // Merging looks notes up by id.
                self.set_indexes_aside("notes_by_id")?;
            }
        }
        self.run(sql, params)
    }
}

impl ToSql for Param<'_> {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        match self {
            Param::Int(value) => value.to_sql(slot),
            Param::Real(value) => value.to_sql(slot),
            Param::Text(value) => value.to_sql(slot),
        }
    }
}

impl SqlRow for rusqlite::Row<'_> {
    fn int(&self, column: usize) -> i64 {
        self.get(column).unwrap_or_default()
    }

    fn real(&self, column: usize) -> f64 {
        self.get(column).unwrap_or_default()
    }

    fn text(&self, column: usize) -> Cow<'_, str> {
        match self.get_ref(column) {
            Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => String::from_utf8_lossy(bytes),
            _ => Cow::Borrowed(""),
        }
    }
}
