//! An open transaction. Every statement passes through here, and so is confined to its project.

use super::{
    Clock, EachNumbered, Param, SqlRow, Statements, params,
    rows::Lane,
    tables::{COUNTER, SqlDialect, Write},
};
use crate::base::{error::Result, time::Millis};

pub(crate) struct Tx<'a> {
    pub(super) sql: &'a mut dyn Statements,
    /// The one instant at which all of it happens.
    pub(crate) now: Millis,
    /// How far the database's clock is ahead of this machine's.
    pub(crate) clock_offset: Millis,
    /// The counter's new value, written back at the end.
    counter: Option<i64>,
    pub(super) trusted_time: Option<Millis>,
    /// What `lanes` found, until something changes.
    pub(super) lanes: Option<Vec<(Lane, f64)>>,
}

impl<'a> Tx<'a> {
    pub(crate) fn run<T>(
        sql: &'a mut dyn Statements,
        clock: &Clock,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        // The time is read once the lock is held, so that it follows the order of commits.
        let (now, clock_offset) = clock.in_database(sql.clock());
        let mut tx = Self { sql, now, clock_offset, counter: None, trusted_time: None, lanes: None };
        let result = work(&mut tx)?;
        if let Some(value) = tx.counter {
            tx.submit(COUNTER.update("value = ?1", "true"), params![value])?;
        }
        Ok(result)
    }

    /// Rises, in commit order, with every change that another agent could notice.
    pub(crate) fn revision(&mut self) -> Result<i64> {
        match self.counter.or(self.sql.counter()) {
            Some(value) => Ok(value),
            None => self.number("SELECT value FROM counter", &[]),
        }
    }

    /// Raises the revision. A new mark takes the result as its place in the order of marks.
    pub(crate) fn next_seq(&mut self) -> Result<i64> {
        let next = self.revision()? + 1;
        self.counter = Some(next);
        Ok(next)
    }

    /// Whether an answer takes a round trip, so that a query is worth asking before it is sure to be needed.
    pub(crate) fn is_remote(&self) -> bool {
        self.sql.dialect() == SqlDialect::Postgres
    }

    /// Whether clean-up had better wait for a later write.
    pub(crate) fn is_behind(&self) -> bool {
        self.sql.is_behind()
    }

    pub(super) fn each(
        &mut self,
        sql: &str,
        params: &[Param<'_>],
        each: &mut dyn FnMut(&dyn SqlRow),
    ) -> Result<()> {
        self.sql.query(&self.sql.dialect().query(sql), params, each)
    }

    /// Runs a query once for each list of parameters. `each` also hears which list a row answers.
    pub(super) fn each_for_each(
        &mut self,
        sql: &str,
        lists: &[&[Param<'_>]],
        each: EachNumbered<'_>,
    ) -> Result<()> {
        let sql = self.sql.dialect().query(sql);
        if let Some(queued) = self.sql.queue(&sql, lists) {
            return self.sql.collect(queued, each);
        }
        let mut numbered = lists.iter().enumerate();
        numbered.try_for_each(|(at, params)| self.sql.query(&sql, params, &mut |row| each(at, row)))
    }

    pub(super) fn all<T>(
        &mut self,
        sql: &str,
        params: &[Param<'_>],
        mut read: impl FnMut(&dyn SqlRow) -> T,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        self.each(sql, params, &mut |row| found.push(read(row)))?;
        Ok(found)
    }

    pub(super) fn one<T>(
        &mut self,
        sql: &str,
        params: &[Param<'_>],
        read: impl FnMut(&dyn SqlRow) -> T,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.pop())
    }

    pub(super) fn number(&mut self, sql: &str, params: &[Param<'_>]) -> Result<i64> {
        Ok(self.one(sql, params, |row| row.int(0))?.unwrap_or(0))
    }

    /// The one way to look beyond the project.
    pub(super) fn exists_in_any_project(&mut self, sql: &str, params: &[Param<'_>]) -> Result<bool> {
        let mut exists = false;
        self.sql.query(sql, params, &mut |_| exists = true).map(|()| exists)
    }

    /// Runs a statement that nobody needs to notice. It may travel with the next one, which then
    /// reports its failure.
    pub(super) fn submit(&mut self, write: Write<'_>, params: &[Param<'_>]) -> Result<()> {
        self.sql.submit(&self.sql.dialect().write(write), params)
    }

    /// Runs a statement whose effect others could notice, and gives the number of rows changed.
    pub(super) fn change(&mut self, write: Write<'_>, params: &[Param<'_>]) -> Result<u64> {
        self.lanes = None;
        let changed = self.sql.execute(&self.sql.dialect().write(write), params)?;
        if changed > 0 && self.counter.is_none() {
            self.next_seq()?;
        }
        Ok(changed)
    }

    /// Like `change`, for a statement that is sure to change a row, so no answer is awaited.
    pub(super) fn change_row(&mut self, write: Write<'_>, params: &[Param<'_>]) -> Result<()> {
        self.lanes = None;
        if self.counter.is_none() {
            self.next_seq()?;
        }
        self.submit(write, params)
    }
}
