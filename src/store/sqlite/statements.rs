//! Runs statements in one SQLite transaction.

use std::{borrow::Cow, path::Path};

use rusqlite::{
    Connection, ToSql, params_from_iter,
    types::{Assign, ValueRef},
};

use super::failure::Explain;
use crate::{
    model::error::Result,
    store::database::{Access, Param, Row, Statements},
};

/// Rolls back when dropped, unless it was committed.
pub(super) struct Sql<'a> {
    pub(super) connection: &'a Connection,
    pub(super) path: &'a Path,
    access: Access,
}

impl<'a> Sql<'a> {
    pub(super) fn begin(connection: &'a Connection, path: &'a Path, access: Access) -> Result<Self> {
        let mut sql = Self { connection, path, access };
        // A read that later writes fails at once, whatever the timeout, so writers lock first.
        sql.execute(if access == Access::Read { "BEGIN" } else { "BEGIN IMMEDIATE" }, &[])?;
        if access == Access::Bulk {
            sql.batch("PRAGMA cache_size = -16000")?;
        }
        Ok(sql)
    }

    pub(super) fn batch(&self, statements: &str) -> Result<()> {
        self.connection.execute_batch(statements).explain(self.path)
    }

    pub(super) fn number(&mut self, query: &str) -> Result<i64> {
        let mut number = 0;
        self.query(query, &[], &mut |row| number = row.int(0))?;
        Ok(number)
    }

    pub(super) fn commit(mut self) -> Result<()> {
        self.execute("COMMIT", &[]).map(drop)
    }
}

impl Drop for Sql<'_> {
    fn drop(&mut self) {
        if !self.connection.is_autocommit() {
            let _ = self.batch("ROLLBACK");
        }
        if self.access == Access::Bulk {
            let _ = self.batch("PRAGMA cache_size = -2000");
        }
    }
}

impl Statements for Sql<'_> {
    fn query(&mut self, sql: &str, params: &[Param<'_>], each: &mut dyn FnMut(&dyn Row)) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql).explain(self.path)?;
        let mut rows = statement.query(params_from_iter(params)).explain(self.path)?;
        while let Some(row) = rows.next().explain(self.path)? {
            each(row);
        }
        Ok(())
    }

    fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64> {
        let mut statement = self.connection.prepare_cached(sql).explain(self.path)?;
        Ok(statement.execute(params_from_iter(params)).explain(self.path)? as u64)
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

impl Row for rusqlite::Row<'_> {
    fn int(&self, column: usize) -> i64 {
        self.get(column).unwrap_or_default()
    }

    fn real(&self, column: usize) -> f64 {
        self.get(column).unwrap_or_default()
    }

    fn text(&self, column: usize) -> Cow<'_, str> {
        match self.get_ref(column) {
            Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => {
                std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
            }
            _ => Cow::Borrowed(""),
        }
    }
}
